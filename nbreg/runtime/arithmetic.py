"""A script's operators: a formula's, with R's recycling, integers, names and dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import add, eq, ge, gt, le, lt, mul, ne, sub, truediv
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count
from nbreg.runtime import operators
from nbreg.runtime.coercion import numbers
from nbreg.runtime.objects import described
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    FALSE,
    LARGEST_INTEGER,
    NAN,
    TRUE,
    Atomic,
    as_integers,
    as_words,
    cycled,
    is_whole_type,
    kept_attributes,
    stripped,
)

BINARY = frozenset({*operators.ARITHMETIC, *operators.LOGIC, *operators.COMPARISONS})
_ON_SCALARS: dict[str, Callable[[Any, Any], Any]] = {
    "+": add, "-": sub, "*": mul, "/": truediv,
    "<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne,
}  # fmt: skip
_KEEP_INTEGERS = frozenset({"+", "-", "*", "%%", "%/%"})


def _has_nan(values: np.ndarray) -> bool:
    if values.size == 1:
        number = values.item()
        return bool(number != number)
    return bool(np.count_nonzero(np.isnan(values)))


def marking_nan(result: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    """Where numbers gave no number, as 0/0 does, the result is R's NaN and not its NA."""
    if not _has_nan(result):
        return result
    fresh = np.isnan(result)
    for each in inputs:
        fresh &= ~np.isnan(each)
    return np.where(fresh, NAN, result)


def common_index(values: Sequence[Value]) -> pd.Index | None:
    indexes = [value.index for value in values if value.index is not None]
    for other in indexes[1:]:
        if other is not indexes[0] and not other.equals(indexes[0]):
            if other.isin(indexes[0]).all() and indexes[0].isin(other).all():
                raise NbregError(
                    "These have the same row labels in different orders. Sort them alike first."
                )
            return None
    return indexes[0] if indexes else None


def common_shape(values: Sequence[Value]) -> tuple[int, ...]:
    """Of the result of recycling. Where R only warns that lengths don't divide, this refuses."""
    sizes = [value.size for value in values]
    longest = max(sizes) if all(sizes) else 0
    for value in values:
        # Two columns of data that differ in length are a mistake, even if one divides the other.
        is_column = value.index is not None and value.size > 1 and value.data.ndim == 1
        rows_differ = is_column and any(
            other.index is not None and len(other) not in (1, len(value)) for other in values
        )
        if longest and (longest % value.size or rows_differ):
            other = max((size for size in sizes if size != value.size), default=value.size)
            raise NbregError(
                f"Vectors of {min(value.size, other):,} and {max(value.size, other):,} values can't"
                " be combined. Give them one length; to test against several values, use `%in%`."
            )
    # A 1 x 1 matrix serves as a number.
    shapes = {v.shape for v in values if v.data.ndim == 2 and (v.size > 1 or longest == 1)}
    if len(shapes) > 1 or (shapes and longest > np.prod(min(shapes))):
        sides = " and ".join(" x ".join(map(str, value.shape)) for value in values)
        raise NbregError(
            f"Shapes {sides} can't be combined entry by entry. For a matrix product, write `%*%`."
        )
    return shapes.pop() if shapes and longest else (longest,)


def recycled(value: Atomic, size: int) -> Atomic:
    """Bare, and repeated to `size` entries."""
    flat = stripped(value)
    if flat.size == size:
        return flat
    if not flat.size:
        raise NbregError(f"There are no values to fill {count(size, 'place')} with.")
    return flat.holding(cycled(flat.data, size))


def decorated(result: Atomic, shape: tuple[int, ...], sources: Sequence[Value]) -> Atomic:
    """A fresh, bare result in `shape`, with what the sources of that shape carry."""
    if len(shape) == 2:
        result = result.holding(result.data.reshape(shape, order="F"))
    whole = [source for source in sources if source.shape == shape]
    for source in reversed(whole):
        if len(shape) == 1 and source.names is not None:
            result.names = source.names
        elif source.names is not None or source.columns is not None:
            result.names = source.names
            result.columns = source.columns
        if source.attributes:
            result.attributes = result.attributes | kept_attributes(source)
    result.index = common_index(whole)
    return result


def _arithmetic(operator: str, left: Value, right: Value, first: Value, second: Value) -> Vector:
    """`first` and `second` are the recycled `left` and `right`."""
    one = numbers(first)
    other = numbers(second)
    result = operators.ARITHMETIC[operator](one, other)
    if operator in _KEEP_INTEGERS and is_whole_type(left) and is_whole_type(right):
        return Vector(as_integers(np.where(np.isinf(result), np.nan, result)))
    result = marking_nan(result, one, other)
    shifts_date = (left.kind == "date") != (right.kind == "date") and operator in "+-"
    if shifts_date:
        dates = left if left.kind == "date" else right
        return Vector(result, "date", zone=getattr(dates, "zone", None))
    return Vector(result)


def _comparison(operator: str, left: Value, right: Value) -> Vector:
    both_short = all(
        isinstance(side, Vector) and side.kind != "date" and side.values.dtype.kind in "fb"
        for side in (left, right)
    )
    if not both_short:  # text, dates and long IDs
        result = operators.binary(operator, left, right).values
    else:
        result = operators.COMPARISONS[operator](left.data, right.data)
        if _has_nan(left.data) or _has_nan(right.data):
            result = np.where(np.isnan(left.data) | np.isnan(right.data), np.nan, result)
    return Vector(result, "logical")


def _logic(operator: str, left: Value, right: Value) -> Vector:
    if left.data.dtype == right.data.dtype == bool:
        both = left.data & right.data if operator == "&" else left.data | right.data
        return Vector(both, "logical")
    result = operators.LOGIC[operator](numbers(left), numbers(right))
    return Vector(result if _has_nan(result) else result.astype(bool), "logical")


def _is_bare(value: Value) -> bool:
    return value.names is None and value.index is None and not value.attributes


def _of_two_numbers(operator: str, left: Value, right: Value) -> Vector | None:
    """The common step of a loop, in Python's own numbers. None if the general rules are needed."""
    if operator not in _ON_SCALARS or left.kind != "number" or right.kind != "number":
        return None
    one = left.data
    other = right.data
    if one.shape != (1,) or other.shape != (1,) or not (_is_bare(left) and _is_bare(right)):
        return None
    first = one.item()
    second = other.item()
    are_moderate = abs(first) < LARGEST_INTEGER and abs(second) < LARGEST_INTEGER
    if not are_moderate or (operator == "/" and not second):
        return None
    result = _ON_SCALARS[operator](first, second)
    if isinstance(result, bool):
        return TRUE if result else FALSE
    return Vector(np.array([result])) if abs(result) <= LARGEST_INTEGER else None


def binary(operator: str, left: Value, right: Value) -> Vector:
    quick = _of_two_numbers(operator, left, right)
    if quick is not None:
        return quick
    first, second = left, right
    flat = left.data.ndim == right.data.ndim == 1
    if flat and (left.size == right.size or right.size == 1):
        shape = left.shape
    else:
        shape = common_shape((left, right))
        size = math.prod(shape)
        first, second = (stripped(v) if v.size == 1 else recycled(v, size) for v in (left, right))
    if operator in operators.ARITHMETIC:
        result = _arithmetic(operator, left, right, first, second)
    elif operator in operators.LOGIC:
        result = _logic(operator, first, second)
    else:
        result = _comparison(operator, stripped(first), stripped(second))
    if flat and _is_bare(left) and _is_bare(right):
        return result
    return decorated(result, shape, (left, right))


def unary(operator: str, operand: Value) -> Vector:
    values = numbers(operand).ravel(order="F")
    if operator == "!":
        flags = values == 0
        result = Vector(np.where(np.isnan(values), np.nan, flags) if _has_nan(values) else flags)
        result.kind = "logical"
    else:
        signed = -values if operator == "-" else values
        result = Vector(as_integers(signed) if is_whole_type(operand) else signed)
    return decorated(result, operand.shape, (operand,))


def one_condition(value: object, word: str) -> float:
    """1, 0 or NaN."""
    if (
        isinstance(value, Factor)
        and value.size == 1
        and as_words(value).item() in ("TRUE", "FALSE")
    ):
        return 1.0 if as_words(value).item() == "TRUE" else 0.0
    if not isinstance(value, Vector):
        raise NbregError(f"`{word}` needs TRUE or FALSE, and this is {described(value)}.")
    if value.size != 1:
        instead = {"if": "`ifelse`", "&&": "`&`", "||": "`|`"}.get(word, "`any` or `all`")
        raise NbregError(
            f"`{word}` needs one TRUE or FALSE, and this has {count(value.size, 'value')}."
            f" For a whole column, use {instead}."
        )
    flag = float(value.values.item())
    return flag if flag != flag or flag == 0 else 1.0
