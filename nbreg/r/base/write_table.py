"""Writing text files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.r.base.files import put
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Factor, Value
from nbreg.runtime.vectors import as_words, is_text


def quoted(word: str, escape: str = '"') -> str:
    return '"' + word.replace('"', escape + '"') + '"'


def quoted_if_needed(sep: str) -> Callable[[str], str]:
    return lambda word: (
        quoted(word) if any(mark in word for mark in (sep, '"', "\n", "\r")) else word
    )


def fields_of(column: Value, quote: Callable[[str], str], na: str, dec: str = ".") -> list[str]:
    if isinstance(column, Factor):
        return list(np.array([*map(quote, column.levels), na], dtype=object)[column.codes])
    pairs = zip(as_words(column), column.missing(), strict=True)
    return [na if is_missing else word.replace(".", dec) for word, is_missing in pairs]


def write_rows(
    context: Context,
    file: str,
    header: Sequence[str] | None,
    columns: Iterable[Sequence[str]],
    marks: tuple[str, str],
    append: bool = False,
    encoding: str = "",
) -> None:
    """`marks` end a field and a line. With no `file`, the rows are printed."""
    sep, eol = marks
    rows = [*([] if header is None else [header]), *zip(*columns, strict=True)]
    put(context, file, "".join(sep.join(row) + eol for row in rows), append, encoding)


def _as_table(context: Context, x: object) -> RFrame:
    x = context.session.library.as_r(x)
    if not isinstance(x, Value) or x.data.ndim == 2:  # a table of counts keeps its shape
        return as_frame(x)
    made = (
        context.call("data.frame", x) if "table" in class_of(x) else context.call("data.frame", x=x)
    )
    return as_frame(made)


def _headings(given: Value | None, own: Iterable[object], argument: str) -> list[str] | None:
    """`given` is TRUE, FALSE or the names themselves."""
    usual = list(map(str, own))
    if given is None or not is_text(given):
        return usual if given is None or given.data[0] else None
    if len(given) != len(usual):
        raise NbregError(f"`{argument}` needs {count(len(usual), 'name')}, and has {len(given)}.")
    return list(as_words(given))


@function("write.table", "write.csv", "write.csv2", invisible=True)
def write_table(
    context: Context,
    x: object,
    file: str = "",
    append: bool = False,
    quote: bool = True,
    sep: str = " ",
    eol: str = "\n",
    na: str = "NA",
    dec: str = ".",
    row_names: Value | None = None,
    col_names: Value | None = None,
    qmethod: Literal["escape", "double"] = "escape",
    fileEncoding: str = "",
) -> None:
    frame = _as_table(context, x)
    has_corner = col_names is not None and bool(col_names.missing().any())
    if context.name != "write.table":
        if append:
            raise NbregError(
                f"In R, `{context.name}` passes over `append` and replaces the file. To add to it,"
                ' use `write.table` with `sep = ","`. To replace it, leave `append` out.'
            )
        sep, dec = (",", ".") if context.name == "write.csv" else (";", ",")
        qmethod, col_names, has_corner = "double", None, True

    def spelled(word: str) -> str:
        return quoted(word, '"' if qmethod == "double" else "\\") if quote else word

    columns = [fields_of(column, spelled, na, dec) for _, column in frame.items()]
    header = _headings(col_names, frame.names, "col.names")
    if (rows := _headings(row_names, frame.row_names, "row.names")) is not None:
        columns.insert(0, list(map(spelled, rows)))
        header = ["", *header] if header and has_corner else header
    heading = None if header is None else list(map(spelled, header))
    write_rows(context, file, heading, columns, (sep, eol), append, fileEncoding)
