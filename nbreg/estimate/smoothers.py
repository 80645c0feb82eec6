"""Cleveland's scatterplot smoothers: lowess, and loess both direct and interpolated."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError

_SPAN = 0.75
_CELL_SHARE = 0.2  # the `cell` of ?loess.control: the most of a neighbourhood between two knots
_CELLS = 200  # or one a row, if that is more: R's `kd$xi` has under half as many cuts
_MARGIN = 0.005  # of the range: how far R's `loess(...)$kd$vert` lies outside the data
_LEAST_SPAN = 0.02
_LEAST_SPREAD = 0.001  # of the range: in a narrower neighbourhood, R's lowess comes out level
_ROUNDING = math.sqrt(np.finfo(float).eps)
_MOST_POINTS = 2000
FEWEST_LOESS_POINTS = 4


def _neighbours(size: int, span: float) -> int:
    """floor(span * size), where a span such as 0.29 or 0.3333333 is taken as it was meant."""
    return min(size, math.floor(round(span * size, 5)))


def _radii(x: np.ndarray, at: np.ndarray, neighbours: int) -> np.ndarray:
    """The distance from each of `at` to the farthest of its nearest points in sorted `x`."""
    # The nearest points are a run of the sorted ones: the run whose middle lies closest.
    first = np.searchsorted((x[: len(x) - neighbours] + x[neighbours:]) / 2, at)
    return np.asarray(np.maximum(at - x[first], x[first + neighbours - 1] - at))


def _tricube(offsets: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """With a radius of zero, only the points at that very place count."""
    distances = np.abs(offsets)
    if np.count_nonzero(radii) == radii.size:
        distances /= radii
    else:
        distances = np.divide(distances, radii, out=np.sign(distances), where=radii > 0)
    closeness = np.maximum(1 - distances * distances * distances, 0)
    return np.asarray(closeness * closeness * closeness)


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
    if math.sqrt(variance) > _LEAST_SPREAD * (x[-1] - x[0]):
        shares = shares * (1 + (x[row] - centre) * (x - centre) / variance)
    return float(shares @ y)


def lowess(x: np.ndarray, y: np.ndarray, span: float, iterations: int, delta: float) -> np.ndarray:
    """Robust local lines (Cleveland 1979) at each of the sorted x."""
    anchors = _anchors(x, delta)
    radii = _radii(x, x[anchors], max(2, _neighbours(len(x), span)))
    robustness = np.ones(len(x))
    for _ in range(iterations + 1):
        heights = [
            _local_line(x, y, robustness * _tricube(x - x[row], radius), row)
            for row, radius in zip(anchors, radii, strict=True)
        ]
        smooth = np.asarray(np.interp(x, x[anchors], heights))
        misses = np.abs(y - smooth)
        limit = 6 * np.median(misses)
        if limit <= _ROUNDING * misses.max():  # most points are met, so there is no scale
            break
        robustness = np.maximum(1 - (misses / limit) ** 2, 0) ** 2
    return smooth


def _pooled(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted x values, with their counts and totals of y. Very many pool with neighbours."""
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    if len(starts) > _MOST_POINTS:
        by_rank = np.linspace(0, len(x), _MOST_POINTS // 2, endpoint=False).astype(np.intp)
        by_value = np.searchsorted(x, np.linspace(x[0], x[-1], _MOST_POINTS // 2))
        starts = np.union1d(by_rank, by_value)
    counts = np.diff(starts, append=len(x))
    return np.add.reduceat(x, starts) / counts, counts, np.add.reduceat(y, starts)


def loess(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A local quadratic at each of `at`, as R's `surface = "direct"`; NaN if no x has weight."""
    order = np.argsort(x)
    x = np.asarray(x[order], dtype=float)
    radii = _radii(x, at, max(1, _neighbours(len(x), _SPAN)))
    places, counts, totals = _pooled(x, y[order])
    offsets = places - at[:, None]
    terms = [_tricube(offsets, radii[:, None])]
    offsets /= np.where(radii > 0, radii, 1)[:, None]
    for _ in range(4):
        terms.append(terms[-1] * offsets)
    # The normal equations of a quadratic in the offset, whose intercept is the height.
    moments = np.stack([term @ counts for term in terms], axis=1)
    targets = np.stack([term @ totals for term in terms[:3]], axis=1)
    normal = moments[:, np.add.outer(np.arange(3), np.arange(3))]
    heights = np.vecdot(np.linalg.pinv(normal, 1e-12, hermitian=True)[:, 0], targets)
    return np.where(moments[:, 0] > 0, heights, np.nan)


def _last_of_lower_half(x: np.ndarray) -> int:
    """The row of the sorted x to cut after, if possible not between equal values."""
    middle = (len(x) - 1) // 2
    gaps = np.flatnonzero(np.diff(x))
    gaps = gaps[gaps >= len(x) % 2]  # in `kd$xi`, an odd number never loses just its first
    return int(gaps[np.argmin(np.abs(gaps - middle - 0.25))]) if len(gaps) else middle


def _cuts(x: np.ndarray, most: int, low: float, high: float) -> list[float]:
    """Halve the sorted x, a level at a time, until the pieces are small or too many."""
    room = (max(_CELLS, len(x)) - 1) // 2
    cuts: list[float] = []
    pieces = deque([(x, low, high)])
    while pieces and len(cuts) < room:
        piece, low, high = pieces.popleft()
        if len(piece) <= most:
            continue
        last = _last_of_lower_half(piece)
        cut = float(piece[last])
        if cut not in (low, high):
            cuts.append(cut)
            pieces += [(piece[: last + 1], low, cut), (piece[last + 1 :], cut, high)]
    return sorted(cuts)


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


def _at_knot(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The two rows that take y to the local quadratic's height and slope.

    Beside an outlying x, normal equations as in `loess` would lose every digit of the slope.
    """
    root = np.sqrt(weights)
    design = root[:, None] * np.vander(offsets, 3, increasing=True)
    norms = np.linalg.norm(design, axis=0)
    norms[norms == 0] = 1
    return np.asarray(np.linalg.pinv(design / norms, 1e-13)[:2] * root / norms[:2, None])


@dataclass(frozen=True)
class Smooth:
    heights: np.ndarray
    errors: np.ndarray
    df: float


def interpolated_loess(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, at: np.ndarray, span: float = _SPAN
) -> Smooth:
    """Local quadratics at a few knots, joined by cubics (Cleveland and Grosse 1991)."""
    size = len(x)
    neighbours = _neighbours(size, span)
    if neighbours < FEWEST_LOESS_POINTS or not np.ptp(x) or span < _LEAST_SPAN:
        raise NbregError("There are too few points near each x for a loess curve. Widen `span`.")
    margin = _MARGIN * np.ptp(x)
    ends = (x.min() - margin, x.max() + margin)
    most = math.floor(size * (span * _CELL_SHARE))
    ordered = np.sort(x)
    knots = np.array([ends[0], *_cuts(ordered, most, *ends), ends[1]])
    radii = _radii(ordered, knots, neighbours) * math.sqrt(max(1, span))
    local = [
        _at_knot(x - knot, weights * _tricube(x - knot, radius))
        for knot, radius in zip(knots, radii, strict=True)
    ]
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
    if residual_df < _ROUNDING:  # the curve meets every point
        return Smooth(to_grid @ at_knots, np.full(len(at), np.nan), math.nan)
    variance = weights @ (y - to_rows @ at_knots) ** 2 / residual_df
    covariance = variance * (to_knots / weights) @ to_knots.T
    errors = np.sqrt(np.sum(to_grid @ covariance * to_grid, axis=1))
    return Smooth(to_grid @ at_knots, errors, float(residual_df**2 / squared_df))
