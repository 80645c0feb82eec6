"""The arrays that an estimator is given."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.estimate.absorb import Absorbed, Absorber, Trend
from nbreg.estimate.matrix import Matrix


def renumbered(codes: np.ndarray) -> np.ndarray:
    """Group numbers without the gaps that taking rows leaves."""
    used = np.bincount(codes) > 0
    return np.asarray((np.cumsum(used) - 1)[codes])


@dataclass(eq=False)
class Problem:
    """Weights are positive. The last `endogenous` columns of `x` are instrumented.

    A linear model's offset is already subtracted from `y`; only one with a link keeps `offset`.
    """

    x: Matrix
    y: np.ndarray
    weights: np.ndarray | None = None
    tol: float = 1e-7
    effects: tuple[np.ndarray, ...] = ()  # the group of each row, for each absorbed effect
    instruments: Matrix | None = None
    endogenous: int = 0
    offset: np.ndarray | None = None
    trials: np.ndarray | None = None  # where `y` is a share of counted successes
    trends: tuple[Trend, ...] = ()  # absorbed beside the effects
    # Where `x` is recoded, the coefficients of its first form, as weights on its own.
    recoding: np.ndarray | None = None

    @property
    def absorbed(self) -> list[Absorbed]:
        return [*self.effects, *self.trends]

    def absorber(self, weights: np.ndarray | None) -> Absorber:
        return Absorber(self.effects, weights, self.trends)

    def ordinary(self) -> Problem:
        """The same regressors, none of them instrumented."""
        return replace(self, instruments=None, endogenous=0)

    def with_columns(self, columns: list[np.ndarray]) -> Problem:
        return replace(self.ordinary(), x=self.x.with_columns(columns))

    def with_constant(self) -> Problem:
        if self.x.intercept or self.effects:
            return self
        return replace(self, x=Matrix.of(self.x.rows, [], intercept=True).beside(self.x))

    def take(self, rows: np.ndarray) -> Problem:
        """The problem on these rows, which may repeat."""

        def taken(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self,
            x=self.x.take(rows),
            y=self.y[rows],
            weights=taken(self.weights),
            effects=tuple(renumbered(codes[rows]) for codes in self.effects),
            instruments=None if self.instruments is None else self.instruments.take(rows),
            offset=taken(self.offset),
            trials=taken(self.trials),
            trends=tuple(Trend(renumbered(t.codes[rows]), t.values[rows]) for t in self.trends),
        )
