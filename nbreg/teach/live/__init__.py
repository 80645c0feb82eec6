"""Scripts with controls: finding the controls, and running again what depends on them."""
