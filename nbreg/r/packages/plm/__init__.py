"""The plm package."""
