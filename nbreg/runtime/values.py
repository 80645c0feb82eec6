"""What an expression evaluates to: numbers, or categories."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
import pandas as pd

from nbreg.caching import cached
from nbreg.errors import NbregError
from nbreg.language.syntax import number_text

Rows: TypeAlias = np.ndarray | slice

EXACT_IN_FLOATS = 2**53  # from here on, neighbouring whole numbers share a float
_FEW_WORDS = 40  # a dict codes so few in less time than pandas takes to start


class Table(Protocol):
    keys: list[Any]
    index: pd.Index

    def value(self, key: Any) -> Value: ...


@dataclass(frozen=True, eq=False)
class Origin:
    """Which rows of which table a value's entries, or a frame's rows, came from."""

    table: Table | None  # unknown for a pandas Series
    labels: pd.Index  # in that table
    is_keyed: bool = False  # whether people take it to know its rows, as `resid(m)` and a Series do


class _Entries:
    """What vectors and factors share. Values are never changed once they are in use.

    `names` are R's names, or a matrix's row names. A value that has not been subscripted has an
    `origin`, and its `index` holds the labels that it has in pandas.
    """

    @property
    def data(self) -> np.ndarray:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def size(self) -> int:
        return self.data.size


@dataclass(eq=False)
class Vector(_Entries):
    """Numbers, logicals (0 or 1) or dates (days since 1970), with NaN for missing.

    `values` keeps a column's own dtype, so that reading it copies nothing; arithmetic uses
    `floats`. Long IDs that int64 can't hold, for their size or their gaps, are Python integers.
    A matrix is a two-dimensional Vector with `columns`.
    """

    values: np.ndarray
    kind: Literal["number", "logical", "date"] = "number"
    names: pd.Index | None = None
    columns: tuple[str, ...] | None = None
    zone: tzinfo | None = None  # dates with a zone count from 1970 in UTC
    index: pd.Index | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    origin: Origin | None = None

    @property
    def data(self) -> np.ndarray:
        return self.values

    @property
    def size(self) -> int:
        return self.values.size

    def holding(self, data: np.ndarray) -> Vector:
        """Other entries of the same kind, with no names or attributes."""
        return Vector(data, self.kind, zone=self.zone)

    def indexed(self, index: pd.Index | None, origin: Origin | None = None) -> Vector:
        return Vector(
            self.values,
            self.kind,
            self.names,
            self.columns,
            self.zone,
            index,
            self.attributes,
            origin,
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def floats(self) -> np.ndarray:
        return np.asarray(self.values, dtype=float)

    def missing(self) -> np.ndarray:
        flags = np.isnan(self.floats if self.values.dtype == object else self.values)
        return np.asarray(flags.any(axis=1)) if flags.ndim == 2 else flags

    def take(self, rows: Rows) -> Vector:
        return Vector(self.values[rows], self.kind, columns=self.columns, zone=self.zone)


@dataclass(eq=False)
class Factor(_Entries):
    """Codes into `keys`, with -1 for missing. Text is held alike, its keys not yet sorted."""

    codes: np.ndarray
    keys: np.ndarray
    kind: Literal["factor", "ordered", "text"] = "factor"
    names: pd.Index | None = None
    source: str = ""  # the column that this is, until a function makes something else of it
    numeric: bool = False  # a pandas categorical of numbers, which arithmetic reads as such
    respelled: tuple[str, ...] = ()  # spellings in the column that were merged into a level
    columns: tuple[str, ...] | None = None
    index: pd.Index | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    origin: Origin | None = None
    contrasts: Vector | None = None  # R's attribute: a matrix whose rows are named after the levels

    @property
    def data(self) -> np.ndarray:
        return self.codes

    def holding(self, data: np.ndarray) -> Factor:
        """Other codes into the same levels, with no names or attributes."""
        held = Factor(data, self.keys, self.kind, None, self.source, self.numeric, self.respelled)
        held.contrasts = self.contrasts
        return held

    def indexed(self, index: pd.Index | None, origin: Origin | None = None) -> Factor:
        return replace(self, index=index, origin=origin)

    def __len__(self) -> int:
        return len(self.codes)

    @cached
    def levels(self) -> list[str]:
        """Labels are made on demand, since a million cluster IDs never need any."""
        keys: list[Any] = self.keys.tolist()
        return keys if self.keys.dtype == object else [label_of(key) for key in keys]

    @property
    def polynomial(self) -> bool:
        """Whether `ordered()` made it. An ordered pandas categorical enters as dummies."""
        return self.kind == "ordered" and not self.source

    @property
    def own_contrasts(self) -> Vector | None:
        """They hold for as long as it has the levels for which they were set."""
        if self.contrasts is None or self.contrasts.names is None or self.kind == "text":
            return None
        return self.contrasts if self.contrasts.names.tolist() == self.levels else None

    def with_contrasts(self, matrix: np.ndarray, columns: Iterable[str] | None) -> Factor:
        """`matrix` has a row for each level. `columns` name its columns, if anything does."""
        titles = None if columns is None else tuple(columns)
        rows = pd.Index(self.levels, dtype=object)
        return replace(self, contrasts=Vector(matrix, names=rows, columns=titles))

    def uncontrasted(self) -> Factor:
        """For R's functions that make a factor afresh, and so forget its contrasts."""
        return self if self.contrasts is None else replace(self, contrasts=None)

    def missing(self) -> np.ndarray:
        return self.codes < 0

    def take(self, rows: Rows) -> Factor:
        taken = self.holding(self.codes[rows])
        taken.columns = self.columns
        return taken

    def spread(
        self, per_level: Iterable[float] | np.ndarray, missing: float = np.nan
    ) -> np.ndarray:
        """Give each row its level's entry."""
        table = (
            per_level
            if isinstance(per_level, np.ndarray)
            else np.array(list(per_level), type(missing))
        )
        return np.asarray(np.append(table, missing)[self.codes])

    def with_levels(self, levels: list[str]) -> Factor:
        """The same rows under other levels. A row whose level is not among them is missing."""
        codes = self.spread(positions_among(self.levels, levels), -1)
        return replace(self, codes=codes, keys=np.array(levels, dtype=object))

    def without_unused(self) -> Factor:
        used = np.zeros(len(self.keys) + 1, dtype=bool)
        used[self.codes] = True
        if np.count_nonzero(used[:-1]) == len(self.keys):
            return self
        return replace(
            self, codes=self.spread(np.cumsum(used[:-1]) - 1, -1), keys=self.keys[used[:-1]]
        )

    def labels(self) -> np.ndarray:
        return np.asarray(np.array([*self.levels, None], dtype=object)[self.codes])


Value: TypeAlias = Vector | Factor


def tidied(word: str) -> str:
    """Without the differences that nobody can see: outer spaces and Unicode form."""
    return unicodedata.normalize("NFC", word).strip()


def positions_among(words: list[str], levels: list[str]) -> np.ndarray:
    """Each word's place among `levels`, or -1. Failing an exact match, a `tidied` one serves."""
    exact = {level: code for code, level in enumerate(levels)}
    positions = np.array([exact.get(word, -1) for word in words], dtype=np.intp)
    unmatched = np.flatnonzero(positions < 0)
    if len(unmatched):
        alike = {tidied(level): code for level, code in exact.items()}
        positions[unmatched] = [alike.get(tidied(words[at]), -1) for at in unmatched]
    return positions


def label_of(number: float) -> str:
    """A number as a factor level: whole numbers in full, others to 15 digits."""
    if isinstance(number, int) or (abs(number) < 1e22 and number == int(number)):
        return str(int(number))
    return number_text(float(f"{number:.15g}"))


def scalar(number: float) -> Vector:
    return Vector(np.array([number], dtype=float))


def logical(flags: np.ndarray | list[float], missing: np.ndarray | None = None) -> Vector:
    values = np.asarray(flags)
    return Vector(
        np.where(missing, np.nan, values) if missing is not None and missing.any() else values,
        "logical",
    )


def text(words: Iterable[str | None] | np.ndarray) -> Factor:
    array = words if isinstance(words, np.ndarray) else np.array(list(words), dtype=object)
    if len(array) <= _FEW_WORDS and all(type(word) is str for word in array):
        places: dict[str, int] = {}
        numbered = [places.setdefault(word, len(places)) for word in array]
        return Factor(np.array(numbered, np.intp), np.array(list(places), object), "text")
    codes, keys = pd.factorize(array)
    return Factor(codes, np.asarray(keys, dtype=object), "text")


def one_number(value: object, name: str) -> float:
    if not isinstance(value, Vector) or value.values.size != 1 or np.isnan(value.floats).any():
        raise NbregError(f"`{name}` must be a single number.")
    return float(value.floats.item())


def one_whole(value: object, name: str, least: int, most: int) -> int:
    number = one_number(value, name)
    if not least <= number <= most or number % 1:
        raise NbregError(
            f"`{name}` is {number_text(number)}. Give a whole number from {least} to {most:,}."
        )
    return int(number)


def one_flag(value: object, name: str, default: bool = False) -> bool:
    if value is None:
        return default
    if not isinstance(value, Vector) or value.values.size != 1 or value.floats.item() not in (0, 1):
        raise NbregError(f"`{name}` must be TRUE or FALSE.")
    return bool(value.floats.item())


def one_word(value: object, name: str) -> str:
    if not isinstance(value, Factor) or len(value) != 1 or value.codes[0] < 0:
        raise NbregError(f"`{name}` must be a single piece of text in quotes.")
    return value.levels[int(value.codes[0])]
