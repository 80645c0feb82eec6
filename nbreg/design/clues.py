"""Which columns of an undeclared frame hold times, and which tell its units apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.indexes import PARTS_OF_YEAR, YEAR_NAME, is_cycle_name, is_time_name
from nbreg.design.periods import periods_of
from nbreg.errors import NbregError
from nbreg.runtime.coercion import grouping
from nbreg.runtime.values import Factor, Rows, Value, Vector

_UNIT_NAME = re.compile(
    r"(.*[_. ])?(id|unit|subject|firm|country|state|city|store|person)|.*id", re.I
)
_SEASON = re.compile(
    r"q\d|(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|spring|summer|fall|autumn|winter)\w*", re.I
)
_GLANCE = 2000  # rows, which rule out most columns as units
_MANY_COLLISIONS = 8  # chance avoids them all once in e⁸, or 3,000, times


@dataclass(eq=False)
class Clue:
    """A column, or what several columns spell together."""

    name: str
    value: Value
    columns: tuple[str, ...]
    per_year: int = 0  # for a year and its numbered quarter or month

    @property
    def is_dummies(self) -> bool:
        return not self.per_year and self.columns != (self.name,)

    @property
    def is_cycle(self) -> bool:
        """Whether it may start over within one series, as a month does."""
        if self.per_year or self.value.kind == "date" or not is_cycle_name(self.name):
            return False
        return isinstance(self.value, Factor) or not (self.value.floats > 366).any()

    @cached_property
    def periods(self) -> np.ndarray | None:
        """With -1 where the time is missing, or None if these are no times."""
        try:
            return periods_of(self.value)[0]
        except NbregError:
            return None

    @cached_property
    def steps(self) -> np.ndarray:
        """From each known time to the next."""
        return np.empty(0) if self.periods is None else np.diff(self.periods[self.periods >= 0])

    @property
    def always_rises(self) -> bool:
        if isinstance(self.value, Vector) and not self.value.missing().any():
            return bool((self.value.values[1:] > self.value.values[:-1]).all())
        return 2 * len(self.steps) >= len(self.value) and bool((self.steps > 0).all())


def _names(frame: Frame) -> list[str]:
    return [*(name for name in frame.index.names if isinstance(name, str)), *frame.keys]


def _read(frame: Frame, names: list[str], rows: Rows) -> Iterator[Clue]:
    for name in names:
        with suppress(NbregError):
            value = frame.column(name)
            if value.data.ndim == 1 and value.kind != "logical":
                yield Clue(name, value.take(rows), (name,))


def _dummies(frame: Frame) -> dict[str, list[str]]:
    """Columns that are named as `get_dummies` names them, by the column that they came from."""
    sets: dict[str, list[str]] = {}
    for name in frame.keys:
        sets.setdefault(name.rpartition("_")[0], []).append(name)
    return {stem: names for stem, names in sets.items() if stem and stem not in frame}


def _undummied(frame: Frame, stem: str, names: list[str], rows: Rows) -> Iterator[Clue]:
    """The levels are numbered in order, from 0 for the one that may have been left out."""
    codes = np.zeros(len(frame), dtype=np.int64)[rows]
    for code, name in enumerate(names, 1):
        try:
            column = frame.column(name)
        except NbregError:
            return
        if not isinstance(column, Vector) or column.values.ndim > 1:
            return
        flags = column.values[rows]
        ones = flags == 1
        if np.count_nonzero(flags) > np.count_nonzero(ones) or codes[ones].any():
            return
        codes[ones] = code
    if len(names) > 1 or names[0].rpartition("_")[2].isdigit():
        yield Clue(stem, Vector(codes), tuple(names))


def _calendar(year: Clue, others: list[Clue]) -> Clue:
    """The year with its months or quarters, if they are numbered."""
    if not (YEAR_NAME.fullmatch(year.name) and year.value.kind == "number"):
        return year
    for part in sorted(others, key=lambda each: -PARTS_OF_YEAR.get(each.name.lower(), 0)):
        per_year = PARTS_OF_YEAR.get(part.name.lower(), 0)
        if per_year and isinstance(part.value, Vector) and isinstance(year.value, Vector):
            parts = part.value.floats
            if not ((parts < 1) | (parts > per_year) | (parts % 1 > 0)).any():
                times = Vector(year.value.floats + (parts - 1) / per_year)
                return Clue(year.name, times, (year.name, part.name), per_year)
    return year


def _maybe_dates(frame: Frame) -> list[str]:
    """Found without reading the columns, where pandas holds them."""
    source = frame.source
    if not isinstance(source.table, pd.DataFrame):
        return list(frame.keys)
    dtypes = zip(map(str, source.keys), source.table.dtypes.tolist(), strict=True)
    return [
        name for name, dtype in dtypes if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype)
    ]


def times(frame: Frame, rows: Rows) -> Iterator[Clue]:
    """Columns with the name of a time, then other dates, and then dummies of a time."""
    names = [name for name in _names(frame) if is_time_name(name) or name.lower() in PARTS_OF_YEAR]
    named = list(_read(frame, names, rows))
    yield from (_calendar(clue, named) for clue in named if is_time_name(clue.name))
    others = [name for name in _maybe_dates(frame) if name not in names]
    yield from (clue for clue in _read(frame, others, rows) if clue.value.kind == "date")
    for stem, dummies in _dummies(frame).items():
        if is_time_name(stem):
            yield from _undummied(frame, stem, dummies, rows)


def _pairs(codes: np.ndarray) -> float:
    sizes = np.bincount(codes).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def _is_season(unit: Clue) -> bool:
    """Whether it may be the quarter or the month under another name."""
    if isinstance(unit.value, Factor):
        return all(map(_SEASON.fullmatch, unit.value.levels[:12]))
    values = unit.value.floats
    return np.fmin.reduce(values) in (0, 1) and np.fmax.reduce(values) in (4, 12)


def _are_ids(entries: np.ndarray) -> bool:
    """Whether they all differ, and are no fractions."""
    if entries.dtype.kind == "f" and (entries != np.floor(entries)).any():
        return False
    return len(set(entries.tolist())) == len(entries)


def _differs_at(frame: Frame, name: str, positions: np.ndarray) -> bool:
    """A glance at a pandas column, which rules most out before they are read."""
    try:
        column = frame.raw_column(name)
    except NbregError:
        return False
    entries = column.array if isinstance(column, pd.Series) else column
    is_numbers = isinstance(entries, np.ndarray) and entries.ndim == 1 and entries.dtype != object
    can_glance = is_numbers or isinstance(entries, pd.arrays.ArrowStringArray)
    return not can_glance or _are_ids(np.asarray(entries.take(positions)))


def _could_be_units(unit: Clue, time: Clue, together: np.ndarray) -> bool:
    """`together` are some rows of one period, which must all differ."""
    if is_time_name(unit.name) or is_cycle_name(unit.name) or unit.value.kind == "date":
        return False
    if not _are_ids(unit.value.data[together]):
        return False
    if _UNIT_NAME.fullmatch(unit.name):
        return True
    if time.is_cycle:  # whole numbers beside a month may be its year, or a yearly figure
        return isinstance(unit.value, Factor) and not unit.value.levels[0][:1].isdigit()
    return not (_is_season(unit) and (time.steps >= 0).all())


def _forms_panel(unit: Clue, periods: np.ndarray) -> bool:
    """Whether units recur, but never within a period, and that is no accident."""
    units = grouping(unit.value).codes
    known = (units >= 0) & (periods >= 0)
    units, periods = pd.factorize(units[known])[0], pd.factorize(periods[known])[0]
    rows = len(units)
    cells = units * (periods.max(initial=0) + 1) + periods
    if rows < 4 or not pd.Index(cells).is_unique:
        return False
    collisions = _pairs(units) * _pairs(periods) / (rows * (rows - 1) / 2)
    is_full = rows == (units.max() + 1) * (periods.max() + 1)
    is_named = bool(_UNIT_NAME.fullmatch(unit.name)) and 2 * rows >= 3 * (units.max() + 1)
    return bool(collisions >= _MANY_COLLISIONS or (collisions and (is_full or is_named)))


def unit_beside(time: Clue, frame: Frame, rows: Rows) -> Clue | None:
    """The column that tells apart the rows of each period, if the rows are a panel."""
    periods = time.periods
    assert periods is not None
    seen, counts = np.unique(periods[periods >= 0][:_GLANCE], return_counts=True)
    together = np.flatnonzero(periods == seen[counts.argmax()])[:_GLANCE]
    positions = together if isinstance(rows, slice) else rows[together]

    def candidates() -> Iterator[Clue]:
        names = sorted(_names(frame), key=lambda name: not _UNIT_NAME.fullmatch(name))
        for name in names:
            if name not in time.columns and _differs_at(frame, name, positions):
                yield from _read(frame, [name], rows)
        for stem, dummies in _dummies(frame).items():
            yield from _undummied(frame, stem, dummies, rows)

    likely = (each for each in candidates() if _could_be_units(each, time, together))
    return next((each for each in likely if _forms_panel(each, periods)), None)


def repeated_id(frame: Frame, rows: Rows) -> Clue | None:
    """An `id`, or the outer level of the index, that has several rows for each of its values."""
    names = [name for name in frame.keys if name.lower() in ("id", "subject")]
    outer = frame.index.names[0]
    if frame.index.nlevels == 2 and isinstance(outer, str) and not is_time_name(outer):
        names.append(outer)
    for clue in _read(frame, names, rows):
        if 1 < len(pd.unique(clue.value.data)) <= len(clue.value) / 2:
            return clue
    return None
