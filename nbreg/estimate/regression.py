"""One estimator for every model: least squares, after any absorption and any first stage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.estimate.absorb import Absorber, total_effect
from nbreg.estimate.least_squares import EPSILON, Solution, least_squares, sum_of_squares
from nbreg.estimate.matrix import Matrix

_LEVERAGE_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Problem:
    """Weights are positive. The last `endogenous` columns of `x` are instrumented."""

    x: Matrix
    y: np.ndarray
    weights: np.ndarray | None = None
    tol: float = 1e-7
    effects: tuple[np.ndarray, ...] = ()
    instruments: Matrix | None = None
    endogenous: int = 0

    def ordinary(self) -> Problem:
        """The same regressors, none of them instrumented."""
        return replace(self, instruments=None, endogenous=0)

    def with_columns(self, columns: list[np.ndarray]) -> Problem:
        return replace(self.ordinary(), x=self.x.with_columns(columns))

    def with_constant(self) -> Problem:
        if self.x.intercept or self.effects:
            return self
        return replace(self, x=Matrix.of(self.x.rows, [], intercept=True).beside(self.x))

    def take(self, rows: np.ndarray) -> Problem:
        return replace(
            self,
            x=self.x.take(rows),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            effects=tuple(np.unique(codes[rows], return_inverse=True)[1] for codes in self.effects),
            instruments=self.instruments and self.instruments.take(rows),
        )


@dataclass(frozen=True, eq=False)
class Regression:
    """`solution` is the last stage. `resid` is measured from the actual regressors, not the predicted."""

    problem: Problem
    solution: Solution
    resid: np.ndarray
    absorber: Absorber | None = None
    first_stages: tuple[Regression, ...] = ()
    within_squares: float = np.nan

    @property
    def nobs(self) -> int:
        return len(self.resid)

    @property
    def kept(self) -> np.ndarray:
        return self.solution.factors.kept

    @property
    def rank(self) -> int:
        return len(self.solution.factors.effects)

    @property
    def parameters(self) -> int:
        return self.rank + (self.absorber.parameters if self.absorber else 0)

    @property
    def df_resid(self) -> int:
        return max(0, self.nobs - self.parameters)

    @property
    def has_constant(self) -> bool:
        return self.problem.x.intercept or self.absorber is not None

    @cached_property
    def rss(self) -> float:
        return sum_of_squares(self.resid, self.problem.weights) if self.df_resid else 0.0

    @property
    def variance(self) -> float:
        return self.rss / self.df_resid if self.df_resid else np.nan

    @cached_property
    def explained(self) -> float:
        """About the mean if there is a constant, else about zero."""
        y, weights = self.problem.y, self.problem.weights
        if self.absorber is None and not self.first_stages:
            return sum_of_squares(self.solution.factors.effects[self.has_constant :], None)
        return (
            sum_of_squares(y - self.has_constant * np.average(y, weights=weights), weights)
            - self.rss
        )

    @property
    def r2(self) -> float:
        if self.parameters == self.has_constant:
            return 0.0
        total = self.explained + self.rss
        return self.explained / total if total else np.nan

    @cached_property
    def perfect(self) -> bool:
        """Whether the residuals are nothing but the rounding of the response."""
        return self.rss <= (16 * EPSILON) ** 2 * sum_of_squares(
            self.problem.y, self.problem.weights
        )

    @property
    def weighted_resid(self) -> np.ndarray:
        return (
            self.resid
            if self.problem.weights is None
            else self.resid * np.sqrt(self.problem.weights)
        )

    @cached_property
    def leverage(self) -> np.ndarray:
        leverage = self.absorber.leverage() if self.absorber else np.zeros(self.nobs)
        for rows, whitened in self.solution.x.products(self.solution.factors.root):
            leverage[rows] += np.einsum("ij,ij->i", whitened, whitened)
        if self.problem.weights is not None:
            leverage *= self.problem.weights
        leverage[leverage > 1 - _LEVERAGE_ROUNDING] = 1
        return leverage

    @cached_property
    def effect_levels(self) -> list[np.ndarray]:
        if self.absorber is None:
            return []
        return self.absorber.levels(self.problem.y - self.problem.x.times(self.solution.coef))

    def predict(self, x: Matrix, effects: list[np.ndarray]) -> np.ndarray:
        slopes = self.solution.shifted(x).times(self.solution.shifted_coef)
        return slopes + total_effect(self.effect_levels, effects) if effects else slopes


def _two_stages(
    problem: Problem, swept: Problem, absorber: Absorber | None, norms: np.ndarray | None
) -> Regression:
    """`norms` are those of the regressors, the instruments and the response before absorption."""
    assert swept.instruments is not None
    width = swept.x.width
    exogenous = swept.x.first(width - swept.endogenous)
    z = exogenous.beside(swept.instruments)
    z_norms = None if norms is None else np.delete(norms, slice(exogenous.width, width))
    stages = []
    for at in range(exogenous.width, width):
        stage = Problem(z, swept.x.column(at), swept.weights, swept.tol)
        solution = least_squares(z, stage.y, stage.weights, stage.tol, z_norms)
        stages.append(Regression(stage, solution, solution.resid, absorber))
    usable = int(stages[0].kept[exogenous.width :].sum())
    if usable < swept.endogenous:
        lost = swept.instruments.width - usable
        raise NbregError(
            f"There are too few instruments: {count(usable, 'instrument')} for"
            f" {count(swept.endogenous, 'endogenous regressor')}"
            + (f" ({lost} more only repeat other regressors or the effects)" if lost else "")
            + ". Give at least one instrument for each."
        )
    predicted = exogenous.with_columns(stage.problem.y - stage.resid for stage in stages)
    x_norms = None if norms is None else np.append(norms[:width], norms[-1])
    solution = least_squares(predicted, swept.y, swept.weights, swept.tol, x_norms)
    if not solution.factors.kept[exogenous.width :].all():
        raise NbregError(
            "The instruments don't move an endogenous regressor apart from the other regressors and effects,"
            " so its coefficient is not identified. Use other instruments, or drop that regressor."
        )
    slopes = solution.coef[exogenous.width :]
    resid = solution.resid - sum(
        slope * stage.resid for slope, stage in zip(slopes, stages, strict=True)
    )
    return Regression(problem, solution, resid, absorber, tuple(stages))


@np.errstate(all="ignore")  # overflow is refused by name in `factorise`
def regress(problem: Problem) -> Regression:
    swept, absorber, norms = problem, None, None
    if problem.effects:
        absorber, rows, width = (
            Absorber(problem.effects, problem.weights),
            len(problem.y),
            problem.x.width,
        )
        everything = problem.x.beside(problem.instruments) if problem.instruments else problem.x
        (*columns, y), norms = absorber.within(everything.with_columns([problem.y]))
        x, instruments = Matrix.of(rows, columns[:width]), Matrix.of(rows, columns[width:])
        swept = replace(problem, x=x, y=y, instruments=instruments)
    if problem.endogenous:
        result = _two_stages(problem, swept, absorber, norms)
    else:
        solution = least_squares(swept.x, swept.y, swept.weights, swept.tol, norms)
        result = Regression(problem, solution, solution.resid, absorber)
    return (
        replace(result, within_squares=sum_of_squares(swept.y, swept.weights))
        if absorber
        else result
    )
