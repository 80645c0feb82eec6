"""The published samplers that R names in its help pages.

Each uses as many uniforms as its draw happens to need, so the draws come one at a time.
"""

from __future__ import annotations

import math
from functools import lru_cache

from nbreg.r.stats.random.stream import Stream

SMALL_POISSON_MEAN = 10
SMALL_BINOMIAL_MEAN = 30


def _laplace(stream: Stream) -> tuple[float, float]:
    """An exponential with a random sign, and the uniform that is left over from choosing it."""
    size = stream.exponential()
    side = 2 * stream.uniform() - 1
    return math.copysign(size, side), abs(side)


def _gamma_below_one(stream: Stream, shape: float) -> float:
    """Algorithm GS of Ahrens and Dieter (1974): a power law up to 1, an exponential beyond."""
    area = 1 + shape / math.e
    while True:
        place = area * stream.uniform()
        if place < 1:
            draw = math.pow(place, 1 / shape)
            hurdle = draw
        else:
            draw = -math.log((area - place) / shape)
            hurdle = (1 - shape) * math.log(draw)
        if stream.exponential() >= hurdle:
            return draw


def _gamma_hat(shape: float, root: float) -> tuple[float, float, float]:
    """The centre, scale and height of algorithm GD's Laplace envelope."""
    if shape <= 3.686:
        return 0.463 + root + 0.178 * root**2, 1.235, 0.195 / root - 0.079 + 0.16 * root
    if shape <= 13.022:
        return 1.654 + 0.0076 * root**2, 1.68 / root + 0.275, 0.062 / root + 0.024
    return 1.77, 0.75, 0.1515 / root


def gamma(stream: Stream, shape: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982): (s + t/2)^2, where t is nearly normal."""
    if shape < 1:
        return _gamma_below_one(stream, shape) if shape else 0.0
    root = math.sqrt(shape - 0.5)
    t = stream.normal()
    if t < 0:
        uniform = stream.uniform()
        if (4 * math.sqrt(2) - 12 * root) * uniform > t * t * t:
            t = _accepted(stream, shape, t, uniform)
    return (root + t / 2) ** 2


def _accepted(stream: Stream, shape: float, t: float, uniform: float) -> float:
    """A t that has failed algorithm GD's quick tests: it stays, or another is drawn."""
    root = math.sqrt(shape - 0.5)
    constant = math.log(2 * math.pi) / 2 - math.lgamma(shape) + root**2 * (math.log(root**2) - 1)

    def log_ratio(t: float) -> float:
        """Of t's density to the normal density."""
        return constant - root * t + t * t / 4 + 2 * root**2 * math.log1p(t / (2 * root))

    if root + t / 2 > 0 and math.log(1 - uniform) <= log_ratio(t):
        return t
    centre, scale, height = _gamma_hat(shape, root)
    while True:  # draw from the excess of t's density over the normal
        offset, uniform = _laplace(stream)
        t = centre + scale * offset
        if t < -0.71874483771719:
            continue
        if height * uniform <= math.expm1(log_ratio(t)) * math.exp(abs(offset) - t * t / 2):
            return t


def chi_squared(stream: Stream, df: float) -> float:
    return 2 * gamma(stream, df / 2)


def _mean_square(stream: Stream, df: float) -> float:
    return chi_squared(stream, df) / df if math.isfinite(df) else 1.0


def student(stream: Stream, df: float) -> float:
    return stream.normal() / math.sqrt(_mean_square(stream, df))


def fisher(stream: Stream, df1: float, df2: float) -> float:
    return _mean_square(stream, df1) / _mean_square(stream, df2)


@lru_cache(maxsize=256)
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


def large_poisson(stream: Stream, mean: float) -> int:
    """Algorithm PD of Ahrens and Dieter (1982): a normal draw, rounded down and corrected."""
    spread = math.sqrt(mean)
    count = math.floor(mean + spread * stream.normal())
    if count >= math.floor(mean - 1.1484):
        return count
    if count >= 0:
        uniform = stream.uniform()
        if 6 * mean**2 * uniform >= (mean - count) ** 3:
            return count
        wanted, proposed = _poisson_excess(count, mean)
        if proposed * (1 - uniform) <= wanted:
            return count
    while True:
        offset, uniform = _laplace(stream)
        if 1.8 + offset <= -0.6744:
            continue
        count = math.floor(mean + spread * (1.8 + offset))
        wanted, proposed = _poisson_excess(count, mean)
        if 0.1069 / mean * uniform <= (wanted - proposed) * math.exp(abs(offset)):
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

    def draw(self, stream: Stream) -> int:
        while True:
            across = stream.uniform() * self.area
            up = stream.uniform()
            if across <= self.half_width:
                return int(self.centre - self.half_width * up + across)
            count, height = self._propose(across, up)
            possible = 0 <= count <= self.trials and 0 < height <= 1
            if possible and math.log(height) <= self._log_ratio(count):
                return count
