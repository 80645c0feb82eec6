"""Summaries of one variable's distribution, by the rules that R uses."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

_FEW = 128
_SPLITTER = 2.0**27 + 1
_FUZZ = 4 * np.finfo(float).eps
# Hyndman and Fan (1996): the k-th of n values stands at (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {
    4: (0, 1),
    5: (1 / 2, 1 / 2),
    6: (0, 0),
    7: (1, 1),
    8: (1 / 3, 1 / 3),
    9: (3 / 8, 3 / 8),
}
# The defaults in ?pretty: `high.u.bias`, `u5.bias` between 2 and 5, and `shrink.sml`.
_ROUND_NEIGHBOURS = ((1, 2, 1.5), (2, 5, 2.75), (5, 10, 1.5))
_SHRINK = 0.75
_ON_BREAK = 1e-10  # of a step: R's output has no further break for a value this near to one


def exact_mean(
    values: np.ndarray, total: Callable[[np.ndarray], Any], count: Any, spread: Any = ...
) -> Any:
    """A second pass adds what the first lost, so that the mean of a constant is that constant.

    Otherwise a variable that is constant within groups would be left as noise by demeaning.
    Indexing the totals by `spread` gives each value its own.
    """
    rough = np.asarray(total(values) / count)
    # Cut to 26 bits, it leaves whole numbers exact differences, so a share is its fraction.
    fraction, exponent = np.frexp(rough)
    cut = np.asarray(np.ldexp(np.trunc(fraction * 2**26), exponent - 26))
    rest = total(values - cut[spread]) / count
    return np.where(np.isfinite(rough), cut + rest, rough)[()]


def mean(values: np.ndarray, skip_missing: bool = False) -> Any:
    """Down the first axis."""
    if skip_missing:
        return exact_mean(values, partial(np.nansum, axis=0), (~np.isnan(values)).sum(axis=0))
    count = len(values)
    if 0 < count <= _FEW and values.ndim == 1:
        # Python's own sums take a third of the time of numpy's calls.
        entries = values.tolist()
        rough = sum(entries) / count
        if -1e299 < rough < 1e299:
            # Cut to 26 bits, as in Veltkamp's split, so that `count` times it is exact.
            scaled = rough * _SPLITTER
            rough = scaled - (scaled - rough)
            entries.append(-rough * count)
            return rough + math.fsum(entries) / count
    return exact_mean(values, np.add.reduce, count)


def group_means(values: np.ndarray, codes: np.ndarray, groups: int = 0) -> np.ndarray:
    """Of a vector, or of each column. There are at least `groups`, and an empty one gets NaN."""
    if values.ndim == 2:
        return np.column_stack([group_means(column, codes, groups) for column in values.T])
    counts = np.bincount(codes, minlength=groups)
    total = partial(np.bincount, codes, minlength=groups)
    return np.asarray(exact_mean(values, total, counts, codes))


def variance(values: np.ndarray) -> Any:
    """Down the first axis."""
    deviations = values - mean(values)
    is_short = values.ndim == 1 and len(values) <= _FEW
    squares = deviations.dot(deviations) if is_short else np.square(deviations).sum(axis=0)
    return squares / (len(values) - 1)


def median(values: np.ndarray) -> float:
    """Of at least one value. NaN if any is, since those sort last."""
    ordered = np.sort(values)
    if math.isnan(ordered[-1]):
        return float(ordered[-1])
    low, high = ordered.item((len(values) - 1) // 2), ordered.item(len(values) // 2)
    return float(low if low == high else (low + high) / 2)


def quantiles(values: np.ndarray, shares: np.ndarray | list[float], kind: int = 7) -> np.ndarray:
    """Any of Hyndman and Fan's nine definitions. No value may be missing."""
    shares = np.asarray(shares, dtype=float)
    size = len(values)
    if not size:
        return np.full(len(shares), np.nan)
    if kind in _PLOTTING_POSITIONS:
        a, b = _PLOTTING_POSITIONS[kind]
        rank = a + shares * (size + 1 - a - b)
    else:
        rank = size * shares - (0.5 if kind == 3 else 0)
    below = np.floor(rank * (1 + _FUZZ))
    part = np.where(np.abs(rank - below) < _FUZZ * np.abs(rank), 0, rank - below)
    if kind <= 3:  # steps, which differ only in what happens exactly at a jump
        at_jump = {1: 0, 2: 0.5, 3: below % 2}[kind]
        part = np.where(part > 0, 1, at_jump)
    ordered = np.sort(values)
    ranks = np.nan_to_num(below).astype(np.intp)
    low = ordered[np.clip(ranks - 1, 0, size - 1)]
    high = ordered[np.clip(ranks, 0, size - 1)]
    with np.errstate(invalid="ignore"):
        between = (1 - part) * low + part * high
    result = np.select([(part == 0) | (low == high), part == 1], [low, high], between)
    return np.where(np.isnan(shares), np.nan, result)


def interquartile_range(values: np.ndarray, kind: int = 7) -> float:
    lower, upper = quantiles(values, [0.25, 0.75], kind)
    return float(upper - lower)


def five_depths(size: int) -> np.ndarray:
    """Where the five numbers lie among the sorted values, from 0. A half lies between two."""
    hinge = (size + 3) // 2 / 2
    return np.array([0, hinge - 1, (size - 1) / 2, size - hinge, size - 1])


def five_numbers(values: np.ndarray) -> np.ndarray:
    """Tukey's: the extremes, the median, and the hinges, which are the medians of the halves."""
    if not len(values):
        return np.full(5, np.nan)
    depths = five_depths(len(values))
    ordered = np.sort(values)
    return np.asarray((ordered[depths.astype(int)] + ordered[np.ceil(depths).astype(int)]) / 2)


class Box(NamedTuple):
    levels: np.ndarray  # lower whisker, lower edge, median, upper edge, upper whisker
    outliers: np.ndarray
    size: int


def box(values: np.ndarray, whisker: float = 1.5, hinges: bool = True) -> Box:
    """Whiskers end at the last value within `whisker` box lengths. ggplot's edges are quartiles."""
    levels = five_numbers(values) if hinges else quantiles(values, np.linspace(0, 1, 5))
    if not whisker or not len(values):
        return Box(levels, values[:0], len(values))
    allowance = whisker * (levels[3] - levels[1])
    outside = (values < levels[1] - allowance) | (values > levels[3] + allowance)
    inside = values[~outside] if hinges else np.append(values[~outside], levels[1:4])
    levels[[0, 4]] = inside.min(), inside.max()
    return Box(levels, values[outside], len(values))


def _cell(low: float, high: float, intervals: int, fewest: int) -> float:
    """The width that an interval would have if it did not have to be round."""
    size = max(abs(low), abs(high))
    if high - low > _FUZZ * size * max(1, intervals):
        return (high - low) / max(1, intervals)
    # A single value. R's output shows that past 10 only a tenth of its further size counts.
    scale = min(size, 10 + (size - 10) / 10) or 1
    return scale * _SHRINK / max(1, fewest)


def _round_width(cell: float) -> float:
    """The nearer of the two round numbers around `cell`, with a bias to the larger."""
    base = 10.0 ** math.floor(math.log10(cell))
    for smaller, larger, bias in _ROUND_NEIGHBOURS:
        if larger * base - cell >= bias * (cell - smaller * base):
            return smaller * base
    return 10 * base


def pretty(low: float, high: float, intervals: int = 5, fewest: int | None = None) -> np.ndarray:
    """Round numbers that cover the range in about `intervals` steps, and in `fewest` at least."""
    fewest = intervals // 3 if fewest is None else fewest
    width = _round_width(_cell(low, high, intervals, fewest))
    first = math.floor(low / width + _ON_BREAK)
    last = math.ceil(high / width - _ON_BREAK)
    # Lacking steps go on both sides alike, and an odd one on the side of zero.
    each_side, odd = divmod(max(0, fewest - (last - first)), 2)
    below = each_side + odd * (first >= 0)
    above = each_side + odd * (first < 0)
    breaks = np.arange(first - below, last + above + 1, dtype=float) * width
    breaks[0] = min(breaks[0], low)
    breaks[-1] = max(breaks[-1], high)
    return breaks


def bin_numbers(
    values: np.ndarray, breaks: np.ndarray, right: bool, tolerance: float
) -> np.ndarray:
    """Each value's bin, or -1. A value within `tolerance` of a break counts as lying on it."""
    edges = breaks + (tolerance if right else -tolerance)
    edges[0] = breaks[0] - tolerance
    edges[-1] = breaks[-1] + tolerance
    bins = np.searchsorted(edges[1:-1], values, side="left" if right else "right")
    return np.where((values >= edges[0]) & (values <= edges[-1]), bins, -1)


def bandwidth(values: np.ndarray, factor: float = 0.9) -> float:
    """Silverman's rule of thumb. Scott's has the factor 1.06."""
    deviation = float(np.std(values, ddof=1))
    spread = min(deviation, interquartile_range(values) / 1.34)
    return float(factor * (spread or deviation or abs(values[0]) or 1) * len(values) ** -0.2)


def _bounded(
    shape: Callable[[np.ndarray], np.ndarray], variance: float
) -> Callable[[np.ndarray], np.ndarray]:
    """A density on (-1, 1), stretched to unit variance."""
    spread = math.sqrt(variance)
    return lambda z: np.where(np.abs(z * spread) < 1, shape(z * spread) * spread, 0)


KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaussian": lambda z: np.exp(-z * z / 2) / math.sqrt(2 * math.pi),
    "epanechnikov": _bounded(lambda u: 3 / 4 * (1 - u * u), 1 / 5),
    "rectangular": _bounded(lambda u: np.full_like(u, 1 / 2), 1 / 3),
    "triangular": _bounded(lambda u: 1 - np.abs(u), 1 / 6),
    "biweight": _bounded(lambda u: 15 / 16 * (1 - u * u) ** 2, 1 / 7),
    "cosine": _bounded(lambda u: (1 + np.cos(np.pi * u)) / 2, 1 / 3 - 2 / np.pi**2),
    "optcosine": _bounded(lambda u: np.pi / 4 * np.cos(np.pi * u / 2), 1 - 8 / np.pi**2),
}


def kernel_density(
    values: np.ndarray, masses: np.ndarray, width: float, at: np.ndarray, kernel: str = "gaussian"
) -> np.ndarray:
    """The masses are shared between the two nearest points of a grid, which is then smoothed."""
    points = max(512, 2 ** math.ceil(math.log2(len(at))))
    grid, step = np.linspace(at[0] - 4 * width, at[-1] + 4 * width, points, retstep=True)
    place = (values - grid[0]) / step + 1  # one spare cell at each end takes what falls off
    near = (place >= 0) & (place < points + 1)
    upper_share, cells = np.modf(place[near])
    cells = cells.astype(np.intp)
    binned = np.bincount(cells, masses[near] * (1 - upper_share), minlength=points + 2)
    binned += np.bincount(cells + 1, masses[near] * upper_share, minlength=points + 2)
    heights = KERNELS[kernel](np.arange(1 - points, points) * step / width) / width
    return np.asarray(np.interp(at, grid, np.convolve(binned[1:-1], heights, mode="valid")))
