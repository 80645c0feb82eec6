"""plm: pooled, within, random-effects, first-difference and between models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.descriptive import group_means
from nbreg.estimate.distributions import NORMAL
from nbreg.estimate.panels import first_differences, within_response
from nbreg.estimate.random_effects import RandomEffects
from nbreg.language.syntax import Name, Node, Number, joined, substituted
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.gls import Random
from nbreg.model.spec import Spec
from nbreg.r.packages.ivreg import TwoParts
from nbreg.r.packages.plm.panels import Panel, as_pseries, panel_of, pdata_frame, unnamed_pseries
from nbreg.r.stats.models import accessors, data_lookup, fits, prediction, reports
from nbreg.r.stats.models.departures import note_departures
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import check_na_action, given, specified, with_shared
from nbreg.r.stats.models.formulas import formula_of
from nbreg.r.stats.models.homes import with_home
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.report.table import Table
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Value, Vector

Estimator = Literal["within", "random", "between", "pooling", "fd"]
_TITLES = {
    "within": "Within",
    "random": "Random Effect",
    "between": "Between",
    "pooling": "Pooling",
    "fd": "First-Difference",
}
_SHIFTS = frozenset({"lag", "lead", "diff"})


@dataclass(frozen=True)
class Column(Name):
    """A transformed column, which keeps the name of its coefficient as it is."""

    def _print(self) -> str:
        return self.name


class TransformedFormula(Formula):
    """Its text has backticks, since the difference of x² is not the square of x's difference."""

    @property
    def text(self) -> str:
        node = self.node
        for column in self.node.walk():
            if isinstance(column, Column):
                node = substituted(node, column, Name(column.name))
        return node.text


@dataclass(frozen=True, eq=False, repr=False)
class PanelFit(PackageFit):
    """`panel` has the rows before any transformation."""

    estimator: str
    effect: str
    panel: Panel

    @property
    def is_transformed(self) -> bool:
        return self.estimator != "pooling"

    @property
    def heading(self) -> str:
        ways = "Twoways effects" if self.effect == "twoways" else f"Oneway ({self.effect}) effect"
        name = f"{_TITLES[self.estimator]} Model"
        return f"{ways} {name}" if self.is_transformed else name

    def by_row(self, values: np.ndarray) -> Any:
        column = super().by_row(values)
        return column if self.estimator in ("fd", "between") else as_pseries(column)

    def r_residuals(self) -> np.ndarray:
        """Those of the last regression, and so times the roots of any weights."""
        weights = self.model.sample.weights
        return np.asarray(self._unweighted_residuals * (1 if weights is None else np.sqrt(weights)))

    @property
    def _unweighted_residuals(self) -> np.ndarray:
        return self.model.result.working_resid if self.estimator == "random" else self.model.resid

    @cached_property
    def transformed_y(self) -> np.ndarray:
        """The response as the last regression sees it."""
        result = self.model.result
        if isinstance(result, RandomEffects):
            return result.transformed.problem.y
        return within_response(result) if self.estimator == "within" else self.model.y

    def r_fitted(self) -> np.ndarray:
        """In first differences, plm leaves out the intercept."""
        has_drift = self.estimator == "fd" and self.model.design.intercept
        drift = self.model.coef[0] if has_drift else 0
        return np.asarray(self.transformed_y - self._unweighted_residuals - drift)

    def r_squared(self) -> tuple[float, float]:
        """plm's is the squared correlation of the transformed response and its fitted values."""
        y, fitted = self.transformed_y, self.r_fitted()
        r2 = float(np.corrcoef(y, fitted)[0, 1] ** 2)
        return r2, 1 - (1 - r2) * (self.nobs - 1) / self.df_resid

    @cached_property
    def _table(self) -> Table:
        table = super()._table
        if self.estimator in ("fd", "between"):
            table = replace(table, title=self.r_formula.text)
        return replace(table, notes=[*table.notes, f"{self.heading}. {self.panel}."])


def _on_transformed_rows(pooled: Model, estimator: str, effect: str) -> Model:
    """Least squares again, on the differences or the means of the pooled model's columns."""
    problem, design = pooled.result.problem, pooled.design
    first = int(design.intercept)
    blocks = [problem.y[:, None], problem.x.dense()[:, first:]]
    if problem.instruments is not None:
        blocks.append(problem.instruments.dense())
    panel = panel_of(pooled.sample)
    groups = panel.groups(effect)
    if estimator == "fd":
        values, later = first_differences(np.hstack(blocks), groups.codes)
        index: pd.Index = panel.index[later]
    else:
        values = group_means(np.hstack(blocks), groups.codes)
        index = pd.Index(groups.levels, dtype=object)

    names = [pooled.spec.formula.response.text, *design.names[first:]]
    instruments = [f"instrument {at + 1}" for at in range(values.shape[1] - len(names))]
    columns = dict(zip([*names, *instruments], map(Vector, values.T), strict=True))
    response, *regressors = map(Column, names)
    exogenous = len(regressors) - problem.endogenous
    constant: list[Node] = [] if design.intercept and exogenous else [Number(first)]
    formula = TransformedFormula(response, joined("+", [*constant, *regressors[:exogenous]]))
    if problem.endogenous:
        endogenous = joined("+", [*regressors[exogenous:]])
        outside = joined("+", [*map(Column, instruments)])
        formula = replace(formula, endogenous=endogenous, instruments=outside)
    rows = "first_differences" if estimator == "fd" else "group_means"
    frame = Frame.of_columns(columns, index, {}, f"{rows}({pooled.sample.frame.name or 'data'})")
    return estimate(Spec(formula, vcov=pooled.spec.vcov, package="plm"), frame)


def _check(spec: Spec, estimator: str, effect: str) -> None:
    if spec.weights and estimator != "pooling":
        raise NbregError(
            'nbreg\'s `plm` takes `weights` with `model = "pooling"` only. For weighted fixed'
            " effects, write `feols(y ~ x | id, d, weights = ~w)`."
        )
    if effect == "twoways" and estimator not in ("within", "pooling"):
        raise NbregError(
            '`effect = "twoways"` goes with `model = "within"` only. Add `factor(year)` instead.'
        )
    if estimator == "fd" and effect == "time":
        raise NbregError("First differences are taken over time. Leave out `effect`.")
    if estimator in ("fd", "between") and spec.vcov.clusters:
        raise NbregError("For clustered errors of this model, write `coeftest(m, vcovHC)`.")


def with_plm_tests(fit: PanelFit) -> PanelFit:
    """With instruments, plm tests on the normal distribution."""
    return fits.with_reference(fit, NORMAL) if fit.model.result.first_stages else fit


def _panel_data(context: Context, data: Promise | None, index: Value | None) -> RFrame:
    if data is None:
        raise NbregError('`plm` needs `data`, and `index = c("id", "year")` or a `pdata.frame`.')
    table = as_frame(data_lookup.table_of(data))
    is_declared = "pdata.frame" in class_of(table)
    frame = pdata_frame(table, None if is_declared else index)
    if index is None and not is_declared:
        unit, time = frame.attributes["panel"]
        context.note(f"With no `index`, `plm` takes `{unit}` as the unit and `{time}` as the time.")
    return frame


@function("plm")
def plm(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    *,
    effect: Literal["individual", "time", "twoways"] = "individual",
    model: Estimator = "within",
    index: Value | None = None,
    random_method: Literal["swar"] = "swar",
    vcov: Promise | None = None,
    na_action: Node | None = None,
) -> Fit:
    check_na_action(na_action)
    written = formula_of(formula)
    parts = TwoParts.of(written.node)
    arguments = with_shared(context, given(data=data, subset=subset, weights=weights, vcov=vcov))
    table = _panel_data(context, arguments.get("data"), index)
    spec, _ = specified(context, Spec(parts.everything, package="plm"), arguments)
    _check(spec, model, effect)
    frame = Frame.of(table, data_lookup.data_name(arguments["data"]))
    frame = with_outside(Scope(written.env, _SHIFTS, unnamed_pseries), frame, spec.expressions())

    groups = dict(zip(("individual", "time"), map(Name, table.attributes["panel"]), strict=True))
    frame = frame.with_outside(
        {node.text: panel_of(table).groups(way) for way, node in groups.items()}
    )
    spec = replace(spec, formula=parts.formula(frame))
    if model == "within":
        effects = joined("+", [*groups.values()]) if effect == "twoways" else groups[effect]
        spec = replace(spec, formula=replace(spec.formula, effects=effects))
    elif model == "random":
        spec = replace(spec, errors=Random(groups[effect]))
    fitted = note_departures(estimate(spec, frame))
    if fitted.design.offsets:
        r_gives("the fit without the offset, which plm ignores. nbreg subtracts it.")
    columns = parts.columns(fitted)
    panel = panel_of(fitted.sample)
    if model in ("fd", "between"):
        fitted = _on_transformed_rows(fitted, model, effect)
    call = reports.recorded_call(context, written.node)
    # plm lists no coefficient that it could not estimate.
    kept = columns[fitted.result.kept[columns]]
    fit = with_plm_tests(PanelFit(fitted, call, kept, model, effect, panel))
    return with_home(fit, written.env)


@method("predict", PanelFit)
def predict(context: Context, object_: PanelFit, newdata: Promise | None = None) -> Any:
    if newdata is None or object_.estimator not in ("pooling", "random"):
        raise NbregError(
            "nbreg's `predict` takes new data and a pooled or random-effects `plm` fit. For fixed"
            " effects, fit with `feols(y ~ x | id)`."
        )
    return prediction.predict(context, object_, newdata)


@method("sigma", PanelFit)
def sigma(object_: PanelFit) -> float:
    result = object_.model.result
    if result.effect_sizes:
        theirs = (result.deviance / (result.nobs - result.rank)) ** 0.5
        r_gives(f"{theirs:.4g} for `sigma`, since it takes no degrees of freedom for the effects.")
    return accessors.sigma(object_)
