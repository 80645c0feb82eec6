"""Numerical derivatives, with a step that suits each row."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from nbreg.estimate.least_squares import EPSILON

_FIRST_STEP = 1e-5  # balances the rounding of a central difference against its curvature
_SMALLEST_STEP = 1e-9
_STRAIGHT = 1e-4  # the most that a function may bend over a step, relative to its rise
_SHRINK = 30
_MOST_SHRINKS = 8


def _scale(x: np.ndarray) -> np.ndarray:
    """Near zero it shrinks with x, so that a step stays inside the domain of a log or a root."""
    known = x[~np.isnan(x)]
    spread = float(np.std(known)) if len(known) else 0.0
    return np.where(x == 0, spread or 1.0, np.minimum(np.abs(x), spread or np.inf))


def derivative(
    function: Callable[[np.ndarray], np.ndarray], x: np.ndarray, scale: np.ndarray | None = None
) -> np.ndarray:
    """The derivative of a function that works row by row, and may have several columns.

    A row's step shrinks until the function is nearly straight over it. So `log1p(income)` is right
    at 0, where it bends on the scale of 1, although the incomes spread over thousands.
    """
    known = ~np.isnan(x)
    smallest = _SMALLEST_STEP * np.abs(x)
    step = np.maximum(_FIRST_STEP * (_scale(x) if scale is None else scale), smallest)
    middle = function(x).T  # rows run along the last axis
    for _ in range(_MOST_SHRINKS):
        run = (x + step) - (x - step)
        above = function(x + step).T
        below = function(x - step).T
        bend = np.abs(above - 2 * middle + below)
        straight = bend <= _STRAIGHT * np.abs(above - below) + 100 * EPSILON * np.abs(middle)
        bent = known & (step > smallest) & ~np.atleast_2d(straight).all(axis=0)
        if not bent.any():
            break
        step = np.where(bent, np.maximum(step / _SHRINK, smallest), step)
    return np.where(known, (above - below) / run, 0).T
