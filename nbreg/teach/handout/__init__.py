"""A notebook as students should get it: no solutions, no answers, no outputs.

`plan` decides from the syntax what goes. That can't be certain, so the result is searched for the
keys' answers and then run, and is refused if one is found.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nbreg.errors import NbregError
from nbreg.language.syntax import number_text
from nbreg.teach.exercises import Key
from nbreg.teach.handout.cells import Cell, read_cell
from nbreg.teach.handout.draft import Draft, language_of
from nbreg.teach.handout.files import bare_cell, bare_notebook
from nbreg.teach.handout.mentions import (
    INVITATION,
    KEY,
    LABEL,
    is_all_answer,
    is_distinct,
    rounded,
    stated,
)
from nbreg.teach.handout.proof import REMEDY, prove
from nbreg.teach.handout.prose import has_labelled_answer
from nbreg.teach.handout.running import Runner
from nbreg.teach.handout.statements import statements_of


@dataclass(frozen=True)
class Handout:
    notebook: dict[str, Any]
    solutions: int
    answers: list[int]  # the numbers of the cells from which one was taken
    notes: list[str]


def _without_data(cell: Cell) -> str:
    """A list of data may hold its own median."""
    text = cell.source
    for each in reversed(statements_of([cell])):
        if each.is_setup and not each.parent:
            text = text[: each.part.start] + text[each.part.end :]
    return text


def _is_labelled(cell: Cell) -> bool:
    """Whether it calls itself a solution, though no tag does."""
    if not cell.is_code:
        return has_labelled_answer(cell.source)
    first = cell.source.removeprefix(cell.opening).strip().partition("\n")[0]
    is_open = INVITATION.search(cell.source) or any(part.named("hole") for part in cell.parts)
    return bool(first.startswith("#") and LABEL.match(first) and cell.parts and not is_open)


def _search(draft: Draft, cells: list[Cell], with_checks: bool) -> None:
    hidden = draft.hidden_keys(with_checks)
    has_exercises = draft.checks or any(cell.is_exercise for cell in draft.cells)
    for cell in (each for each in cells if not each.is_given):
        if any(re.search(rf"(?<![\w+/]){re.escape(key)}(?![\w+/])", cell.source) for key in hidden):
            raise NbregError(
                f"Cell {cell.number} would show a key that students are not to have. Write the key"
                " in its own check, and nowhere else."
            )
        number = stated(_without_data(cell), draft.answers)
        if number is None and not cell.is_code:
            # Just below its exercise, two digits are no chance.
            last_code = max(
                (c.number for c in cells if c.is_code and c.number < cell.number), default=0
            )
            number = rounded(cell.source, draft.answers_above(cell, since=last_code))
        if number is not None:
            raise NbregError(
                f"Cell {cell.number} has {number_text(number)} in it, which is an exercise's"
                f" answer. {REMEDY}"
            )
        if has_exercises and _is_labelled(cell):
            raise NbregError(f"Cell {cell.number} reads as a solution. {REMEDY}")


def _watched(draft: Draft, cell: Cell) -> list[tuple[str, str]]:
    """A distinct answer counts in any variable near an exercise, and others in their own."""
    names = sorted(draft.plan.names | draft.plan.sources)
    distinct = [key for key in draft.keys if is_distinct(Key.read(key).answer)]
    pairs = [(name, key) for name in names for key in distinct]
    so_far = [pair for pair in draft.checks if pair[0].cell.number <= cell.number]
    for statement, check in so_far[-1:]:
        keys = [] if statement.cell.is_given else draft.keys_of(statement, check)
        pairs += [(each.name, key) for each in check.answers if each.kind == "name" for key in keys]
    return pairs


def _shown(draft: Draft, outputs: list[tuple[Cell, str]]) -> Iterator[str]:
    """Refuses an answer that shows alone, and notes an earlier exercise's in a table."""
    for cell, text in (pair for pair in outputs if not pair[0].is_given):
        if is_all_answer(text, draft.answers):
            raise NbregError(
                f"Cell {cell.number} shows an exercise's answer when it runs. {REMEDY}"
            )
        if (number := stated(text, draft.answers_above(cell))) is not None:
            yield f"Cell {cell.number} shows {number_text(number)}, an earlier exercise's answer."


def _kept_work(draft: Draft) -> Iterator[str]:
    for each in draft.statements:
        if each in draft.plan.kept_work and each not in draft.plan.gone:
            yield (
                f"Cell {each.cell.number} keeps the work for `{each.writes[0]}`, since later code"
                " needs it. To blank it, put it between solution markers."
            )


def _run(draft: Draft, cells: list[Cell], run: Runner) -> list[str]:
    """Notes on what the given code shows, and on where it fails."""
    plan = draft.plan
    first_gap = min((cell.number for cell in plan.unfinished), default=len(draft.cells) + 1)
    found = prove(cells, {c.number: _watched(draft, c) for c in cells}, first_gap, run)
    for number, error in found.failures.items():
        if doubtful := [cell for cell in plan.unsettled if cell.number >= number]:
            raise NbregError(
                f"Cell {number} fails ({error}), so the check in cell {doubtful[0].number} can't be"
                " tried. Mend the cell, or tag it `raises-exception`."
            )
    failed = (f"Cell {at} fails in the handout: {error}" for at, error in found.failures.items())
    return [*dict.fromkeys(_shown(draft, found.outputs)), *failed]


def handout(notebook: dict[str, Any], with_checks: bool, run: Runner) -> Handout:
    is_python = language_of(notebook) == "python"
    draft = Draft(notebook, with_checks, run if is_python else None)
    kept = {
        cell.number: bare_cell(contents, source)
        for contents, (cell, source) in zip(notebook["cells"], draft.sources.items(), strict=True)
        if source is not None
    }
    cells = [read_cell(contents, number, draft.is_r) for number, contents in kept.items()]
    _search(draft, cells, with_checks)
    code = json.dumps([cell.source for cell in draft.cells if cell.is_code])
    may_check = draft.checks or "check" in code or KEY.search(code)
    notes = _run(draft, cells, run) if may_check and is_python else []
    notes += _kept_work(draft)
    solutions = sum(
        cell.is_solution + sum(region.is_solution for region in cell.regions)
        for cell in draft.cells
    )
    written = (c for c, text in draft.sources.items() if not c.is_code and text != c.source)
    answered = draft.plan.answered | {c for c in written if not (c.is_solution or c.regions)}
    made = bare_notebook(notebook, list(kept.values()))
    return Handout(made, solutions, sorted(cell.number for cell in answered), notes)
