"""What a table holds: text in rows and columns, with a heading and notes. Renderers read this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple


class Cell(NamedTuple):
    text: str = ""
    stars: str = ""


class Row(NamedTuple):
    """A `beneath` row belongs to the one above it.

    Neighbours with one `fold` collapse under that title. `hint` shows on hovering over the label.
    """

    label: str
    cells: Sequence[Cell]
    kind: Literal["value", "beneath", "statistic"] = "value"
    fold: str = ""
    hint: str = ""


@dataclass(frozen=True, repr=False)
class Grid:
    header: Sequence[str] = ()  # the first stands over the row labels
    rows: Sequence[Row] = ()
    title: str = ""
    subtitle: str = ""
    facts: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    centred: bool = False
    anchor: str = ""  # by which LaTeX's \ref finds the table, which then has a number

    def folds(self) -> Iterator[tuple[str, list[Row]]]:
        return ((fold, list(rows)) for fold, rows in groupby(self.rows, lambda row: row.fold))

    def starred(self) -> list[bool]:
        """Which columns need room for stars."""
        return [any(row.cells[at].stars for row in self.rows) for at in range(len(self.header) - 1)]

    def lines(self) -> list[list[str]]:
        """Each row as plain text: its label, then its cells with their stars."""
        return [[row.label, *(cell.text + cell.stars for cell in row.cells)] for row in self.rows]

    @property
    def first_statistic(self) -> Row | None:
        """The row that a rule goes above."""
        pairs = pairwise(self.rows)
        return next((row for above, row in pairs if above.kind != row.kind == "statistic"), None)

    @property
    def heading(self) -> list[str]:
        return [text for text in (self.title, self.subtitle) if text]

    @property
    def footer(self) -> list[str]:
        facts = "; ".join(f"{label}: {value}" for label, value in self.facts)
        return [facts, *self.notes] if facts else list(self.notes)
