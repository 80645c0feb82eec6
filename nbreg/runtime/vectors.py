"""What scripts need of vectors and factors beyond a formula's needs: types, gaps and labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from nbreg.errors import r_gives
from nbreg.language import limits
from nbreg.runtime.coercion import as_factor, categories, instants, numbers
from nbreg.runtime.formatting import NAN_BITS, SCIPEN, is_nan, number_as_text
from nbreg.runtime.values import Factor, Value, Vector, text

Atomic = TypeVar("Atomic", Vector, Factor, Value)

_MOST_KEPT_STEPS = 1_000_000
_FEW_KEYS = 200  # a dict joins so few in less time than pandas takes to code the words again
_FEW = 32
_FIRST_YEAR = 1500
_LAST_YEAR = 2200
LARGEST_INTEGER = 2**31 - 1
# Any NaN is R's NA, as in pandas. R's own NaN, the result of 0/0, is told by its bits.
NAN = float(np.array(NAN_BITS, dtype=np.uint64).view(float))
TRUE = Vector(np.array([True]), "logical")
FALSE = Vector(np.array([False]), "logical")
NA = Vector(np.array([np.nan]), "logical")


def require_length(length: float) -> None:
    limits.require_within(length, limits.VECTOR_LENGTH, "values", "Ask for fewer.")


def is_integer(value: object) -> bool:
    return isinstance(value, Vector) and value.kind == "number" and value.values.dtype.kind in "iu"


def is_whole_type(value: Value) -> bool:
    """Integer or logical, whose sums and products are integers in R."""
    return value.kind == "logical" or is_integer(value)


def is_text(value: object) -> bool:
    return isinstance(value, Factor) and value.kind == "text"


def is_factor(value: object) -> bool:
    return isinstance(value, Factor) and value.kind != "text"


def as_groups(value: Value) -> Factor:
    """A factor keeps all its levels, but of TRUE and FALSE only those that occur."""
    return as_factor(value).without_unused() if value.kind == "logical" else as_factor(value)


def with_nan_level(coded: Factor, value: Value) -> Factor:
    """`coded` are the categories of `value`. R's NaN is a last one, while its NA is none."""
    undefined = nan_entries(value)
    if undefined is None:
        return coded
    codes = np.where(undefined.ravel(), len(coded.keys), coded.codes)
    return replace(coded, codes=codes, keys=np.array([*coded.levels, "NaN"], dtype=object))


def nan_entries(value: Value) -> np.ndarray | None:
    """Where it has R's NaN, if anywhere."""
    if value.kind != "number" or value.data.dtype != float or not np.isnan(value.data).any():
        return None
    undefined = is_nan(value.data)
    return undefined if undefined.any() else None


def fit_integers(values: np.ndarray) -> bool:
    """Whether none is missing or too large for one of R's integers."""
    return not values.size or -LARGEST_INTEGER <= values.min() <= values.max() <= LARGEST_INTEGER


def as_integers(values: np.ndarray) -> np.ndarray:
    """Whole floats as integers, unless one is missing or too large."""
    return values.astype(np.int64) if fit_integers(values) else values


def cycled(entries: np.ndarray, size: int) -> np.ndarray:
    """Repeated or cut to `size`. `np.resize` does the same, but slowly for short patterns."""
    if not len(entries):
        return np.zeros(size, entries.dtype)
    return np.tile(entries, -(-size // len(entries)))[:size]


def counting(first: int, last: int) -> Vector:
    """`first:last`. A loop asks for the same long one at every turn, as in `sample(1:N, n)`."""
    steps = _kept_steps if last - first < _MOST_KEPT_STEPS else _steps
    return Vector(steps(first, last))


def _steps(first: int, last: int) -> np.ndarray:
    steps = np.arange(first, last + 1, dtype=np.int64)
    steps.flags.writeable = False
    return steps


_kept_steps = lru_cache(maxsize=4)(_steps)


def stripped(value: Atomic) -> Atomic:
    """The entries in R's order, with no names, dimensions or attributes."""
    return value.holding(value.data.ravel(order="F"))


def kept_attributes(value: Value) -> dict[str, Any]:
    """Those that survive arithmetic. Changed numbers no longer match a table or value labels."""
    if "display" not in value.attributes and "labels" not in value.attributes:
        return value.attributes
    return {key: each for key, each in value.attributes.items() if key not in ("display", "labels")}


def shaped_like(result: Atomic, model: Value) -> Atomic:
    """The entries of `result` with the dimensions, names, labels and attributes of `model`."""
    shaped = result.holding(result.data.reshape(model.shape, order="F"))
    shaped.names = model.names
    shaped.columns = model.columns
    shaped.index = model.index
    shaped.origin = model.origin
    shaped.attributes = kept_attributes(model)
    return shaped


def has_gaps(positions: np.ndarray) -> bool:
    """Whether any is -1. On a few, `argmin` takes a quarter of the time of `min`."""
    return positions.size > 0 and positions.item(positions.argmin()) < 0


def _describe_entries(attributes: dict[str, Any]) -> bool:
    """haven's labels, and zoo's months and quarters, stay with the entries wherever they go."""
    return "labels" in attributes or attributes.get("class") in (("yearmon",), ("yearqtr",))


def pick(value: Atomic, positions: np.ndarray) -> Atomic:
    """Entries or rows by position from 0, where -1 gives a missing value."""
    source = with_gap(value) if has_gaps(positions) else value
    picked = pruned(source.take(positions))
    if _describe_entries(value.attributes):
        picked.attributes = value.attributes
    return picked


def with_gap(value: Atomic, axis: int = 0) -> Atomic:
    """With a missing entry, row or column added at the end."""
    shape = [1 if at == axis else size for at, size in enumerate(value.shape)]
    gap = np.full(shape, -1 if isinstance(value, Factor) else np.nan)
    padded = value.holding(np.concatenate([value.data, gap], axis))
    padded.columns = value.columns if axis == 0 else None
    return padded


def pruned(value: Atomic) -> Atomic:
    """Text has no levels, so the words that no entry uses are forgotten."""
    if not isinstance(value, Factor) or value.kind != "text":
        return value
    if value.size == 1 < len(value.keys) and (code := value.codes.item()) >= 0:
        return replace(value, codes=value.codes - code, keys=value.keys[code : code + 1])
    return value.without_unused()


def entries_of(value: Atomic) -> Iterator[Atomic]:
    """Each entry as a vector of its own."""
    flat = value.data.ravel(order="F")
    return (pruned(value.holding(flat[at : at + 1])) for at in range(len(flat)))


def labels(words: Sequence[object] | np.ndarray) -> pd.Index:
    """Names for a vector's entries or a matrix's rows."""
    return few_labels(*words) if len(words) <= _FEW else _index_of(words)


def _index_of(words: Sequence[object] | np.ndarray) -> pd.Index:
    return pd.Index(words, dtype=object, tupleize_cols=False)


@lru_cache(maxsize=256, typed=True)
def few_labels(*words: object) -> pd.Index:
    """An Index is slow to make, and a simulation makes the same ones at every turn."""
    return _index_of(list(words))


def names_of(value: Value) -> list[str] | None:
    return None if value.names is None else [str(name) for name in value.names.tolist()]


def counts_from_zero(index: pd.Index) -> bool:
    """Whether these are pandas' default row numbers, or what a filter left of them."""
    return index.dtype.kind == "i" and index.name is None


def as_row_labels(index: pd.Index) -> pd.Index:
    """The index of a table from Python. Years, and 1 to n, are names that R keeps as they are.

    They are made unsigned, so that any part of them is still told from row numbers.
    """
    if not counts_from_zero(index) or not len(index):
        return index
    low, high = index.min(), index.max()
    are_names = (low == 1 and high == len(index)) or _FIRST_YEAR <= low <= high <= _LAST_YEAR
    return index.astype(np.uint64) if are_names else index


def as_pandas_labels(index: pd.Index) -> pd.Index:
    """The reverse of `as_row_labels`."""
    return index.astype(np.int64) if index.dtype == np.uint64 and index.name is None else index


def row_names(index: pd.Index) -> pd.Index:
    """R's names for rows with these pandas labels. pandas counts rows from 0, and R from 1."""
    if counts_from_zero(index):
        return index + 1
    if isinstance(index, pd.MultiIndex):
        words = (
            np.array([*map(str, level.tolist()), "nan"], dtype=object)[codes].tolist()
            for level, codes in zip(index.levels, index.codes, strict=True)
        )
        return labels(list(map("-".join, zip(*words, strict=True))))
    return labels(index.astype(str).to_numpy(dtype=object))


def row_index(names: pd.Index) -> pd.Index:
    """The reverse of `row_names`."""
    return names - 1 if counts_from_zero(names) else names


def as_words(value: Value) -> np.ndarray:
    """R's `as.character`, as an array of objects in which None is missing. It keeps the shape."""
    if isinstance(value, Factor):
        return value.labels()
    flat = stripped(value)
    if value.kind != "number" or value.values.dtype == object:
        words = categories(flat).labels()
    elif is_integer(value):
        codes, distinct = pd.factorize(flat.values)
        words = np.array(list(map(str, distinct.tolist())), dtype=object)[codes]
    else:
        distinct, codes = np.unique(flat.floats.view(np.uint64), return_inverse=True)
        spell = partial(number_as_text, penalty=SCIPEN.get()())
        spelled = list(map(spell, distinct.view(float).tolist()))
        words = np.array(spelled, dtype=object)[codes]
    return words.reshape(value.shape, order="F")


def from_words(words: np.ndarray) -> Factor:
    """Text of any shape."""
    flat = text(words.ravel(order="F"))
    return replace(flat, codes=flat.codes.reshape(words.shape, order="F"))


def concatenated(parts: Sequence[Value]) -> Value:
    """One bare vector of the highest type among the parts. Factors stay factors if all are."""
    require_length(sum(part.size for part in parts))
    kinds = {part.kind for part in parts}
    if kinds <= {"factor", "ordered"} and parts:
        return _joined_factors([stripped(part) for part in parts if isinstance(part, Factor)])
    words = [part for part in parts if isinstance(part, Factor) and part.kind == "text"]
    if parts and len(words) == len(parts) and sum(len(part.keys) for part in words) <= _FEW_KEYS:
        return _joined_text(words)
    parts = [level_codes(part) if is_factor(part) else part for part in parts]
    if "text" in kinds:
        return text(np.concatenate([as_words(part).ravel(order="F") for part in parts]))
    entries = np.concatenate([part.data.ravel(order="F") for part in parts] or [np.empty(0, bool)])
    if kinds <= {"logical"}:
        return Vector(entries, "logical")
    if entries.dtype.kind == "f":
        entries = entries.astype(float, copy=False)
    joined = Vector(entries, "date" if kinds - {"logical"} == {"date"} else "number")
    if all(_describe_entries(part.attributes) for part in parts):
        joined.attributes = parts[0].attributes
    return joined


def _joined_text(parts: list[Factor]) -> Factor:
    places: dict[str, int] = {}
    codes = []
    for part in parts:
        own = [places.setdefault(word, len(places)) for word in part.levels]
        codes.append(part.spread(own, -1).ravel(order="F"))
    return Factor(np.concatenate(codes), np.array(list(places), object), "text").without_unused()


def _joined_factors(parts: list[Factor]) -> Factor:
    levels = list(dict.fromkeys(level for part in parts for level in part.levels))
    codes = np.concatenate([part.with_levels(levels).codes for part in parts])
    ordered = all(part.kind == "ordered" and part.levels == levels for part in parts)
    return Factor(codes, np.array(levels, dtype=object), "ordered" if ordered else "factor")


def level_codes(value: Value) -> Vector:
    """A factor's codes as R counts them, from 1."""
    codes = value.data.astype(np.int64) + 1
    return Vector(codes if codes.all() else np.where(codes == 0, np.nan, codes))


def note_codes(value: Factor) -> None:
    """Where a pandas categorical of numbers is read as those numbers."""
    if value.numeric and not np.array_equal(numbers(value), level_codes(value).floats, True):
        r_gives(
            f"the codes 1, 2, ... for a factor's numbers. `{value.source.strip('`')}` is a pandas"
            " categorical of numbers, and those are used. For the codes, put it in `factor()`."
        )


def note_dates_kept(name: str, value: object) -> None:
    if isinstance(value, Vector) and value.kind == "date":
        r_gives(
            f"days since 1970, since `{name}` forgets that these are dates. Here they stay dates."
        )


def note_class_kept(name: str, value: object) -> None:
    """Where R loses a factor's levels as well as dates."""
    note_dates_kept(name, value)
    if is_factor(value):
        r_gives(f"the codes 1, 2, ..., since `{name}` forgets the levels. Here they are kept.")


def without_levels(value: Value) -> Value:
    """Where R drops a factor's levels, its codes are left. A categorical of numbers gives those."""
    if not isinstance(value, Factor) or value.kind == "text":
        return value
    note_codes(value)
    return Vector(numbers(value)) if value.numeric else level_codes(value)


def same_entries(one: Value, other: Value, tolerance: float = 1e-12) -> bool:
    """The same words, or the same numbers within a relative tolerance. A gap equals a gap."""
    if one.size != other.size or type(one) is not type(other):
        return False
    if isinstance(one, Factor) and isinstance(other, Factor):
        return bool(np.array_equal(one.labels(), other.labels()))
    first, second = (np.asarray(each.data, dtype=float).ravel() for each in (one, other))
    if not tolerance:
        return np.array_equal(first, second, equal_nan=True)
    return bool(np.allclose(first, second, rtol=tolerance, atol=0, equal_nan=True))


def to_array(value: Value) -> Any:
    """A copy that pandas can take as a column."""
    if isinstance(value, Factor):
        if value.kind == "text" or value.data.ndim == 2:
            return value.labels()
        levels = pd.Index(value.levels)
        return pd.Categorical.from_codes(value.codes, levels, ordered=value.kind == "ordered")
    if value.kind == "date" and value.values.ndim == 1:
        times = instants(value.floats)
        return (
            times.to_numpy()
            if value.zone is None
            else times.tz_localize("UTC").tz_convert(value.zone).array
        )
    if value.kind == "logical" and not np.isnan(value.values).any():
        return value.values.astype(bool)
    if value.kind == "logical" and value.values.ndim == 1:
        return pd.array(value.floats, dtype="boolean")
    return value.values.copy()
