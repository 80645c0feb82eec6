"""Compiling assignment: to a name, or to a part of what a name holds."""

from __future__ import annotations

from collections.abc import Callable
from math import trunc
from typing import Any, TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.limits import VECTOR_LENGTH
from nbreg.language.programs import Assign
from nbreg.language.syntax import Call, Index, Member, Name, Node, String
from nbreg.runtime import subscripts
from nbreg.runtime.brackets import (
    Compile,
    Promises,
    cell,
    evaluated_slots,
    leaf_of,
    name_of,
    owner_of,
    promising,
    single_slots,
    slots_of,
)
from nbreg.runtime.calls import REJECTIONS, call, raise_at
from nbreg.runtime.environment import Code, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.new_columns import NewColumn
from nbreg.runtime.objects import Builtin, RList
from nbreg.runtime.scalars import DOUBLE, POSITIONS, SCALARS, boxed, entry
from nbreg.runtime.values import Vector, one_word
from nbreg.runtime.vectors import is_text

Store: TypeAlias = Callable[[Environment, Any], None]
# The same, given the subscripts if they have been evaluated.
StoreAt: TypeAlias = Callable[[Environment, Any, list[Promise] | None], None]

# A value's kind, and that of a vector which can take it and stay as it is.
_FITTING_KINDS = {(kind, kind) for kind in ("number", "logical", "date")} | {("logical", "number")}


def assignment(node: Assign, child: Compile) -> Code:
    value_of = child(node.value)
    if isinstance(node.target, Name) and not node.outer:
        name = node.target.name

        def bind(env: Environment) -> Any:
            value = env.variables[name] = value_of(env)
            return value

        return bind
    target = node.target
    if isinstance(target, Index) and isinstance(target.owner, Name) and not node.outer:
        slots = single_slots(target)
        if len(slots) == 1:
            return _fill_vector(node, target, target.owner.name, child(slots[0]), child)
    store = _store(node, target, child)

    def run(env: Environment) -> Any:
        value = value_of(env)
        try:
            store(env, value)
        except REJECTIONS as error:
            raise_at(node, error)
        return value

    return run


def _home(name: str, env: Environment) -> Environment:
    """`<<-` assigns where the variable already is, else globally."""
    enclosing = list(env.chain())[1:] or [env]
    return next((each for each in enclosing if name in each.variables), enclosing[-1])


def _store(node: Assign, target: Node, child: Compile) -> Store:
    """`f(x, i) <- value` is ``x <- `f<-`(x, i, value)``, and `x` may be such a part in turn."""
    if isinstance(target, Name | String):
        name = target.name if isinstance(target, Name) else target.value
        is_part = target is not node.target

        def store_whole(env: Environment, value: Any) -> None:
            home = _home(name, env) if node.outer else env
            if is_part and home is not env and name in env.variables:
                raise NbregError(f"`{name}` is a variable here and outside too. Rename this one.")
            home.assign(name, value)

        return store_whole
    if isinstance(target, Index) and isinstance(target.owner, Name) and not node.outer:
        general = _store_entries(node, target, target.owner.name, child)
        if len(slots := single_slots(target)) == 2:
            row, column = map(child, slots)
            return _store_in_matrix(target, target.owner.name, row, column, general)
        return lambda env, value: general(env, value, None)
    replacement = _replacement(target, child)
    if replacement is None:
        return _refusal(target)
    function, inner, promises = replacement
    store_inner = _store(node, inner, child)

    def store(env: Environment, value: Any) -> None:
        arguments = [*promises(env), Promise("value", node.value, env, value)]
        store_inner(env, call(env.session.function_named(function, env), arguments, env))

    return store


def _refusal(target: Node) -> Store:
    def refuse(env: Environment, value: Any) -> None:
        raise NbregError(
            "Only a name, or a part such as `d$x`, `x[i]` or `names(x)`, can be assigned to."
            " To compare, write `==`.",
            target.place,
        )

    return refuse


def _replacement(target: Node, child: Compile) -> tuple[str, Node, Promises] | None:
    """The function that replaces this part, what it is a part of, and the other arguments."""
    if isinstance(target, Member):
        owner = _owner_to_change(target, child)
        name = name_of(target)
        return "$<-", target.owner, lambda env: [owner(env), name(env)]
    if isinstance(target, Index):
        whole = _owner_to_change(target, child)
        slots = slots_of(target, child)
        function = "[[<-" if target.double else "[<-"

        def promises(env: Environment) -> list[Promise]:
            held, *rows = given = [whole(env), *slots(env)]
            if isinstance(held, NewColumn) and single_slots(target):
                held.watch(rows[0].value)
            return given

        return function, target.owner, promises
    if isinstance(target, Call) and target.arguments:
        inner = target.arguments[0].value
        return f"{target.function}<-", inner, promising(target.arguments, child)
    return None


def _owner_to_change(target: Index | Member, child: Compile) -> Callable[[Environment], Promise]:
    """In `d$new[i] <- 1` the column starts as all missing, and in `l$new$a <- 1` a part as NULL."""
    owner = owner_of(target, child)
    inner = target.owner
    if not isinstance(inner, Member | Index):
        return owner
    slots = single_slots(inner) if isinstance(inner, Index) and inner.double else []
    if isinstance(inner, Index) and len(slots) != 1:
        return owner
    key = inner.name if isinstance(inner, Member) else child(slots[0])
    outer = _owner_to_change(inner, child)

    def started(env: Environment) -> Promise:
        holder = outer(env)
        whole = holder.value
        if whole is None:
            return Promise(None, inner, env, None)
        if not isinstance(whole, RFrame | RList):
            return owner(env)
        if isinstance(key, str):
            name = key
        elif is_text(subscript := boxed(key(env))):
            name = one_word(subscript, "[[")
        else:
            given = [Promise(None, inner, env, each) for each in (whole, subscript)]
            return Promise(None, inner, env, call(Builtin("[["), given, env))
        if isinstance(whole, RList):
            return Promise(None, inner, env, whole.get(name))
        if name in whole:
            return Promise(None, inner, env, whole.column(name))
        return NewColumn(inner, env, holder, name)

    return started


def _filled_in_place(held: Vector, chosen: list[subscripts.Slot], value: object) -> bool:
    """Fill an entry, a row or a column of a vector that nothing else refers to, if types allow."""
    if type(value) is not Vector or (value.kind, held.kind) not in _FITTING_KINDS:
        return False
    target = held.values
    source = value.values
    fits = source.dtype == target.dtype or np.can_cast(source.dtype, target.dtype)
    if len(chosen) != target.ndim or not fits:
        return False
    where: list[int | slice] = []
    for slot, size in zip(chosen, target.shape, strict=True):
        if slot is None:
            where.append(slice(None))
        elif place := subscripts.single_place(slot, size):
            where.append(place - 1)
        else:
            return False
    part = target[tuple(where)]
    if source.size not in (1, part.size):
        return False
    entries = source.item() if source.size == 1 else source.reshape(part.shape, order="F")
    target[tuple(where)] = entries
    return True


def _store_entries(node: Assign, target: Index, name: str, child: Compile) -> StoreAt:
    """`x[i] <- value`. The first time makes a copy, which later times may change in place."""
    owner = owner_of(target, child)
    slots = slots_of(target, child)
    function = Builtin("[[<-" if target.double else "[<-")

    def store(env: Environment, value: Any, given: list[Promise] | None) -> None:
        given = given or slots(env)
        if _unshared(env, name) is not None and not target.options:
            chosen = subscripts.given(given)  # a subscript may itself use the vector, and share it
            held = _unshared(env, name)
            if held is not None and _filled_in_place(held, chosen, boxed(value)):
                return
        whole = owner(env)
        result = call(function, [whole, *given, Promise("value", node.value, env, value)], env)
        env.assign(name, result)
        if type(result) is Vector and not result.attributes and result is not whole.value:
            env.unshared[name] = result

    return store


def _unshared(env: Environment, name: str) -> Vector | None:
    held = env.unshared.get(name)
    return held if held is env.variables.get(name) else None


def _number(value: Any) -> Any:
    """A single number or truth value as a scalar, whatever its name. Otherwise None."""
    if type(value) is Vector and value.values.size == 1:
        return entry(value, 0)
    return value if type(value) in SCALARS else None


def _can_grow(held: Vector) -> bool:
    return held.names is None and len(held) < VECTOR_LENGTH


def _fill_vector(node: Assign, target: Index, name: str, position: Code, child: Compile) -> Code:
    """`x[i] <- value`, where a number goes straight into its place: the common step of a loop."""
    value_of = child(node.value)
    counter, _ = leaf_of(position)
    store = _store_entries(node, target, name, child)

    def general(env: Environment, value: Any, given: list[Promise] | None) -> Any:
        try:
            store(env, value, given)
        except REJECTIONS as error:
            raise_at(node, error)
        return value

    def run(env: Environment) -> Any:
        value = value_of(env)
        number = value if type(value) in SCALARS else _number(value)
        if number is None or name not in env.unshared:
            return general(env, value, None)
        at: Any
        if not counter or type(at := env.variables.get(counter)) is not int:
            at = position(env)
        held: Any = env.unshared.get(name)
        if held is not None and held is env.variables[name] and type(at) in POSITIONS:
            values = held.values
            if held.kind == "number":
                fits = values.dtype is DOUBLE
            else:
                fits = held.kind == "logical" and type(number) is bool
            if fits and values.ndim == 1 and 1 <= at <= len(values):
                values[trunc(at) - 1] = number
                return value
            if fits and values.ndim == 1 and at == len(values) + 1 and _can_grow(held):
                grown = held.holding(np.concatenate([values, [number]]))
                env.variables[name] = env.unshared[name] = grown
                return value
        return general(env, value, evaluated_slots(target, env, at))

    return run


def _store_in_matrix(
    target: Index, name: str, row_of: Code, column_of: Code, general: StoreAt
) -> Store:
    def store(env: Environment, value: Any) -> None:
        number = _number(value)
        if number is None or name not in env.unshared:
            return general(env, value, None)
        row = row_of(env)
        column = column_of(env)
        held = _unshared(env, name)
        at = None if held is None else cell(held, row, column)
        if held is not None and at and held.kind == "number" and held.values.dtype is DOUBLE:
            held.values[at] = number
            return None
        return general(env, value, evaluated_slots(target, env, row, column))

    return store
