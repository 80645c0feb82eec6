"""Formula and frame to terms to columns. Levels and transform state are remembered for prediction."""
