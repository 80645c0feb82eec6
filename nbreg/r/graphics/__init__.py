"""R's base graphics, as Scenes."""
