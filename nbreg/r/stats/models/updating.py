"""stats: `update` of a fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbreg.design.frame import Frame
from nbreg.language.syntax import Node
from nbreg.model.fit import Fit, updated_spec
from nbreg.model.prediction import other_frame
from nbreg.model.spec import Spec
from nbreg.r.packages.fixest import chosen_vcov
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import (
    FittedHere,
    current_frame,
    fitted,
    frame_for,
    given,
    offset_by,
    options_of,
    with_shared,
)
from nbreg.r.stats.models.formulas import formula_of
from nbreg.r.stats.models.homes import formula_environment
from nbreg.r.stats.models.scope import Scope, frame_of_variables, with_outside
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula


def _frame_to_update(scope: Scope, spec: Spec, frame: Frame) -> Frame:
    """Variables are read again too. One that is gone keeps the values that were fitted."""
    nodes = spec.expressions()
    if frame.name == "" and all(scope.has(name.name) for name in scope.free_names(nodes)):
        return frame_of_variables(scope, nodes)
    if frame.name == "":
        scope = replace(scope, sees_columns=True)
    return with_outside(scope, frame, nodes)


def _call_again(context: Context, fit: PackageFit, changes: Mapping[str, Promise]) -> Any:
    arguments = {
        str(each.name): Promise(each.name, each.value, context.env) for each in fit.call.arguments
    }
    if "formula" in changes:
        old = RFormula(arguments["formula"].node, context.env)
        new = context.call("update", old, changes["formula"].renamed(None))
        env = formula_environment(fit, context.env)
        changes = {**changes, "formula": Promise("formula", new.node, env)}
    merged = {**arguments, **changes}
    kept = [each.renamed(name) for name, each in merged.items() if each.node.text != "NULL"]
    return context.call(fit.call.function, *kept)


@method("update", PackageFit)
def update_package_fit(
    context: Context, object_: PackageFit, formula: Promise | None = None, **changes: Promise
) -> Any:
    formula = changes.pop("formula.", formula)
    return _call_again(context, object_, changes | given(formula=formula))


@function("update")
def update(
    context: Context,
    object_: Fit,
    formula: Promise | None = None,
    *,
    data: Promise | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    vcov: Promise | None = None,
    tol: Promise | None = None,
    family: Promise | None = None,
    errors: Promise | None = None,
    cluster: Promise | None = None,
    offset: Node | None = None,
) -> Fit:
    if cluster is not None:  # as for `feols`. NULL takes the clusters away
        vcov = chosen_vcov(object_.model.spec.formula, vcov, None, cluster) or cluster
    arguments = given(data=data, subset=subset, weights=weights, vcov=vcov, tol=tol)
    arguments |= given(family=family, errors=errors)
    if object_ not in context.cell_state(FittedHere).fits:
        arguments = with_shared(context, arguments)
        if data is None:  # a fit keeps its own
            arguments.pop("data", None)
    change = None if formula is None else formula_of(formula).node
    spec, old = updated_spec(object_.model, change, options_of(arguments))
    spec = offset_by(spec, offset)
    # As in R, a changed formula keeps its environment, and an unchanged one is read afresh.
    scope = Scope(context.env if formula is None else formula_environment(object_, context.env))
    if data is not None:
        frame = frame_for(scope, spec, data)
        frame = other_frame(object_.model, frame)
    else:
        frame = _frame_to_update(scope, spec, current_frame(context.env, old))
    return fitted(context, scope.env, spec, frame, type(object_))
