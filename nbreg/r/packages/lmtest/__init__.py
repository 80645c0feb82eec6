"""The lmtest package."""
