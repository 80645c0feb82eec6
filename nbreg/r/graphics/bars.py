"""`barplot`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.r.base.arrays import cells_of, titles_of
from nbreg.r.base.tabulation import levels_of
from nbreg.r.graphics.coordinates import level_ticks
from nbreg.r.graphics.device import Extent, Ticks, current_panel, draw_upright_or_turned, panel_for
from nbreg.r.graphics.look import FILL, Look
from nbreg.r.stats.variables import variables_of
from nbreg.report.scene import PALETTE, Legend, Mark
from nbreg.runtime.context import Context
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_words, names_of


def _bar_edges(widths: np.ndarray, space: np.ndarray | None) -> np.ndarray:
    """The bars' left edges. `widths` has a row for each bar in a cluster."""
    shape = widths.shape
    gaps = np.full(shape, 0.2)
    if shape[0] > 1:
        within, between = (0.0, 1.0) if space is None else np.resize(space, 2)
        gaps[:] = within
        gaps[0] = between
    elif space is not None:
        gaps = np.resize(space, shape)
    rights = np.cumsum((gaps * widths.mean() + widths).ravel(order="F"))
    return np.asarray(rights.reshape(shape, order="F") - widths)


def _bar_names(height: Vector, given: Value | None, middles: np.ndarray) -> Ticks:
    """One under each bar, or one under each cluster."""
    own = height.columns if height.data.ndim == 2 else names_of(height)
    labels = list(own or [""] * middles.shape[1]) if given is None else as_words(given).tolist()
    places = middles.ravel(order="F") if len(labels) == middles.size else middles.mean(axis=0)
    return list(zip(places, map(str, labels), strict=False))


def _add_legend(context: Context, height: Vector, entries: Value | None, look: Look) -> None:
    """TRUE stands for the names of the rows."""
    if entries is None or (entries.kind == "logical" and not entries.data.all()):
        return
    words = levels_of(height)[0] if entries.kind == "logical" else entries
    context.call("legend", "topright", legend=words, fill=look.options.get("col", FILL))
    current_panel(context).change(legend=Legend("best"))


@function(
    "barplot",
    invisible=True,
    ignore=("args.legend", "axisnames"),
    lacks=("offset", "plot"),
)
def barplot(
    context: Context,
    height: Vector,
    width: np.ndarray | None = None,
    space: np.ndarray | None = None,
    *,
    names_arg: Cosmetic[Value | None] = None,
    names: Cosmetic[Value | None] = None,
    legend_text: Cosmetic[Value | None] = None,
    legend: Cosmetic[Value | None] = None,
    beside: bool = False,
    horiz: Cosmetic[bool] = False,
    **options: Looks,
) -> np.ndarray:
    """A matrix's columns are stacks, or clusters if `beside`. It returns the bars' middles."""
    if cells_of(height).ndim > 2:
        raise NbregError("Bars show a vector or a matrix. For this table, use `mosaicplot`.")
    heights = np.atleast_2d(height.floats)
    is_matrix = height.data.ndim == 2
    clustered = beside and is_matrix
    shape = heights.shape if clustered else (1, heights.shape[1])
    widths = np.resize(1.0 if width is None else width, shape[::-1]).T
    edges = _bar_edges(widths, space)
    tops = heights if clustered else np.cumsum(heights, axis=0)
    look = Look.of(context, options, add=bool)
    if is_matrix:
        look = look.with_defaults(context, col=list(PALETTE[: len(heights)]))
    bars: list[Mark] = []
    for row, lefts in enumerate(np.broadcast_to(edges, heights.shape)):
        # A vector's colours go bar by bar, and a matrix's row by row.
        own = replace(look, series=row) if is_matrix else look
        rights = lefts + widths[row % len(widths)]
        bars += own.boxes(lefts, tops[row] - heights[row], rights, tops[row], fill=FILL)
    middles = edges + widths / 2
    ticks = _bar_names(height, names_arg if names is None else names, middles)
    axes = (Extent("", np.append(edges, edges + widths), ticks), Extent("", np.append(tops, 0)))
    draw_upright_or_turned(context, look, axes, bars, horiz)
    _add_legend(context, height, legend_text if legend is None else legend, look)
    return np.asarray(middles if clustered else middles[0])


@method("barplot", "formula", invisible=True, lacks=("subset", "na.action"))
def barplot_formula(
    context: Context, formula: RFormula, data: RFrame | None = None, **options: Looks
) -> Any:
    (y_label, _), (x_label, _) = variables_of(context, formula, data).pair("mean ~ group")
    labels = {"xlab": x_label, "ylab": y_label}
    return context.call("barplot", context.call("xtabs", formula, data), **(labels | options))


@method("plot", "table", invisible=True)
@method("lines", "table", invisible=True)
@method("points", "table", invisible=True)
def plot_table(context: Context, x: Vector, **options: Looks) -> None:
    """A spike for each count, at its value if the names are numbers."""
    if cells_of(x).ndim > 1:
        context.call("mosaicplot", x, **({"main": ""} | options))
        return
    (names,) = levels_of(x)
    places = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy(float)
    ticks: Ticks = ()
    if np.isnan(places).any():
        places, ticks = np.arange(1.0, len(names) + 1), level_ticks(names)
    look = Look.of(context, options).with_defaults(context, lwd=3, add=context.name != "plot")
    axes = (Extent(titles_of(x)[0], places, ticks), Extent("", np.append(x.floats, 0)))
    panel_for(context, look, *axes).add(look.traced(places, x.floats, "h"))
