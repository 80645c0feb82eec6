"""Which levels of a pandas index hold times."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

_TIME_NAME = re.compile(r"t|time|date|day|week|month|quarter|year|yr|period|wave", re.I)
YEAR_NAME = re.compile(r"year|yr", re.I)
_PARTS_OF_YEAR = {"quarter": 4, "qtr": 4, "q": 4, "month": 12, "mon": 12, "m": 12}


def holds_dates(index: pd.Index) -> bool:
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def is_calendar(index: pd.Index) -> bool:
    """Whether the levels are a year and a part of it, as after `groupby(["year", "month"])`."""
    names = [str(name).lower() for name in index.names]
    parts = (*_PARTS_OF_YEAR, "week", "day")
    return any(map(YEAR_NAME.fullmatch, names)) and any(name in parts for name in names)


def calendar_times(index: pd.Index) -> np.ndarray | None:
    """Years with fractions, or None unless the parts are numbered quarters or months."""
    at = 0 if YEAR_NAME.fullmatch(str(index.names[0])) else 1
    years = index.get_level_values(at).to_numpy()
    parts = index.get_level_values(1 - at).to_numpy()
    per_year = _PARTS_OF_YEAR.get(str(index.names[1 - at]).lower(), 0)
    if years.dtype.kind not in "iuf" or not np.isin(parts, np.arange(per_year) + 1).all():
        return None
    return np.asarray(years + (parts.astype(float) - 1) / per_year)


def likeness_to_time(level: pd.Index) -> int:
    """From 0, for labels that can't be times, to 3, for dates."""
    if holds_dates(level):
        return 3
    if _TIME_NAME.fullmatch(str(level.name)):
        return 2
    return 1 if level.dtype.kind in "iuf" else 0
