"""Times as whole periods, so that "the period before" is a subtraction."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.language.coercion import SECONDS_PER_DAY, flat, instants, on_the_clock
from nbreg.language.spelling import number_or_nan, refuse_disguised
from nbreg.language.values import Factor, Value, Vector

_LATEST = 2**50
_NO_TIMES = "`time` must hold whole numbers or dates. Number the periods first."
_GLANCE = 20
_WEEK = 7
_DATES_TO_RULE_OUT_WEEKENDS = 10


@dataclass(frozen=True)
class Spacing:
    """One period: `step` ticks of a clock, such as 3 of "months" or 5 of plain "numbers"."""

    clock: str
    step: int


def _is_monthly(dates: pd.DatetimeIndex) -> bool:
    """One date a month, always in the same week of it: the 1st, or the last business day."""
    if not (dates.year * 12 + dates.month).is_unique:
        return False
    from_start = dates.day.to_numpy()
    from_end = dates.days_in_month.to_numpy() - from_start
    return bool(min(np.ptp(from_start), np.ptp(from_end)) < _WEEK)


def _date_clocks(dates: Vector) -> Iterator[tuple[str, np.ndarray]]:
    """The clocks on which distinct dates fall at distinct ticks, the coarsest first."""
    local = instants(on_the_clock(dates).floats)
    days = local.to_numpy().astype("datetime64[D]")
    if len(np.unique(days)) == len(days):
        if _is_monthly(local):
            yield "months", days.astype("datetime64[M]").astype(np.int64)
        if len(days) >= _DATES_TO_RULE_OUT_WEEKENDS and np.is_busday(days).all():
            yield "weekdays", np.busday_count(days.min(), days).astype(np.int64)
        yield "days", days.astype(np.int64)
    yield "seconds", np.round(dates.floats * SECONDS_PER_DAY).astype(np.int64)


def _number_clocks(times: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if times.dtype.kind != "f" or (times == np.floor(times)).all():
        yield "numbers", times.astype(np.int64)
    elif np.allclose(12 * times, np.round(12 * times), rtol=0, atol=0.01):  # as R's `time()`
        yield "twelfths", np.round(12 * times).astype(np.int64)


def _clocks(times: Vector) -> dict[str, np.ndarray]:
    """Each row's tick on every clock that suits these times, none of them missing."""
    if max(-float(times.values.min()), float(times.values.max())) > _LATEST:
        return {}
    if times.kind != "date":
        whole = times.values.dtype.kind in "iu"
        return dict(_number_clocks(times.values if whole else times.floats))
    codes, distinct = pd.factorize(times.floats)
    clocks = _date_clocks(Vector(distinct, "date", zone=times.zone))
    return {clock: ticks[codes] for clock, ticks in clocks}


def _as_times(time: Value) -> Vector:
    """A factor stands for the numbers in its labels, or else for the order of its levels."""
    time = flat(time)
    if isinstance(time, Vector):
        return time
    if time.kind == "text":
        refuse_disguised(time, as_response=True)
        raise NbregError(_NO_TIMES)
    return Vector(time.spread(_level_times(time)))


def _level_times(time: Factor) -> np.ndarray:
    labelled = np.array([number_or_nan(level) for level in time.levels])
    return np.arange(len(labelled), dtype=float) if np.isnan(labelled).any() else labelled


def periods_of(time: Value, declared: Spacing | None = None) -> tuple[np.ndarray, Spacing]:
    """Each row's period, counted from 0 and -1 where missing, and the length of a period.

    A period is the longest that fits all gaps: five years, a month, a day. A `declared` one is
    kept, so that dropping every other year doesn't make "the year before" mean two years before.
    """
    times = _as_times(time)
    known = ~times.missing()
    if not known.any():
        return np.full(len(times), -1, dtype=np.int64), declared or Spacing("numbers", 1)
    clocks = _clocks(times if known.all() else times.take(known))
    if not clocks:
        raise NbregError(_NO_TIMES)
    if declared is None or declared.clock not in clocks:
        declared = Spacing(next(iter(clocks)), 0)
    elapsed = clocks[declared.clock] - clocks[declared.clock].min()
    # The first few times nearly always show a step of 1, which spares the rest a division.
    step = math.gcd(declared.step, *elapsed[:_GLANCE].tolist())
    if step != 1:
        step = max(1, int(np.gcd.reduce(elapsed, initial=step)))
        elapsed //= step
    periods = np.full(len(times), -1, dtype=np.int64)
    periods[known] = elapsed
    return periods, Spacing(declared.clock, step)
