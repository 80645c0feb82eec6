"""`lag` and `diff`, within units and along time: as given, or as the frame declares."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.design.evaluation import TermScope, TermSession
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
from nbreg.language.syntax import Member, Name
from nbreg.runtime import operators, subscripts
from nbreg.runtime.coercion import grouping
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Columns
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries
from nbreg.runtime.values import Value, Vector, one_whole, scalar


def _starts_over(years: np.ndarray) -> bool:
    """Whether they mostly rise period by period, and then go through the same years again."""
    steps = np.diff(years)
    rises = steps[steps > 0]
    if not len(rises) or not (steps < 0).any():
        return False
    is_regular = 2 * np.count_nonzero(rises == rises.min()) > len(steps)
    return bool(is_regular and 2 * len(pd.unique(years)) <= len(years))


def _refuse_undeclared_panel(context: Context, frame: Frame) -> None:
    for name in filter(YEAR_NAME.fullmatch, frame.keys):
        years = frame.column(name)
        if isinstance(years, Vector) and _starts_over(years.floats):
            raise NbregError(
                f"`{name}` starts over again and again, so `{context.name}` would run from"
                " one unit into the next. Declare the data with `nbreg.panel(data, unit=, time=)`,"
                " again after a merge or a join, or give `by =` and `time =`."
            )


def _frame_of(context: Context, x: Value) -> Frame | None:
    """The frame that `x` is a column of, whose units and time a lag follows."""
    if isinstance(context.session, TermSession):
        return context.session.frame
    given = context.arguments[0]
    owners = (node.owner for node in given.node.walk() if isinstance(node, Member))
    candidates = [
        *(given.env.find(each.name, columns=False) for each in owners if isinstance(each, Name)),
        *(env.frame for env in context.env.chain() if isinstance(env, Columns)),
        context.session.shared_frame(),
    ]
    frames = (each for each in candidates if isinstance(each, RFrame) and each.index is x.index)
    return next(map(Frame.of, frames), None)


def _order(context: Context, x: Value, by: Value | None, time: Value | None) -> TimeOrder:
    rows = len(x)
    if any(given is not None and len(given) != rows for given in (by, time)):
        raise NbregError("`by` and `time` must be columns, named without quotes.")
    frame = _frame_of(context, x)
    if frame is None or len(frame) != rows:
        frame = Frame.of({"row": np.arange(rows)})
    # New data follow the fitted data's declaration, unless they make their own.
    own = Declaration.of(frame)
    fitted = context.remember(lambda: own, x, "declaration of ")
    declaration = own or fitted or Declaration()
    if fitted is not None and not fitted.lacking(frame):
        declaration = fitted
    if by is None and time is None:
        if own is None and fitted is None:
            _refuse_undeclared_panel(context, frame)
        return time_order(frame, declaration)
    if by is None:
        units, unit_name = declared_units(frame, declaration)
    else:
        units, unit_name = grouping(by).codes, "each unit"
    if time is None:
        return declared_order(frame, declaration, units, unit_name)
    spacing = context.remember(lambda: periods_of(time)[1], x, "spacing of ")
    return ordered_by(time, units, spacing, "Name the unit with `by =`.")


def _lagged(
    context: Context, x: Value, k: Value | None, by: Value | None, time: Value | None
) -> Value:
    steps = 1 if k is None else one_whole(k, "k", -limits.VECTOR_LENGTH, limits.VECTOR_LENGTH)
    order = _order(context, x, by, time)
    earlier = order.earlier(steps)
    is_predicting = isinstance(context.session, TermSession) and context.session.is_predicting
    if len(x) and not is_predicting and (earlier < 0).all():
        raise _no_history(context, order, steps)
    result = taken(x, earlier)
    result.names = x.names
    result.index = x.index
    result.origin = x.origin
    return result


def _no_history(context: Context, order: TimeOrder, steps: int) -> NbregError:
    needed = f"the row {count(abs(steps), 'period')} {'before' if steps > 0 else 'after'} it"
    along = f" ({order.description})" if order.declared else ""
    remedy = "Use a shorter lag, or more periods."
    if order.time_name:
        remedy = (
            "If the periods are further apart than they were, declare the data again with"
            " `nbreg.panel`. If they are unevenly spaced, number them and declare that column."
        )
    return NbregError(
        f"No rows are left: for `{context.node.text}`, none has {needed}{along}. {remedy}"
    )


@function("lag", rows="rowwise")
def lag(
    context: Context,
    x: Entries,
    k: Value | None = None,
    *,
    n: Value | None = None,
    by: Value | None = None,
    time: Value | None = None,
) -> Value:
    """`n` is dplyr's name for `k`."""
    return _lagged(context, x, k if n is None else n, by, time)


def _shortened_difference(x: Value, lag: int) -> Vector:
    rest: list[subscripts.Slot] = [None] * (x.data.ndim - 1)
    earlier = np.arange(1, len(x) - lag + 1)
    later, before = (
        subscripts.of_value(x, [Vector(rows), *rest], drop=False)
        for rows in (earlier + lag, earlier)
    )
    return operators.binary("-", later, before)


@function("diff", rows="rowwise")
def diff(
    context: Context,
    x: Entries,
    lag: int = 1,
    differences: int = 1,
    *,
    by: Entries | None = None,
    time: Entries | None = None,
) -> Value:
    """In a formula, or with `by` or `time`, each row gets a value: NA if it has no history."""
    in_formula = isinstance(context.env, TermScope) and context.env.on_spine
    keeps_rows = in_formula or by is not None or time is not None
    if differences < 1 or (lag < 1 and not in_formula):
        raise NbregError("`lag` and `differences` must be 1 or more.")
    for _ in range(min(differences, len(x))):
        if keeps_rows:
            x = operators.binary("-", x, _lagged(context, x, scalar(lag), by, time))
        else:
            x = _shortened_difference(x, lag)
    return x
