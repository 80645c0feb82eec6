"""The linear estimator: least squares, after any absorption and any first stage."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from nbreg.caching import cached
from nbreg.errors import NbregError, count
from nbreg.estimate.absorb import Absorber
from nbreg.estimate.least_squares import least_squares, sum_of_squares
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.result import Feature, Result

_WITH_EFFECTS: frozenset[Feature] = frozenset({"sums_of_squares", "leverage", "likelihood", "vif"})
_WITHOUT_EFFECTS: frozenset[Feature] = frozenset(
    {"newey_west", "confidence_bands", "prediction_bands"}
)
_ORDINARY: frozenset[Feature] = frozenset(
    {*_WITH_EFFECTS, *_WITHOUT_EFFECTS, "least_squares", "residual_tests"}
)


@dataclass(eq=False, kw_only=True)
class Regression(Result):
    """With instruments, `resid` is measured from the actual regressors, not the predicted ones."""

    within_squares: float = np.nan  # of the response, once the effects are absorbed

    @property
    def name(self) -> str:
        if self.first_stages:
            return "2SLS"
        return "OLS" if self.problem.weights is None else "WLS"

    @property
    def description(self) -> str:
        if self.first_stages:
            return "a model with instruments: its formula assumes that the regressors are exogenous"
        if self.absorber:
            return (
                "a model with absorbed effects, whose residuals and fitted values carry the"
                " groups' noise"
            )
        return "a least-squares fit"

    @property
    def remedy(self) -> str:
        if self.first_stages:
            return "Use it on the OLS fit."
        return "With a few large groups, enter them as `factor()`." if self.absorber else ""

    @property
    def supports(self) -> frozenset[Feature]:
        if not self.first_stages:
            return _WITH_EFFECTS if self.absorber else _ORDINARY
        instruments: frozenset[Feature] = frozenset({"instruments"})
        return instruments if self.absorber else instruments | _WITHOUT_EFFECTS

    def refit(self, rows: np.ndarray) -> Result:
        return regress(self.problem.take(rows))

    def parts(self) -> dict[str, Any]:
        """The fields, from which an estimator that ends in this regression builds its subclass."""
        return {field.name: getattr(self, field.name) for field in fields(Regression)}

    @cached
    def deviance(self) -> float:
        return sum_of_squares(self.working_resid, self.problem.weights) if self.df_resid else 0.0

    @cached
    def explained(self) -> float:
        """The sum of squares about the mean if there is a constant, else about zero."""
        if self.absorber is None and not self.first_stages:
            slopes = self.rotated_coef[1:] if self.has_constant else self.rotated_coef
            return sum_of_squares(slopes, None)
        y, weights = self.problem.y, self.problem.weights
        centre = np.average(y, weights=weights) if self.has_constant else 0
        return sum_of_squares(y - centre, weights) - self.deviance

    @property
    def r2(self) -> float:
        if self.parameters == int(self.has_constant):
            return 0.0
        total = self.explained + self.deviance
        return self.explained / total if total else np.nan

    @property
    def second_stage_resid(self) -> np.ndarray:
        """y - X̂b, which is `resid` where nothing is instrumented."""
        return self.solution.resid

    @property
    def adj_r2(self) -> float:
        if not self.df_resid:
            return np.nan
        df_total = self.nobs - 1 if self.has_constant else self.nobs
        return 1 - (1 - self.r2) * df_total / self.df_resid

    @property
    def within_r2(self) -> float:
        return 1 - self.deviance / self.within_squares if self.within_squares else np.nan

    @property
    def loglik(self) -> float:
        return normal_loglik(self.deviance, self.nobs, self.problem.weights)


def normal_loglik(squares: float, nobs: int, weights: np.ndarray | None) -> float:
    """At the maximum, where the variance is the mean squared residual."""
    with np.errstate(divide="ignore"):
        unweighted = -nobs / 2 * (np.log(2 * np.pi * squares / nobs) + 1)
    return float(unweighted if weights is None else unweighted + np.log(weights).sum() / 2)


def _require_enough_instruments(stage: Result, exogenous: int, endogenous: int) -> None:
    usable = int(stage.kept[exogenous:].sum())
    if usable >= endogenous:
        return
    lost = len(stage.kept) - exogenous - usable
    repeats = f" ({lost} more only repeat other regressors or the effects)" if lost else ""
    raise NbregError(
        f"There are too few instruments: {count(usable, 'instrument')} for"
        f" {count(endogenous, 'endogenous regressor')}{repeats}."
        " Give at least one instrument for each."
    )


def _two_stages(
    problem: Problem, swept: Problem, absorber: Absorber | None, norms: np.ndarray | None
) -> Regression:
    """`norms` are those of the regressors, the instruments and the response before absorption."""
    assert problem.instruments is not None and swept.instruments is not None
    width = swept.x.width
    exogenous = swept.x.first(width - swept.endogenous)
    z = exogenous.beside(swept.instruments)
    z_norms = None if norms is None else np.delete(norms, slice(exogenous.width, width))
    unswept_z = problem.x.first(exogenous.width).beside(problem.instruments)
    stages = []
    predictions = []
    for at in range(exogenous.width, width):
        regressor = swept.x.column(at)
        solution = least_squares(z, regressor, swept.weights, swept.tol, z_norms)
        stage = replace(problem.ordinary(), x=unswept_z, y=problem.x.column(at))
        stages.append(
            Regression(problem=stage, solution=solution, resid=solution.resid, absorber=absorber)
        )
        predictions.append(regressor - solution.resid)
    _require_enough_instruments(stages[0], exogenous.width, swept.endogenous)

    x_norms = None if norms is None else np.append(norms[:width], norms[-1])
    predicted = exogenous.with_columns(predictions)
    solution = least_squares(predicted, swept.y, swept.weights, swept.tol, x_norms)
    if not solution.factors.kept[exogenous.width :].all():
        raise NbregError(
            "The instruments don't move an endogenous regressor apart from the other regressors"
            " and effects, so its coefficient is not identified. Use other instruments, or drop"
            " that regressor."
        )
    # y - Xb = (y - X̂b) - (X - X̂)b, and X - X̂ holds the first stages' residuals.
    resid = solution.resid
    for slope, first_stage in zip(solution.coef[exogenous.width :], stages, strict=True):
        resid = resid - slope * first_stage.resid
    return Regression(
        problem=problem,
        solution=solution,
        resid=resid,
        absorber=absorber,
        first_stages=tuple(stages),
    )


def auxiliary_regression(problem: Problem) -> Regression:
    """For its R² alone. Errors in the coefficients reach that only squared, so none is refined."""
    with np.errstate(all="ignore"):
        solution = least_squares(problem.x, problem.y, problem.weights, problem.tol, refine=False)
    return Regression(problem=problem, solution=solution, resid=solution.resid)


def _solved(
    problem: Problem, swept: Problem, absorber: Absorber | None, norms: np.ndarray | None
) -> Regression:
    if problem.endogenous:
        return _two_stages(problem, swept, absorber, norms)
    solution = least_squares(swept.x, swept.y, swept.weights, swept.tol, norms)
    return Regression(problem=problem, solution=solution, resid=solution.resid, absorber=absorber)


@np.errstate(all="ignore")  # overflow is refused by name in `factorise`
def regress(problem: Problem) -> Regression:
    if not problem.effects:
        return _solved(problem, problem, None, None)
    # Frisch-Waugh-Lovell: the slopes are those of the columns with the effects swept out.
    absorber = problem.absorber(problem.weights)
    regressors = problem.x.beside(problem.instruments) if problem.instruments else problem.x
    (*columns, y), norms = absorber.within(regressors.with_columns([problem.y]))
    x = Matrix.of(len(y), columns[: problem.x.width])
    instruments = Matrix.of(len(y), columns[problem.x.width :])
    swept = replace(problem, x=x, y=y, instruments=instruments)
    result = _solved(problem, swept, absorber, norms)
    return replace(result, within_squares=sum_of_squares(y, problem.weights))
