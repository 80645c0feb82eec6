"""Which names, and which levels of a pandas index, stand for times."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

_CYCLES = r"day|week|month|quarter|qtr|hour"
_TIMES = rf"{_CYCLES}|time|date|datetime|timestamp|f?year|yr|period|wave"
# "survey_year" and "wave_id" are times. "years", "birth_year" and "reaction_time" are measurements.
_OF_TIME = r"(survey|fiscal|calendar|obs|data)[_. ]?"
_TIME_NAME = re.compile(rf"t|term|round|visit|ym|yq|({_OF_TIME})?({_TIMES})([_. ]?(id|no))?", re.I)
_CYCLE_NAME = re.compile(rf"{_CYCLES}|q|m|mon|season|term|semester|half|weekday|dow", re.I)
_ROW_NUMBERS = re.compile(r"None|index|row|level_\d|Unnamed: 0")
YEAR_NAME = re.compile(r"year|yr", re.I)
PARTS_OF_YEAR = {"quarter": 4, "qtr": 4, "q": 4, "month": 12, "mon": 12, "m": 12}


def is_time_name(name: str) -> bool:
    return name != "T" and bool(_TIME_NAME.fullmatch(name))  # T is a treatment or a temperature


def is_cycle_name(name: str) -> bool:
    return bool(_CYCLE_NAME.fullmatch(name))


def holds_dates(index: pd.Index) -> bool:
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def is_calendar(index: pd.Index) -> bool:
    """Whether the levels are a year and a part of it, as after `groupby(["year", "month"])`."""
    names = [str(name).lower() for name in index.names]
    parts = (*PARTS_OF_YEAR, "week", "day")
    return any(map(YEAR_NAME.fullmatch, names)) and any(name in parts for name in names)


def calendar_times(index: pd.Index) -> np.ndarray | None:
    """Years with fractions, or None unless the parts are numbered quarters or months."""
    at = 0 if YEAR_NAME.fullmatch(str(index.names[0])) else 1
    years = index.get_level_values(at).to_numpy()
    parts = index.get_level_values(1 - at).to_numpy()
    per_year = PARTS_OF_YEAR.get(str(index.names[1 - at]).lower(), 0)
    if years.dtype.kind not in "iuf" or not np.isin(parts, np.arange(per_year) + 1).all():
        return None
    return np.asarray(years + (parts.astype(float) - 1) / per_year)


def ends_in_row_numbers(index: pd.MultiIndex) -> bool:
    """After `groupby().apply` no number recurs, and after `concat(keys=)` they start at 0."""
    level = index.levels[1]
    if level.dtype.kind not in "iu" or likeness_to_time(level) > 1 or not len(index):
        return False
    if _ROW_NUMBERS.fullmatch(str(level.name)) and level.min() == 0:
        return True
    outer, inner = index.codes
    return bool(np.ptp(outer)) and np.bincount(inner.astype(np.intp) + 1).max() == 1


def likeness_to_time(level: pd.Index) -> int:
    """From 0, for labels that can't be times, to 3, for dates."""
    if holds_dates(level):
        return 3
    if _TIME_NAME.fullmatch(str(level.name)):
        return 2
    return 1 if level.dtype.kind in "iuf" else 0
