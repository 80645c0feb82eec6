"""Ridge regression, for many penalties from one singular value decomposition."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ridge:
    coef: np.ndarray  # a column for each penalty
    gcv: np.ndarray
    # Two rules for the penalty.
    hoerl_kennard_baldwin: float
    lawless_wang: float


def ridge(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, has_constant: bool) -> Ridge:
    """b = (X'X + λI)⁻¹X'y. With X = UDV', that is V diag(d / (d² + λ)) U'y."""
    n, k = x.shape
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    rotated = u.T @ y
    fitted = u @ rotated
    unexplained = ((y - fitted) ** 2).sum()
    with np.errstate(all="ignore"):
        factors = d / (d**2 + penalties[:, None])
        kept = d * factors  # the share of each direction that is fitted; they sum to the df
        squares = unexplained + (((1 - kept) * rotated) ** 2).sum(axis=1)
        spread = (k - 2) * unexplained / np.float64(n - k - has_constant)
        return Ridge(
            coef=vt.T @ (factors * rotated).T,
            gcv=squares / (n - kept.sum(axis=1)) ** 2,
            hoerl_kennard_baldwin=spread / ((rotated / d) ** 2).sum(),
            lawless_wang=spread * n / (fitted**2).sum(),
        )
