"""One plain sentence on how the response goes with a variable."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbreg.design.evaluation import function_name
from nbreg.errors import listing
from nbreg.estimate.families import Binomial, Poisson
from nbreg.inference.margins import Change, Changes
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Node
from nbreg.model.averages import Averages
from nbreg.model.curves import Slopes
from nbreg.model.fitting import Model
from nbreg.present.labels import variable_label
from nbreg.report.numbers import brief
from nbreg.runtime.values import Vector

_MOST_CONTRASTS = 3
_LARGEST_EXPONENT = 700
_MOST_DAYS = 100_000  # either side of 1970, within which pandas can name a date


def logged(node: Node) -> Node | None:
    """What a natural logarithm is taken of."""
    match node:
        case Call(_, [only]) if function_name(node) in ("log", "np.log"):
            return only.value
    return None


def _is_probability(model: Model) -> bool:
    if model.spec.family:
        return isinstance(model.spec.family, Binomial)
    return bool(((model.y == 0) | (model.y == 1)).all())


def _chance(model: Model) -> str:
    """What a binary response's mean is, in words."""
    response = model.spec.formula.response
    if model.response.success:
        return f"probability that {variable_label(response)} is {model.response.success}"
    if model.response.trials is not None:
        first = response.arguments[0].value if isinstance(response, Call) else response
        return f"share of {variable_label(first)}"
    binary = ((model.y == 0) | (model.y == 1)).all()
    return f"probability of {variable_label(response)}" if binary else variable_label(response)


def _outcome(model: Model, change: float) -> str:
    """`change` is in logs for a Poisson fit. Percentages are exact, not the approximation 100 b."""
    response = model.spec.formula.response
    direction = "higher" if change >= 0 else "lower"
    in_logs = response if isinstance(model.spec.family, Poisson) else logged(response)
    if in_logs is not None:
        percent = brief(100 * abs(math.expm1(min(change, _LARGEST_EXPONENT))))
        return f"{percent}% {direction} {variable_label(in_logs)}"
    if _is_probability(model):
        return f"{brief(100 * abs(change))} percentage points {direction} {_chance(model)}"
    return f"{brief(abs(change))} {direction} {variable_label(response)}"


def _turn(averages: Averages, focus: Node) -> str:
    """For a plain quadratic: its slope's sign changes at one point."""
    model = averages.model
    starts = {term.label: term.start for term in averages.terms_with(focus)}
    square = parse(f"I({focus.text}^2)").text
    if set(starts) != {focus.text, square}:
        return ""
    linear, curvature = model.coef[[starts[focus.text], starts[square]]]
    if not curvature or np.isnan(linear + curvature):
        return ""
    turn = -linear / (2 * curvature)
    values = averages.observed(focus)
    place = brief(turn)
    if values.kind == "date" and abs(turn) < _MOST_DAYS:
        place = str(pd.Timestamp(round(turn), unit="D").date())
    inside = isinstance(values, Vector) and values.floats.min() <= turn <= values.floats.max()
    where = f"{'peaks' if curvature < 0 else 'is lowest'} at {variable_label(focus)} = {place}"
    return f" The curve {where}." if inside else f" The curve {where}, outside the data."


@dataclass(frozen=True)
class _Claim:
    text: str
    curved: bool = False  # whether the change depends on the variable's own value


def _contrasts(model: Model, changes: list[Change]) -> _Claim:
    node = changes[0].node
    name = variable_label(node)
    changes = [change for change in changes if change.node == node]
    shown = listing(
        f"{name} = {change.level} goes with {_outcome(model, change.value)}"
        for change in changes[:_MOST_CONTRASTS]
    )
    if len(changes) > _MOST_CONTRASTS:
        shown += f" (and {len(changes) - _MOST_CONTRASTS} more levels)"
    return _Claim(f"{shown} than {name} = {changes[0].baseline} does")


def _slope(changes: Changes, focus: Node, change: Change) -> _Claim:
    averages, model = changes.plain, changes.plain.model
    name = variable_label(focus)
    variables = averages.users[focus]
    if len(variables) == 1 and logged(variables[0]) == focus:
        in_logs = Averages(model, whole=lambda node: node == variables[0])
        per_log = Slopes(in_logs, changes.on_link).average(variables[0]).values[0]
        return _Claim(f"1% more {name} goes with {_outcome(model, per_log * math.log(1.01))}")
    if change.node != focus:  # a staircase such as round(x)
        name = variable_label(change.node)
    unit = "day" if averages.observed(focus).kind == "date" else f"unit of {name}"
    curved = any(
        variable != focus and function_name(variable) != "scale"
        for variable in variables
        if averages.uses[variable] == (focus,)
    )
    return _Claim(f"one more {unit} goes with {_outcome(model, change.value)}", curved)


def _sentence(changes: Changes, focus: Node, claim: _Claim) -> str:
    averages, model = changes.plain, changes.plain.model
    text = claim.text
    if len(averages.users) > 1 or model.result.effect_sizes:
        text = f"Holding the rest fixed, {text}"
    elif text.startswith("one more"):
        text = text[0].upper() + text[1:]
    parts = (part for term in averages.terms_with(focus) for part in term.parts)
    partners = [node for part in parts for node in averages.uses[part.variable] if node != focus]
    varies = [focus, *partners] if claim.curved else partners
    if varies:
        names = listing(dict.fromkeys(map(variable_label, varies)))
        return f"{text}, on average over the sample; it varies with {names}."
    if model.is_linear or changes.on_link:
        return f"{text}."
    return f"{text}, on average over the sample."


@np.errstate(all="ignore")
def reading(model: Model, focus: Node) -> str:
    # A Poisson coefficient is a change in logs, which reads best as a percentage.
    changes = Changes(model, on_link=isinstance(model.spec.family, Poisson))
    terms = [term for term in changes.plain.terms_with(focus) if term in model.design.terms]
    if not terms:
        return ""
    if not any(model.result.kept[term.span].any() for term in terms):
        return (
            f"{variable_label(focus)} is aliased, so the data say nothing about it apart from the"
            " other terms."
        )
    found = list(changes.of(focus))
    if not found or math.isnan(found[0].value):
        return ""
    is_slope = found[0].level is None
    claim = _slope(changes, focus, found[0]) if is_slope else _contrasts(model, found)
    if model.supports("instruments"):
        caveat = "It is causal only if the instruments are valid."
    else:
        caveat = "This is an association, not a cause."
    return f"{_sentence(changes, focus, claim)}{_turn(changes.plain, focus)} {caveat}"
