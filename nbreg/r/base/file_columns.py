"""What the readers of text files share: the rules by which words become a column."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nbreg.data import files
from nbreg.data.delimited import Arguments, Delimited, Title, as_numbers, as_utf8
from nbreg.errors import NbregError, count, listing
from nbreg.language.syntax import Name, String
from nbreg.r.base.files import input_of
from nbreg.r.base.text import words_of
from nbreg.runtime.coercion import as_factor, days_since_1970
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame, empty_column, unique_names
from nbreg.runtime.values import Factor, Value, Vector, logical, text
from nbreg.runtime.vectors import fit_integers

_TRUE = ("T", "TRUE", "True", "true", "t")
_FALSE = ("F", "FALSE", "False", "false", "f")
_DAY = r"\d{4}[-/]\d\d[-/]\d\d"
_MOMENT = re.compile(rf"{_DAY}(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?")

# The value of each word, or None if one of them is of another type.
Parser = Callable[[list[str]], Vector | None]


def truths(*spellings: str) -> Parser:
    allowed = set(spellings or _TRUE + _FALSE)
    return lambda words: (
        logical(np.isin(words, _TRUE)) if all(word in allowed for word in words) else None
    )


def numerals(decimal: str, thousands: str = "") -> Parser:
    def parse(words: list[str]) -> Vector | None:
        numbers = as_numbers(words, decimal, thousands)
        return None if numbers is None else Vector(numbers)

    return parse


def iso_dates(words: list[str]) -> Vector | None:
    if not all(map(_MOMENT.fullmatch, words)):
        return None
    dashed = [word.replace("/", "-") for word in words]
    times = pd.to_datetime(dashed, format="ISO8601", utc=True, errors="coerce")
    return None if times.hasnans else Vector(days_since_1970(times), "date")


def words_in(column: np.ndarray, missing: Sequence[str], strip: bool) -> Factor:
    found = text(column)
    words = (word.strip(" \t") if strip else word for word in found.levels)
    kept = text(None if word in missing else word for word in words)
    return Factor(found.spread(kept.codes, -1), kept.keys, "text")


def parsed(words: Factor, parser: Parser) -> Vector | None:
    """Blanks are missing in a column of any type but text."""
    is_given = np.array([bool(word.strip()) for word in words.levels], dtype=bool)
    found = parser(words.keys[is_given].tolist())
    if found is None:
        return None
    if is_given.all() and not words.missing().any():
        return found.take(words.codes)
    values = np.full(len(is_given), np.nan)
    values[is_given] = found.floats
    return found.holding(words.spread(values))


def as_r_stores(column: Vector, integers: bool = True) -> Vector:
    """A column with no values is logical, and integers have 32 bits."""
    if column.missing().all():
        return empty_column(len(column))
    is_whole = column.values.dtype.kind == "i"
    if is_whole and not (integers and fit_integers(column.values)):
        return Vector(column.floats)
    return column


@dataclass(frozen=True)
class Rules:
    missing: Sequence[str]
    strip: bool
    parsers: Sequence[Parser]  # the first that takes every word gives the type

    def guessed(self, column: np.ndarray) -> Value:
        if column.dtype != object:
            return Vector(column)
        words = words_in(column, self.missing, self.strip)
        attempts = (parsed(words, parser) for parser in self.parsers)
        return next((value for value in attempts if value is not None), words)


def declared(name: str, words: Factor, kind: str, decimal: str) -> Value:
    """A column of the class that `colClasses` gives it."""
    if kind in ("character", "factor"):
        return words if kind == "character" else as_factor(words)
    number = numerals(decimal)
    parsers = {"logical": truths(), "Date": iso_dates, "POSIXct": iso_dates}
    parsers |= dict.fromkeys(["numeric", "double", "integer"], number)
    if kind not in parsers:
        known = listing(["character", "factor", *parsers, "NULL"], most=12)
        raise NbregError(f'`colClasses` can\'t be "{kind}". The classes are {known}.')
    value = parsed(words, parsers[kind])
    if value is None:
        odd = next(word for word in words.levels if word.strip() and parsers[kind]([word]) is None)
        raise NbregError(
            f'`{name}` can\'t be read as {kind}, because of "{odd}". If that means missing, add it'
            " to `na.strings`."
        )
    return Vector(value.floats) if kind in ("numeric", "double") else value


def classes_of(given: Value | None, names: Sequence[str]) -> dict[int, str]:
    """`colClasses` by position. It names the columns, or is recycled along them."""
    if not isinstance(given, Factor):  # NA leaves each to the reader
        return {}
    kinds = given.labels().tolist()
    if given.names is None:
        by_place = [kinds[at % len(kinds)] for at in range(len(names))]
    else:
        by_name = dict(zip(given.names, kinds, strict=True))
        by_place = [by_name.get(name) for name in names]
    return {at: kind for at, kind in enumerate(by_place) if kind}


def text_in(context: Context, file: str, encoding: str | None, arguments: Arguments) -> bytes:
    data = files.contents(input_of(context, file))
    reader = files.BINARY_READERS.get(files.ending_of(file))
    if reader and not encoding and b"\0" in data:
        raise NbregError(f"This is not a text file. Write `{reader}({String(file).text})`.")
    return as_utf8(data, encoding, arguments)


def text_or_file(context: Context, given: str, encoding: str | None, arguments: Arguments) -> bytes:
    """What has a line break is the data, and not a file's name."""
    return given.encode() if "\n" in given else text_in(context, given, encoding, arguments)


def row_limit(most: float) -> int | None:
    return int(most) if 0 <= most < np.inf else None


def missing_words(given: Value | None, *by_default: str) -> list[str]:
    return list(by_default) if given is None else words_of(given)


def require_one_each(names: Sequence[str], width: int, argument: str) -> None:
    if len(names) != width:
        raise NbregError(f"There are {len(names)} `{argument}` for {count(width, 'column')}.")


def note_separator(context: Context, file: Delimited) -> None:
    """R reads a file with another separator as one column."""
    if len(file.header) > 1 or (not file.header and file.width > 1):
        return
    if remedy := file.other_separator():
        if file.width > 1:
            raise file.misfit(f"The header has 1 name for {file.width} columns")
        context.note(f"The file was read as one column. To split it, add `{remedy}`.")


def note_title(context: Context, title: Title | None) -> None:
    if title:
        context.note(f"{title} If so, use `skip = {title.lines}`.")


def filled_width(context: Context, file: Delimited) -> int:
    """The header's width, if the field that it lacks is an empty last one, and not a row's name."""
    beyond = file.head.iloc[:, len(file.header) :].to_numpy()
    if not file.header or not beyond.size or any(cell.strip() for cell in beyond.ravel()):
        return file.width
    context.note(
        "R gives each column the name of its neighbour here, since the lines end in a separator"
        " that the header lacks. That separator is passed over."
    )
    return len(file.header)


def in_days(names: Sequence[str]) -> str:
    return (
        f"R gives {listing(f'`{name}`' for name in names)} as date-times, which count seconds."
        " Here they count days, as after `as.Date`."
    )


def note_seconds(context: Context, names: Sequence[str]) -> None:
    if names:
        context.note(in_days(names))


def has_times(value: Value) -> bool:
    return isinstance(value, Vector) and value.kind == "date" and bool((value.values % 1 > 0).any())


def note_times(context: Context, columns: Iterable[tuple[str, Value]]) -> None:
    note_seconds(context, [name for name, column in columns if has_times(column)])


def frame_of(
    context: Context,
    names: Sequence[str],
    columns: Sequence[Value],
    attributes: Mapping[str, object] | None = None,
    index: pd.Index | None = None,
) -> RFrame:
    """Text knows its column, so that a model can refuse numbers and dates in disguise."""
    distinct = unique_names(names)
    if distinct != list(names):
        repeated = listing(f"`{name}`" for name in distinct if name not in names)
        context.note(f"R gives several columns one name. Here the later ones are {repeated}.")
    named = {
        name: replace(column, source=Name(name).text)
        if isinstance(column, Factor) and not column.polynomial
        else column
        for name, column in zip(distinct, columns, strict=True)
    }
    return RFrame.of(named, index, attributes)
