"""A table of text, ready for any renderer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import pandas as pd

from nbreg.report import as_html, as_latex, as_text


class Cell(NamedTuple):
    text: str = ""
    stars: str = ""


class Row(NamedTuple):
    """A `beneath` row belongs to the one above it. Neighbours with one `fold` collapse under that title."""

    label: str
    cells: Sequence[Cell]
    kind: Literal["value", "beneath", "statistic"] = "value"
    fold: str = ""


@dataclass(frozen=True, repr=False)
class Table:
    """A table that displays in a notebook and exports with its text escaped.

    >>> table = nbreg.compare(nbreg.lm("y ~ x", nbreg.dataset("fan_noise")))
    >>> table.to_frame().loc["x"].tolist()
    ['1.30***']
    """

    header: Sequence[str] = ()  # the first stands over the row labels
    rows: Sequence[Row] = ()
    title: str = ""
    subtitle: str = ""
    facts: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    centred: bool = False

    def folds(self) -> Iterator[tuple[str, list[Row]]]:
        return ((fold, list(rows)) for fold, rows in groupby(self.rows, lambda row: row.fold))

    def starred(self) -> list[bool]:
        """Which columns need room for stars."""
        return [any(row.cells[at].stars for row in self.rows) for at in range(len(self.header) - 1)]

    @property
    def first_statistic(self) -> Row | None:
        """The row that a rule goes above."""
        return next((row for row in self.rows[1:] if row.kind == "statistic"), None)

    @property
    def footer(self) -> list[str]:
        facts = "; ".join(f"{label}: {value}" for label, value in self.facts)
        return [facts, *self.notes] if facts else list(self.notes)

    def to_html(self) -> str:
        """Every row, with inline styles, so that it pastes into Word."""
        return as_html.table(self, folded=False)

    def to_latex(self) -> str:
        """A `tabular` that needs the booktabs package."""
        return as_latex.table(self)

    def to_markdown(self) -> str:
        return as_text.markdown(self)

    def to_frame(self) -> pd.DataFrame:
        cells = [[cell.text + cell.stars for cell in row.cells] for row in self.rows]
        return pd.DataFrame(cells, [row.label for row in self.rows], list(self.header[1:]))

    def __repr__(self) -> str:
        return as_text.table(self)

    def _repr_html_(self) -> str:
        return as_html.table(self, folded=True)
