"""R's ways to code a factor of k levels as k − 1 columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from nbreg.estimate.polynomials import Orthogonal

Contrasts: TypeAlias = tuple[str, str]  # for unordered factors, and for ordered ones

TREATMENT = "contr.treatment"
POLYNOMIAL = "contr.poly"
CONTRASTS = (TREATMENT, POLYNOMIAL, "contr.sum", "contr.helmert", "contr.SAS")
USUAL_CONTRASTS: Contrasts = (TREATMENT, POLYNOMIAL)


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
