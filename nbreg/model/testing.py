"""The result of a statistical test, and the tests that every fit carries."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nbreg.errors import count
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.distributions import chi_squared_above, f_above
from nbreg.estimate.irls import Generalised
from nbreg.estimate.result import Result
from nbreg.model.fitting import Model
from nbreg.report import numbers
from nbreg.report.table import Table

ALPHA = 0.05
WEAK_INSTRUMENTS = 10  # Staiger and Stock's rule of thumb for the first-stage F


@dataclass(frozen=True)
class Claim:
    """What a test is about. `otherwise` follows "there is evidence that" or "don't show that"."""

    name: str
    null: str
    otherwise: str
    if_rejected: str = ""  # a further sentence, for that outcome alone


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
    def f(cls, claim: Claim, statistic: float, df: tuple[int, int], note: str = "") -> Test:
        return cls(claim, "F", statistic, df, f_above(statistic, *df), note)

    @classmethod
    def wald(
        cls, claim: Claim, f: float, restrictions: int, model: Model, covariance: Covariance
    ) -> Test:
        """An F test, or χ² = restrictions × F where the reference distribution is normal."""
        note = f"Standard errors: {model.spec.vcov.label}."
        if math.isnan(f):
            note = _why_undefined(restrictions, model, covariance)
        if covariance.reference.is_normal:
            return cls.chi_squared(claim, restrictions * f, restrictions, note)
        return cls.f(claim, f, (restrictions, int(covariance.reference.df)), note)

    @property
    def null(self) -> str:
        return self.claim.null

    @property
    def distribution(self) -> str:
        if self.df is None:
            return self.symbol
        degrees = self.df if isinstance(self.df, tuple) else [self.df]
        return f"{self.symbol}({', '.join(map(str, degrees))})"

    @property
    def reading(self) -> str:
        if math.isnan(self.p):
            return "The test is not defined here."
        start = f"At the {ALPHA:.0%} level the null is"
        if self.p >= ALPHA:
            return f"{start} not rejected: these data don't show that {self.claim.otherwise}."
        evidence = f"{start} rejected: there is evidence that {self.claim.otherwise}."
        return f"{evidence} {self.claim.if_rejected}".rstrip()

    def _table(self) -> Table:
        given = {
            "Estimate": self.estimate,
            "SE": self.se,
            "z" if self.symbol == "χ²" else "t": self.t,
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
            notes=[self.reading, self.note] if self.note else [self.reading],
        )

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()

    def _repr_latex_(self) -> str:
        return self._table()._repr_latex_()


def _why_undefined(restrictions: int, model: Model, covariance: Covariance) -> str:
    if not restrictions:
        return "There are no slopes to test."
    clusters = min(covariance.clusters, default=math.inf)
    if restrictions >= clusters:
        return (
            f"There are too few clusters: {clusters} can test at most"
            f" {count(int(clusters) - 1, 'restriction')} at once, and this test has {restrictions}."
            " Test fewer, or cluster more finely."
        )
    if not covariance.reference.df or model.result.perfect:
        return "No residual variation is left to test against. Use more rows or fewer terms."
    return (
        "The estimated covariance of these coefficients is singular."
        " Test fewer, or use another `vcov`."
    )


def trailing_test(claim: Claim, model: Model, result: Result, after: int) -> Test:
    """Wald's test that every coefficient of `result` beyond the first `after` columns is zero."""
    covariance = model.covariance if result is model.result else model.covariance_of(result)
    statistic = covariance.sequential_f(slice(after, None))
    return Test.wald(claim, statistic, int(result.kept[after:].sum()), model, covariance)


def deviance_test(claim: Claim, drop: float, df: int, largest: Result) -> Test:
    """For a fall in deviance: the likelihood ratio, or an F where the dispersion is estimated."""
    if not largest.estimates_dispersion:
        return Test.chi_squared(claim, max(drop, 0.0), df)
    statistic = max(drop, 0.0) / df / largest.dispersion if largest.dispersion else np.nan
    return Test.f(claim, statistic, (df, largest.df_resid))


def overall_test(model: Model) -> Test:
    result = model.result
    subject = "slope" if result.has_constant else "coefficient"
    null = f"every {subject} is zero"
    otherwise = "some regressor is related to the response"
    slopes = int(result.kept[int(model.design.intercept) :].sum())
    # Beside absorbed effects, the likelihood ratio would cost a second fit.
    by_deviance = model.spec.vcov.kind == "iid" and slopes and not result.absorber
    if isinstance(result, Generalised) and by_deviance:
        name = "Overall F test" if result.estimates_dispersion else "Overall likelihood-ratio test"
        drop = result.null_deviance - result.deviance
        return deviance_test(Claim(name, null, otherwise), drop, slopes, result)
    name = "Overall Wald test" if model.reference.is_normal else "Overall F test"
    return trailing_test(Claim(name, null, otherwise), model, result, int(model.design.intercept))


def first_stage_tests(model: Model) -> dict[str, Test]:
    """By endogenous regressor."""
    stages = model.result.first_stages
    exogenous = model.design.width - len(stages)
    claim = Claim(
        "First-stage F test",
        "the instruments don't predict the regressor",
        "the instruments predict the regressor",
    )
    return {
        name: trailing_test(claim, model, stage, exogenous)
        for name, stage in zip(model.design.names[exogenous:], stages, strict=True)
    }


def cragg_donald(model: Model) -> float:
    """The classical first-stage F of the worst-predicted mixture of the endogenous regressors."""
    stages = model.result.first_stages
    exogenous = int(stages[0].kept[: model.design.width - len(stages)].sum())
    explained = np.column_stack([stage.rotated_coef[exogenous:] for stage in stages])
    resid = np.column_stack([stage.residuals("pearson") for stage in stages])
    # The residuals' covariance may be singular, so the smallest ratio of explained to unexplained
    # is found as one over the largest of the reverse.
    triangle = np.linalg.qr(explained).R
    whitened = np.linalg.solve(triangle.T, resid.T)
    largest = np.linalg.eigvalsh(whitened @ whitened.T)[-1]
    with np.errstate(all="ignore"):
        return float(stages[0].df_resid / len(explained) / largest)


def is_weak(statistic: float) -> bool:
    return statistic < WEAK_INSTRUMENTS
