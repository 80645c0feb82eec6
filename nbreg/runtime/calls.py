"""Calling a function: choosing a method, and passing the arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NoReturn

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.programs import Empty
from nbreg.language.syntax import Call, Node
from nbreg.runtime.context import Context
from nbreg.runtime.convert import from_python
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.library import Function, Library
from nbreg.runtime.matching import EXTRA, IGNORED
from nbreg.runtime.objects import Builtin, Closure, described
from nbreg.runtime.operators import BINARY
from nbreg.runtime.parameters import signature_of
from nbreg.runtime.session import Jump
from nbreg.runtime.vectors import LARGEST_INTEGER

# What numpy, scipy and pandas raise at arguments that make no sense. NbregError is among them.
REJECTIONS = (ArithmeticError, LookupError, MemoryError, TypeError, ValueError, re.error)


def raise_at(node: Node, error: Exception) -> NoReturn:
    """Raise one of the `REJECTIONS` as an error that points at the innermost expression."""
    if isinstance(error, NbregError):
        error.place = error.place or node.place
        raise error
    what = f"`{node.function}`" if isinstance(node, Call) else "This"
    reason = "there is not enough memory" if isinstance(error, MemoryError) else error
    message = f"{what} can't work with these values: {reason}. Check their types and sizes."
    raise NbregError(message, node.place) from error


def call(
    function: Closure | Builtin,
    arguments: Sequence[Promise],
    env: Environment,
    node: Node | None = None,
    dispatch: bool = True,
) -> Any:
    """The result may be a scalar. `node` is the call as it was written, if it was."""
    if isinstance(function, Closure):
        return _call_closure(function, arguments, env, node)
    session = env.session
    chosen = _chosen(session.library, function, arguments, dispatch)
    context = Context(function.short, node if type(node) is Call else None, env, arguments)
    if chosen.rows == "summary" and session.is_pure and arguments:
        result = context.remember(lambda: run(chosen, context), arguments[0].value)
    else:
        result = run(chosen, context)
    session.visible = not (chosen.invisible or session.hides_result)
    session.hides_result = False
    return result


def _chosen(
    library: Library, function: Builtin, arguments: Sequence[Promise], dispatch: bool
) -> Function:
    name = function.short
    subjects: Sequence[Promise] = ()
    # A `print` method says how a value is shown, and `print` itself goes through that.
    # A package's own function, such as `dplyr::lag`, is not the generic of that name.
    is_own = function.name != name and function.name in library.functions
    if dispatch and arguments and name in library.methods and name != "print" and not is_own:
        subjects = _subjects(name, arguments)
        for subject in subjects:
            if found := library.method_for(name, subject.value):
                return found
    if found := library.default(function.name):
        return found
    if not subjects:
        raise NbregError(f"`{name}` needs something to work on, as in `{name}(m)`.")
    kind = described(subjects[0].value)
    raise NbregError(f"nbreg's `{name}` doesn't apply here: `{subjects[0].text}` is {kind}.")


def _subjects(name: str, arguments: Sequence[Promise]) -> Sequence[Promise]:
    """The arguments whose class chooses a method."""
    if name in BINARY:
        return arguments
    if arguments[0].name is None:
        return arguments[:1]
    by_name = [each for each in arguments if each.name in ("x", "object", "formula")]
    unnamed = [each for each in arguments if each.name is None]
    return (by_name or unnamed or arguments)[:1]


def run(function: Function, context: Context) -> Any:
    """A library function on the context's arguments. The result may be a scalar."""
    signature = signature_of(function)
    positional = signature.defaults.copy()
    keywords = {}
    for at, place, convert, name in signature.bindings(context.name, context.arguments):
        given = context.arguments[at]
        try:
            value = convert(given, name)
        except NbregError as error:
            error.place = error.place or given.place
            raise
        if place is None:
            positional.append(value)
        elif isinstance(place, int):
            positional[place] = value
        else:
            keywords[place] = value
    if signature.takes_context:
        result = function.run(context, *positional, **keywords)
    else:
        result = function.run(*positional, **keywords)
    is_scalar = type(result) is float or (type(result) is int and abs(result) <= LARGEST_INTEGER)
    return result if is_scalar else from_python(result)


def _call_closure(
    function: Closure, arguments: Sequence[Promise], caller: Environment, node: Node | None
) -> Any:
    session = caller.session
    env = Environment(session.enclosure(function), session=session)
    env.closure = function
    variables = env.variables
    name = node.function if isinstance(node, Call) else "function"
    if function.formals.unnamed_extras:
        variables[EXTRA] = []
    for slot, given in zip(function.formals.match(name, arguments), arguments, strict=True):
        if slot == EXTRA:
            variables[EXTRA].append(given)
        elif slot != IGNORED:
            variables[slot] = given
    for parameter, default in function.node.parameters:
        if parameter not in variables:
            variables[parameter] = Promise(parameter, default or Empty(parameter), env)
    if len(session.calls) >= limits.RECURSION:
        raise NbregError(
            f"Functions call one another too deep: the limit is {limits.RECURSION}."
            " Check that the recursion ends, or write a loop."
        )
    session.calls.append(node)
    try:
        return function.body(env)
    except Jump as jump:
        if jump.word != "return":
            raise jump.misplaced() from None
        return jump.value
    finally:
        session.calls.pop()
