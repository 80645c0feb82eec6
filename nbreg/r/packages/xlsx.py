"""`read.xlsx`, of which the packages openxlsx and xlsx each have their own."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.r.base import file_columns
from nbreg.r.base.naming import syntactic
from nbreg.r.packages.readxl import (
    DAYS_TO_1970,
    cell_word,
    column_of,
    sheet_cells,
    title_of,
)
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.library import function, refuse
from nbreg.runtime.values import Value, Vector

_OF_XLSX = {"sheetIndex", "sheetName", "header", "file"}
_OF_OPENXLSX = {"sheet", "colNames", "detectDates", "xlsxFile"}


@dataclass(frozen=True)
class _Sheet:
    """Its rows and columns that are not empty. `places` are those columns' numbers, from 1."""

    header: list[str]
    cells: np.ndarray
    places: list[int]
    has_gaps: bool

    @classmethod
    def of(cls, context: Context, grid: np.ndarray, start_row: int, has_header: bool) -> _Sheet:
        skip = max(start_row - 1, 0)
        if has_header and (title := title_of(grid, skip)):
            context.note(f"{title} If so, use `startRow = {title.lines + 1}`.")
        filled = pd.notna(grid[skip:])
        rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
        if not len(rows):
            raise NbregError("That sheet has no cells to read. Check `startRow` and the sheet.")
        cells = grid[skip:][np.ix_(rows, columns)]
        header = list(map(cell_word, cells[0])) if has_header else [""] * len(columns)
        has_gaps = any((np.diff(each) > 1).any() for each in (rows, columns))
        return cls(header, cells[int(has_header) :], (columns + 1).tolist(), has_gaps)

    def columns(self, context: Context, names: list[str]) -> list[Value]:
        pairs = zip(names, self.cells.T.tolist(), strict=True)
        return [column_of(context, name, cells, "guess", len(cells)) for name, cells in pairs]


@function("xlsx::read.xlsx")
def read_by_xlsx(
    context: Context,
    file: str,
    sheetIndex: Value | None = None,
    sheetName: Value | None = None,
    *,
    startRow: int = 1,
    header: bool = True,
) -> RFrame:
    grid = sheet_cells(context, file, sheetIndex or sheetName, "")
    sheet = _Sheet.of(context, grid, startRow, header)
    if sheet.has_gaps:
        context.note(
            "R gives an empty row or column as missing values if its cells have a format. Here all"
            " such are left out."
        )
    given = sheet.header if header else [f"X{place}" for place in sheet.places]
    names = unique_names(syntactic(name or "NA") for name in given)
    columns = sheet.columns(context, names)
    file_columns.note_times(context, zip(names, columns, strict=True))
    return file_columns.frame_of(context, names, columns)


def _as_counted(column: Value, detects_dates: bool) -> Value:
    """Excel's count of days, in which a time of day is a fraction. Detected dates are whole."""
    if column.kind != "date":
        return column
    counts = column.data + DAYS_TO_1970
    is_date = detects_dates and not (counts < 1).any()
    return column.holding(np.floor(column.data)) if is_date else Vector(counts)


def _date_as_text(cell: object) -> object:
    return cell.date().isoformat() if isinstance(cell, datetime) else cell


@function("openxlsx::read.xlsx")
def read_by_openxlsx(
    context: Context,
    xlsxFile: str,
    sheet: Value | None = None,
    startRow: int = 1,
    colNames: bool = True,
    *,
    detectDates: bool = False,
) -> RFrame:
    found = _Sheet.of(context, sheet_cells(context, xlsxFile, sheet, ""), startRow, colNames)
    names = [".".join(name.split()) or f"X{at}" for at, name in enumerate(found.header, start=1)]
    found.cells[found.cells == "NA"] = None
    for cells in found.cells.T if detectDates else ():
        if any(isinstance(cell, str) for cell in cells):
            cells[:] = list(map(_date_as_text, cells))
    columns = found.columns(context, names)
    if detectDates and any(c.kind == "date" and (c.data % 1 > 0).any() for c in columns):
        context.note(
            "R gives a date with a time of day as the day or as Excel's count, by the cell's"
            " format. Here it is the day. `read_excel` keeps the time."
        )
    return file_columns.frame_of(context, names, [_as_counted(c, detectDates) for c in columns])


@function("read.xlsx")
def read_xlsx(context: Context, *dots: Promise) -> Any:
    """That of the package whose arguments are named, or else of the one attached last."""
    names = {each.name for each in dots}
    attached = [name for name in context.packages if name in ("xlsx", "openxlsx")]
    is_xlsx = names & _OF_XLSX or (attached[-1:] == ["xlsx"] and not names & _OF_OPENXLSX)
    return context.call(f"{'xlsx' if is_xlsx else 'openxlsx'}::read.xlsx", *dots)


refuse("read.xlsx2", advice="Use `read.xlsx` or `read_excel`.")
refuse("write.xlsx", advice='Write `write_xlsx(d, "data.xlsx")`.')
