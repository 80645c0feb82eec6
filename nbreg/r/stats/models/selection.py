"""stats: `extractAIC`, and `drop1`, which leaves out each term in turn."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.design.coding import Term
from nbreg.errors import NbregError
from nbreg.estimate.distributions import chi_squared_above, f_above
from nbreg.estimate.irls import Generalised, fit_glm
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Result
from nbreg.model.fit import Fit
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.tables.results import analysis
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function


def _plain_result(context: Context, fit: Fit) -> Result:
    spec = fit.model.spec
    has_dispersion = fits.is_glm(fit) and fit.model.result.estimates_dispersion
    if "lm" not in fits.convention(fit).classes or spec.errors or has_dispersion:
        raise NbregError(
            f"nbreg's `{context.name}` takes a plain `lm`, or a binomial or Poisson `glm`. To test"
            " each term, use `Anova(m)`."
        )
    note_zero_weights(fit.model, "another AIC")
    return fit.model.result


def _criterion(result: Result, k: float) -> float:
    """For least squares, without the constants that `AIC` has."""
    if isinstance(result, Generalised):
        return result.information_criterion(k)
    return float(result.nobs * np.log(result.deviance / result.nobs) + k * result.rank)


@function("extractAIC")
def extract_aic(context: Context, fit: Fit, *, k: float = 2) -> np.ndarray:
    result = _plain_result(context, fit)
    return np.array([result.rank, _criterion(result, k)])


def _droppable(fit: Fit) -> list[Term]:
    """The terms that are part of no interaction."""
    variables = {term: {part.variable for part in term.parts} for term in fit.model.design.terms}
    return [
        term
        for term, own in variables.items()
        if not any(own < other for other in variables.values())
    ]


def _without(result: Result, term: Term) -> Result:
    kept = np.ones(len(result.kept), dtype=bool)
    kept[term.span] = False
    problem = replace(result.problem, x=result.problem.x.keeping(kept))
    return fit_glm(problem, result.family) if isinstance(result, Generalised) else regress(problem)


def _test_columns(full: Result, rise: np.ndarray, df: np.ndarray, test: str) -> dict[str, Any]:
    """`rise` is that of the deviance. A term with no degree of freedom has no test."""
    rise = np.where(df > 0, rise, np.nan)
    if test == "F":
        statistics = rise / df / (full.deviance / full.df_resid)
        p = [f_above(*pair, full.df_resid) for pair in zip(statistics, df, strict=True)]
        return {"F value": statistics, "Pr(>F)": p}
    is_glm = isinstance(full, Generalised)
    ratios = rise if is_glm else full.nobs * np.log1p(rise / full.deviance)
    p = [chi_squared_above(*pair) for pair in zip(ratios, df, strict=True)]
    return {"LRT": ratios, "Pr(>Chi)": p} if is_glm else {"Pr(>Chi)": p}


@function("drop1")
def drop_each(
    context: Context,
    object_: Fit,
    *,
    test: Literal["none", "F", "Chisq", "LRT"] = "none",
    k: float = 2,
) -> RFrame:
    full = _plain_result(context, object_)
    if test != "none" and object_.model.spec.vcov.kind != "iid":
        raise NbregError("The tests of `drop1` are classical. For this fit's errors, use `Anova`.")
    terms = _droppable(object_)
    results = [full, *(_without(full, term) for term in terms)]
    deviances = np.array([result.deviance for result in results])
    df = np.array([np.nan, *(full.rank - result.rank for result in results[1:])])
    rise = np.where(np.isnan(df), np.nan, deviances - full.deviance)
    columns: dict[str, Any] = {"Df": df}
    if fits.is_glm(object_):
        columns["Deviance"] = deviances
    else:
        columns |= {"Sum of Sq": rise, "RSS": deviances}
    columns["AIC"] = [_criterion(result, k) for result in results]
    if test != "none":
        columns |= _test_columns(full, rise, df, test)
    title = f"Single term deletions: {object_.formula}"
    return analysis(columns, title, ["<none>", *(term.label for term in terms)])
