"""readxl and writexl."""

from __future__ import annotations

import datetime
import io
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.data import spreadsheets
from nbreg.data.delimited import Title, title_in
from nbreg.errors import NbregError, count, one_of
from nbreg.language import limits
from nbreg.r.base import file_columns
from nbreg.r.base.files import input_of, save
from nbreg.r.base.text import words_of
from nbreg.r.packages.dplyr.grouped import TIBBLE
from nbreg.r.packages.readr import has_header, repaired
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.spelling import number_or_nan
from nbreg.runtime.values import Factor, Value, Vector, logical, text
from nbreg.runtime.vectors import is_text

_TYPES = ("logical", "date", "numeric", "text")  # a column takes the last that any cell has
_DAY = datetime.timedelta(days=1)
_EXCELS_ORIGIN = datetime.datetime(1899, 12, 30)
DAYS_TO_1970 = 25_569
_MOST_CELLS = 50_000_000


def _type_of(cell: object) -> str:
    if isinstance(cell, bool | str):
        return "text" if isinstance(cell, str) else "logical"
    return "numeric" if isinstance(cell, int | float) else "date"


def _number(cell: Any) -> float:
    """A date is Excel's count of days."""
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(_EXCELS_ORIGIN, cell)
    if isinstance(cell, datetime.datetime):
        cell = cell - _EXCELS_ORIGIN
    if isinstance(cell, datetime.timedelta):
        return cell / _DAY
    return np.nan if cell is None else number_or_nan(cell) if isinstance(cell, str) else float(cell)


def cell_word(cell: object) -> str:
    if cell is not None and _type_of(cell) == "date":
        return f"{_number(cell):.17g}"
    return spreadsheets.cell_text(cell)


def column_of(context: Context, name: str, cells: list[Any], kind: str, guess_max: int) -> Value:
    if kind == "guess":
        types = [
            {_type_of(cell) for cell in part if cell is not None}
            for part in (cells[:guess_max], cells)
        ]
        early, kind = (max(each, key=_TYPES.index, default="logical") for each in types)
        if early != kind and early != "logical":
            kind = early
        elif early != kind:
            context.note(
                f"R gives only TRUE, FALSE and NA for `{name}`, as it judges by the first"
                f" {guess_max:,} rows. Here the column is {kind}."
            )
    if kind == "text":
        return text(None if cell is None else cell_word(cell) for cell in cells)
    flags = {"TRUE": 1.0, "T": 1.0, "FALSE": 0.0, "F": 0.0} if kind == "logical" else {}
    numbers = np.array([flags.get(str(cell).upper(), _number(cell)) for cell in cells], dtype=float)
    lost = [cell for cell, x in zip(cells, numbers, strict=True) if cell is not None and x != x]
    if lost:
        context.note(
            f'In `{name}`, {count(len(lost), "cell")} such as "{lost[0]}" could not be read as'
            f" {kind}, and became missing."
        )
    if kind == "logical":
        return logical(numbers != 0, np.isnan(numbers))
    return Vector(numbers - DAYS_TO_1970, "date") if kind == "date" else Vector(numbers)


def sheet_cells(context: Context, path: str, sheet: Value | None, in_sheet: str) -> np.ndarray:
    """The cells of the sheet that the range names, or else `sheet`, or else the first."""
    place = input_of(context, path)
    which: int | str = 0
    if sheet is not None:
        which = words_of(sheet)[0] if isinstance(sheet, Factor) else int(sheet.floats[0]) - 1
    grid = spreadsheets.cells(place, in_sheet.strip("'") or which)
    if not (sheet or in_sheet) and (other := spreadsheets.sheet_after_cover(place, grid)):
        context.note(f'The first sheet holds no table. For the next, add `sheet = "{other}"`.')
    return grid


def title_of(grid: np.ndarray, skip: int) -> Title | None:
    top = np.frompyfunc(spreadsheets.cell_text, 1, 1)(grid[skip : skip + 20])
    lines = np.flatnonzero((top != "").any(axis=1))
    return title_in(top[lines], (skip + lines).tolist())


def _without_margins(grid: np.ndarray, rows: bool = True, columns: bool = True) -> np.ndarray:
    down, across = np.nonzero(pd.notna(grid))
    if not len(down):
        return grid[:0, :0]
    grid = grid[down.min() : down.max() + 1] if rows else grid
    return grid[:, across.min() : across.max() + 1] if columns else grid


def _within(grid: np.ndarray, cells: str) -> np.ndarray:
    """A range such as B2:D9, or one of whole rows or columns."""
    from openpyxl.utils.cell import range_boundaries

    try:
        left, top, right, bottom = range_boundaries(cells.upper())
    except ValueError:
        raise NbregError(f'`range` can\'t be "{cells}". Write it as in "B2:D9".') from None
    part = grid[(top or 1) - 1 : bottom, (left or 1) - 1 : right]
    height = bottom - top + 1 if top and bottom else len(part)
    width = right - left + 1 if left and right else part.shape[1]
    limits.require_within(height * width, _MOST_CELLS, "cells", "Give a smaller `range`.")
    whole = np.full((height, width), None, dtype=object)
    whole[: len(part), : part.shape[1]] = part
    return whole if top and left else _without_margins(whole, rows=not top, columns=not left)


@function("cell_rows", "cell_cols")
def cell_limits(context: Context, x: Value) -> str:
    from openpyxl.utils.cell import get_column_letter

    if isinstance(x, Factor):
        return ":".join(x.labels()[[0, -1]]) if ":" not in x.labels()[0] else str(x.labels()[0])
    ends = [int(x.floats.min()), int(x.floats.max())]
    return ":".join(map(str if context.name == "cell_rows" else get_column_letter, ends))


def _cleaned(cell: object, missing: list[str], trim: bool) -> object:
    cell = cell.strip(" \t") if trim and isinstance(cell, str) else cell
    return None if cell is None or cell_word(cell) in missing else cell


def _column_types(given: list[str] | None, width: int) -> list[str]:
    kinds = [one_of("col_types", kind, [*_TYPES, "guess", "skip"]) for kind in given or ["guess"]]
    if len(kinds) not in (1, width):
        raise NbregError(f"`col_types` has {len(kinds)} types for {count(width, 'column')}.")
    return kinds * width if len(kinds) == 1 else kinds


@function(
    "read_excel",
    "read_xlsx",
    "read_xls",
    ignore=["progress"],
    spelt=["col_names", "col_types", "trim_ws", "n_max", "guess_max", ".name_repair"],
)
def read_excel(
    context: Context,
    path: str,
    sheet: Value | None = None,
    range_: str | None = None,
    col_names: Value | None = None,
    col_types: list[str] | None = None,
    na: Value | None = None,
    trim_ws: bool = True,
    skip: int = 0,
    n_max: float = np.inf,
    guess_max: float = 1000,
    *,
    _name_repair: Literal["unique", "unique_quiet"] = "unique",
) -> RFrame:
    in_sheet, _, cells = (range_ or "").rpartition("!")
    grid = sheet_cells(context, path, sheet, in_sheet)
    header = has_header(col_names)
    if cells:
        grid = _within(grid, cells)
    else:
        if header:
            file_columns.note_title(context, title_of(grid, max(skip, 0)))
        grid = _without_margins(grid[max(skip, 0) :], columns=False)
        grid = _without_margins(grid[: int(min(n_max, len(grid))) + header])
    missing = ["", *file_columns.missing_words(na)]
    kinds = _column_types(col_types, grid.shape[1])
    kept = [at for at, kind in enumerate(kinds) if kind != "skip"]
    names = words_of(col_names) if is_text(col_names) else [""] * len(kinds)
    if header and len(grid):
        names = [cell_word(_cleaned(cell, missing, trim_ws)) for cell in grid[0]]
    names = repaired([names[at] for at in kept] if len(names) == len(kinds) else names)
    file_columns.require_one_each(names, len(kept), "col_names")
    columns = [
        column_of(
            context,
            name,
            [_cleaned(cell, missing, trim_ws) for cell in grid[int(header) :, at]],
            kinds[at],
            int(min(guess_max, len(grid))),
        )
        for name, at in zip(names, kept, strict=True)
    ]
    dates = [name for name, each in zip(names, columns, strict=True) if each.kind == "date"]
    file_columns.note_seconds(context, dates)
    return file_columns.frame_of(context, names, columns, {"class": TIBBLE})


@function("excel_sheets")
def excel_sheets(context: Context, path: str) -> Factor:
    return text(spreadsheets.sheet_names(input_of(context, path)))


@function("write_xlsx", ignore=["format_headers"], spelt=["col_names"], invisible=True)
def write_xlsx(context: Context, x: object, path: str, col_names: bool = True) -> str:
    context.require_files()
    sheets = x if isinstance(x, RList) else RList([x])
    frames = [as_frame(item).to_pandas() for item in sheets.items]
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as book:
        for at, (name, frame) in enumerate(
            zip(sheets.names or [""] * len(frames), frames, strict=True)
        ):
            frame.to_excel(book, sheet_name=name or f"Sheet{at + 1}", header=col_names, index=False)
        for cell in (cell for sheet in book.sheets.values() for row in sheet for cell in row):
            if cell.data_type == "f":  # text that starts with = is no formula
                cell.data_type = "s"
    save(context, path, buffer.getvalue())
    return path
