"""A fit's rows as marks: points, or a density when there are too many to tell apart."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.loess import loess
from nbreg.language.coercion import as_factor, grouping
from nbreg.language.syntax import Node
from nbreg.language.values import Factor
from nbreg.model.fitting import Model
from nbreg.report.scene import GREEN, GREY, INK, PALETTE, Axis, Mark

MOST_POINTS = 5000
_EXTREME_POINTS = 400
_CELLS_ACROSS, _CELLS_UP = 160, 100
_CURVE_POINTS = 80
_RUN = 65_536


@dataclass(frozen=True, eq=False)
class Cloud:
    """`rows` are positions in the data. `groups` colours the points and `weights` sizes them."""

    x: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    groups: Factor | None = None
    weights: np.ndarray | None = None

    @property
    def dense(self) -> bool:
        return len(self.x) > MOST_POINTS

    @property
    def caption(self) -> str:
        if self.dense:
            return f"All {len(self.x):,} rows are drawn as a density, with the most isolated as points."
        return "" if self.weights is None else "A point's area shows its weight."

    def only(self, kept: np.ndarray) -> Cloud:
        if kept.all():
            return self
        weights = None if self.weights is None else self.weights[kept]
        return Cloud(
            self.x[kept],
            self.y[kept],
            self.rows[kept],
            self.groups and self.groups.take(kept),
            weights,
        )

    def _density(self, across: Axis, up: Axis) -> tuple[Mark, np.ndarray]:
        cells = np.empty(len(self.x), dtype=np.intp)
        for start in range(0, len(cells), _RUN):  # short runs stay in the cache
            run = slice(start, start + _RUN)
            cells[run] = (up.share(self.y[run]) * _CELLS_UP).astype(np.intp) * _CELLS_ACROSS
            cells[run] += (across.share(self.x[run]) * _CELLS_ACROSS).astype(np.intp)
        counts = np.bincount(cells, minlength=_CELLS_ACROSS * _CELLS_UP)
        shades = np.where(counts, 50 + 205 * np.log1p(counts) / np.log1p(counts.max()), 0).astype(
            np.uint8
        )
        extent = np.array([across.low, across.high]), np.array([up.low, up.high])
        image = Mark("density", "density", *extent, shades=shades.reshape(_CELLS_UP, _CELLS_ACROSS))
        return image, np.flatnonzero(_loneliest(counts.reshape(_CELLS_UP, _CELLS_ACROSS))[cells])

    def marks(self, across: Axis, up: Axis) -> list[Mark]:
        marks, shown = [], np.arange(min(len(self.x), MOST_POINTS))
        if self.dense:
            image, shown = self._density(across, up)
            marks.append(image)
        radius, opacity = (
            (3.4, 0.75) if len(self.x) <= 250 else (2.8, 0.6) if len(self.x) <= 1500 else (2, 0.5)
        )
        sizes = (
            None
            if self.weights is None
            else np.clip(np.sqrt(self.weights[shown] / self.weights.mean()), 0.4, 4)
        )
        parts = [(np.ones(len(shown), dtype=bool), GREY, "")]
        if self.groups is not None:
            codes = self.groups.codes[shown]
            parts = [
                (codes == at, PALETTE[at], level) for at, level in enumerate(self.groups.levels)
            ]
            parts += [(codes < 0, GREY, "missing")] * bool((codes < 0).any())
        for part, colour, label in parts:
            own = shown[part]
            points = Mark(
                "points",
                "points",
                self.x[own],
                self.y[own],
                colour=colour,
                label=label,
                rows=self.rows[own],
            )
            marks.append(
                replace(
                    points,
                    width=radius,
                    opacity=opacity,
                    sizes=None if sizes is None else sizes[part],
                )
            )
        return marks

    def smooth(self, label: str = "") -> Mark:
        grid = np.linspace(self.x.min(), self.x.max(), _CURVE_POINTS)
        heights = loess(self.x, self.y, grid)
        known = np.isfinite(heights)
        return Mark(
            "line",
            "loess",
            grid[known],
            heights[known],
            colour=GREEN if self.groups is None else INK,
            label=label,
        )


def _loneliest(counts: np.ndarray) -> np.ndarray:
    """The cells with the fewest neighbours that together hold a few hundred rows."""
    padded = np.pad(counts, 2)
    up, across = counts.shape
    crowd = sum(padded[i : i + up, j : j + across] for i in range(5) for j in range(5))
    order, chosen = np.argsort(crowd, axis=None, kind="stable"), np.zeros(counts.size, dtype=bool)
    chosen[order[np.cumsum(counts.ravel()[order]) <= _EXTREME_POINTS]] = True
    return chosen


def colour_groups(model: Model, colour: Node | None) -> Factor | None:
    """For each row of the sample."""
    if colour is None:
        return None
    groups = grouping(model.sample.value(colour)).without_unused()
    if len(groups.keys) > len(PALETTE):
        raise NbregError(
            f"`{colour.text}` has {len(groups.keys):,} values, and colours can tell {len(PALETTE)} apart."
            f" Choose another variable, or bin it: `cut({colour.text}, 3)`."
        )
    return as_factor(groups)


def extreme_labels(model: Model, cloud: Cloud, extremeness: np.ndarray) -> Mark:
    """The labels of the three most extreme rows."""
    top = np.argpartition(-extremeness, min(3, len(extremeness)) - 1)[:3]
    labels = [str(label)[:24] for label in model.sample.frame.index[cloud.rows[top]]]
    return Mark("text", "labels", cloud.x[top], cloud.y[top], colour=INK, texts=labels)
