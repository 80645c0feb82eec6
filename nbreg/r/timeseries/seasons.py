"""`decompose`: a series as its trend, its seasons and the rest, by moving averages."""

from __future__ import annotations

from typing import Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.timeseries.timing import is_regular
from nbreg.runtime.context import Context
from nbreg.runtime.convert import named_list
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector


@function("decompose")
def decompose(
    context: Context, x: Vector, type: Literal["additive", "multiplicative"] = "additive"
) -> RList:
    """The trend is the centred mean of one year, whose two ends share a season if they must."""
    period = context.call("frequency", x).floats.item() if is_regular(x) else 1
    if x.data.ndim != 1 or period < 2 or period % 1 or len(x) < 2 * period or x.missing().any():
        raise NbregError("`decompose` takes one `ts` with seasons, two full years and no gaps.")
    period = int(period)
    weights = np.convolve(np.ones(period), [1] if period % 2 else [0.5, 0.5]) / period
    trend = context.call("stats::filter", x, weights).floats
    without = np.subtract if type == "additive" else np.divide
    detrended = without(x.floats, trend)
    figure = np.array([np.nanmean(detrended[season::period]) for season in range(period)])
    figure = without(figure, figure.mean())
    seasonal = np.resize(figure, len(x))
    parts = {"seasonal": seasonal, "trend": trend, "random": without(detrended, seasonal)}
    series = {name: Vector(each, attributes=x.attributes) for name, each in parts.items()}
    entries = {"x": x, **series, "figure": figure, "type": type}
    return named_list(entries, {"class": ("decomposed.ts",)})
