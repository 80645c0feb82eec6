"""The syntax that only scripts use: statements, assignment, blocks, branches, loops, functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from nbreg.errors import Place
from nbreg.language.syntax import Argument, Call, Name, Node


@dataclass(frozen=True)
class Statement:
    """A line of a script: `target <- value`, or a value alone. `options` follow a bare formula."""

    target: Node | None
    value: Node
    options: tuple[Argument, ...] = ()
    place: Place | None = field(default=None, compare=False)

    @property
    def source(self) -> str:
        """The statement as it was typed."""
        if self.place is None:
            return self.value.text
        return self.place.source[self.place.start : self.place.end]


@dataclass(frozen=True)
class Empty(Node):
    """An argument that is left out, as the rows are in `d[, 1]`."""

    parameter: str = field(default="", compare=False)

    def _print(self) -> str:
        return ""


@dataclass(frozen=True)
class Assign(Node):
    """`target <- value`; `outer` for `<<-`."""

    target: Node
    value: Node
    outer: bool = False

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.target, self.value)

    def _print(self) -> str:
        return f"{self.target.text} {'<<-' if self.outer else '<-'} {self.value.text}"


@dataclass(frozen=True)
class Block(Node):
    lines: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.lines

    def _print(self) -> str:
        return "{" + "; ".join(line.text for line in self.lines) + "}"


@dataclass(frozen=True)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node | None

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(filter(None, (self.condition, self.then, self.otherwise)))

    def _print(self) -> str:
        first = f"if ({self.condition.text}) {self.then.text}"
        return first if self.otherwise is None else f"{first} else {self.otherwise.text}"


@dataclass(frozen=True)
class For(Node):
    variable: str
    values: Node
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.values, self.body)

    def _print(self) -> str:
        return f"for ({Name(self.variable).text} in {self.values.text}) {self.body.text}"


@dataclass(frozen=True)
class While(Node):
    condition: Node
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.body)

    def _print(self) -> str:
        return f"while ({self.condition.text}) {self.body.text}"


@dataclass(frozen=True)
class Lambda(Node):
    """`function(parameters) body`. Each parameter has its default, or None."""

    parameters: tuple[tuple[str, Node | None], ...]
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (*(default for _, default in self.parameters if default), self.body)

    @cached_property
    def free(self) -> tuple[Name, ...]:
        """The variables and functions that it takes from where it was written."""
        bound = {name for name, _ in self.parameters}
        return tuple(dict.fromkeys(name for child in self.children for name in _free(child, bound)))

    def _print(self) -> str:
        listed = (
            Name(name).text if default is None else Argument(name, default).text
            for name, default in self.parameters
        )
        return f"function({', '.join(listed)}) {self.body.text}"


@dataclass(frozen=True)
class Apply(Node):
    """A call of something other than a name, such as `fits$f(x)`."""

    function: Node
    arguments: tuple[Argument, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.function, *self.arguments)

    def _print(self) -> str:
        callee = (
            f"({self.function.text})" if isinstance(self.function, Lambda) else self.function.text
        )
        return f"{callee}({', '.join(argument.text for argument in self.arguments)})"


def _free(node: Node, bound: set[str]) -> Iterator[Name]:
    """The names that are read before they are assigned, which adds them to `bound`."""
    if isinstance(node, Assign) and isinstance(node.target, Name) and not node.outer:
        yield from _free(node.value, bound)
        bound.add(node.target.name)
    elif isinstance(node, Name):
        if node.name not in bound:
            yield node
    else:
        if isinstance(node, For):
            bound.add(node.variable)
        if isinstance(node, Call):
            yield from _free(Name(node.function), bound)
        for operand in operands(node):
            yield from _free(operand, bound)


def operands(node: Node) -> tuple[Node, ...]:
    """The expressions that it evaluates where it stands. A function's own variables are not."""
    if isinstance(node, Lambda):
        return node.free
    return tuple(each.value if isinstance(each, Argument) else each for each in node.children)
