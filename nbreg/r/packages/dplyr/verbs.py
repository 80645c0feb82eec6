"""Verbs that choose, add or summarise columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import NULL, Call, Name
from nbreg.r.base.combining import list_of
from nbreg.r.base.grouping import stacked
from nbreg.r.base.libraries import word_of
from nbreg.r.packages.dplyr.grouped import (
    EACH_ROW,
    Grouped,
    as_tibble,
    column_name,
    group_names,
    grouping_of,
    in_one_column,
    rows_of,
    with_columns_named,
    with_groups,
    without_row_names,
)
from nbreg.r.packages.dplyr.helpers import as_function
from nbreg.r.packages.dplyr.selection import selected
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import RFormula, RList, class_of
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words, stripped


def _mutated(groups: Grouped, dots: Sequence[Promise]) -> tuple[RFrame, list[str]]:
    """The new frame, and the columns that were set. Each expression sees those before it."""
    frame = groups.frame
    made: list[str] = []
    for given in dots:
        columns = groups.holding(frame).per_row(given)
        if not columns and given.name:
            frame = frame.with_column(given.name, None)
        for name, value in columns.items():
            frame = frame.with_column(name, value)
        made += columns
    return frame, [name for name in dict.fromkeys(made) if name in frame]


def _unkept(data: RFrame, dots: Sequence[Promise], keep: str) -> set[str]:
    """The columns that `.keep` drops, unless they are keys or were just set."""
    if keep in ("all", "none"):
        return set(data.names if keep == "none" else ())
    for given in dots:
        calls = {node.function for node in given.node.walk() if isinstance(node, Call)}
        if ".data" in given.node.names or {"across", "dplyr::across", "get"} & calls:
            raise NbregError(
                f'With `.keep = "{keep}"`, write each column by its name, or `select` afterwards.',
                given.place,
            )
    used = {name for given in dots for name in given.node.names}
    return used if keep == "unused" else set(data.names) - used


@function("mutate")
def mutate(
    context: Context,
    data: RFrame,
    /,
    *dots: Promise,
    _by: Promise | None = None,
    _keep: Literal["all", "used", "unused", "none"] = "all",
    _before: Promise | None = None,
    _after: Promise | None = None,
) -> RFrame:
    groups = Grouped.of(context, data, _by)
    frame, made = _mutated(groups, dots)
    if _before or _after:
        frame = _moved(context, frame, [name for name in made if name not in data], _before, _after)
    dropped = _unkept(data, dots, _keep) - {*groups.keys, *made}
    return frame.select(name for name in frame.names if name not in dropped) if dropped else frame


@function("transmute", lacks=[".by", ".keep", ".before", ".after"])
def transmute(context: Context, data: RFrame, /, *dots: Promise) -> RFrame:
    frame, made = _mutated(Grouped.of(context, data), dots)
    return frame.select([*(key for key in group_names(data) if key not in made), *made])


def _renamed(frame: RFrame, new_names: dict[str, str]) -> RFrame:
    names = [new_names.get(name, name) for name in frame.names]
    if len(set(names)) < len(names):
        raise NbregError("Two columns would have the same name. Give each its own.")
    return with_columns_named(frame, names)


@function("select")
def select(context: Context, data: RFrame, /, *dots: Promise) -> RFrame:
    """The columns that define the groups stay."""
    chosen = selected(context, data, dots)
    kept = [key for key in group_names(data) if key not in chosen]
    return _renamed(data.select([*kept, *chosen]), chosen)


@function("rename")
def rename(context: Context, data: RFrame, /, *dots: Promise) -> RFrame:
    if not all(each.name for each in dots):
        raise NbregError("Write each change as `new = old`.")
    return _renamed(data, selected(context, data, dots))


@function("rename_with")
def rename_with(
    context: Context, data: RFrame, /, _fn: object, _cols: Promise | None = None, *dots: Promise
) -> RFrame:
    old = data.names if _cols is None else list(selected(context, data, [_cols.renamed(None)]))
    new = as_words(as_atomic(as_function(context, _fn)(text(old), *dots))).tolist()
    if len(new) != len(old):
        raise NbregError("The function must give one new name for each old one.")
    return _renamed(data, dict(zip(old, new, strict=True)))


def _moved(
    context: Context,
    data: RFrame,
    names: Collection[str],
    before: Promise | None,
    after: Promise | None,
) -> RFrame:
    """To the front, unless `before` or `after` names a place."""
    if before and after:
        raise NbregError("Give `.before` or `.after`, and not both.")
    cut = 0
    if given := before or after:
        places = [data.names.index(name) for name in selected(context, data, [given.renamed(None)])]
        cut = min(places) if before else max(places) + 1
    first, last = (
        [name for name in part if name not in names]
        for part in (data.names[:cut], data.names[cut:])
    )
    return data.select([*first, *names, *last])


@function("relocate")
def relocate(
    context: Context,
    data: RFrame,
    /,
    *dots: Promise,
    _before: Promise | None = None,
    _after: Promise | None = None,
) -> RFrame:
    moved = selected(context, data, dots)
    return _renamed(_moved(context, data, moved, _before, _after), moved)


@function("add_column", lacks=[".name_repair"])
def add_column(
    context: Context,
    data: RFrame,
    /,
    *dots: Promise,
    _before: Promise | None = None,
    _after: Promise | None = None,
) -> RFrame:
    """Unlike `mutate`, it doesn't see the frame's columns."""
    added = tibble(context, *dots)
    for name, column in added.items():
        if name in data:
            raise NbregError(f"There is a column `{name}` already. To change it, use `mutate`.")
        data = data.with_column(name, stripped(column))
    return _moved(context, data, added.names, _before, _after) if _before or _after else data


@function("pull")
def pull(context: Context, data: RFrame, /, var: Promise | None = None) -> Value:
    names = data.names[-1:] if var is None else list(selected(context, data, [var.renamed(None)]))
    if len(names) != 1:
        raise NbregError("`pull` takes one column. Give its name.")
    return data.column(names[0])


def keyed(context: Context, data: RFrame, dots: Sequence[Promise]) -> tuple[RFrame, list[str]]:
    """The frame with a column for each key that is an expression, and the names of all keys."""
    for given in dots:
        if isinstance(given.node, Name) and not given.name and given.node.name not in data:
            raise data.no_column(given.node.name)
    return _mutated(Grouped.of(context, with_groups(data, ())), dots)


@function("group_by", lacks=[".drop"])
def group_by(context: Context, data: RFrame, /, *dots: Promise, _add: bool = False) -> RFrame:
    frame, keys = keyed(context, data, dots)
    earlier = group_names(data) if _add else ()
    return with_groups(without_row_names(frame), dict.fromkeys([*earlier, *keys]))


@function("rowwise")
def rowwise(data: RFrame) -> RFrame:
    return with_groups(as_tibble(data), [*group_names(data), EACH_ROW])


@function("ungroup")
def ungroup(x: RFrame) -> RFrame:
    return with_groups(x, ())


def _summaries(groups: Grouped, columns: dict[str, list[Value]]) -> RFrame:
    """A group whose results have several values gets several rows."""
    sizes, result = stacked(columns, len(groups.members))
    if not groups.keys:
        return RFrame.of(result)
    if not groups.grouping.size:
        sizes = sizes[:0]
        result = {name: value.take(slice(0)) for name, value in result.items()}
    frame = rows_of(groups.key_columns(), np.repeat(np.arange(len(sizes)), sizes))
    for name, value in result.items():
        frame = frame.with_column(name, value)
    return frame.with_attributes(attrs=None)


@function("summarise", "summarize", "reframe")
def summarise(
    context: Context,
    data: RFrame,
    /,
    *dots: Promise,
    _by: Promise | None = None,
    _groups: Literal["drop_last", "drop", "keep"] | None = None,
) -> RFrame:
    groups = Grouped.of(context, data, _by)
    columns: dict[str, list[Value]] = {}
    for given in dots:
        columns |= groups.results(given, earlier=columns)
    keys = grouping_of(data) if context.name != "reframe" else ()
    remaining = {"drop_last": keys[:-1], "drop": (), "keep": keys}
    result = _summaries(groups, columns)
    result = as_tibble(result) if "tbl_df" in class_of(data) else result
    return with_groups(result, remaining[_groups or "drop_last"])


@function("count", lacks=[".drop"])
def count_rows(
    context: Context,
    x: RFrame,
    /,
    *dots: Promise,
    wt: Promise | None = None,
    sort: bool = False,
    name: str = "n",
) -> RFrame:
    if EACH_ROW in grouping_of(x):
        raise NbregError(f"The frame is `rowwise`. Put `ungroup()` before `{context.name}`.")
    frame, keys = keyed(context, x, dots)
    earlier = group_names(x)
    groups = Grouped.of(context, with_groups(frame, dict.fromkeys([*earlier, *keys])))
    totals = groups.grouping.counts
    if wt is not None and wt.node != NULL:
        weights = np.nan_to_num(groups.one_per_row(wt).data)
        totals = np.bincount(groups.grouping.codes, weights, minlength=len(totals))
    while name in groups.keys:
        name += "n"
    result = groups.key_columns() if groups.keys else RFrame.of({})
    result = result.with_attributes(attrs=None).with_column(name, Vector(totals))
    if sort:
        result = rows_of(result, np.argsort(-totals, kind="stable"))
    return with_groups(result, earlier if context.name == "count" else earlier[:-1])


@function("tally")
def tally(
    context: Context, x: RFrame, wt: Promise | None = None, sort: bool = False, name: str = "n"
) -> RFrame:
    return count_rows(context, x, wt=wt, sort=sort, name=name)


@function("tibble", "data_frame", lacks=[".rows", ".name_repair"])
def tibble(context: Context, *dots: Promise) -> RFrame:
    """Each column can use those before it."""
    columns: dict[str, Value] = {}
    for given in dots:
        value = context.evaluate(given.node, Environment(given.env, dict(columns)))
        value = context.session.library.as_r(value)
        if isinstance(value, RFrame):
            columns |= dict(value.items())
        else:
            columns[column_name(given)] = as_atomic(value)
    return as_tibble(RFrame.of(columns))


@function("tribble")
def tribble(*cells: object) -> RFrame:
    """The names of the columns as `~a, ~b`, and then the values row by row."""
    headings = (each.node.children[-1] for each in cells if isinstance(each, RFormula))
    names = [word_of(node) or node.text for node in headings]
    values = [as_atomic(each) for each in cells[len(names) :]]
    if not names or len(values) % len(names) or any(each.size != 1 for each in values):
        raise NbregError("Name the columns as `~a, ~b`, and then give whole rows of single values.")
    columns = {name: in_one_column(name, values[at :: len(names)]) for at, name in enumerate(names)}
    return as_tibble(RFrame.of(columns))


@function("bind_cols", lacks=[".name_repair"])
def bind_columns(context: Context, *dots: Promise) -> RFrame:
    """A name that is missing, or that occurs twice, ends in its position: `x...1`."""
    given = (each.value if isinstance(each.value, RList) else list_of([each]) for each in dots)
    parts = [
        pair
        for each in given
        for pair in zip(each.names or [""] * len(each), each.items, strict=True)
    ]
    columns: list[tuple[str, Value]] = []
    for name, part in parts:
        if isinstance(part, Value) and part.data.ndim == 1:
            columns.append((name, part))
        elif part is not None:
            columns += as_frame(part).items()
    if len({len(value) for _, value in columns} - {1}) > 1:
        raise NbregError("The parts have different numbers of rows. To match rows, use a join.")
    uses = Counter(name for name, _ in columns)
    frame = RFrame.of(
        {
            name if name and uses[name] == 1 else f"{name}...{at}": value
            for at, (name, value) in enumerate(columns, start=1)
        }
    )
    first = parts[0][1] if parts else None
    if not isinstance(first, RFrame):
        return as_tibble(frame)
    labelled = (part for _, part in parts if isinstance(part, RFrame) and part.has_row_names)
    if "tbl_df" not in class_of(first):
        frame = frame.with_index(next((p for p in labelled if len(p) == len(frame)), frame).index)
    frame = frame.with_attributes(**{"class": first.attributes.get("class")})
    return with_groups(frame, grouping_of(first))


@function("as_tibble", "as.tibble", "as_data_frame")
def to_tibble(context: Context, x: object, *, rownames: str | None = None) -> RFrame:
    is_table = "table" in class_of(x)
    options = {"responseName": "n", "stringsAsFactors": False} if is_table else {}
    frame = as_frame(context.call("as.data.frame", x, **options))
    if not is_table and isinstance(x, Value) and x.data.ndim == 1:
        frame = frame.renamed(["value"])
    if rownames is not None:
        frame = RFrame.of({rownames: context.call("rownames", frame)}).beside(frame)
    return as_tibble(with_groups(frame, ()))


@function("rownames_to_column")
def with_row_names(context: Context, _data: RFrame, var: str = "rowname") -> RFrame:
    names = RFrame.of({var: context.call("rownames", _data)}, attributes=_data.attributes)
    return names.beside(_data.renumbered())


@function("column_to_rownames")
def column_as_row_names(context: Context, _data: RFrame, var: str = "rowname") -> Any:
    rest = context.call("as.data.frame", _data.with_column(var, None))
    return context.call("rownames<-", rest, value=context.call("as.character", _data.column(var)))


@function("enframe")
def enframe(context: Context, x: Value, name: str | None = "name", value: str = "value") -> RFrame:
    names = context.call("names", x) or context.call("seq_along", x)
    return as_tibble(RFrame.of(({name: names} if name else {}) | {value: stripped(x)}))


@function("add_row", lacks=[".before", ".after"])
def add_row(context: Context, data: RFrame, /, *dots: Promise) -> Any:
    if grouping_of(data):
        raise NbregError("The frame is grouped. Put `ungroup()` before `add_row`.")
    rows = tibble(context, *dots)
    for name in set(rows.names) - set(data.names):
        raise data.no_column(name)
    return context.call("bind_rows", data, rows if dots else data.take(np.array([-1])).renumbered())


@function("set_colnames", "set_rownames")
def with_side_named(context: Context, x: object, value: object) -> Any:
    """magrittr's."""
    return context.call(f"{context.name.removeprefix('set_')}<-", x, value=value)


@method("[", "tbl_df")
def subscript(context: Context, x: RFrame, /, *dots: Promise, drop: bool = False) -> Any:
    """One column of a tibble is still a tibble."""
    options = {"drop": drop} if len(dots) > 1 else {}
    return context.default("[", x, *dots, **options)


refuse("case_match", advice="Use `recode` or `case_when`.")
