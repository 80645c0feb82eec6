"""The pairs and cluster bootstrap: the estimates again, on rows or clusters drawn with replacement.

A draw is the number of times that each row was picked, so a refit is a fit with those weights.
Where that is all that changes, a block of draws is solved at once. Each draw is returned as its
change in the rotated coefficients, whose columns are orthonormal in the full sample.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.batch import Groups
from nbreg.estimate.irls import Generalised
from nbreg.estimate.regression import Regression
from nbreg.estimate.result import Result
from nbreg.progress import tracked

# From the counts of a block of draws to their changes, with NaN for a draw that is left unsolved.
Solver: TypeAlias = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 2**16  # of the counts, so that a block stays in the processor's cache
_TABLE_CELLS = 2**24
_BATCH_CELLS = 2**26
_RIDGE = 1e-13
_SINGULAR = 1e8  # a variance this many times the full sample's
_NEWTON_STEPS = 12
_SETTLED = 1e-3  # in standard errors. The step after such a one is about its square.


def _counts(units: int, reps: int, seed: int, block: int) -> Iterator[np.ndarray]:
    """Blocks of draws by units. The draws don't depend on the size of a block."""
    generator = np.random.default_rng(seed)
    for start in range(0, reps, block):
        draws = min(block, reps - start)
        picks = generator.integers(units, size=(draws, units), dtype=np.int32).astype(np.intp)
        picks += units * np.arange(draws)[:, None]
        yield np.bincount(picks.ravel(), minlength=picks.size).reshape(draws, units).astype(float)


class _CrossProducts:
    """Z' diag(counts) Z for each draw. `lines` is Z transposed."""

    def __init__(self, lines: np.ndarray, clusters: np.ndarray | None) -> None:
        self._lines = lines
        self._clusters = clusters
        self._table = None
        left, right = np.triu_indices(len(lines))
        self._pair = np.empty((len(lines), len(lines)), dtype=np.intp)
        self._pair[left, right] = self._pair[right, left] = np.arange(len(left))
        units = lines.shape[1] if clusters is None else int(clusters.max()) + 1
        if units * len(left) <= _TABLE_CELLS:  # then a block of draws is one matrix product
            self._table = np.empty((len(left), units))
            for totals, i, j in zip(self._table, left, right, strict=True):
                products = lines[i] * lines[j]
                totals[:] = products if clusters is None else np.bincount(clusters, products)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        if self._table is not None:
            return np.asarray((counts @ self._table.T).take(self._pair, axis=1))
        by_row = (draw if self._clusters is None else draw[self._clusters] for draw in counts)
        return np.array([(self._lines * draw) @ self._lines.T for draw in by_row])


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


def _least_squares(result: Result, clusters: np.ndarray | None) -> Solver:
    """b* - b = (X'CX)⁻¹X'Ce, where C holds the counts."""
    lines = _scaled_lines(result, result.orthonormal_columns(), result.resid)
    products = _CrossProducts(lines, clusters)

    def solve(counts: np.ndarray) -> np.ndarray:
        grams = products(counts)
        return _solved(grams[:, :-1, :-1], grams[:, :-1, -1:])[..., 0]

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


def _batch_solver(result: Result, clusters: np.ndarray | None) -> Solver | None:
    """None if a draw changes more than the rows' weights, or the columns are too many to hold."""
    if result.nobs * result.rank > _BATCH_CELLS:
        return None
    if isinstance(result, Generalised):
        return _scoring(result, clusters)
    if type(result) is not Regression:  # its weights or its transformation are estimated too
        return None
    if result.absorber is None:
        return (_two_stages if result.first_stages else _least_squares)(result, clusters)
    # Drawing whole clusters leaves the means of any groups within them as they are.
    if clusters is None or result.first_stages:
        return None
    nested = all(Groups(codes).is_nested_in(Groups(clusters)) for codes in result.problem.effects)
    return _least_squares(result, clusters) if nested else None


def _refitted(result: Result, counts: np.ndarray) -> np.ndarray:
    """The change in the coefficients, or NaN if the draw can't estimate the same ones."""
    failed = np.full(result.rank, np.nan)
    try:
        refit = result.refit(np.repeat(np.arange(result.nobs), counts.astype(np.intp)))
    except NbregError:
        return failed
    return (refit.coef - result.coef)[result.kept] if (refit.kept == result.kept).all() else failed


def draws(
    result: Result, clusters: np.ndarray | None, reps: int, seed: int
) -> Iterator[np.ndarray]:
    """Blocks of draws by rank. A draw that has no estimates, or fewer, is a row of NaN."""
    solver = _batch_solver(result, clusters)
    unrotate = np.linalg.inv(result.bread_root[result.kept])
    units = result.nobs if clusters is None else int(clusters.max()) + 1
    cells = result.nobs if isinstance(result, Generalised) else units
    block = max(1, _BLOCK_CELLS // max(cells, result.rank**2)) if solver else 1
    blocks = _counts(units, reps, seed, block)
    for counts in tracked(blocks, math.ceil(reps / block), unit="draw" if block == 1 else "batch"):
        changes = solver(counts) if solver else np.full((len(counts), result.rank), np.nan)
        for draw in np.flatnonzero(np.isnan(changes[:, 0])):
            by_row = counts[draw] if clusters is None else counts[draw, clusters]
            changes[draw] = unrotate @ _refitted(result, by_row)
        yield changes
