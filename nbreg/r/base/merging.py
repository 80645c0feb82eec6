"""Matching the rows of two frames."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, r_gives
from nbreg.r.base.frames import stacked_column
from nbreg.r.base.ordering import identities, ordering, sort_keys
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import class_of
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


def _sort_columns(keys: list[Value]) -> list[Value]:
    """R sorts by a factor as text, and by several columns too, so that 10 comes before 9."""
    if len(keys) == 1 and not is_factor(keys[0]):
        return keys
    return [from_words(as_words(key)) for key in keys]


def _in_step(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether both frames have each key's rows together, and the keys in the same order."""
    runs = [side[np.diff(side, prepend=-1) != 0] for side in (one, other)]
    return np.array_equal(*runs) and len(np.unique(runs[0])) == len(runs[0])


def _pairs(keys: list[Value], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of x and of y that match. Each key has x's `rows` first."""
    codes = np.unique([identities(key) for key in keys], axis=1, return_inverse=True)[1].ravel()
    sides = [codes[:rows], codes[rows:]]
    counts = [np.bincount(side, minlength=codes.max(initial=0) + 1) for side in sides]
    require_length(float(counts[0].astype(float) @ counts[1]))
    repeats = (counts[0] * counts[1]).max(initial=0) > 1
    if repeats and not _in_step(*(side[counts[0][side] * counts[1][side] > 0] for side in sides)):
        r_gives(
            "the rows of one key in an order of its own, which it doesn't state. Here they keep"
            " the data's. Sort the result where the order matters."
        )
    left, right = (pd.DataFrame({"key": side}).reset_index() for side in sides)
    joined = right.merge(left, on="key", suffixes=("_y", "_x"))
    return joined["index_x"].to_numpy(), joined["index_y"].to_numpy()


def _suffixed(frame: RFrame, taken: list[str], suffix: str) -> RFrame:
    return frame.renamed(name + suffix if name in taken else name for name in frame.names)


def _crossed(x: RFrame, y: RFrame) -> RFrame:
    """Each row of x with each row of y."""
    require_length(len(x) * len(y))
    left = x.take(np.tile(np.arange(len(x)), len(y))).renumbered()
    right = y.take(np.repeat(np.arange(len(y)), len(x)))
    left = _suffixed(left, y.names, ".x")
    right = _suffixed(right, x.names, ".y")
    return RFrame.of({}, left.index).beside(left).beside(right)


def _key_names(
    x: RFrame, y: RFrame, by_x: list[str] | None, by_y: list[str] | None
) -> tuple[list[str], list[str]]:
    shared = [name for name in x.names if name in y.names]
    by_x, by_y = (shared if keys is _SHARED else keys for keys in (by_x, by_y))
    if not by_x or not by_y or len(by_x) != len(by_y):
        raise NbregError('Name the columns that `merge` is to match, as in `by = "id"`.')
    return by_x, by_y


def _joined_rows(
    keys: list[Value], rows_x: int, all_x: bool, all_y: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of the result, its row of x and of y, or -1 for none."""
    left, right = _pairs(keys, rows_x)
    lone_x = np.setdiff1d(np.arange(rows_x if all_x else 0), left)
    lone_y = np.setdiff1d(np.arange(len(keys[0]) - rows_x if all_y else 0), right)
    left = np.concatenate([left, lone_x, np.full(len(lone_y), -1)])
    right = np.concatenate([right, np.full(len(lone_x), -1), lone_y])
    return left, right


def _without(frame: RFrame, keys: list[str]) -> RFrame:
    return frame.select([name for name in frame.names if name not in keys])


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
    *,
    suffixes: list[str] | None = None,
) -> RFrame:
    by_x = by if by_x is _SHARED else by_x
    by_y = by if by_y is _SHARED else by_y
    if not any(keys or keys is _SHARED for keys in (by_x, by_y)):
        return _crossed(x, y)
    if suffixes and len(suffixes) != 2:
        raise NbregError('Give two `suffixes`, as in `c(".x", ".y")`.')
    suffix_x, suffix_y = suffixes or [".x", ".y"]
    if by_x is _SHARED and "key" in x.attributes and len(set(x.names) & set(y.names)) > 1:
        raise NbregError('R would match on the key of `setkey`. Name it, as in `by = "id"`.')
    by_x, by_y = _key_names(x, y, by_x, by_y)
    pooled = [_pooled(x.column(a), y.column(b)) for a, b in zip(by_x, by_y, strict=True)]
    all_x, all_y = (all if side is None else side for side in (all_x, all_y))
    left, right = _joined_rows(pooled, len(x), all_x, all_y)
    key_rows = np.where(left >= 0, left, len(x) + right)
    # A key has the type that it has in x, unless y adds rows.
    typed = [
        stacked_column([x.column(a), y.column(b)]) if (left < 0).any() else x.column(a)
        for a, b in zip(by_x, by_y, strict=True)
    ]
    are_all_matched = (left >= 0).all() and (right >= 0).all()
    is_base = "data.table" not in class_of(x)
    sorted_by = _sort_columns(typed) if are_all_matched and is_base else typed
    order = ordering([sort_keys(key)[key_rows] for key in sorted_by])
    key_rows, left, right = key_rows[order], left[order], right[order]
    keys = RFrame.of({name: pick(key, key_rows) for name, key in zip(by_x, typed, strict=True)})
    rest_x = _without(x, by_x).take(left)
    rest_y = _without(y, by_y).take(right)
    result = keys.beside(_suffixed(rest_x, rest_y.names, suffix_x))
    return result.beside(_suffixed(rest_y, x.names, suffix_y))
