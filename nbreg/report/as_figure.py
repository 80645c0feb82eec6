"""Scenes drawn by matplotlib, with no change to any global style."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from nbreg.errors import NbregError, count
from nbreg.report.page import Picture
from nbreg.report.scene import INK, Mark, Scene

_PANEL_INCHES = (5.2, 4.0)
_LONE_INCHES = (6.6, 4.5)
_CAPTION_LETTERS_PER_INCH = 12.5
_POINTS_PER_PIXEL = 0.8
_PICTURE_DPI = 120
_SCREEN_DPI = 96
_TEXT_GAP = 5  # points
_LETTER_POINTS = 6
_LINE_POINTS = 11
_TICK_LETTERS = 32
_LETTERS_ACROSS = 60
_MANY_TICKS = 16
# Users' names must never be read as mathtext or TeX.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookFigure(Figure):
    """Displays itself, whether or not a matplotlib backend is active."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def _boxes(mark: Mark, scene: Scene) -> np.ndarray:
    assert mark.y2 is not None
    right = mark.x2
    if right is None:  # squares, on a plot of about this shape
        right = mark.x + np.abs(mark.y2 - mark.y) * 0.7 * (scene.x.high - scene.x.low) / (
            scene.y.high - scene.y.low
        )
    corners = [(mark.x, mark.y), (right, mark.y), (right, mark.y2), (mark.x, mark.y2)]
    return np.array(corners).transpose(2, 0, 1)


def _draw_mark(ax: Axes, mark: Mark, scene: Scene) -> Any:
    colour = matplotlib.rcParams["text.color"] if mark.colour == INK else mark.colour
    width = mark.width * _POINTS_PER_PIXEL
    stroke: dict[str, Any] = {"color": colour, "alpha": mark.opacity, "linewidth": width}
    stroke["linestyle"] = "--" if mark.dashed else "-"
    area = (2 * width * (1 if mark.sizes is None else mark.sizes)) ** 2
    match mark.kind:
        case "points":
            return ax.scatter(mark.x, mark.y, area, color=colour, alpha=mark.opacity, linewidths=0)
        case "rings":
            return ax.scatter(mark.x, mark.y, area, facecolors="none", edgecolors=colour, zorder=3)
        case "line":
            return ax.plot(mark.x, mark.y, **stroke)[0]
        case "band":
            return ax.fill_between(
                mark.x, mark.y, np.asarray(mark.y2), color=colour, alpha=mark.opacity, linewidth=0
            )
        case "segments":
            ends = np.array([(mark.x, mark.y), (mark.x2, mark.y2)]).transpose(2, 0, 1)
            return ax.add_collection(LineCollection(list(ends), **stroke))
        case "rects" | "squares":
            fill = to_rgba(colour, mark.opacity)
            boxes = PolyCollection(
                list(_boxes(mark, scene)), facecolors=fill, edgecolors=colour, linewidths=width
            )
            return ax.add_collection(boxes)
        case "density":
            image = np.empty((*np.shape(np.asarray(mark.shades)), 4))
            image[...] = to_rgba(colour)
            image[..., 3] = np.asarray(mark.shades) / 255
            extent = (mark.x[0], mark.x[1], mark.y[0], mark.y[1])
            return ax.imshow(
                image, origin="lower", extent=extent, aspect="auto", interpolation="nearest"
            )
    _draw_texts(ax, mark, scene, colour)
    return None


def _draw_texts(ax: Axes, mark: Mark, scene: Scene, colour: str) -> None:
    """Each text stands beside its point, moved up or down by whole lines until it is clear."""
    width, height = ax.bbox.size * 72 / ax.figure.dpi  # in points
    taken: list[Bbox] = []
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        side = -1 if scene.x.share(x) > 0.5 else 1
        left = float(scene.x.share(x)) * width
        right = left + side * (_TEXT_GAP + _LETTER_POINTS * len(text))
        middle = float(scene.y.share(y)) * height
        for lift in _LINE_POINTS * np.array([0, 1, -1, 2, -2, 3, -3]):
            bottom = middle + lift - _LINE_POINTS / 2
            box = Bbox([[min(left, right), bottom], [max(left, right), bottom + _LINE_POINTS]])
            if box.y0 > 0 and box.y1 < height and not box.count_overlaps(taken):
                break
        else:
            lift = 0
        taken.append(box)
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 0}
        ax.annotate(
            text,
            (x, y),
            (side * _TEXT_GAP * (2 if lift else 1), lift),
            textcoords="offset points",
            horizontalalignment="right" if side < 0 else "left",
            verticalalignment="center",
            arrowprops=leader if lift else None,
            color=colour,
            fontsize="small",
            **_LITERAL,
        )


def _name_ticks(side: matplotlib.axis.Axis, ticks: Sequence[tuple[float, str]]) -> None:
    """Long names wrap, and crowded ones along the bottom slant."""
    places, names = zip(*ticks, strict=True)
    style: dict[str, Any] = dict(_LITERAL)
    if len(names) > _MANY_TICKS:
        style["fontsize"] = "small"
    if isinstance(side, XAxis) and len(names) * max(map(len, names)) > _LETTERS_ACROSS:
        style |= {"rotation": 60 if len(names) > _MANY_TICKS else 35, "ha": "right"}
        style["rotation_mode"] = "anchor"
    side.set_ticks(places, [textwrap.fill(name, _TICK_LETTERS) for name in names], **style)


def draw(scene: Scene, ax: Axes) -> None:
    drawn = [(_draw_mark(ax, mark, scene), mark.label) for mark in scene.marks]
    ax.set_xlim(scene.x.low, scene.x.high)
    ax.set_ylim(scene.y.low, scene.y.high)
    ax.set_title(scene.title, loc="left", fontweight="bold", fontsize="medium", **_LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    for axis, side in ((scene.x, ax.xaxis), (scene.y, ax.yaxis)):
        side.set_label_text(axis.label, **_LITERAL)
        if axis.ticks:
            _name_ticks(side, axis.ticks)
    if labelled := [(artist, label) for artist, label in drawn if label]:
        # The labels are set afterwards, because `legend` drops any that starts with an underscore.
        legend = ax.legend(
            [artist for artist, _ in labelled], ["-"] * len(labelled), fontsize="small"
        )
        for text, (_, label) in zip(legend.get_texts(), labelled, strict=True):
            text.set(text=label, **_LITERAL)
    if scene.caption:
        inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
        caption = textwrap.fill(scene.caption, max(30, int(inches * _CAPTION_LETTERS_PER_INCH)))
        below: dict[str, Any] = {
            "xycoords": ("axes fraction", ax.xaxis.label),
            "textcoords": "offset points",
        }
        ax.annotate(caption, (0, 0), (0, -6), va="top", fontsize="small", **below, **_LITERAL)


def figure(scenes: Sequence[Scene], new: Callable[..., Figure] = NotebookFigure) -> Figure:
    """Two panels to a line. `new` makes the empty figure."""
    columns, lines = min(2, len(scenes)), (len(scenes) + 1) // 2
    width, height = _PANEL_INCHES if scenes[1:] else _LONE_INCHES
    tallest = max(0.22 * len(scene.y.ticks) + 1.5 for scene in scenes)
    result = new(figsize=(width * columns, max(height, tallest) * lines), layout="constrained")
    for at, scene in enumerate(scenes, start=1):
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


def picture(scenes: Sequence[Scene]) -> Picture:
    drawn = figure(scenes)
    buffer = io.BytesIO()
    drawn.savefig(buffer, format="png", dpi=_PICTURE_DPI)
    titles = "; ".join(scene.title for scene in scenes)
    return Picture(buffer.getvalue(), titles, width=round(drawn.get_figwidth() * _SCREEN_DPI))
