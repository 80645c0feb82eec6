"""Straight-line fits of many samples at once. Rows run along the last axis."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Lines:
    """Weighted least squares of `y` on a constant and `x`, which broadcast against each other."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    @cached_property
    def _total(self) -> np.ndarray:
        return np.asarray(self.weights.sum(axis=-1))

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.vecdot(self.weights, values) / self._total)[..., None]

    @cached_property
    def _centred(self) -> np.ndarray:
        return np.asarray(self.x - self._mean(self.x))

    @cached_property
    def _pull(self) -> np.ndarray:
        return np.asarray(self.weights * self._centred)

    @cached_property
    def spread(self) -> np.ndarray:
        """The weighted sum of squares of x about its mean. Its inverse is the slope's entry of (X'WX)⁻¹."""
        squares = np.vecdot(self._pull, self._centred)
        # An x that is constant but for rounding has no slope.
        return np.where(
            squares > 1e-24 * self._total * self._mean(self.x)[..., 0] ** 2, squares, np.inf
        )

    @cached_property
    def slope(self) -> np.ndarray:
        return np.asarray(np.vecdot(self._pull, self.y) / self.spread)

    @cached_property
    def fitted(self) -> np.ndarray:
        if self._centred.ndim == 1:  # a matrix product is quicker than broadcasting
            basis = np.stack([np.ones(len(self._centred)), self._centred])
            return np.asarray(np.stack([self._mean(self.y)[..., 0], self.slope], axis=-1) @ basis)
        fitted: np.ndarray = self.slope[..., None] * self._centred
        fitted += self._mean(self.y)
        return fitted

    @cached_property
    def resid(self) -> np.ndarray:
        return np.asarray(self.y - self.fitted)

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.asarray(self.resid**2)

    def leverage(self) -> np.ndarray:
        return np.asarray(
            self.weights / self._total[..., None]
            + self._pull * self._centred / self.spread[..., None]
        )

    def classical_se(self, df: int) -> np.ndarray:
        return np.asarray(np.sqrt(np.vecdot(self.weights, self._squares) / df / self.spread))

    def sandwich_se(self, scales: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.sqrt(np.vecdot(scales * self._pull**2, self._squares)) / self.spread)
