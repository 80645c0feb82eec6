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
from nbreg.runtime import operators
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame_like
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import LIBRARY, function, shortcut
from nbreg.runtime.rows import require_one_order
from nbreg.runtime.scalars import doubles, has_rows, is_plain
from nbreg.runtime.session import Session
from nbreg.runtime.values import Factor, Value, Vector, scalar
from nbreg.runtime.vectors import (
    FALSE,
    as_integers,
    concatenated,
    is_whole_type,
    note_dates_kept,
    pick,
    shaped_like,
    stripped,
    without_levels,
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


def _log_in_base(values: np.ndarray, bases: np.ndarray) -> np.ndarray:
    # log(1000)/log(10) falls just short of 3.
    return np.asarray(np.where(bases == 10, np.log10(values), np.log2(values) / np.log2(bases)))


def _rounded(values: np.ndarray, digits: np.ndarray | int) -> np.ndarray:
    """To the nearer decimal, and from an exact half to the even one."""
    places = np.floor(np.add(digits, 0.5))
    scale = 10.0 ** np.abs(places)
    scaled = np.where(places >= 0, values * scale, values / scale)
    below = np.floor(scaled)
    # Scaling can carry a value across a half, so the two candidates are measured unscaled.
    down, up = (np.where(places >= 0, end / scale, end * scale) for end in (below, np.ceil(scaled)))
    tie = values - down == up - values
    take_down = (values - down < up - values) | (tie & (below % 2 == 0))
    exact = (np.abs(below) >= 2**52) | np.isinf(scale)  # nothing is left to round off
    return np.where(exact | np.isnan(values), values, np.where(take_down, down, up))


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
    if len(things) == 1 and is_plain(value := things[0]) and not has_rows(value):
        array = value.floats
        return Vector(operators.marking_nan(np.asarray(compute(array), dtype=float), array))
    plain = [context.session.library.as_r(thing) for thing in things]
    values = [as_atomic(thing) for thing in plain]
    shape = values[0].shape if len(values) == 1 else operators.common_shape(values)
    size = math.prod(shape)
    arrays = [numbers(operators.broadcast(value, size)) for value in values]
    result = Vector(operators.marking_nan(np.asarray(compute(*arrays), dtype=float), *arrays))
    return as_frame_like(operators.decorated(result, shape, values), plain)


def _keeping_integers(result: Any, *sources: object) -> Any:
    whole = all(isinstance(source, Vector) and is_whole_type(source) for source in sources)
    return replace(result, values=as_integers(result.values)) if whole else result


@function(*_OF_ONE, rows="elementwise")
def of_one(context: Context, x: object) -> Any:
    result = elementwise(context, _OF_ONE[context.name], x)
    return _keeping_integers(result, x) if context.name == "abs" else result


@function("log", "logb", rows="elementwise")
def log(context: Context, x: object, base: object = None) -> Any:
    if base is None:
        return elementwise(context, np.log, x)
    return elementwise(context, _log_in_base, x, base)


def _on_doubles(compute: Elementwise) -> Callable[[Session, object], Vector | float | None]:
    def run(session: Session, x: Any) -> Vector | float | None:
        if (values := doubles(x)) is not None:
            entries = operators.marking_nan(compute(values), values)
            return Vector(entries, names=x.names, index=x.index, origin=x.origin)
        is_number = type(x) is float or (type(x) is int and compute is not np.abs)
        result = float(compute(float(x))) if is_number else math.nan
        return None if math.isnan(result) else result

    return run


for _name, _compute in (_OF_ONE | {"log": np.log}).items():
    if isinstance(_compute, np.ufunc):
        shortcut(_name)(_on_doubles(_compute))


@function("round", rows="elementwise")
def round_(context: Context, x: object, digits: object = None) -> Any:
    places = scalar(0) if digits is None else digits
    return elementwise(context, _rounded, x, places)


@function("signif", rows="elementwise")
def signif(context: Context, x: object, digits: object = None) -> Any:
    return elementwise(context, _significant, x, scalar(6) if digits is None else digits)


@function("zapsmall")
def zapsmall(context: Context, x: Vector, digits: float = 7) -> Any:
    largest = np.nanmax(np.abs(x.floats), initial=0)
    places = max(0.0, digits - np.log10(largest)) if largest else digits
    return round_(context, x, scalar(places))


@function("choose", rows="elementwise")
def choose(context: Context, n: object, k: object) -> Any:
    return elementwise(context, _choose, n, k)


@function("atan2", rows="elementwise")
def atan2(context: Context, y: object, x: object) -> Any:
    return elementwise(context, np.arctan2, y, x)


@function("pmin", "pmax", rows="elementwise")
def parallel(context: Context, *values: object, na_rm: bool = False) -> Any:
    if not values:
        raise NbregError(f"`{context.name}` needs at least one argument.")
    strict, skipping = (np.minimum, np.fmin) if context.name == "pmin" else (np.maximum, np.fmax)
    choice = skipping if na_rm else strict
    # The result takes its names and its shape from the first alone.
    others = [replace(as_atomic(value), names=None, columns=None) for value in values[1:]]
    if as_atomic(values[0]).data.ndim == 1:
        others = [stripped(value) if value.data.ndim == 2 else value for value in others]
    result = elementwise(context, lambda *arrays: reduce(choice, arrays), values[0], *others)
    first = values[0]
    if isinstance(first, Vector) and first.kind == "date":
        return replace(result, kind="date", zone=first.zone)
    return _keeping_integers(result, *values)


@function("xor", rows="elementwise")
def xor(x: Value, y: Value) -> Vector:
    return operators.binary("!=", operators.unary("!", x), operators.unary("!", y))


def _chosen(flags: np.ndarray, yes: Value, no: Value) -> Value:
    """The branches have one value, or one for each flag."""
    if isinstance(yes, Vector) and isinstance(no, Vector):
        entries = np.where(flags != 0, yes.values, no.values)
        gaps = np.isnan(flags)
        entries = np.where(gaps, np.nan, entries) if np.count_nonzero(gaps) else entries
        if len({yes.kind, no.kind} - {"logical"}) > 1:  # dates and numbers
            return Vector(entries)
        return (no if yes.kind == "logical" else yes).holding(entries)
    rows = np.arange(len(flags))
    places = np.where(flags != 0, rows % len(yes), len(yes) + rows % len(no))
    words = pick(concatenated([yes, no]), np.where(np.isnan(flags), -1, places))
    # Text from a column is still checked for numbers in disguise.
    source = max(side.source for side in (yes, no) if isinstance(side, Factor))
    return replace(words, source=source) if isinstance(words, Factor) else words


@function("ifelse", rows="elementwise")
def ifelse(context: Context, test: Vector, yes: Promise, no: Promise) -> Value:
    flags = test.floats.ravel(order="F")

    def branch(given: Promise, takers: np.ndarray) -> Value:
        # One that no entry takes doesn't set the type, unless new data may take it.
        if not (context.session.is_pure or np.count_nonzero(takers)):
            return FALSE
        value = as_atomic(given.value)
        require_one_order(test.origin, value.origin)
        if value.size not in (1, test.size):
            operators.common_shape([stripped(each).indexed(each.index) for each in (test, value)])
        return operators.broadcast(without_levels(value), len(flags))

    chosen = _chosen(flags, branch(yes, np.abs(flags) > 0), branch(no, flags == 0))
    if not context.session.is_pure:
        note_dates_kept("ifelse", chosen)
    return shaped_like(chosen, test)


@function("I", rows="elementwise")
def as_is(x: object) -> object:
    return x


@function("offset", rows="elementwise")
def offset(object_: Value) -> Vector:
    return shaped_like(Vector(numbers(object_)), object_)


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
        result.origin = value.origin
    return result if context.name == "cumprod" else _keeping_integers(result, value)


# statsmodels' formulas spell these as numpy does.
LIBRARY.aliases |= {
    **{f"np.{name}": name for name in (*_OF_ONE, "log", "round") if hasattr(np, name)},
    "np.absolute": "abs",
    "np.ceil": "ceiling",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.where": "ifelse",
}
