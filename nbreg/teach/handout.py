"""A notebook as students should get it: no solutions, no answers, no outputs."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbreg.errors import NbregError
from nbreg.teach.exercises import key

_CHECK = re.compile(r"(assert )?(nbreg\.)?check\(")
_UNANSWERED = re.compile(r"^\w+ *(= *\.\.\.|<- *NA) *$", re.M)
_MARKED_SOLUTION = re.compile(r"^( *)#+ *BEGIN SOLUTION.*?#+ *END SOLUTION", re.M | re.S)
# Where widgets keep their state, and JupyterLab its timings.
_PRIVATE_METADATA = ("widgets", "nbreg", "execution")


@dataclass(frozen=True)
class Handout:
    notebook: dict[str, Any]
    solutions: int
    answers: int


def notebook_in(file: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(file.read_bytes())
    except OSError as error:
        raise NbregError(f"{file} can't be read: {error.strerror}.") from None
    except ValueError:
        notebook = None
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise NbregError(f"{file} is not a Jupyter notebook. Name an .ipynb file.")
    return notebook


def _checks(lines: list[str]) -> Iterator[tuple[slice, ast.Call]]:
    """Each statement that calls `check`, with the lines that it takes."""
    for start in (at for at, line in enumerate(lines) if _CHECK.match(line)):
        for stop in range(start + 1, len(lines) + 1):
            with suppress(SyntaxError):
                tree = ast.parse("\n".join(lines[start:stop]))
                call = next(node for node in ast.walk(tree) if isinstance(node, ast.Call))
                yield slice(start, stop), call
                break


def _sealed(call: ast.Call) -> str:
    """The key as text. A call of `key` would show the answer, so it is made here."""
    given = [*call.args, *(keyword.value for keyword in call.keywords)][-1]
    try:
        if not isinstance(given, ast.Call):
            return str(ast.literal_eval(given))
        options = {str(each.arg): ast.literal_eval(each.value) for each in given.keywords}
        return key(*map(ast.literal_eval, given.args), **options)
    except ValueError:
        raise NbregError(
            f"The key in `{ast.unparse(call)}` is computed, so the handout would give the answer"
            " away. Run `key(...)` once, and put the text that it gives in its place."
        ) from None


def _blank_exercise(source: str, with_checks: bool) -> str:
    """Code beside a blank answer is the author's start. Beside a given answer, it is the work."""
    lines = source.splitlines()
    checks = list(_checks(lines))
    is_script = source.startswith("%%lm")
    blanks, calls = [], []
    for where, call in checks:
        first = call.args[0] if call.args else None
        name = first.id if isinstance(first, ast.Name) else "answer"
        blanks.append(f"{name} <- NA" if is_script else f"{name} = ...")
        if with_checks:
            calls.append(f'{lines[where.start].partition("(")[0]}({name}, "{_sealed(call)}")')
    if _UNANSWERED.search(source) and all(_is_left_blank(blank, lines) for blank in blanks):
        taken = {at for where, _ in checks for at in range(where.start, where.stop)}
        return "\n".join([*(line for at, line in enumerate(lines) if at not in taken), *calls])
    opening = lines[:1] if is_script else []
    blanks = blanks or ["answer <- NA" if is_script else "answer = ..."]
    return "\n".join([*opening, *dict.fromkeys(blanks), *calls])


def _is_left_blank(blank: str, lines: list[str]) -> bool:
    name = blank.split()[0]
    assignments = [line for line in lines if re.match(rf"\s*{name} *(=|<-)", line)]
    return bool(assignments) and all(map(_UNANSWERED.match, assignments))


def _without_private(metadata: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metadata.items() if name not in _PRIVATE_METADATA}


def handout(notebook: dict[str, Any], with_checks: bool = True) -> Handout:
    """Cells tagged "solution" go, and those tagged "exercise" are made blank again."""
    cells, solutions, answers = [], 0, 0
    for cell in notebook["cells"]:
        metadata = _without_private(cell.get("metadata", {}))
        tags = [tag.lower() for tag in metadata.get("tags", ())]
        if "solution" in tags:
            solutions += 1
            continue
        source, marked = _MARKED_SOLUTION.subn(r"\1# Your code here", "".join(cell["source"]))
        solutions += marked
        cell = cell | {"metadata": metadata}
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
            if "exercise" in tags or any(map(_CHECK.match, source.splitlines())):
                if not _UNANSWERED.search(source):
                    answers += 1
                source = _blank_exercise(source, with_checks)
        cells.append(cell | {"source": source.splitlines(keepends=True)})
    metadata = _without_private(notebook.get("metadata", {}))
    return Handout(notebook | {"cells": cells, "metadata": metadata}, solutions, answers)
