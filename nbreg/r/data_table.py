"""data.table's `d[i, j, by]`, with `:=`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.language.syntax import Call, Chain, Group, Index, Name, Node, Number, Prefix, String
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic, as_frame, as_list, from_python
from nbreg.r.dplyr.helpers import chosen_from, shifted
from nbreg.r.environment import Environment, Promise
from nbreg.r.grouping import Grouping, scattered, sort_codes, sorted_rows
from nbreg.r.library import function, method
from nbreg.r.masks import Mask
from nbreg.r.values import Factor, RFrame, RList, Value, Vector
from nbreg.r.vectors import as_words, concatenated, pick

_CLASS = {"class": ("data.table", "data.frame")}


def _table(frame: RFrame) -> RFrame:
    return frame.renumbered().with_attributes(**_CLASS)


@function("as.data.table", "copy")
def as_data_table(context: Context, x: object) -> RFrame:
    return _table(as_frame(context.call("as.data.frame", x)))


@function("data.table")
def data_table(context: Context, *dots: Promise) -> RFrame:
    return _table(context.call("data.frame", *dots, **{"check.names": False}))


@function(".")
def named_list(*dots: Promise) -> RList:
    """A column keeps its name, and `.N` is called N."""

    def title(given: Promise) -> str:
        own = given.node.name if isinstance(given.node, Name) else ""
        return given.name or ("N" if own == ".N" else own)

    return RList([given.value for given in dots], [title(given) for given in dots])


def _rebind(node: Node, env: Environment, table: RFrame) -> None:
    """data.table changes a table in place: through a chain of `:=`, and a function's argument."""
    while isinstance(node, Index) and len(node.slots) > 1 and _is_assignment(node.slots[1]):
        node = node.owner
    if not isinstance(node, Name):
        return
    scopes = list(env.chain())
    home = next((scope for scope in scopes if node.name in scope.variables), scopes[-1])
    held = home.variables.get(node.name)
    if isinstance(held, Promise):
        _rebind(held.node, held.env, table)
    home.assign(node.name, table)


@function("setDT", invisible=True)
def set_table(x: Promise) -> RFrame:
    table = _table(as_frame(x.table))
    _rebind(x.node, x.env, table)
    return table


@function("setorder", "setkey", invisible=True)
def set_order(x: Promise, *columns: Node) -> RFrame:
    frame = as_frame(x.table)
    codes = []
    for node in columns:
        negated = isinstance(node, Prefix) and node.operator == "-"
        name = (node.children[0] if negated else node).text.strip('"`')
        codes.append(sort_codes(frame.column(name), descending=negated, missing_first=True))
    table = frame.take(sorted_rows(codes)).renumbered()
    _rebind(x.node, x.env, table)
    return table


@function("setnames", invisible=True)
def set_names(x: Promise, old: list[str], new: list[str] | None = None) -> RFrame:
    frame = as_frame(x.table)
    current, wanted = (frame.names, old) if new is None else (old, new)
    if len(current) != len(wanted):
        raise NbregError("Give one new name for each old one.")
    changes = dict(zip(frame.select(current).names, wanted, strict=True))
    table = frame.renamed(changes.get(name, name) for name in frame.names)
    _rebind(x.node, x.env, table)
    return table


@function("shift")
def shift(
    x: Value, n: int = 1, fill: Value | None = None, type: Literal["lag", "lead"] = "lag"
) -> Value:
    return shifted(x, n if type == "lag" else -n, fill)


def _is_assignment(node: Node | None) -> bool:
    return isinstance(node, Call) and node.function == ":="


def _is_literal(node: Node) -> bool:
    """Whether `j` just lists columns by position, or by names in quotes or in `..variable`."""
    match node:
        case Number() | String():
            return True
        case Name(name):
            return name.startswith("..")
        case Prefix("-" | "!") | Group() | Chain((":",)):
            return all(map(_is_literal, node.children))
        case Call("c", arguments):
            return all(_is_literal(each.value) and not each.name for each in arguments)
    return False


def _listed(node: Node) -> Node:
    """`list()` names its columns as `.()` does."""
    is_list = isinstance(node, Call) and node.function == "list"
    return Call(".", node.arguments, place=node.place) if is_list else node  # type: ignore[attr-defined]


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

    def evaluate(self, node: Node, env: Environment, rows: Any, keys: tuple[str, ...] = ()) -> Any:
        mask = Mask(env, self.frame, rows, keys)
        mask.assign(".N", from_python(mask.size))
        if ".SD" in node.text:
            mask.assign(".SD", _table(mask.part(self.measured or mask.measured)))
        if rows is not None:  # within a group, each key is a single value
            mask.variables |= {key: pick(self.frame.column(key), rows[:1]) for key in keys}
        return self.context.session.library.plain(self.context.evaluate(_listed(node), mask))

    def rows(self, i: Promise) -> np.ndarray:
        chosen = self.evaluate(i.node, i.env, None)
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
        return node.name if isinstance(node, Name) else self._title(node.children[0])

    def by_group(self, node: Node, env: Environment, groups: _Groups) -> list[dict[str, Value]]:
        stored = tuple(key for key in groups.stored if key in self.frame)
        title = "N" if node == Name(".N") else node.name if isinstance(node, Name) else ""
        return [
            _columns_of(self.evaluate(node, env, rows, stored), title)
            for rows in self.context.progress(groups.members, len(groups.members))
        ]


@dataclass
class _Groups:
    keys: RFrame  # a row for each group
    members: list[np.ndarray]  # rows of the whole table
    stored: list[str]  # the keys that are plain columns

    @classmethod
    def of(cls, query: _Query, by: Promise | None, rows: np.ndarray, sort: bool) -> _Groups:
        keys = {} if by is None else query.keys(by, rows)
        grouping = Grouping.of(list(keys.values()), len(rows), sort=False)
        firsts = RFrame.of({name: key.take(grouping.firsts) for name, key in keys.items()})
        members = [rows[own] for own in grouping.rows]
        if sort and keys:
            order = sorted_rows([sort_codes(key, missing_first=True) for _, key in firsts.items()])
            firsts = firsts.take(order)
            members = [members[at] for at in order]
        stored = [
            name
            for name, key in keys.items()
            if name in query.frame and _same(key, pick(query.frame.column(name), rows))
        ]
        return cls(firsts, members, stored)


def _same(first: Value, second: Value) -> bool:
    return first.kind == second.kind and np.array_equal(first.data, second.data, equal_nan=True)


def _summarised(query: _Query, j: Promise, groups: _Groups) -> RFrame:
    parts = [RFrame.of(columns) for columns in query.by_group(j.node, j.env, groups)]
    keys = groups.keys.take(np.repeat(np.arange(len(parts)), [len(part) for part in parts]))
    names = parts[0].names if parts else []
    stacked = {name: concatenated([part.column(name) for part in parts]) for name in names}
    return _table(keys.beside(RFrame.of(stacked)))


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


def _assigned(query: _Query, j: Promise, groups: _Groups, whole: bool) -> RFrame:
    """Rows that `i` leaves out keep their values, or are missing in a new column."""
    names, expression = _assignment(query, j)
    frame = query.frame
    if whole:
        result = query.evaluate(expression, j.env, None)
        if result is None:
            return frame.select(name for name in frame.names if name not in names)
        parts = [list(_columns_of(result).values())]
    else:
        parts = [list(each.values()) for each in query.by_group(expression, j.env, groups)]
    if any(len(part) not in (1, len(names)) for part in parts):
        raise NbregError(f"`:=` names {len(names)} columns. Give a value for each.")
    rows = np.concatenate([np.empty(0, dtype=np.intp), *groups.members])
    places = np.full(len(frame), -1)
    places[rows] = np.arange(len(rows))
    runs = [places[members] for members in groups.members]
    for at, name in enumerate(names):
        values = [part[at % len(part)] for part in parts]
        if whole and values[0].index is not None:
            frame = frame.with_column(name, values[0])
            continue
        fresh = pick(scattered(values, runs, name), places)
        old = frame.column(name) if name in frame and not whole else None
        frame = frame.with_column(
            name, chosen_from([fresh, old], np.where(places < 0, 1, 0), fresh)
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
    i, j, by = _given(i), _given(j), _given(by) or keyby
    rows = np.arange(len(query.frame)) if i is None else query.rows(i)
    if j is None:
        return query.frame if i is None else _table(query.frame.take(rows))
    if _is_literal(j.node) or not with_:
        return _table(query.frame.select(query.names(j.node, j.env)).take(rows))
    if _SDcols is not None:
        query.measured = query.names(_SDcols.node, _SDcols.env)
    groups = _Groups.of(query, by, rows, sort=keyby is not None)
    if _is_assignment(j.node):
        table = _assigned(query, j, groups, whole=i is None and by is None)
        _rebind(x.node, x.env, table)
        return context.invisible(table)
    if by is not None:
        return _summarised(query, j, groups)
    result = query.evaluate(j.node, j.env, None if i is None else rows)
    is_plain_list = isinstance(result, RList) and not result.attributes
    return _table(RFrame.of(_columns_of(result))) if is_plain_list else result
