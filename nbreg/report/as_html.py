"""HTML with inline styles and inherited colours, so that it suits any theme and survives export."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbreg.report.table import Row, Table

# MathJax would otherwise typeset what lies between two dollar signs in a user's names.
NO_MATHS = 'class="mathjax_ignore tex2jax_ignore"'
_TABLE = "border-collapse:collapse;margin:0;font-size:inherit;color:inherit;table-layout:auto"
_RULE, _HEAVY_RULE = "1px solid", "2px solid"
_DIGIT_EMS = 0.66


def paragraph(text: str, style: str = "") -> str:
    return (
        f'<div {NO_MATHS} style="max-width:52em;margin:3px 0;{style}">{escape(text)}</div>'
        if text
        else ""
    )


def preformatted(text: str) -> str:
    style = (
        "margin:4px 0;background:transparent;color:inherit;white-space:pre-wrap;line-height:1.35"
    )
    return f'<pre {NO_MATHS} style="{style}">{escape(text)}</pre>'


class _Grid:
    """Folded rows lie in a table of their own, so all columns get set widths to keep them in line."""

    def __init__(self, table: Table, folded: bool) -> None:
        self.align = "center" if table.centred else "right"
        self.starred, self.ruled = table.starred(), table.first_statistic
        self.widths = [""] * len(table.header)
        if folded and any(row.fold for row in table.rows):
            texts = zip(
                table.header,
                *([r.label, *(c.text for c in r.cells)] for r in table.rows),
                strict=True,
            )
            ems = [_DIGIT_EMS * max(map(len, column)) + 1.5 for column in texts]
            sizes = [
                em + 1.5 * stars for em, stars in zip(ems, [False, *self.starred], strict=True)
            ]
            self.widths = [f"width:{size:.1f}em;box-sizing:border-box;" for size in sizes]

    def line(self, tag: str, contents: Sequence[str], style: str, sized: bool) -> str:
        cells = (
            f'<{tag} style="{self.widths[at] if sized else ""}text-align:{self.align if at else "left"};{style}">'
            f"{content}</{tag}>"
            for at, content in enumerate(contents)
        )
        return f'<tr style="background:transparent">{"".join(cells)}</tr>'

    def contents(self, texts: Iterable[tuple[str, str]]) -> list[str]:
        room = (
            '<sup style="display:inline-block;width:1.7em;line-height:0;text-align:left">{}</sup>'
        )
        return [
            escape(text) + (room.format(stars) if starred else "")
            for (text, stars), starred in zip(texts, self.starred, strict=True)
        ]

    def body(self, rows: Sequence[Row]) -> str:
        lines = []
        for row in rows:
            style = "padding:0 9px 4px" if row.kind == "beneath" else "padding:2px 9px"
            style += f";border-top:{_RULE}" if row is self.ruled else ""
            lines.append(
                self.line(
                    "td", [escape(row.label), *self.contents(row.cells)], style, row is rows[0]
                )
            )
        return "".join(lines)

    def fold(self, title: str, rows: Sequence[Row]) -> str:
        return (
            f'<tr style="background:transparent"><td colspan="{len(self.widths)}" style="padding:0;text-align:left">'
            f'<details><summary style="cursor:pointer;padding:2px 9px;display:list-item">{escape(title)}</summary>'
            f'<table style="{_TABLE}">{self.body(rows)}</table></details></td></tr>'
        )


def _grid(table: Table, folded: bool) -> str:
    grid = _Grid(table, folded)
    titles = [escape(table.header[0]), *grid.contents((title, "") for title in table.header[1:])]
    head = grid.line("th", titles, f"padding:4px 9px;border-bottom:{_RULE}", sized=True)
    body = "".join(
        grid.fold(fold, rows) if fold and folded else grid.body(rows)
        for fold, rows in table.folds()
    )
    style = f"{_TABLE};border-top:{_HEAVY_RULE};border-bottom:{_HEAVY_RULE};white-space:nowrap"
    return f'<table style="{style}"><thead>{head}</thead><tbody>{body}</tbody></table>'


def table(table: Table, folded: bool) -> str:
    facts = "".join(
        f'<span style="display:inline-block;margin-right:1.4em">{escape(label)} <b>{escape(value)}</b></span> '
        for label, value in table.facts
    )
    parts = [
        paragraph(table.title, "font-weight:600;font-size:1.1em"),
        paragraph(table.subtitle),
        f'<div style="overflow-x:auto;margin:6px 0">{_grid(table, folded)}</div>'
        if table.header
        else "",
        f'<div style="max-width:52em;margin:4px 0">{facts}</div>' if facts else "",
        *(paragraph(note, "font-size:0.92em;opacity:0.85") for note in table.notes),
    ]
    return f'<div {NO_MATHS} style="font-variant-numeric:tabular-nums;line-height:1.4">{"".join(parts)}</div>'
