"""The text that each cell has for students, and the answers that it must not hold."""

from __future__ import annotations

import re
from typing import Any

from nbreg.errors import NbregError
from nbreg.teach.answers import Answer
from nbreg.teach.exercises import Key
from nbreg.teach.handout.cells import Cell, read_cell
from nbreg.teach.handout.editing import code_for_students
from nbreg.teach.handout.keys import made_keys
from nbreg.teach.handout.mentions import KEY
from nbreg.teach.handout.plan import Plan
from nbreg.teach.handout.prose import text_for_students
from nbreg.teach.handout.running import Runner
from nbreg.teach.handout.statements import Check, Statement, is_key, statements_of

_TESTS = re.compile(r"^[^#\n]*(?<![\w$])(check|key)\(", re.M)


def language_of(notebook: dict[str, Any]) -> str:
    return str(
        notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
    ).lower()


def _require_readable(statement: Statement) -> None:
    cell = statement.cell
    for part in (each for each in statement.own_parts if each.kind == "broken"):
        if _TESTS.search(cell.text(part)) and not (cell.is_solution or cell.is_given):
            raise NbregError(
                f"Cell {cell.number} has a check or a key in code that can't be read, so its answer"
                f" can't be found. Mend the syntax of `{cell.text(part).strip().splitlines()[0]}`."
            )


class Draft:
    """`sources` has each cell's text, or None for a cell that goes."""

    def __init__(self, notebook: dict[str, Any], with_checks: bool, run: Runner | None) -> None:
        self.is_r = language_of(notebook) == "r"
        numbered = enumerate(notebook["cells"], start=1)
        self.cells = [read_cell(cell, number, self.is_r) for number, cell in numbered]
        self.statements = statements_of(self.cells)
        for each in self.statements:
            _require_readable(each)
        self.plan = Plan(self.cells, self.statements, with_checks)
        self._made = made_keys(self.statements, run)
        self.checks = [(each, check) for each in self.statements for check in each.checks]
        self.keys = self._keys_in([each for each in self.statements if not each.cell.is_given])
        self.answers = [Key.read(each).answer for each in self.keys]
        self._seal()
        self.sources = {cell: self._source(cell) for cell in self.cells}

    def _keys_in(self, statements: list[Statement]) -> list[str]:
        written = (key for each in statements for key in each.keys)
        made = (self._made.get(call) for each in statements for call in each.key_calls)
        return list(dict.fromkeys([*written, *filter(None, made)]))

    def keys_of(self, statement: Statement, check: Check) -> list[str]:
        """Those in the call, or else in the statement that last assigned its key's variable."""
        if check.key is None:
            return []
        inside = (self._made.get(each, each.value) for each in check.key.walk())
        if found := list(filter(is_key, inside)):
            return found
        before = self.statements[: self.statements.index(statement)]
        holders = [each for each in before if check.key.reads() & set(each.writes)]
        return self._keys_in(holders[-1:])

    def _seal(self) -> None:
        for each in self.statements:
            for call in (call for call in each.key_calls if call in each.replaced):
                if call not in self._made and each not in self.plan.gone:
                    raise NbregError(
                        f"In cell {each.cell.number}, `{each.cell.text(call)}` would give the"
                        " answer away, and its key can't be computed on its own. Run it once, and"
                        " put the text that it gives in its place."
                    )
                each.replaced[call] = f'"{self._made.get(call)}"'

    def _own_answers(self, cell: Cell) -> list[Answer]:
        """Those of its checks. A cell that has none may hold the answer for the next that has."""
        later = [pair for pair in self.checks if pair[0].cell.number >= cell.number]
        written = {name for each in self.plan.lines[cell] for name in each.writes}
        return [
            Key.read(key).answer
            for each, check in later
            if each.cell is later[0][0].cell
            if each.cell is cell or any(answer.name in written for answer in check.answers)
            for key in self.keys_of(each, check)
        ]

    def answers_above(self, cell: Cell, since: int = 0) -> list[Answer]:
        """Of the exercises that are checked above the cell, from the cell `since` on."""
        above = (pair for pair in self.checks if since <= pair[0].cell.number < cell.number)
        keys = (key for each, check in above for key in self.keys_of(each, check))
        decoded = dict(zip(self.keys, self.answers, strict=True))
        return [decoded[key] for key in keys if key in decoded]

    def _source(self, cell: Cell) -> str | None:
        if cell.is_solution:
            return None
        if cell.is_code:
            text = code_for_students(cell, self.plan, self._own_answers(cell), self.answers)
        else:
            text = text_for_students(cell)
        is_emptied = cell.source.strip() and text.strip() in ("", cell.opening.strip())
        # nbgrader puts its tests back into the cell that they came from.
        return None if is_emptied and not (cell.grading or cell.is_exercise) else text

    def hidden_keys(self, with_checks: bool) -> list[str]:
        """Those that no check of the handout uses."""
        used: set[str] = set()
        hidden = [] if with_checks else list(self.keys)
        stay = [(each, check) for each, check in self.checks if each not in self.plan.gone]
        visible = {each.cell.text(check.key) for each, check in stay if check.key}
        for each, check in self.checks:
            keys = self.keys_of(each, check)
            if (each, check) in stay:
                used.update(keys if len(keys) == 1 else ())
            elif each.region and check.key and each.cell.text(check.key) not in visible:
                hidden += keys
        texts = (c.source[r.start : r.end] for c in self.cells for r in c.regions)
        hidden += [key for text in texts for key in KEY.findall(text)]
        return [key for key in hidden if key not in used]
