"""Tests of a distribution's whole shape: Kolmogorov and Smirnov's, and nortest's `ad.test`."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import special
from nbreg.estimate.exact import smirnov_above
from nbreg.language import limits
from nbreg.r.stats.htest.reports import Alternative, htest
from nbreg.r.stats.htest.samples import sample_of
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector

_FEW_VALUES = 100  # of one sample, below which the test is exact by default
_FEW_PAIRS = 10_000  # the same, for two
_MOST_PAIRS = 1_000_000
_SYMBOLS = {"two.sided": "D", "greater": "D^+", "less": "D^-"}
_SIDES = {"greater": "above", "less": "below"}


def _gaps(above: np.ndarray, below: np.ndarray, alternative: Alternative) -> np.ndarray:
    """From how far the CDF of x lies above the other, and how far below."""
    return {"greater": above, "less": below}.get(alternative, np.maximum(above, below))


def _limiting_p(statistic: float, size: float, alternative: Alternative) -> float:
    if alternative == "two.sided":
        return float(special().kolmogorov(math.sqrt(size) * statistic))
    return math.exp(-2 * size * statistic**2)


def _one_sample(
    context: Context,
    shares: np.ndarray,
    has_ties: bool,
    alternative: Alternative,
    exact: bool | None,
) -> tuple[float, float, bool]:
    """`shares` are the null's CDF at the sorted values. Gives D, p and whether that is exact."""
    n = len(shares)
    steps = np.arange(n + 1) / n
    statistic = float(_gaps(steps[1:] - shares, shares - steps[:-1], alternative).max())
    if has_ties:
        context.note("The sample has ties, which a continuous distribution would not give.")
    if not (n < _FEW_VALUES and not has_ties if exact is None else exact):
        return statistic, _limiting_p(statistic, n, alternative), False
    if alternative != "two.sided":
        return statistic, float(special().smirnov(n, statistic)), True
    from scipy.stats import kstwo

    return statistic, float(kstwo.sf(statistic, n)), True


def _two_samples(
    x: np.ndarray, y: np.ndarray, alternative: Alternative, exact: bool | None
) -> tuple[float, float, bool]:
    """The exact p is over all ways to split the pooled values, so it allows for ties."""
    m, n = len(x), len(y)
    distinct = np.unique(np.concatenate([x, y]))
    xs, ys = (np.searchsorted(np.sort(each), distinct, side="right") for each in (x, y))
    excess = xs * n - ys * m  # mn times the difference of the CDFs
    largest = int(_gaps(excess, -excess, alternative).max())
    statistic = largest / (m * n)
    if not (m * n < _FEW_PAIRS if exact is None else exact):
        return statistic, _limiting_p(statistic, m * n / (m + n), alternative), False
    limits.require_within(m * n, _MOST_PAIRS, "pairs of values", "Set `exact = FALSE`.")
    p_value = smirnov_above(m, n, xs + ys, lambda gap: _gaps(gap, -gap, alternative) >= largest)
    return statistic, p_value, True


@function("ks.test", lacks=["simulate.p.value", "B"])
def kolmogorov_smirnov(
    context: Context,
    x: Promise,
    y: Promise,
    *dots: Promise,
    alternative: Alternative = "two.sided",
    exact: bool | None = None,
) -> RList:
    """`y` is a second sample, or a distribution function, which takes the further arguments."""
    values = np.sort(sample_of(context, x, 1))
    samples: Literal["one", "two"] = "two" if isinstance(y.value, Vector) else "one"
    if samples == "two" and dots:
        raise NbregError(
            "Further arguments are for a distribution function, and `y` is a sample. Leave them"
            " out, or spell `alternative` and `exact` in full."
        )
    if samples == "two":
        other = sample_of(context, y, 1)
        statistic, p_value, exact = _two_samples(values, other, alternative, exact)
    else:
        shares = numbers(as_atomic(Callback.of(y)(values, *dots)))
        if shares.shape != values.shape or not ((shares >= 0) & (shares <= 1)).all():
            raise NbregError('`y` must give a probability for each value, as "pnorm" does.')
        has_ties = not np.diff(values).all()
        statistic, p_value, exact = _one_sample(context, shares, has_ties, alternative, exact)
    rival = "that of y" if samples == "two" else "the null hypothesis"
    side = _SIDES.get(alternative)
    return htest(
        f"{'Exact' if exact else 'Asymptotic'} {samples}-sample Kolmogorov-Smirnov test",
        f"{x.text} and {y.text}" if samples == "two" else x.text,
        statistic={_SYMBOLS[alternative]: statistic},
        p_value=min(p_value, 1.0),
        alternative=f"the CDF of x lies {side} {rival}" if side else "two-sided",
    )


def _anderson_darling_p(modified: float) -> float:
    """D'Agostino and Stephens (1986) fit four curves. The last turns upward far in the tail."""
    if modified < 0.2:
        return 1 - math.exp(-13.436 + 101.14 * modified - 223.73 * modified**2)
    if modified < 0.34:
        return 1 - math.exp(-8.318 + 42.796 * modified - 59.938 * modified**2)
    if modified < 0.6:
        return math.exp(0.9177 - 4.279 * modified - 1.38 * modified**2)
    bounded = min(modified, 10)
    return math.exp(1.2937 - 5.709 * bounded + 0.0186 * bounded**2)


@function("ad.test")
def anderson_darling(context: Context, x: Promise) -> RList:
    """Of normality, with the mean and the variance estimated."""
    values = np.sort(sample_of(context, x, 8))
    if not np.ptp(values):
        raise NbregError("The values never vary, so they have no shape to test.")
    n = len(values)
    z = (values - values.mean()) / values.std(ddof=1)
    tails = special().log_ndtr(z) + special().log_ndtr(-z[::-1])
    statistic = float(-n - (2 * np.arange(n) + 1) @ tails / n)
    p_value = _anderson_darling_p(statistic * (1 + 0.75 / n + 2.25 / n**2))
    title = "Anderson-Darling normality test"
    return htest(title, x.text, statistic={"A": statistic}, p_value=p_value)
