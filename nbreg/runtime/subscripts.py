"""R's `[`, `[[` and `$`. Where R would give NA or NULL for a wrong name, these refuse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, did_you_mean, listing
from nbreg.language.programs import Empty
from nbreg.runtime.convert import as_atomic, as_matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList, described
from nbreg.runtime.positions import row_positions
from nbreg.runtime.rows import require_one_order
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    cycled,
    few_labels,
    has_gaps,
    is_text,
    labels,
    level_codes,
    pick,
    pruned,
    require_length,
    stripped,
    with_gap,
)

Names: TypeAlias = Sequence[str] | pd.Index | None
# A subscript's value, or None where it is left out.
Slot: TypeAlias = Value | None


def given(slots: Sequence[Promise]) -> list[Slot]:
    return [None if isinstance(slot.node, Empty) else as_atomic(slot.value) for slot in slots]


def places_of(words: Sequence[str | None], names: Names) -> np.ndarray:
    """The first place of each word among the names, or -1."""
    known = [] if names is None else names.tolist() if isinstance(names, pd.Index) else names
    place = {str(known[at]): at for at in reversed(range(len(known)))}
    return np.array([place.get(word or "\0", -1) for word in words], dtype=np.intp)


def _by_name(chosen: Factor, names: Names) -> np.ndarray:
    if chosen.size == 1 and names is not None and (code := chosen.codes.item()) >= 0:
        listed = names.tolist() if isinstance(names, pd.Index) else names
        if chosen.levels[code] and chosen.levels[code] in listed:  # as in `coef(m)["x"]`
            return np.array([listed.index(chosen.levels[code])])
    words = chosen.labels().ravel(order="F").tolist()
    found = places_of(words, names)
    for word, at in zip(words, found, strict=True):
        if at < 0 and word is not None:
            known = [] if names is None else [str(name) for name in names]
            choices = f" There are {listing(f'`{name}`' for name in known)}." if known else ""
            raise NbregError(
                f'Nothing here is called "{word}".{did_you_mean(word, known) or choices}'
            )
    return found


def _by_condition(chosen: Value, size: int) -> np.ndarray:
    flags = chosen.data.ravel(order="F")
    if len(flags) != size and len(flags):
        # A short pattern such as c(TRUE, FALSE) repeats; a column of other data is a mistake.
        if len(flags) > max(size, 1) or (chosen.index is not None and len(flags) > 1):
            raise NbregError(
                f"The condition has {count(len(flags), 'value')} for {size:,} entries."
                " Give one each."
            )
        flags = cycled(flags, size)
    picked = np.flatnonzero(flags)
    return picked if flags.dtype == bool else np.where(np.isnan(flags[picked]), -1, picked)


def single_place(chosen: Value, size: int) -> int:
    """The position from 1 if the subscript is one number in range, as in a loop. Otherwise 0."""
    if chosen.kind != "number" or chosen.size != 1:
        return 0
    number = chosen.data.item()
    return int(number) if 1 <= number <= size else 0


def positions(chosen: Slot, size: int, names: Names = None, most: int | None = None) -> np.ndarray:
    """From 0, with -1 where the subscript is NA. Numbers may run up to `most`."""
    if chosen is None:
        return np.arange(size)
    if isinstance(chosen, Factor):
        if chosen.kind == "text":
            return _by_name(chosen, names)
        chosen = level_codes(chosen)
    if chosen.kind == "logical":
        return _by_condition(chosen, size)
    place = single_place(chosen, size)
    return np.array([place - 1]) if place else row_positions(chosen, size, most)


def cell_positions(matrix: Value, chosen: Slot) -> np.ndarray | None:
    """For `M[cbind(rows, columns)]`, the places among the entries; else None."""
    if chosen is None or chosen.kind != "number" or not matrix.data.ndim == chosen.data.ndim == 2:
        return None
    if chosen.shape[1] != 2:
        return None
    rows, columns = (
        positions(Vector(chosen.data[:, axis]), matrix.shape[axis]) for axis in range(2)
    )
    return np.where((rows < 0) | (columns < 0), -1, rows + columns * len(matrix))


def _names_at(names: Names, at: np.ndarray) -> pd.Index | None:
    if names is None:
        return None
    known = names if isinstance(names, pd.Index) else labels(names)
    if len(at) == 1 and at[0] >= 0:
        return _name_at(known, at.item())
    if not has_gaps(at):
        return labels(known.to_numpy()[at]) if known.dtype == object else known.take(at)
    return labels(np.array([*map(str, known), "<NA>"], dtype=object)[at])


def _name_at(names: pd.Index, at: int) -> pd.Index:
    word = names[at]
    return few_labels(word) if type(word) is str else names.take([at])


def at_place(numbers: Value, place: int) -> Vector:
    """One entry with its name, by its position from 1."""
    data = numbers.data
    if data.ndim > 1:
        return Vector(data.T.flat[place - 1 : place])
    names = None if numbers.names is None else _name_at(numbers.names, place - 1)
    return Vector(data[place - 1 : place].copy(), "number", names)


def _is_table(value: Value) -> bool:
    return "table" in value.attributes.get("class", ())


def _of_vector(value: Value, chosen: Slot) -> Value:
    if chosen is None:
        return value
    if chosen.kind == "logical":
        require_one_order(chosen.origin, value.origin)
    names = value.names if value.data.ndim == 1 else None
    if value.kind == "number" and (place := single_place(chosen, value.size)):
        return at_place(value, place)
    at = cell_positions(value, chosen)
    if at is None:
        at = positions(chosen, value.size, names)
    part = pick(value if value.data.ndim == 1 else stripped(value), at)
    part.names = _names_at(names, at)
    if names is not None and _is_table(value) and len(at) > 1:
        part.attributes = value.attributes
    return part


def _whole_column(matrix: Vector, place: int) -> Vector:
    entries = matrix.values[:, place - 1].copy()
    names = None if matrix.names is None else _names_at(matrix.names, np.arange(len(matrix)))
    return Vector(entries, "number", names, index=matrix.index, origin=matrix.origin)


def _of_matrix(value: Value, row_slot: Slot, column_slot: Slot, drop: bool) -> Value:
    if row_slot is None and column_slot is not None and drop and type(value) is Vector:
        place = single_place(column_slot, value.shape[1])
        if place and value.kind == "number" and len(value) > 1:
            return _whole_column(value, place)
    rows = positions(row_slot, value.shape[0], value.names)
    columns = positions(column_slot, value.shape[1], value.columns)
    # One entry keeps a name only if just one side has any.
    if drop and len(rows) == len(columns) == 1 and (value.names is None) == (value.columns is None):
        row, column = rows.item(), columns.item()
        if min(row, column) >= 0:
            return pruned(value.holding(value.data[row, column : column + 1].copy()))
    source = value
    for axis, at in enumerate((rows, columns)):
        if has_gaps(at):
            source = with_gap(source, axis)
    require_length(len(rows) * len(columns))
    entries = source.data[rows[:, None], columns]
    row_names = _names_at(value.names, rows)
    column_names = _names_at(value.columns, columns)
    if not drop or 1 not in entries.shape:
        part = value.holding(entries)
        part.names = row_names
        part.columns = None if column_names is None else tuple(column_names)
        if _is_table(value):
            part.attributes = value.attributes
    else:
        part = value.holding(entries.ravel())
        if entries.size != 1:
            part.names = row_names if len(columns) == 1 else column_names
        elif (row_names is None) != (column_names is None):
            part.names = column_names if row_names is None else row_names
    if row_slot is None and len(part) == len(value) > 1:  # whole columns still line up
        part.index = value.index
        part.origin = value.origin
    return pruned(part)


def of_value(value: Value, slots: Sequence[Slot], drop: bool = True) -> Value:
    if len(slots) == 1:
        return _of_vector(value, slots[0])
    if value.data.ndim == 1:
        raise NbregError("This is a vector, so it takes one subscript and no comma.")
    if len(slots) > 2:
        raise NbregError("A matrix takes two subscripts, as in `M[1, 2]`.")
    return _of_matrix(value, slots[0], slots[1], drop)


def of_list(owner: RList, slots: Sequence[Slot]) -> RList:
    if len(slots) != 1:
        raise NbregError("A list takes one subscript and no comma.")
    at = positions(slots[0], len(owner), owner.names).tolist()
    items = [None if place < 0 else owner.items[place] for place in at]
    return RList(items, owner.names and [[*owner.names, "<NA>"][place] for place in at])


def column_names(frame: RFrame, chosen: Slot) -> list[str]:
    if isinstance(chosen, Factor) and chosen.kind == "text":
        words = [str(word) for word in chosen.labels().ravel()]
        for word in words:
            if word not in frame:
                raise frame.no_column(word)
        return words
    names = frame.names
    if chosen is not None and chosen.kind == "logical" and chosen.size == len(frame) > len(names):
        raise NbregError("To pick rows, put a comma after the condition, as in `d[d$x > 0, ]`.")
    at = positions(chosen, len(names))
    if has_gaps(at):
        raise NbregError("A column's position is NA. Give only columns that exist.")
    return [names[place] for place in at]


def frame_rows(frame: RFrame, chosen: Slot) -> np.ndarray:
    if chosen is not None and chosen.kind == "logical":
        require_one_order(chosen.origin, frame.origin)
    return positions(chosen, len(frame), frame.row_names if is_text(chosen) else None)


def of_frame(frame: RFrame, slots: Sequence[Slot], drop: bool = True) -> Any:
    if len(slots) == 3 and slots[2] is None:  # to R, a `drop` that is left out
        slots = slots[:2]
    if len(slots) > 2:
        raise NbregError("A data frame takes two subscripts, as in `d[1, 2]`.")
    if len(slots) == 1:
        if slots[0] is not None and slots[0].data.ndim == 2:
            return _of_vector(as_matrix(frame), slots[0])
        return frame.select(column_names(frame, slots[0]))
    rows, columns = slots
    part = frame if columns is None else frame.select(column_names(frame, columns))
    if drop and len(part.names) == 1:
        column = part.column(part.names[0])
        return column if rows is None else pick(column, frame_rows(frame, rows))
    return part if rows is None else part.take(frame_rows(frame, rows))


def one_position(chosen: Slot, size: int, names: Names) -> int:
    at = positions(chosen, size, names) if chosen is not None and chosen.size == 1 else np.empty(0)
    if len(at) != 1 or at[0] < 0:
        raise NbregError("`[[ ]]` picks exactly one entry. To pick several, use `[ ]`.")
    return int(at[0])


def element(owner: object, slots: Sequence[Slot]) -> Any:
    """`[[`."""
    if isinstance(owner, RList) and len(slots) == 1:
        return owner.items[one_position(slots[0], len(owner), owner.names)]
    if isinstance(owner, RFrame) and len(slots) == 1:
        names = column_names(owner, slots[0])
        if len(names) == 1:
            return owner.column(names[0])
    elif isinstance(owner, RFrame | Vector | Factor):
        part = of_frame(owner, slots) if isinstance(owner, RFrame) else of_value(owner, slots)
        if isinstance(part, Vector | Factor) and part.size == 1:
            return stripped(part)
    else:
        raise not_subscriptable(owner)
    raise NbregError("`[[ ]]` picks exactly one entry. To pick several, use `[ ]`.")


def not_subscriptable(owner: object) -> NbregError:
    return NbregError(
        f"Brackets pick from a vector, a matrix, a list or a frame, and this is {described(owner)}."
    )


def member(owner: object, name: str) -> Any:
    """`$`. In a list the start of a name will do, as in `m$coef`."""
    if isinstance(owner, RFrame):
        return owner.column(name)
    if not isinstance(owner, RList):
        advice = ""
        if isinstance(owner, Vector | Factor):
            advice = f' Write `[{", " if owner.data.ndim == 2 else ""}"{name}"]`.'
        raise NbregError(
            f"`$` takes a part of a frame, a list, a fit or a test, and this is {described(owner)}."
            + advice
        )
    known = owner.names or []
    matches = [name] if name in known else [other for other in known if other.startswith(name)]
    if len(matches) != 1:
        parts = listing((f"`{other}`" for other in known if other), 14) or "no named parts"
        raise NbregError(f"There is no part `{name}` here. There are {parts}.")
    return owner.get(matches[0])
