"""A snapshot of the user's table, from whichever library. Columns are read when asked for."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind, in_language, own_call
from nbreg.runtime.columns import from_arrow, read_column
from nbreg.runtime.values import Origin, Value

_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
_OTHER_TABLES = {("polars", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch")}


@dataclass(eq=False)
class Source:
    table: Any  # anything that gives a column for a key
    keys: list[Any]
    index: pd.Index
    labels: dict[str, str] = field(default_factory=dict)
    panel: Mapping[str, Any] | None = None  # what `nbreg.panel` declared
    trimmed: bool = False  # whether pickling has left columns out
    origin: Origin | None = None  # where a script took these rows from
    bundled: bool = False  # whether it is a bundled data set, and not a variable
    read: dict[str, Value] = field(default_factory=dict, init=False)  # the columns, once read

    @classmethod
    def described(
        cls, table: Any, keys: list[Any], index: pd.Index, attrs: Mapping[Any, Any]
    ) -> Source:
        """With the labels and the declaration in a frame's `attrs`."""
        labels = attrs.get("labels")
        panel = attrs.get("panel")
        return cls(
            table,
            keys,
            index,
            labels=dict(labels) if isinstance(labels, dict) else {},
            panel=dict(panel) if isinstance(panel, dict) else None,
        )

    def column(self, key: Any) -> Any:
        column = self.table[key]
        if isinstance(column, Value):
            return column
        library = _library(column)
        # Both libraries may lend the memory of a numpy array that the user can still change.
        if library == "pyarrow":
            return from_arrow(column).copy()
        if library == "polars":
            return _from_polars(column)
        return column

    def value(self, key: Any) -> Value:
        if str(key) not in self.read:
            column = self.column(key)
            self.read[str(key)] = (
                column if isinstance(column, Value) else read_column(column, str(key))
            )
        return self.read[str(key)]

    def plain_numbers(self, position: int) -> np.ndarray | None:
        """A pandas column of numpy numbers, without the Series that costs a small fit a quarter."""
        # pandas has no public way to do this, so without it the Series serves.
        is_pandas = isinstance(self.table, pd.DataFrame)
        array_at = getattr(self.table, "_get_column_array", None) if is_pandas else None
        array = array_at(position) if array_at else None
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub":
            return None
        view = array.view()
        view.setflags(write=False)  # the user's frame may share this memory
        return view


def _from_polars(column: Any) -> Any:
    kind = type(column.dtype).__name__
    if kind == "Enum":
        return pd.Categorical(column.to_numpy(), column.dtype.categories.to_list())
    if kind in ("Int128", "UInt128"):
        return pd.Series(column.to_list(), dtype=object)
    if kind in ("Int64", "UInt64") and column.null_count():  # floats would round long IDs
        present = column.fill_null(0).to_numpy()
        return pd.arrays.IntegerArray(present, column.is_null().to_numpy(), copy=True)
    if kind == "Datetime" and column.dtype.time_zone:
        return pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(column.dtype.time_zone)
    return column.to_numpy().copy()


def _library(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


def is_table(thing: object) -> bool:
    return (
        isinstance(thing, pd.DataFrame) or (_library(thing), type(thing).__name__) in _OTHER_TABLES
    )


def column_names(thing: Any) -> list[Any] | None:
    """The column labels of a pandas, Polars or Arrow table; None for anything else."""
    if isinstance(thing, pd.DataFrame):
        return thing.columns.tolist()
    if not is_table(thing):
        return None
    return list(thing.column_names if _library(thing) == "pyarrow" else thing.columns)


def _from_mapping(data: Mapping[Any, Any]) -> Source:
    indexes = [column.index for column in data.values() if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        parts, frame = in_language("Series", "columns"), in_language("DataFrame", "data frame")
        raise NbregError(
            f"The {parts} in `data` have different row labels. Join them in a {frame} first."
        )
    lengths = {key: len(column) for key, column in data.items() if _is_column(column)}
    rows = max(lengths.values(), default=min(1, len(data)))
    for key, length in lengths.items():
        if length != rows:
            raise NbregError(
                f"In `data`, `{key}` has {length:,} values and others {rows:,}."
                " Give all one length."
            )
    table = {key: _copied(data[key]) if key in lengths else [data[key]] * rows for key in data}
    return Source(table, list(table), indexes[0] if indexes else pd.RangeIndex(rows))


def _is_column(thing: Any) -> bool:
    return hasattr(thing, "__len__") and not np.isscalar(thing) and getattr(thing, "ndim", 1) > 0


def _copied(column: Any) -> Any:
    # Before numpy 2.2, `deepcopy` crashes the interpreter on an array of StringDType.
    return column.copy() if isinstance(column, np.ndarray | list) else copy.deepcopy(column)


def _labels(columns: pd.Index) -> list[Any]:
    """Arrow lists its own strings in a third of the time that pandas takes."""
    labels: Any = columns.array
    arrow = labels.__arrow_array__() if isinstance(labels, pd.arrays.ArrowStringArray) else None
    return columns.tolist() if arrow is None or arrow.null_count else list(arrow.to_pylist())


def _from_pandas(data: pd.DataFrame) -> Source:
    if data.columns.nlevels > 1:
        raise NbregError("The frame has several `header` rows. Give each column one name.")
    # Under copy-on-write, a new frame on the same columns is a snapshot.
    shares = _PANDAS_3 or pd.get_option("mode.copy_on_write") is True
    if data.attrs or type(data) is not pd.DataFrame:
        # This leaves `attrs` behind, which pandas would copy at every column access.
        table = pd.DataFrame(data, copy=not shares)
    else:
        table = data.copy(deep=not shares)
    return Source.described(table, _labels(data.columns), table.index, data.attrs)


def _no_table(data: object) -> NbregError:
    wanted = in_language("a pandas or Polars frame, an Arrow table or a dict of arrays", "a frame")
    advice = {
        "str": f" For a file, give {own_call('read(path)')}; for a bundled set,"
        f" {own_call('dataset(name)')}.",
        "LazyFrame": " Collect it.",
    }.get(type(data).__name__, "")
    return NbregError(f"`data` must be {wanted}, not {a_kind(data)}.{advice}")


def snapshot(data: Any) -> Source:
    if isinstance(data, pd.DataFrame):
        return _from_pandas(data)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    keys = column_names(data)
    if keys is None:
        raise _no_table(data)
    table = data.clone() if _library(data) == "polars" else data
    return Source(table, keys, pd.RangeIndex(len(data)))


def named_frames(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Each table once, under its first name. IPython's output history starts with an underscore."""
    found: dict[int, tuple[str, Any]] = {}
    for name, thing in list(namespace.items()):
        if not str(name).startswith("_") and is_table(thing):
            found.setdefault(id(thing), (name, thing))
    return dict(found.values())
