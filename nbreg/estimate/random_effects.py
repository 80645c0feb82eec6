"""Random effects: y = Xb + a + e, where a is shared by a unit's rows and unrelated to X.

The variances are Swamy and Arora's, extended to unbalanced panels by Baltagi and Chang. As in plm,
weights enter each regression but neither the means nor the sums of squares.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL, Reference
from nbreg.estimate.gls import Whitened, regress_lines, stacked, whitened_parts
from nbreg.estimate.least_squares import EPSILON, least_squares, sum_of_squares
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.result import Feature, Result

_ROUNDING = 1e4 * EPSILON  # of a column's length: what demeaning leaves of a constant one


@dataclass(eq=False, kw_only=True)
class RandomEffects(Whitened):
    idiosyncratic_variance: float
    unit_variance: float  # zero where its estimate was negative
    theta: np.ndarray  # for each unit, the share of its means that is subtracted

    @property
    def name(self) -> str:
        return "Random effects"

    @property
    def description(self) -> str:
        return "a random-effects fit, whose errors are correlated within each group"

    @property
    def supports(self) -> frozenset[Feature]:
        return frozenset({"confidence_bands"})

    @property
    def extras(self) -> dict[str, float]:
        theta = "θ" if np.ptp(self.theta) == 0 else "Mean θ"
        return {
            "SD of effects": self.unit_variance**0.5,
            "SD within": self.idiosyncratic_variance**0.5,
            theta: float(self.theta[self.units].mean()),
        }

    def reference(self, df: int) -> Reference:
        """The variances are estimated, so tests hold only in large samples."""
        return NORMAL

    def refit(self, rows: np.ndarray) -> Result:
        return random_effects(self.problem.take(rows), self.resampled_units(rows))

    def within_columns(self) -> list[np.ndarray]:
        """The regressors that vary within units, less their units' means."""
        lines = stacked(self.problem)[:-1]
        return _varying(lines, lines - _means(lines, self.units).take(self.units, axis=1))


def _means(lines: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.asarray(np.array([np.bincount(units, line) for line in lines]) / np.bincount(units))


def _varying(lines: np.ndarray, deviations: np.ndarray) -> list[np.ndarray]:
    varies = np.vecdot(deviations, deviations) > _ROUNDING**2 * np.vecdot(lines, lines)
    return [line for line, kept in zip(deviations, varies, strict=True) if kept]


def _idiosyncratic_variance(
    problem: Problem, lines: np.ndarray, deviations: np.ndarray, units: int
) -> float:
    """From the within regression, which no unit's effect enters."""
    rows = lines.shape[1]
    x = Matrix.of(rows, _varying(lines[:-1], deviations[:-1]))
    within = least_squares(x, deviations[-1], problem.weights, problem.tol)
    df = rows - units - len(within.factors.effects)
    if df <= 0:
        raise NbregError(
            "Random effects need groups with several rows, and these have too few to tell the"
            " groups' effects from the noise. Check the group variable, or leave out `errors`."
        )
    squares = sum_of_squares(within.resid, None)
    if squares <= _ROUNDING**2 * sum_of_squares(lines[-1], None):
        raise NbregError(
            "Within its groups the response has no noise, so random effects are not defined."
            " Fit the model to one row for each group."
        )
    return float(squares / df)


def _unit_variance(
    problem: Problem, means: np.ndarray, units: np.ndarray, idiosyncratic: float
) -> float:
    """From the between regression, where a unit's means count once for each of its rows.

    Its sum of squares has expectation (N - K) σe² + Σ T(1 - h) σa², with h a unit's leverage.
    """
    sizes = np.bincount(units).astype(float)
    between = unweighted = regress_lines(means, sizes, problem.tol)
    if problem.weights is not None:
        between = regress_lines(means, np.bincount(units, problem.weights), problem.tol)
    df = between.df_resid
    if np.ptp(sizes) == 0:
        if not problem.x.intercept:  # plm counts an intercept in a balanced panel regardless
            df -= 1
        spread = df * sizes[0]
    else:
        spread = sizes @ (1 - unweighted.leverage)
    if df <= 0:
        raise NbregError(
            f"Random effects need more groups than coefficients, and there are {len(sizes):,}."
            " With so few groups, enter them as `factor()` or absorb them."
        )
    return max(0.0, float((sum_of_squares(between.resid, sizes) - df * idiosyncratic) / spread))


def random_effects(problem: Problem, units: np.ndarray) -> RandomEffects:
    """`units` count from 0 without gaps."""
    lines = stacked(problem)
    means = _means(lines, units)
    deviations = means.take(units, axis=1)
    np.subtract(lines, deviations, out=deviations)
    idiosyncratic = _idiosyncratic_variance(problem, lines, deviations, means.shape[1])
    unit_variance = _unit_variance(problem, means, units, idiosyncratic)

    # Subtracting θ times its unit's mean leaves each error uncorrelated with the others.
    theta = 1 - np.sqrt(idiosyncratic / (idiosyncratic + np.bincount(units) * unit_variance))
    for line, shrunk_means in zip(lines, theta * means, strict=True):
        line -= shrunk_means[units]
    return RandomEffects(
        **whitened_parts(problem, regress_lines(lines, problem.weights, problem.tol)),
        units=units,
        idiosyncratic_variance=idiosyncratic,
        unit_variance=unit_variance,
        theta=theta,
    )
