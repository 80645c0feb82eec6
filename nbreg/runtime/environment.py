"""Where names are looked up, and arguments that are evaluated when first needed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from nbreg.errors import NbregError, Place
from nbreg.language.syntax import Name, Node
from nbreg.runtime.frames import RFrame
from nbreg.runtime.values import Factor, Vector

if TYPE_CHECKING:
    from nbreg.r.session import Session


class _Missing:
    def __repr__(self) -> str:
        return "MISSING"


MISSING: Any = _Missing()


class Environment:
    """Variables by name, before those of the `parent`."""

    def __init__(self, parent: Environment, variables: dict[str, Any] | None = None) -> None:
        self.parent: Environment | None = parent
        self.session: Session = parent.session
        self.variables = {} if variables is None else variables
        # Values that only their variable refers to, so that `x[i] <- ` in a loop needs no copy.
        self.unshared: dict[str, object] = {}

    def find(self, name: str, columns: bool = True) -> Any:
        """The value, or MISSING. Without `columns`, those of the frames in scope are skipped."""
        if self.unshared:
            self.unshared.pop(name, None)
        found = self.variables.get(name, MISSING)
        if found is MISSING:
            return self._further(name, columns)
        return found.value if isinstance(found, Promise) else found

    def _further(self, name: str, columns: bool) -> Any:
        return MISSING if self.parent is None else self.parent.find(name, columns)

    def find_variable(self, name: str) -> Any:
        """A variable of a function, the cell or the notebook: no column and no bundled data."""
        for env in self.chain():
            if name in env.variables:
                return env.find(name)
        return self.session.variable(name)

    def chain(self) -> Iterator[Environment]:
        env: Environment | None = self
        while env is not None:
            yield env
            env = env.parent

    def assign(self, name: str, value: object) -> None:
        self.variables[name] = value

    def visible_names(self) -> list[str]:
        """For suggestions."""
        return [*self.variables, *(self.parent.visible_names() if self.parent else ())]


class Columns(Environment):
    """A frame's columns as variables, as inside `with`."""

    def __init__(self, parent: Environment, frame: RFrame) -> None:
        super().__init__(parent)
        self.frame = frame

    def _further(self, name: str, columns: bool) -> Any:
        if columns and name in self.frame:
            return self.frame.column(name)
        return super()._further(name, columns)

    def visible_names(self) -> list[str]:
        return [*self.frame.names, *super().visible_names()]


class Promise:
    """An argument as it was written, which is evaluated once, when its `value` is asked for."""

    __slots__ = ("_evaluating", "_value", "env", "name", "node")

    def __init__(
        self, name: str | None, node: Node, env: Environment, value: Any = MISSING
    ) -> None:
        self.name = name
        self.node = node
        self.env = env
        self._value = value
        self._evaluating = False

    @property
    def value(self) -> Any:
        if self._value is MISSING:
            if self._evaluating:
                raise NbregError(f"The default `{self.text}` refers to itself.", self.place)
            self._evaluating = True
            try:
                self._value = self.env.session.interpreter.evaluate(self.node, self.env)
            finally:
                self._evaluating = False
        return self._value

    @property
    def is_evaluated(self) -> bool:
        return self._value is not MISSING

    @property
    def table(self) -> Any:
        """The value where a frame is meant: a column called like its frame doesn't hide it."""
        value = self.value
        if isinstance(self.node, Name) and isinstance(value, Vector | Factor):
            behind = self.env.find(self.node.name, columns=False)
            return behind if isinstance(behind, RFrame) else value
        return value

    @property
    def text(self) -> str:
        return self.node.text

    @property
    def place(self) -> Place | None:
        return self.node.place

    def renamed(self, name: str | None) -> Promise:
        return Promise(name, self.node, self.env, self._value)
