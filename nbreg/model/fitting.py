"""From a specification and a frame to the estimates."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbreg.design import coding
from nbreg.design.coding import Design
from nbreg.design.formula import DOT
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample, select
from nbreg.design.terms import Terms, expand, is_offset
from nbreg.design.updating import dot_columns
from nbreg.errors import NbregError
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.regression import Problem, Regression, regress
from nbreg.language import spelling
from nbreg.language.syntax import Node
from nbreg.language.values import Factor, Value
from nbreg.model.schemes import estimated_weights, scheme_of
from nbreg.model.spec import Spec


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model in arrays. `regression` has the counted rows only: those of positive weight."""

    spec: Spec
    terms: Terms
    sample: Sample
    design: Design
    regression: Regression
    covariance: Covariance

    @property
    def coef(self) -> np.ndarray:
        return np.where(self.regression.kept, self.regression.solution.coef, np.nan)

    @cached_property
    def se(self) -> np.ndarray:
        return np.where(
            self.regression.kept, self.covariance.errors(self.regression.solution.root), np.nan
        )

    @cached_property
    def y(self) -> np.ndarray:
        return _response(self.spec.formula.response, self.sample.values[self.spec.formula.response])

    @cached_property
    def resid(self) -> np.ndarray:
        sample = self.sample
        resid = (
            self.regression.resid if self.regression.df_resid else np.zeros(self.regression.nobs)
        )
        if sample.counted is None:
            return resid
        effects = [sample.groups[effect].codes for effect in self.spec.formula.effect_list]
        everywhere = self.y - self.regression.predict(
            self.design.matrix(sample.values, len(sample)), effects
        )
        offset = self.design.offset(sample.values)
        everywhere -= 0 if offset is None else offset
        everywhere[sample.counted] = resid
        return np.asarray(everywhere)

    @cached_property
    def fitted(self) -> np.ndarray:
        return np.asarray(self.y - self.resid)

    @property
    def estimator(self) -> str:
        if self.regression.first_stages:
            return "2SLS"
        return "OLS" if self.sample.weights is None else "WLS"

    def covariance_of(self, auxiliary: Regression) -> Covariance:
        """The same kind of covariance for another regression on the same rows."""
        return self.spec.vcov.compute(auxiliary, self.sample, self.spec.as_fixest)

    def require_ordinary(self, what: str, effects_too: bool = True, instead: str = "") -> None:
        """Refuse a statistic whose formula holds for least squares alone."""
        if self.regression.first_stages:
            reason = (
                "a model with instruments: its formula assumes that the regressors are exogenous"
            )
        elif self.regression.absorber and effects_too:
            reason = "a model with absorbed effects, whose residuals and fitted values carry the groups' noise"
            instead = instead or "With a few large groups, enter them as `factor()`."
        else:
            return
        raise NbregError(
            f"{what} is not defined for {reason}. {instead or 'Use it on the OLS fit.'}"
        )


def _response(node: Node, value: Value) -> np.ndarray:
    if isinstance(value, Factor):
        if value.kind == "text":
            spelling.refuse_disguised(value, as_response=True)
        raise NbregError(
            f'The response `{node.text}` holds categories, such as "{value.labels()[0]}", and must be numeric.'
            f' To model one category, write `{node.text} == "{value.labels()[0]}"`.',
            node.place,
        )
    if value.values.ndim == 2:
        raise NbregError("The response has several columns. Fit one at a time.", node.place)
    return value.floats


def _sides(spec: Spec, frame: Frame) -> list[Terms]:
    """The regressors, then any endogenous regressors and instruments."""
    formula = spec.formula
    sides = [expand(formula.response, formula.regressors, dot_columns(formula, frame))]
    for side in filter(None, (formula.endogenous, formula.instruments)):
        terms = expand(formula.response, side, ())
        if DOT.name in side.names or terms.offsets:
            raise NbregError(
                "Name endogenous regressors and instruments one by one, with no offset.", side.place
            )
        sides.append(terms)
    if sides[1:]:
        if not sides[1].terms:
            raise NbregError(
                "Name the endogenous regressor before the second `~`.", formula.node.place
            )
        for other, role in ((sides[0], "an exogenous regressor"), (sides[2], "an instrument")):
            if both := [term for term in sides[1].terms if term in other.terms]:
                label = ":".join(variable.text for variable in both[0])
                raise NbregError(
                    f"`{label}` is both endogenous and {role}. Keep it in one place.",
                    both[0][0].place,
                )
    return sides


def estimate(spec: Spec, frame: Frame) -> Model:
    formula, sides, scheme = spec.formula, _sides(spec, frame), scheme_of(spec.weights)
    variables = [formula.response, *(variable for side in sides for variable in side.variables)]
    groups = [*spec.vcov.clusters, *([scheme.group] if scheme and scheme.group else [])]
    sample = select(
        frame, variables, formula.effect_list, groups, None if scheme else spec.weights, spec.subset
    )
    y = _response(formula.response, sample.values[formula.response])
    used = dict.fromkeys(variable for side in sides for term in side.terms for variable in term)
    coded = {
        v: coding.as_regressor(v, sample.values[v])
        for v in used
        if v != formula.response and not is_offset(v)
    }
    sample = replace(sample, values=sample.values | coded)
    with np.errstate(all="ignore"):
        design, problem = _problem(spec, sides, sample, y)
        if scheme:
            weights = estimated_weights(scheme, problem, sample, design.offset(sample.values))
            sample, problem = replace(sample, weights=weights), replace(problem, weights=weights)
        regression = regress(problem)
    covariance = spec.vcov.compute(regression, sample, spec.as_fixest)
    return Model(spec, sides[0], sample, design, regression, covariance)


def _problem(
    spec: Spec, sides: list[Terms], sample: Sample, y: np.ndarray
) -> tuple[Design, Problem]:
    effects, values, rows = spec.formula.effect_list, sample.values, len(sample)
    constant = sides[0].intercept or bool(effects)
    design = coding.code(sides[0], values, sides[0].intercept and not effects, constant)
    instruments, endogenous = None, 0
    if sides[1:]:
        instrumented, outside = (
            coding.code(side, values, False, True, sides[0]) for side in sides[1:]
        )
        design, endogenous = coding.joined(design, instrumented), instrumented.width
        instruments = outside.matrix(values, rows)
    offset = design.offset(values)
    codes = tuple(sample.groups[effect].codes for effect in effects)
    x, target = design.matrix(values, rows), y if offset is None else y - offset
    problem = Problem(x, target, sample.weights, spec.tol, codes, instruments, endogenous)
    if sample.counted is not None:
        problem = replace(problem.take(sample.counted), effects=tuple(map(sample.codes, effects)))
    return design, problem
