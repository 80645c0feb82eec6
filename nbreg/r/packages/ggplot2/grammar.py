"""A ggplot as it is written: data, mappings, layers and settings, joined by `+`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.model.fit import Fit
from nbreg.r.graphics.lacking import Undrawn, evaluate_anyway, refuse_value
from nbreg.r.graphics.look import Look, label_text, pass_over
from nbreg.r.packages.ggplot2.scales import fixed_styles
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, stand_in
from nbreg.runtime.objects import RList, described
from nbreg.runtime.parameters import Looks, as_looks
from nbreg.runtime.values import Value

_SYNONYMS = {
    "color": "colour",
    "col": "colour",
    "pch": "shape",
    "lty": "linetype",
    "lwd": "linewidth",
    "cex": "size",
}
STYLES = ("colour", "fill", "shape", "linetype", "size", "linewidth", "alpha")
JUSTIFICATIONS = ("hjust", "vjust")
_COSMETIC = (
    "na", "show", "stroke", "lineend", "angle", "fontface", "family", "arrow",
    "outlier", "notch", "varwidth", "fatten", "check_overlap",
)  # fmt: skip
# ggplot2's parameters that change what is plotted. A geom that lacks one refuses it.
_OF_VALUES = (
    "orientation", "direction", "just", "distribution", "dparams", "line.p", "fullrange", "n",
    "xseq", "pad", "kernel", "trim", "bounds", "coef", "quantile.type", "weight", "fun", "fun.y",
    "fun.data", "geom", "origin", "right",
)  # fmt: skip
ALONG = {
    "x": ("x", "xend", "xintercept", "xmin", "xmax"),
    "y": ("y", "yend", "yintercept", "ymin", "ymax"),
}
_ALIKE = {
    "errorbarh": "errorbar",
    "bin": "histogram",
    **dict.fromkeys(["label", "text_repel", "label_repel"], "text"),
}
# Each geom's own parameters, and the aesthetics that it can't do without.
GEOMS = {
    "point": ("", "x y"),
    "jitter": ("width height", "x y"),
    "line": ("", "x y"),
    "path": ("", "x y"),
    "step": ("", "x y"),
    "text": ("label nudge_x nudge_y", "x y label"),
    "smooth": ("method formula se level span fullrange method.args n", "x y"),
    "hline": ("yintercept", "yintercept"),
    "vline": ("xintercept", "xintercept"),
    "abline": ("intercept slope", ""),
    "segment": ("x y xend yend", "x y xend yend"),
    "rect": ("", "xmin xmax ymin ymax"),
    "ribbon": ("", "x ymin ymax"),
    "area": ("", "x y"),
    "errorbar": ("width height", "x ymin ymax"),
    "linerange": ("", "x ymin ymax"),
    "pointrange": ("", "x y ymin ymax"),
    "histogram": ("bins binwidth breaks boundary center closed", "x"),
    "density": ("bw adjust", "x"),
    "bar": ("width", "x"),
    "col": ("width", "x y"),
    "boxplot": ("width", "y"),
    "function": ("fun args n xlim geom", ""),
    "qq": ("", "sample"),
    "qq_line": ("", "sample"),
}
_STATS = {"bar": "count", "histogram": "bin"} | {
    name: name for name in ("smooth", "density", "boxplot", "function", "qq", "qq_line")
}
_REFERENCE_LINES = ("hline", "vline", "abline")


def standard_name(name: str) -> str:
    return _SYNONYMS.get(name, name)


@dataclass(frozen=True)
class Aesthetics:
    mapped: Mapping[str, Promise] = field(default_factory=dict)


@dataclass(frozen=True)
class Layer:
    geom: str
    mapped: Mapping[str, Promise]
    data: RFrame | None
    fixed: Look  # parameters, and styles that are set rather than mapped
    inherits: bool = True


@dataclass(frozen=True)
class Position:
    kind: str
    amounts: Mapping[str, Promise]


@dataclass(frozen=True)
class Settings:
    """By keys such as ("x", "label") or ("colour", "values")."""

    entries: Mapping[tuple[str, str], Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Ggplot:
    data: RFrame | None
    mapped: Mapping[str, Promise]
    layers: tuple[Layer, ...] = ()
    settings: Mapping[tuple[str, str], Any] = field(default_factory=dict)

    def plus(self, part: object) -> Ggplot:
        match part:
            case None:
                return self
            case Layer():
                return replace(self, layers=(*self.layers, part))
            case Settings(entries):
                return replace(self, settings={**self.settings, **entries})
            case Aesthetics(mapped):
                return replace(self, mapped={**self.mapped, **mapped})
            case RList(items) if items:
                return self.plus(items[0]).plus(RList(items[1:]) if items[1:] else None)
        raise NbregError(
            f"A plot takes layers such as `geom_point()`, and this is {described(part)}."
        )


@dataclass
class LastPlot:
    """The one last made or shown, which `ggsave` takes."""

    plot: Ggplot | None = None


@method("+", Ggplot, Layer, Settings, Undrawn)
def add(context: Context, left: object, right: object = None) -> Ggplot | Undrawn:
    if isinstance(right, Ggplot | Undrawn):
        return patchwork(left, right)
    if isinstance(left, Undrawn):
        return left if isinstance(right, Layer | Settings | None) else refuse_value(left)
    if not isinstance(left, Ggplot):
        raise NbregError("Start with `ggplot()`, and put each `+` at the end of a line.")
    plot = context.state(LastPlot).plot = left.plus(right)
    return plot


@method("|", Ggplot, Undrawn)
@method("/", Ggplot, Undrawn)
def patchwork(left: object, right: object) -> Undrawn:
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Undrawn) and isinstance(other, Value):
            refuse_value(side)
    return Undrawn("sums of plots", " Use `grid.arrange`.")


@method("print", Layer, Settings)
def print_part(x: object) -> None:
    raise NbregError("This is a part of a plot. End the line before it with `+`.")


@function("aes", "aes_string")
def aes(context: Context, *dots: Promise) -> Aesthetics:
    free = (name for name in "xy" if all(each.name != name for each in dots))
    mapped = {}
    for given in dots:
        name = given.name or next(free, None)
        if name is None:
            raise NbregError("After `x` and `y`, name each mapping: `colour = g`.", given.place)
        node = parse(label_text(given.value)) if context.name == "aes_string" else given.node
        mapped[standard_name(name)] = Promise(name, node, given.env)
    return Aesthetics(mapped)


@function("ggplot")
def ggplot(
    context: Context,
    data: RFrame | None = None,
    mapping: Aesthetics | None = None,
    **options: Looks,
) -> Ggplot:
    for name in options:
        pass_over(context, name)
    return Ggplot(data, mapping.mapped if mapping else {})


@method("ggplot", Fit)
def ggplot_of_fit(context: Context, data: Fit, mapping: Aesthetics | None = None) -> Ggplot:
    """Its data come with `.fitted`, `.resid` and so on."""
    return ggplot(context, context.call("augment", data), mapping)


@method("ggplot", Aesthetics)
def ggplot_mapping_first(
    context: Context, mapping: Aesthetics, data: RFrame | None = None, **options: Looks
) -> Ggplot:
    return ggplot(context, data, mapping, **options)


def parameters_of(geom: str) -> list[str]:
    return [*GEOMS[geom][0].split(), *STYLES, *ALONG["x"], *ALONG["y"], "group", "position", "stat"]


def _fixed(context: Context, geom: str, options: dict[str, Promise]) -> Look:
    """They are evaluated now, as a loop may change its variables later."""
    allowed = parameters_of(geom)
    fixed = {}
    for written, given in options.items():
        name = standard_name(written)
        if name in (*STYLES, *JUSTIFICATIONS):
            with as_looks(context, written):
                if given.value is not None:
                    fixed_styles(name, as_atomic(given.value))
                fixed[name] = given
        elif name in allowed:
            if name != "method.args":  # which is read as written
                given.forced()
            fixed[name] = given
        elif name in _OF_VALUES:
            raise NbregError(f"nbreg's `{context.name}` has no argument `{name}`.", given.place)
        elif name.partition(".")[0] not in _COSMETIC:
            pass_over(context, name, allowed)
    if "position" in fixed and isinstance(position := fixed["position"].value, Position):
        (fixed["position"],) = promised(context.env, [position.kind], {})
        fixed |= position.amounts
    return Look(fixed)


def geom(
    context: Context,
    mapping: Aesthetics | None = None,
    data: RFrame | None = None,
    *,
    inherit_aes: bool = True,
    **options: Promise,
) -> Layer:
    name = context.name.partition("_")[2]
    name = _ALIKE.get(name, name)
    fixed = _fixed(context, name, options)
    stat = fixed.get("stat", str)
    if name in ("bar", "histogram") and stat == "identity":
        name = "col"
    elif name in ("bar", "histogram") and stat in ("bin", "count"):
        name = "histogram" if stat == "bin" else "bar"
    elif stat not in (None, _STATS.get(name, "identity")):
        raise NbregError(f'nbreg has no `stat = "{stat}"`. Compute the values with `summarise`.')
    inherits = inherit_aes and name not in _REFERENCE_LINES
    return Layer(name, mapping.mapped if mapping else {}, data, fixed, inherits)


function(*(f"geom_{name}" for name in GEOMS))(geom)
function("geom_errorbarh", "geom_label", "geom_text_repel", "geom_label_repel")(geom)
function("stat_bin", "stat_smooth", "stat_function", "stat_qq", "stat_qq_line")(geom)


@function("annotate")
def annotate(context: Context, geom: str, **options: Promise) -> Layer | Settings:
    geom = _ALIKE.get(geom, geom)
    if geom not in GEOMS:
        return Settings({("lacking layer", f'annotate("{geom}")'): True})
    mapped = {name: options.pop(name) for name in GEOMS[geom][1].split() if name in options}
    return Layer(geom, mapped, RFrame.of({}), _fixed(context, geom, options), inherits=False)


@stand_in("(geom|stat|annotation)_.*")
def lacking_layer(context: Context, *dots: Promise) -> Settings:
    """The plot is drawn without it, and says so."""
    evaluate_anyway(dots)
    return Settings({("lacking layer", context.name): True})
