"""Linear functions of a fit's coefficients, with tests that allow for their number."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.errors import NbregError
from nbreg.estimate.distributions import Reference, studentised_range_above
from nbreg.estimate.families import Binomial
from nbreg.language.syntax import Call, Name
from nbreg.model.fit import Fit
from nbreg.model.prediction import Aliases
from nbreg.r.base.grouping import Grouping
from nbreg.r.stats.htest.planning import Adjustment, adjusted
from nbreg.r.stats.models.aov import range_quantile_above
from nbreg.r.stats.probability import Distribution
from nbreg.runtime.frames import RFrame
from nbreg.runtime.values import Vector

Adjust: TypeAlias = Literal[Adjustment, "tukey", "sidak", "scheffe"]
Curve: TypeAlias = Callable[[np.ndarray], np.ndarray]

_VAST_DF = 10**9  # stands for infinity
_BASES = {"log": math.e, "log10": 10, "log2": 2}


@dataclass(frozen=True)
class Scale:
    """The link, or the response's transformation. Without an `inverse` there is no way back."""

    name: str
    title: str = "response"  # of a mean that is transformed back
    inverse: Curve | None = None
    slope: Curve | None = None

    @property
    def of_ratios(self) -> Scale | None:
        """That of differences on this scale, where they are logarithms of ratios."""
        if self.name == "logit":
            return Scale("log odds ratio", "odds.ratio", np.exp, np.exp)
        return Scale(self.name, "ratio", self.inverse, self.slope) if self.name in _BASES else None


def scale_of(fit: Fit) -> Scale | None:
    model = fit.model
    response = model.spec.formula.response
    if not model.is_linear:
        link = model.result.link
        title = "prob" if isinstance(model.spec.family, Binomial) else "rate"
        return Scale(link.name, title, link.mean, lambda eta: link.slope(eta, link.mean(eta)))
    if isinstance(response, Name):
        return None
    name = function_name(response)
    is_simple = isinstance(response, Call) and [type(a.value) for a in response.arguments] == [Name]
    if is_simple and name in _BASES:
        rate = math.log(_BASES[name])
        return Scale(
            name, "response", lambda x: np.exp(rate * x), lambda x: rate * np.exp(rate * x)
        )
    if is_simple and name == "sqrt":
        return Scale(name, "response", lambda x: np.maximum(x, 0) ** 2, lambda x: 2 * abs(x))
    return Scale(response.text)


@dataclass(frozen=True)
class Estimates:
    fit: Fit
    keys: RFrame  # a row for each estimate, which says what it is of
    by: tuple[str, ...]  # the keys that divide them into families
    rows: np.ndarray  # the weights on the coefficients, and a constant in a last column
    title: str
    averaged: tuple[str, ...]
    held: tuple[str, ...]  # such as "wt = 3.217"
    scale: Scale | None
    are_slopes: bool
    term: str = ""  # for contrasts, the variables whose means they compare
    are_pairs: bool = False
    # How they are shown.
    on_response: bool = False
    level: float = 0.95
    adjust: Adjust = "none"
    infer: tuple[bool, bool] = (True, False)  # intervals, and tests

    @property
    def reference(self) -> Reference:
        model = self.fit.model
        return model.reference if model.is_linear else Reference(math.inf)

    @property
    def shown_scale(self) -> Scale | None:
        """The one from which they are transformed back, if they are."""
        return self.scale if self.on_response and self.scale and self.scale.inverse else None

    @property
    def families(self) -> list[np.ndarray]:
        keys = [self.keys.column(name) for name in self.by]
        return Grouping.of(keys, len(self.keys), sort=False).rows

    @property
    def method(self) -> Adjust:
        """Tukey's holds for all the pairs of some means, and for nothing else."""
        return "sidak" if self.adjust == "tukey" and not self.are_pairs else self.adjust

    def values_and_errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Both are missing where the value would depend on an aliased coefficient."""
        model = self.fit.model
        weights, constant = self.rows[:, :-1], self.rows[:, -1]
        values = weights @ np.nan_to_num(model.coef) + constant
        errors = model.covariance.standard_errors(weights * model.result.kept)
        if model.result.kept.all():
            return values, errors
        aliases = Aliases.of(model)
        gap = aliases.mixture - np.nan_to_num(aliases.regression.coef)
        unknown = np.abs(weights @ gap) > 1e-6 * (1 + np.abs(weights) @ np.abs(gap))
        return np.where(unknown, np.nan, values), np.where(unknown, np.nan, errors)

    def _rank(self, family: np.ndarray) -> int:
        if self.term and not self.are_pairs:
            raise NbregError('nbreg has Scheffé\'s method for means and pairs. Use "sidak".')
        return int(np.linalg.matrix_rank(self.rows[family, :-1]))

    def _range(self, pairs: int) -> tuple[int, int]:
        """The number of means that have so many pairs, and the degrees of freedom."""
        means = (1 + math.sqrt(1 + 8 * pairs)) / 2
        if means % 1 or self.reference.df < 2:
            raise NbregError("Tukey's method doesn't suit these pairs. Write `adjust = \"sidak\"`.")
        return int(means), int(min(self.reference.df, _VAST_DF))

    def _f(self, rank: int) -> Distribution:
        return Distribution("f", rank, min(self.reference.df, _VAST_DF))

    def critical(self, family: np.ndarray) -> float:
        """The half-width, in standard errors, at which all of a family's intervals hold."""
        size, level = len(family), self.level
        alone = self.reference.critical(level)
        if size == 1 or self.method == "none":
            return alone
        if self.method == "tukey":
            return range_quantile_above(1 - level, *self._range(size)) / math.sqrt(2)
        if self.method == "scheffe":
            rank = self._rank(family)
            return math.sqrt(rank * self._f(rank).ppf(level))
        each = level ** (1 / size) if self.method == "sidak" else 1 - (1 - level) / size
        return self.reference.critical(each)

    def p_values(self, family: np.ndarray, statistics: np.ndarray) -> np.ndarray:
        size, method = len(family), self.method
        alone = self.reference.two_sided(statistics)
        if size == 1:
            return alone
        if method == "tukey":
            return studentised_range_above(math.sqrt(2) * np.abs(statistics), *self._range(size))
        if method == "scheffe":
            rank = self._rank(family)
            return np.asarray(self._f(rank).sf(statistics**2 / rank))
        if method == "sidak":  # 1 − (1 − p)^size
            return np.asarray(-np.expm1(size * np.log1p(-alone)))
        return adjusted(Vector(alone), method).floats

    def columns(self) -> dict[str, np.ndarray]:
        """Under emmeans' names."""
        values, errors = self.values_and_errors()
        known = ~np.isnan(values)
        families = [rows[known[rows]] for rows in self.families if known[rows].any()]
        scale = self.shown_scale
        back = scale.inverse if scale and scale.inverse else np.asarray
        found = {
            scale.title if scale else self.title: back(values),
            "SE": errors * scale.slope(values) if scale and scale.slope else errors,
            "df": np.where(known, float(self.reference.df), np.nan),
        }
        widths, p = np.full((2, len(values)), np.nan)
        with np.errstate(all="ignore"):
            statistics = values / errors
            for rows in families:
                widths[rows] = self.critical(rows) * errors[rows] if self.infer[0] else np.nan
                p[rows] = self.p_values(rows, statistics[rows]) if self.infer[1] else np.nan
        if self.infer[0]:
            is_normal = self.reference.is_normal
            lower, upper = ("asymp.LCL", "asymp.UCL") if is_normal else ("lower.CL", "upper.CL")
            found |= {lower: back(values - widths), upper: back(values + widths)}
        if self.infer[1]:
            found |= {"null": back(np.zeros(len(values)))} if scale else {}
            found |= {f"{self.reference.symbol}.ratio": statistics, "p.value": p}
        return found
