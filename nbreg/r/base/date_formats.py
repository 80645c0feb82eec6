"""Text as dates, by a format such as "%d/%m/%Y".

R gives each field as many digits as it can hold, and never takes one back. So "2020-01-32" is no
date, where pandas alone would read 3 January. The fields are cut here, and pandas dates them.
"""

from __future__ import annotations

import re
from calendar import day_name, month_name
from collections.abc import Sequence
from datetime import date
from itertools import compress

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, r_gives
from nbreg.runtime.coercion import days_since_1970

YEARS = "A year of four digits is `%Y`, and one of two is `%y`."


def _digits(most: int) -> str:
    return rf" *([0-9]{{1,{most}}}+)"


def _abbreviated(names: list[str]) -> str:
    """A name in full or by three letters, of which these are kept."""
    return "(?=(...))(?>{})".format("|".join([*names, *(name[:3] for name in names)]))


_SYNONYMS = {
    **dict.fromkeys(["%T", "%X"], "%H:%M:%S"),
    "%F": "%Y-%m-%d",
    "%R": "%H:%M",
    "%c": "%a %b %d %H:%M:%S %Y",
    "%e": "%d",
    "%B": "%b",
    "%A": "%a",
}
_FIELDS = {
    **dict.fromkeys(["%d", "%m", "%y", "%H", "%I", "%M", "%S", "%U", "%W"], _digits(2)),
    "%Y": _digits(4),
    "%j": _digits(3),
    "%w": _digits(1),
    "%OS": _digits(2) + r"(?:\.[0-9]*)?",
    "%b": _abbreviated(month_name[1:]),
    "%a": _abbreviated(day_name[:]),
    "%p": "([AP]M)",
    "%z": r" *(Z|[-+][0-9]{2}:?[0-9]{2})",
}


def _pieces(form: str) -> list[str]:
    spelt = re.sub("%.", lambda found: _SYNONYMS.get(found[0], found[0]), form.strip())
    return re.findall(r"%OS|%.|\s+|.", spelt)


def _pattern(piece: str) -> str:
    if piece in _FIELDS:
        return _FIELDS[piece]
    if piece == "%%":
        return "%"
    if piece.startswith("%"):
        raise NbregError(f'nbreg reads no `{piece}`. Spell the `format` out, as in "%m/%d/%y".')
    return r"\s*" if piece.isspace() else re.escape(piece)


def _dated(fields: list[str], rows: list[tuple[str, ...]]) -> np.ndarray:
    cut: dict[str, Sequence[str]] = dict(zip(fields, zip(*rows, strict=True), strict=True))
    past_midnight = np.array(cut.get("%H", "")) == "24"
    if "%H" in cut:
        cut["%H"] = ["0" if hour == "24" else hour for hour in cut["%H"]]
    if "%y" in cut:
        cut["%y"] = [year.zfill(2) for year in cut["%y"]]
    elif "%Y" not in cut:
        cut["%Y"] = [str(date.today().year)] * len(rows)
    spaced = list(map(" ".join, zip(*cut.values(), strict=True)))
    times = pd.to_datetime(spaced, format=" ".join(cut), errors="coerce", utc=True)
    days = days_since_1970(times.normalize()) + past_midnight
    if "%Y" in cut and cut.keys() & {"%j", "%U", "%W"}:  # pandas runs on into another year
        days[times.year != np.array(cut["%Y"], int)] = np.nan
    return np.asarray(days)


def _note_early_years(fields: list[str], matches: list[re.Match[str]]) -> None:
    at = fields.index("%Y")
    early = [found for found in matches if len(found[at + 1]) < 4]
    if not early:
        return
    in_a_leap_year = [(*row[:at], "2000", *row[at + 1 :]) for row in map(re.Match.groups, early)]
    if first := next(compress(early, ~np.isnan(_dated(fields, in_a_leap_year))), None):
        r_gives(f'the year {int(first[at + 1])} for "{first.string}". Here it is NA. {YEARS}')


def days_from(words: list[str], form: str) -> np.ndarray:
    """Since 1970, or NaN. As in R, more may follow the date, but nothing come before it."""
    pieces = _pieces(form)
    pattern = re.compile(r"\s*" + "".join(map(_pattern, pieces)), re.IGNORECASE)
    fields = [piece.replace("%OS", "%S") for piece in pieces if piece in _FIELDS]
    if len(set(fields)) < len(fields):
        raise NbregError(f'"{form}" has a field twice. The month is `%m`, and minutes are `%M`.')
    matches = {place: found for place, found in enumerate(map(pattern.match, words)) if found}
    days = np.full(len(words), np.nan)
    if matches:
        days[list(matches)] = _dated(fields, [found.groups() for found in matches.values()])
    if "%Y" in fields:
        _note_early_years(fields, list(matches.values()))
    return days
