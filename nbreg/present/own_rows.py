"""Rows that the user adds to a side-by-side table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, in_language
from nbreg.report import numbers
from nbreg.report.table import Cell, Row


def one_for_each(given: Any, fits: int, what: str) -> list[Any]:
    """A single value serves every fit."""
    if isinstance(given, str) or not np.iterable(given):
        return [given] * fits
    values = list(given.values() if isinstance(given, Mapping) else given)
    if len(values) != fits:
        raise NbregError(
            f"{what} has {count(len(values), 'value')} for {count(fits, 'fit')}. Give one each."
        )
    return values


def _texts(values: list[Any], digits: int | None) -> Iterator[str]:
    """A row of whole numbers has no decimals, and any other gives its smallest three digits."""
    sizes = [abs(float(each)) for each in values if isinstance(each, Real) and math.isfinite(each)]
    if not any(size % 1 for size in sizes):
        digits = 0
    elif digits is None:
        digits = max(2, numbers.decimals_for(min(filter(None, sizes)), 3))
    for value in values:
        if isinstance(value, bool | np.bool_):
            yield "Yes" if value else "No"
        elif pd.isna(value) is True:
            yield ""
        else:
            yield numbers.fixed(float(value), digits) if isinstance(value, Real) else str(value)


def own_rows(rows: object, fits: int, digits: int | None) -> Iterator[Row]:
    if rows is None:
        return
    if not isinstance(rows, Mapping):
        example = in_language('{"Sample": ["All", "Men"]}', 'list(Sample = c("All", "Men"))')
        raise NbregError(f"`rows` maps each label to a value for each fit, as in `{example}`.")
    for label, given in rows.items():
        values = one_for_each(given, fits, f"The row `{label}`")
        yield Row(str(label), [Cell(text) for text in _texts(values, digits)], "statistic")
