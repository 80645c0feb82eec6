"""Exact distributions under the null: of rank sums, and of tables with given margins."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import sub

import numpy as np

from nbreg.errors import NbregError

_MOST_STEPS = 3_000_000


def signed_rank_chances(n: int) -> np.ndarray:
    """Of each sum from 0, where each of the ranks 1 to n is in it or not."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return chances


def rank_sum_chances(m: int, n: int) -> np.ndarray:
    """Of each number of pairs with x above y. The largest value is an x or a y, and so on down."""
    row = [np.ones(1)] * (n + 1)
    for xs in range(1, m + 1):
        for ys in range(1, n + 1):
            row[ys] = (xs * np.pad(row[ys], (ys, 0)) + ys * np.pad(row[ys - 1], (0, xs))) / (
                xs + ys
            )
    return row[n]


def smirnov_above(
    m: int, n: int, ends: np.ndarray, is_extreme: Callable[[np.ndarray], np.ndarray]
) -> float:
    """The chance that two samples' CDFs are ever that far apart, if all splits are as likely.

    The pooled values are dealt out in order. The CDFs are compared only after `ends` of them, where
    a run of ties ends. `is_extreme` takes mn times their difference.
    """
    xs = np.arange(m + 1)
    chances = (xs == 0).astype(float)  # of so many x's, on a path that has not been extreme
    reached = 0.0
    for dealt, is_end in enumerate(np.isin(np.arange(m + n) + 1, ends)):
        to_x = chances * (m - xs) / (m + n - dealt)
        chances = chances * (n - dealt + xs) / (m + n - dealt)
        chances[1:] += to_x[:-1]
        if is_end:
            extreme = is_extreme(xs * n - (dealt + 1 - xs) * m)
            reached += chances[extreme].sum()
            chances[extreme] = 0
    return reached


def _fillings(total: int, room: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Every column with this total that fits what is left of the rows' totals."""
    if len(room) == 1:
        yield (total,)
        return
    for first in range(max(0, total - sum(room[1:])), min(total, room[0]) + 1):
        for rest in _fillings(total - first, room[1:]):
            yield (first, *rest)


def _count_fillings(total: int, room: tuple[int, ...]) -> float:
    """The coefficient of z^total in the product of (1 − z^(r + 1)) / (1 − z) over the rows."""
    counts = np.zeros(total + 1)
    counts[0] = 1
    for left in room:
        counts = np.cumsum(counts)
        counts[left + 1 :] -= counts[: max(0, total - left)].copy()
    return float(counts[total])


def no_likelier(table: np.ndarray) -> float:
    """The chance of a table with these margins that is at most as likely as this one.

    A table's chance is proportional to the product of its columns' multinomial coefficients.
    Tables are built column by column, and merge where the same rows' totals are left.
    """

    def ways(column: Sequence[int]) -> int:
        return math.prod(map(math.comb, accumulate(column), column))

    table = table.T if table.shape[0] > table.shape[1] else table
    columns = sorted(table.T.tolist(), key=sum)
    totals = tuple(sorted(table.sum(axis=1).tolist()))
    partial = {totals: Counter({1: 1})}  # how many tables have each product so far
    steps = 0.0
    for column in columns:
        for room, products in partial.items():
            steps += _count_fillings(sum(column), room) * (10 + len(products))
            if steps > _MOST_STEPS:
                raise NbregError("This table is too large for the exact test. Use `chisq.test`.")
        grown: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for room, products in partial.items():
            for filling in _fillings(sum(column), room):
                left, factor = grown[tuple(sorted(map(sub, room, filling)))], ways(filling)
                for product, tables in products.items():
                    left[product * factor] += tables
        partial = grown
    observed = math.prod(map(ways, columns))
    (products,) = partial.values()
    return sum(p * tables for p, tables in products.items() if p <= observed) / ways(totals)
