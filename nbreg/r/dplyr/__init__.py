"""The verbs of dplyr that a course uses to prepare and summarise its data."""
