"""`lm`, and the `Fit` that users hold."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.design.updating import updated
from nbreg.errors import NbregError, a_kind
from nbreg.language import limits
from nbreg.model import display, prediction, statistics
from nbreg.model.fitting import Model, estimate
from nbreg.model.notes import notes
from nbreg.model.spec import DEFAULT_TOL, Spec, expression
from nbreg.model.summary import Summary
from nbreg.model.testing import Test, overall_f
from nbreg.report.table import Table

_BY_ROW = pd.Index(["fitted", "resid", "std_resid", "leverage", "cooks_d"])


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted linear model. It never changes: each table that it gives is a new one.

    >>> fit = nbreg.lm("wage ~ educ", nbreg.dataset("wage1"))
    >>> print(round(fit.coef["educ"], 4), round(fit.se["educ"], 4), fit.nobs)
    0.5414 0.0532 526
    """

    model: Model  # the arrays behind it, for nbreg's own use

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.model.design.names, dtype=object)

    def _by_term(self, values: np.ndarray, name: str) -> pd.Series[float]:
        return pd.Series(values, self._names.view(), name=name, copy=True)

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
        return self._by_term(
            statistics.t_and_p(self.model.coef, self.model.se, self.model.covariance.df)[0], "t"
        )

    @property
    def p(self) -> pd.Series[float]:
        return self._by_term(
            statistics.t_and_p(self.model.coef, self.model.se, self.model.covariance.df)[1], "p"
        )

    @property
    def vcov(self) -> pd.DataFrame:
        regression = self.model.regression
        values = self.model.covariance.of(regression.solution.root)
        values[~regression.kept] = values[:, ~regression.kept] = np.nan
        return pd.DataFrame(values, self._names.view(), self._names.view())

    @property
    def X(self) -> pd.DataFrame:
        sample, design = self.model.sample, self.model.design
        limits.require_within(
            len(sample) * design.width, limits.DENSE_CELLS, "cells in X", "Fit fewer rows."
        )
        values = design.matrix(sample.values, len(sample)).dense()
        return pd.DataFrame(values, sample.index.view(), self._names.view(), copy=False)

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
        """The cluster of each row that counts, numbered from 0, with a column for each way of clustering."""
        sample = self.model.sample
        codes = {cluster.text: sample.codes(cluster) for cluster in self.model.spec.vcov.clusters}
        return pd.DataFrame(codes, sample.counted_index.view())

    @property
    def nobs(self) -> int:
        return self.model.regression.nobs

    @property
    def df_resid(self) -> int:
        return self.model.regression.df_resid

    @property
    def sigma(self) -> float:
        return math.sqrt(self.model.regression.variance)

    @property
    def r2(self) -> float:
        return self.model.regression.r2

    @property
    def adj_r2(self) -> float:
        return statistics.adjusted_r2(self.model)

    @property
    def within_r2(self) -> float:
        """NaN without fixed effects."""
        return statistics.within_r2(self.model)

    @property
    def loglik(self) -> float:
        return statistics.log_likelihood(self.model)

    @property
    def aic(self) -> float:
        return statistics.information_criterion(self.model, 2)

    @property
    def bic(self) -> float:
        return statistics.information_criterion(self.model, math.log(self.nobs))

    @property
    def f_test(self) -> Test:
        return overall_f(self.model)

    @property
    def notes(self) -> list[str]:
        return notes(self.model)

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """One row per term.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).tidy().columns.tolist()
        ['estimate', 'se', 't', 'p', 'lower', 'upper']
        """
        lines = statistics.inference(
            self.model.coef, self.model.se, self.model.covariance.df, level
        )
        return pd.DataFrame(lines.T, self._names.view(), statistics.TIDY.view(), copy=False)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals of the coefficients.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).confint(0.9).loc["educ"].round(3).tolist()
        [0.454, 0.629]
        """
        return self.tidy(level)[["lower", "upper"]]

    def glance(self) -> pd.DataFrame:
        """One row for the model. What is not defined for it is NaN.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).glance()["r2"].round(4).tolist()
        [0.1648]
        """
        test, has_likelihood = self.f_test, not self.model.regression.first_stages
        row = {
            name: getattr(self, name)
            for name in ("nobs", "df_resid", "sigma", "r2", "adj_r2", "within_r2")
        }
        row |= {"statistic": test.statistic, "p": test.p}
        row |= {
            name: getattr(self, name) if has_likelihood else np.nan
            for name in ("loglik", "aic", "bic")
        }
        return pd.DataFrame([row | {"vcov": self.model.spec.vcov.text}])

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
        return pd.DataFrame(
            np.array(list(columns.values())).T, sample.index.view(), _BY_ROW.view(), copy=False
        )

    def predict(
        self,
        newdata: Any = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
    ) -> pd.Series[float] | pd.DataFrame:
        """Predictions; with `interval` "confidence" or "prediction", the columns `fit`, `lower` and `upper`.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).predict({"educ": [12, 16]}).round(2).tolist()
        [5.59, 7.76]
        """
        return prediction.predict(self.model, newdata, interval, level, weights)

    def summary(self) -> Summary:
        """The fit as R's `summary` prints it.

        >>> str(nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).summary()).splitlines()[-1]
        'F-statistic: 103.4 on 1 and 524 DF,  p-value: < 2.2e-16'
        """
        return Summary(self.model)

    def update(self, formula: Any = None, **options: Any) -> Fit:
        """A new fit with changes to the formula, `data`, `weights`, `subset`, `vcov` or `tol`.

        >>> nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).update("log(.) ~ . + exper", vcov="HC1").formula
        'log(wage) ~ educ + exper'
        """
        spec, frame = self.model.spec, self.model.sample.frame
        if formula is not None:
            spec = replace(
                spec, formula=updated(spec.formula, expression(formula, "formula"), frame)
            )
        if "data" in options:
            new = Frame.of(options.pop("data"))
            frame = replace(new, outside={**prediction.constants(self.model), **new.outside})
        return Fit(estimate(*spec.with_options(frame, options)))

    @cached_property
    def _table(self) -> Table:
        return display.fit_table(self.model)

    def __repr__(self) -> str:
        return repr(self._table)

    def _repr_html_(self) -> str:
        return self._table._repr_html_()


def lm(
    formula: str,
    data: Any,
    weights: Any = None,
    subset: Any = None,
    vcov: str = "iid",
    tol: float = DEFAULT_TOL,
) -> Fit:
    """Fit a linear model, as R's `lm` does.

    `data` is a pandas or Polars frame, an Arrow table or a dict of arrays. `weights` (inverse variances) and
    `subset` are R expressions or arrays; `weights` may also be `fgls("log")`, `fgls("abs")` or
    `group_variance(g)`. `vcov` is "iid", "HC0" to "HC3", "~g", "~g + h" or "NW(lag)".

    >>> fit = nbreg.lm("log(wage) ~ educ + I(exper^2)", nbreg.dataset("wage1"), subset="female == 1", vcov="HC1")
    >>> fit.coef.index.tolist(), fit.nobs
    (['(Intercept)', 'educ', 'I(exper^2)'], 252)
    """
    spec = Spec(Formula.of(expression(formula, "formula")))
    options = {"weights": weights, "subset": subset, "vcov": vcov, "tol": tol}
    return Fit(estimate(*spec.with_options(Frame.of(data), options)))


def model_of(fit: object) -> Model:
    """The check at the door of every function that takes a fit."""
    if not isinstance(fit, Fit):
        raise NbregError(f"A fitted model is needed here, not {a_kind(fit)}. Make one with `lm`.")
    return fit.model
