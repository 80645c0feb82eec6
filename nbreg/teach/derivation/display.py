"""A derivation in each format. In HTML its parts fold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

import pandas as pd

from nbreg.report import as_html, as_latex, as_text, numbers, tex
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.derivation.notation import Part, Step

_ROWS_IN_VIEW = 10  # a longer value shows five, and folds the rest
MOST_ROWS = 50
_MOST_COLUMNS = 12
_MARGIN = len("numpy  ")
_MATHS = "font-size:1.25em;margin:6px 0"
_BORDER = "border-top:1px solid #8886"


def _matrix(step: Step, most_rows: int) -> Table:
    if isinstance(step.value, float):
        return Table(facts=[("Value", numbers.brief(step.value, 7))])
    frame = step.value.to_frame("") if isinstance(step.value, pd.Series) else step.value
    height, width = frame.shape
    first = height if height <= _ROWS_IN_VIEW else _ROWS_IN_VIEW // 2
    shown = frame.iloc[: max(first, most_rows), :_MOST_COLUMNS]
    rows = []
    labels = step.rows[: len(shown)] or shown.index
    for at, (label, values) in enumerate(zip(labels, shown.to_numpy(), strict=True)):
        cells = [Cell(numbers.brief(value, 5)) for value in values]
        fold = f"{len(shown) - first} more rows" if at >= first else ""
        rows.append(Row(str(label), cells, fold=fold))
    notes = [] if shown.shape == frame.shape else [f'All of it is in steps(fit)["{step.name}"].']
    return Table([f"{height:,} × {width:,}", *map(str, shown.columns)], rows, notes=notes)


def _numbered(parts: Sequence[Part]) -> Iterator[tuple[str, list[Step]]]:
    for number, part in enumerate(parts, start=1):
        steps = enumerate(part.steps, start=1)
        titled = [replace(step, title=f"{number}.{at} {step.title}") for at, step in steps]
        yield f"{number}. {part.title}", titled


def _step_html(step: Step) -> str:
    code = "".join(
        as_html.preformatted(language.ljust(_MARGIN) + lines.replace("\n", "\n" + " " * _MARGIN))
        for language, lines in (("numpy", step.numpy), ("R", step.r))
    )
    # Without their styles, the title and the formula share a line.
    words = f'<b style="display:block;margin:3px 0">{escape(step.title)}</b>'
    words += '<span style="display:none">: </span>'
    words += f'<span style="display:block;{_MATHS}">{escape(step.maths)}</span>'
    words += as_html.paragraph(step.meaning) + code
    value = as_html.output(_matrix(step, MOST_ROWS), is_sample=True)
    # The value keeps its natural width, and so moves below the words where it would not fit.
    return (
        f'<div style="display:flex;flex-wrap:wrap;gap:4px 28px;padding:8px 0 8px 1em;{_BORDER}">'
        f'<div style="flex:1 1 28em;max-width:40em;min-width:0">{words}</div>'
        f'<div style="max-width:100%">{value}</div></div>'
    )


def html(heading: Sequence[str], parts: Sequence[Part]) -> str:
    title, *remarks = heading
    blocks = [as_html.paragraph(title, "font-weight:600;font-size:1.1em")]
    blocks += map(as_html.paragraph, remarks)
    for name, steps in _numbered(parts):
        button = as_html.toggle(name, "part", scope=".nbreg-part", display="block")
        body = "".join(map(_step_html, steps))
        blocks.append(
            f'<div class="nbreg-part" style="{_BORDER}">'
            f'<div style="padding:6px 0;font-size:1.1em"><b>{button}</b></div>'
            f'<div style="{as_html.hidden_until("part")}">{body}</div></div>'
        )
    return f'<div {as_html.NO_MATHS} style="width:100%">{"".join(blocks)}</div>'


def _sections(parts: Sequence[Part]) -> Iterator[tuple[list[str], Table, str]]:
    """For formats that can't fold: each step's words, its first rows and its code."""
    for _, steps in _numbered(parts):
        for step in steps:
            code = f"# numpy\n{step.numpy}\n# R\n{step.r}"
            yield [f"{step.title}: {step.maths}", step.meaning], _matrix(step, most_rows=0), code


def text(heading: Sequence[str], parts: Sequence[Part]) -> str:
    blocks = ("\n".join([*words, code, repr(value)]) for words, value, code in _sections(parts))
    return "\n\n".join([*heading, *blocks])


def markdown(heading: Sequence[str], parts: Sequence[Part]) -> str:
    blocks = [as_text.markdown_text(line) for line in heading]
    for words, value, code in _sections(parts):
        indented = "\n".join(f"    {line}" for line in code.splitlines())
        blocks += [*map(as_text.markdown_text, words), indented, value.to_markdown()]
    return "\n\n".join(blocks)


def latex(heading: Sequence[str], parts: Sequence[Part]) -> str:
    blocks = [tex.portable(as_latex.paragraphs(heading))]
    for words, value, code in _sections(parts):
        blocks.append(tex.portable(f"{as_latex.paragraphs(words)}\n{as_latex.verbatim(code)}"))
        blocks.append(as_latex.block(value.to_latex()))
    return as_latex.block("\n".join(blocks))
