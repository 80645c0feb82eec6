"""Operators and brackets. They are functions, so that classes can have methods for them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.runtime import operators, replacement, subscripts
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame_like, as_list
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import Factor, Vector, one_flag, one_number, text
from nbreg.runtime.vectors import LARGEST_INTEGER, is_factor, note_dates_kept, require_length


@function(*sorted(operators.BINARY), "!")
def operator(context: Context, e1: object, e2: object = MISSING) -> object:
    sides = [context.session.library.as_r(side) for side in (e1, e2) if side is not MISSING]
    values = [as_atomic(side) for side in sides]
    if len(values) == 2 and context.name != "!":
        return as_frame_like(operators.binary(context.name, *values), sides, is_operator=True)
    if len(values) == 2 or context.name not in "+-!":
        raise NbregError(f"`{context.name}` doesn't take {len(values)} operands.")
    return as_frame_like(operators.unary(context.name, values[0]), sides, is_operator=True)


@function(":")
def colon(from_: Vector, to: Vector) -> Vector:
    if from_.size != 1 or to.size != 1:
        raise NbregError(
            "`a:b` counts from one number to another. Give each side one number; to multiply,"
            " write `a * b`."
        )
    start = one_number(from_, "from")
    stop = one_number(to, "to")
    length = abs(stop - start) + 1 + 1e-10
    require_length(length if math.isfinite(length) else math.inf)
    steps = np.arange(int(length), dtype=np.int64)
    is_whole = start.is_integer() and max(abs(start), abs(stop)) <= LARGEST_INTEGER
    first = int(start) if is_whole else start
    return Vector(first + steps if start <= stop else first - steps)


def _split_drop(
    owner: object, dots: tuple[Promise, ...]
) -> tuple[list[subscripts.Slot], bool | None]:
    if isinstance(owner, RFrame) and len(dots) > 1 and "tbl_df" not in class_of(owner):
        subscripts.given([each for each in dots[1:] if each.name is None])  # R draws these first
    drop = None
    for option in dots:
        if option.name == "drop":
            drop = one_flag(option.value, "drop")
        elif option.name is not None:
            raise NbregError(
                f"Brackets take no argument `{option.name}` here. To compare, write `==`.",
                option.place,
            )
    return subscripts.given([each for each in dots if each.name is None]) or [None], drop


@function("[")
def part(context: Context, x: object, /, *dots: Promise) -> Any:
    owner = context.session.library.as_r(x)
    slots, drop = _split_drop(x, dots)
    if isinstance(owner, Vector | Factor):
        picked = subscripts.of_value(owner, slots, drop is not False)
        if drop and is_factor(picked):
            return as_factor(picked).without_unused().uncontrasted()
        return picked
    if isinstance(owner, RFrame):
        rows = subscripts.of_frame(owner, slots, drop is not False)
        is_one_row = drop and len(slots) == 2 and isinstance(rows, RFrame) and len(rows) == 1
        return as_list(rows) if is_one_row else rows
    if isinstance(owner, RList):
        return subscripts.of_list(owner, slots)
    if owner is not None:
        raise subscripts.not_subscriptable(owner)
    return None


@function("[[")
def element(context: Context, x: object, /, *dots: Promise) -> Any:
    slots, _ = _split_drop(x, dots)
    library = context.session.library
    if library.method_for("$", x) and len(slots) == 1 and isinstance(slots[0], Factor):
        return context.call("$", x, slots[0])
    return subscripts.element(library.as_r(x), slots)


@function("$")
def member(context: Context, x: object, name: str) -> Any:
    return subscripts.member(context.session.library.as_r(x), name)


def _changeable(context: Context, x: object) -> Any:
    owner = context.session.library.as_r(x)
    if owner is not None and not isinstance(owner, Vector | Factor | RList | RFrame):
        raise subscripts.not_subscriptable(owner)
    return owner


@function("[<-")
def with_part(context: Context, x: object, /, *dots: Promise, value: object) -> Any:
    owner = _changeable(context, x)
    slots, _ = _split_drop(x, dots)
    if isinstance(owner, RFrame):
        return replacement.in_frame(owner, slots, value)
    if isinstance(owner, RList) or isinstance(value, RList):
        if len(slots) != 1:
            raise NbregError("A list takes one subscript. To make it a vector, use `unlist`.")
        items = None if value is None else as_list(value).items
        return replacement.in_list(as_list(owner), slots[0], items)
    old = as_atomic(owner)
    changed = replacement.in_value(old, slots, as_atomic(value))
    if old.kind != "date":
        note_dates_kept("[<-", changed)
    return changed


@function("[[<-")
def with_element(context: Context, x: object, /, *dots: Promise, value: object) -> Any:
    owner = _changeable(context, x)
    slots, _ = _split_drop(x, dots)
    if any(slot is None or slot.size != 1 for slot in slots):
        raise NbregError("`[[ ]]` sets exactly one entry. To set several, use `[ ]`.")
    if any(slot is not None and slot.kind == "logical" for slot in slots):
        raise NbregError("`[[ ]]` takes a position or a name. For a condition, use `[ ]`.")
    if isinstance(owner, RFrame):
        return replacement.in_frame(owner, slots, value)
    is_single = isinstance(value, Vector | Factor) and value.size == 1
    if isinstance(owner, Vector | Factor) and (is_single or owner.size):
        return replacement.in_value(owner, slots, as_atomic(value))
    return replacement.in_list(as_list(owner), slots[0], None if value is None else [value])


@function("$<-")
def with_member(context: Context, x: object, name: str, value: object) -> Any:
    owner = _changeable(context, x)
    if isinstance(owner, RFrame):
        column = None if value is None else as_atomic(context.session.library.as_r(value))
        return owner.with_column(name, column)
    if isinstance(owner, Vector | Factor) and owner.size:
        raise NbregError(f'`$` sets a part of a frame or a list. Here, write `["{name}"]`.')
    return replacement.in_list(as_list(owner), text([name]), None if value is None else [value])
