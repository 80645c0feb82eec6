"""A code cell's text, with a plan carried out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeAlias

from nbreg.teach.answers import Answer
from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.markers import Region
from nbreg.teach.handout.mentions import ASKS, INVITATION, LABEL, hints_at, stated
from nbreg.teach.handout.plan import Plan
from nbreg.teach.handout.statements import Statement
from nbreg.teach.handout.tree import HOLE

Edit: TypeAlias = tuple[int, int, str]

CUT = "\0"  # stands for what is removed, until its line is tidied
_PROMPT = "# Your code here"
_TEXT_OR_COMMENT = re.compile(
    r"""(?s:'''.*?'''|\"\"\".*?\"\"\")|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?P<comment>#.*)"""
)
_SENTENCE = re.compile(r"[A-Za-z]{2,}[:,]? +[A-Za-z]")
_CODE = re.compile(r"\w[(\[$]|\w\.[A-Za-z]|[\w)] *[-+*/@] *[\w(]")


def edited(source: str, edits: list[Edit]) -> str:
    """An edit that lies inside another is lost with the text around it."""
    pieces, done = [], 0
    for start, end, text in sorted(edits, key=lambda e: (e[0], e[1] > e[0], -e[1])):
        if start >= done:
            pieces += [source[done:start], text]
            done = end
    text = "".join(pieces) + source[done:]
    if CUT not in text:
        return text
    text = re.sub(r"\0[ \t]*;[ \t]*|;[ \t]*\0", CUT, text)
    text = re.sub(r"(?m)^[ \t]*(%time\w* +)?\0[\0 \t]*(\n|\Z)", CUT, text)
    text = re.sub(r"(?<=\n\n)\0+\n+|\A\0+\n+|\s*\0[\0\s]*\Z", "", text)
    return re.sub(r"[ \t]*\0+(?=\n)|\0", "", text)


def _line_before(cell: Cell, at: int) -> str:
    return cell.source[cell.source.rfind("\n", 0, at) + 1 : at]


def _blanks(cell: Cell, names: list[str]) -> list[str]:
    return [f"{name} <- NA" if cell.is_r else f"{name} = ..." for name in dict.fromkeys(names)]


def _in_place_of(statement: Statement, names: list[str]) -> str:
    cell, value = statement.cell, statement.value
    if names and value.kind == "function" and cell.text(value).startswith("def "):
        # The signature and the docstring are the task.
        first = next(each for each in value.parts if each.kind == "block").parts[0]
        indent = _line_before(cell, first.start)
        if isinstance(first.value, str) and indent.isspace():
            return f"{cell.source[value.start : first.end]}\n{indent}..."
        return re.sub(r"(\s*#.*)+(\s*)\Z", r"\2", cell.source[value.start : first.start]) + "..."
    before = _line_before(cell, statement.part.start)
    return ("; " if before.strip() else f"\n{before}").join(_blanks(cell, names)) or CUT


def _stub(cell: Cell, region: Region, plan: Plan) -> str:
    text = cell.source[region.start : region.end]
    inside = [each for each in plan.lines[cell] if each.region is region]
    code = re.search(r"^([ \t]*)[^#\s]", text, re.M) or re.match(r"([ \t]*)", text)
    assert code
    lines = _blanks(cell, [name for each in inside for name in plan.blanks[each]])
    needs_body = bool(code[1]) and not (cell.is_r or lines)
    if region.is_solution:
        lines = [f"...  {_PROMPT}"] if needs_body else [_PROMPT, *lines]
    elif needs_body and cell.source[: region.start].rstrip().endswith(":"):
        lines = ["pass"]
    return "\n".join(code[1] + line for line in lines) or CUT


class _Comments:
    """A comment goes with the code that it explains, and wherever it tells the answer."""

    def __init__(self, cell: Cell, plan: Plan, own: list[Answer], every: list[Answer]) -> None:
        self._cell, self._plan, self._own, self._every = cell, plan, own, every
        self._lines = plan.lines[cell]
        is_checked = any(each.checks for each in self._lines)
        self._is_exercise = cell.is_exercise or is_checked or bool(own or cell.regions)

    def _subject(self, comment: re.Match[str]) -> tuple[Statement | None, bool]:
        """The statement that it is about, and whether it stands on that one's lines."""
        start = comment.start() - len(_line_before(self._cell, comment.start()))
        for each in reversed(self._lines):
            if each.part.start < comment.start() and start <= each.part.end and not each.blocks:
                return each, True
        return next((each for each in self._lines if each.part.start > start), None), False

    def _tells(self, text: str, is_beside_answer: bool) -> bool:
        if stated(text, self._every) is not None or re.search(r"\bkey\([^).]", text):
            return True
        if not self._is_exercise:
            return False
        if hints_at(text, self._own):
            return True
        assigned = re.match(r"#+\s*([\w.]+)\s*(=|<-)", text)
        is_code = bool(_CODE.search(text)) and not _SENTENCE.search(text)
        assigns_answer = bool(assigned and assigned[1] in {*self._plan.names, "answer"})
        is_solved = assigns_answer or (is_beside_answer and is_code)
        return is_solved and not HOLE.search(text)

    def _explains_work(self, text: str, subject: Statement | None, is_beside: bool) -> bool:
        if self._cell not in self._plan.answered or self._cell.has_marked_solution:
            return False
        if subject and subject not in self._plan.gone and not subject.checks:
            return bool(subject.reads & self._plan.names)
        return not (INVITATION.search(text) or (ASKS.search(text) and not is_beside))

    def edits(self) -> Iterator[Edit]:
        source, labelled_to = self._cell.source, None
        for comment in _TEXT_OR_COMMENT.finditer(source):
            text = comment["comment"]
            if not text or text.startswith("#|"):
                continue
            subject, is_beside = self._subject(comment)
            follows = labelled_to is not None and source[labelled_to : comment.start()].isspace()
            is_labelled = follows or (self._is_exercise and LABEL.match(text))
            labelled_to = comment.end() if is_labelled else None
            names = set(subject.writes) if subject and is_beside else set()
            if (
                (is_labelled and not INVITATION.search(text))
                or self._tells(text, bool(names & {*self._plan.names, "answer"}))
                or self._explains_work(text, subject, is_beside)
            ):
                yield comment.start(), comment.end(), CUT


def code_for_students(cell: Cell, plan: Plan, own: list[Answer], every: list[Answer]) -> str:
    """`own` are the answers of this cell's exercises, and `every` those of the notebook."""
    edits = [(region.start, region.end, _stub(cell, region, plan)) for region in cell.regions]
    for each in plan.lines[cell]:
        start, end = each.part.start, each.part.end
        if each.region:
            continue
        edits += [(start, start, f"{blank}\n") for blank in _blanks(cell, plan.added[each])]
        if each in plan.gone:
            edits.append((start, end, _in_place_of(each, plan.blanks[each])))
        edits += [(part.start, part.end, text) for part, text in each.replaced.items()]
    if not cell.is_given:
        edits += _Comments(cell, plan, own, every).edits()
    return edited(cell.source, edits)
