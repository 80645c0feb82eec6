"""`nbreg import`: a course in R as notebooks, with a report of what won't run."""
