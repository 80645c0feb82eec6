"""The published samplers that R names in its help pages.

Each uses as many uniforms as its draw happens to need, so each draw begins where the last ended.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.r.stats.random.stream import Stream


def laplace(stream: Stream) -> tuple[float, float]:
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


def _is_squeezed(root: float, t: Any, uniform: Any) -> Any:
    """Algorithm GD's quick test of a negative t, or of an array of them."""
    return (4 * math.sqrt(2) - 12 * root) * uniform <= t * t * t


def gamma(stream: Stream, shape: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982): (s + t/2)^2, where t is nearly normal."""
    if shape < 1:
        return _gamma_below_one(stream, shape) if shape else 0.0
    root = math.sqrt(shape - 0.5)
    t = stream.normal()
    if t < 0:
        uniform = stream.uniform()
        if not _is_squeezed(root, t, uniform):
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
        offset, uniform = laplace(stream)
        t = centre + scale * offset
        if t < -0.71874483771719:
            continue
        if height * uniform <= math.expm1(log_ratio(t)) * math.exp(abs(offset) - t * t / 2):
            return t


@dataclass(frozen=True)
class Gamma:
    """Many draws with one shape, of at least 1."""

    shape: float

    def draw(self, stream: Stream) -> float:
        return gamma(stream, self.shape)

    def first_tries(
        self, normals: np.ndarray, uniforms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        root = math.sqrt(self.shape - 0.5)
        lengths = np.where(normals < 0, 3 * _is_squeezed(root, normals, uniforms), 2)
        return (root + normals / 2) ** 2, lengths


def gammas(stream: Stream, shapes: np.ndarray) -> np.ndarray:
    if len(shapes) > 1 and 1 <= shapes.min() == shapes.max():
        return stream.draws(Gamma(shapes.item(0)), len(shapes))
    return np.array([gamma(stream, shape) for shape in shapes.tolist()])


def chi_squared(stream: Stream, df: float) -> float:
    return 2 * gamma(stream, df / 2)


def _mean_square(stream: Stream, df: float) -> float:
    return chi_squared(stream, df) / df if math.isfinite(df) else 1.0


def student(stream: Stream, df: float) -> float:
    return stream.normal() / math.sqrt(_mean_square(stream, df))


def fisher(stream: Stream, df1: float, df2: float) -> float:
    return _mean_square(stream, df1) / _mean_square(stream, df2)
