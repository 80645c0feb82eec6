"""Declaring a frame as a panel or a time series."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.timeline import ROW_LABELS, Declaration, TimeOrder, time_order
from nbreg.errors import NbregError, a_kind
from nbreg.language.syntax import Name


def _column_name(frame: Frame, given: object, role: str) -> str | None:
    if given is None:
        return None
    if not isinstance(given, str):
        raise NbregError(f"`{role}` is the name of a column, in quotes, not {a_kind(given)}.")
    matched = frame.matching([Name(given)])
    if given not in matched:
        raise frame.not_found(Name(given))
    return matched.aliases.get(given, given)


def _units_stay_together(order: TimeOrder) -> bool:
    earlier = order.earlier(1)
    return bool(((earlier < 0) | (earlier == np.arange(len(earlier)) - 1)).all())


def declare(frame: Frame, unit: object = None, time: object = None) -> dict[str, Any]:
    """The entry for `attrs["panel"]`, once the rows are known to have one order."""
    declaration = Declaration(_column_name(frame, unit, "unit"), _column_name(frame, time, "time"))
    if unit is not None and declaration.unit == declaration.time:
        raise NbregError("`unit` and `time` name the same column. Give two different ones.")
    before = Declaration.of(frame) if unit is None and time is None else None
    if before is not None and not before.lacking(frame):  # the same columns, measured afresh
        declaration = Declaration(before.unit, before.time)
    implied = Declaration.of_index(frame.index)
    if implied is not None and declaration.time is None and declaration.unit != implied.time:
        declaration = Declaration(declaration.unit or implied.unit, implied.time)
    declared = replace(frame, source=replace(frame.source, panel=declaration.stored()))
    order = time_order(declared, declaration)
    numbered = declaration.time is None and frame.index.equals(pd.RangeIndex(len(frame)))
    spacing = ROW_LABELS if numbered and _units_stay_together(order) else order.spacing
    stored = replace(declaration, spacing=spacing).stored()
    if order.units is not None:  # by which a column on its own is known to hold several units
        stored["longest"] = int(np.bincount(order.units[order.units >= 0]).max(initial=0))
    is_sorted = order.order is None and frame.index.is_monotonic_increasing
    if declaration.time is not None and frame.index.dtype.kind == "i" and not is_sorted:
        labels = frame.index.to_numpy()
        earlier = order.without_gaps().earlier(1)
        if ((earlier >= 0) & (labels[earlier] > labels)).any():  # or to be out of order
            stored["shuffled"] = True
    return stored


def panel(data: Any, unit: str | None = None, time: str | None = None) -> pd.DataFrame:
    """A pandas copy of `data`, declared as a panel, or with `time` alone as a time series.

    `lag`, `diff`, Newey-West errors and the serial tests then follow `time` within each `unit`,
    in whatever order the rows stand. Without `time`, a date index serves, or else the rows' order.
    With neither argument, a frame that is declared already keeps its unit and time.

    >>> sales = {"shop": ["a", "b"] * 3, "year": [3, 3, 1, 1, 2, 2], "y": [4, 9, 1, 5, 3, 6]}
    >>> nbreg.lm("y ~ lag(y)", nbreg.panel(sales, unit="shop", time="year")).nobs
    4
    """
    frame = Frame.of(data)
    declaration = declare(frame, unit, time)
    if isinstance(data, pd.DataFrame):
        table = data.copy()
    else:
        source = frame.source
        table = pd.DataFrame({key: source.column(key) for key in source.keys}, source.index)
    table.attrs = {**table.attrs, "panel": declaration}
    return table
