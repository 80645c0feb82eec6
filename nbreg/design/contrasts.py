"""R's ways to code a factor of k levels as k − 1 columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.estimate.polynomials import Orthogonal
from nbreg.language import limits
from nbreg.runtime.values import Factor, Vector

Contrasts: TypeAlias = tuple[str, str]  # for unordered factors, and for ordered ones
Codings: TypeAlias = tuple[tuple[str, str | Vector], ...]  # variables, and a contrast for each

TREATMENT = "contr.treatment"
POLYNOMIAL = "contr.poly"
CONTRASTS = (TREATMENT, POLYNOMIAL, "contr.sum", "contr.helmert", "contr.SAS")
USUAL_CONTRASTS: Contrasts = (TREATMENT, POLYNOMIAL)
OWN = "own"  # the contrast of a factor that brings a matrix
MOST_ORDERED_LEVELS = 25  # beyond this, the recurrence for the polynomials loses digits


def suffixes(contrast: str, levels: Sequence[str]) -> Sequence[str]:
    """What follows the variable's name in each column's."""
    k = len(levels)
    if contrast == TREATMENT:
        return levels[1:]
    if contrast == "contr.SAS":
        return levels[:-1]
    if contrast == POLYNOMIAL:
        return [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, k))][: k - 1]
    return [str(column) for column in range(1, k)]


def codings(contrast: str, k: int) -> np.ndarray:
    """A line for each column, with its value at each level. Treatment's dummies need none."""
    if contrast == POLYNOMIAL:
        scores = np.arange(k, dtype=float)
        lines = Orthogonal.over(scores, k - 1).at(scores).T
        # A zero that rounding has left at 1e-17 would pass for a column in an interaction.
        return np.where(np.abs(lines) < 1e-12, 0, lines)
    if contrast == "contr.helmert":  # each level against those before it
        return np.eye(k - 1, k, 1) * np.arange(k) - np.tri(k - 1, k)
    lines = np.eye(k - 1, k)
    if contrast == "contr.sum":
        lines[:, -1] = -1
    return lines


def contrast_matrix(contrast: str, levels: Sequence[str]) -> Vector:
    """As R's function of that name gives it, but for the names of the rows."""
    k = len(levels)
    if k < 2:
        raise NbregError("Contrasts need two levels or more.")
    most = MOST_ORDERED_LEVELS if contrast == POLYNOMIAL else limits.COLUMNS
    limits.require_within(k, most, "levels", "Use fewer.")
    lines = np.eye(k - 1, k, 1) if contrast == TREATMENT else codings(contrast, k)
    is_numbered = contrast in ("contr.sum", "contr.helmert")
    return Vector(lines.T, columns=None if is_numbered else tuple(suffixes(contrast, levels)))


def coded_by(factor: Factor, contrast: str | Vector, name: str) -> Factor:
    """With contrasts of its own, given by name or as a matrix."""
    given = contrast_matrix(contrast, factor.levels) if isinstance(contrast, str) else contrast
    matrix = np.column_stack([given.floats])
    k = len(factor.keys)
    if matrix.shape != (k, k - 1):
        raise NbregError(
            f"`{name}` has {count(k, 'level')}, so its contrasts need {count(k, 'row')} and"
            f" {count(k - 1, 'column')}. These are {matrix.shape[0]} by {matrix.shape[1]}."
        )
    if not np.isfinite(matrix).all():
        raise NbregError(f"The contrasts of `{name}` have a missing value. Give a number for each.")
    return factor.with_contrasts(matrix, given.columns)


def own_suffixes(matrix: Vector) -> Sequence[str]:
    return matrix.columns or [str(column + 1) for column in range(matrix.shape[1])]


def baseline_of(matrix: np.ndarray) -> int | None:
    """The level that has no column, if each other one has a dummy."""
    rows = np.flatnonzero(~matrix.any(axis=1))
    if len(rows) != 1:
        return None
    others = np.delete(matrix, rows, axis=0)
    is_dummies = np.isin(others, (0, 1)).all() and (others @ others.T == np.eye(len(others))).all()
    return int(rows[0]) if is_dummies else None
