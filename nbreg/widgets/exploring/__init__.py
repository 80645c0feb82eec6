"""The parts of the explorer's controller."""
