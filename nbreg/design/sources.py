"""A snapshot of the user's table, whichever library it came from. Columns are converted when asked for."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, a_kind

_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True, eq=False)
class Source:
    table: Any
    keys: list[Any]
    index: pd.Index
    labels: dict[str, str] = field(default_factory=dict)

    def column(self, key: Any) -> Any:
        column = self.table[key]
        library = _library(column)
        if library == "pyarrow":
            return column.to_pandas()
        if library == "polars":
            levels = (
                column.dtype.categories.to_list() if type(column.dtype).__name__ == "Enum" else None
            )
            return (
                column.to_numpy() if levels is None else pd.Categorical(column.to_numpy(), levels)
            )
        return column


def _library(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


def is_table(thing: object) -> bool:
    kinds = {("polars", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch")}
    return isinstance(thing, pd.DataFrame) or (_library(thing), type(thing).__name__) in kinds


def column_names(thing: Any) -> list[Any] | None:
    """The column labels of a pandas, Polars or Arrow table; None for anything else."""
    if isinstance(thing, pd.DataFrame):
        return thing.columns.tolist()
    return (
        list(thing.column_names if _library(thing) == "pyarrow" else thing.columns)
        if is_table(thing)
        else None
    )


def _from_mapping(data: Mapping[Any, Any]) -> Source:
    indexes = [column.index for column in data.values() if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise NbregError(
            "The Series in `data` have different row labels. Join them in a DataFrame first."
        )
    lengths = {
        key: len(c) for key, c in data.items() if hasattr(c, "__len__") and not np.isscalar(c)
    }
    rows = max(lengths.values(), default=min(1, len(data)))
    for key, length in lengths.items():
        if length != rows:
            raise NbregError(
                f"In `data`, `{key}` has {length:,} values and others {rows:,}. Give all one length."
            )
    table = {
        key: copy.deepcopy(column) if key in lengths else [column] * rows
        for key, column in data.items()
    }
    return Source(table, list(table), indexes[0] if indexes else pd.RangeIndex(rows))


def snapshot(data: Any) -> Source:
    if isinstance(data, Mapping):
        return _from_mapping(data)
    keys = column_names(data)
    if keys is None:
        advice = {
            "str": " nbreg reads no files: use `pd.read_csv` or `nbreg.dataset`.",
            "LazyFrame": " Collect it.",
        }
        kind = type(data).__name__
        raise NbregError(
            f"`data` must be a pandas or Polars frame, an Arrow table or a dict of arrays, not {a_kind(data)}."
            + advice.get(kind, "")
        )
    if not isinstance(data, pd.DataFrame):
        return Source(
            data.clone() if _library(data) == "polars" else data, keys, pd.RangeIndex(len(data))
        )
    if data.columns.nlevels > 1:
        raise NbregError("The frame has several `header` rows. Give each column one name.")
    # The constructor leaves `attrs` behind, which pandas would copy at every column access.
    table = (
        pd.DataFrame(data)
        if _PANDAS_3
        else pd.DataFrame(data, copy=pd.get_option("mode.copy_on_write") is not True)
    )
    labels = data.attrs.get("labels")
    return Source(table, keys, table.index, dict(labels) if isinstance(labels, dict) else {})


def named_frames(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Each table once, under its first name. IPython's output history starts with an underscore."""
    found: dict[int, tuple[str, Any]] = {}
    for name, thing in list(namespace.items()):
        if not str(name).startswith("_") and is_table(thing):
            found.setdefault(id(thing), (name, thing))
    return dict(found.values())
