"""sandwich: covariances for errors that are correlated over time, and by the bootstrap."""

from __future__ import annotations

from typing import Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, r_gives
from nbreg.estimate import bootstrap, serial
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

_MOST_DRAWS = 100_000


@function("NeweyWest")
def newey_west(
    context: Context,
    x: Fit,
    lag: float | None = None,
    *,
    prewhite: bool = True,
    adjust: bool = False,
) -> Vector:
    if lag is not None and lag < 0:
        raise NbregError("`lag` must be 0 or more.")

    def at_lag(whole: int | None) -> np.ndarray:
        choice = NeweyWest(whole, prewhite=prewhite, adjust=adjust, rows=True)
        return choice.compute(for_sandwich(context, x), x.model.sample).matrix

    if lag is None or lag.is_integer():
        return fits.square(x, at_lag(None if lag is None else int(lag)))
    # Times lag + 1, the weights 1 − j/(lag + 1) are linear in the lag between two whole ones.
    below = int(lag)
    share = (lag - below) * (below + 2) / (lag + 1)
    return fits.square(x, (1 - share) * at_lag(below) + share * at_lag(below + 1))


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
    weights = serial.andrews_weights(result, scores)
    limits.require_within(len(weights) * scores.size, 10**10, "products", "Use `NeweyWest`.")
    meat = recolour @ serial.kernel_meat(scores, weights) @ recolour.T
    return from_meat(x, meat * result.nobs / result.df_resid if adjust else meat)


@function("vcovBS", spelt=["R"])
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
    stream = context.state(Stream)

    def pick(units: int, size: int) -> np.ndarray:
        picks = (with_replacement(stream, units, units) for _ in range(size))
        return np.array([np.bincount(each, minlength=units) for each in picks], dtype=float)

    partial: list[np.ndarray] = []  # the estimates of the draws that lose some

    def refit(result: Result, rows: np.ndarray) -> Result | None:
        again = result.refit(rows)
        if again.kept[result.kept].all():
            return again
        partial.append(again.blanked(again.coef))
        return None

    solver = batch_solver(result, codes) if isinstance(result, Regression) else None
    changes = np.concatenate(list(bootstrap.draws(result, solver, codes, r, pick, refit)))
    if not partial:
        return from_meat(x, bootstrap.spread(changes))
    whole = result.coef + changes[~np.isnan(changes[:, 0])] @ result.bread_root.T
    return _pairwise(x, np.vstack([whole, *partial]))


def _pairwise(fit: Fit, estimates: np.ndarray) -> Vector:
    """Each entry is from the draws that have both coefficients. A cluster's dummy is in few."""
    if fits.is_lm(fit):
        first = np.argmax(np.isnan(estimates).any(axis=0) & fit.model.result.kept)
        r_gives(
            f"other entries from `{fit.model.design.names[first]}` on. Where a draw loses a"
            " coefficient, it moves the later ones into its place. Here each keeps its own draws."
        )
    matrix = pd.DataFrame(estimates).cov(min_periods=2).to_numpy()
    return fits.square(fit, np.where(np.eye(len(matrix)), matrix, np.nan_to_num(matrix)))
