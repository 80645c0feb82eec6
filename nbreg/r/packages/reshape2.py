"""reshape2's `melt`, which data.table has too."""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.arrays import cells_of, sides_of, titles_of
from nbreg.r.base.file_columns import as_r_stores
from nbreg.r.packages.dplyr.grouped import in_one_column
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import class_of
from nbreg.runtime.spelling import plain_number
from nbreg.runtime.subscripts import column_names
from nbreg.runtime.values import Factor, Value, Vector, logical, text
from nbreg.runtime.vectors import as_words, is_factor, pick, require_length


def _without_gaps(long: RFrame, value_name: str, na_rm: bool) -> RFrame:
    return long.take(~long.column(value_name).missing()) if na_rm else long


def _is_data_table(data: RFrame) -> bool:
    return "data.table" in class_of(data)


def _roles(
    context: Context, data: RFrame, ids: Value | None, measures: Value | None
) -> tuple[list[str], list[str]]:
    """The columns that are repeated, and those that are stacked. Each is the rest by default."""
    kept = None if ids is None else column_names(data, ids)
    stacked = None if measures is None else column_names(data, measures)
    if kept is None and stacked is None:
        measured = ("number", "logical") if _is_data_table(data) else ("number", "date")
        kept = [name for name, each in data.items() if each.kind not in measured]
        context.note(f"Using {', '.join(kept) or 'no columns'} as id variables.")
    if kept is None:
        kept = [name for name in data.names if name not in (stacked or ())]
    stacked = stacked or [name for name in data.names if name not in kept]
    if not stacked:
        raise NbregError("No column is left to melt. Name some in `measure.vars`.")
    return kept, stacked


@function("melt", "melt.data.table")
def melt(
    context: Context,
    data: RFrame,
    id_vars: Value | None = None,
    measure_vars: Value | None = None,
    variable_name: str = "variable",
    *,
    na_rm: bool = False,
    value_name: str = "value",
) -> RFrame:
    kept, stacked = _roles(context, data, id_vars, measure_vars)
    if {variable_name, value_name} & set(kept) or variable_name == value_name:
        raise NbregError("Two columns would have one name. Set `variable.name` or `value.name`.")
    require_length(len(data) * len(stacked))
    places, rows = np.divmod(np.arange(len(stacked) * len(data)), len(data))
    parts = [data.column(name) for name in stacked]
    values = in_one_column(value_name, [text(as_words(p)) if is_factor(p) else p for p in parts])
    long = data.select(kept).take(rows).renumbered().with_attributes(attrs=None)
    long = long.with_column(variable_name, Factor(places, np.array(stacked, dtype=object)))
    long = _without_gaps(long.with_column(value_name, values), value_name, na_rm)
    return long.renumbered() if _is_data_table(data) else long.with_attributes(**{"class": None})


@method("melt", "list")
def melt_list(data: object, *dots: Promise) -> NoReturn:
    raise NbregError("nbreg melts a frame, a matrix or a table. For a list, use `bind_rows` first.")


def _side(labels: list[str] | None, places: np.ndarray) -> Value:
    """Labels that all spell numbers or truth values become those."""
    if labels is None:
        return Vector(places + 1)
    words = pick(text(None if each == "<NA>" else each for each in labels), places)
    if set(words.levels) <= {"TRUE", "FALSE"}:
        return logical(words.spread(each == "TRUE" for each in words.levels) == 1, words.missing())
    spelt = [plain_number(each) for each in words.levels]
    if None in spelt:
        return Factor(words.codes, words.keys)
    return as_r_stores(Vector(words.spread(np.array(spelt, dtype=float))))


@method("melt", "matrix", "table", "multiway")
def melt_cells(
    data: Value,
    varnames: list[str] | None = None,
    *,
    na_rm: bool = False,
    value_name: str = "value",
) -> RFrame:
    """A row for each cell."""
    sides = [None if side is None else list(map(str, side)) for side in sides_of(data)]
    places = np.indices(cells_of(data).shape).reshape(len(sides), -1, order="F")
    titles = varnames or [title or f"Var{at + 1}" for at, title in enumerate(titles_of(data))]
    if len({*titles, value_name}) != len(sides) + 1:
        raise NbregError("`varnames` needs a name of its own for each dimension.")
    columns = dict(zip(titles, map(_side, sides, places), strict=True))
    long = RFrame.of(columns | {value_name: data.holding(data.data.ravel(order="F"))})
    return _without_gaps(long, value_name, na_rm)


refuse("dcast", "acast", "reshape", advice="Use `pivot_longer` or `pivot_wider`.")
