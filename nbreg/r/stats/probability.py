"""A distribution of scipy.stats by name, with a short cut for those that tests use all the time."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np


def _t_quantile(p: Any, df: Any) -> Any:
    from scipy.special import stdtrit

    if type(p) is float and 0.5 < p < 1:
        return stdtrit(df, p)
    # Some versions of scipy miss the ends and the middle.
    quantile = np.where((p == 0) | (p == 1), np.copysign(np.inf, p - 0.5), stdtrit(df, p))
    return np.where(df > 0, np.where(p == 0.5, 0, quantile), np.nan)


@cache
def _short_cuts() -> dict[tuple[str, str], Callable[..., Any]]:
    """scipy.stats takes a second to load, and a tenth of a millisecond for each call."""
    from scipy import special

    def spread(sd: Any) -> Any:
        return np.where(sd > 0, sd, np.nan)

    return {
        ("norm", "cdf"): lambda x, mean=0, sd=1: special.ndtr((x - mean) / spread(sd)),
        ("norm", "sf"): lambda x, mean=0, sd=1: special.ndtr((mean - x) / spread(sd)),
        ("norm", "ppf"): lambda p, mean=0, sd=1: mean + spread(sd) * special.ndtri(p),
        ("t", "cdf"): lambda x, df: special.stdtr(df, x),
        ("t", "sf"): lambda x, df: special.stdtr(df, -x),
        ("t", "ppf"): _t_quantile,
    }


class Distribution:
    """`parameters` are scipy's: the shapes, then the location and the scale."""

    def __init__(self, name: str, *parameters: Any) -> None:
        self.name = name
        self.parameters = parameters

    def compute(self, method: str, x: Any) -> Any:
        run = _short_cuts().get((self.name, method))
        if run is None:
            from scipy import stats

            run = getattr(getattr(stats, self.name), method)
        return run(x, *self.parameters)

    def cdf(self, x: Any) -> Any:
        return self.compute("cdf", x)

    def sf(self, x: Any) -> Any:
        return self.compute("sf", x)

    def ppf(self, p: Any) -> Any:
        return self.compute("ppf", p)

    def isf(self, p: Any) -> Any:
        return self.compute("isf", p)
