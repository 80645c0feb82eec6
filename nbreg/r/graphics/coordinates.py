"""The many things that R's plots take as x and y."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.r.graphics.device import Extent, Ticks
from nbreg.r.stats.variables import Variables, chosen_rows, require_one_length, variables_of
from nbreg.runtime.coercion import as_factor, instants, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RFormula, RList, class_of
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import is_factor, level_codes, stripped

_MOST_DATE_TICKS = 8
# Steps between ticks, as pandas names them, and how each is labelled.
_DATE_STEPS = (
    ("D", "%Y-%m-%d"), ("7D", "%Y-%m-%d"), ("MS", "%b %Y"), ("QS", "%b %Y"), ("YS", "%Y"),
    ("2YS", "%Y"), ("5YS", "%Y"), ("10YS", "%Y"), ("50YS", "%Y"),
)  # fmt: skip


def date_ticks(days: np.ndarray) -> Ticks:
    first, last = instants(np.array([np.nanmin(days), np.nanmax(days)]))
    for step, pattern in _DATE_STEPS:
        dates = pd.date_range(first, last, freq=step, normalize=True)
        if len(dates) <= _MOST_DATE_TICKS:
            return [((date - pd.Timestamp(0)).days, date.strftime(pattern)) for date in dates]
    return ()


def level_ticks(levels: list[str]) -> Ticks:
    return list(enumerate(levels, start=1))


def positions(value: Value) -> np.ndarray:
    """A factor's levels stand at 1, 2, 3 and so on."""
    return numbers(level_codes(value) if is_factor(value) else stripped(value))


def extent(label: str, value: Value) -> Extent:
    values = positions(value)
    if is_factor(value):
        return Extent(label, values, level_ticks(as_factor(value).levels))
    dated = value.kind == "date" and np.isfinite(values).any()
    return Extent(label, values, date_ticks(values) if dated else ())


@dataclass(frozen=True)
class Points:
    x: Value
    y: Value
    x_label: str
    y_label: str

    def __post_init__(self) -> None:
        require_one_length(
            {self.x_label: stripped(self.x), f"{self.y_label} ".strip() or "y": stripped(self.y)}
        )

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return positions(self.x), positions(self.y)


def is_series(thing: object) -> bool:
    return bool({"ts", "zoo"} & set(class_of(thing)))


def times_of(context: Context, series: object) -> Value:
    return stripped(as_atomic(context.call("time", series)))


def _from_one(context: Context, thing: object, label: str) -> Points:
    if isinstance(thing, RFormula):
        return of_formula(context, thing, None, {})[0]
    if isinstance(thing, RList) and thing.get("x") is not None and thing.get("y") is not None:
        return Points(thing.get("x"), thing.get("y"), f"{label}$x", f"{label}$y")
    if isinstance(thing, RFrame) and len(thing.names) > 1:
        first, second = thing.names[:2]
        return Points(thing.column(first), thing.column(second), first, second)
    value = as_atomic(thing)
    if value.data.ndim == 2 and value.shape[1] > 1:
        names = value.columns or (f"{label}[,1]", f"{label}[,2]")
        return Points(value.holding(value.data[:, 0]), value.holding(value.data[:, 1]), *names[:2])
    if is_series(thing):
        return Points(times_of(context, thing), value, "Time", label)
    return Points(Vector(np.arange(1.0, value.size + 1)), value, "Index", label)


def points_of(context: Context, x: Promise, y: Promise | None) -> Points:
    plain = context.session.library.as_r
    if y is None or y.value is None:
        if y is not None:
            context.note(f"`{y.text}` is NULL. If a column was meant, check its spelling.")
        return _from_one(context, plain(x.value), x.text)
    return Points(*paired(as_atomic(plain(x.value)), as_atomic(plain(y.value))), x.text, y.text)


def of_each_term(
    context: Context, formula: RFormula, data: RFrame | None, options: dict[str, Promise]
) -> list[tuple[Points, dict[str, Promise]]]:
    """The points of `y ~ x + z`, with the options, which see the columns and follow `subset`."""
    found = variables_of(context, formula, data)
    if not found.left and len(found.right) == 2:  # ~ x + y
        x_label, y_label = found.right
        found = Variables({y_label: found.right[y_label]}, {x_label: found.right[x_label]})
    if len(found.left) != 1 or not found.right:
        raise NbregError("This needs variables on both sides of `~`, as in `wage ~ educ`.")
    own = {
        name: given
        if given.is_evaluated or data is None
        else Promise(name, given.node, context.within(data, given.env))
        for name, given in options.items()
    }
    subset = own.pop("subset", None)
    if subset is not None and subset.value is not None:
        size = require_one_length(found.left)
        rows = chosen_rows(as_atomic(subset.value), size)
        found = found.take(rows)
        for name in {"col", "pch", "cex", "bg", "labels"} & set(own):
            with suppress(NbregError):  # `Look` tells of it
                style = as_atomic(own[name].value)
                if len(style) == size:
                    own[name] = Promise(name, own[name].node, own[name].env, style.take(rows))
    ((y_label, y),) = found.left.items()
    return [(Points(x, y, x_label, y_label), own) for x_label, x in found.right.items()]


def of_formula(
    context: Context, formula: RFormula, data: RFrame | None, options: dict[str, Promise]
) -> tuple[Points, dict[str, Promise]]:
    first, *others = of_each_term(context, formula, data, options)
    if others:
        raise NbregError("This needs one variable on each side of `~`, as in `wage ~ educ`.")
    return first
