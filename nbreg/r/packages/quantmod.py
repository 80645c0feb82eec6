"""quantmod's `Lag` and `Delt`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix
from nbreg.runtime.library import function
from nbreg.runtime.objects import class_of
from nbreg.runtime.values import Vector

_ONE = np.ones(1)


def _one_series(context: Context, x: Vector) -> np.ndarray:
    if x.size != len(x):
        raise NbregError(f"nbreg's `{context.name}` takes one series. Pick a column.")
    return x.floats.ravel()


def _earlier(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A column for each number of steps back."""
    if not ((steps >= 0) & (steps % 1 == 0)).all():
        raise NbregError("`k` counts periods back, so it is whole and not negative.")
    rows = np.arange(len(values))[:, None] - steps.astype(int)
    return np.where(rows >= 0, values[np.maximum(rows, 0)], np.nan)


def _columns(values: np.ndarray, names: list[str], like: Vector) -> Any:
    result = matrix(values, None, names)
    return replace(result, attributes=like.attributes) if "zoo" in class_of(like) else result


@function("Lag")
def lagged(context: Context, x: Vector, k: np.ndarray = _ONE) -> Any:
    if "ts" in class_of(x):
        r_gives("a `ts` the same values at earlier times. Here each row has the value before.")
    return _columns(_earlier(_one_series(context, x), k), [f"Lag.{each:g}" for each in k], x)


@function("Delt")
def changes(
    context: Context,
    x1: Vector,
    *,
    k: np.ndarray = _ONE,
    type_: Literal["arithmetic", "log"] = "arithmetic",
) -> Any:
    values = _one_series(context, x1)
    ratios = values[:, None] / _earlier(values, k)
    names = [f"Delt.{each:g}.{type_}" for each in k]
    return _columns(np.log(ratios) if type_ == "log" else ratios - 1, names, x1)
