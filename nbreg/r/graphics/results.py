"""`plot` of Tukey's intervals, of a bootstrap, and of the best subsets."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.r.packages.boot import statistic_at
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import method
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks
from nbreg.runtime.vectors import names_of


@method("plot", "TukeyHSD", invisible=True)
def plot_tukey(context: Context, x: RList, **options: Promise) -> None:
    """An interval for each pair, the first at the top."""
    stroke = {name: each for name, each in options.items() if name in ("col", "lwd")}
    for name, table in zip(x.names or (), x.items, strict=True):
        centres, lower, upper, _ = table.values.T
        places = np.arange(len(table), 0, -1)
        looks: dict[str, Any] = {
            "xlim": np.array([np.nanmin([*lower, 0]), np.nanmax([*upper, 0])]),
            "ylim": np.array([0.5, len(table) + 0.5]),
            "main": f"{100 * x.attributes['conf.level']:g}% family-wise confidence level",
            "xlab": f"Differences in mean levels of {name}",
        }
        context.call(
            "plot", centres, places, **looks | {"ylab": "", "yaxt": "n", "pch": 19} | options
        )
        context.call("axis", 2, at=places, labels=names_of(table))
        context.call("segments", lower, places, upper, places, **stroke)
        context.call("abline", v=0, lty=2)


@method("plot", "boot", invisible=True)
def plot_bootstrap(context: Context, x: RList, index: int = 1, **options: Promise) -> None:
    estimate, draws = statistic_at(x, index)
    draws = draws[np.isfinite(draws)]
    before = context.call("par", mfrow=np.array([1, 2]))
    looks: dict[str, Any] = {"breaks": 25, "freq": False, "main": "Histogram of t", "xlab": "t*"}
    context.call("hist", draws, **looks | options)
    context.call("abline", v=estimate, lty=2)
    context.call("qqnorm", draws, main="", xlab="Quantiles of Standard Normal", ylab="t*")
    context.call("abline", draws.mean(), draws.std(ddof=1), lty=2)
    context.call("par", before)


@method("plot", "regsubsets", invisible=True)
def plot_subsets(
    context: Context,
    x: RList,
    *,
    scale: Literal["bic", "Cp", "adjr2", "r2"] = "bic",
    **options: Promise,
) -> None:
    """A row of blocks for each subset, the best at the top."""
    summary = context.call("summary", x)
    scores = summary.get({"Cp": "cp", "r2": "rsq"}.get(scale, scale)).values
    order = np.argsort(scores if scale.endswith("r2") else -scores)
    which = summary.get("which")
    rows, columns = np.nonzero(which.values[order])
    height, width = which.shape
    looks: dict[str, Any] = {"xlim": [-0.5, width - 0.5], "ylim": [-0.5, height - 0.5]}
    context.call(
        "plot", None, **looks | {"xlab": "", "ylab": scale, "xaxt": "n", "yaxt": "n"} | options
    )
    context.call(
        "rect",
        columns - 0.45,
        rows - 0.45,
        columns + 0.45,
        rows + 0.45,
        col="steelblue",
        border=np.nan,
    )
    context.call("axis", 1, at=np.arange(width), labels=which.columns, las=2)
    context.call("axis", 2, at=np.arange(height), labels=[f"{s:.3g}" for s in scores[order]])


@method("plot", "prcomp", invisible=True)
def scree_plot(context: Context, x: RList, **options: Looks) -> None:
    """The variances of the first ten components."""
    variances = x.get("sdev").floats[:10] ** 2
    context.call("barplot", variances, **{"ylab": "Variances", **options})
