"""A root within a bracket, by Brent's method (Algorithms for Minimization without Derivatives).

scipy's `brentq` takes slightly other steps, and at R's loose tolerance that shows in the digits.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple

from nbreg.errors import NbregError


class Point(NamedTuple):
    x: float
    y: float


class Root(NamedTuple):
    point: Point
    steps: int
    precision: float


def _interpolated_step(last: Point, best: Point, opposite: Point) -> float:
    """From `best` to the zero of a secant, or of an inverse parabola through all three."""
    s = best.y / last.y
    if last.x == opposite.x:
        return (best.x - last.x) * s / (1 - s)
    q = last.y / opposite.y
    r = best.y / opposite.y
    rise = s * ((opposite.x - best.x) * q * (q - r) - (best.x - last.x) * (r - 1))
    return -rise / ((q - 1) * (r - 1) * (s - 1))


def _step(last: Point, best: Point, opposite: Point, previous: float, least: float) -> float:
    """Interpolation where it stays well inside the bracket and gains fast, or else bisection."""
    width = opposite.x - best.x
    step = width / 2
    if abs(previous) >= least and abs(last.y) > abs(best.y):
        guess = _interpolated_step(last, best, opposite)
        if (
            abs(guess) < min(0.75 * abs(width) - least / 2, abs(previous) / 2)
            and guess * width >= 0
        ):
            step = guess
    if abs(step) >= least:
        return step
    return least if step > 0 else -least


def brent(
    f: Callable[[float], float], low: Point, high: Point, tolerance: float, most: int
) -> Root:
    """`f` has opposite signs at `best` and `opposite` throughout."""
    for end in (low, high):
        if end.y == 0:
            return Root(end, 0, 0.0)
    last = opposite = low
    best = high
    for steps in range(most + 1):
        previous = best.x - last.x
        if abs(opposite.y) < abs(best.y):
            last = best
            best, opposite = opposite, best
        least = 2 * sys.float_info.epsilon * abs(best.x) + tolerance / 2
        width = abs(opposite.x - best.x)
        if width / 2 <= least or best.y == 0:
            return Root(best, steps, width)
        x = best.x + _step(last, best, opposite, previous, least)
        last = best
        best = Point(x, f(x))
        if (best.y > 0) == (opposite.y > 0) and best.y != 0:
            opposite = last
    raise NbregError(f"`uniroot` did not settle in {most:,} steps. Raise `maxiter` or `tol`.")
