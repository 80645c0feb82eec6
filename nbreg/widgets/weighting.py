"""The weight-scheme selector: between its choices and the text of `weights`."""

from __future__ import annotations

from typing import Any

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.coercion import categories, numbers
from nbreg.language.parser import parse
from nbreg.language.syntax import Name
from nbreg.language.values import Vector
from nbreg.model.schemes import scheme_of

_MOST_GROUPS = 20
# Each choice's label, the variance that it assumes, and its spellings: plain, then for zeros or many values.
CHOICES: dict[str, tuple[str, str, list[str]]] = {
    "none": ("None (OLS)", "the same variance in every row", [""]),
    "inverse": ("1/x", "variance ∝ {x}", ["1/{x}", "ifelse({x} > 0, 1/{x}, 0)"]),
    "inverse_square": ("1/x²", "variance ∝ {x}²", ["1/{x}^2", "ifelse({x} != 0, 1/{x}^2, 0)"]),
    "column": ("A column", "variance ∝ 1/{x}", ["{x}"]),
    "fgls_log": ("Estimated: FGLS, log", "", ['fgls("log")', "fgls()"]),
    "fgls_abs": ("Estimated: FGLS, abs", "", ['fgls("abs")']),
    "groups": ("Estimated: by group", "", ["group_variance({x})", "group_variance(cut({x}, 4))"]),
    "typed": ("Typed expression", "variance ∝ 1/({weights})", []),
}
LABELS = [
    [kind, label, any("{x}" in each for each in spellings)]
    for kind, (label, _, spellings) in CHOICES.items()
]


def written(kind: str, column: str, frame: Frame) -> str:
    plain, *other = CHOICES[kind][2]
    if other and "{x}" in plain and (value := frame.find(Name(column))) is not None:
        if kind == "groups":
            awkward = isinstance(value, Vector) and len(categories(value).keys) > _MOST_GROUPS
        else:  # a negative x stays an error: it is no variance
            awkward = bool((numbers(value) == 0).any()) and not (
                kind == "inverse" and (numbers(value) < 0).any()
            )
        plain = other[0] if awkward else plain
    return plain.format(x=Name(column).text)


def described(weights: str) -> dict[str, Any]:
    """The choice that this text amounts to."""
    try:
        node = parse(weights) if weights.strip() else None
        scheme = scheme_of(node)
    except NbregError:
        return {"kind": "typed", "column": "", "assumes": ""}
    text, column = (node.text, next(iter(node.names), "")) if node else ("", "")
    spelled = (
        kind
        for kind, (*_, spellings) in CHOICES.items()
        if text in (s.format(x=Name(column).text) for s in spellings)
    )
    kind = next(spelled, "typed")
    assumes = scheme.assumes if scheme else CHOICES[kind][1].format(x=column, weights=text)
    return {"kind": kind, "column": column, "assumes": f"Assumes {assumes}."}
