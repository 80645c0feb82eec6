"""What a frame declares about its units and its time, and so which row comes before which."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.indexes import (
    calendar_times,
    ends_in_row_numbers,
    holds_dates,
    is_calendar,
    likeness_to_time,
)
from nbreg.design.periods import Spacing, periods_of
from nbreg.errors import NbregError, in_language, own_call
from nbreg.runtime.coercion import categories, grouping
from nbreg.runtime.columns import read_column
from nbreg.runtime.values import Rows, Value

_VERSION = 1
_CALENDAR = -1  # as a level of the index: its years and their quarters or months, taken together
_DENSE_CELLS_PER_ROW = 4
ROW_LABELS = Spacing("row labels", 1)
_DECLARE = "panel(data, unit=, time=)"


@dataclass(frozen=True)
class Declaration:
    """`unit` and `time` name columns. A number stands for a level of the index that has no name."""

    unit: str | int | None = None
    time: str | int | None = None
    spacing: Spacing | None = None

    @classmethod
    def of(cls, frame: Frame) -> Declaration | None:
        """What `nbreg.panel` declared, or else what the index implies."""
        implied = cls.of_index(frame.index)
        if frame.source.panel is None:
            return implied
        stored = cls._restored(frame.source.panel)
        outdated = stored.lacking(frame) or (stored.unit is None and stored.time is None)
        return (implied or stored) if outdated else stored

    @classmethod
    def of_index(cls, index: pd.Index) -> Declaration | None:
        """A date or period index, or a two-level one of units and times, in either order."""
        if holds_dates(index):
            return cls(time=_key(index, 0))
        if not isinstance(index, pd.MultiIndex) or index.nlevels != 2:
            return None
        if is_calendar(index):
            return None if calendar_times(index) is None else cls(time=_CALENDAR)
        if ends_in_row_numbers(index):
            return None
        first, second = (likeness_to_time(level) for level in index.levels)
        if first >= 2 and first > second:
            return cls(unit=_key(index, 1), time=_key(index, 0))
        return cls(unit=_key(index, 0), time=_key(index, 1)) if second else None

    @classmethod
    def _restored(cls, stored: Mapping[str, Any]) -> Declaration:
        if stored.get("version") != _VERSION:
            raise NbregError(
                f"This nbreg can't read how the frame was declared. Declare it with"
                f" {own_call(_DECLARE)}."
            )
        spacing = Spacing(stored.get("clock", "numbers"), stored.get("step", 0))
        return cls(stored.get("unit"), stored.get("time"), spacing)

    def stored(self) -> dict[str, Any]:
        """For `attrs["panel"]`: plain values, which Parquet files can keep."""
        stored = {"version": _VERSION, "unit": self.unit, "time": self.time}
        if self.spacing is not None:
            stored |= {"clock": self.spacing.clock, "step": self.spacing.step}
        return stored

    def lacking(self, frame: Frame) -> list[str | int]:
        """Those of its columns that have been dropped or renamed since."""
        keys = (key for key in (self.unit, self.time) if key is not None)
        return [key for key in keys if not _holds(frame, key)]


def _key(index: pd.Index, level: int) -> str | int:
    name = index.names[level]
    return name if isinstance(name, str) else level


def _holds(frame: Frame, key: str | int) -> bool:
    if isinstance(key, str):
        return key in frame
    if key != _CALENDAR and frame.index.names == [None, None]:
        return True
    implied = Declaration.of_index(frame.index)
    if implied is None or (key == _CALENDAR) != (implied.time == _CALENDAR):
        return False
    return key < frame.index.nlevels


def _raw(frame: Frame, key: str | int) -> Any:
    if key == _CALENDAR:
        return calendar_times(frame.index)
    return frame.raw_column(key) if isinstance(key, str) else frame.index.get_level_values(key)


def declared_column(frame: Frame, key: str | int) -> Value:
    return frame.column(key) if isinstance(key, str) else read_column(_raw(frame, key), "index")


def _called(key: str | int) -> str:
    return f"`{key}`" if isinstance(key, str) else "the index"


@dataclass(frozen=True, eq=False)
class TimeOrder:
    """Each row's unit and period, with -1 for unknown. No `units` means one series."""

    periods: np.ndarray
    units: np.ndarray | None = None
    time_name: str = ""  # as a sentence would call it; empty if the rows' order serves
    unit_name: str = ""
    spacing: Spacing | None = None

    @classmethod
    def of_rows(cls, rows: int, units: np.ndarray | None = None, unit_name: str = "") -> TimeOrder:
        """Rows as they stand, each one period after the row before it in its unit."""
        if units is None:
            return cls(np.arange(rows, dtype=np.int64))
        periods = pd.Series(units).groupby(units).cumcount().to_numpy(np.int64)
        return cls(periods, units, unit_name=unit_name)

    @property
    def declared(self) -> bool:
        return bool(self.time_name or self.unit_name)

    @property
    def description(self) -> str:
        along = f"by {self.time_name}" if self.time_name else "in the order of the rows"
        if not self.unit_name:
            return along
        unit = "each unit" if self.unit_name == self.time_name else self.unit_name
        return f"{along} within {unit}"

    def take(self, rows: Rows) -> TimeOrder:
        if isinstance(rows, slice) and rows == slice(None):
            return self
        units = None if self.units is None else self.units[rows]
        return replace(self, periods=self.periods[rows], units=units)

    @property
    def is_plain(self) -> bool:
        """Whether the rows are one series, in order and without a gap."""
        one_series = self.units is None or not np.ptp(self.units)
        return one_series and bool((np.diff(self.periods) == 1).all())

    def without_gaps(self) -> TimeOrder:
        """Each row one period after the last one before it in its unit."""
        ranks = np.arange(len(self.periods), dtype=np.int64)
        if self.order is not None:
            ranks[self.order] = ranks.copy()
        return replace(self, periods=np.where(self.known, ranks, -1))

    @cached_property
    def known(self) -> np.ndarray:
        """Whether each row has both a unit and a time."""
        return np.asarray((self.periods if self.units is None else self.periods | self.units) >= 0)

    @cached_property
    def _span(self) -> int:
        return int(self.periods.max(initial=0)) + 1

    @cached_property
    def _cells(self) -> np.ndarray:
        """Unit and period as one number that sorts by both."""
        if self.units is None:
            return self.periods
        if self._span * (int(self.units.max(initial=0)) + 1) >= 2**62:
            raise NbregError("These times lie too many periods apart. Number the periods first.")
        cells = np.multiply(self.units, self._span, dtype=np.int64)
        cells += self.periods
        cells[~self.known] = -1
        return np.asarray(cells)

    @cached_property
    def order(self) -> np.ndarray | None:
        """The positions that sort the rows by unit and time, or None if they are sorted."""
        cells = self._cells
        return None if (cells[1:] >= cells[:-1]).all() else np.argsort(cells, kind="stable")

    @cached_property
    def _row_of_cell(self) -> np.ndarray | None:
        """A table from cell to row, or None if most cells are empty. Its last entry is spare."""
        size = int(self._cells.max(initial=0)) + 2
        if size > _DENSE_CELLS_PER_ROW * len(self._cells):
            return None
        rows = np.full(size, -1, dtype=np.intp)
        rows[self._cells] = np.arange(len(self._cells))
        rows[-1] = -1
        return rows

    def _rows_of(self, cells: np.ndarray) -> np.ndarray:
        """A row in each of these cells, or -1 if it has none."""
        if self._row_of_cell is not None:
            last = len(self._row_of_cell) - 1
            return np.asarray(self._row_of_cell[np.minimum(cells, last)])
        at = np.searchsorted(self._cells, cells, sorter=self.order).clip(max=len(self._cells) - 1)
        rows = at if self.order is None else self.order[at]
        return np.where((self._cells[rows] == cells) & (cells >= 0), rows, -1)

    def repeated_row(self) -> int | None:
        """A row whose unit and period another row has too."""
        if (self._cells[1:] > self._cells[:-1]).all():
            return None
        displaced = self.known & (self._rows_of(self._cells) != np.arange(len(self._cells)))
        return int(displaced.argmax()) if displaced.any() else None

    def earlier(self, steps: int) -> np.ndarray:
        """For each row, the row of its unit that lies `steps` periods before it, or -1."""
        possible = self.known & (self.periods >= steps) & (self.periods < self._span + steps)
        cells = self._cells - steps
        cells[~possible] = -1
        return self._rows_of(cells)


def ordered_by(
    time: Value, units: np.ndarray | None, spacing: Spacing | None, remedy: str
) -> TimeOrder:
    """`remedy` is for a time that occurs twice when there are no units."""
    periods, spacing = periods_of(time, spacing)
    order = TimeOrder(periods, units, spacing=spacing)
    repeated = order.repeated_row()
    if repeated is not None:
        moment = categories(time.take(np.array([repeated]))).labels()[0]
        raise NbregError(
            f"The time {moment} occurs twice, so the row before it is ambiguous. "
            + (remedy if units is None else "Keep one row per unit and time.")
        )
    return order


def _spacing_of_periods(frame: Frame, key: str | int) -> Spacing | None:
    """pandas periods know their length, however many of them a filter has left."""
    dtype = getattr(_raw(frame, key), "dtype", None)
    if not isinstance(dtype, pd.PeriodDtype):
        return None
    neighbours = pd.period_range("2001-01-01", periods=2 * 7, freq=dtype.freq)
    return periods_of(read_column(neighbours, "periods"))[1]


def _refuse_irregular(order: TimeOrder) -> None:
    """An index of event times says what comes first, but not how long a period is."""
    if order.spacing is None or order.spacing.clock not in ("weekdays", "days", "seconds"):
        return
    series = 1 if order.units is None else len(np.unique(order.units))
    if 4 * np.count_nonzero(order.earlier(1) >= 0) < len(order.periods) - series:
        remedy = in_language("`data.sort_index().reset_index()`", "`panel(data)`")
        raise NbregError(
            "The dates of the index are unevenly spaced, so most rows have no period before them."
            f" To take the rows as they follow each other, use {remedy}."
        )


def _gone(key: str | int) -> NbregError:
    column = f"its column `{key}`" if isinstance(key, str) else "its index"
    return NbregError(
        f"The data were declared as a panel or a time series, but {column} is gone, so the row"
        f" before each row is unknown. Keep it, or declare the data again with"
        f" {own_call(_DECLARE)}."
    )


def declared_units(frame: Frame, declaration: Declaration) -> tuple[np.ndarray | None, str]:
    """The units' codes and name. Their column may be gone if what is left is a single series."""
    unit, time = declaration.unit, declaration.time
    if unit is None:
        return None, ""
    if _holds(frame, unit):
        return grouping(declared_column(frame, unit)).codes, _called(unit)
    if time is not None and _holds(frame, time):
        times = categories(declared_column(frame, time)).without_unused()
        if len(times.keys) == len(frame):
            return None, ""
    raise _gone(unit)


def _by_row_labels(
    frame: Frame, declaration: Declaration, units: np.ndarray | None, unit_name: str
) -> TimeOrder:
    """With no time, row labels that once counted the rows still show their order and any gaps."""
    index = frame.index
    if declaration.spacing != ROW_LABELS or index.dtype.kind != "i" or not index.is_unique:
        return TimeOrder.of_rows(len(frame), units, unit_name)
    periods = index.to_numpy(np.int64) - index.min()
    return TimeOrder(periods, units, time_name="the row labels", unit_name=unit_name)


def declared_order(
    frame: Frame, declaration: Declaration, units: np.ndarray | None, unit_name: str
) -> TimeOrder:
    """The frame's rows along its declared time, within `units`."""
    time = declaration.time
    if time is not None and not _holds(frame, time):
        # Row labels in sequence show that no row has been moved or taken out.
        if frame.index.dtype.kind != "i" or (np.diff(frame.index) != 1).any():
            raise _gone(time)
        time = None
    if time is None:
        return _by_row_labels(frame, declaration, units, unit_name)
    spacing = declaration.spacing or _spacing_of_periods(frame, time)
    remedy = f"Name the unit with {own_call(_DECLARE)}, or with `by =` in `lag`."
    order = ordered_by(declared_column(frame, time), units, spacing, remedy)
    if spacing is None and frame.source.panel is None:
        _refuse_irregular(order)
    return replace(order, time_name=_called(time), unit_name=unit_name)


def time_order(frame: Frame, declaration: Declaration) -> TimeOrder:
    """The frame's rows along its declared time, within its declared units."""
    if declaration not in frame.findings:
        units, unit_name = declared_units(frame, declaration)
        frame.findings[declaration] = declared_order(frame, declaration, units, unit_name)
    order: TimeOrder = frame.findings[declaration]
    return order
