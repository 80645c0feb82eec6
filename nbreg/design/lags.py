"""`lag` and `diff`, within units and along time: as given, or as the frame declares."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame, taken
from nbreg.design.indexes import YEAR_NAME
from nbreg.design.periods import periods_of
from nbreg.design.timeline import (
    Declaration,
    TimeOrder,
    declared_order,
    declared_units,
    ordered_by,
    time_order,
)
from nbreg.errors import NbregError, count
from nbreg.language import limits
from nbreg.runtime.calls import Functions
from nbreg.runtime.coercion import flat, grouping
from nbreg.runtime.evaluator import CallSite
from nbreg.runtime.operators import binary
from nbreg.runtime.values import Value, Vector, one_whole

LAGS = Functions()


def _starts_over(years: np.ndarray) -> bool:
    """Whether they mostly rise period by period, and then go through the same years again."""
    steps = np.diff(years)
    rises = steps[steps > 0]
    if not len(rises) or not (steps < 0).any():
        return False
    is_regular = 2 * np.count_nonzero(rises == rises.min()) > len(steps)
    return bool(is_regular and 2 * len(pd.unique(years)) <= len(years))


def _refuse_undeclared_panel(site: CallSite, frame: Frame) -> None:
    for name in filter(YEAR_NAME.fullmatch, frame.keys):
        years = frame.column(name)
        if isinstance(years, Vector) and _starts_over(years.floats):
            raise NbregError(
                f"`{name}` starts over again and again, so `{site.call.function}` would run from"
                " one unit into the next. Declare the data with `nbreg.panel(data, unit=, time=)`,"
                " again after a merge or a join, or give `by =` and `time =`."
            )


def _order(site: CallSite, rows: int, by: Value | None, time: Value | None) -> TimeOrder:
    if any(given is not None and len(given) != rows for given in (by, time)):
        raise NbregError("`by` and `time` must be columns, named without quotes.")
    frame = site.evaluator.scope
    if not isinstance(frame, Frame) or len(frame) != rows:
        frame = Frame.of({"row": np.arange(rows)})
    # New data follow the fitted data's declaration, unless they make their own.
    own = Declaration.of(frame)
    fitted = site.remember(lambda: own, "declaration of ")
    declaration = own or fitted or Declaration()
    if fitted is not None and not fitted.lacking(frame):
        declaration = fitted
    if by is None and time is None:
        if own is None and fitted is None:
            _refuse_undeclared_panel(site, frame)
        return time_order(frame, declaration)
    if by is None:
        units, unit_name = declared_units(frame, declaration)
    else:
        units, unit_name = grouping(by).codes, "each unit"
    if time is None:
        return declared_order(frame, declaration, units, unit_name)
    spacing = site.remember(lambda: periods_of(time)[1], "spacing of ")
    return ordered_by(time, units, spacing, "Name the unit with `by =`.")


def _lagged(
    site: CallSite, x: Value, k: Value | None, by: Value | None, time: Value | None
) -> Value:
    steps = 1 if k is None else one_whole(k, "k", -limits.VECTOR_LENGTH, limits.VECTOR_LENGTH)
    x = flat(x)
    order = _order(site, len(x), by, time)
    earlier = order.earlier(steps)
    memory = site.evaluator.memory
    predicting = memory is not None and not memory.training
    if len(x) and not predicting and (earlier < 0).all():
        raise _no_history(site, order, steps)
    return taken(x, earlier)


def _no_history(site: CallSite, order: TimeOrder, steps: int) -> NbregError:
    needed = f"the row {count(abs(steps), 'period')} {'before' if steps > 0 else 'after'} it"
    along = f" ({order.description})" if order.declared else ""
    remedy = "Use a shorter lag, or more periods."
    if order.time_name:
        remedy = (
            "If the periods are further apart than they were, declare the data again with"
            " `nbreg.panel`. If they are unevenly spaced, number them and declare that column."
        )
    return NbregError(
        f"No rows are left: for `{site.call.text}`, none has {needed}{along}. {remedy}"
    )


@LAGS.add("lag")
def lag(
    site: CallSite,
    x: Value,
    k: Value | None = None,
    *,
    n: Value | None = None,
    by: Value | None = None,
    time: Value | None = None,
) -> Value:
    """`n` is dplyr's name for `k`."""
    return _lagged(site, x, k if n is None else n, by, time)


@LAGS.add("diff")
def diff(
    site: CallSite,
    x: Value,
    lag: Value | None = None,
    *,
    by: Value | None = None,
    time: Value | None = None,
) -> Vector:
    return binary("-", x, _lagged(site, x, lag, by, time))
