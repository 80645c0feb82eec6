"""`plot` of a fit: R's diagnostics, or any of nbreg's own kinds."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import takes_words
from nbreg.estimate.smoothers import lowess
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.plots import look
from nbreg.plots.clouds import RowScene
from nbreg.plots.figures import KINDS, PANELS, numbered_panels, scenes, variable
from nbreg.plots.look import BANDS
from nbreg.r.graphics.device import show_scenes
from nbreg.r.graphics.lacking import evaluate_anyway
from nbreg.r.graphics.look import Look
from nbreg.r.packages.nbreg import python_argument as python_argument
from nbreg.report.scene import GREEN, Mark, Scene
from nbreg.runtime.context import Context
from nbreg.runtime.convert import to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method

_COSMETIC = ("labels.id", "id.n", "ask", "caption", "label.pos", "cook.col", "cook.lty")
_OWN = {*inspect.signature(scenes).parameters, "add.smooth"}
_DIAGNOSTIC = {"which", "loess", "colour", "color", "weighted"}
_SMOOTHED = ("pearson", "scale_location", "leverage", "cooks_leverage")
_MOST_CURVE_POINTS = 400


def with_lowess(scene: RowScene, model: Model) -> Scene:
    """R's smoother, which discounts outliers unless the model is a GLM."""
    order = np.argsort(scene.cloud.x, kind="stable")
    x, y = scene.cloud.x[order], scene.cloud.y[order]
    if len(x) < 2:
        return scene
    heights = lowess(x, y, 2 / 3, 3 if model.is_linear else 0, 0.01 * np.ptp(x))
    shown = np.unique(np.linspace(0, len(x) - 1, _MOST_CURVE_POINTS).round().astype(int))
    curve = Mark("line", "lowess", x[shown], heights[shown], colour=GREEN)
    caption = f"{scene.caption} The solid curve is a lowess smooth.".strip()
    return replace(scene, marks=[*scene.marks, curve], caption=caption)


def _diagnostics(model: Model, options: dict[str, Any]) -> list[Scene]:
    colour = variable(model, options.get("colour", options.get("color")), "colour")
    chosen = look.Look(labels=True, colour=colour, weighted=bool(options.get("weighted")))
    drawn = []
    for kind in numbered_panels(options.get("which", [1, 2, 3, 5])):
        scene = PANELS[kind](model, None, chosen)
        if kind in _SMOOTHED and options.get("loess", True) and isinstance(scene, RowScene):
            scene = with_lowess(scene, model)
        drawn.append(scene)
    return drawn


@method("plot", Fit, invisible=True)
@takes_words(kind=KINDS, band=BANDS, which=PANELS)
def plot(context: Context, *dots: Promise) -> None:
    fits: dict[str, Any] = {}
    options: dict[str, Any] = {}
    looks = {}
    for each in dots:
        if each.name in _COSMETIC:
            continue
        if each.name in ("x", "colour", "color") and fits:
            options[each.name] = python_argument(each.name, each)
        elif each.name and each.name not in _OWN and not _is_fit(each):
            looks[each.name] = each
        elif isinstance(each.value, Fit):
            fits[each.text if each.name in (None, "x") else str(each.name)] = each.value
        else:
            value = to_python(each.value)
            name = each.name or ("kind" if isinstance(value, str) else "which")
            options["loess" if name == "add.smooth" else name] = python_argument(name, each)
    title = Look.of(context, looks).label("main")
    alone = [fits.popitem()[1]] if len(fits) == 1 else []
    is_as_in_r = options.keys() <= ({"loess"} if "which" not in options else _DIAGNOSTIC)
    if alone and is_as_in_r:
        drawn = _diagnostics(alone[0].model, options)
    else:
        drawn = scenes(*alone, **fits, **options)
    if title:
        drawn = [replace(scene, title=title, subtitle=scene.title) for scene in drawn]
    show_scenes(context, drawn)


def _is_fit(given: Promise) -> bool:
    return isinstance(evaluate_anyway((given,)).get(given.name), Fit)
