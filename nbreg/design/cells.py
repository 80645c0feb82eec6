"""The terms `i()` and `sunab()`: a column for each cell of the data, but for the references.

`sunab` reports averages of its cells' effects. Its columns are recoded so that each average is a
coefficient, and the cells' departures from it are further ones, which no table shows.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.errors import NbregError
from nbreg.language.syntax import Node
from nbreg.runtime.values import Rows, Vector

CELL_FUNCTIONS = frozenset({"i", "sunab", "sunab_att"})
ATT = "ATT"  # the average effect on the treated


def has_cells(node: Node) -> bool:
    return any(function_name(part) in CELL_FUNCTIONS for part in node.walk())


class Cell(NamedTuple):
    name: str  # fixest's
    label: str  # in words
    level: str  # of the factor, or the time since treatment
    series: str = ""  # the level of a second factor, or the cohort
    is_reference: bool = False


@dataclass(frozen=True, eq=False)
class Cells:
    """What a call learnt from the fitted data. `averages` has each cell's average, if any."""

    cells: tuple[Cell, ...]
    axis: str  # what the levels are of
    categories: tuple[str, ...]  # the variables that decide a row's cell
    needs_baseline: bool = False  # as a factor does, since no reference was named
    is_by_time: bool = True  # as the cells' levels are, unlike averages by cohort
    averages: tuple[Cell | None, ...] = ()
    shows_rest: bool = True  # the cells that are in no average
    notes: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> np.ndarray:
        """The cells that have one."""
        return np.flatnonzero([not cell.is_reference for cell in self.cells])


@dataclass(eq=False, kw_only=True)
class Indicators(Vector):
    """`codes` has each row's cell, or -1. Rows and columns are still those of a plain matrix."""

    cells: Cells
    codes: np.ndarray
    weights: np.ndarray | None = None  # of the rows used, once those are known
    aliased: frozenset[int] = field(default_factory=frozenset)  # columns that are held at zero

    def take(self, rows: Rows) -> Indicators:
        taken = super().take(rows)
        return Indicators(
            taken.values, columns=taken.columns, cells=self.cells, codes=self.codes[rows]
        )


@dataclass(frozen=True, eq=False)
class Layout:
    """The design's columns for some `Indicators`."""

    source: Cells
    columns: tuple[Cell, ...]
    mixtures: tuple[dict[int, float], ...]  # for each, its multiples of the indicators
    hidden: tuple[int, ...]
    references: tuple[Cell, ...]  # those that have rows
    empty: tuple[int, ...]  # indicators that are zero in all the rows used

    def mixed(self, values: np.ndarray) -> list[np.ndarray]:
        return [values[:, list(each)] @ list(each.values()) for each in self.mixtures]

    def by_cell(self) -> tuple[list[str], np.ndarray]:
        """The cells' names, and their effects as weights on the coefficients."""
        used = sorted(set().union(*self.mixtures))
        names = [self.source.cells[self.source.columns[at]].name for at in used]
        return names, np.array([[mixture.get(at, 0) for mixture in self.mixtures] for at in used])

    def require_known(self, variable: Node, value: Vector) -> None:
        for at in self.empty:
            if np.nansum(np.abs(value.values[:, at])):
                name = self.source.cells[self.source.columns[at]].name
                raise NbregError(
                    f"The fit has no rows for `{name}`. Predict for known levels only.",
                    variable.place,
                )


def _averaged(
    average: Cell, members: dict[int, Cell], sizes: np.ndarray
) -> list[tuple[Cell, dict[int, float]]]:
    """With b_j = a + d_j and Σ n_j d_j = 0, the largest cell's d follows from the others."""
    largest = max(members, key=lambda at: sizes[at])
    departures = [
        (
            cell._replace(name=f"{cell.name} less {average.name}", label=f"{cell.label}, less all"),
            {at: 1.0, largest: -sizes[at] / sizes[largest]},
        )
        for at, cell in members.items()
        if at != largest
    ]
    return [(average, dict.fromkeys(members, 1.0)), *departures]


def layout(variable: Node, value: Indicators, drops_first: bool) -> Layout:
    source = value.cells
    weights = np.ones(len(value)) if value.weights is None else value.weights
    sizes = weights @ np.abs(value.values)
    baseline = source.columns[:1].tolist() if drops_first else []
    # Each average takes the place of its first cell.
    groups: dict[Cell, dict[int, Cell]] = {}
    for at, code in enumerate(source.columns.tolist()):
        if sizes[at] and code not in baseline and at not in value.aliased:
            average = source.averages[code] if source.averages else None
            groups.setdefault(average or source.cells[code], {})[at] = source.cells[code]
    if not groups:
        raise NbregError(
            f"`{variable.text}` has no level but its reference in the rows used."
            " Leave it out of the model.",
            variable.place,
        )
    averages = list(dict.fromkeys(filter(None, source.averages)))
    order = [cell for cell in groups if cell not in averages]
    order += [cell for cell in averages if cell in groups]
    columns: list[tuple[Cell, dict[int, float]]] = []
    hidden: list[int] = []
    for cell in order:
        first = len(columns) + (source.shows_rest or cell in averages)
        columns += _averaged(cell, groups[cell], sizes)
        hidden += range(first, len(columns))
    present = np.bincount(value.codes + 1, weights, len(source.cells) + 1)[1:] > 0
    return Layout(
        source,
        columns=tuple(cell for cell, _ in columns),
        mixtures=tuple(mixture for _, mixture in columns),
        hidden=tuple(hidden),
        references=tuple(
            cell
            for code, cell in enumerate(source.cells)
            if present[code] and (cell.is_reference or code in baseline)
        ),
        empty=tuple(np.flatnonzero(sizes == 0).tolist()),
    )


def without_averages(value: Indicators) -> Indicators:
    return replace(value, cells=replace(value.cells, averages=(), shows_rest=True))
