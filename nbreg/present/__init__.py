"""Results in words and tables: summaries, comparisons, equations, readings, generated code."""
