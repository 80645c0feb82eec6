"""The car package."""
