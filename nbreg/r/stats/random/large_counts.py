"""Poisson and binomial draws with a large mean, by the rejection methods that R's help names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nbreg.r.stats.random.stream import Stream
from nbreg.r.stats.random.variates import laplace

_FEW_COUNTS = 500  # whose hurdles are worth working out ahead


@lru_cache(maxsize=1024)
def _poisson_excess(count: int, mean: float) -> tuple[float, float]:
    """The Poisson probability of a count, and the chance that a normal draw rounds down to it."""
    probability = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    square = (count + 0.5 - mean) ** 2 / mean
    # The normal's area over a cell is its central density times a series of Hermite polynomials.
    first = 1 / (24 * mean)
    second = 0.3 * first**2
    third = first * second / 7
    series = (
        1
        + first * (square - 1)
        + second * (square**2 - 6 * square + 3)
        + third * (square**3 - 15 * square**2 + 45 * square - 15)
    )
    return probability, series * math.exp(-square / 2) / math.sqrt(2 * math.pi * mean)


class LargePoisson:
    """Algorithm PD of Ahrens and Dieter (1982): a normal draw, rounded down and corrected."""

    def __init__(self, mean: float) -> None:
        self.mean = mean
        self.spread = math.sqrt(mean)
        self.sure = math.floor(mean - 1.1484)  # from this count on, a proposal stands

    def _stands(self, count: int, uniform: float) -> bool:
        is_squeezed = 6 * self.mean**2 * uniform >= (self.mean - count) ** 3
        return is_squeezed or uniform >= self._hurdle(count)

    def _hurdle(self, count: int) -> float:
        """The least uniform at which a proposal below `sure` stands."""
        wanted, proposed = _poisson_excess(count, self.mean)
        return 1 - wanted / proposed if wanted < proposed else 0.0

    def first_tries(
        self, normals: np.ndarray, uniforms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        counts = np.floor(self.mean + self.spread * normals)
        lowest = max(int(counts.min()), self.sure - _FEW_COUNTS, 0)
        hurdles = np.array([1, *map(self._hurdle, range(lowest, self.sure)), 0])
        passes = uniforms >= hurdles.take((counts - lowest + 1).astype(np.intp), mode="clip")
        return counts, np.where(counts >= self.sure, 2, 3 * passes)

    def draw(self, stream: Stream) -> int:
        count = math.floor(self.mean + self.spread * stream.normal())
        if count >= self.sure or (count >= 0 and self._stands(count, stream.uniform())):
            return count
        while True:
            offset, uniform = laplace(stream)
            if 1.8 + offset <= -0.6744:
                continue
            count = math.floor(self.mean + self.spread * (1.8 + offset))
            wanted, proposed = _poisson_excess(count, self.mean)
            if 0.1069 / self.mean * uniform <= (wanted - proposed) * math.exp(abs(offset)):
                return count


class LargeBinomial:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), for a chance of at most 1/2.

    The envelope is a triangle, two parallelograms on it, and two exponential tails.
    """

    def __init__(self, trials: float, chance: float) -> None:
        self.trials = trials
        self.odds = chance / (1 - chance)
        self.variance = trials * chance * (1 - chance)
        peak = trials * chance + chance  # where it is whole, R's draws follow this rounding
        self.mode = math.floor(peak)
        self.centre = self.mode + 0.5
        self.half_width = math.floor(2.195 * math.sqrt(self.variance) - 4.6 * (1 - chance)) + 0.5
        self.left = self.centre - self.half_width
        self.right = self.centre + self.half_width
        self.height = 0.134 + 20.5 / (15.3 + self.mode)
        left_slope = (peak - self.left) / (peak - self.left * chance)
        right_slope = (self.right - peak) / (self.right * (1 - chance))
        self.left_rate = left_slope * (1 + left_slope / 2)
        self.right_rate = right_slope * (1 + right_slope / 2)
        self.body_area = self.half_width * (1 + 2 * self.height)
        self.left_area = self.body_area + self.height / self.left_rate
        self.area = self.left_area + self.height / self.right_rate
        self._ratios: dict[int, float] = {}

    def _propose(self, across: float, up: float) -> tuple[int, float]:
        """A count outside the triangle, and a height under the envelope there."""
        if across <= self.body_area:
            place = self.left + (across - self.half_width) / self.height
            return int(place), up * self.height + 1 - abs(self.centre - place) / self.half_width
        if across <= self.left_area:
            place = self.left + math.log(up) / self.left_rate
            return int(place), up * (across - self.body_area) * self.left_rate
        place = self.right - math.log(up) / self.right_rate
        return int(place), up * (across - self.left_area) * self.right_rate

    def _log_probability(self, count: int) -> float:
        """Up to a constant."""
        ways = -math.lgamma(count + 1) - math.lgamma(self.trials - count + 1)
        return ways + count * math.log(self.odds)

    def _log_ratio(self, count: int) -> float:
        ratio = self._log_probability(count) - self._log_probability(self.mode)
        if 20 < abs(count - self.mode) < self.variance / 2 - 1:
            # Here the paper uses Stirling's series, and adds two terms that should be subtracted.
            ratio += 1 / (6 * (count + 1)) + 1 / (6 * (self.trials - count + 1))
        return ratio

    def outside_triangle(self, across: float, up: float) -> int | None:
        """None where the proposal is rejected."""
        count, height = self._propose(across, up)
        if not (0 <= count <= self.trials and 0 < height <= 1):
            return None
        if count not in self._ratios:
            self._ratios[count] = self._log_ratio(count)
        return count if math.log(height) <= self._ratios[count] else None


def large_binomials(stream: Stream, distributions: Sequence[LargeBinomial]) -> list[int]:
    """One draw of each. Every try takes two uniforms, so a round takes two for each draw left."""
    counts: list[int] = []
    while len(counts) < len(distributions):
        uniforms = iter(stream.uniforms(2 * (len(distributions) - len(counts))).tolist())
        for first, up in zip(uniforms, uniforms, strict=True):
            each = distributions[len(counts)]
            across = first * each.area
            if across <= each.half_width:
                counts.append(int(each.centre - each.half_width * up + across))
            elif (count := each.outside_triangle(across, up)) is not None:
                counts.append(count)
    return counts
