"""A variable laid out along an axis, as numbers, dates or categories."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.language.coercion import as_factor, flat
from nbreg.language.values import Factor, Value
from nbreg.report.scene import Axis

_MOST_TICKS = 12
_JITTER = 0.5
_GOLDEN = 0.6180339887498949


@dataclass(frozen=True, eq=False)
class Positions:
    """NaN marks a missing value."""

    values: np.ndarray
    axis: Axis


def _dated(axis: Axis) -> Axis:
    """Ticks at whole years, months or days, whichever the range calls for."""
    ends = np.array([axis.low, axis.high]) * 86_400
    for unit in ("Y", "M", "D", "h", "m"):
        first, last = ends.astype("datetime64[s]").astype(f"datetime64[{unit}]")
        if (steps := int((last - first).astype(int))) >= 3 or unit == "m":
            break
    moments = np.arange(first + 1, last + 1, max(1, -(-steps // 5)))
    days = moments.astype("datetime64[s]").astype(float) / 86_400
    return replace(
        axis,
        ticks=[
            (float(day), str(moment).replace("T", " "))
            for day, moment in zip(days, moments, strict=True)
        ],
    )


def of_categories(label: str, coded: Factor, rows: np.ndarray) -> Positions:
    """Strips, in which a row keeps its sideways place from one redraw to the next."""
    levels = list(enumerate(coded.levels))
    ticks = [
        (float(at), level[:18]) for at, level in levels[:: -(-len(levels) // _MOST_TICKS) or 1]
    ]
    values = np.where(coded.codes < 0, np.nan, coded.codes + (rows * _GOLDEN % 1 - 0.5) * _JITTER)
    return Positions(values, Axis(label, -0.6, len(levels) - 0.4, ticks))


def of_value(label: str, value: Value, rows: np.ndarray) -> Positions:
    value = flat(value)
    if isinstance(value, Factor) or value.kind == "logical":
        return of_categories(label, as_factor(value).without_unused(), rows)
    axis = Axis.around(label, value.values)
    return Positions(value.floats, _dated(axis) if value.kind == "date" else axis)
