"""faraway: `sumary`, a short `summary`, and the logit with its inverse."""

from __future__ import annotations

from nbreg.errors import NbregError
from nbreg.model.fit import Fit
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.reports import report
from nbreg.report.r_style import coefficient_matrix
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector


@function("sumary", invisible=True)
def short_summary(context: Context, object_: Fit) -> object:
    fit, result = object_, object_.model.result
    if "lm" not in fits.convention(fit).classes:
        raise NbregError("`sumary` takes a fit of `lm` or `glm`. Use `summary`.")
    columns = fits.listed(fit, complete=False)
    estimate, se, t, p = fits.tidy_lines(fit)[:4, columns]
    names = fits.names_at(fit, columns).tolist()
    table = coefficient_matrix(names, estimate, se, t, p, fit.model.reference.symbol, 5, False)
    closing = [
        f"n = {fit.nobs}, p = {result.rank}, Residual SE = {fit.sigma:.5f},"
        f" R-Squared = {round(fit.r2, 2):g}"
    ]
    if fits.is_glm(fit):
        closing = [
            *[f"Dispersion parameter = {fit.dispersion:.5f}"] * result.estimates_dispersion,
            f"n = {fit.nobs} p = {result.rank}",
            f"Deviance = {fit.deviance:.5f} Null Deviance = {fit.null_deviance:.5f}"
            f" (Difference = {fit.null_deviance - fit.deviance:.5f})",
        ]
    context.write(report(fit, table, closing) + "\n")
    return context.call("summary", fit)


@function("ilogit", "inv.logit", "invlogit", rows="elementwise")
def inverse_logit(context: Context, x: Vector) -> object:
    return context.call("plogis", x)


@function("logit", rows="elementwise")
def logit(context: Context, p: Vector) -> object:
    if ((p.floats <= 0) | (p.floats >= 1)).any():
        raise NbregError(
            "At 0, at 1 and beyond, R's packages differ on `logit`. Write `qlogis(p)`, with shares."
        )
    return context.call("qlogis", p)
