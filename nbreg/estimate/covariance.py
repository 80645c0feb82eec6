"""The covariance of the coefficients, and the sandwiches that any estimator's scores give."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from nbreg.estimate.distributions import Reference
from nbreg.estimate.groups import is_nested
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.result import Result
from nbreg.estimate.wide import (
    WIDE,
    product,
    sandwich,
    solved,
    symmetric_eigen,
    upper_cholesky,
)

# The factor on each squared score, given the leverages (on demand), n and the degrees of freedom.
Scale: TypeAlias = Callable[[Callable[[], np.ndarray], int, int], np.ndarray | float]


def _discounted(power: Callable[[np.ndarray], np.ndarray]) -> Scale:
    """Cribari-Neto's 1/(1 - h)^power, where the power follows from h over its mean."""

    def scale(leverage: Callable[[], np.ndarray], n: int, df: int) -> np.ndarray:
        h = leverage()
        return np.asarray(1 / (1 - h) ** power(h / h.mean()))

    return scale


HC_SCALES: dict[str, Scale] = {
    "HC0": lambda leverage, n, df: 1.0,
    "HC1": lambda leverage, n, df: n / df,
    "HC2": lambda leverage, n, df: 1 / (1 - leverage()),
    "HC3": lambda leverage, n, df: 1 / (1 - leverage()) ** 2,
    "HC4": _discounted(lambda ratio: np.minimum(4, ratio)),
    "HC4m": _discounted(lambda ratio: np.minimum(1, ratio) + np.minimum(1.5, ratio)),
    "HC5": _discounted(lambda ratio: np.minimum(ratio, max(4, 0.7 * ratio.max())) / 2),
}
WITHOUT_LEVERAGE = ("HC0", "HC1")
_SINGULAR = 1e-11


class TwoWayRule(NamedTuple):
    """The small-sample rules for two ways of clustering."""

    fewest_clusters: bool = False  # G/(G - 1) has the smaller G throughout, not each part's own
    repairs: bool = False  # negative eigenvalues are set to zero


PLAIN_TWO_WAY = TwoWayRule()


@dataclass(eq=False)
class Covariance:
    """V = root · meat · root', where `root` is the result's `bread_root`.

    `meat` is the covariance of the rotated coefficients, so tests lose no digits to collinearity.
    A contrast is a row of weights on the coefficients, aliased ones included.
    """

    result: Result
    meat: np.ndarray | float  # a number stands for that multiple of the identity
    reference: Reference
    clusters: tuple[int, ...] = ()  # how many there are, each way
    notes: tuple[str, ...] = ()

    @classmethod
    def of_matrix(
        cls,
        result: Result,
        matrix: np.ndarray,
        reference: Reference,
        clusters: tuple[int, ...] = (),
        notes: tuple[str, ...] = (),
    ) -> Covariance:
        """From the plain covariance matrix of the coefficients that are not aliased."""
        root = result.bread_root[result.kept]
        meat = solved(root, solved(root, matrix).T).T
        return cls(result, meat, reference, clusters, notes)

    @property
    def matrix(self) -> np.ndarray:
        """V, with NaN for an aliased coefficient."""
        matrix = self._of_rotated(self.result.bread_root)
        matrix[~self.result.kept] = np.nan
        matrix[:, ~self.result.kept] = np.nan
        return matrix

    @property
    def se(self) -> np.ndarray:
        result = self.result
        if isinstance(self.meat, float) and self.meat >= 0:
            return result.blanked(np.multiply(result.solution.unit_errors, math.sqrt(self.meat)))
        return result.blanked(self._rotated_errors(result.bread_root))

    def standard_errors(self, contrasts: np.ndarray) -> np.ndarray:
        return self._rotated_errors(product(contrasts, self.result.bread_root))

    def prediction_errors(self, x: Matrix) -> np.ndarray:
        """The standard error of each row's linear predictor."""
        solution = self.result.solution
        errors = np.empty(x.rows)
        for rows, rotated in solution.shifted(x).products(solution.factors.root):
            errors[rows] = self._rotated_errors(rotated)
        return errors

    def f_statistic(self, contrasts: np.ndarray, distance: np.ndarray) -> float:
        """Wald's statistic over the number of contrasts, which lie `distance` from the null."""
        rotated = product(contrasts, self.result.bread_root)
        if len(rotated) > WIDE:  # so many are dummies, which are spared the cost of QR
            lengths = np.linalg.norm(rotated, axis=1)
            matrix = self._of_rotated(rotated / lengths[:, None])
            return self._wald(distance / lengths, matrix)
        basis, triangle = np.linalg.qr(rotated.T)
        meat = self.meat if isinstance(self.meat, float) else self._of_rotated(basis.T)
        return self._wald(np.linalg.solve(triangle.T, distance), meat)

    def sequential_f(self, columns: slice) -> float:
        """F for a run of columns, given those before it. For the last ones it is Wald's test."""
        kept = self.result.kept
        run = slice(int(kept[: columns.start].sum()), int(kept[: columns.stop].sum()))
        meat = self.meat if isinstance(self.meat, float) else self.meat[run, run]
        return self._wald(self.result.rotated_coef[run], meat)

    def _times_meat(self, rotated: np.ndarray) -> np.ndarray:
        if isinstance(self.meat, float):
            return np.asarray(rotated * self.meat)
        return product(rotated, self.meat)

    def _of_rotated(self, rotated: np.ndarray) -> np.ndarray:
        return product(rotated, self._times_meat(rotated).T).T

    def _rotated_errors(self, rotated: np.ndarray) -> np.ndarray:
        variances = np.vecdot(self._times_meat(rotated), rotated)
        # Two-way clustering can give a negative variance, which has no standard error.
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

    def _wald(self, distance: np.ndarray, meat: np.ndarray | float) -> float:
        """NaN where the covariance of `distance` is singular."""
        if not len(distance) or not np.isfinite(meat).all():
            return np.nan
        if isinstance(meat, float):
            with np.errstate(all="ignore"):
                return float(distance @ distance / meat / len(distance))
        negligible = _SINGULAR * np.abs(self.meat).max()
        if len(distance) > WIDE:
            return _wide_wald(distance, meat, negligible)
        values, vectors = np.linalg.eigh(meat)
        if np.abs(values).min() <= negligible:
            return np.nan
        statistic = float(((distance @ vectors) ** 2 / values).mean())
        return statistic if statistic >= 0 else np.nan


def _wide_wald(distance: np.ndarray, meat: np.ndarray, negligible: float) -> float:
    """Cholesky's factor costs a tenth of the eigenvectors, and exists only if they would do."""
    from scipy import linalg

    upper = upper_cholesky(meat.T.copy())
    if upper is None:
        return np.nan
    lower = upper.T
    # LAPACK estimates 1/(‖meat‖ ‖meat⁻¹‖), which for a norm of 1 is near the least eigenvalue.
    if linalg.lapack.dpocon(lower, 1.0, uplo="L")[0] <= negligible:
        return np.nan
    return float(np.mean(linalg.solve_triangular(lower, distance, lower=True) ** 2))


def classical(result: Result) -> Covariance:
    return Covariance(result, result.dispersion, result.reference(result.df_resid))


def heteroskedastic(result: Result, kind: str) -> Covariance:
    """The meat is the sum of the scores' outer products, each scaled as `HC_SCALES` says."""
    x, factors = result.solution.x, result.solution.factors
    squares = result.score_factors**2
    squares *= HC_SCALES[kind](lambda: result.leverage, result.nobs, result.df_resid)
    if factors.by_qr:  # too ill-conditioned for a cross-product, so rotate first
        meat = sum((run.T * squares[rows]) @ run for rows, run in x.products(factors.root))
    else:
        meat = sandwich(factors.root.T, x.gram(squares))
    return Covariance(result, meat, result.reference(result.df_resid))


def _meat_of(result: Result, squares: np.ndarray | float) -> np.ndarray:
    columns = result.orthonormal_columns()
    return np.asarray((columns.T * squares) @ columns)


def constant_meat(result: Result) -> np.ndarray:
    """With every squared score replaced by their sum over the degrees of freedom."""
    return _meat_of(result, (result.score_factors**2).sum() / result.df_resid)


def instrumented_meat(result: Result, kind: str) -> np.ndarray:
    """For unweighted 2SLS, whose leverages are the diagonal of the matrix that turns y into Xb.

    They may exceed 1, so a squared score's scale may be negative.
    """
    leverage = np.vecdot(result.problem.x.times(result.bread_root), result.orthonormal_columns())
    scales = HC_SCALES[kind](lambda: leverage, result.nobs, result.df_resid)
    return _meat_of(result, result.score_factors**2 * scales)


def clustered_parameters(result: Result, clusterings: list[np.ndarray]) -> int:
    """The K of (n - 1)/(n - K). As in fixest, effects nested in a clustering don't count."""
    if result.absorber is None:
        return result.rank
    effects, sizes = result.absorber.effects, result.absorber.sizes
    nested: set[int] = set()
    for codes in clusterings:
        # A clustering that is itself an effect nests only that one.
        same = {at for at, effect in enumerate(effects) if effect is codes}
        nested |= same or {at for at, effect in enumerate(effects) if is_nested(effect, codes)}
    levels = sum(size - 1 for at, size in enumerate(sizes) if at not in nested)
    return result.rank + 1 + levels + result.absorber.slopes


def cluster_correction(result: Result, clusterings: list[np.ndarray]) -> float:
    """(n - 1)/(n - K), which sandwich and Stata apply to least squares alone."""
    if "deviance" in result.supports:
        return 1.0
    return (result.nobs - 1) / (result.nobs - clustered_parameters(result, clusterings))


def _without_negative_eigenvalues(result: Result, meat: np.ndarray) -> np.ndarray | None:
    """The meat of the repaired covariance, or None if it needs no repair.

    The repair depends on how the columns are coded, so it is made before any recoding.
    """
    root, recoding = result.bread_root[result.kept], result.problem.recoding
    if recoding is not None and len(recoding) == len(result.kept):
        root = recoding[result.kept] @ result.bread_root
    values, vectors = symmetric_eigen(sandwich(root, meat))
    if values.min(initial=0) >= 0:
        return None
    half = solved(root, vectors * np.sqrt(np.maximum(values, 1e-16)))
    return product(half, half.T)


def cluster_meat(result: Result, codes: np.ndarray, size: int) -> np.ndarray:
    """The sum of the outer products of each cluster's total score, with no correction."""
    solution = result.solution
    sums = solution.x.group_sums(codes, size, result.score_factors)
    totals = product(solution.factors.root.T, sums)
    return product(totals, totals.T)


def clustered(
    result: Result, clusterings: list[np.ndarray], rule: TwoWayRule = PLAIN_TWO_WAY
) -> Covariance:
    """One or two ways. Two ways add their meats and subtract that of their intersection."""
    sizes = [int(codes.max()) + 1 for codes in clusterings]
    signed = [(codes, size, 1) for codes, size in zip(clusterings, sizes, strict=True)]
    for (first, _, _), (second, size, _) in combinations(signed, 2):
        crossed, cells = pd.factorize(first.astype(np.int64) * size + second)
        signed.append((crossed, len(cells), -1))

    meat = np.zeros((result.rank, result.rank))
    for codes, size, sign in signed:
        groups = min(sizes) if rule.fewest_clusters else size
        meat += sign * groups / (groups - 1) * cluster_meat(result, codes, size)
    meat *= cluster_correction(result, clusterings)

    notes: tuple[str, ...] = ()
    if rule.repairs and len(clusterings) > 1:
        repaired = _without_negative_eigenvalues(result, meat)
        if repaired is not None:
            meat = repaired
            notes = ("The two-way covariance had negative eigenvalues, which were set to zero.",)
    return Covariance(result, meat, result.reference(min(sizes) - 1), tuple(sizes), notes)
