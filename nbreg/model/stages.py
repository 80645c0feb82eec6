"""The first stages of a model with instruments, as models of their own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.terms import expand
from nbreg.design.updating import written_out
from nbreg.language.syntax import Group, Name, Node, joined
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.runtime.values import Vector

_ROWS_FITTED = "rows_fitted"


def on_rows_of(model: Model, spec: Spec, frame: Frame) -> Model:
    """Another model on the rows that this one used. `frame` has the same rows as its own."""
    fitted = np.zeros(len(frame), dtype=bool)
    fitted[model.sample.positions] = True
    frame = frame.with_outside({_ROWS_FITTED: Vector(fitted, "logical")})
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
        has_gaps = bool(model.sample.gaps)
        stages[design.names[at]] = (
            on_rows_of(model, own, frame) if has_gaps else estimate(own, frame)
        )
    return stages
