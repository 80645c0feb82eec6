"""When each row of a series was observed: a `ts` has its `tsp`, and a `zoo` its `times`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.language import limits
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import pick

FREQUENCIES: dict[tuple[str, ...], float] = {("yearmon",): 12.0, ("yearqtr",): 4.0}
STEPPING = ("zooreg", "zoo")  # lagged by time, where other zoos go by rows
TOLERANCE = 1e-5  # within which two times are the same, as in R
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def is_series(thing: object) -> bool:
    return bool({"ts", "zoo"} & set(class_of(thing)))


def is_regular(x: Value) -> bool:
    return "tsp" in x.attributes


def untimed(x: Value) -> Value:
    plain = x.holding(x.data)
    plain.columns = x.columns
    return plain


def regular(values: Value, start: float, frequency: float) -> Value:
    if not len(values):
        raise NbregError("A time series needs at least one period. Check `start`, `end` and lags.")
    has_several = values.data.ndim == 2 and values.shape[1] > 1
    tsp = Vector(np.array([start, start + (len(values) - 1) / frequency, frequency], dtype=float))
    classes = ("mts", "ts", "matrix", "array") if has_several else ("ts",)
    return replace(untimed(values), attributes={"class": classes, "tsp": tsp})


def irregular(values: Value, times: Vector, classes: tuple[str, ...] = ("zoo",)) -> Value:
    return replace(untimed(values), attributes={"class": classes, "times": times})


def stepping_classes(frequency: float) -> tuple[str, ...]:
    """Of a zoo that has this frequency. Its times can tell of years, quarters and months only."""
    if frequency in (1, *FREQUENCIES.values()):
        return STEPPING
    r_gives("a zoo that keeps its frequency. Here `lag` and `diff` go by rows, and cross gaps.")
    return ("zoo",)


def times_like(model: Vector, times: np.ndarray) -> Vector:
    """Dates, quarters or numbers, as the model's are."""
    is_period = class_of(model) in (("yearmon",), ("yearqtr",))
    return replace(model.holding(times), attributes=model.attributes if is_period else {})


def as_series(thing: object) -> Value:
    """Plain values are observed at times 1, 2, 3 and so on."""
    value = as_atomic(thing)
    has_times = is_regular(value) or "times" in value.attributes
    return value if has_times else regular(value, 1, 1)


def frequency_of(x: Value) -> float:
    if is_regular(x):
        return float(x.attributes["tsp"].values[2])
    return FREQUENCIES.get(class_of(x.attributes.get("times")), 1.0)


def times_of(x: Value) -> np.ndarray:
    if not is_regular(x):
        return np.asarray(x.attributes["times"].floats)
    start, _, frequency = x.attributes["tsp"].values
    return np.asarray(start + np.arange(len(x)) / frequency)


def at_times(values: Value, times: np.ndarray, like: Value) -> Value:
    """A series of the same kind as `like`. A `ts` has a missing value wherever `times` skip."""
    if not is_regular(like):
        return irregular(values, times_like(like.attributes["times"], times), class_of(like))
    frequency = frequency_of(like)
    periods = np.round((times - times[:1]) * frequency).astype(np.intp)
    span = periods.max(initial=-1) + 1
    remedy = "Check the `start` of each series."
    limits.require_within(
        span * math.prod(values.shape[1:]), limits.VECTOR_LENGTH, "values", remedy
    )
    rows = np.full(span, -1)
    rows[periods] = np.arange(len(times))
    return regular(pick(values, rows), times[0] if len(times) else 0, frequency)


def rows_at(x: Value, times: np.ndarray) -> np.ndarray:
    """The row that was observed at each of these times, or -1."""
    own = times_of(x)
    tolerance = TOLERANCE / frequency_of(x)
    rows = np.minimum(np.searchsorted(own, times - tolerance), len(own) - 1)
    return np.where(np.abs(own[rows] - times) <= tolerance, rows, -1)


def observed_at(x: Value, times: np.ndarray) -> Value:
    """Plain values, which are missing where the series has no row."""
    return pick(untimed(x), rows_at(x, times))


def shared_times(series: Sequence[Value], union: bool = False) -> np.ndarray:
    if len({frequency_of(each) for each in series if is_regular(each)}) > 1:
        raise NbregError("These series have different frequencies. Bring them to one first.")

    def merged(times: np.ndarray, other: Value) -> np.ndarray:
        if not union:
            return np.asarray(times[rows_at(other, times) >= 0])
        everything = np.sort(np.concatenate([times, times_of(other)]))
        return np.asarray(
            everything[np.diff(everything, prepend=-np.inf) > TOLERANCE / frequency_of(other)]
        )

    times = reduce(merged, series[1:], times_of(series[0]))
    if not len(times):
        raise NbregError("These series have no time in common. Check their `start` and `end`.")
    return times


def moment(given: Any, frequency: float, name: str) -> float:
    """From a time, a date, or a year and a period within it, as `c(1978, 2)`."""
    parts = as_atomic(given)
    if not isinstance(parts, Vector) or parts.size not in (1, 2) or parts.missing().any():
        raise NbregError(f"`{name}` is a time such as 1978, or a year and a period: `c(1978, 2)`.")
    year, period = np.append(parts.floats, 1)[:2]
    return float(year + (period - 1) / frequency)


def within(times: np.ndarray, like: Value, start: object, end: object) -> np.ndarray:
    """Those of `times` from `start` to `end`, either of which may be None."""
    frequency = frequency_of(like)
    low = -np.inf if start is None else moment(start, frequency, "start")
    high = np.inf if end is None else moment(end, frequency, "end")
    slack = TOLERANCE / frequency
    chosen = times[(times >= low - slack) & (times <= high + slack)]
    if not len(chosen):
        raise NbregError(
            f"No period lies between `start` and `end`. The series runs from {times[0]:g} to"
            f" {times[-1]:g}."
        )
    return np.asarray(chosen)


def note_skipped_times(x: object) -> None:
    """Where R first makes a `ts` of a zoo."""
    if isinstance(x, Value) and class_of(x)[-1] == "zoo" and "xts" not in class_of(x):
        steps = np.diff(times_of(x))
        if len(steps) and np.ptp(steps) > TOLERANCE:
            r_gives("a missing value to each time that this zoo skips. Here its rows are adjacent.")


def lagged(x: Value, periods: int) -> Value:
    """The series whose value at each time is that of `periods` earlier."""
    times = times_of(x)
    if is_regular(x):
        return regular(x, times[0] + periods / frequency_of(x), frequency_of(x))
    if class_of(x) == STEPPING:
        return at_times(x, times + periods / frequency_of(x), x)
    rows = np.arange(len(x)) - periods
    exists = (rows >= 0) & (rows < len(x))
    return at_times(untimed(x).take(rows[exists]), times[exists], x)


def cycle_of(times: np.ndarray, frequency: float) -> np.ndarray:
    """The month or the quarter, from 1."""
    return np.asarray(np.round(times * frequency).astype(np.int64) % round(frequency) + 1)


def period_names(frequency: float) -> list[str]:
    numbered = [str(at + 1) for at in range(round(frequency))]
    return {12: MONTHS, 4: [f"Q{at}" for at in numbered]}.get(round(frequency), numbered)


def year_and_period(moment: float, frequency: float) -> np.ndarray:
    periods = moment * frequency
    if abs(periods - round(periods)) > TOLERANCE or frequency % 1:
        return np.array([moment])
    year, period = divmod(round(periods), round(frequency))
    return np.array([year, period + 1], dtype=float)
