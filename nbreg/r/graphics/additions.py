"""Calls that add to the last plot: lines, shapes and words."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.graphics.coordinates import of_formula, points_of, positions
from nbreg.r.graphics.device import current_panel
from nbreg.r.graphics.look import Look, alike
from nbreg.report.scene import CLEAR, Anchor, Mark
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_words, is_text, names_of

_RUG_SHARE = 0.03
_MOST_TEXTS = 2_000
_ANCHORS: dict[int, Anchor] = {0: "centre", 1: "below", 2: "left", 3: "above", 4: "right"}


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


@function("abline", invisible=True, lacks=["untf"])
def abline(
    context: Context,
    a: object = None,
    b: float | None = None,
    h: Value | None = None,
    v: Value | None = None,
    reg: object = None,
    coef: object = None,
    **options: Looks,
) -> None:
    """On a logarithmic axis the line is straight in the logarithms, as in R."""
    panel = current_panel(context)
    look = Look.of(context, options)
    model = next((each for each in (a, reg, coef) if each is not None), None)
    lines: list[Mark] = []
    if model is not None:
        if b is None:
            intercept, slope = _coefficients(context, model)
        else:
            intercept, slope = numbers(as_atomic(model)).ravel()[0], b
        heights = intercept + slope * panel.x.measured(panel.x.ends)
        lines.append(look.line(panel.x.ends, panel.y.unmeasured(heights)))
    if h is not None:
        left, right = panel.x.ends
        lines += look.strokes(left, positions(h), right, positions(h))
    if v is not None:
        bottom, top = panel.y.ends
        lines += look.strokes(positions(v), bottom, positions(v), top)
    panel.add(replace(line, endless=True) for line in lines)


@function("segments", "arrows", invisible=True)
def segments(
    context: Context,
    x0: np.ndarray,
    y0: np.ndarray,
    x1: np.ndarray | None = None,
    y1: np.ndarray | None = None,
    *further: Promise,
    **options: Looks,
) -> None:
    in_order = ["length", "angle", "code"] * (context.name == "arrows") + ["col", "lty", "lwd"]
    free = (name for name in in_order if name not in options)
    look = Look.of(context, options | dict(zip(free, further, strict=False)), code=int)
    code = look.get("code", int, 2)
    start = (x0, y0)
    end = (x0 if x1 is None else x1, y0 if y1 is None else y1)
    panel = current_panel(context)
    if context.name == "segments" or 90 in look.get("angle", np.ndarray, []) or not code:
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
    **options: Looks,
) -> None:
    look = Look.of(context, options)
    current_panel(context).add(look.boxes(xleft, ybottom, xright, ytop, fill=CLEAR))


@function("polygon", invisible=True)
def polygon(context: Context, x: Promise, y: Promise | None = None, **options: Looks) -> None:
    """Missing values part one polygon from the next."""
    across, up = points_of(context, x, y).arrays
    pieces = np.cumsum(np.isnan(across + up))
    look = Look.of(context, options)
    opacity = 0.4 if "density" in look.options else 1.0  # hatching lets the plot show through
    styles = (look.colours(default=CLEAR), look.colours("border"))
    for members, (fill, border) in alike(pieces.max(initial=0) + 1, *styles):
        rows = np.isin(pieces, members)
        shape = Mark("polygon", "polygon", across[rows], up[rows], colour=fill, outline=border)
        current_panel(context).add([replace(shape, opacity=opacity, width=1)])


@function("rug", invisible=True)
def rug(
    context: Context,
    x: Value,
    *,
    side: Cosmetic[int] = 1,
    ticksize: Cosmetic[float] = _RUG_SHARE,
    **options: Looks,
) -> np.ndarray:
    panel = current_panel(context)
    scale = panel.y if side in (1, 3) else panel.x
    shares = (0, ticksize) if side in (1, 2) else (1, 1 - ticksize)
    edge, tip = scale.unmeasured(np.array([scale.axis.at(share) for share in shares]))
    places = positions(x)
    ends = (places, edge, places, tip) if side in (1, 3) else (edge, places, tip, places)
    panel.add(Look.of(context, options).with_defaults(context, lwd=0.5).strokes(*ends))
    return np.sort(places[np.isfinite(places)])


@function("grid", invisible=True, ignore=("nx", "ny"))
def grid(context: Context, *counts: Promise, **options: Looks) -> None:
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
    pos: Cosmetic[np.ndarray | None] = None,
    data: RFrame | None = None,
    **options: Looks,
) -> None:
    if y is not None and labels is None and is_text(y.value):
        labels, y = y, None
    if isinstance(x.value, RFormula):
        given = options if labels is None else {**options, "labels": labels}
        points, options = of_formula(context, x.value, data if y is None else y.table, given)
        labels = options.pop("labels", None)
        across, up = points.arrays
    elif y is None:
        across, up = points_of(context, x, None).arrays
    else:
        across, up = (positions(as_atomic(each.value)) for each in (x, y))
    numbered = Vector(np.arange(1, len(across) + 1))
    words = as_words(numbered if labels is None else as_atomic(labels.value)).ravel()
    size = max(len(across), len(up))
    if size > _MOST_TEXTS:
        context.note(f"Over {_MOST_TEXTS:,} texts don't fit, so they are left out. Label a subset.")
        return
    across, up, words = (np.resize(each, size) for each in (across, up, words))
    look = Look.of(context, options)
    side = {0: 4, 1: 2}.get(np.append(look.get("adj", np.ndarray, []), 0.5)[0], 0)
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
