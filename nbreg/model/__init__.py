"""`lm`, the `Fit` that it gives, and what a fit can say about itself."""
