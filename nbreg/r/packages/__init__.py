"""One module or folder for each of R's add-on packages."""
