"""Runs a handout as a student would get it, and refuses one that still gives an answer."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from nbreg.errors import NbregError
from nbreg.model.fit import Fit
from nbreg.teach.answers import Answer
from nbreg.teach.exercises import OBSERVERS, Key, Verdict
from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.running import Outcome, Runner, runnable

REMEDY = (
    "Put the answer between `### BEGIN SOLUTION` and `### END SOLUTION`, or tag the cell"
    " `solution`. If students are meant to see it, tag the cell `given`."
)
_IN_KERNEL = f"__import__('importlib').import_module({__name__!r})"
_LACKS = re.compile(r"FileNotFoundError|ModuleNotFoundError|.*There is no file")
_verdicts: list[Verdict] = []


def watch() -> None:
    """In the kernel, before the handout's first cell."""
    _verdicts.clear()
    OBSERVERS[:] = [_verdicts.append]


def _holds(value: Any, key: Key) -> bool:
    for each in (value, *(value.values() if isinstance(value, dict) else ())):
        if isinstance(each, Fit) != (key.answer.kind == "model"):
            continue
        try:
            if key.matches(Answer.of(each), key.answer):
                return True
        except NbregError:
            continue
    return False


def report(variables: dict[str, Any], watched: list[tuple[str, str]]) -> None:
    """In the kernel, after each cell: whether a check has passed, and what holds an answer."""
    held = [n for n, key in watched if n in variables and _holds(variables[n], Key.read(key))]
    print(json.dumps([any(_verdicts), held]))
    _verdicts.clear()


def _reported(outcome: Outcome) -> tuple[bool, list[str]]:
    if outcome.error:
        raise NbregError(
            f"The handout can't be tried in the notebook's kernel ({outcome.error}). Install this"
            " nbreg there, or choose another kernel in Jupyter and save the notebook."
        )
    passed, held = json.loads(outcome.text.splitlines()[-1])
    return passed, held


@dataclass
class Findings:
    failures: dict[int, str] = field(default_factory=dict)  # what no blank explains, by cell
    outputs: list[tuple[Cell, str]] = field(default_factory=list)  # of each statement


def prove(
    cells: list[Cell], watched: dict[int, list[tuple[str, str]]], first_gap: int, run: Runner
) -> Findings:
    """Refuses a handout in which a check passes, or a variable holds an answer.

    `watched` has, for each cell's number, the variables to try afterwards, each with a key.
    """
    pieces: list[tuple[Cell | None, bool, str]] = [(None, False, f"{_IN_KERNEL}.watch()")]
    for cell in (each for each in cells if each.parts and "skip-execution" not in each.tags):
        pieces += [(cell, False, code) for part in cell.parts for code in runnable(cell, part)]
        pieces.append((cell, True, f"{_IN_KERNEL}.report(globals(), {watched[cell.number]!r})"))
    found = Findings()
    shown: set[str] = set()  # variables that a cell tagged `given` has set
    for (at, is_report, _), outcome in zip(pieces, run([p[2] for p in pieces]), strict=True):
        if at is None:
            continue
        if not is_report:
            is_unexplained = at.number < first_gap or _LACKS.match(outcome.error)
            if outcome.error and is_unexplained and "raises-exception" not in at.tags:
                found.failures.setdefault(at.number, outcome.error)
            found.outputs.append((at, outcome.text))
            continue
        passed, held = _reported(outcome)
        shown = set(held) if at.is_given else shown & set(held)
        if passed and not at.is_given:
            raise NbregError(f"In cell {at.number}, a check passes with no work done. {REMEDY}")
        if told := [name for name in held if name not in shown]:
            raise NbregError(f"Cell {at.number} leaves an answer in `{told[0]}`. {REMEDY}")
    return found
