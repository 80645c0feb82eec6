"""R's arithmetic, comparison and logic, in floating point and with R's rules for missing values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.language import limits, spelling
from nbreg.language.coercion import (
    SECONDS_PER_DAY,
    as_text,
    common_length,
    common_names,
    flat,
    numbers,
)
from nbreg.language.values import Factor, Value, Vector, logical, one_number

Elementwise: TypeAlias = Callable[..., np.ndarray]


def elementwise(function: Elementwise, *values: Value) -> Vector:
    """Apply `function` to numbers of one length, keeping row and column labels."""
    arrays = [numbers(value) for value in values]
    names = common_names(*values)
    matrices = [value for value in values if isinstance(value, Vector) and value.values.ndim == 2]
    if not matrices:
        return Vector(function(*arrays), names=names)
    if len({matrix.values.shape for matrix in matrices}) > 1:
        raise NbregError("These matrices have different shapes, so they can't be combined.")
    result = function(*(array if array.ndim == 2 else array[:, None] for array in arrays))
    return Vector(result, names=names, columns=matrices[0].columns)


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    return np.asarray(base ** (exponent.item() if exponent.size == 1 else exponent))


def _both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(
        (left == 0) | (right == 0), 0.0, np.where(np.isnan(left) | np.isnan(right), np.nan, 1.0)
    )


def _not(flags: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(flags), np.nan, flags == 0)


_ARITHMETIC: dict[str, Elementwise] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_LOGIC: dict[str, Elementwise] = {"&": _both, "|": lambda a, b: _not(_both(_not(a), _not(b)))}
_COMPARISONS: dict[str, Elementwise] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _in_terms_of(value: Value, other: Value) -> Value:
    """Read typed text as the dates or numbers that it is compared with: `day > "2020-01-31"`, `w == "Inf"`."""
    if (
        isinstance(value, Vector)
        or isinstance(other, Factor)
        or value.kind != "text"
        or value.source
    ):
        return value
    if other.kind == "date":
        dates = pd.to_datetime(value.levels, format="ISO8601", errors="coerce", utc=True)
        if dates.hasnans:
            raise NbregError('Write a date year first, as in "2020-01-31".')
        return Vector(value.spread(date.timestamp() / SECONDS_PER_DAY for date in dates), "date")
    words = [{"TRUE": "1", "FALSE": "0"}.get(word, word) for word in value.levels]
    parsed = [number for word in words if (number := spelling.plain_number(word)) is not None]
    if len(parsed) < len(words):
        raise NbregError(
            f'Numbers are compared with the text "{words[0]}". Compare them with a number.'
        )
    return Vector(value.spread(parsed))


def _comparable(left: Value, right: Value, ordering: bool) -> tuple[Value, Value]:
    """Both sides as numbers that compare as the originals do."""
    left, right = _in_terms_of(left, right), _in_terms_of(right, left)
    if isinstance(left, Vector) and isinstance(right, Vector):
        return left, right
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Factor) and (ordering or isinstance(other, Vector)):
            spelling.refuse_disguised(side)
    first, second = (side if isinstance(side, Factor) else as_text(side) for side in (left, right))
    spelling.refuse_respelled(first, second.levels)
    spelling.refuse_respelled(second, first.levels)
    levels = list(dict.fromkeys(first.levels + second.levels))
    if ordering:
        ordered = next((side for side in (first, second) if side.kind == "ordered"), None)
        if ordered is not None and len(ordered.keys) == len(levels):
            levels = ordered.levels
        elif first.kind == second.kind == "text" and type(left) is type(right):
            levels.sort(key=spelling.sort_key)
        else:
            raise NbregError(
                "These categories have no common order. Use `==`, `%in%` or `ordered()` levels."
            )
    rank = {level: float(position) for position, level in enumerate(levels)}
    first_ranks, second_ranks = (
        side.spread(map(rank.__getitem__, side.levels)) for side in (first, second)
    )
    return Vector(first_ranks, names=first.names), Vector(second_ranks, names=second.names)


def _compare(operator: str, left: Value, right: Value) -> Vector:
    def known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return logical(
            _COMPARISONS[operator](first, second), np.isnan(first) | np.isnan(second)
        ).values

    common_length(left, right)
    return replace(
        elementwise(known, *_comparable(left, right, operator[0] in "<>")), kind="logical"
    )


def _member_of(left: Value, right: Value) -> Vector:
    items, choices = (numbers(flat(side)) for side in _comparable(left, right, ordering=False))
    found = np.isin(items, choices) | (np.isnan(items) & np.isnan(choices).any())
    return Vector(found, "logical", left.names)


def _sequence(left: Value, right: Value) -> Vector:
    if len(left) != 1 or len(right) != 1:
        raise NbregError(
            "Inside a call, `a:b` counts from one number to another. To multiply, write `a * b`."
        )
    start, stop = one_number(left, "from"), one_number(right, "to")
    length = np.nan_to_num(abs(stop - start), nan=np.inf, posinf=np.inf) + 1 + 1e-10
    limits.require_within(
        length, limits.VECTOR_LENGTH, "values in a sequence", "Use a shorter one."
    )
    return Vector(start + np.sign(stop - start) * np.arange(int(length), dtype=float))


def binary(operator: str, left: Value, right: Value) -> Vector:
    if operator in _ARITHMETIC:
        return elementwise(_ARITHMETIC[operator], left, right)
    if operator in _LOGIC:
        return replace(elementwise(_LOGIC[operator], left, right), kind="logical")
    if operator in _COMPARISONS:
        return _compare(operator, left, right)
    if operator == "%in%":
        return _member_of(left, right)
    if operator == ":":
        return _sequence(left, right)
    raise NbregError(
        f"nbreg has no operator `{operator}`. Do this step in Python (`@` multiplies matrices)."
    )


def prefix(operator: str, operand: Value) -> Vector:
    if operator == "!":
        return replace(elementwise(_not, operand), kind="logical")
    return elementwise(np.negative if operator == "-" else np.positive, operand)
