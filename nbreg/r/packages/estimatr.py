"""estimatr: `lm_robust`, whose defaults are HC2, and CR2 where there are clusters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.cluster_leverage import cr2_meat, satterthwaite
from nbreg.estimate.covariance import Covariance, cluster_meat
from nbreg.estimate.distributions import Reference
from nbreg.estimate.result import Result
from nbreg.language.syntax import NULL, Node, String
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model, estimate
from nbreg.model.spec import Spec
from nbreg.model.vcov import Classical, Clustered, Robust, Vcov, cluster_codes
from nbreg.r.packages import broom
from nbreg.r.stats.models import fits, reports
from nbreg.r.stats.models.covariances import with_matrix
from nbreg.r.stats.models.departures import note_departures, note_zero_weights
from nbreg.r.stats.models.fits import PackageFit
from nbreg.r.stats.models.fitting import given, prepared
from nbreg.r.stats.models.formulas import two_sided, without_tilde
from nbreg.r.stats.models.homes import with_home, with_home_of
from nbreg.r.stats.models.members import PackageSummary
from nbreg.r.stats.models.shifts import hold_shifts_to_r
from nbreg.r.tables import results
from nbreg.report.table import Cell, Table
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.values import Vector, text

ErrorType = Literal["HC0", "HC1", "HC2", "HC3", "stata", "classical", "CR0", "CR2"]


@dataclass(frozen=True)
class EstimatrClusters(Clustered):
    correction: str = "CR2"

    @property
    def label(self) -> str:
        return f"{super().label}, {self.correction}"

    def compute(self, result: Result, sample: Sample) -> Covariance:
        codes = cluster_codes(self.ways[0], sample)
        groups = int(codes.max()) + 1
        if self.correction == "CR2":
            meat = cr2_meat(result, codes)
        else:
            meat = cluster_meat(result, codes, groups)
        if self.correction == "stata":  # which counts every absorbed level
            meat *= groups / (groups - 1) * (result.nobs - 1) / result.df_resid
        return Covariance(result, meat, result.reference(groups - 1), (groups,))


@dataclass(frozen=True, eq=False, repr=False)
class RobustFit(PackageFit):
    level: float = 0.95

    @property
    def usual_level(self) -> float:
        return self.level

    @cached_property
    def degrees(self) -> np.ndarray:
        """Of each coefficient's t."""
        model, vcov = self.model, self.model.spec.vcov
        if isinstance(vcov, EstimatrClusters) and vcov.correction == "CR2":
            return satterthwaite(model.result, model.sample.codes(vcov.ways[0]))
        return np.full(model.design.width, model.reference.df, dtype=float)

    def r_tidy(self, level: float) -> np.ndarray:
        columns = zip(self.degrees, self.model.coef[:, None], self.model.se[:, None], strict=True)
        return np.hstack([Reference(df).tidy(coef, se, level) for df, coef, se in columns])

    def parts(self) -> dict[str, Any]:
        names = ["coefficients", "std.error", "statistic", "p.value", "conf.low", "conf.high"]
        lines = dict(zip(names, self.r_tidy(self.level), strict=True)) | {"df": self.degrees}
        return {name: fits.by_term(self, values) for name, values in lines.items()} | {
            "term": fits.names_at(self, self.columns).tolist(),
            "vcov": fits.square(self, self.model.covariance.matrix),
            "r.squared": self.r2,
            "adj.r.squared": self.adj_r2,
            "nobs": self.nobs,
        }

    @cached_property
    def _table(self) -> Table:
        names = fits.names_at(self, self.columns).tolist()
        own = results.estimates_table(
            names, self.r_tidy(self.level)[:, self.columns], "t", self.level
        )
        rows = [
            row._replace(cells=[*row.cells, Cell(f"{df:.4g}")])
            for row, df in zip(own.rows, self.degrees[self.columns], strict=True)
        ]
        return replace(super()._table, header=[*own.header, "df"], rows=rows)


def _vcov(se_type: str | None, clusters: Node | None) -> Vcov:
    if clusters is None:
        if se_type in ("CR0", "CR2"):
            raise NbregError(f'`se_type = "{se_type}"` needs `clusters`.')
        if se_type == "classical":
            return Classical()
        return Robust("HC1" if se_type == "stata" else se_type or "HC2")
    if se_type not in (None, "CR0", "CR2", "stata"):
        raise NbregError('With `clusters`, `se_type` is "CR2", "stata" or "CR0".')
    return EstimatrClusters((without_tilde(clusters),), se_type or "CR2")


def _note_offset(model: Model) -> None:
    if model.design.offsets:
        r_gives("the fit without the offset, which estimatr ignores. nbreg subtracts it.")


@function(
    "lm_robust", ignore=("ci", "return_vcov", "try_cholesky"), spelt=["fixed_effects", "se_type"]
)
def lm_robust(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    clusters: Node | None = None,
    fixed_effects: Node | None = None,
    se_type: ErrorType | None = None,
    *,
    alpha: float = 0.05,
) -> Fit:
    written, env = two_sided(formula)
    clusters = None if clusters == NULL else clusters
    fixed_effects = None if fixed_effects == NULL else fixed_effects
    vcov = _vcov(se_type, clusters)
    absorbing = replace(written, effects=without_tilde(fixed_effects)) if fixed_effects else written
    own = given(data=data, weights=weights, subset=subset)
    spec, frame = prepared(context, env, Spec(absorbing, vcov=vcov, package="estimatr"), own)
    is_cr2 = isinstance(vcov, EstimatrClusters) and vcov.correction == "CR2"
    if is_cr2 and (spec.weights or spec.formula.effects or spec.formula.endogenous):
        raise NbregError(
            "nbreg's CR2, the default with `clusters`, takes no weights or fixed effects. Write"
            ' `se_type = "stata"`.'
        )
    has_own = se_type is not None or clusters is not None  # or else the cell's first line decides
    model = note_departures(estimate(replace(spec, vcov=vcov) if has_own else spec, frame))
    hold_shifts_to_r(context.session, model.sample)
    _note_offset(model)
    call = reports.recorded_call(context, written.node)
    return with_home(RobustFit(model, call, np.arange(model.design.width), level=1 - alpha), env)


@function("iv_robust", ignore=("ci", "return_vcov", "try_cholesky"), spelt=["se_type"])
def iv_robust(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    *,
    se_type: Literal["HC2", "HC0", "HC1", "stata", "HC3", "classical"] = "HC2",
    alpha: float = 0.05,
) -> Fit:
    """HC2 and HC3 take the leverages of the second stage."""
    own = given(data=data, weights=weights, subset=subset)
    plain = context.call("ivreg", formula.renamed("formula"), **own)
    note_zero_weights(plain.model, "other standard errors")
    _note_offset(plain.model)
    call = reports.recorded_call(context, plain.r_formula)
    model = replace(plain.model, spec=replace(plain.model.spec, package="estimatr"))
    fit = RobustFit(model, call, plain.columns, 1 - alpha)
    result = fit.model.result
    if se_type not in ("HC2", "HC3"):
        fit = fits.with_model(fit, fit.model.with_vcov(_vcov(se_type, None)))
    elif (result.leverage == 1).any():
        raise NbregError(f'A row has leverage 1, so {se_type} is undefined. Use `se_type = "HC1"`.')
    else:
        shrinking = (1 - result.leverage) ** (0.5 if se_type == "HC2" else 1)
        pulls = result.scores @ result.bread / shrinking[:, None]
        fit = with_matrix(fit, fits.square(fit, pulls.T @ pulls), String(se_type))
    return with_home_of(plain, fit, context.session)


@method("summary", RobustFit)
def summary(object_: RobustFit) -> PackageSummary:
    columns = fits.listed(object_)
    values = np.vstack([object_.r_tidy(object_.level), object_.degrees]).T[columns]
    headings = ("Estimate", "Std. Error", "t value", "Pr(>|t|)", "CI Lower", "CI Upper", "DF")
    table = Vector(values, names=fits.names_at(object_, columns), columns=headings)
    report = reports.least_squares_report(object_, object_.f_test.statistic)
    return PackageSummary(object_.model, object_, report, {"coefficients": table})


@method("tidy", RobustFit)
def tidy(
    x: RobustFit, conf_int: bool = True, conf_level: float | None = None, exponentiate: bool = False
) -> RFrame:
    table = broom.tidy(x, conf_int, x.level if conf_level is None else conf_level, exponentiate)
    table = table.with_column("df", Vector(x.degrees[fits.listed(x)]))
    return table.with_column("outcome", text([x.model.spec.formula.response.text]))


@method("glance", RobustFit)
def glance(x: RobustFit) -> RFrame:
    """Its residual degrees of freedom are those of the first coefficient."""
    return broom.glance(x).with_column("df.residual", Vector(x.degrees[:1]))
