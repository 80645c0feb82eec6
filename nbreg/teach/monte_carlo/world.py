"""The population of `simulate`, y = b0 + b1 x + e, and samples from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbreg.errors import one_of
from nbreg.teach.monte_carlo.results import require_between

MOST_ROWS = 100_000
_BLOCK_CELLS = 80_000  # one block of replications stays in the cache
_KEPT_CELLS = 4_000_000
_T_DEGREES = 5


class Shape(NamedTuple):
    """The variance is proportional to `base(x)` raised to the power, which `formula` says."""

    label: str
    base: Callable[[np.ndarray], np.ndarray]
    formula: str


X_KINDS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "even": lambda random, n: np.resize(np.linspace(1, 100, (n + 1) // 2), n),
    "poisson": lambda random, n: random.poisson(2, n).astype(float),
    "lognormal": lambda random, n: random.lognormal(3, 0.75, n),
}
SHAPES = {
    "rising": Shape("rising with x", lambda x: x, "x^power"),
    "falling": Shape("falling with x", lambda x: x.max() + x.min() - x, "(max + min − x)^power"),
    "bowtie": Shape(
        "bow-tie",
        lambda x: np.abs(x - (x.max() + x.min()) / 2) + np.ptp(x) / 20,
        "(|x − midrange| + range/20)^power",
    ),
    "groups": Shape(
        "two groups",
        lambda x: np.where(x > np.median(x), 3.0, 1.0),
        "3^power above the median x, else 1",
    ),
}
# Each has mean 0 and variance 1.
ERRORS: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda random, size: random.standard_normal(size),
    "heavy": lambda random, size: random.standard_t(_T_DEGREES, size) * (1 - 2 / _T_DEGREES) ** 0.5,
    "skewed": lambda random, size: random.standard_exponential(size) - 1,
}


@dataclass(frozen=True)
class Errors:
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


class KeptErrors:
    """The last errors, if they are few, so that a moving slider doesn't draw them again."""

    def __init__(self) -> None:
        self._errors: Errors | None = None
        self._blocks: list[np.ndarray] = []

    def blocks(self, errors: Errors, reps: int) -> Iterator[np.ndarray]:
        if errors != self._errors:
            self._errors = errors
            self._blocks = []
        for number, start in enumerate(range(0, reps, errors.per_block)):
            block = self._blocks[number] if number < len(self._blocks) else errors.block(number)
            if number == len(self._blocks) and start * errors.n < _KEPT_CELLS:
                self._blocks.append(block)
            yield block[: reps - start]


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
        require_between("n", self.n, 6, MOST_ROWS)
        require_between("seed", self.seed, 0, 2**53)
        require_between("noise", self.noise, 0.001, 1000)
        for name in ("b0", "b1"):
            require_between(name, getattr(self, name), -1_000_000, 1_000_000)
        for name, choices in (("x", X_KINDS), ("shape", SHAPES), ("errors", ERRORS)):
            one_of(name, getattr(self, name), choices)

    @property
    def draws(self) -> Errors:
        return Errors(self.n, self.seed, self.errors)

    @cached_property
    def xs(self) -> np.ndarray:
        """The same in every replication."""
        return X_KINDS[self.x](np.random.default_rng([self.seed, 0]), self.n)

    @cached_property
    def typical_sd(self) -> float:
        """The root of the average variance, which the shape and the power leave alone."""
        return float(self.noise * np.sqrt(np.mean(self.xs**2)))

    def sd_at(self, power: float) -> np.ndarray:
        shape = SHAPES[self.shape].base(self.xs) ** power
        return np.asarray(self.typical_sd * np.sqrt(shape / shape.mean()))

    @cached_property
    def sd(self) -> np.ndarray:
        return self.sd_at(self.power)

    def responses(self, draws: np.ndarray) -> np.ndarray:
        y = draws * self.sd
        y += self.b0 + self.b1 * self.xs
        return np.asarray(y)
