"""fixest's `wald`, `aggregate`, `iplot` and `coefplot`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.inference.patterns import all_zero, contrasts
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.testing import Test
from nbreg.plots import events
from nbreg.plots.coefficients import coefficient_scene
from nbreg.present.summary import Summary
from nbreg.r.graphics.device import show_scenes
from nbreg.r.packages.fixest import chosen_rows, chosen_vcov, is_staggered, with_agg, with_vcov
from nbreg.r.stats.models import fits
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import labels, names_of

_LOOKS = (
    "style", "dict", "pch", "col", "cex", "lty", "lwd", "xlim", "ylim", "sep", "grid", "grid.par",
    "zero", "zero.par", "pt.pch", "pt.bg", "pt.cex", "pt.col", "pt.lwd", "pt.join", "pt.join.par",
    "ci.col", "ci.lwd", "ci.lty", "ci.width", "ci.join", "ci.join.par", "ci.fill", "ci.fill.par",
    "ref.line", "ref.line.par", "lab.cex", "lab.fit", "bg", "horiz", "value.lab", "xlim.add",
    "ylim.add",
)  # fmt: skip


def _fit(thing: object, vcov: Promise | None, se: Promise | None, cluster: Promise | None) -> Fit:
    if not isinstance(thing, Fit | Summary):
        raise NbregError("A fit is needed here. Make one with `feols`.")
    fit = thing if isinstance(thing, Fit) else Fit(thing.model)
    return with_vcov(fit, chosen_vcov(fit.model.spec.formula, vcov, se, cluster))


def _picked(
    context: Context, names: list[str], keep: list[str] | None, drop: list[str] | None
) -> list[int]:
    places = Vector(np.arange(len(names)), names=labels(names))
    return list(chosen_rows(context, places, keep, drop).values)


@function("wald", invisible=True)
def wald(
    context: Context,
    x: Fit | Summary,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    print_: bool = True,
    vcov: Promise | None = None,
    se: Promise | None = None,
    cluster: Promise | None = None,
) -> Any:
    """Always an F test, even for a logit."""
    fit = _fit(x, vcov, se, cluster)
    model = fit.model
    in_r = dict(zip(model.design.names, fits.r_names(fit), strict=True))
    weights = {in_r.get(name, name): each for name, each in contrasts(model).items()}
    names = [list(weights)[at] for at in _picked(context, list(weights), keep, drop)]
    if not names:
        context.note("The patterns leave no coefficient to test, so the result is NA.")
        return np.nan
    statistic, test = all_zero(model, {name: weights[name] for name in names})
    clusters = model.covariance.clusters
    df = max(min(clusters) - 1 if clusters else model.result.df_resid, len(names) + 1)
    test = Test.f(test.claim, statistic, (len(names), df), test.note)
    if print_:
        context.show(test)
    return {
        "stat": statistic,
        "p": test.p,
        "df1": len(names),
        "df2": float(df),
        "vcov": _label(model),
    }


def _label(model: Model) -> str:
    vcov = model.spec.vcov
    if vcov.kind == "cluster":
        return f"Clustered ({' & '.join(each.text for each in vcov.clusters)})"
    return {"iid": "IID", "HC1": "Heteroskedasticity-robust"}.get(vcov.kind, vcov.label)


def _groups(names: list[str], pattern: str, title: str) -> dict[str, list[int]]:
    """Each match goes by the `title`, and by what the pattern's brackets hold."""
    try:
        found = re.compile(pattern.replace("[:digit:]", "0-9"))
    except re.error as error:
        raise NbregError(f"`agg` is no regular expression: {error}.") from None
    if not (title or found.groups):
        raise NbregError('Name the average, as in `c(post = "year::[0-9]")`, or write "att".')
    groups: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if match := found.search(name):
            groups.setdefault("::".join(filter(None, [title, *match.groups()])), []).append(at)
    if not groups:
        raise NbregError(f'"{pattern}" matches no coefficient. See `names(coef(m, agg = FALSE))`.')
    return groups


@method("aggregate", Fit, Summary, lacks=["full"])
def aggregate(
    x: Fit | Summary,
    agg: Factor,
    *,
    use_weights: bool = True,
    vcov: Promise | None = None,
    cluster: Promise | None = None,
) -> Vector:
    """Averages of coefficients, each weighted by the rows for which its column is not zero."""
    fit = with_agg(_fit(x, vcov, None, cluster), "none")
    model = fit.model
    pattern, title = str(agg.labels()[0]), (names_of(agg) or [""])[0]
    if is_staggered(fit):
        known = {
            "att": (r"::\d[^:]*:cohort::", "ATT"),
            "period": (r"^(.*)::([^:]+):cohort::", ""),
            "cohort": (r"::\d[^:]*:cohort::(.*)", "cohort"),
        }
        pattern, title = known.get(pattern.lower(), (pattern, title))
    kept = np.flatnonzero(model.result.kept)
    groups = _groups([model.design.names[at] for at in kept], pattern, title)
    problem = model.result.problem
    weights = problem.weights if use_weights else None
    shares = np.zeros((len(groups), model.design.width))
    for share, members in zip(shares, groups.values(), strict=True):
        for at in kept[members].tolist():
            share[at] = np.average(problem.x.column(at) != 0, weights=weights)
        share /= share.sum()
    errors = model.covariance.standard_errors(shares)
    lines = model.reference.tidy(shares @ model.result.coef, errors, 0.95)
    symbol = model.reference.symbol
    headings = ("Estimate", "Std. Error", f"{symbol} value", f"Pr(>|{symbol}|)")
    return Vector(lines[:4].T, names=labels(list(groups)), columns=headings)


def _titled(dots: tuple[Promise, ...]) -> list[tuple[str, object]]:
    """Fits, or lists of them."""
    found: list[tuple[str, object]] = []
    for each in dots:
        if isinstance(each.value, RList):
            titles = each.value.names or [f"({at + 1})" for at in range(len(each.value))]
            found += zip(titles, each.value.items, strict=True)
        elif each.name and not isinstance(each.value, Fit | Summary):
            raise NbregError(f"nbreg has no option `{each.name}` for this plot.", each.place)
        else:
            found.append((each.name or each.text, each.value))
    if not found:
        raise NbregError("A fit is needed here. Make one with `feols`.")
    return found


def _parameters(paths: list[events.Path]) -> pd.DataFrame:
    """fixest's `prms`."""
    places = events.places(paths)
    return pd.DataFrame(
        {
            "estimate": event.estimate,
            "ci_low": event.lower,
            "ci_high": event.upper,
            "estimate_names_raw": event.cell.name,
            "is_ref": event.is_held,
            "x": places[event.cell.level],
            "id": float(number),
            "y": event.estimate,
        }
        for number, path in enumerate(paths, 1)
        for event in path.events
    )


@function("iplot", "coefplot", ignore=_LOOKS, invisible=True, spelt=["ci_level"])
def plot_estimates(
    context: Context,
    *dots: Promise,
    i_select: int = 1,
    vcov: Promise | None = None,
    se: Promise | None = None,
    cluster: Promise | None = None,
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    ci_level: float = 0.95,
    only_params: bool = False,
    main: str | None = None,
    sub: str = "",
    xlab: str | None = None,
    ylab: str | None = None,
) -> Any:
    models = [(title, _fit(each, vcov, se, cluster).model) for title, each in _titled(dots)]

    def is_wanted(name: str) -> bool:
        return not (keep or drop) or bool(_picked(context, [name], keep, drop))

    result = None
    if context.name == "iplot":
        paths = [events.path(model, i_select, ci_level, is_wanted) for _, model in models]
        scene = events.scene_of(models, paths, ci_level)
        result = {"prms": _parameters(paths)}
    else:
        scene = coefficient_scene(models, None, ci_level, is_wanted)
        xlab, ylab = ylab, xlab  # the estimates run across
    if not only_params:
        across = replace(scene.x, label=scene.x.label if xlab is None else xlab)
        up = replace(scene.y, label=scene.y.label if ylab is None else ylab)
        title = scene.title if main is None else main
        show_scenes(context, [replace(scene, title=title, subtitle=sub, x=across, y=up)])
    return result
