"""ggplot2's tools for data: bins, and a fit's diagnostics as a frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.model.fit import Fit
from nbreg.r.stats.models.designs import fitted_frame
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import require_length


@function("cut_number", "cut_interval", lacks=["length"])
def binned(context: Context, x: Vector, n: int, *dots: Promise) -> Any:
    """Into `n` bins of equal counts, or of equal widths."""
    require_length(n)
    if context.name == "cut_number":
        shares = np.linspace(0, 1, n + 1)
        breaks = context.call("quantile", x, shares, names=False, **{"na.rm": True})
    else:
        breaks = np.linspace(np.nanmin(x.floats), np.nanmax(x.floats), n + 1)
    return context.call("cut", x, breaks, *dots, **{"include.lowest": True})


@function("fortify")
def fortify(context: Context, model: Fit, data: RFrame | None = None) -> RFrame:
    frame = fitted_frame(model) if data is None else data
    influence = context.call("influence", model)
    columns = {
        ".hat": influence.get("hat"),
        ".sigma": influence.get("sigma"),
        ".cooksd": context.call("cooks.distance", model),
        ".fitted": context.call("predict", model),
        ".resid": context.call("resid", model),
        ".stdresid": context.call("rstandard", model),
    }
    for name, column in columns.items():
        frame = frame.with_column(name, column)
    return frame
