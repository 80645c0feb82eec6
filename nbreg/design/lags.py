"""`lag` and `diff`, within units and along a time variable."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.calls import Functions
from nbreg.language.coercion import categories, flat, grouping, numbers
from nbreg.language.operators import binary
from nbreg.language.values import Value, Vector, one_whole

LAGS = Functions()


def _periods(time: Value) -> np.ndarray:
    """Times as whole steps. The step is the largest that fits all gaps: 5 years, a month, a day."""
    values = numbers(flat(time))
    if time.kind == "date":
        dates = pd.DatetimeIndex(pd.to_datetime(np.round(values * 86_400), unit="s"))
        seen = dates.dropna()
        monthly = (seen == seen.normalize()).all() and (
            seen.day.nunique() == 1 or seen.is_month_end.all()
        )
        values = (
            (dates.year * 12 + dates.month).to_numpy(float)
            if monthly
            else np.round(values * 86_400)
        )
    if (np.nan_to_num(values, posinf=0.5, neginf=0.5) % 1).any() or np.nanmax(
        np.abs(values), initial=0
    ) > 2**50:
        raise NbregError("`time` must hold whole numbers or dates. Number the periods first.")
    elapsed = values - np.nanmin(values, initial=np.inf)
    return np.asarray(elapsed / max(1, np.gcd.reduce(elapsed[~np.isnan(elapsed)].astype(np.int64))))


def _earlier_rows(rows: int, steps: int, by: Value | None, time: Value | None) -> np.ndarray:
    """For each row, the row of its unit that lies `steps` periods before it, or -1."""
    if any(given is not None and len(given) != rows for given in (by, time)):
        raise NbregError("`by` and `time` must be columns, named without quotes.")
    units = np.zeros(rows, dtype=np.int64) if by is None else grouping(by).codes.astype(np.int64)
    periods = (
        pd.Series(units).groupby(units).cumcount().to_numpy(float)
        if time is None
        else _periods(time)
    )
    known = np.flatnonzero((units >= 0) & ~np.isnan(periods))
    ranks, distinct = pd.factorize(periods[known])
    cells = pd.Index(units[known] * len(distinct) + ranks)
    if time is not None and cells.has_duplicates:
        moment = categories(time).labels()[known[cells.duplicated().argmax()]]
        remedy = "Name the unit with `by =`." if by is None else "Keep one row per unit and time."
        raise NbregError(
            f"The time {moment} occurs twice, so the row before it is ambiguous. {remedy}"
        )
    wanted = pd.Index(distinct).get_indexer(pd.Index(distinct - steps))[ranks]
    found = cells.get_indexer(pd.Index(units[known] * len(distinct) + wanted))
    earlier = np.full(rows, -1)
    earlier[known] = np.where((wanted < 0) | (found < 0), -1, known[found])
    return earlier


@LAGS.add("lag")
def lag(
    x: Value,
    k: Value | None = None,
    *,
    n: Value | None = None,
    by: Value | None = None,
    time: Value | None = None,
) -> Value:
    """`n` is dplyr's name for `k`."""
    given = k if n is None else n
    steps = (
        1 if given is None else one_whole(given, "k", -limits.VECTOR_LENGTH, limits.VECTOR_LENGTH)
    )
    x = flat(x)
    earlier = _earlier_rows(len(x), steps, by, time)
    if isinstance(x, Vector):
        return replace(x, values=np.append(x.floats, np.nan)[earlier])
    return replace(x, codes=np.append(x.codes, -1)[earlier])


@LAGS.add("diff")
def diff(
    x: Value, lag: Value | None = None, *, by: Value | None = None, time: Value | None = None
) -> Vector:
    return binary("-", x, _lagged(x, lag, by=by, time=time))


_lagged = lag  # `diff` has a parameter of that name
