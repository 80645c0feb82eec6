"""HTML that suits any theme and survives every export.

nbconvert's sanitiser shows any tag but table, tr, td, div, span, pre, code and b as text, and
keeps no attribute but class. So only those tags are used, and the text alone carries the meaning.
Quarto's Word output keeps nothing outside a table, and the sanitiser drops colspan, so in a
notebook the heading and the notes are tables of their own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from nbreg.report.grid import Grid, Row

# MathJax would otherwise typeset what lies between two dollar signs in a user's names.
NO_MATHS = 'class="mathjax_ignore tex2jax_ignore"'
# Classes of JupyterLab's style sheet, which a sanitised export holds. Inline styles override them.
_FLUSH_LEFT = 'class="lm-Menu-itemLabel"'
_LEFT_OUT = 'class="jp-LastModified-hidden"'
_TABLE = (
    "border-collapse:collapse;border:none;table-layout:auto;"
    "font-size:inherit;color:inherit;font-variant-numeric:tabular-nums;line-height:1.4"
)
_STARS = "display:inline-block;width:1.6em;text-align:left;font-size:0.9em"
_AS_AROUND = "background:none;color:inherit;padding:0;line-height:inherit;white-space:inherit"
_RULE = "1px solid"
_HEAVY_RULE = "2px solid"
_LONG_LABEL = 28  # characters
_LONG_CELL = 24


def paragraph(text: str, style: str = "") -> str:
    if not text:
        return ""
    return f'<div {NO_MATHS} style="max-width:52em;margin:3px 0;{style}">{escape(text)}</div>'


def preformatted(text: str) -> str:
    style = (
        "margin:4px 0;background:transparent;color:inherit;white-space:pre-wrap;line-height:1.35"
    )
    # JupyterLab's export gives `code` a typewriter font, but not `pre`.
    code = f'<code style="font-size:1em;{_AS_AROUND}">{escape(text)}</code>'
    return f'<pre {NO_MATHS} style="{style}">{code}</pre>'


def hidden_until(name: str) -> str:
    """The style of what `toggle` shows.

    A host that strips the toggle's script strips `var()` too, so there everything is in view.
    """
    return f"display:var(--{name},none)"


def toggle(title: str, name: str, scope: str, display: str) -> str:
    """A button that shows and hides `hidden_until(name)` inside the nearest `scope` element."""
    script = (
        "const open=this.ariaExpanded!='true';this.ariaExpanded=open;"
        f"this.closest('{scope}').style.setProperty('--{name}',open?'{display}':'none');"
        "this.firstChild.style.rotate=open?'90deg':''"
    )
    keys = "if(event.key=='Enter'||event.key==' '){event.preventDefault();this.click()}"
    return (
        f'<span role="button" tabindex="0" aria-expanded="false" style="cursor:pointer"'
        f' onclick="{script}" onkeydown="{keys}">'
        f'<span style="display:inline-block">▸</span> {escape(title)}</span>'
    )


def _line(cells: str, style: str = "", is_optional: bool = False) -> str:
    kind = f" {_LEFT_OUT}" if is_optional else ""
    return f'<tr{kind} style="background:transparent;border:none;{style}">{cells}</tr>'


def _prose(grid: Grid, contents: str, style: str = "") -> str:
    """A cell across all columns. It wraps to the table's width, and widens only a narrow table."""
    if not grid.header:
        width = "max-width:52em"
    elif grid.heading or grid.footer:
        width = "width:34em;min-width:100%"
    else:
        width = "min-width:100%"
    return (
        f'<td colspan="{max(1, len(grid.header))}"'
        f' style="text-align:left;padding:2px 0;border:none;max-width:none;{style}">'
        f'<div {_FLUSH_LEFT} style="display:block;{width};white-space:normal">{contents}</div></td>'
    )


def _wrapping(text: str, longest: int) -> str:
    """Names may wrap, so that they never push the numbers out of view. Numbers never do."""
    if len(text) <= longest or text[:1] in "[(-0123456789":
        return "white-space:nowrap"
    return f"white-space:normal;overflow-wrap:anywhere;min-width:{longest // 3}em;max-width:24em"


def _flush_left(contents: str) -> str:
    return f'<span {_FLUSH_LEFT} style="display:inline">{contents}</span>' if contents else ""


def _cells(grid: Grid, row: Row, starred: Sequence[bool], style: str) -> str:
    align = "center" if grid.centred else "right"
    hint = f' title="{escape(row.hint)}"' if row.hint else ""
    wrapping = _wrapping(f" {row.label}", _LONG_LABEL)
    label = _flush_left(escape(row.label))
    cells = [f'<td{hint} style="text-align:left;{wrapping};{style}">{label}</td>']
    for (text, stars), has_room in zip(row.cells, starred, strict=True):
        contents = escape(text)
        if has_room:
            contents += f'<span style="{_STARS}">{stars}</span>'
        wrapping = _wrapping(text, _LONG_CELL)
        cells.append(f'<td style="text-align:{align};{wrapping};{style}">{contents}</td>')
    return "".join(cells)


def _header(grid: Grid, starred: Sequence[bool]) -> str:
    style = f"padding:4px 8px;border:none;border-top:{_HEAVY_RULE};border-bottom:{_RULE}"
    cells = []
    for at, title in enumerate(grid.header):
        align = "center" if grid.centred else "right"
        contents = f"<b>{escape(title)}</b>" if title else ""
        if not at:
            align = "left"
            contents = _flush_left(contents)
        elif starred[at - 1]:
            contents += f'<span style="{_STARS}"></span>'
        layout = f"text-align:{align};{_wrapping(title, _LONG_CELL)};{style}"
        cells.append(f'<td role="columnheader" style="{layout}">{contents}</td>')
    return _line("".join(cells))


def _body(grid: Grid, folded: bool, is_sample: bool = False) -> Iterator[str]:
    starred = grid.starred()
    ruled = grid.first_statistic
    yield _header(grid, starred)
    for number, (fold, rows) in enumerate(grid.folds()):
        visibility = ""
        if fold and folded:
            button = toggle(fold, f"fold{number}", scope="table", display="table-row")
            cell = _prose(grid, button, "padding-left:8px")
            yield _line(cell, "display:table-row", is_optional=True)
            visibility = hidden_until(f"fold{number}")
        for row in rows:
            style = "padding:0 8px 4px" if row.kind == "beneath" else "padding:2px 8px"
            style += ";border:none"
            if row is ruled:
                style += f";border-top:{_RULE}"
            yield _line(_cells(grid, row, starred, style), visibility, is_sample and bool(fold))


def _heading(grid: Grid) -> str:
    title = f'<div style="font-size:1.1em;padding:2px 0"><b>{escape(grid.title)}</b></div>'
    subtitle = f'<div style="padding:2px 0 4px">{escape(grid.subtitle)}</div>'
    contents = title * bool(grid.title) + subtitle * bool(grid.subtitle)
    return contents and _line(_prose(grid, contents))


def _footer(grid: Grid) -> str:
    # Without its style, each fact gets a line of its own.
    fact = '<div style="display:inline-block;margin-right:1.1em">{} <b>{}</b></div>'
    facts = " ".join(fact.format(escape(label), escape(value)) for label, value in grid.facts)
    note = '<div style="margin:3px 0;font-size:0.92em;opacity:0.85">{}</div>'
    notes = "".join(note.format(escape(text)) for text in grid.notes)
    contents = f'<div style="margin:3px 0">{facts}</div>{notes}' if facts else notes
    return contents and _line(_prose(grid, contents))


def _parts(grid: Grid, folded: bool, is_sample: bool = False) -> list[str]:
    """The rows of the heading, of the body and of the footer."""
    body = "\n".join(_body(grid, folded, is_sample)) if grid.header else ""
    return [_heading(grid), body, _footer(grid)]


def table(grid: Grid) -> str:
    """One table with every row, which pastes into Word."""
    heading, body, footer = _parts(grid, folded=False)
    rule = body and _line(_prose(grid, "", f"padding:0;border-top:{_HEAVY_RULE}"))
    rows = "\n".join(filter(None, [heading, body, rule, footer]))
    style = f"{_TABLE};margin:4px 0;width:auto"
    return f'<div {NO_MATHS} style="overflow-x:auto"><table style="{style}">{rows}</table></div>'


def output(grid: Grid, is_sample: bool = False) -> str:
    """For a notebook. Long runs of rows hide behind a button.

    A sanitised export has no buttons. It shows those rows, unless they are only more of a sample.
    """
    rules = ("", f";border-bottom:{_HEAVY_RULE}", "")
    tables = "\n".join(
        f'<table style="{_TABLE};margin:0;width:100%{rule}">{rows}</table>'
        for rows, rule in zip(_parts(grid, True, is_sample), rules, strict=True)
        if rows
    )
    together = f'<div style="display:table;margin:4px 0">{tables}</div>'
    return f'<div {NO_MATHS} style="overflow-x:auto">{together}</div>'


def document(grid: Grid) -> str:
    """A whole page."""
    head = f'<meta charset="utf-8"><title>{escape(grid.title or "Table")}</title>'
    body = f'<body style="font-family:sans-serif">{table(grid)}</body>'
    return f"<!DOCTYPE html>\n<html><head>{head}</head>{body}</html>\n"
