"""Runs a notebook, and puts its cells together as one page."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from nbreg.errors import NbregError
from nbreg.progress import Job, pulse, tracked
from nbreg.publishing.cells import Showing, Shown, shown
from nbreg.publishing.outputs import Outputs, error_text
from nbreg.publishing.prose import Prose, highlighted
from nbreg.publishing.running import Kernel, kernel_for, started
from nbreg.report.page import without_code
from nbreg.teach.handout.files import notebook_in
from nbreg.widgets.paging import html
from nbreg.widgets.web_page import MOST_MEGABYTES, USUAL_LIMITS

_R_CELL = re.compile(r"\s*%(%lm|%experiment|lm|explore)\b")
_FRONT_MATTER = re.compile(r"---\n(.*\n)*?---\s*")
_TITLE = re.compile(r"""^title: *["']?(.*?)["']? *$""", re.M)


@dataclass(frozen=True)
class Options:
    with_code: bool
    with_solutions: bool
    allows_errors: bool
    seconds: float  # for each widget


@dataclass(frozen=True)
class Published:
    html: str
    live: int  # widgets whose controls work
    answers: list[int]  # the numbers of the cells whose answers are left out
    notes: list[str]


def _read(file: Path) -> NotebookNode:
    contents = notebook_in(file)
    try:
        notebook: NotebookNode = nbformat.v4.to_notebook_json(contents)  # type: ignore[no-untyped-call]
    except (AttributeError, KeyError, TypeError):
        raise NbregError(f"{file} is damaged. Open it in Jupyter, and save it again.") from None
    return notebook


def _folded(contents: str, showing: Showing, title: str) -> str:
    if showing == "folded" and contents:
        return f"<details><summary>{title}</summary>{contents}</details>"
    return contents


def _run(kernel: Kernel, cells: list[tuple[Any, Shown]], allows_errors: bool) -> None:
    for index, (cell, plan) in tracked(enumerate(cells), len(cells), "cells"):
        cell["outputs"] = []
        if "skip-execution" in plan.tags:
            continue
        kernel.echo(plan.input != "removed")
        kernel.run(index)
        error = next((each for each in cell.outputs if each.output_type == "error"), None)
        # An exercise fails until a student has answered it.
        is_exercise = plan.has_answers and "solution" not in plan.tags
        if error and not (allows_errors or is_exercise or "raises-exception" in plan.tags):
            opening = "\n".join(f"    {line}" for line in cell.source.strip().splitlines()[:3])
            raise NbregError(
                f"Cell {index + 1} failed, so no page was written.\n{opening}\n"
                f"{error_text(error)}\nMend the cell. To show its error on the page, tag it"
                " `raises-exception`, or add --allow-errors."
            )


class _Writer:
    """Turns the cells of a notebook that has run into HTML."""

    def __init__(self, kernel: Kernel, folder: Path, seconds: float) -> None:
        self._kernel = kernel
        self._seconds = seconds
        self._notes: list[str] = []  # on the cell in hand
        self.prose = Prose(folder, self._notes)
        self.notes: list[str] = []
        self.live = 0
        widgets = sum("_view_keys" in state for state in kernel.widgets.values())
        self._size = min(USUAL_LIMITS.size, MOST_MEGABYTES * 1e6 / max(widgets, 1))

    def _own_widget(self, code: str | None, model: str) -> str | None:
        pulse(self._seconds)
        self._kernel.echo(code is not None)
        section = self._kernel.section(model, self._seconds, self._size, code)
        self._notes += section["notes"]
        self.live += section["is_live"]
        return section["html"] and str(section["html"])

    def _code(self, cell: Any, plan: Shown) -> str:
        source = "" if plan.input == "removed" else plan.source.strip("\n")
        code = highlighted(source, "r" if _R_CELL.match(source) else "python")
        listing = f'<pre class="code">{code}</pre>' if source.strip() else ""
        results = ""
        if plan.output != "removed":
            own = partial(self._own_widget, source or None)
            kept = (each for each in cell.outputs if f"remove-{each.get('name')}" not in plan.tags)
            results = Outputs(self.prose, self._kernel.widgets, own, self._notes).html(list(kept))
        if plan.input != "shown":
            results = without_code(results)
        return _folded(listing, plan.input, "Code") + _folded(results, plan.output, "Output")

    def _raw(self, cell: Any, source: str) -> str:
        kind = cell.metadata.get("raw_mimetype") or cell.metadata.get("format") or "text/plain"
        if _FRONT_MATTER.fullmatch(source):
            title = _TITLE.search(source)
            return self.prose.markdown(f"# {escape(title[1])}") if title else ""
        if kind == "text/html":
            return self.prose.html(source)
        if kind == "text/markdown":
            return self.prose.markdown(source, cell.get("attachments"))
        return f"<pre>{escape(source)}</pre>" if kind == "text/plain" and source.strip() else ""

    def _text(self, cell: Any, plan: Shown) -> str:
        if plan.input == "removed":
            return ""
        if cell.cell_type == "markdown":
            text = self.prose.markdown(plan.source, cell.get("attachments"))
        else:
            text = self._raw(cell, plan.source)
        return _folded(text and f'<div class="prose">{text}</div>', plan.input, "Text")

    def cell(self, number: int, cell: Any, plan: Shown) -> str:
        try:
            contents = (self._code if cell.cell_type == "code" else self._text)(cell, plan)
        except NbregError as error:
            raise NbregError(f"The widget of cell {number} can't go on a page. {error}") from None
        self.notes += (f"Cell {number}: {note}" for note in dict.fromkeys(self._notes))
        self._notes.clear()
        return f'<div class="cell">{contents}</div>\n' if contents else ""


def publish(file: Path, options: Options) -> Published:
    notebook = _read(file)
    folder = file.resolve().parent
    plans = shown(notebook.cells, options.with_code, options.with_solutions)
    cells = list(zip(notebook.cells, plans, strict=True))
    notes: list[str] = []
    with Job(), started(notebook, kernel_for(notebook, notes), folder) as kernel:
        _run(kernel, cells, options.allows_errors)
        writer = _Writer(kernel, folder, options.seconds)
        numbered = tracked(enumerate(cells, start=1), len(cells), "cells")
        body = "".join(writer.cell(number, cell, plan) for number, (cell, plan) in numbered)
    notes += writer.notes
    body = writer.prose.formulas.typeset(body, notes)
    title = writer.prose.title or notebook.metadata.get("title") or file.stem
    styles = (files(__package__) / "notebook.css").read_text(encoding="utf-8")
    page = html.document(str(title), body, writer.live > 0, styles)
    answers = [number for number, (_, plan) in enumerate(cells, start=1) if plan.has_answers]
    return Published(page, writer.live, answers, notes)
