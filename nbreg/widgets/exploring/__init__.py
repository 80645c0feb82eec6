"""The explorer's controller and its parts."""
