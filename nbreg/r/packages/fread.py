"""data.table's files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.data import delimited
from nbreg.data.delimited import WHITE_SPACE, Arguments, Delimited, Layout, as_numbers
from nbreg.data.spreadsheets import ERRORS
from nbreg.errors import NbregError
from nbreg.r.base import file_columns, write_table
from nbreg.r.base.file_columns import Rules, as_r_stores, iso_dates, numerals, truths, words_in
from nbreg.r.base.files import path_of
from nbreg.r.base.naming import make_names
from nbreg.r.base.text import words_of
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import EXACT_IN_FLOATS, Factor, Value, Vector, one_flag
from nbreg.runtime.vectors import is_text

_ARGUMENTS = Arguments(encoding="encoding = {}")
_TRUTHS = (truths("TRUE", "FALSE"), truths("True", "False"), truths("true", "false"))


def _contents(context: Context, source: str | None, text: list[str] | None, encoding: str) -> bytes:
    given = source or "\n".join([*(text or ()), ""])
    if not given:
        raise NbregError('`fread` needs a file, as in `fread("data.csv")`.')
    known = None if encoding == "unknown" else encoding
    return file_columns.text_or_file(context, given, known, _ARGUMENTS)


def _separator(data: bytes, sep: str) -> str:
    if sep == "auto":
        return delimited.separator(data) or WHITE_SPACE
    return WHITE_SPACE if sep == " " else sep


def _lines_above(data: bytes, skip: Value | None, sep: str) -> int:
    if skip is None:
        return delimited.title_lines(data, sep)
    if isinstance(skip, Vector):
        return max(int(skip.floats[0]), 0)
    at = data.find(skip.labels()[0].encode())
    if at < 0:
        raise NbregError(f'No line holds "{skip.labels()[0]}". Give `skip` a number of lines.')
    return data.count(b"\n", 0, at)


def _is_header(file: Delimited) -> bool:
    """It is if it has only words, or has a word above a column of numbers."""

    def are_numbers(cells: list[str]) -> bool:
        given = [cell for cell in cells if cell.strip() not in ("", "NA")]
        return bool(given) and as_numbers(given, file.layout.decimal) is not None

    words = [at for at, name in enumerate(file.header) if not are_numbers([name])]
    named = [at for at in words if file.header[at].strip() not in ("", "NA")]
    return len(named) == len(file.header) or any(are_numbers(list(file.head[at])) for at in named)


def _typed(column: np.ndarray, rules: Rules, decimal: str, as_factors: bool) -> Value:
    value = rules.guessed(column)
    if isinstance(value, Factor) and ERRORS.intersection(value.levels):
        lenient = Rules([*rules.missing, *ERRORS], True, [numerals(decimal)])
        value = found if isinstance(found := lenient.guessed(column), Vector) else value
    if isinstance(value, Factor):
        return as_factor(value) if as_factors else value
    is_long = (np.abs(value.floats) >= EXACT_IN_FLOATS).any()
    return value if is_long else as_r_stores(value)


def _dashed_dates(words: list[str]) -> Vector | None:
    return None if any("/" in word for word in words) else iso_dates(words)


def _positions(given: Value, names: list[str]) -> list[int]:
    if given.names is not None:
        raise NbregError("Give `select` names or numbers, and give the types in `colClasses`.")
    known = names if is_text(given) else [str(at + 1) for at in range(len(names))]
    for word in words_of(given):
        if word not in known:
            raise NbregError(
                f"The file has no column `{word}`. Leave it out of `select` or `drop`."
            )
    return [known.index(word) for word in words_of(given)]


def _kept(
    names: list[str], classes: dict[int, str], select: Value | None, drop: Value | None
) -> list[int]:
    dropped = [at for at in classes if classes[at] == "NULL"]
    dropped += [] if drop is None else _positions(drop, names)
    chosen = range(len(names)) if select is None else _positions(select, names)
    return [at for at in chosen if at not in dropped]


def _names(header: Sequence[str], width: int) -> list[str]:
    """A short header names the last columns."""
    padded = [*[""] * (width - len(header)), *header]
    return [name.strip() or f"V{at + 1}" for at, name in enumerate(padded)]


def _opened(data: bytes, layout: Layout, header: Value | None, dec: str) -> Delimited:
    file = Delimited(data, layout)
    if dec == "auto":
        cells = file.head.to_numpy().ravel()
        by_commas = layout.sep != "," and delimited.has_decimal_commas(cells, ";")
        if by_commas and not delimited.has_decimal_commas(cells, layout.sep):
            raise NbregError(
                'A comma as in 1,200 may mark decimals or thousands. For decimals give `dec = ","`.'
                ' For thousands give `dec = "."`, and put the column in `parse_number`.'
            )
        dec = "," if by_commas else "."
    file.layout = replace(layout, decimal=dec)
    has_header = (
        _is_header(file) if header is None or is_text(header) else one_flag(header, "header")
    )
    return file if has_header else Delimited(data, replace(file.layout, header=False))


def _without_footer(context: Context, data: bytes, sep: str) -> bytes:
    above, _, last = data.rstrip(b"\n ").rpartition(b"\n")
    is_alone = sep.encode() not in last and last.count(b'"') % 2 == 0
    if not is_alone or sep.encode() not in above.rstrip().rpartition(b"\n")[2]:
        return data
    context.note(f'The last line, "{last.decode()[:60]}", is left out as a footer.')
    return above


def _note_differences(context: Context, file: Delimited, reads_on: bool) -> None:
    if not reads_on and file.width > 1 and re.search(rb"\n *\n\s*\S", file.data.lstrip()):
        context.note("R gives only the rows above the first empty line. Here all are read.")
    if b'"NA"' in file.data:
        context.note('R gives the word "NA" where it is in quotes. Here it is missing.')


@function("fread", ignore=["verbose", "showProgress", "nThread"])
def fread(
    context: Context,
    input_: str | None = None,
    *,
    file: str | None = None,
    text: list[str] | None = None,
    sep: str = "auto",
    dec: str = "auto",
    quote: str = '"',
    nrows: float = np.inf,
    header: Value | None = None,
    na_strings: Value | None = None,
    stringsAsFactors: bool = False,
    skip: Value | None = None,
    select: Value | None = None,
    drop: Value | None = None,
    colClasses: Value | None = None,
    col_names: list[str] | None = None,
    check_names: bool = False,
    encoding: str = "unknown",
    strip_white: bool = True,
    fill: bool = False,
    blank_lines_skip: bool = False,
    data_table: bool = True,
) -> RFrame:
    data = _contents(context, file or input_, text, encoding)
    sep = _separator(data, sep)
    layout = Layout(
        _ARGUMENTS,
        sep,
        quote=quote,
        skip=0 if fill and skip is None else _lines_above(data, skip, sep),
        rows=file_columns.row_limit(nrows),
        strip=strip_white,
        skip_blank=blank_lines_skip or not fill,
    )
    if not fill and sep != WHITE_SPACE:
        data = _without_footer(context, data, sep)
    table = _opened(data, layout, header, dec)
    if table.width == 1 and not blank_lines_skip:  # where an empty line is an empty cell
        table = Delimited(data, replace(table.layout, skip_blank=False))
    _note_differences(context, table, reads_on=fill or blank_lines_skip)
    width = file_columns.filled_width(context, table)
    names = _names(table.header, width)
    classes = file_columns.classes_of(colClasses, names)
    missing = file_columns.missing_words(na_strings, "NA")
    columns = table.columns(missing, classes, width)
    if not fill and (pd.isna(columns[-1]) | (columns[-1] == "")).any():
        table.refuse_short_lines()
    decimal = table.layout.decimal
    rules = Rules(missing, strip_white, [*_TRUTHS, numerals(decimal), _dashed_dates])
    kept = _kept(names, classes, select, drop)
    values = [
        file_columns.declared(names[at], words_in(columns[at], missing, True), classes[at], decimal)
        if at in classes
        else _typed(columns[at], rules, decimal, stringsAsFactors)
        for at in kept
    ]
    names = col_names or [names[at] for at in kept]
    file_columns.require_one_each(names, len(kept), "col.names")
    names = make_names(names, unique=True).labels().tolist() if check_names else names
    file_columns.note_times(context, zip(names, values, strict=True))
    kind = {"class": ("data.table", "data.frame")} if data_table else {}
    return file_columns.frame_of(context, names, values, kind)


@function("fwrite", ignore=["verbose", "showProgress", "nThread"], invisible=True)
def fwrite(
    context: Context,
    x: RFrame,
    file: str = "",
    append: bool = False,
    *,
    sep: str = ",",
    eol: str = "\n",
    na: str = "",
    dec: str = ".",
    row_names: bool = False,
    col_names: bool | None = None,
) -> None:
    is_added = bool(file) and append and path_of(context, file).exists()

    def spelled(word: str) -> str:
        return (
            write_table.quoted_if_needed(sep)(word) if word and not na else write_table.quoted(word)
        )

    header = [write_table.quoted_if_needed(sep)(name) for name in x.names]
    header = ['""'] * row_names + header
    columns = [write_table.fields_of(column, spelled, na, dec) for _, column in x.items()]
    if row_names:
        columns.insert(0, [spelled(str(name)) for name in x.row_names])
    has_header = not is_added if col_names is None else col_names
    write_table.write_rows(
        context, file, header if has_header else None, columns, (sep, eol), append
    )
