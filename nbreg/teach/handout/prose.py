"""A markdown or raw cell's text, without its answers."""

from __future__ import annotations

import re

from nbreg.errors import NbregError
from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.editing import CUT, edited
from nbreg.teach.handout.mentions import ASKS, INVITATION, LABEL

_PROMPT = "*Your answer here.*"
# Code is matched so that it is passed over.
_OUT_OF_SIGHT = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)|<!--.*?(-->|\Z)"
    r"|<details\b[^>]*>\s*<summary\b((?!</summary).)*?\b(solution|answer)s?\b.*?(</details>|\Z)",
    re.I | re.S,
)


def _is_placeholder(text: str) -> bool:
    return not re.search(r"[^\W_]", text) or bool(INVITATION.search(text) and len(text) < 60)


def _without_answer(text: str, number: int) -> str:
    """For a cell that the student is to write in."""
    if label := LABEL.search(text):
        is_blank = _is_placeholder(text[label.end() :])
        gap = "\n\n" if "#" in label[0] else " "
        return text if is_blank else text[: label.end()] + gap + _PROMPT
    *above, last = text.strip().split("\n\n")
    if _is_placeholder(last) or (not above and re.search(r"\?\W*$", last)):
        return text
    if ASKS.search(text) or "?" in text:
        raise NbregError(
            f"Cell {number} is text tagged as an exercise, and nothing shows where its answer"
            " starts. Put `Answer:` before that. If the cell is only the question, remove the tag."
        )
    return _PROMPT


def text_for_students(cell: Cell) -> str:
    stubs = [(r.start, r.end, _PROMPT if r.is_solution else CUT) for r in cell.regions]
    text = edited(cell.source, stubs)
    if cell.is_given:
        return text
    hidden = (each for each in _OUT_OF_SIGHT.finditer(text) if not each["code"])
    text = edited(text, [(each.start(), each.end(), CUT) for each in hidden])
    if cell.has_marked_solution or not cell.is_exercise:
        return text
    if cell.grading.get("solution") and not LABEL.search(text):
        return _PROMPT
    return _without_answer(text, cell.number)


def has_labelled_answer(text: str) -> bool:
    label = LABEL.search(text)
    return bool(label and not _is_placeholder(text[label.end() :].strip().partition("\n")[0]))
