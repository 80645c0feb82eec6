"""Weighted least squares, refined in extended precision when rounding could reach the twelfth digit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.estimate import precise
from nbreg.estimate.factorise import Factorisation, factorise
from nbreg.estimate.matrix import Matrix

EPSILON = float(np.finfo(float).eps)
_TOLERATED = 1e-12
_WIDE_TOLERATED = 1e-9  # the estimate below is far too gloomy about dummies
_MOST_REFINEMENTS = 8


def sum_of_squares(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(
        values @ values if weights is None else np.einsum("i,i,i", weights, values, values)
    )


def _unshifted(x: Matrix, shifted: np.ndarray) -> np.ndarray:
    """Coefficients of the shifted columns as those of the original ones: only the intercept moves."""
    if not x.shift:
        return shifted
    original = shifted.copy()
    original[0] -= x.shifts @ shifted
    return original


@dataclass(frozen=True, eq=False)
class Solution:
    """Aliased columns have a zero coefficient and a zero line of `root`, where `root root' = (X'WX)⁻¹`."""

    x: Matrix  # shifted
    factors: Factorisation
    coef: np.ndarray
    shifted_coef: np.ndarray
    resid: np.ndarray

    @cached_property
    def root(self) -> np.ndarray:
        return _unshifted(self.x, self.factors.root)

    def shifted(self, x: Matrix) -> Matrix:
        return replace(x, shift=self.x.shift)


def _relative_error(solution: Solution, weights: np.ndarray | None) -> float:
    """A bound on the rounding error of the worst coefficient, and of the residuals."""
    factors, x = solution.factors, solution.x
    slopes = factors.root @ factors.effects
    size = factors.lengths[-1] + float(np.linalg.norm(slopes * factors.lengths[:-1]))
    noise = sum_of_squares(solution.resid, weights) ** 0.5
    if not size:
        return 0.0
    if not noise:
        return np.inf
    growth = factors.inflation**0.5
    reach = np.sqrt(np.vecdot(solution.root, solution.root))
    errors = reach * (size + growth * (noise if factors.by_qr else size))
    if x.shift:
        errors[0] += np.abs(x.shifts) @ np.abs(slopes)
    # Nobody needs twelve digits of a coefficient that is zero but for noise.
    scales = np.maximum(np.abs(solution.coef), noise * reach / 10)[factors.kept]
    return EPSILON * float((errors[factors.kept] / scales).max(initial=size / noise))


def _refined(solution: Solution, both: Matrix, weights: np.ndarray | None) -> Solution:
    coef, shifted_coef = (solution.coef, np.zeros(len(solution.coef))), solution.shifted_coef
    reach = np.sqrt(np.vecdot(solution.root, solution.root))
    contraction = min(1.0, 100 * EPSILON * solution.factors.inflation)
    for _ in range(_MOST_REFINEMENTS):
        resid, gradient = precise.residual_and_gradient(both, weights, coef)
        step = gradient @ solution.root
        coef = precise.add(coef, solution.root @ step)
        shifted_coef = shifted_coef + solution.factors.root @ step
        if (contraction * np.linalg.norm(step) * reach <= 10 * EPSILON * np.abs(coef[0])).all():
            break
    resid -= solution.x.times(solution.factors.root @ step)
    return replace(solution, coef=coef[0] + coef[1], shifted_coef=shifted_coef, resid=resid)


def least_squares(
    x: Matrix,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    tol: float = 1e-7,
    norms: np.ndarray | None = None,
    careful: bool = False,
) -> Solution:
    """`careful` forces the QR factorisation and refinement that are otherwise chosen by need."""
    original = x.with_columns([y])
    both = original.centred()
    factors = factorise(both, weights, tol, norms, careful)
    coef = factors.root @ factors.effects
    resid = both.times(np.append(-coef, 1.0))
    if x.intercept:
        coef[0] += both.shift[x.width]
    shifted = both.first(x.width)
    solution = Solution(shifted, factors, _unshifted(shifted, coef), coef, resid)
    if careful or _relative_error(solution, weights) > (
        _WIDE_TOLERATED if both.wide else _TOLERATED
    ):
        return _refined(solution, original, weights)
    return solution
