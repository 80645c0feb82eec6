"""Separation: responses that the regressors predict perfectly, so that no estimates exist."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.families import Family
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress

_NEGLIGIBLE = 1e-6
_CLOSE = 0.05


class Separation(NbregError):
    """The likelihood rises for ever along `direction`, which fits `rows` ever more exactly."""

    def __init__(self, direction: np.ndarray, rows: np.ndarray) -> None:
        super().__init__(
            "The regressors predict some responses perfectly (separation), so no estimates exist."
            " Drop the term that does it, or merge its rare levels."
        )
        self.direction = direction
        self.rows = rows


def certain_rows(problem: Problem, family: Family, mean: np.ndarray) -> np.ndarray:
    """The rows that lie on a bound of the response, and are fitted there."""
    scale = min(1.0, float(problem.y.mean())) or 1.0
    close = np.abs(problem.y - mean) < _NEGLIGIBLE * scale
    return np.asarray(close & np.isin(problem.y, family.bounds))


def _moved(problem: Problem, direction: np.ndarray) -> np.ndarray:
    """How each row's η changes along `direction`, with 0 for rounding."""
    moves = problem.x.times(direction)
    return np.where(np.abs(moves) > _NEGLIGIBLE * np.abs(moves).max(), moves, 0)


def _refuse_if_only_fixed_by(
    rows: np.ndarray, problem: Problem, direction: np.ndarray, rank: int
) -> None:
    """Without `rows`, is some combination of the coefficients left undetermined?"""
    if rows.all():
        raise Separation(direction, rows)
    rest = problem.take(np.flatnonzero(~rows))
    visible = regress(replace(rest, y=rest.x.times(direction)))
    if visible.rank < rank:
        unseen = direction - visible.coef
        raise Separation(unseen, rows & (_moved(problem, unseen) != 0))


def refuse_separation(
    problem: Problem,
    family: Family,
    coef: np.ndarray,
    step: np.ndarray,
    mean: np.ndarray,
    rank: int,
) -> None:
    """`coef` and `mean` are where the iterations have got to, and `step` is their last."""
    lower, upper = family.bounds
    for direction in (coef, step):
        # Proof is a direction that moves rows only towards the bound that they lie on. One far
        # outlier also dwarfs the other rows' moves, but then those rows fix every coefficient.
        moves = _moved(problem, direction)
        if moves.any() and (problem.y == np.where(moves > 0, upper, lower))[moves != 0].all():
            _refuse_if_only_fixed_by(moves != 0, problem, direction, rank)
    # Rounding can spoil that proof. A coefficient that rests on certain rows alone is as empty.
    certain = certain_rows(problem, family, mean)
    if certain.any():
        _refuse_if_only_fixed_by(certain, problem, coef if certain.all() else step, rank)


def refuse_separated_slopes(
    problem: Problem,
    family: Family,
    step: np.ndarray,
    mean: np.ndarray,
    drifting: np.ndarray,
    rank: int,
) -> None:
    """Beside absorbed effects, the slopes must not rest on rows that drift to a bound."""
    rows = certain_rows(problem, family, mean)
    rows |= drifting & np.isin(problem.y, family.bounds) & (np.abs(problem.y - mean) < _CLOSE)
    if rows.all():
        raise Separation(step, rows)
    if rows.any() and regress(problem.take(np.flatnonzero(~rows))).rank < rank:
        raise Separation(step, rows)
