"""The summary of a fit by `feols` or `feglm`, laid out as fixest prints it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from nbreg.errors import NbregError
from nbreg.inference.instruments import sargan, wu_hausman
from nbreg.language.syntax import split
from nbreg.model.fit import Fit
from nbreg.model.testing import Test, first_stage_tests
from nbreg.model.vcov import Classical
from nbreg.present.notes import notes
from nbreg.r.packages.fixest_r2 import pseudo_r2, squared_correlation
from nbreg.r.stats.models import accessors, fits
from nbreg.report import numbers, r_style
from nbreg.runtime.vectors import names_of

_DIGITS = 6
_LEAST_P = 2.2e-16


def _estimation(fit: Fit) -> Iterator[str]:
    formula, family = fit.model.spec.formula, fit.model.spec.family
    response = formula.response.text
    if formula.endogenous and formula.instruments:
        yield "TSLS estimation: Second stage"
        yield f"|- D.V.   : {response}"
        for label, side in {"Endo. ": formula.endogenous, "Instr.": formula.instruments}.items():
            yield f"|- {label} : {', '.join(each.text for each in split(side, '+'))}"
        yield f"Dep. Var.: {response}"
    elif family is None:
        yield f"OLS estimation, Dep. Var.: {response}"
    elif family.in_r == "poisson":
        yield f"Poisson estimation, Dep. Var.: {response}"
    else:
        yield f"GLM estimation, family = {family.in_r}, Dep. Var.: {response}"


def _errors(fit: Fit) -> str:
    vcov = fit.model.spec.vcov
    if vcov.clusters:
        return f"Clustered ({' & '.join(each.text for each in vcov.clusters)})"
    return {"classical": "IID", "robust (HC1)": "Heteroskedasticity-robust"}.get(
        vcov.label, vcov.label
    )


def _setting(fit: Fit) -> Iterator[str]:
    spec = fit.model.spec
    yield f"Observations: {fit.nobs:,}"
    for label, node in {
        "Subset": spec.subset,
        "Offset": spec.offset,
        "Weights": spec.weights,
    }.items():
        if node is not None:
            yield f"{label}: {node.text}"
    if sizes := fit.model.result.effect_sizes:
        effects = zip(spec.formula.effect_list, sizes, strict=True)
        yield f"Fixed-effects: {',  '.join(f'{effect.text}: {size:,}' for effect, size in effects)}"
    if trends := fit.model.result.problem.trends:
        pairs = zip(spec.formula.trends, trends, strict=True)
        slopes = (f"{x.text} ({by.text}): {each.codes.max() + 1:,}" for (by, x), each in pairs)
        yield f"Varying slopes: {',  '.join(slopes)}"
    yield f"Standard-errors: {_errors(fit)}"


def _column(values: np.ndarray) -> list[str]:
    """Six decimals, unless a value would vanish under them."""
    least = np.abs(values[np.isfinite(values) & (values != 0)]).min(initial=1)
    decimals = _DIGITS if least >= 10**-_DIGITS else numbers.decimals_for(least, 3)
    return r_style.together(np.where(np.abs(values) < 1, values.round(decimals), values), _DIGITS)


def _coefficients(fit: Fit) -> list[str]:
    table = fits.coefficient_matrix(fit, fits.tidy_lines(fit), fit.model.reference)
    if not len(table):
        return []
    estimates, p = list(table.floats.T[:3]), table.floats[:, 3]
    texts = np.full(len(p), f"< {_LEAST_P}", dtype=object)
    texts[~(p < _LEAST_P)] = r_style.together(p[~(p < _LEAST_P)], 5)
    columns = zip(table.columns or (), [*map(_column, estimates), list(texts)], strict=True)
    return r_style.starred_matrix(
        names_of(table) or [], [[h, *each] for h, each in columns], p, always=True
    )


def _brief(value: float) -> str:
    if 0 < abs(value) < 1e-3:
        return np.format_float_scientific(value, 3, trim="-", exp_digits=1)
    return f"{value:,.1f}" if abs(value) >= 10 else _column(np.array([value]))[0]


def _test(name: str, test: Test) -> str:
    degrees = " and ".join(f"{each:,}" for each in np.ravel(test.df or 0))
    p = f"p < {_LEAST_P}" if test.p < _LEAST_P else f"p = {_brief(test.p)}"
    return f"{name}: stat = {test.statistic:.6g}, {p}, on {degrees} DoF."


def _instrument_tests(fit: Fit) -> Iterator[str]:
    """fixest's tests are classical under any standard errors. A Wald test takes the fit's."""
    classical = Fit(fit.model.with_vcov(Classical()))
    for name, test in first_stage_tests(classical.model).items():
        yield _test(f"F-test (1st stage), {name}", test)
    if fit.model.spec.vcov.kind != "iid":
        for name, test in first_stage_tests(fit.model).items():
            yield _test(f"Wald (1st stage), {name}", test)
    for name, run in {"Wu-Hausman": wu_hausman, "Sargan": sargan}.items():
        with suppress(NbregError):  # there may be nothing to test
            yield _test(name, run(classical))
    if fit.model.spec.vcov.clusters and fit.model.result.effect_sizes:
        yield "R gives a larger F-test if the clusters nest effects, which it then doesn't count."


def _side_by_side(*columns: dict[str, str]) -> Iterator[str]:
    """Labelled figures in columns, with the colons and the figures' ends in line."""
    texts = []
    for column in columns:
        left, right = max(map(len, column)), max(map(len, column.values()))
        texts.append([f"{label:>{left}}: {figure:>{right}}" for label, figure in column.items()])
    return map("   ".join, zip(*texts, strict=True))


def _likelihood_statistics(fit: Fit) -> Iterator[str]:
    correlation = _brief(squared_correlation(fit))
    if not fit.model.supports("likelihood"):
        return _side_by_side({"Squared Cor.": correlation})
    loglik, parameters = accessors.likelihood(fit)
    bic = -2 * loglik + math.log(fit.nobs) * parameters
    return _side_by_side(
        {"Log-Likelihood": _brief(loglik), "BIC": _brief(bic)},
        {"Adj. Pseudo R2": _brief(pseudo_r2(fit)["apr2"]), "Squared Cor.": correlation},
    )


def _statistics(fit: Fit) -> Iterator[str]:
    result = fit.model.result
    if fits.is_glm(fit):
        yield from _likelihood_statistics(fit)
        return
    weights = result.problem.weights
    rmse = math.sqrt(result.deviance / (fit.nobs if weights is None else weights.sum()))
    adjusted = fit.adj_r2 if result.first_stages else fits.r_squared(fit)[1]
    has_within = result.effect_sizes and result.rank
    opening = f"RMSE: {_brief(rmse)}{' ' * (5 if has_within else 3)}"
    if result.parameters > result.has_constant:
        yield f"{opening}Adj. R2: {_brief(adjusted)}"
    else:
        yield opening.rstrip()
    if has_within:
        yield f"{'Within R2'.rjust(len(opening) + len('Adj. R2'))}: {_brief(result.within_r2)}"
    if result.first_stages:
        yield from _instrument_tests(fit)


def layout(fit: Fit) -> str:
    """With nbreg's notes on the fit at the end."""
    remarks = [f"Note: {note}" for note in notes(fit.model)]
    return "\n".join(
        [*_estimation(fit), *_setting(fit), *_coefficients(fit), *_statistics(fit), *remarks]
    )
