"""R's random functions for an experiment: fixed standard draws, which the parameters reshape.

The k-th random call of a script always reads stream k, so a slider changes what is made of the
draws and never the draws. A larger `n` adds rows and keeps the earlier ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from nbreg.estimate.distributions import special

GROUP = 50  # samples drawn together; the results depend on it
_KEPT_CELLS = 8_000_000  # 64 MB
_GRID = np.linspace(-7, 7, 2801)

Standard = Literal["standard_normal", "random", "standard_exponential"]  # methods of a Generator


class Draws:
    """Every stream of one seed. What is read is kept, as far as the cap on memory allows."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._kept: dict[tuple[int, Standard, int], np.ndarray] = {}
        self._cells = 0
        self._latest: dict[tuple[int, Standard, int], np.ndarray] = {}  # one group past the cap

    def _group(self, stream: int, kind: Standard, group: int, n: int) -> np.ndarray:
        key = (stream, kind, group)
        found = self._kept.get(key, self._latest.get(key))
        if found is not None and found.shape[1] >= n:
            return found[:, :n]
        # Row by row, so that the first rows are the same for every n.
        draw = getattr(np.random.default_rng([self.seed, 1, stream, group]), kind)
        drawn = np.ascontiguousarray(draw((n, GROUP)).T)
        self._cells -= self._kept.pop(key, np.empty(0)).size
        if self._cells + drawn.size <= _KEPT_CELLS:
            self._kept[key] = drawn
            self._cells += drawn.size
        else:
            if self._latest and next(iter(self._latest))[2] != group:
                self._latest.clear()
            self._latest[key] = drawn
        return drawn

    def read(self, stream: int, kind: Standard, samples: range, n: int) -> np.ndarray:
        """A new array, with a line of `n` draws for each of `samples`."""
        parts = []
        for group in range(samples.start // GROUP, (samples.stop - 1) // GROUP + 1):
            first = group * GROUP
            lines = slice(max(0, samples.start - first), samples.stop - first)
            parts.append(self._group(stream, kind, group, n)[lines])
        return np.concatenate(parts)

    def seed_of(self, sample: int) -> int:
        """For the random functions that have no standard draws, such as `sample`."""
        return int(np.random.SeedSequence([self.seed, 2, sample]).generate_state(1)[0])


@dataclass
class Pass:
    """One pass through a script, for one sample or for a batch of them."""

    draws: Draws = field(default_factory=lambda: Draws(0))
    samples: range = range(1)
    is_batch: bool = False
    lengths: list[int] = field(default_factory=list)  # of each random call so far
    truths: dict[str, float] = field(default_factory=dict)
    estimators: list[str] = field(default_factory=list)  # the models that the script chooses

    def begin(self, draws: Draws, samples: range, is_batch: bool) -> None:
        self.draws = draws
        self.samples = samples
        self.is_batch = is_batch
        self.lengths = []
        self.truths = {}
        self.estimators = []


@dataclass(frozen=True)
class Distribution:
    """`shape(draws, *parameters)` gives NaN where the parameters are impossible, as R does."""

    standard: Standard
    shape: Callable[..., np.ndarray]
    parameters: dict[str, float | None]  # R's names and defaults, in R's order


def _where_valid(is_valid: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values if is_valid.all() else np.where(is_valid, values, np.nan)


def _located(draws: np.ndarray, location: np.ndarray, scale: np.ndarray) -> np.ndarray:
    if (scale != 1).any():
        draws = _where_valid(scale >= 0, draws * scale)
    return draws + location if location.any() else draws


def _by_quantiles(
    quantile: Callable[[Any, np.ndarray], np.ndarray],
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Map normal draws to the same quantiles of another distribution, which has `df` degrees."""

    @lru_cache(maxsize=64)
    def table(df: float) -> np.ndarray:
        """Inverting a distribution function is slow, so the quantiles are interpolated in this.

        On the scale of asinh even the Cauchy's tails are nearly straight.
        """
        return np.asarray(np.arcsinh(quantile(df, special().ndtr(_GRID))))

    def shape(normals: np.ndarray, df: np.ndarray) -> np.ndarray:
        if df.size > 1 and df.shape[1:] == (1,):  # one for each sample of a batch
            return np.array([*map(shape, normals, df)])
        if df.size > 1:
            return quantile(df, special().ndtr(normals))
        known = table(df.item())
        position = (np.clip(normals, -6.99, 6.99) - _GRID[0]) / (_GRID[1] - _GRID[0])
        below = position.astype(np.intp)
        share = position - below
        return np.asarray(np.sinh((1 - share) * known[below] + share * known[below + 1]))

    return shape


def _least_count(
    shares: np.ndarray, mean: np.ndarray, variance: np.ndarray, below: Callable[..., np.ndarray]
) -> np.ndarray:
    """The least k with below(k) ≥ share, by steps from the normal approximation."""
    counts = np.floor(np.maximum(0, mean + np.sqrt(variance) * special().ndtri(shares)))
    while (short := below(counts) < shares).any():
        counts += short
    while (over := (counts > 0) & (below(counts - 1) >= shares)).any():
        counts -= over
    return np.asarray(counts)


def _binomial(shares: np.ndarray, size: np.ndarray, prob: np.ndarray) -> np.ndarray:
    is_valid = (prob >= 0) & (prob <= 1) & (size >= 0) & (size % 1 == 0)
    if (size == 1).all():
        return _where_valid(is_valid, (shares > 1 - prob).astype(float))
    prob = _where_valid(is_valid, prob)

    def below(counts: np.ndarray) -> np.ndarray:
        return np.where(counts >= size, 1, special().betainc(size - counts, counts + 1, 1 - prob))

    return _least_count(shares, size * prob, size * prob * (1 - prob), below)


def _poisson(shares: np.ndarray, mean: np.ndarray) -> np.ndarray:
    mean = _where_valid((mean >= 0) & (mean < 1e9), mean)
    return _least_count(shares, mean, mean, lambda counts: special().pdtr(counts, mean))


DISTRIBUTIONS = {
    "rnorm": Distribution("standard_normal", _located, {"mean": 0, "sd": 1}),
    "rlnorm": Distribution(
        "standard_normal",
        lambda draws, mean, sd: np.exp(_located(draws, mean, sd)),
        {"meanlog": 0, "sdlog": 1},
    ),
    "runif": Distribution(
        "random", lambda draws, low, high: _located(draws, low, high - low), {"min": 0, "max": 1}
    ),
    "rlogis": Distribution(
        "random",
        lambda draws, location, scale: _located(np.log(draws / (1 - draws)), location, scale),
        {"location": 0, "scale": 1},
    ),
    "rexp": Distribution(
        "standard_exponential",
        lambda draws, rate: _where_valid(rate > 0, draws / rate),
        {"rate": 1},
    ),
    "rt": Distribution(
        "standard_normal",
        _by_quantiles(lambda df, shares: special().stdtrit(df, shares)),
        {"df": None},
    ),
    "rchisq": Distribution(
        "standard_normal",
        _by_quantiles(lambda df, shares: 2 * special().gammaincinv(df / 2, shares)),
        {"df": None},
    ),
    "rbinom": Distribution("random", _binomial, {"size": None, "prob": None}),
    "rpois": Distribution("random", _poisson, {"lambda": None}),
}
