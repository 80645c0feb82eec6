"""data.table's `d[i, j, by]`, with `:=`."""

from __future__ import annotations

import operator
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.language.programs import Empty
from nbreg.language.syntax import (
    NULL,
    Argument,
    Call,
    Chain,
    Group,
    Index,
    Name,
    Node,
    Number,
    Prefix,
    String,
)
from nbreg.r.base.frames import with_factors
from nbreg.r.base.grouping import Grouping, scattered, sort_codes, sorted_rows, stacked
from nbreg.r.packages.dplyr.grouped import with_groups
from nbreg.r.packages.dplyr.helpers import chosen_from, refuse_on_panel, shifted
from nbreg.r.packages.dplyr.masks import Mask, at_once
from nbreg.r.packages.dplyr.selection import selected
from nbreg.r.workspace import Workspace
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, as_list, from_python
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.session import is_in_place
from nbreg.runtime.values import Factor, Value, Vector, one_flag
from nbreg.runtime.vectors import (
    NA,
    TRUE,
    as_words,
    is_factor,
    is_integer,
    is_text,
    pick,
    same_entries,
)

_CLASS = {"class": ("data.table", "data.frame")}


def _table(frame: RFrame) -> RFrame:
    return with_groups(frame, ()).renumbered().with_attributes(**_CLASS)


@function("copy")
def copied(x: object) -> object:
    return x.with_attributes() if isinstance(x, RFrame) else x


@function("as.data.table")
def as_data_table(context: Context, x: object) -> RFrame:
    if "table" not in class_of(x):
        return _table(as_frame(context.call("as.data.frame", x)))
    frame = context.call("as.data.frame", x, responseName="N", stringsAsFactors=False)
    return _table(frame.renamed(re.sub(r"^Var(\d+)$", r"V\1", name) for name in frame.names))


@function("data.table", lacks=["keep.rownames", "key"])
def data_table(
    context: Context, *dots: Promise, check_names: bool = False, stringsAsFactors: bool = False
) -> RFrame:
    frame = context.call("data.frame", *dots, **{"check.names": check_names})
    return _table(with_factors(frame) if stringsAsFactors else frame)


def _own_name(node: Node) -> str:
    """A column keeps its name, and `.N` is called N."""
    return "N" if node == Name(".N") else node.name if isinstance(node, Name) else ""


@function(".")
def dot_list(*dots: Promise) -> RList:
    titles = [given.name or _own_name(given.node) for given in dots]
    return RList([given.value for given in dots], titles)


def _rebind(node: Node, env: Environment, table: RFrame) -> None:
    """data.table changes a table in place: through a chain of `:=`, and a function's argument."""
    while isinstance(node, Index) and len(node.slots) > 1 and is_in_place(node.slots[1]):
        node = node.owner
    if not isinstance(node, Name):
        return
    scopes = list(env.chain())
    home = next((scope for scope in scopes if node.name in scope.variables), scopes[-1])
    held = home.variables.get(node.name)
    if isinstance(held, Promise):
        _rebind(held.node, held.env, table)
    home.assign(node.name, table)


def _scopes(env: Environment) -> Iterator[Environment]:
    """Those that `env` sees, and those of the calls that have led to it."""
    seen = {}
    waiting = [env]
    while waiting:
        for scope in waiting.pop().chain():
            if id(scope) not in seen:
                seen[id(scope)] = scope
                waiting += [each.env for each in scope.variables.values() if type(each) is Promise]
                yield scope


def _holders(scope: Environment, old: RFrame) -> Iterator[tuple[str, Any]]:
    """The variables that may hold the table. Reading one of an earlier cell takes time."""
    for name in list(scope.names()):
        held = scope.variables.get(name)
        if isinstance(scope, Workspace) and name not in scope.variables:
            copy = scope.notebook.get(name)
            if isinstance(copy, dict | list | None) or getattr(copy, "shape", None) == old.shape:
                held = scope.variable(name)
        yield name, held.value if type(held) is Promise and held.is_evaluated else held


def _exchanged(held: Any, old: RFrame, new: RFrame) -> Any:
    if not isinstance(held, RList):
        return new if held is old else held
    items = [_exchanged(item, old, new) for item in held.items]
    return held if all(map(operator.is_, items, held.items)) else replace(held, items=items)


def _change_in_place(x: Promise, old: RFrame, new: RFrame) -> None:
    """Every name and list that holds the table sees the change. `copy` makes another table."""
    found = [(scope, *each) for scope in _scopes(x.env) for each in _holders(scope, old)]
    _rebind(x.node, x.env, new)
    for scope, name, held in found:
        changed = _exchanged(held, old, new)
        if changed is not held:
            scope.assign(name, changed)


@function("setDT", invisible=True)
def set_table(x: Promise) -> RFrame:
    table = as_frame(x.table)
    if "data.table" not in class_of(table):
        table = _table(table)
    _rebind(x.node, x.env, table)
    return table


def _sort_key(node: Node) -> tuple[Node, bool]:
    """What to sort by, and whether downwards: `-name` does that for text too."""
    if isinstance(node, Prefix) and node.operator == "-":
        return node.operand, True
    return node, False


@function("setorder", "setkey", invisible=True)
def set_order(context: Context, x: Promise, *columns: Node) -> RFrame:
    frame = as_frame(x.table)
    codes = [
        sort_codes(frame.column(key.text.strip('"`')), descending, missing_first=True)
        for key, descending in map(_sort_key, columns)
    ]
    table = frame.take(sorted_rows(codes)).renumbered()
    table = table.with_attributes(key=TRUE if context.name == "setkey" else None)
    _change_in_place(x, frame, table)
    return table


@function("setnames", invisible=True)
def set_names(x: Promise, old: list[str], new: list[str] | None = None) -> RFrame:
    frame = as_frame(x.table)
    current, wanted = (frame.names, old) if new is None else (old, new)
    if len(current) != len(wanted):
        raise NbregError("Give one new name for each old one.")
    changes = dict(zip(frame.select(current).names, wanted, strict=True))
    table = frame.renamed(changes.get(name, name) for name in frame.names)
    _change_in_place(x, frame, table)
    return table


@function("shift")
def shift(
    context: Context,
    x: Value,
    n: int = 1,
    fill: Value | None = None,
    type: Literal["lag", "lead"] = "lag",
) -> Value:
    refuse_on_panel(context)
    return shifted(x, n if type == "lag" else -n, fill)


def _is_literal(node: Node) -> bool:
    """Whether `j` just lists columns: by position, in quotes, as `a:b`, or in `..variable`."""
    match node:
        case Number() | String():
            return True
        case Name(name):
            return name.startswith("..")
        case Chain((":",), (Name(), Name())):
            return True
        case Prefix("-" | "!") | Group() | Chain((":",)):
            return all(map(_is_literal, node.children))
        case Call("c", arguments):
            return all(_is_literal(each.value) and not each.name for each in arguments)
    return False


def _listed(node: Node) -> Node:
    """`list()` names its columns as `.()` does."""
    if isinstance(node, Call) and node.function == "list":
        return Call(".", node.arguments, place=node.place)
    return node


def _columns_of(result: object, title: str = "") -> dict[str, Value]:
    parts = as_list(result) if isinstance(result, RList | RFrame) else RList([result], [title])
    names = parts.names or [""] * len(parts)
    return {
        name or f"V{at + 1}": as_atomic(item)
        for at, (name, item) in enumerate(zip(names, parts.items, strict=True))
    }


@dataclass
class _Query:
    context: Context
    frame: RFrame
    measured: list[str] | None = None  # the columns of `.SD`, where they are given
    computed_from: Container[str] = ()  # the names in `j`

    def evaluate(self, node: Node, env: Environment, rows: Any, keys: tuple[str, ...] = ()) -> Any:
        mask = Mask(env, self.frame, rows, keys)
        mask.assign(".N", from_python(mask.size))
        if ".SD" in node.text:
            mask.assign(".SD", _table(mask.part(self.measured or mask.measured)))
        if rows is not None:  # within a group, each key is a single value
            mask.variables |= {key: pick(self.frame.column(key), rows[:1]) for key in keys}
        return self.context.session.library.as_r(self.context.evaluate(_listed(node), mask))

    def _sorted(self, order: Call, env: Environment) -> np.ndarray:
        """In a table's brackets, `order` sorts text by code point."""
        options = {each.name: each.value for each in order.arguments if each.name}
        unknown = options.keys() - {"decreasing"}
        if unknown:
            raise NbregError(f"In a data table, nbreg's `order` has no `{unknown.pop()}`.")
        reverse = False
        if options:
            reverse = one_flag(self.evaluate(options["decreasing"], env, None), "decreasing")
        keys = (_sort_key(each.value) for each in order.arguments if not each.name)
        codes = [
            sort_codes(as_atomic(self.evaluate(key, env, None)), descending != reverse)
            for key, descending in keys
        ]
        return sorted_rows(codes)

    def rows(self, i: Promise) -> np.ndarray:
        if isinstance(i.node, Call) and i.node.function == "order":
            return self._sorted(i.node, i.env)
        # A lone name is a variable, where there is one, and not the column of that name.
        is_variable = isinstance(i.node, Name) and i.env.find_variable(i.node.name) is not MISSING
        chosen = i.value if is_variable else self.evaluate(i.node, i.env, None)
        if not isinstance(chosen, Vector):
            raise NbregError("`i` must be a condition or row numbers. To join, use `merge`.")
        if chosen.kind == "logical":
            return np.flatnonzero(np.broadcast_to(chosen.floats == 1, len(self.frame)))
        numbers = self.context.call("[", np.arange(len(self.frame)), chosen).floats
        return np.asarray(np.nan_to_num(numbers, nan=-1).astype(np.intp))

    def names(self, node: Node, env: Environment) -> list[str]:
        if isinstance(node, Prefix) and node.operator in "-!":
            dropped = self.names(node.operand, env)
            return [name for name in self.frame.names if name not in dropped]
        if set(node.names) & set(self.frame.names) and not isinstance(node, Name):
            return list(selected(self.context, self.frame, [Promise(None, node, env)]))
        if isinstance(node, Name):
            node = Name(node.name.removeprefix(".."), place=node.place)
        plain = self.frame.with_attributes(**{"class": None})
        return as_frame(self.context.call("[", plain, self.context.evaluate(node, env))).names

    def keys(self, by: Promise, rows: np.ndarray) -> dict[str, Value]:
        """Columns in quotes, or expressions. An expression is named after its variable."""
        node = _listed(by.node)
        if not (isinstance(node, Call) and node.function == "."):
            result = self.evaluate(node, by.env, rows)
            is_column = isinstance(node, Name) and node.name in self.frame
            if isinstance(result, Factor) and not is_column and len(result) != len(rows):
                names = [part.strip() for word in as_words(result) for part in word.split(",")]
                return dict(self.frame.select(names).take(rows).items())
            return {self._title(node): as_atomic(result)}
        return {
            each.name or self._title(each.value): as_atomic(self.evaluate(each.value, by.env, rows))
            for each in node.arguments
        }

    def _title(self, node: Node) -> str:
        if isinstance(node, Call):
            return node.function
        if not node.children:
            return node.text.strip("`")
        first = self._title(node.children[0])
        return node.text if first in self.computed_from else first

    def _at_once(self, node: Node, env: Environment, groups: _Groups) -> dict[str, list[Value]]:
        """Empty, unless every result is one that needs no call per group."""
        listed = _listed(node)
        is_list = isinstance(listed, Call) and listed.function == "."
        columns = {}
        for at, each in enumerate(listed.children if is_list else [Argument(None, node)]):
            assert isinstance(each, Argument)
            parts = at_once(each.value, env, groups.chosen, groups.grouping)
            if parts is None:
                return {}
            columns[each.name or _own_name(each.value) or f"V{at + 1}"] = parts
        return columns

    def by_group(self, node: Node, env: Environment, groups: _Groups) -> dict[str, list[Value]]:
        columns = {} if set(node.names) & set(groups.stored) else self._at_once(node, env, groups)
        if columns:
            return columns
        for rows in self.context.progress(groups.members, len(groups.members)):
            result = self.evaluate(node, env, rows, groups.stored)
            for name, value in _columns_of(result, _own_name(node)).items():
                columns.setdefault(name, []).append(value)
        return columns


@dataclass
class _Groups:
    rows: np.ndarray  # those that `i` has chosen
    chosen: RFrame
    keys: RFrame  # a row for each group
    grouping: Grouping
    stored: tuple[str, ...]  # the keys that are plain columns

    @classmethod
    def of(cls, query: _Query, by: Promise | None, rows: np.ndarray, sort: bool) -> _Groups:
        keys = {} if by is None or by.node == NULL else query.keys(by, rows)
        codes = [Vector(sort_codes(key, missing_first=True)) for key in keys.values()]
        grouping = Grouping.of(codes, len(rows), sort=sort)
        firsts = RFrame.of({name: key.take(grouping.firsts) for name, key in keys.items()})
        chosen = query.frame.take(rows)
        stored = (
            name
            for name, key in keys.items()
            if name in chosen and same_entries(key, chosen.column(name), 0)
        )
        return cls(rows, chosen, firsts, grouping, tuple(stored))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """Each group's rows in the whole table."""
        return [self.rows[own] for own in self.grouping.rows]


def _summarised(query: _Query, j: Promise, groups: _Groups) -> RFrame:
    sizes, columns = stacked(query.by_group(j.node, j.env, groups), groups.grouping.size)
    if not groups.keys.names:
        return _table(RFrame.of(columns))
    keys = groups.keys.take(np.repeat(np.arange(len(sizes)), sizes))
    return _table(keys.beside(RFrame.of(columns)))


def _assignment(query: _Query, j: Promise) -> tuple[list[str], Node]:
    """The columns to set and the expression for them, from `a := x` or `:=`(a = x, b = y)."""
    assert isinstance(j.node, Call)
    arguments = j.node.arguments
    if all(each.name for each in arguments):
        return [str(each.name) for each in arguments], Call(".", arguments)
    target, expression = (each.value for each in arguments)
    if isinstance(target, Name):
        return [target.name], expression
    return as_words(as_atomic(query.context.evaluate(target, j.env))).tolist(), expression


def _fitted_to(column: Value, fresh: Value) -> Value:
    """Filling some rows doesn't change a column's type."""
    if is_factor(column) and is_text(fresh):
        return as_factor(fresh)
    if is_integer(column) and isinstance(fresh, Vector) and (fresh.floats % 1 > 0).any():
        r_gives("whole numbers, since the column holds integers. Here it takes the fractions.")
    if column.kind == "logical" and fresh.kind == "number":
        r_gives("TRUE and FALSE, since the column is logical. Here it takes the numbers.")
    return fresh


def _assigned(query: _Query, j: Promise, groups: _Groups, whole: bool) -> RFrame:
    """Rows that `i` leaves out keep their values, or are missing in a new column."""
    names, expression = _assignment(query, j)
    frame = query.frame
    if whole:
        result = query.evaluate(expression, j.env, None)
        if result is None:
            return frame.select(name for name in frame.names if name not in names)
        columns = [[value] for value in _columns_of(result).values()]
    elif len(groups.rows):
        columns = list(query.by_group(expression, j.env, groups).values())
    else:
        columns = [[NA]]
    if len(columns) not in (1, len(names)):
        raise NbregError(f"`:=` names {len(names)} columns. Give a value for each.")
    places = np.full(len(frame), -1)
    places[groups.rows] = np.arange(len(groups.rows))
    for name, parts in zip(names, cycle(columns)):
        if whole and parts[0].index is not None:  # which lines up by its labels
            frame = frame.with_column(name, parts[0])
            continue
        fresh = pick(scattered(parts, groups.grouping.rows or [groups.rows], name), places)
        old = frame.column(name) if name in frame and not whole else None
        fresh = fresh if old is None else _fitted_to(old, fresh)
        frame = frame.with_column(
            name, chosen_from([old, fresh], np.where(places < 0, 0, 1), fresh)
        )
    return frame


def _given(slot: Promise | None) -> Promise | None:
    return None if slot is None or isinstance(slot.node, Empty) else slot


@method("[", "data.table")
def subscript(
    context: Context,
    x: Promise,
    i: Promise | None = None,
    j: Promise | None = None,
    by: Promise | None = None,
    keyby: Promise | None = None,
    with_: bool = True,
    _SDcols: Promise | None = None,
    drop: Promise | None = None,
) -> Any:
    slots = [slot for slot in (i, j, drop) if slot is not None]
    if any(slot.is_evaluated for slot in slots):  # from a function that is written for frames
        return context.default("[", x, *slots)
    query = _Query(context, as_frame(x.value))
    i = _given(i)
    j = _given(j)
    by = _given(by) or keyby
    rows = np.arange(len(query.frame)) if i is None else query.rows(i)
    if j is None:
        return query.frame if i is None else _table(query.frame.take(rows))
    if _is_literal(j.node) or not with_:
        return _table(query.frame.select(query.names(j.node, j.env)).take(rows))
    if _SDcols is not None:
        query.measured = query.names(_SDcols.node, _SDcols.env)
    query.computed_from = j.node.names
    groups = _Groups.of(query, by, rows, sort=keyby is not None)
    if is_in_place(j.node):
        table = _assigned(query, j, groups, whole=i is None and by is None)
        _change_in_place(x, query.frame, table)
        return context.invisible(table)
    if by is not None:
        return _summarised(query, j, groups)
    result = query.evaluate(j.node, j.env, None if i is None else rows)
    is_plain_list = isinstance(result, RList) and not result.attributes
    return _table(RFrame.of(_columns_of(result))) if is_plain_list else result


refuse(":=", advice="It works in a data table's brackets. First write `d <- as.data.table(d)`.")
