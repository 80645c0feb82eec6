"""R's functions that describe data: summaries, tables, groups and classical tests."""
