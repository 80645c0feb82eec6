"""`plot` of a fit: R's diagnostics, or any of nbreg's own kinds."""

from __future__ import annotations

from typing import Any

from nbreg.model.fit import Fit
from nbreg.plots.figures import scenes
from nbreg.r.graphics.device import show_scenes
from nbreg.r.packages.nbreg import python_argument as python_argument
from nbreg.runtime.context import Context
from nbreg.runtime.convert import to_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method

_COSMETIC = (
    "bg",
    "labels.id",
    "cex.id",
    "cex.caption",
    "lty",
    "xlab",
    "ylab",
    "pch",
    "col",
    "cex",
    "lwd",
    "las",
    "ask",
    "main",
    "caption",
    "sub.caption",
    "id.n",
)


@method("plot", Fit, invisible=True)
def plot(context: Context, *dots: Promise) -> None:
    fits: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for each in dots:
        if each.name in _COSMETIC:
            continue
        if each.name in ("x", "colour", "color") and fits:
            options[each.name] = python_argument(each.name, each)
        elif isinstance(each.value, Fit):
            fits[each.text if each.name in (None, "x") else str(each.name)] = each.value
        else:
            value = to_python(each.value)
            name = each.name or ("kind" if isinstance(value, str) else "which")
            options["loess" if name == "add.smooth" else name] = python_argument(name, each)
    if "which" in options or (len(fits) == 1 and options.keys() <= {"loess"}):
        options = {"which": [1, 2, 3, 5], "loess": True} | options
    alone = [fits.popitem()[1]] if len(fits) == 1 else []
    show_scenes(context, scenes(*alone, **fits, **options))
