"""Monte Carlo experiments: many samples, each estimator against the truth, and the pictures."""
