"""Bars, boxes and ranges that lie on their side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from nbreg.r.graphics.look import Look
from nbreg.r.packages.ggplot2.grammar import ALONG, Ggplot
from nbreg.r.packages.ggplot2.layers import Evaluated
from nbreg.r.packages.ggplot2.scales import is_discrete
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise

_RANGES = ("errorbar", "linerange", "pointrange")
_OPPOSITES = dict(zip(ALONG["x"] + ALONG["y"], ALONG["y"] + ALONG["x"], strict=True))


def _is_sideways(context: Context, plot: Ggplot) -> bool:
    """Whether the plot's bars, boxes or ranges have their categories along y."""
    if not plot.layers:
        return False
    for layer in plot.layers:  # as in a plot of coefficients
        if layer.geom in _RANGES and "xmin" in {**plot.mapped, **layer.mapped}:
            return True
    first = plot.layers[0]
    mapped = {**plot.mapped, **first.mapped}
    if first.geom in ("bar", "histogram"):
        return "x" not in mapped and "y" in mapped
    if first.geom in ("col", "boxplot") and "y" in mapped:
        return is_discrete(Evaluated.of(context, plot, first).values["y"])
    return first.geom == "boxplot" and "x" in mapped


def _swapped(entries: Mapping[str, Promise]) -> dict[str, Promise]:
    return {_OPPOSITES.get(name, name): each for name, each in entries.items()}


def upright(context: Context, plot: Ggplot) -> Ggplot:
    """A sideways plot is the upright one with `coord_flip()`."""
    if not _is_sideways(context, plot):
        return plot
    layers = tuple(
        replace(
            layer,
            geom={"hline": "vline", "vline": "hline"}.get(layer.geom, layer.geom),
            mapped=_swapped(layer.mapped),
            fixed=Look(_swapped(layer.fixed.options)),
        )
        for layer in plot.layers
    )
    settings = {
        (_OPPOSITES.get(name, name), key): each for (name, key), each in plot.settings.items()
    }
    settings["plot", "flipped"] = not settings.get(("plot", "flipped"))
    return Ggplot(plot.data, _swapped(plot.mapped), layers, settings)
