"""`barplot` and `boxplot`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import Box, box
from nbreg.language.coercion import as_factor, numbers
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic, as_frame, as_list
from nbreg.r.describing.moments import present
from nbreg.r.describing.tables import cell_numbers, levels_of, titles_of
from nbreg.r.describing.variables import variables_of
from nbreg.r.environment import Promise
from nbreg.r.graphics.coordinates import level_ticks
from nbreg.r.graphics.device import Extent, current_panel, new_panel
from nbreg.r.graphics.look import Look
from nbreg.r.library import function, method
from nbreg.r.values import RFormula, RFrame, RList, Value, Vector
from nbreg.r.vectors import as_words, names_of
from nbreg.report.scene import INK, PALETTE, Mark

FILL = "#bcd9f0"
MOST_BOXES = 200
_BOX_HALF_WIDTH = 0.4


def turned(mark: Mark) -> Mark:
    """With x and y exchanged."""
    return replace(mark, x=mark.y, y=mark.x, x2=mark.y2, y2=mark.x2)


def _draw(
    context: Context, look: Look, axes: tuple[Extent, Extent], marks: list[Mark], horizontal: bool
) -> None:
    panel = new_panel(context, look, *(axes[::-1] if horizontal else axes))
    panel.add(map(turned, marks) if horizontal else marks)


def _bar_edges(shape: tuple[int, ...], space: np.ndarray | None) -> np.ndarray:
    """The left edges of bars of width 1, whose `shape` is (bars in a cluster, clusters)."""
    gaps = np.full(shape, 0.2)
    if shape[0] > 1:
        within, between = (0.0, 1.0) if space is None else np.resize(space, 2)
        gaps[:] = within
        gaps[0] = between
    elif space is not None:
        gaps = np.resize(space, shape)
    return np.asarray(np.cumsum(gaps.ravel(order="F") + 1) - 1).reshape(shape, order="F")


@function("barplot", invisible=True, ignore=("width", "args.legend", "axisnames"))
def barplot(
    context: Context,
    height: Vector,
    *,
    space: np.ndarray | None = None,
    names_arg: Value | None = None,
    names: Value | None = None,
    legend_text: Value | None = None,
    legend: Value | None = None,
    beside: bool = False,
    horiz: bool = False,
    **options: Promise,
) -> np.ndarray:
    """A matrix's columns are stacks, or clusters if `beside`. It returns the bars' middles."""
    heights = np.atleast_2d(height.floats)
    is_matrix = height.data.ndim == 2
    beside = beside and is_matrix
    lefts = _bar_edges(heights.shape if beside else (1, heights.shape[1]), space)
    tops = heights if beside else np.cumsum(heights, axis=0)
    look = Look.of(context, options)
    if is_matrix:
        look = look.with_defaults(context, col=list(PALETTE[: len(heights)]))
        if not beside:
            lefts = np.repeat(lefts, len(heights), axis=0)
    bars = list(_bars(look, lefts, tops - heights, tops, is_matrix))
    given = names_arg if names is None else names
    labels = (
        as_words(given) if given is not None else height.columns if is_matrix else names_of(height)
    )
    middles = lefts + 0.5
    places = (
        middles.ravel("F")
        if labels is not None and len(labels) == middles.size
        else middles.mean(axis=0)
    )
    ticks = list(zip(places, map(str, labels), strict=False)) if labels is not None else [(0, "")]
    axes = (Extent("", np.append(lefts, lefts + 1), ticks), Extent("", np.append(tops, 0)))
    _draw(context, look, axes, bars, horiz)
    entries = legend_text if legend is None else legend
    if entries is not None and (entries.kind != "logical" or entries.data.all()):
        words = levels_of(height)[0] if entries.kind == "logical" else entries
        context.call("legend", "topright", legend=words, fill=look.options.get("col", FILL))
        panel = current_panel(context)
        panel.change(legend=replace(panel.scene.legend, place="best"))
    return middles if beside else middles[0]


def _bars(
    look: Look, lefts: np.ndarray, bottoms: np.ndarray, tops: np.ndarray, by_row: bool
) -> Iterator[Mark]:
    """A vector's colours go bar by bar, and a matrix's row by row."""
    for at, (left, bottom, top) in enumerate(zip(lefts, bottoms, tops, strict=True)):
        own = replace(look, series=at) if by_row else look
        yield from own.boxes(left, bottom, left + 1, top, fill=FILL)


@method("barplot", "formula", invisible=True)
def barplot_formula(
    context: Context, formula: RFormula, data: RFrame | None = None, **options: Promise
) -> Any:
    (y_label, _), (x_label, _) = variables_of(context, formula, data).pair("mean ~ group")
    labels = {"xlab": x_label, "ylab": y_label}
    return context.call("barplot", context.call("xtabs", formula, data), **(labels | options))


@method("plot", "table", invisible=True)
def plot_table(context: Context, x: Vector, **options: Promise) -> None:
    """Bars stand for R's spikes, and stacks for its mosaic."""
    options.pop("type", None)
    shared: dict[str, Any] = {"xlab": titles_of(x)[0], "legend": x.data.ndim == 2}
    context.call("barplot", context.call("t", x) if x.data.ndim == 2 else x, **(shared | options))


def grouped_values(values: Value, keys: list[Value]) -> dict[str, np.ndarray]:
    """The values for each combination of levels, the first key varying fastest."""
    factors = [as_factor(key) for key in keys]
    if np.prod([float(len(factor.keys)) for factor in factors]) > MOST_BOXES:
        raise NbregError(f"At most {MOST_BOXES} boxes fit in a plot. Bin the groups with `cut`.")
    cells = cell_numbers(factors)
    combinations = product(*(factor.levels for factor in reversed(factors)))
    return {
        ".".join(reversed(levels)): numbers(values)[cells == cell]
        for cell, levels in enumerate(combinations)
    }


def box_marks(
    summary: Box, place: float, half_width: float, fill: str, colour: str = INK
) -> Iterator[Mark]:
    low, lower, median, upper, high = summary.levels
    left, right = place - half_width, place + half_width
    corners = np.array([[left], [lower], [right], [upper]])
    yield Mark("rects", "box", *corners, colour=fill, outline=colour, width=1.2)
    whiskers = np.array([[place, lower, place, low], [place, upper, place, high]])
    yield Mark("segments", "whiskers", *whiskers.T, colour=colour, width=1.2)
    yield Mark(
        "segments",
        "median",
        *np.array([[left], [median], [right], [median]]),
        colour=colour,
        width=2.5,
    )
    places = np.full(len(summary.outliers), place)
    yield Mark("rings", "outliers", places, summary.outliers, colour=colour, width=3)


@dataclass(frozen=True)
class BoxOptions:
    whisker: float = 1.5
    names: list[str] | None = None
    horizontal: bool = False
    outliers: bool = True
    drawn: bool = True


def draw_boxes(
    context: Context,
    groups: dict[str, np.ndarray],
    look: Look,
    labels: tuple[str, str] = ("", ""),
    options: BoxOptions | None = None,
) -> RList:
    options = options or BoxOptions()
    boxes = [box(present(values), options.whisker) for values in groups.values()]
    names = options.names or list(groups)
    if len(names) != len(boxes):
        raise NbregError(f"There are {len(boxes)} boxes and {len(names)} names. Give one each.")
    marks = []
    for at, summary in enumerate(boxes):
        own = replace(look, series=at)
        shown = summary if options.outliers else summary._replace(outliers=np.empty(0))
        marks += box_marks(
            shown, at + 1.0, _BOX_HALF_WIDTH, own.colours(default=FILL)[0], own.colours("border")[0]
        )
    if options.drawn:
        heights = np.concatenate(
            [each for mark in marks for each in (mark.y, mark.y2) if each is not None]
        )
        across = Extent(labels[0], np.array([0.5, len(boxes) + 0.5]), level_ticks(names))
        if options.horizontal:  # as in R, `ylim` still limits the values
            swapped = {"xlim": "ylim", "ylim": "xlim"}
            look = Look({swapped.get(name, name): each for name, each in look.options.items()})
        _draw(context, look, (across, Extent(labels[1], heights)), marks, options.horizontal)
    return RList.of(
        {
            "stats": np.column_stack([summary.levels for summary in boxes]),
            "n": np.array([summary.size for summary in boxes], dtype=float),
            "out": np.concatenate([summary.outliers for summary in boxes]),
            "group": np.repeat(
                np.arange(1.0, len(boxes) + 1), [len(each.outliers) for each in boxes]
            ),
            "names": names,
        }
    )


def _box_groups(
    context: Context, given: tuple[Promise, ...], data: RFrame | None, subset: Promise | None
) -> tuple[dict[str, np.ndarray], tuple[str, str]]:
    """Each box's values, and the labels of the two axes."""
    if not given:
        raise NbregError("Give the values, or a formula such as `wage ~ female`.")
    first = context.session.library.plain(given[0].value)
    if isinstance(first, RFormula):
        found = variables_of(
            context, first, as_frame(given[1].table) if given[1:] else data, subset
        )
        if len(found.left) != 1 or not found.right:
            raise NbregError("Write the formula as `values ~ group`.")
        ((name, values),) = found.left.items()
        return grouped_values(values, list(found.right.values())), (" : ".join(found.right), name)
    if isinstance(first, Vector) and first.data.ndim == 2:
        first = as_frame(first)
    parts = (
        as_list(first)
        if isinstance(first, RFrame | RList)
        else RList([each.value for each in given])
    )
    names = parts.names or ([str(at + 1) for at in range(len(parts))] if len(parts) > 1 else [""])
    return {
        name: numbers(as_atomic(item)) for name, item in zip(names, parts.items, strict=True)
    }, ("", "")


@function("boxplot", invisible=True, ignore=("notch", "varwidth"))
def boxplot(
    context: Context,
    *values: Promise,
    x: Promise | None = None,
    formula: Promise | None = None,
    data: RFrame | None = None,
    subset: Promise | None = None,
    range: float = 1.5,
    names: list[str] | None = None,
    horizontal: bool = False,
    outline: bool = True,
    plot: bool = True,
    **options: Promise,
) -> RList:
    given = tuple(each for each in (x, formula, *values) if each is not None)
    groups, labels = _box_groups(context, given, data, subset)
    own = BoxOptions(range, names, horizontal, outliers=outline, drawn=plot)
    return draw_boxes(context, groups, Look.of(context, options), labels, own)


@function("boxplot.stats")
def box_statistics(x: np.ndarray, coef: float = 1.5) -> RList:
    summary = box(present(x), coef)
    notch = 1.58 * (summary.levels[3] - summary.levels[1]) / np.sqrt(summary.size)
    interval = summary.levels[2] + np.array([-notch, notch])
    return RList.of(
        {"stats": summary.levels, "n": summary.size, "conf": interval, "out": summary.outliers}
    )
