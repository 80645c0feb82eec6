"""Plain text, Markdown and CSV."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Iterator

from nbreg.report.grid import Grid

_NOTE_WIDTH = 96
_MOST_STARS = 3
_GAP = "  "
# Jupyter looks for dollar signs and backslashes before it reads Markdown, so those become entities.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>&#36;</span>", "\\": "&#92;"}
_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"\s*[-+](Inf|[\d,]*\.?\d+(e[-+]?\d+)?)%?[*.+]*")  # with any stars


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n\t]", " ", text)


def _aligned(grid: Grid) -> Iterator[str]:
    rooms = [_MOST_STARS if starred else 0 for starred in grid.starred()]
    titles = (title + " " * room for title, room in zip(grid.header[1:], rooms, strict=True))
    lines = [[grid.header[0], *titles]]
    for row in grid.rows:
        pairs = zip(row.cells, rooms, strict=True)
        lines.append([row.label, *(cell.text + cell.stars.ljust(room) for cell, room in pairs)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def justified(line: list[str]) -> str:
        cells = [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        return _one_line(_GAP.join(cells)).rstrip()

    rule = "-" * (sum(widths) + len(_GAP) * (len(widths) - 1))
    ruled = grid.first_statistic
    yield from (rule, justified(lines[0]), rule)
    for row, line in zip(grid.rows, lines[1:], strict=True):
        if row is ruled:
            yield rule
        yield justified(line)
    yield rule


def table(grid: Grid) -> str:
    body = _aligned(grid) if grid.header else ()
    footer = (textwrap.fill(line, _NOTE_WIDTH, break_on_hyphens=False) for line in grid.footer)
    return "\n".join(filter(None, [*grid.heading, *body, *footer]))


def markdown_text(text: str) -> str:
    def literal(mark: re.Match[str]) -> str:
        return _ENTITIES.get(mark[0], "\\" + mark[0])

    return re.sub(r"[&<>$\\*_`|\[\]~#^@]", literal, _one_line(text))


def _paragraph(text: str) -> str:
    """One that opens with "1." or "-" would become a list, and an indented one code."""
    return re.sub(r"^(\w+(?=[.)] )|)([-+:(.)])", r"\1\\\2", markdown_text(text).strip())


def markdown(grid: Grid) -> str:
    blocks = [_paragraph(text) for text in grid.heading]
    if grid.header:
        lines = [grid.header, *grid.lines()]
        head, *body = (f"| {' | '.join(map(markdown_text, line))} |" for line in lines)
        rule = "|:--|" + (":-:|" if grid.centred else "--:|") * (len(grid.header) - 1)
        blocks.append("\n".join([head, rule, *body]))
    return "\n\n".join([*blocks, *map(_paragraph, grid.footer)])


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts as a formula does, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def comma_separated(grid: Grid) -> str:
    """The header comes first, as readers of CSV expect. The heading joins the notes below."""
    width = max(2, len(grid.header))
    below = [*map(list, grid.facts), *([text] for text in [*grid.heading, *grid.notes])]
    padded = [line + [""] * (width - len(line)) for line in below]
    buffer = io.StringIO()
    lines = filter(None, [grid.header, *grid.lines(), *padded])
    csv.writer(buffer).writerows(map(_as_text, line) for line in lines)
    return buffer.getvalue()
