"""A script's model in many samples at once.

The script's own call has fitted one sample. That fit gives the terms, the rows, the groups and the
degrees of freedom, so only the variables that are random need evaluating again.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from nbreg.design import coding
from nbreg.design.coding import Design
from nbreg.design.contrasts import TREATMENT
from nbreg.design.terms import expand
from nbreg.estimate import batch
from nbreg.estimate.batch import Batch, Groups
from nbreg.estimate.batch_steps import fisher_scoring, pilot, random_effects, two_stage
from nbreg.estimate.covariance import HC_SCALES, cluster_correction
from nbreg.language.programs import Lambda
from nbreg.language.syntax import Call, Name, Node
from nbreg.model.fitting import Model
from nbreg.model.gls import Random
from nbreg.model.newey_west import NeweyWest
from nbreg.model.schemes import scheme_of
from nbreg.model.vcov import CORRECTIONS, Classical, Clustered, Given, Robust, Vcov
from nbreg.r.session import ScriptSession
from nbreg.runtime.environment import Columns, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Closure, RList
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.teach.monte_carlo.samples import (
    SAMPLEWISE,
    Batched,
    NotBatched,
    Samples,
    holds_samples,
    lines,
)

_MOST_COLUMNS = 300
_NEARLY_EXACT = 1e-24  # the residuals' sum of squares, as a share of the response's


@dataclass(frozen=True, eq=False)
class Fits(Batched):
    """A model in a batch. `is_regular` is False for a sample that `lm` must fit by itself."""

    estimates: np.ndarray
    errors: np.ndarray
    is_regular: np.ndarray
    y: np.ndarray
    resid: np.ndarray | None  # where they are y minus the fitted values, on every row
    env: Environment  # where its variables are, for `update`


@SAMPLEWISE.method("resid", Fits)
@SAMPLEWISE.method("residuals", Fits)
def _residuals(fits: Fits) -> Samples:
    if fits.resid is None:
        raise NotBatched
    return Samples(np.where(fits.is_regular[:, None], fits.resid, np.nan))


@SAMPLEWISE.method("fitted", Fits)
@SAMPLEWISE.method("predict", Fits)
def _fitted(fits: Fits) -> Samples:
    return Samples(fits.y - _residuals(fits).values)


def _environment(call: Node, session: ScriptSession) -> Environment:
    """Where a model's variables are found: its `data` first, if it has any."""
    workspace = session.workspace
    for argument in call.arguments if isinstance(call, Call) else ():
        if argument.name == "data" or (argument.name is None and isinstance(argument.value, Name)):
            data = session.value_of(argument.value)
            if isinstance(data, Fits):
                return data.env
            if isinstance(data, RFrame):
                return Columns(workspace, data)
            if isinstance(data, RList):
                return Environment(workspace, dict(zip(data.names or (), data.items, strict=True)))
    return workspace


def _is_random(node: Node, env: Environment, seen: tuple[Node, ...] = ()) -> bool:
    """A function of the script may bring in variables that the term doesn't name."""
    called = (env.find_function(part.function) for part in node.walk() if isinstance(part, Call))
    bodies = [each.node for each in called if isinstance(each, Closure) and each.node not in seen]
    names = [name.name for name in node.free] if isinstance(node, Lambda) else node.names
    return any(holds_samples(env.find(name)) for name in names) or any(
        _is_random(body, env, (*seen, *bodies)) for body in bodies
    )


def _has_batched_estimator(model: Model) -> bool:
    spec = model.spec
    if spec.family:
        is_plain = not spec.formula.effects and not spec.convention.corrects_likelihood
        return is_plain and model.sample.weights is None
    if spec.errors:
        return isinstance(spec.errors, Random) and spec.weights is None
    return len(spec.formula.absorbed_list) <= 1


def _covariance_kind(model: Model) -> Vcov:
    """A bare matrix, as `coeftest` gets from `vcovHC`, is known by the errors that it gives."""
    if not isinstance(model.spec.vcov, Given):
        return model.spec.vcov
    for correction in CORRECTIONS:
        if np.allclose(model.with_vcov(Robust(correction)).se, model.se, rtol=1e-10, atol=0):
            return Robust(correction)
    raise NotBatched


class _Columns:
    """A design's columns, as fixed parts that each term's random variables multiply."""

    def __init__(self, design: Design, model: Model, random: set[Node]) -> None:
        if design.width > _MOST_COLUMNS:
            raise NotBatched
        sample = model.sample
        ones = {node: self._ones(design, node, sample.values[node]) for node in random}
        dense = design.matrix(sample.values | ones, len(sample)).dense()
        self._fixed = list(np.ascontiguousarray(sample.of_counted(dense).T))
        self._factors: list[list[Node]] = [[] for _ in self._fixed]
        for term in design.terms:
            own = [part.variable for part in term.parts if part.variable in random]
            self._factors[term.span] = [own] * term.width

    @staticmethod
    def _ones(design: Design, node: Node, value: Value) -> Value:
        """A random condition can be a dummy; other random factors may differ in their levels."""
        if node not in design.parts:
            return value
        if isinstance(value, Vector) and value.values.ndim == 1:
            return Vector(np.ones(len(value)))
        if not isinstance(value, Factor) or value.levels != ["FALSE", "TRUE"]:
            raise NotBatched
        parts = [part for term in design.terms for part in term.parts if part.variable == node]
        if not all(part.contrast == TREATMENT for part in parts):
            raise NotBatched
        return replace(value, codes=np.ones(len(value), dtype=np.intp))

    def given(self, random: dict[Node, np.ndarray]) -> list[np.ndarray]:
        columns = []
        for fixed, nodes in zip(self._fixed, self._factors, strict=True):
            factors = [random[node] for node in nodes]
            if not factors or (fixed != 1).any():
                factors.append(fixed)
            columns.append(reduce(np.multiply, factors))
        return columns


class BatchedModel:
    """Raises `NotBatched` for a model of another kind. `column` is the coefficient to follow."""

    def __init__(self, model: Model, column: int, call: Node, session: ScriptSession) -> None:
        spec = model.spec
        sample = model.sample
        env = _environment(call, session)
        structure = [*filter(None, [spec.subset]), *sample.groups]
        if not _has_batched_estimator(model) or any(_is_random(node, env) for node in structure):
            raise NotBatched
        self._model = model
        self._column = column
        self._call = call
        self._vcov = _covariance_kind(model)
        self._scheme = scheme_of(spec.weights)
        self._random = {node for node in sample.values if _is_random(node, env)}
        self._rows = sample.of_counted(sample.positions)
        self._has_every_row = np.array_equal(self._rows, np.arange(len(sample.frame)))
        self._regressors = _Columns(model.design, model, self._random)
        self._groups = {node: Groups(sample.codes(node)) for node in sample.groups}
        self._effect = next((self._groups[node] for node in spec.formula.effect_list), None)
        if spec.weights in self._random and sample.counted is not None:
            raise NotBatched

    @cached_property
    def _instruments(self) -> _Columns:
        model = self._model
        formula = model.spec.formula
        assert formula.instruments is not None
        terms = expand(formula.response, formula.instruments, ())
        design = coding.code(
            terms,
            coding.with_codings(model.sample.values, model.spec.codings),
            intercept=False,
            constant=True,
            after=model.terms,
            contrasts=model.spec.contrasts,
        )
        return _Columns(design, model, self._random)

    def _evaluate(
        self, session: ScriptSession, env: Environment
    ) -> tuple[dict[Node, np.ndarray], np.ndarray]:
        """The random variables on the rows used, and which samples use those same rows."""
        sample = self._model.sample
        random = {}
        same_rows = np.array(True)
        for node in self._random:
            with session.running():
                value = session.evaluate(node, env)
            if not isinstance(value, Samples) or value.values.shape[1] != len(sample.frame):
                raise NotBatched
            random[node] = value.floats if self._has_every_row else value.floats[:, self._rows]
            if node in sample.gaps:
                same_rows = same_rows & np.isnan(value.floats[:, sample.gaps[node]]).all(axis=1)
        return random, same_rows

    def _variable(self, node: Node, random: dict[Node, np.ndarray]) -> np.ndarray:
        sample = self._model.sample
        return random[node] if node in random else sample.of_counted(lines(sample.values[node]))

    def _weights(
        self, y: np.ndarray, columns: list[np.ndarray], random: dict[Node, np.ndarray]
    ) -> np.ndarray | None:
        model = self._model
        if model.spec.weights is None:
            return None
        if self._scheme is None:
            weights = self._variable(model.spec.weights, random)
            return np.where(weights > 0, weights, np.nan)  # a zero changes the degrees of freedom
        if not model.result.has_constant or model.design.offsets:
            raise NotBatched
        ols = batch.regress(y, columns, self._column, effect=self._effect)
        group = self._scheme.group
        codes = self._groups[group].codes if group else np.empty(0)
        return np.asarray(1 / self._scheme.variances(pilot(y, columns, ols), codes))

    def _regress(self, y: np.ndarray, random: dict[Node, np.ndarray]) -> Batch:
        spec = self._model.spec
        problem = self._model.result.problem
        columns = self._regressors.given(random)
        offsets = [self._variable(node, random) for node in self._model.design.offsets]
        if spec.family:
            start = spec.family.start(replace(problem, y=y))
            return fisher_scoring(
                y, columns, self._column, family=spec.family, start=start, offset=sum(offsets)
            )
        y = reduce(np.subtract, offsets, y)
        if spec.errors:
            return random_effects(y, columns, self._column, self._groups[spec.errors.groups[0]])
        weights = self._weights(y, columns, random)
        if not problem.endogenous:
            return batch.regress(y, columns, self._column, weights, self._effect)
        return two_stage(
            y,
            columns,
            self._column,
            endogenous=range(len(columns) - problem.endogenous, len(columns)),
            instruments=self._instruments.given(random),
            weights=weights,
            effect=self._effect,
        )

    def _errors(self, fitted: Batch) -> np.ndarray:
        result = self._model.result
        match self._vcov:
            case Classical() if not result.estimates_dispersion:
                return fitted.unit_dispersion_se()
            case Classical():
                return fitted.classical_se(result.df_resid)
            case Robust(correction):
                leverage = fitted.basis.leverage
                return fitted.robust_se(
                    HC_SCALES[correction](leverage, result.nobs, result.df_resid)
                )
            case Clustered([way]):
                clusters = self._groups[way]
                return fitted.clustered_se(clusters, cluster_correction(result, [clusters.codes]))
            case NeweyWest(lag=int(lag), prewhite=False, adjust=adjust):
                return fitted.newey_west_se(lag, result.df_resid if adjust else result.nobs)
        raise NotBatched

    def fit(self, session: ScriptSession, samples: int) -> Fits:
        env = _environment(self._call, session)
        random, same_rows = self._evaluate(session, env)
        y = self._variable(self._model.spec.formula.response, random)
        fitted = self._regress(y, random)
        estimates = np.broadcast_to(fitted.estimates, samples)
        errors = np.broadcast_to(self._errors(fitted), samples)
        is_regular = same_rows & np.isfinite(estimates + errors) & ~fitted.basis.is_aliased()
        # `lm` decides whether a fit is exact.
        is_regular &= np.vecdot(fitted.resid, fitted.resid) > _NEARLY_EXACT * np.vecdot(y, y)
        spec = self._model.spec
        has_resid = self._has_every_row and not (spec.family or spec.errors)
        return Fits(estimates, errors, is_regular, y, fitted.resid if has_resid else None, env)
