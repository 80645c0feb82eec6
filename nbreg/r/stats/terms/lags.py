"""`lag` and `diff`, within units and along time: as given, or as the frame declares."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nbreg.design.evaluation import SERIES_LAG, TermScope, TermSession, treatment_of_rows
from nbreg.design.frame import Frame
from nbreg.design.periods import periods_of
from nbreg.design.sequence import checked_order, disorder_within, refuse_stale_period
from nbreg.design.timeline import (
    Declaration,
    TimeOrder,
    declared_order,
    declared_units,
    ordered_by,
)
from nbreg.errors import NbregError, count, own_call
from nbreg.language import limits
from nbreg.language.programs import operands
from nbreg.language.syntax import Index, Member, Name, Node, String
from nbreg.r.stats.terms.lags_in_r import Shift, unshifted
from nbreg.runtime import operators, subscripts
from nbreg.runtime.coercion import grouping
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Columns, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries
from nbreg.runtime.sources import Source
from nbreg.runtime.values import Value, Vector, one_whole, scalar
from nbreg.runtime.vectors import pick

_BY_AND_TIME = "Or give `by =` and `time =`."


def _keeps_rows(node: Node) -> bool:
    """Whether each value stays in the row of the columns that it is computed from."""
    if isinstance(node, Member) or not node.children:
        return True
    if isinstance(node, Index):  # as in `d[["x"]]` and `d[, "x"]`
        *rows, column = node.slots
        return isinstance(column, String) and not any(rows)
    return treatment_of_rows(node) is not None and all(map(_keeps_rows, operands(node)))


def frames_named(node: Node, env: Environment) -> Iterator[tuple[RFrame, str | None]]:
    """The frames whose columns `node` names, by `$`, `with`, `attach` or the cell's first line."""
    for part in node.walk():
        if isinstance(part, Member | Index) and isinstance(part.owner, Name):
            owner = env.find(part.owner.name, columns=False)
            if isinstance(owner, RFrame):
                yield owner, part.owner.text
    session = env.session
    around = [(each.frame, None) for each in env.chain() if isinstance(each, Columns)]
    attached = [(frame, name) for name, frame in session.attached]
    for frame, name in (*around, *attached, (session.shared_frame(), None)):
        if frame is not None and any(each in frame for each in node.names):
            yield frame, name


def frame_of(given: Promise, x: Value) -> Frame | None:
    """The frame that `x` is a column of, whose units and time it follows."""
    for frame, name in frames_named(given.node, given.env):
        if frame.index is x.index or (len(frame) == len(x) and _keeps_rows(given.node)):
            return Frame.of(frame, name)
    if x.origin is None or x.origin.table is None:
        return None
    return Frame(Source({}, [], pd.RangeIndex(len(x)), origin=x.origin))


def _declaration(context: Context, frame: Frame, x: Value) -> Declaration | None:
    """New data follow the fitted data's declaration, unless they make their own."""
    declaration = Declaration.of(frame)
    fitted = context.remember(lambda: declaration, x, "declaration of ")
    if fitted is not None and (declaration is None or not fitted.lacking(frame)):
        return fitted
    return declaration


def _order(context: Context, x: Value, by: Value | None, time: Value | None) -> TimeOrder:
    rows = len(x)
    if any(given is not None and len(given) != rows for given in (by, time)):
        raise NbregError("`by` and `time` must be columns, named without quotes.")
    session = context.session
    frame = session.frame if isinstance(session, TermSession) else frame_of(context.arguments[0], x)
    if frame is None or len(frame) != rows:
        frame = Frame.of_values(pd.RangeIndex(rows), {})
    declaration = _declaration(context, frame, x)
    what = f"`{context.node.text}`"
    if by is None and time is None:
        order = checked_order(frame, what, otherwise=_BY_AND_TIME, declaration=declaration)
        if getattr(frame.index, "freq", None) and frame.source.panel:  # as after `resample`
            refuse_stale_period(order, frame, what)
        return order
    if by is None:
        units, unit_name = declared_units(frame, declaration or Declaration())
    else:
        units, unit_name = grouping(by).codes, "each unit"
    if time is not None:
        spacing = context.remember(lambda: periods_of(time)[1], x, "spacing of ")
        return ordered_by(time, units, spacing, "Name the unit with `by =`.")
    if declaration is None and units is not None and (found := disorder_within(frame, units)):
        raise found.refusal(frame, what, _BY_AND_TIME)
    return declared_order(frame, declaration or Declaration(), units, unit_name)


def _lagged(
    context: Context, x: Value, k: Value | None, by: Value | None, time: Value | None
) -> Value:
    steps = 1 if k is None else one_whole(k, "k", -limits.VECTOR_LENGTH, limits.VECTOR_LENGTH)
    if context.node.function == SERIES_LAG and steps:
        raise unshifted(context.node, steps)
    order = _order(context, x, by, time)
    earlier = order.earlier(steps)
    is_predicting = isinstance(context.session, TermSession) and context.session.is_predicting
    if len(x) and not is_predicting and (earlier < 0).all():
        raise _no_history(context, order, steps)
    if context.name == "lag" and by is None and time is None:
        if isinstance(context.session, TermSession):
            context.session.frame.findings.setdefault(Shift, {})[context.node] = Shift(order, steps)
        else:
            Shift(order, steps).hold_to_r(context.session, context.node)
    result = pick(x, earlier)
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
            f" {own_call('panel')}. If they are unevenly spaced, number them and declare that"
            " column."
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
