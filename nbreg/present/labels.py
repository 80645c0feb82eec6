"""Coefficients and variables in words: `Région: Bretagne` where R has `factor(Région)Bretagne`."""

from __future__ import annotations

import re
from collections import Counter
from itertools import product

from nbreg.design.coding import Design, Part, Term
from nbreg.design.contrasts import OWN, POLYNOMIAL
from nbreg.design.evaluation import function_name
from nbreg.design.variables import RECODINGS
from nbreg.language.syntax import Call, Chain, Name, Node, Number
from nbreg.report.numbers import brief

_BASES = {"ns": "spline", "bs": "spline", "poly": "degree"}
_TRENDS = {".L": "linear", ".Q": "quadratic", ".C": "cubic"}
_POWERS = {2: "²", 3: "³"}
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"|`((?:\\.|[^`\\])*)`')
_ESCAPE = re.compile(r"\\([`\\])")


def _without_backticks(code: str) -> str:
    def bare(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else _ESCAPE.sub(r"\1", match[1])

    return _QUOTED.sub(bare, code)


def variable_label(node: Node) -> str:
    """An expression as a reader would write it: no backticks, no `I()`, no `factor()`."""
    match node:
        case Name(name):
            return name
        case Chain(("^",), (Name(name), Number(power))) if power in _POWERS:
            return name + _POWERS[int(power)]
        case Call("I", [only]):
            return variable_label(only.value)
        case Call("scale", [only]):
            return f"{variable_label(only.value)} (standardised)"
        case Call(_, [first, *_]) if function_name(node) in RECODINGS and first.name is None:
            return variable_label(first.value)
    return _without_backticks(node.text)


def value_label(number: float, digits: int = 4) -> str:
    """A value of a variable. One of four digits may be a year, so it gets no comma."""
    text = brief(number, digits)
    return text.replace(",", "") if abs(number) < 10_000 else text


def _part_labels(part: Part) -> list[str]:
    if part.layout:
        return [cell.label for cell in part.layout.columns]
    variable = part.variable
    label = variable_label(variable)
    if part.contrast == POLYNOMIAL:
        degrees = [_TRENDS.get(suffix, f"degree {suffix[1:]}") for suffix in part.suffixes]
        return [f"{label} ({degree})" for degree in degrees]
    if part.matrix is not None and part.levels and part.baseline is not None:
        return [f"{label}: {part.levels[at]}" for at in part.matrix.argmax(axis=0)]
    if part.contrast in (OWN, "contr.sum", "contr.helmert"):
        return [f"{label} (contrast {suffix})" for suffix in part.suffixes]
    if part.levels is not None:
        return [f"{label}: {level}" for level in part.suffixes]
    if isinstance(variable, Call) and function_name(variable) in _BASES:
        basis = _BASES[function_name(variable)]
        label = variable_label(variable.arguments[0].value)
        return [f"{label} ({basis} {suffix or 1})" for suffix in part.suffixes]
    return [f"{label} {suffix}".rstrip() for suffix in part.suffixes]


def term_label(term: Term) -> str:
    """A whole term, such as `educ × region`."""
    return " × ".join(variable_label(part.variable) for part in term.parts)


def coefficient_labels(design: Design) -> list[str]:
    """A label for each of `design.names`. Two that would read alike keep R's names."""
    labels = ["Intercept"] if design.intercept else []
    for term in design.terms:
        parts = [_part_labels(part) for part in term.parts]
        # The first part varies fastest, as in the design's columns.
        labels += [" × ".join(reversed(cell)) for cell in product(*reversed(parts))]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 else name
        for label, name in zip(labels, design.names, strict=True)
    ]
