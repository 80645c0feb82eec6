"""Plots along time: as the frame declares it, or else in the order of the rows."""

from __future__ import annotations

import math

import numpy as np

from nbreg.design.timeline import Declaration, TimeOrder, declared_column
from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL
from nbreg.estimate.serial import autocorrelations, usual_lags
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.plots import positions
from nbreg.plots.clouds import MOST_POINTS, row_scene
from nbreg.plots.look import Look
from nbreg.plots.positions import Positions
from nbreg.plots.residuals import counted_cloud, guides
from nbreg.present.labels import variable_label
from nbreg.report.scene import BLUE, GREY, INK, Axis, Mark, Scene, horizontal
from nbreg.runtime.values import Vector


def _times(model: Model, order: TimeOrder) -> Positions:
    """Where each counted row lies in time."""
    frame = model.sample.frame
    rows = model.sample.of_counted(model.sample.positions)
    declaration = Declaration.of(frame)
    if declaration is not None and declaration.time is not None and order.time_name:
        key = declaration.time
        label = key if isinstance(key, str) else "Time"
        value = declared_column(frame, key)
        if isinstance(value, Vector):
            return positions.of_value(label, value.take(rows), rows)
    if order.declared:
        return positions.of_value("Period", Vector(order.periods + 1.0), rows)
    return positions.of_value("Row number", Vector(rows + 1.0), rows)


def _joined(name: str, x: np.ndarray, y: np.ndarray, order: TimeOrder, colour: str) -> Mark:
    """Strokes from each period to the next, so that none crosses a gap or joins two units."""
    earlier = order.earlier(1)
    ends = np.flatnonzero(earlier >= 0)
    starts = earlier[ends]
    is_panel = order.units is not None
    return Mark(
        "segments",
        name,
        x[starts],
        y[starts],
        x2=x[ends],
        y2=y[ends],
        colour=colour,
        width=1 if is_panel else 1.5,
        opacity=0.35 if is_panel else 1,
    )


def _order_caption(order: TimeOrder) -> str:
    return f"Rows follow each other {order.description.replace('`', '')}."


def _residual_caption(model: Model, order: TimeOrder) -> str:
    """What GLS leaves should be uncorrelated, where y minus Xb is not."""
    transformed = " The residuals are those of the transformed rows." if model.spec.errors else ""
    return _order_caption(order) + transformed


def series_scene(model: Model, x: Node | None, look: Look) -> Scene:
    """The response with its fitted values, or else the variable `x`."""
    sample = model.sample
    order = sample.time_order("This plot")
    placed = _times(model, order)
    value = Vector(model.y) if x is None else sample.value(x)
    label = variable_label(x or model.spec.formula.response)
    if not isinstance(value, Vector) or value.values.ndim > 1:
        raise NbregError(
            f"A series needs numbers, and `{label}` has none. Choose another variable."
        )
    heights = sample.of_counted(value.floats)
    cloud = counted_cloud(model, placed.values, heights, look)
    marks = []
    caption = _order_caption(order)
    if len(heights) <= MOST_POINTS:
        is_known = np.isfinite(heights)
        marks.append(_joined("series", cloud.x, cloud.y, order.take(is_known), GREY))
        if x is None and order.units is None:
            fitted = sample.of_counted(model.fitted)
            marks.append(_joined("fit", placed.values, fitted, order, cloud.line_colour))
            caption += f" {'The bolder line' if cloud.colours else 'Blue'}: the fitted values."
    up = Axis.around(
        label,
        cloud.y,
        *(mark.y for mark in marks),
        *(mark.y2 for mark in marks if mark.y2 is not None),
    )
    return row_scene(
        "Series", cloud, placed.axis, up, [*marks, *guides(model, cloud, look)], caption
    )


def residual_series_scene(model: Model, x: Node | None, look: Look) -> Scene:
    order = model.sample.time_order("This plot")
    placed = _times(model, order)
    resid = model.result.residuals("pearson")
    cloud = counted_cloud(model, placed.values, resid, look)
    marks = [horizontal("zero", placed.axis, 0), *guides(model, cloud, look)]
    if not cloud.dense:
        marks.append(_joined("series", placed.values, resid, order, GREY))
    caption = (
        f"{_residual_caption(model, order)} Serial correlation shows as long runs of one sign."
    )
    up = Axis.around("Residual", resid, [0])
    return row_scene("Residuals over time", cloud, placed.axis, up, marks, caption)


def acf_scene(model: Model, x: Node | None, look: Look) -> Scene:
    order = model.sample.time_order("This plot")
    resid = model.result.residuals("pearson")
    most = min(int(np.ptp(order.periods)), usual_lags(len(resid)))
    heights = autocorrelations(resid, most, order.earlier)[1:]
    if not np.isfinite(heights).any():
        raise NbregError(
            "Autocorrelations need residuals that vary over time. Choose another plot."
        )
    lags = np.arange(1.0, len(heights) + 1)
    limit = NORMAL.critical(look.level) / math.sqrt(model.result.nobs)
    ticks = [(lag, f"{lag:g}") for lag in lags.tolist()[:: 1 + len(lags) // 10]]
    across = Axis("Lag", 0.3, len(lags) + 0.7, ticks)
    ends = np.array([across.low, across.high])
    marks = [
        Mark("band", "band", ends, np.full(2, -limit), y2=np.full(2, limit), opacity=0.25),
        Mark("line", "zero", ends, np.zeros(2), colour=INK, width=1),
        Mark("segments", "acf", lags, np.zeros(len(lags)), lags, heights, BLUE, width=4),
    ]
    caption = (
        f"{_residual_caption(model, order)} With no serial correlation, about"
        f" {100 * look.level:g}% of the bars end in the shaded range."
    )
    up = Axis.around("Autocorrelation", heights, [-limit, limit])
    return Scene("Residual autocorrelations", across, up, marks, caption)
