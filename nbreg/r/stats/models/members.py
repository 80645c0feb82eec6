"""`summary` of a fit, and `$` on fits, summaries and tests. A part is made when it is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.irls import Generalised
from nbreg.inference.anderson_rubin import InvertedTest
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.testing import Test
from nbreg.present.summary import Summary
from nbreg.r.packages.fixest import SecondStageFit, chosen_vcov, stages, with_agg, with_vcov
from nbreg.r.packages.fixest_summary import layout
from nbreg.r.packages.lmtest.variances import SCORE_TEST
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.designs import fitted_frame
from nbreg.r.stats.models.fits import PackageFit, is_glm
from nbreg.r.stats.models.homes import formula_environment, with_home_of
from nbreg.r.stats.models.part_order import Absent, in_r_order, refuse_absent
from nbreg.r.stats.models.reports import call_text
from nbreg.r.tables.results import analysis_table
from nbreg.report.table import Table
from nbreg.runtime import subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_list, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, underlying
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import is_text, labels, row_names

Parts = Mapping[str, Callable[[Fit], object]]
# What a script has added to a fit, as by `m$se <- s`. A fit itself never changes.
_ADDED: WeakKeyDictionary[Fit, dict[str, object]] = WeakKeyDictionary()
# A loop reads `s$coefficients[2, 1]`, and then `[2, 2]`.
_TABLES: WeakKeyDictionary[Model, Vector] = WeakKeyDictionary()


@dataclass(frozen=True, repr=False)
class PackageSummary(Summary):
    """`text` is the package's own layout, if it has one. `parts` replace the usual ones."""

    fit: Fit
    text: str | None = None
    parts: Mapping[str, Any] | None = None

    def __repr__(self) -> str:
        if self.text is not None:
            return self.text
        if isinstance(self.fit, SecondStageFit) and self.model.result.first_stages:
            return f"{layout(self.fit)}\n{self.fit.r2_note}"
        if not isinstance(self.fit, PackageFit):
            return layout(self.fit)
        _, *rest = super().__repr__().split("\n\n")
        return "\n\n".join([self.fit.preamble(), f"Call:\n{self.fit.call.text}", *rest]).lstrip()


@dataclass(frozen=True, repr=False)
class TabledTest(Test):
    """A test that R lays out as a frame, as car does a linear hypothesis."""

    frame: RFrame | None = None
    estimates: Callable[[], RFrame] | None = None  # a row for each restriction

    def _table(self) -> Table:
        """With the two sums of squares, where they make the statistic."""
        table = super()._table()
        if self.frame is None or "RSS" not in self.frame:
            return table
        columns = dict(self.frame.select(self.frame.names[:4]).items())
        models = analysis_table(RFrame.of(columns, labels(["Restricted", "Unrestricted"])), "", ())
        return replace(table, header=models.header, rows=models.rows)


@dataclass(frozen=True, repr=False)
class FitsCall:
    """`m$call`, which can be shown, and has its formula."""

    fit: Fit

    def __repr__(self) -> str:
        return self.fit.call.text if isinstance(self.fit, PackageFit) else call_text(self.fit)


@method("$", FitsCall)
def call_part(context: Context, x: FitsCall, name: str) -> RFormula:
    if name != "formula":
        raise NbregError("Of a fit's call, nbreg has `formula`. To change the rest, use `update`.")
    return RFormula(fits.in_r(x.fit).r_formula, formula_environment(x.fit, context.env))


def _generalised(fit: Fit) -> Generalised:
    assert isinstance(fit.model.result, Generalised)
    return fit.model.result


def _f_statistic(fit: Fit) -> Any:
    test = fit.f_test
    if not isinstance(test.df, tuple) or not test.df[0]:
        return None
    return named([test.statistic, *test.df], ["value", "numdf", "dendf"])


def _coefficient_table(fit: Fit) -> Vector:
    table = _TABLES.get(fit.model) if type(fit) is Fit else None
    if table is None:
        table = fits.coefficient_matrix(fit, fits.in_r(fit).r_tests(), fit.model.reference)
        if type(fit) is Fit:
            _TABLES[fit.model] = table
    return table


def _weighted_residuals(fit: Fit) -> Vector:
    return accessors.residuals(fit, None if fit.model.sample.weights is None else "pearson")


def _response(fit: Fit) -> Vector:
    accessors.note_lost_responses(fit)
    return fits.by_row(fit, fit.model.y)


def _aic(fit: Fit) -> float:
    loglik, parameters = accessors.likelihood(fit)
    return -2 * loglik + 2 * parameters


def _offset(fit: Fit) -> Vector | None:
    offset = fit.model.design.offset(fit.model.sample.values)
    return None if offset is None else Vector(offset)


def _dropped_rows(fit: Fit) -> Any:
    """Counted among the rows that `subset` leaves, and named as in the data."""
    sample = fit.model.sample
    if not sample.gaps:
        return None
    dropped = np.unique(np.concatenate(list(sample.gaps.values())))
    places = np.searchsorted(np.sort(sample.positions), dropped) + np.arange(len(dropped)) + 1
    return named(places.astype(np.int64), row_names(sample.frame.index[dropped]))


_OF_FIT: Parts = {
    "coefficients": lambda fit: fits.by_term(fit, fit.model.coef),
    "residuals": accessors.residuals,
    "fitted.values": accessors.fitted,
    "weights": accessors.weights,
    "rank": lambda fit: fit.model.result.rank,
    "df.residual": accessors.df_residual,
    "na.action": _dropped_rows,
    "offset": _offset,
    "call": FitsCall,
    "model": fitted_frame,
}
_OF_DEVIANCE: Parts = {
    "family": lambda fit: fit.model.spec.family,
    "deviance": accessors.deviance,
    "aic": _aic,
    "null.deviance": lambda fit: _generalised(fit).null_deviance,
    "iter": lambda fit: _generalised(fit).iterations,
    "df.residual": accessors.df_residual,
    "df.null": lambda fit: _generalised(fit).df_null,
}
_OF_GLM: Parts = {
    **_OF_FIT,
    **_OF_DEVIANCE,
    "residuals": partial(accessors.residuals, type_="working"),
    "weights": partial(accessors.weights, type_="working"),
    "prior.weights": accessors.weights,
    "linear.predictors": lambda fit: fits.by_row(fit, fit.model.linear_predictor),
    "y": _response,
    "converged": lambda fit: True,  # a fit that doesn't converge is an error
}
_OF_ANY_SUMMARY: Parts = {
    "call": FitsCall,
    "na.action": _dropped_rows,
    "coefficients": _coefficient_table,
    "aliased": lambda fit: named(
        ~fit.model.result.kept[fits.listed(fit)], fits.names_at(fit, fits.listed(fit))
    ),
    "df": lambda fit: np.array([fit.model.result.rank, fit.df_resid, fit.model.design.width]),
    "cov.unscaled": lambda fit: fits.square(fit, fit.model.result.bread),
}
_OF_SUMMARY: Parts = {
    "residuals": _weighted_residuals,
    **_OF_ANY_SUMMARY,
    "sigma": accessors.sigma,
    "r.squared": lambda fit: fits.r_squared(fit)[0],
    "adj.r.squared": lambda fit: fits.r_squared(fit)[1],
    "fstatistic": _f_statistic,
    "weights": accessors.weights,
}
_OF_FIXEST: Parts = {
    "coefficients": lambda fit: _OF_FIT["coefficients"](with_agg(fit, "none")),  # sunab's cells
    "coeftable": _coefficient_table,
    "se": lambda fit: fits.by_term(fit, fit.model.se),
    "nobs": accessors.nobs,
}
_OF_GLM_SUMMARY: Parts = {
    **_OF_DEVIANCE,
    **_OF_ANY_SUMMARY,
    "deviance.resid": accessors.residuals,
    "dispersion": lambda fit: fit.model.result.dispersion,
    "cov.scaled": lambda fit: fits.square(fit, fit.model.covariance.matrix),
}


def _with_own(fit: Fit, parts: Parts) -> Parts:
    """In fixest, a fit and its summary have the same parts."""
    return parts if fit.model.spec.convention.summary_has_matrix else {**parts, **_OF_FIXEST}


def _parts(thing: Fit | Summary) -> tuple[Fit, Parts, Mapping[str, Any]]:
    """The fit, the parts to be computed from it, and those that its package has ready."""
    if isinstance(thing, Fit):
        ready = fits.in_r(thing).parts() | _ADDED.get(thing, {})
        fit = Fit(thing.model) if isinstance(thing, fits.PaddedFit) else thing
        return fit, _with_own(fit, _OF_GLM if is_glm(thing) else _OF_FIT), ready
    fit = thing.fit if isinstance(thing, PackageSummary) else Fit(thing.model)
    ready = dict(thing.parts or {}) if isinstance(thing, PackageSummary) else {}
    return fit, _with_own(fit, _OF_GLM_SUMMARY if is_glm(fit) else _OF_SUMMARY), ready


def _full_name(names: list[str], start: str) -> str:
    """By R's rule for lists, with its message."""
    found: str = subscripts.member(RList(list(names), names), start)
    return found


def _own_names(x: Fit | Summary) -> list[str]:
    _, computed, ready = _parts(x)
    return list({**computed, **ready})


def listed_names(x: Fit | Summary) -> list[str]:
    """For `lm` and `glm` they are R's, in its order, and then those that a script has added."""
    fit, _, ready = _parts(x)
    listed = in_r_order(fit, of_summary=isinstance(x, Summary))
    return _own_names(x) if listed is None else list(dict.fromkeys([*listed, *ready]))


def _on_request(context: Context, x: Fit | Summary, name: str) -> Any:
    """A part that needs the script, or that R keeps only with `x = TRUE` or `y = TRUE`."""
    fit, _, _ = _parts(x)
    if name in ("terms", "formula"):
        return context.call(name, fit)
    return context.call("model.matrix", fit) if name == "x" else _response(fit)


@method("$", Fit, Summary)
def part(context: Context, x: Fit | Summary, name: str) -> Any:
    fit, computed, ready = _parts(x)
    if name not in computed and name not in ready:
        requests = ("terms", "x", "y") if isinstance(x, Fit) else ("terms",)
        listed = in_r_order(fit, isinstance(x, Summary)) or []
        if (listed and name in requests) or (name == "formula" and name in listed):
            return _on_request(context, x, name)
        if name in listed:
            refuse_absent(Absent(name))
        name = _full_name(_own_names(x), name)
    return ready[name] if name in ready else computed[name](fit)


@method("$<-", Fit)
def with_part(context: Context, x: Fit, name: str, value: object) -> Any:
    """A fit with one of its own parts changed is no longer that fit, and becomes a list."""
    added = _ADDED.get(x, {})
    if name in _own_names(x) and name not in added:
        context.note(
            f"With another `{name}`, this is a list of a fit's parts, and no longer a fit."
        )
        return context.default("$<-", x, name, value)
    copy = with_home_of(x, replace(x), context.session)
    _ADDED[copy] = {key: each for key, each in (added | {name: value}).items() if each is not None}
    return copy


@method("[[<-", Fit)
def with_element(context: Context, x: Fit, name: str, *, value: object) -> Any:
    return with_part(context, x, name, value)


@method("names", Fit, Summary)
def names(x: Fit | Summary) -> list[str]:
    return listed_names(x)


@method("[", Fit, Summary)
@method("[[", Fit, Summary)
def subscripted(context: Context, x: Fit | Summary, /, *dots: Promise) -> Any:
    is_by_name = all(is_text(each.value) for each in dots)
    if not is_by_name and in_r_order(_parts(x)[0], isinstance(x, Summary)) is None:
        raise NbregError(
            "nbreg keeps the parts of this fit in another order than R's package does. Take one by"
            " its name, as in `m$coefficients`."
        )
    found = context.default(context.name, x, *dots)
    return part(context, x, found.name) if isinstance(found, Absent) else found


@underlying(Fit, Summary)
def as_r_list(x: Fit | Summary) -> RList:
    fit, computed, ready = _parts(x)
    parts = {name: compute(fit) for name, compute in computed.items()} | dict(ready)
    return named_list({name: parts.get(name, Absent(name)) for name in listed_names(x)})


@method("summary", Fit, ignore=("digits", "signif.stars"))
def summary(
    object_: Fit,
    *,
    vcov: Promise | None = None,
    cluster: Promise | None = None,
    se: Promise | None = None,
    stage: np.ndarray | None = None,
    agg: Value | None = None,
) -> Summary | RList:
    """Several stages give a list, under fixest's names."""
    chosen = chosen_vcov(object_.model.spec.formula, vcov, se, cluster)
    object_ = with_agg(object_, agg)
    if stage is None:
        return _summary_of(with_vcov(object_, chosen))
    found = {}
    for fit in stages(object_, stage.tolist()):
        response = fit.model.spec.formula.response.text.strip("`")
        name = "iv: Second stage" if fit is object_ else f"iv: First stage: {response}"
        found[name] = _summary_of(with_vcov(fit, chosen))
    return named_list(found) if len(found) != 1 else found.popitem()[1]


def _summary_of(fit: Fit) -> Summary:
    if isinstance(fit, PackageFit) or fit.model.spec.package == "fixest":
        return PackageSummary(fit.model, fit)
    return Summary(fit.model)


def of_its_fit(context: Context, object_: PackageSummary, *dots: Promise) -> Any:
    """fixest's summary is a fit too, with the errors and averages that it was given."""
    return context.call(context.name, object_.fit, *dots)


for _name in ("confint", "nobs", "tidy", "glance", "logLik", "fitted", "predict"):
    method(_name, PackageSummary)(of_its_fit)


@function("summary.lm", "summary.glm")
def summary_by_full_name(context: Context, object_: Fit) -> Any:
    if context.name != f"summary.{fits.convention(object_).classes[0]}":
        raise NbregError(f"`{context.name}` is for another kind of fit. Write `summary`.")
    return summary(object_)


_STATISTIC_NAMES = {
    "Breusch-Pagan test": "BP",
    "Goldfeld-Quandt test": "GQ",
    "RESET test": "RESET",
}


@underlying(Test)
def as_htest(test: Test) -> RList | RFrame:
    if isinstance(test, TabledTest) and test.frame is not None:
        return test.frame
    return _htest(test)


def _htest(test: Test) -> RList:
    symbol = _STATISTIC_NAMES.get(test.claim.name, test.symbol.replace("χ²", "chisq"))
    df = np.ravel(math.nan if test.df is None else test.df)
    parts = {
        "statistic": named([test.statistic], [symbol]),
        "parameter": named(df, ["df"] if len(df) == 1 else ["df1", "df2"]),
        "method": test.claim.name,
        "p.value": test.p,
    }
    single = {"estimate": test.estimate, "se": test.se, "t": test.t}
    if isinstance(test, InvertedTest):
        parts["intervals"] = Vector(np.reshape(test.intervals, (-1, 2)), columns=("lower", "upper"))
    if test.claim.name == SCORE_TEST:  # under car's names too
        parts |= {"ChiSquare": test.statistic, "Df": test.df, "p": test.p}
    return named_list(parts | {name: value for name, value in single.items() if value is not None})


@method("$", Test)
def test_part(x: Test, name: str) -> Any:
    parts = _htest(x)
    if isinstance(x, TabledTest) and x.frame is not None:
        columns = as_list(x.frame)
        parts = RList([*columns.items, *parts.items], [*x.frame.names, *(parts.names or ())])
    return subscripts.member(parts, name)
