"""The `as.` and `is.` families, classes, and whether two values are the same."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.arrays import cells_of
from nbreg.r.base.combining import length_of, unlisted
from nbreg.r.base.factors import without_missing_level
from nbreg.r.packages.dplyr.grouped import EACH_ROW, grouping_of
from nbreg.runtime import spelling
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import MULTIWAY, as_atomic, as_list
from nbreg.runtime.formatting import is_nan, number_as_text
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin, Closure, RFormula, RList, class_of
from nbreg.runtime.sizes import require_walkable
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import (
    as_integers,
    as_words,
    from_words,
    is_factor,
    is_integer,
    is_text,
    labels,
    level_codes,
    names_of,
    note_codes,
    shaped_like,
    stripped,
)

_TRUTHS = {
    **dict.fromkeys(["TRUE", "true", "True", "T"], 1.0),
    **dict.fromkeys(["FALSE", "false", "False", "F"], 0.0),
}
_TOLERANCE = 1.5e-8


def _entries(context: Context, x: object) -> Value:
    """Bare, but still lining up with its rows. A list must hold single values."""
    x = context.session.library.as_r(x)
    if isinstance(x, RList | RFrame):
        if any(length_of(item) != 1 for item in as_list(x).items):
            raise NbregError(
                f"`{context.name}` takes a vector. Pick a column, or use `unlist` or `as.matrix`."
            )
        x = unlisted(x)
    value = as_atomic(x)
    entries = stripped(value)
    return entries.indexed(value.index, value.origin) if value.size == len(value) else entries


def _typed_numbers(words: Factor) -> np.ndarray:
    parsed = [spelling.plain_number(word) for word in words.levels]
    unread = (word for word, number in zip(words.levels, parsed, strict=True) if number is None)
    if any(map(spelling.looks_like_number, unread)):
        numbers(words)  # refuses "1,5" or "$3", which would turn into missing values without a word
    return words.spread(np.nan if number is None else number for number in parsed)


def _codes(context: Context, factor: Factor) -> np.ndarray:
    known = context.remember(lambda: len(factor.keys), factor)
    if (factor.codes >= known).any():
        level = factor.levels[factor.codes.max()]
        raise NbregError(f'The level "{level}" was not in the data that were fitted.')
    return level_codes(factor).floats


@function("as.numeric", "as.double", rows="rowwise")
def as_numeric(context: Context, x: object) -> Vector:
    value = _entries(context, x)
    if isinstance(value, Factor):
        note_codes(value)
    if isinstance(value, Vector) or value.numeric:
        return Vector(numbers(value), index=value.index, origin=value.origin)
    entries = _typed_numbers(value) if value.kind == "text" else _codes(context, value)
    return Vector(entries, index=value.index, origin=value.origin)


@function("as.integer", rows="rowwise")
def as_integer(context: Context, x: object) -> Vector:
    value = as_numeric(context, x)
    whole = np.where(np.abs(value.floats) < 2**31, np.trunc(value.floats), np.nan)
    return Vector(as_integers(whole), index=value.index, origin=value.origin)


@function("as.logical", rows="rowwise")
def as_logical(context: Context, x: object) -> Vector:
    value = _entries(context, x)
    if isinstance(value, Factor):
        flags = value.spread(_TRUTHS.get(word, np.nan) for word in value.levels)
    else:
        flags = np.where(value.missing(), np.nan, value.floats != 0)
    return Vector(
        flags if np.isnan(flags).any() else flags == 1,
        "logical",
        index=value.index,
        origin=value.origin,
    )


@function("as.character", rows="rowwise")
def as_character(context: Context, x: object) -> Factor:
    value = _entries(context, x)
    if isinstance(value, Factor) and is_factor(value):
        value = without_missing_level(value)
    return from_words(as_words(value)).indexed(value.index, value.origin)


@function("as.vector")
def as_vector(
    context: Context, x: object, mode: Literal["any", "numeric", "character", "list"] = "any"
) -> Any:
    if mode != "any":
        return context.call(f"as.{mode}", x)
    if x is None or isinstance(x, RList | RFrame):
        return x and as_list(x)
    if isinstance(x, Vector) and x.kind == "date":
        return context.call("as.numeric", x)
    return as_character(context, x) if is_factor(x) else _entries(context, x)


@function("as.list")
def as_list_(x: RList) -> RList:
    return RList(x.items, x.names)


def _is_atomic(thing: object) -> bool:
    return isinstance(thing, Vector | Factor)


def _of_kind(kind: str) -> Callable[[object], bool]:
    return lambda thing: isinstance(thing, Vector | Factor) and thing.kind == kind


def _is_matrix(thing: object) -> bool:
    return isinstance(thing, Vector | Factor) and thing.data.ndim == 2


_TESTS: dict[str, Callable[[Any], bool]] = {
    "is.null": lambda thing: thing is None,
    "is.numeric": _of_kind("number"),
    "is.double": lambda thing: _of_kind("number")(thing) and not is_integer(thing),
    "is.integer": is_integer,
    "is.logical": _of_kind("logical"),
    "is.character": is_text,
    "is.factor": is_factor,
    "is.ordered": _of_kind("ordered"),
    "is.matrix": _is_matrix,
    "is.array": lambda thing: _is_matrix(thing) or MULTIWAY in class_of(thing),
    "is.atomic": _is_atomic,
    "is.data.frame": lambda thing: isinstance(thing, RFrame),
    "is.list": lambda thing: isinstance(thing, RList | RFrame) or not class_of(thing),
    "is.function": lambda thing: isinstance(thing, Closure | Builtin),
    "is.vector": lambda thing: (
        class_of(thing)[:1] in [("numeric",), ("integer",), ("logical",), ("character",), ("list",)]
    ),
    "isTRUE": lambda thing: _of_kind("logical")(thing) and thing.floats.ravel().tolist() == [1],
    "isFALSE": lambda thing: _of_kind("logical")(thing) and thing.floats.ravel().tolist() == [0],
}


@function(*_TESTS)
def test(context: Context, x: object) -> bool:
    return _TESTS[context.name](x)


def gaps(value: Value) -> np.ndarray:
    """Which entries are missing, in the value's shape."""
    return stripped(value).missing().reshape(value.shape, order="F")


def _flags(flags: np.ndarray, model: Value) -> Vector:
    return Vector(
        flags, "logical", model.names, model.columns, index=model.index, origin=model.origin
    )


@function("is.na", rows="elementwise")
def is_na(context: Context, x: object) -> Vector:
    x = context.session.library.as_r(x)
    if isinstance(x, RFrame):
        flags = np.zeros(x.shape, dtype=bool)
        for at, (_, column) in enumerate(x.items()):
            flags[:, at] = column.missing()
        return Vector(
            flags, "logical", x.matrix_row_names, tuple(x.names), index=x.index, origin=x.origin
        )
    if isinstance(x, RList):
        single = [_is_atomic(item) and item.size == 1 and item.missing().all() for item in x.items]
        return Vector(np.array(single, dtype=bool), "logical", labels(x.names) if x.names else None)
    value = as_atomic(x)
    return _flags(gaps(value), value)


@function("anyNA")
def any_na(context: Context, x: object) -> bool:
    return bool(is_na(context, x).values.any())


@function("is.nan", "is.finite", "is.infinite")
def is_special(context: Context, x: Value) -> Vector:
    if isinstance(x, Factor):
        return _flags(~gaps(x) & (context.name == "is.finite" and is_factor(x)), x)
    tests: dict[str, Any] = {"is.nan": is_nan, "is.finite": np.isfinite, "is.infinite": np.isinf}
    return _flags(tests[context.name](x.floats), x)


@function("class")
def class_(x: object) -> Factor:
    if isinstance(x, Vector | Factor) and "labels" in x.attributes:
        return text(["haven_labelled", "vctrs_vctr", "character" if is_text(x) else "double"])
    classes = [each for each in class_of(x) if each != MULTIWAY] or [type(x).__name__]
    if isinstance(x, RFrame) and (keys := grouping_of(x)):
        classes.insert(0, "rowwise_df" if EACH_ROW in keys else "grouped_df")
    return text(classes)


@function("inherits")
def inherits(context: Context, x: object, what: list[str]) -> bool:
    return bool(set(context.call("class", x).labels()) & set(what))


@function("unclass")
def unclass(context: Context, x: object) -> Any:
    if not isinstance(x, Vector | Factor):
        parts = as_list(context.session.library.as_r(x))
        return RList(parts.items, parts.names)
    if MULTIWAY in class_of(x):
        return replace(x, attributes=x.attributes | {"class": (MULTIWAY, "array")})
    plain = level_codes(x) if is_factor(x) else Vector(x.data) if x.kind == "date" else x
    return replace(shaped_like(plain, x), attributes={})


@function("typeof", "mode")
def type_of(context: Context, x: object) -> str:
    if isinstance(x, Vector | Factor):
        name = "integer" if is_factor(x) else class_of(stripped(x))[0]
        if context.name == "mode":
            return "numeric" if name in ("integer", "Date") else name
        return "double" if name in ("numeric", "Date") else name
    if isinstance(x, RFormula):
        return "language" if context.name == "typeof" else "call"
    if isinstance(x, Closure | Builtin):
        return "closure" if context.name == "typeof" else "function"
    return "NULL" if x is None else "list"


@function("identical")
def identical(x: object, y: object) -> bool:
    if class_of(x) != class_of(y):
        return False
    if isinstance(x, Vector | Factor) and isinstance(y, Vector | Factor):
        layouts = [
            (cells_of(v).shape, class_of(stripped(v)), names_of(v), v.columns) for v in (x, y)
        ]
        if layouts[0] != layouts[1]:
            return False
        if isinstance(x, Factor) and isinstance(y, Factor):
            same_levels = x.kind == "text" or x.levels == y.levels
            return same_levels and np.array_equal(x.labels(), y.labels())
        first, second = x.data.astype(float), y.data.astype(float)
        are_equal = np.array_equal(first, second, equal_nan=True)
        return are_equal and np.array_equal(is_nan(first), is_nan(second))
    if not isinstance(x, RList | RFrame):
        return x is y or x == y
    if isinstance(x, RFrame) and isinstance(y, RFrame) and not x.index.equals(y.index):
        return False
    require_walkable(x)
    one, other = as_list(x), as_list(y)
    same_layout = one.names == other.names and len(one) == len(other)
    return same_layout and all(map(identical, one.items, other.items))


def _differing_names(target: Value, current: Value) -> list[str]:
    one, other = names_of(target), names_of(current)
    if one is None and other is None:
        return []
    if one is None or other is None:
        has, lacks = ("target", "current") if other is None else ("current", "target")
        return [f"names for {has} but not for {lacks}"]
    unlike = sum(a != b for a, b in zip(one, other, strict=False))
    return [f"Names: {unlike} string mismatch{'es' if unlike > 1 else ''}"] if unlike else []


def _differing_labels(target: object, current: object, check_names: bool) -> list[str]:
    """Of two vectors or matrices. R's words for attributes are longer."""
    if not isinstance(target, Value) or not isinstance(current, Value):
        return []
    if target.data.ndim == current.data.ndim == 1:
        return _differing_names(target, current) if check_names else []
    if target.shape != current.shape:
        return ["Attributes: the dimensions differ"]
    is_alike = target.columns == current.columns and not _differing_names(target, current)
    return [] if is_alike else ["Attributes: the names of the rows or columns differ"]


@function("all.equal")
def all_equal(
    target: object,
    current: object,
    tolerance: float = _TOLERANCE,
    *,
    check_attributes: bool = True,
    check_names: bool = True,
) -> bool | list[str]:
    """True, or how the two differ."""
    found = _differing_labels(target, current, check_names) if check_attributes else []
    values = _compared_values(target, current, tolerance)
    return [*found, values] if isinstance(values, str) else found or True


def _compared_values(target: object, current: object, tolerance: float) -> bool | str:
    first, second = (as_atomic(unlisted(thing)) for thing in (target, current))
    if isinstance(first, Factor) or isinstance(second, Factor):
        return np.array_equal(as_words(first), as_words(second)) or "The categories differ"
    one = stripped(first).floats
    other = stripped(second).floats
    if len(one) != len(other):
        return f"Numeric: lengths ({len(one)}, {len(other)}) differ"
    if (np.isnan(one) != np.isnan(other)).any():
        return (
            f"'is.NA' value mismatch: {np.isnan(other).sum()} in current"
            f" {np.isnan(one).sum()} in target"
        )
    unequal = (one != other) & ~np.isnan(one)
    if not unequal.any():
        return True
    gap = np.abs(one - other)[unequal].mean()
    size = np.abs(one[unequal]).mean()
    relative = np.isfinite(size) and size > tolerance
    if relative:
        gap /= size
    kind = "relative" if relative else "absolute"
    return bool(gap <= tolerance) or f"Mean {kind} difference: {number_as_text(gap, 7)}"
