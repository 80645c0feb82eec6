"""From a fit to a `Scene`."""
