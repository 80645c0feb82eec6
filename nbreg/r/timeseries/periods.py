"""zoo's months and quarters, and xts' ranges of dates such as "1960::2013"."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import MAXYEAR, MINYEAR, date
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.date_formats import days_from
from nbreg.r.base.dates import calendar, first_days, months_since_1970
from nbreg.r.timeseries.timing import FREQUENCIES
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.operators import BINARY
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import is_text

PERIODS = ("yearmon", "yearqtr")
_USUAL_FORMS = {
    "yearmon": ("%Y-%m", "%b %Y"),
    "yearqtr": ("%Y Q%q", "%Y q%q", "%Y-%q"),
}
_FIELDS = {"%Y": r"(?P<year>\d{4})", "%q": "(?P<quarter>[1-4])", " ": r"\s*"}


def _quarter_from(word: str, form: str) -> float:
    pattern = "".join(_FIELDS.get(each, re.escape(each)) for each in re.findall("%?.", form))
    found = re.fullmatch(pattern, word.strip())
    return int(found["year"]) + (int(found["quarter"]) - 1) / 4 if found else np.nan


def _years(x: Value, form: str | None = None) -> np.ndarray:
    """The year, and the fraction of it that has passed when the month starts."""
    if isinstance(x, Vector) and x.kind != "date":
        return x.floats
    if isinstance(x, Factor) and form and "%q" in form:
        return x.spread(_quarter_from(word, form) for word in x.levels)
    if isinstance(x, Factor) and form:
        x = Vector(x.spread(days_from(x.levels, form)), "date")
    return np.asarray(1970 + months_since_1970(x) / 12)


@function("as.yearmon", "as.yearqtr")
def to_periods(context: Context, x: Value, format: str | None = None) -> Vector:
    kind = context.name.removeprefix("as.")
    forms = [format] if format or isinstance(x, Vector) else _USUAL_FORMS[kind]
    for form in forms:
        years = _years(x, form)
        if not np.isnan(years).all() or x.missing().all():
            per_year = FREQUENCIES[(kind,)]
            periods = np.floor(per_year * years.ravel("F") + 1e-4) / per_year
            return Vector(periods, attributes={"class": (kind,)})
    raise NbregError(f'These are not periods in that form. Give their `format`: "{forms[0]}".')


def _months(x: Vector) -> np.ndarray:
    """Since January 1970."""
    return np.asarray(np.round((x.floats - 1970) * 12))


@method("as.Date", *PERIODS)
def first_day(x: Vector) -> Vector:
    return Vector(first_days(_months(x)), "date")


def _in_words(months: int, form: str) -> str:
    """`p - 2000` is a period too, in a year that the calendar may lack."""
    year, month = divmod(months + 12 * 1970, 12)
    day = date(min(max(year, MINYEAR), MAXYEAR), month + 1, 1)
    return day.strftime(form.replace("%q", str(month // 3 + 1)).replace("%Y", str(year)))


@method("format", *PERIODS)
@method("as.character", *PERIODS)
def spelled(x: Vector, format: str | None = None) -> Factor:
    form = format or ("%Y Q%q" if "yearqtr" in class_of(x) else "%b %Y")
    return text(_in_words(int(each), form) if np.isfinite(each) else None for each in _months(x))


@method("print", *PERIODS)
def print_periods(context: Context, x: Vector) -> None:
    context.show(spelled(x))


def still_periods(context: Context, x: Vector, /, *dots: Promise) -> Any:
    return replace(context.default(context.name, x, *dots), attributes=x.attributes)


for _name in ("[", "min", "max", "range", "seq", "tail"):
    method(_name, *PERIODS)(still_periods)


@method("rep", *PERIODS)
@method("diff", *PERIODS)
def of_plain_years(context: Context, x: Vector, /, *dots: Promise) -> Any:
    return context.default(context.name, replace(x, attributes={}), *dots)


@method("cycle", *PERIODS)
def within_year(x: Vector) -> np.ndarray:
    frequency = FREQUENCIES[class_of(x)]
    return np.asarray(np.round(x.floats * frequency) % frequency + 1)


@method("%in%", *PERIODS)
def among(context: Context, x: Vector, table: Value) -> Any:
    return context.default("%in%", spelled(x) if is_text(table) else x, table)


def operator(context: Context, *operands: Value) -> Any:
    """A period plus or minus a number of years is a period. Anything else is a plain value."""
    result = context.default(context.name, *operands)
    periods = sum(class_of(each)[0] in PERIODS for each in operands)
    return result if context.name in "+-" and periods == 1 else replace(result, attributes={})


for _operator in BINARY:
    method(_operator, *PERIODS)(operator)


def _span(word: str) -> tuple[np.datetime64, np.datetime64]:
    """The first day of a year, a month or a day, and the first day after it."""
    found = re.fullmatch(r"(\d{4})(?:-?(\d\d?))?(?:-?(\d\d?))?", word)
    if not found:
        raise NbregError(f'"{word}" is no date. Write a range as "1960::2013" or "2011-07/".')
    start = np.datetime64("-".join(each.zfill(2) for each in found.groups() if each))
    return start.astype("datetime64[D]"), (start + 1).astype("datetime64[D]")


def rows_within(times: Vector, ranges: list[str]) -> np.ndarray:
    """Numbers count as years, with their fractions."""
    days = calendar(times if times.kind == "date" else first_day(times))
    chosen = np.zeros(len(days), bool)
    for each in ranges:
        ends = [word.strip() for word in re.split("::|/", each)]
        start, stop = ends[0], ends[-1]
        after = days >= _span(start)[0] if start else True
        chosen |= after & (days < _span(stop)[1] if stop else True)
    return np.flatnonzero(chosen)
