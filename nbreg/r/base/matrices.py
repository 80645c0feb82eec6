"""Making and reshaping matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Name
from nbreg.r.base.arrays import with_sides
from nbreg.r.base.frames import beside, columns_of_frames, stacked, with_factors
from nbreg.r.base.naming import with_dimnames
from nbreg.r.packages.dplyr.grouped import group_names, without_tibble
from nbreg.runtime import operators
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_matrix, matrix
from nbreg.runtime.environment import UNWRITTEN, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin, Entries, RList
from nbreg.runtime.rows import common_origin
from nbreg.runtime.values import Factor, Value, Vector, one_flag
from nbreg.runtime.vectors import (
    NA,
    as_words,
    concatenated,
    from_words,
    is_factor,
    labels,
    level_codes,
    names_of,
    require_length,
    stripped,
    without_levels,
)


def _filled(data: Value, shape: tuple[int, ...], by_row: bool = False) -> Value:
    size = math.prod(shape)
    if min(shape) < 0:
        raise NbregError("The numbers of rows and columns can't be negative.")
    require_length(size)
    if data.size > 1 and size % data.size:
        raise NbregError(
            f"{data.size:,} values don't fill {' x '.join(map(str, shape))} places evenly."
            " Check the values and the dimensions."
        )
    data = from_words(as_words(data)) if is_factor(data) else data
    entries = operators.recycled(data if data.size else NA, size)
    return entries.holding(entries.data.reshape(shape, order="C" if by_row else "F"))


@function("matrix")
def matrix_(
    data: Entries = NA,
    nrow: int | None = None,
    ncol: int | None = None,
    byrow: bool = False,
    dimnames: RList | None = None,
) -> Value:
    if nrow is None:
        nrow = math.ceil(data.size / (ncol or 1))
    if ncol is None:
        ncol = math.ceil(data.size / (nrow or 1))
    return with_dimnames(_filled(data, (nrow, ncol), byrow), dimnames)


@function("array")
def array(data: Entries = NA, dim: np.ndarray | None = None, dimnames: RList | None = None) -> Any:
    shape = (data.size,) if dim is None else tuple(int(size) for size in dim.flat)
    if not shape:
        raise NbregError("`dim` needs at least one size.")
    cells = _filled(data, shape)
    return with_sides(cells, dimnames) if shape[2:] else with_dimnames(cells, dimnames)


@function("as.matrix")
def as_matrix_(context: Context, x: object) -> Any:
    result = as_matrix(context.session.library.as_r(x))
    return replace(result, attributes={}) if "display" in result.attributes else result


@function("data.matrix")
def data_matrix(context: Context, frame: object) -> Any:
    if not isinstance(frame, RFrame):
        return as_matrix(frame)
    for name, column in frame.items():
        if isinstance(column, Factor):
            frame = frame.with_column(name, level_codes(context.call("as.factor", column)))
        elif column.kind == "date":
            frame = frame.with_column(name, Vector(column.values))
    return as_matrix(frame)


def transposed(value: Value) -> Value:
    source = as_matrix(value)
    result: Value = matrix(source.holding(source.data.T), source.columns, names_of(source))
    if "table" in source.attributes.get("class", ()):
        sides = source.attributes.get("dimension_names", ("", ""))
        result.attributes = {"class": ("table",), "dimension_names": (*sides, "")[1::-1]}
    return result


@function("t")
def transpose(x: Value) -> Value:
    return transposed(x)


@function("drop")
def drop(x: Entries) -> Value:
    if x.data.ndim == 1 or 1 not in x.shape:
        return x
    sides = [x.names, None if x.columns is None else labels(x.columns)]
    kept = [names for names, size in zip(sides, x.shape, strict=True) if size > 1 or x.size == 1]
    kept = [names for names in kept if names is not None]
    result = stripped(x)
    result.names = kept[0] if len(kept) == 1 else None
    return result.indexed(x.index, x.origin) if len(x) > 1 else result


def _title(given: Promise) -> str:
    """What `cbind` calls a vector: the name it is given, or its own."""
    if given.name:
        return given.name
    return given.node.name if isinstance(given.node, Name) and given.node is not UNWRITTEN else ""


def _height(verb: str, values: Sequence[Value]) -> int:
    """That of the matrices, if there are any. Vectors are recycled to it."""
    heights = {len(value) for value in values if value.data.ndim == 2}
    rows = max(heights or map(len, values))
    for value in values:
        is_recycled = value.data.ndim == 1 and (not value.size or (rows and not rows % len(value)))
        if len(value) != rows and not is_recycled:
            raise NbregError(
                f"`{verb}` can't join parts of {rows:,} and {len(value):,}"
                f" {'rows' if verb == 'cbind' else 'columns'}. Give them one size."
            )
    return rows


def _block(value: Value, rows: int) -> Value:
    """Factors and dates give their codes."""
    entries = without_levels(value)
    entries = Vector(entries.data) if entries.kind == "date" else entries
    return entries if value.data.ndim == 2 else operators.recycled(entries, rows)


def _titles(title: str, value: Value) -> Sequence[str]:
    return [title] if value.data.ndim == 1 else value.columns or [""] * value.shape[1]


def _side_by_side(verb: str, parts: Sequence[tuple[str, Value]]) -> Value:
    """`cbind` of vectors and matrices."""
    rows = _height(verb, [value for _, value in parts])
    parts = [
        (title, value) for title, value in parts if value.data.ndim == 2 or value.size or not rows
    ]
    blocks = [_block(value, rows) for _, value in parts]
    titles = [each for part in parts for each in _titles(*part)]
    joined = concatenated(blocks)
    # A matrix's row names come before a vector's names.
    whole = sorted((v for _, v in parts if len(v) == rows), key=lambda value: -value.data.ndim)
    result: Value = matrix(
        joined.holding(joined.data.reshape((rows, len(titles)), order="F")),
        rows=next((value.names for value in whole if value.names is not None), None),
        columns=titles if any(titles) else None,
    )
    result.index = operators.common_index(whole)
    result.origin = common_origin([value.origin for value in whole])
    return result


def _bound_frames(verb: str, given: list[tuple[Promise, Any]], options: dict[str, bool]) -> RFrame:
    if verb == "cbind":
        frame = beside(given)
        first = given[0][1]
        if not (isinstance(first, RFrame) and group_names(first)):
            frame = without_tibble(frame)
        return (
            with_factors(frame, columns_of_frames(given))
            if options.get("stringsAsFactors")
            else frame
        )
    frame = stacked([(each.name, value) for each, value in given])
    # A frame with columns has settled their types.
    if options.get("stringsAsFactors") and not any(
        isinstance(part, RFrame) and part.names for _, part in given
    ):
        frame = with_factors(frame)
    return frame if options.get("make.row.names", True) else frame.renumbered()


_FRAME_OPTIONS = {"cbind": ("stringsAsFactors",), "rbind": ("stringsAsFactors", "make.row.names")}


@function("rbind", lacks=["factor.exclude"])
@function(
    "cbind", lacks=["row.names", "check.rows", "check.names", "fix.empty.names"], rows="elementwise"
)
def bind(context: Context, *dots: Promise, deparse_level: int = 1) -> Any:
    if deparse_level not in (0, 1):
        raise NbregError("nbreg's `deparse.level` is 0 or 1. Name the parts, as in `a = x + 1`.")
    plain = context.session.library.as_r
    given = [(each, plain(each.value)) for each in dots if each.value is not None]
    if not given:
        return None
    if any(isinstance(value, RFrame) for _, value in given):
        known = _FRAME_OPTIONS[context.name]
        options = {
            each.name: one_flag(value, each.name) for each, value in given if each.name in known
        }
        return _bound_frames(
            context.name, [pair for pair in given if pair[0].name not in known], options
        )
    parts = [
        (_title(each) if deparse_level else each.name or "", as_atomic(value))
        for each, value in given
    ]
    if context.name == "cbind":
        return _side_by_side("cbind", parts)
    turned = [
        (title, transposed(value) if value.data.ndim == 2 else value.indexed(None))
        for title, value in parts
    ]
    return transposed(_side_by_side("rbind", turned))


@function("diag")
def diag(x: Vector | None = None, nrow: int | None = None, ncol: int | None = None) -> Vector:
    if x is not None and x.values.ndim == 2:
        result = x.holding(x.values.diagonal().copy())
        names = names_of(x)
        if names and x.columns and names[: len(result)] == list(x.columns[: len(result)]):
            result.names = labels(names[: len(result)])
        return result
    if x is not None and x.size == 1 and nrow is None and ncol is None:
        return diag(None, int(x.floats.item()))
    entries = Vector(np.ones(1)) if x is None else x
    nrow = entries.size if nrow is None else nrow
    shape = (nrow, nrow if ncol is None else ncol)
    require_length(math.prod(shape))
    values = np.zeros(shape, dtype=entries.values.dtype)
    np.fill_diagonal(values, operators.recycled(entries, min(shape)).values)
    return entries.holding(values)


@function("diag<-")
def with_diagonal(context: Context, x: Value, value: Value) -> Any:
    steps = np.arange(1, min(_two_way(context, x)) + 1)
    return context.default("[<-", x, np.column_stack([steps, steps]), value=value)


def _two_way(context: Context, x: Value) -> tuple[int, ...]:
    if x.data.ndim != 2:
        raise NbregError(f"`{context.name}` needs a matrix, and this is a vector.")
    return x.shape


@function("row", "col")
def coordinates(context: Context, x: Value) -> np.ndarray:
    rows, columns = np.indices(_two_way(context, x), dtype=np.int64) + 1
    return np.asarray(rows if context.name == "row" else columns)


@function("upper.tri", "lower.tri")
def triangle(context: Context, x: Value, diag: bool = False) -> np.ndarray:
    rows, columns = np.indices(as_matrix(x).shape)
    beyond = columns - rows if context.name == "upper.tri" else rows - columns
    return np.asarray(beyond >= 0 if diag else beyond > 0)


@function("outer", "%o%")
def outer(context: Context, X: Value, Y: Value, FUN: Callback | None = None, *dots: Promise) -> Any:
    if X.data.ndim == 2 or Y.data.ndim == 2:
        raise NbregError("nbreg's `outer` takes two vectors. For matrices, see `kronecker`.")
    require_length(X.size * Y.size)
    rows, columns = np.indices((X.size, Y.size)).reshape(2, -1, order="F")
    if FUN is None:
        result: Value = Vector(numbers(X)[rows] * numbers(Y)[columns])
    else:
        result = as_atomic(FUN(X.take(rows), Y.take(columns), *dots))
    if result.size != len(rows):
        raise NbregError("The function of `outer` must give one value for each pair.")
    entries = result.holding(stripped(result).data.reshape((X.size, Y.size), order="F"))
    return matrix(entries, X.names, names_of(Y))


@function("sweep", spelt=["MARGIN", "STATS", "FUN"])
def sweep(
    context: Context, x: object, margin: int, stats: Value, fun: Callback | None = None
) -> Any:
    shape = _two_way(context, as_atomic(x))
    if margin not in (1, 2):
        raise NbregError("`MARGIN` is 1 for rows or 2 for columns.")
    spread = _filled(stats, shape, by_row=margin == 2)
    return (fun or Callback(Builtin("-"), context.env))(x, spread)
