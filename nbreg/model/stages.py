"""The first stages of a model with instruments, as models of their own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import expand
from nbreg.design.updating import written_out
from nbreg.language.syntax import Group, Name, Node, Prefix, call, joined
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.runtime.values import Vector

_ROWS_FITTED = "rows_fitted"


def on_rows_of(model: Model, spec: Spec, frame: Frame) -> Model:
    """Another model on the rows that this one used. `frame` has the same rows as its own."""
    positions = model.sample.positions
    uses = np.bincount(positions, minlength=len(frame))
    rows = Vector(uses > 0, "logical") if uses.max() == 1 else Vector(positions + 1)
    frame = frame.with_outside({_ROWS_FITTED: rows})
    return estimate(replace(spec, subset=Name(_ROWS_FITTED)), frame)


def _response(model: Model, at: int) -> tuple[Node, Frame]:
    """A column that is no variable, such as a product or a dummy, joins the frame by its name."""
    design, sample = model.design, model.sample
    name = design.names[at]
    for variable in design.parts:
        if variable.text == name:
            return variable, sample.frame
    column = np.full(len(sample.frame), np.nan)
    column[sample.rows] = model.x.column(at)
    return Name(name), sample.frame.with_outside({Name(name).text: Vector(column)})


def _on_the_same_rows(model: Model, spec: Spec, frame: Frame) -> Model:
    """The second stage's own variables must cost the first stage the same rows."""
    shared = {part for node in spec.expressions() for part in node.walk()}
    lacking = [node for node in model.sample.gaps if node not in shared]
    if not lacking:
        return estimate(spec, frame)
    if spec.subset is not None:
        return on_rows_of(model, spec, frame)
    known = joined("&", [Prefix("!", call("is.na", node)) for node in lacking])
    return estimate(replace(spec, subset=known), frame)


def first_stage_models(model: Model) -> dict[str, Model]:
    """By endogenous column. The instruments come first, as in fixest."""
    spec, design = model.spec, model.design
    formula = spec.formula
    if formula.instruments is None:
        return {}
    exogenous = written_out(replace(model.terms, offsets=(), intercept=True))
    terms = expand(formula.response, joined("+", [formula.instruments, Group(exogenous)]), ())
    regressors = written_out(replace(terms, intercept=model.terms.intercept))
    stages = {}
    for at in range(design.width - len(model.result.first_stages), design.width):
        response, frame = _response(model, at)
        own = replace(spec, formula=Formula(response, regressors, formula.effects), offset=None)
        stages[design.names[at]] = _on_the_same_rows(model, own, frame)
    return stages
