"""Tail areas and critical values. scipy loads at first use, to keep `import nbreg` quick."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from nbreg.errors import NbregError, as_typed


@cache
def special() -> Any:
    import scipy.special

    return scipy.special


@lru_cache(maxsize=64)
def _quantile(df: float, share: float) -> float:
    return float(special().ndtri(share) if math.isinf(df) else special().stdtrit(df, share))


@dataclass(frozen=True)
class Reference:
    """The distribution of an estimate over its standard error: t, or normal for infinite `df`."""

    df: float

    @property
    def is_normal(self) -> bool:
        return math.isinf(self.df)

    @property
    def symbol(self) -> str:
        return "z" if self.is_normal else "t"

    def below(self, statistic: np.ndarray | float) -> np.ndarray:
        if self.is_normal:
            return np.asarray(special().ndtr(statistic))
        return np.asarray(special().stdtr(self.df, statistic))

    def two_sided(self, statistic: np.ndarray | float) -> np.ndarray:
        return np.asarray(2 * self.below(-np.abs(statistic)))

    def critical(self, level: float) -> float:
        """The half-width of an interval, in standard errors."""
        if not isinstance(level, float | np.floating) or not 0 < level < 1:
            raise NbregError(
                f"`level` is {as_typed(level)}. Give a number between 0 and 1, such as 0.95."
            )
        return -_quantile(self.df, (1 - float(level)) / 2)

    def tidy(self, estimates: np.ndarray, errors: np.ndarray, level: float = 0.95) -> np.ndarray:
        """Six rows: estimates, standard errors, t or z, p, and the lower and upper limits."""
        half_width = self.critical(level) * errors
        with np.errstate(all="ignore"):
            statistics = estimates / errors
        p = self.two_sided(statistics)
        limits = (estimates - half_width, estimates + half_width)
        return np.array([estimates, errors, statistics, p, *limits])


NORMAL = Reference(math.inf)
reference_of = lru_cache(maxsize=16, typed=True)(Reference)  # a loop's fits share one


def f_above(statistic: float, numerator: int, denominator: float) -> float:
    return float(special().fdtrc(numerator, denominator, statistic))


def f_critical(level: float, numerator: int, denominator: int) -> float:
    return float(special().fdtri(numerator, denominator, level))


def chi_squared_above(statistic: float, df: int) -> float:
    return float(special().chdtrc(df, statistic))


def normal_below(z: float) -> float:
    return float(special().ndtr(z))


def normal_quantiles(shares: np.ndarray) -> np.ndarray:
    return np.asarray(special().ndtri(shares))


_SHARES_OF_POLE = 1 / (1 + np.exp(np.linspace(3, -5, 25)))
_NODES = np.arange(0, 45, 0.1)
_SINHS = np.sinh(_NODES)
_SINH_STEPS = np.cosh(_NODES) * np.gradient(_NODES) * np.where(_NODES, 1, 0.5)  # trapezoids


def quadratic_form_below_zero(weights: np.ndarray) -> float:
    """The chance that a weighted sum of squared standard normals is negative.

    The moment generating function is inverted along the line s(1 + iu), with s near its saddle
    point, which keeps the digits of a far tail. With u as a sinh, even steps converge quickly.
    """
    if weights.sum() < 0:
        return 1 - quadratic_form_below_zero(-weights)
    if weights.min() >= -1e-12:
        return 0.0
    tries = _SHARES_OF_POLE / -weights.min()  # of 2s
    factors = 1 + np.outer(tries, weights)
    logs = -np.log(factors).sum(axis=1) / 2
    best = (logs - np.log(tries)).argmin()
    # The integrand is then the real part of ∏(1 + iru)^(−1/2) / (1 + iu), over these r.
    rates = np.append(tries[best] * weights / factors[best], [1, 1])
    width = (rates @ rates) ** -0.5
    tangents = np.outer(rates * width, _SINHS)
    with np.errstate(over="ignore"):
        moduli = _SINH_STEPS * (1 + tangents * tangents).prod(axis=0) ** -0.25
    needed = np.count_nonzero(moduli > 1e-16)
    phases = np.arctan(tangents[:, :needed]).sum(axis=0) / 2
    return float(moduli[:needed] @ np.cos(phases) * width * np.exp(logs[best]) / np.pi)


def studentised_range_above(q: np.ndarray | float, means: int, df: int) -> np.ndarray:
    """The chance that the range of normal means exceeds q times their estimated deviation s.

    Both integrals are smooth and vanish at their ends, where even steps converge quickly.
    """
    z = np.linspace(-9, 9, 145)  # the largest mean
    logs = np.linspace(-7 / df**0.5 - 25 / df, 6 / df**0.5, 161 + 800 // df)  # of s
    shares = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    below = NORMAL.below(z)
    largest = np.exp(-(z**2) / 2) * below ** (means - 1)
    chances = []
    for each in np.ravel(q):
        outside = NORMAL.below(z - each * np.exp(logs)[:, None]) / below
        with np.errstate(divide="ignore"):
            some_outside = -np.expm1((means - 1) * np.log1p(-np.minimum(outside, 1)))
        chances.append(shares @ some_outside @ largest)
    return np.asarray(np.array(chances) / shares.sum() / largest.sum())
