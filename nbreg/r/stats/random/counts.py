"""Poisson and binomial draws. Small means take one uniform each, so they are inverted together."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

import numpy as np

from nbreg.r.stats.random.large_counts import LargeBinomial, LargePoisson, large_binomials
from nbreg.r.stats.random.stream import Stream

_SMALL_POISSON_MEAN = 10
_SMALL_BINOMIAL_MEAN = 30
_FAR_TAIL = 150
_large_poisson = lru_cache(maxsize=256)(LargePoisson)
_large_binomial = lru_cache(maxsize=256)(LargeBinomial)


def _inverted(
    uniforms: np.ndarray, at_zero: np.ndarray, ratio: Callable[[int, np.ndarray], np.ndarray]
) -> np.ndarray:
    """The first count whose cumulative probability passes each uniform.

    `ratio(k, rows)` is P(k) / P(k - 1) for those draws. The search ends, since no uniform is
    nearer to 1 than 2^-32, and the probabilities add up to 1 far more closely.
    """
    counts = np.zeros(len(uniforms))
    rows = np.flatnonzero(uniforms > at_zero)
    probability = at_zero[rows]
    remainder = uniforms[rows] - probability
    count = 0
    while len(rows):
        count += 1
        counts[rows] = count
        probability = probability * ratio(count, rows)
        beyond = remainder > probability
        rows = rows[beyond]
        probability = probability[beyond]
        remainder = remainder[beyond] - probability
    return counts


def _runs(small: np.ndarray) -> list[tuple[bool, slice]]:
    """Stretches of draws that use one method. The stream must serve them in order."""
    if small.all() or not small.any():
        return [(bool(small.all()), slice(None))]
    runs = []
    start = 0
    for is_small, members in groupby(small.tolist()):
        stop = start + len(list(members))
        runs.append((is_small, slice(start, stop)))
        start = stop
    return runs


def _small_poissons(stream: Stream, means: np.ndarray) -> np.ndarray:
    return _inverted(stream.uniforms(len(means)), np.exp(-means), lambda k, rows: means[rows] / k)


def poissons(stream: Stream, means: np.ndarray) -> np.ndarray:
    """The means are positive."""
    if len(means) and means.min() == means.max():
        return alike_poissons(stream, len(means), means.item(0))
    counts = np.empty(len(means))
    for small, run in _runs(means < _SMALL_POISSON_MEAN):
        if small:
            counts[run] = _small_poissons(stream, means[run])
        else:
            counts[run] = [LargePoisson(mean).draw(stream) for mean in means[run].tolist()]
    return counts


@lru_cache(maxsize=64)
def _poisson_cumulative(mean: float) -> np.ndarray:
    return np.cumsum(np.cumprod([np.exp(-mean), *(mean / np.arange(1, _FAR_TAIL))]))


def alike_poissons(stream: Stream, size: int, mean: float) -> np.ndarray:
    if mean >= _SMALL_POISSON_MEAN:
        return stream.draws(_large_poisson(mean), size)
    return _poisson_cumulative(mean).searchsorted(stream.uniforms(size))


def _small_binomials(stream: Stream, trials: np.ndarray, chances: np.ndarray) -> np.ndarray:
    odds = chances / (1 - chances)
    return _inverted(
        stream.uniforms(len(trials)),
        np.exp(trials * np.log1p(-chances)),
        lambda k, rows: odds[rows] * (trials[rows] + 1 - k) / k,
    )


def binomials(stream: Stream, trials: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The chances are strictly between 0 and 1. It is the rarer outcome that is counted."""
    rarer = np.minimum(chances, 1 - chances)
    counts = np.empty(len(trials))
    for small, run in _runs(trials * rarer < _SMALL_BINOMIAL_MEAN):
        if small:
            counts[run] = _small_binomials(stream, trials[run], rarer[run])
        else:
            distributions = map(_large_binomial, trials[run].tolist(), rarer[run].tolist())
            counts[run] = large_binomials(stream, list(distributions))
    return np.where(chances > 0.5, trials - counts, counts)


@lru_cache(maxsize=64)
def _binomial_cumulative(trials: float, chance: float) -> np.ndarray:
    """Up to where no uniform reaches, for a mean that is small."""
    k = np.arange(1, min(trials, _FAR_TAIL))
    ratios = chance / (1 - chance) * (trials + 1 - k) / k
    return np.cumsum(np.cumprod([np.exp(trials * np.log1p(-chance)), *ratios]))


def alike_binomials(stream: Stream, size: int, trials: float, chance: float) -> np.ndarray:
    """Draws from one distribution, whose cumulative probabilities a loop works out once."""
    rarer = min(chance, 1 - chance)
    if trials * rarer >= _SMALL_BINOMIAL_MEAN:
        return binomials(stream, np.full(size, trials), np.full(size, chance))
    counts = _binomial_cumulative(trials, rarer).searchsorted(stream.uniforms(size))
    return trials - counts if chance > 0.5 else counts
