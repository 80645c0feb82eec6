"""A plot that nbreg lacks is a note in its place, and the cell goes on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from nbreg.errors import NbregError, did_you_mean
from nbreg.language.programs import Assign
from nbreg.language.syntax import Call
from nbreg.r.graphics.device import leave_out
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.calls import REJECTIONS
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.library import method, stand_in, underlying
from nbreg.runtime.objects import Builtin

_PLOTS = (
    "pie", "dotchart", "stars", "stem", "heatmap", "smoothScatter", "scatter.smooth", "histogram",
    "filled.contour", "wireframe", "cloud", "tsdiag", "pairs.panels", "chart.Correlation", "visreg",
    "scatter3d", "binsreg", "symbols", "dataEllipse", "mosaic", "crp", "sp", "spm", "emmip",
    "plotcorr", "corrgram", "Acf", "Pacf", "tsdisplay", "cpgram", "corrplot.mixed",
    r".*[Pp]lot(s|3d|Matrix)?", r"plot[._A-Z].*", r"plotmeans|plotreg", r"gg.*", r"gf_.*",
)  # fmt: skip
_ADDITIONS = (
    "identify", "locator", "xblocks", "Axis", "axis.Date", "minor.tick", "ellipse", "regLine",
    "showLabels", "layout.show", "clip", r"trellis\..*", r".*\.theme",
    r"grid\.(newpage|draw|text)", "pushViewport", "mypar", "dev.set", "screen", "split.screen",
    "close.screen", "setEPS",
)  # fmt: skip
_DRAWING = (
    "plot", "hist", "barplot", "boxplot", "pairs", "matplot", "ts.plot", "qqnorm", "qqplot",
    "curve", "image", "contour", "persp", "stripchart", "mosaicplot", "spineplot", "halfnorm",
    "qqPlot",
)  # fmt: skip
_ADDING = (
    "lines", "points", "abline", "text", "segments", "arrows", "polygon", "rect", "rug", "qqline",
    "matlines", "matpoints", "legend", "axis", "title", "mtext",
)  # fmt: skip
_ADVICE = {
    "pie": " Use `barplot`.",
    "dotchart": " Use `barplot`.",
    "stem": " Use `hist`.",
    "mosaic": " Use `mosaicplot`.",
    "Acf": " Use `acf`.",
    "Pacf": " Use `pacf`.",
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


def undrawable(drawing: Call, env: Environment) -> Undrawn | None:
    """In place of `plot(f(x))`, where nbreg lacks `f`. None if more than a plot would be lost."""
    session = env.session
    function = env.find_function(drawing.function)
    if not isinstance(function, Builtin) or function.short not in (*_DRAWING, *_ADDING):
        return None
    parts = list(drawing.walk())
    called = [part.function for part in parts if isinstance(part, Call)]
    unknown = (name.rpartition("::")[2] for name in called if not env.find_function(name))
    name = next((each for each in unknown if not session.library.stand_in_for(each)), None)
    if name is None or any(isinstance(part, Assign) for part in parts):
        return None
    refusal = session.library.refusals.get(name)
    advice = f" {refusal}" if refusal else did_you_mean(name, session.library.names(), 0.85)
    if session.state(Stream).seeded:
        advice += " If R draws random numbers here, later draws differ from R's."
    context = Context(function.short, drawing, env)
    session.visible = False
    if function.short in _ADDING or any(each.name == "add" for each in drawing.arguments):
        context.note(f"nbreg has no `{name}`, so `{function.short}` adds nothing.{advice}")
        return Undrawn(f"`{name}`")
    return left_out(context, Undrawn(f"`{name}`", advice))


@method("print", Undrawn, invisible=True)
@method("plot", Undrawn, invisible=True)
def show_undrawn(context: Context, x: Undrawn, **options: Promise) -> None:
    left_out(context, x)
