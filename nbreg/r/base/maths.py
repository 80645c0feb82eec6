"""Functions that work entry by entry, and running totals."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.operators import as_frame_like
from nbreg.r.formula_functions import formula_function
from nbreg.runtime import arithmetic, subscripts
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.functions import log_in_base, rounded
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries
from nbreg.runtime.values import Value, Vector, scalar
from nbreg.runtime.vectors import (
    as_integers,
    concatenated,
    is_factor,
    is_whole_type,
    level_codes,
    pick,
    shaped_like,
    stripped,
)

Elementwise = Callable[..., np.ndarray]


def _special(name: str) -> Elementwise:
    def compute(*arrays: np.ndarray) -> np.ndarray:
        special = importlib.import_module("scipy.special")  # slow to load, and seldom needed
        return np.asarray(getattr(special, name)(*arrays))

    return compute


def _gamma(x: np.ndarray) -> np.ndarray:
    return np.where((x <= 0) & (x % 1 == 0), np.nan, _special("gamma")(x))


def _choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    k = np.round(k)
    # For negative n, C(n, k) = (-1)^k C(k - n - 1, k).
    result = np.where(n < 0, (-1) ** k * _special("binom")(k - n - 1, k), _special("binom")(n, k))
    return np.where(k < 0, 0.0, np.where(n % 1 == 0, np.round(result), result))


def _significant(x: np.ndarray, digits: np.ndarray) -> np.ndarray:
    places = np.maximum(np.round(digits), 1) - 1 - np.floor(np.log10(np.abs(x)))
    scale = 10.0 ** np.abs(places)
    result = np.where(places >= 0, np.round(x * scale) / scale, np.round(x / scale) * scale)
    return np.where(np.isinf(scale) | (digits >= 16) | ~np.isfinite(x), x, result)


_OF_ONE: dict[str, Elementwise] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log2", "log10", "log1p", "sqrt")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("floor", "trunc", "sign", "abs")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
    "ceiling": np.ceil,
    "gamma": _gamma,
    "lgamma": _special("gammaln"),
    "factorial": lambda x: _gamma(x + 1),
    "lfactorial": lambda x: _special("gammaln")(x + 1),
}


def elementwise(context: Context, compute: Elementwise, *things: object) -> Any:
    """On recycled numbers, keeping names and dimensions. A frame gives a frame."""
    plain = [context.session.library.as_r(thing) for thing in things]
    values = [as_atomic(thing) for thing in plain]
    shape = values[0].shape if len(values) == 1 else arithmetic.common_shape(values)
    size = math.prod(shape)
    arrays = [numbers(arithmetic.recycled(value, size)) for value in values]
    result = Vector(arithmetic.marking_nan(np.asarray(compute(*arrays), dtype=float), *arrays))
    return as_frame_like(arithmetic.decorated(result, shape, values), plain)


def _keeping_integers(result: Any, *sources: object) -> Any:
    whole = all(isinstance(source, Vector) and is_whole_type(source) for source in sources)
    return replace(result, values=as_integers(result.values)) if whole else result


@function(*_OF_ONE)
def of_one(context: Context, x: object) -> Any:
    result = elementwise(context, _OF_ONE[context.name], x)
    return _keeping_integers(result, x) if context.name == "abs" else result


@function("log")
def log(context: Context, x: object, base: object = None) -> Any:
    if base is None:
        return elementwise(context, np.log, x)
    return elementwise(context, log_in_base, x, base)


@function("round")
def round_(context: Context, x: object, digits: object = None) -> Any:
    places = scalar(0) if digits is None else digits
    return elementwise(context, rounded, x, places)


@function("signif")
def signif(context: Context, x: object, digits: object = None) -> Any:
    return elementwise(context, _significant, x, scalar(6) if digits is None else digits)


@function("zapsmall")
def zapsmall(context: Context, x: Vector, digits: int = 7) -> Any:
    largest = np.nanmax(np.abs(x.floats), initial=0)
    places = max(0.0, digits - np.log10(largest)) if largest else digits
    return round_(context, x, scalar(places))


@function("choose")
def choose(context: Context, n: object, k: object) -> Any:
    return elementwise(context, _choose, n, k)


@function("atan2")
def atan2(context: Context, y: object, x: object) -> Any:
    return elementwise(context, np.arctan2, y, x)


@function("pmin", "pmax")
def parallel(context: Context, *values: object, na_rm: bool = False) -> Any:
    if not values:
        raise NbregError(f"`{context.name}` needs at least one argument.")
    strict, skipping = (np.minimum, np.fmin) if context.name == "pmin" else (np.maximum, np.fmax)
    choice = skipping if na_rm else strict
    # The result takes its names from the first alone.
    others = [replace(as_atomic(value), names=None, columns=None) for value in values[1:]]
    result = elementwise(context, lambda *arrays: reduce(choice, arrays), values[0], *others)
    return _keeping_integers(result, *values)


@function("xor")
def xor(x: Value, y: Value) -> Vector:
    return arithmetic.binary("!=", arithmetic.unary("!", x), arithmetic.unary("!", y))


@function("ifelse")
def ifelse(test: Vector, yes: Promise, no: Promise) -> Value:
    flags = test.floats.ravel(order="F")
    pool: list[Value] = []
    sources = np.full(len(flags), -1)
    for branch, where in ((yes, np.abs(flags) > 0), (no, flags == 0)):
        if where.any():  # a branch that no entry takes doesn't set the type
            value = as_atomic(branch.value)
            arithmetic.common_shape(
                [stripped(test).indexed(test.index), stripped(value).indexed(value.index)]
            )
            value = level_codes(value) if is_factor(value) else value
            sources[where] = len(flags) * len(pool) + np.flatnonzero(where)
            pool.append(arithmetic.recycled(value, len(flags)))
    return shaped_like(pick(concatenated(pool), sources), test)


_RUNNING = {"cumsum": np.add, "cumprod": np.multiply, "cummax": np.maximum, "cummin": np.minimum}


@function(*_RUNNING)
def running(context: Context, x: object) -> Any:
    value = as_atomic(x)
    if value is not x and x is not None:  # each column of a frame runs by itself
        totals = _RUNNING[context.name].accumulate(numbers(value), axis=0)
        return as_frame_like(Vector(totals), [x])
    result = Vector(_RUNNING[context.name].accumulate(numbers(stripped(value))))
    if value.data.ndim == 1:
        result.names = value.names
        result.index = value.index
    return result if context.name == "cumprod" else _keeping_integers(result, value)


@function("diff")
def diff(
    context: Context,
    x: Entries,
    lag: int = 1,
    differences: int = 1,
    *,
    by: Entries | None = None,
    time: Entries | None = None,
) -> Any:
    """With `by` or `time` the data are a panel, and each row gets a value, as in a formula."""
    if lag < 1 or differences < 1:
        raise NbregError("`lag` and `differences` must be 1 or more.")
    for _ in range(min(differences, len(x))):
        if by is not None or time is not None:
            x = formula_function(context, "diff", x, lag, by=by, time=time)
            continue
        rest: list[subscripts.Slot] = [None] * (x.data.ndim - 1)
        earlier = np.arange(1, len(x) - lag + 1)
        later, before = (
            subscripts.of_value(x, [Vector(rows), *rest], drop=False)
            for rows in (earlier + lag, earlier)
        )
        x = arithmetic.binary("-", later, before)
    return x
