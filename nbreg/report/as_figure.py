"""Scenes drawn by matplotlib, with no change to any global style."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image

from nbreg.errors import NbregError, count
from nbreg.report.figure_axes import draw_axes, paint_axes
from nbreg.report.figure_marks import LITERAL, draw_mark
from nbreg.report.page import Picture
from nbreg.report.scene import Scene, described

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
_EDGE_POINTS = 4  # around each panel of a picture
_LEAST_SHARE = 0.3  # of a picture's width or height, that its plots keep however long the words


class NotebookFigure(Figure):
    """Displays itself, whether or not a matplotlib backend is active."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


_renderer = lru_cache(maxsize=4)(RendererAgg)


class _Canvas(FigureCanvasAgg):
    """Pictures of one size share a renderer, which remembers the size of each text."""

    def get_renderer(self) -> RendererAgg:
        return _renderer(*self.get_width_height(), self.figure.dpi)


def _letters_across(ax: Axes) -> int:
    """Of small type. A subplot's own width is not known until the figure is laid out."""
    cell = ax.get_subplotspec()
    if cell is None:
        inches = ax.bbox.width / ax.figure.dpi
    else:
        share = len(cell.colspan) / cell.get_geometry()[1]
        inches = share * ax.figure.bbox.width / ax.figure.dpi - _AXIS_INCHES
    return max(20, int(inches * _LETTERS_PER_INCH))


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
        where["borderaxespad"] = 3.5 if scene.right else 0.5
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


def _draw_words(ax: Axes, scene: Scene, taken: float, x_label: Artist) -> Text:
    """Returns the title. `taken` is the height above the axes that is in use."""
    letters = _letters_across(ax)
    small: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", **LITERAL}
    if scene.subtitle:
        subtitle = textwrap.fill(scene.subtitle, letters)
        ax.annotate(
            subtitle, (0, 1), (0, taken + 4), xycoords="axes fraction", va="bottom", **small
        )
        taken += _SMALL_LINE_POINTS * len(subtitle.splitlines())
    title = "\n".join(
        textwrap.fill(line.strip(), int(letters * 0.75)) for line in scene.title.splitlines()
    )
    style: dict[str, Any] = {"fontweight": "bold", "fontsize": "medium", **LITERAL}
    # Without `y`, matplotlib measures every tick label at every draw.
    heading = ax.set_title(title, loc="left", y=1, pad=taken + 6, **style)
    if scene.caption:
        below: Any = ("axes fraction", x_label)
        caption = textwrap.fill(scene.caption, letters)
        ax.annotate(caption, (0, 0), (0, -6), xycoords=below, va="top", **small)
    return heading


def _draw_marks(scene: Scene, ax: Axes) -> float:
    """With their legend. Returns the height that it takes above the axes, in points."""
    ax.set_xlim(scene.x.low, scene.x.high)
    ax.set_ylim(scene.y.low, scene.y.high)
    labelled: dict[str, list[Any]] = {}
    for rank, mark in enumerate(scene.marks):
        artist = draw_mark(ax, mark, scene)
        artist.set_zorder(1 + rank / len(scene.marks))  # later marks lie on top, under the axes
        if mark.label:
            labelled.setdefault(mark.label, []).append(artist)
    return _draw_legend(ax, scene, labelled) if labelled else 0


def draw(scene: Scene, ax: Axes) -> None:
    if scene.shape:
        ax.set_box_aspect(scene.shape)
    draw_axes(ax, scene)
    taken = _draw_marks(scene, ax) + (3 * _SMALL_LINE_POINTS if scene.top else 0)
    _draw_words(ax, scene, taken, ax.xaxis.label)


def _grid(scenes: Sequence[Scene | None], columns: int | None) -> tuple[int, int]:
    columns = columns or min(2, len(scenes))
    return math.ceil(len(scenes) / columns), columns


def _inches(scenes: Sequence[Scene | None], lines: int, columns: int) -> tuple[float, float]:
    width, height = _PANEL_INCHES if scenes[1:] else _LONE_INCHES
    shrink = min(1.0, _WIDEST_INCHES / (width * columns))
    if columns == 1 and lines > 1:  # series one above another
        width = _LONE_INCHES[0]
        height *= 0.65
    tallest = max((0.22 * len(each.y.ticks) + 1.5) / scenes.count(each) for each in scenes if each)
    return width * shrink * columns, max(height * shrink, tallest) * lines


def figure(
    scenes: Sequence[Scene | None],
    new: Callable[..., Figure] = NotebookFigure,
    columns: int | None = None,
) -> Figure:
    """Panels in lines of `columns`, or two; None leaves a gap. `new` makes the empty figure."""
    lines, columns = _grid(scenes, columns)
    result = new(figsize=_inches(scenes, lines, columns), layout="constrained")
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


def _overhang(ax: Axes, scene: Scene, title: Text) -> np.ndarray:
    """How far a panel's words reach beyond its plot: (left, right) and (up, down), in pixels."""
    boxes = [text.get_window_extent() for text in [title, *ax.texts] if text.get_text()]
    if (legend := ax.get_legend()) and scene.legend.place != "best":
        boxes.append(legend.get_window_extent())
    whole = Bbox.union([ax.bbox, *boxes])
    inner = ax.bbox
    reach = [[inner.x0 - whole.x0, whole.x1 - inner.x1], [whole.y1 - inner.y1, inner.y0 - whole.y0]]
    return np.asarray(np.add(reach, _EDGE_POINTS * ax.figure.dpi / 72))


def _tracks(sizes: Sequence[float], spans: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Where each panel's plot starts and ends along one side of the figure, from 0 to 1.

    `spans` has each panel's first and last track, and `margins` the room that it needs before and
    after. A track's margins are the widest of its panels', and the plots share the rest by `sizes`.
    """
    room = np.zeros((len(sizes), 2))
    for end in (0, 1):
        np.maximum.at(room[:, end], spans[:, end], margins[:, end])
    room *= min(1, (1 - _LEAST_SHARE) / room.sum())
    plots = np.array(sizes) / sum(sizes) * (1 - room.sum())
    edges = np.column_stack([room[:, 0], plots, room[:, 1]]).cumsum().reshape(-1, 3)
    return np.asarray(edges[spans, [0, 1]])


def painted(
    scenes: Sequence[Scene | None],
    columns: int | None = None,
    widths: Sequence[float] = (),
    heights: Sequence[float] = (),
    inches: tuple[float, float] | None = None,
) -> Figure:
    """As `figure`, for a picture or a file. A scene that stands in several cells spans them."""
    lines, columns = _grid(scenes, columns)
    result = Figure(inches or _inches(scenes, lines, columns), _PICTURE_DPI)
    result.set_layout_engine("none")
    _Canvas(result)
    cells: dict[Scene, list[tuple[int, int]]] = {}
    for at, scene in enumerate(scenes):
        if scene:
            cells.setdefault(scene, []).append(divmod(at, columns)[::-1])
    # By panel, then across or down, then first or last.
    spans = np.array([np.transpose([np.min(own, 0), np.max(own, 0)]) for own in cells.values()])

    def boxes(pixels: np.ndarray) -> list[tuple[float, float, float, float]]:
        margins = pixels / np.reshape(result.bbox.size, (2, 1))
        across = _tracks(widths or [1] * columns, spans[:, 0], margins[:, 0])
        down = _tracks(heights or [1] * lines, spans[:, 1], margins[:, 1])
        return [
            (x[0], 1 - y[1], x[1] - x[0], y[1] - y[0]) for x, y in zip(across, down, strict=True)
        ]

    usual = np.broadcast_to(_AXIS_INCHES * _PICTURE_DPI / 2, spans.shape)
    needed = []
    for scene, box in zip(cells, boxes(usual), strict=True):
        ax = result.add_axes(box, box_aspect=scene.shape)
        ax.apply_aspect()  # so that the ticks suit its true size
        x_label, taken = paint_axes(ax, scene)
        title = _draw_words(ax, scene, taken + _draw_marks(scene, ax), x_label)
        needed.append(_overhang(ax, scene, title))
    for ax, box in zip(result.axes, boxes(np.array(needed)), strict=True):
        ax.set_position(box)
    return result


def picture(
    scenes: Sequence[Scene | None],
    columns: int | None = None,
    widths: Sequence[float] = (),
    heights: Sequence[float] = (),
) -> Picture:
    drawn = painted(scenes, columns, widths, heights)
    canvas: Any = drawn.canvas
    canvas.draw()
    buffer = io.BytesIO()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.save(buffer, "png", compress_level=3)
    titles = described(scenes)
    return Picture(buffer.getvalue(), titles, width=round(drawn.get_figwidth() * _SCREEN_DPI))
