"""ggplot2's grammar, drawn as Scenes."""
