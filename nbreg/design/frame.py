"""The data that a model sees: a table's columns, and values brought in from outside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design import misreadings
from nbreg.design.columns import read_column
from nbreg.design.sources import Source, snapshot
from nbreg.errors import NbregError
from nbreg.language.syntax import Name, Node
from nbreg.language.values import Value, Vector


@dataclass(frozen=True, eq=False)
class Frame:
    """`outside` holds values by the text of the expression that they stand for. Columns come first."""

    source: Source
    outside: Mapping[str, Value] = field(default_factory=dict)
    name: str | None = None  # as the user would write it, where known
    _read: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Any, name: str | None = None) -> Frame:
        if isinstance(data, Frame):
            return data
        source = snapshot(data)
        misreadings.refuse_shifted(source)
        return cls(source, name=name)

    @classmethod
    def of_values(cls, index: pd.Index, values: Mapping[str, Value]) -> Frame:
        return cls(Source({}, [], index), values)

    def knowing(self, values: Mapping[str, Value]) -> Frame:
        return replace(self, outside={**self.outside, **values}) if values else self

    def __len__(self) -> int:
        return len(self.index)

    @property
    def index(self) -> pd.Index:
        return self.source.index

    @cached_property
    def keys(self) -> dict[str, Any]:
        """Each column's name, with its label in the table."""
        return dict(zip(map(str, self.source.keys), self.source.keys, strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self.keys or name in self.index.names

    def column(self, name: str) -> Value:
        if name not in self._read:
            repeated = (
                len(self.keys) < len(self.source.keys)
                and Counter(map(str, self.source.keys))[name] > 1
            )
            misreadings.refuse_repeated(name, self.keys, repeated)
            raw = (
                self.source.column(self.keys[name])
                if name in self.keys
                else self.index.get_level_values(name)
            )
            self._read[name] = read_column(raw, name)
        return self._read[name]

    def find(self, node: Node) -> Value | None:
        if isinstance(node, Name) and node.name in self:
            return self.column(node.name)
        value = self.outside.get(node.text) if self.outside else None
        if (
            value is None
            or value.names is None
            or (positions := self._positions(value.names)) is None
        ):
            return value
        taken = value.take(positions)
        if isinstance(positions, slice) or (positions >= 0).all():
            return taken
        if isinstance(taken, Vector):
            return replace(taken, values=np.where(positions < 0, np.nan, taken.floats.T).T)
        return replace(taken, codes=np.where(positions < 0, -1, taken.codes))

    def not_found(self, name: Name) -> NbregError:
        return misreadings.missing_column(name.name, self.source)

    def _positions(self, labels: pd.Index) -> np.ndarray | slice | None:
        """Where each row's label is among `labels`, or None if the two can't be lined up for certain."""
        if labels.equals(self.index):
            return slice(None)
        if not (labels.is_unique and self.index.is_unique and labels.nlevels == self.index.nlevels):
            return None
        positions = labels.get_indexer(self.index)
        found = np.count_nonzero(positions >= 0)
        # Rows numbered afresh after a filter share labels with the old ones by accident.
        renumbered = len(labels) > len(self) and self.index.equals(pd.RangeIndex(len(self)))
        return positions if found and found in (len(labels), len(self)) and not renumbered else None

    def unlabelled_rows(self, node: Node) -> np.ndarray | None:
        """The rows for which a labelled value from outside has no entry."""
        value = self.outside.get(node.text)
        if value is None or value.names is None or (isinstance(node, Name) and node.name in self):
            return None
        positions = self._positions(value.names)
        return positions < 0 if isinstance(positions, np.ndarray) else None


def misaligned(node: Node) -> NbregError:
    return NbregError(
        f"The row labels of `{node.text}` don't match the data's, so its values can't be lined up. Make it a"
        " column of the data; if its order is already right, pass `.to_numpy()`.",
        node.place,
    )
