"""Compiling a call of a function that has a quick way for plain values."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from nbreg.language.programs import Empty
from nbreg.language.syntax import Call
from nbreg.runtime.brackets import Compile, leaf_of
from nbreg.runtime.calls import REJECTIONS, call, raise_at
from nbreg.runtime.environment import Code, Environment, Promise
from nbreg.runtime.library import LIBRARY, builtin_named
from nbreg.runtime.matching import EXTRA, keywords_for
from nbreg.runtime.scalars import unboxed


def short_call(node: Call, child: Compile, general: Code) -> Code | None:
    """The call by way of the function's shortcut, if it has one that takes these arguments."""
    name = node.function
    shortcut = LIBRARY.shortcuts.get(name)
    if shortcut is None or EXTRA in node.names:
        return None
    keywords = keywords_for(shortcut, [each.name for each in node.arguments])
    if keywords is None or any(type(each.value) is Empty for each in node.arguments):
        return None
    order = _order_in_r(node, shortcut, keywords)
    own = builtin_named(name)
    codes = [child(argument.value) for argument in node.arguments]
    only = codes[0] if len(codes) == 1 and not keywords else None
    number = leaf_of(only)[1] if only else 0

    def run(env: Environment) -> Any:
        session = env.session
        try:
            outer: Environment | None = env
            while outer is not None and name not in outer.variables:
                outer = outer.parent
            found = (outer is None and session.functions.get(name)) or env.find_function(name)
            if found is not own or name not in session.shortcuts:
                return general(env)
            if only:
                values: Sequence[Any] = (number or only(env),)
                result = shortcut(session, values[0])
            else:
                values = _values_in_order(codes, order, env) if order else _values(codes, env)
                if keywords:
                    result = shortcut(session, **dict(zip(keywords, values, strict=True)))
                else:
                    result = shortcut(session, *values)
            if result is not None:
                session.visible = True
                return result
            return unboxed(call(own, _evaluated(node, env, values), env, node))
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def _order_in_r(node: Call, shortcut: Callable[..., object], keywords: list[str]) -> list[int]:
    """The arguments' places, as R evaluates them. Empty if that is how they stand."""
    parameters = list(inspect.signature(shortcut).parameters)[1:]
    order = [LIBRARY.functions[node.function].first, *parameters]
    ranks = [order.index(name) for name in keywords or parameters[: len(node.arguments)]]
    return [] if ranks == sorted(ranks) else sorted(range(len(ranks)), key=ranks.__getitem__)


def _values_in_order(codes: list[Code], order: list[int], env: Environment) -> list[Any]:
    values = {at: codes[at](env) for at in order}
    return [values[at] for at in range(len(codes))]


def _values(codes: list[Code], env: Environment) -> list[Any]:
    """Apart, since a comprehension would slow every call of the function around it."""
    return [code(env) for code in codes]


def _evaluated(node: Call, env: Environment, values: Sequence[Any]) -> list[Promise]:
    given = zip(node.arguments, values, strict=True)
    return [Promise(each.name, each.value, env, value) for each, value in given]
