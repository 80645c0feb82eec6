"""Which of a script's models estimate the term, and which are only steps on the way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.language.programs import Assign
from nbreg.language.syntax import Member, Name, Node
from nbreg.model.fitting import Model
from nbreg.teach.monte_carlo.replication import Plan

MOST_MODELS = 8


def column_of(term: str, model: Model) -> int | None:
    """fixest calls an instrumented `x` `fit_x`, and R calls a condition `d` `dTRUE`."""
    names = model.design.names
    spellings = (term, f"fit_{term}", term.removeprefix("fit_"), f"{term}TRUE")
    return next((names.index(each) for each in spellings if each in names), None)


def _quoted(names: Iterable[str]) -> str:
    return listing(f"`{name}`" for name in names)


def _variable(response: Node) -> str:
    """What a response measures: y for `y`, `log(y)`, `y[keep]` and `d$y`."""
    if isinstance(response, Name | Member):
        return response.name
    return next(filter(None, map(_variable, response.children)), "")


def _assignments(plan: Plan) -> Iterator[tuple[str, set[str]]]:
    """Each variable that a sample assigns, in order, with those that it is made from."""
    for step in plan.steps:
        for part in step.node.walk():
            if isinstance(part, Assign):
                yield _variable(part.target), set(part.value.names)


def _made_from_models(plan: Plan) -> set[str]:
    """The models, and the variables that come from one, such as its squared residuals."""
    names = set(plan.models)
    for name, sources in _assignments(plan):
        if sources & names:
            names.add(name)
    return names


def _responses(plan: Plan, models: Mapping[str, Model]) -> dict[str, str]:
    """Each model's. A noisy or censored copy of a response, such as `pmax(y, 0)`, counts as it."""
    responses = {name: _variable(model.spec.formula.response) for name, model in models.items()}
    formulas = {name: model.spec.formula.node for name, model in models.items()}
    regressors = {v for name in models for v in formulas[name].names if v != responses[name]}
    # A dummy made from y says which rows are seen, and is no measure of it.
    measures = {responses[name] for name, model in models.items() if len(np.unique(model.y)) > 2}
    originals: dict[str, str] = {}
    for name, sources in _assignments(plan):
        copied = sorted(sources & measures)
        if name in measures and len(copied) == 1 and not sources & regressors:
            originals[name] = originals.get(copied[0], copied[0])
    return {name: originals.get(response, response) for name, response in responses.items()}


def _response_in_question(plan: Plan, responses: list[str]) -> str:
    """That of most models, and of the last among equals, since a first stage comes first.

    A regression of another's residuals comes later, and is the last resort.
    """
    derived = _made_from_models(plan)
    counts = Counter(responses)
    return max(reversed(responses), key=lambda name: (name not in derived, counts[name]))


@dataclass(frozen=True)
class Estimators:
    """`notes` say which models are passed over, and why."""

    term: str
    names: list[str]
    notes: list[str]

    @classmethod
    def of(cls, plan: Plan, term: str) -> Estimators:
        for name in plan.estimators:
            if name not in plan.models:
                advice = did_you_mean(name, plan.models) or f" Choose from {_quoted(plan.models)}."
                raise NbregError(f"`estimators` names `{name}`, which is no model here.{advice}")
        models = {name: plan.models[name] for name in plan.estimators or plan.models}
        having = {name: each for name, each in models.items() if column_of(term, each) is not None}
        responses = _responses(plan, having)
        if not responses:
            known = list(dict.fromkeys(n for model in models.values() for n in model.design.names))
            advice = did_you_mean(term, known) or f" They have {_quoted(known)}."
            which = "estimator" if plan.estimators else "model"
            raise NbregError(
                f"`truth` names `{term}`, and no {which} has that coefficient.{advice}"
            )
        names = list(responses)
        notes = []
        if lacking := [name for name in models if name not in responses]:
            notes.append(f"Not shown, for want of the term `{term}`: {_quoted(lacking)}.")
        response = _response_in_question(plan, list(responses.values()))
        others = [name for name in names if responses[name] != response]
        if others and not plan.estimators:
            names = [name for name in names if name not in others]
            notes.append(
                f"Not shown, as the response isn't `{response}`: {_quoted(others)}."
                f" To choose, add a line such as `estimators({names[0]}, {others[0]})`."
            )
        if len(names) > MOST_MODELS:
            raise NbregError(
                f"The limit is {MOST_MODELS} models with `{term}`."
                " Remove some, or choose among them with `estimators`."
            )
        return cls(term, names, notes)
