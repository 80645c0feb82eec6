"""R scripts: their statements, and R's functions by package or topic. No IPython."""
