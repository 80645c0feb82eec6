"""A table as a Word document, ruled as journals rule it."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from nbreg.report.grid import Cell, Grid

if TYPE_CHECKING:
    from docx.document import Document
    from docx.table import _Row

_RULE = 4  # in eighths of a point
_HEAVY_RULE = 12
_NOTE_SIZE = Pt(9)


def _printable(text: str) -> str:
    """XML has no control characters."""
    return re.sub(r"[\x00-\x1f]", " ", text)


def _rule(row: _Row, **sides: int) -> None:
    borders = "".join(f'<w:{side} w:val="single" w:sz="{size}"/>' for side, size in sides.items())
    for cell in row.cells:
        element = parse_xml(f"<w:tcBorders {nsdecls('w')}>{borders}</w:tcBorders>")
        cell._tc.get_or_add_tcPr().append(element)


def _fill(row: _Row, cells: Sequence[Cell], align: WD_ALIGN_PARAGRAPH, bold: bool) -> None:
    for at, (place, cell) in enumerate(zip(row.cells, cells, strict=True)):
        paragraph = place.paragraphs[0]
        paragraph.alignment = align if at else WD_ALIGN_PARAGRAPH.LEFT
        paragraph.paragraph_format.space_after = Pt(0)
        paragraph.add_run(_printable(cell.text)).bold = bold
        if cell.stars:
            paragraph.add_run(cell.stars).font.superscript = True


def _add_table(page: Document, grid: Grid) -> None:
    table = page.add_table(0, len(grid.header))
    align = WD_ALIGN_PARAGRAPH.CENTER if grid.centred else WD_ALIGN_PARAGRAPH.RIGHT
    header = table.add_row()
    _fill(header, [Cell(title) for title in grid.header], align, bold=True)
    _rule(header, top=_HEAVY_RULE, bottom=_RULE)
    ruled = grid.first_statistic
    for row in grid.rows:
        added = table.add_row()
        _fill(added, [Cell(row.label), *row.cells], align, bold=False)
        sides = {"top": _RULE} if row is ruled else {}
        if row is grid.rows[-1]:
            sides["bottom"] = _HEAVY_RULE
        if sides:
            _rule(added, **sides)


def document(grid: Grid) -> bytes:
    page = docx.Document()
    if grid.title:
        page.add_paragraph().add_run(_printable(grid.title)).bold = True
    if grid.subtitle:
        page.add_paragraph(_printable(grid.subtitle))
    if grid.header:
        _add_table(page, grid)
    for note in grid.footer:
        paragraph = page.add_paragraph()
        paragraph.paragraph_format.space_after = Pt(2)
        paragraph.add_run(_printable(note)).font.size = _NOTE_SIZE
    buffer = io.BytesIO()
    page.save(buffer)
    return buffer.getvalue()
