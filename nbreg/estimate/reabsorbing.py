"""Absorbed effects under weights that change, as they do in each step of a generalised model."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

import numpy as np

from nbreg.estimate.least_squares import Solution, least_squares, sum_of_squares
from nbreg.estimate.matrix import Matrix, typical
from nbreg.estimate.problem import Problem
from nbreg.estimate.singletons import without_singletons

MANY_ROWS = 100_000
_ROUNDING = 1e-13
_PRECISION = 1e-8
_SLOW_RATE = 0.2
_MOST_SWEEPS = 15
_SWEEPS_OF_X = 3  # after these the weights hardly change
_SETTLED = 1e-4  # a move in η; the error that it leaves is much smaller
_NEAR = 0.05
_ALIASED = 1e-5  # in single precision


def informative(
    effects: list[np.ndarray], active: np.ndarray, y: np.ndarray, bounds: tuple[float, float]
) -> np.ndarray:
    """The `active` rows whose groups are no singletons, and don't stay on one bound of `y`.

    Such a group's effect fits it exactly, whatever the slopes. Dropping it can leave others so.
    """
    off_bounds = [y != bound for bound in bounds if np.isfinite(bound)]
    while True:
        before = np.count_nonzero(active)
        for codes in effects:
            for off in off_bounds:
                varies = np.bincount(codes, off & active) > 0
                if not varies.all():
                    active = active & varies[codes]
        active = without_singletons(effects, active)
        if np.count_nonzero(active) == before:
            return active


class _Alternation:
    """Removes each effect's means in turn. Where groups are well mixed, a few rounds do."""

    def __init__(self, effects: tuple[np.ndarray, ...], weights: np.ndarray) -> None:
        from scipy.sparse import coo_array

        rows = np.arange(len(weights), dtype=np.int32)
        narrow = [codes.astype(np.int32) for codes in effects]
        self.effects = effects
        self.dummies = [coo_array((weights, (codes, rows))) for codes in narrow]
        # The weight that each level of one effect shares with each level of another.
        self.shared = {
            (one, other): coo_array((weights, (narrow[one], narrow[other])))
            for one, other in permutations(range(len(effects)), 2)
        }
        self.reweigh(weights)

    def reweigh(self, weights: np.ndarray) -> None:
        for matrix in (*self.dummies, *self.shared.values()):
            matrix.data = weights
        ones = np.ones_like(weights)
        self.totals = [dummies @ ones for dummies in self.dummies]

    def _round(self, sums: list[np.ndarray], levels: list[np.ndarray]) -> float:
        """Updates `levels`, and returns the norm of their change."""
        squares = 0.0
        for at, totals in enumerate(self.totals):
            others = [other for other, values in enumerate(levels) if other != at and values.any()]
            means = (
                sums[at] - sum(self.shared[at, each] @ levels[each] for each in others)
            ) / totals
            squares += sum_of_squares(means - levels[at], totals)
            levels[at] = means
        return float(np.sqrt(squares))

    def sweep(self, column: np.ndarray, tolerance: float = np.inf) -> bool:
        """In place. False if rounds become slow before what is left is under `tolerance`."""
        sums = [dummies @ column for dummies in self.dummies]
        levels = [np.zeros_like(totals) for totals in self.totals]
        change = self._round(sums, levels)
        rate = 0.0
        while change > tolerance and rate < _SLOW_RATE:
            before = change
            change = self._round(sums, levels)
            rate = change / before
        for codes, values in zip(self.effects, levels, strict=True):
            column -= values.take(codes, mode="wrap")
        return change <= tolerance


class Reabsorbing:
    """Least squares net of the effects. The first solution settles which columns are aliased."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._kept: np.ndarray | None = None
        self._alternates = (
            len(problem.y) >= MANY_ROWS and len(problem.effects) > 1 and not problem.trends
        )

    def _within(self, x: Matrix, weights: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        if self._alternates:
            columns = [values - typical(values) for values in map(x.column, range(x.width))]
            norms = np.sqrt([sum_of_squares(column, weights) for column in columns])
            alternation = _Alternation(self.problem.effects, weights)
            if all(map(alternation.sweep, columns, _PRECISION * norms)):
                return columns, norms
            self._alternates = False
        return self.problem.absorber(weights).within(x)

    def solve(self, y: np.ndarray, weights: np.ndarray) -> Solution:
        (*columns, swept), norms = self._within(self.problem.x.with_columns([y]), weights)
        x = Matrix.of(len(y), columns)
        if self._kept is not None:
            least_leftovers = np.where(self._kept, _ROUNDING * norms, np.inf)
            return least_squares(x, swept, weights, 1.0, least_leftovers, refine=False)
        solution = least_squares(x, swept, weights, self.problem.tol, norms, refine=False)
        self._kept = np.append(solution.factors.kept, True)
        return solution


def backfitted(
    problem: Problem,
    eta: np.ndarray,
    linearised: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> np.ndarray | None:
    """A linear predictor near the estimates, from a first `eta`; None if it doesn't get near.

    Each step is Fisher scoring's in single precision, with one pass over the effects in place of
    solving for them. `linearised` gives the working response, without the offset, and its weights.
    """
    alternation = _Alternation(problem.effects, np.ones(len(eta), dtype=np.float32))
    x = np.empty((problem.x.width, len(eta)), dtype=np.float32)
    for at, line in enumerate(x):
        column = problem.x.column(at)
        line[:] = column - typical(column)
        line /= np.sqrt(sum_of_squares(line, None)) or 1
    fitted = np.zeros(len(eta), dtype=np.float32)
    for sweep in range(_MOST_SWEEPS):
        response, weights = (each.astype(np.float32) for each in linearised(eta))
        resid = response - fitted
        alternation.reweigh(weights)
        alternation.sweep(resid)
        if sweep < _SWEEPS_OF_X:
            for line in x:
                alternation.sweep(line)
            gram = np.vecdot((x * weights)[:, None], x).astype(float)
            if not np.isfinite(gram).all():
                return None
            inverse = np.linalg.pinv(gram, _ALIASED, hermitian=True).astype(np.float32)
        resid -= np.einsum("i,ij", inverse @ np.einsum("ij,j", x, resid * weights), x)
        step = response - fitted - resid
        fitted += step
        eta = fitted.astype(float) if problem.offset is None else fitted + problem.offset
        move = np.abs(step).max()
        if not move > _SETTLED:
            break
    return eta if move < _NEAR else None
