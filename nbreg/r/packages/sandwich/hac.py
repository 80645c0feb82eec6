"""sandwich: covariances for errors that are correlated over time, and by the bootstrap."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate import serial
from nbreg.estimate.batched_draws import batch_solver
from nbreg.estimate.regression import Regression
from nbreg.estimate.result import Result
from nbreg.language import limits
from nbreg.model.fit import Fit
from nbreg.model.newey_west import NeweyWest
from nbreg.r.packages.sandwich.robust import clusterings, for_sandwich, from_meat
from nbreg.r.stats.models import fits
from nbreg.r.stats.random.sampling import with_replacement
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector

_SMALLEST_WEIGHT = 1e-7
_MOST_DRAWS = 100_000


@function("NeweyWest")
def newey_west(
    context: Context,
    x: Fit,
    lag: int | None = None,
    *,
    prewhite: bool = True,
    adjust: bool = False,
) -> Vector:
    if lag is not None and lag < 0:
        raise NbregError("`lag` must be 0 or more.")
    choice = NeweyWest(lag, prewhite=prewhite, adjust=adjust, rows=True)
    return fits.square(x, choice.compute(for_sandwich(context, x), x.model.sample).matrix)


def _andrews_bandwidth(scores: np.ndarray) -> float:
    """For the quadratic spectral kernel, from an AR(1) for each column (Andrews, 1991)."""
    before = scores[:-1] - scores[:-1].mean(axis=0)
    now = scores[1:] - scores[1:].mean(axis=0)
    rho = (before * now).sum(axis=0) / (before**2).sum(axis=0)
    variance = ((now - rho * before) ** 2).mean(axis=0)
    curvature = (4 * rho**2 * variance**2 / (1 - rho) ** 8).sum()
    return float(1.3221 * (len(scores) * curvature / (variance**2 / (1 - rho) ** 4).sum()) ** 0.2)


def _quadratic_spectral(rows: int, bandwidth: float) -> np.ndarray:
    """The weights of lags 0, 1, 2 and so on, as far as they matter."""
    angle = 6 * math.pi / 5 * np.arange(1, rows) / bandwidth
    weights = np.append(1, 3 / angle**2 * (np.sin(angle) / angle - np.cos(angle)))
    return weights[: np.flatnonzero(np.abs(weights) > _SMALLEST_WEIGHT)[-1] + 1]


@function("vcovHAC", "kernHAC")
def vcov_hac(
    context: Context, x: Fit, *, prewhite: bool | None = None, adjust: bool = True
) -> Vector:
    """The two differ in whether they prewhiten by default."""
    result = for_sandwich(context, x)
    x.model.require("newey_west", f"`{context.name}`")
    scores = result.orthonormal_columns() * result.score_factors[:, None]
    recolour = np.eye(result.rank)
    if prewhite or (prewhite is None and context.name == "kernHAC"):
        scores, recolour = serial.prewhitened(scores, None)
        scores = scores[1:]
    unrotated = scores @ np.linalg.inv(result.bread_root[result.kept])
    slopes = unrotated[:, 1:] if result.has_constant and result.rank > 1 else unrotated
    weights = _quadratic_spectral(len(scores), _andrews_bandwidth(slopes))
    limits.require_within(len(weights) * scores.size, 10**10, "products", "Use `NeweyWest`.")
    meat = recolour @ serial.kernel_meat(scores, weights) @ recolour.T
    return from_meat(x, meat * result.nobs / result.df_resid if adjust else meat)


@function("vcovBS")
def vcov_bootstrap(
    context: Context,
    x: Fit,
    cluster: Promise | None = None,
    r: int = 250,
    type_: Literal["xy"] = "xy",
) -> Vector:
    """Clusters are drawn as R's `sample` draws them, so `set.seed` gives R's numbers."""
    result = for_sandwich(context, x)
    codes, *further = clusterings(x, cluster)
    if further:
        raise NbregError("nbreg's `vcovBS` clusters one way. Use `vcovCL` for two.")
    if not 2 <= r <= _MOST_DRAWS:
        raise NbregError(f"`R` must be from 2 to {_MOST_DRAWS:,}.")
    units = int(codes.max()) + 1
    solver = batch_solver(result, codes) if isinstance(result, Regression) else None
    draws = np.full((r, len(result.kept)), np.nan)
    for at in context.progress(range(r), r):
        counts = np.bincount(with_replacement(context.state(Stream), units, units), minlength=units)
        if solver:
            draws[at] = result.coef + result.bread_root @ solver(counts[None].astype(float))[0]
        if np.isnan(draws[at]).any():
            draws[at] = _refitted(x, result, np.repeat(np.arange(result.nobs), counts[codes]))
    return fits.square(x, np.atleast_2d(np.cov(draws.T)))


def _refitted(fit: Fit, result: Result, rows: np.ndarray) -> np.ndarray:
    refit = result.refit(rows)
    lost = result.kept & ~refit.kept
    if lost.any():
        name = fit.model.design.names[int(lost.argmax())]
        raise NbregError(f"In some draws `{name}` can't be estimated. Merge or drop rare levels.")
    return refit.coef
