"""From a specification and a frame to the estimates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.caching import cached
from nbreg.design import coding
from nbreg.design.coding import Design
from nbreg.design.frame import Frame
from nbreg.design.sample import Sample, select, whole_sample
from nbreg.design.terms import DOT, Terms, expand, is_offset
from nbreg.design.updating import dot_columns
from nbreg.errors import NbregError
from nbreg.estimate.covariance import Covariance, classical, clustered_parameters
from nbreg.estimate.distributions import Reference
from nbreg.estimate.families import Binomial
from nbreg.estimate.irls import fit_glm
from nbreg.estimate.links import IDENTITY
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Feature, Result
from nbreg.estimate.separation import Separation
from nbreg.language.syntax import Node
from nbreg.model import separation
from nbreg.model.families import Response, read_response
from nbreg.model.informative import informative_sample
from nbreg.model.jobs import job
from nbreg.model.pickling import Storable
from nbreg.model.schemes import reweighted, scheme_of
from nbreg.model.spec import Spec
from nbreg.model.staggered import with_aliased_cells
from nbreg.model.vcov import Classical, Vcov


@dataclass(eq=False)
class Model(Storable):
    """A fitted model in arrays. `result` has the counted rows only: those of positive weight."""

    spec: Spec
    terms: Terms
    sample: Sample
    design: Design
    response: Response
    result: Result
    covariance: Covariance

    @property
    def coef(self) -> np.ndarray:
        """NaN for an aliased column."""
        return self.result.blanked(self.result.coef)

    @cached
    def se(self) -> np.ndarray:
        return self.covariance.se

    @property
    def reference(self) -> Reference:
        """The distribution of tests and intervals."""
        return self.covariance.reference

    def tidy(self, level: float = 0.95) -> np.ndarray:
        """Six rows: estimates, standard errors, t or z, p, and the lower and upper limits."""
        return self.reference.tidy(self.coef, self.se, level)

    @property
    def y(self) -> np.ndarray:
        return self.response.y

    @property
    def trials(self) -> np.ndarray | None:
        """How many each row of the sample counts. A binomial model's whole weights are trials."""
        weights = self.sample.weights
        if weights is None or not isinstance(self.spec.family, Binomial):
            return None
        return self.response.trials if (weights % 1).any() else weights

    @property
    def x(self) -> Matrix:
        """The design on every row of the sample."""
        return self.design.matrix(self.sample.values, len(self.sample))

    @cached
    def linear_predictor(self) -> np.ndarray:
        """Xb on every row of the sample, with absorbed effects and the offset."""
        effects = self.sample.absorbed(self.spec.formula)
        predicted = self.result.predict(self.x, effects)
        offset = self.design.offset(self.sample.values)
        return predicted if offset is None else predicted + offset

    @cached
    def absorbed(self) -> np.ndarray:
        """The absorbed effects' part of the linear predictor."""
        slopes = self.x.times(self.result.coef)
        offset = self.design.offset(self.sample.values)
        return np.asarray(self.linear_predictor - (slopes if offset is None else slopes + offset))

    @cached
    def resid(self) -> np.ndarray:
        """y minus its fitted mean, on every row of the sample."""
        result = self.result
        counted = result.resid if result.df_resid else np.zeros(result.nobs)
        if self.sample.counted is None:
            return counted
        resid = self.y - result.link.mean(self.linear_predictor)
        resid[self.sample.counted] = counted
        return np.asarray(resid)

    @cached
    def fitted(self) -> np.ndarray:
        if self.is_linear:
            return np.asarray(self.y - self.resid)
        return self.result.link.mean(self.linear_predictor)

    @property
    def is_linear(self) -> bool:
        """Whether the mean is Xb itself, with no link between."""
        return self.result.link == IDENTITY

    def residuals(self, kind: str = "response") -> np.ndarray:
        """On every row of the sample. Weight zero makes a Pearson or deviance residual zero."""
        counted = self.result.residuals(kind)
        if kind == "response":
            return self.resid
        if self.sample.counted is None:
            return counted
        resid = np.zeros(len(self.sample))
        if kind == "working":
            resid = self.resid / self.result.link.slope(self.linear_predictor, self.fitted)
        resid[self.sample.counted] = counted
        return resid

    def covariance_of(self, auxiliary: Result) -> Covariance:
        """The same kind of covariance for another regression on the same rows."""
        return _covariance(self.spec, auxiliary, self.sample)

    def with_vcov(self, vcov: Vcov) -> Model:
        """The same estimates under other standard errors. New clusters make it fit again."""
        spec = replace(self.spec, vcov=vcov)
        if not set(vcov.clusters) <= set(self.sample.groups):
            return estimate(spec, self.sample.frame)
        return replace(self, spec=spec, covariance=_covariance(spec, self.result, self.sample))

    def supports(self, feature: Feature) -> bool:
        return feature in self.result.supports

    def require(self, feature: Feature, what: str, instead: str = "") -> None:
        """Refuse `what`, with the reason, unless the estimator lists the feature."""
        if not self.supports(feature):
            remedy = instead or self.result.remedy
            raise NbregError(
                f"{what} is not defined for {self.result.description}. {remedy}".rstrip()
            )

    def require_full_rank(self) -> None:
        if not self.result.kept.all():
            name = self.design.names[self.result.kept.argmin()]
            raise NbregError(f"`{name}` is a combination of the other regressors. Leave it out.")


def _sides(spec: Spec, frame: Frame) -> list[Terms]:
    """The regressors, then any endogenous regressors and instruments."""
    formula = spec.formula
    dot = dot_columns(formula, frame)
    regressors = expand(formula.response, formula.regressors, dot) if dot else formula.terms
    if formula.endogenous is None or formula.instruments is None:
        return [regressors]
    endogenous = _named_terms(formula.response, formula.endogenous)
    instruments = _named_terms(formula.response, formula.instruments)
    if not endogenous.terms:
        raise NbregError("Name the endogenous regressor before the second `~`.", formula.node.place)
    for other, role in ((regressors, "an exogenous regressor"), (instruments, "an instrument")):
        for term in endogenous.terms:
            if term in other.terms:
                label = ":".join(variable.text for variable in term)
                raise NbregError(
                    f"`{label}` is both endogenous and {role}. Keep it in one place.", term[0].place
                )
    return [regressors, endogenous, instruments]


def _named_terms(response: Node, side: Node) -> Terms:
    terms = expand(response, side, ())
    if DOT.name in side.names or terms.offsets:
        raise NbregError(
            "Name endogenous regressors and instruments one by one, with no offset.", side.place
        )
    return terms


def _sample(spec: Spec, sides: list[Terms], frame: Frame) -> Sample:
    """The rows used, with the regressors' levels settled."""
    if spec.bare_terms and (whole := whole_sample(frame, spec.bare_terms)) is not None:
        return whole
    response = spec.formula.response
    variables = [response, *(variable for side in sides for variable in side.variables)]
    known_weights = None if scheme_of(spec.weights) else spec.weights
    sample = select(
        frame,
        variables,
        effects=spec.formula.effect_list,
        groups=spec.groups,
        weights=known_weights,
        subset=spec.subset,
        trends=spec.formula.trends,
        keep_singletons=spec.convention.keeps_singletons or spec.family is not None,
    )
    if spec.family and spec.formula.effects:
        sample = informative_sample(spec, spec.family, sample)
    if all(value.kind == "number" for value in sample.values.values()):
        return sample
    used = dict.fromkeys(variable for side in sides for term in side.terms for variable in term)
    coded = {
        variable: coding.as_regressor(variable, sample.values[variable])
        for variable in used
        if variable != response and not is_offset(variable)
    }
    return replace(sample, values=sample.values | coded)


def _problem(
    spec: Spec, sides: list[Terms], sample: Sample, response: Response
) -> tuple[Design, Problem]:
    effects = spec.formula.effect_list
    regressors = sides[0]
    values = coding.with_codings(sample.values, spec.codings)
    design = coding.code(
        regressors,
        values,
        intercept=regressors.intercept and not effects,
        constant=regressors.intercept or bool(effects),
        contrasts=spec.contrasts,
    )
    instruments = None
    endogenous = 0
    if len(sides) > 1:
        instrumented, outside = (
            coding.code(side, values, False, True, regressors, spec.contrasts) for side in sides[1:]
        )
        design = coding.joined(design, instrumented)
        endogenous = instrumented.width
        instruments = outside.matrix(sample.values, len(sample))
    y = response.y
    offset = design.offset(sample.values)
    if offset is not None and spec.family is None:
        y = y - offset
        offset = None
    problem = Problem(
        x=design.matrix(sample.values, len(sample)),
        y=y,
        weights=sample.weights,
        tol=spec.tol,
        instruments=instruments,
        endogenous=endogenous,
        offset=offset,
        trials=response.trials,
        recoding=design.by_cell[1] if design.layouts else None,
    )
    if sample.counted is not None:
        problem = problem.take(sample.counted)
    if effects:
        problem = replace(problem, effects=tuple(map(sample.codes, effects)))
        problem = replace(problem, trends=sample.trends(spec.formula))
    return design, problem


def _result(spec: Spec, problem: Problem, sample: Sample, design: Design) -> Result:
    """Runs the estimator that the options ask for."""
    if spec.errors:
        return spec.errors.estimate(problem, sample)
    if spec.family:
        try:
            return fit_glm(problem, spec.family, as_fixest=spec.convention.scores_as_fixest)
        except Separation as found:
            rows = slice(None) if sample.counted is None else sample.counted
            values = {variable: sample.values[variable].take(rows) for variable in design.parts}
            response = spec.formula.response
            error = separation.explained(found, problem, spec.family, design, response, values)
            raise error from None
    if spec.weights is not None and scheme_of(spec.weights):
        return reweighted(spec.weights, problem, sample, design.offset(sample.values))
    return regress(problem)


def _covariance(spec: Spec, result: Result, sample: Sample) -> Covariance:
    is_classical = isinstance(spec.vcov, Classical)
    covariance = classical(result) if is_classical else _robust(spec, result, sample)
    is_corrected = spec.convention.corrects_likelihood and spec.vcov.kind in ("iid", "cluster")
    if not is_corrected or not result.df_resid:
        return covariance
    parameters = clustered_parameters(result, list(map(sample.codes, spec.vcov.clusters)))
    correction = (result.nobs - 1) / (result.nobs - parameters)
    return replace(covariance, meat=covariance.meat * correction)


def _robust(spec: Spec, result: Result, sample: Sample) -> Covariance:
    if not result.df_resid and not result.estimates_dispersion:
        raise NbregError(
            f"The model is saturated, so it leaves no residuals for {spec.vcov.label} standard"
            " errors. Leave out `vcov`, or use fewer terms."
        )
    if not result.df_resid or not result.rank:  # no residuals, or no coefficients, to work with
        return classical(result)
    with np.errstate(all="ignore"):
        return spec.vcov.under(spec.convention).compute(result, sample)


@np.errstate(all="ignore")
def _fitted(
    spec: Spec, sides: list[Terms], sample: Sample, response: Response
) -> tuple[Sample, Design, Result]:
    design, problem = _problem(spec, sides, sample, response)
    result = _result(spec, problem, sample, design)
    if design.layouts and (thinned := with_aliased_cells(sample, sides[0], design, result)):
        sample = thinned
        design, problem = _problem(spec, sides, sample, response)
        result = _result(spec, problem, sample, design)
    return sample, design, result


@job
def estimate(spec: Spec, frame: Frame) -> Model:
    spec.check()
    sides = _sides(spec, frame)
    sample = _sample(spec, sides, frame)
    response = read_response(spec.formula.response, sample, spec.family)
    if response.trials is not None:  # a share of n trials has 1/n of the variance
        weights = response.trials if sample.weights is None else response.trials * sample.weights
        sample = replace(sample, weights=weights)
    sample, design, result = _fitted(spec, sides, sample, response)
    if spec.weights is not None and scheme_of(spec.weights):
        sample = replace(sample, weights=result.problem.weights)
    covariance = _covariance(spec, result, sample)
    return Model(spec, sides[0], sample, design, response, result, covariance)
