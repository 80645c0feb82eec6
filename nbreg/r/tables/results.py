"""Results that index as R's matrices and frames do, and show as nbreg's tables."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from nbreg.report import numbers, r_style
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime import subscripts
from nbreg.runtime.convert import as_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import method
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import labels


@lru_cache(maxsize=16)
def limit_names(level: float) -> tuple[str, str]:
    """As R heads an interval's columns."""
    tail = 50 * (1 - level)
    decimals = next((d for d in range(6) if math.isclose(round(tail, d), tail)), 6)
    return f"{tail:.{decimals}f} %", f"{100 - tail:.{decimals}f} %"


def displayed(value: Vector, table: partial[Table], *classes: str) -> Vector:
    kinds = {"class": classes} if classes else {}
    return Vector(
        value.values, value.kind, value.names, value.columns, attributes={"display": table, **kinds}
    )


def estimates_table(
    names: Sequence[str], lines: np.ndarray, symbol: str, level: float | None = None
) -> Table:
    """`lines` are those of `tidy`. With `level`, the interval is shown too."""
    decimals = numbers.row_decimals(lines[0].tolist(), lines[1].tolist(), digits=4, aligned=True)
    rows = []
    for name, line, places in zip(names, lines.T.tolist(), decimals, strict=True):
        estimate, se, statistic, p, *limits = line
        cells = [
            Cell(numbers.fixed(estimate, places), numbers.stars(p)),
            Cell(numbers.fixed(se, places)),
            Cell(numbers.fixed(statistic, 3)),
            Cell(numbers.p_value(p)),
        ]
        if level is not None:
            cells += [Cell(numbers.fixed(limit, places)) for limit in limits]
        rows.append(Row(str(name), cells))
    ends = [] if level is None else [name.replace(" ", "") for name in limit_names(level)]
    return Table(["", "Estimate", "Std. error", symbol, "p", *ends], rows)


def _intervals_table(names: pd.Index, limits: np.ndarray, level: float, note: str) -> Table:
    widths = (limits[:, 1] - limits[:, 0]) / 4
    decimals = numbers.row_decimals(limits[:, 1].tolist(), widths.tolist(), digits=4, aligned=True)
    rows = [
        Row(str(name), [Cell(numbers.fixed(end, places)) for end in ends])
        for name, ends, places in zip(names, limits.tolist(), decimals, strict=True)
    ]
    title = f"{100 * level:g}% confidence intervals"
    return Table(["", *limit_names(level)], rows, title=title, notes=[note])


def intervals(names: pd.Index, limits: np.ndarray, level: float, note: str) -> Vector:
    """`limits` has a row for each name."""
    table = partial(_intervals_table, names, limits, level, note)
    return displayed(Vector(limits, names=names, columns=limit_names(level)), table)


def _cells(heading: str, values: np.ndarray) -> list[Cell]:
    present = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = numbers.decimals_for(present.min(), 4) if len(present) else 0
    cells = []
    for value in values.tolist():
        if math.isnan(value):
            cells.append(Cell())
        elif heading.startswith("Pr("):
            cells.append(Cell(numbers.p_value(value), numbers.stars(value)))
        else:
            places = 0 if heading.endswith("Df") else min(max(decimals, 2), 6)
            is_tiny = 0 < abs(value) < 10 ** (1 - places) and places
            cells.append(Cell(f"{value:.3g}" if is_tiny else numbers.fixed(value, places)))
    return cells


def analysis_table(frame: RFrame, title: str, notes: Sequence[str]) -> Table:
    lines = zip(*(_cells(heading, column.data) for heading, column in frame.items()), strict=True)
    rows = [Row(str(name), line) for name, line in zip(frame.row_names, lines, strict=True)]
    legend = [f"{numbers.star_legend()}."] if any(c.stars for r in rows for c in r.cells) else []
    return Table(["", *frame.names], rows, title=title, notes=[*notes, *legend])


def analysis(
    columns: Mapping[str, Sequence[float] | np.ndarray],
    title: str,
    terms: Sequence[str] | None = None,
    notes: Sequence[str] = (),
) -> RFrame:
    """R's table of class anova. Without `terms`, its rows are numbered models."""
    arrays = {heading: np.asarray(values, dtype=float) for heading, values in columns.items()}
    frame = RFrame.of(
        {heading: Vector(values) for heading, values in arrays.items()},
        None if terms is None else labels(list(terms)),
    )
    table = partial(analysis_table, frame, title, notes)
    return frame.with_attributes(**{"class": ("anova", "data.frame"), "display": table})


def zapped(values: np.ndarray, digits: int) -> np.ndarray:
    """Rounded so that the largest keeps about these digits."""
    largest = np.nanmax(np.abs(values), initial=0)
    return values.round(max(0, round(digits - math.log10(largest))) if largest else digits)


def analysis_lines(
    names: Sequence[str], columns: Mapping[str, np.ndarray], digits: int
) -> list[str]:
    """A table of class anova as R's console prints it."""
    printed = []
    p = np.empty(0)
    for heading, values in columns.items():
        if heading.startswith("Pr("):
            p = values
            texts = r_style.p_values(p, digits - 1)
        elif heading == "F value":
            texts = r_style.together(values.round(digits - 1), digits)
        else:
            texts = r_style.together(zapped(values, digits), digits)
        printed.append([heading, *np.where(np.isnan(values), "", texts)])
    return r_style.starred_matrix(names, printed, p)


@method("$", "anova")
def column(x: RFrame, name: str) -> object:
    """The start of a heading will do, as in `$Pr`."""
    return subscripts.member(as_list(x), name)
