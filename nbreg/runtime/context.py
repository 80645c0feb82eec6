"""What a library function can ask of the script that calls it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Call, Name, Node
from nbreg.runtime.convert import from_python
from nbreg.runtime.environment import UNWRITTEN, Columns, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin, Closure, described
from nbreg.runtime.scalars import unboxed
from nbreg.runtime.session import Session
from nbreg.runtime.values import Value, one_word
from nbreg.runtime.vectors import is_text

Item = TypeVar("Item")


def promised(env: Environment, values: Iterable[Any], named: Mapping[str, Any]) -> list[Promise]:
    """Arguments from values of R's or of Python's. A Promise stays unevaluated."""

    def promise(name: str | None, value: Any) -> Promise:
        if isinstance(value, Promise):
            return value if name is None else value.renamed(name)
        return Promise(name, UNWRITTEN, env, from_python(value))

    unnamed = [promise(None, value) for value in values]
    return [*unnamed, *starmap(promise, named.items())] if named else unnamed


@dataclass(slots=True)
class Context:
    name: str  # of the function as it was called, without its package
    written: Call | None  # None for an operator, or for a call that another function makes
    env: Environment  # the caller's
    arguments: Sequence[Promise] = ()

    @property
    def node(self) -> Call:
        if self.written is not None:
            return self.written
        return Call(self.name, tuple(Argument(each.name, each.node) for each in self.arguments))

    @property
    def session(self) -> Session:
        return self.env.session

    @property
    def shared(self) -> dict[str, Node]:
        """The arguments on the first line of the cell, which every model gets."""
        return self.session.shared

    @property
    def packages(self) -> list[str]:
        """Those that `library` has loaded, in order."""
        return self.session.packages

    def evaluate(self, node: Node, env: Environment | None = None) -> Any:
        return self.session.evaluate(node, env or self.env)

    def remember(self, learn: Callable[[], Item], column: object = None, what: str = "") -> Item:
        """`learn()`. In a formula's term, new data get its answer from when the model was fitted.

        `column` is what it learns from, and `what` tells apart the things that one call learns.
        """
        rows = len(column) if isinstance(column, Value) else 0
        return self.session.remembered(self.written, self.env, what, rows, learn)

    def within(
        self, data: RFrame | Mapping[str, Any], env: Environment | None = None
    ) -> Environment:
        """An environment in which a frame's columns, or the given variables, come first."""
        if isinstance(data, RFrame):
            return Columns(env or self.env, data)
        return Environment(env or self.env, {name: from_python(data[name]) for name in data})

    def call(self, function: str | Closure | Builtin, /, *values: Any, **named: Any) -> Any:
        """A name means the library's function, whatever the script has defined."""
        callee = Builtin(function) if isinstance(function, str) else function
        return self.session.apply(callee, promised(self.env, values, named), self.env)

    def default(self, name: str, /, *values: Any, **named: Any) -> Any:
        """As `call`, but passing over the methods."""
        arguments = promised(self.env, values, named)
        return self.session.apply(Builtin(name), arguments, self.env, dispatch=False)

    def has_function(self, name: str) -> bool:
        return self.env.find_function(name) is not None

    def assign(self, name: str, value: object) -> None:
        self.env.assign(name, from_python(value))

    def invisible(self, value: Item) -> Item:
        """Return this from a function whose result is not to be shown this time."""
        self.session.hides_result = True
        return value

    def passed_on(self, value: Any) -> Any:
        """Return this for a promise or a value just computed, to be shown only if that would be."""
        if isinstance(value, Promise):
            node = value.node
            value = value.value
            self.session.evaluated(node)
        return value if self.session.visible else self.invisible(value)

    def show(self, thing: object) -> None:
        """An R value, or anything that a notebook can display. It is drawn when the cell ends."""
        self.session.show(thing)

    def write(self, words: str) -> None:
        self.session.write(words)

    def note(self, sentence: str) -> None:
        self.session.note(sentence)

    def require_files(self) -> None:
        """Comes before any use of a file or of the network."""
        if not self.session.reaches_files:
            raise NbregError(
                f"`{self.name}` works in a `%%lm` cell only. A formula, an experiment and a widget"
                " read, write and download nothing."
            )

    def progress(self, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        return self.session.progress(items, total)

    def state(self, kind: type[Item]) -> Item:
        """The session's one instance of `kind`, made at first use."""
        return self.session.state(kind)

    def cell_state(self, kind: type[Item]) -> Item:
        """As `state`, but made afresh in each cell."""
        return self.session.cell_state(kind)


@dataclass(frozen=True)
class Callback:
    """A function given as an argument, such as `sapply`'s. It takes and returns R's values."""

    function: Closure | Builtin
    env: Environment

    @classmethod
    def of(cls, given: Promise) -> Callback:
        # As in a call, a variable of the same name doesn't hide the function.
        if isinstance(given.node, Name) and not given.is_evaluated:
            variable = given.env.find_variable(given.node.name)
            found = given.env.find_function(given.node.name)
            if found is not None and not is_text(variable):
                return cls(found, given.env)
        value = given.value
        if is_text(value):
            value = given.env.session.function_named(one_word(value, "FUN"), given.env)
        if not isinstance(value, Closure | Builtin):
            raise NbregError(f"A function is needed here, and this is {described(value)}.")
        return cls(value, given.env)

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        arguments = promised(self.env, values, named)
        if type(self.function) is Closure:  # whose compiled code is quickest on scalars
            for each in arguments:
                each.known = unboxed(each.known)
        return self.env.session.apply(self.function, arguments, self.env)
