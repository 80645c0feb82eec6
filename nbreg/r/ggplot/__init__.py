"""The part of ggplot2 that a regression course uses, as Scenes."""
