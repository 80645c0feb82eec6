"""ggplot's labels, limits, scales, facets and themes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Chain, Name, Node
from nbreg.r.graphics.look import label_text, pass_over
from nbreg.r.packages.ggplot2.grammar import Aesthetics, Position, Settings, standard_name
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.library import function, stand_in
from nbreg.runtime.objects import Builtin, Closure, RFormula
from nbreg.runtime.parameters import Cosmetic, Looks, as_looks, converter
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words


@function("labs")
def labs(context: Context, *dots: Promise) -> Settings:
    entries = {}
    for given in dots:
        with as_looks(context, given.name or given.text):
            if given.name is None:
                raise NbregError('Name it, as in `title = "Wages"`.')
            entries[standard_name(given.name), "label"] = label_text(given.value)
    return Settings(entries)


@function("xlab", "ylab")
def axis_label(context: Context, label: Promise) -> Settings:
    return labs(context, label.renamed(context.name[0]))


@function("ggtitle")
def ggtitle(context: Context, label: Promise, subtitle: Promise | None = None) -> Settings:
    return labs(
        context, label.renamed("title"), *([subtitle.renamed("subtitle")] if subtitle else [])
    )


@function("xlim", "ylim")
def axis_limits(context: Context, *ends: Value) -> object:
    return context.call(f"scale_{context.name[0]}_continuous", limits=context.call("c", *ends))


@function("lims")
def limits_by_name(context: Context, **ends: Value) -> list[object]:
    return [context.call(f"scale_{name}_continuous", limits=each) for name, each in ends.items()]


@function("coord_cartesian", ignore=("expand", "clip"))
def zoom(xlim: np.ndarray | None = None, ylim: np.ndarray | None = None) -> Settings:
    return Settings({("x", "zoom"): xlim, ("y", "zoom"): ylim})


@function("coord_flip", ignore=("expand", "clip"))
def flip(xlim: np.ndarray | None = None, ylim: np.ndarray | None = None) -> Settings:
    limits = {key: each for key, each in zoom(xlim, ylim).entries.items() if each is not None}
    return Settings({**limits, ("plot", "flipped"): True})


def _positive(context: Context, name: str, ratio: Promise) -> float | None:
    with as_looks(context, name):
        number: float = converter(float)(ratio, name)
        if not 0 < number < np.inf:
            raise NbregError("It must be a number above 0.")
        return number
    return None


@function("coord_fixed", "coord_equal", ignore=("expand", "clip"))
def fixed_ratio(
    context: Context,
    ratio: Promise | None = None,
    xlim: np.ndarray | None = None,
    ylim: np.ndarray | None = None,
) -> Settings:
    number = _positive(context, "ratio", ratio) if ratio else 1.0
    return Settings({**zoom(xlim, ylim).entries, ("plot", "ratio"): number})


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
    values: Promise | None = None,
    breaks: Promise | None = None,
    labels: Promise | None = None,
    limits: Value | None = None,
    trans: str | None = None,
    transform: str | None = None,
    **options: Looks,
) -> Settings:
    """A function that chooses breaks is passed over."""
    _, aesthetic, kind = context.name.split("_", 2)
    trans = transform or trans
    if trans not in (None, "log10", "identity", "reverse"):
        raise NbregError('nbreg\'s only `trans` is "log10". Transform the variable in `aes`.')
    for option in options:
        pass_over(context, option)
    entries: dict[str, Any] = {
        "limits": limits if limits is None or limits.kind == "text" else limits.data.astype(float),
        "log": "log10" in (kind, trans) or None,
        "reversed": "reverse" in (kind, trans) or None,
    }
    readers: dict[str, tuple[Promise | None, Callable[[Promise], object]]] = {
        "label": (name, lambda given: label_text(given.value)),
        "values": (values, lambda given: as_atomic(given.value)),
        "breaks": (breaks, lambda given: given.value if isinstance(given.value, Value) else None),
        "labels": (labels, _tick_labels),
    }
    for key, (given, read) in readers.items():
        with as_looks(context, key):
            entries[key] = given and read(given)
    return Settings(
        {(standard_name(aesthetic), key): each for key, each in entries.items() if each is not None}
    )


_SCALES = {
    "x y": "continuous discrete log10 date datetime reverse",
    "color colour fill": "manual discrete continuous brewer grey viridis_d viridis_c gradient",
    "shape linetype size alpha": "manual discrete continuous",
}
_SCALE_COSMETICS = (
    "expand", "guide", "palette", "low", "high", "option", "range", "n.breaks", "minor_breaks",
    "date_labels", "date_breaks",
)  # fmt: skip
for _aesthetics, _kinds in _SCALES.items():
    _names = [f"scale_{each}_{kind}" for each in _aesthetics.split() for kind in _kinds.split()]
    function(*_names, ignore=_SCALE_COSMETICS, lacks=["oob"])(scale)


@stand_in(
    "scale_(colou?r|fill|shape|linetype|linewidth|size|alpha)_.*|(theme|guide|element)_.*|expand_limits"
)
def lacking_style(context: Context, *dots: Promise) -> Settings:
    """A scale's title and labels still count."""
    context.note(f"nbreg has no `{context.name}`, so the plot has nbreg's own look.")
    kept: dict[Any, Any] = {each.name: each for each in dots if each.name in ("name", "labels")}
    return scale(context, **kept) if context.name.startswith("scale") else Settings()


@stand_in("(scale_[xy]|coord|facet)_.*")
def lacking_coordinates(context: Context, *dots: Promise) -> Settings:
    """Drawn without them, it would be another plot."""
    return Settings({("plot", "lacks"): context.name})


@function("vars")
def facet_variables(*dots: Promise) -> Aesthetics:
    return Aesthetics({each.text: each for each in dots})


def _summands(node: Node) -> list[Node]:
    if isinstance(node, Chain) and set(node.operators) <= {"+", "*"}:
        return [each for operand in node.operands for each in _summands(operand)]
    return [] if node.text == "." else [node]


def _facet_sides(context: Context, given: object) -> list[dict[str, Promise]]:
    """The variables by their text: of both sides of a formula, or else of one."""
    if isinstance(given, Aesthetics):
        return [dict(given.mapped)]
    if isinstance(given, RFormula):
        sides, env = [_summands(side) for side in given.node.children], given.env
        sides = [[], *sides][-2:]
    else:
        words = [] if given is None else as_words(as_atomic(given)).tolist()
        if words and "~" in words[0]:
            return _facet_sides(context, RFormula(parse(words[0]), context.env))
        sides, env = [[Name(word) for word in words]], context.env
    return [{node.text.strip("`"): Promise(None, node, env) for node in side} for side in sides]


@function("facet_wrap", ignore=["labeller"])
def facet_wrap(
    context: Context,
    facets: object,
    nrow: Cosmetic[int | None] = None,
    ncol: Cosmetic[int | None] = None,
    scales: Cosmetic[str] = "fixed",
    **options: Looks,
) -> Settings:
    for name in options:
        pass_over(context, name)
    variables = {
        name: each for side in _facet_sides(context, facets) for name, each in side.items()
    }
    entries = {"facets": variables, "lines": nrow, "columns": ncol, "scales": scales, "rows": None}
    return Settings({("plot", key): each for key, each in entries.items()})


@function("facet_grid", ignore=["labeller"], lacks=["margins"])
def facet_grid(
    context: Context,
    rows: object = None,
    cols: object = None,
    scales: Cosmetic[str] = "fixed",
    **options: Looks,
) -> Settings:
    down, across = [*_facet_sides(context, rows), *_facet_sides(context, cols)][:2]
    wrapped = facet_wrap(context, Aesthetics(down | across), None, None, scales, **options)
    return Settings({**wrapped.entries, ("plot", "rows"): list(down)})


@function("theme")
def theme(context: Context, **elements: Promise) -> Settings:
    entries: dict[tuple[str, str], object] = {}
    if shape := elements.get("aspect.ratio"):
        entries["plot", "shape"] = _positive(context, "aspect.ratio", shape)
    if position := elements.get("legend.position"):
        with as_looks(context, "legend.position"):
            entries["plot", "no legend"] = label_text(position.value) == "none"
    return Settings(entries)


_THEMES = (
    "bw", "classic", "minimal", "light", "dark", "gray", "grey", "linedraw", "void", "test",
    "set", "economist", "few",
)  # fmt: skip


@function(*(f"theme_{name}" for name in _THEMES), "guides")
def passed_over(context: Context, *dots: Promise) -> Settings | None:
    return context.invisible(None) if context.name == "theme_set" else Settings()


@function("position_dodge", "position_dodge2", ignore="*")
def dodge(width: Promise | None = None) -> Position:
    return Position("dodge", {"dodge.width": width} if width else {})


@function("position_stack", "position_fill")
def stack(context: Context, vjust: Promise | None = None, **options: Looks) -> Position:
    for name in options:
        pass_over(context, name)
    return Position(context.name.removeprefix("position_"), {"stack.vjust": vjust} if vjust else {})


@stand_in("position_.*")
def lacking_position(context: Context, *dots: Promise) -> Position:
    context.note(f"nbreg has no `{context.name}`, so the marks stand at their own values.")
    return Position("identity", {})


@function("position_jitter", ignore=["seed"])
def jitter(width: Promise | None = None, height: Promise | None = None) -> Position:
    amounts = {"width": width, "height": height}
    return Position("jitter", {name: given for name, given in amounts.items() if given})
