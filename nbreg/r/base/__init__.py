"""The functions of base R."""
