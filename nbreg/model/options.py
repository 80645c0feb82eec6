"""Reading an option that is written as a call, such as `NW(4)` or `random(g)`."""

from __future__ import annotations

from typing import Any

from nbreg.errors import NbregError
from nbreg.language.syntax import NULL, Call, Constant, Name, Node
from nbreg.runtime.calls import raise_at, run
from nbreg.runtime.compiler import Interpreter
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.library import LIBRARY, Library


class _Settings(Interpreter):
    """An option's settings are constants."""

    def not_found(self, name: Name, env: Environment) -> NbregError:
        return NbregError(f"This setting can't name a variable. Write the value of `{name.name}`.")


def called(node: Node, options: Library) -> Any:
    """What one of `options` returns for this call or bare name, in any case; else None."""
    if isinstance(node, Name):
        node = Call(node.name, (), place=node.place)
    if not isinstance(node, Call) or node.function.lower() not in options.functions:
        return None
    session = _Settings(LIBRARY)
    env = Environment(None, session=session)
    arguments = [Promise(each.name, each.value, env) for each in node.arguments]
    try:
        with session.running():
            return run(
                options.functions[node.function.lower()],
                Context(node.function, node, env, arguments),
            )
    except NbregError as error:
        raise_at(node, error)


def unless_null(setting: Node | None) -> Node | None:
    return None if setting == NULL else setting


def flag(value: bool) -> Node:
    return Constant("TRUE" if value else "FALSE")
