"""`lm` and `glm`, and the `Fit` that users hold."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Never

import numpy as np
import pandas as pd

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.updating import updated, with_offset
from nbreg.errors import NbregError, a_kind, one_of
from nbreg.estimate.irls import Generalised
from nbreg.language import limits
from nbreg.model import families, prediction, statistics
from nbreg.model.fitting import Model, estimate
from nbreg.model.jobs import job
from nbreg.model.keywords import refuse_unknown
from nbreg.model.pickling import Storable
from nbreg.model.profiles import profiled_intervals
from nbreg.model.spec import DEFAULT_TOL, Spec, expression
from nbreg.model.testing import Test, overall_test
from nbreg.report.table import Table

if TYPE_CHECKING:
    from nbreg.present.summary import Summary

TIDY = pd.Index(["estimate", "se", "t", "p", "lower", "upper"])
_UNSET = {"vcov": "iid", "tol": DEFAULT_TOL}  # and None for the other options
_BY_ROW = pd.Index(["fitted", "resid", "std_resid", "leverage", "cooks_d"])


@lru_cache(maxsize=32)
def _index_of(names: tuple[str, ...]) -> pd.Index:
    """To make an Index takes a tenth as long as a small fit. To copy one is quick."""
    return pd.Index(names, dtype=object, tupleize_cols=False)


def labelled(names: Iterable[str]) -> pd.Index:
    """With memory of its own, since people rename by assigning to `.values`."""
    return _index_of(tuple(names)).repeat(1)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Storable):
    """A fitted model. It never changes: each table that it gives is a new one.

    >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
    >>> print(round(fit.coef["educ"], 4), round(fit.se["educ"], 4), fit.nobs)
    0.5414 0.0532 526
    """

    model: Model  # the arrays behind it, for nbreg's own use

    @property
    def _names(self) -> pd.Index:
        design = self.model.design
        return labelled([design.names[at] for at in design.shown.tolist()])

    def _by_term(self, values: np.ndarray, name: str) -> pd.Series[float]:
        return pd.Series(values[self.model.design.shown], self._names, name=name, copy=False)

    def _by_row(self, values: np.ndarray, name: str) -> pd.Series[float]:
        return pd.Series(values, self.model.sample.index.view(), name=name, copy=True)

    @property
    def formula(self) -> str:
        return self.model.spec.formula.text

    @property
    def coef(self) -> pd.Series[float]:
        return self._by_term(self.model.coef, "estimate")

    @property
    def se(self) -> pd.Series[float]:
        return self._by_term(self.model.se, "se")

    @property
    def t(self) -> pd.Series[float]:
        """Each estimate over its standard error: z, where the dispersion is known."""
        with np.errstate(all="ignore"):
            return self._by_term(self.model.coef / self.model.se, "t")

    @property
    def p(self) -> pd.Series[float]:
        return self._by_term(self.model.tidy()[TIDY.get_loc("p")], "p")

    @property
    @job
    def vcov(self) -> pd.DataFrame:
        shown = self.model.design.shown
        matrix = self.model.covariance.matrix[np.ix_(shown, shown)]
        return pd.DataFrame(matrix, self._names, self._names)

    @property
    @job
    def X(self) -> pd.DataFrame:
        x = self.model.x
        limits.require_within(x.rows * x.width, limits.DENSE_CELLS, "cells in X", "Fit fewer rows.")
        index = self.model.sample.index.view()
        return pd.DataFrame(x.dense(), index, labelled(self.model.design.names), copy=False)

    @property
    def y(self) -> pd.Series[float]:
        return self._by_row(self.model.y, self.model.spec.formula.response.text)

    @property
    def fitted(self) -> pd.Series[float]:
        return self._by_row(self.model.fitted, "fitted")

    @property
    def resid(self) -> pd.Series[float]:
        return self._by_row(self.model.resid, "resid")

    @property
    def weights(self) -> pd.Series[float]:
        """All ones for an unweighted fit."""
        sample = self.model.sample
        return self._by_row(
            np.ones(len(sample)) if sample.weights is None else sample.weights, "weights"
        )

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row that counts, numbered from 0, in a column for each way."""
        sample = self.model.sample
        codes = {cluster.text: sample.codes(cluster) for cluster in self.model.spec.vcov.clusters}
        return pd.DataFrame(codes, sample.counted_index.view())

    @property
    def nobs(self) -> int:
        return self.model.result.nobs

    @property
    def df_resid(self) -> int:
        return self.model.result.df_resid

    @property
    def deviance(self) -> float:
        """For least squares, the residual sum of squares."""
        return self.model.result.deviance

    @property
    def null_deviance(self) -> float:
        """That of the intercept and the offset alone. NaN for least squares."""
        result = self.model.result
        return result.null_deviance if isinstance(result, Generalised) else np.nan

    @property
    def dispersion(self) -> float:
        """The error variance; 1 for logit, probit and Poisson."""
        return self.model.result.dispersion

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df_resid) if self.df_resid else np.nan

    @property
    def r2(self) -> float:
        """McFadden's for a `glm`."""
        return self.model.result.r2

    @property
    def adj_r2(self) -> float:
        """NaN for a `glm`."""
        return self.model.result.adj_r2

    @property
    def within_r2(self) -> float:
        """NaN without fixed effects."""
        return self.model.result.within_r2

    def _require_likelihood(self) -> None:
        instead = "Compare nested fits with `anova`." if self.model.supports("deviance") else ""
        self.model.require("likelihood", "The likelihood, and so AIC and BIC,", instead)

    @property
    def loglik(self) -> float:
        self._require_likelihood()
        return self.model.result.loglik

    @property
    def aic(self) -> float:
        self._require_likelihood()
        return self.model.result.information_criterion(2)

    @property
    def bic(self) -> float:
        self._require_likelihood()
        return self.model.result.information_criterion(math.log(self.nobs))

    @property
    def f_test(self) -> Test:
        """The test of all slopes: F, or for logit, probit and Poisson, χ²."""
        return overall_test(self.model)

    @property
    def notes(self) -> list[str]:
        from nbreg.present.notes import notes

        return notes(self.model)

    def residuals(self, kind: str = "response") -> pd.Series[float]:
        """Residuals of a `kind`: "response" (as `resid`), "pearson", "deviance" or "working".

        >>> fit = nbreg.glm("inlf ~ educ", nbreg.dataset("mroz"), "logit")
        >>> round(float((fit.residuals("deviance") ** 2).sum()), 1), round(fit.deviance, 1)
        (1002.7, 1002.7)
        """
        return self._by_row(self.model.residuals(kind), "resid")

    def tidy(self, level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """One row per term. `exponentiate` gives odds or rate ratios, and their limits.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).tidy().columns.tolist()
        ['estimate', 'se', 't', 'p', 'lower', 'upper']
        """
        values = self.model.tidy(level).T[self.model.design.shown]
        table = pd.DataFrame(values, self._names, TIDY.view(), copy=False)
        return _as_ratios(table, self.model) if exponentiate else table

    @job
    def confint(self, level: float = 0.95, method: str = "wald") -> pd.DataFrame:
        """Confidence intervals of the coefficients. A `glm` also has `method="profile"`.

        >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
        >>> fit.confint(0.9).loc["educ"].round(3).tolist()
        [0.454, 0.629]
        """
        if one_of("method", method, ["wald", "profile"]) == "wald":
            return self.tidy(level)[["lower", "upper"]]
        ends = profiled_intervals(self.model, level)
        return pd.DataFrame(ends[self.model.design.shown], self._names, ["lower", "upper"])

    @job
    def glance(self) -> pd.DataFrame:
        """One row for the model. What is not defined for it is NaN.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).glance()["r2"].round(4).tolist()
        [0.1648]
        """
        names = ["nobs", "df_resid", "sigma", "r2", "adj_r2", "within_r2"]
        row = {name: getattr(self, name) for name in names}
        test = self.f_test
        row |= {"statistic": test.statistic, "p": test.p}
        for name in ("loglik", "aic", "bic"):
            row[name] = getattr(self, name) if self.model.supports("likelihood") else np.nan
        row["vcov"] = self.model.spec.vcov.text
        if self.model.supports("deviance"):
            row |= {"deviance": self.deviance, "null_deviance": self.null_deviance}
        return pd.DataFrame([row])

    @job
    def augment(self) -> pd.DataFrame:
        """One row per observation. A row of weight zero has no influence.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).augment().columns.tolist()
        ['fitted', 'resid', 'std_resid', 'leverage', 'cooks_d']
        """
        model, sample = self.model, self.model.sample
        columns = {"fitted": model.fitted, "resid": model.resid}
        for name, values in statistics.influence(model).items():
            columns[name] = values
            if sample.counted is not None:
                columns[name] = np.full(len(sample), np.nan if name == "std_resid" else 0.0)
                columns[name][sample.counted] = values
        values = np.array(list(columns.values())).T
        return pd.DataFrame(values, sample.index.view(), _BY_ROW.view(), copy=False)

    @job
    def predict(
        self,
        newdata: Any = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        scale: str = "response",
    ) -> pd.Series[float] | pd.DataFrame:
        """Predictions. `interval` "confidence" or "prediction" gives `fit`, `lower` and `upper`.

        For a `glm` they are probabilities or expected counts, unless `scale` is "link".

        >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
        >>> fit.predict({"educ": [12, 16]}).round(2).tolist()
        [5.59, 7.76]
        """
        return prediction.predict(self.model, newdata, interval, level, weights, scale)

    def summary(self) -> Summary:
        """The fit as R's `summary` prints it.

        >>> str(nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).summary()).splitlines()[-1]
        'F-statistic: 103.4 on 1 and 524 DF,  p-value: < 2.2e-16'
        """
        from nbreg.present.summary import Summary

        return Summary(self.model)

    def update(self, formula: Any = None, **options: Any) -> Fit:
        """A new fit with changes to the formula, to `data`, or to any option of `lm` or `glm`.

        >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
        >>> fit.update("log(.) ~ . + exper", vcov="HC1").formula
        'log(wage) ~ educ + exper'
        """
        return Fit(estimate(*updated_spec(self.model, formula, options)))

    @cached_property
    @job
    def _table(self) -> Table:
        from nbreg.present.display import fit_table

        return fit_table(self.model)

    def __repr__(self) -> str:
        return repr(self._table)

    def _repr_html_(self) -> str:
        return self._table._repr_html_()

    def _repr_latex_(self) -> str:
        return self._table._repr_latex_()


def _as_ratios(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    """As in broom, the standard errors and tests stay those of the coefficients."""
    family = model.spec.family
    if family is not None and not family.ratio:
        raise NbregError(
            f"The exponential of a {family.text} coefficient is no odds or rate ratio."
            " Use `margins`, or fit a logit."
        )
    ratios = ["estimate", "lower", "upper"]
    with np.errstate(over="ignore"):
        table[ratios] = np.exp(table[ratios])
    return table


def updated_spec(model: Model, formula: object, options: Mapping[str, Any]) -> tuple[Spec, Frame]:
    """What `update` fits. `.` in `formula` is the old side, and `options` may hold `data`."""
    spec, frame = model.spec, model.sample.frame
    if formula is not None:
        changed = updated(spec.formula, expression(formula, "formula"), frame)
        spec = replace(spec, formula=with_offset(changed, spec.offset))
    if "data" in options:
        frame = prediction.other_frame(model, options["data"])
    return spec.with_options(frame, {name: options[name] for name in options if name != "data"})


def _fit(formula: object, data: object, **options: object) -> Fit:
    spec = Spec.of(Formula.of(expression(formula, "formula")))
    given = {name: option for name, option in options.items() if option is not _UNSET.get(name)}
    return Fit(estimate(*spec.with_options(Frame.of(data), given)))


def lm(
    formula: str,
    data: Any,
    weights: Any = None,
    subset: Any = None,
    vcov: str = "iid",
    tol: float = DEFAULT_TOL,
    errors: str | None = None,
    **unknown: Never,
) -> Fit:
    """Fit a linear model, as R's `lm` does.

    `data` is a pandas or Polars frame, an Arrow table or a dict of arrays. `weights` (inverse
    variances) and `subset` are R expressions or arrays; `weights` may also be `fgls("log")`,
    `fgls("abs")` or `group_variance(g)`. `vcov` is "iid", "HC0" to "HC3", "~g", "~g + h",
    "NW(lag)" or "bootstrap(reps)". `errors` is "ar1()" or "random(g)", for GLS.

    >>> wage1 = nbreg.dataset("wage1")
    >>> fit = nbreg.lm("log(wage) ~ educ + I(exper^2)", wage1, subset="female == 1", vcov="HC1")
    >>> fit.coef.index.tolist(), fit.nobs
    (['(Intercept)', 'educ', 'I(exper^2)'], 252)
    """
    refuse_unknown("lm", unknown)
    return _fit(formula, data, weights=weights, subset=subset, vcov=vcov, tol=tol, errors=errors)


def glm(
    formula: str,
    data: Any,
    family: str | None = None,
    weights: Any = None,
    subset: Any = None,
    vcov: str = "iid",
    tol: float = DEFAULT_TOL,
    **unknown: Never,
) -> Fit:
    """Fit a generalised linear model, as R's `glm` does.

    `family` is "logit", "probit", "poisson", "quasibinomial" or "quasipoisson". A binary response
    is 0/1, logical, two levels, a share with its trials as `weights`, or `cbind(yes, no)`. An
    offset goes in the formula: `offset(log(exposure))`. The rest is as for `lm`.

    >>> fit = nbreg.glm("inlf ~ educ + kidslt6", nbreg.dataset("mroz"), "probit")
    >>> fit.predict({"educ": [12, 16], "kidslt6": [0, 0]}).round(2).tolist()
    [0.61, 0.79]
    """
    refuse_unknown("glm", unknown)
    if family is None or (isinstance(family, str) and not family.strip()):
        raise NbregError(f"`glm` needs a `family`. {families.CHOOSE}")
    return _fit(formula, data, family=family, weights=weights, subset=subset, vcov=vcov, tol=tol)


def model_of(fit: object) -> Model:
    """The check at the door of every function that takes a fit."""
    if not isinstance(fit, Fit):
        raise NbregError(f"A fitted model is needed here, not {a_kind(fit)}. Make one with `lm`.")
    return fit.model
