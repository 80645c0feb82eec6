"""R's semantics, under formulas and scripts alike: values, environments, calls and operators."""
