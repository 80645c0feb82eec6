"""Heights on a grid: `image`, `contour` and `persp`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import bin_numbers, pretty
from nbreg.r.graphics.device import Extent, leave_out, new_panel, panel_for, tick_name
from nbreg.r.graphics.look import FILL, Look, spanning
from nbreg.report.scene import CLEAR, GREY, INK, Axis, Mark
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Value

_MOST_CELLS = 250_000
_MOST_LEVELS = 500
_YELLOW_TO_RED = [
    "#FFFFC8", "#FFF4B7", "#FBE49A", "#F8D074", "#F7BA3C", "#F5A100", "#F28400", "#ED6200",
    "#E13C00", "#C32200", "#A20706", "#7D0025",
]  # fmt: skip
_MESH = "#27465f"  # dark in every theme, since the facets are pale
_LETTER_SHARE = 0.016  # of an axis, that a letter of a contour's label takes


@dataclass(frozen=True)
class _Grid:
    """z[i, j] is the height at x[i] and y[j]."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    labels: list[str]

    @classmethod
    def of(cls, *given: Promise | None, has_edges: bool = False) -> _Grid:
        """From x, y and z, from a list of them, or from z alone."""
        parts = [each and each.value for each in given]
        labels = [each.text if each else name for each, name in zip(given, "xyz", strict=True)]
        if isinstance(parts[0], RList):
            parts = [parts[0].get(name) for name in "xyz"]
            labels = list("xyz")
        elif parts[2] is None:
            parts = [None, None, parts[0]]
            labels = list("xyz")
        z = numbers(as_atomic(parts[2]))
        if z.ndim != 2 or min(z.shape) < 2 - has_edges or not np.isfinite(z).any():
            raise NbregError("`z` must be a matrix of heights, such as `outer(x, y, f)` gives.")
        sides = []
        for part, size in zip(parts, z.shape, strict=False):
            side = np.linspace(0, 1, size) if part is None else numbers(as_atomic(part)).ravel()
            if len(side) not in (size, size + has_edges) or not (np.diff(side) > 0).all():
                raise NbregError("Give a rising `x` for the rows of `z`, and `y` for its columns.")
            sides.append(side)
        return cls(sides[0], sides[1], np.where(np.isfinite(z), z, np.nan), labels)

    def z_limits(self, given: np.ndarray | None) -> np.ndarray:
        return np.array([np.nanmin(self.z), np.nanmax(self.z)]) if given is None else given

    def has_room(self, context: Context) -> bool:
        if self.z.size > _MOST_CELLS:
            leave_out(context, f"room for over {_MOST_CELLS:,} cells", " Use a coarser grid.")
        return self.z.size <= _MOST_CELLS


def _edges(middles: np.ndarray, cells: int) -> np.ndarray:
    if len(middles) > cells:
        return middles
    halves = np.diff(middles) / 2 if cells > 1 else np.ones(1)
    return np.concatenate(
        [middles[:1] - halves[0], middles + np.append(halves, halves[-1])[:cells]]
    )


@function("image", invisible=True, ignore=["useRaster"], lacks=["oldstyle"])
def image(
    context: Context,
    x: Promise | None = None,
    y: Promise | None = None,
    z: Promise | None = None,
    zlim: np.ndarray | None = None,
    *,
    breaks: np.ndarray | None = None,
    **options: Looks,
) -> None:
    """The colours divide the range of z evenly, unless `breaks` do."""
    grid = _Grid.of(x, y, z, has_edges=True)
    if not grid.has_room(context):
        return
    look = Look.of(context, options, add=bool).with_defaults(context, col=_YELLOW_TO_RED)
    colours = look.colours()
    if breaks is None:
        low, high = grid.z_limits(zlim)
        shares = (grid.z - low) / (high - low) if high > low else grid.z * 0 + 0.5
        steps = np.ceil(shares * len(colours) - 1e-9).clip(1, len(colours)) - 1
        bins = np.where((shares >= 0) & (shares <= 1), steps, -1).astype(int)
    else:
        bins = bin_numbers(grid.z.ravel(), np.sort(breaks), True, 0).reshape(grid.z.shape)
    across, up = map(_edges, (grid.x, grid.y), grid.z.shape)
    names = grid.labels if z is not None else ["", ""]
    extents = (Extent(names[0], across, is_exact=True), Extent(names[1], up, is_exact=True))
    # Neighbours of one colour are drawn as one.
    rows, starts = np.nonzero(np.diff(bins, axis=1, prepend=-2))
    ends = np.nonzero(np.diff(bins, axis=1, append=-2))[1] + 1
    runs = np.array([across[rows], up[starts], across[rows + 1], up[ends]])
    own = bins[rows, starts]
    panel_for(context, look, *extents).add(
        spanning(
            "rects", "cells", [*runs[:, own == at]], colour=colours[at % len(colours)], width=0.6
        )
        for at in np.unique(own[own >= 0])
    )


def _contours(grid: _Grid, levels: np.ndarray) -> Iterator[tuple[float, Any]]:
    from contourpy import contour_generator

    if len(levels) > _MOST_LEVELS:
        raise NbregError(f"At most {_MOST_LEVELS} levels fit. Give fewer.")
    generator = contour_generator(grid.x, grid.y, grid.z.T)
    return ((level, generator.lines(level)) for level in levels.tolist())


def _opened(line: np.ndarray, spans: np.ndarray, letters: int) -> tuple[np.ndarray, np.ndarray]:
    """The line with a gap for its label, and the middle of that. A short line has neither."""
    along = np.append(0, np.cumsum(np.hypot(*(np.diff(line, axis=0) / spans).T)))
    half = _LETTER_SHARE * (letters + 1) / 2
    if along[-1] < 8 * half or not letters:
        return line, np.empty((0, 2))
    cuts = 0.4 * along[-1] + np.array([-half, 0, half])
    before, middle, after = np.transpose([np.interp(cuts, along, side) for side in line.T])
    parts = [line[along < cuts[0]], before, [np.nan] * 2, after, line[along > cuts[2]]]
    return np.vstack(parts), middle[None]


@function("contour", invisible=True, ignore=("labcex", "method", "vfont"))
def contour(
    context: Context,
    x: Promise | None = None,
    y: Promise | None = None,
    z: Promise | None = None,
    nlevels: int = 10,
    levels: np.ndarray | None = None,
    labels: Cosmetic[list[str] | None] = None,
    *,
    zlim: np.ndarray | None = None,
    drawlabels: Cosmetic[bool] = True,
    **options: Looks,
) -> None:
    grid = _Grid.of(x, y, z)
    if levels is None:
        low, high = grid.z_limits(zlim)
        levels = pretty(low, high, min(nlevels, _MOST_LEVELS))
    contours = _contours(grid, levels)
    look = Look.of(context, options, add=bool).with_defaults(context, lwd=0.7)
    panel = panel_for(context, look, Extent("", grid.x), Extent("", grid.y))
    spans = np.array([np.ptp(grid.x), np.ptp(grid.y)])
    for at, (level, lines) in enumerate(contours):
        word = labels[at % len(labels)] if labels else tick_name(round(level, 12))
        opened = [_opened(line, spans, len(word) * drawlabels) for line in lines]
        if opened:
            path = np.vstack([np.vstack([line, [np.nan] * 2]) for line, _ in opened])
            across, up = np.vstack([middle for _, middle in opened]).T
            line = replace(look, series=at).line(*path.T)
            text = Mark("text", "levels", across, up, texts=[word] * len(up), anchor="centre")
            panel.add([line, replace(text, colour=line.colour, width=1.4)])


def _rotation(degrees: float, first: int, second: int) -> np.ndarray:
    """Turns the first coordinate towards the second."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.eye(4)
    turn[np.ix_([first, second], [first, second])] = [[cos, sin], [-sin, cos]]
    return turn


def _shift(by: np.ndarray | list[float]) -> np.ndarray:
    move = np.eye(4)
    move[3, :3] = by
    return move


def _projected(points: np.ndarray, view: np.ndarray) -> np.ndarray:
    """Across, up, and the distance from the eye, along the last dimension."""
    seen = points @ view[:3] + view[3]
    return np.concatenate([seen[..., :2] / seen[..., 3:], seen[..., 3:]], axis=-1)


def _facets(grid: _Grid, view: np.ndarray, look: Look) -> Iterator[Mark]:
    """The farthest come first, so that nearer ones hide them."""
    points = np.stack([*np.meshgrid(grid.x, grid.y, indexing="ij"), grid.z], axis=-1)
    around = [points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]]
    corners = np.stack(around, axis=2).reshape(-1, 4, 3, order="F")
    distances = _projected(corners.mean(axis=1) * [1, 1, 0], view)[:, 2]  # along the ground
    order = np.argsort(-distances)[: np.count_nonzero(~np.isnan(distances))]
    outlines = np.insert(_projected(corners, view), 4, np.nan, axis=1)
    fills = look.colours(default=FILL)
    style: dict[str, Any] = {"width": float(np.clip(20 / max(grid.z.shape), 0.2, 0.7))}
    border = look.colours("border", _MESH)[0]
    for fill, run in groupby(order, lambda facet: fills[facet % len(fills)]):
        x, y, _ = outlines[list(run)].reshape(-1, 3).T
        outline = fill if border == CLEAR else border
        yield Mark("polygon", "facets", x, y, colour=fill, outline=outline, **style)


def _named_edge(name: str, ends: np.ndarray, side: int, view: np.ndarray, centre: Any) -> Mark:
    """Round numbers along one edge of the box, and the axis's name beyond them."""
    low, high = ends[:, side]
    values = np.array([each for each in pretty(low, high, 4) if low <= each <= high])
    shares = np.append((values - low) / (high - low), 0.5)
    places = _projected(ends[0] + np.outer(shares, ends[1] - ends[0]), view)[:, :2]
    along = np.diff(_projected(ends, view)[:, :2], axis=0)[0]
    outward = along[::-1] * [1, -1] / (np.hypot(*along) or 1)
    outward *= np.sign(outward @ (places[-1] - centre[:2])) * centre[2]
    places += np.outer(np.append(np.full(len(values), 0.05), 0.14), outward)
    words = [*map(tick_name, values), name]
    x, y = places.T
    return Mark("text", "axes", x, y, texts=words, anchor="centre", colour=INK, width=1.7)


def _box(limits: np.ndarray, view: np.ndarray, names: list[str]) -> list[Mark]:
    """Its edges, and the axes: x and y on the lowest edges, and z on the leftmost."""
    corners = np.array(list(product(*limits)))
    seen = _projected(corners, view)
    centre = np.append(seen[:, :2].mean(axis=0), np.ptp(seen[:, :2], axis=0).max())
    marks = []
    for side, step in enumerate([4, 2, 1]):
        edges = np.array([(at, at + step) for at in range(8) if not at & step])
        first, last = seen[edges, :2].transpose(1, 2, 0)
        marks.append(spanning("segments", "box", [*first, *last], colour=GREY, width=0.8))
        chosen = edges[np.argmin((first + last)[0 if side == 2 else 1])]
        marks.append(_named_edge(names[side], corners[chosen], side, view, centre))
    return marks


@function("persp", invisible=True, ignore=("shade", "ltheta", "lphi", "ticktype", "nticks"))
def persp(
    context: Context,
    x: Promise | None = None,
    y: Promise | None = None,
    z: Promise | None = None,
    xlim: np.ndarray | None = None,
    ylim: np.ndarray | None = None,
    zlim: np.ndarray | None = None,
    *,
    theta: float = 0,
    phi: float = 15,
    r: float = 3**0.5,
    d: float = 1,
    scale: bool = True,
    expand: float = 1,
    **options: Looks,
) -> np.ndarray:
    """Returns the matrix that takes (x, y, z, 1) to the picture, for `trans3d`."""
    grid = _Grid.of(x, y, z)
    ends = zip((xlim, ylim, zlim), (grid.x, grid.y, grid.z_limits(None)), strict=True)
    limits = np.array([(own if given is None else given)[[0, -1]] for given, own in ends])
    halves = np.diff(limits).ravel() / 2
    if not (halves > 0).all() or d <= 0:
        raise NbregError("Each axis needs a range, and `d` must be positive. Check the limits.")
    sizes = np.array([1, 1, expand]) / (halves if scale else halves.max())
    perspective = np.eye(4)
    perspective[2, 3] = -1 / d
    turned = _rotation(-theta, 0, 1) @ _rotation(phi - 90, 1, 2)
    view = _shift(-limits.mean(axis=1)) @ np.diag([*sizes, 1]) @ turned
    view = view @ _shift([0, 0, -r - d]) @ perspective
    if grid.has_room(context):
        look = Look.of(context, options, zlab=Value, box=bool)
        names = [
            look.label(f"{side}lab", own) for side, own in zip("xyz", grid.labels, strict=True)
        ]
        box = _box(limits, view, names)
        held = [np.concatenate([getattr(mark, side) for mark in box]) for side in "xy"]
        panel = new_panel(context, look, Extent("", held[0]), Extent("", held[1]))
        x_axis, y_axis = (
            replace(Axis.around("", each), bare=True, hidden=True, given=True) for each in held
        )
        panel.change(x=x_axis, y=y_axis)
        shown = box if look.get("box", bool, True) else []
        panel.add([*shown[::2], *_facets(grid, view, look), *shown[1::2]])
    return np.asarray(view)


@function("trans3d")
def to_picture(x: np.ndarray, y: np.ndarray, z: np.ndarray, pmat: np.ndarray) -> RList:
    across, up, _ = _projected(np.column_stack(np.broadcast_arrays(x, y, z)), pmat).T
    return named_list({"x": across, "y": up})
