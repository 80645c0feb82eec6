"""Tests of serial correlation, along the time that the data declare, or else down the rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, as_typed
from nbreg.estimate.distributions import normal_below, quadratic_form_below_zero
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Result
from nbreg.estimate.wide import cross
from nbreg.inference.diagnostics import weights_note, with_residuals
from nbreg.inference.hypotheses import checked_alternative
from nbreg.language import limits
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.testing import Claim, Test

EXACT_BELOW = 100  # rows, as in lmtest


def _note(model: Model, time: TimeOrder, *more: str) -> str:
    order = f"Residuals are taken {time.description}." if time.declared else ""
    return " ".join(filter(None, [order, *more, weights_note(model)]))


def _earlier(time: TimeOrder, steps: int) -> np.ndarray:
    earlier = time.earlier(steps)
    if earlier.max() < 0:
        periods = "one period" if steps == 1 else f"{steps} periods"
        raise NbregError(
            f"Taken {time.description}, no two rows of the fit are {periods} apart, so there is"
            " no correlation to test. Use more periods, or a lower order."
        )
    return earlier


def lagged_residuals_test(
    model: Model, order: object, as_f: bool = False, time: TimeOrder | None = None
) -> Test:
    """Breusch and Godfrey's regression of the residuals on their own lags and the regressors."""
    result = model.result
    most = min(result.df_resid - 1, limits.DEGREE)
    if isinstance(order, bool) or not isinstance(order, int | np.integer) or not 1 <= order <= most:
        raise NbregError(f"`order` is {as_typed(order)}. Give a whole number from 1 to {most}.")
    order = int(order)
    time = time or model.sample.time_order("The Breusch-Godfrey test")
    # A row with none before it gets a zero, which -1 picks from the end.
    padded = np.append(result.residuals("pearson"), 0)
    scale = 1 if result.problem.weights is None else np.sqrt(result.problem.weights)
    lags = [padded[_earlier(time, lag)] / scale for lag in range(1, order + 1)]
    auxiliary = regress(replace(result.problem.with_columns(lags), y=result.resid))
    claim = Claim(
        name="Breusch-Godfrey test",
        null=f"the errors have no serial correlation up to order {order}",
        otherwise="the errors are serially correlated",
    )
    if as_f:
        statistic = (result.deviance - auxiliary.deviance) / order / auxiliary.dispersion
        return Test.f(claim, statistic, (order, auxiliary.df_resid), _note(model, time))
    return Test.chi_squared(claim, result.nobs * auxiliary.r2, order, _note(model, time))


@job
def breusch_godfrey(fit: Fit, order: int = 1) -> Test:
    """The test that the errors are uncorrelated with their last `order` values.

    >>> fit = nbreg.lm("inf ~ unem", nbreg.dataset("phillips"))
    >>> nbreg.breusch_godfrey(fit, order=2).p < 0.001
    True
    """
    return lagged_residuals_test(with_residuals(fit, "Breusch-Godfrey test"), order)


def _durbin_watson_below(
    statistic: float, result: Result, later: np.ndarray, earlier: np.ndarray
) -> float:
    """The statistic is u'MAMu / u'Mu, where M leaves the residuals and A = D'D differences them."""
    n, df = result.nobs, result.df_resid
    limits.require_within(n * result.rank, limits.DENSE_CELLS, "cells", "Use `breusch_godfrey`.")
    basis = result.orthonormal_columns()
    if result.problem.weights is not None:
        basis *= np.sqrt(result.problem.weights)[:, None]
    if n < EXACT_BELOW:
        complement = np.linalg.qr(basis, mode="complete").Q[:, result.rank :]
        steps = complement[later] - complement[earlier]
        return quadratic_form_below_zero(np.linalg.eigvalsh(steps.T @ steps) - statistic)

    # The normal approximation needs only tr(MA) and tr(MAMA), with M = I - QQ'.
    steps = basis.take(later, axis=0)  # DQ
    steps -= basis.take(earlier, axis=0)
    inner = cross(steps, steps)
    # DD' has 2 on its diagonal, and -1 where one step starts at the row that another ends at.
    ending_at = np.full(n, -1)
    ending_at[later] = np.arange(len(later))
    before = ending_at[earlier]
    overlaps = np.vecdot(steps, steps.take(before, axis=0)) @ (before >= 0)
    second_squares = 2 * (inner.trace() - overlaps)  # of AQ
    neighbours = np.bincount(np.concatenate([later, earlier]))
    trace = 2 * len(later) - inner.trace()
    trace_of_square = neighbours @ neighbours + 2 * len(later)
    trace_of_square += np.vdot(inner, inner) - 2 * second_squares
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    return normal_below((statistic - trace / df) / max(variance, 1e-30) ** 0.5)


def durbin_watson_test(model: Model, alternative: object, time: TimeOrder | None = None) -> Test:
    side = checked_alternative(alternative)
    result = model.result
    if result.df_resid < 2:
        raise NbregError(
            "The Durbin-Watson test needs two residual degrees of freedom. Use more rows."
        )
    time = time or model.sample.time_order("The Durbin-Watson test")
    before = _earlier(time, 1)
    later = np.flatnonzero(before >= 0)
    resid = result.residuals("pearson")
    steps = resid[later] - resid[before[later]]
    statistic = float(steps @ steps / result.deviance)
    below = _durbin_watson_below(statistic, result, later, before[later])
    p, correlated = {
        "greater": (below, "positively correlated"),
        "less": (1 - below, "negatively correlated"),
        "two-sided": (2 * min(below, 1 - below), "correlated"),
    }[side]
    claim = Claim(
        name="Durbin-Watson test",
        null="neighbouring errors are uncorrelated",
        otherwise=f"neighbouring errors are {correlated}",
    )
    centre = ""
    if len(later) < result.nobs - 1:
        centre = (
            f"Only {len(later):,} rows have one before them, so without correlation DW is near"
            f" {2 * len(later) / result.nobs:.2f}, not 2."
        )
    return Test(claim, "DW", statistic, None, p, _note(model, time, centre))


@job
def durbin_watson(fit: Fit, alternative: str = "greater") -> Test:
    """The test of first-order serial correlation; by default against a positive one, as in R.

    >>> round(nbreg.durbin_watson(nbreg.lm("inf ~ unem", nbreg.dataset("phillips"))).statistic, 2)
    0.8
    """
    return durbin_watson_test(with_residuals(fit, "Durbin-Watson test"), alternative)
