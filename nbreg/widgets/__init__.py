"""The live views. Every statistic is computed here, and the bundle in static/ only draws."""
