"""Limits on lists and text, which can stand for far more than the memory that they take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Value


def require_characters(amount: float) -> None:
    limits.require_within(amount, limits.CHARACTERS, "characters", "Make less text at a time.")


def limited(words: Iterable[str]) -> list[str]:
    """The words, unless they pass the limit, in which case the rest are never made."""
    made = []
    characters = 0
    for word in words:
        characters += len(word)
        if characters > limits.CHARACTERS:
            require_characters(characters)
        made.append(word)
    return made


def joined(words: Sequence[str], joint: str = "") -> str:
    require_characters(sum(map(len, words)) + len(joint) * (len(words) - 1))
    return joint.join(words)


def require_entries(amount: float) -> None:
    remedy = "Keep the results in a vector or a frame."
    limits.require_within(amount, limits.LIST_ENTRIES, "entries in a list", remedy)


class _Extent(NamedTuple):
    depth: int
    entries: int
    values: int


def _extent(thing: object, room: int, known: dict[int, _Extent]) -> _Extent:
    """A list that is held many times counts each time, but is measured once."""
    items = thing.items if isinstance(thing, RList) else thing
    items = list(items.values()) if type(items) is dict else items
    assert isinstance(items, list | tuple)
    depth, entries, values = 1, len(items), 0
    for item in items if room else ():
        if isinstance(item, Value):
            values += item.size
        elif isinstance(item, RFrame):
            values += len(item) * len(item.names)
        elif type(item) in _LISTS:
            if id(item) not in known:
                known[id(item)] = _extent(item, room - 1, known)
            inner = known[id(item)]
            depth = max(depth, inner.depth + 1)
            entries += inner.entries
            values += inner.values
    if depth > room:
        raise NbregError(
            f"Too many lists are inside one another: the limit is {limits.LIST_DEPTH}."
            " To add an entry, write `x[[length(x) + 1]] <- value`."
        )
    return _Extent(depth, entries, values)


_LISTS = (RList, list, tuple, dict)


def require_walkable(thing: Any) -> None:
    """Call this before going through a list of R's or Python's, and all the lists inside it."""
    if type(thing) in _LISTS:
        extent = _extent(thing, limits.LIST_DEPTH, {})
        require_entries(extent.entries - len(thing))  # its own are in memory already
        limits.require_within(extent.values, limits.DENSE_CELLS, "values in a list", "Keep fewer.")
