"""The result of a statistical test, and the F tests that every fit carries."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nbreg.estimate.covariance import Covariance
from nbreg.estimate.distributions import chi_squared_above, f_above
from nbreg.estimate.regression import Regression
from nbreg.model.fitting import Model
from nbreg.report import numbers
from nbreg.report.table import Table

ALPHA = 0.05
WEAK_INSTRUMENTS = 10  # Staiger and Stock's rule of thumb for the first-stage F


@dataclass(frozen=True)
class Claim:
    """What a test is about. `otherwise` completes "There is evidence that ..."."""

    name: str
    null: str
    otherwise: str


@dataclass(frozen=True, repr=False)
class Test:
    """A test's `statistic`, `df` and `p`. It displays its null hypothesis and a reading.

    >>> test = nbreg.lm("wage ~ educ", nbreg.dataset("wage1")).f_test
    >>> round(test.statistic, 1), test.df
    (103.4, (1, 524))
    """

    __test__ = False  # pytest would collect it from a user's test module

    claim: Claim
    symbol: str
    statistic: float
    df: tuple[int, int] | int | None
    p: float
    note: str = ""
    estimate: float | None = None
    se: float | None = None
    t: float | None = None

    @classmethod
    def chi_squared(cls, claim: Claim, statistic: float, df: int, note: str = "") -> Test:
        return cls(claim, "χ²", statistic, df, chi_squared_above(statistic, df), note)

    @classmethod
    def f(
        cls, claim: Claim, statistic: float, restrictions: int, model: Model, covariance: Covariance
    ) -> Test:
        note = f"Standard errors: {model.spec.vcov.label}."
        if math.isnan(statistic):
            note = _why_undefined(restrictions, model, covariance)
        p = f_above(statistic, restrictions, covariance.df)
        return cls(claim, "F", statistic, (restrictions, covariance.df), p, note)

    @property
    def null(self) -> str:
        return self.claim.null

    @property
    def distribution(self) -> str:
        degrees = self.df if isinstance(self.df, tuple) else [self.df]
        return self.symbol if self.df is None else f"{self.symbol}({', '.join(map(str, degrees))})"

    @property
    def reading(self) -> str:
        if math.isnan(self.p):
            return "The test is not defined here."
        if self.p < ALPHA:
            return f"At the {ALPHA:.0%} level the null is rejected: there is evidence that {self.claim.otherwise}."
        return f"At the {ALPHA:.0%} level the null is not rejected: these data don't show that {self.claim.otherwise}."

    def _table(self) -> Table:
        given = {
            "Estimate": self.estimate,
            "SE": self.se,
            "t": self.t,
            self.distribution: self.statistic,
        }
        facts = [
            (label, numbers.significant(value))
            for label, value in given.items()
            if value is not None
        ]
        return Table(
            title=self.claim.name,
            subtitle=f"Null hypothesis: {self.null}.",
            facts=[*facts, ("p", numbers.p_value(self.p))],
            notes=[self.reading, *filter(None, [self.note])],
        )

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table().to_html()


def _why_undefined(restrictions: int, model: Model, covariance: Covariance) -> str:
    if not restrictions:
        return "There are no slopes to test."
    if covariance.clusters and restrictions > covariance.df:
        return (
            f"There are too few clusters: {min(covariance.clusters)} can test at most {covariance.df} restrictions"
            f" at once, and this test has {restrictions}. Test fewer, or cluster more finely."
        )
    if not covariance.df or model.regression.perfect:
        return "No residual variation is left to test against. Use more rows or fewer terms."
    return "The estimated covariance of these coefficients is singular. Test fewer, or use another `vcov`."


def trailing_f(claim: Claim, model: Model, regression: Regression, after: int) -> Test:
    """The test that every coefficient of `regression` beyond the first `after` columns is zero."""
    covariance = (
        model.covariance if regression is model.regression else model.covariance_of(regression)
    )
    start = int(regression.kept[:after].sum())
    statistic = covariance.f_of_effects(regression.solution.factors.effects, slice(start, None))
    return Test.f(claim, statistic, regression.rank - start, model, covariance)


def overall_f(model: Model) -> Test:
    subject = "slope" if model.regression.has_constant else "coefficient"
    claim = Claim(
        "Overall F test", f"every {subject} is zero", "some regressor is related to the response"
    )
    return trailing_f(claim, model, model.regression, int(model.design.intercept))


def first_stage_tests(model: Model) -> dict[str, Test]:
    """By endogenous regressor."""
    stages = model.regression.first_stages
    exogenous = model.design.width - len(stages)
    claim = Claim("First-stage F test", "the instruments don't predict the regressor", "they do")
    names = model.design.names[exogenous:]
    return {
        name: trailing_f(claim, model, stage, exogenous)
        for name, stage in zip(names, stages, strict=True)
    }


def is_weak(test: Test) -> bool:
    return bool(np.less(test.statistic, WEAK_INSTRUMENTS))
