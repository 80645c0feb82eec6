"""How a notebook's code is run for a handout: a statement at a time, and past any error."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.tree import Part

_INSTALLS = re.compile(r"[%!]?.*\b(pip3?|conda|mamba|apt(-get)?) +(-\S+ +)*install\b")


@dataclass(frozen=True)
class Outcome:
    text: str
    error: str = ""  # its class and its message


# Runs cells in order, in a namespace of their own.
Runner: TypeAlias = Callable[[list[str]], list[Outcome]]


def runnable(cell: Cell, part: Part) -> list[str]:
    """Nothing, for a line that installs a package or a loop that is endless until it is filled."""
    text = cell.text(part)
    installs = part.kind in ("magic", "broken") and _INSTALLS.match(text)
    is_endless = text.startswith(("while", "repeat")) and part.named("hole")
    if "experiment" in cell.opening:  # its statements mean nothing apart
        return [cell.source] if part is cell.parts[0] else []
    return [] if installs or is_endless else [cell.alone(part)]
