"""Tables for a reader."""
