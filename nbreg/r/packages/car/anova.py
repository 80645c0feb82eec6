"""car: `Anova`, which tests each term given the others."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from nbreg.design.coding import Term
from nbreg.errors import NbregError, r_gives
from nbreg.estimate.irls import Generalised, fit_glm
from nbreg.model.fit import Fit
from nbreg.r.packages.car.hypotheses import adjusted, denominator_df, wald_outcome, wald_statistic
from nbreg.r.stats.models import accessors, fits
from nbreg.r.tables import results
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words

_TYPES = {"2": "II", "II": "II", "3": "III", "III": "III"}


def _columns_of(fit: Fit, terms: list[Term]) -> np.ndarray:
    """Which columns are estimated ones of these terms."""
    chosen = np.zeros(fit.model.design.width, dtype=bool)
    for term in terms:
        chosen[term.span] = True
    return np.asarray(chosen & fit.model.result.kept)


def _likelihood_ratio(fit: Fit, columns: np.ndarray) -> float:
    result = fit.model.result
    assert isinstance(result, Generalised)
    if not columns.any():
        return 0.0
    problem = replace(result.problem, x=result.problem.x.keeping(result.kept & ~columns))
    return (fit_glm(problem, result.family).deviance - result.deviance) / result.dispersion


def _term_statistics(fit: Fit, marginal: bool, by_likelihood: bool) -> dict[str, tuple[float, int]]:
    """Each term's χ² and degrees of freedom. Unless `marginal`, its interactions are left out."""
    statistic = _likelihood_ratio if by_likelihood else wald_statistic
    design = fit.model.design
    found = {}
    if marginal and design.intercept and not by_likelihood:
        found["(Intercept)"] = (statistic(fit, np.arange(design.width) == 0), 1)
    variables = {term: {part.variable for part in term.parts} for term in design.terms}
    for term in fits.listed_terms(fit):
        above = [] if marginal else [t for t in design.terms if variables[term] < variables[t]]
        with_term = statistic(fit, _columns_of(fit, [term, *above]))
        found[term.label] = (with_term - statistic(fit, _columns_of(fit, above)), term.width)
    return found


def _f_columns(fit: Fit, chi_squared: np.ndarray, df: np.ndarray) -> dict[str, list[float]]:
    """With a last row for the residuals. Sums of squares go with the classical test alone."""
    outcomes = [
        wald_outcome(*pair, denominator_df(fit), "F") for pair in zip(chi_squared, df, strict=True)
    ]
    statistics, p = map(list, zip(*outcomes, (np.nan, np.nan), strict=True))
    degrees = [*df, fit.df_resid]
    if not fits.is_lm(fit) or fit.model.spec.vcov.kind != "iid":
        return {"Df": degrees, "F": statistics, "Pr(>F)": p}
    squares = [*(chi_squared * fit.model.result.dispersion), fit.model.result.deviance]
    return {"Sum Sq": squares, "Df": degrees, "F value": statistics, "Pr(>F)": p}


@function("Anova", ignore=("singular.ok",))
def anova_by_term(
    mod: Fit,
    *,
    type_: Value | None = None,
    white_adjust: Value | None = None,
    vcov_: Promise | None = None,
    test_statistic: Literal["LR", "Wald", "Chisq", "F"] | None = None,
) -> RFrame:
    kind = "II" if type_ is None else _TYPES.get(" ".join(map(str, as_words(type_).flat)))
    if kind is None:
        raise NbregError('`type` is "II" or "III". For the terms in turn, use `anova`.')
    fit = adjusted(mod, vcov_, white_adjust)
    if not fit.model.design.terms:
        kind = "III"  # the intercept is all that there is to test
    kept = fit.model.result.kept
    if not kept.all():
        name = fit.model.design.names[int(kept.argmin())]
        raise NbregError(f"`{name}` is aliased, so its term has no test. Drop it.")
    if fits.is_glm(fit) and test_statistic == "F":
        raise NbregError('For a `glm`, `test.statistic` is "LR" or "Wald" in nbreg.')
    is_classical = fit.model.spec.vcov.kind == "iid"
    by_likelihood = fits.is_glm(fit) and is_classical and test_statistic in (None, "LR")
    if fits.is_glm(fit) and vcov_ is not None and test_statistic in (None, "LR"):
        r_gives("likelihood-ratio tests, which ignore `vcov.`. These are Wald tests.")
    found = _term_statistics(fit, marginal=kind == "III", by_likelihood=by_likelihood)
    chi_squared, df = np.array(list(found.values())).reshape(-1, 2).T

    title = f"Type {kind} tests: {fit.model.spec.formula.response.text}"
    notes = [accessors.errors_note(fit)]
    if fits.is_lm(fit) or test_statistic == "F":
        return results.analysis(
            _f_columns(fit, chi_squared, df), title, [*found, "Residuals"], notes
        )
    p = [
        wald_outcome(*pair, fit.df_resid, "Chisq")[1] for pair in zip(chi_squared, df, strict=True)
    ]
    first = (
        {"LR Chisq": chi_squared, "Df": df} if by_likelihood else {"Df": df, "Chisq": chi_squared}
    )
    return results.analysis({**first, "Pr(>Chisq)": p}, title, list(found), notes)
