"""Plain text and Markdown."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbreg.report.table import Table

_NOTE_WIDTH = 96
# Jupyter looks for dollar signs and backslashes before it reads Markdown, so those become entities.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>&#36;</span>", "\\": "&#92;"}


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n\t]", " ", text)


def _grid(table: Table) -> list[str]:
    room = [3 * starred for starred in table.starred()]
    lines = [
        [
            table.header[0],
            *(title + " " * gap for title, gap in zip(table.header[1:], room, strict=True)),
        ]
    ]
    for row in table.rows:
        cells = (
            cell.text + cell.stars.ljust(gap) for cell, gap in zip(row.cells, room, strict=True)
        )
        lines.append([row.label, *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    head, *body = (
        _one_line(
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        ).rstrip()
        for line in lines
    )
    rule, ruled = "-" * (sum(widths) + 2 * len(widths) - 2), table.first_statistic
    body = [
        f"{rule}\n{line}" if row is ruled else line
        for row, line in zip(table.rows, body, strict=True)
    ]
    return [rule, head, rule, *body, rule]


def table(table: Table) -> str:
    footer = (textwrap.fill(line, _NOTE_WIDTH, break_on_hyphens=False) for line in table.footer)
    return "\n".join(
        filter(
            None, [table.title, table.subtitle, *(_grid(table) if table.header else []), *footer]
        )
    )


def _escaped(text: str) -> str:
    return re.sub(
        r"[&<>$\\*_`|\[\]~#]", lambda mark: _ENTITIES.get(mark[0], "\\" + mark[0]), _one_line(text)
    )


def markdown(table: Table) -> str:
    lines = [
        table.header,
        *([row.label, *(cell.text + cell.stars for cell in row.cells)] for row in table.rows),
    ]
    head, *body = (f"| {' | '.join(map(_escaped, line))} |" for line in lines)
    rule = "|:--|" + (":-:|" if table.centred else "--:|") * (len(table.header) - 1)
    above = [_escaped(text) for text in (table.title, table.subtitle) if text]
    return "\n\n".join([*above, "\n".join([head, rule, *body]), *map(_escaped, table.footer)])
