"""One syntax tree for Python and for R, with as much as a handout needs to know of either."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Kind: TypeAlias = Literal[
    "name",  # a variable that is read
    "target",  # one that is assigned
    "change",  # one that is changed in part, as by `x[1] = 2`
    "local",  # a parameter, or the variable of a loop
    "hole",  # a gap for the student, such as `...`
    "literal",
    "list",
    "call",  # parts: the function, and then its arguments
    "assign",  # parts: the targets, and then the value
    "function",  # parts: the parameters, and then the body
    "loop",  # parts: the variables, what they run over, and the rest
    "block",
    "import",  # value: the dotted name behind each name that it binds
    "magic",  # a line of IPython's that holds no R
    "broken",  # a line that can't be read
    "other",
]
UNKNOWN: Any = object()
HOLE = re.compile(r"\.\.\.|…|_{2,}|(?i:your_?(code|answer)\w*|fill_?(me_?)?in|todo)")


@dataclass(eq=False)
class Part:
    """`start` and `end` are positions in the cell's text."""

    kind: Kind
    start: int
    end: int
    parts: list[Part] = field(default_factory=list)
    name: str = ""
    value: Any = UNKNOWN
    keyword: str | None = None  # under which it is given to a call
    is_r: bool = False

    def walk(self, without: Container[Part] = ()) -> Iterator[Part]:
        if self not in without:
            yield self
            for part in self.parts:
                yield from part.walk(without)

    def named(self, *kinds: Kind) -> list[str]:
        return [each.name for each in self.walk() if each.kind in kinds]

    @property
    def function(self) -> str:
        """A call's name, without its module or package."""
        return re.split(r"::" if self.is_r else r"\.", self.name)[-1]

    def argument(self, position: int, keyword: str) -> Part | None:
        """By its keyword, or else by its position, which is the last if others are named."""
        given = self.parts[1:]
        if named := [each for each in given if each.keyword == keyword]:
            return named[0]
        unnamed = [each for each in given if each.keyword is None]
        return unnamed[min(position, len(unnamed) - 1)] if unnamed else None

    def reads(self, without: Container[Part] = ()) -> set[str]:
        if self in without:
            return set()
        names = {self.name} if self.kind in ("name", "change") else set()
        names = names.union(*(part.reads(without) for part in self.parts))
        if self.kind == "function":
            return names - set(self.named("local", "target"))
        return names - set(self.parts[0].named("local")) if self.kind == "loop" else names

    def writes(self, without: Container[Part] = ()) -> list[str]:
        if self in without or self.kind == "function":
            return []
        own = [self.name] if self.kind in ("target", "change") else []
        return own + [name for part in self.parts for name in part.writes(without)]
