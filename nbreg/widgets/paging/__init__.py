"""A widget on a web page: which positions it holds, their views, and how they are stored."""
