"""A ggplot as Scenes: one for each facet, with the legend on the last."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.language.syntax import String
from nbreg.r.context import Context
from nbreg.r.ggplot import layers
from nbreg.r.ggplot.geoms import MARKS, Part
from nbreg.r.ggplot.grammar import STYLES, Ggplot
from nbreg.r.ggplot.layers import ALONG, FACET, Evaluated, computed_name, scale_name
from nbreg.r.ggplot.scales import Scale, fixed_styles, is_discrete
from nbreg.r.ggplot.statistics import Setting
from nbreg.r.graphics.bars import turned
from nbreg.r.graphics.device import MOST_PANELS, Sheet
from nbreg.r.graphics.look import Look, alike
from nbreg.r.library import function, method
from nbreg.r.values import Value
from nbreg.report.scene import Axis, Legend, Mark, Scene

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
            return computed_name(each.mapped[name]) or each.mapped[name].text.strip("`")
        if name in _COMPUTED_LABELS.get(each.layer.geom, {}):
            return _COMPUTED_LABELS[each.layer.geom][name]
    return ""


def _scales(plot: Ggplot, evaluated: list[Evaluated]) -> dict[str, Scale]:
    values: dict[str, list[Value]] = {"x": [], "y": []}
    for each in evaluated:
        for name, value in each.values.items():
            if name.startswith(FACET) or scale_name(name) in (*ALONG, *STYLES):
                values.setdefault(scale_name(name), []).append(value)
    for name in plot.settings.get(("plot", "facets"), ()):
        if FACET + name not in values:
            raise NbregError(f"There is no column `{name}` to make facets from.")
    return {
        name: Scale(name, own, _default_label(name, evaluated), plot.settings)
        for name, own in values.items()
    }


def _along(axis: str, tables: list[pd.DataFrame]) -> np.ndarray:
    columns = [
        table[name].to_numpy(float) for table in tables for name in ALONG[axis] if name in table
    ]
    return np.concatenate([np.empty(0), *columns])


def _upright(context: Context, plot: Ggplot) -> Ggplot:
    """Bars or boxes whose categories are mapped to y are drawn upright, and then turned."""
    first = plot.layers[0] if plot.layers else None
    if first is None or first.geom not in ("bar", "col", "histogram", "boxplot"):
        return plot
    mapped = {**plot.mapped, **first.mapped}
    if first.geom in ("bar", "histogram"):
        sideways = "x" not in mapped and "y" in mapped
    elif "y" in mapped:
        sideways = is_discrete(Evaluated.of(context, plot, first).values["y"])
    else:
        sideways = first.geom == "boxplot" and "x" in mapped
    if not sideways:
        return plot
    other = dict(zip(ALONG["x"] + ALONG["y"], ALONG["y"] + ALONG["x"], strict=True))

    def swapped(entries: Mapping[str, Any]) -> dict[str, Any]:
        return {other.get(name, name): each for name, each in entries.items()}

    turned_layers = tuple(
        replace(
            layer,
            geom={"hline": "vline", "vline": "hline"}.get(layer.geom, layer.geom),
            mapped=swapped(layer.mapped),
            fixed=Look(swapped(layer.fixed.options)),
        )
        for layer in plot.layers
    )
    settings = {(other.get(name, name), key): each for (name, key), each in plot.settings.items()}
    settings["plot", "flipped"] = not settings.get(("plot", "flipped"))
    return Ggplot(plot.data, swapped(plot.mapped), turned_layers, settings)


@dataclass(frozen=True)
class _Built:
    plot: Ggplot
    evaluated: list[Evaluated]
    scales: dict[str, Scale]
    tables: list[pd.DataFrame]

    @classmethod
    def of(cls, context: Context, plot: Ggplot) -> _Built:
        evaluated = [Evaluated.of(context, plot, layer) for layer in plot.layers]
        scales = _scales(plot, evaluated)
        raw = [each.table(scales) for each in evaluated]
        low, high = sorted(scales["x"].ends(_along("x", raw)))
        tables = []
        for each, table in zip(evaluated, raw, strict=True):
            if each.layer.geom in _JOINED and table["group"].nunique() > _MOST_GROUPS:
                raise NbregError(f"A layer takes at most {_MOST_GROUPS:,} groups. Plot a subset.")
            table = layers.complete(context, each.layer.geom, table)
            table = layers.summarised(each, table, Setting(context, each.layer.fixed, (low, high)))
            tables.append(layers.positioned(each.layer, table))
        return cls(plot, evaluated, scales, tables)

    def _marks(self, at: int, rows: pd.DataFrame, axes: tuple[Axis, Axis]) -> Iterator[Mark]:
        layer = self.evaluated[at].layer
        styles = {
            name: self.scales[name].styles(rows[name].to_numpy()) for name in STYLES if name in rows
        }
        styles |= {
            name: fixed_styles(name, layer.fixed.get(name, Value))
            for name in STYLES
            if layer.fixed.has(name)
        }
        if layer.geom in _JOINED:  # a line has one style, which is its first row's
            for members in rows.groupby("group").indices.values():
                style = {name: each[members[0] % len(each)] for name, each in styles.items()}
                yield from MARKS[layer.geom](Part(rows.iloc[members], style, axes))
            return
        for members, chosen in alike(len(rows), *styles.values()):
            yield from MARKS[layer.geom](
                Part(rows.iloc[members], dict(zip(styles, chosen, strict=True)), axes)
            )

    def keys(self, axes: tuple[Axis, Axis]) -> Iterator[Mark]:
        """For the legend, each layer is drawn once in each style, at no position."""
        for at, table in enumerate(self.tables):
            mapped = [name for name in STYLES if name in table and len(table)]
            for name in mapped:
                scale = self.scales[name]
                together = [
                    each
                    for each in mapped
                    if self.scales[each].default_label == scale.default_label
                ]
                if name != together[0] or len(scale.legend_entries()) > _MOST_KEYS:
                    continue
                for number, label in scale.legend_entries():
                    if scale.levels is not None and number not in table[name].to_numpy():
                        continue
                    row = table.iloc[:1].drop(columns=mapped)
                    row = row.assign(
                        **{each: np.nan for each in ALONG["x"] + ALONG["y"] if each in row}
                    )
                    row = row.assign(**dict.fromkeys(together, number))
                    prefix = f"{scale.label}: " if len(self.legend_titles) > 1 else ""
                    for mark in self._marks(at, row, axes):
                        if mark.name not in ("outliers", "whiskers", "median"):
                            yield replace(mark, name="key", label=prefix + label)

    @property
    def legend_titles(self) -> list[str]:
        by_variable = {
            self.scales[name].default_label: self.scales[name].label
            for name in reversed(STYLES)
            if name in self.scales
        }
        return list(by_variable.values())

    def facets(self) -> list[dict[str, float]]:
        names = [name for name in self.scales if name.startswith(FACET)]
        full = [table[names] for table in self.tables if set(names) <= set(table.columns)]
        if not names or not full:
            return [{}]
        cells = pd.concat(full).dropna().drop_duplicates().sort_values(names)
        if len(cells) > MOST_PANELS:
            raise NbregError(
                f"At most {MOST_PANELS} facets fit. Choose a variable with fewer values."
            )
        return [dict(zip(names, cell, strict=True)) for cell in cells.to_numpy()] or [{}]

    def scene(self, facet: dict[str, float], with_legend: bool) -> Scene:
        settings = self.plot.settings
        own = [
            table[
                np.all(
                    [table[name] == code for name, code in facet.items() if name in table]
                    or [[True] * len(table)],
                    axis=0,
                )
            ]
            for table in self.tables
        ]
        free = settings.get(("plot", "scales"), "fixed")
        across, up = (
            self.scales[axis].axis(
                _along(axis, own if free in ("free", f"free_{axis}") else self.tables)
            )
            for axis in "xy"
        )
        marks = [
            mark
            for at, rows in enumerate(own)
            if len(rows)
            for mark in self._marks(at, rows, (across, up))
        ]
        if with_legend and not settings.get(("plot", "no legend")):
            marks += self.keys((across, up))
        levels = [
            f"{name.removeprefix(FACET)} = {(self.scales[name].levels or [])[int(code) - 1]}"
            for name, code in facet.items()
        ]
        titles = self.legend_titles
        legend = Legend("outside", titles[0] if len(titles) == 1 else "")
        scene = Scene("", across, up, marks, subtitle=", ".join(levels), legend=legend)
        if settings.get(("plot", "flipped")):
            return replace(scene, x=up, y=across, marks=[_turned(mark) for mark in marks])
        return scene


def _turned(mark: Mark) -> Mark:
    if mark.kind != "band":
        return turned(mark)
    outline = np.append(mark.y, np.asarray(mark.y2)[::-1]), np.append(mark.x, mark.x[::-1])
    return replace(mark, kind="polygon", x=outline[0], y=outline[1], y2=None, width=0)


def scenes_of(context: Context, plot: Ggplot) -> list[Scene]:
    built = _Built.of(context, _upright(context, plot))
    facets = built.facets()
    scenes = [built.scene(facet, with_legend=facet is facets[-1]) for facet in facets]
    title, subtitle, caption = (
        plot.settings.get((name, "label"), "") for name in ("title", "subtitle", "caption")
    )
    subtitle = " · ".join(filter(None, [subtitle, scenes[0].subtitle]))
    scenes[0] = replace(scenes[0], title=title, subtitle=subtitle)
    scenes[-1] = replace(scenes[-1], caption=caption)
    return scenes


@method("print", Ggplot)
@method("plot", Ggplot, invisible=True)
def show(context: Context, x: Ggplot) -> None:
    scenes = scenes_of(context, x)
    square = len(scenes) if len(scenes) <= 3 else math.ceil(math.sqrt(len(scenes)))
    context.show(Sheet.of(scenes, max(1, x.settings.get(("plot", "columns")) or square)))


@function(
    "grid.arrange", "ggarrange", "plot_grid", invisible=True, ignore=("top", "labels", "align")
)
def arrange(
    context: Context, *plots: Ggplot, ncol: int | None = None, nrow: int | None = None
) -> None:
    scenes = [scene for plot in plots for scene in scenes_of(context, plot)]
    if not scenes:
        raise NbregError("Give the plots to arrange.")
    columns = ncol or (math.ceil(len(scenes) / nrow) if nrow else 2)
    context.show(Sheet.of(scenes, max(1, columns)))
