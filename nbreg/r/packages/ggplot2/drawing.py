"""A ggplot as Scenes: one for each facet, with the legend on the last."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, listing
from nbreg.language.syntax import String
from nbreg.r.graphics.device import MOST_PANELS, Sheet, in_place_of, shape_of, show_sheet
from nbreg.r.graphics.lacking import Undrawn, left_out
from nbreg.r.graphics.look import alike, pass_over, turned
from nbreg.r.graphics.saving import Target, inches
from nbreg.r.packages.ggplot2 import layers
from nbreg.r.packages.ggplot2.geoms import MARKS, Part
from nbreg.r.packages.ggplot2.grammar import (
    ALONG,
    JUSTIFICATIONS,
    STYLES,
    Ggplot,
    LastPlot,
    Layer,
    Settings,
)
from nbreg.r.packages.ggplot2.layers import FACET, TO_THE_EDGE, Evaluated, computed, scale_name
from nbreg.r.packages.ggplot2.orientation import upright
from nbreg.r.packages.ggplot2.scales import Scale, fixed_styles
from nbreg.r.packages.ggplot2.statistics import Setting
from nbreg.report.scene import Axis, Legend, Mark, Scene
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.values import Value

_MOST_KEYS = 20
_MOST_GROUPS = 2_000
_COMPUTED_LABELS = {
    "histogram": {"y": "count"},
    "bar": {"y": "count"},
    "density": {"y": "density"},
    "qq": {"x": "theoretical", "y": "sample"},
}
_JOINED = (
    "line",
    "path",
    "step",
    "smooth",
    "ribbon",
    "area",
    "density",
    "boxplot",
    "function",
    "qq_line",
)


def _default_label(name: str, evaluated: list[Evaluated]) -> str:
    for each in evaluated:
        if name in each.mapped and isinstance(each.mapped[name].node, String):
            return ""  # a constant, which only names a line
        if name in each.mapped:
            written = computed(each.mapped[name]) or each.mapped[name]
            return written.text.replace("..", "").strip("`")
        if name in _COMPUTED_LABELS.get(each.layer.geom, {}):
            return _COMPUTED_LABELS[each.layer.geom][name]
    return ""


def _scales(context: Context, plot: Ggplot, evaluated: list[Evaluated]) -> dict[str, Scale]:
    values: dict[str, list[Value]] = {"x": [], "y": []}
    for each in evaluated:
        for name, value in each.values.items():
            if name.startswith(FACET) or scale_name(name) in (*ALONG, *STYLES):
                values.setdefault(scale_name(name), []).append(value)
    for name in plot.settings.get(("plot", "facets"), ()):
        if FACET + name not in values:
            raise NbregError(f"There is no column `{name}` to make facets from.")
    return {
        name: Scale(name, own, _default_label(name, evaluated), plot.settings, context)
        for name, own in values.items()
    }


def _along(axis: str, tables: list[pd.DataFrame]) -> np.ndarray:
    columns = [
        table[name].to_numpy(float) for table in tables for name in ALONG[axis] if name in table
    ]
    return np.concatenate([np.empty(0), *columns])


def _within_edges(rows: pd.DataFrame, axes: tuple[Axis, Axis]) -> pd.DataFrame:
    edges = {
        name: {-np.inf: axis.low, np.inf: axis.high}
        for side, axis in zip("xy", axes, strict=True)
        for name in ALONG[side]
    }
    return rows.replace(edges)


def _changes_along(rows: pd.DataFrame) -> bool:
    """Whether a style changes within a line."""
    styles = [name for name in STYLES if name in rows and name not in ("fill", "shape")]
    return bool(styles) and bool((rows.groupby("group")[styles].nunique() > 1).any(axis=None))


def _steps(rows: pd.DataFrame, geom: str) -> pd.DataFrame:
    """A segment from each row to the next of its line."""
    rows = rows.sort_values("x", kind="stable") if geom == "line" else rows
    ends = rows.groupby("group")[["x", "y"]].shift(-1)
    return rows.assign(xend=ends["x"], yend=ends["y"]).dropna(subset=["xend", "yend"])


@dataclass(frozen=True)
class _Built:
    plot: Ggplot
    evaluated: list[Evaluated]
    scales: dict[str, Scale]
    tables: list[pd.DataFrame]

    @classmethod
    def of(cls, context: Context, plot: Ggplot) -> _Built:
        evaluated = [Evaluated.of(context, plot, layer) for layer in plot.layers]
        scales = _scales(context, plot, evaluated)
        raw = [each.table(scales) for each in evaluated]
        low, high = sorted(scales["x"].ends(_along("x", raw)))
        tables = []
        for each, table in zip(evaluated, raw, strict=True):
            if each.layer.geom in _JOINED and table["group"].nunique() > _MOST_GROUPS:
                raise NbregError(f"A layer takes at most {_MOST_GROUPS:,} groups. Plot a subset.")
            table = layers.complete(context, each.layer.geom, table)
            setting = Setting(context, each.layer.fixed, (low, high), scales["x"], scales["y"])
            table = layers.summarised(each, table, setting)
            tables.append(layers.positioned(context, each.layer, table))
        return cls(plot, evaluated, scales, tables)

    def setting(self, name: str, default: Any = None) -> Any:
        return self.plot.settings.get(("plot", name), default)

    def _marks(self, layer: Layer, rows: pd.DataFrame, axes: tuple[Axis, Axis]) -> Iterator[Mark]:
        if layer.geom in TO_THE_EDGE:
            rows = _within_edges(rows, axes)
        if layer.geom in ("line", "path") and _changes_along(rows):
            layer, rows = replace(layer, geom="segment"), _steps(rows, layer.geom)
        styles = {}
        for name in (*STYLES, *JUSTIFICATIONS):
            if name in rows and name in STYLES:
                styles[name] = self.scales[name].styles(rows[name].to_numpy())
            elif layer.fixed.has(name):
                styles[name] = fixed_styles(name, layer.fixed.get(name, Value))
        parts: Iterable[tuple[Any, Sequence[Any]]]
        if layer.geom in _JOINED:  # a line has one style, which is its first row's
            groups = rows.groupby("group").indices.values()
            parts = (
                (own, [each[own[0] % len(each)] for each in styles.values()]) for own in groups
            )
        else:
            parts = alike(len(rows), *styles.values())
        for members, chosen in parts:
            style = dict(zip(styles, chosen, strict=True))
            yield from MARKS[layer.geom](Part(rows.iloc[members], style, axes))

    @cached_property
    def legends(self) -> list[list[Scale]]:
        """Styles that show the same variable share a legend."""
        by_variable: dict[str, list[Scale]] = {}
        for name in STYLES:
            if name in self.scales and len(self.scales[name].legend_entries()) <= _MOST_KEYS:
                by_variable.setdefault(self.scales[name].default_label, []).append(
                    self.scales[name]
                )
        return [] if self.setting("no legend") else list(by_variable.values())

    def _keys(self, legend: list[Scale], axes: tuple[Axis, Axis]) -> Iterator[Mark]:
        """Each layer is drawn once in each of its styles, at no position."""
        prefix = f"{legend[0].label}: " if len(self.legends) > 1 else ""
        for number, label in legend[0].legend_entries():
            for layer, table in zip(self.plot.layers, self.tables, strict=True):
                shown = [scale.aesthetic for scale in legend if scale.aesthetic in table]
                if (
                    table.empty
                    or not shown
                    or (legend[0].levels and number not in table[shown[0]].to_numpy())
                ):
                    continue
                row = {
                    name: table[name].to_numpy()[:1] for name in table.columns if name not in STYLES
                }
                row |= dict.fromkeys(ALONG["x"] + ALONG["y"], np.array([np.nan]))
                row |= dict.fromkeys(shown, np.array([number]))
                for mark in self._marks(layer, pd.DataFrame(row), axes):
                    if mark.name not in ("outliers", "whiskers", "median"):
                        yield replace(mark, name="key", label=prefix + label)

    def cells(self, names: Iterable[str]) -> list[dict[str, float]]:
        """The combinations of levels that occur, of these variables of the facets."""
        keys = [FACET + name for name in names]
        full = [table[keys] for table in self.tables if set(keys) <= set(table.columns)]
        if not keys or not full:
            return [{}]
        cells = pd.concat(full).dropna().drop_duplicates().sort_values(keys)
        return [dict(zip(keys, cell, strict=True)) for cell in cells.to_numpy()] or [{}]

    def title(self, facet: dict[str, float]) -> str:
        levels = {name: self.scales[name].levels or [] for name in facet}
        return ", ".join(
            f"{name.removeprefix(FACET)} = {levels[name][int(code) - 1]}"
            for name, code in facet.items()
        )

    def scene(
        self, facet: dict[str, float], peers: Sequence[dict[str, float]], with_legend: bool
    ) -> Scene:
        """`peers` say whose rows a free scale holds: across the panel, and up it."""
        own = [_within(table, facet) for table in self.tables]

        def axis(name: str) -> Axis:
            side = int((name == "y") != bool(self.setting("flipped")))
            is_free = self.setting("scales") in ("free", f"free_{'xy'[side]}")
            held = [_within(table, peers[side] if is_free else {}) for table in self.tables]
            return self.scales[name].axis(_along(name, held))

        axes = (axis("x"), axis("y"))
        marks: list[Mark] = []
        for layer, rows in zip(self.plot.layers, own, strict=True):
            if len(rows):
                marks += self._marks(layer, rows, axes)
        for legend in self.legends if with_legend else ():
            marks += self._keys(legend, axes)
        if self.setting("flipped"):
            axes = axes[::-1]
            marks = [turned(mark) for mark in marks]
        heading = self.legends[0][0].label if len(self.legends) == 1 else ""
        shape = self.setting("shape")
        if self.setting("ratio") and not shape:
            shape = self.setting("ratio") * shape_of(*axes)
            axes = (replace(axes[0], given=True), replace(axes[1], given=True))
        return Scene("", *axes, marks, legend=Legend("outside", heading), shape=shape)


def _within(table: pd.DataFrame, facet: dict[str, float]) -> pd.DataFrame:
    """A layer that lacks a facet's variable shows in every facet."""
    for name, code in facet.items():
        if name in table:
            table = table[table[name] == code]
    return table


def _unmarked(axis: Axis) -> Axis:
    return replace(axis, label="", ticks=(), bare=True)


def _wrapped(built: _Built, facets: list[dict[str, float]]) -> tuple[list[Scene], int]:
    """The panels, and how many make a line. The axes' labels stand at the edges alone."""
    size = len(facets)
    usual = size if size <= 3 else math.ceil(math.sqrt(size))
    lines = built.setting("lines")
    columns = max(1, built.setting("columns") or (math.ceil(size / lines) if lines else usual))
    scenes = []
    for at, facet in enumerate(facets):
        scene = built.scene(facet, [facet, facet], with_legend=at == min(columns, size) - 1)
        x = replace(scene.x, label="") if at + columns < size else scene.x
        y = replace(scene.y, label="") if at % columns else scene.y
        scenes.append(replace(scene, x=x, y=y, subtitle=built.title(facet)))
    return scenes, columns


def _crossed(
    built: _Built, rows: list[dict[str, float]], columns: list[dict[str, float]]
) -> list[Scene]:
    """Every row with every column, named at the top and on the right."""
    scenes = []
    for row, column in product(rows, columns):
        is_last = column is columns[-1]
        has_legend = is_last and row is rows[(len(rows) - 1) // 2]
        scene = built.scene(row | column, [column, row], has_legend)
        strip = replace(_unmarked(scene.y), label=built.title(row), hidden=True)
        scenes.append(
            replace(
                scene,
                x=scene.x if row is rows[-1] else _unmarked(scene.x),
                y=scene.y if column is columns[0] else _unmarked(scene.y),
                subtitle=built.title(column) if row is rows[0] else "",
                right=strip if is_last and row else None,
            )
        )
    return scenes


def _panels(context: Context, plot: Ggplot) -> tuple[list[Scene], int] | Undrawn:
    lacking = [f"`{name}`" for kind, name in plot.settings if kind == "lacking layer"]
    if name := plot.settings.get(("plot", "lacks")):
        return Undrawn(f"`{name}`")
    if lacking and not plot.layers:
        return Undrawn(lacking[0])
    built = _Built.of(context, upright(context, plot))
    down = built.setting("rows")
    rows = built.cells(down or ())
    across = built.cells(name for name in built.setting("facets", ()) if name not in (down or ()))
    if len(rows) * len(across) > MOST_PANELS:
        return Undrawn(f"room for over {MOST_PANELS} facets", " Use a variable with fewer values.")
    if down is None:
        scenes, columns = _wrapped(built, across)
    else:
        scenes, columns = _crossed(built, rows, across), len(across)
    title, subtitle, caption = (
        plot.settings.get((name, "label"), "") for name in ("title", "subtitle", "caption")
    )
    if lacking:
        context.note(f"nbreg has no {listing(lacking)}, so the plot is drawn without that.")
        caption = f"{caption} Not drawn: {listing(lacking).replace('`', '')}.".strip()
    subtitle = " · ".join(filter(None, [subtitle, scenes[0].subtitle]))
    scenes[0] = replace(scenes[0], title=title, subtitle=subtitle)
    scenes[-1] = replace(scenes[-1], caption=caption)
    return scenes, columns


def scenes_of(context: Context, plot: Ggplot | Undrawn) -> list[Scene]:
    """For a place among others, where each facet needs its own name and ticks."""
    plot = plot if isinstance(plot, Undrawn) else plot.plus(Settings({("plot", "rows"): None}))
    panels = plot if isinstance(plot, Undrawn) else _panels(context, plot)
    if not isinstance(panels, Undrawn):
        return panels[0]
    return [in_place_of(context, panels.what, panels.advice)]


@method("print", Ggplot, invisible=True)
@method("plot", Ggplot, invisible=True)
def show(context: Context, x: Ggplot) -> None:
    context.state(LastPlot).plot = x
    panels = _panels(context, x)
    if isinstance(panels, Undrawn):
        left_out(context, panels)
    else:
        show_sheet(context, Sheet.of(*panels))


@function("ggsave", ignore=["bg", "limitsize"], invisible=True)
def ggsave(
    context: Context,
    filename: str,
    plot: Ggplot | Undrawn | None = None,
    device: str | None = None,
    path: str | None = None,
    scale: float = 1,
    width: float | None = None,
    height: float | None = None,
    units: Literal["in", "cm", "mm", "px"] = "in",
    dpi: float = 300,
) -> None:
    context.require_files()
    plot = plot or context.state(LastPlot).plot
    if plot is None:
        context.note(f'"{filename}" was not written, since no ggplot was made for it.')
        return
    wide, high = (scale * (inches(side, units, dpi) if side else 7) for side in (width, height))
    file = f"{path}/{filename}" if path else filename
    panels = plot if isinstance(plot, Undrawn) else _panels(context, plot)
    if isinstance(panels, Undrawn):
        context.note(f'"{file}" was not written, since nbreg has no {panels.what}.')
        return
    target = Target(file, device or PurePath(file).suffix[1:], wide, high, dpi)
    target.write(context, [Sheet.of(*panels)])


@function(
    "grid.arrange", "ggarrange", "plot_grid", invisible=True, ignore=("top", "labels", "align")
)
def arrange(
    context: Context,
    *plots: Ggplot | Undrawn | None,
    ncol: int | None = None,
    nrow: int | None = None,
    **options: Promise,
) -> None:
    for name in options:
        pass_over(context, name)
    if not plots:
        raise NbregError("Give the plots to arrange.")
    # An arrangement within this one is NULL, and has been shown by itself.
    scenes = [scene for plot in plots if plot is not None for scene in scenes_of(context, plot)]
    if not scenes:
        return
    columns = ncol or (math.ceil(len(scenes) / nrow) if nrow else 2)
    show_sheet(context, Sheet.of(scenes, max(1, columns)))
