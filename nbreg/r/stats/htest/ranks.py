"""Wilcoxon's tests on the ranks of one or two samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL, normal_quantiles
from nbreg.estimate.exact import rank_sum_chances, signed_rank_chances
from nbreg.estimate.roots import zero
from nbreg.language import limits
from nbreg.r.stats.htest.reports import TITLES, Alternative, bounds, confidence, htest, null_part
from nbreg.r.stats.htest.samples import complete_pairs, enough, sample_of, values_of
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList

_FEW = 50  # values in a sample, below which the test is exact by default
_MOST_EXACT = 200
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Ranks:
    """The statistic, its mean and variance under the null, and whether ties or zeros occur."""

    statistic: float
    mean: float
    variance: float
    has_ties: bool

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray | None) -> _Ranks:
        values = np.abs(x[x != 0]) if y is None else np.concatenate([x, y])
        _, groups, ties = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(ties) - (ties - 1) / 2)[groups]
        if y is None:
            has_ties = len(ties) < len(x)
            return cls(ranks[x[x != 0] > 0].sum(), ranks.sum() / 2, (ranks**2).sum() / 4, has_ties)
        pairs = len(x) * len(y)
        statistic = ranks[: len(x)].sum() - len(x) * (len(x) + 1) / 2
        squares = ((ranks - ranks.mean()) ** 2).sum()  # exact, so that equal z's are equal
        variance = pairs * squares / (len(ranks) * (len(ranks) - 1))
        return cls(statistic, pairs / 2, variance, ties.max() > 1)

    def z(self, alternative: Alternative, correct: bool) -> float:
        excess = self.statistic - self.mean
        toward = {"less": -1, "greater": 1, "two.sided": np.sign(excess)}[alternative]
        return float((excess - correct * toward / 2) / np.sqrt(self.variance))


def _exact_interval(
    x: np.ndarray, y: np.ndarray | None, chances: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Hodges and Lehmann's estimate is the median of the pairs' differences, or of their means."""
    pairs = (
        (np.add.outer(x, x) / 2)[np.triu_indices(len(x))] if y is None else np.subtract.outer(x, y)
    )
    ordered = np.sort(pairs.ravel())
    below = np.cumsum(chances)
    place = max(1, int(np.searchsorted(below, max(shares[0], 1 - shares[1]) - 1e-14)))
    is_open = shares % 1 == 0
    ends = np.where(is_open, [-np.inf, np.inf], ordered[[place - 1, -place]])
    return ends, float(np.median(ordered)), 1 - below[place - 1] * (~is_open).sum()


def _normal_interval(
    x: np.ndarray, y: np.ndarray | None, shares: np.ndarray, alternative: Alternative, correct: bool
) -> tuple[np.ndarray, float]:
    """The shifts at which z meets the normal's quantiles, and zero."""
    low, high = (x.min(), x.max()) if y is None else (x.min() - y.max(), x.max() - y.min())

    def shift(z: float, correct: bool) -> float:
        def excess(at: float) -> float:
            return _Ranks.of(x - at, y).z(alternative, correct) - z

        if not excess(low) > 0 > excess(high):
            raise NbregError("These are too few values for this interval. Lower `conf.level`.")
        return zero(excess, low, high, _TOLERANCE)

    ends = [z if np.isinf(z) else shift(-z, correct) for z in normal_quantiles(shares)]
    return np.array(ends), shift(0, False)


@function("wilcox.test")
def wilcoxon_test(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0.0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
) -> RList:
    y = None if y is None or y.value is None else y
    if paired and y is None:
        raise NbregError("A paired test needs `y` too.")
    if paired and y is not None:
        first = np.subtract(*complete_pairs(values_of(context, x), values_of(context, y)))
        first, second = enough(first, x.text, 1), None
    else:
        first = sample_of(context, x, 1)
        second = None if y is None else sample_of(context, y, 1)
    sizes = [len(each) for each in (first, second) if each is not None]
    ranks = _Ranks.of(first - mu, second)
    if not ranks.variance:
        raise NbregError("The values never vary, so there are no ranks to test with.")
    exact = max(sizes) < _FEW if exact is None else exact
    if exact and ranks.has_ties:
        context.note("With ties or zeros there is no exact test, so this is the normal one.")
    title = f"Wilcoxon {'signed rank' if second is None else 'rank sum'}"
    shares = bounds(conf_level, alternative)
    ends, estimate = None, None
    if exact and not ranks.has_ties:
        limits.require_within(max(sizes), _MOST_EXACT, "values", "Set `exact = FALSE`.")
        chances = signed_rank_chances(*sizes) if second is None else rank_sum_chances(*sizes)
        below, above = (
            chances[: int(ranks.statistic) + 1].sum(),
            chances[int(ranks.statistic) :].sum(),
        )
        title += " exact test"
        if conf_int:
            ends, estimate, reached = _exact_interval(first, second, chances, shares)
            if 1 - reached > 1.5 * (1 - conf_level):
                conf_level = 1 - float(f"{1 - reached:.2g}")
                context.note("There are too few values for the `conf.level` that was asked for.")
    else:
        z = ranks.z(alternative, correct)
        below, above = NORMAL.below(np.array([z, -z]))
        title += " test with continuity correction" if correct else " test"
        if conf_int:
            used = first[first != mu] if second is None else first
            ends, estimate = _normal_interval(used, second, shares, alternative, correct)
    estimated = "(pseudo)median" if second is None else "difference in location"
    return htest(
        title,
        x.text if y is None else f"{x.text} and {y.text}",
        statistic={"V" if second is None else "W": ranks.statistic},
        parameter=null_part,
        p_value={"less": below, "greater": above}.get(alternative, min(1.0, 2 * below, 2 * above)),
        null_value={"location" if y is None else "location shift": mu},
        alternative=alternative,
        **TITLES,
        conf_int=None if ends is None else confidence(ends, conf_level),
        estimate=None if estimate is None else {estimated: estimate},
    )
