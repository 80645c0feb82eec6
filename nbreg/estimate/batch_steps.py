"""Estimators that take several least-squares steps, on many samples at once. See `batch`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbreg.estimate.batch import Basis, Batch, Groups, regress
from nbreg.estimate.families import Family
from nbreg.estimate.irls import CONVERGED, STILL_MOVING
from nbreg.estimate.variance_models import Pilot

_MOST_ITERATIONS = 10


def pilot(y: np.ndarray, columns: Sequence[np.ndarray], ols: Batch) -> Pilot:
    """The first step of feasible GLS. `columns` include a constant, unless `ols` has an effect."""

    def explain(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        if rows is None:
            return ols.basis.fitted(values)
        return Basis(columns, rows.astype(float), ols.basis.effect).fitted(values)

    return Pilot(y - ols.resid, ols.resid, explain)


def two_stage(
    y: np.ndarray,
    columns: Sequence[np.ndarray],
    term: int,
    *,
    endogenous: Sequence[int],
    instruments: Sequence[np.ndarray],
    weights: np.ndarray | None = None,
    effect: Groups | None = None,
) -> Batch:
    """2SLS. `endogenous` are positions in `columns`, and `instruments` are the excluded ones."""
    exogenous = [column for at, column in enumerate(columns) if at not in endogenous]
    first_stage = Basis([*exogenous, *instruments], weights, effect)
    unexplained = {at: first_stage.residual(columns[at]) for at in endogenous}
    projected = [column - unexplained.get(at, 0) for at, column in enumerate(columns)]
    second = {at: regress(y, projected, at, weights, effect) for at in {term, *endogenous}}
    # The residuals use X, not X̂: y − Xb = (y − X̂b) − (X − X̂)b.
    resid = second[term].resid
    for at in endogenous:
        resid = resid - second[at].estimates[..., None] * unexplained[at]
    is_aliased = first_stage.is_aliased()
    return replace(second[term], resid=resid).without(is_aliased)


def random_effects(y: np.ndarray, columns: Sequence[np.ndarray], term: int, units: Groups) -> Batch:
    """GLS with Swamy and Arora's variances. `resid` are those of the transformed regression."""
    periods = units.sizes.astype(float)
    within = Basis(columns, effect=units)
    resid = within.residual(y)
    idiosyncratic = np.vecdot(resid, resid) / (y.shape[-1] - len(units) - within.rank())

    y_means, *means = (units.sums(values) / periods for values in (y, *columns))
    between = Basis(means, weights=periods)
    squares = np.vecdot(periods, between.residual(y_means) ** 2)
    # E[squares] = (units − rank) σ²ₑ + Σ T(1 − h) σ²ᵤ, with h the between regression's leverages.
    excess = squares - (len(units) - between.rank()) * idiosyncratic
    individual = np.maximum(0, excess / np.vecdot(periods, 1 - between.leverage()))

    theta = 1 - (1 + periods * (individual / idiosyncratic)[..., None]) ** -0.5
    transformed = [x - units.spread(theta * mean) for x, mean in zip(columns, means, strict=True)]
    return regress(y - units.spread(theta * y_means), transformed, term)


def fisher_scoring(
    y: np.ndarray,
    columns: Sequence[np.ndarray],
    term: int,
    *,
    family: Family,
    start: np.ndarray,
    offset: np.ndarray | float,
) -> Batch:
    """A GLM, each sample stopping at the step at which `irls` would. `resid` are the working ones.

    A sample gets no estimate here if it is slow, overshoots or may be separated.
    """
    link = family.link
    mean = start
    eta = link.of(mean)
    deviance = family.unit_deviances(y, mean).sum(axis=-1)
    lower, upper = family.bounds
    is_doubtful = ((y < lower) | (y > upper)).any(axis=-1)
    for iteration in range(_MOST_ITERATIONS):
        slope = link.slope(eta, mean)
        working = eta - offset + (y - mean) / slope
        step = regress(working, columns, term, weights=slope * slope / family.variance(mean))
        new_eta = working - step.resid + offset
        new_mean = link.mean(new_eta)
        new_deviance = family.unit_deviances(y, new_mean).sum(axis=-1)
        change = (new_deviance - deviance) / (np.abs(new_deviance) + 0.1)
        is_doubtful = is_doubtful | np.isnan(change)
        if iteration:
            is_doubtful |= change >= CONVERGED
        is_done = np.abs(change) < CONVERGED
        if (is_done | is_doubtful).all():
            break
        # A sample that is done stays where it was, so that each pass repeats its last step.
        eta = np.where(is_done[..., None], eta, new_eta)
        mean = np.where(is_done[..., None], mean, new_mean)
        deviance = np.where(is_done, deviance, new_deviance)
    is_moving = np.abs(new_eta - eta).max(axis=-1) > STILL_MOVING
    working_resid = (y - new_mean) / link.slope(new_eta, new_mean)
    return replace(step, resid=working_resid).without(is_doubtful | is_moving | ~is_done)
