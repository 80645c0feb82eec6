"""Tab completion of columns and functions inside the magics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from nbreg.data import catalogue
from nbreg.design.sources import column_names
from nbreg.design.variables import FUNCTIONS
from nbreg.language.syntax import Name
from nbreg.magics.verbs import VERBS
from nbreg.magics.workspace import Workspace
from nbreg.model.schemes import SCHEMES
from nbreg.model.spec import OPTIONS

_LINE_MAGIC = re.compile(r"\s*([\w.]+\s*=\s*)?%(lm|explore)\s")


def _columns(workspace: Workspace, name: str) -> list[Any]:
    bundled = catalogue().get(name)
    return column_names(workspace.variables.get(name)) or (list(bundled.labels) if bundled else [])


def _candidates(
    workspace: Workspace, text: str, before: str, is_script: bool
) -> Iterator[tuple[str, str]]:
    if re.search(r"\b(new)?data\s*=\s*$", before):
        yield from ((name, "data") for name in [*workspace.frames(), *catalogue()])
        return
    owner = re.search(r"([\w.]+)\$$", before)
    for frame in (
        [owner[1]] if owner else re.findall(r"\bdata\s*=\s*([\w.]+)", text) or workspace.frames()
    ):
        yield from ((Name(str(column)).text, "column") for column in _columns(workspace, frame))
    if not owner:
        yield from ((name, "function") for name in [*(VERBS if is_script else FUNCTIONS), *SCHEMES])
        yield from ((name, "keyword") for name in ("data", *OPTIONS))
        yield from ((name, "instance") for name in workspace.variables if not name.startswith("_"))


def completions(
    workspace: Workspace, cell: str, line: str, cursor: int
) -> tuple[str, dict[str, str]] | None:
    """The word being typed and its completions with their kinds; None outside the magics."""
    is_script = re.match(r"\s*%%lm\s", cell) is not None
    if not (is_script or _LINE_MAGIC.match(line[:cursor])):
        return None
    typed = re.findall(r"[\w.]*$", line[:cursor])[0]
    found: dict[str, str] = {}
    for name, kind in _candidates(
        workspace, cell if is_script else line, line[: cursor - len(typed)], is_script
    ):
        if name.lstrip("`").startswith(typed):
            found.setdefault(name, kind)
    return typed, found
