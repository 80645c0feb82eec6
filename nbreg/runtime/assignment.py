"""Assigning to a name, or to a part of what a name holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Assign
from nbreg.language.syntax import Call, Index, Member, Name, Node, String
from nbreg.runtime import subscripts
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame, empty_column
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Vector

if TYPE_CHECKING:
    from nbreg.runtime.interpreter import Interpreter


def _inner(target: Node) -> Node:
    """What `x` is in `x$a`, `x[i]` and `names(x)`."""
    if isinstance(target, Member | Index):
        return target.owner
    if isinstance(target, Call) and target.arguments:
        return target.arguments[0].value
    raise NbregError(
        "Only a name, or a part such as `d$x`, `x[i]` or `names(x)`, can be assigned to."
        " To compare, write `==`.",
        target.place,
    )


def _owner(interpreter: Interpreter, target: Index, env: Environment) -> Promise:
    """What `target` is a part of. In `d$new[d$x > 0] <- 1`, the column starts as all missing."""
    inner = target.owner
    if isinstance(inner, Member):
        whole = interpreter.owner(inner, env).value
        if isinstance(whole, RFrame) and inner.name not in whole:
            return Promise(None, inner, env, empty_column(len(whole)))
        if isinstance(whole, RList):
            return Promise(None, inner, env, whole.get(inner.name))
    return interpreter.owner(target, env)


def _home(name: str, env: Environment, outer: bool) -> Environment:
    """`<<-` assigns where the variable already is, else globally."""
    if not outer:
        return env
    enclosing = list(env.chain())[1:] or [env]
    return next((each for each in enclosing if name in each.variables), enclosing[-1])


def _changed_in_place(held: object, chosen: list[subscripts.Slot], value: object) -> bool:
    """Fill an entry, a row or a column of a vector that nothing else refers to, if types allow."""
    if type(held) is not Vector or type(value) is not Vector or value.kind != held.kind:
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
    if source.size != 1 and source.size != target[tuple(where)].size:
        return False
    entries = (
        source.item() if source.size == 1 else source.reshape(target[tuple(where)].shape, order="F")
    )
    target[tuple(where)] = entries
    return True


def assign(interpreter: Interpreter, node: Assign, value: Any, env: Environment) -> None:
    def store(target: Node, new: Any) -> None:
        if isinstance(target, Name | String):
            name = target.name if isinstance(target, Name) else target.value
            _home(name, env, node.outer).assign(name, new)
            return
        inner = _inner(target)
        given = Promise("value", node.value, env, new)
        if isinstance(target, Index):
            slots = interpreter.slots(target, env)
            if isinstance(inner, Name) and not node.outer and inner.name in env.variables:
                _store_entries(interpreter, target, inner.name, slots, given)
                return
            function = "[[<-" if target.double else "[<-"
            arguments = [_owner(interpreter, target, env), *slots, given]
        elif isinstance(target, Member):
            function = "$<-"
            arguments = [
                interpreter.owner(target, env),
                Promise(None, String(target.name), env),
                given,
            ]
        else:
            assert isinstance(target, Call)
            function = f"{target.function}<-"
            arguments = [*interpreter.promises(target.arguments, env), given]
        store(inner, interpreter.apply(interpreter.function_named(function, env), arguments, env))

    store(node.target, value)


def _store_entries(
    interpreter: Interpreter, target: Index, name: str, slots: list[Promise], given: Promise
) -> None:
    """`x[i] <- value`. The first time makes a copy, which later times may change in place."""
    env = given.env
    held = env.variables[name]
    if name in env.unshared and env.unshared[name] is held and not target.options:
        chosen = subscripts.given(slots)  # a subscript may itself use the vector, and share it
        if env.unshared.get(name) is held and _changed_in_place(held, chosen, given.value):
            return
    owner = interpreter.owner(target, env)
    result = interpreter.call_builtin(
        "[[<-" if target.double else "[<-", [owner, *slots, given], env
    )
    env.assign(name, result)
    if type(result) is Vector and not result.attributes and result is not owner.value:
        env.unshared[name] = result
