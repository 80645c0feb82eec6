"""Tests between nested models: stats' `anova`, and lmtest's `waldtest` and `lrtest`."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, Literal

import numpy as np

from nbreg.design.updating import written_out
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import chi_squared_above
from nbreg.inference import variance_tables
from nbreg.language.parser import parse
from nbreg.model.fit import Fit
from nbreg.r.packages.car.hypotheses import denominator_df, wald_outcome, wald_statistic
from nbreg.r.packages.lmtest.tests import plain_ols
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.covariances import with_covariance
from nbreg.r.tables import results
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, described
from nbreg.runtime.values import Factor, Vector

_LINEAR_TERMS = {"df": "Df", "sum_sq": "Sum Sq", "mean_sq": "Mean Sq"}
_LINEAR_MODELS = {"df_resid": "Res.Df", "rss": "RSS", "df": "Df", "sum_sq": "Sum of Sq"}
_FALL = {"df": "Df", "deviance": "Deviance"}
_LEFT = {"df_resid": "Resid. Df", "resid_deviance": "Resid. Dev"}


def _model_lines(models: list[Fit]) -> list[str]:
    return [f"Model {at}: {fit.formula}" for at, fit in enumerate(models, start=1)]


def _of_models(columns: dict[str, Any], title: str, models: list[Fit], notes: list[str]) -> RFrame:
    """A row for each model, which `tidy` names by its formula."""
    table = results.analysis(columns, title, notes=[*_model_lines(models), *notes])
    table.attributes["models"] = tuple(fit.formula for fit in models)
    return table


def _test_columns(
    table: dict[str, np.ndarray], largest: Fit, test: str, f_name: str
) -> dict[str, Any]:
    """From a table whose statistic is F, or χ² where the dispersion is known."""
    df = np.abs(table["df"])
    has_f = largest.model.result.estimates_dispersion
    chi_squared = table["statistic"] * (df if has_f else 1)
    if test != "F":
        return {
            "Pr(>Chi)": [chi_squared_above(*pair) for pair in zip(chi_squared, df, strict=True)]
        }
    return {f_name: chi_squared / df, "Pr(>F)": table["p"]}


@function("anova")
def anova(*models: Fit, test: Literal["F", "Chisq", "LRT"] | None = None) -> RFrame:
    rows, table = variance_tables.analysis_of(models)
    largest = min(models, key=lambda fit: fit.df_resid)
    test = test or ("F" if largest.model.result.estimates_dispersion else "Chisq")
    notes = [] if largest.model.spec.vcov.kind == "iid" else [accessors.errors_note(largest)]
    f_name = "F"
    if fits.is_glm(largest):
        headings = _LEFT | _FALL if len(models) > 1 else _FALL | _LEFT
    elif len(models) > 1:
        headings = _LINEAR_MODELS
    else:
        headings, test, f_name = _LINEAR_TERMS, "F", "F value"
    columns = {heading: table[name] for name, heading in headings.items()}
    columns |= _test_columns(table, largest, test, f_name)
    subject = "deviance" if fits.is_glm(largest) else "variance"
    title = f"Analysis of {subject}: {largest.model.spec.formula.response.text}"
    if len(models) > 1:
        return _of_models(columns, title, list(models), notes)
    return results.analysis(columns, title, rows, notes)


def _change(context: Context, previous: Fit, given: object) -> RFormula:
    """A formula as it is, or one that drops the terms with these names or numbers."""
    if isinstance(given, RFormula):
        return given
    terms = [term.label for term in fits.listed_terms(previous)]
    if isinstance(given, Factor):
        dropped = given.labels().tolist()
    elif isinstance(given, Vector):
        dropped = [terms[int(at) - 1] if 1 <= at <= len(terms) else at for at in given.floats.flat]
    else:
        raise NbregError(f"A fit, a formula or terms are needed here, not {described(given)}.")
    for term in dropped:
        if term not in terms:
            raise NbregError(f"The model has no term `{term}`. It has {', '.join(terms)}.")
    return RFormula(parse(" - ".join([". ~ .", *dropped])), context.env)


def _sequence(context: Context, first: Fit, others: tuple[object, ...]) -> list[Fit]:
    """Each model is a fit, or a change to the one before it. One alone meets the intercept."""
    models = [first]
    for given in others or [RFormula(parse(". ~ 1"), context.env)]:
        previous = models[-1]
        if isinstance(given, Fit):
            models.append(given)
        else:
            changed = context.call("update", previous, _change(context, previous, given))
            if (
                context.name == "lrtest"
                and changed.model.sample.gaps
                and changed.nobs > previous.nobs
            ):
                r_gives(
                    "another test or none, since it refits to the wrong rows. These are the same."
                )
            models.append(fits.on_the_same_rows(changed, previous))
    if len({fit.nobs for fit in models}) > 1:
        counts = " and ".join(f"{fit.nobs:,}" for fit in models)
        raise NbregError(f"The models have {counts} rows. Fit them all to the same rows.")
    if len({fit.model.spec.formula.response for fit in models}) > 1:
        raise NbregError("The models have different responses, so they can't be compared.")
    return models


def _wald_step(first: Fit, second: Fit, vcov: Promise | None, test: str) -> tuple[float, float]:
    small, big = sorted((first, second), key=lambda fit: -fit.df_resid)
    big = with_covariance(big, vcov)
    within = fits.names_at(small, fits.listed(small, complete=False))
    kept = big.model.result.kept
    added = kept & ~np.isin(fits.r_names(big), within)
    if kept.sum() - added.sum() < len(within) or not added.any():
        raise NbregError("The models are not nested: one must have all the terms of the other.")
    return wald_outcome(wald_statistic(big, added), int(added.sum()), denominator_df(big), test)


@function("waldtest", ignore=("name",))
def waldtest(
    context: Context,
    object_: Fit,
    *others: object,
    vcov: Promise | None = None,
    test: Literal["F", "Chisq"] | None = None,
) -> RFrame:
    models = _sequence(context, object_, others)
    test = test or fits.convention(object_).wald_test
    outcomes = [(np.nan, np.nan), *(_wald_step(*pair, vcov, test) for pair in pairwise(models))]
    df_resid = np.array([fit.df_resid for fit in models])
    columns: dict[str, Any] = {"Res.Df": df_resid, "Df": np.append(np.nan, -np.diff(df_resid))}
    columns[test], columns[f"Pr(>{test})"] = np.array(outcomes).T
    notes = [f"Standard errors: from {vcov.text}."] if vcov else []
    return _of_models(columns, "Wald test", models, notes)


@function("lrtest", ignore=("name",))
def lrtest(context: Context, object_: Fit, *others: object) -> RFrame:
    models = _sequence(context, object_, others)
    for fit in models:
        fit.model.require("likelihood", "The likelihood-ratio test", "Use `waldtest`.")
    logliks, parameters = np.array([accessors.likelihood(fit) for fit in models]).T
    df = np.append(np.nan, np.diff(parameters))
    statistics = np.append(np.nan, 2 * np.abs(np.diff(logliks)))
    p = [chi_squared_above(*pair) for pair in zip(statistics, np.abs(df), strict=True)]
    columns = {"#Df": parameters, "LogLik": logliks, "Df": df, "Chisq": statistics, "Pr(>Chisq)": p}
    notes = []
    if len({fit.model.spec.family for fit in models}) > 1:
        notes.append("The models differ in family or link, so they are not nested.")
    return _of_models(columns, "Likelihood-ratio test", models, notes)


@function("encomptest")
def encomptest(
    context: Context,
    formula1: Promise,
    formula2: Promise,
    data: Promise | None = None,
    vcov_: Promise | None = None,
) -> RFrame:
    """Each of two rival models against the one that has the regressors of both."""
    rivals = [Fit(plain_ols(context, each, data, "anova")) for each in (formula1, formula2)]
    added = RFormula(parse(f". ~ . + {written_out(rivals[1].model.terms).text}"), context.env)
    both = context.call("update", rivals[0], added)
    _sequence(context, both, tuple(rivals))  # checks the rows and the response
    statistics, p = np.array([_wald_step(each, both, vcov_, "F") for each in rivals]).T
    df = [both.df_resid - each.df_resid for each in rivals]
    columns = {"Res.Df": [both.df_resid] * 2, "Df": df, "F": statistics, "Pr(>F)": p}
    notes = [*_model_lines(rivals), f"Model E: {both.formula}"]
    return results.analysis(columns, "Encompassing test", ["M1 vs. ME", "M2 vs. ME"], notes)
