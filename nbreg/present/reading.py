"""One plain sentence on how the response goes with a variable."""

from __future__ import annotations

import math

import numpy as np

from nbreg.design.variables import function_name
from nbreg.errors import listing
from nbreg.inference.margins import Change, Changes, plain_name
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Node
from nbreg.language.values import Vector
from nbreg.model.averages import Averages
from nbreg.model.fitting import Model
from nbreg.report.numbers import brief

_MOST_CONTRASTS = 3


def logged(node: Node) -> Node | None:
    """What a natural logarithm is taken of."""
    if (
        isinstance(node, Call)
        and function_name(node) in ("log", "np.log")
        and len(node.arguments) == 1
    ):
        return node.arguments[0].value
    return None


def _outcome(model: Model, change: float) -> str:
    """Percentages are exact, not the approximation 100 b."""
    response, direction = model.spec.formula.response, "higher" if change >= 0 else "lower"
    if inner := logged(response):
        return f"{brief(100 * abs(math.expm1(min(change, 700))))}% {direction} {plain_name(inner)}"
    return f"{brief(abs(change))} {direction} {plain_name(response)}"


def _turn(averages: Averages, focus: Node) -> str:
    """For a plain quadratic: its slope's sign changes at one point."""
    design, square = averages.model.design, parse(f"I({focus.text}^2)")
    terms = {
        term.label: term.start
        for term in design.terms
        if any(focus in averages.uses[p.variable] for p in term.parts)
    }
    if set(terms) != {focus.text, square.text}:
        return ""
    linear, curvature = averages.model.coef[[terms[focus.text], terms[square.text]]]
    if not curvature or np.isnan(linear + curvature):
        return ""
    turn, values = -linear / (2 * curvature), averages.model.sample.value(focus)
    inside = isinstance(values, Vector) and values.values.min() <= turn <= values.values.max()
    where = f"{'peaks' if curvature < 0 else 'is lowest'} at {plain_name(focus)} = {brief(turn)}"
    return f" The curve {where}{'' if inside else ', outside the data'}."


def _contrast(model: Model, change: Change, value: float) -> str:
    return f"{plain_name(change.node)} = {change.level} goes with {_outcome(model, value)}"


def reading(model: Model, focus: Node) -> str:
    changes, name = Changes(model), plain_name(focus)
    averages = changes.plain
    own = [
        term
        for term in model.design.terms
        if any(focus in averages.uses[p.variable] for p in term.parts)
    ]
    if not own:
        return ""
    if not any(model.regression.kept[term.span].any() for term in own):
        return f"{name} is aliased, so the data say nothing about it apart from the other terms."
    found = list(changes.of(focus))
    if not found:
        return ""
    values = averages.estimates(np.array([change.line for change in found]))[0]
    partners = dict.fromkeys(
        plain_name(n)
        for term in own
        for p in term.parts
        for n in averages.uses[p.variable]
        if n != focus
    )
    variables = averages.users[focus]
    if found[0].level is not None:
        shown = listing(
            _contrast(model, c, value)
            for c, value in zip(found[:_MOST_CONTRASTS], values, strict=False)
        )
        more = f" (and {len(found) - _MOST_CONTRASTS} more levels)" * (len(found) > _MOST_CONTRASTS)
        claim, curved = (
            f"{shown}{more} than {plain_name(found[0].node)} = {found[0].baseline} does",
            False,
        )
    elif len(variables) == 1 and logged(variables[0]) == focus:
        line = Averages(model, whole=lambda node: node == variables[0]).slope(variables[0])
        per_log = averages.estimates(line[None])[0][0]
        claim, curved = (
            f"1% more {name} goes with {_outcome(model, per_log * math.log(1.01))}",
            False,
        )
    else:
        unit = "day" if averages.observed(focus).kind == "date" else f"unit of {name}"
        claim = f"one more {unit} goes with {_outcome(model, values[0])}"
        curved = any(
            v != focus and function_name(v) != "scale" and averages.uses[v] == (focus,)
            for v in variables
        )
    others = len(averages.users) > 1 or model.regression.absorber
    sentence = (
        ("Holding the rest fixed, " + claim)
        if others
        else claim.replace("one more", "One more", claim.startswith("one more"))
    )
    varies = [name] * curved + list(partners)
    sentence += (
        f", on average over the sample; it varies with {listing(varies)}." if varies else "."
    )
    caveat = (
        "It is causal only if the instruments are valid."
        if model.regression.first_stages
        else "This is an association, not a cause."
    )
    return f"{sentence}{_turn(averages, focus)} {caveat}"
