"""Functions that mostly stand in formulas: bases and lags."""
