"""stats: what `coef`, `resid`, `AIC` and their kin take from a fit."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import NORMAL
from nbreg.estimate.families import Binomial
from nbreg.model.fit import Fit
from nbreg.model.profiles import profiled_intervals
from nbreg.present.display import errors_label
from nbreg.present.summary import Summary
from nbreg.r.packages.fixest import chosen_rows, chosen_vcov, with_agg, with_vcov
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.fits import is_glm, is_stats_glm
from nbreg.r.tables import results
from nbreg.runtime import subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, shortcut
from nbreg.runtime.objects import described
from nbreg.runtime.session import Session
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import labels

ResidualKind = Literal["response", "working", "pearson", "deviance"]


@function("coef", "coefficients")
def coef(
    context: Context,
    object_: object,
    complete: bool = True,
    *,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    agg: Value | None = None,
) -> Any:
    """`keep`, `drop` and `agg` are fixest's. R's other packages pass over them."""
    if agg is not None and isinstance(object_, Fit | Summary):
        object_ = with_agg(object_ if isinstance(object_, Fit) else Fit(object_.model), agg)
    if keep or drop:
        if (
            not isinstance(object_, Fit | Summary)
            or object_.model.spec.convention.summary_has_matrix
        ):
            raise NbregError('`keep` and `drop` are for a fit of `feols`. Write `coef(m)["x"]`.')
        found = coef(context, object_, complete)
        return chosen_rows(context, found, keep, drop)
    if isinstance(object_, Summary) and not object_.model.spec.convention.summary_has_matrix:
        object_ = getattr(object_, "fit", None) or Fit(object_.model)
    if isinstance(object_, Fit):
        return fits.by_term(object_, object_.model.coef, complete)
    if isinstance(object_, Vector):  # the table of `coeftest`
        if "coeftest" not in object_.attributes.get("class", ()):
            raise NbregError(f"`{context.name}` takes a fit, and this is {described(object_)}.")
        return Vector(object_.values[:, 0], names=object_.names)
    return context.call("$", object_, "coefficients")


@shortcut("coef", "coefficients")
def _quick_coef(session: Session, object_: object) -> Vector | None:
    return fits.by_term(object_, object_.model.coef) if type(object_) is Fit else None


@function("fitted", "fitted.values")
def fitted(object_: Fit) -> Vector:
    return fits.by_row(object_, fits.in_r(object_).r_fitted())


def note_lost_responses(fit: Fit) -> None:
    model = fit.model
    weights = model.sample.weights
    if weights is None or not isinstance(model.spec.family, Binomial):
        return
    if model.y[weights == 0].any():
        r_gives(
            "a binomial row of weight zero the response 0, also in its residual. Here it keeps"
            " its own."
        )


@function("resid", "residuals")
def residuals(object_: Fit, type_: ResidualKind | None = None) -> Vector:
    kind = type_ or ("deviance" if is_stats_glm(object_) else "response")
    if kind in ("response", "working"):
        note_lost_responses(object_)
    if kind == "response":
        return fits.by_row(object_, fits.in_r(object_).r_residuals())
    return fits.by_row(object_, object_.model.residuals(kind))


@function("weighted.residuals")
def weighted_residuals(obj: Fit) -> Vector:
    """Without the rows of weight zero."""
    if "lm" not in fits.convention(obj).classes:
        raise NbregError("`weighted.residuals` takes a fit of `lm` or `glm`. Use `resid`.")
    return fits.padded(obj, fits.by_counted_row(obj.model, obj.model.result.residuals("deviance")))


@method("resid", Summary)
@method("residuals", Summary)
def summary_residuals(context: Context, object_: Summary) -> Any:
    return context.call("$", object_, "residuals")


@function("vcov")
def vcov(
    object_: Fit,
    complete: bool = True,
    *,
    vcov: Promise | None = None,
    cluster: Promise | None = None,
) -> Vector:
    if object_.model.spec.package == "fixest":  # which gives that of `sunab`'s cells
        object_ = with_agg(object_, "none")
    fit = with_vcov(object_, chosen_vcov(object_.model.spec.formula, vcov, None, cluster))
    return fits.square(fit, fit.model.covariance.matrix, complete)


@method("vcov", Summary)
def summary_vcov(object_: Summary, complete: bool = True) -> Vector:
    return vcov(getattr(object_, "fit", None) or Fit(object_.model), complete)


@function("weights")
def weights(object_: Fit, type_: Literal["prior", "working"] = "prior") -> Vector | None:
    """NULL for a linear fit without weights, as in R."""
    model = object_.model
    if type_ == "working" and is_glm(object_):
        working = np.zeros(len(model.sample))
        counted = slice(None) if model.sample.counted is None else model.sample.counted
        working[counted] = model.result.working_weights
        return fits.by_row(object_, working)
    if model.sample.weights is None:
        return fits.by_row(object_, np.ones(len(model.sample))) if is_stats_glm(object_) else None
    if not fits.convention(object_).lists_zero_weights:  # fixest lists every row here alone
        everywhere = np.full(len(model.sample.frame), np.nan)
        everywhere[model.sample.rows] = model.sample.weights
        everywhere[everywhere == 0] = np.nan
        return fits.at_rows(model.sample.frame, slice(None), everywhere)
    return fits.by_row(object_, model.sample.weights)


@function("nobs")
def nobs(object_: Fit) -> int:
    return object_.nobs


@function("df.residual")
def df_residual(object_: Fit) -> int:
    return object_.df_resid


@function("deviance")
def deviance(object_: Fit) -> float:
    return object_.model.result.deviance


@function("sigma")
def sigma(object_: Fit) -> float:
    if fits.is_glm(object_) and not is_stats_glm(object_):
        return math.sqrt(object_.model.result.deviance / object_.df_resid)
    return math.sqrt(object_.model.result.dispersion)


@method("class", Fit)
def class_of_fit(x: Fit) -> list[str]:
    return list(fits.convention(x).classes)


def likelihood(fit: Fit) -> tuple[float, int]:
    """The log-likelihood and its number of parameters."""
    model = fit.model
    if model.spec.family and model.spec.family.quasi:
        return math.nan, model.result.parameters + 1
    model.require("likelihood", "The likelihood")
    if is_stats_glm(fit) and model.result.estimates_dispersion:
        note_zero_weights(model, "an infinite log-likelihood and AIC")
    if model.spec.package == "fixest" and not is_glm(fit) and model.sample.weights is not None:
        r_gives("a likelihood that ignores the weights. This one has them, as that of `lm` does.")
    if model.spec.package == "fixest" and is_glm(fit) and model.result.estimates_dispersion:
        r_gives("a Gaussian `feglm` a log-likelihood that is 1 too low. This is that of `feols`.")
    counts_variance = model.result.estimates_dispersion and fits.convention(fit).counts_variance
    return fit.loglik, model.result.parameters + (1 if counts_variance else 0)


def bic_penalty(fit: Fit) -> float:
    if is_stats_glm(fit):
        note_zero_weights(fit.model, "a larger BIC")
    return math.log(fit.nobs)


@function("logLik")
def log_likelihood(object_: Fit) -> Vector:
    return likelihood_value(*likelihood(object_))


def likelihood_value(value: float, df: int) -> Vector:
    return Vector(
        np.array([value]), attributes={"class": ("logLik",), "df": Vector(np.array([df]))}
    )


@method("print", "logLik")
def print_log_likelihood(x: Vector) -> str:
    return f"'log Lik.' {' '.join(format_numbers(x.values, 7))} (df={x.attributes['df'].values[0]})"


@function("AIC", "BIC")
def information_criterion(context: Context, *models: Promise, k: float = 2) -> Any:
    found = [each.value for each in models]
    if not found or not all(isinstance(fit, Fit) for fit in found):
        raise NbregError(f"`{context.name}` takes one or more fits.")
    logliks, df = np.array([likelihood(fit) for fit in found]).T
    penalty = k if context.name == "AIC" else np.array([*map(bic_penalty, found)])
    criteria = Vector(-2 * logliks + penalty * df)
    if len(found) == 1:
        return criteria
    if len({fit.nobs for fit in found}) > 1:
        context.note("The models have different numbers of rows, so these can't be compared.")
    return RFrame.of({"df": Vector(df), context.name: criteria}, labels([m.text for m in models]))


def chosen_intervals(
    fit: Fit, limits: np.ndarray, parm: Value | None, level: float, note: str, complete: bool = True
) -> Vector:
    """`limits` has a row for each of the design's columns."""
    columns = fits.listed(fit, complete)
    columns = columns[subscripts.positions(parm, len(columns), fits.names_at(fit, columns))]
    return results.intervals(fits.names_at(fit, columns), limits[columns], level, note)


def errors_note(fit: Fit) -> str:
    return f"Standard errors: {errors_label(fit.model)}."


@function("confint")
def confint(
    object_: Fit,
    parm: Value | None = None,
    level: float | None = None,
    *,
    vcov: Promise | None = None,
    cluster: Promise | None = None,
) -> Vector:
    """Profiled for a `glm`, unless it was given other standard errors."""
    level = fits.in_r(object_).usual_level if level is None else level
    if vcov or cluster:
        if object_.model.spec.package != "fixest":  # R would pass over them
            raise NbregError("For other standard errors, write `coefci(m, vcov. = ...)`.")
        object_ = with_vcov(object_, chosen_vcov(object_.model.spec.formula, vcov, None, cluster))
    if fits.convention(object_).normal_intervals:
        return normal_intervals(object_, parm, level)
    if is_stats_glm(object_) and object_.model.spec.vcov.kind == "iid":
        limits = profiled_intervals(object_.model, level)
        return chosen_intervals(object_, limits, parm, level, "From the profile likelihood.")
    limits = fits.tidy_lines(object_, level)[4:].T
    return chosen_intervals(object_, limits, parm, level, errors_note(object_))


@function("confint.default")
def normal_intervals(object_: Fit, parm: Value | None = None, level: float = 0.95) -> Vector:
    limits = NORMAL.tidy(object_.model.coef, object_.model.se, level)[4:].T
    note = f"On the normal distribution. {errors_note(object_)}"
    return chosen_intervals(object_, limits, parm, level, note)
