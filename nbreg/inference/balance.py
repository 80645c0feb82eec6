"""Whether groups differ in a variable: Welch's tests of means, and Pearson's of shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbreg.estimate.distributions import chi_squared_above, special


class Means(NamedTuple):
    """Of each group. The variance of one that has a single row is NaN."""

    sizes: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, groups: Sequence[np.ndarray]) -> Means:
        sizes = np.array([len(each) for each in groups])
        means = np.array([each.sum() for each in groups]) / sizes
        # Rounding gives a constant such as 0.1 a spread, which a test would take seriously.
        squares = [
            ((each - mean) ** 2).sum() if len(each) and np.ptp(each) else 0.0
            for each, mean in zip(groups, means, strict=True)
        ]
        return cls(sizes, means, np.where(sizes > 1, squares / (sizes - 1.0), np.nan))

    @np.errstate(all="ignore")
    def welch(self) -> float:
        """The p-value of equal means, with no assumption of equal variances."""
        k, errors = len(self.sizes), self.variances / self.sizes
        if k == 2:  # the square of Welch's t, which allows one group to be constant
            shares, statistic = (
                errors[::-1] / errors.sum(),
                np.diff(self.means)[0] ** 2 / errors.sum(),
            )
        else:
            shares = 1 / errors / (1 / errors).sum()
            statistic = ((self.means - shares @ self.means) ** 2 / errors).sum() / (k - 1)
        spread = ((1 - shares) ** 2 / (self.sizes - 1)).sum() / (k**2 - 1)
        return float(
            special().fdtrc(k - 1, 1 / (3 * spread), statistic / (1 + 2 * (k - 2) * spread))
        )


def pearson(counts: np.ndarray) -> tuple[float, float]:
    """The p-value of independence, with Yates's correction of a 2 × 2 table as in R, and the least
    expected count."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return math.nan, math.inf
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    gaps = np.abs(counts - expected)
    if counts.shape == (2, 2):
        gaps = np.maximum(gaps - 0.5, 0)
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return chi_squared_above(float((gaps**2 / expected).sum()), df), float(expected.min())
