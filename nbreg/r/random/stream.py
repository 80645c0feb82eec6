"""R's default stream of uniforms: the Mersenne Twister, with normals by inversion."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from nbreg.estimate.distributions import normal_quantiles

_WORDS = 624  # in the twister's state
_WARM_UP = 51  # steps of the seeding generator before the first word
_BATCH = 2048
_NORMAL_CELLS = 2.0**27
_normal_quantile = NormalDist().inv_cdf


def _state(seed: int) -> np.ndarray:
    """The twister's words come from the congruential generator x -> 69069 x + 1 (mod 2^32)."""
    words = []
    for _ in range(_WARM_UP + _WORDS):
        seed = (69069 * seed + 1) % 2**32
        words.append(seed)
    return np.array(words[_WARM_UP:], dtype=np.uint32)


class Stream:
    """Uniforms are made ahead, so that a sampler can look at many and use up only some."""

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self.seeded = seed is not None
        self._twister = np.random.MT19937()
        if seed is not None:
            self._twister.state = {
                "bit_generator": "MT19937",
                "state": {"key": _state(seed), "pos": _WORDS},
            }
        self._ahead = np.empty(0)
        self._used = 0

    def peek(self, count: int) -> np.ndarray:
        """The next uniforms, which stay in the stream."""
        lacking = self._used + count - len(self._ahead)
        if lacking > 0:
            words = self._twister.random_raw(max(lacking, _BATCH))
            fresh = np.maximum(words * 2.0**-32, 0.5 / (2**32 - 1))  # never exactly 0
            self._ahead = np.concatenate([self._ahead[self._used :], fresh])
            self._used = 0
        return self._ahead[self._used : self._used + count]

    def skip(self, count: int) -> None:
        self._used += count

    def uniforms(self, count: int) -> np.ndarray:
        values = self.peek(count)
        self.skip(count)
        return values

    def uniform(self) -> float:
        if self._used == len(self._ahead):
            self.peek(1)
        self._used += 1
        return self._ahead.item(self._used - 1)

    def normals(self, count: int) -> np.ndarray:
        """One uniform has too few bits for the tails, so a second fills in below the 27th."""
        pairs = self.uniforms(2 * count)
        shares = np.floor(pairs[::2] * _NORMAL_CELLS) + pairs[1::2]
        return normal_quantiles(shares / _NORMAL_CELLS)

    def normal(self) -> float:
        share = math.floor(self.uniform() * _NORMAL_CELLS) + self.uniform()
        return _normal_quantile(share / _NORMAL_CELLS)
