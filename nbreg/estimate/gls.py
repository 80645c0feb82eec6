"""Feasible generalised least squares: least squares on rows transformed to have white errors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import Regression, regress


@dataclass(eq=False, kw_only=True)
class Whitened(Regression):
    """`resid` is y - Xb on the original rows. The working residuals are the transformed rows'."""

    transformed: Regression
    units: np.ndarray  # errors are correlated only among the rows of one unit

    @property
    def remedy(self) -> str:
        return "Use it on the fit without `errors`."

    @property
    def working_weights(self) -> np.ndarray | None:
        return self.transformed.problem.weights

    @property
    def working_resid(self) -> np.ndarray:
        return self.transformed.resid

    @cached_property
    def deviance(self) -> float:
        return sum_of_squares(self.working_resid, self.working_weights) if self.df_resid else 0.0

    @property
    def loglik(self) -> float:
        return np.nan

    def resampled_units(self, rows: np.ndarray) -> np.ndarray:
        """The units of `rows`, where each further copy of a unit is a unit of its own."""
        copies = pd.Series(rows).groupby(rows).cumcount().to_numpy(np.int64)
        return np.asarray(pd.factorize(copies * len(self.units) + self.units[rows])[0])


def stacked(problem: Problem) -> np.ndarray:
    """[X y], transposed: one contiguous line for each column."""
    return np.asarray(problem.x.with_columns([problem.y]).dense().T)


def regress_lines(lines: np.ndarray, weights: np.ndarray | None, tol: float) -> Regression:
    """The last line on the others. A transformed constant is a column like any other."""
    return regress(Problem(Matrix.of(lines.shape[1], lines[:-1]), lines[-1], weights, tol))


def whitened_parts(problem: Problem, transformed: Regression) -> dict[str, Any]:
    """The fields of a `Whitened`, but for its units."""
    resid = problem.y - problem.x.times(transformed.coef)
    parts = replace(transformed, problem=problem, resid=resid).parts()
    return parts | {"transformed": transformed}
