"""`qplot`, which is short for a ggplot."""

from __future__ import annotations

from typing import Any

from nbreg.language.parser import parse
from nbreg.language.syntax import Call
from nbreg.r.graphics.look import pass_over
from nbreg.r.packages.ggplot2.grammar import (
    ALONG,
    GEOMS,
    STYLES,
    Ggplot,
    Settings,
    parameters_of,
    standard_name,
)
from nbreg.r.packages.ggplot2.layers import column_of
from nbreg.r.packages.ggplot2.scales import is_discrete
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Looks

_AESTHETICS = (*STYLES, *ALONG["x"], *ALONG["y"], "group", "weight", "label", "sample")
_SETTINGS = {"main": "ggtitle", "xlab": "xlab", "ylab": "ylab", "xlim": "xlim", "ylim": "ylim"}


def _is_constant(given: Promise) -> bool:
    return isinstance(given.node, Call) and given.node.function == "I"


def _usual_geom(context: Context, mapped: dict[str, Promise], data: RFrame | None) -> str:
    if "sample" in mapped:
        return "qq"
    if "y" in mapped or "x" not in mapped:
        return "point"
    return "bar" if is_discrete(column_of(context, mapped["x"], data)) else "histogram"


@function("qplot", "quickplot", lacks=["margins"])
def qplot(
    context: Context,
    x: Promise | None = None,
    y: Promise | None = None,
    *,
    data: RFrame | None = None,
    facets: RFormula | None = None,
    geom: list[str] | None = None,
    log: str = "",
    **options: Looks,
) -> Any:
    """What is not wrapped in `I()` is mapped. Each geom takes the parameters that it knows."""
    parts = [
        context.call(_SETTINGS[name], options.pop(name).renamed(None))
        for name in _SETTINGS
        if name in options
    ]
    if "asp" in options:
        parts.append(context.call("theme", options.pop("asp").renamed("aspect.ratio")))
    given = {
        standard_name(name): each for name, each in ({"x": x, "y": y} | options).items() if each
    }
    mapped = {
        name: Promise(name, each.node, each.env)
        for name, each in given.items()
        if name in _AESTHETICS and not (name in STYLES and _is_constant(each))
    }
    if y and not x:
        mapped["x"] = Promise("x", parse(f"seq_along({y.text})"), y.env)
    fixed = {name: each for name, each in given.items() if name not in mapped}
    unused = set(fixed)
    for name in geom or ["auto"]:
        name = _usual_geom(context, mapped, data) if name == "auto" else name
        own = (
            {key: fixed[key] for key in parameters_of(name) if key in fixed}
            if name in GEOMS
            else {}
        )
        unused -= set(own)
        parts.append(
            context.call(context.session.function_named(f"geom_{name}", context.env), **own)
        )
    for name in sorted(unused):
        pass_over(context, name)
    if facets is not None:
        parts.append(
            context.call("facet_grid" if facets.node.children[1:] else "facet_wrap", facets)
        )
    plot = Ggplot(data, mapped).plus(Settings({(side, "log"): True for side in log}))
    for part in parts:
        plot = context.call("+", plot, part)
    return plot
