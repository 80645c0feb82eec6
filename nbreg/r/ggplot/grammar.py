"""A ggplot as it is written: data, mappings, layers and settings, joined by `+`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, did_you_mean
from nbreg.language.parser import parse
from nbreg.language.syntax import Name
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic
from nbreg.r.environment import Promise
from nbreg.r.graphics.look import Look, label_text
from nbreg.r.library import function, method, refuse
from nbreg.r.values import RFormula, RFrame, RList, Value, described
from nbreg.r.vectors import as_words

_SYNONYMS = {
    "color": "colour",
    "col": "colour",
    "pch": "shape",
    "lty": "linetype",
    "lwd": "linewidth",
    "cex": "size",
}
STYLES = ("colour", "fill", "shape", "linetype", "size", "linewidth", "alpha")
_COSMETIC = (
    "na.rm", "show.legend", "stroke", "lineend", "hjust", "vjust", "angle", "fontface", "family",
    "arrow", "outlier.colour", "outlier.color", "outlier.shape", "outlier.size", "outlier.alpha",
    "notch", "varwidth", "fatten", "nudge_x", "nudge_y", "check_overlap",
)  # fmt: skip
# Each geom's own parameters, and the aesthetics that it can't do without.
GEOMS = {
    "point": ("", "x y"),
    "jitter": ("width height", "x y"),
    "line": ("", "x y"),
    "path": ("", "x y"),
    "step": ("", "x y"),
    "text": ("label", "x y label"),
    "smooth": ("method formula se level span fullrange method.args n", "x y"),
    "hline": ("yintercept", "yintercept"),
    "vline": ("xintercept", "xintercept"),
    "abline": ("intercept slope", ""),
    "segment": ("x y xend yend", "x y xend yend"),
    "ribbon": ("", "x ymin ymax"),
    "area": ("", "x y"),
    "errorbar": ("width", "x ymin ymax"),
    "linerange": ("", "x ymin ymax"),
    "pointrange": ("", "x y ymin ymax"),
    "histogram": ("bins binwidth breaks boundary center closed", "x"),
    "density": ("bw adjust", "x"),
    "bar": ("width", "x"),
    "col": ("width", "x y"),
    "boxplot": ("width", "y"),
    "function": ("fun args n xlim", ""),
    "qq": ("", "sample"),
    "qq_line": ("", "sample"),
}
_REFERENCE_LINES = ("hline", "vline", "abline")


def _standard(name: str) -> str:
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


@method("+", Ggplot, Layer, Settings)
def add(left: object, right: object = None) -> Ggplot:
    if not isinstance(left, Ggplot):
        raise NbregError("Start with `ggplot()`, and put each `+` at the end of a line.")
    return left.plus(right)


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
        mapped[_standard(name)] = Promise(name, node, given.env)
    return Aesthetics(mapped)


@function("ggplot")
def ggplot(data: RFrame | None = None, mapping: Aesthetics | None = None) -> Ggplot:
    return Ggplot(data, mapping.mapped if mapping else {})


@method("ggplot", Aesthetics)
def ggplot_mapping_first(mapping: Aesthetics, data: RFrame | None = None) -> Ggplot:
    return Ggplot(data, mapping.mapped)


def _layer(context: Context, geom: str, options: dict[str, Promise]) -> Look:
    allowed = [*GEOMS[geom][0].split(), *STYLES, *_COSMETIC, "position", "stat"]
    for name, given in options.items():
        if _standard(name) not in allowed:
            advice = did_you_mean(name, allowed) or " A column goes inside `aes()`."
            message = f"nbreg's `{context.name}` has no argument `{name}`.{advice}"
            raise NbregError(message, given.place)
        if name != "method.args":  # which is read as written
            given.value  # noqa: B018 - evaluated now, as a loop may change its variables later
    return Look({_standard(name): given for name, given in options.items()})


def geom(
    context: Context,
    mapping: Aesthetics | None = None,
    data: RFrame | None = None,
    *,
    inherit_aes: bool = True,
    **options: Promise,
) -> Layer:
    name = context.name.partition("_")[2]
    fixed = _layer(context, name, options)
    stat = fixed.get("stat", str)
    if (name, stat) == ("bar", "identity"):
        name = "col"
    elif stat not in (None, {"bar": "count", "histogram": "bin"}.get(name, name), "identity"):
        raise NbregError(f'nbreg has no `stat = "{stat}"`. Compute the values with `summarise`.')
    inherits = inherit_aes and name not in _REFERENCE_LINES
    return Layer(name, mapping.mapped if mapping else {}, data, fixed, inherits)


function(*(f"geom_{name}" for name in GEOMS))(geom)
function("stat_smooth", "stat_function", "stat_qq", "stat_qq_line")(geom)


@function("annotate")
def annotate(context: Context, geom: str, **options: Promise) -> Layer:
    if geom not in GEOMS:
        raise NbregError(f'nbreg can\'t annotate with "{geom}". Use "text", "point" or "segment".')
    mapped = {name: options.pop(name) for name in GEOMS[geom][1].split() if name in options}
    return Layer(geom, mapped, RFrame.of({}), _layer(context, geom, options), inherits=False)


@function("labs")
def labs(**labels: object) -> Settings:
    return Settings({(_standard(name), "label"): label_text(each) for name, each in labels.items()})


@function("xlab", "ylab")
def axis_label(context: Context, label: object) -> Settings:
    return labs(**{context.name[0]: label})


@function("ggtitle")
def ggtitle(label: object, subtitle: object = None) -> Settings:
    return labs(title=label, subtitle=subtitle)


@function("xlim", "ylim")
def axis_limits(context: Context, *ends: np.ndarray) -> Settings:
    return Settings({(context.name[0], "limits"): np.concatenate(ends)})


@function("coord_cartesian", ignore=("expand", "clip"))
def zoom(xlim: np.ndarray | None = None, ylim: np.ndarray | None = None) -> Settings:
    return Settings({("x", "zoom"): xlim, ("y", "zoom"): ylim})


@function("coord_flip")
def flip() -> Settings:
    return Settings({("plot", "flipped"): True})


def scale(
    context: Context,
    name: Promise | None = None,
    *,
    values: Value | None = None,
    breaks: object = None,
    labels: Promise | None = None,
    limits: Value | None = None,
    trans: str | None = None,
) -> Settings:
    """Functions that format labels or choose breaks are passed over."""
    _, aesthetic, kind = context.name.split("_", 2)
    if trans not in (None, "log10", "identity"):
        raise NbregError('nbreg\'s only `trans` is "log10". Transform the variable in `aes`.')
    written = labels is not None and labels.text.startswith(("c(", '"', "paste"))
    entries = {
        "label": None if name is None else label_text(name.value),
        "values": values,
        "breaks": breaks if isinstance(breaks, Value) else None,
        "labels": as_atomic(labels.value) if labels and written else None,
        "limits": limits if limits is None or limits.kind == "text" else limits.data.astype(float),
        "log": "log10" in (kind, trans) or None,
    }
    return Settings(
        {(_standard(aesthetic), key): each for key, each in entries.items() if each is not None}
    )


_SCALES = {
    "x y": "continuous discrete log10 date",
    "color colour fill": "manual discrete continuous brewer grey viridis_d viridis_c gradient",
    "shape linetype size alpha": "manual discrete continuous",
}
_SCALE_COSMETICS = (
    "expand", "guide", "palette", "low", "high", "option", "range", "n.breaks", "minor_breaks",
    "date_labels", "date_breaks",
)  # fmt: skip
for _aesthetics, _kinds in _SCALES.items():
    _names = [f"scale_{each}_{kind}" for each in _aesthetics.split() for kind in _kinds.split()]
    function(*_names, ignore=_SCALE_COSMETICS)(scale)


@function("vars")
def facet_variables(*dots: Promise) -> Aesthetics:
    return Aesthetics({each.text: each for each in dots})


@function("facet_wrap", "facet_grid", ignore=("labeller", "nrow"))
def facets(
    context: Context, facets: object, *, ncol: int | None = None, scales: str = "fixed"
) -> Settings:
    if isinstance(facets, RFormula):
        names = [
            node.name for node in facets.node.walk() if isinstance(node, Name) and node.name != "."
        ]
    elif isinstance(facets, Aesthetics):
        names = list(facets.mapped)
    else:
        names = as_words(as_atomic(facets)).tolist()
    entries = {"facets": list(dict.fromkeys(names)), "columns": ncol, "scales": scales}
    return Settings({("plot", key): each for key, each in entries.items()})


@function("theme")
def theme(**elements: Promise) -> Settings:
    position = elements.get("legend.position")
    return Settings({("plot", "no legend"): position is not None and position.text == '"none"'})


_THEMES = (
    "bw", "classic", "minimal", "light", "dark", "gray", "grey", "linedraw", "void", "test",
    "set", "economist", "few",
)  # fmt: skip


@function(
    *(f"theme_{name}" for name in _THEMES), "guides", "coord_fixed", "coord_equal", "geom_rug"
)
def passed_over(context: Context, *dots: Promise) -> Settings | None:
    return context.invisible(None) if context.name == "theme_set" else Settings()


@function("position_dodge", "position_dodge2", "position_stack", "position_fill", "position_jitter")
def position(context: Context, *dots: Promise) -> str:
    return context.name.removeprefix("position_").removesuffix("2")


refuse("qplot", advice="Write `ggplot(d, aes(x, y)) + geom_point()`.")
refuse("stat_summary", advice="Compute the values with `summarise`, and draw them with a geom.")
