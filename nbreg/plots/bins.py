"""Means within bins, for a response whose single rows show little: a 0/1 outcome or a count."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.plots.positions import Positions
from nbreg.runtime.values import Factor

_ROWS_FOR_EDGES = 50_000


@dataclass(frozen=True, eq=False)
class Bins:
    """`codes` has each row's bin, or -1. No bin is empty."""

    codes: np.ndarray
    weights: np.ndarray | None = None

    @classmethod
    def along(cls, placed: Positions, size: int, weights: np.ndarray | None) -> Bins:
        """The categories, or about `size` runs of equally many rows. Ties share a bin."""
        if placed.strips is not None:
            codes = placed.strips.codes
        else:
            x = placed.values
            some = x[:: 1 + len(x) // _ROWS_FOR_EDGES]
            edges = np.nanquantile(some, np.arange(1, size) / size, method="lower")
            codes = np.where(np.isnan(x), -1, np.searchsorted(edges, x))
        if weights is not None:
            codes = np.where(weights > 0, codes, -1)
        return cls(Factor(codes, np.arange(int(codes.max()) + 1)).without_unused().codes, weights)

    def totals(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.codes.astype(np.intp) + 1, values)[1:]

    def means(self, values: np.ndarray) -> np.ndarray:
        weighted = values if self.weights is None else values * self.weights
        return np.asarray(self.totals(weighted) / self.totals(self.weights))

    def centres(self, placed: Positions) -> np.ndarray:
        return self.means(placed.values if placed.strips is None else placed.strips.codes)
