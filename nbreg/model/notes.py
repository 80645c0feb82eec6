"""What the user should know about a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.design.variables import evaluate, function_name, inputs
from nbreg.errors import count, listing
from nbreg.language.syntax import Call, Name, Node, split
from nbreg.model.fitting import Model
from nbreg.model.schemes import scheme_of
from nbreg.model.testing import WEAK_INSTRUMENTS, first_stage_tests, is_weak
from nbreg.report.numbers import brief

_FEW_CLUSTERS = 20
_FEW_ROWS_SHARE = 0.02


def _gap(model: Model, node: Node, rows: np.ndarray) -> str:
    """Tells values that were missing from those that a function could not compute."""
    frame = model.sample.frame
    if isinstance(node, Name):
        return f"`{node.name}` in {len(rows):,}"
    given = [evaluate(part, frame, None).take(rows).missing() for part in inputs(node, frame)]
    made = len(rows) - int(np.any(given, axis=0).sum())
    return f"`{node.text}` in {len(rows):,}" + (
        f" (undefined for the values in {made:,})" if made else ""
    )


def _rows(model: Model) -> Iterator[str]:
    sample = model.sample
    if sample.gaps:
        causes = listing(_gap(model, node, rows) for node, rows in sample.gaps.items())
        yield f"{count(sample.missing, 'row')} dropped for missing values: {causes}."
    if sample.singletons:
        yield f"{count(sample.singletons, 'row')} dropped as singletons: each is alone in a fixed-effect group."
    if sample.counted is not None:
        yield f"{count(len(sample) - len(sample.counted), 'row')} with weight zero left out of the estimates and of N."


def _terms(model: Model) -> Iterator[str]:
    regression = model.regression
    if not regression.kept.all():
        names = listing(f"`{name}`" for name in np.array(model.design.names)[~regression.kept])
        others = "the fixed effects or earlier terms" if regression.absorber else "earlier terms"
        yield f"Aliased, so not estimated: {names}. Nothing is left of such a term once {others} are in."
    for power in model.terms.idle_powers:
        base = power.operands[0].text
        yield f"In a formula, `{power.text}` means just `{base}`. For the power, write `I({power.text})`."
    if model.spec.formula.response in split(model.spec.formula.regressors, "+"):
        yield "The response also stands on the right-hand side, where it is dropped."
    contrasted = {
        p.variable.text: p
        for term in model.design.terms
        for p in term.parts
        if p.contrasted and p.levels
    }
    if baselines := [
        f'{name} = "{p.levels[0]}"' for name, p in contrasted.items() if p.levels and p.is_dummies
    ]:
        yield f"Baseline: {listing(baselines)}."
    for name, part in contrasted.items():
        if part.polynomial:
            yield (
                f"`{name}` is ordered, so it gets polynomial contrasts (.L, .Q, ...). For dummies, write"
                f" `factor({name}, ordered = FALSE)`."
            )
    if regression.absorber:
        for node in model.spec.formula.node.walk():
            if (
                isinstance(node, Call)
                and function_name(node) in ("lag", "diff")
                and not any(a.name == "by" for a in node.arguments)
            ):
                yield f"`{node.text}` runs across units. To keep it within each, add `by =`."


def _weights(model: Model) -> Iterator[str]:
    weights = model.regression.problem.weights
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
            yield f"{shares[rows - 1]:.0%} of the weight lies in {count(rows, 'row')}, so the fit rests on few rows."


def _estimates(model: Model) -> Iterator[str]:
    regression, covariance = model.regression, model.covariance
    if not regression.df_resid:
        yield (
            "The model is saturated: it has as many estimable coefficients as rows, so no degrees of freedom"
            " are left for standard errors."
        )
    elif regression.perfect:
        cause = (
            "The response is constant"
            if np.ptp(regression.problem.y) == 0
            else "The fit is perfect"
        )
        yield f"{cause}: the residuals are only rounding, so standard errors and tests mean nothing."
    elif np.isnan(model.se[regression.kept]).any():
        yield "Two-way clustering gives some coefficients a negative variance, so they have no standard error."
    if not regression.has_constant:
        yield "With no intercept, R² is uncentred, and not comparable with that of a model that has one."
    if covariance.clusters and min(covariance.clusters) < _FEW_CLUSTERS:
        yield f"With only {min(covariance.clusters)} clusters, clustered standard errors tend to be too small."
    if covariance.repaired:
        yield "The two-way covariance had negative eigenvalues, which were set to zero."
    for name, test in first_stage_tests(model).items():
        if is_weak(test):
            yield (
                f"The instruments are weak for `{name}`: the first-stage F is {brief(test.statistic)}, under"
                f" {WEAK_INSTRUMENTS}. Estimates and intervals may be far off."
            )


def notes(model: Model) -> list[str]:
    return [*_rows(model), *_terms(model), *_weights(model), *_estimates(model)]
