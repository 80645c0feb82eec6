"""A model as a `%lm` line, a Python call and R code."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from nbreg.data import catalogue
from nbreg.design.lags import LAGS
from nbreg.design.variables import function_name
from nbreg.errors import listing
from nbreg.language.syntax import Call, Name, Node, Number, call, substituted
from nbreg.model.fitting import Model
from nbreg.model.schemes import scheme_of
from nbreg.model.spec import UNNAMED_DATA

_IN_R = {
    "C": "factor",
    "np.where": "ifelse",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.ceil": "ceiling",
    "np.absolute": "abs",
}


def lm_line(model: Model) -> str:
    arguments = model.spec.arguments(model.sample.frame)
    # Only the small-sample rule for clusters tells a plain `feols` from `lm`.
    return (
        f"%lm feols({arguments})"
        if model.spec.feols and model.spec.vcov.clusters[1:]
        else f"%lm {arguments}"
    )


def python_call(model: Model, notebook_frames: Collection[str] = ()) -> str:
    spec, frame = model.spec, model.sample.frame
    data = frame.name if frame.name and frame.name.isidentifier() else UNNAMED_DATA
    if data in catalogue() and data not in notebook_frames:
        data = f"nbreg.dataset({data!r})"
    values = {
        option.name: option.value.value if isinstance(option.value, Number) else option.value.text
        for option in spec.options()
    }
    values |= {"vcov": spec.vcov.text} if "vcov" in values else {}
    arguments = [
        repr(spec.formula.text),
        data,
        *(f"{name}={value!r}" for name, value in values.items()),
    ]
    line = f"nbreg.lm({', '.join(arguments)})"
    outside = [
        text
        for text in frame.outside
        if any(text == part.text for node in spec.expressions() for part in node.walk())
    ]
    return (
        f"# First make {listing(map(repr, outside), 99)} part of the data.\n{line}"
        if outside
        else line
    )


def _in_r(node: Node, data: str) -> str:
    for part in reversed(
        [part for part in node.walk() if isinstance(part, Call) and part.function != "row_number"]
    ):
        if (name := _IN_R.get(part.function, part.function.removeprefix("np."))) != part.function:
            return _in_r(substituted(node, part, replace(part, function=name)), data)
    return substituted(node, call("row_number"), call("seq_len", call("nrow", Name(data)))).text


def _r_errors(model: Model) -> str:
    vcov = model.spec.vcov
    if vcov.kind == "iid":
        return "summary(fit)"
    matrix = f'vcovHC(fit, type = "{vcov.kind}")'
    if vcov.clusters:
        matrix = f"vcovCL(fit, cluster = {vcov.text}), df = {model.covariance.df}"
    elif vcov.kind == "NW":
        matrix = f"NeweyWest(fit, lag = {vcov.lag}, prewhite = FALSE, adjust = TRUE)"
    return f"lmtest::coeftest(fit, vcov = sandwich::{matrix})"


def _r_lines(model: Model) -> Iterator[str]:
    spec, frame, data = model.spec, model.sample.frame, model.sample.frame.name or UNNAMED_DATA
    called = {function_name(part) for node in spec.expressions() for part in node.walk()}
    if called & {"ns", "bs"}:
        yield "library(splines)"
    if called & set(LAGS):
        yield "# R's lag and diff don't shift a column. Compute these terms first."
    if not data.isidentifier():
        yield f"d <- {data}"
        data = "d"
    fitter, tilde = ("fixest::feols", "~") if spec.as_fixest else ("lm", "")
    arguments = [_in_r(spec.formula.node, data), *([f"data = {data}"] if frame.name != "" else [])]
    arguments += [f"subset = {tilde}{_in_r(spec.subset, data)}"] if spec.subset else []
    if scheme := scheme_of(spec.weights):
        if spec.as_fixest:
            yield "# Estimate the weights from the unweighted fit's residuals first."
        else:
            group = (
                scheme.group
                and f"with({data}, setNames({_in_r(scheme.group, data)}, rownames({data})))"
            )
            yield f"ols <- lm({', '.join(arguments)})"
            yield f"estimated_weights <- (1 / {scheme.in_r.replace('{group}', group or '')})[rownames({data})]"
        arguments.append("weights = estimated_weights")
    elif spec.weights:
        arguments.append(f"weights = {tilde}{_in_r(spec.weights, data)}")
    if spec.as_fixest:
        arguments.append(f"vcov = {spec.vcov.node.text}")
    yield f"fit <- {fitter}({', '.join(arguments)})"
    yield "summary(fit)" if spec.as_fixest else _r_errors(model)


def r_code(model: Model) -> str:
    return "\n".join(_r_lines(model))
