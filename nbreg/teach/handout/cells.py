"""A notebook's cells, with what their tags say and their code as parts."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from nbreg.teach.handout.markers import Region, regions
from nbreg.teach.handout.python_code import python_parts
from nbreg.teach.handout.r_code import line_parts, script_parts
from nbreg.teach.handout.tree import Part

_COMMENTS_ABOVE = r"(?:[ \t]*(?:#.*)?\n)*[ \t]*"
# `%lm` above a script runs as `%%lm`.
_SCRIPT = re.compile(
    _COMMENTS_ABOVE + r"(?:%%(?:lm|experiment)\b(?P<options>.*)"
    r"|%(?:lm|experiment)\b(?:[ \t]*(?:(?:data|reps|seed) *=[^~\n]*)?(?=\n\s*\S)"
    r"|(?=(?s:.*)\n[\w.$]+ *<-)))"
)
_CELL_MAGIC = re.compile(r"\s*%%(\w+).*")
_RUN_PYTHON = ("time", "timeit", "capture", "prun")
_SOLUTION_TAGS = {"solution", "hidden-test", "hide-solution"}


@dataclass(eq=False)
class Cell:
    number: int  # from 1, in the instructor's notebook
    is_code: bool
    source: str
    tags: set[str]  # in lower case, and singular
    grading: dict[str, Any]  # nbgrader's metadata
    regions: list[Region]
    is_r: bool = False
    opening: str = ""  # the magic that a script starts with
    options: list[Part] = field(default_factory=list)  # of that magic
    parts: list[Part] = field(default_factory=list)

    @property
    def is_solution(self) -> bool:
        return bool(self.tags & _SOLUTION_TAGS)

    @property
    def is_exercise(self) -> bool:
        return bool(self.tags & {"exercise", "answer"} or self.grading.get("solution"))

    @property
    def is_given(self) -> bool:
        return "given" in self.tags

    @property
    def has_marked_solution(self) -> bool:
        return any(region.is_solution for region in self.regions)

    def text(self, part: Part) -> str:
        return self.source[part.start : part.end]

    def alone(self, part: Part) -> str:
        """A cell that runs this part and no other."""
        if self.is_r:
            return f"%%{self.opening.rpartition('%')[2]}\n{self.text(part)}"
        return f"%lm {self.text(part)}" if part.is_r else self.text(part)


def _read_code(cell: Cell, is_r_kernel: bool) -> None:
    source = cell.source
    if script := _SCRIPT.match(source):
        cell.is_r, cell.opening = True, script[0]
        cell.options = line_parts(script["options"] or "", script.start("options"))
        cell.parts = script_parts(source, script.end())
    elif is_r_kernel:
        cell.is_r, cell.parts = True, script_parts(source, 0)
    elif (magic := _CELL_MAGIC.match(source)) and magic[1] not in _RUN_PYTHON:
        cell.parts = [Part("broken", 0, len(source))]
    else:
        cell.parts = python_parts(source, magic.end() if magic else 0)


def read_cell(contents: dict[str, Any], number: int, is_r_kernel: bool = False) -> Cell:
    metadata = contents.get("metadata", {})
    source = re.sub(r"\r\n?", "\n", "".join(contents["source"]))
    words = re.findall(r"[\w-]+", str(metadata.get("tags", "")).lower().replace("_", "-"))
    tags = {word.removesuffix("s") for word in words}
    is_code = contents["cell_type"] == "code"
    cell = Cell(number, is_code, source, tags, metadata.get("nbgrader", {}), [])
    if not cell.is_solution:
        cell.regions = regions(source, number)
    if is_code:
        _read_code(cell, is_r_kernel)
    return cell
