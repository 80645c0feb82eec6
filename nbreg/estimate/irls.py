"""Generalised linear models by iteratively reweighted least squares (Fisher scoring).

The start and the stopping rule are R's, and so is taking the covariance from the weights of the
last step, so that every printed digit agrees.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.families import Family, weighted_sum
from nbreg.estimate.least_squares import Solution, least_squares, sum_of_squares
from nbreg.estimate.links import Link
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Feature, Result

MOST_ITERATIONS = 100
CONVERGED = 1e-8  # relative change in the deviance
# A separated row's linear predictor moves by more than this in every iteration, for ever.
STILL_MOVING = 0.05
_SLOW = 8  # iterations, after which separation is looked for
_MOST_HALVINGS = 30
_SUPPORTED: frozenset[Feature] = frozenset(
    {"deviance", "leverage", "vif", "newey_west", "confidence_bands"}
)


class Separation(NbregError):
    """The likelihood rises for ever along `direction`, which fits `rows` ever more exactly."""

    def __init__(self, direction: np.ndarray, rows: np.ndarray) -> None:
        super().__init__(
            "The regressors predict some responses perfectly (separation), so no estimates exist."
            " Drop the term that does it, or merge its rare levels."
        )
        self.direction = direction
        self.rows = rows


@dataclass(frozen=True, eq=False)
class Iteration:
    """A regression of `working_response` on X with `weights`, and the fit that it leads to."""

    working_response: np.ndarray  # without the offset
    weights: np.ndarray
    solution: Solution
    coef: np.ndarray
    eta: np.ndarray
    mean: np.ndarray
    deviance: float
    converged: bool


def deviance_of(problem: Problem, family: Family, mean: np.ndarray) -> float:
    return weighted_sum(family.unit_deviances(problem.y, mean), problem.weights)


def _refuse_separation(problem: Problem, family: Family, step: np.ndarray, rank: int) -> None:
    """A step proves separation if it moves rows only towards the bound that they lie on."""
    moves = problem.x.times(step)
    moved = np.abs(moves) > 1e-6 * np.abs(moves).max()
    lower, upper = family.bounds
    if not (problem.y == np.where(moves > 0, upper, lower))[moved].all():
        return
    # One far outlier also dwarfs the other rows' moves, but then those rows fix every coefficient.
    if moved.all() or regress(problem.take(np.flatnonzero(~moved))).rank < rank:
        raise Separation(step, moved)


def iterate(
    problem: Problem, family: Family, start: np.ndarray | None = None
) -> Iterator[Iteration]:
    """Each step of Fisher scoring, up to the one that converges. `start` is a first η."""
    link = family.link
    offset = 0.0 if problem.offset is None else problem.offset
    eta = link.of(family.start(problem)) if start is None else start
    mean = link.mean(eta)
    deviance = deviance_of(problem, family, mean)
    coef = None
    for number in range(1, MOST_ITERATIONS + 1):
        # z = η + (y - μ) dη/dμ has the variance V(μ) (dη/dμ)², whose inverse is its weight.
        slope = link.slope(eta, mean)
        working_response = eta - offset + (problem.y - mean) / slope
        weights = slope * slope / family.variance(mean)
        if problem.weights is not None:
            weights *= problem.weights
        solution = least_squares(problem.x, working_response, weights, problem.tol)

        previous_coef, previous_eta, previous_deviance = coef, eta, deviance
        coef = solution.coef
        eta = working_response - solution.resid + offset
        for halvings in range(_MOST_HALVINGS):  # noqa: B007
            mean = link.mean(eta)
            deviance = deviance_of(problem, family, mean)
            tolerance = CONVERGED * (abs(deviance) + 0.1)
            if previous_coef is None or deviance - previous_deviance < tolerance < np.inf:
                break
            coef = (coef + previous_coef) / 2
            eta = (eta + previous_eta) / 2

        converged = abs(deviance - previous_deviance) < tolerance and not halvings
        suspect = previous_coef is not None and (converged or number >= _SLOW)
        if suspect and np.abs(eta - previous_eta).max() > STILL_MOVING:
            rank = len(solution.factors.effects)
            _refuse_separation(problem, family, coef - previous_coef, rank)
            converged = False
        yield Iteration(working_response, weights, solution, coef, eta, mean, deviance, converged)
        if converged:
            return
    raise NbregError(
        f"The fit did not converge in {MOST_ITERATIONS} iterations. Some term comes close to"
        " predicting the response perfectly, or has wild values. Drop it, or take its logarithm."
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Generalised(Result):
    family: Family
    last: Iteration
    iterations: int

    @property
    def name(self) -> str:
        return self.family.label

    @property
    def description(self) -> str:
        if self.family.quasi:
            return f"a {self.family.r_name} fit, which states only a mean and a variance"
        return f"a {self.family.text} fit, which is by maximum likelihood, not least squares"

    @property
    def remedy(self) -> str:
        return "Add the terms in question and test them with `anova` or `hypothesis`."

    @property
    def supports(self) -> frozenset[Feature]:
        return _SUPPORTED if self.family.quasi else _SUPPORTED | {"likelihood"}

    def refit(self, rows: np.ndarray) -> Result:
        return fit_glm(self.problem.take(rows), self.family)

    def history(self) -> list[Iteration]:
        """Every iteration. A fit keeps only its last, so they are run again."""
        with np.errstate(all="ignore"):
            return list(iterate(self.problem, self.family))

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def working_weights(self) -> np.ndarray:
        return self.last.weights

    @cached_property
    def working_resid(self) -> np.ndarray:
        return np.asarray(self.resid / self.link.slope(self.last.eta, self.last.mean))

    @property
    def estimates_dispersion(self) -> bool:
        return self.family.estimates_dispersion

    @cached_property
    def pearson_dispersion(self) -> float:
        """Pearson's χ² for each degree of freedom: near 1 if the family's variance is right."""
        squares = sum_of_squares(self.working_resid, self.working_weights)
        return squares / self.df_resid if self.df_resid else np.nan

    @property
    def dispersion(self) -> float:
        return self.pearson_dispersion if self.estimates_dispersion else 1.0

    def residuals(self, kind: str = "response") -> np.ndarray:
        if kind not in ("pearson", "deviance"):
            return super().residuals(kind)
        if kind == "pearson":
            squares = self.resid**2 / self.family.variance(self.last.mean)
        else:
            squares = np.maximum(self.family.unit_deviances(self.problem.y, self.last.mean), 0)
        if self.problem.weights is not None:
            squares *= self.problem.weights
        return np.asarray(np.copysign(np.sqrt(squares), self.resid))

    @property
    def deviance(self) -> float:
        return self.last.deviance

    @cached_property
    def null_mean(self) -> np.ndarray:
        """The fit of the intercept and the offset alone."""
        problem = self.problem
        if not self.has_constant:
            return self.link.mean(np.zeros(self.nobs) if problem.offset is None else problem.offset)
        if problem.offset is None:
            return np.full(self.nobs, np.average(problem.y, weights=problem.weights))
        intercept = Matrix.of(self.nobs, [], intercept=True)
        return fit_glm(replace(problem, x=intercept), self.family).last.mean

    @cached_property
    def null_deviance(self) -> float:
        return deviance_of(self.problem, self.family, self.null_mean)

    @property
    def df_null(self) -> int:
        return self.nobs - 1 if self.has_constant else self.nobs

    @cached_property
    def loglik(self) -> float:
        return np.nan if self.family.quasi else self.family.loglik(self.problem, self.last.mean)

    @cached_property
    def r2(self) -> float:
        """McFadden's: the share of the null model's log-likelihood that the regressors remove."""
        gain = (self.null_deviance - self.deviance) / 2
        null_loglik = self.family.saturated_loglik(self.problem) - self.null_deviance / 2
        return max(0.0, -gain / null_loglik) if null_loglik else np.nan


@np.errstate(all="ignore")
def fit_glm(problem: Problem, family: Family, start: np.ndarray | None = None) -> Generalised:
    for number, last in enumerate(iterate(problem, family, start), 1):  # noqa: B007
        pass
    return Generalised(
        problem=problem,
        solution=last.solution,
        resid=problem.y - last.mean,
        family=family,
        last=last,
        iterations=number,
    )
