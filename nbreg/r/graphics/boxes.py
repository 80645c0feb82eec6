"""`boxplot`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import Box, box
from nbreg.r.base.tabulation import cell_numbers
from nbreg.r.graphics.device import Extent, draw_upright_or_turned
from nbreg.r.graphics.look import FILL, Look, spanning
from nbreg.r.stats.moments import five_numbers, present
from nbreg.r.stats.variables import variables_of
from nbreg.report.scene import INK, Mark
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, as_list, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.parameters import Cosmetic, Looks, as_looks
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_groups, labels

MOST_BOXES = 200
_HALF_WIDTH = 0.4


def box_marks(
    summary: Box, place: float, half_width: float, fill: str, colour: str = INK
) -> Iterator[Mark]:
    low, lower, median, upper, high = summary.levels
    left = place - half_width
    right = place + half_width
    whiskers = (place, [lower, upper], place, [low, high])
    places = np.full(len(summary.outliers), place)
    yield spanning(
        "rects", "box", (left, lower, right, upper), colour=fill, outline=colour, width=1.2
    )
    yield spanning("segments", "whiskers", whiskers, colour=colour, width=1.2)
    yield spanning("segments", "median", (left, median, right, median), colour=colour, width=2.5)
    yield Mark("rings", "outliers", places, summary.outliers, colour=colour, width=3)


@dataclass(frozen=True)
class Samples:
    names: list[str]
    values: list[np.ndarray]
    group_label: str = ""
    value_label: str = ""
    row_names: list[pd.Index | None] | None = None  # of each sample's values

    def boxes(self, whisker: float = 1.5) -> list[Box]:
        return [box(present(values), whisker) for values in self.values]

    def outliers(self, boxes: list[Box]) -> Vector:
        found = Vector(np.concatenate([each.outliers for each in boxes]))
        known = [names for names in self.row_names or () if names is not None]
        if len(known) == len(boxes) and len(found):
            samples = zip(known, self.values, boxes, strict=True)
            parts = [names[np.isin(values, each.outliers)] for names, values, each in samples]
            found.names = labels(np.concatenate(parts))
        return found


def _row_names(value: Value) -> pd.Index | None:
    return value.names if value.data.ndim == 1 else None


def by_groups(values: Value, label: str, keys: dict[str, Value]) -> Samples:
    """A sample for each combination of levels, the first key varying fastest."""
    factors = [as_groups(key) for key in keys.values()]
    if math.prod(len(factor.keys) for factor in factors) > MOST_BOXES:
        raise NbregError(f"At most {MOST_BOXES} boxes fit in a plot. Bin the groups with `cut`.")
    cells = cell_numbers(factors)
    combinations = product(*(factor.levels for factor in reversed(factors)))
    names = [".".join(reversed(levels)) for levels in combinations]
    samples = [numbers(values)[cells == cell] for cell in range(len(names))]
    rows = _row_names(values)
    own = None if rows is None else [rows[cells == cell] for cell in range(len(names))]
    return Samples(names, samples, " : ".join(keys), label, own)


def group_places(look: Look, names: list[str]) -> np.ndarray:
    """1, 2, 3 and so on, unless `at` says where each group stands."""
    places = look.get("at", np.ndarray, np.arange(1.0, len(names) + 1))
    if len(places) != len(names):
        raise NbregError(f"There are {len(names)} groups. Give `at` a place for each.")
    return np.asarray(places)


def _draw_boxes(
    context: Context, samples: Samples, boxes: list[Box], look: Look, horizontal: bool
) -> None:
    places = group_places(look, samples.names)
    half_width = _HALF_WIDTH * look.get("boxwex", float, 0.8) / 0.8
    marks: list[Mark] = []
    for at, summary in enumerate(boxes):
        own = replace(look, series=at)
        fill = own.colours(default=FILL)[0]
        marks += box_marks(summary, places[at], half_width, fill, own.colours("border")[0])
    heights = np.concatenate([np.append(each.levels, each.outliers) for each in boxes])
    ticks = list(zip(places, samples.names, strict=True))
    across = Extent(samples.group_label, np.append(places - 0.5, places + 0.5), ticks)
    up = Extent(samples.value_label, heights)
    if horizontal:  # as in R, `ylim` still limits the values
        swapped = {"xlim": "ylim", "ylim": "xlim"}
        look = Look({swapped.get(name, name): each for name, each in look.options.items()})
    draw_upright_or_turned(context, look, (across, up), marks, horizontal)


def renamed(context: Context, samples: Samples, names: list[str] | None) -> Samples:
    with as_looks(context, "names"):
        if names is not None and len(names) != len(samples.names):
            raise NbregError(f"There are {len(samples.names)} groups. Give a name for each.")
        return replace(samples, names=names or samples.names)
    return samples


def samples_of(
    context: Context, given: list[Promise], data: RFrame | None, subset: Promise | None
) -> Samples:
    """From a formula, from the columns of a frame, a list or a matrix, or from several vectors."""
    if not given:
        raise NbregError("Give the values, or a formula such as `wage ~ female`.")
    first = context.session.library.as_r(given[0].value)
    if isinstance(first, Samples):
        return first
    if isinstance(first, RFormula):
        frame = as_frame(given[1].table) if len(given) > 1 else data
        found = variables_of(context, first, frame, subset)
        if len(found.left) != 1 or not found.right:
            raise NbregError("Write the formula as `values ~ group`.")
        ((label, values),) = found.left.items()
        return by_groups(values, label, found.right)
    if isinstance(first, Vector) and first.data.ndim == 2:
        first = as_frame(first)
    is_list = isinstance(first, RFrame | RList)
    parts = as_list(first) if is_list else RList([each.value for each in given])
    numbered = [str(at + 1) for at in range(len(parts))] if len(parts) > 1 else [""]
    columns = list(map(as_atomic, parts.items))
    rows = list(map(_row_names, columns))
    return Samples(parts.names or numbered, list(map(numbers, columns)), row_names=rows)


@function(
    "boxplot",
    invisible=True,
    ignore=("notch", "varwidth"),
    lacks=("na.action", "drop", "sep", "lex.order", "use.cols"),
)
def boxplot(
    context: Context,
    *values: Promise,
    x: Promise | None = None,
    formula: Promise | None = None,
    data: RFrame | None = None,
    subset: Promise | None = None,
    range: float = 1.5,
    names: Cosmetic[list[str] | None] = None,
    horizontal: Cosmetic[bool] = False,
    outline: Cosmetic[bool] = True,
    plot: bool = True,
    **options: Looks,
) -> RList:
    given = [each for each in (x, formula, *values) if each is not None]
    samples = samples_of(context, given, data, subset)
    samples = renamed(context, samples, names)
    boxes = samples.boxes(whisker=range)
    if plot:
        shown = boxes if outline else [each._replace(outliers=np.empty(0)) for each in boxes]
        look = Look.of(context, options, add=bool, at=np.ndarray, boxwex=float)
        _draw_boxes(context, samples, shown, look, horizontal)
    counts = [len(each.outliers) for each in boxes]
    parts = {
        "stats": np.column_stack([each.levels for each in boxes]),
        "n": np.array([each.size for each in boxes], dtype=float),
        "conf": np.column_stack(list(map(_notch, boxes))),
        "out": samples.outliers(boxes),
        "group": np.repeat(np.arange(1.0, len(boxes) + 1), counts),
        "names": [name or str(at) for at, name in enumerate(samples.names, 1)],
    }
    return named_list(parts)


def _notch(summary: Box) -> np.ndarray:
    """Roughly a 95% interval for the median."""
    reach = 1.58 * (summary.levels[3] - summary.levels[1]) / np.sqrt(summary.size)
    return np.asarray(summary.levels[2] + np.array([-reach, reach]))


@function("boxplot.stats")
def box_statistics(x: Value, coef: float = 1.5) -> RList:
    sample = Samples([""], [numbers(x)], row_names=[_row_names(x)])
    (summary,) = sample.boxes(coef)
    return named_list(
        {
            "stats": Vector(summary.levels, names=five_numbers(x).names),
            "n": summary.size,
            "conf": _notch(summary),
            "out": sample.outliers([summary]),
        }
    )
