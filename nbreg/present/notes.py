"""What the user should know about a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.design.contrasts import OWN, POLYNOMIAL, USUAL_CONTRASTS
from nbreg.design.notes import data_notes
from nbreg.errors import count, listing
from nbreg.estimate.distributions import chi_squared_above
from nbreg.estimate.families import Binomial, Poisson, is_whole
from nbreg.estimate.irls import Generalised
from nbreg.language.syntax import split
from nbreg.model.fitting import Model
from nbreg.model.informative import unvarying_note
from nbreg.model.schemes import scheme_of
from nbreg.model.testing import WEAK_INSTRUMENTS, cragg_donald, first_stage_tests, is_weak
from nbreg.present.labels import variable_label
from nbreg.report.numbers import brief

_FEW_CLUSTERS = 20
_FEW_ROWS_SHARE = 0.02
_OVERDISPERSED = 1.2


def _terms(model: Model) -> Iterator[str]:
    result = model.result
    if not result.kept.all():
        names = listing(f"`{name}`" for name in np.array(model.design.names)[~result.kept])
        others = "the fixed effects or earlier terms" if result.effect_sizes else "earlier terms"
        yield (
            f"Aliased, so not estimated: {names}."
            f" Nothing is left of such a term once {others} are in."
        )
    for power in model.terms.idle_powers:
        yield (
            f"In a formula, `{power.text}` means just `{power.operands[0].text}`."
            f" For the power, write `I({power.text})`."
        )
    if model.spec.formula.response in split(model.spec.formula.regressors, "+"):
        yield "The response also stands on the right-hand side, where it is dropped."


def _contrasts(model: Model) -> Iterator[str]:
    parts = (part for term in model.design.terms for part in term.parts)
    contrasted = {part.variable.text: part for part in parts if part.contrast}
    baselines = [
        f'{variable_label(part.variable)} = "{part.baseline}"'
        for part in contrasted.values()
        if part.baseline is not None
    ]
    if baselines:
        yield f"Baseline: {listing(baselines)}."
    for name, part in contrasted.items():
        if part.baseline is not None:
            continue
        if part.contrast == POLYNOMIAL and model.spec.contrasts == USUAL_CONTRASTS:
            yield (
                f"`{name}` is ordered, so it gets polynomial contrasts (.L, .Q, ...)."
                f" For dummies, write `factor({name}, ordered = FALSE)`."
            )
        elif part.contrast == OWN:
            yield f"`{name}` is coded by contrasts of its own."
        else:
            yield f"`{name}` is coded by `{part.contrast}`, as `options(contrasts)` asks."


def _weights(model: Model) -> Iterator[str]:
    weights = model.result.problem.weights
    if weights is None:
        return
    if scheme := scheme_of(model.spec.weights):
        yield f"Weights are estimated from the OLS residuals, assuming {scheme.assumes}."
    few = max(1, int(_FEW_ROWS_SHARE * len(weights)))
    if len(weights) >= 10 and few * weights.max() > weights.sum() / 2:
        heaviest = np.sort(np.partition(weights, -few)[-few:])[::-1]
        shares = np.cumsum(heaviest) / weights.sum()
        if shares[-1] > 0.5:
            rows = int(np.argmax(shares > 0.5)) + 1
            yield (
                f"{shares[rows - 1]:.0%} of the weight lies in {count(rows, 'row')},"
                " so the fit rests on few rows."
            )


def _family(model: Model) -> Iterator[str]:
    result = model.result
    if not isinstance(result, Generalised):
        return
    response = model.spec.formula.response.text
    if model.response.success:
        yield f'The model is of the probability that `{response}` is "{model.response.success}".'
    if result.estimates_dispersion:
        return
    # The rest is about standard errors that trust the family's variance.
    family, problem = result.family, result.problem
    quasi = f'Use `family = "quasi{family.distribution}"` or `vcov = "HC1"`.'
    trusting = model.spec.vcov.kind == "iid"
    is_binary = isinstance(family, Binomial) and np.isin(problem.y, (0, 1)).all()
    counts = problem.y
    if isinstance(family, Binomial) and problem.weights is not None:
        counts = counts * (problem.weights if problem.trials is None else problem.trials)
    if not is_whole(counts):
        what = "counts" if isinstance(family, Poisson) else "numbers of successes"
        if is_binary:
            cause = "The weights count as numbers of trials, and they are not whole"
        else:
            cause = f"`{response}` gives {what} that are not whole"
        yield f"{cause}, so the likelihood and AIC don't hold." + (f" {quasi}" if trusting else "")
    elif trusting and not is_binary and _is_overdispersed(result):
        yield (
            f"The residuals vary {brief(result.pearson_dispersion)} times as much as the"
            f" {family.distribution} family allows, so these standard errors are too small. {quasi}"
        )


def _is_overdispersed(result: Generalised) -> bool:
    dispersion, df = result.pearson_dispersion, result.df_resid
    return dispersion > _OVERDISPERSED and chi_squared_above(dispersion * df, df) < 0.01


def _residuals(model: Model) -> Iterator[str]:
    result = model.result
    if not result.df_resid:
        saturated = "The model is saturated: it has as many estimable coefficients as rows"
        if result.estimates_dispersion:
            yield f"{saturated}, so no degrees of freedom are left for standard errors."
        else:
            yield f"{saturated}, so it fits each of them exactly."
    elif result.estimates_dispersion and result.perfect:
        constant = np.ptp(result.problem.y) == 0
        yield (
            f"{'The response is constant' if constant else 'The fit is perfect'}: the residuals"
            " are only rounding, so standard errors and tests mean nothing."
        )
    elif len(model.covariance.clusters) > 1 and np.isnan(model.se[result.kept]).any():
        yield (
            "Two-way clustering gives some coefficients a negative variance,"
            " so they have no standard error."
        )
    if not result.has_constant and model.is_linear:
        yield (
            "With no intercept, R² is uncentred, and not comparable with that of a model that"
            " has one."
        )


def _covariance(model: Model) -> Iterator[str]:
    clusters = model.covariance.clusters
    if clusters and min(clusters) < _FEW_CLUSTERS:
        yield f"With only {min(clusters)} clusters, clustered standard errors tend to be too small."
    yield from model.covariance.notes


def _instruments(model: Model) -> Iterator[str]:
    stages = first_stage_tests(model)
    verdict = f"under {WEAK_INSTRUMENTS}. Estimates and intervals may be far off."
    # Each first stage can be strong while the instruments can't tell the regressors apart.
    if len(stages) > 1 and is_weak(cragg_donald(model)):
        yield (
            f"The instruments are weak for {listing(f'`{name}`' for name in stages)} together:"
            f" the Cragg-Donald F is {brief(cragg_donald(model))}, {verdict}"
        )
        return
    for name, test in stages.items():
        if is_weak(test.statistic):
            yield (
                f"The instruments are weak for `{name}`: the first-stage F is"
                f" {brief(test.statistic)}, {verdict}"
            )


def _errors(model: Model) -> list[str]:
    structure = model.spec.errors
    return structure.notes(model.result, model.sample) if structure else []


def notes(model: Model) -> list[str]:
    topics = (_terms, _contrasts, _weights, _family, _errors, _residuals, _covariance, _instruments)
    of_rows = [*data_notes(model.sample), *unvarying_note(model.spec, model.sample)]
    return [*of_rows, *(note for topic in topics for note in topic(model))]
