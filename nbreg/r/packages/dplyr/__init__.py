"""dplyr's verbs and their helpers."""
