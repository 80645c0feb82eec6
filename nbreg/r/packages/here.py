"""here."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from nbreg.runtime.context import Context
from nbreg.runtime.library import function

_MARKS_OF_A_PROJECT = (
    ".here",
    "*.Rproj",
    "DESCRIPTION",
    "_quarto.yml",
    "renv.lock",
    ".git",
    ".svn",
)


@function("here")
def here(context: Context, *parts: object) -> Any:
    """From the project's folder, which is the notebook's or one above it."""
    context.require_files()
    start = Path.cwd()
    marked = (
        folder
        for folder in (start, *start.parents)
        if any(any(folder.glob(mark)) for mark in _MARKS_OF_A_PROJECT)
    )
    return context.call("file.path", next(marked, start).as_posix(), *parts)
