"""Local quadratic regression with tricube weights: R's `loess` with `surface = "direct"`."""

from __future__ import annotations

import numpy as np

_SPAN = 0.75
_MOST_POINTS = 2000


def _pooled(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted x values, with their counts and totals of y. Very many pool with neighbours."""
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    if len(starts) > _MOST_POINTS:
        by_rank = np.linspace(0, len(x), _MOST_POINTS // 2, endpoint=False).astype(np.intp)
        by_value = np.searchsorted(x, np.linspace(x[0], x[-1], _MOST_POINTS // 2))
        starts = np.union1d(by_rank, by_value)
    counts = np.diff(starts, append=len(x))
    return np.add.reduceat(x, starts) / counts, counts, np.add.reduceat(y, starts)


def _bandwidths(x: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The distance from each point of `at` to the farthest of its nearest points in sorted `x`."""
    nearest = max(1, int(len(x) * _SPAN + 1e-5))
    # The nearest points are a run of the sorted ones: the run whose middle lies closest.
    first = np.searchsorted((x[: len(x) - nearest] + x[nearest:]) / 2, at)
    return np.asarray(np.maximum(at - x[first], x[first + nearest - 1] - at))


def loess(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The smooth's height at each of `at`; NaN where no point has weight."""
    order = np.argsort(x)
    x = np.asarray(x[order], dtype=float)
    bandwidth = _bandwidths(x, at)[:, None]
    places, counts, totals = _pooled(x, y[order])
    distance = (places - at[:, None]) / np.where(bandwidth > 0, bandwidth, np.inf)
    closeness = np.maximum(1 - np.abs(distance) * distance * distance, 0)
    tricube = closeness * closeness * closeness
    # With a bandwidth of zero, only the points at that very place count.
    terms = [np.where((bandwidth > 0) | (places == at[:, None]), tricube, 0)]
    for _ in range(4):
        terms.append(terms[-1] * distance)
    # The normal equations of a quadratic in the distance, whose intercept is the height.
    moments = np.stack([term @ counts for term in terms], axis=1)
    targets = np.stack([term @ totals for term in terms[:3]], axis=1)
    normal = moments[:, np.add.outer(np.arange(3), np.arange(3))]
    heights = np.vecdot(np.linalg.pinv(normal, 1e-12, hermitian=True)[:, 0], targets)
    return np.where(moments[:, 0] > 0, heights, np.nan)
