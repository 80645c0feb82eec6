"""lubridate: dates from text in a given order, and their parts."""

from __future__ import annotations

import re
from datetime import date

import numpy as np

from nbreg.r.base.dates import calendar
from nbreg.r.timeseries.timing import MONTHS
from nbreg.runtime.coercion import as_text
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.values import Value, Vector, scalar
from nbreg.runtime.vectors import as_integers, shaped_like

_LAST_OF_THE_2000S = 68  # for a year of two digits, as in C's strptime
_FIELDS = {
    "y": r"(?P<y>\d{4}|\d\d)",
    "m": r"(?P<m>\d\d?|[a-z]{3,9})",
    "d": r"(?P<d>\d\d?)(?:st|nd|rd|th)?",
    "q": r"q?0?(?P<q>[1-4])",
}
_ONE = scalar(1)
_PARTS = {"mday": "day", "yday": "day_of_year"}


def _day(word: str, order: str) -> float:
    """Since 1970, or NaN if the word is no date."""
    pattern = r"[\W_]*".join(_FIELDS[letter] for letter in order)
    if word.isdigit() and "q" not in order:  # with no separators, each field has its full width
        pattern = pattern.replace(r"\d\d?", r"\d\d")
    found = re.fullmatch(rf"\s*{pattern}\s*", word, re.I)
    if not found:
        return np.nan
    fields = found.groupdict()
    year = int(fields["y"])
    if len(fields["y"]) == 2:
        year += 2000 if year <= _LAST_OF_THE_2000S else 1900
    month = fields.get("m") or str(3 * int(fields["q"]) - 2)
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month[:3].title()) + 1
        return (date(year, number, int(fields.get("d", 1))) - date(1970, 1, 1)).days
    except ValueError:
        return np.nan


@function("ymd", "mdy", "dmy", "ym", "my", "yq", rows="rowwise")
def parsed(context: Context, x: Value, /) -> Vector:
    words = as_text(x)
    days = words.spread(_day(word, context.name) for word in words.levels)
    if failed := int((np.isnan(days) & ~words.missing()).sum()):
        context.note(f"`{context.name}` read no date in {failed:,} of the values. They are NA.")
    return Vector(days, "date", index=x.index, origin=x.origin)


@function("year", "quarter", "month", "day", "wday", *_PARTS, rows="rowwise")
def part(context: Context, x: Value) -> Vector:
    """The week starts with Sunday, as 1."""
    days = calendar(x)
    name = _PARTS.get(context.name, context.name)
    numbers = (days.day_of_week + 1) % 7 + 1 if name == "wday" else getattr(days, name)
    return shaped_like(Vector(as_integers(np.asarray(numbers, float))), x)


@function("make_date", rows="rowwise")
def from_parts(context: Context, year: Value, month: Value = _ONE, day: Value = _ONE) -> Vector:
    parts = (year, month, day)
    words = context.call("paste", *(context.call("as.integer", part) for part in parts))
    return Vector(words.spread(_day(word, "ymd") for word in words.levels), "date")
