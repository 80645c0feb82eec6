"""Arrays in, arrays out: least squares, covariances, Wald statistics, weights, absorption and 2SLS."""
