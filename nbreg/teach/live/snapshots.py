"""Putting a session's state back as it was, and moving values from one session to another."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Any

from nbreg.language.syntax import Node
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.values import Value

_SCRIPTS_OWN = ("nbreg.r.", "nbreg.runtime.", "nbreg.teach.live.session")


def _is_record(thing: object) -> bool:
    """A record of R's layers that is no data: a setting, a plot, a formula or a function."""
    is_own = is_dataclass(thing) and type(thing).__module__.startswith(_SCRIPTS_OWN)
    return is_own and hasattr(thing, "__dict__") and not isinstance(thing, Value | RFrame | Node)


def _changeable(thing: Any) -> Iterator[Any]:
    if isinstance(thing, list):
        for item in thing:
            yield from _changeable(item)
    elif _is_record(thing) and not thing.__dataclass_params__.frozen:
        yield thing
        yield from _changeable(list(vars(thing).values()))


def _fields(record: object) -> dict[str, Any]:
    held = vars(record).items()
    return {
        name: copy.copy(each) if type(each) in (list, dict, set) else each for name, each in held
    }


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and _is_same([*one.values()], [*other.values()])
    return one is other or (isinstance(one, str | float | int | set) and one == other)


@dataclass(frozen=True)
class Snapshot:
    """The fields of a state, and of the records in it, such as the plots of a device."""

    records: list[tuple[object, dict[str, Any]]]

    @classmethod
    def of(cls, state: object) -> Snapshot:
        return cls([(record, _fields(record)) for record in _changeable(state)])

    @property
    def is_current(self) -> bool:
        return all(_is_same(vars(record), fields) for record, fields in self.records)

    def outermost(self) -> Snapshot:
        return Snapshot(self.records[:1])

    def restore(self) -> None:
        """In place, since an earlier line's output is the plot that a later line adds to."""
        for record, fields in self.records:
            vars(record).update(fields)
            vars(record).update(_fields(record))


class Move:
    """Copies of values, in which formulas, functions and ggplots see another workspace."""

    def __init__(self, old: Environment, new: Environment) -> None:
        self._new = new
        self._moved: dict[int, tuple[object, Any]] = {id(old): (old, new)}

    def __call__(self, thing: Any) -> Any:
        if id(thing) in self._moved:
            return self._moved[id(thing)][1]
        if type(thing) in (list, tuple):
            return type(thing)(map(self, thing))
        if type(thing) is dict:
            return {name: self(each) for name, each in thing.items()}
        if not (_is_record(thing) or isinstance(thing, Environment | Promise)):
            return thing
        moved = copy.copy(thing)
        self._moved[id(thing)] = (thing, moved)
        if isinstance(moved, Promise):
            moved.env = self(thing.env)
        elif isinstance(moved, Environment):
            moved.parent = self(thing.parent)
            moved.session = self._new.session
            moved.variables = self(dict(thing.variables))
            moved.unshared = {}
            thing.unshared.clear()
        else:
            vars(moved).update(self(vars(thing)))
        return moved
