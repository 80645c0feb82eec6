"""A script's estimates in many samples: in batches where that is possible, else one by one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.errors import NbregError, one_of
from nbreg.estimate.batch import keep_freed_memory
from nbreg.model.fitting import Model
from nbreg.teach.monte_carlo.batched_models import BatchedModel, Fits
from nbreg.teach.monte_carlo.draws import Draws
from nbreg.teach.monte_carlo.estimators import Estimators, column_of
from nbreg.teach.monte_carlo.replication import Plan, Replicator
from nbreg.teach.monte_carlo.results import (
    LEVEL,
    Estimates,
    Outcome,
    Progress,
    require_affordable,
    require_between,
)
from nbreg.teach.monte_carlo.samples import NotBatched
from nbreg.teach.monte_carlo.script import Script

_ATTEMPTS = 50  # at a sample in which every model has an estimate
_BLOCK_CELLS = 100_000  # one variable of a batch stays in the cache
_AGREEMENT = 1e-6  # between a batch and `lm`, as a share of the standard error


@dataclass(frozen=True, eq=False)
class Run:
    """`models` and `variables` are those of `sample`, the first that gives every estimate."""

    outcome: Outcome
    models: Mapping[str, Model]
    sample: int
    variables: Mapping[str, Any]
    truths: Mapping[str, float]
    notes: list[str]
    looped: int  # how many samples were fitted one by one


def _estimators(plan: Plan, term: str) -> Estimators:
    if not plan.is_random:
        raise NbregError("The script draws nothing at random. Add noise, such as `rnorm(n)`.")
    if not plan.models:
        raise NbregError("The script names no model. Add one, such as `ols <- lm(y ~ x)`.")
    if not plan.truths:
        raise NbregError("The script states no true value. Add a line such as `truth(x = 2)`.")
    term = one_of("term", term, plan.truths) if term else next(iter(plan.truths))
    return Estimators.of(plan, term)


def coefficient_of(term: str, model: Model | None) -> tuple[float, float, float]:
    """The coefficient, its standard error and the critical value."""
    column = None if model is None else column_of(term, model)
    # An exact fit's standard error is nothing but rounding.
    if model is None or column is None or model.result.perfect:
        return np.nan, np.nan, np.nan
    return model.coef[column], model.se[column], model.reference.critical(LEVEL)


def _why_no_estimate(term: str, model: Model) -> str:
    if model.result.perfect:
        return "The fit is exact, so it has no standard error."
    if np.isnan(coefficient_of(term, model)[0]):
        return f"`{term}` is constant, or collinear with other terms."
    return "The standard error can't be computed."


class Engine:
    """It keeps the draws, so that a slider that moves reuses them."""

    def __init__(self, script: Script, variables: dict[str, Any]) -> None:
        self.script = script
        self.replicator = Replicator(script, variables)
        self._draws = Draws(0)

    def plan(self, values: Mapping[str, Any], seed: int, term: str) -> tuple[Plan, str]:
        """A sample may fail by chance, so a mistake raises only if many samples repeat it."""
        require_between("seed", seed, 0, 2**53)
        if seed != self._draws.seed:
            self._draws = Draws(seed)
        mistakes = []
        incomplete = []
        for sample in range(_ATTEMPTS):
            try:
                plan = self.replicator.explore(values, self._draws, sample)
                chosen = _estimators(plan, term)
            except NbregError as error:
                mistakes.append(error)
                continue
            found = [coefficient_of(chosen.term, plan.models[name]) for name in chosen.names]
            if np.isfinite(found).all():
                return plan, chosen.term
            incomplete.append((plan, chosen.term))
        if incomplete:
            return incomplete[0]
        raise mistakes[0]

    def run(self, plan: Plan, term: str, reps: int, progress: Progress) -> Run:
        require_affordable(reps, max(plan.lengths, default=1))
        chosen = Estimators.of(plan, term)
        estimates = {name: Estimates.blank(reps) for name in chosen.names}
        try:
            left = self._batched(plan, term, estimates, progress)
        except NbregError:  # some function or model can't take `Samples`
            left = np.arange(reps)
        causes = self._looped(plan, term, estimates, left.tolist(), progress)
        return Run(
            outcome=Outcome(term, plan.truths[term], estimates, causes),
            models={name: plan.models[name] for name in chosen.names},
            sample=plan.sample,
            variables=plan.variables,
            truths=plan.truths,
            notes=chosen.notes,
            looped=len(left),
        )

    def _looped(
        self,
        plan: Plan,
        term: str,
        estimates: Mapping[str, Estimates],
        samples: list[int],
        progress: Progress,
    ) -> dict[str, str]:
        """Record these samples, and give the cause of each estimator's first failure."""
        causes: dict[str, str] = {}
        for done, sample in enumerate(samples, start=1):
            mistakes: dict[str, str] = {}
            models = self.replicator.replicate(plan, sample, mistakes)
            for name, own in estimates.items():
                model = models.get(name)
                own.record(sample, *coefficient_of(term, model))
                if name not in causes and np.isnan(own.values[sample]):
                    causes[name] = (
                        _why_no_estimate(term, model) if model else mistakes.get(name, "")
                    )
            progress(done / len(samples))
        return causes

    def _batched(
        self, plan: Plan, term: str, estimates: Mapping[str, Estimates], progress: Progress
    ) -> np.ndarray:
        """Record all the samples, and give the numbers of those that must be fitted again."""
        if plan.uses_stream:
            raise NotBatched
        reps = len(next(iter(estimates.values())).values)
        size = max(1, _BLOCK_CELLS // max(1, *plan.lengths))
        criticals = {name: plan.models[name].reference.critical(LEVEL) for name in estimates}
        is_regular = np.ones(reps, dtype=bool)
        batched: dict[int, BatchedModel] = {}
        keep_freed_memory()
        for start in range(0, reps, size):
            samples = slice(start, min(reps, start + size))
            fitted = self._block(plan, term, range(reps)[samples], batched, is_regular[samples])
            for name, own in estimates.items():
                fits = fitted.get(name)
                if not isinstance(fits, Fits):
                    raise NotBatched
                own.record(samples, fits.estimates, fits.errors, criticals[name])
            progress(samples.stop / reps)
        self._verify(plan, term, estimates, np.flatnonzero(is_regular)[:2].tolist())
        return np.flatnonzero(~is_regular)

    def _block(
        self,
        plan: Plan,
        term: str,
        samples: range,
        batched: dict[int, BatchedModel],
        is_regular: np.ndarray,
    ) -> Mapping[str, object]:
        """The script's variables after a batch. `batched` keeps each step's model for the next.

        `is_regular` is cleared where any model is odd, since a later one may use its residuals.
        """
        session = self.replicator.batch_session(plan, samples)
        for at, step in enumerate(plan.steps_to_last_model):
            if step.model is None:
                session.value_of(step.node)
                continue
            if at not in batched:
                column = column_of(term, step.model.fit) or 0
                batched[at] = BatchedModel(step.model.fit, column, step.model.call, session)
            with np.errstate(all="ignore"):
                fits = batched[at].fit(session, len(samples))
            session.workspace.assign(step.model.name, fits)
            is_regular &= fits.is_regular
        return session.workspace.variables

    def _verify(
        self, plan: Plan, term: str, estimates: Mapping[str, Estimates], samples: Iterable[int]
    ) -> None:
        """A batch counts only if it gives what the script itself gives on the same samples."""
        for sample in samples:
            models = plan.models
            if sample != plan.sample:
                models = self.replicator.replicate(plan, sample)
            for name, own in estimates.items():
                value, error, critical = coefficient_of(term, models.get(name))
                expected = np.array([value, error, critical * error])
                found = [own.values[sample], own.errors[sample], own.half_widths[sample]]
                if not (np.abs(found - expected) <= _AGREEMENT * error).all():
                    raise NotBatched
