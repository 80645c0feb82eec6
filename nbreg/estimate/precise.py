"""Residuals and normal equations to about 27 digits, from ordinary doubles on every platform.

Each factor is cut into slices of 19 bits, whose products BLAS can sum without rounding (Ozaki's
scheme). A precise number is a pair: a double, and what it leaves over.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from nbreg.estimate.matrix import Dummies, Matrix

Pair: TypeAlias = tuple[np.ndarray, np.ndarray]
_BITS = 19


def add(pair: Pair, term: np.ndarray) -> Pair:
    """Knuth's two-sum: the rounding of the sum is found exactly, and kept."""
    high, low = pair
    total = high + term
    taken = total - high
    return total, low + ((high - (total - taken)) + (term - taken))


def _power_above(magnitudes: np.ndarray) -> np.ndarray:
    return np.asarray(np.ldexp(1.0, np.frexp(magnitudes)[1]))


def _slices(values: np.ndarray, bound: np.ndarray | float) -> list[np.ndarray]:
    """Three arrays that sum to `values`, which is used up as the last."""
    slices = []
    for level in (1, 2):
        # Adding and subtracting a large number rounds away all but the leading bits.
        rounder = bound * 1.5 * 2.0 ** (52 - level * _BITS)
        part = values + rounder
        part -= rounder
        values -= part
        slices.append(part)
    return [*slices, values]


def _product(vector: Pair, matrix: list[np.ndarray]) -> Pair:
    """`vector @ matrix`, for the slices of a matrix with entries under 1."""
    high, low = vector
    first, second, rest = _slices(high.copy(), _power_above(np.abs(high).max()))
    rest += low
    by_first = np.stack([first, second, rest]) @ matrix[0]
    by_second = np.stack([first, second + rest]) @ matrix[1]
    # Three products are exact. The others are so small that their rounding doesn't matter.
    small = by_first[2] + by_second[1] + high @ matrix[2]
    return add(add((by_first[0], small), by_first[1]), by_second[0])


def _halves(values: np.ndarray) -> Pair:
    """Veltkamp's split into two numbers of 26 bits, whose products are exact."""
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def _times(pair: Pair, factor: np.ndarray | None) -> Pair:
    """Dekker's product, entry by entry. None stands for ones."""
    if factor is None:
        return pair
    a, b = _halves(pair[0])
    c, d = _halves(factor)
    product = pair[0] * factor
    return product, (((a * c - product) + a * d + b * c) + b * d) + pair[1] * factor


def _plus_dummies(total: Pair, block: Dummies, coef: Pair) -> Pair:
    """`total + block @ coef`, where `coef` ends in a zero for the baseline."""
    columns = block.at[block.codes]
    high, low = _times((coef[0][columns], coef[1][columns]), block.values)
    return add((total[0], total[1] + low), high)


def _level_sums(block: Dummies, values: Pair) -> Pair:
    """`values @ block`, by level. Slices of 19 bits add up without rounding."""
    high, low = _times(values, block.values)
    first, second, rest = _slices(high.copy(), _power_above(np.abs(high).max()))
    sums = [np.bincount(block.codes, part, len(block.at)) for part in (first, second, rest + low)]
    return add((sums[0], sums[2]), sums[1])


def residual_and_gradient(augmented: Matrix, weights: np.ndarray | None, coef: Pair) -> Pair:
    """`y - X coef` and `X'W` times it, where `augmented` is [X y] unshifted."""
    signed = (np.append(-coef[0], [1.0, 0.0]), np.append(-coef[1], [0.0, 0.0]))
    resid = np.empty(augmented.rows)
    gradient = (np.zeros(augmented.width + 1), np.zeros(augmented.width + 1))

    def accumulate(columns: np.ndarray, high: np.ndarray, low: np.ndarray) -> None:
        before = (gradient[0][columns], gradient[1][columns] + low)
        gradient[0][columns], gradient[1][columns] = add(before, high)

    narrow = augmented.narrow
    for rows, chunk in augmented.chunks(narrow=True):
        blocks = [block.take(rows) for block in augmented.wide]
        scale = _power_above(np.maximum(chunk.max(axis=1), -chunk.min(axis=1)))
        slices = _slices(chunk * (1 / scale[:, None]), 1.0)
        total = _product((signed[0][narrow] * scale, signed[1][narrow] * scale), slices)
        for block in blocks:
            total = _plus_dummies(total, block, signed)
        high, low = add((total[0], np.zeros(1)), total[1])
        resid[rows] = high

        weighted = (high, low) if weights is None else (high * weights[rows], low * weights[rows])
        high, low = _product(weighted, [part.T for part in slices])
        accumulate(narrow, high * scale, low * scale)
        for block in blocks:
            accumulate(block.at, *_level_sums(block, weighted))
    return resid, (gradient[0] + gradient[1])[: augmented.width - 1]
