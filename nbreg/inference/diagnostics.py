"""Tests of constant variance, functional form and stability, and variance inflation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count
from nbreg.estimate.matrix import Dummies, Matrix, typical
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import auxiliary_regression, regress
from nbreg.estimate.wide import upper_inverse
from nbreg.inference.hypotheses import defined
from nbreg.language import limits
from nbreg.language.syntax import Node
from nbreg.model.fit import Fit, labelled, model_of
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.spec import per_row
from nbreg.model.testing import Claim, Test, trailing_test
from nbreg.runtime.coercion import grouping
from nbreg.runtime.values import Factor


def weights_note(model: Model) -> str:
    if model.sample.weights is None:
        return ""
    return "It uses the weighted residuals, so it asks what the weights have left."


def with_residuals(fit: Fit, name: str) -> Model:
    """A least-squares fit whose residuals are more than rounding."""
    model = model_of(fit)
    model.require("residual_tests", f"The {name}")
    if model.result.perfect:
        raise NbregError(
            f"The fit is perfect, so the {name} has no residuals to examine. Use fewer terms."
        )
    return model


def variance_test(name: str, model: Model, x: Matrix) -> Test:
    """n R² from a regression of the squared residuals on `x`."""
    squares = model.result.residuals("pearson") ** 2
    auxiliary = auxiliary_regression(Problem(x, squares).with_constant())
    if auxiliary.rank < 2:
        raise NbregError(
            f"The {name} needs a regressor that the variance could depend on. Add one."
        )
    if not auxiliary.df_resid:
        raise NbregError(
            f"The {name} needs more rows than its {count(auxiliary.rank, 'term')}."
            " Use fewer regressors."
        )
    claim = Claim(
        name=name,
        null="the error variance is constant",
        otherwise="the error variance changes with the regressors (heteroskedasticity)",
    )
    all_equal = np.ptp(squares) <= 1e-12 * squares.max()  # R² would be rounding over rounding
    statistic = 0.0 if all_equal else auxiliary.nobs * auxiliary.r2
    return Test.chi_squared(claim, statistic, auxiliary.rank - 1, weights_note(model))


def breusch_pagan(fit: Fit) -> Test:
    """The studentised test that the error variance doesn't depend on the regressors.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> round(nbreg.breusch_pagan(fit).statistic, 2)
    14.09
    """
    model = with_residuals(fit, "Breusch-Pagan test")
    return variance_test("Breusch-Pagan test", model, model.result.problem.x)


def _products(columns: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Squares and cross-products, but for those of dummies that add nothing."""
    for first, second in combinations_with_replacement(columns, 2):
        product = first * second
        if np.count_nonzero(product) and np.count_nonzero(product != first):
            yield product


@job
def white(fit: Fit) -> Test:
    """Breusch and Pagan's test, on the regressors' squares and products too.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> nbreg.white(fit).df
    9
    """
    model = with_residuals(fit, "White test")
    x = model.result.problem.x
    slopes = np.flatnonzero(model.result.kept)[int(x.intercept) :]
    width = len(slopes) * (len(slopes) + 3) // 2
    instead = "Use `breusch_pagan`."
    limits.require_within(width, limits.COLUMNS // 2, "squares and products", instead)
    limits.require_within(width * x.rows, limits.DENSE_CELLS, "cells", instead)
    columns = [values - typical(values) for values in map(x.column, slopes)]
    expanded = Matrix.of(x.rows, [*columns, *_products(columns)], intercept=True)
    return variance_test("White test", model, expanded)


def _added_columns_test(claim: Claim, model: Model, wider: Problem, if_idle: str) -> Test:
    auxiliary = regress(wider)
    if auxiliary.rank == model.result.rank:
        raise NbregError(if_idle)
    return defined(trailing_test(claim, model, auxiliary, model.design.width))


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
    return _added_columns_test(claim, model, model.result.problem.with_columns(columns), idle)


def reset(fit: Fit) -> Test:
    """Ramsey's test that the square and the cube of the fitted values add nothing.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> round(nbreg.reset(fit).statistic, 2)
    4.67
    """
    return powers_test(with_residuals(fit, "RESET test"), [2, 3])


def _chow_groups(model: Model, by: object) -> tuple[Node, Factor]:
    node, frame = per_row(by, "groups", model.sample.frame)
    if node is None:
        raise NbregError(
            '`by` must say which group each row is in, as "female" or "year > 1980" does.'
        )
    rows = model.sample.of_counted(model.sample.positions)
    groups = grouping(evaluate(node, frame, None).take(rows)).without_unused()
    if groups.missing().any():
        raise NbregError(
            f"`{node.text}` is missing in some rows of the fit."
            f" Refit with `subset = !is.na({node.text})`."
        )
    return node, groups


def _by_group(x: Matrix, groups: Factor) -> Matrix:
    """Each column times the dummy of each group but the first."""
    extra = len(groups.keys) - 1
    # Each group gets its own intercept, so centring the columns changes only the conditioning.
    shifts = x.centred().shifts
    blocks = []
    for at in range(x.width):
        places = np.append(-1, at * extra + np.arange(extra))
        blocks.append(Dummies(groups.codes, places, x.column(at) - shifts[at]))
    return Matrix(x.rows, x.width * extra, {}, tuple(blocks))


@job
def chow(fit: Fit, by: Any) -> Test:
    """The test that the coefficients are the same in each group of `by`, an expression or an array.

    >>> fit = nbreg.lm("lwage ~ educ + exper", nbreg.dataset("wage1"))
    >>> nbreg.chow(fit, "female").df
    (3, 520)
    """
    model = with_residuals(fit, "Chow test")
    node, groups = _chow_groups(model, by)
    problem, x = model.result.problem, model.result.problem.x
    remedy = (
        f"`by` should make a few groups, and `{node.text}` makes {len(groups.keys):,}."
        " For a break, write a condition."
    )
    most = min(limits.COLUMNS, x.rows - 1)
    limits.require_within(x.width * len(groups.keys), most, "coefficients", remedy)
    limits.require_within(x.width * x.rows, limits.DENSE_CELLS, "cells", "Use fewer columns.")
    claim = Claim(
        name="Chow test",
        null=f"the coefficients are the same in each group of {node.text}",
        otherwise="the coefficients differ between the groups",
    )
    idle = f"The model has nothing that could differ by `{node.text}`. Choose other groups."
    wider = replace(problem, x=x.beside(_by_group(x, groups)))
    return _added_columns_test(claim, model, wider, idle)


@job
def vif(fit: Fit) -> pd.Series[float]:
    """The variance inflation of each term; the generalised one (GVIF) where it has several columns.

    >>> fit = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> nbreg.vif(fit).round(2).tolist()
    [1.04, 1.42, 1.4]
    """
    model = model_of(fit)
    values = inflations(model)
    return pd.Series(values, labelled(term.label for term in model.design.terms), name="vif")


def inflations(model: Model) -> np.ndarray:
    """`vif` for each term, as an array."""
    model.require("vif", "Variance inflation")
    kept = model.result.kept
    if not kept.all():
        name = model.design.names[kept.argmin()]
        raise NbregError(f"`{name}` is aliased, so its inflation is infinite. Drop it.")
    # Without the intercept's row, the root and its inverse factor the centred (X'X)⁻¹ and X'X.
    first = int(model.design.intercept)
    root = model.result.bread_root[first:, first:]
    root = root / np.linalg.norm(root, axis=1, keepdims=True)
    inverse = upper_inverse(root).T
    # GVIF is the determinant of the term's block in one, times that in the other.
    of_columns = np.vecdot(inverse, inverse)  # the root's rows have length 1
    return np.array(
        [
            of_columns[term.start - first]
            if term.width == 1
            else _block_inflation(root, inverse, slice(term.start - first, term.span.stop - first))
            for term in model.design.terms
        ],
        dtype=float,
    )


def _block_inflation(root: np.ndarray, inverse: np.ndarray, columns: slice) -> float:
    own = np.zeros(len(root), dtype=bool)
    own[columns] = True
    if 2 * np.count_nonzero(own) > len(root):  # the other terms' block gives the same, for less
        own = ~own
    logs = [np.linalg.slogdet(half[own] @ half[own].T)[1] for half in (root, inverse)]
    return float(np.exp(sum(logs)))
