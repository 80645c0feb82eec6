"""Runs pieces of a notebook's code in a scratch copy of the files that they name."""

from __future__ import annotations

import contextlib
import re
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from nbreg.progress import Job, tracked
from nbreg.publishing.running import kernel_for, started, uncoloured
from nbreg.teach.handout.running import Outcome
from nbreg.teach.importing.luggage import Luggage, files_under

_SECONDS = 120  # for one statement
_QUOTED = re.compile(r"""(?=["']([^"'\n{}]{1,200})["'{])""")
_IMPORTED = re.compile(r"^\s*(?:import|from|%run(?: -\w)*) +([\w./-]+)", re.M)


def _bring(luggage: Luggage, folder: Path, code: str) -> None:
    """A folder below the notebook's comes whole, since code may put its files' names together."""
    modules = [name.partition(".")[0] for name in _IMPORTED.findall(code)]
    for name in {*_QUOTED.findall(code), *modules, *(f"{name}.py" for name in modules)}:
        luggage.bring_named(name)
        with contextlib.suppress(OSError, ValueError):
            inner = (folder / name).resolve()
            if folder in inner.parents and inner.is_dir():
                for file in files_under(inner):
                    luggage.bring(Path.cwd() / file.relative_to(folder))
    # For a name such as f"wave{n}.csv".
    suffixes = set(re.findall(r"""[}*](\.\w+)["']""", code))
    for file in (each for each in folder.iterdir() if each.suffix in suffixes):
        luggage.bring_named(file.name)


def _outcome(outputs: list[Any]) -> Outcome:
    texts = (each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs)
    errors = (f"{each.ename}: {each.evalue}" for each in outputs if each.output_type == "error")
    return Outcome("".join(texts), uncoloured(next(errors, "")).partition("\n")[0])


def run_in_scratch(file: Path, metadata: dict[str, Any], pieces: list[str]) -> list[Outcome]:
    """`file` is the notebook that they come from, and `metadata` names its kernel."""
    folder = file.resolve().parent
    blank: dict[str, Any] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    cells = [blank | {"source": code} for code in pieces]
    notebook = nbformat.from_dict({"cells": cells, "metadata": metadata})  # type: ignore[no-untyped-call]
    with tempfile.TemporaryDirectory(prefix="nbreg-handout-") as scratch:
        luggage = Luggage(folder, Path(scratch).resolve())
        staged = luggage.stage(folder)
        with contextlib.chdir(staged):
            _bring(luggage, folder, "\n".join(pieces))
        with Job(), started(notebook, kernel_for(notebook, []), staged, _SECONDS) as kernel:
            for index in tracked(range(len(cells)), len(cells), "statements"):
                kernel.run(index)
    return [_outcome(cell.outputs) for cell in notebook.cells]
