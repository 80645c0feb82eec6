"""A panel's rows as the first-difference, between and within estimators see them."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.covariance import HC_SCALES
from nbreg.estimate.result import Result


def first_differences(values: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row less the one before it in its unit, however long ago, and which rows have one."""
    later = np.flatnonzero(np.diff(units) == 0) + 1
    if not len(later):
        raise NbregError("No unit has two complete rows, so there are no differences.")
    return values[later] - values[later - 1], later


def within_response(result: Result) -> np.ndarray:
    """The response net of the absorbed effects."""
    rotated = np.linalg.solve(result.bread_root[result.kept], result.coef[result.kept])
    fitted = result.orthonormal_columns() @ rotated
    # With instruments those columns are predicted ones, and the stages' residuals are the rest.
    slopes = result.coef[len(result.coef) - len(result.first_stages) :]
    for slope, stage in zip(slopes, result.first_stages, strict=True):
        fitted += slope * stage.resid
    return np.asarray(fitted + result.resid)


def robust_meat(result: Result, codes: np.ndarray, method: str, correction: str) -> np.ndarray:
    """By "arellano" a group's errors are correlated, and by "white2" they share one variance.

    No absorbed effect counts, in the leverages or in the degrees of freedom.
    """
    columns = result.orthonormal_columns()
    n, df = result.nobs, result.nobs - result.rank
    if correction == "sss":  # Stata's
        groups = codes.max() + 1
        scale = (n - 1) / df * groups / (groups - 1)
    else:
        scale = HC_SCALES[correction](lambda: np.vecdot(columns, columns), n, df)
    resid = result.working_resid * np.sqrt(scale)
    if method == "white2":
        resid = np.sqrt(np.bincount(codes, resid**2) / np.bincount(codes))[codes]
    scores = columns * resid[:, None]
    if method == "arellano":
        scores = np.column_stack([np.bincount(codes, column) for column in scores.T])
    return np.asarray(scores.T @ scores)
