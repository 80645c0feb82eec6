"""Autocorrelations, and the long-run covariance of scores: its kernels and their bandwidths."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.result import Result
from nbreg.estimate.wide import announce, cross, product, solved
from nbreg.progress import pulse, tracked

# Given k, each row's row k periods earlier, or -1. None means one series in order, with no gaps.
Earlier: TypeAlias = Callable[[int], np.ndarray] | None
_SMALLEST_WEIGHT = 1e-7


def lagged(values: np.ndarray, steps: int, earlier: Earlier) -> np.ndarray:
    """Each row's values `steps` periods earlier, and zeros where there is no such row."""
    if earlier is None:
        shifted = np.zeros_like(values)
        shifted[steps:] = values[: max(0, len(values) - steps)]
        return shifted
    rows = earlier(steps)
    shifted = values.take(rows, axis=0)
    shifted[rows < 0] = 0
    return shifted


def _lagged_products(values: np.ndarray, lags: int, earlier: Earlier) -> np.ndarray:
    """Σ v[t] v[t-k] for k from 0 to `lags`."""
    if earlier is None:
        n = len(values)
        return np.array([values[k:] @ values[: max(0, n - k)] for k in range(lags + 1)])
    return np.array([values @ lagged(values, k, earlier) for k in range(lags + 1)])


def autocorrelations(values: np.ndarray, lags: int, earlier: Earlier = None) -> np.ndarray:
    """At lags 0 to `lags`. As in R's `acf`, each sum is divided by the full sum of squares."""
    products = _lagged_products(values - values.mean(), lags, earlier)
    with np.errstate(invalid="ignore"):
        return np.asarray(products / products[0])


def partial_autocorrelations(correlations: np.ndarray) -> np.ndarray:
    """At lags from 1, given the autocorrelations from lag 0, by the Durbin-Levinson recursion."""
    slopes = np.empty(0)  # of the best autoregression of the order reached
    partial = []
    for order in range(1, len(correlations)):
        known = correlations[1:order]
        last = (correlations[order] - slopes @ known[::-1]) / (1 - slopes @ known)
        slopes = np.append(slopes - last * slopes[::-1], last)
        partial.append(last)
    return np.array(partial)


def usual_lags(rows: int) -> int:
    """How many autocorrelations R shows."""
    return min(rows - 1, math.floor(10 * math.log10(rows)))


def _bartlett_meat(scores: np.ndarray, lag: int) -> np.ndarray:
    """Σ (1 - |s - t|/(lag + 1)) score_s score_t' over pairs of rows at most `lag` apart.

    That weight counts the windows of lag + 1 rows that hold both, so moving sums give it.
    """
    n = len(scores)
    running = np.cumsum(scores, axis=0)
    pulse()
    windows = [
        running[: lag + 1],
        running[lag + 1 :] - running[: n - lag - 1],
        running[-1] - running[n - lag - 1 : -1],
    ]
    return np.asarray(sum(cross(sums, sums) for sums in windows) / (lag + 1))


def long_run_meat(scores: np.ndarray, lag: int, earlier: Earlier = None) -> np.ndarray:
    """Σ (1 - |s - t|/(lag + 1)) score_s score_t' over pairs of rows at most `lag` periods apart."""
    if earlier is None and lag < len(scores):
        return _bartlett_meat(scores, lag)
    return kernel_meat(scores, 1 - np.arange(min(lag, len(scores)) + 1) / (lag + 1), earlier)


def kernel_meat(scores: np.ndarray, weights: np.ndarray, earlier: Earlier = None) -> np.ndarray:
    """Σ weights[|s - t|] score_s score_t'."""
    half = weights[0] / 2 * cross(scores, scores)
    for steps in tracked(range(1, len(weights)), len(weights) - 1, unit="lags"):
        half += weights[steps] * cross(scores, lagged(scores, steps, earlier))
    return np.asarray(half + half.T)


def prewhitened(scores: np.ndarray, earlier: Earlier) -> tuple[np.ndarray, np.ndarray]:
    """The residuals of s[t] = A s[t-1] + e[t], and (I - A)⁻¹, which restores the long-run scale.

    A row with none before it gets zeros (Andrews and Monahan, 1992).
    """
    before = lagged(scores, 1, earlier)
    gram = cross(before, before)
    announce(len(gram), passes=10)
    extremes = np.linalg.eigvalsh(gram)[[0, -1]]
    pairs = np.count_nonzero(before.any(axis=1))
    if pairs <= len(gram) or not extremes[0] > 1e-13 * extremes[1]:
        raise NbregError(
            "These scores can't be prewhitened: there are too few rows, or a dummy marks a single"
            " row. Use `prewhite = FALSE`."
        )
    slopes = solved(gram, cross(before, scores))
    resid = scores - product(before, slopes)
    resid[0 if earlier is None else earlier(1) < 0] = 0
    identity = np.eye(len(slopes))
    return resid, solved(identity - slopes.T, identity)


def bandwidth(series: np.ndarray, earlier: Earlier, after_prewhitening: bool) -> float:
    """Newey and West's (1994) choice for Bartlett weights, from one weighted sum of the scores."""
    n = len(series)
    pilot_lags = math.floor((3 if after_prewhitening else 4) * (n / 100) ** (2 / 9))
    products = _lagged_products(series, pilot_lags, earlier)
    spectrum = products[0] + 2 * products[1:].sum()
    curvature = 2 * np.arange(pilot_lags + 1) @ products
    return float(1.1447 * (n * (curvature / spectrum) ** 2) ** (1 / 3)) if spectrum else 0.0


def _andrews_bandwidth(scores: np.ndarray) -> float:
    """For the quadratic spectral kernel, from an AR(1) for each column (Andrews, 1991)."""
    before = scores[:-1] - scores[:-1].mean(axis=0)
    now = scores[1:] - scores[1:].mean(axis=0)
    rho = (before * now).sum(axis=0) / (before**2).sum(axis=0)
    variance = ((now - rho * before) ** 2).mean(axis=0)
    curvature = (4 * rho**2 * variance**2 / (1 - rho) ** 8).sum()
    return float(1.3221 * (len(scores) * curvature / (variance**2 / (1 - rho) ** 4).sum()) ** 0.2)


def _quadratic_spectral(rows: int, bandwidth: float) -> np.ndarray:
    """The weights of lags 0, 1, 2 and so on, as far as they matter."""
    angle = 6 * math.pi / 5 * np.arange(1, rows) / bandwidth
    weights = np.append(1, 3 / angle**2 * (np.sin(angle) / angle - np.cos(angle)))
    return weights[: np.flatnonzero(np.abs(weights) > _SMALLEST_WEIGHT)[-1] + 1]


def andrews_weights(result: Result, scores: np.ndarray) -> np.ndarray:
    """For rotated scores. The bandwidth is chosen from those of the slopes."""
    unrotated = scores @ np.linalg.inv(result.bread_root[result.kept])
    slopes = unrotated[:, 1:] if result.has_constant and result.rank > 1 else unrotated
    return _quadratic_spectral(len(scores), _andrews_bandwidth(slopes))
