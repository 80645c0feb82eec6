"""ggplot's labels, limits, scales, facets and themes."""

from __future__ import annotations

import re

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Call, Name
from nbreg.r.graphics.look import label_text
from nbreg.r.packages.ggplot2.grammar import Aesthetics, Jitter, Settings, standard_name
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.library import function, refuse
from nbreg.runtime.objects import Builtin, Closure, RFormula
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words


@function("labs")
def labs(**labels: object) -> Settings:
    return Settings(
        {(standard_name(name), "label"): label_text(each) for name, each in labels.items()}
    )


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


# The scales package's ways to write a number, which leave its value as it is.
_FORMATTERS = re.compile(
    r"(scales::)?(label_)?(percent|comma|dollar|currency|number|scientific|date)(_format)?"
)


def _tick_labels(given: Promise) -> Value | Callback | None:
    """The words themselves, or a function from the breaks to them."""
    node = given.node
    name = node.function if isinstance(node, Call) else node.text
    if name == "waiver":
        return None
    is_defined = given.env.find_variable(name) is not MISSING or given.env.find_function(name)
    if _FORMATTERS.fullmatch(name) and not is_defined:
        if isinstance(node, Call) and any(each.name == "scale" for each in node.arguments):
            raise NbregError(
                "nbreg's `labels` take no `scale`. Rescale the variable in `aes`.", given.place
            )
        return None
    if isinstance(given.value, Builtin | Closure):
        return Callback.of(given)
    return None if given.value is None else as_atomic(given.value)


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
    """A function that chooses breaks is passed over."""
    _, aesthetic, kind = context.name.split("_", 2)
    if trans not in (None, "log10", "identity"):
        raise NbregError('nbreg\'s only `trans` is "log10". Transform the variable in `aes`.')
    entries = {
        "label": None if name is None else label_text(name.value),
        "values": values,
        "breaks": breaks if isinstance(breaks, Value) else None,
        "labels": None if labels is None else _tick_labels(labels),
        "limits": limits if limits is None or limits.kind == "text" else limits.data.astype(float),
        "log": "log10" in (kind, trans) or None,
    }
    return Settings(
        {(standard_name(aesthetic), key): each for key, each in entries.items() if each is not None}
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
        names = [str(word) for word in as_words(as_atomic(facets))]
    entries = {"facets": list(dict.fromkeys(names)), "columns": ncol, "scales": scales}
    return Settings({("plot", key): each for key, each in entries.items()})


@function("theme")
def theme(**elements: Promise) -> Settings:
    position = elements.get("legend.position")
    if position is None:
        return Settings()
    return Settings({("plot", "no legend"): label_text(position.value) == "none"})


_THEMES = (
    "bw", "classic", "minimal", "light", "dark", "gray", "grey", "linedraw", "void", "test",
    "set", "economist", "few",
)  # fmt: skip


@function(
    *(f"theme_{name}" for name in _THEMES), "guides", "coord_fixed", "coord_equal", "geom_rug"
)
def passed_over(context: Context, *dots: Promise) -> Settings | None:
    return context.invisible(None) if context.name == "theme_set" else Settings()


@function("position_dodge", "position_dodge2", "position_stack", "position_fill")
def position(context: Context, *dots: Promise) -> str:
    return context.name.removeprefix("position_").removesuffix("2")


@function("position_jitter", ignore=["seed"])
def jitter(width: Promise | None = None, height: Promise | None = None) -> Jitter:
    return Jitter({name: given for name, given in (("width", width), ("height", height)) if given})


refuse("qplot", advice="Write `ggplot(d, aes(x, y)) + geom_point()`.")
refuse("stat_summary", advice="Compute the values with `summarise`, and draw them with a geom.")
