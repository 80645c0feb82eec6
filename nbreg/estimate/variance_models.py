"""Error variances estimated from an OLS fit. Rows run along the last axis, so that `lm` and the
Monte Carlo share them. A variance that a model can't give is NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbreg.estimate.batch import Basis
from nbreg.estimate.least_squares import EPSILON


@dataclass(frozen=True, eq=False)
class Pilot:
    """An OLS fit. `explain(values, rows)` regresses `values` on its regressors, using `rows`."""

    fitted: np.ndarray
    resid: np.ndarray
    explain: Callable[[np.ndarray, np.ndarray | None], np.ndarray]

    def informative(self, squares: np.ndarray) -> np.ndarray:
        """The squared residuals that are more than rounding."""
        rounding = 1e-16 * np.vecdot(self.resid, self.resid)
        rounding += (16 * EPSILON) ** 2 * np.vecdot(self.fitted, self.fitted)
        return np.asarray(squares > (rounding / self.resid.shape[-1])[..., None])


def from_log_squares(pilot: Pilot) -> np.ndarray:
    """A row that OLS fits exactly has no log, so it gets the mean of the other rows' logs."""
    squares = pilot.resid**2
    rows = pilot.informative(squares)
    if rows.all():
        return np.asarray(np.exp(pilot.explain(np.log(squares), None)))
    if not rows.any():
        return np.full(rows.shape, np.nan)
    logs = np.log(np.where(rows, squares, 1))
    ordinary = logs.sum(axis=-1, keepdims=True) / rows.sum(axis=-1, keepdims=True)
    return np.asarray(np.exp(np.where(rows, pilot.explain(logs, rows), ordinary)))


def from_absolute_values(pilot: Pilot) -> np.ndarray:
    spread = Basis([np.ones(pilot.resid.shape[-1]), pilot.fitted]).fitted(np.abs(pilot.resid))
    return np.where((spread > 0) & pilot.informative(spread**2), spread**2, np.nan)


def from_groups(pilot: Pilot, codes: np.ndarray) -> np.ndarray:
    sizes = np.bincount(codes)
    squares = pilot.resid[..., np.argsort(codes, kind="stable")] ** 2
    means = np.add.reduceat(squares, np.cumsum(sizes) - sizes, axis=-1) / sizes
    return np.where(pilot.informative(means), means, np.nan)[..., codes]
