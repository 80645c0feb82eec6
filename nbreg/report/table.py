"""The table that users hold: a grid of text with a method for each format."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nbreg.errors import NbregError, a_kind, listing
from nbreg.report import as_html, as_latex, as_text
from nbreg.report.grid import Cell, Grid, Row
from nbreg.writing import write_file

__all__ = ["Cell", "Row", "Table"]

# Each text format's renderer and encoding. Excel reads a CSV file as UTF-8 only after a BOM.
_TEXT_FILES = {
    ".tex": (as_latex.table, "utf-8"),
    ".html": (as_html.document, "utf-8"),
    ".md": (as_text.markdown, "utf-8"),
    ".txt": (as_text.table, "utf-8"),
    ".csv": (as_text.comma_separated, "utf-8-sig"),
}


@dataclass(frozen=True, repr=False)
class Table(Grid):
    """A table that displays in a notebook and exports with its text escaped.

    >>> table = nbreg.compare(nbreg.lm("y ~ x", nbreg.dataset("fan_noise")))
    >>> table.to_frame().loc["x"].tolist()
    ['1.30***']
    """

    def to_html(self) -> str:
        """Every row, with inline styles, so that it pastes into Word."""
        return as_html.table(self)

    def to_latex(self) -> str:
        """A `tabular`, or several if one would not fit a page. It needs the booktabs package."""
        return as_latex.table(self)

    def to_markdown(self) -> str:
        return as_text.markdown(self)

    def to_frame(self) -> pd.DataFrame:
        lines = self.lines()
        labels = [line[0] for line in lines]
        return pd.DataFrame([line[1:] for line in lines], labels, list(self.header[1:]))

    def contents(self, name: str) -> bytes:
        """Those of a file of this name."""
        ending = Path(name).suffix.lower()
        if ending == ".docx":
            from nbreg.report import as_word

            return as_word.document(self)
        if ending not in _TEXT_FILES:
            endings = listing([".docx", *_TEXT_FILES])
            raise NbregError(f'"{name}" names no known format. The endings are {endings}.')
        render, encoding = _TEXT_FILES[ending]
        return render(self).encode(encoding)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .docx, .tex, .html, .md, .txt or .csv file. The ending chooses the format."""
        if not isinstance(path, str | os.PathLike):
            raise NbregError(f'`path` must be a name such as "table.docx", not {a_kind(path)}.')
        file = Path(path).expanduser()
        write_file(file, self.contents(file.name))

    def __repr__(self) -> str:
        return as_text.table(self)

    def _repr_html_(self) -> str:
        return as_html.output(self)

    def _repr_latex_(self) -> str:
        return as_latex.output(self)
