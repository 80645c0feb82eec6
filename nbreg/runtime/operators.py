"""Arithmetic, comparison and logic, with R's recycling, integers, gaps, names and dimensions."""

from __future__ import annotations

import math
import operator as python
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, r_gives
from nbreg.runtime.coercion import different_lengths, numbers
from nbreg.runtime.comparison import comparable
from nbreg.runtime.objects import described
from nbreg.runtime.rows import common_origin
from nbreg.runtime.scalars import DOUBLE, SCALARS, has_rows, is_plain_text
from nbreg.runtime.values import EXACT_IN_FLOATS, Factor, Value, Vector
from nbreg.runtime.vectors import (
    LARGEST_INTEGER,
    NAN,
    Atomic,
    as_integers,
    as_words,
    cycled,
    fit_integers,
    has_gaps,
    is_whole_type,
    kept_attributes,
    stripped,
)

Elementwise: TypeAlias = Callable[..., np.ndarray]


def _power(base: np.ndarray, exponent: np.ndarray | float) -> np.ndarray:
    """numpy squares quickly only if the exponent is a plain number."""
    is_single = isinstance(exponent, np.ndarray) and exponent.size == 1
    power = np.asarray(exponent).item() if is_single and isinstance(base, np.ndarray) else exponent
    return np.asarray(base**power)


def _quotient(dividend: Any, divisor: Any) -> Any:
    """Python makes NaN of an infinite dividend."""
    return np.where(np.isinf(dividend), dividend / divisor, dividend // divisor)


def _both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(
        (left == 0) | (right == 0), 0.0, np.where(np.isnan(left) | np.isnan(right), np.nan, 1.0)
    )


def _not(flags: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(flags), np.nan, flags == 0)


# Python's operators serve arrays and scalars alike.
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": python.add,
    "-": python.sub,
    "*": python.mul,
    "/": python.truediv,
    "^": _power,
    "%%": python.mod,
    "%/%": _quotient,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": python.eq,
    "!=": python.ne,
    "<": python.lt,
    "<=": python.le,
    ">": python.gt,
    ">=": python.ge,
}
_LOGIC: dict[str, Elementwise] = {"&": _both, "|": lambda a, b: _not(_both(_not(a), _not(b)))}
BINARY = frozenset({*ARITHMETIC, *COMPARISONS, *_LOGIC})
# For scalars that are not missing.
ON_SCALARS: dict[str, Callable[[Any, Any], Any]] = {
    **ARITHMETIC,
    **COMPARISONS,
    "^": math.pow,
    "%/%": python.floordiv,
    "&": lambda a, b: bool(a and b),
    "|": lambda a, b: bool(a or b),
}
UNARY_ON_SCALARS: dict[str, Callable[[Any], Any]] = {
    "-": python.neg,
    "+": python.pos,
    "!": python.not_,
}
_KEEP_INTEGERS = frozenset({"+", "-", "*", "%%", "%/%"})
_LINEAR = frozenset("+-*/")
_USUAL_TYPES = (DOUBLE, np.dtype(np.int64), np.dtype(bool))
_SHORT = 2000  # entries; on far more, BLAS wakes its threads


def has_nan(values: np.ndarray) -> bool:
    if values.dtype is DOUBLE and values.ndim == 1 and len(values) < _SHORT:
        return math.isnan(values.dot(values))  # the quickest pass, and NaN only if an entry is
    if values.size == 1:
        number = values.item()
        return bool(number != number)
    # The least of them is NaN if any is, and takes no array of flags to find.
    return values.size > 0 and math.isnan(np.minimum.reduce(values, axis=None))


def marking_nan(result: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    """Where numbers gave no number, as 0/0 does, the result is R's NaN and not its NA."""
    if not has_nan(result):
        return result
    fresh = np.isnan(result)
    for each in inputs:
        fresh &= ~np.isnan(each)
    return np.where(fresh, NAN, result)


def common_index(values: Sequence[Value]) -> pd.Index | None:
    indexes = [value.index for value in values if value.index is not None]
    return indexes[0] if indexes and all(map(indexes[0].equals, indexes[1:])) else None


def _require_recyclable(value: Value, values: Sequence[Value], longest: int) -> None:
    # Two columns of data that differ in length are a mistake, even if one divides the other.
    is_column = value.index is not None and value.size > 1 and value.data.ndim == 1
    rows_differ = is_column and any(
        other.index is not None and len(other) not in (1, len(value)) for other in values
    )
    if longest % value.size or rows_differ:
        other = max((each.size for each in values if each.size != value.size), default=value.size)
        raise different_lengths(value.size, other)


def common_shape(values: Sequence[Value]) -> tuple[int, ...]:
    """Of the result of recycling. Where R only warns that lengths don't divide, this refuses."""
    others = {value.shape for value in values} - {(1,)}
    if len(others) == 1 and (shape := others.pop()) != (1, 1) and all(shape):
        return shape
    sizes = [value.size for value in values]
    longest = max(sizes) if all(sizes) else 0
    for value in values if longest else ():
        _require_recyclable(value, values, longest)
    # A 1 x 1 matrix serves as a number.
    shapes = {v.shape for v in values if v.data.ndim == 2 and (v.size > 1 or longest == 1)}
    if len(shapes) > 1 or (shapes and longest > math.prod(min(shapes))):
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


def broadcast(value: Atomic, size: int) -> Atomic:
    """As `recycled`, but a single value is left for numpy to repeat."""
    return stripped(value) if value.size == 1 else recycled(value, size)


def decorated(result: Atomic, shape: tuple[int, ...], sources: Sequence[Value]) -> Atomic:
    """A fresh, bare result in `shape`, with what the sources of that shape carry."""
    if len(shape) == 1 and all(map(_is_unlabelled, sources)):
        return result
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
    result.origin = common_origin([source.origin for source in whole])
    return result


def _of_integers(operator: str, first: Value, second: Value) -> np.ndarray:
    """Past R's largest integer, the result is a double."""
    sides = (first.data, second.data)
    if operator in "+-*" and all(side.dtype == np.int64 and fit_integers(side) for side in sides):
        exact: np.ndarray = ARITHMETIC[operator](*sides)
        if fit_integers(exact):
            return exact
    result = ARITHMETIC[operator](numbers(first), numbers(second))
    result = np.where(np.isinf(result), np.nan, result)
    # A column of larger whole numbers would be doubles in R to begin with.
    if (np.abs(result) > LARGEST_INTEGER).any() and all(map(fit_integers, sides)):
        r_gives(f"NA for an integer beyond {LARGEST_INTEGER:,}. Here it becomes a double.")
    return as_integers(result)


def _arithmetic(operator: str, left: Value, right: Value, first: Value, second: Value) -> Vector:
    """`first` and `second` are the recycled `left` and `right`."""
    if operator in _KEEP_INTEGERS and is_whole_type(left) and is_whole_type(right):
        return Vector(_of_integers(operator, first, second))
    one = numbers(first)
    other = numbers(second)
    result = ARITHMETIC[operator](one, other)
    result = marking_nan(result, one, other)
    shifts_date = (left.kind == "date") != (right.kind == "date") and operator in "+-"
    if shifts_date:
        dates = left if left.kind == "date" else right
        return Vector(result, "date", zone=getattr(dates, "zone", None))
    return Vector(result)


def _comparison(operator: str, left: Value, right: Value) -> Vector:
    first, second = comparable(left, right, ordering=operator[0] in "<>")
    result = COMPARISONS[operator](first, second)
    if has_nan(first) or has_nan(second):
        result = np.where(np.isnan(first) | np.isnan(second), np.nan, result)
    return Vector(result, "logical")


def _logic(operator: str, left: Value, right: Value) -> Vector:
    if left.data.dtype == right.data.dtype == bool:
        both = left.data & right.data if operator == "&" else left.data | right.data
        return Vector(both, "logical")
    result = _LOGIC[operator](numbers(left), numbers(right))
    return Vector(result if has_nan(result) else result.astype(bool), "logical")


def _is_unlabelled(value: Value) -> bool:
    return value.names is None and not has_rows(value) and not value.attributes


def _flat_numbers(value: Any) -> Any:
    """The entries of a vector that is no date and has no attributes. Else None."""
    if type(value) is not Vector:
        return None
    values = value.values
    is_flat = values.ndim == 1 and not value.attributes and value.kind != "date"
    return values if is_flat and values.dtype in _USUAL_TYPES else None


def _labeller(left: Vector, right: Vector) -> Vector | None:
    """The operand whose names and rows the result takes. None if they must be compared first."""
    if len(left.values) != len(right.values):
        return None
    if right.index is left.index and right.origin is left.origin:
        return right if left.names is None else left
    return left if _is_unlabelled(right) else right if _is_unlabelled(left) else None


def of_doubles(operator: str, left: Any, right: Any) -> Vector | None:
    """A simulation's arithmetic and comparisons, free of the rules of `binary`. Otherwise None."""
    one = left if type(left) in SCALARS else _flat_numbers(left)
    other = right if type(right) in SCALARS else _flat_numbers(right)
    if one is None or other is None or operator in _LOGIC:
        return None
    model = right if one is left else left if other is right else _labeller(left, right)
    if type(model) is not Vector:
        return None
    first_is_double = type(one) is float if one is left else one.dtype is DOUBLE
    second_is_double = type(other) is float if other is right else other.dtype is DOUBLE
    scalar = one if one is left else other if other is right else math.nan
    if operator in COMPARISONS:
        # Two whole numbers may both be too long to compare as doubles.
        is_exact = (first_is_double and second_is_double) or abs(scalar) < EXACT_IN_FLOATS
        if not is_exact or has_nan(one + other):
            return None
        result = COMPARISONS[operator](one, other)
    elif first_is_double or second_is_double:
        result = ARITHMETIC[operator](one, other)
        # Shifting or scaling by an ordinary number makes no NaN that was not there.
        if not (operator in _LINEAR and 0 < abs(scalar) < math.inf):
            result = marking_nan(result, one, other)
    else:
        return None
    kind: Any = "logical" if operator in COMPARISONS else "number"
    return Vector(result, kind, model.names, None, None, model.index, {}, model.origin)


def of_words(operator: str, left: Any, right: Any) -> Vector | None:
    """As `of_doubles`, for `x == "a"` where no word is missing."""
    if operator not in ("==", "!=") or not (is_plain_text(left) and is_plain_text(right)):
        return None
    if len(right) != 1 or (code := right.codes.item()) < 0 or has_gaps(left.codes):
        return None
    matches = COMPARISONS[operator](np.array(left.levels, object), right.levels[code])
    return Vector(matches[left.codes], "logical")


def binary(operator: str, left: Value, right: Value) -> Vector:
    first, second = left, right
    flat = left.data.ndim == right.data.ndim == 1
    if flat and (left.size == right.size or right.size == 1):
        shape = left.shape
    else:
        shape = common_shape((left, right))
        size = math.prod(shape)
        first, second = broadcast(left, size), broadcast(right, size)
    if operator in ARITHMETIC:
        result = _arithmetic(operator, left, right, first, second)
    elif operator in _LOGIC:
        result = _logic(operator, first, second)
    else:
        result = _comparison(operator, stripped(first), stripped(second))
    return decorated(result, shape, (left, right))


def unary(operator: str, operand: Value) -> Vector:
    values = numbers(operand).ravel(order="F")
    if operator == "!":
        flags = values == 0
        result = Vector(np.where(np.isnan(values), np.nan, flags) if has_nan(values) else flags)
        result.kind = "logical"
    else:
        signed = -values if operator == "-" else values
        result = Vector(as_integers(signed) if is_whole_type(operand) else signed)
    return decorated(result, operand.shape, (operand,))


def one_condition(value: object, word: str) -> bool | None:
    """None is NA."""
    if (
        isinstance(value, Factor)
        and value.size == 1
        and as_words(value).item() in ("TRUE", "FALSE")
    ):
        return bool(as_words(value).item() == "TRUE")
    if not isinstance(value, Vector):
        raise NbregError(f"`{word}` needs TRUE or FALSE, and this is {described(value)}.")
    if value.size != 1:
        instead = {"if": "`ifelse`", "&&": "`&`", "||": "`|`"}.get(word, "`any` or `all`")
        raise NbregError(
            f"`{word}` needs one TRUE or FALSE, and this has {count(value.size, 'value')}."
            f" For a whole column, use {instead}."
        )
    flag = float(value.values.item())
    return None if math.isnan(flag) else flag != 0
