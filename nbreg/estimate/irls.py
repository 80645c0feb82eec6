"""Generalised linear models by iteratively reweighted least squares (Fisher scoring).

The start and the stopping rule are R's, and so is taking the covariance from the weights of the
last step, so that every printed digit agrees. Only a fit on very many rows starts elsewhere: from
the estimates on a sample of them, or with absorbed effects from cheaper, inexact steps.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.families import Family, weighted_sum
from nbreg.estimate.least_squares import Reweighting, Solution, sum_of_squares
from nbreg.estimate.links import Link
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.reabsorbing import MANY_ROWS, Reabsorbing, backfitted, informative
from nbreg.estimate.result import Feature, Result
from nbreg.estimate.separation import certain_rows, refuse_separated_slopes, refuse_separation
from nbreg.progress import tracked

MOST_ITERATIONS = 100
CONVERGED = 1e-8  # relative change in the deviance
# A separated row's linear predictor moves by more than this in every iteration, for ever.
STILL_MOVING = 0.05
_SLOW = 8  # iterations, after which separation is looked for
_MOST_HALVINGS = 30
_ROWS_PER_SAMPLED_ROW = 12
_VAST = 1e5
_RUN = 16_384
_SUPPORTED: frozenset[Feature] = frozenset(
    {"deviance", "leverage", "vif", "newey_west", "confidence_bands"}
)


@dataclass(frozen=True, eq=False)
class Point:
    """A fit on the way. The first has no `coef`, since it is made from the responses."""

    coef: np.ndarray | None
    eta: np.ndarray
    mean: np.ndarray
    deviance: float

    @classmethod
    def at(
        cls, problem: Problem, family: Family, eta: np.ndarray, coef: np.ndarray | None = None
    ) -> Point:
        mean = np.empty(len(eta))
        deviance = 0.0
        for rows in _runs(len(eta)):
            mean[rows] = family.link.mean(eta[rows])
            weights = None if problem.weights is None else problem.weights[rows]
            deviance += weighted_sum(family.unit_deviances(problem.y[rows], mean[rows]), weights)
        return cls(coef, eta, mean, deviance)


@dataclass(frozen=True, eq=False)
class Iteration(Point):
    """A regression of `working_response` on X with `weights`, and the fit that it leads to."""

    coef: np.ndarray
    working_response: np.ndarray  # without the offset
    weights: np.ndarray
    solution: Solution


def _runs(rows: int) -> list[slice]:
    """Arithmetic on this many rows at a time stays in the processor's cache."""
    return [slice(start, start + _RUN) for start in range(0, rows, _RUN)]


def deviance_of(problem: Problem, family: Family, mean: np.ndarray) -> float:
    return weighted_sum(family.unit_deviances(problem.y, mean), problem.weights)


def _linearised(
    problem: Problem, family: Family, etas: np.ndarray, means: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The working response z = η + (y - μ) dη/dμ, and its inverse variance (dμ/dη)² / V(μ)."""
    response, weights = np.empty((2, len(etas)))
    for rows in _runs(len(etas)):
        eta = etas[rows]
        mean = family.link.mean(eta) if means is None else means[rows]
        slope = family.link.slope(eta, mean)
        response[rows] = eta + (problem.y[rows] - mean) / slope
        weights[rows] = slope * slope / family.variance(mean)
    if problem.offset is not None:
        response -= problem.offset
    if problem.weights is not None:
        weights *= problem.weights
    return response, weights


def _fitted(solution: Solution, response: np.ndarray) -> np.ndarray:
    """A badly missed row has a vast working response, and subtracting from that loses digits."""
    if max(response.max(), -response.min()) < _VAST:
        return np.asarray(response - solution.resid)
    return solution.x.times(solution.shifted_coef)


def _tolerance(point: Point) -> float:
    return CONVERGED * (abs(point.deviance) + 0.1)


def _downhill(problem: Problem, family: Family, before: Point, after: Point) -> Point:
    """A step that raises the deviance is halved until it no longer does."""
    for _ in range(_MOST_HALVINGS):
        if before.coef is None or after.coef is None:
            break
        if after.deviance - before.deviance < _tolerance(before):
            break
        halfway = (after.eta + before.eta) / 2
        after = Point.at(problem, family, halfway, (after.coef + before.coef) / 2)
    return after


def _damped(problem: Problem, family: Family, first: Point) -> Point:
    """fixest's first step: halved, twice at most, while it fits worse than η = 0 does."""
    zero = np.zeros(len(first.eta))
    limit = Point.at(problem, family, zero).deviance
    origin = zero if problem.offset is None else problem.offset
    for _ in range(2):
        if first.deviance > limit and first.coef is not None:
            first = Point.at(problem, family, (first.eta + origin) / 2, first.coef / 2)
    return first


def _drifts(problem: Problem, family: Family, before: Point, after: Point) -> bool:
    """Separated rows soon add nothing to the deviance, but their η keeps moving."""
    moves = np.abs(after.eta - before.eta)
    if moves.max() <= STILL_MOVING / 5:
        return False
    # The complementary log-log reaches certainty in smaller steps than the other links.
    certain = certain_rows(problem, family, after.mean)
    return bool(moves.max() > STILL_MOVING or moves[certain].max(initial=0) > STILL_MOVING / 5)


def iterate(
    problem: Problem, family: Family, start: Point | None = None, as_fixest: bool = False
) -> Iterator[Iteration]:
    """Each step of Fisher scoring, up to the one that converges."""
    before = start or Point.at(problem, family, family.link.of(family.start(problem)))
    solver = Reabsorbing(problem) if problem.effects else Reweighting(problem.x, problem.tol)
    for number in tracked(range(1, MOST_ITERATIONS + 1), unit="iterations"):
        response, weights = _linearised(problem, family, before.eta, before.mean)
        solution = solver.solve(response, weights)
        eta = response - solution.resid if problem.effects else _fitted(solution, response)
        if problem.offset is not None:
            eta += problem.offset
        proposed = Point.at(problem, family, eta, solution.coef)
        after = _downhill(problem, family, before, proposed)
        converged = abs(proposed.deviance - before.deviance) < _tolerance(before)
        if as_fixest and start is None and number == 1 and not converged:
            after = _damped(problem, family, after)
        assert after.coef is not None

        due = converged or number >= _SLOW
        if due and before.coef is not None and _drifts(problem, family, before, after):
            step = after.coef - before.coef
            rank = len(solution.factors.effects)
            if problem.effects:  # these may run off together, and leave the slopes as they are
                drifting = converged & (np.abs(after.eta - before.eta) > STILL_MOVING / 5)
                refuse_separated_slopes(problem, family, step, after.mean, drifting, rank)
            else:
                refuse_separation(problem, family, after.coef, step, after.mean, rank)
                converged = False
        yield Iteration(
            coef=after.coef,
            eta=after.eta,
            mean=after.mean,
            deviance=after.deviance,
            working_response=response,
            weights=weights,
            solution=solution,
        )
        if converged:
            return
        before = after
    raise NbregError(
        f"The fit did not converge in {MOST_ITERATIONS} iterations. Some term comes close to"
        " predicting the response perfectly, or has wild values. Drop it, or take its logarithm."
    )


def _start_from_a_sample(problem: Problem, family: Family) -> Point | None:
    """None for few rows, or where the sample misleads: it may lack a rare level or an outlier."""
    rows = len(problem.y)
    size = rows // _ROWS_PER_SAMPLED_ROW
    if rows < MANY_ROWS or size < 100 * problem.x.width:
        return None
    chosen = np.sort(np.random.default_rng(0).integers(rows, size=size))
    try:
        sampled = fit_glm(problem.take(chosen), family)
    except NbregError:
        return None
    eta = sampled.predict(problem.x, [])
    if problem.offset is not None:
        eta += problem.offset
    start = Point.at(problem, family, eta, sampled.coef)
    typical = start.deviance / rows < 1.2 * sampled.deviance / size
    return start if typical and sampled.kept.all() else None


def _quick_start(problem: Problem, family: Family) -> Point | None:
    if not problem.effects:
        return _start_from_a_sample(problem, family)
    if len(problem.y) < MANY_ROWS or problem.trends:
        return None
    codes = max(problem.effects, key=np.max)
    means = np.bincount(codes, problem.y) / np.bincount(codes)
    first = family.link.of((problem.y + 3 * means[codes]) / 4)
    eta = backfitted(problem, first, partial(_linearised, problem, family))
    return None if eta is None else Point.at(problem, family, eta)


@dataclass(eq=False, kw_only=True)
class Generalised(Result):
    family: Family
    last: Iteration
    iterations: int
    as_fixest: bool = False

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
        return "Use it on a fit from `lm`."

    @property
    def supports(self) -> frozenset[Feature]:
        return _SUPPORTED if self.family.quasi else _SUPPORTED | {"likelihood"}

    def refit(self, rows: np.ndarray) -> Result:
        return fit_glm(self.problem.take(rows), self.family)

    def history(self) -> list[Iteration]:
        """Every iteration. A fit keeps only its last, so they are run again."""
        with np.errstate(all="ignore"):
            start = _quick_start(self.problem, self.family)
            return list(iterate(self.problem, self.family, start, self.as_fixest))

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def working_weights(self) -> np.ndarray:
        return self.last.weights

    @cached_property
    def working_resid(self) -> np.ndarray:
        if self.as_fixest:  # those of the last step, which the convergence makes all but equal
            return self.solution.resid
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
        return fit_glm(replace(problem, x=intercept, effects=(), trends=()), self.family).last.mean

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
        return self._gain_on(self.null_deviance)

    def _gain_on(self, deviance: float) -> float:
        gain = (deviance - self.deviance) / 2
        loglik = self.family.saturated_loglik(self.problem) - deviance / 2
        return max(0.0, -gain / loglik) if loglik else np.nan

    @property
    def without_slopes(self) -> tuple[float, int]:
        """The deviance and the degrees of freedom that are left if every slope is zero."""
        return self.null_deviance, self.df_null


@dataclass(eq=False, kw_only=True)
class AbsorbedGeneralised(Generalised):
    """`absorber` has the weights of the last step."""

    @property
    def description(self) -> str:
        return f"a {self.family.text} fit with absorbed effects"

    @property
    def remedy(self) -> str:
        return "With a few large groups, enter them as `factor()`, or use it on a fit from `lm`."

    @property
    def supports(self) -> frozenset[Feature]:
        return super().supports - {"newey_west", "confidence_bands"}

    def refit(self, rows: np.ndarray) -> Result:
        taken = self.problem.take(rows)
        every = np.ones(len(rows), dtype=bool)
        kept = informative(list(taken.effects), every, taken.y, self.family.bounds)
        if not kept.any():
            raise NbregError("The response varies in no group of these rows.")
        return fit_glm(taken.take(np.flatnonzero(kept)), self.family)

    @cached_property
    def effect_levels(self) -> list[np.ndarray]:
        assert self.absorber is not None
        effects = self.last.eta - self.problem.x.times(self.coef)
        offset = self.problem.offset
        return self.absorber.levels(effects if offset is None else effects - offset)

    @cached_property
    def without_slopes(self) -> tuple[float, int]:
        alone = fit_glm(replace(self.problem, x=Matrix.of(self.nobs, [])), self.family)
        return alone.deviance, alone.df_resid

    @property
    def within_r2(self) -> float:
        """McFadden's, against the effects alone."""
        return self._gain_on(self.without_slopes[0])


@np.errstate(all="ignore")
def fit_glm(
    problem: Problem, family: Family, start: np.ndarray | None = None, as_fixest: bool = False
) -> Generalised:
    """`start` is a first linear predictor. `as_fixest` gives fixest's last digits, not R's."""
    first = _quick_start(problem, family) if start is None else Point.at(problem, family, start)
    steps = iterate(problem, family, first, as_fixest)
    iterations, last = deque(enumerate(steps, start=1), maxlen=1).pop()
    return (AbsorbedGeneralised if problem.effects else Generalised)(
        problem=problem,
        absorber=problem.absorber(last.weights) if problem.effects else None,
        solution=last.solution,
        resid=problem.y - last.mean,
        family=family,
        last=last,
        iterations=iterations,
        as_fixest=as_fixest,
    )
