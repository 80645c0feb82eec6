"""Sorting, ranking, searching and sets."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.runtime import comparison, subscripts
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, matrix
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    as_integers,
    as_words,
    concatenated,
    from_words,
    is_factor,
    level_codes,
    nan_entries,
    pick,
    require_length,
    stripped,
)

_LONG = 1000


def sort_keys(value: Value) -> np.ndarray:
    """Numbers that sort as the entries do, with NaN for those that are missing."""
    flat = stripped(value)
    if isinstance(flat, Vector) and flat.values.dtype.kind in "fb":
        return flat.floats
    if isinstance(flat, Vector) and np.nanmax(np.abs(flat.floats), initial=0) < 2**53:
        return flat.floats
    coded = as_factor(flat)
    return np.where(coded.codes < 0, np.nan, coded.codes)


def _compact(key: np.ndarray) -> np.ndarray:
    """numpy sorts 16-bit integers by radix, several times as fast as it sorts floats."""
    if len(key) < _LONG or not np.ptp(key) < 2**16:
        return key
    least = key.min()
    small = (key - least).astype(np.uint16)
    return small if (small + least == key).all() else key


def ordering(keys: list[np.ndarray], na_last: bool | None = True) -> np.ndarray:
    """A stable order, from 0. With `na_last` None, rows with a missing key are left out."""
    if len({len(key) for key in keys}) != 1:
        raise NbregError("Give `order` one or more vectors of one length.")
    gaps = [np.isnan(key) for key in keys]
    levels: list[np.ndarray] = []
    for key, missing in zip(keys, gaps, strict=True):
        levels += [missing == (na_last is not False), key] if missing.any() else [_compact(key)]
    order = np.lexsort(levels[::-1])
    return order[~np.any(gaps, axis=0)[order]] if na_last is None else order


def _na_place(given: Vector | None, default: bool | None) -> bool | None:
    if given is None:
        return default
    return None if given.missing().all() else bool(given.floats.all())


@function("order")
def order(*values: Entries, na_last: Vector | None = None, decreasing: Vector | None = None) -> Any:
    flags = np.resize([False] if decreasing is None else decreasing.floats, len(values))
    keys = [sort_keys(v) * (-1 if flag else 1) for v, flag in zip(values, flags, strict=True)]
    return ordering(keys, _na_place(na_last, True)).astype(np.int64) + 1


@function("sort")
def sort(x: object, decreasing: bool = False, na_last: Vector | None = None) -> Value:
    if isinstance(x, RFrame):
        raise NbregError("To sort a frame's rows, write `d[order(d$x), ]`.")
    value = as_atomic(x)
    keys = sort_keys(value) * (-1 if decreasing else 1)
    return subscripts.of_value(value, [Vector(ordering([keys], _na_place(na_last, None)) + 1)])


@function("rank")
def rank(
    x: Entries,
    na_last: Entries | None = None,
    ties_method: Literal["average", "first", "max", "min"] = "average",
) -> Vector:
    keys = sort_keys(x)
    ranks = pd.Series(keys).rank(method=ties_method).to_numpy(copy=True)
    gaps = np.isnan(keys)
    choice = "TRUE" if na_last is None else as_words(na_last).ravel()[0]
    if choice not in ("TRUE", "keep"):
        raise NbregError('nbreg\'s `rank` takes `na.last = TRUE` or `na.last = "keep"`.')
    if choice == "TRUE":
        ranks[gaps] = np.arange(np.count_nonzero(~gaps), len(keys)) + 1
    result = Vector(ranks if ties_method == "average" else as_integers(ranks))
    return (
        replace(result, names=x.names, index=x.index, origin=x.origin)
        if x.data.ndim == 1
        else result
    )


def identities(value: Value) -> np.ndarray:
    """One whole number for each distinct entry, where NA is one value and NaN another."""
    flat = stripped(value)
    if isinstance(flat, Factor):
        return flat.codes
    codes, distinct = pd.factorize(flat.values)
    undefined = nan_entries(flat)
    return codes if undefined is None else np.where(undefined, len(distinct), codes)


def _repeats(x: object, from_last: bool) -> np.ndarray:
    """Of entries, or of the rows of a frame or a matrix."""
    has_rows = isinstance(x, RFrame) or as_atomic(x).data.ndim == 2
    columns = [value for _, value in as_frame(x).items()] if has_rows else [as_atomic(x)]
    codes = pd.DataFrame(dict(enumerate(map(identities, columns))))
    return codes.duplicated(keep="last" if from_last else "first").to_numpy()


@function("duplicated", spelt=["fromLast"])
def duplicated(x: object, *, fromlast: bool = False) -> np.ndarray:
    return _repeats(x, fromlast)


@function("anyDuplicated")
def any_duplicated(x: object) -> int:
    repeats = _repeats(x, from_last=False)
    return int(repeats.argmax()) + 1 if repeats.any() else 0


@function("unique", spelt=["fromLast"])
def unique(x: object, *, fromlast: bool = False) -> Any:
    if x is None:
        return None
    first = np.flatnonzero(~_repeats(x, fromlast))
    if isinstance(x, RFrame):
        return x.take(first)
    value = as_atomic(x)
    if value.data.ndim == 2:
        return subscripts.of_value(value, [Vector(first + 1), None], drop=False)
    return pick(value.uncontrasted() if isinstance(value, Factor) else value, first)


@function("which")
def which(x: Value, arr_ind: bool = False) -> Any:
    if x.kind != "logical":
        raise NbregError("`which` takes a condition, such as `x > 0`.")
    at = np.flatnonzero(stripped(x).data == 1).astype(np.int64)
    if arr_ind and (shape := x.attributes.get("dim")):
        places = np.column_stack(np.unravel_index(at, shape, order="F")) + 1
        return matrix(places, None, [f"dim{axis + 1}" for axis in range(len(shape))])
    if x.data.ndim == 1:
        return Vector(at + 1, names=None if x.names is None else x.names.take(at))
    if not arr_ind:
        return at + 1
    columns, rows = np.divmod(at, len(x))
    names = None if x.names is None else x.names.take(rows)
    return matrix(np.column_stack([rows, columns]) + 1, names, ["row", "col"])


@function("which.max", "which.min")
def which_extreme(context: Context, x: Vector) -> Vector:
    values = stripped(x).floats
    best = (np.fmax if context.name == "which.max" else np.fmin).reduce(values, initial=np.nan)
    at = np.flatnonzero(values == best)[:1].astype(np.int64)
    return Vector(
        at + 1, names=x.names.take(at) if x.names is not None and x.data.ndim == 1 else None
    )


def _as_compared(value: Value) -> Value:
    return from_words(as_words(stripped(value))) if is_factor(value) else stripped(value)


def matches(x: Value, table: Value) -> np.ndarray:
    """The first place in `table`, from 0, of each entry of `x`, or -1."""
    codes = identities(concatenated([_as_compared(x), _as_compared(table)]))
    first = np.full(codes.max(initial=0) + 2, -1, dtype=np.int64)
    first[codes[x.size :][::-1]] = np.arange(table.size)[::-1]
    return np.asarray(first[codes[: x.size]])


@function("match")
def match(x: Entries, table: Entries, nomatch: Vector | None = None) -> np.ndarray:
    found = matches(x, table)
    absent = np.nan if nomatch is None else nomatch.floats.item()
    return as_integers(np.where(found < 0, absent, found + 1.0))


@function("is.element")
def is_element(context: Context, el: Entries, set_: Entries) -> Vector:
    return member_of(context, el, set_)


@function("%in%")
def member_of(context: Context, x: Entries, table: Entries) -> Vector:
    # A column is compared as `==` compares it: with typed dates, and minding its spellings.
    is_column = isinstance(x, Factor) and x.source
    is_formula = context.session.is_pure and table.size and nan_entries(x) is None
    if x.kind == "date" or is_column or is_formula:
        flags = comparison.member_of(stripped(x), stripped(table))
    else:
        flags = matches(x, table) >= 0
    result = Vector(flags, "logical")
    return result.indexed(x.index, x.origin) if x.data.ndim == 1 else result


def _pooled(x: Value, y: Value) -> Value:
    """Only two factors make a factor."""
    are_factors = is_factor(x) and is_factor(y)
    return concatenated([x, y] if are_factors else [_as_compared(x), _as_compared(y)])


@function("union")
def union(x: Entries, y: Entries) -> Any:
    return unique(_pooled(x, y))


@function("intersect")
def intersect(x: Entries, y: Entries) -> Any:
    return unique(pick(_pooled(x, y), np.flatnonzero(matches(x, y) >= 0)))


@function("setdiff")
def setdiff(x: Entries, y: Entries) -> Any:
    entries = stripped(x) if is_factor(y) else _as_compared(x)
    return unique(pick(entries, np.flatnonzero(matches(x, y) < 0)))


@function("findInterval")
def find_interval(x: np.ndarray, vec: np.ndarray, rightmost_closed: bool = False) -> np.ndarray:
    if not (np.diff(vec) >= 0).all():
        raise NbregError("`vec` must be sorted, with nothing missing.")
    flat = x.ravel(order="F")
    places = np.searchsorted(vec, flat, side="right")
    if rightmost_closed and len(vec):
        places -= flat == vec[-1]
    return as_integers(np.where(np.isnan(flat), np.nan, places))


@function("tabulate")
def tabulate(bin: Entries, nbins: int | None = None) -> np.ndarray:
    values = numbers(level_codes(bin) if is_factor(bin) else stripped(bin))
    size = int(np.nanmax(values, initial=1)) if nbins is None else nbins
    require_length(size)
    counted = values[(values >= 1) & (values < size + 1)].astype(np.intp)
    return np.bincount(counted - 1, minlength=size).astype(np.int64)


@function("combn")
def combn(context: Context, x: Entries, m: int) -> Value:
    """A column for each way to choose `m` of the entries. One number stands for 1 up to it."""
    items = context.call("seq_len", x) if x.kind == "number" and x.size == 1 else stripped(x)
    if not 1 <= m <= len(items):
        raise NbregError(f"`m` runs from 1 to {len(items):,} here.")
    require_length(m * context.call("choose", len(items), m).floats.item())
    ways = np.array(list(itertools.combinations(range(len(items)), m)))
    chosen: Value = items.holding(items.data[ways.T])
    return chosen
