"""M-estimates: least squares in which large residuals get less weight, until the weights settle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress

_NORMAL_MAD = 0.6745


class Psi(NamedTuple):
    """Of a residual's size u, in units of the scale: the weight ψ(u)/u, and the slope ψ'(u)."""

    weight: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]


def huber(k: float = 1.345) -> Psi:
    return Psi(lambda u: k / np.maximum(u, k), lambda u: 1.0 * (u <= k))


def bisquare(c: float = 4.685) -> Psi:
    def share(u: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(u / c, 1) ** 2)

    return Psi(lambda u: (1 - share(u)) ** 2, lambda u: (1 - share(u)) * (1 - 5 * share(u)))


def hampel(a: float = 2, b: float = 4, c: float = 8) -> Psi:
    """ψ rises to a, stays there until b, and falls to 0 at c."""
    return Psi(
        lambda u: np.where(u <= a, 1, np.interp(u, [b, c], [a, 0]) / np.maximum(u, a)),
        lambda u: np.select([u <= a, u <= b, u < c], [1, 0, -a / (c - b)], 0),
    )


@dataclass(frozen=True)
class Robust:
    coef: np.ndarray
    resid: np.ndarray
    weights: np.ndarray
    scale: float
    changes: list[float]  # of the residuals at each iteration, relative to their size
    converged: bool
    spread: float  # takes the place of σ in σ²(X'X)⁻¹


def _spread(psi: Psi, resid: np.ndarray, scale: float, k: int) -> float:
    """Huber's: κ s √(Σψ²/(n − k)) / mean ψ', with κ = 1 + (k/n) var ψ' / (mean ψ')²."""
    n = len(resid)
    sizes = np.abs(resid) / scale
    slopes = psi.slope(sizes)
    kappa = 1 + k / n * slopes.var(ddof=1) / slopes.mean() ** 2
    variance = ((resid * psi.weight(sizes)) ** 2).sum() / (n - k)
    return float(kappa * np.sqrt(variance) / slopes.mean())


def m_estimate(
    problem: Problem, resid: np.ndarray, psi: Psi, iterations: int, tolerance: float
) -> Robust:
    """From least squares' `resid` on. The scale is their MAD about 0, taken afresh each time."""
    changes: list[float] = []
    for _ in range(iterations):
        scale = float(np.median(np.abs(resid))) / _NORMAL_MAD
        if scale <= 1e-12 * np.abs(problem.y).max():
            raise NbregError("Half of the rows are fitted exactly, so the residuals have no scale.")
        weights = psi.weight(np.abs(resid) / scale)
        rows = np.flatnonzero(weights)
        coef = regress(replace(problem.take(rows), weights=weights[rows])).coef
        if np.isnan(coef).any():
            raise NbregError("The rows that keep some weight don't determine every coefficient.")
        before, resid = resid, problem.y - problem.x.times(coef)
        changes.append(float(np.linalg.norm(resid - before) / np.linalg.norm(before)))
        if changes[-1] <= tolerance:
            break
    spread = _spread(psi, resid, scale, len(coef))
    return Robust(coef, resid, weights, scale, changes, changes[-1] <= tolerance, spread)
