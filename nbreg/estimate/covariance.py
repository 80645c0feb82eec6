"""Covariances of the coefficients, as `root · middle · root'`.

`middle` is the covariance of the orthonormal effects, so tests built on it lose no digits to collinearity.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from nbreg.estimate.regression import Regression

# What each squared residual is multiplied by, given the leverages (on demand), n and the degrees of freedom.
HC_SCALES: dict[str, Callable[[Callable[[], np.ndarray], int, int], np.ndarray | float]] = {
    "HC0": lambda leverage, n, df: 1.0,
    "HC1": lambda leverage, n, df: n / df,
    "HC2": lambda leverage, n, df: 1 / (1 - leverage()),
    "HC3": lambda leverage, n, df: 1 / (1 - leverage()) ** 2,
}
_SINGULAR = 1e-11


@dataclass(frozen=True, eq=False)
class Covariance:
    middle: np.ndarray | float  # a number stands for that multiple of the identity
    df: int
    clusters: tuple[int, ...] = ()
    repaired: bool = False

    def _spread(self, lines: np.ndarray) -> np.ndarray:
        return np.asarray(
            lines * self.middle if isinstance(self.middle, float) else lines @ self.middle
        )

    def of(self, lines: np.ndarray) -> np.ndarray:
        """The covariance of the combinations `lines @ effects`."""
        return np.asarray(self._spread(lines) @ lines.T)

    def errors(self, lines: np.ndarray) -> np.ndarray:
        """Their standard errors. Two-way clustering can give a negative variance, which has none."""
        variances = np.vecdot(self._spread(lines), lines)
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

    def _statistic(self, distance: np.ndarray, middle: np.ndarray | float) -> float:
        if not len(distance) or not np.isfinite(middle).all():
            return np.nan
        if isinstance(middle, float):
            with np.errstate(all="ignore"):
                return float(distance @ distance / middle / len(distance))
        values, vectors = np.linalg.eigh(middle)
        if np.abs(values).min() <= _SINGULAR * np.abs(self.middle).max():
            return np.nan
        statistic = float(((distance @ vectors) ** 2 / values).mean())
        return statistic if statistic >= 0 else np.nan

    def f_of_effects(self, effects: np.ndarray, which: slice) -> float:
        """F for a run of effects being zero. For the last ones, that is their coefficients being zero."""
        middle = self.middle if isinstance(self.middle, float) else self.middle[which, which]
        return self._statistic(effects[which], middle)

    def f_of_distance(self, lines: np.ndarray, distance: np.ndarray) -> float:
        """F for independent combinations that lie `distance` from their hypothesised values."""
        basis, triangle = np.linalg.qr(lines.T)
        middle = self.middle if isinstance(self.middle, float) else self.of(basis.T)
        return self._statistic(np.linalg.solve(triangle.T, distance), middle)


def classical(regression: Regression) -> Covariance:
    return Covariance(regression.variance, regression.df_resid)


def _scores(regression: Regression) -> np.ndarray:
    weights = regression.problem.weights
    return regression.resid if weights is None else regression.resid * weights


def heteroskedastic(regression: Regression, kind: str) -> Covariance:
    x, factors = regression.solution.x, regression.solution.factors
    squares = _scores(regression) ** 2
    squares *= HC_SCALES[kind](lambda: regression.leverage, regression.nobs, regression.df_resid)
    if not factors.by_qr:
        return Covariance(factors.root.T @ x.gram(squares) @ factors.root, regression.df_resid)
    middle = sum(
        (whitened.T * squares[rows]) @ whitened for rows, whitened in x.products(factors.root)
    )
    return Covariance(middle, regression.df_resid)


def _nested(effect: np.ndarray, size: int, clusters: np.ndarray) -> bool:
    cluster_of = np.empty(size, dtype=clusters.dtype)
    cluster_of[effect] = clusters
    return bool((cluster_of[effect] == clusters).all())


def _clustered_parameters(regression: Regression, clusters: list[np.ndarray]) -> int:
    """As in fixest, effects nested in a clustering don't count; one that is an effect nests only that."""
    absorber = regression.absorber
    if absorber is None:
        return regression.rank
    effects, nested = list(zip(absorber.effects, absorber.sizes, strict=True)), set()
    for codes in clusters:
        same = {at for at, (effect, _) in enumerate(effects) if effect is codes}
        nested |= same or {at for at, effect in enumerate(effects) if _nested(*effect, codes)}
    return (
        regression.rank
        + 1
        + sum(size - 1 for at, (_, size) in enumerate(effects) if at not in nested)
    )


def _repaired(root: np.ndarray, middle: np.ndarray) -> np.ndarray | None:
    """The middle of the covariance whose negative eigenvalues are set to zero, if it has any."""
    values, vectors = np.linalg.eigh(root @ middle @ root.T)
    if values.min(initial=0) >= 0:
        return None
    half = np.linalg.solve(root, vectors * np.sqrt(np.maximum(values, 1e-16)))
    return np.asarray(half @ half.T)


def clustered(regression: Regression, clusters: list[np.ndarray], as_fixest: bool) -> Covariance:
    """sandwich scales each clustering by its own G/(G - 1); fixest uses the smallest G for all."""
    solution, scores = regression.solution, _scores(regression)
    sizes = [int(codes.max()) + 1 for codes in clusters]
    signed = [(codes, size, 1) for codes, size in zip(clusters, sizes, strict=True)]
    for (first, _, _), (second, size, _) in combinations(signed, 2):
        crossed, cells = pd.factorize(first.astype(np.int64) * size + second)
        signed.append((crossed, len(cells), -1))
    middle = np.zeros((regression.rank,) * 2)
    for codes, size, sign in signed:
        totals = solution.factors.root.T @ solution.x.group_sums(codes, size, scores)
        groups = min(sizes) if as_fixest else size
        middle += sign * groups / (groups - 1) * (totals @ totals.T)
    middle *= (regression.nobs - 1) / (
        regression.nobs - _clustered_parameters(regression, clusters)
    )
    repaired = (
        _repaired(solution.root[regression.kept], middle) if as_fixest and clusters[1:] else None
    )
    return Covariance(
        middle if repaired is None else repaired, min(sizes) - 1, tuple(sizes), repaired is not None
    )


def newey_west(regression: Regression, lag: int) -> Covariance:
    """Bartlett's weights count how many windows of lag + 1 rows hold a pair, so moving sums give them."""
    solution, n = regression.solution, regression.nobs
    running = solution.x.times(solution.factors.root)
    running *= _scores(regression)[:, None]
    np.cumsum(running, axis=0, out=running)
    windows = [
        running[: lag + 1],
        running[lag + 1 :] - running[: n - lag - 1],
        running[-1] - running[n - lag - 1 : -1],
    ]
    middle = sum(sums.T @ sums for sums in windows) / (lag + 1)
    return Covariance(middle * n / regression.df_resid, regression.df_resid)
