"""Dates: reading them, counting in days or months, and their parts."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, r_gives
from nbreg.r.base.date_formats import YEARS, days_from
from nbreg.runtime.coercion import days_since_1970, instants, on_the_clock
from nbreg.runtime.context import Context
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Value, Vector, one_word, text
from nbreg.runtime.vectors import shaped_like

_DAYS = {"secs": 1 / 86_400, "mins": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7}
_MONTHS = {"months": 1, "quarters": 3, "years": 12}


@function("as.Date")
def as_date(x: Value, format: str | None = None, *, origin: Value | None = None) -> Vector:
    if isinstance(x, Vector):
        if origin is None and format and "%" not in format:  # after numbers, it comes second
            origin = text([format])
        start = 0.0 if origin is None or x.kind == "date" else as_date(origin).floats.item()
        days = shaped_like(Vector(np.floor(x.floats + start), "date"), x)
        return replace(days, attributes={}) if "POSIXct" in class_of(x) else days
    if format and not re.search("%[cdejFUW]", format):
        r_gives(
            "NA or today's day, since the format has no `%d`. Here it is the period's first day."
        )
    separators = {word.strip()[4:5] for word in x.levels if word.strip()[:4].isdigit()}
    if not format and separators >= {"-", "/"}:
        r_gives("NA for the dates whose separator is not that of the first. Here both are read.")
    words = x.levels if format else [word.replace("/", "-") for word in x.levels]
    dated = days_from(words, format or "%F")
    if len(dated) and np.isnan(dated).all():
        raise NbregError(
            f'"{x.levels[0]}" is not a date in that form. Give its `format`: "%d/%m/%Y". {YEARS}'
        )
    return shaped_like(Vector(x.spread(dated), "date"), x)


def calendar(x: Value) -> pd.DatetimeIndex:
    dates = x if isinstance(x, Vector) else as_date(x)
    if dates.kind != "date":
        raise NbregError("Dates are needed here, and these are numbers. Use `as.Date` first.")
    return instants(on_the_clock(dates).floats.ravel(order="F"))


def months_since_1970(x: Value) -> np.ndarray:
    days = calendar(x)
    return np.asarray(12 * (days.year - 1970) + days.month - 1, float)


def first_days(months: np.ndarray) -> np.ndarray:
    """Of months that are counted from January 1970."""
    return days_since_1970(pd.DatetimeIndex(months.astype("datetime64[M]")))


def _step(by: Value) -> tuple[float, bool]:
    """Its size, and whether that is in months or in days."""
    if isinstance(by, Vector):
        return float(by.floats.item()), False
    found = re.fullmatch(r"(?:(-?\d+) )?(\w+)", one_word(by, "by"))
    sizes = {"days": 1, "weeks": 7} | _MONTHS
    units = [unit for unit in sizes if found and unit.startswith(found[2])]
    if not found or not units:
        raise NbregError('`by` is a number of days, or a step such as "week" or "3 months".')
    return int(found[1] or 1) * sizes[units[0]], units[0] in _MONTHS


@function("seq.Date")
@method("seq", "Date")
def dates_by_steps(
    context: Context,
    from_: Vector | None = None,
    to: Vector | None = None,
    by: Value | None = None,
    length_out: float | None = None,
    along_with: object = None,
) -> Any:
    """A day that a month lacks runs over into the next, as 31 February is 3 March."""
    step, in_months = (None, False) if by is None else _step(by)
    anchor = from_ or to
    assert anchor is not None
    if not in_months or step is None:
        days = context.default("seq", from_, to, step, length_out, along_with)
        if (days.floats % 1 > 0).any() and not (anchor.floats % 1).any():
            context.note(
                "R gives these dates fractions of a day that it doesn't show. Here they are whole."
            )
            return anchor.holding(np.floor(days.floats))
        return anchor.holding(days.floats)

    def month(end: Vector | None) -> int | None:
        return None if end is None else int(months_since_1970(end).item())

    if (from_ is None or to is None) == (length_out is None and along_with is None):
        raise NbregError("With `by`, give `seq` two of `from`, `to` and `length.out`.")
    months = context.default("seq", month(from_), month(to), step, length_out, along_with).floats
    days = first_days(months) + anchor.floats - first_days(np.array([month(anchor)]))
    if from_ is not None and to is not None:
        days = days[(to.floats - days) * step >= 0]
    return anchor.holding(days)


@function("weekdays", "months", rows="rowwise")
def names_in_calendar(context: Context, x: Vector, abbreviate: bool = False) -> Value:
    pattern = "%A" if context.name == "weekdays" else "%B"
    return shaped_like(text(calendar(x).strftime(pattern.lower() if abbreviate else pattern)), x)


@function("difftime")
def difference(
    time1: Value, time2: Value, *, units: Literal["secs", "mins", "hours", "days", "weeks"]
) -> Vector:
    later, earlier = (x if isinstance(x, Vector) else as_date(x) for x in (time1, time2))
    return Vector((later.floats - earlier.floats) / _DAYS[units])


@function("Sys.Date", "today")
def today() -> Vector:
    return Vector(days_since_1970(pd.DatetimeIndex([datetime.now().date()])), "date")


@function("Sys.time", "now")
def now() -> Vector:
    clock = Vector(days_since_1970(pd.DatetimeIndex([datetime.now()])), "date")
    return replace(clock, attributes={"class": ("POSIXct", "POSIXt")})


@method("-", "POSIXct")
@method("+", "POSIXct")
@method("as.numeric", "POSIXct")
@method("as.integer", "POSIXct")
def in_seconds(*values: object) -> None:
    """R counts the clock in seconds, and nbreg counts every date in days."""
    raise NbregError(
        "nbreg doesn't compute with the time of day. To time some lines, write"
        ' `system.time({ ... })` or `difftime(end, start, units = "secs")`.'
    )
