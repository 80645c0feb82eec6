"""Classical tests. Each gives R's `htest` list."""
