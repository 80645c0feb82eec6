"""MASS: `boxcox`, the likelihood of each power of the response."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import special
from nbreg.estimate.regression import regress
from nbreg.model.fit import Fit
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.fitting import given
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function

_POINTS = 100
_DROP = 3.841458820694124 / 2  # in the log-likelihood at the ends of a 95% interval


def _profile(fit: Fit, powers: np.ndarray) -> np.ndarray:
    """Dividing y by its geometric mean takes the place of the Jacobian."""
    fit.model.require("least_squares", "`boxcox`")
    note_zero_weights(fit.model, "another likelihood")
    problem = fit.model.result.problem
    if fit.model.design.offsets or problem.weights is not None or problem.y.min() <= 0:
        raise NbregError("`boxcox` needs a positive response, and a fit with no weights or offset.")
    scaled = problem.y / np.exp(np.log(problem.y).mean())
    squares = [regress(replace(problem, y=special().boxcox(scaled, p))).deviance for p in powers]
    return np.asarray(-fit.nobs / 2 * np.log(squares))


def _smoothed(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R's `spline`: at each end its third derivative is that of the cubic through four points."""
    from scipy.interpolate import make_interp_spline

    ends: Any = [[(3, 6 * np.polyfit(x[at], y[at], 3)[0])] for at in (slice(4), slice(-4, None))]
    grid = np.linspace(x[0], x[-1], _POINTS)
    return grid, make_interp_spline(x, y, bc_type=ends)(grid)


@function("boxcox", spelt=["lambda"])
def box_cox(
    context: Context,
    object_: Promise,
    lambda_: np.ndarray | None = None,
    plotit: bool = True,
    interp: bool | None = None,
    *,
    xlab: object = "λ",
    ylab: object = "log-Likelihood",
    data: Promise | None = None,
) -> Any:
    fit = object_.value
    if not isinstance(fit, Fit):
        fit = context.call("lm", object_.renamed("formula"), **given(data=data))
    powers = np.linspace(-2, 2, 41) if lambda_ is None else lambda_
    heights = _profile(fit, powers)
    if interp or (interp is None and plotit and len(powers) < _POINTS):
        if len(np.unique(powers)) < max(4, len(powers)):
            raise NbregError("To interpolate, `lambda` needs four or more values, all different.")
        powers, heights = _smoothed(np.sort(powers), heights[np.argsort(powers)])
    curve = named_list({"x": powers, "y": heights})
    if not plotit:
        return curve
    top, level = int(heights.argmax()), heights.max() - _DROP
    context.call("plot", powers, heights, type="l", xlab=xlab, ylab=ylab)
    before = np.flatnonzero(np.diff(heights > level))
    ends = (
        powers[before]
        + (level - heights[before]) * np.diff(powers)[before] / np.diff(heights)[before]
    )
    context.call("abline", h=level, v=np.append(ends, powers[top]), lty=3)
    context.call("text", powers.min() + np.ptp(powers) / 50, level, "95%", pos=3)
    return context.invisible(curve)
