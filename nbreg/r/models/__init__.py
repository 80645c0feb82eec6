"""Models in scripts: fitting them, testing them and laying them out, one module per package."""
