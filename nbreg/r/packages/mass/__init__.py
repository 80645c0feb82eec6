"""MASS: transformations, ridge regression and robust regression."""
