"""What every estimator gives. Covariances, tests, tables and plots are built on this alone."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from nbreg.caching import cached
from nbreg.errors import one_of
from nbreg.estimate.absorb import Absorbed, Absorber, total_effect
from nbreg.estimate.distributions import Reference, reference_of
from nbreg.estimate.least_squares import EPSILON, Solution, sum_of_squares
from nbreg.estimate.links import IDENTITY, Link
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem

# An estimator lists what it supports, so whatever nobody has made right for it is refused.
Feature: TypeAlias = Literal[
    "least_squares",  # b = (X'WX)⁻¹X'Wy with every column in X: derivations, searches by hand
    "residual_tests",  # Breusch-Pagan, White, RESET, Chow, Breusch-Godfrey, Durbin-Watson
    "sums_of_squares",  # analysis of variance, added-variable plots
    "deviance",  # analysis of deviance, profiled intervals, the history of the iterations
    "leverage",  # influence, HC2 and HC3
    "likelihood",  # and so AIC and BIC
    "vif",
    "instruments",  # first stages, Wu-Hausman, Sargan
    "newey_west",
    "confidence_bands",
    "prediction_bands",
]
RESIDUAL_KINDS = ("response", "pearson", "deviance", "working")
_LEVERAGE_ROUNDING = 1e-10


@dataclass(eq=False, kw_only=True)
class Result(ABC):
    """Each estimator ends in weighted least squares, whose `solution` only this package reads.

    Rows are those of `problem`. An aliased column has zeros in `coef`, `bread` and `scores`.
    """

    problem: Problem
    solution: Solution
    resid: np.ndarray  # y minus its fitted mean
    absorber: Absorber | None = None
    first_stages: tuple[Result, ...] = ()

    # What an estimator must say about itself.

    @property
    @abstractmethod
    def name(self) -> str:
        """For headings: "OLS", "2SLS", "Logit"."""

    @property
    @abstractmethod
    def description(self) -> str:
        """Completes "... is not defined for"."""

    @property
    @abstractmethod
    def supports(self) -> frozenset[Feature]: ...

    @property
    @abstractmethod
    def deviance(self) -> float:
        """For least squares, the residual sum of squares."""

    @property
    @abstractmethod
    def r2(self) -> float: ...

    @abstractmethod
    def refit(self, rows: np.ndarray) -> Result:
        """The whole estimation again on these rows, which may repeat."""

    # What it overrides where it differs from least squares.

    @property
    def remedy(self) -> str:
        """What to do about a statistic that is not supported."""
        return "Use it on the OLS fit."

    @property
    def link(self) -> Link:
        return IDENTITY

    @property
    def working_weights(self) -> np.ndarray | None:
        """The W of the last least-squares step."""
        return self.problem.weights

    @property
    def working_resid(self) -> np.ndarray:
        return self.resid

    @property
    def dispersion(self) -> float:
        """σ², by which the bread is multiplied in the classical covariance."""
        return self.deviance / self.df_resid if self.df_resid else np.nan

    @property
    def estimates_dispersion(self) -> bool:
        """If not, tests are on the normal distribution."""
        return True

    @property
    def has_constant(self) -> bool:
        return self.problem.x.intercept or self.absorber is not None

    @property
    def adj_r2(self) -> float:
        return np.nan

    @property
    def within_r2(self) -> float:
        return np.nan

    @property
    def loglik(self) -> float:
        return np.nan

    @property
    def extras(self) -> dict[str, float]:
        """Further estimates to display, by label, such as the errors' autocorrelation."""
        return {}

    def residuals(self, kind: str = "response") -> np.ndarray:
        """Pearson and deviance residuals have equal variances if the model is right."""
        if one_of("kind", kind, RESIDUAL_KINDS) == "response":
            return self.resid
        if kind == "working" or self.working_weights is None:
            return self.working_resid
        return np.asarray(self.working_resid * np.sqrt(self.working_weights))

    # What follows for all of them.

    @property
    def coef(self) -> np.ndarray:
        return self.solution.coef

    @property
    def kept(self) -> np.ndarray:
        """Which columns are not aliased."""
        return self.solution.factors.kept

    def aliased_unless_centred(self, tol: float) -> int | None:
        """The first column of which earlier ones leave less than `tol` times its uncentred norm."""
        factors = self.solution.factors
        x = self.solution.x
        for at in sorted(x.columns) if x.shift else ():
            # What is left is at least 1 over the unit error, so this bound spares most a pass.
            most = factors.lengths[at] + abs(x.shift[at]) * factors.lengths[0]
            if tol * most * factors.unit_errors[at] > 1:
                norm = sum_of_squares(x.column(at), self.working_weights) ** 0.5
                if tol * norm * abs(factors.root[at, factors.kept[:at].sum()]) > 1:
                    return at
        return None

    def blanked(self, values: np.ndarray) -> np.ndarray:
        """A copy of one value for each column, with NaN for those that are aliased."""
        return values.copy() if self.rank == len(values) else np.where(self.kept, values, np.nan)

    @property
    def nobs(self) -> int:
        return len(self.resid)

    @property
    def rank(self) -> int:
        return len(self.solution.factors.effects)

    @property
    def parameters(self) -> int:
        """Coefficients and absorbed levels."""
        return self.rank + (self.absorber.parameters if self.absorber else 0)

    @cached
    def df_resid(self) -> int:
        return max(0, self.nobs - self.parameters)

    def reference(self, df: int) -> Reference:
        """The distribution of a test whose covariance has `df` degrees of freedom."""
        return reference_of(df if self.estimates_dispersion else np.inf)

    def information_criterion(self, penalty: float) -> float:
        """An estimated dispersion counts as a parameter."""
        parameters = self.parameters + 1 if self.estimates_dispersion else self.parameters
        return -2 * self.loglik + penalty * parameters

    @cached
    def perfect(self) -> bool:
        """Whether the residuals are nothing but the rounding of the response."""
        response = sum_of_squares(self.problem.y, self.problem.weights)
        return self.deviance <= (16 * EPSILON) ** 2 * response

    @property
    def bread_root(self) -> np.ndarray:
        """Columns by rank, with `root @ root.T` the bread. Its kept rows are upper triangular."""
        return self.solution.root

    @property
    def bread(self) -> np.ndarray:
        """(X'WX)⁻¹."""
        return np.asarray(self.bread_root @ self.bread_root.T)

    @property
    def rotated_coef(self) -> np.ndarray:
        """The coefficients of the orthonormalised columns, which R calls effects."""
        return self.solution.factors.effects

    def orthonormal_columns(self) -> np.ndarray:
        """X times `bread_root`, orthonormal under W. X is net of effects, and instrumented."""
        return self.solution.x.times(self.solution.factors.root)

    @property
    def score_factors(self) -> np.ndarray:
        """The u of each row's score u x."""
        weights = self.working_weights
        return self.working_resid if weights is None else self.working_resid * weights

    @property
    def scores(self) -> np.ndarray:
        """Rows by columns: each row's term in the estimating equations."""
        x = self.solution.x
        return np.asarray((x.dense() + x.shifts) * self.kept * self.score_factors[:, None])

    @cached
    def leverage(self) -> np.ndarray:
        leverage = self.absorber.leverage() if self.absorber else np.zeros(self.nobs)
        for rows, whitened in self.solution.x.products(self.solution.factors.root):
            leverage[rows] += np.einsum("ij,ij->i", whitened, whitened)
        if self.working_weights is not None:
            leverage *= self.working_weights
        leverage[leverage > 1 - _LEVERAGE_ROUNDING] = 1
        return leverage

    @property
    def effect_sizes(self) -> list[int]:
        """The number of levels of each absorbed effect; empty if there are none."""
        return self.absorber.sizes if self.absorber else []

    @cached
    def effect_levels(self) -> list[np.ndarray]:
        """One solution for each absorbed level. With several effects, only their sums are fixed."""
        if self.absorber is None:
            return []
        return self.absorber.levels(self.problem.y - self.problem.x.times(self.coef))

    def predict(self, x: Matrix, effects: Sequence[Absorbed]) -> np.ndarray:
        """The linear predictor of other rows, without their offset."""
        slopes = self.solution.shifted(x).times(self.solution.shifted_coef)
        return slopes + total_effect(self.effect_levels, effects) if effects else slopes
