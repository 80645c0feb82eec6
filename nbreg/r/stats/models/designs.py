"""stats: `model.matrix` and `model.frame`, of a fit or of a formula."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.design import coding
from nbreg.design.contrasts import USUAL_CONTRASTS, Contrasts
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample, select
from nbreg.design.terms import Terms, expand
from nbreg.design.updating import dot_columns
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Name, Node, Number, Prefix
from nbreg.model.fit import Fit
from nbreg.model.spec import Spec
from nbreg.r.base.console import Coding
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fitting import given, prepared
from nbreg.r.stats.models.formulas import formula_of, right_side
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.r.stats.models.shifts import hold_shifts_to_r
from nbreg.runtime.coercion import plain_categories
from nbreg.runtime.context import Context
from nbreg.runtime.convert import by_row
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import is_factor

_NO_RESPONSE = Number(0)


def _with_all_levels(variable: Node, value: Value) -> Value:
    """Unlike a fit, `model.matrix` has columns for the levels that no row has."""
    if isinstance(value, Factor) and is_factor(value) and len(value.keys) > 1:
        return plain_categories(value)
    return coding.as_regressor(variable, value)


@dataclass(frozen=True)
class Layout:
    """A formula's terms, and its variables on the complete rows of some data."""

    terms: Terms
    sample: Sample

    @classmethod
    def of(cls, formula: Formula, frame: Frame, subset: Node | None = None) -> Layout:
        terms = expand(formula.response, formula.regressors, dot_columns(formula, frame))
        response = [] if formula.response is _NO_RESPONSE else [formula.response]
        return cls(terms, select(frame, [*response, *terms.variables], subset=subset))

    def matrix(self, contrasts: Contrasts = USUAL_CONTRASTS) -> Vector:
        values = self.sample.values
        used = {variable for term in self.terms.terms for variable in term}
        coded = {variable: _with_all_levels(variable, values[variable]) for variable in used}
        intercept = self.terms.intercept
        design = coding.code(
            self.terms, coded, intercept=intercept, constant=intercept, contrasts=contrasts
        )
        rows = len(self.sample)
        limits.require_within(rows * design.width, limits.DENSE_CELLS, "cells", "Use fewer rows.")
        matrix = fits.on_rows(self.sample, design.matrix(coded, rows).dense())
        return replace(matrix, columns=tuple(design.names))


def one_sided(node: Node) -> Formula:
    """`~ x` as a formula whose response is none of the data."""
    return Formula(_NO_RESPONSE, right_side(node)) if isinstance(node, Prefix) else Formula.of(node)


def _layout(context: Context, formula: Promise, **arguments: Promise | None) -> Layout:
    written = formula_of(formula)
    spec, frame = prepared(context, written.env, Spec(one_sided(written.node)), given(**arguments))
    layout = Layout.of(spec.formula, frame, spec.subset)
    hold_shifts_to_r(context.session, layout.sample)
    return layout


def _frame_of(sample: Sample, variables: list[Node]) -> RFrame:
    """A basis such as `poly(x, 2)` is one column for each of its own."""
    columns: dict[str, Value] = {}
    for variable in variables:
        value = _as_written(sample.values[variable])
        name = variable.name if isinstance(variable, Name) else variable.text
        if value.data.ndim == 1:
            columns[name] = value
        else:
            parts = zip(value.columns or (), value.data.T, strict=False)
            columns |= {f"{name}.{part}": value.holding(data) for part, data in parts}
    return RFrame.of(columns, sample.index, origin=sample.origin)


def _as_written(value: Value) -> Value:
    """A fit holds a logical regressor as a factor."""
    if isinstance(value, Factor) and value.levels == ["FALSE", "TRUE"]:
        return Vector(value.codes.astype(bool), "logical")
    return value


def fitted_frame(fit: Fit) -> RFrame:
    model = fit.model
    options = (model.spec.weights, model.spec.subset, *model.sample.groups)
    named = [model.spec.formula.response, *model.terms.variables]
    others = [variable for variable in model.sample.values if variable not in options]
    frame = _frame_of(model.sample, list(dict.fromkeys([*named, *others])))
    weights = model.sample.weights
    if model.spec.weights is None or weights is None:
        return frame
    return frame.with_column("(weights)", Vector(weights))


@function("model.frame")
def model_frame(
    context: Context, formula: Promise, data: Promise | None = None, subset: Promise | None = None
) -> RFrame:
    if data is None and isinstance(formula.value, Fit):
        return fitted_frame(formula.value)
    sample = _layout(context, formula, data=data, subset=subset).sample
    return _frame_of(sample, [node for node in sample.values if node != sample.subset])


@function("expand.model.frame")
def expand_model_frame(model: Fit, extras: Promise, *, na_expand: bool = False) -> RFrame:
    """The fit's rows, with further variables of its data."""
    sample = model.model.sample
    variables = list(expand(_NO_RESPONSE, right_side(formula_of(extras).node), ()).variables)
    data = with_outside(Scope(extras.env), sample.frame, variables)
    frame = fitted_frame(model)
    for variable in variables:
        name = variable.name if isinstance(variable, Name) else variable.text
        frame = frame.with_column(name, evaluate(variable, data, None).take(sample.rows))
    gaps = np.any([column.missing() for _, column in frame.items()], axis=0)
    return frame if na_expand else frame.take(~gaps)


@function("model.response")
def model_response(data: RFrame) -> Value:
    response: Value = by_row(data.column(data.names[0]), data.index, data.origin)
    return response


@function("model.matrix")
def model_matrix(context: Context, object_: Promise, data: Promise | None = None) -> Vector:
    fit = object_.value
    if data is not None or not isinstance(fit, Fit):
        return _layout(context, object_, data=data).matrix(context.state(Coding).contrasts)
    result = fit.model.result
    is_plain = not (result.first_stages or result.effect_sizes or fit.model.spec.errors)
    if isinstance(fit, fits.PackageFit) and not is_plain:
        raise NbregError(
            f"For a fit of `{fit.call.function}`, R gives transformed regressors, which nbreg"
            " lacks. For the plain ones, write `model.matrix(~ x + z, data)`."
        )
    columns = fits.listed(fit)
    matrix = fits.on_rows(fit.model.sample, np.asarray(fit.X)[:, columns])
    return replace(matrix, columns=tuple(fit.model.design.names[at] for at in columns))
