"""The menu of weight schemes: between its choices and the text of `weights`."""

from __future__ import annotations

from typing import Any, NamedTuple

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.language.syntax import Name
from nbreg.model.schemes import scheme_of
from nbreg.runtime.coercion import categories, numbers
from nbreg.runtime.values import Value, Vector

_MOST_GROUPS = 20


class Choice(NamedTuple):
    """`spellings` has the plain one first, then any for a column with zeros or many values."""

    label: str
    assumes: str  # an estimated scheme says this itself
    spellings: list[str]

    @property
    def takes_column(self) -> bool:
        return any("{x}" in spelling for spelling in self.spellings)


CHOICES = {
    "none": Choice("None", "the same variance in every row", [""]),
    "inverse": Choice("1/x", "variance ∝ {x}", ["1/{x}", "ifelse({x} > 0, 1/{x}, 0)"]),
    "inverse_square": Choice(
        "1/x²", "variance ∝ {x}²", ["1/{x}^2", "ifelse({x} != 0, 1/{x}^2, 0)"]
    ),
    "column": Choice("A column", "variance ∝ 1/{x}", ["{x}"]),
    "fgls_log": Choice("Estimated: FGLS, log", "", ['fgls("log")', "fgls()"]),
    "fgls_abs": Choice("Estimated: FGLS, abs", "", ['fgls("abs")']),
    "groups": Choice(
        "Estimated: by group", "", ["group_variance({x})", "group_variance(cut({x}, 4))"]
    ),
    "typed": Choice("Typed expression", "variance ∝ 1/({weights})", []),
}
LABELS = [[kind, choice.label, choice.takes_column] for kind, choice in CHOICES.items()]


def _needs_second_spelling(kind: str, value: Value) -> bool:
    if kind == "groups":
        return isinstance(value, Vector) and len(categories(value).keys) > _MOST_GROUPS
    if kind == "inverse" and (numbers(value) < 0).any():
        return False  # a negative x stays an error: it is no variance
    return kind in ("inverse", "inverse_square") and bool((numbers(value) == 0).any())


def written(kind: str, column: str, frame: Frame) -> str:
    """The expression for a choice."""
    spellings = CHOICES[kind].spellings
    value = frame.find(Name(column))
    is_awkward = value is not None and _needs_second_spelling(kind, value)
    return (spellings[-1] if is_awkward else spellings[0]).format(x=Name(column).text)


def _kind_of(text: str, column: str) -> str:
    for kind, choice in CHOICES.items():
        if any(text == spelling.format(x=Name(column).text) for spelling in choice.spellings):
            return kind
    return "typed"


def described(weights: str) -> dict[str, Any]:
    """The choice that this text amounts to."""
    try:
        node = parse(weights) if weights.strip() else None
        scheme = scheme_of(node)
    except NbregError:
        return {"kind": "typed", "column": "", "assumes": ""}
    text = node.text if node else ""
    column = next(iter(node.names), "") if node else ""
    kind = _kind_of(text, column)
    assumes = scheme.assumes if scheme else CHOICES[kind].assumes.format(x=column, weights=text)
    return {"kind": kind, "column": column, "assumes": f"Assumes {assumes}."}
