"""Residuals and normal equations to about 27 digits, from ordinary doubles on every platform.

Each factor is cut into slices of 19 bits, whose products BLAS can sum without rounding (Ozaki's scheme).
A precise number is a pair: a double, and what it leaves over.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from nbreg.estimate.matrix import Matrix

Pair: TypeAlias = tuple[np.ndarray, np.ndarray]
_BITS = 19


def add(pair: Pair, term: np.ndarray) -> Pair:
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
    top, middle = (
        np.stack([first, second, rest]) @ matrix[0],
        np.stack([first, second + rest]) @ matrix[1],
    )
    return add(add((top[0], top[2] + middle[1] + high @ matrix[2]), top[1]), middle[0])


def residual_and_gradient(both: Matrix, weights: np.ndarray | None, coef: Pair) -> Pair:
    """`y - X coef` and `X'W` times it, where `both` is [X y] unshifted."""
    signed = np.append(-coef[0], 1.0), np.append(-coef[1], 0.0)
    resid, gradient = np.empty(both.rows), (np.zeros(both.width), np.zeros(both.width))
    for rows, chunk in both.chunks():
        scale = _power_above(np.maximum(chunk.max(axis=1), -chunk.min(axis=1)))
        chunk *= 1 / scale[:, None]
        slices = _slices(chunk, 1.0)
        high, low = _product((signed[0] * scale, signed[1] * scale), slices)
        high, low = add((high, np.zeros(1)), low)
        resid[rows] = high
        if weights is not None:
            high, low = high * weights[rows], low * weights[rows]
        high, low = _product((high, low), [part.T for part in slices])
        gradient = add((gradient[0], gradient[1] + low * scale), high * scale)
    return resid, (gradient[0] + gradient[1])[:-1]
