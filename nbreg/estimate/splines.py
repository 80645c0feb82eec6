"""Cubic smoothing splines: least squares plus λ times the integral of the squared curvature."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# R takes this many knots for so many distinct values, and goes geometrically between.
_KNOTS = {50: 50, 200: 100, 800: 140, 3200: 200}
_THIRD = 0.333  # as in the `auxM$Sigma` of R's result; it moves the fourth digit of a fit
_SPAR = (-1.5, 1.5)


def usual_knots(distinct: int) -> int:
    if distinct < min(_KNOTS):
        return distinct
    if distinct >= max(_KNOTS):
        return int(200 + (distinct - max(_KNOTS)) ** 0.2)
    logs = np.log2(list(_KNOTS.values()))
    return int(2 ** np.interp(distinct, list(_KNOTS), logs))


@dataclass(frozen=True)
class Smooth:
    penalty: float  # λ, for x scaled to run from 0 to 1
    curve: Any  # scipy's BSpline of the scaled x
    fitted: np.ndarray
    leverage: np.ndarray


class Smoother:
    """For x that are distinct, sorted, and scaled to run from 0 to 1."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, knots: int) -> None:
        from scipy.interpolate import BSpline

        inner = x[np.linspace(1, len(x), knots).astype(int) - 1]
        self.splines = BSpline(np.pad(inner, 3, mode="edge"), np.eye(knots + 2), 3)
        self.basis: Any = BSpline.design_matrix(x, self.splines.t, 3)
        self.weights = weights
        weighted = self.basis.T.multiply(weights)
        self.gram = (weighted @ self.basis).toarray()
        self.moments = weighted @ y
        # Between knots the curvature is a + bt, whose square integrates to a² + ab + b²/3.
        curvature = self.splines(inner, 2)
        a, b = (
            np.sqrt(np.diff(inner))[:, None] * each
            for each in (curvature[:-1], np.diff(curvature, axis=0))
        )
        self.roughness = a.T @ a + (a.T @ b + b.T @ a) / 2 + _THIRD * b.T @ b
        self.ratio = self.gram.diagonal()[2:-3].sum() / self.roughness.diagonal()[2:-3].sum()

    def at_spar(self, spar: float) -> Smooth:
        return self.at_penalty(self.ratio * 256 ** (3 * spar - 1))

    def at_penalty(self, penalty: float) -> Smooth:
        inverse = np.linalg.inv(self.gram + penalty * self.roughness)
        coef = inverse @ self.moments
        leverage = self.weights * self.basis.multiply(self.basis @ inverse).sum(axis=1)
        curve = type(self.splines)(self.splines.t, coef, 3)
        return Smooth(float(penalty), curve, self.basis @ coef, leverage)

    def best(self, criterion: Callable[[Smooth], float]) -> tuple[float, Smooth, int]:
        """The best `spar`, the last fit that was tried, as in R, and how many were."""
        from scipy.optimize import minimize_scalar

        tried = []

        def loss(spar: float) -> float:
            tried.append(self.at_spar(spar))
            return criterion(tried[-1])

        found = minimize_scalar(loss, bounds=_SPAR, method="bounded", options={"xatol": 1e-4})
        return float(found.x), tried[-1], len(tried)
