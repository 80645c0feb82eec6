"""Matching the rows of two frames."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.r.base.ordering import identities, ordering, sort_keys
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import (
    as_words,
    concatenated,
    from_words,
    is_factor,
    pick,
    require_length,
)

_SHARED: list[str] = []  # the default of `by`, to which NULL means no column


def _pooled(one: Value, other: Value) -> Value:
    if is_factor(one) == is_factor(other):
        return concatenated([one, other])
    return from_words(np.concatenate([as_words(one), as_words(other)]))


def _sort_columns(pooled: list[Value]) -> list[Value]:
    """R sorts by several key columns as text, so that 10 comes before 9."""
    return pooled if len(pooled) == 1 else [from_words(as_words(key)) for key in pooled]


def _pairs(keys: list[Value], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of x and of y that match. Each key has x's `rows` first."""
    codes = np.unique([identities(key) for key in keys], axis=1, return_inverse=True)[1].ravel()
    sides = [codes[:rows], codes[rows:]]
    counts = [np.bincount(side, minlength=codes.max(initial=0) + 1) for side in sides]
    require_length(float(counts[0].astype(float) @ counts[1]))
    left, right = (pd.DataFrame({"key": side}).reset_index() for side in sides)
    joined = right.merge(left, on="key", suffixes=("_y", "_x"))
    return joined["index_x"].to_numpy(), joined["index_y"].to_numpy()


def _crossed(x: RFrame, y: RFrame) -> RFrame:
    """Each row of x with each row of y."""
    require_length(len(x) * len(y))
    left = x.take(np.tile(np.arange(len(x)), len(y))).renumbered()
    right = y.take(np.repeat(np.arange(len(y)), len(x)))
    left = left.renamed(f"{name}.x" if name in y.names else name for name in x.names)
    right = right.renamed(f"{name}.y" if name in x.names else name for name in y.names)
    return RFrame.of({}, left.index).beside(left).beside(right)


@function("merge")
def merge(
    x: RFrame,
    y: RFrame,
    by: list[str] | None = _SHARED,
    by_x: list[str] | None = _SHARED,
    by_y: list[str] | None = _SHARED,
    all: bool = False,
    all_x: bool | None = None,
    all_y: bool | None = None,
    suffixes: list[str] | None = None,
) -> RFrame:
    by_x = by if by_x is _SHARED else by_x
    by_y = by if by_y is _SHARED else by_y
    if not any(keys or keys is _SHARED for keys in (by_x, by_y)):
        return _crossed(x, y)
    shared = [name for name in x.names if name in y.names]
    by_x, by_y = (shared if keys is _SHARED else keys for keys in (by_x, by_y))
    if not by_x or not by_y or len(by_x) != len(by_y):
        raise NbregError('Name the columns that `merge` is to match, as in `by = "id"`.')
    pooled = [_pooled(x.column(a), y.column(b)) for a, b in zip(by_x, by_y, strict=True)]
    left, right = _pairs(pooled, len(x))
    lone_x = np.setdiff1d(np.arange(len(x) if (all if all_x is None else all_x) else 0), left)
    lone_y = np.setdiff1d(np.arange(len(y) if (all if all_y is None else all_y) else 0), right)
    left = np.concatenate([left, lone_x, np.full(len(lone_y), -1)])
    right = np.concatenate([right, np.full(len(lone_x), -1), lone_y])
    key_rows = np.where(left >= 0, left, len(x) + right)
    sorted_by = pooled if len(lone_x) or len(lone_y) else _sort_columns(pooled)
    order = ordering([sort_keys(key)[key_rows] for key in sorted_by])
    result = RFrame.of(
        {name: pick(key, key_rows[order]) for name, key in zip(by_x, pooled, strict=True)}
    )
    rest_x = [name for name in x.names if name not in by_x]
    rest_y = [name for name in y.names if name not in by_y]
    sides = ((x, left, rest_x, rest_y), (y, right, rest_y, rest_x + by_x))
    for (frame, rows, own, others), suffix in zip(sides, suffixes or [".x", ".y"], strict=True):
        part = frame.select(own).take(rows[order])
        result = result.beside(part.renamed(n + suffix if n in others else n for n in own))
    return result
