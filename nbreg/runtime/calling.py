"""Finding a function by its name, choosing a method, and passing the arguments."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from nbreg.errors import NbregError, Place, did_you_mean
from nbreg.language import limits
from nbreg.language.programs import Empty
from nbreg.language.syntax import (
    Argument,
    Call,
    Name,
    Node,
)
from nbreg.r.workspace import Workspace
from nbreg.runtime import arithmetic
from nbreg.runtime.context import Context
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.matching import EXTRA
from nbreg.runtime.objects import Builtin, Closure, described

if TYPE_CHECKING:
    from nbreg.r.session import Session
    from nbreg.runtime.library import Library

_NOT_ALL_OF_R = (
    " nbreg runs the statistics of an R script, not all of R: do this step in a Python cell."
)

_builtin = cache(Builtin)


class Jump(BaseException):
    """`return`, `break` or `next`, on its way to the function or loop that it leaves."""

    def __init__(self, word: str, place: Place | None, value: object = None) -> None:
        self.word = word
        self.place = place
        self.value = value

    @property
    def misplaced(self) -> str:
        return (
            f"`{self.word}` works inside a {'function' if self.word == 'return' else 'loop'} only."
        )


class Caller(ABC):
    """The half of the interpreter that calls functions."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.library: Library = session.library
        self.visible = True  # whether the last result is to be shown
        self.hides_result = False  # set by a library function, for its own result
        self._depth = 0

    @abstractmethod
    def evaluate(self, node: Node, env: Environment) -> Any: ...

    def find_function(self, name: str, env: Environment) -> Closure | Builtin | None:
        """As in R, a variable that is no function doesn't hide one."""
        each: Environment | None = env
        while each is not None:
            if name in each.variables:
                found = each.variables[name]
                found = found.value if isinstance(found, Promise) else found
                if isinstance(found, Closure | Builtin):
                    return found
            each = each.parent
        workspace = self.session.workspace
        for namespace in workspace.notebook.maps:
            if name in namespace and name not in workspace.variables:
                found = namespace[name]
                if isinstance(found, Closure | Builtin):
                    return found
        return _builtin(name) if name in self.library else None

    def function_named(self, name: str, env: Environment) -> Closure | Builtin:
        found = self.find_function(name, env)
        if found is not None:
            return found
        name = name.rpartition("::")[2]
        if name in self.library.refusals:
            raise NbregError(f"nbreg has no `{name}`. {self.library.refusals[name]}")
        advice = did_you_mean(name, self.library.names(), closeness=0.8)
        raise NbregError(f"There is no function `{name}`.{advice or _NOT_ALL_OF_R}")

    def promises(self, arguments: Iterable[Argument], env: Environment) -> list[Promise]:
        given = []
        for argument in arguments:
            node = argument.value
            if type(node) is Name and node.name == EXTRA:
                dots = env.find(EXTRA)
                if dots is MISSING:
                    raise NbregError("`...` stands in a function that has it only.", node.place)
                given += dots
            else:
                given.append(Promise(argument.name, node, env))
        return given

    def apply(
        self, function: Closure | Builtin, arguments: Sequence[Promise], env: Environment
    ) -> Any:
        if isinstance(function, Closure):
            return self._call_closure(function, "function", arguments)
        return self.call_builtin(function.name, arguments, env)

    def call_builtin(
        self,
        name: str,
        arguments: Sequence[Promise],
        env: Environment,
        node: Call | None = None,
        dispatch: bool = True,
    ) -> Any:
        short = name.rpartition("::")[2]
        row = None
        subjects: Sequence[Promise] = ()
        # A `print` method says how a value is shown, and `print` itself goes through that.
        if dispatch and arguments and short in self.library.methods and short != "print":
            subjects = _subjects(short, arguments)
            for subject in subjects:
                row = row or self.library.method_for(short, subject.value)
        row = row or self.library.default(name)
        if row is None and not subjects:
            raise NbregError(f"`{short}` needs something to work on, as in `{short}(m)`.")
        if row is None:
            kind = described(subjects[0].value)
            raise NbregError(
                f"nbreg's `{short}` doesn't apply here: `{subjects[0].text}` is {kind}."
            )
        result = row.call(Context(short, node, env, arguments), arguments)
        self.visible = not (row.invisible or self.hides_result)
        self.hides_result = False
        return result

    def _call_closure(self, function: Closure, name: str, arguments: Sequence[Promise]) -> Any:
        # A function from an earlier session sees this one's variables.
        outer = self.session.workspace if isinstance(function.env, Workspace) else function.env
        env = Environment(outer)
        env.session = self.session
        variables = env.variables
        for parameter, default in function.node.parameters:
            if parameter == EXTRA:
                variables[EXTRA] = []
            else:
                variables[parameter] = Promise(parameter, default or Empty(parameter), env)
        for slot, given in zip(function.formals.match(name, arguments), arguments, strict=True):
            if slot == EXTRA:
                variables[EXTRA].append(given)
            else:
                variables[slot] = given
        if self._depth >= limits.RECURSION:
            raise NbregError(
                f"Functions call one another too deep: the limit is {limits.RECURSION}."
                " Check that the recursion ends, or write a loop."
            )
        self._depth += 1
        try:
            return self.evaluate(function.node.body, env)
        except Jump as jump:
            if jump.word != "return":
                raise NbregError(jump.misplaced, jump.place) from None
            return jump.value
        finally:
            self._depth -= 1


def _subjects(name: str, arguments: Sequence[Promise]) -> Sequence[Promise]:
    """The arguments whose class chooses a method."""
    if name in arithmetic.BINARY:
        return arguments
    if arguments[0].name is None:
        return arguments[:1]
    by_name = [each for each in arguments if each.name in ("x", "object", "formula")]
    unnamed = [each for each in arguments if each.name is None]
    return (by_name or unnamed or arguments)[:1]
