"""Counts as areas: `spineplot` and `mosaicplot`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.arrays import cells_of, titles_of
from nbreg.r.base.tabulation import as_table, cell_numbers, levels_of
from nbreg.r.graphics.colours import blend
from nbreg.r.graphics.coordinates import Points, of_formula, points_of
from nbreg.r.graphics.device import Extent, Panel, Ticks, leave_out, new_panel, tick_name
from nbreg.r.graphics.histograms import breaks_of
from nbreg.r.graphics.look import FILL, Look
from nbreg.r.stats.moments import present
from nbreg.r.stats.variables import variables_of
from nbreg.report.scene import BLUE, Axis, Legend
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Factor, Value, Vector

_MOST_TILES = 2_000
_GAP = 0.02
_LEAST_SPACING = 0.045  # of the names along an axis
_PALEST = "#e8f2fa"


def _counts(factors: list[Factor]) -> np.ndarray:
    shape = [len(factor.levels) for factor in factors]
    cells = cell_numbers(factors)
    return np.bincount(cells[cells >= 0], minlength=math.prod(shape)).reshape(shape, order="F")


def _has_room(context: Context, counts: np.ndarray) -> bool:
    if not (counts >= 0).all() or not counts.any():
        raise NbregError("The counts must be 0 or more, and not all 0.")
    fits = counts.size <= _MOST_TILES and counts.ndim <= 3
    if not fits:
        sizes = " by ".join(map(str, counts.shape))
        leave_out(context, f"room for a table of {sizes}", " Sum over a variable, or pool levels.")
    return fits


def _cut(counts: np.ndarray, start: float, length: float, gap: float) -> np.ndarray:
    """The two ends of each part, where parts that total `length` stand `gap` apart."""
    sizes = length * counts / (counts.sum() or 1)
    ends = start + np.cumsum(sizes) + gap * np.arange(len(counts))
    return np.column_stack([ends - sizes, ends])


def _apart(places: np.ndarray, names: list[str]) -> Ticks:
    """Without those that would overlap."""
    ticks: list[tuple[float, str]] = []
    for place, name in zip(places, names, strict=True):
        if not ticks or abs(place - ticks[-1][0]) > _LEAST_SPACING:
            ticks.append((place, name))
    return ticks


def _shaded(context: Context, look: Look, size: int) -> Look:
    shades = [blend(BLUE, _PALEST, share) for share in np.linspace(0, 1, size)]
    return look.with_defaults(context, col=shades)


def _tiled(context: Context, look: Look, x: Extent, y: Extent, title: str = "") -> Panel:
    panel = new_panel(context, look, x, y, title)
    panel.change(x=replace(panel.scene.x, hidden=True), y=replace(panel.scene.y, hidden=True))
    return panel


def _crossed(context: Context, points: Points, breaks: Value | None) -> tuple[Vector, Any]:
    """The table, and the breaks if x is numeric."""
    x, edges = points.x, None
    if not isinstance(x, Factor):
        edges = breaks_of(present(numbers(x)), breaks)
        x = context.call("cut", x, edges, **{"include.lowest": True})
    factors = [as_factor(x), as_factor(points.y)]
    titles = [points.x_label, points.y_label]
    return as_table(_counts(factors), [each.levels for each in factors], titles), edges


@function("spineplot", invisible=True, lacks=["weights"], ignore=["tol.ylab"])
def spineplot(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    breaks: Value | None = None,
    *,
    data: RFrame | None = None,
    off: Cosmetic[float | None] = None,
    ylevels: Value | None = None,
    **options: Looks,
) -> Vector:
    """A bar for each x, as wide as its share of the rows. The first level of y is on top."""
    thing = x.value
    if isinstance(thing, RFormula):
        thing, options = of_formula(context, thing, data if y is None else y.table, options)
    elif y is not None:
        thing = points_of(context, x, y)
    table, edges = _crossed(context, thing, breaks) if isinstance(thing, Points) else (thing, None)
    if as_atomic(table).data.ndim != 2:
        raise NbregError("Give a formula such as `y ~ x`, two variables, or a two-way table.")
    if ylevels is not None:
        table = context.call("[", table, True, ylevels, drop=False)
    counts = table.floats
    if not _has_room(context, counts):
        return table
    (x_names, y_names), (x_label, y_label) = levels_of(table), titles_of(table)
    gap = 0.0 if edges is not None else _GAP if off is None else off / 100
    sides = _cut(counts.sum(axis=1), 0, 1, gap)
    heights = np.array([_cut(row[::-1], 0, 1, 0) for row in counts])
    if edges is None:
        ticks = _apart(sides.mean(axis=1), x_names)
    else:
        ticks = _apart(np.append(0, sides[:, 1]), list(map(tick_name, edges)))
    # The names stand beside the first bar, unless one of its parts is too thin for that.
    beside = heights[0] if np.ptp(heights[0], axis=1).min() > _LEAST_SPACING else None
    middles = (_cut(np.ones(len(y_names)), 0, 1, 0) if beside is None else beside).mean(axis=1)
    up = Extent(
        y_label, np.array([0, 1]), list(zip(middles, y_names[::-1], strict=True)), is_exact=True
    )
    look = _shaded(context, Look.of(context, options), len(y_names))
    panel = _tiled(context, look, Extent(x_label, sides, ticks, is_exact=True), up)
    for at, name in reversed(list(enumerate(y_names[::-1]))):
        low, high = heights[:, at].T
        bars = replace(look, series=at).boxes(sides[:, 0], low, sides[:, 1], high, fill=FILL)
        panel.add(replace(bar, label=name if beside is None else "") for bar in bars)
    panel.change(right=Axis("", 0, 1), legend=Legend("outside"))
    return table


def _tiles(counts: np.ndarray, box: np.ndarray, depth: int = 0) -> Iterator[np.ndarray]:
    """The variables cut the box across and down in turn. `box` has the ends of x, and of y."""
    if not counts.ndim:
        yield box
        return
    start, end = box[depth % 2]
    gap = (end - start) * min(_GAP * (1 + depth // 2), 0.2 / len(counts))
    totals = counts.reshape(len(counts), -1).sum(axis=1)
    parts = _cut(totals, start, end - start - gap * (len(counts) - 1), gap)
    for own, part in zip(counts, parts, strict=True):
        inner = box.copy()
        inner[depth % 2] = part
        yield from _tiles(own, inner, depth + 1)


@function("mosaicplot", invisible=True, lacks=["sort", "na.action"], ignore=["off"])
def mosaicplot(
    context: Context,
    x: Promise,
    data: RFrame | None = None,
    *,
    subset: Promise | None = None,
    color: Promise | None = None,
    **options: Looks,
) -> None:
    """The last variable has the colours."""
    if isinstance(x.value, RFormula):
        found = variables_of(context, x.value, data, subset)
        factors = {name: as_factor(each) for name, each in (found.left | found.right).items()}
        counts = _counts(list(factors.values()))
        names, titles = [each.levels for each in factors.values()], list(factors)
    else:
        table = as_atomic(x.value)
        counts = numbers(table).reshape(cells_of(table).shape, order="F")
        names, titles = levels_of(table), titles_of(table)
    if counts.ndim == 1:
        counts, names, titles = counts[:, None], [*names, [""]], [*titles, ""]
    if not _has_room(context, counts):
        return
    look = Look.of(context, {"col": color} | options)
    if look.has("col") and look.get("col", Value).kind == "logical":  # TRUE asks for shades
        look = Look({name: each for name, each in look.options.items() if name != "col"})
    look = _shaded(context, look, counts.shape[-1])
    unit = np.array([0.0, 1.0])
    tiles = np.array(list(_tiles(counts, np.array([unit, unit[::-1]]))))
    tiles = tiles.reshape(*counts.shape[:2], -1, 2, 2)
    across = Extent(titles[0], unit, _apart(tiles[:, 0, [0, -1], 0, [0, 1]].mean(axis=1), names[0]))
    up = Extent(titles[1], unit, _apart(tiles[0, :, 0, 1].mean(axis=1), names[1]))
    panel = _tiled(context, look, across, up, "" if isinstance(x.value, RFormula) else x.text)
    needs_key = counts.ndim == 3 or len(up.ticks) < len(names[1])
    for at, name in enumerate(names[-1]):
        (left, right), (top, bottom) = tiles.reshape(-1, len(names[-1]), 2, 2)[:, at].transpose(
            1, 2, 0
        )
        boxes = replace(look, series=at).boxes(left, bottom, right, top, fill=FILL)
        panel.add(replace(each, label=name if needs_key else "") for each in boxes)
    panel.change(legend=Legend("outside", titles[-1]))
