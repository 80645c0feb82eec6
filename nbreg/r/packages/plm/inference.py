"""plm: robust covariances, the estimated effects, and tests between panel models."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import normal_below
from nbreg.estimate.panels import robust_meat
from nbreg.inference import panels
from nbreg.model.fit import Fit
from nbreg.model.testing import Claim, Test
from nbreg.r.packages.plm.models import PanelFit
from nbreg.r.packages.plm.panels import Effect, panel_of
from nbreg.r.packages.sandwich.robust import from_meat
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.values import Vector

_EFFECTS_CLAIM = ("there are no effects of units or times", "there are such effects")


@method("vcovHC", PanelFit)
def vcov_hc(
    x: PanelFit,
    method: Literal["arellano", "white1", "white2"] = "arellano",
    type_: Literal["HC0", "sss", "HC1", "HC2", "HC3"] = "HC0",
    cluster: Literal["group", "time"] = "group",
) -> Vector:
    """By default it clusters by unit, with no small-sample correction."""
    if x.estimator == "between" or x.model.sample.weights is not None:
        raise NbregError("As in plm, `vcovHC` takes no between model and no weighted one.")
    rows = panel_of(x.model.sample)
    codes = rows.groups("individual" if cluster == "group" else "time").codes
    matrix = from_meat(x, robust_meat(x.model.result, codes, method, type_))
    matrix.attributes["clusters"] = len(np.unique(codes))  # for the F test of `summary`
    return matrix


@method("fixef", PanelFit)
def panel_effects(
    object_: PanelFit,
    effect: Effect | None = None,
    type_: Literal["level", "dfirst", "dmean"] = "level",
) -> Any:
    """In a two-way model, the levels are those at the first value of the other effect."""
    ways = ["individual", "time"] if object_.effect == "twoways" else [object_.effect]
    wanted = effect or ways[0]
    if object_.estimator != "within" or wanted not in ways:
        raise NbregError(f'This fit has no fixed {wanted} effects. Use `model = "within"`.')
    found = dict(zip(ways, object_.model.result.effect_levels, strict=True))
    levels = found.pop(wanted) + sum(other[0] for other in found.values())
    groups = object_.panel.groups(wanted)
    for other in found:
        met = groups.codes[object_.panel.groups(other).codes == 0]
        if len(met) < len(levels):
            r_gives(
                f"other {wanted} effects: in an unbalanced panel it doesn't measure them all at the"
                f" first {'period' if other == 'time' else 'unit'}, as nbreg does."
            )
    if type_ == "dfirst":
        return named(levels[1:] - levels[0], groups.levels[1:])
    centre = levels[groups.codes].mean() if type_ == "dmean" else 0
    return named(levels - centre, groups.levels)


@function("fixef")
def fixef(object_: Fit) -> Any:
    """For `feols`, a list with an entry for each effect, as in fixest."""
    found = panels.fixef(object_)
    if not object_.model.spec.convention.lists_effects:
        return found
    effects = [effect.text for effect in object_.model.spec.formula.absorbed_list]
    parts: dict[str, Any] = {name: found if len(effects) == 1 else found[name] for name in effects}
    return named_list({name: named(part, map(str, part.index)) for name, part in parts.items()})


def _fitted(context: Context, x: Promise, model: str, options: dict[str, Promise]) -> Any:
    """A fit as it is, or that of a formula."""
    if isinstance(x.value, Fit) and not options:
        return x.value
    return context.call("plm", x.renamed(None), model=model, **options)


def _pair(context: Context, x: Promise, y: Promise | None, other: str, options: Any) -> list[Fit]:
    """Two fits, or a formula and its data."""
    if y is not None and isinstance(y.value, Fit):
        return [_fitted(context, x, "within", options), y.value]
    options = options if y is None else {"data": y, **options}
    if not options and isinstance(x.value, Fit):
        raise NbregError(f"`{context.name}` compares two fits. Give the second too.")
    return [_fitted(context, x, model, options) for model in ("within", other)]


@function("phtest")
def phtest(context: Context, x: Promise, x2: Promise | None = None, **options: Promise) -> Test:
    if options.keys() & {"method", "vcov"}:
        raise NbregError(
            "nbreg's `phtest` has no `method` or `vcov`. For the regression form of the test, give"
            " the fits `vcov = ~id` and call `hausman`."
        )
    return panels.hausman(*_pair(context, x, x2, "random", options))


@function("pFtest")
def effects_f_test(
    context: Context, x: Promise, z: Promise | None = None, **options: Promise
) -> Test:
    within, pooled = _pair(context, x, z, "pooling", options)
    df = pooled.df_resid - within.df_resid
    if df <= 0 or within.nobs != pooled.nobs or not within.model.result.effect_sizes:
        raise NbregError("`pFtest` takes a within fit, and then a pooled fit to the same rows.")
    big, small = within.model.result, pooled.model.result
    statistic = (small.deviance - big.deviance) / df / big.dispersion
    return Test.f(Claim("F test for effects", *_EFFECTS_CLAIM), statistic, (df, big.df_resid))


@function("plmtest")
def lagrange_multiplier_test(
    context: Context,
    x: PanelFit,
    effect: Effect = "individual",
    type_: Literal["honda", "bp"] = "honda",
) -> Test:
    """From the pooled residuals, with Baltagi and Li's scaling for unbalanced panels."""
    pooled = x if x.estimator == "pooling" else context.call("update", x, model="pooling")
    resid = pooled.model.residuals("pearson")
    codes = pooled.panel.groups(effect).codes
    excess = (np.bincount(codes, resid) ** 2).sum() / (resid @ resid) - 1
    pairs = (np.bincount(codes) ** 2).sum() - len(resid)
    z = float(len(resid) * excess / math.sqrt(2 * pairs))
    if type_ == "bp":
        return Test.chi_squared(Claim("Breusch-Pagan test for effects", *_EFFECTS_CLAIM), z**2, 1)
    return Test(Claim("Honda's test for effects", *_EFFECTS_CLAIM), "z", z, None, normal_below(-z))
