"""A whole notebook as one web page that needs no kernel and no network."""
