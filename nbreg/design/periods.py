"""Times as whole periods, so that "the period before" is a subtraction."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, in_language
from nbreg.runtime.coercion import SECONDS_PER_DAY, flat, instants, on_the_clock
from nbreg.runtime.spelling import number_or_nan, refuse_disguised, sort_key
from nbreg.runtime.values import Factor, Value, Vector

_LATEST = 2**50
_NO_TIMES = "`time` must hold whole numbers or dates. Number the periods first."
_GLANCE = 20
_WEEK = 7
_DATES_TO_RULE_OUT_WEEKENDS = 10
_YEARS = range(1500, 2201)  # in which a number such as 200112 is taken for a month
_DIGITS = re.compile(r"\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBERED_WORD = re.compile(r"[^\W\d]+ ?\d+|\d{4} ?[-QM]\d\d?|Q\d \d{4}")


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


def _coded_clocks(codes: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """For whole numbers that spell quarters (20014), months (200112) or days (20011231)."""
    first = int(codes.min())
    last = int(codes.max())
    for clock, shift, per_year in (("yyyyq", 10, 4), ("yyyymm", 100, 12)):
        if first // shift in _YEARS and last // shift in _YEARS:
            years, parts = np.divmod(codes, shift)
            if parts.min() >= 1 and parts.max() <= per_year:
                yield clock, years * per_year + parts
    if first // 10_000 in _YEARS and last // 10_000 in _YEARS:
        places, distinct = pd.factorize(codes)
        dates = pd.to_datetime(distinct.astype(str), format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            days = dates.to_numpy().astype("datetime64[D]").astype(float)[places]
            yield from _clocks(Vector(days, "date")).items()


def _number_clocks(times: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if times.dtype.kind != "f" or (times == np.floor(times)).all():
        whole = times.astype(np.int64)
        yield from _coded_clocks(whole)
        yield "numbers", whole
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


def _are_numbered_words(labels: list[str]) -> bool:
    """As "wave 2" or "2001Q3", all of one pattern."""
    are_numbered = all(map(_NUMBERED_WORD.fullmatch, labels))
    return are_numbered and len({_DIGITS.sub("0", label) for label in labels}) == 1


def _as_times(time: Value) -> Vector:
    """A factor stands for the numbers in its labels, or else for the order of its levels."""
    time = flat(time)
    if isinstance(time, Vector):
        return time
    if time.kind == "text" and all(map(_ISO_DATE.fullmatch, time.levels)):
        dates = pd.to_datetime(time.levels, format="%Y-%m-%d", errors="coerce")
        if not dates.hasnans:
            return Vector(time.spread(dates.to_numpy("datetime64[D]").astype(float)), "date")
    if time.kind == "text" and not _are_numbered_words(time.levels):
        refuse_disguised(time, as_response=True)
        raise NbregError(_NO_TIMES)
    return Vector(time.spread(_level_times(time)))


def _level_times(time: Factor) -> np.ndarray:
    labelled = np.array([number_or_nan(level) for level in time.levels])
    if not np.isnan(labelled).any():
        return labelled
    # Levels in alphabetical order have mostly been given none, and "wave 10" precedes "wave 2".
    is_alphabetical = time.levels in (sorted(time.levels), sorted(time.levels, key=sort_key))
    patterns = {_DIGITS.sub("0", level) for level in time.levels}
    if (is_alphabetical or time.kind == "text") and len(patterns) == 1 and "0" in patterns.pop():
        return _numbered_levels(time)
    return np.arange(len(labelled), dtype=float)


def _numbered_levels(time: Factor) -> np.ndarray:
    """For labels that differ only in their numbers: "wave 2", "2001M10" or "Q1 2001"."""
    numbers = np.array([_DIGITS.findall(level) for level in time.levels], dtype=float)
    numbers = numbers[:, np.ptp(numbers, axis=0) > 0]
    if numbers.shape[1] == 1:
        return numbers[:, 0]
    if numbers.shape[1] == 2 and numbers[:, 1].min() >= _YEARS.start > numbers[:, 0].max():
        numbers = numbers[:, ::-1]
    if numbers.size and numbers[:, 0].min() < _YEARS.start and time.kind != "ordered":
        reader = in_language("`pd.to_datetime`", "`as.Date` and its `format`")
        raise NbregError(
            f'The order of times such as "{time.levels[0]}" is unclear. Make dates of them with'
            f" {reader}, or number the periods."
        )
    return np.unique(numbers, axis=0, return_inverse=True)[1].ravel().astype(float)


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
