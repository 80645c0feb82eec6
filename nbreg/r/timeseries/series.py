"""stats' `ts`, and zoo's and xts' dated series: making, cutting, shifting and joining them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.r.timeseries import timing
from nbreg.r.timeseries.periods import rows_within
from nbreg.r.timeseries.timing import as_series, at_times, frequency_of, times_of, untimed
from nbreg.runtime import operators, subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.parameters import Rounded
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import is_factor, level_codes, require_length

SERIES = ("ts", "zoo")


def _values(context: Context, data: object) -> Value:
    """A frame's factors become their codes, as in R."""
    value = context.call("data.matrix", data) if isinstance(data, RFrame) else as_atomic(data)
    return level_codes(value) if is_factor(value) else untimed(value)


@function("ts")
def ts(
    context: Context,
    data: object,
    start: object = None,
    end: object = None,
    frequency: float = 1,
    deltat: float | None = None,
    *,
    names: list[str] | None = None,
) -> Value:
    values = _values(context, data)
    frequency = 1 / deltat if deltat else frequency
    if not 0 < frequency < np.inf:
        raise NbregError("`frequency` is the number of periods in a year, such as 12 for months.")
    if values.data.ndim == 2:
        numbered = [f"Series {at + 1}" for at in range(values.shape[1])]
        values.columns = tuple(names or values.columns or numbered)
    first = 1.0 if start is None else timing.moment(start, frequency, "start")
    if end is not None:
        last = timing.moment(end, frequency, "end")
        if start is None:
            first = last - (len(values) - 1) / frequency
        periods = int((last - first) * frequency + 1.01)
        require_length(periods)
        if periods > len(values):
            raise NbregError(
                f"From `start` to `end` there are {periods:,} periods, and the data have"
                f" {len(values):,}. Leave out `end`."
            )
        values = values.take(slice(max(periods, 0)))
    return timing.regular(values, first, frequency)


@function("as.ts")
def as_ts(context: Context, x: object) -> Value:
    if "zoo" in class_of(x):
        series = as_series(x)
        if "xts" in class_of(x) and series.attributes["times"].kind == "date":
            return timing.regular(series, 1, 1)
        times = times_of(series)
        step = np.diff(times).min(initial=np.inf) if len(times) > 1 else 1
        if series.attributes["times"].kind == "date" and (np.diff(times) % step).any():
            step = 1  # months differ in length
        return at_times(untimed(series), times, timing.regular(series, 0, round(1 / step, 8)))
    return as_series(x if timing.is_series(x) else _values(context, x))


@function("is.ts", "is.zoo")
def is_series(context: Context, x: object) -> bool:
    return context.name.removeprefix("is.") in class_of(x)


@function("zoo", "as.zoo", "xts", "as.xts")
def zoo(context: Context, x: object, order_by: Vector | None = None) -> Value:
    """Sorted by time. An `xts` is always a matrix."""
    is_xts = context.name.endswith("xts")
    if is_xts and isinstance(x, RFrame) and order_by is None:
        order_by = context.call("as.Date", context.call("rownames", x))
    series = as_series(as_matrix(x) if isinstance(x, RFrame) else x)
    if is_xts:
        series = replace(as_matrix(untimed(series)), attributes=series.attributes)
    classes: tuple[str, ...] = ("xts", "zoo") if is_xts else ("zoo",)
    if context.name == "as.zoo" and order_by is None and {"ts", "zooreg"} & set(class_of(x)):
        classes = timing.stepping_classes(frequency_of(series))
    if order_by is None:
        period = {4: ("yearqtr",), 12: ("yearmon",)}.get(round(frequency_of(series)))
        own = Vector(times_of(series), attributes={"class": period} if period else {})
        order_by = series.attributes.get("times") or own
    times = order_by.floats
    if len(times) != len(series) or np.isnan(times).any() or len(np.unique(times)) < len(times):
        raise NbregError("`order.by` needs a different time for each row, and none missing.")
    rows = np.argsort(times)
    return timing.irregular(
        untimed(series).take(rows), timing.times_like(order_by, times[rows]), classes
    )


@function("coredata")
def coredata(x: Value) -> Value:
    return untimed(x)


@function("time")
def time(x: object) -> Value:
    series = as_series(x)
    if not timing.is_regular(series):
        return series.attributes["times"]  # type: ignore[no-any-return]
    times = times_of(series)
    return at_times(Vector(times), times, series)


@function("index")
def index(x: object) -> Value:
    times = time(x)
    return untimed(times) if timing.is_series(times) else times


@function("frequency")
def frequency(x: object) -> float:
    return frequency_of(as_series(x))


@function("tsp")
def tsp(x: Value) -> Any:
    return x.attributes.get("tsp")


@function("cycle")
def cycle(x: object) -> Value:
    series = as_ts_only(x, "cycle")
    times = times_of(series)
    return at_times(Vector(timing.cycle_of(times, frequency_of(series))), times, series)


def as_ts_only(x: object, function: str) -> Value:
    series = as_series(x)
    if not timing.is_regular(series):
        raise NbregError(f"`{function}` needs a series with a frequency. Make one with `ts`.")
    return series


@function("start", "end")
def start_or_end(context: Context, x: object) -> Any:
    series = as_series(x)
    at = 0 if context.name == "start" else -1
    if not timing.is_regular(series):
        return timing.times_like(series.attributes["times"], times_of(series)[[at]])
    return timing.year_and_period(times_of(series)[at], frequency_of(series))


@function("window")
def window(x: object, start: object = None, end: object = None) -> Value:
    series = as_series(x)
    times = timing.within(times_of(series), series, start, end)
    return at_times(timing.observed_at(series, times), times, series)


@method("unname", *SERIES)
def without_names(obj: Value) -> Value:
    return replace(obj, names=None, columns=None)


@method("lag", *SERIES)
def lag(x: Value, k: Rounded = 1, *, na_pad: bool | None = None) -> Value:
    """In `ts` and `zoo`, k = -1 gives the value before. In `xts` it is k = 1."""
    is_xts = "xts" in class_of(x)
    return _padded(timing.lagged(x, k if is_xts else -k), x, is_xts if na_pad is None else na_pad)


def _padded(series: Value, like: Value, wanted: bool) -> Value:
    if not wanted or timing.is_regular(like):
        return series
    sources = [like, series] if class_of(like) == timing.STEPPING else [like]
    times = timing.shared_times(sources, union=True)
    return at_times(timing.observed_at(series, times), times, like)


@method("diff", *SERIES)
def diff(x: Value, lag: Rounded = 1, differences: int = 1, *, na_pad: bool | None = None) -> Value:
    if lag < 1 or differences < 1 or lag * differences >= len(x):
        raise NbregError("`lag` and `differences` must be 1 or more, and leave some periods.")
    changes = x
    for _ in range(differences):
        changes = combined("-", changes, timing.lagged(changes, lag))
    return _padded(changes, x, "xts" in class_of(x) if na_pad is None else na_pad)


def combined(operator: str, left: Value, right: Value) -> Value:
    """Two series meet at the times that both have."""
    series = [side for side in (left, right) if timing.is_series(side)]
    times = timing.shared_times(series)
    sides = [
        timing.observed_at(side, times) if timing.is_series(side) else side.indexed(None)
        for side in (left, right)
    ]
    result = operators.binary(operator, *sides)
    return at_times(result, times, series[0]) if len(result) == len(times) else result


def operator(context: Context, left: Value, right: Value | None = None) -> Value:
    if right is None:
        return operators.unary(context.name, left)
    return combined(context.name, left, right)


for _operator in operators.BINARY:
    method(_operator, *SERIES)(operator)


@method("[", *SERIES)
def part(x: Value, /, *dots: Promise, drop: bool | None = None) -> Value:
    """Whole columns stay a series, and so do any rows of a `zoo`."""
    slots = subscripts.given(dots)
    drop = "xts" not in class_of(x) if drop is None else drop
    plain = untimed(x)
    if "xts" in class_of(x) and isinstance(slots[0], Factor):
        slots[0] = Vector(rows_within(x.attributes["times"], slots[0].levels) + 1)
    if len(slots) == 1 and x.data.ndim == 2 and not timing.is_regular(x):
        slots.append(None)
    if slots[0] is not None and timing.is_regular(x):
        return subscripts.of_value(plain, slots, drop)
    rows = subscripts.positions(slots[0], len(x))
    if slots[0] is not None and (np.diff(rows, prepend=-1) <= 0).any():
        rows = np.unique(rows[rows >= 0])  # a series stays in the order of time
    columns = plain if len(slots) == 1 else subscripts.of_value(plain, [None, *slots[1:]], False)
    if drop and columns.shape[1:] == (1,):
        columns = columns.holding(columns.data[:, 0])
    return at_times(columns.take(rows), times_of(x)[rows], x)


@method("head", *SERIES)
@method("tail", *SERIES)
def ends(context: Context, x: Value, n: float = 6) -> Value:
    rows = context.call(context.name, np.arange(len(x)), n).values
    return at_times(untimed(x).take(rows), times_of(x)[rows], x)


@method("na.omit", *SERIES)
def without_missing(x: Value) -> Value:
    rows = np.flatnonzero(~x.missing())
    if timing.is_regular(x) and (np.diff(rows) > 1).any():
        raise NbregError("This series has missing values between others, so it can't close up.")
    return at_times(untimed(x).take(rows), times_of(x)[rows], x)


@method("$", *SERIES)
def column(context: Context, x: Value, name: str) -> Any:
    return context.call("[", x, Promise(None, Empty(), context.env), name)


@method("$<-", "zoo")
def with_column(context: Context, x: Value, name: str, value: Value) -> Value:
    times = times_of(x)
    new = timing.observed_at(value, times) if timing.is_series(value) else value
    frame = context.call("as.data.frame", untimed(x)).with_column(name, new.indexed(None))
    return at_times(as_matrix(frame), times, x)


_MERGING = (
    "all",
    "fill",
    "suffixes",
    "check.names",
    "retclass",
    "drop",
    "sep",
    "join",
    "retside",
    "tzone",
)


@function("ts.union", "ts.intersect", lacks=["dframe"])
@method("cbind", *SERIES, lacks=["deparse.level", *_MERGING])
@method("merge", "zoo", lacks=_MERGING)
def side_by_side(context: Context, *dots: Promise) -> Value:
    """At all the times of any of the series, or for `ts.intersect` at those of every one."""
    values = [as_atomic(each.value) for each in dots]
    series = [value for value in values if timing.is_series(value)] or [as_series(values[0])]
    times = timing.shared_times(series, union=context.name != "ts.intersect")
    columns: list[Value] = []
    names: list[str] = []
    for given, value in zip(dots, values, strict=True):
        if not timing.is_series(value) and len(value) not in (1, len(times)):
            raise NbregError(f"`{given.text}` is no series, and lacks a value for each period.")
        columns.append(
            timing.observed_at(value, times) if timing.is_series(value) else untimed(value)
        )
        label = given.name or given.text
        prefix = f"{label}." if len(dots) > 1 and timing.is_regular(series[0]) else ""
        names += [prefix + name for name in value.columns or ()] or [label]
    names = unique_names(names) if "xts" in class_of(series[0]) else names
    joined = context.default("cbind", *columns)
    return at_times(replace(joined, columns=tuple(names)), times, series[0])
