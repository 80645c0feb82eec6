"""Tables of counts, with their shares and margins."""

from __future__ import annotations

import itertools
import math
from typing import Any, Literal, TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Name
from nbreg.r.base.arrays import axes_of, cells_of, laid_out, sides_of, titles_of
from nbreg.r.base.printing import Style, grid, spelled
from nbreg.r.stats.variables import require_one_length, variables_of
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList, class_of
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import (
    NAN,
    as_groups,
    require_length,
    shaped_like,
    stripped,
    with_nan_level,
)

UseNA: TypeAlias = Literal["no", "ifany", "always"]
_MISSING_LEVEL = "<NA>"


def as_table(cells: np.ndarray, levels: list[list[str]], titles: list[str] | None = None) -> Vector:
    table: Vector = laid_out(Vector(cells), levels, titles or [""] * len(levels), is_table=True)
    return table


def levels_of(table: Value) -> list[list[str]]:
    """The labels along each dimension. Where there are none, R's are letters."""
    return [
        list(labels or (chr(ord("A") + at % 26) for at in range(size)))
        for labels, size in zip(sides_of(table), cells_of(table).shape, strict=True)
    ]


def cell_numbers(factors: list[Factor]) -> np.ndarray:
    """Each row's cell in R's order, the first factor varying fastest; -1 if one is missing."""
    cells = np.zeros(len(factors[0]), dtype=np.int64)
    require_length(math.prod(len(factor.keys) for factor in factors))
    for factor in reversed(factors):
        cells = cells * len(factor.keys) + factor.codes
    return np.where(np.any([factor.missing() for factor in factors], axis=0), -1, cells)


def require_two_dimensions(name: str, factors: list[Factor]) -> None:
    if len(factors) > 2:
        raise NbregError(
            f"nbreg's `{name}` takes one or two grouping variables, and there are {len(factors)}."
            " For more, use `aggregate` or `count`."
        )


def _counted_levels(value: Value, use: UseNA) -> Factor:
    factor = as_groups(value) if use == "no" else with_nan_level(as_groups(value), value)
    if use == "no" or (use == "ifany" and not factor.missing().any()):
        return factor
    codes = np.where(factor.missing(), len(factor.keys), factor.codes)
    return Factor(codes, np.array([*factor.levels, _MISSING_LEVEL], dtype=object))


def tabulated(
    values: list[Value], titles: list[str], use: UseNA = "no", weights: np.ndarray | None = None
) -> Vector:
    factors = [_counted_levels(value, use) for value in values]
    cells = cell_numbers(factors)
    shape = [len(factor.keys) for factor in factors]
    kept = cells >= 0
    totals = np.bincount(
        cells[kept].astype(np.intp),
        None if weights is None else weights[kept],
        minlength=int(np.prod(shape)),
    )
    return as_table(totals.reshape(shape, order="F"), [each.levels for each in factors], titles)


@function("table", lacks=["deparse.level"])
def table(
    context: Context,
    *dots: Promise,
    exclude: Promise | None = None,
    useNA: UseNA = "no",
    dnn: list[str] | None = None,
) -> Vector:
    if exclude is not None and exclude.value is not None:
        raise NbregError("nbreg's `table` takes only `exclude = NULL`. Subset the values first.")
    things = [context.session.library.as_r(each.value) for each in dots]
    titles = [each.name or (each.node.name if isinstance(each.node, Name) else "") for each in dots]
    labels = [f"{each.text}{' ' * at}" for at, each in enumerate(dots)]
    if len(things) == 1 and isinstance(things[0], RFrame | RList):
        columns = as_list(things[0])
        things = columns.items
        titles = columns.names or [""] * len(things)
        labels = [title or str(at) for at, title in enumerate(titles, start=1)]
    if any(thing is None for thing in things):
        raise NbregError("A variable given to `table` is NULL. Check the spelling of its name.")
    values = [as_atomic(thing) for thing in things]
    values = [stripped(paired(values[0], value)[1]) for value in values]
    require_one_length(dict(zip(labels, values, strict=True)))
    use = "ifany" if exclude is not None and useNA == "no" else useNA
    return tabulated(values, dnn or titles, use)


@function("xtabs")
def cross_tabulate(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    subset: Promise | None = None,
    *,
    na_rm: bool = False,
    addNA: bool = False,
) -> Vector:
    found = variables_of(context, formula, data, subset)
    if len(found.left) > 1:
        raise NbregError("nbreg's `xtabs` sums one variable at a time.")
    weights = next(map(numbers, found.left.values()), None)
    if weights is not None and na_rm:
        weights = np.where(np.isnan(weights), 0, weights)
    use: UseNA = "ifany" if addNA else "no"
    return tabulated(list(found.right.values()), list(found.right), use, weights)


@function("as.table")
def to_table(x: Vector) -> Vector:
    return as_table(cells_of(x), levels_of(x), titles_of(x))


def _totals(x: Vector, kept: list[int]) -> np.ndarray:
    """Over the other dimensions, each of which is left with one place."""
    cells = cells_of(x)
    others = tuple(axis for axis in range(cells.ndim) if axis not in kept)
    return np.asarray(cells.sum(axis=others, keepdims=True))


@function("prop.table", "proportions")
def proportions(x: Vector, margin: Value | None = None) -> Vector:
    cells = cells_of(x)
    totals = _totals(x, [] if margin is None else axes_of(x, margin))
    with np.errstate(all="ignore"):
        shares = np.where((totals == 0) & (cells == 0), NAN, cells / totals)
    return shaped_like(Vector(shares), x)


@function("margin.table", "marginSums")
def margin_sums(x: Vector, margin: Value | None = None) -> Any:
    kept = [] if margin is None else axes_of(x, margin)
    totals = np.moveaxis(_totals(x, kept), kept, range(len(kept)))
    if not kept:
        return totals.ravel()
    levels, titles = levels_of(x), titles_of(x)
    cells = totals.reshape(totals.shape[: len(kept)])
    return as_table(cells, [levels[at] for at in kept], [titles[at] for at in kept])


@function("addmargins")
def add_margins(A: Vector, margin: Value | None = None) -> Vector:
    cells = cells_of(A).astype(float)
    levels = levels_of(A)
    for axis in range(cells.ndim) if margin is None else axes_of(A, margin):
        cells = np.concatenate([cells, cells.sum(axis=axis, keepdims=True)], axis=axis)
        levels[axis].append("Sum")
    return as_table(cells, levels, titles_of(A))


@function(
    "ftable", lacks=["row.vars", "col.vars", "exclude", "data", "formula", "subset", "na.action"]
)
def flat_table(context: Context, *dots: Promise) -> Vector:
    """The last dimension runs across, and all the others down."""
    is_table = len(dots) == 1 and "table" in class_of(dots[0].value)
    x = dots[0].value if is_table else context.call("table", *dots)
    *down, across = levels_of(x)
    cells = cells_of(x).reshape(-1, len(across))
    layout = {"class": ("ftable",), "levels": [*down, across], "titles": titles_of(x)}
    return Vector(cells, attributes=layout)


@method("print", "ftable")
def print_flat_table(context: Context, x: Vector) -> str:
    style = context.state(Style)
    *down, across = x.attributes["levels"]
    *titles, last = x.attributes["titles"]
    rows = list(itertools.product(*down))
    stubs = [""] * (len(rows) + 2)
    for axis, title in enumerate(titles, 1):
        labels = [row[axis - 1] for row in rows]
        repeats = (
            row[:axis] == above[:axis] for row, above in zip(rows, [(), *rows], strict=False)
        )
        words = [
            "",
            title,
            *("" if again else each for each, again in zip(labels, repeats, strict=True)),
        ]
        width = max(map(len, words))
        stubs = [f"{stub}{word:{width}} " for stub, word in zip(stubs, words, strict=True)]
    stubs[0] += last
    numbers = np.reshape(spelled(stripped(x), style), x.shape, order="F")
    columns = [[level, "", *column] for level, column in zip(across, numbers.T, strict=True)]
    return "\n".join(grid(stubs, columns, style.width))


@method("as.data.frame", "table")
def table_as_frame(
    x: Vector, *, responseName: str = "Freq", stringsAsFactors: bool = True
) -> RFrame:
    """A row for each cell."""
    places = np.unravel_index(np.arange(x.size), cells_of(x).shape, order="F")
    columns: dict[str, Value] = {}
    for at, (title, levels) in enumerate(zip(titles_of(x), levels_of(x), strict=True)):
        column = Factor(places[at], np.array(levels, dtype=object))
        if _MISSING_LEVEL in levels:
            column = column.with_levels([level for level in levels if level != _MISSING_LEVEL])
        columns[title or f"Var{at + 1}"] = column if stringsAsFactors else text(column.labels())
    return RFrame.of({**columns, responseName: stripped(x)})


@method("as.data.frame", "ftable")
def flat_table_as_frame(x: Vector) -> RFrame:
    levels = x.attributes["levels"]
    cells = x.values.reshape(list(map(len, levels)))
    return table_as_frame(as_table(cells, levels, x.attributes["titles"]))
