"""One function, called on each entry of its inputs. Single numbers stay scalars, as in a loop."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, repeat
from typing import Any

import numpy as np

from nbreg.runtime.calls import call
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_list, named
from nbreg.runtime.environment import UNWRITTEN, Promise
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import SCALARS, boxed, scalars_of, unboxed
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of


@dataclass
class Items:
    """As a list, but for its scalars."""

    items: list[Any]
    names: list[str] | None = None

    @classmethod
    def of(cls, thing: object) -> Items:
        if type(thing) is Vector and (scalars := scalars_of(thing)) is not None:
            return cls(list(scalars), names_of(thing) if thing.values.ndim == 1 else None)
        entries = as_list(thing)
        return cls(entries.items, entries.names)

    def __len__(self) -> int:
        return len(self.items)

    def as_list(self) -> RList:
        return RList(list(map(boxed, self.items)), self.names)

    def as_vector(self) -> Vector | None:
        """If they are all scalars of one type."""
        kinds = set(map(type, self.items))
        if len(kinds) != 1 or not kinds <= SCALARS:
            return None
        vector = Vector(np.array(self.items), "logical" if bool in kinds else "number")
        return named(vector, self.names) if self.names and any(self.names) else vector


def rows_of(context: Context, inputs: Sequence[Items]) -> Iterable[tuple[Any, ...]]:
    """The inputs' first entries, then their second ones. Shorter inputs are recycled."""
    size = max(map(len, inputs), default=0) if all(inputs) else 0
    rows = zip(*(cycle(each.items) for each in inputs), strict=False)
    return context.progress(islice(rows, size), size)


def turns(
    context: Context,
    callback: Callback,
    inputs: Sequence[Items],
    names: Sequence[str | None],
    fixed: Sequence[Promise],
) -> Items:
    """The results. Each input goes to the argument that has its place in `names`."""
    function, env = callback.function, callback.env
    for each in fixed:
        each.known = unboxed(each.known)
    results = []
    for row in rows_of(context, inputs):
        arguments = map(Promise, names, repeat(UNWRITTEN), repeat(env), map(unboxed, row))
        results.append(call(function, [*arguments, *fixed], env))
    return Items(results)
