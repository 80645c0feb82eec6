"""Plots of a variable by groups: `stripchart` and `interaction.plot`."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from nbreg.r.graphics.boxes import group_places, renamed, samples_of
from nbreg.r.graphics.coordinates import level_ticks
from nbreg.r.graphics.device import Extent, draw_upright_or_turned, new_panel
from nbreg.r.graphics.look import Look
from nbreg.report.scene import Legend, Mark
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.parameters import Cosmetic, Looks

_TALLEST_STACK = 0.85  # of the distance between groups
_STACK_STEP = 0.05


@function("stripchart", invisible=True, lacks=["na.action"])
def stripchart(
    context: Context,
    x: Promise,
    data: RFrame | None = None,
    *,
    subset: Promise | None = None,
    method: Literal["overplot", "jitter", "stack"] = "overplot",
    jitter: float = 0.1,
    vertical: Cosmetic[bool] = False,
    group_names: Cosmetic[list[str] | None] = None,
    **options: Looks,
) -> None:
    samples = renamed(context, samples_of(context, [x], data, subset), group_names)
    look = Look.of(context, options, add=bool, at=np.ndarray).with_defaults(context, pch=0)
    places = group_places(look, samples.names)
    shifts: list[np.ndarray] = [np.zeros(len(values)) for values in samples.values]
    if method == "jitter":
        shifts = [context.call("runif", len(each), -jitter, jitter).floats for each in shifts]
    if method == "stack":
        ties = [pd.Series(each).groupby(each, dropna=False).cumcount() for each in samples.values]
        step = min(_STACK_STEP, _TALLEST_STACK / np.concatenate(ties).max(initial=1))
        shifts = [step * each.to_numpy() for each in ties]
    marks: list[Mark] = []
    for at, values in enumerate(samples.values):
        marks += replace(look, series=at).points(places[at] + shifts[at], values)
    held = np.concatenate([places - 0.25, places + 0.25, *(mark.x for mark in marks)])
    across = Extent("", held, list(zip(places, samples.names, strict=True)))
    up = Extent(samples.value_label, np.concatenate(samples.values))
    draw_upright_or_turned(context, look, (across, up), marks, horizontal=not vertical)


@function("interaction.plot", invisible=True, ignore=("fixed", "xtick"))
def interaction_plot(
    context: Context,
    x_factor: Promise,
    trace_factor: Promise,
    response: Promise,
    fun: Promise | None = None,
    *,
    legend: Cosmetic[bool] = True,
    **options: Looks,
) -> None:
    """A line of the response's means for each level of the trace."""
    groups = context.call("list", x_factor.renamed(None), trace_factor.renamed(None))
    means = context.call(
        "tapply", response.renamed(None), groups, fun.renamed(None) if fun else "mean"
    )
    levels, traces = (as_factor(as_atomic(each)).levels for each in groups.items)
    places = np.arange(1.0, len(levels) + 1)
    look = Look.of(context, options, **{"trace.label": str})
    look = look.with_defaults(context, lty=np.arange(len(traces), 0, -1), pch=list("123456789"))
    across = Extent(x_factor.text, np.append(places, [0.9, len(levels) + 0.1]), level_ticks(levels))
    up = Extent(f"{fun.text if fun else 'mean'} of {response.text}", numbers(means))
    panel = new_panel(context, look, across, up)
    for at, (name, heights) in enumerate(zip(traces, up.values.T, strict=True)):
        marks = replace(look, series=at).traced(places, heights, "l")
        panel.add(replace(mark, label=name if legend else "") for mark in marks)
    panel.change(legend=Legend("outside", look.get("trace.label", str, trace_factor.text)))
