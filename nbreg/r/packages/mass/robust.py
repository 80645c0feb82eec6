"""MASS: `rlm`, regression by M-estimates."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, count, one_of
from nbreg.estimate import robust
from nbreg.model import prediction
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, printed
from nbreg.r.packages.broom import tidy_table
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.fitting import given
from nbreg.r.stats.models.prediction import new_frame, note_other_predictions
from nbreg.r.stats.models.reports import matched_call, number
from nbreg.report import r_style
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of

_PSIS = {"psi.huber": robust.huber, "psi.bisquare": robust.bisquare, "psi.hampel": robust.hampel}
_CONSTANTS = {"psi.huber": "k", "psi.bisquare": "c", "psi.hampel": "abc"}
_PARTS = {
    **dict.fromkeys(["coef", "coefficients"], "coefficients"),
    **dict.fromkeys(["resid", "residuals"], "residuals"),
    **dict.fromkeys(["fitted", "fitted.values"], "fitted.values"),
    "weights": "weights",
}


def _psi(given: Promise | None, constants: dict[str, float | None]) -> robust.Psi:
    word = "psi.huber" if given is None else given.text.strip("\"'").removeprefix("MASS::")
    name = one_of("psi", word, _PSIS)
    chosen = {letter: value for letter, value in constants.items() if value is not None}
    if not set(chosen) <= set(_CONSTANTS[name]) or min(chosen.values(), default=1) <= 0:
        raise NbregError(f"`{name}` is tuned by a positive `{'`, `'.join(_CONSTANTS[name])}`.")
    return _PSIS[name](**chosen)


@function("rlm", ignore=("model", "x.ret", "y.ret"))
def robust_regression(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    *,
    subset: Promise | None = None,
    method: Literal["M"] = "M",
    psi: Promise | None = None,
    maxit: int = 20,
    acc: float = 1e-4,
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
) -> RList:
    ols = context.call("lm", formula.renamed("formula"), **given(data=data, subset=subset))
    model = ols.model
    model.require("least_squares", "`rlm`")
    problem = model.result.problem
    if problem.weights is not None or problem.effects or model.design.offsets or maxit < 1:
        raise NbregError("`rlm` needs a `maxit` of 1 or more, and no weights, effects or offset.")
    model.require_full_rank()
    tuned = _psi(psi, {"k": k, "a": a, "b": b, "c": c})
    found = robust.m_estimate(problem, model.result.resid, tuned, maxit, acc)
    if not found.converged:
        context.note(f"`rlm` did not converge in {count(maxit, 'iteration')}. Raise `maxit`.")
    residuals = fits.by_row(ols, found.resid)
    parts = {
        "coefficients": fits.by_term(ols, found.coef),
        "residuals": residuals,
        "wresid": residuals,
        "rank": len(found.coef),
        "fitted.values": fits.by_row(ols, problem.y - found.resid),
        "w": found.weights,
        "s": found.scale,
        "weights": np.ones(len(found.resid)),
        "conv": np.array(found.changes),
        "converged": found.converged,
    }
    kept = {"ols": ols, "spread": found.spread, "call": matched_call(context)}
    return named_list(parts, {"class": ("rlm", "lm"), **kept})


def part(context: Context, object_: RList) -> Any:
    return object_.get(_PARTS[context.name])


for _name in _PARTS:
    method(_name, "rlm")(part)


@method("nobs", "rlm")
@method("formula", "rlm")
def as_for_ols(context: Context, object_: RList) -> Any:
    return context.call(context.name, object_.attributes["ols"])


@method("vcov", "rlm")
def covariance(object_: RList) -> Vector:
    ols: Fit = object_.attributes["ols"]
    return fits.square(ols, object_.attributes["spread"] ** 2 * ols.model.result.bread)


@method("predict", "rlm")
def predict(context: Context, object_: RList, newdata: Promise | None = None) -> Any:
    ols: Fit = object_.attributes["ols"]
    frame = None if newdata is None else new_frame(ols, newdata)
    if frame is None:
        return object_.get("fitted.values")
    note_other_predictions(context, ols, frame)
    rows = prediction.linear_predictions(ols.model, frame)
    values = rows.spread(rows.x.times(object_.get("coefficients").floats))
    return fits.at_rows(frame, slice(None), values)


@method("print", "rlm")
def print_fit(context: Context, x: RList) -> str:
    ols: Fit = x.attributes["ols"]
    steps = len(x.get("conv"))
    outcome = f"Converged in {steps} iterations"
    if not x.get("converged").floats.item():
        outcome = f"Ran {steps} iterations without convergence"
    coefficients = map(str, printed(x.get("coefficients"), context.state(Style)))
    lines = ["Call:", x.attributes["call"], outcome, "", "Coefficients:", *coefficients, ""]
    lines.append(f"Degrees of freedom: {ols.nobs} total; {ols.df_resid} residual")
    lines.append(f"Scale estimate: {number(x.get('s').floats.item(), 3)}")
    return "\n".join(lines)


@method("summary", "rlm")
def summary(object_: RList) -> RList:
    ols: Fit = object_.attributes["ols"]
    coef = object_.get("coefficients")
    errors = np.sqrt(covariance(object_).floats.diagonal())
    lines = np.column_stack([coef.floats, errors, coef.floats / errors])
    parts = {
        "residuals": object_.get("residuals"),
        "coefficients": matrix(lines, coef.names, ["Value", "Std. Error", "t value"]),
        "sigma": object_.get("s"),
        "stddev": object_.attributes["spread"],
        "df": np.array([len(coef), ols.df_resid, len(coef)]),
        "cov.unscaled": fits.square(ols, ols.model.result.bread),
    }
    return named_list(parts, {**object_.attributes, "class": ("summary.rlm",)})


@method("print", "summary.rlm")
def print_summary(x: RList) -> str:
    quartiles = np.quantile(x.get("residuals").floats, [0, 0.25, 0.5, 0.75, 1])
    table = x.get("coefficients")
    texts = np.reshape(r_style.aligned(r_style.together(table.floats.round(4).ravel(), 4)), (-1, 3))
    columns = [[title, *each] for title, each in zip(table.columns, texts.T.tolist(), strict=True)]
    sigma, df = number(x.get("sigma").floats.item(), 4), x.get("df").values[1]
    lines = [
        f"Call: {x.attributes['call']}",
        "Residuals:",
        *r_style.named_vector(["Min", "1Q", "Median", "3Q", "Max"], r_style.together(quartiles, 4)),
        "",
        "Coefficients:",
        *r_style.starred_matrix(names_of(table) or [], columns, np.empty(0)),
        "",
        f"Residual standard error: {sigma} on {df} degrees of freedom",
    ]
    return "\n".join(lines)


@method("tidy", "rlm")
def tidy(x: RList) -> RFrame:
    table = summary(x).get("coefficients")
    return tidy_table(names_of(table) or [], table.floats.T)
