"""What a control is called on screen, where the script gives it no label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from nbreg.language.syntax import Call, Chain, Name, Node, split

_LONGEST = 32


def if_short(expression: str) -> str:
    return expression if len(expression) <= _LONGEST else ""


def picker_label(
    picker: Call, parent: Node | None, formula: Node | None, frame: Node | None
) -> str:
    """The part that its columns play in a plot or a formula, or else where they come from."""
    plural = "s" * picker.function.endswith("variables")
    if isinstance(parent, Call) and parent.function in ("aes", "plot", "qplot"):
        unnamed = [each.value for each in parent.arguments if each.name is None]
        for label, node in zip(("x axis", "y axis"), unnamed, strict=False):
            if node is picker and len(unnamed) > 1:
                return label
    if isinstance(formula, Chain):
        response, regressors, *_ = formula.operands
        parts = {"Response": response, f"Predictor{plural}": split(regressors, "|")[0]}
        for label, part in parts.items():
            if any(node is picker for node in part.walk()):
                return label
    return f"Column{plural}" + (f" of {frame.name}" if isinstance(frame, Name) else "")


def distinct(labels: Sequence[str], surroundings: Sequence[str]) -> list[str]:
    """Equal labels gain the expression that each stands in or, if that is no help, a count."""
    pairs = list(zip(labels, surroundings, strict=True))
    placed = [
        f"{label} in {around}"
        if labels.count(label) > pairs.count((label, around)) and if_short(around)
        else label
        for label, around in pairs
    ]
    seen: Counter[str] = Counter()
    counted = []
    for label in placed:
        seen[label] += 1
        total = placed.count(label)
        counted.append(f"{label} ({seen[label]} of {total})" if total > 1 else label)
    return counted
