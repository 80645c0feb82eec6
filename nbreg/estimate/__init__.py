"""Arrays in, arrays out: the solver, the estimators on it, and covariances."""
