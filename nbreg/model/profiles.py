"""Confidence intervals from the profile likelihood, traced on the grid that R's `confint` uses."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL
from nbreg.estimate.irls import Generalised, fit_glm
from nbreg.model.fitting import Model

_STEPS_TO_THE_END = 5  # if the likelihood were exactly normal
_MOST_STEPS = 60


def _signed_root(result: Generalised, at: int, value: float) -> float:
    """The z of the likelihood-ratio test that coefficient `at` has this value."""
    problem = result.problem
    offset = value * problem.x.column(at)
    if problem.offset is not None:
        offset += problem.offset
    others = result.kept & (np.arange(len(result.kept)) != at)
    restricted = replace(problem, x=problem.x.keeping(others), offset=offset)
    deviance = fit_glm(restricted, result.family, start=result.last.eta).deviance
    root = math.sqrt(max(deviance - result.deviance, 0) / result.dispersion)
    return math.copysign(root, value - result.coef[at])


def _spline(x: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """R's cubic spline, which ends with the third derivative of a cubic through four points."""
    from scipy.interpolate import make_interp_spline

    ends = (slice(4), slice(-4, None))
    cubics = (Polynomial.fit(x[end], y[end], min(3, len(x) - 1)) for end in ends)
    thirds: Any = tuple([(3, cubic.deriv(3)(0))] for cubic in cubics)
    spline: Callable[[np.ndarray], np.ndarray] = make_interp_spline(x, y, bc_type=thirds)
    return spline


def _limits(model: Model, result: Generalised, at: int, level: float) -> np.ndarray:
    end = model.reference.critical(1 - (1 - level) / 4)  # well beyond the limits
    trace = {float(result.coef[at]): 0.0}
    for side in (-1, 1):
        for step in range(1, _MOST_STEPS):
            value = result.coef[at] + side * step * end / _STEPS_TO_THE_END * model.se[at]
            trace[value] = _signed_root(result, at, value)
            if abs(trace[value]) >= end:
                break
    values, roots = np.array(sorted(trace.items())).T
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    cutoff = NORMAL.critical(level)
    smooth = _spline(values, roots)(grid)
    return np.interp([-cutoff, cutoff], smooth, grid, left=np.nan, right=np.nan)


def profiled_intervals(model: Model, level: float) -> np.ndarray:
    """The lower and upper limit of each coefficient, as two columns."""
    model.require("deviance", "A profiled interval", "Leave out `method`.")
    if model.spec.vcov.kind != "iid":
        raise NbregError(
            f"A profiled interval trusts the likelihood, so it can't be {model.spec.vcov.label}."
            " Use the Wald interval, which is."
        )
    result = model.result
    assert isinstance(result, Generalised)
    model.reference.critical(level)  # checks the level
    limits = np.full((model.design.width, 2), np.nan)
    for at in np.flatnonzero(model.se > 0).tolist():
        limits[at] = _limits(model, result, at, level)
    return limits
