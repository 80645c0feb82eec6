"""Each kind of mark as matplotlib's artists."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from nbreg.report.scene import CLEAR, INK, Mark, Scene

# Users' names must never be read as mathtext or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_POINTS_PER_PIXEL = 0.8
_PLOT_SHAPE = 0.7  # height over width
_TEXT_GAP = 5  # points
_LETTER_POINTS = 6
_LINE_POINTS = 11
_MARKERS = {
    "circle": "o",
    "square": "s",
    "triangle": "^",
    "triangle_down": "v",
    "diamond": "D",
    "plus": "+",
    "cross": "x",
    "star": (8, 2, 0),
}
_STROKED_SYMBOLS = ("plus", "cross", "star")
# The direction from a point to its text, and the text's alignments.
_ANCHORS = {
    "centre": ((0, 0), "center", "center"),
    "left": ((-1, 0), "right", "center"),
    "right": ((1, 0), "left", "center"),
    "above": ((0, 1), "center", "bottom"),
    "below": ((0, -1), "center", "top"),
}


def _rgba(colour: str, opacity: float = 1.0) -> tuple[float, float, float, float]:
    red, green, blue, own = to_rgba(matplotlib.rcParams["text.color"] if colour == INK else colour)
    return red, green, blue, own * opacity


def _stroke(mark: Mark) -> dict[str, Any]:
    plain = "--" if mark.dashed else "-"
    return {
        "color": _rgba(mark.colour, mark.opacity),
        "linewidth": mark.width * _POINTS_PER_PIXEL,
        "linestyle": (0, tuple(mark.dashes)) if mark.dashes else plain,
    }


def _letter(character: str) -> Path:
    """Its outline, centred, as a marker."""
    outline = TextPath((0, 0), character.replace("$", r"\$"))
    box = outline.get_extents()
    return outline.transformed(Affine2D().translate(-(box.x0 + box.x1) / 2, -(box.y0 + box.y1) / 2))


def _points(ax: Axes, mark: Mark, scene: Scene) -> Any:
    # Given one size and a face, however clear, matplotlib draws a symbol once and stamps it.
    sizes = np.ones(1) if mark.sizes is None else mark.sizes
    radii = mark.width * _POINTS_PER_PIXEL * (sizes[:1] if (sizes == sizes[:1]).all() else sizes)
    colour = _rgba(mark.colour, mark.opacity)
    style: dict[str, Any]
    if mark.symbol in _STROKED_SYMBOLS:
        style = {"color": colour, "linewidths": 1}
    elif mark.kind == "rings":
        style = {"facecolors": [_rgba(CLEAR)], "edgecolors": [colour], "linewidths": 1}
    elif mark.outline:
        style = {"facecolors": [colour], "edgecolors": [_rgba(mark.outline)], "linewidths": 0.8}
    else:
        style = {"color": colour, "linewidths": 0}
    marker: Any = _letter(mark.texts[0]) if mark.texts else _MARKERS[mark.symbol]
    return ax.scatter(mark.x, mark.y, (2 * radii) ** 2, marker=marker, **style)


def _line(ax: Axes, mark: Mark, scene: Scene) -> Any:
    return ax.plot(mark.x, mark.y, **_stroke(mark))[0]


def _band(ax: Axes, mark: Mark, scene: Scene) -> Any:
    colour = _rgba(mark.colour, mark.opacity)
    return ax.fill_between(mark.x, mark.y, np.asarray(mark.y2), color=colour, linewidth=0)


def _ends(mark: Mark) -> np.ndarray:
    return np.array([(mark.x, mark.y), (mark.x2, mark.y2)]).transpose(2, 0, 1)


def _segments(ax: Axes, mark: Mark, scene: Scene) -> Any:
    return ax.add_collection(LineCollection(list(_ends(mark)), **_stroke(mark)), autolim=False)


def _arrows(ax: Axes, mark: Mark, scene: Scene) -> Any:
    head: dict[str, Any] = {"arrowstyle": "->", "mutation_scale": 12, "shrinkA": 0, "shrinkB": 0}
    for start, end in _ends(mark):
        ax.add_patch(FancyArrowPatch(tuple(start), tuple(end), **head, **_stroke(mark)))
    return Line2D([], [], **_stroke(mark))


def _corners(mark: Mark, scene: Scene) -> list[np.ndarray]:
    if mark.y2 is None:
        corners = np.column_stack([mark.x, mark.y])
        gaps = np.flatnonzero(~np.isfinite(corners).all(axis=1))
        pieces = (corners[start + 1 : end] for start, end in pairwise([-1, *gaps, len(corners)]))
        return [piece for piece in pieces if len(piece)]
    right = mark.x2
    if right is None:  # squares
        x_per_y = _PLOT_SHAPE * (scene.x.high - scene.x.low) / (scene.y.high - scene.y.low)
        side = np.abs(mark.y2 - mark.y) * x_per_y
        right = mark.x + np.where(scene.x.share(mark.x) > 0.5, -side, side)  # where there is room
    around = [(mark.x, mark.y), (right, mark.y), (right, mark.y2), (mark.x, mark.y2)]
    return list(np.array(around).transpose(2, 0, 1))


def _shapes(ax: Axes, mark: Mark, scene: Scene) -> Any:
    shapes = PolyCollection(
        _corners(mark, scene),
        facecolors=[_rgba(mark.colour, mark.opacity)],
        edgecolors=[_rgba(mark.outline or mark.colour)],
        linewidths=mark.width * _POINTS_PER_PIXEL,
    )
    return ax.add_collection(shapes, autolim=False)


def _density(ax: Axes, mark: Mark, scene: Scene) -> Any:
    shades = np.asarray(mark.shades)
    image = np.empty((*shades.shape, 4))
    image[...] = _rgba(mark.colour)
    image[..., 3] = shades / 255
    extent = (mark.x[0], mark.x[1], mark.y[0], mark.y[1])
    return ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="nearest")


def _texts(ax: Axes, mark: Mark, scene: Scene) -> Any:
    if mark.anchor == "clear":
        _clear_texts(ax, mark, scene)
    else:
        (across, up), horizontal, vertical = _ANCHORS[mark.anchor]
        for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
            ax.annotate(
                text,
                (x, y),
                (across * _TEXT_GAP, up * _TEXT_GAP),
                textcoords="offset points",
                horizontalalignment=horizontal,
                verticalalignment=vertical,
                color=_rgba(mark.colour, mark.opacity),
                fontsize=matplotlib.rcParams["font.size"] * mark.width / 2,
                **LITERAL,
            )
    return Line2D([], [], linestyle="")


def _clear_texts(ax: Axes, mark: Mark, scene: Scene) -> None:
    """Each text stands beside its point, moved up or down by whole lines until it is clear."""
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi  # in points
    colour = _rgba(mark.colour)
    in_points = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
    taken: list[Bbox] = []
    for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
        side = -1 if scene.x.share(x) > 0.5 else 1
        left = float(scene.x.share(x)) * width
        right = left + side * (2 * _TEXT_GAP + _LETTER_POINTS * len(text))
        middle = float(scene.y.share(y)) * height
        for lift in _LINE_POINTS * np.array([0, 1, -1, 2, -2, 3, -3]):
            bottom = middle + lift - _LINE_POINTS / 2
            box = Bbox([[min(left, right), bottom], [max(left, right), bottom + _LINE_POINTS]])
            if box.y0 > 0 and box.y1 < height and not box.count_overlaps(taken):
                break
        else:
            lift = 0
        taken.append(box)
        # An annotation's own arrow is far slower to draw than this line.
        from_point = in_points + ScaledTranslation(x, y, cast(Any, ax.transData))
        across = side * np.array([0.4, 1.8]) * _TEXT_GAP
        leader = Line2D(across, lift * np.array([0.2, 0.9]), color=colour, linewidth=0.5)
        leader.set(transform=from_point, clip_on=False, zorder=3)
        ax.add_artist(leader)
        ax.annotate(
            text,
            (x, y),
            (side * 2 * _TEXT_GAP, lift),
            textcoords="offset points",
            horizontalalignment="right" if side < 0 else "left",
            verticalalignment="center",
            color=colour,
            fontsize="small",
            **LITERAL,
        )


_ARTISTS = {
    "points": _points,
    "rings": _points,
    "line": _line,
    "band": _band,
    "segments": _segments,
    "arrows": _arrows,
    "rects": _shapes,
    "squares": _shapes,
    "polygon": _shapes,
    "density": _density,
    "text": _texts,
}


def draw_mark(ax: Axes, mark: Mark, scene: Scene) -> Any:
    """Returns the artist that stands for the mark in a legend."""
    return _ARTISTS[mark.kind](ax, mark, scene)
