"""Files. A script neither reads nor writes one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from nbreg.errors import NbregError
from nbreg.language.syntax import Name, String
from nbreg.r.base.console import note_not_written
from nbreg.r.base.libraries import word_of
from nbreg.r.base.text import words_of
from nbreg.r.packages.nbreg import as_python_takes_it
from nbreg.runtime.context import Context
from nbreg.runtime.convert import to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.vectors import is_text

_READERS: dict[str, tuple[str, dict[str, str]]] = {
    **dict.fromkeys(["read.csv", "read_csv", "fread"], ("pd.read_csv", {})),
    **dict.fromkeys(["read.csv2", "read_csv2"], ("pd.read_csv", {"sep": '";"', "decimal": '","'})),
    **dict.fromkeys(["read.delim", "read_tsv"], ("pd.read_csv", {"sep": '"\\t"'})),
    "read.table": ("pd.read_csv", {"sep": 'r"\\s+"'}),
    **dict.fromkeys(["read.dta", "read_dta", "read_stata", "read.dta13"], ("pd.read_stata", {})),
    **dict.fromkeys(["read_excel", "read_xlsx", "read_xls", "read.xlsx"], ("pd.read_excel", {})),
    **dict.fromkeys(["read.spss", "read_sav"], ("pd.read_spss", {})),
}
# pandas' names for the arguments that change what is read.
_READING_OPTIONS = {
    "sep": "sep",
    "dec": "decimal",
    "na.strings": "na_values",
    "na": "na_values",
    "skip": "skiprows",
    "nrows": "nrows",
    "col.names": "names",
    "fileEncoding": "encoding",
    "sheet": "sheet_name",
}
_WRITERS = (
    "write.csv",
    "write.csv2",
    "write.table",
    "write_csv",
    "fwrite",
    "write.dta",
    "write_dta",
)


@function(
    *("setwd", "sink"),
    *("dir.create", "flush.console", "Sys.setlocale", "Sys.setenv"),
    invisible=True,
)
def passed_over(context: Context, *dots: Promise) -> None:
    if context.name == "sink" and dots:
        note_not_written(context, word_of(dots[0].node))


@function("getwd")
def getwd() -> str:
    return "."


@function("file.exists", "dir.exists")
def sees_file(path: str) -> bool:
    return False


@function("file.path")
def file_path(context: Context, *parts: object) -> Any:
    return context.call("paste", *parts, sep="/")


@function(*_WRITERS, "save.image", invisible=True)
def write(context: Context, *dots: Promise) -> None:
    files = [each.node.value for each in dots if isinstance(each.node, String)]
    note_not_written(context, files[0] if files else None)


def _pandas_option(given: Promise) -> tuple[str, str] | None:
    """The keyword and the value that read the file alike, where R's default differs."""
    if given.name in ("header", "col_names") and to_python(given.value) is False:
        return "header", "None"
    if given.name not in _READING_OPTIONS:
        return None
    value = as_python_takes_it(given.value)
    if _READING_OPTIONS[given.name] == "na_values":
        value = words_of(given.value)
    if given.name == "sheet" and isinstance(value, int):
        value -= 1
    if given.name == "sep" and not value:  # any white space
        value = r"\s+"
    return _READING_OPTIONS[given.name], json.dumps(value, ensure_ascii=False)


def _reading_line(function: str, path: str, dots: Sequence[Promise]) -> str:
    reader, usual = _READERS[function]
    options = usual | dict(filter(None, map(_pandas_option, dots)))
    keywords = (f"{keyword}={value}" for keyword, value in options.items())
    return f"{reader}({', '.join([String(path).text, *keywords])})"


@function(*_READERS)
def read(context: Context, *dots: Promise) -> None:
    first = dots[0] if dots else None
    is_named = first is not None and isinstance(first.node, String | Name) and is_text(first.value)
    path = first.value.labels()[0] if first and is_named else "file"
    line = _reading_line(context.name, path, dots)
    statement = context.session.statement
    target = statement.target if statement else None
    name = target.name if isinstance(target, Name) and target.name.isidentifier() else "d"
    stem = PurePosixPath(path).stem.lower()
    stem = f"k{stem}" if stem[:1].isdigit() else stem  # as R calls 401k
    bundled = f" The bundled `{stem}` needs no file." if context.session.bundled(stem) else ""
    raise NbregError(
        f"A script reads no files. In a Python cell, write `{name} = {line}`; then use `{name}`"
        " here." + bundled
    )
