"""Least squares with AR(1) errors, whose correlation maximises the likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.autoregressive import PRAIS_WINSTEN, predecessors, whiten
from nbreg.estimate.gls import regress_lines, stacked
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import Regression

_GRID = np.tanh(np.linspace(-7, 7, 57))


@dataclass(frozen=True)
class Correlated:
    """`white` is the regression on rows whose errors are independent, with the same variance σ²."""

    phi: float
    white: Regression
    sigma: float
    loglik: float


def at_correlation(
    problem: Problem, units: np.ndarray, periods: np.ndarray, phi: float, restricted: bool
) -> Correlated:
    previous, gaps = predecessors(units, periods)
    lines = stacked(problem).copy()
    whiten(lines, phi, previous, gaps, PRAIS_WINSTEN)
    white = regress_lines(lines / np.sqrt(1 - phi**2), None, problem.tol)
    rows = white.df_resid if restricted else white.nobs
    variance = white.deviance / rows
    # Each row adds to the determinant what the one before leaves of its variance.
    determinant = np.log1p(-(phi ** (2 * gaps[gaps > 0]))).sum()
    if restricted:  # the likelihood of the residuals alone has log |X'V⁻¹X| too
        determinant -= 2 * np.log(np.abs(white.bread_root.diagonal())).sum()
    loglik = -(rows * (np.log(2 * np.pi * variance) + 1) + determinant) / 2
    return Correlated(phi, white, float(np.sqrt(variance)), float(loglik))


def likeliest(
    problem: Problem, units: np.ndarray, periods: np.ndarray, restricted: bool
) -> Correlated:
    from scipy.optimize import minimize_scalar

    def loss(phi: float) -> float:
        return -at_correlation(problem, units, periods, phi, restricted).loglik

    losses = np.array([loss(phi) for phi in _GRID])
    near = int(np.argmin(losses))
    if near in (0, len(_GRID) - 1):
        raise NbregError(
            "The likelihood rises as the errors' correlation nears ±1, so it has no maximum. Fit"
            " the model in differences."
        )
    is_peak = losses[1:-1] < np.minimum(losses[:-2], losses[2:])
    if np.count_nonzero(is_peak) > 1:
        r_gives("other estimates if it stops at a lower peak of the likelihood, which has several.")
    bounds = _GRID[near - 1], _GRID[near + 1]
    phi = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-9}).x
    return at_correlation(problem, units, periods, float(phi), restricted)
