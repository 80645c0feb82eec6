"""plm's data: a `pdata.frame` has a (unit, time) index, and its columns are `pseries`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.design.sample import Sample
from nbreg.design.timeline import Declaration, TimeOrder
from nbreg.errors import NbregError
from nbreg.estimate.descriptive import group_means
from nbreg.r.base.frames import with_factors
from nbreg.r.stats.terms.lags_in_r import lag_package
from nbreg.runtime import operators, subscripts
from nbreg.runtime.coercion import as_factor, grouping, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named, named_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import is_factor, pick, row_names, stripped

Effect = Literal["individual", "time"]
_CLASSES = ("pdata.frame", "data.frame")


@dataclass(frozen=True, eq=False)
class Panel:
    """Each row's unit and time."""

    index: pd.MultiIndex

    def groups(self, effect: str) -> Factor:
        at = 0 if effect == "individual" else 1
        level = self.index.levels[at]
        # A factor spells whole numbers only when it is asked to.
        is_whole = level.dtype.kind in "iu"
        keys = level.to_numpy() if is_whole else np.array(list(map(str, level)), dtype=object)
        return Factor(np.asarray(self.index.codes[at], np.intp), keys).without_unused()

    @cached_property
    def order(self) -> TimeOrder:
        """As in plm, times that are whole numbers are one period apart if they differ by one."""
        times = pd.to_numeric(pd.Series(self.index.levels[1]), errors="coerce").to_numpy(float)
        if not (times % 1 == 0).all():
            times = np.arange(len(times))
        periods = (times - times.min()).astype(np.int64)[self.index.codes[1]]
        return TimeOrder(periods, self.groups("individual").codes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.groups("individual").codes)

    @property
    def is_balanced(self) -> bool:
        return len(self.index) == len(self.sizes) * len(self.groups("time").keys)

    def __str__(self) -> str:
        sizes = self.sizes
        kind = "Balanced" if self.is_balanced else "Unbalanced"
        periods = f"{sizes[0]}" if self.is_balanced else f"{sizes.min()}-{sizes.max()}"
        return f"{kind} Panel: n = {len(sizes)}, T = {periods}, N = {len(self.index)}"


def unnamed_pseries(value: Value) -> Value:
    """A column that has a panel's index. Its names are slow to make, and a model needs none."""
    return replace(value, attributes={"class": ("pseries", *class_of(stripped(value)))})


def as_pseries(value: Value) -> Value:
    assert value.index is not None
    return replace(unnamed_pseries(value), names=row_names(value.index))


def panel_of(x: Value | RFrame | Sample) -> Panel:
    if not isinstance(x.index, pd.MultiIndex) or x.index.nlevels != 2:
        raise NbregError(
            "This has lost its units and times. Take it from a `pdata.frame`, as in `p$x`."
        )
    return Panel(x.index)


def _index_columns(frame: RFrame, index: Value | None) -> tuple[RFrame, list[str]]:
    """The names of the unit and the time. Columns are added for those that are only implied."""
    if isinstance(index, Vector):
        units = int(index.floats[0]) if index.size == 1 else 0
        if units < 1 or len(frame) % units:
            raise NbregError(
                f"A number as `index` counts the units of a balanced panel, so it must divide the"
                f' {len(frame):,} rows. Or name the columns: `index = c("id", "year")`.'
            )
        frame = frame.with_column("id", Vector(np.arange(len(frame)) // (len(frame) // units) + 1))
        names = ["id"]
    elif index is not None:
        names = index.labels().tolist()
    else:
        levels = [str(name) for name in frame.index.names if name is not None]
        names = list(frame.attributes.get("panel") or (levels if levels[1:] else frame.names[:2]))
    if not 1 <= len(names) <= 2:
        raise NbregError('`index` names the unit and the time, as in `c("id", "year")`.')
    if len(names) == 1:
        order = TimeOrder.of_rows(len(frame), grouping(frame.column(names[0])).codes)
        frame = frame.with_column("time", Vector(order.periods + 1))
        names.append("time")
    return frame, names


def _level(factor: Factor, column: Value) -> pd.Index:
    """Numbers stay numbers, so that the notebook's frame has a usable index."""
    return pd.Index(pd.to_numeric(factor.levels) if column.kind == "number" else factor.levels)


def _unit_and_time(names: list[str], factors: list[Factor], columns: list[Value]) -> pd.MultiIndex:
    """Each row must have both, and no two rows the same pair."""
    for name, factor in zip(names, factors, strict=True):
        if factor.missing().any():
            raise NbregError(f"`{name}` is missing in some rows. Leave those out with `subset`.")
    levels: Any = list(map(_level, factors, columns))
    codes: Any = [each.codes for each in factors]
    labels = pd.MultiIndex(levels, codes)
    if labels.has_duplicates:
        unit, time = labels[labels.duplicated()][0]
        raise NbregError(
            f"`{names[0]}` = {unit} has several rows for `{names[1]}` = {time}. Name the unit and"
            ' the time, as in `index = c("id", "year")`, and keep one row for each pair.'
        )
    return labels


@function("pdata.frame", ignore=("row.names",))
def pdata_frame(
    x: RFrame,
    index: Value | None = None,
    drop_index: bool = False,
    *,
    stringsAsFactors: bool = False,
    drop_unused_levels: bool = False,
) -> RFrame:
    """Sorted by unit and time, which become factors."""
    x = with_factors(x) if stringsAsFactors else x
    for name, column in x.items() if drop_unused_levels else ():
        if is_factor(column):
            x = x.with_column(name, as_factor(column).without_unused())
    if index is None and "pdata.frame" in class_of(x) and isinstance(x.index, pd.MultiIndex):
        if not x.reordered:
            return x
        return x.take(np.lexsort(x.index.codes[::-1])).with_index(x.index.sort_values())
    frame, names = _index_columns(x, index)
    columns = [frame.column(name) for name in names]
    factors = [stripped(as_factor(column).without_unused()) for column in columns]
    labels = _unit_and_time(names, factors, columns)
    for name, factor in zip(names, factors, strict=True):
        plain = Factor(factor.codes, np.array(factor.levels, dtype=object))
        frame = frame.with_column(name, None if drop_index else plain)
    rows = np.lexsort([each.codes for each in reversed(factors)])
    attrs = {key: each for key, each in frame.attributes.get("attrs", {}).items() if key != "panel"}
    if Declaration.of_index(labels) is None:  # times from 0 look like row numbers
        attrs["panel"] = Declaration(0, 1).stored()
    frame = frame.take(rows).with_index(labels.take(rows))
    return frame.with_attributes(**{"class": _CLASSES}, panel=tuple(names), attrs=attrs)


@method("$", "pdata.frame")
def panel_column(x: RFrame, name: str) -> Value:
    column = x.column(name)
    return as_pseries(column.indexed(x.index, x.origin)) if x.index.nlevels == 2 else column


def _like(x: Value, values: Value) -> Value:
    result = unnamed_pseries(values.indexed(x.index, x.origin))
    result.names = x.names
    if values.data.ndim == 2:
        result.columns = values.columns
    return result


def _shifted(x: Value, steps: np.ndarray, shift: str) -> Value:
    """Several `steps` give a column each."""
    if (steps % 1).any() or not steps.size:
        raise NbregError("`k` takes whole numbers of periods.")
    order = panel_of(x).order
    if shift == "row":
        order = TimeOrder.of_rows(len(x), order.units)
    columns = [pick(stripped(x), order.earlier(int(k))) for k in steps.ravel()]
    if len(columns) == 1:
        return _like(x, columns[0])
    values = np.column_stack([numbers(column) for column in columns])
    return _like(x, Vector(values, columns=tuple(f"{abs(k):g}" for k in steps.ravel())))


_ONE = np.ones(1)


@method("lag", "pseries")
@method("lead", "pseries")
def lag(
    context: Context, x: Value, k: np.ndarray = _ONE, shift: Literal["time", "row"] = "time"
) -> Value:
    if context.node.function == context.name and lag_package(context.session) == "dplyr":
        context.note(
            f"R gives dplyr's `{context.name}` for `{context.node.text}`, which runs from one unit"
            f" into the next. This is `plm::{context.name}`, which stays within each."
        )
    return _shifted(x, k if context.name == "lag" else -k, shift)


@method("diff", "pseries")
def diff(x: Value, lag: np.ndarray = _ONE, shift: Literal["time", "row"] = "time") -> Value:
    earlier = _shifted(x, lag, shift)
    change = operators.binary("-", Vector(numbers(x)), Vector(numbers(earlier)))
    return _like(x, replace(change, columns=earlier.columns))


def _means(x: Value, effect: str, na_rm: bool) -> tuple[np.ndarray, Factor]:
    groups = panel_of(x).groups(effect)
    values = numbers(x)
    counted = ~np.isnan(values) if na_rm else np.ones(len(values), dtype=bool)
    return group_means(values[counted], groups.codes[counted], len(groups.keys)), groups


@function("Between", "Within")
def between_or_within(
    context: Context, x: Value, effect: Effect = "individual", *, na_rm: bool = False
) -> Value:
    means, groups = _means(x, effect, na_rm)
    spread = np.where(x.missing(), np.nan, means[groups.codes])
    return _like(x, Vector(spread if context.name == "Between" else numbers(x) - spread))


@method("between", "pseries")
def between(x: Value, effect: Effect = "individual", *, na_rm: bool = False) -> Any:
    means, groups = _means(x, effect, na_rm)
    return named(means, groups.levels)


def _any_panel(x: object, index: Value | None) -> Panel:
    if isinstance(x, RFrame):
        return panel_of(pdata_frame(x, index))
    panel = panel_of(x) if isinstance(x, Vector | Factor) else getattr(x, "panel", None)
    if not isinstance(panel, Panel):
        raise NbregError(f"A panel or a `plm` fit is needed here, and this is {described(x)}.")
    return panel


@function("pdim")
def pdim(x: object, *, index: Value | None = None) -> RList:
    panel = _any_panel(x, index)
    times = panel.groups("time")
    sizes = {"n": len(panel.sizes), "T": len(times.keys), "N": len(panel.index)}
    counts = {
        "Ti": named(panel.sizes, panel.groups("individual").levels),
        "nt": named(np.bincount(times.codes), times.levels),
    }
    parts = {"nT": named_list(sizes), "Tint": named_list(counts), "balanced": panel.is_balanced}
    return named_list(parts, {"class": ("pdim",), "printed": str(panel)})


@function("is.pbalanced")
def is_balanced(x: object, *, index: Value | None = None) -> bool:
    return _any_panel(x, index).is_balanced


def _varies_within(column: Value, groups: Factor) -> bool:
    codes = grouping(column).codes
    present = pd.Series(codes[codes >= 0]).groupby(groups.codes[codes >= 0])
    return bool((present.nunique() > 1).any())


@function("pvar")
def pvar(x: RFrame, *, index: Value | None = None) -> RList:
    frame = pdata_frame(x, index)
    panel = panel_of(frame)
    parts = {}
    lines: list[str] = []
    for name, label, effect in (("id", "individual", "time"), ("time", "time", "individual")):
        varies = [_varies_within(column, panel.groups(effect)) for _, column in frame.items()]
        parts[f"{name}.variation"] = named(varies, frame.names)
        constant = [each for each, does in zip(frame.names, varies, strict=True) if not does]
        if constant:
            lines.insert(0, f"{f'no {label} variation:':<24} {' '.join(constant)} ")
    return named_list(parts, {"class": ("pvar",), "printed": "\n".join(lines)})


@method("print", "pdim", "pvar")
def print_panel_facts(x: RList) -> str:
    return str(x.attributes["printed"])


@method("index", "pdata.frame", "pseries")
def index_of(x: object, which: Value | None = None) -> Any:
    assert isinstance(x, RFrame | Vector | Factor)
    panel = panel_of(x)
    names = x.attributes.get("panel", ("id", "time"))
    frame = RFrame.of({names[0]: panel.groups("individual"), names[1]: panel.groups("time")})
    if which is None:
        return frame
    words = {"id": names[0], "time": names[1]}
    if isinstance(which, Factor):
        which = replace(which, keys=np.array([words.get(w, w) for w in which.levels], dtype=object))
    return subscripts.of_frame(frame, [None, which])
