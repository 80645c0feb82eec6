"""Single numbers as Python's own, which is what makes a loop quick.

Compiled code may give a `float`, an `int` or a `bool` in place of a double, an integer or a logical
of length one with no names or attributes. Functions never see those: `boxed` makes a Vector.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeGuard

import numpy as np

from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import FALSE, LARGEST_INTEGER, TRUE

SCALARS = frozenset({float, int, bool})
POSITIONS = frozenset({float, int})  # as a subscript, TRUE is no position
DOUBLE = np.dtype(float)


def boxed(value: Any) -> Any:
    kind = type(value)
    if kind is float:
        return Vector(np.array([value]))
    if kind is int:
        return Vector(np.array([value], dtype=np.int64))
    if kind is bool:
        return TRUE if value else FALSE
    return value


def is_plain(value: Any) -> TypeGuard[Vector]:
    """Whether this is a vector or matrix whose entries carry nothing along when picked."""
    return (
        type(value) is Vector
        and value.names is None
        and value.columns is None
        and not value.attributes
    )


def is_plain_text(value: Any) -> TypeGuard[Factor]:
    """As `is_plain`, for a vector of text that a script made."""
    return (
        type(value) is Factor
        and value.kind == "text"
        and value.codes.ndim == 1
        and not (value.source or value.respelled or value.attributes)
        and value.names is None
        and not has_rows(value)
    )


def has_rows(value: Value) -> bool:
    return value.index is not None or value.origin is not None


def doubles(value: Any) -> np.ndarray | None:
    """The entries of a vector of doubles that has no dimensions or attributes."""
    if type(value) is not Vector or value.kind != "number" or value.attributes:
        return None
    values = value.values
    return values if values.dtype is DOUBLE and values.ndim == 1 else None


def entry(vector: Vector, *at: int) -> Any:
    """The entry at these positions from 0, or None if no scalar can stand for it."""
    item = vector.values.item(*at)
    kind = type(item)
    if vector.kind == "number":
        return item if kind is float or (kind is int and abs(item) <= LARGEST_INTEGER) else None
    return item if kind is bool else None


def unboxed(value: Any) -> Any:
    """As a scalar if it can be one."""
    if type(value) is not Vector or value.values.shape != (1,):
        return value
    item = entry(value, 0) if is_plain(value) and value.index is None else None
    return value if item is None else item


def scalars_of(vector: Vector) -> Iterable[Any] | None:
    """Its entries in R's order, if all can be scalars."""
    values = vector.values.ravel(order="F")
    if vector.kind != "number" or values.dtype not in (np.float64, np.int64):
        return None
    if values.dtype == np.int64 and np.abs(values).max(initial=0) > LARGEST_INTEGER:
        return None
    return values.data  # a memoryview gives Python's numbers, with no list of them all
