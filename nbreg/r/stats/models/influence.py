"""stats: what leaving out each row would change."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, one_of, r_gives
from nbreg.estimate.distributions import f_above
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.model import statistics
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, grid
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.reports import call_text
from nbreg.report.r_style import aligned, together
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of

_UNUSED = {"hat": 0, "cov.r": 1}  # of a row that `na.exclude` left out. Others are missing


def by_case(fit: Fit, values: np.ndarray, gap: float = np.nan) -> Vector:
    """From one value for each row that counts. A row that `na.exclude` left out gets `gap`."""
    return fits.padded(fit, fits.by_counted_row(fit.model, values), gap)


@function("hatvalues", "cooks.distance")
def influence_measure(context: Context, model: Fit) -> Vector:
    name = {"hatvalues": "leverage", "cooks.distance": "cooks_d"}
    values = statistics.influence(model.model)[name[context.name]]
    is_weighted_fixest = model.model.spec.package == "fixest" and model.model.spec.weights
    if context.name == "hatvalues" and is_weighted_fixest:
        r_gives("leverages divided by the weights. These add up to the number of coefficients.")
    return by_case(model, values, gap=0 if context.name == "hatvalues" else np.nan)


@function("studres", "stdres")
def as_in_mass(context: Context, object_: Fit) -> Vector:
    if fits.is_glm(object_):
        raise NbregError(f"nbreg's `{context.name}` takes a fit of `lm`. Use `rstandard`.")
    if context.name == "studres":
        note_zero_weights(object_.model, "other values")
    return rstudent(object_) if context.name == "studres" else rstandard(object_)


@function("rstandard")
def rstandard(
    model: Fit, *, type_: Literal["sd.1", "predictive", "deviance", "pearson"] | None = None
) -> Vector:
    """A predictive residual is that of a row which the fit has left out."""
    kinds = ("deviance", "pearson") if fits.is_glm(model) else ("sd.1", "predictive")
    kind = one_of("type", type_ or kinds[0], kinds)
    remainder = _remainder(model, np.nan)
    result = model.model.result
    spread = remainder if kind == "predictive" else np.sqrt(result.dispersion * remainder)
    return by_case(model, result.residuals("pearson" if kind == "pearson" else "deviance") / spread)


@function("hat")
def hat(x: np.ndarray, intercept: bool = True) -> np.ndarray:
    """The leverages of a matrix's rows."""
    design = Matrix.of(len(x), x.reshape(len(x), -1).T, intercept)
    return regress(Problem(design, np.zeros(len(x)))).leverage


def _remainder(fit: Fit, at_one: float = np.inf) -> np.ndarray:
    """1 - h. A row of leverage 1 has no residual, and so counts as moving nothing."""
    fit.model.require("leverage", "Leverage, and so influence,")
    leverage = fit.model.result.leverage
    return np.where(leverage < 1, 1 - leverage, at_one)


def sigma_without_each_row(fit: Fit) -> np.ndarray:
    """Leaving out row i takes e²/(1 - h) from the sum of squares."""
    result = fit.model.result
    squares = result.deviance - result.residuals("deviance") ** 2 / _remainder(fit)
    return np.asarray(np.sqrt(squares / (result.df_resid - 1)))


def studentised(fit: Fit) -> np.ndarray:
    result = fit.model.result
    spread = sigma_without_each_row(fit)
    leverage = result.leverage
    deviance, pearson = result.residuals("deviance"), result.residuals("pearson")
    # The fall in deviance when the row is left out, which is e²/(1 - h) for least squares.
    resid = np.sign(deviance) * np.sqrt(deviance**2 + leverage * pearson**2 / (1 - leverage))
    resid[leverage == 1] = np.nan
    return np.asarray(resid / spread if result.estimates_dispersion else resid)


@function("rstudent")
def rstudent(model: Fit) -> Vector:
    return by_case(model, studentised(model))


def _case_measures(context: Context, fit: Fit) -> dict[str, np.ndarray]:
    """For a `glm`, these take its deviance residuals for those of least squares."""
    if not fits.is_glm(fit):
        fit.model.require("least_squares", f"`{context.name}`")
    result = fit.model.result
    leverage = result.leverage
    remainder = _remainder(fit, np.nan)
    sigma = sigma_without_each_row(fit)
    t = result.residuals("deviance") / (sigma * np.sqrt(remainder))
    return {
        "dffit": t * np.sqrt(leverage / remainder),
        "cov.r": (sigma / fit.sigma) ** (2 * result.rank) / remainder,
        "cook.d": statistics.influence(fit.model)["cooks_d"],
        "hat": leverage,
    }


@function("dffits", "covratio")
def dffits(context: Context, model: Fit) -> Vector:
    name = "dffit" if context.name == "dffits" else "cov.r"
    return by_case(model, _case_measures(context, model)[name])


def _moves(context: Context, fit: Fit, scaled: bool) -> Vector:
    """Leaving out row i moves the coefficients by (X'WX)⁻¹ xᵢ √wᵢ eᵢ/(1 - hᵢ)."""
    if not fits.is_glm(fit):
        fit.model.require("least_squares", f"`{context.name}`")
    result = fit.model.result
    roots = 1 if result.working_weights is None else np.sqrt(result.working_weights)
    pulls = roots * result.residuals("deviance") / _remainder(fit)
    changes = result.orthonormal_columns() @ result.bread_root.T * pulls[:, None]
    if scaled:
        changes /= np.outer(sigma_without_each_row(fit), np.sqrt(result.bread.diagonal()))
    columns = fits.listed(fit, complete=False)
    table = by_case(fit, changes[:, columns], gap=0)
    return replace(table, columns=tuple(fits.names_at(fit, columns)))


@function("dfbeta", "dfbetas")
def dfbeta(context: Context, model: Fit) -> Vector:
    return _moves(context, model, scaled=context.name == "dfbetas")


@function("lm.influence", "influence")
def influence(context: Context, model: Fit, do_coef: bool = True) -> RList:
    result = model.model.result
    parts = {
        "hat": by_case(model, statistics.influence(model.model)["leverage"], gap=0),
        **({"coefficients": _moves(context, model, scaled=False)} if do_coef else {}),
        "sigma": by_case(model, sigma_without_each_row(model), gap=model.sigma),
    }
    kinds = {"wt.res": "deviance"}
    if context.name == "influence" and fits.is_glm(model):
        kinds = {"dev.res": "deviance", "pear.res": "pearson"}
    return named_list(parts | {n: by_case(model, result.residuals(k)) for n, k in kinds.items()})


def abbreviated(names: list[str], length: int) -> list[str]:
    """As `abbreviate`: from the end go vowels, then small letters, then any but words' first."""
    short = []
    for name in names:
        for letters in (r"(?<=\S)[aeiou](?!\S)", r"(?<=\S)[aeiou]", r"(?<=\S)[a-z]", r"(?<=\S)\S"):
            for found in reversed(list(re.finditer(letters, name))):
                if len(name.replace(" ", "")) > length:
                    name = name[: found.start()] + name[found.end() :]
        short.append(name.replace(" ", "") if len(name) > length else name)
    clashing = [name for name, own in zip(names, short, strict=True) if short.count(own) > 1]
    if not clashing or length > max(map(len, clashing)):
        return short
    longer = dict(zip(clashing, abbreviated(clashing, length + 1), strict=True))
    return [longer.get(name, own) for name, own in zip(names, short, strict=True)]


@function("influence.measures")
def influence_measures(context: Context, model: Fit) -> RList:
    """`is.inf` has the cut-offs of Belsley, Kuh and Welsch, and the median of F for Cook's D."""
    moves = _moves(context, model, scaled=True)
    cases = _case_measures(context, model)
    rows, k = int((cases["hat"] > 0).sum()), model.model.result.rank
    cases = {name: by_case(model, v, _UNUSED.get(name, np.nan)).values for name, v in cases.items()}
    values = np.column_stack([moves.values, *cases.values()])
    flags = [
        np.abs(moves.values) > 1,
        np.abs(cases["dffit"]) > 3 * np.sqrt(k / (rows - k)),
        np.abs(1 - cases["cov.r"]) > 3 * k / (rows - k),
        [f_above(distance, k, rows - k) < 0.5 for distance in cases["cook.d"]],
        cases["hat"] > 3 * k / rows,
    ]
    terms = [name.replace("(Intercept)", "1_") for name in moves.columns or ()]
    table = replace(moves, columns=(*(f"dfb.{name}" for name in abbreviated(terms, 4)), *cases))
    marks = np.where(np.isnan(values), np.nan, np.column_stack(flags))
    parts = {
        "infmat": replace(table, values=values),
        "is.inf": replace(table, values=marks, kind="logical"),
    }
    return named_list(parts, {"class": ("infl",), "call": call_text(model)})


@method("print", "infl")
def print_measures(x: RList) -> str:
    table = x.get("infmat")
    columns = [[n, *together(v, 3)] for n, v in zip(table.columns, table.values.T, strict=True)]
    columns.append(["inf", *np.where((x.get("is.inf").values == 1).any(axis=1), "*", "")])
    lines = grid(["", *(names_of(table) or ())], columns, Style.width)
    return "\n".join(["Influence measures of", f"\t {x.attributes['call']} :", "", *lines])


@method("summary", "infl", invisible=True)
def influential_rows(context: Context, object_: RList) -> Any:
    flags = object_.get("is.inf").values == 1
    rows = flags.any(axis=1)
    context.write(f"Potentially influential observations of\n\t {object_.attributes['call']} :\n")
    if not rows.any():
        context.write("NONE\n")
        return np.empty(0)
    whole = object_.get("infmat")
    table = Vector(whole.values[rows], names=whole.names[rows], columns=whole.columns)
    texts = np.reshape(aligned(together(table.values.round(2), 7)), table.shape, order="F")
    marked = np.char.add(texts, np.where(flags[rows], "_*", "")).T
    columns = [[name, *words] for name, words in zip(whole.columns, marked, strict=True)]
    lines = grid(["", *(names_of(table) or ())], columns, Style.width, left=True)
    context.write("\n".join(["", *lines, ""]))
    return table
