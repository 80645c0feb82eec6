"""What a page shows of each cell, going by its tags and by whether it gives an answer away."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from nbreg.teach.handout.cells import Cell
from nbreg.teach.handout.draft import Draft
from nbreg.teach.handout.mentions import KEY
from nbreg.teach.handout.plan import Plan

Showing: TypeAlias = Literal["shown", "folded", "removed"]

# Quarto's options, by the tag that means the same.
_OPTIONS = {
    "echo: false": "remove-input",
    "include: false": "remove-cell",
    "output: false": "remove-output",
    "warning: false": "remove-stderr",
    "code-fold: true": "hide-input",
    "eval: false": "skip-execution",
    "error: true": "raises-exception",
}
_OPTION_LINE = re.compile(r"^#\| *([\w-]+): *(.*?) *$\n?", re.M)
_BLANK_ANSWER = re.compile(r"%%lm.*|\w+ (= \.\.\.|<- NA)|")


@dataclass(frozen=True)
class Shown:
    """`source` is the text for the page. The kernel runs the cell's own."""

    source: str
    tags: frozenset[str]
    input: Showing
    output: Showing
    has_answers: bool = False  # that the page leaves out


def _tags(cell: dict[str, Any]) -> frozenset[str]:
    metadata = cell["metadata"]
    tags = {str(tag).lower().replace("_", "-") for tag in metadata.get("tags", ())}
    if cell["cell_type"] == "code":
        options = (
            f"{name}: {value}".lower() for name, value in _OPTION_LINE.findall(cell["source"])
        )
        tags |= {_OPTIONS[option] for option in options if option in _OPTIONS}
    collapsed = metadata.get("jupyter", {})
    if collapsed.get("source_hidden"):
        tags.add("hide-input")
    if collapsed.get("outputs_hidden"):
        tags.add("hide-output")
    return frozenset(tags)


def _showing(part: str, tags: frozenset[str]) -> Showing:
    if tags & {"remove-cell", f"remove-{part}"}:
        return "removed"
    return "folded" if tags & {"hide-cell", f"hide-{part}"} else "shown"


def _using_answers(plan: Plan) -> set[Cell]:
    """The cells that compute with an answer. A handout has it blank, but the page has run it."""
    found, secret = set(), set[str]()
    for each in plan.statements:
        if each.reads & secret:
            found.add(each.cell)
            secret |= set(each.writes)
        elif each in plan.gone:
            secret |= plan.names.intersection(each.writes)
        else:
            secret -= set(each.binds)
    return {cell for cell in found if not cell.is_given}


def _without_answers(cell: Cell, draft: Draft, whole: Shown) -> Shown:
    """As in a handout with no checks. The outputs go too, since they are the answer's."""
    gone = replace(whole, input="removed", output="removed", has_answers=True)
    source, lines = draft.sources[cell], draft.plan.lines[cell]
    if source is None or (any(each.key_calls for each in lines) and not cell.is_given):
        return gone
    is_same = source == cell.source
    source = KEY.sub("…", _OPTION_LINE.sub("", source) if cell.is_code else source)
    if is_same or not (cell.is_code or cell.is_exercise or cell.regions):
        return replace(whole, source=source)
    if all(map(_BLANK_ANSWER.fullmatch, source.splitlines())):
        return gone
    return replace(gone, source=source, input=whole.input)


def _whole(cell: dict[str, Any], with_code: bool) -> Shown:
    tags = _tags(cell)
    source = cell["source"]
    if cell["cell_type"] == "code":
        source = _OPTION_LINE.sub("", source)
        tags |= set() if with_code else {"remove-input"}
    return Shown(source, tags, _showing("input", tags), _showing("output", tags))


def shown(cells: list[dict[str, Any]], with_code: bool, with_solutions: bool) -> list[Shown]:
    """All at once, since an answer may be in another cell than its check."""
    plans = [_whole(cell, with_code) for cell in cells]
    if with_solutions:
        return plans
    draft = Draft({"cells": cells}, with_checks=False, run=None)
    telling = _using_answers(draft.plan)
    plans = [
        replace(whole, output="removed", has_answers=True) if cell in telling else whole
        for cell, whole in zip(draft.cells, plans, strict=True)
    ]
    pairs = zip(draft.cells, plans, strict=True)
    return [_without_answers(cell, draft, whole) for cell, whole in pairs]
