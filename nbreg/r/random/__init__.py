"""Random numbers that are R's own after `set.seed`."""
