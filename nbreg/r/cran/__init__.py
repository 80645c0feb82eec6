"""Downloading the data sets of packages from CRAN, or from a repository like it."""
