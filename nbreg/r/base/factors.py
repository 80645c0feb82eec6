"""A factor's levels. `factor`, `cut` and their kin are the functions that formulas use."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, count
from nbreg.r.formula_functions import formula_function
from nbreg.runtime.coercion import relabelled
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import is_factor, require_length


@function("as.factor")
def as_factor_(context: Context, x: Value) -> Any:
    """Unlike `factor`, it keeps the levels that no entry has."""
    return x if is_factor(x) else context.call("factor", x)


@function("interaction")
def interaction(context: Context, *factors: object, sep: str = ".", drop: bool = False) -> Any:
    given = (
        as_list(factors[0]).items
        if len(factors) == 1 and isinstance(factors[0], RFrame | RList)
        else factors
    )
    parts = [context.call("as.factor", each) for each in given]
    return formula_function(context, "interaction", *parts, sep=sep, drop=drop)


@function("levels")
def levels(x: object) -> Factor | None:
    return text(x.levels) if isinstance(x, Factor) and x.kind != "text" else None


@function("nlevels")
def nlevels(x: object) -> int:
    return len(x.keys) if isinstance(x, Factor) and x.kind != "text" else 0


@function("levels<-")
def with_levels(x: Value, value: list[str]) -> Factor:
    if not isinstance(x, Factor) or x.kind == "text":
        raise NbregError("Only a factor has levels. Write `factor(x, labels = ...)`.")
    if len(value) < len(x.keys):
        raise NbregError(f"There are {count(len(value), 'name')} for {len(x.keys)} levels.")
    return replace(relabelled(x, value), source="", numeric=False)


@function("droplevels")
def droplevels(x: object) -> Any:
    if not isinstance(x, RFrame):
        value = as_atomic(x)
        if not isinstance(value, Factor):
            raise NbregError("`droplevels` takes a factor or a data frame.")
        return value.without_unused()
    for name, column in x.items():
        if isinstance(column, Factor) and column.kind != "text":
            x = x.with_column(name, column.without_unused())
    return x


@function("gl")
def gl(
    n: int,
    k: int,
    length: int | None = None,
    labels: list[str] | None = None,
    ordered: bool = False,
) -> Factor:
    length = n * k if length is None else length
    require_length(max(length, n))
    if min(n, k) < 1 or (labels is not None and len(labels) != n):
        raise NbregError("`n` and `k` must be 1 or more, and `labels` has one for each level.")
    keys = np.array(labels or [str(level + 1) for level in range(n)], dtype=object)
    return Factor(np.arange(length) // k % n, keys, "ordered" if ordered else "factor")


@function("reorder")
def reorder(
    context: Context,
    x: Factor,
    by: Vector,
    /,
    fun: Callback | None = None,
    *,
    decreasing: bool = False,
) -> Factor:
    parts = [by.take(x.codes == code) for code in range(len(x.keys))]
    scores = np.array(
        [(fun(part) if fun else context.call("mean", part)).floats.item() for part in parts]
    )
    order = np.argsort(-scores if decreasing else scores, kind="stable")
    return x.with_levels([x.levels[code] for code in order])
