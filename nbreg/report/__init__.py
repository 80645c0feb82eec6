"""Tables and scenes as plain values, and their renderers. Nothing here knows what a model is."""
