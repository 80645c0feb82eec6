"""Tests on counts and shares."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.tabulation import tabulated
from nbreg.r.stats.htest.reports import Alternative, bounds, confidence, htest, tail_area
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import Variables, require_one_length
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import shaped_like

_FEW_EXPECTED = 5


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
    if expected.min() < _FEW_EXPECTED:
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
        df = observed.size - 1
    statistic = _pearson_statistic(context, observed, expected, correction)
    return htest(
        f"{title} with Yates' continuity correction" if correction else title,
        x.text if y is None else f"{x.text} and {y.text}",
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=Distribution("chi2", df).sf(statistic),
        observed=table,
        expected=shaped_like(Vector(expected), table),
        residuals=shaped_like(Vector((observed - expected) / np.sqrt(expected)), table),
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


@function("prop.test")
def proportion_test(
    context: Context,
    x: Promise,
    n: Promise,
    p: float | None = None,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> RList:
    successes, trials = (numbers(as_atomic(each.value)).ravel() for each in (x, n))
    if len(successes) != len(trials) or len(trials) > 2 or (len(trials) == 2 and p is not None):
        raise NbregError(
            "nbreg's `prop.test` holds one share against `p`, or two against each other."
            " For more, use `chisq.test`."
        )
    observed = _counts(Vector(np.column_stack([successes, trials - successes])))
    shares = successes / trials
    z = Distribution("norm").ppf(bounds(conf_level, alternative))
    null = 0.5 if p is None else p
    single = len(trials) == 1
    expected = np.outer(trials, [null, 1 - null]) if single else _independent(observed)
    correction = _yates(observed, expected) if correct else 0.0
    if single:
        title = "1-sample proportions test"
        data_name = f"{x.text} out of {n.text}, null probability {null:g}"
        excess = shares[0] - null
        interval = _wilson(shares[0], trials[0], z, correction)
    else:
        title = "2-sample test for equality of proportions"
        data_name = f"{x.text} out of {n.text}"
        excess = shares[0] - shares[1]
        error = np.sqrt((shares * (1 - shares) / trials).sum())
        widening = np.sign(z) * correction * (1 / trials).sum()
        interval = np.clip(excess + z * error + widening, -1, 1)
    statistic = _pearson_statistic(context, observed, expected, correction)
    return htest(
        f"{title} {'with' if correction else 'without'} continuity correction",
        data_name,
        statistic={"X-squared": statistic},
        parameter={"df": 1},
        p_value=tail_area(Distribution("norm"), np.sign(excess) * np.sqrt(statistic), alternative),
        estimate={"p": shares[0]} if single else {"prop 1": shares[0], "prop 2": shares[1]},
        null_value={"p": null} if single else None,
        conf_int=confidence(interval, conf_level),
        alternative=alternative,
    )
