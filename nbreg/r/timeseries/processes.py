"""Simulated time series: `arima.sim`, and `filter`, which builds one from its shocks."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.stats.random.stream import Stream
from nbreg.r.timeseries.timing import note_skipped_times
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import require_length


def _coefficients(model: RList, part: str) -> np.ndarray:
    return np.asarray(as_atomic(model.get(part)).data, dtype=float)


def _recursion(shocks: np.ndarray, ar: np.ndarray) -> np.ndarray:
    """y[t] = shocks[t] + Σ ar[j] y[t − j] is a banded triangular system."""
    from scipy.linalg.blas import dtbsv

    bands = np.tile([1.0, *-ar], (len(shocks), 1)).T
    return np.asarray(dtbsv(len(ar), bands, shocks, lower=1))


@function("arima.sim")
def arima_sim(context: Context, model: RList, n: int, *, mean: float = 0, sd: float = 1) -> Any:
    """The series starts early enough for its first value's weight to have fallen to e^-6."""
    ar = _coefficients(model, "ar")
    ma = _coefficients(model, "ma")
    order = _coefficients(model, "order")
    persistence = np.abs(np.roots([1, *-ar])).max(initial=0)
    if persistence >= 1:
        raise NbregError("The `ar` part is not stationary. For a random walk, use `cumsum`.")
    burn_in = len(ar) + len(ma) + (int(np.ceil(-6 / np.log(persistence))) if persistence else 0)
    require_length(burn_in + n)
    shocks = mean + sd * context.state(Stream).normals(burn_in + n)
    moving = np.convolve(shocks, [1, *ma])[: len(shocks)]
    moving[: len(ma)] = 0
    series = _recursion(moving, ar)[burn_in:]
    for _ in range(int(order[1]) if len(order) == 3 else 0):
        series = np.append(0, np.cumsum(series))
    return context.call("ts", series)


@function("stats::filter")
def linear_filter(
    context: Context,
    x: Vector,
    filter: np.ndarray,
    method: Literal["convolution", "recursive"] = "convolution",
    sides: int = 2,
    *,
    init: np.ndarray | None = None,
) -> Any:
    """A moving average, or an autoregression driven by `x`."""
    if x.data.ndim != 1 or not 0 < len(filter) <= len(x):
        raise NbregError("`filter` takes one series, and at most as many weights as it has values.")
    note_skipped_times(x)
    if method == "recursive":
        shocks = x.floats.copy()
        for age, earlier in enumerate(() if init is None else init[: len(filter)]):
            shocks[: len(filter) - age] += earlier * filter[age:]
        values = _recursion(shocks, filter)
    else:
        values = np.full(len(x), np.nan)
        ahead = len(filter) // 2 if sides == 2 else 0
        values[len(filter) - 1 - ahead : len(x) - ahead] = np.convolve(x.floats, filter, "valid")
    if "tsp" in x.attributes:
        return Vector(values, attributes=x.attributes)
    return context.call("ts", values)
