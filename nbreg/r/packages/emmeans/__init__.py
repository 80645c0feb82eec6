"""emmeans: a model's means over a grid of its variables, and their contrasts."""
