"""R expressions: grammar, syntax tree, values and evaluator. Nothing here calls `eval`."""
