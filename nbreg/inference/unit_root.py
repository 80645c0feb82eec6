"""The augmented Dickey-Fuller test."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval

from nbreg.design.frame import Frame
from nbreg.design.sequence import checked_order, refuse_stale_period
from nbreg.design.timeline import Declaration
from nbreg.errors import NbregError, as_typed, count, in_language
from nbreg.estimate.covariance import classical
from nbreg.estimate.distributions import NORMAL
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.language import limits
from nbreg.model.testing import Claim, Test
from nbreg.runtime.coercion import flat, numbers
from nbreg.runtime.columns import read_variable
from nbreg.runtime.values import Value


@dataclass(frozen=True)
class _Surface:
    """MacKinnon's approximations to the distribution of τ, as coefficients from the lowest power.

    Φ⁻¹(p) is one polynomial in τ up to `joint` and another beyond it (1994). The 5% critical value
    is a polynomial in 1/n (2010).
    """

    lower: tuple[float, ...]
    joint: float
    upper: tuple[float, ...]
    valid: tuple[float, float]  # outside this range the polynomials turn back
    critical: tuple[float, ...]

    def p(self, tau: float) -> float:
        polynomial = self.lower if tau <= self.joint else self.upper
        return float(NORMAL.below(polyval(np.clip(tau, *self.valid), polynomial)))


_WITH_CONSTANT = _Surface(
    lower=(2.1659, 1.4412, 0.038269),
    joint=-1.61,
    upper=(1.7339, 0.93202, -0.12745, -0.010368),
    valid=(-18.83, 2.74),
    critical=(-2.86154, -2.8903, -4.234, -40.04),
)
_WITH_TREND = _Surface(
    lower=(3.2512, 1.6047, 0.049588),
    joint=-2.89,
    upper=(2.5261, 0.61654, -0.37956, -0.060285),
    valid=(-16.18, 0.7),
    critical=(-3.41049, -4.3904, -9.036, -45.374),
)


# Fuller's percentiles of τ with a trend, by the length of the series, as tabled by Banerjee,
# Dolado, Galbraith and Hendry (1993).
_TABLED_P = (0.01, 0.025, 0.05, 0.1, 0.9, 0.95, 0.975, 0.99)
_TABLED_TAU = {
    25: (-4.38, -3.95, -3.60, -3.24, -1.14, -0.80, -0.50, -0.15),
    50: (-4.15, -3.80, -3.50, -3.18, -1.19, -0.87, -0.58, -0.24),
    100: (-4.04, -3.73, -3.45, -3.15, -1.22, -0.90, -0.62, -0.28),
    250: (-3.99, -3.69, -3.43, -3.13, -1.23, -0.92, -0.64, -0.31),
    500: (-3.98, -3.68, -3.42, -3.13, -1.24, -0.93, -0.65, -0.32),
    100_000: (-3.96, -3.66, -3.41, -3.12, -1.25, -0.94, -0.66, -0.33),
}


def tabled_p(tau: float, length: int) -> float:
    """The p-value of R's `adf.test`: interpolated in the table, and so from 0.01 to 0.99."""
    columns = np.array(list(_TABLED_TAU.values())).T
    percentiles = [np.interp(length - 1, list(_TABLED_TAU), column) for column in columns]
    return float(np.interp(tau, percentiles, _TABLED_P))


def usual_lags(length: int) -> int:
    """Said and Dickey's bound on how fast the lags may grow, and the default of R's `adf.test`."""
    return int(max(0, length - 1) ** (1 / 3))


def dickey_fuller(series: np.ndarray, lags: int, trend: bool) -> tuple[float, float]:
    """The estimate of θ and its standard error, in Δy[t] = a + θ y[t-1] + lags of Δy (+ b t)."""
    changes = np.diff(series)
    rows = len(changes) - lags
    if rows <= lags + (3 if trend else 2):
        raise NbregError(
            f"A series of {count(len(series), 'value')} is too short for the test with"
            f" {count(lags, 'lag')}. Use fewer lags, or a longer series."
        )
    limits.require_within(lags, limits.COLUMNS, "lags", "Use fewer.")
    columns = [changes[lags - lag : -lag] for lag in range(1, lags + 1)]
    if trend:
        columns.append(np.arange(rows, dtype=float))
    x = Matrix.of(rows, [*columns, series[lags:-1]], intercept=True)
    result = regress(Problem(x, changes[lags:]))
    if result.perfect or not result.kept[-1]:
        raise NbregError("This series has no noise, so there is no unit root to test for.")
    return float(result.coef[-1]), float(classical(result).se[-1])


def in_time_order(series: np.ndarray, frame: Frame) -> np.ndarray:
    """A column of `frame`, which must be one series with no period left out."""
    order = checked_order(frame, "`adf`")
    if order.units is not None and np.ptp(order.units):
        raise NbregError("`adf` tests one series, and this is a panel. Pick one of its units.")
    if order.spacing is not None and order.spacing.clock == "weekdays":  # holidays are no gaps
        order = order.without_gaps()
    refuse_stale_period(order, frame, "`adf`")
    if not order.known.all() or np.ptp(order.periods) >= len(series):
        plain = in_language("`.to_numpy()`", "`as.numeric()`")
        raise NbregError(
            f"Taken {order.description}, the series skips some periods, and the test needs an"
            f" unbroken one. Use a stretch without gaps, or {plain} for the values as they stand."
        )
    return series if order.order is None else series[order.order]


def _refuse_lost_order(values: pd.Series, declared: dict[str, Any]) -> None:
    """Without the column of times, only the row labels show that rows have moved or gone."""
    labels = values.index
    is_single = declared.get("unit") is None
    has_gaps = is_single and labels.dtype.kind == "i" and (np.diff(labels) != 1).any()
    has_moved = labels.dtype.kind == "i" and not labels.is_monotonic_increasing
    if declared.get("shuffled") or has_moved or has_gaps:
        time = declared["time"]
        remedy = in_language(
            f'Give it the times, as in `data.set_index("{time}")["{values.name}"]`, or pass'
            " `.to_numpy()`",
            "Use a stretch of the rows in their order, or `as.numeric()`",
        )
        raise NbregError(
            f"These values are declared to follow `{time}`, which a column on its own lacks, and"
            f" its rows have been moved or left out. {remedy} to take the values as they stand."
        )


def _frame_of_column(values: Any, index: pd.Index) -> tuple[Frame, str]:
    """A column keeps its frame's declaration, but not the unit and the time that it names.

    Gives a frame with as much of the declaration as still holds, and a caution about the rest.
    """
    frame = Frame.of_values(index, {})
    declared = values.attrs.get("panel") if isinstance(values, pd.Series) else None
    if not isinstance(declared, dict):
        return frame, ""
    unit, time = declared.get("unit"), declared.get("time")
    if Declaration.of_index(index):
        return frame, ""
    if len(values) > declared.get("longest", len(values)):
        raise NbregError(
            f"`adf` tests one series, and this column of a panel holds several. Pick one `{unit}`."
        )
    caution = f" These values come from a panel: they must be those of one `{unit}`."
    if time is None or time in frame:
        frame = Frame.of_columns({}, index, {"panel": declared | {"unit": None}})
    else:
        _refuse_lost_order(values, declared)
    return frame, "" if unit is None else caution


def _unbroken(series: np.ndarray) -> np.ndarray:
    """Missing values at either end go, as `diff` leaves one."""
    present = np.flatnonzero(~np.isnan(series))
    series = series[present[0] : present[-1] + 1] if len(present) else series[:0]
    if not np.isfinite(series).all():
        raise NbregError(
            "The series has missing or infinite values in its middle, and the test needs an"
            " unbroken one. Use a stretch without them."
        )
    return series


def adf(values: Any, lags: int | None = None, trend: bool = False) -> Test:
    """The augmented Dickey-Fuller test that a series has a unit root.

    `lags` of the changes enter the regression: by default the cube root of the length. With
    `trend`, the alternative is stationarity about a line. The p-value is MacKinnon's.

    >>> import numpy as np
    >>> test = nbreg.adf(np.log(nbreg.dataset("inven")["gdp"]), lags=1, trend=True)
    >>> round(test.statistic, 2), round(test.p, 2)
    (-2.42, 0.37)
    """
    if isinstance(values, str):
        raise NbregError(f'`adf` takes the values themselves, as in `adf(data["{values}"])`.')
    is_count = isinstance(lags, int | np.integer) and not isinstance(lags, bool) and lags >= 0
    if lags is not None and not is_count:
        raise NbregError(f"`lags` is {as_typed(lags)}. Give a whole number from 0.")
    if not isinstance(trend, bool | np.bool_):
        raise NbregError(
            f"`trend` is {as_typed(trend)}. Give {as_typed(True)} or {as_typed(False)}."
        )
    value = flat(values if isinstance(values, Value) else read_variable(values, "values"))
    series, caution = numbers(value), ""
    if value.index is not None and len(series):
        frame, caution = _frame_of_column(values, value.index)
        series = in_time_order(series, frame)
    series = _unbroken(series)
    lags = usual_lags(len(series)) if lags is None else int(lags)
    theta, se = dickey_fuller(series, lags, trend)
    surface = _WITH_TREND if trend else _WITH_CONSTANT
    critical = polyval(1 / (len(series) - 1 - lags), surface.critical)
    claim = Claim(
        "Augmented Dickey-Fuller test",
        "the series has a unit root",
        "the series is stationary about a trend" if trend else "the series is stationary",
    )
    terms = "a constant, a trend" if trend else "a constant"
    note = (
        f"With {terms} and {count(lags, 'lag')}. The p-value is for long series; at this length,"
        f" the 5% critical value is {critical:.2f}."
    )
    note += caution
    tau = theta / se
    return Test(claim, "τ", tau, None, surface.p(tau), note, estimate=theta, se=se)
