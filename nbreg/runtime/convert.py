"""Between Python's objects and R's values, and between R's own kinds of value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.runtime.columns import read_column
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList, described
from nbreg.runtime.sizes import require_walkable
from nbreg.runtime.sources import is_table
from nbreg.runtime.values import Factor, Origin, Value, Vector, text
from nbreg.runtime.vectors import (
    FALSE,
    TRUE,
    as_pandas_labels,
    as_row_labels,
    as_words,
    concatenated,
    counts_from_zero,
    entries_of,
    from_words,
    is_factor,
    labels,
    names_of,
    pruned,
    row_index,
    row_names,
    to_array,
)

MULTIWAY = "multiway"  # the class of an array of three dimensions or more, held as a vector
_OWN = (Vector, Factor, RFrame, RList, type(None))
_SINGLE = (bool, int, float, str, np.generic)
_FLAGS = (bool, np.bool_)
_NUMBERS = (float, np.generic)


def _from_array(array: np.ndarray, name: str) -> Value:
    if array.ndim > 2:
        raise NbregError(f"`{name}` has {array.ndim} dimensions, and a script takes two at most.")
    if array.dtype.kind in "fiub" and not isinstance(array, np.ma.MaskedArray):
        kind: Any = "logical" if array.dtype.kind == "b" else "number"
        return Vector(np.asarray(array) if array.ndim else array.reshape(1), kind)
    if array.dtype.kind == "U":
        return from_words(np.atleast_1d(array).astype(object))
    value = read_column(array.ravel(order="F"), name)
    return value.holding(value.data.reshape(array.shape or 1, order="F"))


def _from_series(series: pd.Series[Any], name: str) -> Value:
    index = as_row_labels(series.index)
    names = None if counts_from_zero(index) else row_names(index)
    return replace(
        read_column(series, name),
        names=names,
        index=index,
        origin=Origin(None, index, is_keyed=True),
    )


def _from_sequence(entries: Sequence[Any], name: str) -> object:
    if entries and all(entry is None or isinstance(entry, str) for entry in entries):
        return text(entries)
    if entries and all(entry is None or isinstance(entry, _SINGLE) for entry in entries):
        return read_column(list(entries), name)
    require_walkable(entries)
    return RList([from_python(entry, name) for entry in entries])


@cache
def _is_nbregs(kind: type) -> bool:
    """A fit, a function or a table, which a script holds as it is."""
    return kind.__module__.startswith("nbreg.") and not hasattr(kind, "__array__")


def from_python(thing: Any, name: str = "this") -> Any:
    """R's value for a Python object. R's own values, and foreign ones, come back as they are."""
    if isinstance(thing, _OWN):
        return thing
    kind: type = type(thing)
    if kind is float:
        return Vector(np.array([thing]))
    if isinstance(thing, np.ndarray):
        return _from_array(thing, name)
    if _is_nbregs(kind):
        return thing
    if isinstance(thing, _FLAGS):
        return TRUE if thing else FALSE
    if isinstance(thing, str):
        return Factor(np.zeros(1, np.intp), np.array([thing], object), "text")
    if isinstance(thing, int):
        return Vector(np.array([thing], dtype=np.int64 if abs(thing) < 2**53 else float))
    if isinstance(thing, _NUMBERS):
        return _from_array(np.asanyarray(thing), name)
    return _from_container(thing, name)


def _from_container(thing: Any, name: str) -> Any:
    if isinstance(thing, pd.Series):
        return _from_series(thing, name)
    if is_table(thing):
        return RFrame.from_table(thing)
    if type(thing) in (list, tuple, range):
        return _from_sequence(thing, name)
    if type(thing) is dict:
        require_walkable(thing)
        return RList([from_python(entry, name) for entry in thing.values()], list(map(str, thing)))
    if isinstance(thing, pd.Timestamp):
        return read_column([thing], name)
    if hasattr(thing, "__array__") and not isinstance(thing, type):
        return read_column(thing, name)
    return thing


def _value_to_python(value: Value) -> Any:
    array = to_array(value)
    if "dim" in value.attributes:
        return np.reshape(array, value.attributes["dim"], order="F")
    index = None if value.index is None else as_pandas_labels(value.index)
    # Row numbers that have been subscripted must not line up as pandas labels.
    if index is None and value.names is not None and not counts_from_zero(value.names):
        index = pd.Index(value.names.tolist())
    if array.ndim == 2:
        if index is None and value.columns is None:
            return array
        return pd.DataFrame(array, index, None if value.columns is None else list(value.columns))
    if len(value) == 1 and value.index is None and not is_factor(value) and value.kind != "date":
        return pd.Series(array).tolist()[0]
    return array if index is None else pd.Series(array, index)


def to_python(thing: object) -> Any:
    """A single value, an array, or a Series or DataFrame where there are labels."""
    if isinstance(thing, Vector | Factor):
        return _value_to_python(thing)
    if isinstance(thing, RFrame):
        return thing.to_pandas()
    if not isinstance(thing, RList):
        return thing
    require_walkable(thing)
    items = [to_python(item) for item in thing.items]
    if thing.names and all(thing.names) and len(set(thing.names)) == len(items):
        return dict(zip(thing.names, items, strict=True))
    return items


def _as_labels(names: Iterable[object] | None) -> pd.Index | None:
    return names if names is None or isinstance(names, pd.Index) else labels(list(names))


def _atomic(values: Any) -> Value:
    if isinstance(values, Vector | Factor):
        return values
    return _from_array(np.asarray(values), "this")


def named(values: Any, names: Iterable[object]) -> Any:
    """A vector with names."""
    result = _atomic(values)
    result = result.holding(result.data)
    result.names = _as_labels(names)
    return result


def matrix(
    values: Any, rows: Iterable[object] | None = None, columns: Iterable[object] | None = None
) -> Any:
    """A two-dimensional array with the names of its rows and columns."""
    result = _atomic(values)
    result = result.holding(result.data)
    result.names = _as_labels(rows)
    result.columns = None if columns is None else tuple(map(str, columns))
    return result


def by_row(values: Any, index: pd.Index, origin: Origin | None = None) -> Any:
    """One value for each row of some data, named after the rows."""
    return replace(_atomic(values), names=row_names(index), index=index, origin=origin)


def named_list(entries: Mapping[str, Any], attributes: Mapping[str, Any] | None = None) -> RList:
    """From values of R's or of Python's."""
    items = [from_python(entry) for entry in entries.values()]
    return RList(items, list(map(str, entries)), dict(attributes or {}))


class LazyList(RList):
    """Its entries become R's values as they are read, since a simulation reads only one.

    They are given as Python's values, or as functions that give those and can't fail.
    """

    _entries: list[Any]
    _is_whole: bool

    @property
    def items(self) -> list[Any]:
        if not self._is_whole:
            self._entries = list(map(self._entry, range(len(self._entries))))
            self._is_whole = True
        return self._entries

    @items.setter
    def items(self, entries: list[Any]) -> None:
        self._entries = entries
        self._is_whole = False

    def _made(self, entry: Any) -> Any:
        return from_python(entry() if callable(entry) else entry)

    def _entry(self, at: int) -> Any:
        entry = self._entries[at] = self._made(self._entries[at])
        return entry

    def get(self, name: str) -> Any:
        return self._entry(self.names.index(name)) if self.names and name in self.names else None


def as_frame(thing: object) -> RFrame:
    """A frame, a matrix, or a list of columns."""
    if isinstance(thing, RFrame):
        return thing
    if isinstance(thing, RList) and thing.names:
        columns = {
            name: as_atomic(item) for name, item in zip(thing.names, thing.items, strict=True)
        }
        indexes = (value.index for value in columns.values() if value.index is not None)
        return RFrame.of(columns, next(indexes, None))
    if not isinstance(thing, Vector | Factor) or thing.data.ndim != 2:
        raise NbregError(f"A data frame is needed here, and this is {described(thing)}.")
    given = thing.columns or [""] * thing.shape[1]
    parts = {str(at): pruned(thing.holding(thing.data[:, at])) for at in range(len(given))}
    index = thing.index
    if index is None:
        index = pd.RangeIndex(len(thing)) if thing.names is None else row_index(thing.names)
    return RFrame.of(parts, index).renamed(name or f"V{at + 1}" for at, name in enumerate(given))


def as_frame_like(result: Value, frames: list[object], is_operator: bool = False) -> object:
    """Arithmetic on a frame gives a frame. A tibble and its groups outlast all but operators."""
    model = next((each for each in frames if isinstance(each, RFrame)), None)
    if model is None or result.kind == "logical":
        return result
    frame = as_frame(result).with_index(model.index).renamed(model.names)
    classes = model.attributes.get("class", ())
    keeps_class = "data.table" in classes or ("tbl_df" in classes and not is_operator)
    if not keeps_class:
        return frame
    groups = model.attributes.get("attrs", {}).get("groups")
    return frame.with_attributes(**{"class": classes, "attrs": groups and {"groups": groups}})


def _as_printed(column: Value) -> Factor:
    """Beside text, R turns a column of numbers into the words that it would print."""
    words = as_words(column)
    if column.kind == "number" and len(column):
        spelled = format_numbers(column.data)
        size = max(map(len, spelled))
        words = np.array([word.rjust(size) for word in spelled], dtype=object)
        words[column.missing()] = None
    return text(words)


def as_matrix(thing: object) -> Any:
    """R's `as.matrix`: a frame's columns side by side, or a vector as one column."""
    if not isinstance(thing, RFrame):
        value = as_atomic(thing)
        if value.data.ndim == 2:
            return value
        column = from_words(as_words(value)) if is_factor(value) else value
        result = matrix(column.holding(column.data[:, None]), value.names)
        result.index = value.index
        result.origin = value.origin
        return result
    columns = [value for _, value in thing.items()]
    if any(value.kind not in ("number", "logical") for value in columns):
        columns = [_as_printed(value) for value in columns]
    entries = concatenated(columns)
    result = matrix(
        entries.holding(entries.data.reshape(thing.shape, order="F")),
        rows=thing.matrix_row_names,
        columns=thing.names,
    )
    result.index = None if thing.reordered else thing.index
    result.origin = thing.origin
    return result


def as_atomic(thing: object) -> Value:
    """A vector, factor or matrix. A frame serves as its matrix, and NULL as an empty vector."""
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, RFrame):
        result: Value = as_matrix(thing)
        return result
    if thing is None:
        return Vector(np.empty(0, dtype=bool), "logical")
    advice = " Take an entry with `[[ ]]`, or use `unlist`." if isinstance(thing, RList) else ""
    raise NbregError(f"Numbers or text are needed here, and this is {described(thing)}.{advice}")


def as_list(thing: object) -> RList:
    """R's `as.list`: a frame's columns, or a vector's entries one by one."""
    if isinstance(thing, RList):
        return thing
    if isinstance(thing, RFrame):
        return RList([value for _, value in thing.items()], thing.names)
    if thing is None:
        return RList([])
    if not isinstance(thing, Vector | Factor):
        return RList([thing])
    return RList(list(entries_of(thing)), names_of(thing) if thing.data.ndim == 1 else None)
