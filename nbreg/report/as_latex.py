"""LaTeX tables that fit an article's page, with no package but booktabs."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nbreg.report.grid import Cell, Grid, Row
from nbreg.report.tex import escaped, portable

# Widths are in points, for a line of 345 and the widest default type, 11 points.
_LINE = 345
_NOTEBOOK_LINE = 420  # nbconvert's and Quarto's pages have narrower margins
_USUAL_LETTER = 5.5
_SMALL_LETTER = 4.7
_USUAL_GAP = 12
_SMALL_GAP = 6
_SMALL = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_WRAPPED_LABEL = 20  # letters
_WRAPPED_CELL = 12
_MOST_LINES = 32  # in one tabular, which can't break across pages
_NUMBER = re.compile(r"[-\d\s.,e+<()\[\]†%]*|.* to [-\d.e]+")


def _letters(text: str) -> int:
    """Capitals are wider, and an East Asian letter may be spelled out as a syllable."""
    wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in text)
    return len(text) + 3 * wide + sum(map(str.isupper, text)) // 2


def _boxed(text: str, points: float, align: str = r"\raggedright") -> str:
    """Wrapped to a width. A long word, such as an interaction's name, may break anywhere."""
    words = [
        r"\hspace{0pt}".join(map(escaped, textwrap.wrap(word, 3)))
        if _letters(word) * _USUAL_LETTER > points
        else escaped(word)
        for word in text.split()
    ]
    return rf"\parbox[t]{{{points:.0f}pt}}{{{align} {' '.join(words)}\strut}}"


@dataclass(frozen=True)
class _Layout:
    """`widths` are in letters, for the labels and then for each column."""

    widths: Sequence[int]
    small: bool
    line: int

    @property
    def letter(self) -> float:
        return _SMALL_LETTER if self.small else _USUAL_LETTER

    def points(self, columns: Sequence[int]) -> float:
        gap = _SMALL_GAP if self.small else _USUAL_GAP
        return sum(self.widths[at] * self.letter + gap for at in columns)

    def panels(self) -> Iterator[list[int]]:
        """Runs of columns that fit side by side, each with the labels."""
        panel = [0]
        for at in range(1, len(self.widths)):
            if panel[1:] and self.points([*panel, at]) > self.line:
                yield panel
                panel = [0]
            panel.append(at)
        yield panel

    def cell(self, at: int, cell: Cell) -> str:
        if _letters(cell.text) > self.widths[at]:
            align = r"\centering" if at else r"\raggedright"
            return _boxed(cell.text, self.widths[at] * self.letter, align)
        text = re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped(cell.text))
        return f"{text}$^{{{cell.stars}}}$" if cell.stars else text

    def height(self, row: Row) -> int:
        """In lines."""
        texts = [row.label, *(cell.text for cell in row.cells)]
        pairs = zip(texts, self.widths, strict=True)
        return max(1 + (_letters(text) - 1) // max(width, 1) for text, width in pairs)


def _layout(grid: Grid, line: int) -> _Layout:
    """As it stands if that fits; else in smaller type, with text wrapped but never numbers."""
    columns = list(zip(grid.header, *grid.lines(), strict=True))
    natural = [max(map(_letters, column)) for column in columns]
    everything = range(len(columns))
    if (usual := _Layout(natural, small=False, line=line)).points(everything) <= line:
        return usual
    widths = [min(natural[0], _WRAPPED_LABEL)]
    for column, width in zip(columns[1:], natural[1:], strict=True):
        numbers = [len(text) for text in column if _NUMBER.fullmatch(text.rstrip("*"))]
        widths.append(min(width, max(_WRAPPED_CELL, *numbers, 0)))
    spare = (line - _Layout(widths, small=True, line=line).points(everything)) // _SMALL_LETTER
    widths[0] = min(natural[0], widths[0] + max(0, int(spare)))
    return _Layout(widths, small=True, line=line)


def _pages(rows: Sequence[Row], layout: _Layout) -> list[list[Row]]:
    pages: list[list[Row]] = [[]]
    lines = 0
    for row in rows:
        if lines >= _MOST_LINES and row.kind != "beneath":
            pages.append([])
            lines = 0
        pages[-1].append(row)
        lines += layout.height(row)
    return pages


def _body(grid: Grid, layout: _Layout, panel: list[int], rows: list[Row]) -> Iterator[str]:
    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(layout.cell(at, cells[at]) for at in panel) + r" \\"

    ruled = grid.first_statistic
    yield r"\toprule"
    yield line([Cell(title) for title in grid.header])
    yield r"\midrule"
    for row in rows:
        if row is ruled and row is not rows[0]:
            yield r"\midrule"
        yield line([Cell(row.label), *row.cells])
    yield r"\bottomrule"


def _tabulars(grid: Grid, layout: _Layout) -> Iterator[str]:
    """The heading goes above the first, and the notes below the last."""
    parts = [(panel, rows) for panel in layout.panels() for rows in _pages(grid.rows, layout)]
    for number, (panel, rows) in enumerate(parts, start=1):
        prose = min(max(layout.points(panel), 0.7 * layout.line), layout.line) - _USUAL_GAP
        # \rlap keeps the prose from stretching the last column.
        across = rf"\multicolumn{{{len(panel)}}}{{l}}"
        columns = ("c" if grid.centred else "r") * (len(panel) - 1)
        lines = [rf"\begin{{tabular}}{{l{columns}}}"]
        if number == 1:
            lines += [rf"{across}{{\rlap{{{_boxed(text, prose)}}}}} \\" for text in grid.heading]
        lines += _body(grid, layout, panel, rows)
        if number == len(parts):
            notes = (_boxed(text, prose) for text in grid.footer)
            lines += [rf"{across}{{\footnotesize\rlap{{{note}}}}} \\" for note in notes]
        yield "\n".join([*lines, r"\end{tabular}"])


def paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(rf"\noindent {escaped(text)}\par" for text in texts)


def verbatim(text: str) -> str:
    """Code, in typewriter type, with its spaces kept and its long lines broken."""
    lines = [
        escaped(piece).replace(" ", r"\ ")
        for line in text.splitlines()
        for piece in textwrap.wrap(line, 78, drop_whitespace=False) or [""]
    ]
    body = "\n".join(rf"\noindent\mbox{{{line}}}\par" for line in lines)
    return rf"{{\ttfamily\footnotesize\parskip=0pt {body}}}"


def block(latex: str) -> str:
    """Set apart from the text around it, as a notebook's output is."""
    return f"\\par\\medskip\\noindent\n{latex}\n\\par\\medskip"


def _numbered(grid: Grid) -> str:
    """A float, whose caption is the title."""
    caption = portable(rf"\caption{{{escaped(grid.title)}}}")
    body = table(replace(grid, title="", anchor=""))
    label = rf"\label{{{grid.anchor}}}"
    return "\n".join([r"\begin{table}[htbp]\centering", caption, label, body, r"\end{table}"])


def table(grid: Grid, line: int = _LINE) -> str:
    if grid.anchor:
        return _numbered(grid)
    if not grid.header:
        return portable(paragraphs([*grid.heading, *grid.footer]))
    layout = _layout(grid, line)
    latex = "\n\\par\\medskip\\noindent\n".join(_tabulars(grid, layout))
    return portable(f"{{{_SMALL}%\n{latex}}}" if layout.small else latex)


def output(grid: Grid) -> str:
    """For the export of a notebook."""
    return block(table(grid, _NOTEBOOK_LINE))
