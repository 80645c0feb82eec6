"""R's data frame. Columns are read and subscripted when asked for, so a wide table costs little."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.caching import cached
from nbreg.errors import NbregError, count, did_you_mean
from nbreg.runtime.columns import read_column
from nbreg.runtime.rows import lined_up
from nbreg.runtime.scalars import has_rows
from nbreg.runtime.sources import Source, snapshot
from nbreg.runtime.values import Factor, Origin, Value, Vector
from nbreg.runtime.vectors import (
    as_pandas_labels,
    as_row_labels,
    counts_from_zero,
    has_gaps,
    pick,
    row_names,
    stripped,
    to_array,
)

# In `attrs`: the columns that `ordered()` made, which other ordered categoricals don't code like.
_POLYNOMIAL = "ordered"
_CONTRASTS = "contrasts"  # and, by column, the contrasts that a factor has of its own
_CONTRASTS_VERSION = 1
_WITHOUT_ROW_NAMES = frozenset({"tbl_df", "data.table"})  # their rows are always 1, 2, 3


@dataclass(eq=False)
class _Stored:
    """A column of the notebook's table."""

    source: Source
    key: Any

    @property
    def value(self) -> Value:
        return self.source.value(self.key)


@dataclass(eq=False)
class _Column:
    """The `rows` of a whole column; None for all of them, and -1 for a missing row."""

    whole: Value | _Stored
    rows: np.ndarray | None = None

    @cached
    def value(self) -> Value:
        whole = self.whole.value if isinstance(self.whole, _Stored) else self.whole
        return whole if self.rows is None else pick(whole, self.rows)

    @property
    def is_polynomial(self) -> bool:
        return isinstance(self.whole, Factor) and self.whole.polynomial

    @property
    def contrasts(self) -> dict[str, Any] | None:
        """As plain values, which Parquet files can keep."""
        if not isinstance(self.whole, Factor) or (own := self.whole.own_contrasts) is None:
            return None
        return {
            "version": _CONTRASTS_VERSION,
            "rows": dict(zip(self.whole.levels, own.floats.tolist(), strict=True)),
            "columns": own.columns,
        }

    def array(self) -> Any:
        """For pandas. A column that no statement has changed keeps its own type."""
        if not isinstance(self.whole, _Stored):
            return to_array(self.value)
        original = pd.Series(self.whole.source.column(self.whole.key)).array
        return original if self.rows is None else original.take(self.rows, allow_fill=True)


def _contrasted(column: Value, stored: dict[str, Any]) -> Value:
    """With the contrasts from `attrs`, unless Python has changed its levels since."""
    if stored["version"] > _CONTRASTS_VERSION:
        raise NbregError("A later release of nbreg stored this frame's contrasts. Upgrade nbreg.")
    if not isinstance(column, Factor) or column.levels != list(stored["rows"]):
        return column
    return column.with_contrasts(np.array(list(stored["rows"].values())), stored["columns"])


class _Values(Mapping[str, Value]):
    def __init__(self, columns: Mapping[str, _Column]) -> None:
        self.columns = columns

    def __getitem__(self, name: str) -> Value:
        return self.columns[name].value

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


def numbered(rows: int) -> pd.RangeIndex:
    """pandas' default labels, made in a third of the time that its constructor takes."""
    return pd.RangeIndex.from_range(range(rows))


def unique_names(names: Iterable[str], joint: str = ".") -> list[str]:
    """As R's `make.unique`: a second `x` becomes `x.1`."""
    given = list(names)
    taken = set(given)
    if len(taken) == len(given):
        return given
    repeats: dict[str, int] = {}
    result = []
    for name in given:
        fresh = name
        if name in repeats:
            while fresh in taken:
                repeats[name] += 1
                fresh = f"{name}{joint}{repeats[name]}"
            taken.add(fresh)
        repeats.setdefault(name, 0)
        result.append(fresh)
    return result


def distinct(names: pd.Index) -> pd.Index:
    return names if names.is_unique else pd.Index(unique_names(map(str, names)), dtype=object)


def _as_column(value: Value) -> _Column:
    if value.data.ndim == 2:
        if value.shape[1] != 1:
            raise NbregError(
                f"A column holds one value per row, and this matrix has {value.shape[1]}."
                " Assign its columns one by one, or use `cbind`."
            )
        return _Column(stripped(value))
    if value.names is None and not has_rows(value) and not value.attributes:
        return _Column(value)
    kept = {key: each for key, each in value.attributes.items() if key != "display"}
    is_table = "table" in kept.get("class", ())
    return _Column(
        replace(value, names=None, index=None, origin=None, attributes={} if is_table else kept)
    )


@dataclass(eq=False)
class RFrame:
    """`index` holds pandas' row labels, and `attributes["attrs"]` its `attrs`."""

    _columns: dict[str, _Column]
    index: pd.Index
    attributes: dict[str, Any] = field(default_factory=dict)
    reordered: bool = False  # sorted or sampled, so that a column no longer has pandas' labels
    subscripted: bool = False  # so that a matrix of it has row names, even 1, 2, 3
    _read: Source | None = None  # the table that was read, while this is still the same
    _row_names: pd.Index | None = None  # where repeated labels were told apart before a subscript
    taken_from: Origin | None = None  # None for fresh rows, until their `origin` is asked for

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Value],
        index: pd.Index | None = None,
        attributes: Mapping[str, Any] | None = None,
        origin: Origin | None = None,
    ) -> RFrame:
        """Shorter columns are recycled."""
        if index is None:
            index = numbered(max(map(len, columns.values()), default=0))
        filled = {name: _as_column(_filling(v, len(index), name)) for name, v in columns.items()}
        return cls(filled, index, dict(attributes or {}), taken_from=origin)

    @classmethod
    def from_table(cls, table: Any, bundled: bool = False) -> RFrame:
        """A pandas, Polars or Arrow table."""
        source = snapshot(table)
        source.index = as_row_labels(source.index)
        source.origin = Origin(source, source.index)
        source.bundled = bundled
        read = source
        if len(set(source.keys)) < len(source.keys):
            renamed = table.set_axis(unique_names(map(str, source.keys)), axis=1)
            source = replace(snapshot(renamed), index=source.index)
            read.origin = Origin(source, source.index)
        columns = {str(key): _Column(_Stored(source, key)) for key in source.keys}
        attrs = copy.deepcopy(table.attrs) if isinstance(table, pd.DataFrame) else {}
        made_ordered = [name for name in attrs.pop(_POLYNOMIAL, ()) if name in columns]
        contrasted = attrs.pop(_CONTRASTS, {})
        frame = cls(columns, source.index, {"attrs": attrs} if attrs else {}, _read=read)
        frame.taken_from = read.origin
        for name in made_ordered:
            column = columns[name].value
            if isinstance(column, Factor) and column.kind == "ordered":
                frame = frame.with_column(name, replace(column, source=""))
        for name in filter(columns.__contains__, contrasted):
            frame = frame.with_column(name, _contrasted(frame.column(name), contrasted[name]))
        return frame

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: str) -> bool:
        return name in self._columns or name in self.index.names

    @property
    def origin(self) -> Origin:
        if self.taken_from is None:
            self.taken_from = Origin(self._described(), self.index)
        return self.taken_from

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), len(self._columns)

    @property
    def row_names(self) -> pd.Index:
        return distinct(row_names(self.index) if self._row_names is None else self._row_names)

    @property
    def has_row_names(self) -> bool:
        """Whether the rows are called anything but 1, 2, 3 and so on."""
        first = 1 if self.index.dtype.kind == "u" else 0
        numbers = pd.RangeIndex(1, 1 + len(self)) if first else numbered(len(self))
        return not self.index.equals(numbers) or self.index.name is not None

    @property
    def matrix_row_names(self) -> pd.Index | None:
        return self.row_names if self.has_row_names or self.subscripted else None

    def column(self, name: str) -> Value:
        if name in self._columns:
            value = self._columns[name].value
        elif name in self.index.names:
            value = read_column(self.index.get_level_values(name), name)
        else:
            raise self.no_column(name)
        return value.indexed(None if self.reordered else self.index, self.origin)

    def no_column(self, name: str) -> NbregError:
        advice = did_you_mean(name, self._columns) or " `names()` lists the columns."
        return NbregError(f"There is no column `{name}`.{advice}")

    def items(self) -> Iterator[tuple[str, Value]]:
        return ((name, self.column(name)) for name in self._columns)

    def _changed(self, columns: dict[str, _Column], index: pd.Index | None = None) -> RFrame:
        kept = {key: each for key, each in self.attributes.items() if key != "display"}
        rows = self.index if index is None else index
        changed = RFrame(columns, rows, kept, self.reordered, taken_from=self.taken_from)
        if index is None:
            changed.subscripted = self.subscripted
            changed._row_names = self._row_names
        return changed

    def take(self, rows: np.ndarray | slice) -> RFrame:
        """By position from 0, or by a mask. Position -1 gives a row of missing values."""
        if isinstance(rows, slice) or rows.dtype == bool:
            rows = np.arange(len(self))[rows]
        lacks_rows = has_gaps(rows)
        index = self._index_with_gaps(rows) if lacks_rows else self.index.take(rows)
        composed: dict[int, np.ndarray] = {id(None): rows}  # columns mostly share their rows
        columns = {}
        for name, column in self._columns.items():
            if column.rows is not None and id(column.rows) not in composed:
                composed[id(column.rows)] = np.append(column.rows, -1)[rows]
            columns[name] = _Column(column.whole, composed[id(column.rows)])
        taken = self._changed(columns, index)
        taken.taken_from = None if lacks_rows else self._origin_of(rows, index)
        taken.subscripted = True
        taken.reordered = self.reordered or bool(np.count_nonzero(rows[1:] <= rows[:-1]))
        if (self._row_names is not None or not self.index.is_unique) and not lacks_rows:
            taken._row_names = self.row_names.take(rows)
        classes = self.attributes.get("class", ())
        if counts_from_zero(self.index) and not _WITHOUT_ROW_NAMES.isdisjoint(classes):
            return taken.renumbered()
        return taken

    def _origin_of(self, rows: np.ndarray, index: pd.Index) -> Origin:
        origin = self.origin
        labels = index if origin.labels is self.index else origin.labels.take(rows)
        return Origin(origin.table, labels)

    def _index_with_gaps(self, rows: np.ndarray) -> pd.Index:
        labels = np.array([*map(str, self.row_names), "NA"], dtype=object)[rows]
        return pd.Index(unique_names(labels), dtype=object)

    def select(self, names: Iterable[str]) -> RFrame:
        chosen = list(names)
        columns = [self._columns.get(name) or _as_column(self.column(name)) for name in chosen]
        return self._changed(dict(zip(unique_names(chosen), columns, strict=True)))

    def renamed(self, names: Iterable[str]) -> RFrame:
        """With all columns named afresh, in order."""
        return self._changed(dict(zip(unique_names(names), self._columns.values(), strict=True)))

    def beside(self, other: RFrame) -> RFrame:
        """With the columns of a frame of as many rows added on the right."""
        columns = [*self._columns.values(), *other._columns.values()]
        return self._changed(
            dict(zip(unique_names(self.names + other.names), columns, strict=True))
        )

    def with_column(self, name: str, value: Value | None) -> RFrame:
        """None removes the column."""
        if value is None:
            return self._changed({key: each for key, each in self._columns.items() if key != name})
        if not self._columns and not len(self):
            return RFrame.of({name: value}, attributes=self.attributes)
        fitted = _filling(lined_up(value, self.origin, recycles=True), len(self), name)
        return self._changed({**self._columns, name: _as_column(fitted)})

    def with_attributes(self, **attributes: Any) -> RFrame:
        """An attribute given as None is removed."""
        merged = self._changed(self._columns).attributes | attributes
        kept = {key: each for key, each in merged.items() if each is not None}
        changed = self._changed(self._columns)
        changed.attributes = kept
        return changed

    def with_index(self, index: pd.Index) -> RFrame:
        return replace(self._changed(self._columns, index), reordered=False)

    def renumbered(self) -> RFrame:
        """With the rows called 1, 2, 3 and so on."""
        return self.with_index(pd.RangeIndex(len(self)))

    def to_pandas(self) -> pd.DataFrame:
        arrays = {name: column.array() for name, column in self._columns.items()}
        table = pd.DataFrame(arrays, as_pandas_labels(self.index), copy=True)
        table.attrs.update(copy.deepcopy(self.attributes.get("attrs", {})))
        made_ordered = [name for name, column in self._columns.items() if column.is_polynomial]
        if made_ordered:
            table.attrs[_POLYNOMIAL] = made_ordered
        contrasted = {name: own for name, each in self._columns.items() if (own := each.contrasts)}
        if contrasted:
            table.attrs[_CONTRASTS] = contrasted
        return table

    @property
    def source(self) -> Source:
        """As a model reads it."""
        if self._read:
            return self._read
        source = self._described()
        source.origin = self.origin
        return source

    def _described(self) -> Source:
        attrs = self.attributes.get("attrs", {})
        return Source.described(_Values(self._columns), self.names, self.index, attrs)


def _filling(value: Value, rows: int, name: str) -> Value:
    """Recycled to one value per row."""
    if len(value) == rows:
        return value
    if not len(value) or rows % len(value) or (rows and len(value) > rows):
        raise NbregError(
            f"`{name}` has {count(len(value), 'value')}, and the frame has {count(rows, 'row')}."
            " Give one value per row."
        )
    return value.take(np.arange(rows) % len(value))


def empty_column(rows: int) -> Vector:
    return Vector(np.full(rows, np.nan), "logical")
