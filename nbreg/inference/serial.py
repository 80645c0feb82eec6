"""Tests of serial correlation. They take the rows in the order of the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError, one_of
from nbreg.estimate.distributions import normal_below, quadratic_form_below_zero
from nbreg.estimate.regression import Regression, regress
from nbreg.inference.diagnostics import WEIGHTED, with_residuals
from nbreg.inference.hypotheses import ALTERNATIVES
from nbreg.language import limits
from nbreg.model.fit import Fit
from nbreg.model.testing import Claim, Test

_EXACT_BELOW = 100


def breusch_godfrey(fit: Fit, order: int = 1) -> Test:
    """The test that the errors are uncorrelated with their last `order` values.

    >>> fit = nbreg.lm("inf ~ unem", nbreg.dataset("phillips"))
    >>> nbreg.breusch_godfrey(fit, order=2).p < 0.001
    True
    """
    model = with_residuals(fit, "Breusch-Godfrey test")
    regression, most = model.regression, min(model.regression.df_resid - 1, limits.DEGREE)
    if not isinstance(order, int | np.integer) or not 1 <= order <= most:
        raise NbregError(f"`order` is {order!r}. Give a whole number from 1 to {most}.")
    weights, weighted = regression.problem.weights, regression.weighted_resid
    lags = [
        np.append(np.zeros(lag), weighted[:-lag]) / (1 if weights is None else np.sqrt(weights))
        for lag in range(1, order + 1)
    ]
    auxiliary = regress(replace(regression.problem.with_columns(lags), y=regression.resid))
    claim = Claim(
        "Breusch-Godfrey test",
        f"the errors have no serial correlation up to order {order}",
        "they have some",
    )
    statistic = regression.nobs * auxiliary.r2
    return Test.chi_squared(claim, statistic, int(order), WEIGHTED * (weights is not None))


def _durbin_watson_below(statistic: float, regression: Regression) -> float:
    """The statistic is a ratio of quadratic forms in the part of the errors that the regressors leave."""
    n, df, solution, weights = (
        regression.nobs,
        regression.df_resid,
        regression.solution,
        regression.problem.weights,
    )
    limits.require_within(
        n * regression.rank, limits.DENSE_CELLS, "cells", "Use `breusch_godfrey`."
    )
    basis = solution.x.times(solution.factors.root)
    if weights is not None:
        basis *= np.sqrt(weights)[:, None]
    if n < _EXACT_BELOW:
        steps = np.diff(np.linalg.qr(basis, mode="complete").Q[:, regression.rank :], axis=0)
        return quadratic_form_below_zero(np.linalg.eigvalsh(steps.T @ steps) - statistic)
    steps = np.diff(basis, axis=0)
    inner = steps.T @ steps
    twice = 2 * np.trace(inner) - 2 * np.vdot(steps[1:], steps[:-1])
    trace, trace_of_square = (
        2 * (n - 1) - np.trace(inner),
        2 * (3 * n - 4) - 2 * twice + np.vdot(inner, inner),
    )
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    return normal_below((statistic - trace / df) / max(variance, 1e-30) ** 0.5)


def durbin_watson(fit: Fit, alternative: str = "greater") -> Test:
    """The test of first-order serial correlation; by default against a positive one, as in R.

    >>> round(nbreg.durbin_watson(nbreg.lm("inf ~ unem", nbreg.dataset("phillips"))).statistic, 2)
    0.8
    """
    model = with_residuals(fit, "Durbin-Watson test")
    side = one_of(
        "alternative", "two-sided" if alternative == "two.sided" else alternative, ALTERNATIVES
    )
    if model.regression.df_resid < 2:
        raise NbregError(
            "The Durbin-Watson test needs two residual degrees of freedom. Use more rows."
        )
    steps = np.diff(model.regression.weighted_resid)
    statistic = float(steps @ steps / model.regression.rss)
    below = _durbin_watson_below(statistic, model.regression)
    p, sign = {"greater": (below, "positively "), "less": (1 - below, "negatively ")}.get(
        side, (2 * min(below, 1 - below), "")
    )
    claim = Claim(
        "Durbin-Watson test", "neighbouring errors are uncorrelated", f"they are {sign}correlated"
    )
    return Test(claim, "DW", statistic, None, p, WEIGHTED * (model.sample.weights is not None))
