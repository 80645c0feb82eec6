"""Reading files."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg import public
from nbreg.data.delimited import WHITE_SPACE, Arguments, Delimited, Layout
from nbreg.errors import NbregError, count
from nbreg.r.base import file_columns
from nbreg.r.base.file_columns import Rules, as_r_stores, numerals, truths, words_in
from nbreg.r.base.files import input_of
from nbreg.r.base.naming import syntactic
from nbreg.r.packages.nbreg import as_python_takes_it
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import as_words, is_integer, is_text, labels, row_index

# Each reader's separator and decimal mark.
_MARKS = {
    "read.table": ("", "."),
    "read.csv": (",", "."),
    "read.csv2": (";", ","),
    "read.delim": ("\t", "."),
    "read.delim2": ("\t", ","),
}


def _contents(
    context: Context, file: str | None, text: list[str] | None, file_encoding: str, encoding: str
) -> bytes:
    if text is not None:
        return "\n".join(text).encode()
    if file is None:
        raise NbregError(f'`{context.name}` needs a file, as in `{context.name}("data.csv")`.')
    known = file_encoding or (encoding if encoding == "latin1" else None)
    return file_columns.text_in(context, file, known, Arguments())


def _quote_in_use(data: bytes, quotes: str) -> str:
    """pandas takes one kind of quote, where R takes several."""
    if len(quotes) < 2:
        return quotes
    marks = re.escape(quotes).encode()
    used = set(re.findall(rb"(?<![^\s,;|])([%s]).*?\1(?![^\s,;|])" % marks, data))
    if len(used) > 1:
        raise NbregError('This file has two kinds of quote. Name one, as in `quote = "\\""`.')
    return used.pop().decode() if used else quotes[0]


def _unquoted(context: Context, column: np.ndarray, file: Delimited, quotes: str) -> np.ndarray:
    """Inside a field, too, R takes a quote to open a quotation."""
    if column.dtype != object or file.layout.sep == WHITE_SPACE:
        return column
    codes, words = pd.factorize(column)
    quote = file.layout.quote
    for mark in quotes:
        for at in [at for at, word in enumerate(words) if mark in word]:
            word = words[at]
            if f"{quote}{word.replace(quote, 2 * quote)}{quote}".encode() in file.data:
                break  # whatever wrote this column quotes its text
            if word.count(mark) % 2:
                context.note(
                    f"R gives fewer rows, since it takes the {mark} in {word[:40]} to open a"
                    " quotation. Here it is part of the text."
                )
                break
            words[at] = word.replace(mark, "")
    return np.asarray(words[codes])


def _as_row_names(value: Value) -> pd.Index:
    words = pd.Index(as_words(value), dtype=object)
    if words.hasnans or not words.is_unique:
        odd = "missing" if words.hasnans else f'"{words[words.duplicated()][0]}" twice'
        raise NbregError(
            f"Row names must all be there and differ, and one is {odd}. To keep them as a column,"
            " write `row.names = NULL`."
        )
    if is_integer(value) or all(re.fullmatch(r"[1-9]\d{0,8}", word) for word in words):
        return row_index(words.astype(np.int64))
    return labels(words.to_numpy())


def _with_row_names(frame: RFrame, given: Value) -> RFrame:
    """`given` is a column's number or name, or the names themselves."""
    if len(given) != 1:
        if len(given) != len(frame):
            raise NbregError(f"There are {len(given)} `row.names` for {count(len(frame), 'row')}.")
        return frame.with_index(_as_row_names(given))
    name = str(as_words(given)[0])
    if isinstance(given, Vector):
        if not 1 <= given.floats[0] <= len(frame.names):
            raise NbregError("`row.names` must be a column's number or name, or NULL.")
        name = frame.names[int(given.floats[0]) - 1]
    return frame.with_column(name, None).with_index(_as_row_names(frame.column(name)))


def _indexed(frame: RFrame, row_names: Promise | None, in_first_column: bool) -> RFrame:
    """As `row.names` says, or else as the file does."""
    if row_names is None:
        return _with_row_names(frame, Vector(np.ones(1))) if in_first_column else frame
    return frame if row_names.value is None else _with_row_names(frame, as_atomic(row_names.value))


def _kept_as_text(as_is: Value | None, as_factors: bool, names: list[str]) -> list[bool]:
    if as_is is None:
        return [not as_factors] * len(names)
    if as_is.kind == "logical":
        return [bool(flag) for flag in np.resize(as_is.data, len(names))]
    chosen = as_words(as_is).tolist()
    return [(name if is_text(as_is) else str(at)) in chosen for at, name in enumerate(names, 1)]


def _width(context: Context, file: Delimited, row_names: Promise | None) -> int:
    if row_names is not None and row_names.value is not None:
        return file.width
    return file_columns.filled_width(context, file)


def _column_names(file: Delimited, width: int, given: list[str] | None, check: bool) -> list[str]:
    names = given or [name.strip(" \t") for name in file.header]
    names = names or [f"V{at + 1}" for at in range(width)]
    if check:  # a name that was valid keeps its place before one that was mended
        order = sorted(range(len(names)), key=lambda at: syntactic(names[at]) != names[at])
        mended = dict(zip(order, unique_names(syntactic(names[at]) for at in order), strict=True))
        names = [mended[at] for at in range(len(names))]
    if len(names) == width - 1 and file.header:
        return ["row.names", *names]
    file_columns.require_one_each(names, width, "col.names")
    return names


def _opened(data: bytes, layout: Layout, header: bool | None, fill: bool) -> Delimited:
    if layout.sep == WHITE_SPACE:
        data = data.replace(b'\\"', b'""')
        if layout.comment:  # pandas makes a row of an indented comment
            data = re.sub(rb"(?m)^[ \t]+(?=%s)" % re.escape(layout.comment).encode(), b"", data)
    elif b" \n" in data and not layout.strip:  # to R, a line of spaces is a row
        data = re.sub(rb"(?m)^ +$", lambda spaces: spaces[0] + layout.sep.encode(), data)
    file = Delimited(data, replace(layout, header=header is not False))
    if header is None and file.width == len(file.header):  # only a shorter line is a header
        file = Delimited(data, replace(layout, header=False))
    if not fill:
        file.refuse_short_lines()
    return file


@function(*_MARKS, ignore=["flush", "skipNul"])
def read_table(
    context: Context,
    file: str | None = None,
    header: bool | None = None,
    sep: str | None = None,
    quote: str | None = None,
    dec: str | None = None,
    *,
    row_names: Promise | None = None,
    col_names: list[str] | None = None,
    as_is: Value | None = None,
    na_strings: Value | None = None,
    colClasses: Value | None = None,
    nrows: int = -1,
    skip: int = 0,
    check_names: bool = True,
    fill: bool | None = None,
    strip_white: bool = False,
    blank_lines_skip: bool = True,
    comment_char: str | None = None,
    stringsAsFactors: bool = False,
    fileEncoding: str = "",
    encoding: Literal["unknown", "UTF-8", "utf-8", "UTF8", "utf8", "latin1"] = "unknown",
    text: list[str] | None = None,
) -> RFrame:
    is_plain = context.name == "read.table"
    data = _contents(context, file, text, fileEncoding, encoding)
    quotes = ("\"'" if is_plain else '"') if quote is None else quote
    layout = Layout(
        Arguments(),
        sep=(_MARKS[context.name][0] if sep is None else sep) or WHITE_SPACE,
        decimal=dec or _MARKS[context.name][1],
        quote=_quote_in_use(data, quotes),
        comment=("#" if is_plain else "") if comment_char is None else comment_char,
        skip=max(skip, 0),
        rows=nrows if nrows > 0 else None,
        strip=strip_white,
        skip_blank=blank_lines_skip,
    )
    header = True if header is None and not is_plain else header
    table = _opened(data, layout, header, fill=not is_plain if fill is None else fill)
    file_columns.note_separator(context, table)
    file_columns.note_title(context, table.title())
    width = _width(context, table, row_names)
    names = _column_names(table, width, col_names, check_names)
    has_row_names = bool(table.header) and width > len(col_names or table.header)
    classes = file_columns.classes_of(colClasses, names)
    classes = {0: "character"} | classes if has_row_names else classes
    missing = file_columns.missing_words(na_strings, "NA")
    parsers = [truths("T", "F", "TRUE", "FALSE"), numerals(layout.decimal)]
    rules = Rules(missing, strip_white, parsers)
    stays_text = _kept_as_text(as_is, stringsAsFactors, names)

    def typed(at: int, column: np.ndarray) -> Value:
        column = _unquoted(context, column, table, quotes)
        if at in classes:
            words = words_in(column, missing, strip_white)
            return file_columns.declared(names[at], words, classes[at], layout.decimal)
        value = rules.guessed(column)
        if isinstance(value, Factor):
            return value if stays_text[at] else as_factor(value)
        return as_r_stores(value)

    columns = table.columns(missing, as_text=classes, width=width)
    kept = [at for at in range(width) if classes.get(at) != "NULL"]
    values = [typed(at, columns[at]) for at in kept]
    frame = file_columns.frame_of(context, [names[at] for at in kept], values)
    return _indexed(frame, row_names, has_row_names)


@function("read")
def read(context: Context, path: str, **options: object) -> Any:
    """`nbreg.read`, from the scripts' folder."""
    given = {name: as_python_takes_it(value) for name, value in options.items()}
    return public.load("read")(input_of(context, path), **given)
