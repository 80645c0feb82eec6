"""The script of an experiment on the user's own regressors and coefficients."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from nbreg.design.coding import INTERCEPT
from nbreg.design.terms import DOT
from nbreg.design.updating import written_out
from nbreg.errors import NbregError, count, own_call
from nbreg.language.syntax import Name, String
from nbreg.model.fitting import Model
from nbreg.model.schemes import scheme_of
from nbreg.model.spec import UNNAMED_DATA
from nbreg.model.vcov import Classical, Robust, Vcov

_TEMPLATE = """\
# Your own design
#
# The regressors of your {rows} stay fixed, and your estimates are the true coefficients.
# The slider makes the errors' variance grow with the distance of {term} from its mean.
{power} <- slider(0, 0, 4, step = 0.1, label = "Heteroskedasticity")
{fit} <- lm({arguments})
{distance} <- abs(as.numeric(scale(model.matrix({fit})[, {column}])))
{variance} <- (1 + {distance})^{power}
{spread} <- sigma({fit}) * sqrt({variance} / mean({variance}){per_weight})
{response}
{models}
truth({truths})
"""
_RESPONSE = "{y} <- fitted({fit}) + {spread} * rnorm(length({spread}))"
_RESPONSE_WITH_GAPS = """\
# Fitted values line up with the data's rows, and leave NA where the fit left a row out.
{data}${y}_mean <- fitted({fit})
{data}${y}_sd <- 0 * fitted({fit}) + {spread}
{y} <- {data}${y}_mean + {data}${y}_sd * rnorm(nrow({data}))"""


def _first_term(model: Model) -> str:
    if model.spec.family or model.spec.errors or model.spec.formula.endogenous:
        raise NbregError(
            f"`experiment` writes a script for least squares, and this fit is {model.result.name}."
            f" Write your own: {own_call('experiments()')} has examples to start from."
        )
    if model.sample.counted is not None:
        raise NbregError(
            "Some weights are zero. Leave those rows out with `subset`, and fit again."
        )
    if not model.result.df_resid or model.result.perfect:
        raise NbregError("This fit has no residuals, so there are no errors to simulate.")
    for at in model.design.shown:
        if model.result.kept[at] and model.design.names[at] != INTERCEPT:
            return str(model.design.names[at])
    raise NbregError("This fit has no regressor. Add one.")


def _covariances(model: Model) -> dict[str, Vcov]:
    """Classical and robust errors, and the fit's own if they are of a third kind."""
    own = model.spec.vcov
    has_leverage = not model.spec.formula.effects and model.result.leverage.max() < 1
    robust = own if isinstance(own, Robust) else Robust("HC3" if has_leverage else "HC1")
    covariances = {"classical": Classical(), "robust": robust}
    return covariances if own in covariances.values() else covariances | {"yours": own}


def script_for(model: Model) -> tuple[str, dict[str, Any]]:
    """The script, and the variables that it reads: the data as they were when fitted."""
    term = _first_term(model)
    frame = model.sample.frame
    data = frame.name if frame.name and frame.name.isidentifier() else UNNAMED_DATA
    variables: dict[str, Any] = {**frame.outside, **frame.captured}
    if frame.source.keys:
        variables[data] = frame.source.table
    frame = replace(frame, name=data if frame.source.keys else "")

    def unused(name: str) -> str:
        while name in frame or name in variables:
            name += "_"
        return name

    names = {name: unused(name) for name in ("power", "fit", "distance", "variance", "spread")}
    y = unused("y_sim")

    formula = replace(model.spec.formula, response=Name(y))
    if DOT.name in formula.regressors.names:  # it would now take in the real response
        formula = formula.with_regressors(written_out(model.terms))
    simulated = replace(model.spec, formula=formula)
    has_known_weights = model.spec.weights is not None and not scheme_of(model.spec.weights)
    has_gaps = frame.name and len(model.sample) < len(frame)
    response = _RESPONSE_WITH_GAPS if has_gaps else _RESPONSE
    coef = f"coef({names['fit']})"
    script = _TEMPLATE.format(
        **names,
        response=response.format(**names, y=y, data=data),
        rows=count(len(model.y), "row"),
        term=" ".join(term.split()),
        arguments=model.spec.arguments(frame),
        column=String(term).text,
        per_weight=f" / weights({names['fit']})" if has_known_weights else "",
        models="\n".join(
            f"{unused(name)} <- lm({replace(simulated, vcov=vcov).arguments(frame)})"
            for name, vcov in _covariances(model).items()
        ),
        # The first term is the one that the experiment opens on.
        truths=f"{coef}[-1], {coef}[1]" if model.design.intercept else coef,
    )
    return script, variables
