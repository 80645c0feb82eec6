"""Numerical derivatives, with a step that suits each row."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from nbreg.estimate.least_squares import EPSILON

_FIRST_STEP = 1e-5  # balances the rounding of a central difference against its curvature
_SMALLEST_STEP = 1e-9
_AGREEMENT = 1e-8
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

    A row's step shrinks until a smaller one gives the same slope. So `log1p(income)` is right at
    0, where it bends on the scale of 1, although the incomes spread over thousands.
    """

    def difference(step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The central difference and a bound on its rounding, with rows along the last axis."""
        run = (x + step) - (x - step)
        above = function(x + step).T
        below = function(x - step).T
        return (above - below) / run, 100 * EPSILON * (np.abs(above) + np.abs(below)) / run

    known = ~np.isnan(x)
    smallest = _SMALLEST_STEP * np.abs(x)
    step = np.maximum(_FIRST_STEP * (_scale(x) if scale is None else scale), smallest)
    slope = first = difference(step)[0]
    unsettled = known
    for _ in range(_MOST_SHRINKS):
        step = np.maximum(step / _SHRINK, smallest)
        finer, rounding = difference(step)
        unsettled = unsettled & ~(np.abs(finer - slope) <= _AGREEMENT * np.abs(finer) + rounding)
        if not unsettled.any():
            break
        slope = np.where(unsettled, finer, slope)
    grows = np.abs(slope) > _SHRINK / 2 * np.abs(first)
    if grows.any():  # as at a jump, where the slope is that of the side that the row is on
        sides = [(function(x + move) - function(x)).T / ((x + move) - x) for move in (step, -step)]
        gentler = np.where(np.abs(sides[0]) < np.abs(sides[1]), *sides)
        slope = np.where(grows & (np.abs(gentler) < np.abs(slope) / 2), gentler, slope)
    return np.where(known, slope, 0).T
