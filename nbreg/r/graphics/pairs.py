"""A matrix of scatter plots. It is one Scene, in which each variable has a unit of each axis."""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import pretty
from nbreg.r.graphics.coordinates import positions
from nbreg.r.graphics.device import Sheet, leave_out, show_sheet, tick_name
from nbreg.r.graphics.look import Look, spanning
from nbreg.r.stats.variables import variables_of
from nbreg.report.scene import CLEAR, GREY, INK, Axis, Mark, Scene
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Looks, data_of
from nbreg.runtime.vectors import is_text

_MOST_VARIABLES = 20
_MOST_POINTS = 2_000_000
_GAP = 0.03  # around each cell
_LETTERS_ACROSS = 130  # of names in type of the usual size


def _in_cell(axis: Axis, values: np.ndarray) -> np.ndarray:
    return np.asarray(_GAP + (1 - 2 * _GAP) * axis.share(values))


def _axis(axes: list[Axis]) -> Axis:
    """Each variable has ticks at two round numbers."""
    ticks: list[tuple[float, str]] = []
    for at, axis in enumerate(axes):
        values = pretty(axis.low, axis.high)
        values = values[np.abs(axis.share(values) - 0.5) < 0.47]
        ends = np.unique([*values[:1], *values[-1:]])
        ticks += zip(at + _in_cell(axis, ends), map(tick_name, ends), strict=True)
    return Axis("", 0, len(axes), ticks, hidden=True, given=True)


def _scene(columns: list[np.ndarray], names: list[str], look: Look) -> Scene:
    size = len(columns)
    axes = [Axis.around("", column) for column in columns]
    shares = np.array(list(map(_in_cell, axes, columns)))
    across, down = np.array(list(permutations(range(size), 2))).T
    x = across[:, None] + shares[across]
    y = size - 1 - down[:, None] + shares[down]
    left, bottom = np.indices((size, size)).reshape(2, -1)
    frames = (left + _GAP, bottom + _GAP, left + 1 - _GAP, bottom + 1 - _GAP)
    marks = [spanning("rects", "frames", frames, colour=CLEAR, outline=GREY, width=0.8)]
    rows = np.arange(len(columns[0]))
    for mark in look.points(rows, rows):  # which sorts the rows by their styles
        sizes = np.tile(np.asarray(mark.sizes), len(x))
        marks.append(replace(mark, x=x[:, mark.x].ravel(), y=y[:, mark.x].ravel(), sizes=sizes))
    middles = np.arange(size) + 0.5
    width = min(3, 1.6 * _LETTERS_ACROSS / size / max(1, *map(len, names)))
    diagonal = Mark("text", "names", middles, middles[::-1], texts=names, anchor="centre")
    marks.append(replace(diagonal, colour=INK, width=width))
    return Scene(look.label("main"), _axis(axes), _axis(axes[::-1]), marks)


@function("pairs", invisible=True, lacks=("horInd", "verInd", "log", "na.action"))
def pairs(
    context: Context,
    x: object,
    data: Promise | None = None,
    *,
    subset: Promise | None = None,
    **options: Looks,
) -> None:
    if isinstance(x, RFormula):
        table = None if data is None else data_of(data)
        found = variables_of(context, x, None if table is None else as_frame(table), subset)
        columns = found.left | found.right
    else:
        columns = dict(as_frame(x).items())
        if data is not None and data.name is None:  # with no formula, the labels come second
            options = {"labels": data.renamed("labels"), **options}
    if len(columns) < 2:
        raise NbregError("A matrix of scatter plots needs two variables or more.")
    values = [positions(as_factor(each) if is_text(each) else each) for each in columns.values()]
    if len(values) > _MOST_VARIABLES or len(values) ** 2 * len(values[0]) > _MOST_POINTS:
        room = f"room for {len(values)} variables of {len(values[0]):,} rows"
        leave_out(context, room, ' Choose some, as in `d[, c("wage", "educ")]`.')
        return
    look = Look.of(context, options, labels=list[str])
    look = look.with_defaults(context, cex=min(0.7, 3 / len(values)))
    names = np.resize(look.get("labels", list[str]) or list(columns), len(values)).tolist()
    sheet = Sheet.of([_scene(values, names, look)], columns=1)
    show_sheet(context, replace(sheet, lines=2, columns=2, cells=[1] * 4))  # for a large picture
