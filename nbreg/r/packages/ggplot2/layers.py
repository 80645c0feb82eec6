"""One layer's table of numbers: its mappings evaluated, its statistic computed, its bars placed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, listing
from nbreg.language.syntax import NULL, Call, Node
from nbreg.r.base.grouping import Grouping
from nbreg.r.packages.ggplot2.grammar import ALONG, GEOMS, STYLES, Ggplot, Layer
from nbreg.r.packages.ggplot2.scales import Scale, is_discrete
from nbreg.r.packages.ggplot2.statistics import STATISTICS, Setting, family_of
from nbreg.r.stats.random.sampling import with_replacement
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.coercion import as_factor, flat, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.rows import lined_up
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words

FACET = "facet "  # before a variable's name
_PLACING = (*ALONG["x"], *ALONG["y"], "intercept", "slope", "label", "group")
_COMPUTED = ("count", "density", "prop")
_STACKED = ("histogram", "bar", "col", "area")
TO_THE_EDGE = ("rect", "text", "segment", "ribbon")  # where Inf stands for the edge of the plot
_WIDTHS = {"bar": 0.9, "col": 0.9, "errorbar": 0.3, "boxplot": 0.75}
_JITTER = 0.4
_MOST_NAMED = 4  # groups in a note


def scale_name(aesthetic: str) -> str:
    return next((axis for axis, names in ALONG.items() if aesthetic in names), aesthetic)


def computed(given: Promise) -> Node | None:
    """What is to be made of a statistic's results, from `after_stat(density)` or `..density..`."""
    node = given.node
    if isinstance(node, Call) and node.function in ("after_stat", "stat") and node.arguments:
        return node.arguments[0].value
    return node if set(node.names) & {f"..{name}.." for name in _COMPUTED} else None


@dataclass(frozen=True)
class Evaluated:
    layer: Layer
    mapped: Mapping[str, Promise]
    values: dict[str, Value]  # all of one length

    @classmethod
    def of(cls, context: Context, plot: Ggplot, layer: Layer) -> Evaluated:
        data = plot.data if layer.data is None else layer.data
        everything = {**plot.mapped, **layer.mapped} if layer.inherits else layer.mapped
        mapped = {
            name: each
            for name, each in everything.items()
            if not layer.fixed.has(name) and each.node != NULL  # which undoes the plot's mapping
        }
        if layer.geom == "function":  # which needs the range of x, and nothing else
            mapped = {name: each for name, each in mapped.items() if name != "y"}
        values = {
            name: column_of(context, given, data)
            for name, given in mapped.items()
            if computed(given) is None
        }
        rows = 0
        if values:
            rows = 0 if data is None else len(data)
            for name, given in plot.settings.get(("plot", "facets"), {}).items():
                if data is None or set(given.node.names) & set(data.names):
                    column = column_of(context, given, data)
                    values[FACET + name] = context.call("addNA", column, ifany=True)
        for name in values.keys() & {"shape", "linetype"}:  # which have no scale for numbers
            values[name] = values[name] if is_discrete(values[name]) else as_factor(values[name])
        values |= {
            name: flat(layer.fixed.get(name, Value)) for name in _PLACING if layer.fixed.has(name)
        }
        lacking = [f"`{name}`" for name in GEOMS[layer.geom][1].split() if name not in values]
        if lacking:
            raise NbregError(f"`geom_{layer.geom}` needs {listing(lacking)}, inside `aes()`.")
        return cls(layer, mapped, _recycled(values, rows))

    @property
    def smooths_outcome(self) -> bool:
        """Whether this is a logistic curve of categories."""
        is_smooth = self.layer.geom == "smooth" and is_discrete(self.values["y"])
        return is_smooth and "binomial" in family_of(self.layer.fixed)

    def _divides(self, name: str) -> bool:
        """Every discrete mapping divides the rows into groups, unless `group` says how."""
        if name == "y" and self.smooths_outcome:
            return False
        if name == "group" or name.startswith(FACET):
            return True
        return "group" not in self.values and name != "label" and is_discrete(self.values[name])

    def group_of(self, row: int) -> str:
        """As `cyl = 6, am = 1`. It is empty if the layer has one group."""
        levels = {}
        for name, value in self.values.items():
            words = as_words(value) if self._divides(name) else ()
            if len(set(words)) > 1:
                variable = self.mapped[name].text if name in self.mapped else name
                levels[variable.removeprefix(FACET)] = words[row] or "NA"
        return ", ".join(f"{variable} = {level}" for variable, level in levels.items())

    def table(self, scales: Mapping[str, Scale]) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        if self.layer.geom == "abline":
            columns = {"intercept": 0.0, "slope": 1.0}
        for name, value in self.values.items():
            if scale_name(name) in scales:
                columns[name] = scales[scale_name(name)].numbers(value)
            elif name != "group":
                columns[name] = as_words(value) if name == "label" else numbers(value)
        keys = [value for name, value in self.values.items() if self._divides(name)]
        size = max(map(len, self.values.values()), default=1)
        return pd.DataFrame({**columns, "group": Grouping.of(keys, size).codes})


def column_of(context: Context, given: Promise, data: RFrame | None) -> Value:
    if given.is_evaluated:
        return flat(as_atomic(given.value))
    scope = given.env if data is None else context.within(data, given.env)
    scope = context.within({".data": data}, scope)
    value = flat(as_atomic(context.session.library.as_r(context.evaluate(given.node, scope))))
    return value if data is None else lined_up(value, data.origin)


def _recycled(values: dict[str, Value], rows: int) -> dict[str, Value]:
    size = max([rows, *map(len, values.values())]) if all(map(len, values.values())) else 0
    for name, value in values.items():
        if len(value) not in (1, size):
            raise NbregError(
                f"`{name}` has {count(len(value), 'value')}, and the layer has {size:,} rows."
                " Give one value, or one for each row."
            )
    return {
        name: value.take(np.arange(size) % max(1, len(value))) for name, value in values.items()
    }


def facet_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if name.startswith(FACET)]


def complete(context: Context, geom: str, table: pd.DataFrame) -> pd.DataFrame:
    needed = [
        name for name in (*GEOMS[geom][1].split(), "weight") if name in table and name != "label"
    ]
    values = table[needed].to_numpy(dtype=float)
    kept = (~np.isnan(values) if geom in TO_THE_EDGE else np.isfinite(values)).all(axis=1)
    if geom in ("line", "path") or kept.all():  # a gap breaks a line
        return table
    context.note(
        f"`geom_{geom}` leaves out {count(int((~kept).sum()), 'row')} with values that are missing"
        " or outside the limits."
    )
    return table.iloc[np.flatnonzero(kept)]


def _between_levels(rows: pd.DataFrame, setting: Setting, low: float, high: float) -> pd.DataFrame:
    """A curve of chances, on an axis that has the two outcomes at `low` and `high`."""
    curve = STATISTICS["smooth"](rows.assign(y=(rows["y"] == high).astype(float)), setting)
    heights = curve.columns.drop("x")
    curve[heights] = low + (high - low) * curve[heights]
    return curve


def _note_lacking_curves(context: Context, evaluated: Evaluated, rows: list[int]) -> None:
    """`rows` has one row of each group that gets no loess curve."""
    groups = [evaluated.group_of(row) for row in rows[:_MOST_NAMED]]
    where = f" where {'; '.join(groups)}" if any(groups) else ""
    if rows[_MOST_NAMED:]:
        where += f", and in {count(len(rows) - _MOST_NAMED, 'more group')}"
    context.note(f'x has too few values for a loess curve{where}. Use `method = "lm"`.')


def summarised(evaluated: Evaluated, table: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    """Each group's statistic, with the styles that are the same throughout the group."""
    statistic = STATISTICS.get(evaluated.layer.geom)
    if statistic is None or table.empty:
        return table
    if evaluated.smooths_outcome:
        statistic = partial(_between_levels, low=table["y"].min(), high=table["y"].max())
        if table["y"].nunique() != 2:
            raise NbregError('A logistic curve needs a `y` of two levels. Write `y == "a"`.')
        setting.context.note("The curve is the chance of the upper level, from 0 at the lower one.")
    carried = ["group", *facet_columns(table), *(name for name in STYLES if name in table)]
    parts = []
    lacking = []
    for _, rows in table.groupby("group"):
        constant = {name: rows[name].iloc[0] for name in carried if rows[name].nunique() <= 1}
        parts.append(statistic(rows, setting).assign(**constant))
        if evaluated.layer.geom == "smooth" and len(parts[-1]) and parts[-1]["y"].isna().all():
            lacking.append(rows.index[0])
    if lacking:
        _note_lacking_curves(setting.context, evaluated, lacking)
    result = pd.concat(parts, ignore_index=True)
    given = evaluated.mapped.get("y")
    formula = None if given is None else computed(given)
    if formula is not None:
        known = {name: result[name].to_numpy() for name in _COMPUTED if name in result}
        scope = setting.context.within(known | {f"..{name}..": known[name] for name in known})
        result["y"] = numbers(as_atomic(setting.context.evaluate(formula, scope)))
    if evaluated.layer.geom not in ("smooth", "boxplot"):  # whose heights are on the scale already
        for name in ("y", "ymax") if "ymax" in result else ("y",):
            result[name] = setting.y.measured(result[name].to_numpy())
    if evaluated.layer.geom in ("qq", "qq_line"):
        result["x"] = setting.x.measured(result["x"].to_numpy())
    return result


def _resolution(values: pd.Series[float]) -> float:
    gaps = np.diff(np.unique(values.dropna()))
    return float(gaps.min()) if len(gaps) else 1.0


def _jittered(context: Context, layer: Layer, table: pd.DataFrame) -> pd.DataFrame:
    """By a generator of its own. ggplot2 draws a seed for it, so the script's stream moves on."""
    with_replacement(context.state(Stream), 2**31 - 1, 1)
    noise = np.random.default_rng(0).uniform(-1, 1, (2, len(table)))
    across = layer.fixed.get("width", float, _JITTER * _resolution(table["x"]))
    up = layer.fixed.get("height", float, _JITTER * _resolution(table["y"]))
    return table.assign(x=table["x"] + across * noise[0], y=table["y"] + up * noise[1])


def _stacked(table: pd.DataFrame, position: str) -> pd.DataFrame:
    """The first group lies on top, and what is negative piles downwards."""
    if position not in ("stack", "fill"):
        return table.assign(ymin=np.minimum(table["y"], 0), ymax=np.maximum(table["y"], 0))
    table = table.sort_values("group", ascending=False, kind="stable")
    piles = table["y"].groupby(
        [*(table[name] for name in ["x", *facet_columns(table)]), table["y"] < 0], dropna=False
    )
    totals = piles.transform("sum").abs() if position == "fill" else 1
    tops = piles.cumsum()
    return table.assign(ymin=(tops - table["y"]) / totals, ymax=tops / totals, y=tops / totals)


def _dodged(table: pd.DataFrame, layer: Layer) -> pd.DataFrame:
    """The groups at one x share a room, which is their own width unless the position has one."""
    sharing = table.groupby(["x", *facet_columns(table)], dropna=False)["group"]
    groups = sharing.transform("nunique")
    room = layer.fixed.get("dodge.width", float, table["width"])
    offsets = room * ((sharing.rank("dense") - 0.5) / groups - 0.5)
    return table.assign(x=table["x"] + offsets, width=table["width"] / groups)


def positioned(context: Context, layer: Layer, table: pd.DataFrame) -> pd.DataFrame:
    geom = layer.geom
    usual = (
        "stack"
        if geom in _STACKED
        else {"jitter": "jitter", "boxplot": "dodge"}.get(geom, "identity")
    )
    position = layer.fixed.get("position", str, usual).removesuffix("2")
    allowed = ["dodge", *["stack", "fill"] * (geom in (*_STACKED, "text", "point", "line"))]
    allowed += ["jitter"] * (geom not in _STACKED)
    if position not in (*allowed, "identity"):
        context.note(f'nbreg has no position "{position}" for this layer, so it is drawn as usual.')
        position = usual
    if table.empty or "x" not in table:
        return table
    if position == "jitter":
        return _jittered(context, layer, table)
    if "width" not in table and (geom in _WIDTHS or position == "dodge"):
        width = _WIDTHS.get(geom, 0.3) * _resolution(table["x"])
        table = table.assign(width=layer.fixed.get("width", float, width))
    if position == "dodge":
        table = _dodged(table, layer)
    if geom in _STACKED:
        table = _stacked(table, position)
    elif position in ("stack", "fill"):
        table = _stacked(table, position).sort_index()
        low, high = table.pop("ymin"), table.pop("ymax")
        table["y"] = low + (high - low) * layer.fixed.get("stack.vjust", float, 1.0)
    for side in "xy":
        if layer.fixed.has(f"nudge_{side}"):
            nudges = np.resize(layer.fixed.get(f"nudge_{side}", np.ndarray), len(table))
            table = table.assign(**{side: table[side] + nudges})
    if "width" not in table:
        return table
    return table.assign(xmin=table["x"] - table["width"] / 2, xmax=table["x"] + table["width"] / 2)
