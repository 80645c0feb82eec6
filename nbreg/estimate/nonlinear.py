"""Non-linear least squares by Gauss-Newton steps, with Bates and Watts' rule for stopping."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from nbreg.errors import NbregError

Curve = Callable[[np.ndarray], np.ndarray]  # from the parameters to the residuals

_STEP = float(np.finfo(float).eps) ** 0.5
_COLLINEAR = 1e-7
_OTHER_START = "Try other values in `start`."


@dataclass(frozen=True)
class Stopping:
    iterations: int
    tolerance: float
    least_step: float


@dataclass(frozen=True)
class Nonlinear:
    coef: np.ndarray
    resid: np.ndarray
    bread: np.ndarray  # (J'J)⁻¹
    iterations: int
    offset: float


def _jacobian(residuals: Curve, coef: np.ndarray, resid: np.ndarray) -> np.ndarray:
    """Of the fitted values, by a step forward in each parameter."""
    steps = _STEP * np.where(coef == 0, 1, np.abs(coef))
    moves = [resid - residuals(coef + step) for step in np.diag(steps)]
    jacobian = np.column_stack(moves) / steps
    if not np.isfinite(jacobian).all():
        raise NbregError(f"The model gives missing or infinite values. {_OTHER_START}")
    return np.asarray(jacobian)


def gauss_newton(residuals: Curve, start: np.ndarray, stopping: Stopping) -> Nonlinear:
    """A step is halved until it lowers the sum of squares. The next starts at twice its share."""
    coef, resid, share = start, residuals(start), 1.0
    for iteration in count():
        jacobian = _jacobian(residuals, coef, resid)
        q, r = np.linalg.qr(jacobian)
        if (np.abs(r.diagonal()) <= _COLLINEAR * np.linalg.norm(jacobian, axis=0)).any():
            raise NbregError(f"The data can't tell the parameters apart here. {_OTHER_START}")
        inside = q.T @ resid
        # The relative offset: the residuals along the model's tangent plane, over those across it.
        offset = float(np.linalg.norm(inside) / np.linalg.norm(resid - q @ inside))
        inverse = np.linalg.inv(r)
        if offset <= stopping.tolerance or not resid.any():
            break
        if iteration >= stopping.iterations:
            raise NbregError(f"The fit did not converge in {iteration} iterations. {_OTHER_START}")
        step = inverse @ inside
        while not (moved := residuals(coef + share * step)) @ moved <= resid @ resid:
            share /= 2
            if share < stopping.least_step:
                raise NbregError(f"No step lowers the sum of squares any further. {_OTHER_START}")
        coef, resid, share = coef + share * step, moved, min(2 * share, 1)
    return Nonlinear(coef, resid, inverse @ inverse.T, iteration, offset)
