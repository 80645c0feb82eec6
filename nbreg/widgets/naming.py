"""What the user calls a frame, so that the code a widget prints runs as it stands."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from nbreg.design.frame import Frame
from nbreg.language.syntax import Name
from nbreg.runtime.sources import named_frames


def notebook_names() -> dict[str, Any]:
    shell = get_ipython()
    return {} if shell is None else shell.user_ns


def is_served() -> bool:
    """Whether the page's readers are visitors, who can't run cells. Voilà sets this variable."""
    return "VOILA_PREHEAT" in os.environ  # as "True" or "False"


def notebook_frames() -> dict[str, Any]:
    return named_frames(notebook_names())


def name_of(value: object) -> str | None:
    """The variable that holds it. IPython's own, such as `_3`, won't be there on the next run."""
    names = (name for name, other in notebook_names().items() if other is value)
    return next((name for name in names if not name.startswith("_")), None)


def named(frame: Frame, original: object) -> Frame:
    """A fit holds a copy of its frame, so that one is known by its contents."""
    if frame.name is not None:
        return frame
    frames = notebook_frames()
    table = frame.source.table
    itself = (name for name, other in frames.items() if other is original)
    equal = (
        name
        for name, other in frames.items()
        if isinstance(table, pd.DataFrame) and table.equals(other)
    )
    name = next(itself, None) or next(equal, None)
    return replace(frame, name=Name(name).text) if name else frame
