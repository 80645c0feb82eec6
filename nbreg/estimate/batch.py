"""Least squares on many samples at once.

Rows run along the last axis. An array is either `(n,)`, when all samples share it, or
`(samples, n)`. A Monte Carlo follows one coefficient, so only that one is solved for, by the
Frisch-Waugh-Lovell theorem: b = x̃'Wy / x̃'Wx̃, where x̃ is its column with the others partialled out.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

_EXACT_FIT = 1 - 1e-10  # a leverage above this is 1 but for rounding
_ALIASED = 1e-7  # as in `lm`: the share of a column's length below which nothing is left of it


def keep_freed_memory() -> None:
    """Call before a run of blocks, whose page faults would otherwise double its time.

    glibc hands freed memory back to the system once it exceeds twice the largest array yet freed.
    This array is never touched, so it costs nothing.
    """
    np.empty(3_000_000)


class Groups:
    """One grouping of the rows, which all samples share. `codes` count from 0, with no gaps."""

    def __init__(self, codes: np.ndarray) -> None:
        self.codes = codes
        self.sizes = np.bincount(codes)
        self._starts = np.cumsum(self.sizes) - self.sizes
        is_sorted = (np.diff(codes) >= 0).all()
        self._order = slice(None) if is_sorted else np.argsort(codes, kind="stable")

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)

    def spread(self, per_group: np.ndarray) -> np.ndarray:
        """Give each row its group's entry."""
        return np.take(per_group, self.codes, axis=-1)


@dataclass(frozen=True, eq=False)
class Direction:
    """A column q with the earlier ones partialled out. `squares` is q'Wq; infinite if aliased."""

    column: np.ndarray
    weighted: np.ndarray
    squares: np.ndarray

    def coefficient(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.vecdot(self.weighted, values) / self.squares)


class Basis:
    """Gram-Schmidt in each sample, after sweeping out the groups' means.

    Columns that the samples share are orthogonalised once, and projected on by one matrix product.
    """

    def __init__(
        self,
        columns: Sequence[np.ndarray],
        weights: np.ndarray | None = None,
        effect: Groups | None = None,
    ) -> None:
        self.weights = weights
        self.effect = effect
        self._shared: list[Direction] = []
        self._varying: list[Direction] = []
        for column in sorted(columns, key=np.ndim):
            self.extend(column)

    def weigh(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else self.weights * values

    def _squared_length(self, column: np.ndarray) -> np.ndarray:
        if self.weights is None:
            return np.asarray(np.vecdot(column, column))
        return np.asarray(np.vecdot(self.weights, column * column))

    def extend(self, column: np.ndarray) -> Direction:
        left = self.residual(column)
        if left.ndim == 1:  # a second pass mends the rounding of the first
            left = self.residual(left)
        weighted = self.weights if self.weights is not None and _is_one(left) else self.weigh(left)
        squares = np.vecdot(weighted, left)
        length = self._squared_length(column)
        squares = np.where(squares > _ALIASED**2 * length, squares, np.inf)
        direction = Direction(left, weighted, squares)
        (self._shared if weighted.ndim == 1 else self._varying).append(direction)
        return direction

    @cached_property
    def _group_weights(self) -> np.ndarray:
        assert self.effect is not None
        return self.effect.sizes if self.weights is None else self.effect.sums(self.weights)

    def residual(self, values: np.ndarray) -> np.ndarray:
        if self.effect is not None:
            means = self.effect.sums(self.weigh(values)) / self._group_weights
            values = _less(values, self.effect.spread(means))
        if self._shared:
            values = _less(values, self._on_shared(values))
        for direction in self._varying:
            values = _less(values, _multiples(direction.coefficient(values), direction.column))
        return values

    def _on_shared(self, values: np.ndarray) -> np.ndarray:
        if len(self._shared) == 1:
            (only,) = self._shared
            return _multiples(only.coefficient(values), only.column)
        solver = np.array([each.weighted / each.squares for each in self._shared])
        return np.asarray(values @ solver.T @ np.array([each.column for each in self._shared]))

    def fitted(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values - self.residual(values))

    def rank(self) -> np.ndarray:
        """For each sample, how many columns add something to the earlier ones."""
        kept = (np.isfinite(each.squares) for each in (*self._shared, *self._varying))
        return np.asarray(sum(kept))

    def is_aliased(self) -> np.ndarray:
        return np.asarray(self.rank() < len(self._shared) + len(self._varying))

    def leverage(self) -> np.ndarray:
        total: np.ndarray = np.zeros(1)
        if self.effect is not None:
            total = self.weigh(self.effect.spread(1 / self._group_weights))
        for each in (*self._shared, *self._varying):
            total = total + each.weighted * each.column / each.squares[..., None]
        return np.where(total > _EXACT_FIT, 1, total)


def _is_one(column: np.ndarray) -> bool:
    return column.ndim == 1 and bool((column == 1).all())


def _less(values: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """The difference, written over `scratch` where it fits, which stays in the cache."""
    fits = scratch.shape[-1] == values.shape[-1] and scratch.ndim >= values.ndim
    return np.asarray(np.subtract(values, scratch, out=scratch if fits else None))


def _multiples(coefficients: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Each sample's multiple of a column. The constant column is left to broadcasting."""
    if _is_one(column):
        return coefficients[..., None]
    return np.asarray(coefficients[..., None] * column)


@dataclass(frozen=True, eq=False)
class Batch:
    """One coefficient in each sample, with what its standard errors need.

    The estimate's error is Σ (w x̃ e) / x̃'Wx̃, so each covariance is a sum over those scores.
    """

    estimates: np.ndarray
    resid: np.ndarray
    basis: Basis
    target: Direction

    def without(self, samples: np.ndarray) -> Batch:
        """With NaN for the estimates of the samples that are marked."""
        return replace(self, estimates=np.where(samples, np.nan, self.estimates))

    @cached_property
    def _squared_resid(self) -> np.ndarray:
        return np.asarray(self.resid * self.resid)

    def _sandwich(self, meat: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(meat) / self.target.squares)

    def classical_se(self, df: int) -> np.ndarray:
        if self.basis.weights is None:
            squares = np.vecdot(self.resid, self.resid)
        else:
            squares = np.vecdot(self.basis.weights, self._squared_resid)
        return np.asarray(np.sqrt(squares / df / self.target.squares))

    def unit_dispersion_se(self) -> np.ndarray:
        return np.asarray(self.target.squares**-0.5)

    def robust_se(self, scales: np.ndarray | float) -> np.ndarray:
        """`scales` multiply the squared residuals, as in HC0 to HC3."""
        pull = self.target.weighted * self.target.weighted
        if isinstance(scales, float):
            return self._sandwich(scales * np.vecdot(pull, self._squared_resid))
        return self._sandwich(np.vecdot(pull * scales, self._squared_resid))

    def clustered_se(self, clusters: Groups, correction: float) -> np.ndarray:
        """`correction` is the small-sample factor besides G/(G − 1)."""
        totals = clusters.sums(self.target.weighted * self.resid)
        correction *= len(clusters) / (len(clusters) - 1)
        return self._sandwich(correction * np.vecdot(totals, totals))

    def newey_west_se(self, lag: int, df: int) -> np.ndarray:
        scores = self.target.weighted * self.resid
        meat = np.vecdot(scores, scores)
        for gap in range(1, lag + 1):
            bartlett = 1 - gap / (lag + 1)
            meat += 2 * bartlett * np.vecdot(scores[..., gap:], scores[..., :-gap])
        return self._sandwich(meat * scores.shape[-1] / df)


def regress(
    y: np.ndarray,
    columns: Sequence[np.ndarray],
    term: int,
    weights: np.ndarray | None = None,
    effect: Groups | None = None,
) -> Batch:
    """OLS or WLS, for the coefficient of `columns[term]`."""
    basis = Basis([*columns[:term], *columns[term + 1 :]], weights, effect)
    target = basis.extend(columns[term])
    return Batch(target.coefficient(y), basis.residual(y), basis, target)
