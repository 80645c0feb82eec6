"""Dense algebra on thousands of columns, where one call would run for many seconds in silence."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from nbreg.progress import pulse, tracked

WIDE = 200  # columns, up to which any one call is quick
_BAND = 256
_RUN = 2048
_ORDER_OF_A_SECOND = 5000  # roughly, for Cholesky's factor on two cores


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` in bands of rows. A band skips the zeros at its ends, as a triangle's has."""
    if len(left) <= _BAND or min(right.shape) <= WIDE:
        return np.asarray(left @ right)
    result = np.zeros((len(left), right.shape[1]))
    starts = range(0, len(left), _BAND)
    for start in tracked(starts, len(starts), unit="blocks"):
        rows = slice(start, start + _BAND)
        used = np.flatnonzero(left[rows].any(axis=0))
        if len(used):
            inner = slice(used[0], used[-1] + 1)
            result[rows] = left[rows, inner] @ right[inner]
    return result


def cross(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left.T @ right`, summed over runs of rows."""
    if min(left.shape[1], right.shape[1]) <= WIDE:
        return np.asarray(left.T @ right)
    result = np.zeros((left.shape[1], right.shape[1]))
    starts = range(0, len(left), _RUN)
    for start in tracked(starts, len(starts), unit="blocks"):
        result += left[start : start + _RUN].T @ right[start : start + _RUN]
    return result


def announce(order: int, passes: float = 1) -> None:
    """Comes before a factorisation that takes `passes` times as long as Cholesky's."""
    if order > WIDE:
        pulse(passes * (order / _ORDER_OF_A_SECOND) ** 3)


def symmetric_eigen(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    announce(len(matrix), passes=20)
    values, vectors = np.linalg.eigh(matrix)
    return values, vectors


def solved(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    announce(len(matrix), passes=2 if right.ndim == 1 else 8)
    return np.asarray(np.linalg.solve(matrix, right))


def sandwich(bread: np.ndarray, meat: np.ndarray) -> np.ndarray:
    """`bread @ meat @ bread.T`."""
    return product(bread, product(bread, meat).T).T


@cache
def _lapack() -> Any:
    """Loaded at first use. On a few columns it takes a quarter of the time of `numpy.linalg`."""
    from scipy.linalg import lapack

    return lapack


def upper_cholesky(matrix: np.ndarray) -> np.ndarray | None:
    """R with R'R = `matrix`, which is overwritten. None if it is not positive definite."""
    announce(len(matrix))
    # LAPACK stores by columns, so here and below the transposes spare it two copies.
    lower, failed = _lapack().dpotrf(matrix.T, 1, 1, 1)  # lower, clean, overwrite_a
    return None if failed else lower.T


def upper_inverse(triangle: np.ndarray) -> np.ndarray:
    announce(len(triangle))
    inverse: np.ndarray = _lapack().dtrtri(triangle.T, 1)[0] if len(triangle) else triangle
    return inverse.T
