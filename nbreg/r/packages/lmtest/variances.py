"""Tests of a constant variance beside `bptest`: lmtest's `gqtest` and car's `ncvTest`."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.inference import diagnostics
from nbreg.model.fit import Fit
from nbreg.model.testing import Claim, Test
from nbreg.r.packages.lmtest.tests import plain_ols, row_order, variance_regressors
from nbreg.r.stats.models import fits
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function

SCORE_TEST = "Non-constant variance score test"
_CONSTANT = "the errors have a constant variance"
_CHANGES = {"greater": "rises", "less": "falls", "two.sided": "changes"}


def _segments(rows: int, point: float, fraction: float) -> tuple[slice, slice]:
    """The rows before and after those left out. Each argument is a share, or a number of rows."""
    if point > 1:
        half = (fraction if fraction >= 1 else math.floor(fraction * rows)) / 2
        before = int(point) - math.ceil(half)
        after = int(point) + math.floor(half)
    else:
        half = (fraction / rows if fraction >= 1 else fraction) / 2
        before = math.floor((point - half) * rows)
        after = math.floor((point + half) * rows + 0.01)
    return slice(max(before, 0)), slice(max(after, 0), None)


@function("gqtest")
def goldfeld_quandt(
    context: Context,
    formula: Promise,
    point: float = 0.5,
    fraction: float = 0,
    alternative: Literal["greater", "two.sided", "less"] = "greater",
    order_by: Promise | None = None,
    data: Promise | None = None,
) -> Test:
    """The ratio of the residual variances in the last rows and in the first."""
    model = plain_ols(context, formula, data, "breusch_pagan")
    problem = model.result.problem
    order = np.argsort(row_order(model, order_by).periods)
    first, last = (order[part] for part in _segments(len(order), point, fraction))
    # As in lmtest, a column costs a degree of freedom even where a segment can't estimate it.
    df = (len(last) - problem.x.width, len(first) - problem.x.width)
    if fraction < 0 or min(df) < 1:
        raise NbregError("A segment has too few rows. Move `point`, or lower `fraction`.")
    late, early = (regress(problem.take(rows)).deviance for rows in (last, first))
    if not early:
        raise NbregError("The first segment is fitted exactly, so there is no ratio to test.")
    otherwise = f"the variance {_CHANGES[alternative]} from the first segment to the second"
    claim = Claim("Goldfeld-Quandt test", _CONSTANT, otherwise)
    test = Test.f(claim, (late / df[0]) / (early / df[1]), df)
    tails = {"greater": test.p, "less": 1 - test.p, "two.sided": 2 * min(test.p, 1 - test.p)}
    return replace(test, p=tails[alternative])


@function("ncvTest")
def score_test(
    context: Context, model: Fit, var_formula: Promise | None = None, data: Promise | None = None
) -> Test:
    """Breusch and Pagan's test for normal errors, by default against the fitted values."""
    if not fits.is_lm(model):
        raise NbregError("`ncvTest` takes a fit by `lm`.")
    fitted = diagnostics.with_residuals(model, "test `ncvTest`")
    if fitted.sample.counted is not None:
        raise NbregError("`ncvTest` takes no weights of zero. Leave those rows out with `subset`.")
    x = Matrix.of(model.nobs, [fitted.fitted], intercept=True)
    if var_formula is not None:
        x = variance_regressors(fitted, var_formula, data)
    squares = fitted.residuals("pearson") ** 2
    excess = squares / squares.mean() - 1
    auxiliary = regress(Problem(x, excess))
    if auxiliary.rank < 2:
        raise NbregError("`ncvTest` needs something that varies to test against. Add a regressor.")
    explained = float(np.sum((excess - auxiliary.resid) ** 2))
    claim = Claim(SCORE_TEST, _CONSTANT, "the variance is not constant")
    return Test.chi_squared(claim, explained / 2, auxiliary.rank - 1, "It assumes normal errors.")
