"""R's arithmetic, comparison and logic, in floating point and with R's rules for missing values."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, listing
from nbreg.language import limits
from nbreg.runtime import spelling
from nbreg.runtime.coercion import (
    as_text,
    common_length,
    common_names,
    days_since_1970,
    flat,
    numbers,
    on_the_clock,
)
from nbreg.runtime.values import (
    EXACT_IN_FLOATS,
    Factor,
    Value,
    Vector,
    logical,
    one_number,
    positions_among,
)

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


ARITHMETIC: dict[str, Elementwise] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
LOGIC: dict[str, Elementwise] = {"&": _both, "|": lambda a, b: _not(_both(_not(a), _not(b)))}
COMPARISONS: dict[str, Elementwise] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _typed_dates(typed: Factor) -> Vector:
    """Text such as "2020-01-31". Only with an offset, as in "+01:00", does it have a zone."""
    zoned = any(re.search(r":\d\d.*[-+Z]", word) for word in typed.levels)
    dates = pd.to_datetime(typed.levels, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        raise NbregError('Write a date year first, as in "2020-01-31".')
    return Vector(typed.spread(days_since_1970(dates)), "date", zone=dates.tz if zoned else None)


def _typed_numbers(typed: Factor) -> Vector:
    words = [{"TRUE": "1", "FALSE": "0"}.get(word, word) for word in typed.levels]
    for word in words:
        if spelling.plain_number(word) is None:
            raise NbregError(
                f'Numbers are compared with the text "{word}". Compare them with a number.'
            )
    if all(re.fullmatch(r"-?[0-9]{1,40}", word) for word in words):  # perhaps long IDs
        return Vector(typed.spread(np.array([int(word) for word in words], dtype=object)))
    return Vector(typed.spread(map(float, words)))


def _in_terms_of(value: Value, other: Value) -> Value:
    """Categories as the dates or numbers that they are compared with: `day > "2020-01-31"`."""
    if isinstance(value, Vector) or isinstance(other, Factor):
        return value
    if value.numeric:
        return Vector(numbers(value), names=value.names)
    if value.kind != "text" or value.source:
        return value
    return _typed_dates(value) if other.kind == "date" else _typed_numbers(value)


def _is_long(value: Vector) -> bool:
    return bool((np.abs(value.floats) >= EXACT_IN_FLOATS).any())


def _comparable_numbers(left: Vector, right: Vector, ordering: bool) -> tuple[Vector, Vector]:
    if left.kind == right.kind == "date" and (left.zone is None) != (right.zone is None):
        return on_the_clock(left), on_the_clock(right)
    whole = [side.values.dtype.kind in "iuO" and side.values.ndim == 1 for side in (left, right)]
    if not any(whole) or not all(map(_is_long, sorted((left, right), key=len))):
        return left, right
    if all(whole):  # ranks compare as the IDs do, and fit in floats
        pooled = np.concatenate([left.values.astype(object), right.values.astype(object)])
        codes = pd.factorize(pooled, sort=True)[0]
        first, second = np.split(np.where(codes < 0, np.nan, codes), [len(left)])
        return Vector(first, names=left.names), Vector(second, names=right.names)
    if not ordering and np.isfinite((right if whole[0] else left).floats).any():
        raise NbregError(
            "A number this long loses its last digits. To match a long ID, put it in quotes."
        )
    return left, right


def _in_order(first: Factor, second: Factor, levels: list[str], both_text: bool) -> list[str]:
    for side in (first, second):
        if side.kind == "ordered" and len(side.keys) == len(levels):
            return side.levels
    if both_text:
        return sorted(levels, key=spelling.sort_key)
    advice = spelling.labelled_data_advice(first) or spelling.labelled_data_advice(second)
    raise NbregError(
        f"These categories have no common order. Use `==`, `%in%` or `ordered()` levels.{advice}"
    )


def _comparable(left: Value, right: Value, ordering: bool) -> tuple[Value, Value]:
    """Both sides as numbers that compare as the originals do."""
    left, right = _in_terms_of(left, right), _in_terms_of(right, left)
    if isinstance(left, Vector) and isinstance(right, Vector):
        return _comparable_numbers(left, right, ordering)
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Factor) and (ordering or isinstance(other, Vector)):
            spelling.refuse_disguised(side)
    first, second = (side if isinstance(side, Factor) else as_text(side) for side in (left, right))
    spelling.refuse_respelled(first, second.levels)
    spelling.refuse_respelled(second, first.levels)
    if first.source or second.source:  # a column's " a" is "a"
        unmatched = positions_among(second.levels, first.levels) < 0
        levels = first.levels + list(compress(second.levels, unmatched))
    else:
        levels = list(dict.fromkeys(first.levels + second.levels))
    if ordering:
        levels = _in_order(first, second, levels, both_text=left.kind == right.kind == "text")

    def ranks(side: Factor) -> Vector:
        return Vector(side.spread(positions_among(side.levels, levels)), names=side.names)

    return ranks(first), ranks(second)


def require_level(name: str, factor: Factor, wanted: Value) -> None:
    """Refuse a comparison that no row can meet, since `wanted` is none of the factor's levels."""
    words = [word for word in as_text(wanted).without_unused().levels if word.strip()]
    if not words or not len(factor.keys) or (positions_among(words, factor.levels) >= 0).any():
        return
    levels = listing((f'"{level}"' for level in factor.levels), most=12)
    if isinstance(wanted, Vector):
        raise NbregError(
            f"`{name}` has no level {words[0]}. Compare it with one of its levels: {levels}."
            + spelling.labelled_data_advice(factor)
        )
    raise NbregError(
        f'`{name}` has no level "{words[0]}". Compare it with one of its levels: {levels}.'
    )


def _compare(operator: str, left: Value, right: Value) -> Vector:
    def known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return logical(
            COMPARISONS[operator](first, second), np.isnan(first) | np.isnan(second)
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
    if operator in ARITHMETIC:
        return elementwise(ARITHMETIC[operator], left, right)
    if operator in LOGIC:
        return replace(elementwise(LOGIC[operator], left, right), kind="logical")
    if operator in COMPARISONS:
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
