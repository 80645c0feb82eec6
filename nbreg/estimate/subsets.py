"""One coefficient in many regressions, each on a subset of one regression's columns.

With [X y] = QR, the columns of R have the data's cross-products, so no fit needs the rows.
Gram-Schmidt takes the columns in turn, and models that have agreed so far share that work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nbreg.estimate.covariance import HC_SCALES, WITHOUT_LEVERAGE, cluster_correction
from nbreg.estimate.factorise import least_leftovers, whole_triangle
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.regression import Regression
from nbreg.estimate.wide import upper_inverse

_MOST_BRANCHES = 128
_MOST_CELLS = 2**22


class Block(NamedTuple):
    """Columns that come and go together, and whether each model has them."""

    columns: range
    present: np.ndarray


class _Step(NamedTuple):
    """Each branch's parent, and the orthonormal columns that it added, as weights on [X y]."""

    parents: np.ndarray
    units: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class _Branches:
    """The regressions on the blocks so far. Each array has a row for each.

    `rest` is what they leave of the columns to come: its coordinates, then its weights on [X y].
    """

    rest: np.ndarray
    bread: np.ndarray  # the coefficient's row of (X'WX)⁻¹
    rank: np.ndarray
    steps: tuple[_Step, ...] = ()

    @property
    def width(self) -> int:
        return int(self.bread.shape[1])

    def grown(
        self, parents: np.ndarray, takes: np.ndarray, least: np.ndarray, column: int
    ) -> _Branches:
        """One block later. A column with no more than `least` left is aliased, as in `lm`."""
        width = self.width
        rest = self.rest[parents]
        bread = self.bread[parents]
        rank = self.rank[parents]
        units = []
        for bound in least:
            leftover = rest[:, 0]
            rest = rest[:, 1:]
            length = np.sqrt(np.vecdot(leftover[:, :width], leftover[:, :width]))
            is_kept = takes & (length > bound)
            unit = leftover / np.where(is_kept, length, np.inf)[:, None]
            rest -= (rest[:, :, :width] @ unit[:, :width, None]) * unit[:, None]
            units.append(unit[:, width:])
            bread += units[-1][:, [column]] * units[-1]
            rank += is_kept
        return _Branches(rest, bread, rank, (*self.steps, _Step(parents, units)))

    @property
    def resid(self) -> np.ndarray:
        """At the end only y is left. Its weights on [X y] are -b and 1."""
        return self.rest[:, 0, self.width :]

    @property
    def squares(self) -> np.ndarray:
        coordinates = self.rest[:, 0, : self.width]
        return np.asarray(np.vecdot(coordinates, coordinates))

    def leverage(self, x: Matrix) -> np.ndarray:
        """Rows by branches, before any weights and absorbed effects."""
        leverage = np.zeros((x.rows, 1))
        for parents, units in self.steps:
            leverage = leverage[:, parents]
            for unit in units:
                leverage += x.times(unit.T) ** 2
        return leverage


@dataclass(frozen=True, eq=False)
class Subsets:
    """`full` has every column. Errors are classical, robust of some `kind`, or in `clusters`."""

    full: Regression
    column: int
    kind: str = "iid"
    clusters: np.ndarray | None = None

    @cached_property
    def _data(self) -> tuple[Matrix, np.ndarray | None]:
        """[X y] as `regress` solved it, and the norms by which it judged aliasing."""
        problem = self.full.problem
        augmented = problem.x.with_columns([problem.y])
        if self.full.absorber is None:
            return augmented.centred(), None
        columns, norms = self.full.absorber.within(augmented)
        return Matrix.of(augmented.rows, columns), norms

    def _triangle(self) -> np.ndarray:
        """The full fit has R already, unless it skipped a column or its inverse is inexact."""
        full = self.full
        factors = full.solution.factors
        width = len(full.kept) + 1
        triangle = np.zeros((width, width))
        if factors.by_qr or not full.kept.all():
            found = whole_triangle(self._data[0], full.problem.weights)
            triangle[: len(found)] = found
        else:
            triangle[:-1, :-1] = upper_inverse(factors.root)
            triangle[:, -1] = np.append(factors.effects, np.sqrt(full.deviance))
        return triangle

    def _leaves(
        self, branches: _Branches, owners: np.ndarray, blocks: Sequence[Block], least: np.ndarray
    ) -> Iterator[tuple[_Branches, np.ndarray]]:
        """Batches of finished regressions, with the branch of each model in turn."""
        for done, block in enumerate(blocks):
            forks, heirs = np.unique(2 * owners + block.present, return_inverse=True)
            if len(forks) > max(1, min(_MOST_BRANCHES, _MOST_CELLS // branches.rest[0].size)):
                for half in (slice(len(owners) // 2), slice(len(owners) // 2, None)):
                    later = [Block(each.columns, each.present[half]) for each in blocks[done:]]
                    yield from self._leaves(branches, owners[half], later, least)
                return
            branches = branches.grown(forks // 2, forks % 2 == 1, least[block.columns], self.column)
            owners = heirs
        yield branches, owners

    def _solved(self, blocks: Sequence[Block]) -> Iterator[tuple[_Branches, np.ndarray]]:
        problem = self.full.problem
        width = problem.x.width + 1
        if self.full.kept.all():  # then no subset has an aliased column, and any order will do
            least = np.zeros(width)
            blocks = sorted(blocks, key=lambda each: (not each.present.all(), -len(each.columns)))
        else:
            augmented, norms = self._data
            least = least_leftovers(augmented, problem.weights, problem.tol, norms)
        order = [*(column for block in blocks for column in block.columns), width - 1]
        rest = np.hstack([self._triangle().T, np.eye(width)])[order]
        trunk = _Branches(rest[None], np.zeros((1, width)), np.zeros(1, dtype=int))
        return self._leaves(trunk, np.zeros(len(blocks[0].present), dtype=int), blocks, least)

    @cached_property
    def _runs(self) -> list[tuple[Matrix, np.ndarray]]:
        """Short runs of [X y] with their rows' numbers. A cluster's rows follow one another."""
        augmented = self._data[0]
        order = np.arange(augmented.rows) if self.clusters is None else np.argsort(self.clusters)
        runs = np.array_split(order, 1 + len(order) // 1024)
        return [(augmented.take(rows), rows) for rows in runs]

    @cached_property
    def _absorbed_leverage(self) -> np.ndarray:
        absorber = self.full.absorber
        return absorber.leverage() if absorber else np.zeros(self.full.nobs)

    def _weighted(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        weights = self.full.problem.weights
        return values if weights is None else values * weights[rows, None]

    def _influence(self, found: _Branches, x: Matrix, rows: np.ndarray) -> np.ndarray:
        """Rows by branches: each row's score, times the coefficient's row of the bread."""
        influence = x.times(found.bread.T)
        influence *= x.times(found.resid.T)
        return self._weighted(influence, rows)

    def _robust(self, found: _Branches, df: Any) -> np.ndarray:
        scale = HC_SCALES[self.kind]
        variances = np.zeros(len(df))
        for x, rows in self._runs:
            squares = self._influence(found, x, rows) ** 2
            leverage = np.empty(0)
            if self.kind not in WITHOUT_LEVERAGE:
                absorbed = self._absorbed_leverage[rows, None]
                leverage = self._weighted(found.leverage(x) + absorbed, rows)
            squares *= scale(leverage.view, self.full.nobs, df)
            variances += squares.sum(axis=0)
        return variances

    def _clustered(self, found: _Branches, clusters: np.ndarray) -> np.ndarray:
        squares = np.zeros(len(found.rank))
        unfinished = np.zeros(len(found.rank))  # the total of the cluster that the last run cut
        last = -1
        for x, rows in self._runs:
            starts = np.flatnonzero(np.diff(clusters[rows], prepend=last))
            lines = np.vstack([unfinished, self._influence(found, x, rows)])
            totals = np.add.reduceat(lines, np.append(0, starts + 1))
            squares += (totals[:-1] ** 2).sum(axis=0)
            unfinished = totals[-1]
            last = clusters[rows[-1]]
        groups = last + 1
        # (n - 1)/(n - K), where K falls by each column that a model lacks.
        others = self.full.nobs - 1
        correction = others / (self._clustered_df + self.full.rank - found.rank)
        return np.asarray((squares + unfinished**2) * correction * groups / (groups - 1))

    @cached_property
    def _clustered_df(self) -> float:
        assert self.clusters is not None
        return (self.full.nobs - 1) / cluster_correction(self.full, [self.clusters])

    def _estimates(self, found: _Branches) -> np.ndarray:
        df = self.full.df_resid + self.full.rank - found.rank
        unit_variances = found.bread[:, self.column]
        if self.clusters is not None:
            variances = self._clustered(found, self.clusters)
            df = np.full(len(df), self.clusters.max())
        elif self.kind == "iid":
            variances = unit_variances * found.squares / df
        else:
            variances = self._robust(found, df)
        estimates = np.array([-found.resid[:, self.column], np.sqrt(variances), df])
        return np.where(unit_variances > 0, estimates, np.nan)

    def fit(self, blocks: Sequence[Block], report: Callable[[float], None]) -> np.ndarray:
        """Three rows: each model's estimate, its standard error and its degrees of freedom.

        `blocks` cover the columns in order. A model in which the column is aliased has NaN.
        """
        batches = []
        done = 0
        for found, owners in self._solved(blocks):
            batches.append(self._estimates(found)[:, owners])
            done += len(owners)
            report(done / len(blocks[0].present))
        return np.hstack(batches)
