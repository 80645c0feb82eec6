"""modelsummary's tables of data."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.tables import comparison
from nbreg.r.tables.kable import MOST_CELLS, entries_table
from nbreg.r.tables.stargazer import summary_table
from nbreg.report.page import Page
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.parameters import Cosmetic, Looks

_MOST_LEVELS = 50


def _numeric(data: RFrame, digits: int) -> Table:
    numbers = data.select(name for name, column in data.items() if column.kind == "number")
    table = summary_table(
        numbers, ["mean", "sd", "min", "median", "max"], digits, comparison.Terms()
    )
    rows = []
    for row, (_, column) in zip(table.rows, numbers.items(), strict=True):
        counts = [
            Cell(str(len(np.unique(column.data)))),
            Cell(f"{column.missing().mean():.0%}"[:-1]),
        ]
        rows.append(Row(row.label, [*counts, *row.cells]))
    return Table(["", "Unique", "Missing Pct.", "Mean", "SD", "Min", "Median", "Max"], rows)


def _categorical(context: Context, data: RFrame) -> Table:
    rows = []
    for name, column in data.items():
        if column.kind in ("number", "date"):
            continue
        coded = as_factor(column)
        if len(coded.keys) > _MOST_LEVELS:
            context.note(f"`{name}` is left out, since it has over {_MOST_LEVELS} levels.")
            continue
        gaps, *counts = np.bincount(coded.codes + 1, minlength=len(coded.keys) + 1)
        tallies = [*zip(coded.levels, counts, strict=True), *[("NA", gaps)] * bool(gaps)]
        for at, (level, number) in enumerate(tallies):
            texts = [level, str(number), f"{100 * number / len(data):.1f}"]
            rows.append(Row("" if at else name, [*map(Cell, texts)]))
    return Table(["", "", "N", "%"], rows)


def _shown(context: Context, tables: list[Table], title: str, output: str) -> Page:
    tables = [replace(table, title=title) for table in tables if table.rows]
    if not tables:
        raise NbregError("There are no rows, or no columns of this `type`, to show.")
    if "." in output and output != "data.frame":
        comparison.save_tables(context, tables, output, "text")
    return Page([comparison.in_format(table, output) for table in tables])


@function("datasummary_skim", lacks=["by", "fun_numeric"])
def skim(
    context: Context,
    data: RFrame,
    output: str = "default",
    type_: Literal["all", "numeric", "categorical"] = "all",
    fmt: Cosmetic[int] = 1,
    title: Cosmetic[str] = "",
    *,
    histogram: Cosmetic[bool] = False,
    **options: Looks,
) -> Page:
    comparison.pass_over(context, options)
    if histogram:
        context.note("This is drawn without histograms. `skim` has them.")
    tables = [] if type_ == "categorical" else [_numeric(data, fmt)]
    tables += [] if type_ == "numeric" else [_categorical(context, data)]
    return _shown(context, tables, title, output)


@function("datasummary_df")
def entries(
    context: Context,
    data: RFrame,
    output: str = "default",
    fmt: Cosmetic[int] = 2,
    *,
    title: Cosmetic[str] = "",
    **options: Looks,
) -> Page:
    comparison.pass_over(context, options)
    most = max(1, MOST_CELLS // max(1, len(data.names)))
    if len(data) > most:
        context.note(f"These are the first {most:,} of {len(data):,} rows.")
    return _shown(context, [entries_table(data.take(slice(most)), fmt, False)], title, output)
