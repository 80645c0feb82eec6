"""Weighted least squares, refined in extended precision if rounding could reach twelve digits."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from nbreg.caching import cached
from nbreg.estimate import precise
from nbreg.estimate.factorise import FEW_COLUMNS, Factorisation, factorise
from nbreg.estimate.matrix import Matrix

EPSILON = float(np.finfo(float).eps)
_TOLERATED = 1e-12
_WIDE_TOLERATED = 1e-9  # the bound below is far too gloomy about dummies
_MOST_REFINEMENTS = 8
_THREADED = 10_000
_ROUNDING = 1e-13
_MOST_CELLS_KEPT = 2**18
_MOST_REWEIGHTED_INFLATION = 1e4


def sum_of_squares(values: np.ndarray, weights: np.ndarray | None) -> float:
    if weights is not None:
        return float(np.einsum("i,i,i", weights, values, values))
    # On a long vector BLAS wakes its threads, which then spin on cores that the browser needs.
    return float(
        values.dot(values) if len(values) < _THREADED else np.einsum("i,i", values, values)
    )


def _unshifted(x: Matrix, shifted: np.ndarray) -> np.ndarray:
    """Coefficients of the shifted columns as those of the original ones: the intercept moves."""
    if not x.shift:
        return shifted
    original = shifted.copy()
    if shifted.ndim == 1 and len(shifted) <= FEW_COLUMNS:
        original[0] = _intercept(x, shifted.tolist())
    else:
        original[0] -= x.shifts.dot(shifted)
    return original


def _intercept(x: Matrix, shifted: list[float]) -> float:
    """b₀ − Σ sⱼbⱼ, on a few floats."""
    moved = 0.0
    for at in x.columns:
        moved += x.shift.get(at, 0.0) * shifted[at]
    return shifted[0] - moved


@dataclass(eq=False)
class Solution:
    """`root root' = (X'WX)⁻¹`. An aliased column has a zero coefficient, and zeros in `root`."""

    x: Matrix  # shifted
    factors: Factorisation
    coef: np.ndarray
    shifted_coef: np.ndarray
    resid: np.ndarray

    @cached
    def root(self) -> np.ndarray:
        return _unshifted(self.x, self.factors.root)

    @cached
    def unit_errors(self) -> list[float]:
        """The standard errors, if the errors' variance were 1. A shift alters the first alone."""
        errors = self.factors.unit_errors
        if not self.x.shift:
            return errors
        root = self.factors.root
        if len(root) <= FEW_COLUMNS:
            intercept = [_intercept(self.x, column) for column in root.T.tolist()]
        else:
            intercept = (root[0] - self.x.shifts.dot(root)).tolist()
        return [math.hypot(*intercept), *errors[1:]]

    def shifted(self, x: Matrix) -> Matrix:
        return x.shifted(self.x.shift)


def _may_have_lost_digits(
    solution: Solution, slopes: list[float], weights: np.ndarray | None
) -> bool:
    """By a bound on the relative rounding error of the worst coefficient, and of the residuals."""
    factors, x = solution.factors, solution.x
    most = (_WIDE_TOLERATED if x.wide else _TOLERATED) / EPSILON
    # Rounding is in proportion to the response and to the terms that cancel in fitting it.
    lengths = factors.lengths
    size = lengths[-1] + math.hypot(*map(operator.mul, slopes, lengths))
    noise = math.sqrt(sum_of_squares(solution.resid, weights))
    if size > most * noise or not size:
        return bool(size)
    # QR multiplies only the residuals by the condition number again; Cholesky, everything.
    spread = size + math.sqrt(factors.inflation) * (noise if factors.by_qr else size)
    moved = 0.0  # what the shifts add to the intercept's error
    for at in x.columns if x.shift else ():
        moved += abs(x.shift[at] * slopes[at])
    # Nobody needs twelve digits of a coefficient that is zero but for noise, so none counts as
    # less than a tenth of its noise.
    floor = noise / 10
    # The intercept's unit error is at least 1 over its length, which settles most fits at once.
    if spread + moved * lengths[0] <= most * floor:
        return False
    for coef, unit in zip(solution.coef.tolist(), solution.unit_errors, strict=True):
        if unit and unit * spread + moved > most * max(abs(coef), unit * floor):
            return True
        moved = 0.0
    return False


def _refined(solution: Solution, augmented: Matrix, weights: np.ndarray | None) -> Solution:
    """Newton steps on the normal equations, whose residuals are computed precisely."""
    coef = (solution.coef, np.zeros(len(solution.coef)))
    shifted_coef = solution.shifted_coef
    contraction = min(1.0, 100 * EPSILON * solution.factors.inflation)
    for _ in range(_MOST_REFINEMENTS):
        resid, gradient = precise.residual_and_gradient(augmented, weights, coef)
        step = gradient @ solution.root
        coef = precise.add(coef, solution.root @ step)
        shifted_coef = shifted_coef + solution.factors.root @ step
        remaining = contraction * np.linalg.norm(step) * np.array(solution.unit_errors)
        if (remaining <= 10 * EPSILON * np.abs(coef[0])).all():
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
    refine: bool = True,
) -> Solution:
    """`careful` forces the QR factorisation and the refinement that are otherwise chosen by need.

    A step of an iteration that stops at eight digits can do without `refine`.
    """
    augmented = x.centred(y)
    factors = factorise(augmented, weights, tol, norms, careful)
    coef = factors.root.dot(factors.effects)
    slopes = coef.tolist()
    resid = augmented.times(np.array([*map(operator.neg, slopes), 1.0]))
    if x.intercept:
        coef[0] = slopes[0] + augmented.shift[x.width]
    shifted = x.shifted(augmented.shift)
    solution = Solution(shifted, factors, _unshifted(shifted, coef), coef, resid)
    if careful or (refine and _may_have_lost_digits(solution, slopes, weights)):
        return _refined(solution, x.with_columns([y]), weights)
    return solution


class Reweighting:
    """Least squares on the same columns again and again, under weights that change.

    The first solution settles which columns are aliased, since later weights may all but vanish.
    A small design is kept in the orthonormal form that the first solution found. Under other
    weights it is still nearly orthonormal, so its plain normal equations lose nothing.
    """

    def __init__(self, x: Matrix, tol: float) -> None:
        self.x = x
        self.tol = tol
        self._first: Solution | None = None
        self._least_leftovers: np.ndarray | None = None
        self._basis = np.empty((0, x.rows))

    def solve(self, y: np.ndarray, weights: np.ndarray) -> Solution:
        if self._first is not None:
            solution = self._solve_on_basis(self._first, y, weights)
            if solution is not None:
                return solution
        if self._least_leftovers is None:
            solution = least_squares(self.x, y, weights, self.tol, refine=False)
            lengths = np.array(solution.factors.lengths)
            kept = np.append(solution.factors.kept, True)
            self._least_leftovers = np.where(kept, _ROUNDING * lengths, np.inf)
        else:
            solution = least_squares(self.x, y, weights, 1.0, self._least_leftovers, refine=False)
        if self.x.rows * self.x.width <= _MOST_CELLS_KEPT and not self.x.wide:
            self._first = solution
            self._basis = np.ascontiguousarray(solution.x.times(solution.factors.root).T)
        return solution

    def _solve_on_basis(
        self, first: Solution, y: np.ndarray, weights: np.ndarray
    ) -> Solution | None:
        """None if the weights have changed so much that the basis no longer suits them."""
        weighted = self._basis * weights
        gram = weighted @ self._basis.T
        try:
            rotation = np.linalg.inv(np.linalg.cholesky(gram)).T
        except np.linalg.LinAlgError:
            return None
        inflation = np.vdot(rotation, rotation) * gram.trace()
        if not inflation <= _MOST_REWEIGHTED_INFLATION * len(gram) ** 2:
            return None
        effects = weighted @ y @ rotation
        root = first.factors.root @ rotation
        coef = root @ effects
        factors = replace(first.factors, root=root, effects=effects)
        resid = y - rotation @ effects @ self._basis
        return Solution(first.x, factors, _unshifted(first.x, coef), coef, resid)
