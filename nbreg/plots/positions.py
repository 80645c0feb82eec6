"""A variable laid out along an axis, as numbers, dates or categories."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from nbreg.report.scene import Axis
from nbreg.runtime.coercion import SECONDS_PER_DAY, as_factor, flat
from nbreg.runtime.values import Factor, Value

MOST_NAMES = 40
_DATE_TICKS = 5
_JITTER = 0.5
_GOLDEN = 0.6180339887498949  # its multiples spread evenly between 0 and 1


@dataclass(frozen=True, eq=False)
class Positions:
    """NaN marks a missing value. `strips` has the categories, if the axis shows any."""

    values: np.ndarray
    axis: Axis
    strips: Factor | None = None


def _dated(axis: Axis) -> Axis:
    """Ticks at whole years, months or days, whichever the range calls for."""
    ends = (np.array([axis.low, axis.high]) * SECONDS_PER_DAY).astype("datetime64[s]")
    for unit in ("Y", "M", "D", "m"):
        first, last = ends.astype(f"datetime64[{unit}]")
        steps = int((last - first).astype(int))
        if steps >= 3:
            break
    moments = np.arange(first + 1, last + 1, max(1, math.ceil(steps / _DATE_TICKS)))
    days = moments.astype("datetime64[s]").astype(float) / SECONDS_PER_DAY
    names = [str(moment).replace("T", " ") for moment in moments]
    return replace(axis, ticks=list(zip(days.tolist(), names, strict=True)))


def of_categories(label: str, coded: Factor, rows: np.ndarray) -> Positions:
    """Strips, in which a row keeps its sideways place from one redraw to the next."""
    size = len(coded.keys)
    every = 1 if size <= MOST_NAMES else math.ceil(2 * size / MOST_NAMES)
    ticks = [(float(at), coded.levels[at]) for at in range(0, size, every)]
    jitter = (rows * _GOLDEN % 1 - 0.5) * _JITTER
    margin = 0.6 + size / 100
    axis = Axis(label, -margin, size - 1 + margin, ticks)
    return Positions(np.where(coded.codes < 0, np.nan, coded.codes + jitter), axis, coded)


def of_value(label: str, value: Value, rows: np.ndarray) -> Positions:
    value = flat(value)
    if isinstance(value, Factor) or value.kind == "logical":
        return of_categories(label, as_factor(value).without_unused(), rows)
    axis = Axis.around(label, value.floats)
    return Positions(value.floats, _dated(axis) if value.kind == "date" else axis)
