"""The stretches of a cell that nbgrader's markers keep from students."""

from __future__ import annotations

import re
from dataclasses import dataclass

from nbreg.errors import NbregError

_WHAT = r"(?P<what>solutions?|hidden[ _-]*tests?|mark(ing)?[ _-]*scheme)"
_EDGE = r"(?P<edge>begin|start|end)"
_ALONE = r"^[^\w\n`]*{}[^\w\n]*$"
_MARKERS = (
    re.compile(_ALONE.format(rf"{_EDGE}[ _-]*(of )?{_WHAT}"), re.I | re.M),
    re.compile(_ALONE.format(rf"{_WHAT}[ _-]*{_EDGE}S?"), re.I | re.M),
    # With more on the line, it must look like no sentence and no quotation.
    re.compile(rf"(?<![`#\"'])(##+|<!--|===+) *{_EDGE}[ _-]+{_WHAT}\b", re.I),
    re.compile(rf"(^[^\w\n`]*|(?<![`#\"'])#+ *)(?=[A-Z]+ [A-Z]{{4}})(?i:{_EDGE} {_WHAT})\b", re.M),
)
_NAMES = {"s": "SOLUTION", "h": "HIDDEN TESTS", "m": "MARK SCHEME"}


@dataclass(frozen=True)
class Region:
    """Whole lines, without the last line break."""

    name: str
    start: int
    end: int

    @property
    def is_solution(self) -> bool:
        return self.name == "SOLUTION"


def regions(source: str, number: int) -> list[Region]:
    markers = {each.start("edge"): each for form in _MARKERS for each in form.finditer(source)}
    found = []
    opened, start = None, 0
    for at, marker in sorted(markers.items()):
        name, ends = _NAMES[marker["what"][0].lower()], marker["edge"].lower() == "end"
        if opened and (opened != name or not ends):
            break
        if ends and not opened:
            raise NbregError(
                f"Cell {number} has END {name} with no BEGIN {name} above it. Add that to the cell."
            )
        if ends:
            found.append(Region(name, start, (source + "\n").index("\n", at)))
        opened, start = None if ends else name, source.rfind("\n", 0, at) + 1
    if opened:
        raise NbregError(
            f"Cell {number} has BEGIN {opened} with no END {opened} after it. Add that to the cell."
        )
    return found
