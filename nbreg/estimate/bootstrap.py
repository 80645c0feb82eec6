"""The pairs and cluster bootstrap: the estimates again, on units drawn with replacement."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.batched_draws import Solver
from nbreg.estimate.irls import Generalised
from nbreg.estimate.regression import Regression
from nbreg.estimate.result import Result
from nbreg.estimate.wide import upper_inverse
from nbreg.progress import tracked

# Given the numbers of units and of draws, how often each draw picks each unit.
Pick: TypeAlias = Callable[[int, int], np.ndarray]

_BLOCK_CELLS = 2**16  # of the counts, so that a block stays in the processor's cache
_RUN = 2**16  # units that are drawn together; the draws depend on it
_DRAWS_PER_PASS = 8
_MOST_COUNTS = 2**25


def _fill_in_runs(counts: np.ndarray, generator: np.random.Generator) -> None:
    """One draw. Its picks are first shared out among runs of units that fit the cache."""
    units = len(counts)
    starts = np.arange(0, units, _RUN)
    sizes = np.diff(starts, append=units)
    shared = generator.multinomial(units, sizes / units)
    for start, size, picks in zip(starts, sizes, shared, strict=True):
        picked = generator.integers(size, size=picks, dtype=np.int32)
        counts[start : start + size] = np.bincount(picked, minlength=size)


def seeded(seed: int) -> Pick:
    """The draws don't depend on the size of a block."""
    generator = np.random.default_rng(seed)

    def pick(units: int, size: int) -> np.ndarray:
        if units > _RUN:
            counts = np.empty((size, units))
            for draw in counts:
                _fill_in_runs(draw, generator)
            return counts
        picks = generator.integers(units, size=(size, units), dtype=np.int32).astype(np.intp)
        picks += units * np.arange(size)[:, None]
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(size, units).astype(float)

    return pick


def _if_estimable(result: Result, rows: np.ndarray) -> Result | None:
    try:
        refit = result.refit(rows)
    except NbregError:
        return None
    return refit if (refit.kept == result.kept).all() else None


def _block_size(result: Result, units: int) -> int:
    if type(result) is Regression and units > _RUN:  # draws share a pass over the rows
        return max(1, min(_DRAWS_PER_PASS, _MOST_COUNTS // max(units, result.rank**2)))
    cells = result.nobs if isinstance(result, Generalised) else units
    return max(1, _BLOCK_CELLS // max(cells, result.rank**2))


def draws(
    result: Result,
    solver: Solver | None,
    clusters: np.ndarray | None,
    reps: int,
    pick: Pick,
    refit: Callable[[Result, np.ndarray], Result | None] = _if_estimable,
) -> Iterator[np.ndarray]:
    """Blocks of changes in the rotated coefficients, NaN for a draw that can't estimate them.

    Those that `solver` leaves unsolved are refitted one by one.
    """
    unrotate = upper_inverse(result.bread_root[result.kept])
    units = result.nobs if clusters is None else int(clusters.max()) + 1
    block = _block_size(result, units) if solver else 1
    blocks = (pick(units, min(block, reps - start)) for start in range(0, reps, block))
    unit = "draws" if block == 1 else ""
    for counts in tracked(blocks, math.ceil(reps / block), unit):
        changes = solver(counts) if solver else np.full((len(counts), result.rank), np.nan)
        for draw in np.flatnonzero(np.isnan(changes[:, :1])):
            by_row = counts[draw] if clusters is None else counts[draw, clusters]
            again = refit(result, np.repeat(np.arange(result.nobs), by_row.astype(np.intp)))
            if again is not None:
                changes[draw] = unrotate @ (again.coef - result.coef)[result.kept]
        yield changes


def spread(changes: np.ndarray) -> np.ndarray:
    """The meat: the covariance of the draws."""
    centred = changes - changes.mean(axis=0)
    return np.asarray(centred.T @ centred / (len(changes) - 1))
