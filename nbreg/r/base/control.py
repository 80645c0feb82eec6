"""Steering a script."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.language.syntax import Name, Node
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.library import function, refuse
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_words


@function("invisible", invisible=True)
def invisible(x: object = None) -> object:
    return x


@function("identity", "force")
def identity(x: object) -> object:
    return x


@function("suppressMessages", "suppressWarnings", "suppressPackageStartupMessages")
def quietly(context: Context, expr: Promise) -> Any:
    return context.passed_on(expr)


@function("local")
def local(context: Context, expr: Promise) -> Any:
    return context.passed_on(context.evaluate(expr.node, context.within({}, expr.env)))


@function("switch")
def switch(context: Context, choice: Value, /, *cases: Promise) -> Any:
    if choice.size != 1:
        raise NbregError("`switch` chooses by one word or one number.")
    if isinstance(choice, Vector):
        chosen = [case for at, case in enumerate(cases) if at + 1 == np.trunc(choice.floats.item())]
    else:
        word = as_words(choice).item()
        if choice.kind != "text":
            context.note("R gives the case at the factor's code. This is the one of its name.")
        starts = [at for name in (word, None) for at, case in enumerate(cases) if case.name == name]
        # A case with no value falls through to the next.
        later = cases[starts[0] :] if starts else ()
        chosen = [case for case in later if not isinstance(case.node, Empty)]
    return context.passed_on(chosen[0]) if chosen else context.invisible(None)


@function("stopifnot", invisible=True, lacks=["exprs", "exprObject", "local"])
def stopifnot(*conditions: Promise) -> None:
    for condition in conditions:
        value = condition.value
        if not (
            isinstance(value, Vector) and value.kind == "logical" and (value.floats == 1).all()
        ):
            raise NbregError(condition.name or f"`{condition.text}` is not TRUE.", condition.place)


@function("missing")
def missing(context: Context, x: Node) -> bool:
    given = _argument(x, context.env)
    # A default is evaluated among the function's own variables, and an argument among its caller's.
    if given is not None and given.env is context.env:
        return True
    # One that a caller lacked, with no default, may have been passed on.
    while given is not None and not isinstance(given.node, Empty):
        passed = _argument(given.node, given.env)
        if passed is not None and passed.env is given.env:
            return isinstance(passed.node, Empty)
        given = passed
    return given is not None


def _argument(node: Node, env: Environment) -> Promise | None:
    given = env.variables.get(node.name) if isinstance(node, Name) else None
    return given if isinstance(given, Promise) else None


@function("match.arg")
def match_arg(
    context: Context, arg: Promise, choices: list[str] | None = None, several_ok: bool = False
) -> list[str]:
    """With no `choices`, they are the parameter's default."""
    if choices is None:
        caller = context.env.closure
        default = dict(caller.node.parameters if caller else ()).get(arg.text)
        if default is None:
            raise NbregError(
                "`match.arg` needs `choices`, or a parameter whose default lists them."
            )
        choices = as_words(as_atomic(context.evaluate(default))).tolist()
    words = as_words(as_atomic(arg.value)).tolist()
    if not words or (words == choices and not several_ok):
        return choices[:1]
    starting = {word: [each for each in choices if each.startswith(word or "\0")] for word in words}
    chosen = [
        word if word in choices else starting[word][0]
        for word in words
        if word in choices or len(starting[word]) == 1
    ]
    if not chosen or (len(words) > 1 and not several_ok):
        listed = ", ".join(f'"{each}"' for each in choices)
        raise NbregError(f"`{arg.text}` must be one of {listed}.")
    return chosen


@function("exists")
def exists(context: Context, x: str) -> bool:
    return context.env.find(x) is not MISSING or context.has_function(x)


@function("get")
def get(context: Context, x: str) -> Any:
    return context.evaluate(Name(x))


@function("mget")
def get_several(context: Context, x: list[str]) -> RList:
    return RList([get(context, name) for name in x], x)


@function("assign", invisible=True)
def assign(context: Context, x: str, value: object) -> object:
    context.assign(x, value)
    return value


@function("system.time")
def system_time(expr: Promise) -> Any:
    processor = time.process_time()
    clock = time.perf_counter()
    expr.value  # noqa: B018
    seconds = [time.process_time() - processor, 0, time.perf_counter() - clock]
    return named(np.round(seconds, 3), ["user", "system", "elapsed"])


refuse("ln", advice="The natural logarithm is `log`.")
refuse("eval", "parse", advice="Write the code itself in the cell.")
refuse("proc.time", advice="To time some lines, write `system.time({ ... })`.")
