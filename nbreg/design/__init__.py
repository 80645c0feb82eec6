"""From a formula and a frame to the rows, terms and columns of a model."""
