"""Calls that add to the last plot: lines, shapes, words, axes and a legend."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, one_of
from nbreg.language.coercion import numbers
from nbreg.language.values import one_flag, one_word
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic
from nbreg.r.environment import Promise
from nbreg.r.formatting import number_as_text
from nbreg.r.graphics.coordinates import of_formula, points_of, positions
from nbreg.r.graphics.device import Panel, Scale, current_panel
from nbreg.r.graphics.look import Look, alike, label_text
from nbreg.r.library import function
from nbreg.r.values import RFormula, RFrame, Value, Vector
from nbreg.r.vectors import as_words, is_text, names_of
from nbreg.report.scene import CLEAR, Anchor, Axis, Legend, Mark

_NOWHERE = np.array([np.nan])
_RUG_SHARE = 0.03
_MOST_TEXTS = 2_000
_SIDES = {1: "x", 2: "y", 3: "top", 4: "right"}
_ANCHORS: dict[int, Anchor] = {0: "centre", 1: "below", 2: "left", 3: "above", 4: "right"}
_LEGEND_PLACES = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
}


def _coefficients(context: Context, model: object) -> np.ndarray:
    """The intercept and slope of a fit, or of a pair of numbers."""
    is_fit = not isinstance(model, Vector)
    coefficients = as_atomic(context.call("coef", model) if is_fit else model)
    values = numbers(coefficients).ravel()
    has_intercept = (names_of(coefficients) or [""])[0] == "(Intercept)"
    if len(values) == 1 and is_fit:
        return np.append(values, 0) if has_intercept else np.append(0, values)
    if len(values) < 2:
        raise NbregError("Give an intercept and a slope, a model, or `h =` or `v =`.")
    if len(values) > 2:
        context.note(
            f"`abline` draws only the first two of the {len(values)} coefficients. To draw the"
            " whole model, use `lines` with `predict`."
        )
    return values[:2]


@function("abline", invisible=True)
def abline(
    context: Context,
    a: object = None,
    b: float | None = None,
    h: Value | None = None,
    v: Value | None = None,
    reg: object = None,
    coef: object = None,
    **options: Promise,
) -> None:
    """On a logarithmic axis the line is straight in the logarithms, as in R."""
    panel = current_panel(context)
    look = Look.of(context, options)
    model = next((each for each in (a, reg, coef) if each is not None), None)
    if model is not None:
        if b is None:
            intercept, slope = _coefficients(context, model)
        else:
            intercept, slope = numbers(as_atomic(model)).ravel()[0], b
        heights = intercept + slope * panel.x.measured(panel.x.ends)
        panel.add([look.line(panel.x.ends, panel.y.unmeasured(heights))])
    if h is not None:
        left, right = panel.x.ends
        panel.add(look.strokes(left, positions(h), right, positions(h)))
    if v is not None:
        bottom, top = panel.y.ends
        panel.add(look.strokes(positions(v), bottom, positions(v), top))


@function("segments", "arrows", invisible=True)
def segments(
    context: Context,
    x0: np.ndarray,
    y0: np.ndarray,
    x1: np.ndarray | None = None,
    y1: np.ndarray | None = None,
    *,
    code: int = 2,
    **options: Promise,
) -> None:
    look = Look.of(context, options)
    start = (x0, y0)
    end = (x0 if x1 is None else x1, y0 if y1 is None else y1)
    panel = current_panel(context)
    if context.name == "segments" or look.get("angle", float) == 90 or not code:
        panel.add(look.strokes(*start, *end))
        return
    if code in (2, 3):
        panel.add(look.strokes(*start, *end, kind="arrows"))
    if code in (1, 3):
        panel.add(look.strokes(*end, *start, kind="arrows"))


@function("rect", invisible=True)
def rect(
    context: Context,
    xleft: np.ndarray,
    ybottom: np.ndarray,
    xright: np.ndarray,
    ytop: np.ndarray,
    **options: Promise,
) -> None:
    look = Look.of(context, options)
    current_panel(context).add(look.boxes(xleft, ybottom, xright, ytop, fill=CLEAR))


@function("polygon", invisible=True)
def polygon(context: Context, x: Promise, y: Promise | None = None, **options: Promise) -> None:
    look = Look.of(context, options)
    shape = Mark(
        "polygon",
        "polygon",
        *points_of(context, x, y).arrays,
        colour=look.colours(default=CLEAR)[0],
        outline=look.colours("border")[0],
        opacity=0.4 if look.has("density") else 1.0,  # hatching lets the plot show through
        width=1,
    )
    current_panel(context).add([shape])


@function("rug", invisible=True)
def rug(
    context: Context, x: Value, *, side: int = 1, ticksize: float = _RUG_SHARE, **options: Promise
) -> None:
    panel = current_panel(context)
    scale = panel.y if side in (1, 3) else panel.x
    shares = (0, ticksize) if side in (1, 2) else (1, 1 - ticksize)
    edge, tip = scale.unmeasured(np.array([scale.axis.at(share) for share in shares]))
    places = positions(x)
    ends = (places, edge, places, tip) if side in (1, 3) else (edge, places, tip, places)
    panel.add(Look.of(context, options).with_defaults(context, lwd=0.5).strokes(*ends))


@function("grid", invisible=True, ignore=("nx", "ny"))
def grid(context: Context, *counts: Promise, **options: Promise) -> None:
    panel = current_panel(context)
    h, v = (
        scale.unmeasured(np.array([place for place, _ in scale.axis.ticks or scale.ticks()]))
        for scale in (panel.y, panel.x)
    )
    look = Look.of(context, options).with_defaults(context, col="lightgray", lty="dotted")
    context.call("abline", h=h, v=v, **look.options)


@function("box", invisible=True, ignore="*")
def box() -> None:
    """nbreg's plots have no frame."""


@function("text", invisible=True)
def text(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    labels: Promise | None = None,
    *,
    pos: np.ndarray | None = None,
    data: RFrame | None = None,
    **options: Promise,
) -> None:
    if y is not None and labels is None and is_text(y.value):
        labels, y = y, None
    if isinstance(x.value, RFormula):
        given = options | ({"labels": labels} if labels else {})
        points, options = of_formula(context, x.value, data if y is None else y.table, given)
        labels = options.pop("labels", None)
        across, up = points.arrays
    elif y is None:
        across, up = points_of(context, x, None).arrays
    else:
        across, up = (positions(as_atomic(each.value)) for each in (x, y))
    words = (
        np.arange(1, len(across) + 1).astype(str)
        if labels is None
        else as_words(as_atomic(labels.value)).ravel()
    )
    size = max(len(across), len(up))
    if size > _MOST_TEXTS:
        raise NbregError(f"At most {_MOST_TEXTS:,} texts fit in a plot. Label a subset.")
    across, up, words = (np.resize(each, size) for each in (across, up, words))
    look = Look.of(context, options)
    side = {0: 4, 1: 2}.get(look.get("adj", np.ndarray, [0.5])[0], 0)
    sides = [side] if pos is None else pos.tolist()
    current_panel(context).add(
        Mark(
            "text",
            "text",
            across[rows],
            up[rows],
            texts=[word or "" for word in words[rows]],
            colour=colour,
            width=2 * scale,
            anchor=_ANCHORS.get(place, "centre"),
        )
        for rows, (colour, scale, place) in alike(size, look.colours(), look.numbers("cex"), sides)
    )


def _side(panel: Panel, side: int) -> tuple[str, Axis, Scale]:
    """The Scene's name for a side, the axis that is there, and the scale along it."""
    if side not in _SIDES:
        raise NbregError("`side` is 1 for the bottom, 2 left, 3 top or 4 right.")
    scale = panel.x if side in (1, 3) else panel.y
    unmarked = Axis("", scale.axis.low, scale.axis.high, bare=True)
    return _SIDES[side], getattr(panel.scene, _SIDES[side]) or unmarked, scale


def _add_label(panel: Panel, side: int, words: str) -> None:
    name, axis, _ = _side(panel, side)
    panel.change(**{name: replace(axis, label=f"{axis.label}\n{words}".strip())})


@function("mtext", invisible=True)
def margin_text(
    context: Context,
    text: Value,
    side: int = 3,
    line: object = None,
    *,
    at: np.ndarray | None = None,
    **options: Promise,
) -> None:
    panel = current_panel(context)
    if at is not None:
        context.call("axis", side, at, text)
    elif side == 3:
        panel.change(subtitle=f"{panel.scene.subtitle} {label_text(text)}".strip())
    else:
        _add_label(panel, side, label_text(text))


@function("title", invisible=True)
def title(context: Context, main: Value | None = None, **options: Promise) -> None:
    panel = current_panel(context)
    look = Look.of(context, options)
    panel.change(caption=look.label("sub", panel.scene.caption))
    if main is not None:
        panel.change(title=label_text(main))
    for side, name in ((1, "xlab"), (2, "ylab")):
        _add_label(panel, side, look.label(name))


@function("axis", invisible=True)
def axis(
    context: Context,
    side: int,
    at: Value | None = None,
    labels: Value | None = None,
    **options: Promise,
) -> None:
    panel = current_panel(context)
    name, present, scale = _side(panel, side)
    ticks = list(scale.ticks())
    if at is not None:
        places = scale.measured(positions(at)).tolist()
        spelled = (
            as_words(at)
            if at.kind != "number"
            else [number_as_text(each, 7) for each in positions(at)]
        )
        ticks = list(zip(places, map(str, spelled), strict=True))
    if labels is not None and labels.kind != "logical":
        if labels.size != len(ticks):
            raise NbregError(
                f"There are {len(ticks)} ticks and {labels.size} labels. Give one each."
            )
        ticks = [
            (place, word or "") for (place, _), word in zip(ticks, as_words(labels), strict=True)
        ]
    elif not one_flag(labels, "labels", True):
        ticks = [(place, "") for place, _ in ticks]
    # Ticks join those that are there. An overlaid plot's are moved onto the axis beneath it.
    moved = {present.at(float(scale.axis.share(np.array(place)))): word for place, word in ticks}
    earlier = [] if present.bare else present.ticks or Scale(present).ticks()
    merged = {
        round(place, 12): word for place, word in [*earlier, *moved.items()] if math.isfinite(place)
    }
    panel.change(**{name: replace(present, ticks=sorted(merged.items()), bare=False)})


def _keys(look: Look, label: str, fills: Look | None) -> Iterator[Mark]:
    """Marks that lie nowhere, and so show only in the legend."""
    marks = [Mark("text", "key", np.empty(0), np.empty(0))]
    if fills is not None:
        marks += fills.boxes(*[_NOWHERE] * 4, fill=CLEAR)
    if look.has("lty") or look.has("lwd"):
        marks.append(look.line(_NOWHERE, _NOWHERE))
    if look.has("pch"):
        marks += look.points(_NOWHERE, _NOWHERE)
    return (replace(mark, name="key", label=label) for mark in marks)


@function("legend", invisible=True)
def legend(
    context: Context,
    x: Value,
    y: Value | None = None,
    legend: Value | None = None,
    fill: Promise | None = None,
    *,
    title: Value | None = None,
    horiz: bool = False,
    ncol: int = 1,
    **options: Promise,
) -> None:
    panel = current_panel(context)
    if legend is None:
        legend, y = y, None
    if legend is None:
        raise NbregError('Give the entries, as in `legend("topleft", legend = c("a", "b"))`.')
    place: Any
    if is_text(x):
        place = _LEGEND_PLACES[one_of("x", one_word(x, "x"), _LEGEND_PLACES)]
    elif y is None:
        raise NbregError('Give `x` and `y`, or a place such as "topleft".')
    else:
        place = (panel.x.placed(positions(x)).min(), panel.y.placed(positions(y)).max())
    Look.of(context, options)
    # Here `bg` and `cex` are the box's, and the symbols have `pt.bg` and `pt.cex`.
    own = {
        name.removeprefix("pt."): each
        for name, each in options.items()
        if name not in ("bg", "cex")
    }
    labels = [word or " " for word in as_words(legend).ravel()]
    for at, label in enumerate(labels):
        fills = None if fill is None else Look({"col": fill}, at)
        panel.add(_keys(Look(own, at), label, fills))
    heading = "" if title is None else label_text(title)
    panel.change(legend=Legend(place, heading, len(labels) if horiz else max(1, ncol)))
