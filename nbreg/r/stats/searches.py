"""scipy's searches for a minimum, under the stopping rule that the help page of `optim` gives."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.errors import NbregError

Gradient = Callable[[np.ndarray], np.ndarray]

_SIMPLEX_EDGE = 0.25  # of a parameter's size
_FLAT = 1e-9  # a relative slope that is mostly the rounding in its differences


def sizes(point: np.ndarray) -> np.ndarray:
    """What a step in each parameter is measured against."""
    return np.asarray(np.maximum(np.abs(point), 1))


def differences(
    f: Callable[[np.ndarray], Any],
    at: np.ndarray,
    steps: np.ndarray,
    lower: np.ndarray | float = -math.inf,
    upper: np.ndarray | float = math.inf,
) -> np.ndarray:
    """Central differences, which become one-sided at a bound."""
    slopes = []
    for shift in np.diag(steps):
        before = np.maximum(at - shift, lower)
        after = np.minimum(at + shift, upper)
        slopes.append((f(after) - f(before)) / ((after - before).sum() or 1))
    return np.array(slopes)


def require_finite(values: np.ndarray | float) -> None:
    if not np.isfinite(values).all():
        raise NbregError(
            "The function is not finite near this point. Start from other values, or set `lower`"
            " and `upper` where it is finite."
        )


@dataclass
class Search:
    """Keeps the best point that any of scipy's runs has tried."""

    objective: Callable[[np.ndarray], float]
    gradient: Gradient
    point: np.ndarray
    method: str
    bounds: np.ndarray | None  # a row for each parameter
    tolerance: float
    steps_left: int
    value: float = math.inf
    evaluations: int = 0
    gradients: int = 0
    _restarted: bool = False

    def _height(self, point: np.ndarray) -> float:
        self.evaluations += 1
        value = self.objective(point)
        if self.bounds is not None and not self._restarted:  # L-BFGS-B would just stop there
            require_finite(value)
        if not math.isfinite(value):
            return math.inf
        if value < self.value:
            self.point, self.value = point.copy(), value
        return value

    def _slope(self, point: np.ndarray) -> np.ndarray:
        self.gradients += 1
        return self.gradient(point)

    def _negligible(self) -> float:
        return self.tolerance * (abs(self.value) + self.tolerance)

    def _simplex_arguments(self) -> dict[str, Any]:
        edges = _SIMPLEX_EDGE * sizes(self.point)
        options = {
            "initial_simplex": np.vstack([self.point, self.point + np.diag(edges)]),
            "fatol": self._negligible(),
            "xatol": edges.max() / 100,  # corners around a minimum can be level by chance
        }
        return {"options": options}

    def _gradient_arguments(self) -> dict[str, Any]:
        last = math.inf

        def stop_when_level(_: np.ndarray) -> None:
            nonlocal last
            if last - self.value <= self._negligible():
                raise StopIteration
            last = self.value

        options = {"gtol": _FLAT * abs(self.value) / sizes(self.point).max()}
        if self.bounds is not None:
            options["ftol"] = 0
        return {"jac": self._slope, "callback": stop_when_level, "options": options}

    def _descend(self) -> None:
        from scipy.optimize import minimize

        by_simplex = self.method == "Nelder-Mead"
        arguments = self._simplex_arguments() if by_simplex else self._gradient_arguments()
        arguments["options"]["maxiter"] = self.steps_left
        arguments |= {"method": self.method, "bounds": self.bounds}
        run = minimize(self._height, self.point, **arguments)
        self.steps_left -= max(1, run.get("nit", 0))
        self._restarted = True

    def converges(self) -> bool:
        """A run can stall short of the minimum, so it is restarted until it gains nothing."""
        if math.isinf(self._height(self.point)):
            raise NbregError("The function is not finite at `par`. Start from other values.")
        while self.steps_left > 0:
            before = self.value
            with np.errstate(all="ignore"):
                self._descend()
            if before - self.value <= self._negligible() and self.steps_left > 0:
                if self.gradients:
                    require_finite(self.gradient(self.point))
                return True
        return False
