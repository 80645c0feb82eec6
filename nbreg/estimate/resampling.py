"""Confidence limits from bootstrap draws, after Davison and Hinkley (1997, chapter 5)."""

from __future__ import annotations

import numpy as np

from nbreg.estimate.distributions import NORMAL, normal_quantiles


def order_statistics(draws: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranks (R + 1) α and the draws there. Between ranks, it goes by the normal's quantiles."""
    places = normal_quantiles(np.arange(1, len(draws) + 1) / (len(draws) + 1))
    ranks = np.array([round(rank, 2) for rank in ((len(draws) + 1) * shares).tolist()])
    return ranks, np.interp(normal_quantiles(shares), places, np.sort(draws))


def adjusted_shares(
    draws: np.ndarray, estimate: float, rows: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The BCa interval's. `rows` has the rows that each draw took.

    A row's influence is the slope of the draws on how often they took it.
    """
    counts = np.array([np.bincount(each, minlength=len(each)) for each in rows])
    design = np.column_stack([np.ones(len(draws)), counts[:, 1:]])
    influence = np.append(0, np.linalg.lstsq(design, draws)[0][1:])
    influence -= influence.mean()
    acceleration = (influence**3).sum() / (6 * (influence**2).sum() ** 1.5)
    bias = normal_quantiles((draws < estimate).mean(keepdims=True))
    z = bias + normal_quantiles(shares)
    return NORMAL.below(bias + z / (1 - acceleration * z))
