"""How two groupings of the same rows relate. Each is a number for every row, from 0."""

from __future__ import annotations

import numpy as np


def is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each inner group lies within one outer group."""
    outer_of = np.empty(inner.max() + 1, dtype=outer.dtype)
    outer_of[inner] = outer
    return bool((outer_of[inner] == outer).all())
