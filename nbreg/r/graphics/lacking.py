"""A plot that nbreg lacks is a note in its place, and the cell goes on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from nbreg.errors import NbregError, did_you_mean
from nbreg.r.graphics.device import leave_out
from nbreg.runtime.calls import REJECTIONS
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method, stand_in, underlying

_PLOTS = (
    "pie", "dotchart", "stars", "stem", "heatmap", "smoothScatter", "scatter.smooth", "histogram",
    "filled.contour", "wireframe", "cloud", "tsdiag", "pairs.panels", "chart.Correlation", "visreg",
    "scatter3d", "binsreg", "symbols", "dataEllipse",
    r".*[Pp]lot(s|3d|Matrix)?", r"plot[._A-Z].*", r"plotmeans|plotreg", r"gg.*", r"gf_.*",
)  # fmt: skip
_ADDITIONS = (
    "identify", "locator", "xblocks", "Axis", "axis.Date", "minor.tick", "ellipse", "regLine",
    "showLabels", "layout.show", "clip", r"trellis\..*", r".*\.theme",
)  # fmt: skip
_ADVICE = {
    "pie": " Use `barplot`.",
    "dotchart": " Use `barplot`.",
    "stem": " Use `hist`.",
    "qqPlot": " Use `qqnorm`, or `plot(m, which = 2)`. For a fit, R draws random numbers here.",
}


@dataclass(frozen=True)
class Undrawn:
    """What a lacking function returns. It can be shown and added to, but has no value."""

    what: str
    advice: str = ""


@underlying(Undrawn)
def refuse_value(thing: Undrawn) -> NoReturn:
    raise NbregError(f"nbreg has no {thing.what}, so what that returns can't be used.")


def evaluate_anyway(dots: tuple[Promise, ...]) -> dict[str | None, object]:
    """Those arguments that have a value. R would draw their random numbers too."""
    values = {}
    for given in dots:
        with suppress(*REJECTIONS):  # it may name a column, or another lacking function
            values[given.name] = given.value
    return values


def left_out(context: Context, plot: Undrawn) -> Undrawn:
    leave_out(context, plot.what, plot.advice)
    return plot


@stand_in("|".join(_ADDITIONS))
def lacking_addition(context: Context, *dots: Promise) -> Undrawn:
    evaluate_anyway(dots)
    context.note(f"nbreg has no `{context.name}`, so it is passed over.")
    return Undrawn(f"`{context.name}`")


@stand_in(f"(?!geom_|stat_)({'|'.join(_PLOTS)})")
def lacking_plot(context: Context, *dots: Promise) -> Undrawn:
    if "add" in evaluate_anyway(dots):
        return lacking_addition(context)
    advice = _ADVICE.get(context.name) or did_you_mean(
        context.name, context.session.library.names(), 0.85
    )
    return left_out(context, Undrawn(f"`{context.name}`", advice))


@method("print", Undrawn, invisible=True)
@method("plot", Undrawn, invisible=True)
def show_undrawn(context: Context, x: Undrawn, **options: Promise) -> None:
    left_out(context, x)
