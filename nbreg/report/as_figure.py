"""Scenes drawn by matplotlib, with no change to any global style."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, FuncFormatter, MaxNLocator, ScalarFormatter

from nbreg.errors import NbregError, count
from nbreg.report.figure_marks import LITERAL, draw_mark
from nbreg.report.page import Picture
from nbreg.report.scene import Axis, Scene, described

_PANEL_INCHES = (5.2, 4.0)
_LONE_INCHES = (6.6, 4.5)
_WIDEST_INCHES = 12.0
_AXIS_INCHES = 0.8  # beside a panel, for its ticks and label
_LETTERS_PER_INCH = 15
_SMALL_LINE_POINTS = 13
_KEY_LETTERS = 6  # the width of a legend's symbol and its gaps
_ROW_OF_KEYS = {
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0.3,
    "columnspacing": 1.2,
    "handlelength": 1.6,
    "handletextpad": 0.5,
}
_PICTURE_DPI = 120
_SCREEN_DPI = 96
_TICK_LETTERS = 32
_LETTERS_ACROSS = 60
_MANY_TICKS = 16
_PLAIN_FROM = 1e-3  # the largest numbers on an axis that has no powers of ten
_PLAIN_BELOW = 1e6


class NotebookFigure(Figure):
    """Displays itself, whether or not a matplotlib backend is active."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def _name_ticks(side: matplotlib.axis.Axis, ticks: Sequence[tuple[float, str]]) -> None:
    """Long names wrap, and crowded ones along the bottom slant."""
    places, names = zip(*ticks, strict=True)
    style: dict[str, Any] = dict(LITERAL)
    if len(names) > _MANY_TICKS:
        style["fontsize"] = "small"
    if isinstance(side, XAxis) and len(names) * max(map(len, names)) > _LETTERS_ACROSS:
        style |= {"rotation": 60 if len(names) > _MANY_TICKS else 35, "ha": "right"}
        style["rotation_mode"] = "anchor"
    side.set_ticks(places, [textwrap.fill(name, _TICK_LETTERS) for name in names], **style)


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
        _name_ticks(side, axis.ticks)
    elif axis.bare:
        side.set_ticks([])
    else:  # matplotlib's own steps include 2.5, which marks years and counts at halves
        side.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        side.set_major_formatter(_formatter(axis))


def _draw_second_axes(ax: Axes, scene: Scene) -> None:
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


def _letters_across(ax: Axes) -> int:
    """Of small type. The panel's own width is not known until the figure is laid out."""
    cell = ax.get_subplotspec()
    share = ax.get_position().width if cell is None else len(cell.colspan) / cell.get_geometry()[1]
    inches = share * ax.figure.bbox.width / ax.figure.dpi - _AXIS_INCHES
    return max(30, int(inches * _LETTERS_PER_INCH))


def _draw_legend(ax: Axes, scene: Scene, artists: dict[str, list[Any]]) -> float:
    """Returns the height that it takes above the axes, in points."""
    place = scene.legend.place
    where: dict[str, Any] = {"loc": place, "ncols": scene.legend.columns}
    lines = 0
    if place == "above":
        widths = [len(label) + _KEY_LETTERS for label in artists]
        letters = _letters_across(ax)
        columns = len(widths) if sum(widths) <= letters else max(1, letters // max(widths))
        lines = math.ceil(len(widths) / columns)
        where = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns, **_ROW_OF_KEYS}
    elif place == "outside":
        where = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    elif isinstance(place, tuple):
        where |= {"loc": "upper left", "bbox_to_anchor": place, "bbox_transform": ax.transData}
    keys = [tuple(overlaid) for overlaid in artists.values()]
    # The labels are set afterwards, because `legend` drops any that starts with an underscore.
    legend = ax.legend(keys, ["-"] * len(keys), fontsize="small", **where)
    for text, label in zip(legend.get_texts(), artists, strict=True):
        text.set(text=label, **LITERAL)
    legend.set_title(scene.legend.title)
    legend.get_title().set(fontsize="small", **LITERAL)
    return lines * _SMALL_LINE_POINTS


def _draw_words(ax: Axes, scene: Scene, taken: float) -> None:
    """`taken` is the height above the axes that the legend has."""
    letters = _letters_across(ax)
    small: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", **LITERAL}
    if scene.subtitle:
        subtitle = textwrap.fill(scene.subtitle, letters)
        ax.annotate(
            subtitle, (0, 1), (0, taken + 4), xycoords="axes fraction", va="bottom", **small
        )
        taken += _SMALL_LINE_POINTS * len(subtitle.splitlines())
    title = "\n".join(textwrap.fill(line, int(letters * 0.75)) for line in scene.title.splitlines())
    style: dict[str, Any] = {"fontweight": "bold", "fontsize": "medium", **LITERAL}
    # To find the height by itself, matplotlib measures every tick label at every draw.
    ax.set_title(title, loc="left", y=None if scene.top else 1, pad=taken + 6, **style)
    if scene.caption:
        below: Any = ("axes fraction", ax.xaxis.label)
        caption = textwrap.fill(scene.caption, letters)
        ax.annotate(caption, (0, 0), (0, -6), xycoords=below, va="top", **small)


def draw(scene: Scene, ax: Axes) -> None:
    labelled: dict[str, list[Any]] = {}
    for rank, mark in enumerate(scene.marks):
        artist = draw_mark(ax, mark, scene)
        artist.set_zorder(1 + rank / len(scene.marks))  # later marks lie on top, under the axes
        if mark.label:
            labelled.setdefault(mark.label, []).append(artist)
    ax.spines[["top", "right"]].set_visible(False)
    _draw_axis(ax.xaxis, scene.x)
    _draw_axis(ax.yaxis, scene.y)
    ax.set_xlim(scene.x.low, scene.x.high)
    ax.set_ylim(scene.y.low, scene.y.high)
    _draw_second_axes(ax, scene)
    taken = _draw_legend(ax, scene, labelled) if labelled else 0
    _draw_words(ax, scene, taken)


def figure(
    scenes: Sequence[Scene | None],
    new: Callable[..., Figure] = NotebookFigure,
    columns: int | None = None,
) -> Figure:
    """Panels in lines of `columns`, or two; None leaves a gap. `new` makes the empty figure."""
    columns = columns or min(2, len(scenes))
    lines = math.ceil(len(scenes) / columns)
    width, height = _PANEL_INCHES if scenes[1:] else _LONE_INCHES
    shrink = min(1.0, _WIDEST_INCHES / (width * columns))
    if columns == 1 and lines > 1:  # series one above another
        width = _LONE_INCHES[0]
        height *= 0.65
    tallest = max(0.22 * len(scene.y.ticks) + 1.5 for scene in scenes if scene)
    size = (width * shrink * columns, max(height * shrink, tallest) * lines)
    result = new(figsize=size, layout="constrained")
    for at, scene in enumerate(scenes, start=1):
        if scene:
            draw(scene, result.add_subplot(lines, columns, at))
    return result


def draw_in(scenes: Sequence[Scene], given: Any) -> Figure:
    axes = list(np.ravel(np.array(given, dtype=object)))
    if len(axes) != len(scenes) or not all(isinstance(ax, Axes) for ax in axes):
        raise NbregError(
            f"This plot has {count(len(scenes), 'panel')}. Give `ax` one matplotlib Axes for each."
        )
    for scene, ax in zip(scenes, axes, strict=True):
        draw(scene, ax)
    return cast(Figure, axes[0].figure.figure)


def picture(scenes: Sequence[Scene | None], columns: int | None = None) -> Picture:
    drawn = figure(scenes, columns=columns)
    buffer = io.BytesIO()
    drawn.savefig(buffer, format="png", dpi=_PICTURE_DPI)
    titles = described(scenes)
    return Picture(buffer.getvalue(), titles, width=round(drawn.get_figwidth() * _SCREEN_DPI))
