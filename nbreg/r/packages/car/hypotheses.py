"""car: linear hypotheses, the delta method, and variance inflation."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import NORMAL, chi_squared_above, f_above
from nbreg.inference import diagnostics, hypotheses, restrictions
from nbreg.language.syntax import Call, String, number_text
from nbreg.model.conventions import OWN
from nbreg.model.fit import Fit
from nbreg.model.testing import Test
from nbreg.r.packages.sandwich.robust import heteroskedastic
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.covariances import with_covariance, with_matrix
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.members import TabledTest
from nbreg.r.tables import results
from nbreg.runtime import subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix, to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Factor, Value, Vector, scalar, text
from nbreg.runtime.vectors import labels

_WHITE = ("hc3", "hc0", "hc1", "hc2", "hc4")


def adjusted(fit: Fit, vcov: Promise | None, white_adjust: Value | None) -> Fit:
    word = None if white_adjust is None else to_python(white_adjust)
    if word is None or word is False:
        return with_covariance(fit, vcov)
    if vcov is not None:
        raise NbregError("`vcov.` and `white.adjust` both choose the standard errors. Keep one.")
    word = "hc3" if word is True else word
    if not isinstance(word, str) or word not in _WHITE:
        raise NbregError('`white.adjust` takes TRUE, or one of "hc0" to "hc4".')
    note_zero_weights(fit.model, "other robust standard errors")
    if fits.is_glm(fit) or "lm" not in fits.convention(fit).classes:
        r_gives("no effect to `white.adjust`, except for `lm`. Here it is used.")
    return with_matrix(fit, heteroskedastic(fit, word.upper()), String(word))


def _as_equations(fit: Fit, weights: np.ndarray, times: str = "*") -> list[str]:
    """The left sides that the rows of a hypothesis matrix stand for."""
    rows = np.atleast_2d(weights)
    names = fits.names_at(fit, fits.listed(fit, complete=False))
    if rows.shape[1] != len(names) or not np.isfinite(rows).all():
        raise NbregError(
            f"The hypothesis matrix needs {len(names)} columns of numbers, one per coefficient."
        )

    def summand(weight: float, name: str) -> str:
        factor = "" if abs(weight) == 1 else f"{number_text(abs(weight))}{times}"
        return f"{'-' if weight < 0 else '+'} {factor}{name}"

    sums = (
        " ".join(summand(*pair) for pair in zip(row, names, strict=True) if pair[0])
        for row in rows.tolist()
    )
    return [each.removeprefix("+ ") or "0" for each in sums]


def _restrictions(fit: Fit, given: Value, rhs: np.ndarray | None) -> list[str]:
    is_words = isinstance(given, Factor)
    sides = list(given.labels()) if isinstance(given, Factor) else _as_equations(fit, given.floats)
    if rhs is None:
        return sides
    if rhs.size not in (1, len(sides)) or (is_words and any("=" in side for side in sides)):
        raise NbregError("`rhs` needs one number for each restriction, none of which has an `=`.")
    targets = np.resize(rhs, len(sides)).tolist()
    return [f"{side} = {number_text(target)}" for side, target in zip(sides, targets, strict=True)]


def wald_outcome(chi_squared: float, df: int, df_resid: float, test: str) -> tuple[float, float]:
    """The statistic and its p-value, as "F" or as "Chisq"."""
    if test == "F":
        return chi_squared / df, f_above(chi_squared / df, df, int(df_resid))
    return chi_squared, chi_squared_above(chi_squared, df)


def denominator_df(fit: Fit) -> int:
    reference = fit.model.reference
    return fit.df_resid if reference.is_normal else int(reference.df)


def _two_models(fit: Fit, df: int, test: str, statistic: float, p: float) -> RFrame:
    """car's table: the restricted model, and then the fit with the test."""
    columns: dict[str, list[float]] = {"Res.Df": [fit.df_resid + df, fit.df_resid]}
    if fits.is_lm(fit) and fit.model.spec.vcov.kind == "iid":
        result = fit.model.result
        loss = statistic * (df if test == "F" else 1) * result.dispersion
        columns["RSS"] = [result.deviance + loss, result.deviance]
        columns |= {"Df": [np.nan, df], "Sum of Sq": [np.nan, loss]}
    else:
        columns["Df"] = [np.nan, df]
    columns |= {test: [np.nan, statistic], f"Pr(>{test})": [np.nan, p]}
    return results.analysis(columns, "Linear hypothesis")


def _estimates(fit: Fit, asked: list[str]) -> RFrame:
    """As broom lists the restrictions. An estimate is the distance from the null value."""
    found = restrictions.read(asked, fit.model)
    contrasts = np.array([each.gradient for each in found])
    terms = _as_equations(fit, contrasts[:, fits.listed(fit, complete=False)], times=" ")
    columns: dict[str, Value] = {
        "term": text(terms),
        "null.value": Vector(np.array([each.target + 0.0 for each in found])),
        "estimate": Vector(np.array([each.estimate - each.target for each in found])),
        "std.error": Vector(fit.model.covariance.standard_errors(contrasts)),
    }
    return RFrame.of(columns)


@function("linearHypothesis", "lht", ignore=("verbose", "singular.ok"))
def linear_hypothesis(
    context: Context,
    model: Fit,
    hypothesis_matrix: Value,
    rhs: np.ndarray | None = None,
    test: Literal["F", "Chisq"] | None = None,
    vcov_: Promise | None = None,
    white_adjust: Value | None = None,
    *,
    type_: Promise | None = None,
) -> Test:
    """F for `lm`, and otherwise χ², as in car."""
    if type_ is not None:
        context.note(
            f"As in R, `type` has no effect in `{context.name}`. To choose the covariance, write"
            f" `vcov. = vcovHC(m, type = {type_.text})`."
        )
    fit = adjusted(model, vcov_, white_adjust)
    test = test or fits.convention(fit).hypothesis_test
    asked = [fits.in_own_names(fit, each) for each in _restrictions(fit, hypothesis_matrix, rhs)]
    own = hypotheses.wald(fit.model, asked)
    df = int(np.ravel(own.df or 0)[0])
    chi_squared = own.statistic * df if own.symbol == "F" else own.statistic
    statistic, p = wald_outcome(chi_squared, df, denominator_df(fit), test)
    if test == "F" and denominator_df(fit) != fit.df_resid and fit.model.spec.package != OWN:
        r_gives(f"F {fit.df_resid:,} degrees of freedom. Here it has those of the clusters.")

    return TabledTest(
        claim=own.claim,
        symbol="F" if test == "F" else "χ²",
        statistic=statistic,
        df=(df, denominator_df(fit)) if test == "F" else df,
        p=p,
        note=own.note,
        estimate=own.estimate,
        se=own.se,
        t=own.t,
        frame=_two_models(fit, df, test, statistic, p),
        estimates=partial(_estimates, fit, asked),
    )


@function("matchCoefs")
def match_coefs(context: Context, model: Fit, pattern: str) -> Any:
    names = fits.names_at(model, fits.listed(model)).tolist()
    return context.call("grep", pattern, names, value=True)


@function("deltaMethod")
def delta_method(
    object_: Fit,
    g_: str,
    vcov_: Promise | None = None,
    *,
    level: float = 0.95,
    func: str | None = None,
    rhs: float | None = None,
    parameterNames: list[str] | None = None,
) -> RFrame:
    fit = with_covariance(object_, vcov_)
    expression = g_
    if parameterNames is not None:
        names = fits.names_at(fit, fits.listed(fit))
        if len(parameterNames) != len(names):
            raise NbregError(f"`parameterNames` needs {len(names)} names, one per coefficient.")
        meant = dict(zip(parameterNames, names, strict=True))
        expression = re.sub(r"[\w.]+", lambda word: meant.get(word[0], word[0]), g_)
    found = restrictions.read([fits.in_own_names(fit, expression)], fit.model)
    if len(found) != 1:
        raise NbregError("`deltaMethod` takes one expression in the coefficients.")
    estimate = np.array([found[0].estimate - found[0].target])
    se = fit.model.covariance.standard_errors(found[0].gradient[None])
    lines = NORMAL.tidy(estimate, se, level)
    lines[2:4] = NORMAL.tidy(estimate - (rhs or 0), se)[2:4]
    columns = dict(
        zip(["Estimate", "SE", *results.limit_names(level)], lines[[0, 1, 4, 5]], strict=True)
    )
    if rhs is not None:
        columns |= {"Hypothesis": np.array([rhs]), "z value": lines[2], "Pr(>|z|)": lines[3]}
    label = func or re.sub(r" *([/^]) *", r"\1", g_)  # as R prints it
    table = replace(
        results.estimates_table([label], lines, "z", level),
        title="Delta method",
        notes=[f"z tests that it is {rhs or 0:g}. {accessors.errors_note(fit)}"],
    )
    frame = RFrame.of({name: Vector(values) for name, values in columns.items()}, labels([label]))
    return frame.with_attributes(display=table)


def _by_column(context: Context, regressors: object) -> Any:
    """1/(1 − R²) of each column on the others is the diagonal of the inverse correlation matrix."""
    return context.call("diag", context.call("solve", context.call("cor", regressors)))


@function("vif")
def vif(context: Context, mod: Fit | RFrame | Vector) -> Any:
    """car's has a row for each term, and faraway's a value for each column."""
    loaded = [name for name in context.packages if name in ("faraway", "car", "AER", "alr4")]
    written = context.node.function if isinstance(context.node, Call) else ""
    is_faraways = written == "faraway::vif" or ("::" not in written and loaded[-1:] == ["faraway"])
    if not isinstance(mod, Fit):
        return _by_column(context, mod)
    if is_faraways and (fits.is_glm(mod) or mod.model.sample.weights is not None):
        r_gives("other numbers, since faraway's `vif` overlooks a fit's weights. These are car's.")
    elif is_faraways and mod.model.design.intercept:
        everything = context.call("model.matrix", mod)
        return _by_column(context, subscripts.of_value(everything, [None, scalar(-1)], drop=False))
    found = diagnostics.vif(mod)
    df = np.array([term.width for term in mod.model.design.terms])
    if (df == 1).all():
        return Vector(found.to_numpy(), names=labels(found.index.tolist()))
    values = np.column_stack([found, df, found ** (0.5 / df)])
    return matrix(values, found.index, ["GVIF", "Df", "GVIF^(1/(2*Df))"])


def wald_statistic(fit: Fit, columns: np.ndarray) -> float:
    """χ² for the chosen coefficients being zero."""
    if not columns.any():
        return 0.0
    contrasts = np.eye(len(columns))[columns]
    statistic = fit.model.covariance.f_statistic(contrasts, fit.model.result.coef[columns])
    return float(statistic * columns.sum())
