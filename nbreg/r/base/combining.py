"""Making vectors and lists, and taking their ends."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.limits import VECTOR_LENGTH
from nbreg.runtime import subscripts
from nbreg.runtime.comparison import among_dates
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, shortcut
from nbreg.runtime.objects import Builtin, Closure, RList
from nbreg.runtime.parameters import Whole
from nbreg.runtime.scalars import POSITIONS, boxed, doubles, is_plain, is_plain_text
from nbreg.runtime.session import Session
from nbreg.runtime.sizes import require_characters, require_entries, require_walkable
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import (
    as_integers,
    concatenated,
    cycled,
    is_integer,
    labels,
    names_of,
    note_class_kept,
    note_dates_kept,
    require_length,
)


def _tags(name: str, inner: Sequence[str] | None, size: int) -> list[str]:
    """What `c(name = value)` calls the entries of the value."""
    inner = inner or [""] * size
    if not name:
        return list(inner)
    if size == 1 and not inner[0]:
        return [name]
    require_characters(len(name) * size)
    return [f"{name}.{word}" if word else f"{name}{at + 1}" for at, word in enumerate(inner)]


def _own_names(value: Value) -> list[str] | None:
    return names_of(value) if value.data.ndim == 1 else None


def _joined_lists(parts: Sequence[tuple[str, RList]]) -> RList:
    require_entries(sum(len(each) for _, each in parts))
    tags = [tag for name, each in parts for tag in _tags(name, each.names, len(each))]
    return RList([item for _, each in parts for item in each.items], tags if any(tags) else None)


def _joined_vectors(parts: Sequence[tuple[str, Value]]) -> Value:
    result = concatenated([value for _, value in parts])
    if any(name or value.names is not None for name, value in parts):
        tags = [tag for name, value in parts for tag in _tags(name, _own_names(value), value.size)]
        result.names = labels(tags) if any(tags) else None
    return result


def combined(items: Sequence[Any], names: Sequence[str] | None = None) -> Any:
    """R's `c`."""
    given = zip(names or [""] * len(items), items, strict=True)
    parts = [(name, item) for name, item in given if item is not None]
    if not parts:
        return None
    if all(isinstance(item, Value) for _, item in parts):
        return _joined_vectors(parts)
    return _joined_lists([(name, as_list(item)) for name, item in parts])


def unlisted(thing: object) -> Any:
    if not isinstance(thing, RList | RFrame):
        return thing
    require_walkable(thing)
    entries = as_list(thing)
    return combined([unlisted(item) for item in entries.items], entries.names)


def list_of(dots: Sequence[Promise]) -> RList:
    names = [each.name or "" for each in dots]
    return RList([each.value for each in dots], names if any(names) else None)


@function("c")
def combine(*dots: Promise, recursive: bool = False, use_names: bool = True) -> Any:
    given = list_of(dots)
    first = given.items[0] if dots else None
    if isinstance(first, Vector) and first.kind == "date":
        given.items = [
            among_dates(first, each) if isinstance(each, Value) else each for each in given.items
        ]
    result = unlisted(given) if recursive else combined(given.items, given.names)
    if dots and (first is None or getattr(first, "kind", "") == "logical"):  # `c()` or NA
        note_class_kept("c", result)
    return result if use_names or result is None else replace(result, names=None)


@shortcut("c")
def _quick_combine(session: Session, *parts: Any) -> Value | None:
    if set(map(type, parts)) == {float}:
        return Vector(np.array(parts))
    if parts and all(map(is_plain_text, parts)):
        return concatenated(parts)
    entries: list[Any] = [
        part.values if type(part) is Vector else (part,)
        for part in parts
        if type(part) is float or (is_plain(part) and doubles(part) is not None)
    ]
    if not parts or len(entries) < len(parts):
        return None
    require_length(sum(map(len, entries)))
    return Vector(np.concatenate(entries))


@function("list")
def list_(*dots: Promise) -> RList:
    return list_of(dots)


@function("unlist")
def unlist(x: object, *, use_names: bool = True) -> Any:
    result = unlisted(x)
    if result is not x:
        note_dates_kept("unlist", result)
    if use_names or not isinstance(result, Vector | Factor):
        return result
    return replace(result, names=None)


@function("append")
def append(context: Context, x: object, values: object, after: Whole | None = None) -> Any:
    if after is None:
        return combined([x, values])
    places = np.arange(1, length_of(x) + 1)
    before, rest = (context.call("[", x, part) for part in np.split(places, [max(after, 0)]))
    return combined([before, values, rest])


@function("replace", first="values")
def replace_(context: Context, x: object, list: object, values: object) -> Any:
    return context.call("[<-", x, list, value=values)


@function("vector")
def vector(
    mode: Literal["logical", "numeric", "double", "integer", "character", "list"] = "logical",
    length: int = 0,
) -> Any:
    if length < 0:
        raise NbregError("`length` can't be negative.")
    require_length(length)
    if mode == "list":
        return RList([None] * length)
    if mode == "character":
        return text([""] * length)
    return np.zeros(length, {"logical": bool, "integer": np.int64}.get(mode, float))


@function("numeric", "double", "integer", "logical", "character")
def zeros(context: Context, length: int = 0) -> Any:
    return context.call("vector", context.name, length)


def length_of(thing: object) -> int:
    if isinstance(thing, Vector | Factor):
        return thing.size
    if isinstance(thing, RFrame):
        return len(thing.names)
    if isinstance(thing, RList):
        return len(thing)
    if isinstance(thing, Closure | Builtin):
        return 1
    if thing is not None:
        as_atomic(thing)  # says what is wrong
    return 0


@function("length")
def length(context: Context, x: object) -> int:
    return length_of(context.session.library.as_r(x))


@shortcut("length")
def _quick_length(session: Session, x: object) -> int | None:
    return x.size if is_plain(x) else None


@function("lengths")
def lengths(x: RList) -> Vector:
    sizes = np.array([length_of(item) for item in x.items], dtype=np.int64)
    return Vector(sizes, names=None if x.names is None else labels(x.names))


def picked(x: object, positions: np.ndarray) -> Any:
    """Entries of a vector or list, or columns of a frame, by position from 0."""
    chosen = [Vector(positions + 1)]
    if isinstance(x, RList):
        return subscripts.of_list(x, chosen)
    if isinstance(x, RFrame):
        return subscripts.of_frame(x, chosen)
    return None if x is None else subscripts.of_value(as_atomic(x), chosen)


def _counts(values: np.ndarray, name: str) -> np.ndarray:
    if not (values >= 0).all():
        raise NbregError(f"`{name}` must be zero or more.")
    require_length(values.sum())
    return values.ravel(order="F").astype(np.intp)


@function("rep", "rep.int")
def rep(
    x: object, times: np.ndarray | None = None, length_out: int | None = None, each: int = 1
) -> Any:
    x = as_list(x) if isinstance(x, RFrame) else x
    x = x.uncontrasted() if isinstance(x, Factor) else x
    require_length(length_of(x) * float(each))
    positions = np.repeat(np.arange(length_of(x)), _counts(np.array([each]), "each"))
    if length_out is not None:
        return picked(x, cycled(positions, _counts(np.array([length_out]), "length.out")[0]))
    repeats = np.array([1]) if times is None else _counts(times, "times")
    if len(repeats) == 1:
        require_length(len(positions) * float(repeats[0]))
        return picked(x, np.tile(positions, repeats[0]))
    if len(repeats) != len(positions):
        raise NbregError("`times` is one number, or one for each entry of `x`.")
    return picked(x, np.repeat(positions, repeats))


@shortcut("rep")
def _quick_repeat(session: Session, x: object, times: Any) -> Value | None:
    if type(times) not in POSITIONS or not 1 <= times <= VECTOR_LENGTH:
        return None
    one = boxed(x)
    is_single = (is_plain(one) or is_plain_text(one)) and one.shape == (1,)
    return one.holding(one.data.repeat(int(times))) if is_single else None


@function("rep_len")
def rep_len(x: object, length_out: int) -> Any:
    return None if x is None else replace(rep(x, length_out=length_out), names=None)


@function("seq_len")
def seq_len(length_out: int) -> np.ndarray:
    return np.arange(1, _counts(np.array([length_out]), "length.out")[0] + 1, dtype=np.int64)


@function("seq_along")
def seq_along(along_with: object) -> np.ndarray:
    return seq_len(length_of(along_with))


def _stepped(start: float, stop: float, step: float) -> np.ndarray:
    if start == stop:
        return np.array([start])
    if not step or (stop - start) / step < 0:
        raise NbregError("The step `by` must lead from `from` to `to`. Change its sign.")
    steps = (stop - start) / step + 1e-10
    require_length(steps)
    values = start + step * np.arange(int(steps) + 1)
    # Rounding must not carry the last value past the end.
    return np.minimum(values, stop) if step > 0 else np.maximum(values, stop)


def _of_length(size: int, start: float | None, stop: float | None, by: float | None) -> np.ndarray:
    offsets: np.ndarray = seq_len(size) - 1.0
    if start is not None and stop is not None:
        if by is not None:
            raise NbregError("Give `seq` three of `from`, `to`, `by` and `length.out`, not four.")
        return np.linspace(start, stop, size)
    step = 1.0 if by is None else by
    if stop is not None:
        return np.asarray(stop - offsets[::-1] * step)
    return np.asarray((1.0 if start is None else start) + offsets * step)


def _end(value: Vector | None, name: str) -> float | None:
    if value is None:
        return None
    if value.size != 1 or not np.isfinite(value.floats).all():
        raise NbregError(f"`{name}` must be a single finite number.")
    return float(value.floats.item())


@function("seq", "seq.int")
def seq(
    context: Context,
    from_: object = None,
    to: Vector | None = None,
    by: Vector | None = None,
    length_out: float | None = None,
    along_with: object = None,
) -> Any:
    if to is None and by is None and length_out is None and along_with is None:
        is_count = isinstance(from_, Vector) and from_.size == 1
        if not context.arguments:
            return 1
        return context.call(":", 1, from_) if is_count else seq_along(from_)
    first = None if from_ is None else as_atomic(from_)
    if isinstance(first, Factor):
        raise NbregError("`from` must be a number.")
    start, stop, step = _end(first, "from"), _end(to, "to"), _end(by, "by")
    if along_with is not None:
        length_out = length_of(along_with)
    if length_out is not None:
        values = _of_length(int(np.ceil(length_out)), start, stop, step)
    else:
        start = 1.0 if start is None else start
        stop = 1.0 if stop is None else stop
        values = _stepped(start, stop, np.sign(stop - start) if step is None else step)
    whole = (by is None or is_integer(by)) and not (values % 1).any()
    return as_integers(values) if whole else values


@function("rev")
def rev(x: object) -> Any:
    return picked(x, np.arange(length_of(x))[::-1])


@function("head", "tail")
def ends(context: Context, x: object, n: float = 6) -> Any:
    x = context.session.library.as_r(x)
    has_rows = isinstance(x, RFrame) or (isinstance(x, Vector | Factor) and x.data.ndim == 2)
    size = len(x) if has_rows else length_of(x)
    wanted = min(n, size) if n >= 0 else max(size + n, 0)
    kept = math.floor(wanted) if context.name == "head" else math.ceil(wanted)
    positions = np.arange(kept) if context.name == "head" else np.arange(size - kept, size)
    if isinstance(x, RFrame):
        return x.take(positions)
    if not has_rows:
        return picked(x, positions)
    part = subscripts.of_value(x, [Vector(positions + 1), None], drop=False)
    if context.name == "tail" and part.names is None:
        part.names = labels([f"[{at + 1},]".rjust(len(f"[{size},]")) for at in positions])
    return part
