"""Where names are looked up, and arguments that are evaluated when first needed."""

from __future__ import annotations

import math
import string
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from nbreg.errors import NbregError, Place
from nbreg.language.syntax import Name, Node
from nbreg.runtime.convert import named_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin, Closure
from nbreg.runtime.scalars import SCALARS, boxed
from nbreg.runtime.values import Value, Vector, scalar, text
from nbreg.runtime.vectors import FALSE, LARGEST_INTEGER, NA, TRUE

if TYPE_CHECKING:
    from nbreg.runtime.session import Session

# An expression, compiled. It may give a scalar in place of a Vector.
Code: TypeAlias = Callable[["Environment"], Any]


class _Missing:
    def __repr__(self) -> str:
        return "MISSING"


MISSING: Any = _Missing()
_EVALUATING: Any = _Missing()
FUNCTIONS = (Closure, Builtin)
UNWRITTEN = Name("x")  # stands for an argument that no one typed

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)

# As in R, a variable of the same name comes first.
PREDEFINED: dict[str, Any] = {
    **dict.fromkeys(["T", "True"], TRUE),
    **dict.fromkeys(["F", "False"], FALSE),
    **dict.fromkeys(["NA_real_", "NA_integer_"], Vector(NA.values)),
    "NA_character_": text([None]),
    "pi": scalar(math.pi),
    "letters": text(string.ascii_lowercase),
    "LETTERS": text(string.ascii_uppercase),
    "month.name": text(_MONTHS),
    "month.abb": text(month[:3] for month in _MONTHS),
    ".Machine": named_list(
        {
            "double.eps": np.finfo(float).eps,
            "double.xmin": np.finfo(float).tiny,
            "double.xmax": np.finfo(float).max,
            "integer.max": LARGEST_INTEGER,
        }
    ),
}


class Environment:
    """Variables by name, before those of the `parent`. They may be scalars or promises."""

    closure: Closure | None = None  # the one whose call this is

    def __init__(
        self,
        parent: Environment | None,
        variables: dict[str, Any] | None = None,
        session: Session | None = None,
    ) -> None:
        self.parent = parent
        self.session: Session = session or parent.session  # type: ignore[union-attr]
        self.variables = {} if variables is None else variables
        # Values that only their variable refers to, so that `x[i] <- ` in a loop needs no copy.
        self.unshared: dict[str, Vector] = {}

    def lookup(self, name: str, columns: bool = True, shares: bool = True) -> Any:
        """The value, perhaps as a scalar, or MISSING.

        Without `columns`, those of the frames in scope are skipped. A caller that keeps no
        reference to the value turns `shares` off.
        """
        env: Environment | None = self
        while env is not None:
            found = env.variables.get(name, MISSING)
            if found is not MISSING:
                if shares and env.unshared:
                    env.unshared.pop(name, None)
                return found.forced() if type(found) is Promise else found
            found = env.supplied(name, columns)
            if found is not MISSING:
                return found
            env = env.parent
        return PREDEFINED.get(name, MISSING)

    def supplied(self, name: str, columns: bool) -> Any:
        """What this environment has beside its variables, such as a frame's columns."""
        return MISSING

    def find(self, name: str, columns: bool = True) -> Any:
        return boxed(self.lookup(name, columns))

    def find_variable(self, name: str) -> Any:
        """A variable of a function, the cell or the notebook: no column and no bundled data."""
        env: Environment | None = self
        while env is not None:
            if name in env.variables:
                return boxed(env.lookup(name))
            env = env.parent
        return self.session.variable(name)

    def find_function(self, name: str) -> Closure | Builtin | None:
        """As in R, a variable that is no function doesn't hide one."""
        env: Environment | None = self
        while env is not None:
            if name in env.variables:
                found = env.variables[name]
                found = found.value if type(found) is Promise else found
                if isinstance(found, FUNCTIONS):
                    return found
            env = env.parent
        return self.session.functions.get(name) or self.session.function(name)

    def chain(self) -> Iterator[Environment]:
        env: Environment | None = self
        while env is not None:
            yield env
            env = env.parent

    def assign(self, name: str, value: object) -> None:
        self.variables[name] = value

    def hides_column(self, name: str) -> bool:
        return name in self.variables

    def remove(self, name: str, spares_python: bool) -> None:
        self.variables.pop(name, None)

    def names(self) -> Iterable[str]:
        """What `ls` lists."""
        return self.variables

    def visible_names(self) -> list[str]:
        """For suggestions."""
        return [*self.variables, *(self.parent.visible_names() if self.parent else ())]


class Columns(Environment):
    """A frame's columns as variables, as inside `with`."""

    def __init__(self, parent: Environment, frame: RFrame) -> None:
        super().__init__(parent)
        self.frame = frame

    def supplied(self, name: str, columns: bool) -> Any:
        return self.frame.column(name) if columns and name in self.frame else MISSING

    def visible_names(self) -> list[str]:
        return [*self.frame.names, *super().visible_names()]


class Promise:
    """An argument as it was written, which is evaluated once, when its `value` is asked for."""

    __slots__ = ("_code", "env", "known", "name", "node")

    def __init__(
        self,
        name: str | None,
        node: Node,
        env: Environment,
        value: Any = MISSING,
        code: Code | None = None,
    ) -> None:
        self.name = name
        self.node = node
        self.env = env
        self.known = value  # once it has been evaluated
        self._code = code

    def forced(self) -> Any:
        """The value, perhaps as a scalar."""
        value = self.known
        if value is _EVALUATING:
            raise NbregError(f"The default `{self.text}` refers to itself.", self.place)
        if value is MISSING:
            self.known = _EVALUATING
            try:
                value = (self._code or self.env.session.compiled(self.node))(self.env)
            finally:
                self.known = value
        return value

    @property
    def value(self) -> Any:
        value = self.known
        if value is MISSING or value is _EVALUATING:
            value = self.forced()
        return boxed(value) if type(value) in SCALARS else value

    @property
    def is_evaluated(self) -> bool:
        return self.known is not MISSING

    @property
    def table(self) -> Any:
        """The value where a frame is meant: a column called like its frame doesn't hide it."""
        value = self.value
        behind = self.behind_column
        return behind if isinstance(behind, RFrame) else value

    @property
    def behind_column(self) -> Any:
        """If this names a vector, which may be a column, the variable of that name."""
        node = self.node
        if isinstance(node, Name) and node is not UNWRITTEN and isinstance(self.value, Value):
            return self.env.find(node.name, columns=False)
        return MISSING

    @property
    def text(self) -> str:
        return self.node.text

    @property
    def place(self) -> Place | None:
        return self.node.place

    def renamed(self, name: str | None) -> Promise:
        return Promise(name, self.node, self.env, self.known, self._code)
