"""Two searches for a minimum, with the steps and stopping rules of R's `optim`.

A handout prints where R stopped, a few digits short of the minimum, so scipy's would not match it.
The methods are those of Nash, Compact Numerical Methods for Computers.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError

Objective = Callable[[np.ndarray], float]

_SUFFICIENT_DECREASE = 1e-4
_BACKTRACK = 0.2


@dataclass
class Minimum:
    point: np.ndarray
    value: float
    evaluations: int = 1
    gradients: int = 0
    converged: bool = True


def _starting(f: Objective, start: np.ndarray) -> Minimum:
    value = f(start)
    if not math.isfinite(value):
        raise NbregError("The function is not finite at the starting values. Start from others.")
    return Minimum(start, value)


class _Simplex:
    def __init__(self, f: Objective, start: Minimum) -> None:
        self.f = f
        self.evaluations = 1
        step = 0.1 * np.abs(start.point).max() or 0.1
        self.points = np.vstack([start.point, start.point + step * np.eye(len(start.point))])
        self.values = np.array([start.value, *map(self.height, self.points[1:])])

    def height(self, point: np.ndarray) -> float:
        self.evaluations += 1
        value = self.f(point)
        return value if math.isfinite(value) else 1e35

    def offer(self, vertex: int, point: np.ndarray) -> float:
        """Move the vertex there if that is lower."""
        value = self.height(point)
        if value < self.values[vertex]:
            self.points[vertex] = point
            self.values[vertex] = value
        return value

    def step(self, best: int, worst: int) -> None:
        lowest = self.values[best]
        highest = self.values[worst]
        centre = sum(self.points, start=-self.points[worst]) / (len(self.points) - 1)
        mirrored = 2 * centre - self.points[worst]
        reflected = self.offer(worst, mirrored)
        if reflected < lowest:
            self.offer(worst, 2 * mirrored - centre)
            return
        contracted = self.offer(worst, 0.5 * self.points[worst] + 0.5 * centre)
        if min(reflected, contracted) >= highest:  # nothing helped, so all close in on the best
            for vertex in np.flatnonzero(np.arange(len(self.points)) != best):
                self.points[vertex] = (
                    0.5 * (self.points[vertex] - self.points[best]) + self.points[best]
                )
                self.values[vertex] = self.height(self.points[vertex])


def nelder_mead(f: Objective, start: np.ndarray, tolerance: float, most: int) -> Minimum:
    """Stops when the simplex's heights agree to `tolerance` times the first, or at `most` calls."""
    first = _starting(f, start)
    flat_enough = tolerance * (abs(first.value) + tolerance)
    simplex = _Simplex(f, first)
    best = 0
    while simplex.evaluations <= most:
        if simplex.values.min() < simplex.values[best]:
            best = int(simplex.values.argmin())
        worst = int(simplex.values.argmax())
        if simplex.values[worst] <= simplex.values[best] + flat_enough:
            break
        simplex.step(best, worst)
    converged = simplex.evaluations <= most
    return Minimum(simplex.points[best], simplex.values[best], simplex.evaluations, 0, converged)


def _line_search(
    f: Objective, found: Minimum, direction: np.ndarray, slope: float, tolerance: float
) -> np.ndarray | None:
    """Backtrack to Armijo's condition and move `found` there. Gives the step, if it gained."""
    origin = found.point
    length = 1.0
    value = found.value
    while True:
        found.point = origin + length * direction
        if (10 + found.point == 10 + origin).all():  # too short to tell from no step
            return None
        value = f(found.point)
        found.evaluations += 1
        if math.isfinite(value) and value <= found.value + slope * length * _SUFFICIENT_DECREASE:
            break
        length *= _BACKTRACK
    gained = abs(value - found.value) > tolerance * (abs(found.value) + tolerance)
    found.value = value
    return length * direction if gained else None


def bfgs(
    f: Objective,
    gradient: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    tolerance: float,
    most: int,
) -> Minimum:
    """Stops when even steepest descent gains under `tolerance` of the value, or at `most` steps."""
    found = _starting(f, start)
    slopes = gradient(start)
    found.gradients = 1
    updates = 0  # since the inverse Hessian was last the identity
    while found.gradients < most:
        if not updates:
            inverse = np.eye(len(start))
        direction = -inverse @ slopes
        descent = float(direction @ slopes)
        step = _line_search(f, found, direction, descent, tolerance) if descent < 0 else None
        if step is None:
            if not updates:
                return found
            updates = 0
            continue
        previous, slopes = slopes, gradient(found.point)
        found.gradients += 1
        change = slopes - previous
        curvature = step @ change
        if curvature <= 0 or updates >= 2 * len(start):
            updates = 0
            continue
        # H += ((1 + y'Hy / s'y) ss' - Hy s' - s y'H) / s'y, for the step s and the change y.
        pulled = inverse @ change
        stretch = (1 + change @ pulled / curvature) * np.outer(step, step)
        inverse += (stretch - np.outer(pulled, step) - np.outer(step, pulled)) / curvature
        updates += 1
    found.converged = False
    return found
