"""Working inside a frame, and filtering or splitting its rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.combining import length_of, picked
from nbreg.runtime import subscripts
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, as_list
from nbreg.runtime.environment import Columns, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import cycled


def _scope(data: object) -> Any:
    if isinstance(data, RList):
        return dict(zip(data.names or [], data.items, strict=False))
    return as_frame(data)


@function("with")
def with_(context: Context, data: Promise, expr: Promise) -> Any:
    scope = _scope(context.session.library.as_r(data.table))
    return context.passed_on(context.evaluate(expr.node, context.within(scope, expr.env)))


class _Editing(Columns):
    def remove(self, name: str, spares_python: bool) -> None:
        super().remove(name, spares_python)
        self.frame = self.frame.with_column(name, None)


@function("within")
def within(context: Context, data: RFrame, expr: Promise) -> RFrame:
    env = _Editing(expr.env, data)
    context.evaluate(expr.node, env)
    data = env.frame
    for name in reversed(env.variables):  # R adds the last one first
        value = env.find(name)
        data = data.with_column(name, None if value is None else as_atomic(value))
    return data


def _true_rows(condition: object, rows: int) -> np.ndarray:
    if not isinstance(condition, Vector) or condition.kind != "logical":
        raise NbregError("`subset` takes a condition, such as `year == 2007`.")
    positions = subscripts.positions(condition, rows)
    return positions[positions >= 0]


@function("subset")
def subset(
    context: Context,
    x: Promise,
    subset: Promise | None = None,
    select: Promise | None = None,
    drop: bool = False,
) -> Any:
    data = context.session.library.as_r(x.table)
    if not isinstance(data, RFrame):
        value = as_atomic(data)
        rows = np.arange(len(value)) if subset is None else _true_rows(subset.value, len(value))
        if value.data.ndim == 1:
            return picked(value, rows)
        columns = None if select is None else as_atomic(select.value)
        return subscripts.of_value(value, [Vector(rows + 1), columns], drop)
    frame = data
    if subset is not None:
        condition = context.evaluate(subset.node, context.within(data, subset.env))
        frame = data.take(_true_rows(condition, len(data)))
    columns = None
    if select is not None:
        numbered = context.within({name: at + 1 for at, name in enumerate(data.names)}, select.env)
        columns = as_atomic(context.evaluate(select.node, numbered))
    result = (
        frame if columns is None and not drop else subscripts.of_frame(frame, [None, columns], drop)
    )
    return as_list(result) if drop and isinstance(result, RFrame) and len(result) == 1 else result


def _complete(things: Sequence[object]) -> np.ndarray:
    columns = [
        as_atomic(column)
        for thing in things
        for column in (as_list(thing).items if isinstance(thing, RFrame | RList) else [thing])
    ]
    if len({len(column) for column in columns}) != 1:
        raise NbregError("Give one or more frames or vectors with the same number of rows.")
    gaps = [column.missing().reshape(len(column), -1) for column in columns if len(column)]
    return np.asarray(~np.hstack(gaps).any(axis=1)) if gaps else np.zeros(0, dtype=bool)


@function("complete.cases")
def complete_cases(*things: object) -> np.ndarray:
    return _complete(things)


@function("na.omit", "na.exclude")
def na_omit(object_: object) -> Any:
    rows = np.flatnonzero(_complete([object_]))
    if isinstance(object_, RFrame):
        return object_.take(rows)
    value = as_atomic(object_)
    rest: list[subscripts.Slot] = [None] * (value.data.ndim - 1)
    return subscripts.of_value(value, [Vector(rows + 1), *rest], drop=False)


@function("split")
def split(context: Context, x: object, f: object, drop: bool = False) -> RList:
    if isinstance(f, RList | RFrame):
        f = context.call("interaction", *as_list(f).items)
    groups = context.call("as.factor", f)
    groups = groups.without_unused() if drop else groups
    size = len(x) if isinstance(x, RFrame) else length_of(x)
    if not len(groups) or size % len(groups):
        raise NbregError(f"There are {len(groups):,} group labels for {size:,} entries.")
    codes = cycled(groups.codes, size)
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.searchsorted(codes[order], np.arange(len(groups.keys))))[1:]
    items = [x.take(rows) if isinstance(x, RFrame) else picked(x, rows) for rows in parts]
    return RList(items, list(groups.levels))
