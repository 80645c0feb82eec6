"""Fixed effects: the part of each column that group means explain, without a dummy ever being built."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.matrix import Dummies, Matrix, typical

_PRECISION = 1e-13
MOST_ITERATIONS = 20_000
_MOST_LEVELS_FOR_LEVERAGE = 3_000


def without_singletons(effects: list[np.ndarray], active: np.ndarray) -> np.ndarray:
    """The `active` rows that share each of their groups, once other singletons are gone too."""
    while True:
        before = np.count_nonzero(active)
        for codes in effects:
            alone = np.bincount(codes, None if before == len(active) else active) == 1
            if alone.any():
                active = active & ~alone[codes]
        if len(effects) == 1 or np.count_nonzero(active) == before:
            return active


class Absorber:
    """The effect with most levels is swept out exactly. Conjugate gradients solve for the others."""

    def __init__(self, effects: tuple[np.ndarray, ...], weights: np.ndarray | None) -> None:
        self.effects, self.weights = effects, weights
        self.totals = [np.bincount(codes, weights).astype(float) for codes in effects]
        self.sizes = [len(total) for total in self.totals]
        self.main = int(np.argmax(self.sizes))
        self.others = [which for which in range(len(effects)) if which != self.main]
        self.starts = np.cumsum([0, *(self.sizes[which] for which in self.others)])
        self.parameters = sum(self.sizes) - len(self.others)

    def _sums(self, which: int, values: np.ndarray) -> np.ndarray:
        return np.bincount(
            self.effects[which], values if self.weights is None else values * self.weights
        )

    @cached_property
    def _links(self) -> tuple[Any, Any]:
        """The weight that the other effects' levels share with the main one's, and with each other."""
        from scipy import sparse

        rows = len(self.effects[0])
        weights = np.ones(rows) if self.weights is None else self.weights
        placed = [
            self.effects[which] + start
            for which, start in zip(self.others, self.starts, strict=False)
        ]

        def shared(codes: np.ndarray, size: int, partners: list[np.ndarray]) -> Any:
            shape = (size, int(self.starts[-1]))
            return sum(
                sparse.csr_array((weights, (codes, partner)), shape=shape) for partner in partners
            )

        across = sum(
            shared(codes, self.starts[-1], placed[:at]) for at, codes in enumerate(placed) if at
        )
        own = sparse.diags_array(
            np.concatenate([self.totals[which] for which in self.others])
        ).tocsr()
        among = own + across + across.T if len(placed) > 1 else own  # type: ignore[union-attr]
        return shared(self.effects[self.main], self.sizes[self.main], placed), among

    def _solve_others(self, targets: np.ndarray, norms: np.ndarray) -> np.ndarray:
        with_main, among = self._links
        main_totals, diagonal = self.totals[self.main][:, None], among.diagonal()[:, None]
        solution, resid = np.zeros_like(targets), targets
        direction = resid / diagonal
        size = (resid * direction).sum(axis=0)
        for _ in range(MOST_ITERATIONS):
            going = size > (_PRECISION * norms) ** 2
            if not going.any():
                return solution
            image = among @ direction - with_main.T @ (with_main @ direction / main_totals)
            step = np.where(going, size / (direction * image).sum(axis=0), 0)
            if not np.isfinite(step).all():
                break
            solution += step * direction
            resid = resid - step * image
            previous, size = size, (resid**2 / diagonal).sum(axis=0)
            direction = resid / diagonal + np.where(going, size / previous, 0) * direction
        raise NbregError(
            "The fixed effects did not converge: their groups are too loosely connected, or the weights too"
            " uneven. Drop an effect, or enter the smaller one as `factor()`."
        )

    def sweep(self, columns: list[np.ndarray], norms: np.ndarray) -> list[np.ndarray]:
        """Remove the effects from `columns` in place, and return each effect as levels by columns."""
        main = self.effects[self.main]
        levels = [np.zeros((size, len(columns))) for size in self.sizes]
        for at, column in enumerate(columns):
            means = self._sums(self.main, column) / self.totals[self.main]
            column -= means[main]
            levels[self.main][:, at] = means
        if self.others:
            sums = [
                np.concatenate([self._sums(which, column) for which in self.others])
                for column in columns
            ]
            solved = self._solve_others(np.column_stack(sums), norms)
            moved = -(self._links[0] @ solved) / self.totals[self.main][:, None]
            levels[self.main] += moved
            for which, part in zip(self.others, np.split(solved, self.starts[1:-1]), strict=True):
                levels[which] = part
            for at, column in enumerate(columns):
                for which, codes in enumerate(self.effects):
                    column -= (moved if which == self.main else levels[which])[:, at].copy()[codes]
        return levels

    def within(self, x: Matrix) -> tuple[list[np.ndarray], np.ndarray]:
        """The columns without the effects, and their norms before, which aliasing is judged against."""
        columns = [values - typical(values) for values in map(x.column, range(x.width))]
        norms = np.sqrt([sum_of_squares(column, self.weights) for column in columns])
        self.sweep(columns, norms)
        return columns, norms

    def levels(self, values: np.ndarray) -> list[np.ndarray]:
        """Each level's effect in a regression of `values` on the effects alone."""
        norms = np.sqrt([sum_of_squares(values, self.weights)])
        return [effect[:, 0] for effect in self.sweep([values.copy()], norms)]

    def identified(self, effects: list[np.ndarray]) -> np.ndarray:
        """Whether the data fix the sum of these levels' effects, which needs a chain of shared rows."""
        made_up = [
            np.random.default_rng(which).normal(size=size) for which, size in enumerate(self.sizes)
        ]
        found = self.levels(total_effect(made_up, list(self.effects)))
        return np.asarray(
            np.abs(total_effect(made_up, effects) - total_effect(found, effects)) < 1e-5
        )

    def leverage(self) -> np.ndarray:
        """Each row's leverage in a regression on the effects' dummies, before its weight is applied."""
        main, size = self.effects[self.main], int(self.starts[-1])
        leverage = 1 / self.totals[self.main][main]
        if not self.others:
            return np.asarray(leverage)
        if size > _MOST_LEVELS_FOR_LEVERAGE:
            raise NbregError(
                f"Leverage is computed for up to {_MOST_LEVELS_FOR_LEVERAGE:,} levels beyond the largest"
                f' effect, and there are {size:,}. Use `vcov = "HC1"` or clusters, which need none.'
            )
        with_main, among = self._links
        means = with_main.multiply(1 / self.totals[self.main][:, None]).tocsr()
        values, vectors = np.linalg.eigh((among - with_main.T @ means).toarray())
        real = values > 1e-11 * among.diagonal().max()
        root = vectors[:, real] / np.sqrt(values[real])
        blocks = zip(self.others, self.starts, strict=False)
        dummies = tuple(
            Dummies(self.effects[w], start + np.arange(self.sizes[w])) for w, start in blocks
        )
        for rows, product in Matrix(len(main), size, {}, dummies).products(root):
            product -= means[main[rows]] @ root
            leverage[rows] += np.vecdot(product, product)
        return np.asarray(leverage)


def total_effect(levels: list[np.ndarray], effects: list[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(effect[codes] for effect, codes in zip(levels, effects, strict=True)))
