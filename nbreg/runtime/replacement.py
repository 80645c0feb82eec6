"""R's `[<-`, `[[<-` and `$<-`. Each gives a changed copy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, count, listing
from nbreg.language import limits
from nbreg.runtime.comparison import among_dates
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.frames import RFrame, empty_column
from nbreg.runtime.objects import RList
from nbreg.runtime.subscripts import Names, Slot, cell_positions, places_of, positions, single_place
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    as_words,
    concatenated,
    cycled,
    has_gaps,
    is_text,
    labels,
    names_of,
    pick,
    pruned,
    require_length,
    row_index,
    shaped_like,
    stripped,
)


def _like(result: Value, old: Value) -> Value:
    """Value labels outlast a replacement, though not arithmetic."""
    shaped = shaped_like(result, old)
    if "labels" in old.attributes and shaped.kind == old.kind:
        shaped.attributes = old.attributes
    return shaped


def _targets(chosen: Slot, size: int, names: Names) -> tuple[np.ndarray, list[str]]:
    """Positions that may lie past the end, and the names of any new entries."""
    if isinstance(chosen, Factor) and chosen.kind == "text":
        words = [str(word) for word in chosen.labels().ravel()]
        at = places_of(words, names)
        fresh = list(dict.fromkeys(np.array(words, dtype=object)[at < 0]))
        return np.where(at < 0, size + places_of(words, fresh), at), fresh
    if chosen is not None and chosen.kind == "number" and not single_place(chosen, size + 1):
        require_length(np.nanmax(chosen.data, initial=0))
    return positions(chosen, size, most=limits.VECTOR_LENGTH), []


def _extended(
    names: Sequence[str] | None, size: int, fresh: list[str], total: int
) -> list[str] | None:
    if names is None and not fresh:
        return None
    known = [*(names or [""] * size), *fresh]
    return known + [""] * (total - len(known))


def _without_gaps(at: np.ndarray, supply: int) -> np.ndarray:
    """The places to fill. One value skips those that are NA."""
    if supply > 1 and has_gaps(at):
        raise NbregError("The subscript has NA, so it takes one value only. Wrap it in `which()`.")
    at = at[at >= 0]
    if len(at) and (not supply or len(at) % supply):
        raise NbregError(
            f"There are {count(supply, 'value')} for {count(len(at), 'place')}."
            " Give one, or one each."
        )
    return at


def _as_levels_of(old: Factor, new: Value) -> np.ndarray:
    words = as_words(new).ravel(order="F").tolist()
    codes = places_of(words, old.levels)
    for word, code in zip(words, codes, strict=True):
        if code < 0 and word is not None:
            levels = listing(f'"{level}"' for level in old.levels)
            raise NbregError(
                f'"{word}" is not a level of this factor, which has {levels}. Add it to `levels`'
                " first, or use `as.character`."
            )
    return codes


def _filled(old: Value, at: np.ndarray, new: Value, total: int) -> Value:
    """The bare entries of `old`, grown to `total`, with `new` recycled into the places `at`."""
    at = _without_gaps(at, new.size)
    if isinstance(old, Vector) and old.kind == "date":
        new = among_dates(old, new)
    are_doubles = old.kind == new.kind == "number" and old.data.dtype == new.data.dtype == float
    if are_doubles and new.size in (1, len(at)) and "labels" not in old.attributes:
        entries = np.full(total, np.nan)
        entries[: old.size] = old.data.ravel(order="F")
        entries[at] = new.data.ravel(order="F")
        return Vector(entries)
    if is_text(old) and is_text(new) and total == old.size and new.size in (1, len(at)):
        both = concatenated([old, new])
        both.data[at] = both.data[total:]
        return pruned(both.holding(both.data[:total]))
    if isinstance(old, Factor) and old.kind != "text":
        pool: Value = old.holding(np.concatenate([old.codes, _as_levels_of(old, new)]))
    else:
        pool = concatenated([old, new])
    sources = np.arange(total)
    sources[old.size :] = -1
    sources[at] = old.size + np.arange(len(at)) % max(new.size, 1)
    return pick(pool, sources)


def in_value(old: Value, slots: Sequence[Slot], new: Value) -> Value:
    if len(slots) != 1:
        if len(slots) != old.data.ndim:
            kind = "a matrix" if old.data.ndim == 2 else "a vector"
            raise NbregError(f"This is {kind}, so it takes {count(old.data.ndim, 'subscript')}.")
        rows = positions(slots[0], old.shape[0], old.names)
        columns = positions(slots[1], old.shape[1], old.columns)
        cells = rows[:, None] + columns * len(old)
        cells[(rows < 0)[:, None] | (columns < 0)] = -1
        return _like(_filled(old, cells.ravel(order="F"), new, old.size), old)
    names = old.names if old.data.ndim == 1 else None
    at = cell_positions(old, slots[0])
    at, fresh = _targets(slots[0], old.size, names) if at is None else (at, [])
    total = max(old.size, int(at.max(initial=-1)) + 1)
    result = _filled(old, at, new, total)
    if total == old.size:
        return _like(result, old)
    grown = _extended(None if names is None else names_of(old), old.size, fresh, total)
    result.names = None if grown is None else labels(grown)
    return result


def in_list(old: RList, chosen: Slot, new: Sequence[Any] | None) -> RList:
    """None removes the chosen entries."""
    at, fresh = _targets(chosen, len(old), old.names)
    if new is None:
        kept = np.setdiff1d(np.arange(len(old)), at).tolist()
        names = old.names and [old.names[place] for place in kept]
        return replace(old, items=[old.items[place] for place in kept], names=names)
    at = _without_gaps(at, len(new))
    total = max(len(old), int(at.max(initial=-1)) + 1)
    items = old.items + [None] * (total - len(old))
    for number, place in enumerate(at.tolist()):
        items[place] = new[number % len(new)]
    return replace(old, items=items, names=_extended(old.names, len(old), fresh, total))


def _target_columns(frame: RFrame, chosen: Slot) -> list[str]:
    at, fresh = _targets(chosen, len(frame.names), frame.names)
    known = frame.names + fresh
    if at.max(initial=0) > len(known) + len(at):
        raise NbregError(f"The frame has {count(len(known), 'column')}. Add new ones next to them.")
    return [known[place] if place < len(known) else f"V{place + 1}" for place in at[at >= 0]]


def _pieces(new: object, rows: int, columns: int) -> list[Value]:
    """What goes into each column."""
    if isinstance(new, RList | RFrame):
        items = [as_atomic(item) for item in as_list(new).items]
        if not items or (columns % len(items)):
            raise NbregError(f"There are {len(items)} columns of values for {columns}.")
        return [items[at % len(items)] for at in range(columns)]
    value = as_atomic(new)
    if columns == 1 or value.size == 1:
        return [value] * columns
    _without_gaps(np.arange(rows * columns), value.size)
    entries = cycled(stripped(value).data, columns * rows).reshape(columns, rows)
    return [pick(value.holding(piece), np.arange(rows)) for piece in entries]


def _with_rows(frame: RFrame, total: int, fresh: list[str]) -> RFrame:
    """Grown to `total` rows with missing values."""
    rows = np.arange(total)
    rows[len(frame) :] = -1
    grown = frame.take(rows)
    if not fresh and not frame.has_row_names:
        return grown.renumbered()
    numbered = map(str, range(len(frame) + 1, total + 1))
    return grown.with_index(row_index(labels([*map(str, frame.row_names), *(fresh or numbered)])))


def _where_true(frame: RFrame, mask: Value, new: Value) -> RFrame:
    """`d[is.na(d)] <- 0`."""
    if mask.kind != "logical" or mask.shape != frame.shape or new.size != 1:
        raise NbregError("Give one value, and a condition with the shape of the frame.")
    for at, (name, column) in enumerate(frame.items()):
        if (flags := mask.data[:, at] == 1).any():
            frame = frame.with_column(name, in_value(column, [Vector(flags, "logical")], new))
    return frame


def in_frame(frame: RFrame, slots: Sequence[Slot], new: object) -> RFrame:
    if len(slots) > 2:
        raise NbregError("A data frame takes two subscripts, as in `d[1, 2]`.")
    if len(slots) == 1 and slots[0] is not None and slots[0].data.ndim == 2:
        return _where_true(frame, slots[0], as_atomic(new))
    names = _target_columns(frame, slots[-1])
    if len(slots) == 1 or slots[0] is None:
        pieces = [None] * len(names) if new is None else _pieces(new, len(frame), len(names))
        for name, piece in zip(names, pieces, strict=True):
            frame = frame.with_column(name, piece)
        return frame
    at, fresh = _targets(slots[0], len(frame), frame.row_names if is_text(slots[0]) else None)
    total = max(len(frame), int(at.max(initial=-1)) + 1)
    if total > len(frame):
        frame = _with_rows(frame, total, fresh)
    for name, part in zip(names, _pieces(new, len(at), len(names)), strict=True):
        old = frame.column(name) if name in frame else empty_column(total)
        frame = frame.with_column(name, _like(_filled(old, at, part, total), old))
    return frame
