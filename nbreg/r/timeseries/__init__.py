"""Time series: `ts`, `zoo` and `xts`, and their tests and models."""
