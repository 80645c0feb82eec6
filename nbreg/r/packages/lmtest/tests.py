"""lmtest: tests of coefficients under any covariance, and of a linear model's assumptions."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import NORMAL, Reference
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.inference import diagnostics, serial
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test, trailing_test
from nbreg.model.vcov import Classical
from nbreg.r.packages.sandwich.robust import on_counted_rows
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.covariances import with_covariance
from nbreg.r.stats.models.data_lookup import given_frame
from nbreg.r.stats.models.designs import Layout, one_sided
from nbreg.r.stats.models.fitting import current_frame, given
from nbreg.r.stats.models.formulas import formula_of, right_side
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.r.tables import results
from nbreg.report import numbers
from nbreg.report.table import Table
from nbreg.runtime.coercion import numbers as numbers_of
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula
from nbreg.runtime.values import Value, Vector

_MOST_POWER = 10
_ROUGH_FROM = 45  # rows, at which the p-value of R's `dwtest` starts to miss in its fourth digit


def _reference(fit: Fit, df: float | None) -> Reference:
    """lmtest takes z for any `glm`, and otherwise t on the residual degrees of freedom."""
    if df is not None:
        return Reference(df if df > 0 else math.inf)
    if fits.is_stats_glm(fit):
        return NORMAL
    is_normal = fit.model.reference.is_normal and not fits.is_glm(fit)
    if fits.convention(fit).tests_on_clusters and not is_normal:
        return fit.model.reference
    return Reference(fit.df_resid)


@method("confint", "coeftest")
def intervals_of_tests(object_: Vector, parm: Value | None = None, level: float = 0.95) -> Vector:
    fit = object_.attributes["fit"]
    limits = fit.model.tidy(level)[4:].T
    note = accessors.errors_note(fit)
    return accessors.chosen_intervals(fit, limits, parm, level, note, complete=False)


@function("coeftest", ignore=("save",))
def coeftest(
    x: Fit, vcov_: Promise | None = None, df: float | None = None, **extra: Promise
) -> Vector:
    vcov_ = extra.pop("vcov", vcov_)
    fit = with_covariance(x, vcov_, extra)
    reference = _reference(fit, df)
    lines = reference.tidy(fit.model.coef, fit.model.se)
    matrix = fits.coefficient_matrix(fit, lines, reference)
    table = partial(_coeftest_table, fit, lines, reference.symbol)
    result = results.displayed(matrix, table, "coeftest", "matrix", "array")
    result.attributes["df"] = Vector(np.array([reference.df], dtype=float))
    result.attributes["fit"] = fits.with_reference(fit, reference)
    return result


def _coeftest_table(fit: Fit, lines: np.ndarray, symbol: str) -> Table:
    columns = fits.listed(fit, complete=False)
    names = fits.names_at(fit, columns).tolist()
    return replace(
        results.estimates_table(names, lines[:, columns], symbol),
        title=f"{symbol} test of coefficients",
        notes=[f"{accessors.errors_note(fit)} {numbers.star_legend()}."],
    )


@function("coefci")
def coefci(
    x: Fit,
    parm: Value | None = None,
    level: float = 0.95,
    vcov_: Promise | None = None,
    df: float | None = None,
    **extra: Promise,
) -> Vector:
    fit = with_covariance(x, extra.pop("vcov", vcov_), extra)
    limits = _reference(fit, df).tidy(fit.model.coef, fit.model.se, level)[4:].T
    note = accessors.errors_note(fit)
    return accessors.chosen_intervals(fit, limits, parm, level, note, complete=fit is x)


def plain_ols(context: Context, formula: Promise, data: Promise | None, ours: str) -> Model:
    """lmtest takes a fit or a formula, and always uses plain least squares."""
    fit = formula.value
    if not isinstance(fit, Fit):
        fit = context.call("lm", formula.renamed(None), **given(data=data))
    if fits.in_r(fit).is_transformed:
        raise NbregError(
            f"R's `{context.name}` would test a pooled fit of this formula, not this panel model."
            ' Fit it with `model = "pooling"`, or with `lm`.'
        )
    model = diagnostics.with_residuals(fit, f"test `{context.name}`")
    if model.sample.weights is not None or model.design.offsets:
        raise NbregError(
            f"R's `{context.name}` doesn't test a fit with weights or an offset as it was fitted."
            f" Use `{ours}`, which does."
        )
    if context.name in ("resettest", "bgtest", "dwtest") and not model.result.kept.all():
        r_gives("a test that counts the aliased terms, which may change its p-value. This doesn't.")
    return model if model.spec.vcov.kind == "iid" else model.with_vcov(Classical())


def variance_regressors(model: Model, varformula: Promise, data: Promise | None) -> Matrix:
    """On the rows of the fit."""
    formula: Formula = one_sided(formula_of(varformula).node)
    frame = None if data is None else given_frame(data)
    frame = frame or current_frame(varformula.env, model.sample.frame)
    frame = with_outside(Scope(varformula.env), frame, [formula.regressors])
    matrix = Layout.of(formula, frame, model.spec.subset).matrix()
    assert matrix.index is not None
    values = matrix.values
    if not matrix.index.equals(model.sample.index):
        if not (matrix.index.is_unique and model.sample.index.isin(matrix.index).all()):
            raise NbregError(
                "`varformula` needs a value in every row of the fit.", varformula.place
            )
        values = values[matrix.index.get_indexer(model.sample.index)]
    return Matrix.of(len(values), list(values.T))


@function("bptest")
def bptest(
    context: Context,
    formula: Promise,
    varformula: Promise | None = None,
    studentize: bool = True,
    data: Promise | None = None,
) -> Test:
    """As in lmtest, the regression of the squared residuals gets no intercept that it lacks."""
    model = plain_ols(context, formula, data, "breusch_pagan")
    x = model.result.problem.x
    if varformula is not None and varformula.value is not None:
        x = variance_regressors(model, varformula, data)
    test = diagnostics.variance_test("Breusch-Pagan test", model, x)
    if studentize and x.intercept:
        return test
    squares = model.result.resid**2
    excess = squares / squares.mean() - 1
    auxiliary = regress(Problem(x, excess))
    if auxiliary.rank < 2:
        raise NbregError("`bptest` needs two columns to test, the intercept included. Add one.")
    explained = float(np.sum((excess - auxiliary.resid) ** 2))
    # With normal errors the excess has variance 2. Koenker's version estimates it.
    variance = float(np.mean(excess**2)) if studentize else 2.0
    note = "" if studentize else "It is not studentised, so it assumes normal errors."
    return Test.chi_squared(test.claim, explained / variance, auxiliary.rank - 1, note)


def _regressor_powers_test(model: Model, powers: list[int]) -> Test:
    values = model.sample.values
    numeric = [values[v] for v in model.terms.variables if isinstance(values[v], Vector)]
    columns = [column for each in numeric for column in np.atleast_2d(each.data.T).astype(float)]
    added = [column**power for power in powers for column in columns]
    auxiliary = regress(model.result.problem.with_columns(added))
    if auxiliary.rank < model.result.rank + len(added):
        raise NbregError(
            "Some powers of the regressors repeat other columns, as a dummy's do. Use"
            ' `type = "fitted"`.'
        )
    claim = Claim("RESET test", "powers of the regressors add nothing", "the form is wrong")
    return trailing_test(claim, model, auxiliary, model.design.width)


@function("resettest")
def resettest(
    context: Context,
    formula: Promise,
    power: np.ndarray | None = None,
    type_: Literal["fitted", "regressor"] = "fitted",
    data: Promise | None = None,
) -> Test:
    powers = [2, 3] if power is None else power.ravel().tolist()
    if not powers or not set(powers) <= set(range(2, _MOST_POWER + 1)):
        raise NbregError(f"`power` takes whole numbers from 2 to {_MOST_POWER}.")
    test = diagnostics.powers_test if type_ == "fitted" else _regressor_powers_test
    return test(plain_ols(context, formula, data, "reset"), [int(each) for each in powers])


def row_order(model: Model, order_by: Promise | None) -> TimeOrder:
    """The rows as they stand, or sorted. lmtest knows nothing of what a frame declares."""
    if order_by is None or order_by.value is None:
        return TimeOrder.of_rows(model.result.nobs)
    given = order_by.value
    if isinstance(given, RFormula):
        given = model.sample.value(right_side(given.node))
    keys = numbers_of(on_counted_rows(Fit(model), as_atomic(given), "order.by"))
    return TimeOrder(np.argsort(np.argsort(keys, kind="stable")))


@function("bgtest")
def bgtest(
    context: Context,
    formula: Promise,
    order: int = 1,
    order_by: Promise | None = None,
    type_: Literal["Chisq", "F"] = "Chisq",
    data: Promise | None = None,
) -> Test:
    model = plain_ols(context, formula, data, "breusch_godfrey")
    return serial.lagged_residuals_test(
        model, order, as_f=type_ == "F", time=row_order(model, order_by)
    )


@function("dwtest")
def dwtest(
    context: Context,
    formula: Promise,
    order_by: Promise | None = None,
    alternative: Literal["greater", "two.sided", "less"] = "greater",
    *,
    data: Promise | None = None,
) -> Test:
    model = plain_ols(context, formula, data, "durbin_watson")
    if _ROUGH_FROM <= model.result.nobs < serial.EXACT_BELOW:
        r_gives("a p-value that is sometimes inaccurate on this many rows. This one is exact.")
    return serial.durbin_watson_test(model, alternative, row_order(model, order_by))
