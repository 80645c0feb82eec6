"""stats: `nls`, least squares for a formula that is an expression in its parameters."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.estimate.distributions import Reference
from nbreg.estimate.nonlinear import Nonlinear, Stopping, gauss_newton
from nbreg.estimate.regression import normal_loglik
from nbreg.language.syntax import Prefix
from nbreg.r.base.printing import Style, printed
from nbreg.r.packages.broom import tidy_table
from nbreg.r.stats.models.accessors import likelihood_value
from nbreg.r.stats.models.reports import number
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import Variables, scope_of
from nbreg.r.tables.results import analysis
from nbreg.report import r_style
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, matrix, named, named_list
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.parameters import data_of
from nbreg.runtime.values import Value

_HEADINGS = ("Estimate", "Std. Error", "t value", "Pr(>|t|)")


@dataclass(frozen=True)
class _Curve:
    formula: RFormula
    data: str
    names: list[str]  # of the parameters
    regressors: list[str]
    y: np.ndarray
    found: Nonlinear

    @property
    def fitted(self) -> np.ndarray:
        return np.asarray(self.y - self.found.resid)

    @property
    def deviance(self) -> float:
        return float(self.found.resid @ self.found.resid)

    @property
    def df(self) -> int:
        return len(self.y) - len(self.names)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df)

    @property
    def loglik(self) -> float:
        return normal_loglik(self.deviance, len(self.y), None)

    @property
    def tests(self) -> np.ndarray:
        errors = self.sigma * np.sqrt(self.found.bread.diagonal())
        return Reference(self.df).tidy(self.found.coef, errors)[:4]

    def criterion(self, penalty: float) -> float:
        return -2 * self.loglik + penalty * (len(self.names) + 1)

    def square(self, entries: np.ndarray) -> Any:
        return matrix(entries, self.names, self.names)

    def ending(self) -> list[str]:
        return [
            f"Number of iterations to convergence: {self.found.iterations}",
            f"Achieved convergence tolerance: {number(self.found.offset, 3)}",
        ]


def _heights(
    context: Context, formula: RFormula, scope: Environment, parameters: dict[str, float]
) -> np.ndarray:
    found = context.evaluate(formula.node.children[-1], context.within(parameters, scope))
    return numbers(as_atomic(found)).ravel()


def _complete(formula: RFormula, scope: Environment, parameters: list[str]) -> dict[str, Value]:
    """The variables that have a value for each row, without the rows that lack any."""
    known = {name: scope.find(name) for name in formula.node.names if name not in parameters}
    for name, value in known.items():
        if value is MISSING:
            raise NbregError(f"`{name}` is no variable. If it is a parameter, add it to `start`.")
    vectors = {name: value for name, value in known.items() if isinstance(value, Value)}
    rows = max(map(len, vectors.values()), default=0)
    columns = {name: value for name, value in vectors.items() if len(value) == rows}
    return Variables({}, columns).complete().right if columns else {}


@function("nls.control", spelt=["minFactor"])
def control(maxiter: int = 50, tol: float = 1e-5, minfactor: float = 1 / 1024) -> RList:
    return named_list({"maxiter": maxiter, "tol": tol, "minFactor": minfactor})


@function("nls", ignore=["trace", "model"])
def nonlinear_least_squares(
    context: Context,
    formula: RFormula,
    data: Promise | None = None,
    start: RList | None = None,
    control: RList | None = None,
    algorithm: Literal["default"] = "default",
) -> RList:
    if isinstance(formula.node, Prefix) or start is None or not (start.names and all(start.names)):
        raise NbregError("Write it as `nls(y ~ a * x^b, d, start = list(a = 1, b = 1))`.")
    names, first = start.names, [numbers(as_atomic(item)) for item in start.items]
    if any(each.size != 1 for each in first) or not set(names) <= set(formula.node.names):
        raise NbregError("`start` must give one number for each parameter of the formula.")
    frame = None if data is None else context.call("as.data.frame", data_of(data))
    outer = scope_of(context, formula, frame)
    columns = _complete(formula, outer, names)
    scope = context.within(columns, outer)
    y = numbers(as_atomic(context.evaluate(formula.node.children[0], scope))).ravel()
    if len(y) <= len(names):
        raise NbregError(f"{count(len(y), 'row')} can't fit {count(len(names), 'parameter')}.")

    def residuals(coef: np.ndarray) -> np.ndarray:
        heights = _heights(context, formula, scope, dict(zip(names, coef.tolist(), strict=True)))
        if len(heights) not in (1, len(y)):
            raise NbregError("The two sides of the formula have different lengths.")
        return np.asarray(y - heights)

    settings = context.call("do.call", "nls.control", control or RList([]))
    stopping = Stopping(*(each.values.item() for each in settings.items))
    with np.errstate(all="ignore"):
        found = gauss_newton(residuals, np.concatenate(first, axis=None), stopping)
    regressors = [name for name in formula.node.children[-1].names if name in columns]
    source = "parent.frame()" if data is None else data.text
    curve = _Curve(formula, source, names, regressors, y, found)
    outcome = named_list({"isConv": True, "finIter": found.iterations, "finTol": found.offset})
    return named_list({"convInfo": outcome}, {"class": ("nls",), "curve": curve})


_RESULTS: dict[str, Any] = {
    **dict.fromkeys(["coef", "coefficients"], lambda fit: named(fit.found.coef, fit.names)),
    **dict.fromkeys(["resid", "residuals"], lambda fit: fit.found.resid),
    **dict.fromkeys(["fitted", "fitted.values"], lambda fit: fit.fitted),
    "vcov": lambda fit: fit.square(fit.sigma**2 * fit.found.bread),
    "deviance": lambda fit: fit.deviance,
    "df.residual": lambda fit: fit.df,
    "nobs": lambda fit: len(fit.y),
    "sigma": lambda fit: fit.sigma,
    "logLik": lambda fit: likelihood_value(fit.loglik, len(fit.names) + 1),
    "AIC": lambda fit: fit.criterion(2),
    "BIC": lambda fit: fit.criterion(math.log(len(fit.y))),
}


def result(context: Context, object_: RList) -> Any:
    return _RESULTS[context.name](object_.attributes["curve"])


for _name in _RESULTS:
    method(_name, "nls")(result)


@method("predict", "nls")
def predict(context: Context, object_: RList, newdata: RFrame | None = None) -> np.ndarray:
    fit: _Curve = object_.attributes["curve"]
    if newdata is None:
        return fit.fitted
    for name in fit.regressors:
        if name not in newdata:
            raise NbregError(f"The new data have no `{name}`, which the model needs. Add it.")
    parameters = dict(zip(fit.names, fit.found.coef.tolist(), strict=True))
    return _heights(context, fit.formula, scope_of(context, fit.formula, newdata), parameters)


@method("anova", "nls")
def compared(object_: RList, *others: RList) -> RFrame:
    """Each step's sum of squares is held to the residual variance of the larger model."""
    fits: list[Any] = [each.attributes.get("curve") for each in (object_, *others)]
    if not others or not all(fit and np.array_equal(fit.y, fits[0].y) for fit in fits):
        raise NbregError("`anova` compares two or more fits of `nls` to the same response.")
    df, squares = np.array([(fit.df, fit.deviance) for fit in fits]).T
    steps = -np.diff(df)
    gains = np.where(steps, -np.diff(squares), 0)  # models of one size are not nested
    larger = np.arange(len(steps)) + (steps > 0)
    with np.errstate(all="ignore"):
        statistics = np.where(steps, gains / steps / (squares / df)[larger], np.nan)
    p = Distribution("f", np.abs(steps), df[larger]).sf(statistics)
    tests = {"Df": steps, "Sum Sq": gains, "F value": statistics, "Pr(>F)": p}
    columns = {"Res.Df": df, "Res.Sum Sq": squares}
    columns |= {name: np.append(np.nan, each) for name, each in tests.items()}
    notes = [f"Model {at}: {fit.formula!r}" for at, fit in enumerate(fits, 1)]
    return analysis(columns, "Analysis of variance", notes=notes)


@method("confint", "nls", "rlm")
def intervals(object_: RList, parm: object = None, level: float = 0.95) -> None:
    raise NbregError(
        "nbreg has no `confint` for this fit. Use `coef(m)` and `sqrt(diag(vcov(m)))`."
    )


@method("print", "nls")
def print_fit(x: RList) -> str:
    fit: _Curve = x.attributes["curve"]
    lines = ["Nonlinear regression model", f"  model: {fit.formula!r}", f"   data: {fit.data}"]
    lines += map(str, printed(named(fit.found.coef, fit.names), Style(digits=4)))
    lines.append(f" residual sum-of-squares: {r_style.together([fit.deviance], 4)[0]}")
    return "\n".join([*lines, "", *fit.ending()])


@method("summary", "nls")
def summary(object_: RList) -> RList:
    fit: _Curve = object_.attributes["curve"]
    table = matrix(fit.tests.T, fit.names, _HEADINGS)
    parts = {
        "formula": fit.formula,
        "residuals": fit.found.resid,
        "sigma": fit.sigma,
        "df": np.array([len(fit.names), fit.df]),
        "cov.unscaled": fit.square(fit.found.bread),
        "convInfo": object_.get("convInfo"),
        "coefficients": table,
        "parameters": table,
    }
    return named_list(parts, {"class": ("summary.nls",), "curve": fit})


@method("coef", "summary.nls", "summary.rlm")
@method("coefficients", "summary.nls", "summary.rlm")
def coefficient_table(object_: RList) -> Any:
    return object_.get("coefficients")


@method("print", "summary.nls")
def print_summary(x: RList) -> str:
    fit: _Curve = x.attributes["curve"]
    lines = [f"Formula: {fit.formula!r}", "", "Parameters:"]
    lines += r_style.coefficient_matrix(fit.names, *fit.tests)
    lines += ["", f"Residual standard error: {number(fit.sigma, 4)} on {fit.df} degrees of freedom"]
    return "\n".join([*lines, "", *fit.ending()])


@method("tidy", "nls")
def tidy(x: RList) -> RFrame:
    fit: _Curve = x.attributes["curve"]
    return tidy_table(fit.names, fit.tests)
