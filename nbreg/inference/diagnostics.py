"""Tests of constant variance, functional form and stability, and variance inflation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count
from nbreg.estimate.matrix import Dummies, Matrix, typical
from nbreg.estimate.regression import Problem, regress
from nbreg.inference.hypotheses import defined
from nbreg.language import limits
from nbreg.language.coercion import grouping
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.spec import per_row
from nbreg.model.testing import Claim, Test, trailing_f

WEIGHTED = "It uses the weighted residuals, so it asks what the weights have left."


def with_residuals(fit: Fit, name: str) -> Model:
    """A least-squares fit whose residuals are more than rounding."""
    model = model_of(fit)
    model.require_ordinary(f"The {name}")
    if model.regression.perfect:
        raise NbregError(
            f"The fit is perfect, so the {name} has no residuals to examine. Use fewer terms."
        )
    return model


def variance_test(name: str, model: Model, x: Matrix) -> Test:
    """n R² from a regression of the squared residuals on `x`."""
    auxiliary = regress(Problem(x, model.regression.weighted_resid**2).with_constant())
    if auxiliary.rank < 2:
        raise NbregError(
            f"The {name} needs a regressor that the variance could depend on. Add one."
        )
    if not auxiliary.df_resid:
        raise NbregError(
            f"The {name} needs more rows than its {count(auxiliary.rank, 'term')}. Use fewer regressors."
        )
    claim = Claim(
        name,
        "the error variance is constant",
        "it changes with the regressors (heteroskedasticity)",
    )
    statistic = (
        0.0
        if np.ptp(auxiliary.problem.y) <= 1e-12 * auxiliary.problem.y.max()
        else auxiliary.nobs * auxiliary.r2
    )
    return Test.chi_squared(
        claim, statistic, auxiliary.rank - 1, WEIGHTED * (model.sample.weights is not None)
    )


def breusch_pagan(fit: Fit) -> Test:
    """The studentised test that the error variance doesn't depend on the regressors.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> round(nbreg.breusch_pagan(fit).statistic, 2)
    14.09
    """
    model = with_residuals(fit, "Breusch-Pagan test")
    return variance_test("Breusch-Pagan test", model, model.regression.problem.x)


def _products(columns: list[np.ndarray]) -> Iterator[np.ndarray]:
    for at, column in enumerate(columns):
        products = (column * other for other in columns[at:])
        yield from (
            product for product in products if product.any() and not np.array_equal(product, column)
        )


def white(fit: Fit) -> Test:
    """The test that the error variance doesn't depend on the regressors, their squares or their products.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> nbreg.white(fit).df
    9
    """
    model = with_residuals(fit, "White test")
    x = model.regression.problem.x
    slopes = np.flatnonzero(model.regression.kept)[int(x.intercept) :]
    width, instead = len(slopes) * (len(slopes) + 3) // 2, "Use `breusch_pagan`."
    limits.require_within(width, limits.COLUMNS // 2, "squares and products", instead)
    limits.require_within(width * x.rows, limits.DENSE_CELLS, "cells", instead)
    columns = [values - typical(values) for values in map(x.column, slopes)]
    return variance_test(
        "White test", model, Matrix.of(x.rows, [*columns, *_products(columns)], intercept=True)
    )


def _added_columns_test(claim: Claim, model: Model, wider: Problem, if_idle: str) -> Test:
    auxiliary = regress(wider)
    if auxiliary.rank == model.regression.rank:
        raise NbregError(if_idle)
    return defined(trailing_f(claim, model, auxiliary, model.design.width))


def powers_test(model: Model, powers: list[int]) -> Test:
    fitted = model.sample.of_counted(model.fitted)
    if model.design.intercept:  # as in lmtest
        fitted = fitted - fitted.mean()
    fitted = fitted / (np.abs(fitted).max() or 1)
    claim = Claim(
        "RESET test", "powers of the fitted values add nothing", "the functional form is wrong"
    )
    idle = "Powers of the fitted values only repeat the regressors, so RESET has nothing to test."
    columns = [fitted * fitted * fitted ** (power - 2) for power in powers]
    if np.ptp(model.fitted) <= 1e-12 * np.abs(model.fitted).max():
        raise NbregError(idle)
    return _added_columns_test(claim, model, model.regression.problem.with_columns(columns), idle)


def reset(fit: Fit) -> Test:
    """Ramsey's test that the square and the cube of the fitted values add nothing.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> round(nbreg.reset(fit).statistic, 2)
    4.67
    """
    return powers_test(with_residuals(fit, "RESET test"), [2, 3])


def chow(fit: Fit, by: Any) -> Test:
    """The test that all coefficients are the same in each group of `by`, an expression or an array.

    >>> fit = nbreg.lm("lwage ~ educ + exper", nbreg.dataset("wage1"))
    >>> nbreg.chow(fit, "female").df
    (3, 520)
    """
    model = with_residuals(fit, "Chow test")
    node, frame = per_row(by, "groups", model.sample.frame)
    if node is None:
        raise NbregError(
            '`by` must say which group each row is in, as "female" or "year > 1980" does.'
        )
    groups = grouping(
        evaluate(node, frame, None).take(model.sample.of_counted(model.sample.positions))
    ).without_unused()
    if groups.missing().any():
        raise NbregError(
            f"`{node.text}` is missing in some rows of the fit. Refit with `subset = !is.na({node.text})`."
        )
    problem, extra = model.regression.problem, len(groups.keys) - 1
    remedy = f"`by` should make a few groups, and `{node.text}` makes {extra + 1:,}. For a break, write a condition."
    limits.require_within(
        problem.x.width * (extra + 1),
        min(limits.COLUMNS, problem.x.rows - 1),
        "coefficients",
        remedy,
    )
    limits.require_within(
        problem.x.width * problem.x.rows, limits.DENSE_CELLS, "cells", "Use fewer columns."
    )
    places = (np.append(-1, at * extra + np.arange(extra)) for at in range(problem.x.width))
    # Each group gets its own intercept, so centring the other columns changes only the conditioning.
    shifts = model.regression.solution.x.shifts
    blocks = tuple(
        Dummies(groups.codes, place, problem.x.column(at) - shifts[at])
        for at, place in enumerate(places)
    )
    wider = replace(
        problem, x=problem.x.beside(Matrix(problem.x.rows, problem.x.width * extra, {}, blocks))
    )
    claim = Claim(
        "Chow test", f"the coefficients are the same in each group of {node.text}", "they differ"
    )
    return _added_columns_test(
        claim,
        model,
        wider,
        f"The model has nothing that could differ by `{node.text}`. Choose other groups.",
    )


def vif(fit: Fit) -> pd.Series[float]:
    """The variance inflation of each term; the generalised one (GVIF) where it has several columns.

    >>> nbreg.vif(nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))).round(2).tolist()
    [1.04, 1.42, 1.4]
    """
    model = model_of(fit)
    model.require_ordinary("Variance inflation", effects_too=False)
    if not (kept := model.regression.kept).all():
        raise NbregError(
            f"`{model.design.names[kept.argmin()]}` is aliased, so its inflation is infinite. Drop it."
        )
    first, root = int(model.design.intercept), model.regression.solution.factors.root
    # Without the intercept's line, the root and its inverse factor the centred (X'X)⁻¹ and X'X.
    root = root[first:, first:] / np.linalg.norm(root[first:], axis=1, keepdims=True)
    inverse, found = np.linalg.inv(root).T, {}
    for term in model.design.terms:
        own = slice(term.start - first, term.span.stop - first)
        found[term.label] = np.exp(
            sum(np.linalg.slogdet(half[own] @ half[own].T)[1] for half in (root, inverse))
        )
    return pd.Series(found, name="vif", dtype=float)
