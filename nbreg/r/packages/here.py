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


def project_folder(start: Path) -> Path | None:
    """The folder itself, or the nearest above it, that is marked as a project's."""
    marked = (
        folder
        for folder in (start, *start.parents)
        if any(any(folder.glob(mark)) for mark in _MARKS_OF_A_PROJECT)
    )
    return next(marked, None)


@function("here")
def here(context: Context, *parts: object) -> Any:
    """From the project's folder, which is the notebook's or one above it."""
    context.require_files()
    start = Path.cwd()
    return context.call("file.path", (project_folder(start) or start).as_posix(), *parts)


@function("i_am", invisible=True)
def i_am(context: Context, path: str) -> None:
    """The project's folder is found by its marks."""
    context.require_files()
