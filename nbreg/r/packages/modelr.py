"""modelr: a fit's predictions and residuals as a new column."""

from __future__ import annotations

from nbreg.model.fit import Fit
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector


@function("add_predictions")
def with_predictions(
    context: Context, data: RFrame, model: Fit, var: str = "pred", type: str | None = None
) -> RFrame:
    options = {} if type is None else {"type": type}
    return data.with_column(var, Vector(context.call("predict", model, data, **options).values))


@function("add_residuals")
def with_residuals(context: Context, data: RFrame, model: Fit, var: str = "resid") -> RFrame:
    """The response less `predict`, whose scale for a `glm` is the link's."""
    response = context.evaluate(model.model.spec.formula.response, context.within(data))
    predicted = Vector(context.call("predict", model, data).values)
    return data.with_column(var, context.call("-", response, predicted))
