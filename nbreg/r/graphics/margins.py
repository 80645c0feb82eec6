"""What goes around the last plot: titles, axes and a legend."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, one_of, takes_words
from nbreg.r.graphics.coordinates import positions
from nbreg.r.graphics.device import Panel, Scale, Ticks, current_panel, tick_name
from nbreg.r.graphics.look import Look, label_text
from nbreg.report.scene import CLEAR, Axis, Legend, Mark
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.parameters import Cosmetic, Looks, as_looks
from nbreg.runtime.values import Value, one_flag, one_word
from nbreg.runtime.vectors import as_words, is_text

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
_SIDES = {1: "x", 2: "y", 3: "top", 4: "right"}
_FARTHEST_LEGEND = 0.75  # from the middle of the plot, in lengths of its axes
_NOWHERE = np.array([np.nan])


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
    side: Cosmetic[int] = 3,
    line: object = None,
    *,
    at: Cosmetic[np.ndarray | None] = None,
    **options: Looks,
) -> None:
    panel = current_panel(context)
    if at is not None:
        context.call("axis", side, at, text)
    elif side == 3:
        panel.change(subtitle=f"{panel.scene.subtitle} {label_text(text)}".strip())
    else:
        _add_label(panel, side, label_text(text))


@function("title", invisible=True)
def title(
    context: Context,
    main: Promise | None = None,
    sub: Promise | None = None,
    xlab: Promise | None = None,
    ylab: Promise | None = None,
    **options: Looks,
) -> None:
    panel = current_panel(context)
    look = Look.of(context, options | {"main": main, "sub": sub, "xlab": xlab, "ylab": ylab})
    panel.change(title=look.label("main") or panel.scene.title)
    panel.change(caption=look.label("sub", panel.scene.caption))
    for side, name in ((1, "xlab"), (2, "ylab")):
        _add_label(panel, side, look.label(name))


def _ticks_at(at: Value, scale: Scale) -> Ticks:
    values = positions(at)
    words = map(tick_name, values) if at.kind == "number" else as_words(at)
    return list(zip(scale.measured(values).tolist(), map(str, words), strict=True))


def _relabelled(ticks: Ticks, labels: Value | None) -> Ticks:
    if labels is None or not labels.size:
        return ticks
    if labels.kind == "logical":
        return ticks if one_flag(labels, "labels", True) else [(place, "") for place, _ in ticks]
    if labels.size != len(ticks):
        raise NbregError(f"There are {len(ticks)} ticks and {labels.size} labels. Give one each.")
    return [(place, word or "") for (place, _), word in zip(ticks, as_words(labels), strict=True)]


@function("axis", invisible=True)
def axis(
    context: Context,
    side: int,
    at: Cosmetic[Value | None] = None,
    labels: Promise | None = None,
    **options: Looks,
) -> np.ndarray:
    panel = current_panel(context)
    name, present, scale = _side(panel, side)
    ticks = scale.ticks() if at is None else _ticks_at(at, scale)
    # They join the ticks that are there. An overlaid plot's are moved onto the axis beneath it.
    merged = dict([] if present.bare else present.ticks or Scale(present).ticks())
    with as_looks(context, "labels"):
        ticks = _relabelled(ticks, None if labels is None else as_atomic(labels.value))
    for place, word in ticks:
        if math.isfinite(place):
            merged[round(present.at(float(scale.axis.share(np.array(place)))), 12)] = word
    panel.change(**{name: replace(present, ticks=sorted(merged.items()), bare=False, hidden=False)})
    return scale.unmeasured(np.array([place for place, _ in ticks]))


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
@takes_words(x=_LEGEND_PLACES)
def legend(
    context: Context,
    x: Promise,
    y: Value | None = None,
    legend: Value | None = None,
    fill: Promise | None = None,
    *,
    title: Cosmetic[Value | None] = None,
    horiz: Cosmetic[bool] = False,
    ncol: Cosmetic[int] = 1,
    **options: Looks,
) -> None:
    panel = current_panel(context)
    if legend is None:
        legend, y = y, None
    if legend is None:
        raise NbregError('Give the entries, as in `legend("topleft", legend = c("a", "b"))`.')
    place: Any = "best"
    with as_looks(context, "x"):
        if is_text(x.value):
            place = _LEGEND_PLACES[
                one_of("x", one_word(x.value, "x").replace(" ", ""), _LEGEND_PLACES)
            ]
        elif y is None:
            raise NbregError('Give `x` and `y`, or a place such as "topleft".')
        else:
            left = panel.x.placed(positions(as_atomic(x.value))).min()
            place = (left, panel.y.placed(positions(y)).max())
            shares = np.array([panel.scene.x.share(left), panel.scene.y.share(place[1])])
            if not (np.abs(shares - 0.5) < _FARTHEST_LEGEND).all():
                place = "best"
    # Here `bg` and `cex` are the box's, and the symbols have `pt.bg` and `pt.cex`.
    own = Look.of(
        context,
        {name.removeprefix("pt."): options[name] for name in options if name not in ("bg", "cex")},
    )
    labels = [word or " " for word in as_words(legend).ravel()]
    for at, label in enumerate(labels):
        label += " " * labels[:at].count(label)  # equal labels would share a key
        fills = None if fill is None else replace(Look.of(context, {"col": fill}), series=at)
        panel.add(_keys(replace(own, series=at), label, fills))
    heading = "" if title is None else label_text(title)
    panel.change(legend=Legend(place, heading, len(labels) if horiz else max(1, ncol)))
