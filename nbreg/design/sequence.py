"""The one check for all that needs an order: whether the rows can be taken as they stand.

It refuses only on evidence. A cross-section, with or without a year, shows none. Evidence is:

- distinct times that run backwards, or are closely spaced and out of order;
- a time that recurs, beside a column that has each of its values once per time;
- a time that starts over, other than months within years;
- an `id`, a `subject` or the first of two index levels with several rows for each value;
- for `lag`, `diff` and `ar1()`, absorbed effects or clusters.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nbreg.design import clues
from nbreg.design.clues import Clue
from nbreg.design.frame import Frame
from nbreg.design.indexes import ends_in_row_numbers
from nbreg.design.timeline import Declaration, TimeOrder, time_order
from nbreg.errors import NbregError, in_language
from nbreg.language.syntax import Name, String
from nbreg.runtime.sources import Source
from nbreg.runtime.values import Rows

_ALL = slice(None)
_PERIODS_PER_ROW = 4  # at most, in a series with gaps
_SEVERAL_COLLISIONS = 3


class Unordered(NbregError):
    """The rows are no single series in the order of time, and nothing declares what they are."""


@dataclass(frozen=True)
class Disorder:
    """What the data show, and the columns that would declare them."""

    sign: str
    time: Clue | None = None
    unit: Clue | None = None
    has_units: bool = True

    @property
    def columns(self) -> list[str]:
        return [name for clue in (self.unit, self.time) if clue for name in clue.columns]

    def _declaring(self, data: str) -> str:
        named = {"unit": String(self.unit.name).text if self.unit else "..."}
        named = named if self.has_units else {}
        if self.time is None:
            return _line(data, data, named if self.unit else named | {"time": "..."})
        if not self.time.per_year:
            return _line(data, data, named | {"time": String(self.time.name).text})
        year, part = self.time.columns
        per_year = self.time.per_year
        table = in_language(
            f'{data}.assign(period={data}["{year}"] + ({data}["{part}"] - 1) / {per_year})',
            f"transform({data}, period = {year} + ({part} - 1) / {per_year})",
        )
        return _line(data, table, named | {"time": '"period"'})

    def refusal(self, frame: Frame, what: str, otherwise: str = "") -> Unordered:
        """`what` needs the order, and `otherwise` is a further remedy of its own."""
        data = frame.name or "data"
        lost = [f"`{clue.name}`" for clue in (self.unit, self.time) if clue and clue.is_dummies]
        keep = f"Keep {' and '.join(lost)} beside the dummies, and declare" if lost else "Declare"
        where = in_language("", " in `%%lm`")
        return Unordered(
            f"{what} needs the order of time, but {self.sign}. {keep} the data{where}:"
            f" {self._declaring(data)}. To take the rows as they stand, as one series:"
            f" {_line(data, data, {})}. {otherwise}".strip()
        )


def _line(data: str, table: str, named: dict[str, str]) -> str:
    """The call of `panel`, in the language that the user is typing."""
    target = data if Name(data).text == data else "data"
    equals = in_language("=", " = ")
    arguments = "".join(f", {name}{equals}{value}" for name, value in named.items())
    call = f"panel({table}{arguments})"
    return in_language(f"`{target} = nbreg.{call}`", f"`{target} <- {call}`")


def _called(time: Clue) -> str:
    return " with ".join(f"`{name}`" for name in (time.columns if time.per_year else [time.name]))


def _is_shuffled_series(time: Clue, periods: np.ndarray) -> bool:
    """Distinct times that run backwards, or lie closer than chance would put a cross-section's."""
    rows, span = len(periods), int(periods.max()) + 1
    is_close = span <= _PERIODS_PER_ROW * rows and rows**2 / (2 * span) >= _SEVERAL_COLLISIONS
    return bool((time.steps < 0).all() or span == rows or is_close)


def _starts_over(time: Clue) -> bool:
    """Whether it mostly moves one period at a time, and now and then jumps back."""
    return any(
        2 * np.count_nonzero(steps == 1) > len(steps) and (steps < 0).any()
        for steps in (time.steps, -time.steps)
    )


def _along(time: Clue, frame: Frame, rows: Rows) -> Disorder | None:
    if time.periods is None or not time.steps.any():
        return None
    periods = time.periods[time.periods >= 0]
    if len(periods) <= periods.max() + 1 and pd.Index(periods).is_unique:
        wraps = time.is_cycle and np.count_nonzero(time.steps < 0) == 1 < len(time.steps)
        if wraps or (time.steps > 0).all() or not _is_shuffled_series(time, periods):
            return None
        return Disorder(f"the rows are not sorted by {_called(time)}", time, has_units=False)
    unit = clues.unit_beside(time, frame, rows)
    if unit is not None:
        sign = f"the rows are a panel: each `{unit.name}` has its own run of {_called(time)}"
        return Disorder(sign, time, unit)
    if not time.is_cycle and _starts_over(time):
        return Disorder(f"{_called(time)} starts over, as it does for each unit of a panel", time)
    return None


def _found(frame: Frame, rows: Rows) -> Disorder | None:
    times = []
    for time in clues.times(frame, rows):
        if time.always_rises:
            return None
        times.append(time)
    # A month says nothing by itself beside the year or the date that it is part of.
    for time in [each for each in times if not each.is_cycle] or times:
        if found := _along(time, frame, rows):
            return found
    unit = clues.repeated_id(frame, rows)
    if unit is not None:
        return Disorder(f"each `{unit.name}` has several rows", unit=unit)
    index = frame.index
    if isinstance(index, pd.MultiIndex) and index.nlevels == 2 and ends_in_row_numbers(index):
        is_grouped = np.ptp(index.codes[0][rows]) and 2 * len(index.levels[0]) <= len(index)
        return Disorder("the index holds groups of rows, and no times") if is_grouped else None
    return None


def disorder(frame: Frame, rows: Rows = _ALL) -> Disorder | None:
    """What shows that these rows, as they stand, are not one series in the order of time."""
    if not isinstance(rows, slice):
        return _found(frame, rows)
    if Disorder not in frame.findings:
        frame.findings[Disorder] = _found(frame, rows)
    found: Disorder | None = frame.findings[Disorder]
    return found


def disorder_within(frame: Frame, units: np.ndarray) -> Disorder | None:
    """The same for each of these units."""
    earlier = TimeOrder.of_rows(len(frame), units).earlier(1)
    found = None
    for time in clues.times(frame, _ALL):
        periods = time.periods
        if periods is None or TimeOrder(periods, units).repeated_row() is not None:
            continue
        if not ((earlier >= 0) & (periods >= 0) & (periods[earlier] > periods)).any():
            return None
        if not time.is_cycle and 2 * len(pd.unique(periods)) <= len(periods):
            sign = f"the rows of a unit are not sorted by {_called(time)}"
            found = found or Disorder(sign, time, clues.unit_beside(time, frame, _ALL))
    return found


def grouped(frame: Frame) -> Disorder:
    """For a model with absorbed effects or clusters."""
    return disorder(frame) or Disorder("effects or clusters show that the rows are several series")


def _starts_in_step(order: TimeOrder) -> bool:
    """Whether the second row follows the first, which settles most cases at no cost."""
    if len(order.periods) < 2 or (order.units is not None and order.units[0] != order.units[1]):
        return False
    return bool(order.periods[1] - order.periods[0] == 1)


def refuse_stale_period(order: TimeOrder, frame: Frame, what: str, otherwise: str = "") -> None:
    """After `resample`, say, the declared period is shorter than any step between the rows."""
    if not order.time_name or _starts_in_step(order) or (order.earlier(1) >= 0).any():
        return
    if (order.without_gaps().earlier(1) >= 0).any():
        data = frame.name or "data"
        raise NbregError(
            f"{what} needs neighbouring periods, but {order.description} no two rows are one period"
            " apart. If the periods have become longer, as after `resample` or a filter, declare"
            f" the rows that are left again: {_line(data, data, {})}. {otherwise}".strip()
        )


def _refuse_lost_order(frame: Frame, what: str, rows: Rows) -> None:
    """Values on their own, such as `d$y` or `resid(m)`, lack the units and times of their table."""
    origin = frame.source.origin
    table = origin and origin.table
    if not (origin and isinstance(table, Source) and table.keys and table.index.is_unique):
        return
    positions = table.index.get_indexer(origin.labels)
    if len(positions) != len(frame) or (positions < 0).any():
        return
    order = checked_order(Frame(table), what, positions[rows]).take(positions[rows])
    if order.declared and not order.without_gaps().is_plain:
        raise Unordered(
            f"{what} needs the order of time, but has only values on their own, from data that go"
            f" {order.description}. Make them columns of that frame, and give it as `data =`."
        )


def checked_order(
    frame: Frame,
    what: str,
    rows: Rows = _ALL,
    otherwise: str = "",
    declaration: Declaration | None = None,
) -> TimeOrder:
    """The order of all the frame's rows: as declared, or else as they stand, if `rows` allow it."""
    declaration = declaration or Declaration.of(frame)
    order = time_order(frame, declaration or Declaration())
    is_unsaid = declaration is None or (declaration.time is not None and not order.declared)
    if is_unsaid and (found := disorder(frame, rows)):
        raise found.refusal(frame, what, otherwise)
    if is_unsaid and not frame.keys:
        _refuse_lost_order(frame, what, rows)
    return order


def as_they_stand(frame: Frame) -> Frame:
    """A frame that declares nothing, declared as one series in the order of its rows."""
    if Declaration.of(frame) is not None:
        return frame
    return replace(frame, source=replace(frame.source, panel=Declaration().stored()))
