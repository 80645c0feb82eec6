"""`read.xlsx`, of which the packages openxlsx and xlsx each have their own."""

from __future__ import annotations

from dataclasses import dataclass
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
    without_margins,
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
    header: list[str] | None
    cells: np.ndarray

    @classmethod
    def of(cls, context: Context, grid: np.ndarray, start_row: int, has_header: bool) -> _Sheet:
        skip = max(start_row - 1, 0)
        if has_header:
            file_columns.note_title(context, title_of(grid, skip))
        grid = without_margins(grid[skip:])
        if not grid.size:
            raise NbregError("That sheet has no cells to read. Check `startRow` and the sheet.")
        return cls(list(map(cell_word, grid[0])) if has_header else None, grid[int(has_header) :])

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
    given = sheet.header or [f"X{at + 1}" for at in range(sheet.cells.shape[1])]
    names = unique_names(syntactic(name or "NA") for name in given)
    return file_columns.frame_of(context, names, sheet.columns(context, names))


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
    """Empty rows and columns are left out. Dates stay Excel's counts of days, unless detected."""
    grid = sheet_cells(context, xlsxFile, sheet, "")
    whole = _Sheet.of(context, grid, startRow, colNames)
    filled = pd.notna(whole.cells)
    given = whole.header or [""] * filled.shape[1]
    kept = np.flatnonzero(filled.any(axis=0) | np.array(list(map(bool, given))))
    cells = whole.cells[filled.any(axis=1)][:, kept]
    names = [".".join(given[at].split()) or f"X{place}" for place, at in enumerate(kept, start=1)]
    cells[cells == "NA"] = None
    columns = _Sheet(names, cells).columns(context, names)
    if not detectDates:
        columns = [Vector(c.data + DAYS_TO_1970) if c.kind == "date" else c for c in columns]
    return file_columns.frame_of(context, names, columns)


@function("read.xlsx")
def read_xlsx(context: Context, *dots: Promise) -> Any:
    """That of the package whose arguments are named, or else of the one attached last."""
    names = {each.name for each in dots}
    attached = [name for name in context.packages if name in ("xlsx", "openxlsx")]
    is_xlsx = names & _OF_XLSX or (attached[-1:] == ["xlsx"] and not names & _OF_OPENXLSX)
    return context.call(f"{'xlsx' if is_xlsx else 'openxlsx'}::read.xlsx", *dots)


refuse("read.xlsx2", advice="Use `read.xlsx` or `read_excel`.")
refuse("write.xlsx", advice='Write `write_xlsx(d, "data.xlsx")`.')
