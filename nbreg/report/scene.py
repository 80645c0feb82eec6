"""A plot as plain values, which matplotlib and the browser both draw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

# Okabe and Ito's colour-blind-safe palette, with a blue light enough for dark themes.
PALETTE = ("#1f83cc", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#a89b00", "#8a6fd1")
BLUE, VERMILION, GREEN, PINK = PALETTE[:4]
GREY = "#7d8794"
INK = "currentColor"
_MARGIN = 0.04


@dataclass(frozen=True, eq=False)
class Mark:
    """What `x` and `y` mean depends on the kind.

    points, rings, line, text: positions. band: from `y` to `y2` along `x`. segments, rects: from (x, y) to
    (x2, y2). squares: the upright side from `y` to `y2`. density: the extent of the image `shades`.
    """

    kind: Literal[
        "points", "rings", "line", "text", "band", "segments", "rects", "squares", "density"
    ]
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
    texts: Sequence[str] = ()
    shades: np.ndarray | None = None  # 0 to 255, bottom line first


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()  # chosen by the renderer when empty

    @classmethod
    def around(cls, label: str, *arrays: np.ndarray | Sequence[float]) -> Axis:
        filled = [np.asarray(array) for array in arrays if len(array)]
        ends = np.array(
            [reduce.reduce(array, axis=None) for array in filled for reduce in (np.fmin, np.fmax)],
            float,
        )
        ends = ends[np.isfinite(ends)]
        low, high = (float(ends.min()), float(ends.max())) if len(ends) else (0.0, 1.0)
        margin = (
            (high - low) * _MARGIN if high - low > 1e-13 * abs(high) else abs(high) * _MARGIN or 1.0
        )
        return cls(label, low - margin, high + margin)

    def share(self, values: np.ndarray) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        return np.asarray((values - np.float64(self.low)) / (self.high - self.low))

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


@dataclass(frozen=True, eq=False)
class Scene:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""


def horizontal(name: str, axis: Axis, height: float) -> Mark:
    """A reference line across the plot."""
    return Mark(
        "line",
        name,
        np.array([axis.low, axis.high]),
        np.full(2, height),
        colour=INK,
        width=1,
        dashed=True,
    )


def vertical(name: str, axis: Axis, place: float) -> Mark:
    return Mark(
        "line",
        name,
        np.full(2, place),
        np.array([axis.low, axis.high]),
        colour=INK,
        width=1,
        dashed=True,
    )
