"""What a page shows of each cell, going by its tags and by whether it gives an answer away."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from nbreg.teach.handout import handout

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
_HIDDEN_TESTS = re.compile(r"^ *#+ *BEGIN HIDDEN TESTS.*?#+ *END HIDDEN TESTS.*?$\n?", re.M | re.S)
_MAKES_KEY = re.compile(r"^[^#\n]*(?<![\w.$])(?<!def )(nbreg\.)?key\(", re.M)
_KEY = re.compile(r"\b2:eN[A-Za-z0-9+/]{12,}=*")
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


def _without_keys(text: str) -> str:
    return _KEY.sub("…", text)


def _without_answers(cell: dict[str, Any], whole: Shown) -> Shown:
    """As in a handout with no checks. The outputs go too, since they are the answer's."""
    gone = replace(whole, input="removed", output="removed", has_answers=True)
    is_code = cell["cell_type"] == "code"
    is_graded = cell["metadata"].get("nbgrader", {}).get("solution")
    if is_code and _MAKES_KEY.search(whole.source):
        return gone
    source = _HIDDEN_TESTS.sub("", whole.source)
    left = handout({"cells": [cell | {"source": source}]}, with_checks=False)
    if not left.notebook["cells"] or (is_graded and not left.solutions):
        return gone
    source = "".join(left.notebook["cells"][0]["source"])
    if source == whole.source:
        return replace(whole, source=_without_keys(source))
    if all(map(_BLANK_ANSWER.fullmatch, source.splitlines())):
        return gone
    return replace(gone, source=_without_keys(source), input=whole.input)


def shown(cell: dict[str, Any], with_code: bool, with_solutions: bool) -> Shown:
    tags = _tags(cell)
    source = cell["source"]
    if cell["cell_type"] == "code":
        source = _OPTION_LINE.sub("", source)
        tags |= set() if with_code else {"remove-input"}
    whole = Shown(source, tags, _showing("input", tags), _showing("output", tags))
    return whole if with_solutions else _without_answers(cell, whole)
