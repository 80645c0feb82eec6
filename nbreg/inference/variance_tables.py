"""Analysis of variance or of deviance: term by term for one fit, model by model for nested ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbreg.estimate.irls import Generalised, fit_glm
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.estimate.result import Result
from nbreg.inference.hypotheses import defined
from nbreg.inference.nesting import added_columns, require_nested
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.jobs import job
from nbreg.model.testing import Claim, Test, deviance_test, trailing_test

_OF_VARIANCE = ["df", "sum_sq", "mean_sq", "statistic", "p"]
_OF_DEVIANCE = ["df", "deviance", "statistic", "p", "df_resid", "resid_deviance"]
_CLAIM = Claim("Analysis of variance", "the added terms are zero", "the added terms matter")


class Analysis(NamedTuple):
    """A table's columns without pandas, which would take most of a simulation's time."""

    rows: list[str]
    columns: dict[str, np.ndarray]


def _of_lines(rows: list[str], lines: Sequence[Sequence[float]], headings: list[str]) -> Analysis:
    columns = map(np.array, zip(*lines, strict=True))
    return Analysis(rows, dict(zip(headings, columns, strict=True)))


def _checked(test: Test, model: Model) -> Test:
    """Too few clusters are an error. A saturated model has NaN in its table, as in R."""
    return defined(test) if model.covariance.clusters else test


def _variance_by_term(model: Model) -> Analysis:
    result = model.result
    rows = {}
    for term in model.design.terms:
        df = int(result.kept[term.span].sum())
        if df:
            before = int(result.kept[: term.start].sum())
            squares = sum_of_squares(result.rotated_coef[before : before + df], None)
            statistic = model.covariance.sequential_f(term.span)
            test = _checked(Test.wald(_CLAIM, statistic, df, model, model.covariance), model)
            rows[term.label] = [df, squares, squares / df, test.statistic, test.p]
    residual = [result.df_resid, result.deviance, result.dispersion, np.nan, np.nan]
    return _of_lines([*rows, "Residuals"], [*rows.values(), residual], _OF_VARIANCE)


def _deviance_by_term(model: Model, result: Generalised) -> Analysis:
    """Each term is added to a fit of those before it."""
    deviance, df_resid = result.without_slopes
    rows = {"NULL": [np.nan, np.nan, np.nan, np.nan, df_resid, deviance]}
    for term in model.design.terms:
        partial = result
        if term is not model.design.terms[-1]:
            problem = replace(result.problem, x=result.problem.x.first(term.span.stop))
            partial = fit_glm(problem, result.family)
        df, drop = df_resid - partial.df_resid, max(deviance - partial.deviance, 0)
        outcome = [np.nan, np.nan]
        if df and model.spec.vcov.kind == "iid":
            test = deviance_test(_CLAIM, drop, df, result)
            outcome = [test.statistic, test.p]
        elif df:
            test = _checked(trailing_test(_CLAIM, model, partial, term.start), model)
            outcome = [test.statistic, test.p]
        deviance, df_resid = partial.deviance, partial.df_resid
        rows[term.label] = [df, drop, *outcome, df_resid, deviance]
    return _of_lines(list(rows), list(rows.values()), _OF_DEVIANCE)


def _step_test(small: Model, big: Model, largest: Result) -> Test:
    """As in R, a classical test takes its dispersion from the largest model of the table."""
    df = small.result.df_resid - big.result.df_resid
    if big.spec.vcov.kind == "iid":
        return deviance_test(_CLAIM, small.result.deviance - big.result.deviance, df, largest)
    added = added_columns(small, big)
    contrasts = (np.flatnonzero(added)[:, None] == np.arange(len(added))).astype(float)
    statistic = big.covariance.f_statistic(contrasts, big.result.coef[added])
    return _checked(Test.wald(_CLAIM, statistic, df, big, big.covariance), big)


def _by_model(models: list[Model]) -> Analysis:
    results = [model.result for model in models]
    largest = min(results, key=lambda result: result.df_resid)
    outcomes = [(np.nan, np.nan)]
    for pair in pairwise(models):
        small, big = sorted(pair, key=lambda model: -model.result.df_resid)
        require_nested(small, big)
        if small.result.df_resid == big.result.df_resid:
            outcomes.append((np.nan, np.nan))
        else:
            test = _step_test(small, big, largest)
            outcomes.append((test.statistic, test.p))
    formulas = [model.spec.formula.text for model in models]
    statistics, p = np.array(outcomes).T
    df_resid = np.array([result.df_resid for result in results])
    deviances = np.array([result.deviance for result in results])
    df, drops = (np.append(np.nan, each[:-1] - each[1:]) for each in (df_resid, deviances))
    if models[0].supports("deviance"):
        columns = [df, drops, statistics, p, df_resid, deviances]
        return Analysis(formulas, dict(zip(_OF_DEVIANCE, columns, strict=True)))
    mean_squares = drops / np.where(df == 0, np.nan, df)
    columns = [df, drops, mean_squares, statistics, p, df_resid, deviances]
    return Analysis(formulas, dict(zip([*_OF_VARIANCE, "df_resid", "rss"], columns, strict=True)))


def analysis_of(fits: Sequence[object]) -> Analysis:
    models = [model_of(fit) for fit in fits or [None]]
    for model in models:
        if not model.supports("deviance"):
            model.require("sums_of_squares", "Analysis of variance", "Use `hypothesis`.")
    if len(models) > 1:
        return _by_model(models)
    if isinstance(models[0].result, Generalised):
        return _deviance_by_term(models[0], models[0].result)
    return _variance_by_term(models[0])


@job
def anova(*fits: Fit) -> pd.DataFrame:
    """Tests of each term in turn for one fit, or between nested fits, under the fits' `vcov`.

    For a `glm` this is the analysis of deviance, whose classical tests are likelihood ratios.

    >>> big = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> nbreg.anova(big.update(". ~ . - bdrms"), big)["statistic"].round(2).tolist()
    [nan, 2.36]
    """
    rows, columns = analysis_of(fits)
    return pd.DataFrame(columns, pd.Index(rows, name="model" if len(fits) > 1 else None))
