"""A fit's rows as marks: points, or a density when there are too many to tell apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from nbreg.errors import row_name
from nbreg.estimate.smoothers import loess
from nbreg.plots.colours import Colours
from nbreg.report.scene import BLUE, GREEN, GREY, INK, Axis, Mark, Scene

MOST_POINTS = 5000
_ISOLATED_POINTS = 400
_CELLS_ACROSS = 160
_CELLS_UP = 100
_CURVE_POINTS = 80
_RUN = 32_768
_LABELLED = 3
_LONGEST_LABEL = 24
_SMOOTHER = "The loess curve is a local average of the points."


@dataclass(frozen=True, eq=False)
class Cloud:
    """`rows` are positions in the data. `weights` size the points."""

    x: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    colours: Colours | None = None
    weights: np.ndarray | None = None

    @property
    def dense(self) -> bool:
        return len(self.x) > MOST_POINTS

    @property
    def caption(self) -> str:
        if self.dense:
            return f"All {len(self.x):,} rows are drawn as a density, the most isolated as points."
        return "" if self.weights is None else "A point's area shows its weight."

    def only(self, kept: np.ndarray) -> Cloud:
        if kept.all():
            return self
        colours = None if self.colours is None else self.colours.take(kept)
        weights = None if self.weights is None else self.weights[kept]
        return Cloud(self.x[kept], self.y[kept], self.rows[kept], colours, weights)

    def within(self, left: float, right: float, bottom: float, top: float) -> Cloud:
        return self.only(
            (self.x >= left) & (self.x <= right) & (self.y >= bottom) & (self.y <= top)
        )

    def marks(self, across: Axis, up: Axis) -> list[Mark]:
        if not self.dense:
            return list(self._points(np.arange(len(self.x))))
        cells = self._cells(across, up)
        counts = _counts(cells)
        extent = np.array([across.low, across.high]), np.array([up.low, up.high])
        if self.colours is None:
            layers = [(GREY, _shades(counts, counts.max()))]
        else:
            # Each cell takes the colour that most of its rows have.
            parts = list(self._parts(slice(None)))
            winners = np.argmax([_counts(cells[part]) for part, _, _ in parts], axis=0)
            layers = [
                (colour, _shades(np.where(winners == at, counts, 0), counts.max()))
                for at, (_, colour, _) in enumerate(parts)
            ]
        images = [Mark("density", "density", *extent, colour=c, shades=s) for c, s in layers]
        return [*images, *self._points(np.flatnonzero(_loneliest(counts)[cells]))]

    def rings(self, name: str, label: str, colour: str) -> Mark:
        """For rows that are in the data but not in the fit."""
        shown = slice(None, None, 1 + len(self.x) // MOST_POINTS)
        x, y, rows = self.x[shown], self.y[shown], self.rows[shown]
        return Mark("rings", name, x, y, colour=colour, label=label, width=3.5, rows=rows)

    @property
    def line_colour(self) -> str:
        """For a fitted line. Among coloured points, blue would stand for one group."""
        return BLUE if self.colours is None else INK

    def smooth(self) -> Mark:
        grid = np.linspace(self.x.min(), self.x.max(), _CURVE_POINTS)
        heights = loess(self.x, self.y, grid)
        known = np.isfinite(heights)
        colour = GREEN if self.colours is None else GREY
        return Mark("line", "loess", grid[known], heights[known], colour=colour, label="loess")

    def labels(self, extremeness: np.ndarray, index: pd.Index) -> Mark:
        """Names the most extreme rows, so that typing the name picks the row."""
        top = np.argsort(-extremeness, kind="stable")[:_LABELLED]
        names = (row_name(index, row).removesuffix(" 00:00:00") for row in self.rows[top])
        texts = [name[:_LONGEST_LABEL] for name in names]
        return Mark("text", "labels", self.x[top], self.y[top], colour=INK, texts=texts)

    def _cells(self, across: Axis, up: Axis) -> np.ndarray:
        cells = np.empty(len(self.x), dtype=np.intp)
        for start in range(0, len(cells), _RUN):  # short runs stay in the cache
            run = slice(start, start + _RUN)
            line = _steps(self.y[run], up, _CELLS_UP)
            cells[run] = line * _CELLS_ACROSS + _steps(self.x[run], across, _CELLS_ACROSS)
        return cells

    def _parts(self, shown: np.ndarray | slice) -> Iterator[tuple[np.ndarray | slice, str, str]]:
        """Which of the rows `shown` have each colour, with that colour and its label."""
        if self.colours is None:
            yield slice(None), GREY, ""
            return
        codes = self.colours.codes[shown]
        sizes = np.bincount(self.colours.codes + 1)[1:]
        for code in np.flatnonzero(sizes):
            yield codes == code, self.colours.palette[code], self.colours.labels[code]
        if (codes < 0).any():
            yield codes < 0, GREY, "missing"

    def _points(self, shown: np.ndarray) -> Iterator[Mark]:
        radius, opacity = _point_style(len(self.x))
        for part, colour, label in self._parts(shown):
            own = shown[part]
            sizes = None
            if self.weights is not None:
                sizes = np.clip(np.sqrt(self.weights[own] / self.weights.mean()), 0.4, 4)
            yield Mark(
                "points",
                "points",
                self.x[own],
                self.y[own],
                colour=colour,
                label=label,
                width=radius,
                opacity=opacity,
                sizes=sizes,
                rows=self.rows[own],
            )


@dataclass(frozen=True, eq=False)
class RowScene(Scene):
    """A scene that knows where every row lies, drawn or not, so that a brush can find them."""

    cloud: Cloud = field(kw_only=True)


def row_scene(
    title: str, cloud: Cloud, across: Axis, up: Axis, marks: Sequence[Mark], caption: str = ""
) -> RowScene:
    """`marks` lie over the cloud."""
    drawn = {mark.name for mark in marks}
    if "labels" in drawn:  # they need room beside the extreme rows
        up = replace(up, high=up.at(1.08))
    smoother = _SMOOTHER if "loess" in drawn else ""
    caption = " ".join(filter(None, [caption, smoother, cloud.caption]))
    return RowScene(title, across, up, [*cloud.marks(across, up), *marks], caption, cloud=cloud)


def _point_style(rows: int) -> tuple[float, float]:
    """The radius and the opacity."""
    if rows <= 250:
        return 3.4, 0.75
    return (2.8, 0.6) if rows <= 1500 else (2, 0.5)


def _steps(values: np.ndarray, axis: Axis, steps: int) -> np.ndarray:
    scaled = np.subtract(values, axis.low, dtype=float)
    scaled *= steps / (axis.high - axis.low)
    return np.asarray(scaled.astype(np.int32))


def _counts(cells: np.ndarray) -> np.ndarray:
    counts = np.bincount(cells, minlength=_CELLS_UP * _CELLS_ACROSS)
    return counts.reshape(_CELLS_UP, _CELLS_ACROSS)


def _shades(counts: np.ndarray, most: int) -> np.ndarray:
    """On a log scale, from faint for one row to solid for the fullest cell."""
    return np.where(counts, 50 + 205 * np.log1p(counts) / np.log1p(most), 0).astype(np.uint8)


def _loneliest(counts: np.ndarray) -> np.ndarray:
    """The cells with the fewest neighbours that together hold a few hundred rows."""
    padded = np.pad(counts, 2)
    lines = sum(padded[at : at + _CELLS_UP] for at in range(5))
    crowd = sum(np.asarray(lines)[:, at : at + _CELLS_ACROSS] for at in range(5))
    filled = np.flatnonzero(counts)
    order = filled[np.argsort(np.ravel(crowd)[filled], kind="stable")]
    chosen = np.zeros(counts.size, dtype=bool)
    chosen[order[np.cumsum(counts.ravel()[order]) <= _ISOLATED_POINTS]] = True
    return chosen
