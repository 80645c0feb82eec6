"""`lm` and `glm`, and what R's functions take from a fit."""
