"""Fixed effects: the part of each column that groups explain, without a dummy ever being built.

The effect with most levels, the main one, is swept out by its means. With D the dummies of the
others and M that sweep, what remains is the system D'WMD a = D'WMx, for conjugate gradients.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.matrix import Dummies, Matrix, typical
from nbreg.estimate.wide import symmetric_eigen
from nbreg.progress import tracked

MOST_ITERATIONS = 20_000
# Of the residual, relative to the column. Rounding may stall it short of the first.
_PRECISION = 1e-13
_LEAST_PRECISION = 1e-9
_ROUNDING = 1e-11
_MOST_LEVELS_FOR_LEVERAGE = 3_000
_MOST_FILL = 12  # products per stored entry, up to which the system is worth multiplying out


def _conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray], scale: np.ndarray, target: np.ndarray, norm: float
) -> np.ndarray:
    """A solution of a singular but consistent system, preconditioned by the diagonal `scale`.

    Rounding makes it slightly inconsistent, so the residual falls to a floor and then grows again.
    """
    solution = best = np.zeros_like(target)
    resid = target.copy()
    direction = resid * scale
    size = least = float(resid @ direction)
    for _ in tracked(range(MOST_ITERATIONS), unit="iterations"):
        good_enough = least <= (_LEAST_PRECISION * norm) ** 2
        if size <= (_PRECISION * norm) ** 2 or (good_enough and size > 1e3 * least):
            break
        image = times(direction)
        curvature = float(direction @ image)
        if not curvature > 0:
            break
        solution = solution + size / curvature * direction
        resid -= size / curvature * image
        scaled = resid * scale
        previous = size
        size = float(resid @ scaled)
        direction = scaled + size / previous * direction
        if size < least:
            best = solution
            least = size
    if least <= (_LEAST_PRECISION * norm) ** 2:
        return best
    raise NbregError(
        "The fixed effects did not converge: their groups are too loosely connected, or the"
        " weights too uneven. Drop an effect, or enter the smaller one as `factor()`."
    )


class _Others:
    """The system for the effects beside the main one. Their levels are numbered in one run."""

    def __init__(
        self, main: np.ndarray, totals: np.ndarray, others: np.ndarray, weights: np.ndarray | None
    ) -> None:
        """`others` has each row's level of each effect; `totals`, each main level's weight."""
        from scipy import sparse

        def indicators(levels: np.ndarray, entries: np.ndarray) -> Any:
            starts = np.arange(0, levels.size + 1, levels.shape[1], dtype=np.int32)
            values = np.repeat(entries, levels.shape[1])
            return sparse.csr_array((values, levels.ravel().astype(np.int32), starts))

        ones = np.ones(len(main))
        weighted = indicators(others, ones if weights is None else weights)
        self.shared = indicators(main[:, None], ones).T.tocsr() @ weighted
        if others.shape[1] == 1:  # D'WD
            self.among = sparse.diags_array(self.shared.sum(axis=0), format="csr")
        else:
            self.among = indicators(others, ones).T.tocsr() @ weighted
        # The mean of each dummy in each main level.
        self.means = self.shared.copy()
        self.means.data /= np.repeat(totals, np.diff(self.shared.indptr))
        self._shared_t = self.shared.T.tocsr()

        own = self.among.diagonal()
        diagonal = own - np.bincount(self.means.indices, self.means.data * self.shared.data)
        # A level that the main effect explains entirely has an equation of rounding errors.
        self._scale = np.where(diagonal > _ROUNDING * own, 1 / diagonal, 0)
        links = np.diff(self.shared.indptr).astype(float)
        self._stays_sparse = links @ links <= _MOST_FILL * links.sum()

    @cached_property
    def system(self) -> Any:
        return self.among - self._shared_t @ self.means

    def _times(self, vector: np.ndarray) -> np.ndarray:
        if self._stays_sparse:
            return np.asarray(self.system @ vector)
        return np.asarray(self.among @ vector - self._shared_t @ (self.means @ vector))

    def solve(self, target: np.ndarray, norm: float) -> np.ndarray:
        return _conjugate_gradients(self._times, self._scale, target, norm)


class Absorber:
    def __init__(self, effects: tuple[np.ndarray, ...], weights: np.ndarray | None) -> None:
        self.effects = effects
        self.weights = weights
        self.totals = [np.bincount(codes, weights).astype(float) for codes in effects]
        self.sizes = [len(total) for total in self.totals]
        self.main = int(np.argmax(self.sizes))
        self.others = [which for which in range(len(effects)) if which != self.main]
        self.starts = np.cumsum([0, *(self.sizes[which] for which in self.others)])
        self.parameters = sum(self.sizes) - len(self.others)

    def _sums(self, which: int, values: np.ndarray) -> np.ndarray:
        weighted = values if self.weights is None else values * self.weights
        return np.bincount(self.effects[which], weighted)

    @cached_property
    @np.errstate(divide="ignore")
    def _system(self) -> _Others:
        levels = np.column_stack([self.effects[which] for which in self.others]) + self.starts[:-1]
        return _Others(self.effects[self.main], self.totals[self.main], levels, self.weights)

    def _sweep(self, column: np.ndarray, norm: float) -> list[np.ndarray]:
        """Removes the effects from `column` in place, and returns each one's levels."""
        main = self.effects[self.main]
        means = self._sums(self.main, column) / self.totals[self.main]
        column -= means[main]
        if not self.others:
            return [means]
        target = np.concatenate([self._sums(which, column) for which in self.others])
        solved = self._system.solve(target, norm)
        # The main effect gives back what the others now explain of its means.
        returned = self._system.means @ solved
        levels = np.split(solved, self.starts[1:-1])
        levels.insert(self.main, -returned)
        for effect, codes in zip(levels, self.effects, strict=True):
            column -= effect[codes]
        levels[self.main] = means - returned
        return levels

    def within(self, x: Matrix) -> tuple[list[np.ndarray], np.ndarray]:
        """The columns without the effects, and their norms before, to judge aliasing against."""
        columns = [values - typical(values) for values in map(x.column, range(x.width))]
        norms = np.sqrt([sum_of_squares(column, self.weights) for column in columns])
        for at in tracked(range(x.width), x.width, unit="columns"):
            self._sweep(columns[at], norms[at])
        return columns, norms

    def levels(self, values: np.ndarray) -> list[np.ndarray]:
        """Each level's effect in a regression of `values` on the effects alone."""
        centre = typical(values)
        centred = values - centre
        levels = self._sweep(centred, sum_of_squares(centred, self.weights) ** 0.5)
        levels[self.main] += centre
        return levels

    @cached_property
    def _indeterminacy(self) -> list[np.ndarray]:
        """Random effects less those recovered from them: a change that no fitted row can see."""
        random = np.random.default_rng(0)
        made_up = [random.normal(size=size) for size in self.sizes]
        found = self.levels(total_effect(made_up, list(self.effects)))
        return [true - recovered for true, recovered in zip(made_up, found, strict=True)]

    def identified(self, effects: list[np.ndarray]) -> np.ndarray:
        """Whether the data fix the sum of these levels' effects, through a chain of shared rows."""
        return np.asarray(np.abs(total_effect(self._indeterminacy, effects)) < 1e-5)

    def leverage(self) -> np.ndarray:
        """Each row's leverage on the effects' dummies, before its weight is applied."""
        main = self.effects[self.main]
        leverage = 1 / self.totals[self.main][main]
        if not self.others:
            return np.asarray(leverage)
        size = int(self.starts[-1])
        if size > _MOST_LEVELS_FOR_LEVERAGE:
            raise NbregError(
                f"Leverage is computed for up to {_MOST_LEVELS_FOR_LEVERAGE:,} levels beyond the"
                f' largest effect, and there are {size:,}. Use `vcov = "HC1"` or clusters, which'
                " need none."
            )
        # root root' is the system's pseudo-inverse: the swept dummies times root are orthonormal.
        values, vectors = symmetric_eigen(self._system.system.toarray())
        real = values > _ROUNDING * self._system.among.diagonal().max()
        root = vectors[:, real] / np.sqrt(values[real])
        dummies = tuple(
            Dummies(self.effects[which], start + np.arange(self.sizes[which]))
            for which, start in zip(self.others, self.starts[:-1], strict=True)
        )
        for rows, product in Matrix(len(main), size, {}, dummies).products(root):
            product -= self._system.means[main[rows]] @ root
            leverage[rows] += np.vecdot(product, product)
        return np.asarray(leverage)


def total_effect(levels: list[np.ndarray], effects: list[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(effect[codes] for effect, codes in zip(levels, effects, strict=True)))
