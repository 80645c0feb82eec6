"""Text files of rows and columns. pandas splits them and reads the numbers."""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count

WHITE_SPACE = r"\s+"
_HEAD_ROWS = 1000
_SNIFFED_BYTES = 50_000
_MEND = "Mend the file: text that holds the separator needs quotes, and quotes come in pairs."
# Before 3.1, pandas' default drops the last digits of a number.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_PRECISION: dict[str, Any] = {} if _IS_EXACT else {"float_precision": "round_trip"}


@dataclass(frozen=True)
class Arguments:
    """How a reader's user writes each remedy, with {} for the value."""

    sep: str = "sep = {}"
    skip: str = "skip = {}"
    encoding: str = "fileEncoding = {}"
    decimal_comma: str = ', dec = ","'


@dataclass(frozen=True)
class Layout:
    arguments: Arguments
    sep: str = ","
    header: bool = True
    decimal: str = "."
    quote: str = '"'
    comment: str = ""
    skip: int = 0
    rows: int | None = None
    strip: bool = False
    skip_blank: bool = True


def as_utf8(data: bytes, encoding: str | None, arguments: Arguments) -> bytes:
    """With no byte-order mark, and a line feed at the end of each line."""
    try:
        words = data.decode((encoding or "utf-8").upper().removesuffix("-BOM"))
    except LookupError:
        raise NbregError(f'There is no encoding "{encoding}". Try "windows-1252".') from None
    except UnicodeError:
        words = "\0"
    if "\0" not in words:
        words = words.lstrip("\ufeff").removesuffix("\x1a")  # the latter ends a file of DOS
        return (
            words.replace("\r\n", "\n").replace("\r", "\n") if "\r" in words else words
        ).encode()
    has_mark = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    likely = "UTF-16" if has_mark else "UTF-16LE" if data[1:4:2] == b"\0\0" else "windows-1252"
    if likely == "windows-1252" and b"\0" in data:
        raise NbregError("This is not a text file. Use the reader for its kind, or save it as CSV.")
    raise NbregError(
        f"This file is not in {encoding or 'UTF-8'}. If Windows or Excel saved it, add"
        f" `{arguments.encoding.format(json.dumps(likely))}`."
    )


def _top_lines(data: bytes) -> list[str]:
    """With what is quoted masked, since it may hold separators."""
    top = data[:_SNIFFED_BYTES].decode(errors="ignore")
    masked = re.sub(r'"[^"]*"|\'', "x", top)
    return masked.split("\n")[: -1 if len(data) > _SNIFFED_BYTES and "\n" in masked else None]


def separator(data: bytes, skip: int = 0) -> str | None:
    """By the standard library's guess, from the first rows or else from the header."""
    lines = [line for line in _top_lines(data)[skip:] if line.strip()][:100]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]
    for sample in (lines, lines[:1], lines[len(lines) // 2 :]):
        try:
            return sniffer.sniff("\n".join(sample), "\t;|,").delimiter
        except csv.Error:
            continue
    return None


def title_lines(data: bytes, sep: str) -> int:
    """How many lines stand above the first that has about as many fields as most.

    A header may lack one, above the row names.
    """
    pattern = sep if sep == WHITE_SPACE else re.escape(sep)
    widths = [len(re.split(pattern, line.strip(" "))) * bool(line) for line in _top_lines(data)]
    usual = int(np.bincount(widths)[1:].argmax()) + 1 if any(widths) else 0
    return next(at for at, width in enumerate(widths) if width >= min(usual, max(usual - 1, 2)))


@dataclass(frozen=True)
class Title:
    words: str
    lines: int  # from the top of the file to the column names

    def __str__(self) -> str:
        return f'The first row, "{self.words[:60]}", looks like a title above the column names.'


def title_in(rows: np.ndarray, lines: Sequence[int]) -> Title | None:
    """`rows` are the first ones as text, with the header, and `lines` their places in the file."""
    filled = np.char.strip(rows.astype(str)) != ""
    filled = filled[:, filled.any(axis=0)]
    counts = filled.sum(axis=1)
    if not filled.size or filled[0, -1] or 2 * counts[0] > counts.max():
        return None
    return Title(" ".join(rows[0]).strip(), lines[int(np.argmax(2 * counts > counts.max()))])


def number_pattern(decimal: str = ".", thousands: str = "") -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:{re.escape(thousands)}\d{{3}})+|" if thousands else ""
    point = re.escape(decimal)
    digits = rf"(?:(?:{grouped}\d+)(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"\s*[-+]?(?:{digits}|inf|infinity|nan)\s*", re.I | re.ASCII)


def as_numbers(words: Sequence[str], decimal: str = ".", thousands: str = "") -> np.ndarray | None:
    """None unless every word is a number. Whole ones are integers."""
    if not all(map(number_pattern(decimal, thousands).fullmatch, words)):
        return None
    plain = [word.replace(thousands, "").replace(decimal, ".") for word in words]
    try:
        return np.array(plain, dtype=object).astype(np.int64)
    except (ValueError, OverflowError):
        return np.array(plain, dtype=object).astype(float)


def has_decimal_commas(cells: Iterable[str], sep: str | None) -> bool:
    """1,234 and 1.234 could be either, so they count only between semicolons."""
    point, comma = number_pattern(".", ","), number_pattern(",", ".")
    marked = [cell for cell in set(cells) if "," in cell or "." in cell]
    readings = {
        (bool(point.fullmatch(cell)), bool(comma.fullmatch(cell)), "," in cell) for cell in marked
    }
    if any(by_point and not by_comma for by_point, by_comma, _ in readings):
        return False
    return (False, True, True) in readings or (sep == ";" and (True, True, True) in readings)


class Delimited:
    """`header` is the first line's fields, and `head` the first rows as text.

    Rows may have more fields than the header, for row names or a separator at the end.
    """

    def __init__(self, data: bytes, layout: Layout) -> None:
        self.layout = layout
        lines = data.split(b"\n", layout.skip)
        rest = lines[-1] if len(lines) > layout.skip else b""
        comment = f"(?:{re.escape(layout.comment)}.*)?" if layout.comment else ""
        blanks = " *" if layout.sep == "\t" else r"[ \t]*"
        empty = re.match(rf"(?:{blanks}{comment}\n)*".encode(), rest)
        top = empty[0] if empty and (layout.header or layout.skip_blank) else b""
        self.data = rest[len(top) :]
        self.skipped = layout.skip + top.count(b"\n")
        as_text: dict[str, Any] = {"dtype": object, "na_filter": False}
        first = self._read(header=None, nrows=1, **as_text).iloc[0].tolist()
        self.header: list[str] = first if layout.header else []
        # pandas makes an index of the fields by which the second line is longer.
        index = self._read(header=0, nrows=1, **as_text).index
        self.width = len(first) + (0 if isinstance(index, pd.RangeIndex) else index.nlevels)
        rows = _HEAD_ROWS if layout.rows is None else min(layout.rows, _HEAD_ROWS)
        self.head = self._body(nrows=rows, **as_text).iloc[:, :-1]
        beyond = self.head.iloc[:, len(first) + 1 :]
        if layout.header and (beyond != "").to_numpy().any():
            raise self.misfit(
                f"The header has {count(len(first), 'name')} for {self.width} columns"
            )

    def title(self) -> Title | None:
        header = [*self.header, *[""] * (self.width - len(self.header))]
        if not self.header or header[-1].strip():
            return None
        top = self.data[:_SNIFFED_BYTES].split(b"\n")[:100]
        is_kept = not self.layout.skip_blank
        blanks = b" " if self.layout.sep == "\t" else None
        lines = [self.skipped + at for at, line in enumerate(top) if is_kept or line.strip(blanks)]
        rows = np.vstack([np.array(header, dtype=object), self.head.to_numpy()])
        return title_in(rows[: len(lines)], lines)

    def other_separator(self) -> str:
        """The argument to add, if the file seems to be split by something else."""
        sep = separator(self.data)
        if sep is None or sep == self.layout.sep or (sep, self.layout.sep) == ("\t", WHITE_SPACE):
            return ""
        remedy = self.layout.arguments.sep.format(json.dumps(sep))
        cells = re.split(rf"[\n{sep}]", "\n".join(_top_lines(self.data)))
        if has_decimal_commas(cells, sep):
            remedy += self.layout.arguments.decimal_comma
        return remedy

    def misfit(self, problem: str, advice: str = _MEND) -> NbregError:
        layout = self.layout
        if remedy := self.other_separator():
            return NbregError(
                f"{problem}. The file seems to have another separator: add `{remedy}`."
            )
        if above := title_lines(self.data, layout.sep):
            skip = layout.arguments.skip.format(self.skipped + above)
            return NbregError(f"{problem}. If a title stands above the column names, add `{skip}`.")
        return NbregError(f"{problem}. {advice}")

    def _read(self, above: bytes = b"", **options: Any) -> pd.DataFrame:
        layout = self.layout
        for name, mark in (("separator", layout.sep), ("comment mark", layout.comment)):
            if len(mark.encode()) > 1 and mark != WHITE_SPACE:
                raise NbregError(f'The {name} must be one plain character, and this is "{mark}".')
        try:
            table: pd.DataFrame = pd.read_csv(
                io.BytesIO(above + self.data),
                sep=layout.sep,
                decimal=layout.decimal,
                quotechar=layout.quote or '"',
                quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
                comment=layout.comment or None,
                skipinitialspace=layout.strip,
                skip_blank_lines=layout.skip_blank,
                keep_default_na=False,
                low_memory=False,
                **_PRECISION | options,
            )
        except pd.errors.EmptyDataError:
            raise NbregError("This file has no lines to read.") from None
        except pd.errors.ParserError as error:
            line = re.search(r"in line (\d+)", str(error))
            if line is None:
                raise self.misfit("A quote is never closed") from None
            number = int(line[1]) + self.skipped - bool(above)
            raise self.misfit(f"Line {number:,} has too many fields") from None
        return table

    def _body(self, **options: Any) -> pd.DataFrame:
        """Under a header of numbers, with one to spare for the lines that end in a separator."""
        layout = self.layout
        sep = " " if layout.sep == WHITE_SPACE else layout.sep
        numbers = sep.join(map(str, range(self.width + 1))).encode() + b"\n"
        own = range(1, 2 if layout.header else 1)
        return self._read(numbers, names=range(self.width + 1), header=0, skiprows=own, **options)

    def columns(
        self, missing: Collection[str], as_text: Collection[int] = (), width: int | None = None
    ) -> list[np.ndarray]:
        """Numbers where all but the blank and `missing` are, or else the text as it stands.

        Fields beyond `width` must be empty.
        """
        width = width or self.width
        if any(as_numbers([word], self.layout.decimal) is not None for word in missing):
            as_text = range(self.width)  # pandas would take -99.0 for "-99"
        wanted = dict.fromkeys(as_text, object)
        table = self._body(nrows=self.layout.rows, na_values=["", *missing], dtype=wanted)
        spare = np.flatnonzero(table.iloc[:, width:].notna().any(axis=1))
        if len(spare):
            raise self.misfit(f"Row {spare[0] + 1:,} of the data has too many fields")
        others = {at: object for at in table if table[at].dtype.kind not in "if"}
        if others:  # what pandas took for missing or for true may be a word like any other
            blanks = {at: ["", *missing] for at in table if at not in others}
            table = self._body(nrows=self.layout.rows, na_values=blanks, dtype=others)
        return [table[at].to_numpy() for at in range(width)]

    def refuse_short_lines(self) -> None:
        """`columns` would fill them."""
        layout = self.layout
        lines: Iterable[str] = io.StringIO(self.data.decode())
        if layout.comment:
            comment = re.compile(rf'^((?:[^"]|"[^"]*")*?){re.escape(layout.comment)}.*')
            lines = (comment.sub(r"\1", line) for line in lines)
        if layout.sep == WHITE_SPACE:
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(
            lines,
            delimiter=" " if layout.sep == WHITE_SPACE else layout.sep,
            quotechar=layout.quote or None,
            quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        )
        rows = (row for row in reader if "".join(row).strip() or len(row) > 1)
        for at, row in enumerate(rows, start=1 - layout.header):
            if layout.rows is not None and at > layout.rows:
                break
            if at and len(row) < self.width:
                problem = f"Line {reader.line_num + self.skipped:,} has too few fields"
                raise self.misfit(problem, "If its last ones are missing, add `fill = TRUE`.")
