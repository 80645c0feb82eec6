"""R's verbs for a fitted model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, one_of
from nbreg.inference import variance_tables
from nbreg.language.calls import Functions
from nbreg.language.evaluator import CallSite
from nbreg.language.syntax import Node
from nbreg.language.values import one_number, one_word
from nbreg.magics import indexing
from nbreg.magics.members import member
from nbreg.magics.models import fixest_vcov, with_vcov, without_tilde
from nbreg.magics.objects import to_python, to_value
from nbreg.magics.script import Script
from nbreg.model.fit import Fit, model_of
from nbreg.model.summary import Summary

STATS = Functions()


def as_fit(thing: object) -> Fit:
    return Fit(model_of(to_python(thing)))


def word(given: object, name: str, choices: list[str]) -> str:
    """The first choice is the default, and as in R the start of one will do."""
    typed = choices[0] if given is None else one_word(to_value(given, name), name)
    started = [choice for choice in choices if choice.startswith(typed)]
    return one_of(name, started[0] if len(started) == 1 else typed, choices)


def _level(level: object) -> float:
    return 0.95 if level is None else one_number(to_value(level, "level"), "level")


def _influence(name: str) -> Callable[[Fit], object]:
    return lambda fit: fit.augment()[name][fit.weights.to_numpy() > 0]


_ACCESSORS: dict[tuple[str, ...], Callable[[Fit], object]] = {
    ("fitted", "fitted.values"): lambda fit: fit.fitted,
    ("resid", "residuals"): lambda fit: fit.resid,
    ("vcov",): lambda fit: fit.vcov,
    ("weights",): lambda fit: fit.weights,
    ("model.matrix",): lambda fit: fit.X,
    ("nobs",): lambda fit: fit.nobs,
    ("df.residual",): lambda fit: fit.df_resid,
    ("sigma",): lambda fit: fit.sigma,
    ("deviance",): lambda fit: fit.model.regression.rss,
    ("logLik",): lambda fit: fit.loglik,
    ("hatvalues",): _influence("leverage"),
    ("cooks.distance",): _influence("cooks_d"),
    ("rstandard",): _influence("std_resid"),
    ("tidy",): Fit.tidy,
    ("glance",): Fit.glance,
    ("augment",): Fit.augment,
}


def _add_accessor(names: tuple[str, ...], read: Callable[[Fit], object]) -> None:
    @STATS.add(*names, values_only=False)
    def accessor(object_: object) -> object:
        return read(as_fit(object_))


for _entry in _ACCESSORS.items():
    _add_accessor(*_entry)


@STATS.add("coef", "coefficients", values_only=False)
def coef(object_: object) -> object:
    return member(object_ if isinstance(object_, Summary) else as_fit(object_), "coefficients")


@STATS.add("AIC", "BIC", values_only=False)
def information_criterion(site: CallSite, *fits: object) -> object:
    name = site.call.function[-3:]
    rows = [
        (fit.model.regression.parameters + 1, getattr(fit, name.lower()))
        for fit in map(as_fit, fits or [None])
    ]
    return (
        pd.DataFrame(rows, [a.text for a in site.call.arguments], ["df", name])
        if rows[1:]
        else rows[0][1]
    )


@STATS.add("summary", quoted=["vcov", "cluster"], values_only=False)
def summary(
    site: CallSite, object_: object, *, vcov: Node | None = None, cluster: Node | None = None
) -> Summary:
    if not isinstance(object_, Fit):
        raise NbregError(
            "nbreg's `summary` takes a fit. For data, use `.describe()` in a Python cell."
        )
    chosen = fixest_vcov(object_.model.spec.formula, vcov, cluster)
    return (object_ if chosen is None else with_vcov(Script.at(site), object_, chosen)).summary()


@STATS.add("confint", values_only=False)
def confint(object_: object, parm: object = None, level: object = None) -> pd.DataFrame:
    table = as_fit(object_).confint(_level(level))
    return table.iloc[
        indexing.positions(None if parm is None else to_value(parm, "parm"), table.index)
    ]


@STATS.add("predict", quoted=["weights"], values_only=False)
def predict(
    site: CallSite,
    object_: object,
    newdata: object = None,
    *,
    interval: object = None,
    level: object = None,
    weights: Node | None = None,
) -> Any:
    script, fit, weights = Script.at(site), as_fit(object_), without_tilde(weights)
    frame = None if newdata is None else Frame.of(to_python(newdata))
    kind, given = word(interval, "interval", ["none", "confidence", "prediction"]), None
    if weights is not None:
        given = to_python(
            script.seeing(fit.model.sample.frame if frame is None else frame).value(weights)
        )
    return fit.predict(frame, kind, _level(level), given)


@STATS.add("anova", values_only=False)
def anova(*fits: object, test: object = None) -> pd.DataFrame:
    word(test, "test", ["F"])
    table = variance_tables.anova(*map(as_fit, fits))
    # In R's order, since scripts pick columns by number.
    return table[["df_resid", "rss", "df", "sum_sq", "statistic", "p"]] if fits[1:] else table
