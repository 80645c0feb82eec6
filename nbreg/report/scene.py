"""A plot as plain values, which matplotlib and the browser both draw."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

# Okabe and Ito's colour-blind-safe palette, with a blue light enough for dark themes.
PALETTE = ("#1f83cc", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#a89b00", "#8a6fd1")
BLUE, VERMILION, GREEN, PINK = PALETTE[:4]
GREY = "#7d8794"
INK = "currentColor"
CLEAR = "none"
_MARGIN = 0.04

Kind: TypeAlias = Literal[
    "points", "rings", "line", "text", "band", "segments", "arrows", "rects", "squares", "polygon",
    "density",
]  # fmt: skip
Symbol: TypeAlias = Literal[
    "circle", "square", "triangle", "triangle_down", "diamond", "plus", "cross", "star"
]
Anchor: TypeAlias = Literal["clear", "centre", "left", "right", "above", "below"]


@dataclass(frozen=True, eq=False)
class Mark:
    """What `x` and `y` mean depends on the kind.

    points, rings, line, text, polygon: positions. band: from `y` to `y2` along `x`. segments,
    arrows, rects: from (x, y) to (x2, y2). squares: the upright side from `y` to `y2`. density:
    the extent of the image `shades`. NaN breaks a line, and parts one polygon from the next. Marks
    with one `label` share an entry in the legend.
    """

    kind: Kind
    name: str
    x: np.ndarray
    y: np.ndarray
    x2: np.ndarray | None = None
    y2: np.ndarray | None = None
    colour: str = GREY
    label: str = ""  # in the legend
    width: float = 2.0  # of a stroke, or the radius of a point, in pixels
    opacity: float = 1.0
    dashed: bool = False
    sizes: np.ndarray | None = None  # of each point, as a multiple of `width`
    rows: np.ndarray | None = None  # each point's position in the data
    texts: Sequence[str] = ()  # for points, one character that serves as their symbol
    shades: np.ndarray | None = None  # 0 to 255, bottom line first
    # The rest is for scripts' plots, which matplotlib alone draws.
    dashes: Sequence[float] = ()  # lengths of strokes and gaps, as multiples of `width`
    symbol: Symbol = "circle"
    outline: str = ""  # the colour around a filled shape, if not its own
    anchor: Anchor = "clear"  # where a text stands; "clear" is beside its point, clear of others
    endless: bool = False  # a straight line that crosses the plot, whatever the limits


def _finite_ends(values: np.ndarray) -> list[float]:
    ends = [float(values.min()), float(values.max())]
    if np.isfinite(ends).all():
        return ends
    finite = values[np.isfinite(values)]
    return [float(finite.min()), float(finite.max())] if len(finite) else []


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()  # chosen by the renderer when empty
    bare: bool = False  # with no ticks at all
    hidden: bool = False  # with no line, and only the names of its ticks
    given: bool = False  # the limits are chosen, so a live plot must not hold earlier ones

    @classmethod
    def around(cls, label: str, *arrays: np.ndarray | Sequence[float]) -> Axis:
        """An axis that holds every finite value, with a margin."""
        filled = [np.asarray(array, dtype=float) for array in arrays if len(array)]
        ends = [end for array in filled for end in _finite_ends(array)]
        low = min(ends, default=0.0)
        high = max(ends, default=1.0)
        if high - low > 1e-13 * abs(high):
            margin = (high - low) * _MARGIN
        else:
            margin = abs(high) * _MARGIN or 1.0
        return cls(label, low - margin, high + margin)

    def share(self, values: np.ndarray) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        return np.asarray((values - np.float64(self.low)) / (self.high - self.low))

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


@dataclass(frozen=True)
class Legend:
    # "above", "outside" (on the right), "best", a side or corner such as "upper left", or the point
    # at which its top left corner goes.
    place: str | tuple[float, float] = "above"
    title: str = ""
    columns: int = 1


@dataclass(frozen=True, eq=False)
class Scene:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""
    subtitle: str = ""
    legend: Legend = Legend()
    top: Axis | None = None  # second axes, which have their own limits
    right: Axis | None = None
    shape: float | None = None  # the plot's height over its width, where that is fixed

    @property
    def description(self) -> str:
        return self.title or " against ".join(filter(None, [self.y.label, self.x.label]))


def described(scenes: Iterable[Scene | None]) -> str:
    """For those who can't see the picture."""
    distinct = dict.fromkeys(scene.description for scene in scenes if scene)
    return "; ".join(filter(None, distinct)) or "a plot"


def _reference(name: str, x: Sequence[float], y: Sequence[float]) -> Mark:
    ends = np.array([x, y], dtype=float)
    return Mark("line", name, ends[0], ends[1], colour=INK, width=1, dashed=True, endless=True)


def horizontal(name: str, axis: Axis, height: float) -> Mark:
    """A reference line across the plot."""
    return _reference(name, [axis.low, axis.high], [height, height])


def vertical(name: str, axis: Axis, place: float) -> Mark:
    return _reference(name, [place, place], [axis.low, axis.high])
