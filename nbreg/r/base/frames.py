"""Making and joining data frames."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, listing, r_gives
from nbreg.language import limits
from nbreg.language.syntax import Name
from nbreg.r.base.combining import length_of, list_of
from nbreg.r.base.naming import syntactic, with_rownames
from nbreg.r.base.tabulation import table_as_frame
from nbreg.r.packages.dplyr.grouped import with_groups
from nbreg.r.timeseries.printing import time_labels
from nbreg.r.timeseries.timing import untimed
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.comparison import among_dates
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.rows import common_origin
from nbreg.runtime.sizes import require_walkable
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    as_words,
    concatenated,
    from_words,
    is_factor,
    is_text,
    labels,
    require_length,
    row_index,
    stripped,
)

_LINE_WIDTH = 60


def _is_table(thing: object) -> TypeGuard[Vector]:
    return isinstance(thing, Vector) and "table" in thing.attributes.get("class", ())


def _dated(thing: Any) -> Any:
    """The times of a `zoo` name its rows."""
    if "zoo" not in class_of(thing):
        return thing
    return replace(untimed(thing), names=labels(time_labels(thing)))


def _of_vector(value: Value, name: str) -> RFrame:
    """Its names become row names, if they can."""
    index = None
    if value.names is not None and value.names.is_unique and "" not in value.names:
        index = row_index(value.names) if value.index is None else value.index
    return RFrame.of({name: value}, index, origin=value.origin)


def _as_columns(thing: object, given: str | None, written: str) -> RFrame:
    """What one argument of `data.frame` adds."""
    if isinstance(thing, RList):
        require_walkable(thing)
        names = thing.names or [""] * len(thing)
        pairs = enumerate(zip(names, thing.items, strict=True))
        part = _joined([_as_columns(item, name, f"V{at + 1}") for at, (name, item) in pairs])
    elif isinstance(thing, RFrame):
        part = thing
    else:
        value = as_atomic(thing)
        if _is_table(value):
            part = table_as_frame(value)
        elif "dim" in value.attributes:
            raise NbregError("For a frame from an array, write `as.data.frame(as.table(a))`.")
        elif value.data.ndim == 1:
            return _of_vector(value, given or written)
        elif value.columns is not None:
            part = as_frame(value)
        elif value.shape[1] == 1:
            return as_frame(value).renamed([given or written])
        else:
            part = as_frame(value).renamed(str(at + 1) for at in range(value.shape[1]))
    if given and len(part.names) > 1:
        return part.renamed(f"{given}.{name}" for name in part.names)
    return part


def _joined(parts: Sequence[RFrame]) -> RFrame:
    width = sum(len(part.names) for part in parts)
    limits.require_within(width, limits.FRAME_COLUMNS, "columns", "Use a matrix.")
    rows = max(map(len, parts), default=0)
    for part in parts:
        if len(part) != rows and (not len(part) or rows % len(part)):
            raise NbregError(
                f"Columns of {len(part):,} and {rows:,} values can't share a frame."
                " Give them one length."
            )
    whole = [part for part in parts if len(part) == rows]
    index = next((part.index for part in whole if part.has_row_names), pd.RangeIndex(rows))
    origin = common_origin([part.taken_from for part in whole])
    result = RFrame.of(
        {},
        index,
        whole[0].attributes if whole else None,
        origin and replace(origin, is_keyed=False),
    )
    result.reordered = any(part.reordered for part in whole)
    for part in parts:
        result = result.beside(
            part if len(part) == rows else part.take(np.arange(rows) % len(part))
        )
    return result


def _written(given: Promise) -> str:
    """R names a column after the first line of its expression, which breaks past 60 characters."""
    if isinstance(given.node, Name):
        return given.node.name
    comma = given.text.find(", ", _LINE_WIDTH - 1)
    return given.text if comma < 0 else given.text[: comma + 2]


def beside(given: Sequence[tuple[Promise, object]]) -> RFrame:
    """`cbind` of frames."""
    return _joined([_as_columns(value, each.name, _written(each)) for each, value in given])


def with_factors(frame: RFrame, but: Container[str] = ()) -> RFrame:
    for name, column in frame.items():
        if is_text(column) and name not in but:
            frame = frame.with_column(name, as_factor(column))
    return frame


def columns_of_frames(given: Sequence[tuple[Promise, object]]) -> set[str]:
    """`stringsAsFactors` leaves these as they are."""
    frames = [pair for pair in given if isinstance(pair[1], RFrame)]
    return {name for pair in frames for name in beside([pair]).names}


def with_checked_names(frame: RFrame) -> RFrame:
    """A name that is valid already keeps its claim, so `a b` beside `a.b` becomes `a.b.1`."""
    if all(syntactic(name) == name for name in frame.names):
        return frame
    changed = sorted(frame.names, key=lambda name: syntactic(name) != name)
    checked = dict(zip(changed, unique_names(map(syntactic, changed)), strict=True))
    return frame.renamed(checked[name] for name in frame.names)


@function("data.frame", lacks=["check.rows", "fix.empty.names"])
def data_frame(
    context: Context,
    *dots: Promise,
    row_names: Promise | None = None,
    check_names: bool = True,
    stringsAsFactors: bool = False,
) -> RFrame:
    plain = context.session.library.as_r
    given = [(each, _dated(plain(each.value))) for each in dots if each.value is not None]
    frame = beside(given)
    frame = with_groups(frame.with_attributes(**{"class": None}), ())
    if stringsAsFactors:
        frame = with_factors(frame, but=columns_of_frames(given))
    if check_names:
        frame = with_checked_names(frame)
    return frame if row_names is None else with_rownames(context, frame, row_names.value)


@function("as.data.frame", spelt=["responseName"])
def as_data_frame(
    context: Context,
    x: Promise,
    row_names: Value | None = None,
    *,
    responsename: str = "Freq",
    stringsAsFactors: bool = False,
) -> RFrame:
    if row_names is not None:
        frame = as_data_frame(
            context, x, responsename=responsename, stringsAsFactors=stringsAsFactors
        )
        named: RFrame = with_rownames(context, frame, row_names)
        return named
    thing = _dated(context.session.library.as_r(x.table))
    if _is_table(thing):
        return table_as_frame(thing, responseName=responsename)
    if class_of(thing) == ("ts",) and thing.data.ndim == 1:
        return _of_vector(thing, "x")
    if isinstance(thing, RFrame):
        frame = thing.with_attributes(**dict.fromkeys(thing.attributes.keys() - {"attrs"}))
        return with_groups(frame, ())
    if isinstance(thing, Vector | Factor) and thing.data.ndim == 2:
        frame = as_frame(thing)
    else:
        frame = _as_columns(thing, None, x.text)
        frame = with_checked_names(frame) if isinstance(thing, RList) else frame
    return with_factors(frame) if stringsAsFactors else frame


def _as_rows(thing: object, names: list[str]) -> RFrame:
    """What one argument of `rbind` adds to a frame with these columns."""
    if isinstance(thing, RFrame):
        return thing
    if isinstance(thing, Vector | Factor) and thing.data.ndim == 2:
        return as_frame(thing)
    entries = as_list(thing)
    if len(entries) != len(names):
        raise NbregError(f"The new row has {len(entries)} values for {len(names)} columns.")
    own = entries.names if isinstance(thing, RList) and entries.names else names
    return RFrame.of(dict(zip(own, map(as_atomic, entries.items), strict=True)))


def stacked_column(parts: list[Value]) -> Value:
    if isinstance(first := parts[0], Vector) and first.kind == "date":
        return concatenated([among_dates(first, part) for part in parts])
    if isinstance(first, Factor) and is_factor(first):
        numbers = (as_factor(part).without_unused() for part in parts if isinstance(part, Vector))
        if any(set(part.levels) - set(first.levels) for part in numbers):
            r_gives("NA for a number that is not among a factor's levels. Here it is a new level.")
        return concatenated([part if is_factor(part) else as_factor(part) for part in parts])
    return concatenated([from_words(as_words(p)) if is_factor(p) else p for p in parts])


def _stacked_index(parts: list[tuple[str | None, RFrame]], frames: list[RFrame]) -> pd.Index:
    """A frame's own 1, 2, 3 count on only while no row has had another name."""
    names: list[str] = []
    are_numbered = True
    given_as_frames = set(frames)
    for title, part in parts:
        own = [str(name) for name in part.row_names]
        are_numbered &= not (title or part.has_row_names)
        if title:
            names += [title] if len(part) == 1 else [f"{title}.{name}" for name in own]
        elif part.has_row_names or (part in given_as_frames and not are_numbered):
            names += own
        else:
            names += [str(len(names) + at + 1) for at in range(len(part))]
    names = unique_names(names, joint="")
    if all(name.isdigit() and len(name) < 18 for name in names):
        return pd.Index(np.array(names).astype(np.int64) - 1)
    return labels(names)


def _stacked_names(things: list[object]) -> list[str]:
    """Those of the first frame with columns. Rows added to `data.frame()` bring their own."""
    for thing in things:
        if isinstance(thing, RFrame) and thing.names:
            return thing.names
    row = next((as_list(thing) for thing in things if not isinstance(thing, RFrame)), None)
    return [] if row is None else row.names or [f"V{at + 1}" for at in range(len(row))]


def _stacked_parts(
    given: Sequence[tuple[str | None, object]], names: list[str]
) -> list[tuple[str | None, RFrame]]:
    """The arguments that add rows, as frames. If none does, the first still gives the types."""
    parts = [(title, _as_rows(thing, names)) for title, thing in given if length_of(thing)]
    for _, part in parts:
        if unshared := set(part.names) ^ set(names):
            odd = listing(f"`{name}`" for name in sorted(unshared))
            raise NbregError(f"`rbind` needs the same columns in each frame. Not all have {odd}.")
    return [(title, part) for title, part in parts if len(part)] or parts[:1]


def stacked(given: Sequence[tuple[str | None, object]]) -> RFrame:
    """`rbind` of frames."""
    frames = [thing for _, thing in given if isinstance(thing, RFrame)]
    names = _stacked_names([thing for _, thing in given])
    if not names and len(frames) == len(given):
        return frames[0]
    parts = _stacked_parts(given, names)
    columns = {name: stacked_column([part.column(name) for _, part in parts]) for name in names}
    numbered = not any(title or part.has_row_names for title, part in parts)
    index = None if numbered else _stacked_index(parts, frames)
    frame = RFrame.of(columns, index, frames[0].attributes)
    return frame.with_attributes()


def combinations(values: Sequence[Value]) -> list[Value]:
    """Each at the length of all their combinations, the first varying fastest."""
    sizes = [value.size for value in values]
    cells = np.indices(sizes).reshape(len(sizes), -1, order="F")
    return [value.take(rows) for value, rows in zip(values, cells, strict=True)]


@function("expand.grid", ignore=["KEEP.OUT.ATTRS"])
def expand_grid(*dots: Promise, stringsAsFactors: bool = True) -> RFrame:
    given = list_of(dots)
    if len(given) == 1 and isinstance(given.items[0], RList | RFrame):
        given = as_list(given.items[0])
    names = given.names or [""] * len(given)
    values = [stripped(as_atomic(item)) for item in given.items]
    require_length(math.prod(value.size for value in values))
    columns: dict[str, Value] = {}
    for at, value in enumerate(combinations(values)):
        if isinstance(value, Factor) and value.kind == "text" and stringsAsFactors:
            value = Factor(value.codes, value.keys)
        columns[names[at] or f"Var{at + 1}"] = value
    return RFrame.of(columns)
