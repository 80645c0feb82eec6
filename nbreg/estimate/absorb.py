"""Fixed effects: the part of each column that groups explain, without a dummy ever being built.

The effect with most levels, the main one, is swept out by its means. With D the dummies of the
others and M that sweep, what remains is the system D'WMD a = D'WMx, for conjugate gradients.

A trend is a group's dummies times a variable. Each is first made orthogonal to its group's effect
and earlier trends, so those of the main effect are swept out one by one, as its means are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any, TypeAlias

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


@dataclass(frozen=True, eq=False)
class Trend:
    """Each group's own slope in `values`."""

    codes: np.ndarray
    values: np.ndarray


Absorbed: TypeAlias = np.ndarray | Trend  # an effect is just its codes


def _codes(absorbed: Absorbed) -> np.ndarray:
    return absorbed.codes if isinstance(absorbed, Trend) else absorbed


def _entries(absorbed: Absorbed) -> np.ndarray:
    return absorbed.values if isinstance(absorbed, Trend) else np.ones(len(absorbed))


def _by_row(levels: np.ndarray, absorbed: Absorbed) -> np.ndarray:
    if isinstance(absorbed, Trend):
        return np.asarray(levels[absorbed.codes] * absorbed.values)
    return np.asarray(levels[absorbed])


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
        self,
        main: list[Absorbed],
        totals: np.ndarray,
        others: list[Absorbed],
        weights: np.ndarray | None,
    ) -> None:
        """`main` is the effect and its trends, and `totals` their levels' sums of squares."""
        from scipy import sparse

        def indicators(blocks: list[Absorbed], weights: np.ndarray | None = None) -> Any:
            firsts = np.cumsum([0, *(_codes(block).max() + 1 for block in blocks[:-1])])
            levels = np.column_stack(list(map(_codes, blocks))) + firsts
            values = np.column_stack(list(map(_entries, blocks)))
            if weights is not None:
                values *= weights[:, None]
            starts = np.arange(0, levels.size + 1, len(blocks), dtype=np.int32)
            return sparse.csr_array((values.ravel(), levels.ravel().astype(np.int32), starts))

        weighted = indicators(others, weights)
        self.shared = indicators(main).T.tocsr() @ weighted
        if len(others) == 1:  # D'WD
            self.among = sparse.diags_array(_entries(others[0]) @ weighted, format="csr")
        else:
            self.among = indicators(others).T.tocsr() @ weighted
        # The mean of each dummy in each main level.
        self.means = self.shared.copy()
        self.means.data /= np.repeat(totals, np.diff(self.shared.indptr))
        self._shared_t = self.shared.T.tocsr()

        own = self.among.diagonal()
        diagonal = own - np.bincount(
            self.means.indices, self.means.data * self.shared.data, len(own)
        )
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
    """Its lists have an entry for each effect, and then for each trend."""

    def __init__(
        self,
        effects: tuple[np.ndarray, ...],
        weights: np.ndarray | None,
        trends: tuple[Trend, ...] = (),
    ) -> None:
        self.effects = effects
        self.trends = trends
        self.weights = weights
        self.totals = [np.bincount(codes, weights).astype(float) for codes in effects]
        self.sizes = [len(total) for total in self.totals]
        self._blocks: list[Absorbed] = list(effects)
        self._removed: list[tuple[int, int, np.ndarray]] = []  # from a trend, of an earlier block
        for trend in trends:
            self._add(trend)
        lengths = [len(total) for total in self.totals]
        families = [self._of_group(codes) for codes in effects]
        self.main = max(families, key=lambda family: sum(lengths[which] for which in family))
        self.others = [which for which in range(len(lengths)) if which not in self.main]
        self.starts = np.cumsum([0, *(lengths[which] for which in self.others)])
        # As in fixest, every slope counts, even one that the rest imply.
        self.slopes = sum(lengths[len(effects) :])
        self.parameters = sum(self.sizes) - (len(effects) - 1) + self.slopes

    def _of_group(self, codes: np.ndarray) -> list[int]:
        """The first effect with these groups, and their trends."""
        same = [
            which
            for which, block in enumerate(self._blocks)
            if _codes(block) is codes or (self.trends and np.array_equal(_codes(block), codes))
        ]
        return same[:1] + [which for which in same[1:] if which >= len(self.effects)]

    def _add(self, trend: Trend) -> None:
        values = trend.values.copy()
        for which in self._of_group(trend.codes) * 2:  # twice, to remove the rounding too
            share = self._sums(which, values) / self.totals[which]
            values -= _by_row(share, self._blocks[which])
            self._removed.append((len(self._blocks), which, share))
        weights = 1 if self.weights is None else self.weights
        total = np.bincount(trend.codes, weights * values**2)
        is_flat = total <= _ROUNDING**2 * np.bincount(trend.codes, weights * trend.values**2)
        self._blocks.append(Trend(trend.codes, np.where(is_flat[trend.codes], 0, values)))
        self.totals.append(np.where(is_flat, np.inf, total))  # so that its slope is zero

    def _sums(self, which: int, values: np.ndarray) -> np.ndarray:
        block = self._blocks[which]
        weighted = values if self.weights is None else values * self.weights
        if isinstance(block, Trend):
            return np.bincount(block.codes, weighted * block.values)
        return np.bincount(block, weighted)

    @cached_property
    @np.errstate(divide="ignore")
    def _system(self) -> _Others:
        main, others = ([self._blocks[at] for at in each] for each in (self.main, self.others))
        totals = np.concatenate([self.totals[which] for which in self.main])
        return _Others(main, totals, others, self.weights)

    def _sweep(self, column: np.ndarray, norm: float) -> list[np.ndarray]:
        """Removes the effects from `column` in place, and returns each one's levels."""
        levels = {}
        for which in self.main:
            levels[which] = self._sums(which, column) / self.totals[which]
            column -= _by_row(levels[which], self._blocks[which])
        if self.others:
            target = np.concatenate([self._sums(which, column) for which in self.others])
            solved = self._system.solve(target, norm)
            # The main effect gives back what the others now explain of its means.
            returned = np.split(-(self._system.means @ solved), len(self.main))
            changes = [*returned, *np.split(solved, self.starts[1:-1])]
            for which, change in zip(self.main + self.others, changes, strict=True):
                column -= _by_row(change, self._blocks[which])
                levels[which] = levels.get(which, 0) + change
        return [levels[which] for which in range(len(levels))]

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
        levels[self.main[0]] += centre
        for trend, earlier, share in reversed(self._removed):  # back to the variables as given
            levels[earlier] -= share * levels[trend]
        return levels

    @cached_property
    def _indeterminacy(self) -> list[np.ndarray]:
        """Random effects less those recovered from them: a change that no fitted row can see."""
        random = np.random.default_rng(0)
        made_up = [random.normal(size=len(total)) for total in self.totals]
        for at, trend in enumerate(self.trends, len(self.effects)):
            made_up[at] /= np.ptp(trend.values) or 1
        found = self.levels(total_effect(made_up, [*self.effects, *self.trends]))
        return [true - recovered for true, recovered in zip(made_up, found, strict=True)]

    def identified(self, effects: Sequence[Absorbed]) -> np.ndarray:
        """Whether the data fix the sum of these levels' effects, through a chain of shared rows."""
        return np.asarray(np.abs(total_effect(self._indeterminacy, effects)) < 1e-5)

    def leverage(self) -> np.ndarray:
        """Each row's leverage on the effects' dummies, before its weight is applied."""
        main = self.effects[self.main[0]]
        entries = [_entries(self._blocks[which]) for which in self.main]
        leverage = np.zeros(len(main))
        for which, values in zip(self.main, entries, strict=True):
            leverage += values**2 / self.totals[which][main]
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
        own = self._system.among.diagonal()
        scale = 1 / np.sqrt(np.where(own > 0, own, 1))  # a trend may be in any units
        values, vectors = symmetric_eigen(self._system.system.toarray() * np.outer(scale, scale))
        real = values > _ROUNDING
        root = scale[:, None] * vectors[:, real] / np.sqrt(values[real])
        dummies = tuple(
            Dummies(
                _codes(self._blocks[which]), np.arange(start, stop), _entries(self._blocks[which])
            )
            for which, (start, stop) in zip(self.others, pairwise(self.starts), strict=True)
        )
        for rows, product in Matrix(len(main), size, {}, dummies).products(root):
            for at, entry in enumerate(entries):
                means = self._system.means[at * self.sizes[self.main[0]] + main[rows]]
                product -= entry[rows, None] * (means @ root)
            leverage[rows] += np.vecdot(product, product)
        return np.asarray(leverage)


def total_effect(levels: list[np.ndarray], effects: Sequence[Absorbed]) -> np.ndarray:
    return np.asarray(sum(starmap(_by_row, zip(levels, effects, strict=True))))
