"""Names, dimensions and other attributes, to read and to set."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count
from nbreg.r.base.arrays import with_sides
from nbreg.r.base.combining import length_of
from nbreg.r.packages.dplyr.grouped import with_columns_named
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, from_python
from nbreg.runtime.frames import RFrame, unique_names
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.sizes import require_characters
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import (
    as_words,
    is_factor,
    kept_attributes,
    labels,
    names_of,
    pick,
    stripped,
)

_RESERVED = (
    "if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE",
    "NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_",
)  # fmt: skip


def _words(names: list[str] | tuple[str, ...] | None) -> Factor | None:
    return None if names is None else text(names)


def _given_names(value: object, size: int, what: str, padded: bool = False) -> list[str] | None:
    if value is None:
        return None
    words = ["<NA>" if word is None else word for word in as_words(stripped(as_atomic(value)))]
    if len(words) > size or (len(words) < size and not padded):
        raise NbregError(
            f"There are {count(len(words), 'name')} for {size:,} {what}. Give one each."
        )
    return words + ["<NA>"] * (size - len(words))


def _shape(thing: object) -> tuple[int, ...] | None:
    if isinstance(thing, Vector | Factor) and "dim" in thing.attributes:
        return tuple(thing.attributes["dim"])
    if isinstance(thing, RFrame) or (isinstance(thing, Vector | Factor) and thing.data.ndim == 2):
        return thing.shape
    if isinstance(thing, Vector) and "table" in thing.attributes.get("class", ()):
        return thing.shape
    return None


@function("dim")
def dim(context: Context, x: object) -> np.ndarray | None:
    shape = _shape(context.session.library.as_r(x))
    return None if shape is None else np.array(shape, dtype=np.int64)


@function("nrow", "ncol", "NROW", "NCOL")
def extent(context: Context, x: object) -> int | None:
    x = context.session.library.as_r(x)
    shape = _shape(x)
    axis = 0 if context.name.lower() == "nrow" else 1
    if shape is not None and axis < len(shape):
        return shape[axis]
    return (length_of(x), 0 if x is None else 1)[axis] if context.name.isupper() else None


@function("dim<-")
def with_dim(x: Value, value: np.ndarray | None) -> Any:
    shape = (x.size,) if value is None else tuple(int(size) for size in value.flat)
    if np.prod(shape) != x.size or is_factor(x):
        raise NbregError(f"Give dimensions whose product is {x.size:,}.")
    return with_sides(x.holding(x.data.reshape(shape, order="F")), None)


@function("length<-")
def with_length(x: Value, value: int) -> Value:
    positions = np.arange(value)
    result = pick(stripped(x), np.where(positions < x.size, positions, -1))
    if x.names is not None and x.data.ndim == 1:
        result.names = labels([*(names_of(x) or []), *[""] * value][:value])
    return result


@function("names")
def names(context: Context, x: object) -> Factor | None:
    x = context.session.library.as_r(x)
    if isinstance(x, RFrame | RList):
        return _words(x.names)
    value = as_atomic(x)
    own = names_of(value) if value.data.ndim == 1 else None
    if own and "table" in class_of(value):
        return text(None if name == "<NA>" else name for name in own)
    return _words(own)


@function("names<-", "setNames", first="value")
def with_names(object_: object, value: object = None, *, nm: object = None) -> Any:
    given = _given_names(nm if value is None else value, length_of(object_), "entries", padded=True)
    if isinstance(object_, RFrame):
        return with_columns_named(
            object_, given or [f"V{at + 1}" for at in range(len(object_.names))]
        )
    if isinstance(object_, RList):
        return replace(object_, names=given)
    vector = as_atomic(object_)
    if vector.data.ndim == 2:
        raise NbregError("A matrix has `rownames` and `colnames`. Set one of those.")
    return replace(
        vector, names=None if given is None else labels(given), attributes=kept_attributes(vector)
    )


@function("unname")
def unname(context: Context, obj: object) -> Any:
    obj = context.session.library.as_r(obj)
    if isinstance(obj, RList):
        return replace(obj, names=None)
    if isinstance(obj, RFrame):
        raise NbregError("A frame's columns need names. Write `unname(as.matrix(d))`.")
    value = as_atomic(obj)
    return replace(value, names=None, columns=None, attributes={}, origin=None)


@function("rownames", "row.names")
def rownames(context: Context, x: object) -> Factor | None:
    x = context.session.library.as_r(x)
    if isinstance(x, RFrame):
        return text(map(str, x.row_names))
    return _words(names_of(x)) if _shape(x) else None


@function("colnames")
def colnames(context: Context, x: object) -> Factor | None:
    x = context.session.library.as_r(x)
    if isinstance(x, RFrame):
        return text(x.names)
    return _words(x.columns) if _shape(x) else None


@function("dimnames")
def dimnames(context: Context, x: object) -> RList | None:
    shape = _shape(context.session.library.as_r(x)) or ()
    sides = [rownames(context, x), colnames(context, x)][: len(shape)]
    if all(side is None for side in sides):
        return None
    titles = getattr(x, "attributes", {}).get("dimension_names")
    return RList(sides, titles and list(titles))


def _as_matrix(context: Context, x: object) -> Value:
    if not isinstance(x, Vector | Factor) or x.data.ndim != 2:
        raise NbregError(
            f"`{context.name[:-2]}` belong to a matrix or a frame, and this is {described(x)}."
            " A vector has `names`."
        )
    return replace(x, attributes=kept_attributes(x))


@function("rownames<-", "row.names<-")
def with_rownames(context: Context, x: object, value: object) -> Any:
    if not isinstance(x, RFrame):
        table = _as_matrix(context, x)
        given = _given_names(value, len(table), "rows")
        return replace(table, names=None if given is None else labels(given), index=None)
    given = _given_names(value, len(x), "rows")
    if given is None:
        return x.renumbered()
    if len(set(given)) < len(given):
        raise NbregError("Two rows would have one name. Give each row its own.")
    if isinstance(value, Vector) and all(word.isdigit() for word in given):
        return x.with_index(pd.Index(value.floats.astype(np.int64) - 1))
    return x.with_index(labels(given))


@function("colnames<-")
def with_colnames(context: Context, x: object, value: object) -> Any:
    if isinstance(x, RFrame):
        return with_names(x, value)
    table = _as_matrix(context, x)
    given = _given_names(value, table.shape[1], "columns")
    return replace(table, columns=None if given is None else tuple(given))


def with_dimnames(value: Value, sides: RList | None) -> Value:
    rows, columns = [*(sides.items if sides else ()), None, None][:2]
    row_names = _given_names(rows, len(value), "rows")
    column_names = _given_names(columns, value.shape[-1], "columns")
    attributes = kept_attributes(value)
    if sides and sides.names:
        attributes = attributes | {"dimension_names": tuple(sides.names)}
    return replace(
        value,
        names=None if row_names is None else labels(row_names),
        columns=None if column_names is None else tuple(column_names),
        attributes=attributes,
    )


@function("dimnames<-")
def set_dimnames(context: Context, x: object, value: RList | None) -> Any:
    if isinstance(x, RFrame) and value is not None and len(value) == 2:
        return with_names(with_rownames(context, x, value.items[0]), value.items[1])
    return with_dimnames(_as_matrix(context, x), value)


OWN_ATTRIBUTE = "attr:"  # keeps a script's attributes apart from nbreg's
_OWN_FUNCTIONS = ("names", "dim", "dimnames", "levels", "class", "row.names")


@function("attr")
def attr(context: Context, x: object, which: str) -> Any:
    if which in _OWN_FUNCTIONS:
        return context.call(which, x)
    attributes = getattr(context.session.library.as_r(x), "attributes", {})
    if OWN_ATTRIBUTE + which in attributes:
        return attributes[OWN_ATTRIBUTE + which]
    if which not in attributes or which in ("display", "attrs"):
        raise NbregError(f'nbreg keeps no attribute "{which}" here.')
    return from_python(attributes[which])


@function("attributes<-")
def without_attributes(x: Value, value: object) -> Value:
    if value is not None:
        raise NbregError("`attributes` can be set to NULL only. Use `names`, `dim` or `levels`.")
    return stripped(x)


def syntactic(name: str) -> str:
    """As R's `make.names`: `log(x)` becomes `log.x.`."""
    if not re.match(r"[^\W\d_]|\.(?!\d)", name):
        name = f"X{name}"
    if name in _RESERVED:
        return f"{name}."
    return re.sub(r"[^\w.]", ".", name)


@function("make.names")
def make_names(names: list[str], unique: bool = False) -> Factor:
    require_characters(sum(map(len, filter(None, names))))
    valid = [syntactic(name or "NA.") for name in names]
    return text(unique_names(valid) if unique else valid)
