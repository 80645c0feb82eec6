"""The zero of a function, stopped where R stops."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable

from nbreg.errors import NbregError

USUAL_TOLERANCE = sys.float_info.epsilon**0.25


def zero(
    f: Callable[[float], float], low: float, high: float, tol: float = USUAL_TOLERANCE
) -> float:
    """Brent's method (1973, chapter 4).

    R's tests report its last point, which can be off in the third digit. scipy's variant takes
    other steps, and so would end elsewhere.
    """
    # Each is a point and its height: the best so far, the one before, and one across the zero.
    last, best = (low, f(low)), (high, f(high))
    if not last[1] * best[1] <= 0:
        raise NbregError(f"There is no solution from {low:g} to {high:g}. Try other values.")
    across = last
    while True:
        stride = best[0] - last[0]
        if abs(across[1]) < abs(best[1]):
            last, best, across = best, across, best
        least = 2 * sys.float_info.epsilon * abs(best[0]) + tol / 2
        step = half = (across[0] - best[0]) / 2
        if abs(half) <= least or best[1] == 0:
            return best[0]
        if abs(stride) >= least and abs(last[1]) > abs(best[1]):
            guess = _interpolated([best, last] if last == across else [best, last, across])
            is_inside = guess * half >= 0 and abs(guess) < 1.5 * abs(half) - least / 2
            if is_inside and abs(guess) < abs(stride) / 2:
                step = guess
        point = best[0] + math.copysign(max(abs(step), least), half)
        last, best = best, (point, f(point))
        if best[1] * across[1] > 0:
            across = last


def _interpolated(points: list[tuple[float, float]]) -> float:
    """The step from the first point to where Lagrange's polynomial in the height has height 0."""
    if len({height for _, height in points}) < len(points):
        return math.nan
    return sum(
        (x - points[0][0]) * math.prod(other / (other - y) for _, other in points if other != y)
        for x, y in points[1:]
    )
