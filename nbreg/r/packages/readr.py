"""readr."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.data import delimited
from nbreg.data.delimited import WHITE_SPACE, Arguments, Delimited, Layout
from nbreg.errors import NbregError, count, r_gives
from nbreg.r.base import file_columns, write_table
from nbreg.r.base.file_columns import Rules, as_r_stores, iso_dates, numerals, truths, words_in
from nbreg.r.base.files import path_of
from nbreg.r.base.text import words_of
from nbreg.r.packages.dplyr.grouped import TIBBLE
from nbreg.runtime.coercion import days_since_1970
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, Vector, one_flag, one_word
from nbreg.runtime.vectors import as_integers, is_text

_ARGUMENTS = Arguments(
    sep="delim = {}",
    encoding="locale = locale(encoding = {})",
    decimal_comma=', locale = locale(decimal_mark = ",")',
)
_SEPARATORS = {"csv": ",", "csv2": ";", "tsv": "\t", "table": WHITE_SPACE}
_LETTERS = {
    "c": "character",
    "i": "integer",
    "d": "double",
    "n": "number",
    "l": "logical",
    "f": "factor",
    "D": "date",
    "T": "datetime",
    "?": "guess",
    "_": "skip",
    "-": "skip",
}
_LEADING_ZERO = re.compile(r"\s*0\d")
_NUMBER = re.compile(r"(?:(?P<sign>-)[$€£¥]?)?(?P<size>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_MARKED = re.compile(r"\D*(\d+(?:[.,]\d+)+)")
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?")


@dataclass(frozen=True)
class Locale:
    decimal: str = "."
    thousands: str = ","
    encoding: str | None = None


@dataclass(frozen=True)
class Collector:
    kind: str = "guess"
    form: str = ""
    levels: list[str] | None = None
    ordered: bool = False


@dataclass(frozen=True)
class ColumnTypes:
    named: dict[str, Collector] = field(default_factory=dict)
    in_order: Sequence[Collector] = ()
    default: Collector = Collector()


@function("locale", spelt=["decimal_mark", "grouping_mark"])
def locale(
    *, decimal_mark: str | None = None, grouping_mark: str | None = None, encoding: str = "UTF-8"
) -> Locale:
    decimal = decimal_mark or ("," if grouping_mark == "." else ".")
    usual = "." if decimal == "," else ","
    return Locale(decimal, usual if grouping_mark is None else grouping_mark, encoding)


@function(*{f"col_{kind}" for kind in _LETTERS.values()} - {"col_factor"})
def collector(context: Context, format_: str = "") -> Collector:
    return Collector(context.name.removeprefix("col_"), format_)


@function("col_factor")
def col_factor(levels: list[str] | None = None, ordered: bool = False) -> Collector:
    return Collector("factor", levels=levels, ordered=ordered)


def _collector(given: object) -> Collector:
    if isinstance(given, Collector):
        return given
    word = one_word(given, "col_types")
    if word not in _LETTERS and word not in _LETTERS.values():
        raise NbregError(f'`col_types` has no type "{word}". It has {", ".join(_LETTERS)}.')
    return Collector(_LETTERS.get(word, word))


def _types(names: Sequence[str | None], items: Sequence[object]) -> ColumnTypes:
    pairs = [(name, _collector(item)) for name, item in zip(names, items, strict=True)]
    named = {name: each for name, each in pairs if name}
    default = named.pop(".default", Collector())
    return ColumnTypes(named, [each for name, each in pairs if not name], default)


@function("cols", "cols_only")
def cols(context: Context, *dots: Promise) -> ColumnTypes:
    types = _types([each.name for each in dots], [each.value for each in dots])
    return replace(types, default=Collector("skip")) if context.name == "cols_only" else types


def _collectors(context: Context, given: Any, names: list[str]) -> list[Collector]:
    if is_text(given) and given.names is None and len(given) == 1:
        given = context.call("as.list", list(one_word(given, "col_types")))
    if not isinstance(given, ColumnTypes):
        entries = context.call("as.list", given)
        given = _types(entries.names or [None] * len(entries), entries.items)
    if given.in_order and len(given.in_order) != len(names):
        raise NbregError(
            f"`col_types` has {count(len(given.in_order), 'type')} for"
            f" {count(len(names), 'column')}. Give one each."
        )
    return list(given.in_order) or [given.named.get(name, given.default) for name in names]


def _first_number(word: str, place: Locale) -> float:
    plain = word.replace(place.thousands, "").replace(place.decimal, ".")
    found = _NUMBER.search(plain)
    return float((found["sign"] or "") + found["size"]) if found else np.nan


def _note_false_start(words: list[str], place: Locale) -> None:
    """readr gives up where a dash or a decimal mark comes before the number, and apart from it."""
    mark = re.escape(place.decimal)
    false_start = re.compile(rf"[^-\d{mark}]*(?:-{mark}?|{mark})[^\d{mark}].*\d")
    if word := next(filter(false_start.match, words), None):
        r_gives(f'NA for "{word}". Here it is {_first_number(word, place):.15g}.')


def _only_in(place: Locale, other: Locale, words: list[str]) -> list[str]:
    """The words whose first number is well formed with the marks of `place` alone."""
    ours = delimited.number_pattern(place.decimal, place.thousands)
    theirs = delimited.number_pattern(other.decimal, other.thousands)
    found = (
        _MARKED.match(word) for word in words if other.decimal in word or other.thousands in word
    )
    return [
        each.string
        for each in found
        if each and ours.fullmatch(each[1]) and not theirs.fullmatch(each[1])
    ]


@function("parse_number")
def parse_number(context: Context, x: Factor, *, locale: Locale | None = None) -> Vector:
    """The comma of 107,5 can't separate thousands. That of 1,234 is read as the others are."""
    place = locale or Locale()
    swapped = Locale(place.thousands, place.decimal)
    may_swap = {place.decimal, place.thousands} == {".", ","}
    odd = _only_in(swapped, place, x.levels) if may_swap else []
    if odd:
        context.note(
            f'R gives {_first_number(odd[0], place):.15g} for "{odd[0]}". Here it is'
            f" {_first_number(odd[0], swapped):.15g}, as with"
            f' `locale = locale(decimal_mark = "{swapped.decimal}")`.'
        )
    _note_false_start(x.levels, place)
    turned = set(x.levels if odd and not _only_in(place, swapped, x.levels) else odd)
    return Vector(
        x.spread(_first_number(word, swapped if word in turned else place) for word in x.levels)
    )


def _each_or_missing(context: Context, words: Factor, wanted: Collector, place: Locale) -> Vector:
    if wanted.kind == "number":
        return parse_number(context, words, locale=place)
    if wanted.kind in ("date", "datetime"):
        form = wanted.form or "ISO8601"
        times = pd.to_datetime(words.levels, format=form, utc=True, errors="coerce")
        return Vector(words.spread(days_since_1970(times)), "date")
    if wanted.kind == "logical":
        known = {"T": 1.0, "TRUE": 1.0, "1": 1.0, "F": 0.0, "FALSE": 0.0, "0": 0.0}
        return Vector(words.spread(known.get(w.upper(), np.nan) for w in words.levels), "logical")
    is_whole = wanted.kind == "integer"
    pattern = re.compile(r"[-+]?\d+") if is_whole else delimited.number_pattern(place.decimal)
    numbers = words.spread(
        float(word.replace(place.decimal, ".")) if pattern.fullmatch(word) else np.nan
        for word in words.levels
    )
    return Vector(as_integers(numbers) if is_whole else numbers)


def _declared(
    context: Context, name: str, words: Factor, wanted: Collector, place: Locale
) -> Value:
    if wanted.kind == "character":
        return words
    value: Value
    if wanted.kind == "factor":
        value = words.with_levels(wanted.levels or words.levels)
        value = replace(value, kind="ordered" if wanted.ordered else "factor")
    else:
        value = _each_or_missing(context, words, wanted, place)
    lost = words.labels()[value.missing() & ~words.missing()]
    if len(lost):
        context.note(
            f'In `{name}`, {count(len(lost), "value")} such as "{lost[0]}" could not be read as'
            f" {wanted.kind}, and became missing."
        )
    return value


def _seconds(words: list[str]) -> Vector | None:
    """A time of day counts the seconds since midnight."""
    if not all(map(_CLOCK.fullmatch, words)):
        return None
    parts = [_CLOCK.findall(word)[0] for word in words]
    return Vector(np.array([3600.0 * int(h) + 60 * int(m) + int(s or 0) for h, m, s in parts]))


def _guessed(context: Context, name: str, column: np.ndarray, rules: Rules, place: Locale) -> Value:
    value = rules.guessed(column)
    if isinstance(value, Vector):
        return as_r_stores(value, integers=False)
    if place.thousands and not any(map(_LEADING_ZERO.match, value.levels)):
        digits = (word.replace(place.thousands, "") for word in value.levels)
        if all(map(delimited.number_pattern(place.decimal).fullmatch, digits)):
            grouped = delimited.number_pattern(place.decimal, place.thousands)
            odd = next(word for word in value.levels if not grouped.fullmatch(word))
            context.note(
                f'R gives {_first_number(odd, place):g} for "{odd}" in `{name}`, which stays text'
                f' here. If "{place.thousands}" is the decimal mark, use `read_delim` with'
                f' `locale = locale(decimal_mark = "{place.thousands}")`.'
            )
    return value


def repaired(names: Sequence[str]) -> list[str]:
    """The tidyverse adds its position to a name that is blank or repeated."""
    stems = [re.sub(r"(\.\.\.\d+)+$", "", name) for name in names]
    counts = Counter(stems)
    return [
        stem if stem and counts[stem] == 1 else f"{stem}...{at}"
        for at, stem in enumerate(stems, start=1)
    ]


def has_header(col_names: Value | None) -> bool:
    return not is_text(col_names) and one_flag(col_names, "col_names", default=True)


def selected(context: Context, frame: RFrame, col_select: Promise | None) -> RFrame:
    return frame if col_select is None else context.call("select", frame, col_select.renamed(None))


def _separator(reader: str, delim: str | None, data: bytes, skip: int) -> str:
    sep = _SEPARATORS[reader.removeprefix("read_")] if delim is None else delim
    return sep or delimited.separator(data, skip) or WHITE_SPACE


def _names(file: Delimited, col_names: Value | None) -> list[str]:
    given = words_of(col_names) if is_text(col_names) else [each.strip() for each in file.header]
    if file.header:
        return repaired(given)
    return [*given, *(f"X{at + 1}" for at in range(len(given), file.width))][: file.width]


_COSMETIC = ("show_col_types", "progress", "num_threads", "lazy", "guess_max")
_SPELT = (
    *("col_names", "col_types", "col_select", "escape_double", "trim_ws", "n_max"),
    *("skip_empty_rows", "name_repair"),
)


@function("read_csv", "read_csv2", "read_tsv", "read_table", ignore=_COSMETIC, spelt=_SPELT)
def read_csv(
    context: Context,
    file: str,
    col_names: Value | None = None,
    col_types: object = None,
    *,
    delim: str | None = None,
    col_select: Promise | None = None,
    locale: Locale | None = None,
    na: Value | None = None,
    quote: str = '"',
    escape_double: bool = True,
    comment: str = "",
    trim_ws: bool = True,
    skip: int = 0,
    n_max: float = np.inf,
    skip_empty_rows: bool = True,
    name_repair: Literal["unique", "unique_quiet"] = "unique",
) -> RFrame:
    place = locale or Locale()
    if context.name == "read_csv2" and place.decimal == ".":
        place = replace(place, decimal=",", thousands=".")
    data = file_columns.text_or_file(context, file, place.encoding, _ARGUMENTS)
    # RStudio's import writes `escape_double = FALSE`, which matters only where a quote is doubled.
    if not escape_double and re.search(rb'[^\s,;|"]""|""[^\s,;|"]', data):
        raise NbregError("This file has doubled quotes. Leave out `escape_double`.")
    sep = _separator(context.name, delim, data, skip)
    if sep == "\t" and skip_empty_rows:  # to readr, a line of tabs is empty
        data = re.sub(rb"\n[ \t]+(?=\n|\Z)", b"\n", data)
    layout = Layout(
        _ARGUMENTS,
        sep,
        header=has_header(col_names),
        decimal=place.decimal,
        quote=quote,
        comment=comment,
        skip=max(skip, 0),
        rows=file_columns.row_limit(n_max),
        strip=trim_ws,
        skip_blank=skip_empty_rows,
    )
    table = Delimited(data, layout)
    file_columns.note_separator(context, table)
    file_columns.note_title(context, table.title())
    names = _names(table, col_names)
    wanted = _collectors(context, col_types, names)
    # A number with a leading zero is a code, and so text.
    codes = [at for at in range(len(names)) if table.head[at].str.match(_LEADING_ZERO).any()]
    missing = file_columns.missing_words(na, "", "NA")
    as_text = [at for at, each in enumerate(wanted) if each.kind != "guess"] + codes
    columns = table.columns(missing, as_text, width=len(names))
    found = {}
    for at, (name, column) in enumerate(zip(names, columns, strict=True)):
        if wanted[at].kind == "guess":
            numbers = [] if at in codes else [numerals(place.decimal, place.thousands)]
            rules = Rules(missing, trim_ws, [truths(), *numbers, _seconds, iso_dates])
            found[name] = _guessed(context, name, column, rules, place)
        elif wanted[at].kind != "skip":
            words = words_in(column, missing, trim_ws)
            found[name] = _declared(context, name, words, wanted[at], place)
    file_columns.note_times(context, found.items())
    frame = file_columns.frame_of(context, list(found), list(found.values()), {"class": TIBBLE})
    return selected(context, frame, col_select)


@function("read_delim", spelt=_SPELT)
def read_delim(
    context: Context,
    file: str,
    delim: str | None = None,
    *,
    trim_ws: bool = False,
    **options: Promise,
) -> Any:
    return context.call("read_csv", file, delim=delim or "", trim_ws=trim_ws, **options)


def _shortest(column: Value, na: str, sep: str) -> list[str]:
    """Every digit is kept, where `write.csv` keeps 15."""
    dec = "," if sep == ";" else "."
    if column.kind != "number" or column.data.dtype.kind != "f":
        return write_table.fields_of(column, write_table.quoted_if_needed(sep), na, dec)
    words = (
        repr(number).removesuffix(".0").replace("inf", "Inf") for number in column.data.tolist()
    )
    tidy = (re.sub(r"e\+?(-?)0*", r"e\1", word).replace(".", dec) for word in words)
    return [na if word == "nan" else word for word in tidy]


@function(
    "write_csv",
    "write_csv2",
    "write_tsv",
    "write_excel_csv",
    ignore=_COSMETIC,
    spelt=_SPELT,
    invisible=True,
)
def write_csv(
    context: Context,
    x: RFrame,
    file: str | None = None,
    na: str = "NA",
    append: bool = False,
    col_names: bool | None = None,
    *,
    eol: str = "\n",
    path: str | None = None,
) -> RFrame:
    target = file or path
    if not target:
        raise NbregError(f'`{context.name}` needs a file, as in `{context.name}(d, "data.csv")`.')
    is_added = append and os.path.exists(path_of(context, target))
    sep = _SEPARATORS[context.name.rpartition("_")[2]]
    header = list(map(write_table.quoted_if_needed(sep), x.names))
    columns = [_shortest(column, na, sep) for _, column in x.items()]
    write_table.write_rows(
        context,
        target,
        header if (not append if col_names is None else col_names) else None,
        columns,
        (sep, eol),
        append,
        "utf-8-sig" if context.name == "write_excel_csv" and not is_added else "",
    )
    return x
