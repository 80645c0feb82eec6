"""Curves through a cloud of points, and normal Q-Q plots."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import quantiles
from nbreg.estimate.distributions import normal_quantiles
from nbreg.estimate.smoothers import interpolated_loess, lowess
from nbreg.r.graphics.coordinates import (
    points_of,
)
from nbreg.r.graphics.device import Extent, new_panel
from nbreg.r.graphics.look import Look
from nbreg.r.stats.moments import present
from nbreg.r.stats.variables import scope_of, variables_of
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, by_row, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.parameters import Cosmetic, Looks
from nbreg.runtime.rows import keyed
from nbreg.runtime.values import Vector, text
from nbreg.runtime.vectors import require_length

_TURNED = {"xlab": "ylab", "ylab": "xlab", "xlim": "ylim", "ylim": "xlim"}
_QUARTILES = np.array([0.25, 0.75])


@function("ppoints")
def plotting_positions(n: Vector) -> np.ndarray:
    size = n.size if n.size != 1 else int(n.floats.item())
    require_length(size)
    offset = 3 / 8 if size <= 10 else 1 / 2
    return np.asarray((np.arange(1, size + 1) - offset) / (size + 1 - 2 * offset))


@function("qqnorm", invisible=True)
def normal_plot(
    context: Context, y: np.ndarray, *, plot_it: bool = True, datax: bool = False, **options: Looks
) -> RList:
    y = y.ravel()
    known = np.flatnonzero(~np.isnan(y))
    x = np.full(len(y), np.nan)
    shares = plotting_positions(Vector(np.array([len(known)])))
    x[known[np.argsort(y[known], kind="stable")]] = normal_quantiles(shares)
    axes = (Extent("Theoretical Quantiles", x), Extent("Sample Quantiles", y))
    if datax:
        x, y = y, x
        axes = axes[::-1]
        options = {_TURNED.get(name, name): given for name, given in options.items()}
    if plot_it:
        look = Look.of(context, options)
        new_panel(context, look, *axes, title="Normal Q-Q Plot").add(look.points(x, y))
    return named_list({"x": x, "y": y})


def quartile_line(
    values: np.ndarray, shares: np.ndarray = _QUARTILES, places: np.ndarray | None = None
) -> tuple[float, float]:
    """The intercept and slope of a line through two quantiles, by default at the normal's."""
    heights = quantiles(present(values), shares)
    places = normal_quantiles(shares) if places is None else places
    slope = np.diff(heights)[0] / np.diff(places)[0]
    return float(heights.mean() - slope * places.mean()), float(slope)


@function("qqplot", invisible=True, lacks=["conf.level"])
def quantile_plot(
    context: Context, x: Promise, y: Promise, plot_it: bool = True, **options: Looks
) -> RList:
    """The longer sample is thinned to the other's length, by interpolation."""
    samples = [present(numbers(as_atomic(each.value))) for each in (x, y)]
    shares = np.linspace(0, 1, min(map(len, samples)))
    across, up = (quantiles(each, shares) for each in samples)
    if plot_it:
        look = Look.of(context, options)
        panel = new_panel(context, look, Extent(x.text, across), Extent(y.text, up))
        panel.add(look.traced(across, up))
    return named_list({"x": across, "y": up})


@function("halfnorm", invisible=True)
def half_normal_plot(
    context: Context,
    x: np.ndarray,
    nlab: Cosmetic[int] = 2,
    labs: Cosmetic[list[str] | None] = None,
    **options: Looks,
) -> None:
    """faraway's. The `nlab` largest values stand as their labels."""
    sizes = np.abs(x.ravel())
    order = np.argsort(sizes, kind="stable")[: np.count_nonzero(~np.isnan(sizes))]
    expected = normal_quantiles((len(order) + np.arange(1, len(order) + 1)) / (2 * len(order) + 1))
    look = Look.of(context, options)
    up = Extent("Sorted Data", np.append(sizes, 0))
    panel = new_panel(context, look, Extent("Half-normal quantiles", expected), up)
    plain = int(np.clip(len(order) - nlab, 0, len(order)))
    panel.add(look.points(expected[:plain], sizes[order[:plain]]))
    words = np.resize(labs or np.arange(1, len(sizes) + 1).astype(str), len(sizes))
    context.call("text", expected[plain:], sizes[order[plain:]], text(words[order[plain:]]))


@function("qqline", invisible=True, lacks=["qtype"])
def normal_line(
    context: Context,
    y: np.ndarray,
    datax: bool = False,
    *,
    distribution: Callback | None = None,
    probs: np.ndarray | None = None,
    **options: Looks,
) -> None:
    shares = _QUARTILES if probs is None else probs
    if len(shares) != 2:
        raise NbregError("`probs` must be two shares, such as `c(0.25, 0.75)`.")
    places = numbers(as_atomic(distribution(shares))) if distribution else None
    intercept, slope = quartile_line(y, shares, places)
    if datax and not slope:
        context.call("abline", v=intercept, **options)
    elif datax:
        context.call("abline", -intercept / slope, 1 / slope, **options)
    else:
        context.call("abline", intercept, slope, **options)


@function("lowess")
def robust_smooth(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    f: float = 2 / 3,
    iter: int = 3,
    delta: float | None = None,
) -> RList:
    across, up = points_of(context, x, y).arrays
    if len(across) < 2 or not np.isfinite([across, up]).all():
        raise NbregError("`lowess` needs two points or more, none missing. Use `na.omit` first.")
    order = np.argsort(across, kind="stable")
    step = 0.01 * np.ptp(across) if delta is None else delta
    return named_list({"x": across[order], "y": lowess(across[order], up[order], f, iter, step)})


def _loess_at(fit: RList, at: np.ndarray) -> np.ndarray:
    """As in R, there is no prediction outside the range of the data."""
    x, y, weights, span = (fit.get(name).floats for name in ("x", "y", "weights", "span"))
    inside = (at >= x.min()) & (at <= x.max())
    heights = np.full(len(at), np.nan)
    heights[inside] = interpolated_loess(x, y, weights, at[inside], span.item()).heights
    return heights


@function("loess")
def loess(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    weights: Promise | None = None,
    *,
    span: float = 0.75,
) -> RList:
    found = variables_of(context, formula, data)
    (_, response), (_, predictor) = found.pair("loess(wage ~ exper)")
    chosen = weights and context.evaluate(weights.node, scope_of(context, formula, data))
    given = np.ones(len(response)) if chosen is None else numbers(as_atomic(chosen))
    columns = np.array([numbers(predictor), numbers(response), given])
    rows = np.flatnonzero(np.isfinite(columns).all(axis=0))
    x, y, given = columns[:, rows]
    if not (given > 0).all():
        raise NbregError("The weights of `loess` must be positive.")
    heights = interpolated_loess(x, y, given, x, span).heights
    whole = pd.RangeIndex(len(response)) if data is None else data.index
    origin = None if data is None else keyed(data.origin, rows)
    parts = {
        "n": len(x),
        "fitted": by_row(heights, whole[rows], origin),
        "residuals": by_row(y - heights, whole[rows], origin),
        "x": x,
        "y": y,
        "weights": given,
        "span": span,
        "formula": formula,
    }
    return named_list(parts, {"class": ("loess",)})


@method("predict", "loess")
def predict_loess(context: Context, fit: RList, /, newdata: object = None) -> Any:
    if newdata is None:
        return fit.get("fitted")
    if isinstance(newdata, RFrame):
        formula = fit.get("formula")
        newdata = context.evaluate(formula.node.children[-1], scope_of(context, formula, newdata))
    return _loess_at(fit, numbers(as_atomic(newdata)).ravel())


@method("fitted", "loess")
@method("resid", "loess")
@method("residuals", "loess")
def loess_part(context: Context, fit: RList, /) -> Any:
    return fit.get("fitted" if context.name == "fitted" else "residuals")


@method("print", "loess")
def print_loess(x: RList) -> str:
    rows, span = (x.get(name).data.item() for name in ("n", "span"))
    return f"A loess curve for {x.get('formula')!r}, on {rows:,} rows with span {span:g}."
