"""stats: `prcomp`, the principal components, by which courses look at collinearity."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.printing import Style, printed
from nbreg.r.stats.variables import variables_of
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_matrix, matrix, named_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import FALSE, TRUE, names_of

_IMPORTANCE = ("Standard deviation", "Proportion of Variance", "Cumulative Proportion")


def _numeric_matrix(x: Value | RFrame) -> Vector:
    for _, column in x.items() if isinstance(x, RFrame) else [("", x)]:
        numbers(column)  # which refuses text by its name
    found: Vector = as_matrix(x)
    return found


def _titles(count: int) -> list[str]:
    return [f"PC{at + 1}" for at in range(count)]


@function("prcomp", lacks=["retx", "tol", "rank."])
def principal_components(
    context: Context, x: Vector | RFrame, *, center: Vector = TRUE, scale_: Vector = FALSE
) -> RList:
    """From the singular values of the centred data, as R has them."""
    given = _numeric_matrix(x)
    scaled = context.call("scale", given, center, scale_)
    if not np.isfinite(scaled.floats).all() or len(given) < 2:
        raise NbregError(
            "`prcomp` needs two rows or more, no missing value, and no constant column to scale."
            " Use `na.omit`, or leave that column out."
        )
    _, singular, axes = np.linalg.svd(scaled.floats, full_matrices=False)
    titles = _titles(len(singular))
    used = given.attributes | scaled.attributes  # R keeps those of an earlier `scale`
    parts = {
        "sdev": singular / np.sqrt(len(given) - 1),
        "rotation": matrix(axes.T, given.columns, titles),
        "center": used.get("scaled:center", False),
        "scale": used.get("scaled:scale", False),
        "x": matrix(scaled.floats @ axes.T, given.names, titles),
    }
    return named_list(parts, {"class": ("prcomp",)})


@method("prcomp", "formula", lacks=["subset", "na.action", "retx", "tol", "rank."])
def of_formula(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    *,
    center: Vector = TRUE,
    scale_: Vector = FALSE,
) -> RList:
    found = variables_of(context, formula, data)
    if found.left:
        raise NbregError("Write the formula with no left side, as in `~ x + z`.")
    columns = RFrame.of(found.right, None if data is None else data.index)
    complete = context.call("na.omit", columns)
    return principal_components(context, complete, center=center, scale_=scale_)


@method("print", "prcomp")
def print_components(context: Context, x: RList) -> str:
    style = context.state(Style)
    rotation = x.get("rotation")
    lines = [
        f"Standard deviations (1, .., p={len(x.get('sdev'))}):",
        *printed(x.get("sdev"), style),
        "",
        "Rotation (n x k) = ({} x {}):".format(*rotation.shape),
        *printed(rotation, style),
    ]
    return "\n".join(map(str, lines))


@method("summary", "prcomp")
def summary(object_: RList) -> RList:
    deviations = object_.get("sdev").floats
    shares = deviations**2 / (deviations**2).sum()
    lines = np.array([deviations, shares.round(5), shares.cumsum().round(5)])
    importance = matrix(lines, _IMPORTANCE, _titles(len(shares)))
    names = [*(object_.names or ()), "importance"]
    return RList([*object_.items, importance], names, {"class": ("summary.prcomp",)})


@method("print", "summary.prcomp")
def print_summary(x: RList) -> str:
    lines = printed(x.get("importance"), Style(digits=4))
    return "\n".join(["Importance of components:", *map(str, lines)])


@method("predict", "prcomp", "summary.prcomp")
def scores(context: Context, object_: RList, newdata: Vector | RFrame | None = None) -> Any:
    if newdata is None:
        return object_.get("x")
    rotation = object_.get("rotation")
    variables = names_of(rotation)
    everything = np.arange(len(newdata)) + 1
    chosen = context.call("[", newdata, everything, variables, drop=False) if variables else newdata
    given = _numeric_matrix(chosen)
    given.names = as_matrix(newdata).names
    scaled = context.call("scale", given, object_.get("center"), object_.get("scale"))
    return matrix(scaled.floats @ rotation.floats, given.names, rotation.columns)
