"""Base R's functions, where zoo and xts give them another meaning for a series."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.timeseries import series, timing
from nbreg.r.timeseries.timing import at_times, frequency_of, times_of, untimed
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import TRUE, is_text


@method("as.Date", "ts")
def dates_of(context: Context, x: Value) -> Any:
    """The first day of each period."""
    if frequency_of(x) not in (1, 4, 12):
        raise NbregError("`as.Date` takes a series of years, quarters or months.")
    return context.call("as.Date", context.call("as.yearmon", times_of(x)))


@method("names", "zoo")
def column_names(x: Value) -> Any:
    return None if x.columns is None else text(x.columns)


def accumulated(context: Context, x: Vector) -> Value:
    """Down each column."""
    columns = x.floats.reshape(len(x), -1).T
    totals = np.column_stack([context.call(context.name, column).floats for column in columns])
    return at_times(Vector(totals.reshape(x.shape), columns=x.columns), times_of(x), x)


for _name in ("cumsum", "cumprod", "cummax", "cummin"):
    method(_name, "zoo")(accumulated)


@method("rev", "zoo")
def reversed_values(x: Value) -> Value:
    """The times stay as they are."""
    return at_times(untimed(x).take(slice(None, None, -1)), times_of(x), x)


@method("scale", "zoo")
def scaled(context: Context, x: Value, center: Vector = TRUE, scale: Vector = TRUE) -> Value:
    scores: Value = context.call("scale", untimed(x), center, scale)
    return replace(scores, attributes=scores.attributes | x.attributes)


@method("subset", "zoo", lacks=["select", "drop"])
def chosen_rows(x: Value, subset: Vector) -> Value:
    if subset.kind != "logical" or subset.size != len(x):
        raise NbregError("`subset` takes a condition with one value for each time.")
    rows = subset.floats.ravel() == 1
    return at_times(untimed(x).take(rows), times_of(x)[rows], x)


@method("window", "zoo")
def window(
    x: Value, index_: Vector | None = None, start: object = None, end: object = None
) -> Value:
    """Unlike that of a `ts`, its second argument lists the times to keep."""
    if index_ is not None:
        rows = np.unique(timing.rows_at(x, index_.floats))
        rows = rows[rows >= 0]
        x = at_times(untimed(x).take(rows), times_of(x)[rows], x)
    return series.window(x, start, end)


@method("transform", "zoo")
def transform(context: Context, _data: Value, /, *dots: Promise) -> Value:
    frame = context.call("transform", context.call("as.data.frame", untimed(_data)), *dots)
    return at_times(as_matrix(frame), times_of(_data), _data)


@method("c", "zoo", lacks=["recursive", "use.names"])
@method(
    "rbind", "zoo", lacks=["deparse.level", "factor.exclude", "make.row.names", "stringsAsFactors"]
)
def in_time_order(context: Context, *dots: Promise) -> Any:
    parts = [as_atomic(each.value) for each in dots]
    if not all("zoo" in class_of(part) for part in parts):
        raise NbregError(f"`{context.name}` joins series only. For the values, use `coredata`.")
    first = parts[0]
    values = context.default("c" if first.data.ndim == 1 else "rbind", *map(untimed, parts))
    times = timing.times_like(first.attributes["times"], np.concatenate(list(map(times_of, parts))))
    kind = "xts" if "xts" in class_of(first) else "zoo"
    joined = context.call(kind, replace(values, names=None), times)
    return at_times(joined, times_of(joined), first)


@method("[<-", "xts")
def with_part(context: Context, x: Value, /, *dots: Promise, value: object) -> Any:
    if dots and dots[0].text and is_text(dots[0].value):
        raise NbregError('nbreg sets no rows by date. Write `x[index(x) == "2020-01-31", ]`.')
    return context.default("[<-", x, *dots, value=value)


def by_entry(context: Context, /, *dots: Promise) -> None:
    """Whether R goes by columns or by entries depends on the packages that are loaded."""
    raise NbregError(
        f"nbreg's `{context.name}` takes no series of this kind. For each column, write"
        " `apply(x, 2, f)`; for each entry, use `as.numeric` first."
    )


for _name in ("lapply", "sapply", "vapply", "as.list"):
    method(_name, "zoo", "mts")(by_entry)
