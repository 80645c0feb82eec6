"""A notebook's file, and the parts of it that students may have."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from nbreg.errors import NbregError

# Widgets, editors and graders keep work in metadata, so only what is known to hold none is kept.
_NOTEBOOK_METADATA = ("kernelspec", "language_info", "title", "authors", "rise", "toc")
_CELL_METADATA = (
    *("tags", "editable", "deletable", "jupyter", "collapsed", "scrolled"),
    *("slideshow", "format", "raw_mimetype", "nbgrader"),
)
_GRADING = ("schema_version", "grade_id", "grade", "solution", "task", "locked", "points")


def _is_whole(cell: Any) -> bool:
    if not isinstance(cell, dict) or not isinstance(cell.get("source"), str | list):
        return False
    metadata = cell.get("metadata", {})
    return (
        all(isinstance(line, str) for line in cell["source"])
        and isinstance(cell.get("cell_type"), str)
        and isinstance(metadata, dict)
        and isinstance(metadata.get("nbgrader", {}), dict)
    )


def notebook_in(file: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(file.read_bytes())
    except OSError as error:
        raise NbregError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise NbregError(f"{file} is not in UTF-8, as a notebook must be. Save it so.") from None
    except ValueError:
        notebook = None
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise NbregError(f"{file} is not a Jupyter notebook. Name an .ipynb file.")
    if "cells" not in notebook:
        raise NbregError(f"{file} is in an old format. Open it in Jupyter, and save it again.")
    cells, metadata = notebook["cells"], notebook.get("metadata", {})
    if not (isinstance(cells, list) and all(map(_is_whole, cells)) and isinstance(metadata, dict)):
        raise NbregError(f"{file} is damaged. Open it in Jupyter, and save it again.")
    return notebook


def _only(names: tuple[str, ...], contents: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in contents.items() if name in names}


def bare_cell(cell: dict[str, Any], source: str) -> dict[str, Any]:
    """With this text, no outputs, and only the attachments that the text still shows."""
    metadata = _only(_CELL_METADATA, cell.get("metadata", {}))
    if "nbgrader" in metadata:
        metadata["nbgrader"] = _only(_GRADING, metadata["nbgrader"])
    made = _only(("cell_type", "id"), cell) | {"metadata": metadata}
    if cell["cell_type"] == "code":
        made |= {"execution_count": None, "outputs": []}
    attached = (cell.get("attachments") or {}).items()
    if shown := {name: data for name, data in attached if f"attachment:{name}" in unquote(source)}:
        made["attachments"] = shown
    return made | {"source": source.splitlines(keepends=True)}


def bare_notebook(notebook: dict[str, Any], cells: list[dict[str, Any]]) -> dict[str, Any]:
    metadata = _only(_NOTEBOOK_METADATA, notebook.get("metadata", {}))
    return {"cells": cells, "metadata": metadata} | _only(("nbformat", "nbformat_minor"), notebook)
