"""The sandwich package."""
