"""Excel's workbooks, through openpyxl and xlrd."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from nbreg.data.files import contents, read_as
from nbreg.data.unpacking import require_size
from nbreg.errors import NbregError, listing

ERRORS = frozenset({"#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "#NULL!", "#NUM!", "#REF!"})
_COVER_LINES = 10
_SHEET_HEAD = 4096  # bytes
_SYNCH = re.compile(rb"<sheetPr [^>/]*synch[^>/]*")


def _respelled(data: io.BytesIO) -> io.BytesIO:
    """Some writers have `synchVertical` for `syncVertical`, which openpyxl doesn't take."""
    book = zipfile.ZipFile(data)
    sheets = (name for name in book.namelist() if name.startswith("xl/worksheets/"))
    if not any(_SYNCH.search(book.open(name).read(_SHEET_HEAD)) for name in sheets):
        return data
    with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
        for name in book.namelist():
            copy.writestr(name, _SYNCH.sub(b"<sheetPr", book.read(name), count=1))
    return mended


@contextmanager
def _opened(place: str) -> Iterator[pd.ExcelFile]:
    data = io.BytesIO(contents(place))
    with read_as("an Excel workbook", place), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and extensions
        is_xlsx = data.getvalue().startswith(b"PK")
        if is_xlsx:
            require_size(sum(part.file_size for part in zipfile.ZipFile(data).filelist), place)
            data = _respelled(data)
        with pd.ExcelFile(data, engine="openpyxl" if is_xlsx else "xlrd") as book:
            yield book


def sheet_names(place: str) -> list[str]:
    with _opened(place) as book:
        return list(map(str, book.sheet_names))


def cells(place: str, sheet: int | str = 0) -> np.ndarray:
    """From A1 on, each as its own type. Empty cells and errors are None. Sheets count from 0."""
    with _opened(place) as book:
        if sheet not in (*book.sheet_names, *range(len(book.sheet_names))):
            names = listing((f'"{name}"' for name in book.sheet_names), most=20)
            raise NbregError(f"The workbook has no such sheet. It has {names}.")
        table = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    grid = table.to_numpy(dtype=object, copy=True)
    grid[pd.isna(grid) | (grid == "")] = None
    return grid


def sheet_after_cover(place: str, first: np.ndarray) -> str | None:
    """The second sheet's name, if the first has only a few lines of text."""
    if first.shape[1] > 1 or len(first) > _COVER_LINES:
        return None
    is_text = all(cell is None or isinstance(cell, str) for cell in first.ravel())
    return next(iter(sheet_names(place)[1:]), None) if is_text else None


def cell_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)
