"""Random numbers, draw for draw as R gives them."""
