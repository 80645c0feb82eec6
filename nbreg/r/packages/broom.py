"""broom: a fit or a test as a data frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import r_gives
from nbreg.estimate.distributions import Reference
from nbreg.model import statistics
from nbreg.model.fit import Fit
from nbreg.model.testing import Test
from nbreg.r.packages.dplyr.grouped import as_tibble, with_groups, without_row_names
from nbreg.r.packages.fixest_r2 import pseudo_r2
from nbreg.r.stats.htest.groups import LEVENE_ROWS
from nbreg.r.stats.models import accessors, fits
from nbreg.r.stats.models.designs import fitted_frame
from nbreg.r.stats.models.influence import by_case, sigma_without_each_row
from nbreg.r.stats.models.members import TabledTest
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, from_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector, text
from nbreg.runtime.vectors import stripped

ESTIMATES = ("estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high")
_OF_FIXEST = (
    *("r.squared", "adj.r.squared", "within.r.squared", "pseudo.r.squared"),
    *("sigma", "nobs", "AIC", "BIC", "logLik"),
)
_ANALYSIS = {
    "Df": "df",
    "#Df": "X.Df",
    "Sum Sq": "sumsq",
    "Mean Sq": "meansq",
    "Sum of Sq": "sumsq",
    "RSS": "rss",
    **dict.fromkeys(["F value", "F", "Chisq", "LR Chisq"], "statistic"),
    **dict.fromkeys(["Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"], "p.value"),
    **dict.fromkeys(["Res.Df", "Resid. Df"], "df.residual"),
    "Deviance": "deviance",
    "Resid. Dev": "residual.deviance",
}


def frame_of(columns: Mapping[str, Any]) -> RFrame:
    values = {name: stripped(as_atomic(from_python(each))) for name, each in columns.items()}
    return as_tibble(RFrame.of(values))


def tidy_table(names: Any, lines: np.ndarray, conf_int: bool = False) -> RFrame:
    """`lines` are in the order of `ESTIMATES`, and may stop early."""
    shown = ESTIMATES if conf_int else ESTIMATES[:4]
    return frame_of({"term": text(list(names)), **dict(zip(shown, lines, strict=False))})


@function("tidy")
def tidy(
    x: Fit, conf_int: bool | None = None, conf_level: float = 0.95, exponentiate: bool = False
) -> RFrame:
    columns = fits.listed(x)
    lines = fits.tidy_lines(x, conf_level)[:, columns]
    is_estimatr = fits.convention(x).tidies_intervals  # and its table is no tibble
    conf_int = is_estimatr if conf_int is None else conf_int
    if conf_int:
        lines[4:] = accessors.confint(x, level=conf_level).values.T
    if exponentiate:
        lines[[0, 4, 5]] = np.exp(lines[[0, 4, 5]])
    table = tidy_table(fits.names_at(x, columns), lines, conf_int)
    return table.with_attributes(**{"class": None}) if is_estimatr else table


@method("tidy", "coeftest")
def tidy_coeftest(x: Vector, conf_int: bool = False, conf_level: float = 0.95) -> RFrame:
    reference = Reference(float(x.attributes["df"].values[0]))
    return tidy_table(x.names, reference.tidy(x.values[:, 0], x.values[:, 1], conf_level), conf_int)


@method("tidy", "anova")
def tidy_analysis(x: RFrame) -> RFrame:
    columns = {_ANALYSIS.get(name, name): values for name, values in x.items()}
    if list(x.row_names) == LEVENE_ROWS:
        test = {name: columns[name].data[:1] for name in ("statistic", "p.value", "df")}
        return frame_of(test | {"df.residual": columns["df"].data[1:]})
    terms = x.attributes.get("models", ())
    terms = terms if len(terms) == len(x) else map(str, x.row_names)
    return frame_of({"term": text(terms), **columns})


@method("glance", Test)
def glance_test(context: Context, x: Test) -> Any:
    if not isinstance(x, TabledTest) or x.frame is None:
        return tidy_test(context, x)
    fit = x.frame.take(np.array([1]))
    names = {"RSS": "deviance", "Res.Df": "df.residual"}
    return frame_of({name: fit.column(own) for own, name in names.items() if own in fit})


@method("tidy", Test)
def tidy_test(context: Context, x: Test) -> Any:
    if isinstance(x, TabledTest) and x.frame is not None and x.estimates is not None:
        estimates = x.estimates()
        test = tidy_analysis(x.frame.take(np.ones(len(estimates), dtype=int)))
        names = dict.fromkeys(["statistic", "p.value", *test.names[1:]])
        return estimates.beside(test.select(names))
    parts: RList = context.session.library.as_r(x)
    return context.call("tidy", replace(parts, attributes={"class": ("htest",)}))


@function("glance")
def glance(x: Fit) -> RFrame:
    result = x.model.result
    columns: dict[str, Any]
    if fits.is_glm(x):
        columns = {"null.deviance": x.null_deviance, "df.null": x.nobs - int(result.has_constant)}
        if not fits.is_stats_glm(x):
            columns |= dict.fromkeys(["r.squared", "adj.r.squared", "sigma"], np.nan)
    else:
        test = x.f_test
        slopes = int(np.ravel(test.df or 0)[0])
        columns = dict(zip(["r.squared", "adj.r.squared"], fits.r_squared(x), strict=True))
        columns |= {"sigma": accessors.sigma(x), "statistic": test.statistic, "p.value": test.p}
        columns["df"] = slopes or np.nan
    if x.model.supports("likelihood") or fits.is_glm(x):
        loglik, parameters = accessors.likelihood(x)
        columns["logLik"] = loglik
        columns["AIC"] = -2 * loglik + 2 * parameters
        columns["BIC"] = -2 * loglik + accessors.bic_penalty(x) * parameters
    if fits.convention(x).glances_within:
        pseudo = pseudo_r2(x)["pr2"] if fits.is_glm(x) else np.nan
        columns |= {"within.r.squared": fits.in_r(x).r_within_r2(), "pseudo.r.squared": pseudo}
        columns["nobs"] = x.nobs
        return frame_of({name: columns[name] for name in _OF_FIXEST if name in columns})
    return frame_of(
        columns | {"deviance": result.deviance, "df.residual": x.df_resid, "nobs": x.nobs}
    )


def _influence(fit: Fit) -> dict[str, Vector]:
    found = statistics.influence(fit.model)
    if fit.model.sample.counted is not None:
        r_gives("0 for `.hat`, `.sigma` and `.cooksd` in rows of weight zero. Here they are NA.")
    return {
        ".hat": by_case(fit, found["leverage"], gap=0),
        ".sigma": by_case(fit, sigma_without_each_row(fit), gap=fit.sigma),
        ".cooksd": by_case(fit, found["cooks_d"]),
        ".std.resid": by_case(fit, found["std_resid"]),
    }


@function("augment", spelt=["se_fit"])
def augment(
    context: Context,
    x: Fit,
    data: RFrame | None = None,
    newdata: Promise | None = None,
    *,
    se_fit: bool = False,
    interval: str = "none",
    type_predict: str = "link",
) -> RFrame:
    frame = fitted_frame(x) if data is None else data
    options: dict[str, Any] = {"type": type_predict, "interval": interval, "se.fit": se_fit}
    if newdata is not None and newdata.value is not None:
        frame = context.call("as.data.frame", newdata.renamed(None))
        options["newdata"] = newdata
    predicted = context.call("predict", x, **options)
    centre = predicted.get("fit") if se_fit else predicted
    parts = zip([".fitted", ".lower", ".upper"], np.atleast_2d(centre.values.T), strict=False)
    columns = {
        name: Vector(values, index=centre.index, origin=centre.origin) for name, values in parts
    }
    if se_fit:
        columns[".se.fit"] = predicted.get("se.fit")
    response = x.model.spec.formula.response
    if newdata is None:
        columns[".resid"] = accessors.residuals(x)
        columns |= _influence(x) if x.model.supports("leverage") else {}
    elif not fits.is_glm(x) and all(name in frame for name in response.names):
        observed = context.evaluate(response, context.within(frame))
        columns[".resid"] = context.call("-", observed, columns[".fitted"])
    for name, column in columns.items():
        frame = frame.with_column(name, column)
    if frame.has_row_names and not any(frame.index.names):
        frame = RFrame.of({".rownames": text(map(str, frame.row_names))}).beside(frame)
    return without_row_names(with_groups(frame, ()))
