"""nlme: `gls` with `corAR1`."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate.correlated import Correlated, at_correlation, likeliest
from nbreg.estimate.distributions import NORMAL, Reference
from nbreg.language.syntax import Name, Node, Number, Prefix, split
from nbreg.model import prediction
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, grid, printed
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.accessors import chosen_intervals, likelihood_value
from nbreg.r.stats.models.fitting import check_na_action, given
from nbreg.r.stats.models.influence import abbreviated
from nbreg.r.stats.models.prediction import new_frame
from nbreg.r.tables import results
from nbreg.runtime.coercion import categories, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.values import Value, Vector


@dataclass(frozen=True)
class Correlation:
    form: RFormula | None
    fixed_at: float | None


@function("corAR1")
def first_order(value: float = 0, form: RFormula | None = None, fixed: bool = False) -> Correlation:
    if not abs(value) < 1:
        raise NbregError("The correlation `value` must lie between -1 and 1.")
    return Correlation(form, value if fixed else None)


def _timing(context: Context, ols: Fit, form: RFormula | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit and period, from `~ time | unit`. Time 1 is the order of a unit's rows."""
    time, *unit = [Number(1)] if form is None else split(form.node.children[-1], "|")

    def column(node: Node) -> Any:
        extras = RFormula(Prefix("~", node), context.env if form is None else form.env)
        found = as_frame(context.call("expand.model.frame", ols, extras))
        if len(found) < ols.nobs:
            raise NbregError(f"`{node.text}` has missing values. Take those rows out first.")
        return found.column(node.name if isinstance(node, Name) else node.text)

    units = categories(column(unit[0])).codes if unit else np.zeros(ols.nobs, dtype=int)
    periods = (
        pd.Series(units).groupby(units).cumcount() if time == Number(1) else numbers(column(time))
    )
    if (periods % 1).any() or pd.MultiIndex.from_arrays([units, periods]).has_duplicates:
        raise NbregError(f"`{time.text}` must hold whole numbers, each once in a group.")
    return units, np.asarray(periods - periods.min(), dtype=np.int64)


@function("gls", ignore=["control", "verbose"])
def gls(
    context: Context,
    model: Promise,
    data: Promise | None = None,
    correlation: Correlation | None = None,
    *,
    subset: Promise | None = None,
    method: Literal["REML", "ML"] = "REML",
    na_action: Node | None = None,
) -> RList:
    check_na_action(na_action)
    ols = context.call("lm", model.renamed("formula"), **given(data=data, subset=subset))
    ols.model.require("least_squares", "`gls`")
    if ols.model.sample.gaps and na_action is None:
        raise NbregError("Some rows have missing values. To skip them, add `na.action = na.omit`.")
    problem, names = ols.model.result.problem, ols.model.design.names
    if not ols.model.result.kept.all() or ols.model.design.offsets or problem.weights is not None:
        raise NbregError("`gls` takes no aliased term, no offset and no weights.")
    structure = correlation or Correlation(None, 0.0)
    timing = _timing(context, ols, structure.form)
    if structure.fixed_at is None:
        found = likeliest(problem, *timing, method == "REML")
    else:
        found = at_correlation(problem, *timing, structure.fixed_at, method == "REML")
    fitted = problem.x.times(found.white.coef)
    is_in_order = pd.MultiIndex.from_arrays(timing).is_monotonic_increasing
    parts = {
        "coefficients": named(found.white.coef, names),
        "varBeta": matrix(found.white.bread * found.white.dispersion, names, names),
        "sigma": found.sigma,
        "logLik": found.loglik,
        "method": method,
        "fitted": fits.by_row(ols, fitted),
        "residuals": fits.by_row(ols, problem.y - fitted),
    }
    heading = [
        f"Generalized least squares fit by {'REML' if method == 'REML' else 'maximum likelihood'}",
        f"  Model: {ols.formula}",
        f"  Data: {'NULL' if data is None else data.text}",
        *([f"  Subset: {subset.text}"] if subset else []),
    ]
    return named_list(
        parts,
        {
            "class": ("gls",),
            "fit": _Gls(ols, found, correlation, method == "REML", heading, is_in_order),
        },
    )


@dataclass(frozen=True)
class _Gls:
    ols: Fit
    found: Correlated
    correlation: Correlation | None
    restricted: bool
    heading: list[str]
    is_in_order: bool  # whether the rows go by unit, and then by time

    @property
    def parameters(self) -> int:
        is_estimated = self.correlation is not None and self.correlation.fixed_at is None
        return self.found.white.rank + 1 + is_estimated

    def criteria(self) -> dict[str, float]:
        rows = self.ols.df_resid if self.restricted else self.ols.nobs
        penalties = {"AIC": 2, "BIC": math.log(rows)}
        return {name: k * self.parameters - 2 * self.found.loglik for name, k in penalties.items()}

    def tidy(self, reference: Reference, level: float = 0.95) -> np.ndarray:
        white = self.found.white
        return reference.tidy(white.coef, np.sqrt(white.bread.diagonal() * white.dispersion), level)

    def structure_lines(self) -> list[str]:
        if self.correlation is None:
            return []
        form = self.correlation.form
        title = ["Correlation Structure: AR(1)", f" Formula: {form.node.text if form else '~1'}"]
        return [*title, " Parameter estimate(s):", *_lines(named([self.found.phi], ["Phi"]))]

    def closing_lines(self) -> list[str]:
        return [
            f"Degrees of freedom: {self.ols.nobs} total; {self.ols.df_resid} residual",
            f"Residual standard error: {self.found.sigma:.7g}",
        ]


def _lines(value: Vector) -> list[str]:
    return [str(line) for line in printed(value, Style())]


@method("print", "gls")
def print_gls(x: RList) -> str:
    fit: _Gls = x.attributes["fit"]
    lines = [
        *fit.heading,
        f"  Log-{'restricted-' * fit.restricted}likelihood: {fit.found.loglik:.7g}",
    ]
    lines += ["", "Coefficients:", *_lines(x.get("coefficients")), ""]
    return "\n".join([*lines, *fit.structure_lines(), *fit.closing_lines()])


@method("summary", "gls")
def summary(object_: RList) -> RList:
    fit: _Gls = object_.attributes["fit"]
    lines = fit.tidy(Reference(fit.ols.df_resid))[:4]
    table = matrix(
        lines.T, fit.ols.model.design.names, ["Value", "Std.Error", "t-value", "p-value"]
    )
    parts = dict(zip(object_.names or (), object_.items, strict=True))
    return named_list(
        parts | {"tTable": table} | fit.criteria(), {"class": ("summary.gls", "gls"), "fit": fit}
    )


@method("print", "summary.gls")
def print_summary(x: RList) -> str:
    fit: _Gls = x.attributes["fit"]
    facts = fit.criteria() | {"logLik": fit.found.loglik}
    lines = [
        *fit.heading,
        *grid(["", " "], [[n, f"{v:.7g}"] for n, v in facts.items()], Style.width),
    ]
    table, names = x.get("tTable"), fit.ols.model.design.names
    rounded = [
        *(results.zapped(line, 7) for line in table.values.T[:3]),
        table.values[:, 3].round(4),
    ]
    lines += ["", *fit.structure_lines(), "", "Coefficients:"]
    lines += _lines(replace(table, values=np.column_stack(rounded)))
    if len(names) > 1:
        bread = fit.found.white.bread
        correlations = bread / np.sqrt(np.outer(bread.diagonal(), bread.diagonal()))
        columns = [
            [
                heading.ljust(6),
                *(f"{r:6.3f}" if row > at else "" for row, r in enumerate(correlations[at]) if row),
            ]
            for at, heading in enumerate(abbreviated(names, 6)[:-1])
        ]
        lines += ["", " Correlation:", *grid(["", *names[1:]], columns, Style.width)]
    quartiles = np.quantile(x.get("residuals").values / fit.found.sigma, np.linspace(0, 1, 5))
    lines += [
        "",
        "Standardized residuals:",
        *_lines(named(quartiles, ["Min", "Q1", "Med", "Q3", "Max"])),
    ]
    return "\n".join([*lines, "", *reversed(fit.closing_lines())])


@method("coef", "summary.gls")
def coefficient_table(object_: RList) -> Any:
    return object_.get("tTable")


_PARTS = {"vcov": "varBeta", "fitted": "fitted", "sigma": "sigma"}


def statistic(context: Context, object_: RList) -> Any:
    fit: _Gls = object_.attributes["fit"]
    if context.name == "logLik":
        return likelihood_value(fit.found.loglik, fit.parameters)
    return (fit.criteria() | {"nobs": fit.ols.nobs}).get(context.name) or object_.get(
        _PARTS[context.name]
    )


for _name in (*_PARTS, "logLik", "AIC", "BIC", "nobs"):
    method(_name, "gls")(statistic)


@method("predict", "gls")
def predict(context: Context, object_: RList, newdata: Promise | None = None) -> Vector:
    """X b, with no forecast of the error."""
    fit: _Gls = object_.attributes["fit"]
    frame = None if newdata is None else new_frame(fit.ols, newdata)
    predicted = prediction.linear_predictions(fit.ols.model, frame)
    values = predicted.spread(predicted.x.times(fit.found.white.coef))
    if np.isnan(values).any():
        raise NbregError("Some new rows have missing values. Take them out with `na.omit`.")
    return object_.get("fitted") if frame is None else Vector(values)


@method("resid", "gls")
@method("residuals", "gls")
def residuals(
    object_: RList, type_: Literal["response", "pearson", "normalized"] = "response"
) -> Vector:
    fit: _Gls = object_.attributes["fit"]
    if type_ == "normalized" and not fit.is_in_order:
        raise NbregError("Normalized residuals need rows in order. Sort by group and time first.")
    values = fit.found.white.resid if type_ == "normalized" else object_.get("residuals").values
    return fits.by_row(fit.ols, values if type_ == "response" else values / fit.found.sigma)


@method("confint", "gls")
def confint(object_: RList, parm: Value | None = None, level: float = 0.95) -> Vector:
    fit: _Gls = object_.attributes["fit"]
    limits = fit.tidy(NORMAL, level)[4:].T
    return chosen_intervals(fit.ols, limits, parm, level, "On the normal distribution.")
