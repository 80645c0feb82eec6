"""knitr's `kable`: a frame or a matrix as a table."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from nbreg.errors import count
from nbreg.language import limits
from nbreg.r.base.printing import Style, spelled
from nbreg.r.tables.comparison import in_format, pass_over
from nbreg.report.page import Verbatim
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, as_matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, underlying
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Value, Vector

MOST_CELLS = 20_000


def _texts(column: Value, digits: int | None) -> list[str]:
    if digits is not None and isinstance(column, Vector) and column.values.dtype.kind == "f":
        return spelled(column.holding(np.round(column.values, digits)), Style(digits=15, scipen=15))
    return spelled(column, Style())


def entries_table(thing: object, digits: int | np.ndarray | None, row_names: bool | None) -> Table:
    """`digits` are decimals, for all columns or for each. By default only real row names show."""
    frame = thing if isinstance(thing, RFrame) else as_frame(as_matrix(thing))
    cells = len(frame) * len(frame.names)
    limits.require_within(cells, MOST_CELLS, "cells in a table", "Take some rows with `head`.")
    decimals = [None] * len(frame.names)
    if digits is not None:
        decimals = np.resize(digits, len(frame.names)).astype(int).tolist()
    columns = [
        _texts(value, each) for (_, value), each in zip(frame.items(), decimals, strict=True)
    ]
    headings = frame.names
    if row_names or (row_names is None and frame.has_row_names) or len(headings) < 2:
        shown = row_names is not False and (row_names or frame.has_row_names)
        columns.insert(0, [str(name) if shown else "" for name in frame.row_names])
        headings = ["", *headings]
    rows = [
        Row(label, [Cell(text) for text in rest]) for label, *rest in zip(*columns, strict=True)
    ]
    return Table(headings, rows)


@function("kable", "kbl", ignore=("booktabs", "escape", "label", "format.args"))
def kable(
    context: Context,
    x: object,
    format_: Cosmetic[Literal["html", "latex", "markdown", "pipe", "simple"]] = "html",
    digits: Cosmetic[np.ndarray | None] = None,
    row_names: Cosmetic[bool | None] = None,
    col_names: Cosmetic[list[str] | None] = None,
    align: object = None,
    caption: Cosmetic[str] = "",
    **options: Looks,
) -> Table | Verbatim:
    pass_over(context, options)
    table = entries_table(x, digits, row_names)
    if col_names is not None and len(table.header) - len(col_names) in (0, 1):
        table = replace(table, header=["", *col_names][-len(table.header) :])
    elif col_names is not None:
        context.note(
            f"This is drawn without `col.names`, which has {count(len(col_names), 'name')}."
        )
    return in_format(replace(table, title=caption), "markdown" if format_ == "pipe" else format_)


@function(
    "kable_styling",
    "kable_classic",
    "kable_paper",
    "kable_minimal",
    ignore=("*",),
    spelt=["kable_input"],
)
def kable_styling(kable_input: object, *styles: Promise) -> object:
    """The notebook's theme styles a table."""
    return kable_input


@function(
    *("add_header_above", "column_spec", "row_spec", "pack_rows", "group_rows", "collapse_rows"),
    *("footnote", "add_footnote", "scroll_box", "landscape"),
)
def decoration(context: Context, table: object, /, *settings: Promise) -> object:
    context.note(f"This is drawn without `{context.name}`, which nbreg lacks.")
    return table


@underlying(Verbatim)
def source_text(table: Verbatim) -> str:
    """For `cat` and `writeLines`."""
    return table.text
