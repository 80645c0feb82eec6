"""Everything that a script's expression can be. NULL is None; a Fit or a Table stays as it is."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from nbreg.errors import a_kind
from nbreg.language.programs import Lambda
from nbreg.language.syntax import Node
from nbreg.runtime.frames import RFrame
from nbreg.runtime.matching import Formals
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import is_integer

if TYPE_CHECKING:
    from nbreg.runtime.environment import Code, Environment

# As a parameter's type: a vector or matrix, where a frame would not mean its matrix to R.
Entries: TypeAlias = Annotated[Value, "no frame"]


@dataclass(eq=False)
class RList:
    """`names` has "" for an entry with no name."""

    items: list[Any]
    names: list[str] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.items)

    def get(self, name: str) -> Any:
        """The entry of exactly this name, or None."""
        return self.items[self.names.index(name)] if self.names and name in self.names else None


@dataclass(eq=False, repr=False)
class RFormula:
    """`y ~ x` or `~ x`, with the environment in which it was written."""

    node: Node
    env: Environment

    def __repr__(self) -> str:
        return self.node.text


@dataclass(eq=False, repr=False)
class Closure:
    """A function written in the script."""

    node: Lambda
    env: Environment
    formals: Formals
    body: Code

    def __repr__(self) -> str:
        place = self.node.place
        return place.source[place.start : place.end] if place else self.node.text


@dataclass(frozen=True, repr=False)
class Builtin:
    """One of the library's functions used as a value, as `mean` is in `sapply(d, mean)`."""

    name: str

    @cached_property
    def short(self) -> str:
        """Without its package."""
        return self.name.rpartition("::")[2]

    def __repr__(self) -> str:
        return f"<function {self.name}>"


_WITH_ATTRIBUTES = (Vector, Factor, RList, RFrame)
_CLASSES: dict[object, tuple[str, ...]] = {
    "number": ("numeric",),
    "logical": ("logical",),
    "date": ("Date",),
    "text": ("character",),
    "factor": ("factor",),
    "ordered": ("ordered", "factor"),
    RFrame: ("data.frame",),
    RList: ("list",),
    RFormula: ("formula",),
    Closure: ("function",),
    Builtin: ("function",),
    type(None): ("NULL",),
}


def class_of(thing: object) -> tuple[str, ...]:
    """R's `class`. A foreign value has none."""
    if not isinstance(thing, _WITH_ATTRIBUTES):
        return _CLASSES.get(type(thing), ())
    if "class" in thing.attributes:
        return tuple(thing.attributes["class"])
    if not isinstance(thing, Value):
        return _CLASSES[RList if isinstance(thing, RList) else RFrame]
    if thing.data.ndim == 2:
        return ("matrix", "array")
    return ("integer",) if is_integer(thing) else _CLASSES[thing.kind]


def display_of(thing: Value | RList | RFrame) -> object:
    """The table that a result shows as. It may be kept as a function, since a loop shows none."""
    display = thing.attributes["display"]
    return display() if isinstance(display, partial) else display


_DESCRIPTIONS = {
    "array": "a matrix",
    "integer": "numeric",
    "numeric": "numeric",
    "logical": "logical",
    "character": "text",
    "Date": "a date",
    "data.frame": "a data frame",
    "NULL": "NULL",
}


def described(thing: object) -> str:
    """For messages that end "and this is ..."."""
    classes = class_of(thing)
    return _DESCRIPTIONS.get(classes[-1], f"a {classes[0]}") if classes else a_kind(thing)
