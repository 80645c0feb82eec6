"""The data that a model sees: a table's columns, and values brought in from outside it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design import misreadings
from nbreg.errors import NbregError, in_language
from nbreg.language.programs import operands
from nbreg.language.syntax import Call, Name, Node
from nbreg.runtime.columns import read_column
from nbreg.runtime.environment import PREDEFINED
from nbreg.runtime.frames import RFrame
from nbreg.runtime.rows import places
from nbreg.runtime.sources import Source, snapshot
from nbreg.runtime.values import Origin, Value, tidied
from nbreg.runtime.vectors import pick


@dataclass(eq=False)
class Frame:
    """`outside` holds values by the text of the expression that they stand for.

    A name is a column first, then a value from outside, and last one of `aliases`: a column whose
    name differs only in case or outer spaces.
    """

    source: Source
    outside: Mapping[str, Value] = field(default_factory=dict)
    name: str | None = None  # as the user would write it, where known
    # By name, a script's functions and what else the formula passes to a function, such as a list.
    captured: Mapping[str, object] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    # What has been worked out about these rows, such as their order in time.
    findings: dict[object, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, data: Any, name: str | None = None) -> Frame:
        if isinstance(data, Frame):
            return data
        return cls(data.source if isinstance(data, RFrame) else snapshot(data), name=name)

    @classmethod
    def of_columns(
        cls,
        columns: Mapping[str, Value],
        index: pd.Index,
        attrs: Mapping[Any, Any],
        name: str | None = None,
    ) -> Frame:
        """From columns that are R values already. `attrs` are as a DataFrame's."""
        return cls(Source.described(columns, list(columns), index, attrs), name=name)

    @classmethod
    def of_values(cls, index: pd.Index, values: Mapping[str, Value]) -> Frame:
        return cls(Source({}, [], index), values)

    def with_outside(
        self, values: Mapping[str, Value], captured: Mapping[str, object] | None = None
    ) -> Frame:
        if not values and not captured:
            return self
        return replace(
            self,
            outside={**self.outside, **values},
            captured={**self.captured, **(captured or {})},
            aliases={typed: name for typed, name in self.aliases.items() if typed not in values},
        )

    def holding(self, rows: int, values: Mapping[str, Value]) -> Frame:
        """Other rows, of which only `values` are known, with the same constants and functions."""
        constants = {
            text: value
            for text, value in self.outside.items()
            if len(self._lined_up(value)) != self.rows
        }
        source = Source({}, [], pd.RangeIndex(rows))
        return Frame(source, {**constants, **values}, captured=self.captured)

    def __post_init__(self) -> None:
        # Each column's name, with its position in the table.
        keys = self.source.keys
        self.keys = dict(zip(map(str, keys), itertools.count())) if keys else {}
        index = self.source.index
        self.rows = len(index)
        self._levels = index.names if isinstance(index, pd.MultiIndex) else (index.name,)

    def __len__(self) -> int:
        return self.rows

    @property
    def index(self) -> pd.Index:
        return self.source.index

    @property
    def origin(self) -> Origin:
        return self.source.origin or Origin(self.source, self.index)

    def __contains__(self, name: str) -> bool:
        return name in self.keys or name in self.aliases or name in self._levels

    def raw_column(self, name: str) -> Any:
        """A column or a level of the index, as its library holds it."""
        if len(self.keys) < len(self.source.keys):
            misreadings.refuse_repeated(name, self.source)
        if name in self.keys:
            source, position = self.source, self.keys[name]
            numbers = source.plain_numbers(position)
            return source.column(source.keys[position]) if numbers is None else numbers
        if self.index.names.count(name) > 1:
            raise NbregError(f"Two levels of the index are called `{name}`. Rename one.")
        return self.index.get_level_values(name)

    def column(self, name: str) -> Value:
        name = self.aliases.get(name, name)
        read = self.source.read
        if name not in read:
            raw = self.raw_column(name)
            read[name] = raw if isinstance(raw, Value) else read_column(raw, name)
        return read[name]

    def variable(self, name: str) -> Value | None:
        if name in self:
            return unadorned(self.column(name))
        return self.find(Name(name)) if self.outside else None

    def find(self, node: Node) -> Value | None:
        """A value from outside keeps its `index` only if it can't be lined up with the rows."""
        if isinstance(node, Name) and node.name in self:
            return self.column(node.name)
        value = self.outside.get(node.text) if self.outside else None
        return value if value is None or value.index is None else self._lined_up(value)

    def _lined_up(self, value: Value) -> Value:
        positions = None if value.index is None else places(value.index, self.index)
        if positions is None:
            return value
        return value.take(positions) if isinstance(positions, slice) else pick(value, positions)

    def not_found(self, name: Name) -> NbregError:
        return misreadings.missing_column(name.name, self.source)

    def free_names(self, node: Node) -> Iterator[str]:
        """The names in an expression that only a column can answer to."""
        if isinstance(node, Name):
            is_known = node.name in PREDEFINED or node.name in self.captured
            if node.name in self or not (is_known or node.text in self.outside):
                yield node.name
        elif node.text not in self.outside:
            for operand in operands(node):
                yield from self.free_names(operand)

    def matching(self, nodes: Iterable[Node]) -> Frame:
        """With an alias for each unknown name that one column has, but for case and spaces."""
        aliases = {}
        for node in nodes:
            if all(map(self.keys.__contains__, node.names)) or node.text in self.outside:
                continue
            for typed in self.free_names(node):
                alike = [] if typed in self else self._names_like(typed)
                if len(alike) == 1:
                    aliases[typed] = alike[0]
        return replace(self, aliases={**self.aliases, **aliases}) if aliases else self

    def _names_like(self, typed: str) -> list[str]:
        levels = (name for name in self.index.names if isinstance(name, str))
        wanted = tidied(typed).casefold()
        names = dict.fromkeys([*self.keys, *levels])
        return [name for name in names if tidied(name).casefold() == wanted]

    def _source_with(self, named: set[str]) -> Source:
        declared = [(self.source.panel or {}).get(role) for role in ("unit", "time")]
        kept = [name for name in self.keys if name in named or name in declared]
        return replace(
            self.source,
            table={name: self.column(name) for name in kept},
            keys=kept,
            labels={name: label for name, label in self.source.labels.items() if name in kept},
            origin=None,
            trimmed=self.source.trimmed or len(kept) < len(self.keys),
        )

    def trimmed(self, nodes: Iterable[Node]) -> Frame:
        """With only what these expressions name, and the declared unit and time."""
        nodes = list(nodes)
        named = {self.aliases.get(name, name) for node in nodes for name in node.names}
        source = self._source_with(named)
        parts = [part for node in nodes for part in node.walk()]
        texts = {part.text for part in parts}
        outside = {text: value for text, value in self.outside.items() if text in texts}
        used = named | {part.function for part in parts if isinstance(part, Call)}
        captured = {name: value for name, value in self.captured.items() if name in used}
        aliases = {typed: name for typed, name in self.aliases.items() if name in named}
        return Frame(source, outside, self.name, captured, aliases)

    def unlabelled_rows(self, node: Node) -> np.ndarray | None:
        """The rows for which a labelled value from outside has no entry."""
        value = self.outside.get(node.text)
        if value is None or value.index is None or (isinstance(node, Name) and node.name in self):
            return None
        positions = places(value.index, self.index)
        return positions < 0 if isinstance(positions, np.ndarray) else None


def unadorned(value: Value) -> Value:
    """Without names or attributes. In a model, no class changes what a function does."""
    return (
        value
        if value.names is None and not value.attributes
        else replace(value, names=None, attributes={})
    )


def misaligned(node: Node) -> NbregError:
    message = in_language(
        f"The row labels of `{node.text}` don't match the data's, so its values can't be lined up."
        " Make it a column of the data; if its order is already right, pass `.to_numpy()`.",
        f"`{node.text}` has values for only some of the model's rows. Make it a column of the"
        " data, and the other rows are left out as missing.",
    )
    return NbregError(message, node.place)
