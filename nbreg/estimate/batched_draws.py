"""Solving a block of bootstrap draws at once.

A draw is the number of times that each row was picked, so a refit is a fit with those weights.
Its answer is the change in the rotated coefficients, whose columns are orthonormal in the full
sample, so each draw's small normal equations are well conditioned.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from nbreg.estimate.groups import is_nested
from nbreg.estimate.irls import Generalised
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import Regression, regress
from nbreg.estimate.result import Result
from nbreg.estimate.variance_models import Pilot

# From the counts of a block of draws to their changes, with NaN for a draw that is left unsolved.
Solver: TypeAlias = Callable[[np.ndarray], np.ndarray]

_TABLE_CELLS = 2**24
_BATCH_CELLS = 2**26
_RUN = 1024  # rows, whose table stays in the processor's cache
_MOST_DUMMIES = 40
_RIDGE = 1e-13
_SINGULAR = 1e8  # a variance this many times the full sample's
_NEWTON_STEPS = 12
_SETTLED = 1e-3  # in standard errors. The step after such a one is about its square.


class _CrossProducts:
    """Z' diag(counts) Z for each draw. `lines` is Z transposed.

    With a table of each unit's products, a whole block of draws is one matrix product.
    """

    def __init__(self, lines: np.ndarray, clusters: np.ndarray | None) -> None:
        self._lines = lines
        self._clusters = clusters
        self._table = None
        self._left, self._right = left, right = np.triu_indices(len(lines))
        self._pair = np.empty((len(lines), len(lines)), dtype=np.intp)
        self._pair[left, right] = self._pair[right, left] = np.arange(len(left))
        units = lines.shape[1] if clusters is None else int(clusters.max()) + 1
        if units * len(left) <= _TABLE_CELLS:
            self._table = np.empty((len(left), units))
            for totals, i, j in zip(self._table, left, right, strict=True):
                products = lines[i] * lines[j]
                totals[:] = products if clusters is None else np.bincount(clusters, products)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        if self._table is not None:
            return np.asarray((counts @ self._table.T).take(self._pair, axis=1))
        by_row = counts if self._clusters is None else counts[:, self._clusters]
        if len(self._lines) > 2 * len(counts):  # a table would cost more than it saves
            matrix = Matrix.of(by_row.shape[1], self._lines)
            return np.array([matrix.gram(draw) for draw in by_row])
        totals = np.zeros((len(counts), len(self._left)))
        for start in range(0, by_row.shape[1], _RUN):
            run = self._lines[:, start : start + _RUN]
            totals += by_row[:, start : start + _RUN] @ (run[self._left] * run[self._right]).T
        return totals.take(self._pair, axis=1)


def _solved(grams: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """G⁻¹T for each draw, with NaN where G is singular. In the full sample G is the identity."""
    identity = np.eye(grams.shape[-1])
    usable = np.isfinite(grams).all(axis=(1, 2), keepdims=True)
    try:
        inverses = np.linalg.inv(np.where(usable, grams, 0) + _RIDGE * identity)
    except np.linalg.LinAlgError:
        return np.full(targets.shape, np.nan)
    solved = inverses @ targets
    solved[~(np.abs(inverses.diagonal(axis1=1, axis2=2)).sum(axis=1) < _SINGULAR)] = np.nan
    return np.asarray(solved)


def _scaled_lines(result: Result, *blocks: np.ndarray) -> np.ndarray:
    lines = np.vstack([block.T for block in blocks])
    weights = result.problem.weights
    return np.ascontiguousarray(lines if weights is None else lines * np.sqrt(weights))


def _least_squares(result: Result, clusters: np.ndarray | None, dummies: np.ndarray) -> Solver:
    """b* - b = (X'CX)⁻¹X'Ce, where C holds the counts. X also has `dummies`, for some effects."""
    lines = _scaled_lines(result, result.orthonormal_columns(), dummies, result.resid)
    products = _CrossProducts(lines, clusters)

    def solve(counts: np.ndarray) -> np.ndarray:
        grams = products(counts)
        return _solved(grams[:, :-1, :-1], grams[:, :-1, -1:])[:, : result.rank, 0]

    return solve


def _effect_dummies(problem: Problem, clusters: np.ndarray | None) -> np.ndarray | None:
    """Orthonormal columns for the effects that each draw estimates afresh; None if too many.

    Drawing whole clusters leaves the means of any groups within them as they are, so those
    effects are swept out once.
    """
    nested = []
    others = []
    for codes in problem.effects:
        if clusters is not None and is_nested(codes, clusters):
            nested.append(codes)
        else:
            others.append(codes)
    levels = sum(int(codes.max()) + 1 for codes in others)
    if not levels:
        return np.empty((len(problem.y), 0))
    if levels > _MOST_DUMMIES or levels * len(problem.y) > _BATCH_CELLS:
        return None
    dummies = [codes == level for codes in others for level in range(codes.max() + 1)]
    x = Matrix.of(len(problem.y), dummies)
    return regress(replace(problem, x=x, effects=tuple(nested))).orthonormal_columns()


def reweighting(
    result: Result, variances: Callable[[Pilot], np.ndarray], offset: np.ndarray
) -> Solver | None:
    """For single rows drawn under feasible WLS: OLS, the variances that it suggests, then WLS."""
    ols = regress(replace(result.problem, weights=None))
    if ols.absorber or not ols.has_constant or ols.nobs * ols.rank > _BATCH_CELLS:
        return None
    basis = ols.orthonormal_columns()
    rotation = np.linalg.solve(result.bread_root[result.kept], ols.bread_root[result.kept])

    def solve(counts: np.ndarray) -> np.ndarray:
        everyone = np.tile(np.arange(ols.nobs), len(counts))
        rows = np.repeat(everyone, counts.ravel().astype(np.intp)).reshape(counts.shape)
        columns = basis.take(rows, axis=0)  # draws by rows by rank

        def slopes(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
            lines = columns.swapaxes(1, 2)
            if weights is not None:
                lines = lines * (weights / weights.mean(axis=1, keepdims=True))[:, None]
            return _solved(lines @ columns, lines @ values[..., None])

        def explain(values: np.ndarray, used: np.ndarray | None) -> np.ndarray:
            return np.asarray((columns @ slopes(values, used))[..., 0])

        errors = result.resid[rows]  # y - Xb, so that slopes on them are changes in b
        resid = errors - explain(errors, None)
        fitted = (result.problem.y + offset)[rows] - resid
        weights = 1 / variances(Pilot(fitted, resid, explain))
        return np.asarray(slopes(errors, weights)[..., 0] @ rotation.T)

    return solve


def _two_stages(result: Result, clusters: np.ndarray | None) -> Solver:
    """b* - b = (X̂'CX)⁻¹X̂'Ce, where X̂ = Z(Z'CZ)⁻¹Z'CX is predicted afresh."""
    instruments = result.first_stages[0].orthonormal_columns()
    regressors = result.solution.shifted(result.problem.x).times(result.solution.factors.root)
    products = _CrossProducts(
        _scaled_lines(result, instruments, regressors, result.resid), clusters
    )
    width = instruments.shape[1]

    def solve(counts: np.ndarray) -> np.ndarray:
        grams = products(counts)
        cross = grams[:, :width, width:]
        projected = cross.swapaxes(1, 2) @ _solved(grams[:, :width, :width], cross)
        return _solved(projected[:, :-1, :-1], projected[:, :-1, -1:])[..., 0]

    return solve


def _scoring(result: Generalised, clusters: np.ndarray | None) -> Solver:
    """Fisher scoring from the full sample's estimates."""
    columns = result.orthonormal_columns()
    lines = np.ascontiguousarray(columns.T)
    information = _CrossProducts(lines, None)
    link, y, prior = result.link, result.problem.y, result.problem.weights
    settled = _SETTLED * result.pearson_dispersion**0.5

    def step(weights: np.ndarray, changes: np.ndarray) -> np.ndarray:
        eta = result.last.eta + changes @ lines
        mean = link.mean(eta)
        slope = link.slope(eta, mean)
        pull = weights * slope / result.family.variance(mean)
        gradients = (pull * (y - mean)) @ columns
        return _solved(information(pull * slope), gradients[..., None])[..., 0]

    def solve(counts: np.ndarray) -> np.ndarray:
        weights = counts if clusters is None else counts[:, clusters]
        if prior is not None:
            weights = weights * prior
        changes = np.zeros((len(counts), result.rank))
        moving = np.arange(len(counts))
        for _ in range(_NEWTON_STEPS):
            steps = step(weights[moving], changes[moving])
            changes[moving] += steps
            moving = moving[np.abs(steps).max(axis=1) > settled]
            if not len(moving):
                break
        changes[moving] = np.nan  # perhaps separated, which a full refit can tell
        return changes

    return solve


def batch_solver(result: Result, clusters: np.ndarray | None) -> Solver | None:
    """None if a draw changes more than the rows' weights, or the columns are too many to hold."""
    if result.nobs * result.rank > _BATCH_CELLS or result.problem.trends:
        return None
    if isinstance(result, Generalised):
        return None if result.absorber else _scoring(result, clusters)
    if type(result) is not Regression:  # its weights or its transformation are estimated too
        return None
    if result.first_stages:
        return None if result.absorber else _two_stages(result, clusters)
    dummies = _effect_dummies(result.problem, clusters)
    return None if dummies is None else _least_squares(result, clusters, dummies)
