"""The values t at which g(t)' V(t)⁻¹ g(t) is small, where g is linear in t and V quadratic."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass(frozen=True, eq=False)
class Ratio:
    """Both fields are the coefficients of 1, t and so on."""

    estimates: np.ndarray
    variances: np.ndarray

    def variance(self, t: float) -> np.ndarray:
        return np.asarray(np.polynomial.polynomial.polyval(t, self.variances))

    def at(self, t: float) -> float:
        g = self.estimates[0] + t * self.estimates[1]
        return float(g @ np.linalg.solve(self.variance(t), g))

    def _crossings(self, critical: float) -> list[float]:
        """The ratio is c just where cV - gg' is singular, which is a quadratic eigenproblem."""
        from scipy import linalg

        first, second = self.estimates
        cross = np.outer(first, second)
        squares = np.array([np.outer(first, first), cross + cross.T, np.outer(second, second)])
        units = np.sqrt((self.variances[0] + self.variances[2]).diagonal())
        constant, linear, square = (critical * self.variances - squares) / np.outer(units, units)
        zero, one = np.zeros_like(square), np.eye(len(square))
        roots = linalg.eigvals(
            np.block([[zero, one], [-constant, -linear]]), np.block([[one, zero], [zero, square]])
        )
        return sorted(roots.real[np.isfinite(roots) & (roots.imag == 0)].tolist())

    def below(self, critical: float) -> list[tuple[float, float]]:
        """The intervals on which the ratio is at most `critical`, from left to right."""
        intervals: list[tuple[float, float]] = []
        for lower, upper in pairwise([-np.inf, *self._crossings(critical), np.inf]):
            inside = np.tan((np.arctan(lower) + np.arctan(upper)) / 2)
            if self.at(inside) <= critical:
                adjoins = intervals and intervals[-1][1] == lower
                intervals.append((intervals.pop()[0] if adjoins else lower, upper))
        return intervals
