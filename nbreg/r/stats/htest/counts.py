"""Tests on counts and shares."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import special
from nbreg.estimate.exact import no_likelier
from nbreg.estimate.roots import zero
from nbreg.r.base.tabulation import tabulated
from nbreg.r.stats.htest.reports import (
    TITLES,
    Alternative,
    bounds,
    confidence,
    htest,
    null_part,
    tail_area,
)
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import Variables, require_one_length
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import shaped_like

FEW_EXPECTED = 5


def _counts(value: Value) -> np.ndarray:
    counts = numbers(value)
    if not (np.isfinite(counts) & (counts >= 0)).all() or not counts.any():
        raise NbregError("Counts must be 0 or more, with none missing and not all zero.")
    return counts


def _pearson_statistic(
    context: Context, observed: np.ndarray, expected: np.ndarray, correction: float
) -> float:
    if not expected.all():
        raise NbregError("A whole row or column of the table is empty. Use `droplevels` first.")
    if expected.min() < FEW_EXPECTED:
        context.note("Some expected counts are under 5, so the p-value is only a rough one.")
    return float(((np.abs(observed - expected) - correction) ** 2 / expected).sum())


def _independent(observed: np.ndarray) -> np.ndarray:
    return np.asarray(np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum())


def _yates(observed: np.ndarray, expected: np.ndarray) -> float:
    return min(0.5, float(np.abs(observed - expected).min()))


def _crossed(x: Promise, y: Promise) -> Value:
    first, second = paired(as_atomic(x.value), as_atomic(y.value))
    require_one_length({"x": first, "y": second})
    complete = Variables({}, {"x": first, "y": second}).complete().right.values()
    return tabulated([as_factor(each).without_unused() for each in complete], [x.text, y.text])


@function("chisq.test")
def chi_squared_test(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    correct: bool = True,
    p: np.ndarray | None = None,
) -> RList:
    if y is not None and y.value is None:
        y = None
    table = as_atomic(x.value) if y is None else _crossed(x, y)
    observed = _counts(table)
    correction = 0.0
    if observed.ndim == 2 and min(observed.shape) > 1:
        title = "Pearson's Chi-squared test"
        expected = _independent(observed)
        df = (observed.shape[0] - 1) * (observed.shape[1] - 1)
        margins = [observed.sum(axis=axis) / observed.sum() for axis in (1, 0)]
        variances = expected * np.outer(1 - margins[0], 1 - margins[1])
        if correct and df == 1:
            correction = _yates(observed, expected)
    elif y is not None or observed.size < 2:
        raise NbregError("Each variable must have at least two values.")
    else:
        title = "Chi-squared test for given probabilities"
        shares = np.full(observed.size, 1 / observed.size) if p is None else p
        if shares.size != observed.size or abs(shares.sum() - 1) > 1.5e-8:
            raise NbregError("`p` must have a share for each count, and sum to 1.")
        expected = observed.sum() * shares.reshape(observed.shape)
        variances = expected * (1 - expected / observed.sum())
        df = observed.size - 1
    statistic = _pearson_statistic(context, observed, expected, correction)
    return htest(
        f"{title} with Yates' continuity correction" if correction else title,
        x.text if y is None else f"{x.text} and {y.text}",
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=Distribution("chi2", df).sf(statistic),
        **TITLES,
        observed=table,
        expected=shaped_like(Vector(expected), table),
        residuals=shaped_like(Vector((observed - expected) / np.sqrt(expected)), table),
        stdres=shaped_like(Vector((observed - expected) / np.sqrt(variances)), table),
    )


@function("binom.test")
def binomial_test(
    x: Promise,
    n: Promise,
    p: float = 0.5,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> RList:
    from scipy.stats import binomtest

    given = np.concatenate([numbers(as_atomic(each.value)) for each in (x, n)])
    if len(given) != 2 or (given % 1).any() or not 0 <= given[0] <= given[1]:
        raise NbregError("Give one whole number of successes `x`, out of `n` trials.")
    successes, trials = given.astype(int).tolist()
    bounds(conf_level, alternative)
    side: Any = alternative.replace(".", "-")
    test = binomtest(successes, trials, p, side)
    return htest(
        "Exact binomial test",
        f"{x.text} and {n.text}",
        statistic={"number of successes": successes},
        parameter={"number of trials": trials},
        p_value=test.pvalue,
        conf_int=confidence(np.array(test.proportion_ci(conf_level)), conf_level),
        estimate={"probability of success": successes / trials},
        null_value={"probability of success": p},
        alternative=alternative,
    )


def _wilson(share: float, trials: float, z: np.ndarray, correction: float) -> np.ndarray:
    """The shares that a score test would not reject. An infinite z leaves that side open."""
    moved = share + np.array([-correction, correction]) / trials
    with np.errstate(invalid="ignore"):
        spread = np.sqrt(moved * (1 - moved) / trials + z**2 / (4 * trials**2))
        ends = (moved + z**2 / (2 * trials) + z * spread) / (1 + z**2 / trials)
    return np.where(np.isfinite(z) & np.array([moved[0] > 0, moved[1] < 1]), ends, [0, 1])


def _successes_and_failures(x: Promise, n: Promise | None) -> np.ndarray:
    """A row for each sample. A table has the two as its columns, or as its two entries."""
    given = as_atomic(x.value)
    if n is None or n.value is None:
        if given.shape[-1] != 2 or (given.data.ndim == 1 and "table" not in class_of(given)):
            raise NbregError("Give the trials `n`, or a table of two columns: successes, failures.")
        return _counts(given).reshape(-1, 2)
    successes, trials = (numbers(each).ravel() for each in (given, as_atomic(n.value)))
    if len(successes) != len(trials):
        raise NbregError("`x` and `n` need one entry for each sample.")
    return _counts(Vector(np.column_stack([successes, trials - successes])))


@function("prop.test")
def proportion_test(
    context: Context,
    x: Promise,
    n: Promise | None = None,
    p: Promise | None = None,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> RList:
    observed = _successes_and_failures(x, n)
    trials, samples = observed.sum(axis=1), len(observed)
    shares = observed[:, 0] / trials
    null = np.array([0.5]) if samples == 1 else None
    null = null if p is None or p.value is None else numbers(as_atomic(p.value))
    data_name = x.text if n is None else f"{x.text} out of {n.text}"
    if null is None:
        title = f"{samples}-sample test for equality of proportions"
        expected, df = _independent(observed), samples - 1
    elif null.shape == shares.shape and ((null > 0) & (null < 1)).all():
        title = "1-sample proportions test"
        title = title if samples == 1 else f"{samples}-sample test for given proportions"
        expected, df = trials[:, None] * np.column_stack([null, 1 - null]), samples
        data_name += f", null probabilit{'ies' if samples > 1 else 'y'} {p.text if p else 0.5}"
    else:
        raise NbregError("`p` needs a share between 0 and 1 for each sample.")
    correction = 0.5 * (correct and samples <= 2)
    correction = min(correction, _yates(observed, expected)) if df == 1 else correction
    statistic = _pearson_statistic(context, observed, expected, correction)
    p_value, interval = Distribution("chi2", df).sf(statistic), None
    if df == 1:
        z = Distribution("norm").ppf(bounds(conf_level, alternative))
        excess = shares[0] - (shares[1] if null is None else null[0])
        p_value = tail_area(Distribution("norm"), np.sign(excess) * np.sqrt(statistic), alternative)
        error = np.sqrt((shares * (1 - shares) / trials).sum())
        interval = np.clip(excess + z * error + np.sign(z) * correction * (1 / trials).sum(), -1, 1)
        interval = _wilson(shares[0], trials[0], z, correction) if samples == 1 else interval
    names = ["p"] if samples == 1 else [f"prop {at + 1}" for at in range(samples)]
    return htest(
        f"{title} {'with' if correction else 'without'} continuity correction",
        data_name,
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=p_value,
        estimate=dict(zip(names, shares, strict=True)),
        null_value=null_part if null is None else dict(zip(names, null, strict=True)),
        conf_int=null_part if interval is None else confidence(interval, conf_level),
        alternative=alternative if df == 1 else "two.sided",
    )


class _FirstCell:
    """The first count of a 2 × 2 table, given its margins and an odds ratio."""

    def __init__(self, table: np.ndarray) -> None:
        (self.count, _), (row, _), (column, rest) = table[0], table.sum(axis=1), table.sum(axis=0)
        self.support = np.arange(max(0, row - rest), min(row, column) + 1)
        others = row - self.support
        cells = np.array([self.support, others, column - self.support, rest - others])
        self.logs = -special().gammaln(cells + 1).sum(axis=0)

    def chances(self, odds: float) -> np.ndarray:
        logs = self.logs + special().xlogy(self.support - self.support[0], odds)
        return np.asarray(special().softmax(logs))

    def p_value(self, odds: float, alternative: Alternative) -> float:
        chances = self.chances(odds)
        sides = {"less": self.support <= self.count, "greater": self.support >= self.count}
        as_rare = chances <= chances[self.support == self.count] * (1 + 1e-7)
        return min(1.0, float(chances[sides.get(alternative, as_rare)].sum()))

    def odds_at(self, rising: Callable[[float], float]) -> float:
        """Where a function is zero. As in R, odds above 1 are sought as their inverse."""
        if rising(1) >= 0:
            return zero(rising, 0, 1)
        return 1 / zero(lambda inverse: rising(1 / inverse), sys.float_info.epsilon, 1)

    def estimate(self) -> float:
        """The odds under which the count is its own expectation."""
        if self.count in self.support[[0, -1]]:
            return 0.0 if self.count == self.support[0] else math.inf
        return self.odds_at(lambda odds: self.chances(odds) @ self.support - self.count)

    def interval(self, low: float, high: float) -> np.ndarray:
        """`low` and `high` are the cumulative probabilities at its ends."""
        ends = np.array([0, math.inf])
        if low > 0 and self.count > self.support[0]:
            ends[0] = self.odds_at(lambda odds: self.p_value(odds, "greater") - low)
        if high < 1 and self.count < self.support[-1]:
            ends[1] = self.odds_at(lambda odds: 1 - high - self.p_value(odds, "less"))
        return ends


@function("fisher.test", ignore=["workspace"])
def fisher_test(
    x: Promise,
    y: Promise | None = None,
    *,
    or_: float = 1.0,
    alternative: Alternative = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
) -> RList:
    table = _counts(as_atomic(x.value) if y is None else _crossed(x, y))
    if table.ndim != 2 or min(table.shape) < 2 or (table % 1).any() or not 0 < or_ < math.inf:
        raise NbregError("`fisher.test` takes whole counts, in two or more rows and columns.")
    title = "Fisher's Exact Test for Count Data"
    data_name = x.text if y is None else f"{x.text} and {y.text}"
    if table.size > 4:
        return htest(
            title, data_name, p_value=no_likelier(table.astype(int)), alternative=alternative
        )
    cell = _FirstCell(table)
    ends = bounds(conf_level, alternative)
    return htest(
        title,
        data_name,
        p_value=cell.p_value(or_, alternative),
        conf_int=confidence(cell.interval(*ends), conf_level) if conf_int else None,
        estimate={"odds ratio": cell.estimate()},
        null_value={"odds ratio": or_},
        alternative=alternative,
    )
