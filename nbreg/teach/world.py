"""A made-up population, y = b0 + b1 x + e, and samples from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError, one_of

MOST_ROWS = 100_000
_BLOCK_CELLS = 80_000  # one block of replications stays in the cache
_T_DEGREES = 5

X_KINDS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "even": lambda random, n: np.resize(np.linspace(1, 100, (n + 1) // 2), n),
    "poisson": lambda random, n: random.poisson(2, n).astype(float),
    "lognormal": lambda random, n: random.lognormal(3, 0.75, n),
}
# The variance is proportional to this, raised to the power.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "rising": lambda x: x,
    "falling": lambda x: x.max() + x.min() - x,
    "bowtie": lambda x: np.abs(x - (x.max() + x.min()) / 2) + np.ptp(x) / 20,
    "groups": lambda x: np.where(x > np.median(x), 3.0, 1.0),
}
# Each has mean 0 and variance 1.
ERRORS: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda random, size: random.standard_normal(size),
    "heavy": lambda random, size: random.standard_t(_T_DEGREES, size) * (1 - 2 / _T_DEGREES) ** 0.5,
    "skewed": lambda random, size: random.standard_exponential(size) - 1,
}


def require_between(name: str, value: object, low: float, high: float, whole: bool = False) -> None:
    kinds = int | np.integer if whole else int | float | np.integer | np.floating
    if not isinstance(value, kinds) or not low <= value <= high:
        raise NbregError(
            f"`{name}` is {value!r}. Give a {'whole ' * whole}number from {low:,} to {high:,}."
        )


@dataclass(frozen=True)
class Draws:
    """Standardised errors. They depend on nothing that a slider of the population changes."""

    n: int
    seed: int
    errors: str

    @property
    def per_block(self) -> int:
        return max(1, _BLOCK_CELLS // self.n)

    def block(self, number: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, 1, number])
        return ERRORS[self.errors](random, (self.per_block, self.n))


@dataclass(frozen=True)
class World:
    power: float = 2
    n: int = 200
    seed: int = 0
    noise: float = 1
    b0: float = 3
    b1: float = 1
    x: str = "even"
    shape: str = "rising"
    errors: str = "normal"

    def __post_init__(self) -> None:
        require_between("power", self.power, 0, 4)
        require_between("n", self.n, 6, MOST_ROWS, whole=True)
        require_between("seed", self.seed, 0, 2**53, whole=True)
        require_between("noise", self.noise, 0.001, 1000)
        for name in ("b0", "b1"):
            require_between(name, getattr(self, name), -1_000_000, 1_000_000)
        for name, choices in (("x", X_KINDS), ("shape", SHAPES), ("errors", ERRORS)):
            one_of(name, getattr(self, name), choices)

    @property
    def draws(self) -> Draws:
        return Draws(self.n, self.seed, self.errors)

    @cached_property
    def xs(self) -> np.ndarray:
        """The same in every replication."""
        return X_KINDS[self.x](np.random.default_rng([self.seed, 0]), self.n)

    @cached_property
    def typical_sd(self) -> float:
        """The root of the average variance, which the shape and the power leave alone."""
        return float(self.noise * np.sqrt(np.mean(self.xs**2)))

    def sd_at(self, power: float) -> np.ndarray:
        shape = SHAPES[self.shape](self.xs) ** power
        return np.asarray(self.typical_sd * np.sqrt(shape / shape.mean()))

    @cached_property
    def sd(self) -> np.ndarray:
        return self.sd_at(self.power)

    def responses(self, draws: np.ndarray) -> np.ndarray:
        y = draws * self.sd
        y += self.b0 + self.b1 * self.xs
        return np.asarray(y)
