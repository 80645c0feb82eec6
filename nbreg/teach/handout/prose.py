"""A markdown or raw cell's text, without its answers."""

from __future__ import annotations

import re

from nbreg.errors import NbregError
from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.editing import CUT, edited
from nbreg.teach.handout.mentions import ASKS, INVITATION, LABEL

_PROMPT = "*Your answer here.*"
# A line such as "(b) ...", "2. ..." or "Question 2".
_QUESTION = re.compile(
    r"(?<=\n)[#*_ ]*(\(?([a-h]|\d+|[ivx]+)[.)]|(question|exercise|part|q) ?\w\b)", re.I
)
# Code is matched so that it is passed over.
_OUT_OF_SIGHT = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)|<!--.*?(-->|\Z)"
    r"|<details\b[^>]*>\s*<summary\b((?!</summary).)*?\b(solution|answer)s?\b.*?(</details>|\Z)",
    re.I | re.S,
)


def _is_placeholder(text: str) -> bool:
    return not re.search(r"[^\W_]", text) or bool(INVITATION.search(text) and len(text) < 60)


def _next_question(text: str, is_last: bool) -> int | None:
    """Where it starts in the text after an answer's label, or None if that is in doubt."""
    starts = [each.start() for each in _QUESTION.finditer(text)]
    if is_last:
        return None if any("?" in text[start:] for start in starts) else len(text)
    return starts[0] if len(starts) == 1 else None


def _without_labelled_answers(text: str, number: int) -> str:
    labels = list(LABEL.finditer(text))
    ends = [*(each.start() for each in labels[1:]), len(text)]
    # Unless the first question has a number, a numbered line may belong to its answer.
    is_numbered = _QUESTION.search("\n" + text[: labels[0].start()])
    edits = []
    for label, end in zip(labels, ends, strict=True):
        rest = text[label.end() : end]
        length = _next_question(rest, label is labels[-1])
        if length is None or (labels[1:] and not is_numbered):
            raise NbregError(
                f"Cell {number} has several questions, and nothing shows where an answer ends. Give"
                " each question a cell of its own."
            )
        answer = rest[:length].rstrip()
        gap = "\n\n" if "#" in label[0] else " "
        if not _is_placeholder(answer):
            edits.append((label.end(), label.end() + len(answer), gap + _PROMPT))
    return edited(text, edits)


def _without_answer(text: str, number: int) -> str:
    """For a cell that the student is to write in."""
    if LABEL.search(text):
        return _without_labelled_answers(text, number)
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
    lines = (text[each.end() :].strip().partition("\n")[0] for each in LABEL.finditer(text))
    written = (line for line in lines if not _is_placeholder(line))
    return any(not (line.endswith("?") and _QUESTION.search(f"\n{line}")) for line in written)
