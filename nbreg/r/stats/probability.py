"""A distribution of scipy.stats by name, with a short cut for those that tests use all the time."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

_LARGEST_SHAPE = 1e8
_MOST_TRIALS = 1000


def _t_quantile(p: Any, df: Any) -> Any:
    from scipy.special import stdtrit

    if type(p) is float and 0.5 < p < 1:
        return stdtrit(df, p)
    # Some versions of scipy miss the ends and the middle.
    quantile = np.where((p == 0) | (p == 1), np.copysign(np.inf, p - 0.5), stdtrit(df, p))
    return np.where(df > 0, np.where(p == 0.5, 0, quantile), np.nan)


def _is_positive(*parameters: Any) -> bool:
    return all(np.all((each > 0) & (each < _LARGEST_SHAPE)) for each in parameters)


def _are_counts(*values: Any) -> bool:
    return all(np.all((each >= 0) & (each <= _MOST_TRIALS) & (each % 1 == 0)) for each in values)


def _has_trials(k: Any, n: Any, p: Any) -> bool:
    """Whether the counts are few enough for every power of p and 1 - p to be a double."""
    is_inside = _are_counts(k, n, n - k) and _is_positive(p, 1 - p)
    return is_inside and bool(np.all(np.minimum(p, 1 - p) ** n > 1e-290))


def _has_mean(k: Any, mean: Any) -> bool:
    return _are_counts(k) and _is_positive(mean)


_choose = np.vectorize(lambda n, k: float(math.comb(int(n), int(k))), otypes=[float])


@cache
def _short_cuts() -> dict[tuple[str, str], Callable[..., Any]]:
    """scipy.stats takes a second to load, and a tenth of a millisecond for each call.

    One that gives None leaves these values to scipy.stats.
    """
    from scipy import special

    def spread(sd: Any) -> Any:
        return np.where(sd > 0, sd, np.nan)

    def log_normal(x: Any, mean: Any = 0, sd: Any = 1) -> Any:
        return -(((x - mean) / sd) ** 2) / 2 - np.log(spread(sd) * math.sqrt(2 * math.pi))

    def t_density(x: Any, df: Any) -> Any:
        height = special.poch(df / 2, 0.5) / np.sqrt(df * math.pi)
        return height * np.exp(-(df + 1) / 2 * np.log1p(x * x / df))

    def chi_squared_density(x: Any, df: Any) -> Any:
        return np.exp(special.xlogy(df / 2 - 1, x / 2) - x / 2 - special.gammaln(df / 2)) / 2

    def within(x: Any, low: Any, width: Any) -> Any:
        return np.heaviside(x - low, 1) * np.heaviside(width - (x - low), 1)

    def logistic(z: Any) -> Any:
        return special.expit(z) * special.expit(-z)

    def poisson(k: Any, mean: Any) -> Any:
        return np.exp(special.xlogy(k, mean) - mean - special.gammaln(k + 1))

    def inside(holds: Callable[..., bool], run: Callable[..., Any], size: int) -> Any:
        return lambda *given: run(*given) if len(given) == size and holds(*given) else None

    return {
        ("norm", "pdf"): lambda *given: np.exp(log_normal(*given)),
        ("norm", "logpdf"): log_normal,
        ("norm", "cdf"): lambda x, mean=0, sd=1: special.ndtr((x - mean) / spread(sd)),
        ("norm", "sf"): lambda x, mean=0, sd=1: special.ndtr((mean - x) / spread(sd)),
        ("norm", "ppf"): lambda p, mean=0, sd=1: mean + spread(sd) * special.ndtri(p),
        ("norm", "isf"): lambda p, mean=0, sd=1: mean - spread(sd) * special.ndtri(p),
        ("t", "pdf"): inside(lambda x, df: _is_positive(df), t_density, 2),
        ("t", "cdf"): lambda x, df: special.stdtr(df, x),
        ("t", "sf"): lambda x, df: special.stdtr(df, -x),
        ("t", "ppf"): _t_quantile,
        ("t", "isf"): lambda p, df: 0 - _t_quantile(p, df),
        ("chi2", "pdf"): inside(lambda x, df: _is_positive(x + 1e-300, df), chi_squared_density, 2),
        ("chi2", "cdf"): inside(_is_positive, lambda x, df: special.chdtr(df, x), 2),
        ("chi2", "sf"): inside(_is_positive, lambda x, df: special.chdtrc(df, x), 2),
        ("chi2", "ppf"): inside(_is_positive, lambda p, df: 2 * special.gammaincinv(df / 2, p), 2),
        ("f", "cdf"): inside(_is_positive, lambda x, m, n: special.fdtr(m, n, x), 3),
        ("f", "sf"): inside(_is_positive, lambda x, m, n: special.fdtrc(m, n, x), 3),
        ("f", "ppf"): inside(_is_positive, lambda p, m, n: special.fdtri(m, n, p), 3),
        ("uniform", "pdf"): lambda x, low, width: within(x, low, width) / spread(width),
        ("uniform", "cdf"): lambda x, low, width: np.clip((x - low) / spread(width), 0, 1),
        ("poisson", "pmf"): inside(_has_mean, poisson, 2),
        ("poisson", "cdf"): inside(_has_mean, special.pdtr, 2),
        ("logistic", "pdf"): lambda x, middle, scale: (
            logistic((x - middle) / scale) / spread(scale)
        ),
        ("logistic", "ppf"): lambda p, middle, scale: middle + spread(scale) * special.logit(p),
        ("logistic", "cdf"): lambda x, middle, scale: special.expit((x - middle) / spread(scale)),
        ("binom", "pmf"): inside(
            _has_trials, lambda k, n, p: _choose(n, k) * p**k * (1 - p) ** (n - k), 3
        ),
        ("binom", "cdf"): inside(_has_trials, lambda k, n, p: special.bdtr(k, np.int64(n), p), 3),
    }


class Distribution:
    """`parameters` are scipy's: the shapes, then the location and the scale."""

    def __init__(self, name: str, *parameters: Any) -> None:
        self.name = name
        self.parameters = parameters

    def compute(self, method: str, x: Any) -> Any:
        short_cut = _short_cuts().get((self.name, method))
        if short_cut and (result := short_cut(x, *self.parameters)) is not None:
            return result
        from scipy import stats

        return getattr(getattr(stats, self.name), method)(x, *self.parameters)

    def cdf(self, x: Any) -> Any:
        return self.compute("cdf", x)

    def sf(self, x: Any) -> Any:
        return self.compute("sf", x)

    def ppf(self, p: Any) -> Any:
        return self.compute("ppf", p)

    def isf(self, p: Any) -> Any:
        return self.compute("isf", p)
