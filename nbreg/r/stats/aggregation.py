"""A function applied to each group of rows: `tapply`, `aggregate`, `ave` and `by`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, one_of, r_gives
from nbreg.r.base.arrays import laid_out
from nbreg.r.base.grouping import Grouping, scattered
from nbreg.r.base.tabulation import cell_numbers, require_two_dimensions
from nbreg.r.packages.dplyr.grouped import without_tibble
from nbreg.r.stats.variables import require_one_length, variables_of
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_list, named
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import Builtin, RFormula, RList
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    as_groups,
    concatenated,
    names_of,
    note_class_kept,
    pick,
    shaped_like,
    with_nan_level,
)


def _keys(index: object, prefix: str = "Group.") -> dict[str, Value]:
    """One grouping variable, or a list of them."""
    if not isinstance(index, RList | RFrame):
        return {f"{prefix}1": as_atomic(index)}
    parts = as_list(index)
    titles = parts.names or [""] * len(parts)
    return {
        title or f"{prefix}{at + 1}": as_atomic(item)
        for at, (title, item) in enumerate(zip(titles, parts.items, strict=True))
    }


@dataclass(frozen=True)
class _Cells:
    """The combinations of levels that occur, the first key varying fastest."""

    factors: list[Factor]
    rows: np.ndarray  # those in which no key is missing
    grouping: Grouping  # of those rows

    @classmethod
    def of(cls, keys: dict[str, Value], size: int, with_nan: bool = True) -> _Cells:
        factors = [as_groups(key) for key in keys.values()]
        if with_nan:
            factors = list(map(with_nan_level, factors, keys.values()))
        gaps = [np.zeros(size, dtype=bool), *(factor.missing() for factor in factors)]
        rows = np.flatnonzero(~np.any(gaps, axis=0))
        known = [factor.take(rows) for factor in reversed(factors)]
        return cls(factors, rows, Grouping.of(known, len(rows)))

    @property
    def firsts(self) -> np.ndarray:
        return np.asarray(self.rows[self.grouping.firsts])

    def applied(
        self, context: Context, apply: Callback, whole: Any, dots: Sequence[Promise]
    ) -> list[Any]:
        if isinstance(whole, Value) and not dots:
            quick = self.grouping.reduced(apply.function, whole.take(self.rows))
            if quick is not None:
                return as_list(quick).items
        groups = context.progress(self.grouping.rows, self.grouping.size)
        return [apply(whole.take(self.rows[members]), *dots) for members in groups]


def _is_single(thing: object) -> bool:
    return isinstance(thing, Vector | Factor) and thing.size == 1


@function("tapply", first="INDEX")
def tapply(
    context: Context,
    X: Value,
    INDEX: object,
    FUN: Callback,
    *dots: Promise,
    default: float | None = None,
    simplify: bool = True,
) -> Any:
    keys = {name: paired(X, key)[1] for name, key in _keys(INDEX).items()}
    require_one_length({"X": X, **keys})
    cells = _Cells.of(keys, len(X))
    factors = cells.factors
    require_two_dimensions("tapply", factors)
    numbers = cell_numbers(factors)[cells.firsts].tolist()
    results = dict(zip(numbers, cells.applied(context, FUN, X, dots), strict=True))
    shape = [len(factor.keys) for factor in factors]
    if not simplify or not all(map(_is_single, results.values())):
        if len(factors) > 1:
            raise NbregError("With two grouping variables, `FUN` must give one value per group.")
        return RList([results.get(cell) for cell in range(shape[0])], factors[0].levels)
    entries = list(results.values())
    places = np.full(np.prod(shape), -1 if default is None else len(entries))
    places[list(results)] = np.arange(len(entries))
    if default is not None:
        entries.append(Vector(np.array([default])))
    values = pick(concatenated(entries), places)
    note_class_kept("tapply", values)
    if len(factors) == 1:
        return named(values, factors[0].levels)
    cross = values.holding(values.data.reshape(shape, order="F"))
    titles = as_list(INDEX).names or ["", ""]
    return laid_out(cross, [factor.levels for factor in factors], titles, is_table=False)


@function("ave")
def ave(context: Context, x: Value, *groups: Value, FUN: Callback | None = None) -> Value:
    """Rows whose group is missing keep their values."""
    keys = {f"group {at + 1}": paired(x, key)[1] for at, key in enumerate(groups)}
    require_one_length({"x": x, **keys})
    apply = FUN or Callback(Builtin("mean"), context.env)
    cells = _Cells.of(keys, len(x))
    parts = [as_atomic(result) for result in cells.applied(context, apply, x, ())]
    values = concatenated([scattered(parts, cells.grouping.rows, "FUN"), x])
    sources = len(cells.rows) + np.arange(len(x))
    sources[cells.rows] = np.arange(len(cells.rows))
    return shaped_like(values.take(sources), x)


def _aggregated_columns(name: str, results: list[Value]) -> dict[str, Value]:
    """A function with several results gives a column for each, as R prints them."""
    sizes = {result.size for result in results}
    if len(sizes) != 1 or 0 in sizes:
        raise NbregError("`FUN` must give the same number of values for every group.")
    (size,) = sizes
    values = concatenated(results)
    if size == 1:
        return {name: values}
    parts = names_of(results[0]) or [str(at + 1) for at in range(size)]
    r_gives(
        f"`{name}` as one column that holds a matrix, and prints the same. Here it is {size}"
        f" columns, from `{name}.{parts[0]}` on."
    )
    return {f"{name}.{part}": values.take(slice(at, None, size)) for at, part in enumerate(parts)}


def _aggregate(
    context: Context,
    columns: dict[str, Value],
    keys: dict[str, Value],
    apply: Callback,
    dots: tuple[Promise, ...],
) -> RFrame:
    cells = _Cells.of(keys, require_one_length(columns | keys), with_nan=False)
    if not len(cells.rows):
        raise NbregError("There are no complete rows to aggregate.")
    result = {name: pick(key, cells.firsts) for name, key in keys.items()}
    for name, column in columns.items():
        results = [as_atomic(each) for each in cells.applied(context, apply, column, dots)]
        own = f"{name}.1" if name in keys else name
        result |= _aggregated_columns(own, results)
    return RFrame.of(result)


@method("aggregate", "formula", lacks=["simplify", "drop"])
def aggregate_formula(
    context: Context,
    x: RFormula,
    data: RFrame | None = None,
    FUN: Callback | None = None,
    *dots: Promise,
    subset: Promise | None = None,
    na_action: Promise | None = None,
) -> RFrame:
    if FUN is None:
        raise NbregError("`aggregate` needs a function, as in `aggregate(y ~ g, d, mean)`.")
    found = variables_of(context, x, data, subset)
    action = "na.omit" if na_action is None else na_action.text.strip("\"'").removeprefix("stats::")
    if one_of("na.action", action, ["na.omit", "na.exclude", "na.pass", "NULL"]) in (
        "na.omit",
        "na.exclude",
    ):
        found = found.complete()
    return _aggregate(context, found.left, found.right, FUN, dots)


@function("aggregate", lacks=["simplify", "drop", "nfrequency", "ndeltat", "ts.eps"])
def aggregate(context: Context, x: object, by: object, FUN: Callback, *dots: Promise) -> Any:
    if isinstance(by, RFormula):  # as a pipe has it
        return context.call("aggregate", by, x, FUN.function, *dots)
    if not isinstance(by, RList | RFrame):
        raise NbregError("`by` must be a list, as in `by = list(d$female)`.")
    if isinstance(x, Vector | Factor) and x.data.ndim == 1:
        x = RFrame.of({"x": x}, x.index)
    frame = context.call("as.data.frame", x)
    return _aggregate(context, dict(frame.items()), _keys(by), FUN, dots)


@function("by", lacks=["simplify"])
def by(context: Context, data: object, INDICES: Promise, FUN: Callback, *dots: Promise) -> Any:
    """A result for each level, which prints under its name. Single values make a vector."""
    whole = data if isinstance(data, RFrame) else as_atomic(data)
    keys = _keys(INDICES.value)
    if len(keys) != 1:
        raise NbregError("nbreg's `by` takes one grouping variable. For more, use `aggregate`.")
    require_one_length({"data": Vector(np.empty(len(whole))), **keys})
    cells = _Cells.of(keys, len(whole))
    results = cells.applied(context, FUN, whole, dots)
    title = next(iter(keys)) if isinstance(INDICES.value, RList | RFrame) else INDICES.text
    (groups,) = cells.factors
    places = np.full(len(groups.keys), -1)
    places[groups.codes[cells.firsts]] = np.arange(len(results))
    attributes = {"class": ("by",), "dimension_names": (title,)}
    if results and all(map(_is_single, results)):
        entries = named(pick(concatenated(results), places), groups.levels)
        return replace(entries, attributes=attributes)
    return RList([results[at] if at >= 0 else None for at in places], groups.levels, attributes)


@method("print", "by", invisible=True)
def print_by(context: Context, x: RList | Vector | Factor) -> None:
    parts = as_list(x)
    for level, result in zip(parts.names or [], parts.items, strict=True):
        context.write(f"{x.attributes['dimension_names'][0]}: {level}\n")
        context.show(result)


@function("transform")
def transform(context: Context, _data: RFrame, /, *dots: Promise) -> RFrame:
    """Every expression sees the columns as they were before."""
    result = without_tibble(_data)
    for each in dots:
        if each.name is None:
            raise NbregError(f"Name the new column, as in `z = {each.text}`.", each.place)
        value = context.evaluate(each.node, context.within(_data, each.env))
        value = context.session.library.as_r(value)
        result = result.with_column(each.name, None if value is None else as_atomic(value))
    return result
