"""A Scene's axes in matplotlib: its own, which follow later changes, or painted ones.

matplotlib makes five artists for each tick and measures them at every step of a layout. That is
most of a plot's time, so a picture that no one will change gets plain text and marks instead.
"""

from __future__ import annotations

import textwrap
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT, TICKRIGHT, TICKUP
from matplotlib.text import Text
from matplotlib.ticker import Formatter, FuncFormatter, MaxNLocator, ScalarFormatter
from matplotlib.transforms import offset_copy

from nbreg.report.figure_marks import LITERAL
from nbreg.report.scene import Axis, Scene

_TICK_LETTERS = 32
_LETTERS_ACROSS = 60
_MANY_TICKS = 16
_PLAIN_FROM = 1e-3  # the largest numbers on an axis that has no powers of ten
_PLAIN_BELOW = 1e6
_STEPS = [1, 2, 5, 10]  # matplotlib's own include 2.5, which marks years and counts at halves
_MOST_STEPS = 9
# In points.
_TICK = 3.5
_GAP = 4
_LETTER = 6.4
_LINE = 20


def _named(axis: Axis, letters_across: float) -> tuple[list[str], dict[str, Any]]:
    """The names of its ticks, and their style. Long ones wrap, and crowded ones slant.

    `letters_across` is the length of the axis, or 0 if its names never slant.
    """
    names = [name for _, name in axis.ticks]
    middles = letters_across * axis.share(np.array([place for place, _ in axis.ticks]))
    order = np.argsort(middles)
    halves = np.array([min(len(name), _TICK_LETTERS) / 2 for name in names])[order]
    style: dict[str, Any] = dict(LITERAL)
    if len(names) > _MANY_TICKS:
        style["fontsize"] = "small"
    if letters_across and (np.diff(middles[order]) < halves[1:] + halves[:-1]).any():
        style |= {"rotation": 60 if len(names) > _MANY_TICKS else 35, "ha": "right"}
        style["rotation_mode"] = "anchor"
    return [textwrap.fill(name, _TICK_LETTERS) for name in names], style


def _formatter(axis: Axis) -> Formatter:
    """Each tick tells its whole value. A common factor would stand where the title or key is."""
    if _PLAIN_FROM <= max(abs(axis.low), abs(axis.high)) < _PLAIN_BELOW:
        plain = ScalarFormatter(useOffset=False)
        plain.set_scientific(False)
        return plain

    def scientific(value: float, position: int) -> str:
        if abs(value) < 1e-9 * abs(axis.high - axis.low):
            return "0"
        text = np.format_float_scientific(float(f"{value:.13g}"), trim="-", exp_digits=1)
        return text.replace("+", "").replace("-", "−")

    return FuncFormatter(scientific)


def _draw_axis(side: matplotlib.axis.Axis, axis: Axis) -> None:
    side.set_label_text(axis.label, **LITERAL)
    if axis.ticks:
        names, style = _named(axis, _LETTERS_ACROSS * isinstance(side, XAxis))
        side.set_ticks([place for place, _ in axis.ticks], names, **style)
    elif axis.bare:
        side.set_ticks([])
    else:
        side.set_major_locator(MaxNLocator("auto", steps=_STEPS))
        side.set_major_formatter(_formatter(axis))


def draw_axes(ax: Axes, scene: Scene) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    _draw_axis(ax.xaxis, scene.x)
    _draw_axis(ax.yaxis, scene.y)
    if scene.top:
        top = ax.twiny()
        top.set_xlim(scene.top.low, scene.top.high)
        top.spines[["left", "right", "bottom"]].set_visible(False)
        _draw_axis(top.xaxis, scene.top)
    if scene.right:
        right = ax.twinx()
        right.set_ylim(scene.right.low, scene.right.high)
        right.spines[["left", "top", "bottom"]].set_visible(False)
        _draw_axis(right.yaxis, scene.right)


class _Side(NamedTuple):
    spine: str
    along: int  # 0 for x, 1 for y
    edge: int  # 0 for the low end of the other axis, 1 for its high end
    marker: int
    tick_style: dict[str, Any]
    label_style: dict[str, Any]

    def point(self, share: Any) -> tuple[Any, Any]:
        edge = np.full_like(share, self.edge)
        return (edge, share) if self.along else (share, edge)


_UPRIGHT = {"rotation": 90, "rotation_mode": "anchor"}
_MIDDLE = {"va": "center_baseline"}
_SIDES = {
    "x": _Side("bottom", 0, 0, TICKDOWN, {"ha": "center", "va": "top"}, {"va": "top"}),
    "top": _Side("top", 0, 1, TICKUP, {"ha": "center", "va": "bottom"}, {"va": "bottom"}),
    "y": _Side("left", 1, 0, TICKLEFT, {"ha": "right", **_MIDDLE}, {"va": "bottom", **_UPRIGHT}),
    "right": _Side("right", 1, 1, TICKRIGHT, {"ha": "left", **_MIDDLE}, {"va": "top", **_UPRIGHT}),
}


def _round_ticks(axis: Axis, points: float, is_upright: bool) -> list[tuple[float, str]]:
    """As many as have room on an axis of this length."""
    low, high = sorted([axis.low, axis.high])
    formatter = _formatter(axis)
    formatter.create_dummy_axis()
    steps = int(np.clip(points // (_LINE if is_upright else 1.5 * _LINE), 2, _MOST_STEPS))
    while True:
        places = np.asarray(MaxNLocator(steps, steps=_STEPS).tick_values(low, high))
        names = formatter.format_ticks(places.tolist())
        room = points * (places[1] - places[0]) / (high - low)
        if is_upright or steps == 1 or room > _LETTER * max(map(len, names)) + 2 * _GAP:
            return list(zip(places, names, strict=True))
        steps -= 1


def _paint_axis(ax: Axes, axis: Axis, side: _Side) -> tuple[Text, float]:
    """Returns its label, and how far out the names of its ticks reach, in points."""
    per_point = ax.figure.dpi / 72
    length = ax.bbox.size[side.along] / per_point

    def write(share: float, words: str, distance: float, style: dict[str, Any]) -> Text:
        x, y = np.roll([0, distance if side.edge else -distance], side.along)
        moved = offset_copy(ax.transAxes, ax.figure.figure, x, y, units="points")
        return ax.text(*side.point(share), words, transform=moved, **(LITERAL | style))

    ticks = axis.ticks or ([] if axis.bare else _round_ticks(axis, length, bool(side.along)))
    shares = axis.share(np.array([place for place, _ in ticks]))
    inside = np.abs(shares - 0.5) < 0.5 + 1e-9
    ticks, shares = list(compress(ticks, inside)), shares[inside]
    reach = 0.0
    if ticks:
        slants = bool(axis.ticks) and side.spine == "bottom"
        names, style = _named(replace(axis, ticks=ticks), slants * length / _LETTER)
        start = _GAP if axis.hidden else 2 * _TICK
        texts = [
            write(share, name, start, side.tick_style | style)
            for share, name in zip(shares, names, strict=True)
        ]
        longest = max(texts, key=lambda text: (text.get_text().count("\n"), len(text.get_text())))
        depth = longest.get_window_extent().size[1 - side.along]
        reach = start + depth / per_point
        if not axis.hidden:
            marks = Line2D(*side.point(shares), color=ax.spines[side.spine].get_edgecolor())
            marks.set(marker=side.marker, markersize=_TICK, markeredgewidth=0.8, linestyle="")
            marks.set(transform=ax.transAxes, clip_on=False)
            ax.add_artist(marks)
    label = write(0.5, axis.label, reach + _GAP, {"ha": "center", **side.label_style})
    return label, reach


def paint_axes(ax: Axes, scene: Scene) -> tuple[Text, float]:
    """Returns the label of x, and the height that an axis takes above the plot, in points."""
    ax.xaxis.set_visible(False)
    ax.yaxis.set_visible(False)
    painted = {}
    for name, side in _SIDES.items():
        axis = getattr(scene, name)
        ax.spines[side.spine].set_visible(axis is not None and not axis.hidden)
        if axis is not None:
            painted[name] = _paint_axis(ax, axis, side)
    above = painted["top"][1] + _LINE * bool(scene.top.label) if scene.top else 0.0
    return painted["x"][0], above
