"""Cleveland's two scatterplot smoothers, with the shortcuts that R takes by default."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError

_CELL_SHARE = 0.2  # of a neighbourhood: the most points between two knots
_MARGIN = 0.005
_LEAST_SPAN = 0.02
FEWEST_LOESS_POINTS = 4


def _tricube(distances: np.ndarray, radius: float) -> np.ndarray:
    if radius == 0:
        return np.asarray(distances == 0, dtype=float)
    return np.asarray(np.maximum(1 - (distances / radius) ** 3, 0) ** 3)


def _neighbour_weights(x: np.ndarray, centre: float, neighbours: int) -> np.ndarray:
    distances = np.abs(x - centre)
    return _tricube(distances, np.partition(distances, neighbours - 1)[neighbours - 1])


def _anchors(x: np.ndarray, delta: float) -> list[int]:
    """Rows of the sorted x to fit at: each is the last within `delta` of the one before."""
    anchors = [0]
    while x[anchors[-1]] < x[-1]:
        last_tie, last_near = np.searchsorted(x, x[anchors[-1]] + np.array([0, delta]), "right") - 1
        anchors.append(max(last_tie + 1, last_near))
    return anchors


def _local_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray, row: int) -> float:
    if not weights.any():
        return float(y[row])
    shares = weights / weights.sum()
    centre = shares @ x
    variance = shares @ (x - centre) ** 2
    if math.sqrt(variance) > 0.001 * (x[-1] - x[0]):  # otherwise no slope can be trusted
        shares = shares * (1 + (x[row] - centre) * (x - centre) / variance)
    return float(shares @ y)


def lowess(x: np.ndarray, y: np.ndarray, span: float, iterations: int, delta: float) -> np.ndarray:
    """Robust local lines (Cleveland 1979) at each of the sorted x."""
    neighbours = min(len(x), max(2, int(span * len(x) + 1e-7)))
    anchors = _anchors(x, delta)
    robustness = np.ones(len(x))
    for _ in range(iterations + 1):
        heights = [
            _local_line(x, y, robustness * _neighbour_weights(x, x[row], neighbours), row)
            for row in anchors
        ]
        smooth = np.asarray(np.interp(x, x[anchors], heights))
        misses = np.abs(y - smooth)
        limit = 6 * np.median(misses)
        if limit <= 1e-7 * misses.mean():
            break
        robustness = np.maximum(1 - (misses / limit) ** 2, 0) ** 2
    return smooth


def _cuts(x: np.ndarray, most: int, low: float, high: float) -> list[float]:
    """Halve the sorted x until the pieces are small, if possible not between equal values."""
    if len(x) <= most:
        return []
    split = (len(x) - 1) // 2
    gaps = np.flatnonzero(np.diff(x))
    if len(gaps):
        split = int(gaps[np.argmin(np.abs(gaps - split - 0.25))])
    cut = float(x[split])
    if cut in (low, high):
        return []
    return [*_cuts(x[: split + 1], most, low, cut), cut, *_cuts(x[split + 1 :], most, cut, high)]


def _hermite(knots: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The matrix that takes a height and a slope at each knot to the cubics between them."""
    cell = np.clip(np.searchsorted(knots, at) - 1, 0, len(knots) - 2)
    width = knots[cell + 1] - knots[cell]
    u = (at - knots[cell]) / width
    blend = np.zeros((len(at), 2 * len(knots)))
    rows = np.arange(len(at))
    blend[rows, 2 * cell] = (1 - u) ** 2 * (1 + 2 * u)
    blend[rows, 2 * cell + 1] = width * u * (1 - u) ** 2
    blend[rows, 2 * cell + 2] = u**2 * (3 - 2 * u)
    blend[rows, 2 * cell + 3] = width * u**2 * (u - 1)
    return blend


def _local_quadratic(x: np.ndarray, weights: np.ndarray, centre: float) -> np.ndarray:
    """The two rows that take y to the height and slope at `centre`."""
    root = np.sqrt(weights)
    design = root[:, None] * np.vander(x - centre, 3, increasing=True)
    norms = np.linalg.norm(design, axis=0)
    norms[norms == 0] = 1
    return np.asarray(np.linalg.pinv(design / norms, 1e-13)[:2] * root / norms[:2, None])


@dataclass(frozen=True)
class Smooth:
    heights: np.ndarray
    errors: np.ndarray
    df: float


def interpolated_loess(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, at: np.ndarray, span: float = 0.75
) -> Smooth:
    """Local quadratics at a few knots, joined by cubics (Cleveland and Grosse 1991)."""
    size = len(x)
    neighbours = min(size, math.floor(size * span + 1e-5))
    if neighbours < FEWEST_LOESS_POINTS or not np.ptp(x) or span < _LEAST_SPAN:
        raise NbregError("There are too few points near each x for a loess curve. Widen `span`.")
    margin = _MARGIN * np.ptp(x)
    ends = (x.min() - margin, x.max() + margin)
    most = max(1, math.floor(size * span * _CELL_SHARE))
    knots = np.array([ends[0], *_cuts(np.sort(x), most, *ends), ends[1]])
    local = []
    for knot in knots:
        distances = np.abs(x - knot)
        radius = np.partition(distances, neighbours - 1)[neighbours - 1] * math.sqrt(max(1, span))
        local.append(_local_quadratic(x, weights * _tricube(distances, radius), knot))
    to_knots = np.concatenate(local)
    to_rows = _hermite(knots, x)
    to_grid = _hermite(knots, at)

    # The smoother L = to_rows @ to_knots has low rank, so with M = L + L' - L L' the traces of
    # I - M and its square, which give the error's degrees of freedom, need only small matrices.
    basis = np.linalg.qr(np.hstack([to_rows, to_knots.T])).Q
    small = (basis.T @ to_rows) @ (to_knots @ basis)
    explained = small + small.T - small @ small.T
    residual_df = size - np.trace(explained)
    squared_df = size - 2 * np.trace(explained) + np.sum(explained**2)
    at_knots = to_knots @ y
    variance = weights @ (y - to_rows @ at_knots) ** 2 / residual_df
    covariance = variance * (to_knots / weights) @ to_knots.T
    errors = np.sqrt(np.sum(to_grid @ covariance * to_grid, axis=1))
    return Smooth(to_grid @ at_knots, errors, float(residual_df**2 / squared_df))
