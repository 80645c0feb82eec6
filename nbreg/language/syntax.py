"""The syntax tree. A node's `text` is how R prints it, and parsing the text gives the node back."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nbreg.errors import Place

CONSTANTS = frozenset({"TRUE", "FALSE", "NA", "NaN", "Inf", "NULL"})
_RESERVED = CONSTANTS | {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
_PLAIN_NAME = re.compile(r"([A-Za-z][A-Za-z0-9.]*::)?(?![\d_]|\.\d)[\w.]+")
_UNSPACED = frozenset({"/", "^", ":", "%%", "%/%"})


def number_text(value: float) -> str:
    """Fixed or scientific notation, whichever is shorter, with the fewest digits that are exact."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    digits = next(count for count in range(17) if float(f"{value:.{count}e}") == value)
    scientific = f"{value + 0.0:.{digits}e}"
    fixed = f"{value + 0.0:.{max(0, digits - int(scientific.partition('e')[2]))}f}"
    return fixed if len(fixed) <= len(scientific) else scientific


LETTER_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_SPELLED = str.maketrans({mark: f"\\{letter}" for letter, mark in LETTER_ESCAPES.items()})


def _quoted(text: str, quote: str) -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + escaped.translate(_SPELLED) + quote


@dataclass(frozen=True)
class Node:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    @cached_property
    def kept(self) -> dict[str, Any]:
        """What the runtime has worked out from this node, such as its compiled code."""
        return {}

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @cached_property
    def text(self) -> str:
        return self._print()

    def _print(self) -> str:
        raise NotImplementedError

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The variables that the expression mentions, in order and once each."""
        return tuple(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Name)))


@dataclass(frozen=True)
class Name(Node):
    name: str

    def _print(self) -> str:
        plain = (
            _PLAIN_NAME.fullmatch(self.name) and self.name not in _RESERVED and "ˆ" not in self.name
        )
        return self.name if plain else _quoted(self.name, "`")


@dataclass(frozen=True)
class Constant(Node):
    word: str

    def _print(self) -> str:
        return self.word


NULL = Constant("NULL")


@dataclass(frozen=True)
class Number(Node):
    value: float
    is_integer: bool = field(default=False, compare=False)  # typed with an L

    def _print(self) -> str:
        return number_text(self.value)


@dataclass(frozen=True)
class String(Node):
    value: str

    def _print(self) -> str:
        return _quoted(self.value, '"')


@dataclass(frozen=True)
class Group(Node):
    """Brackets stay in the tree because R keeps them in term names."""

    inner: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)

    def _print(self) -> str:
        return f"({self.inner.text})"


@dataclass(frozen=True)
class Prefix(Node):
    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)

    def _print(self) -> str:
        return self.operator + self.operand.text


@dataclass(frozen=True)
class Chain(Node):
    """Operators of one precedence, left to right. Flat, so 2,000 terms don't nest 2,000 deep."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]
    short_circuits: bool = field(default=False, compare=False)  # typed `&&` or `||`

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands

    def steps(self) -> Iterator[tuple[str, Node]]:
        """Each operator with the operand on its right."""
        return zip(self.operators, self.operands[1:], strict=True)

    def _print(self) -> str:
        rest = (
            f"{op}{node.text}" if op in _UNSPACED else f" {op} {node.text}"
            for op, node in self.steps()
        )
        return self.operands[0].text + "".join(rest)


@dataclass(frozen=True)
class Argument(Node):
    name: str | None
    value: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.value,)

    @cached_property
    def depth(self) -> int:
        return self.value.depth

    def _print(self) -> str:
        return (
            self.value.text if self.name is None else f"{Name(self.name).text} = {self.value.text}"
        )


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Argument, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments

    def _print(self) -> str:
        return (
            f"{Name(self.function).text}({', '.join(argument.text for argument in self.arguments)})"
        )


@dataclass(frozen=True)
class Member(Node):
    owner: Node
    name: str

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.owner,)

    def _print(self) -> str:
        return f"{self.owner.text}${Name(self.name).text}"


@dataclass(frozen=True)
class Index(Node):
    """`owner[i]` or `owner[i, j]`, where an empty slot is None; `double` for `owner[[i]]`.

    `options` are the named arguments, such as `drop = FALSE`.
    """

    owner: Node
    slots: tuple[Node | None, ...]
    double: bool = False
    options: tuple[Argument, ...] = ()

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.owner, *filter(None, self.slots), *self.options)

    def _print(self) -> str:
        inside = ", ".join(slot.text if slot else "" for slot in (*self.slots, *self.options))
        return f"{self.owner.text}[[{inside}]]" if self.double else f"{self.owner.text}[{inside}]"


def call(function: str, *positional: Node, **named: Node) -> Call:
    arguments = [Argument(None, node) for node in positional] + [
        Argument(*pair) for pair in named.items()
    ]
    return Call(function, tuple(arguments))


def joined(operator: str, operands: list[Node]) -> Node:
    return (
        Chain((operator,) * (len(operands) - 1), tuple(operands)) if operands[1:] else operands[0]
    )


def split(node: Node, operator: str) -> list[Node]:
    """The operands of `a op b op c`; any other expression is its own single operand."""
    return (
        list(node.operands)
        if isinstance(node, Chain) and set(node.operators) == {operator}
        else [node]
    )


def substituted(node: Node, old: Node, new: Node) -> Node:
    if node == old:
        return new
    match node:
        case Group(inner):
            return Group(substituted(inner, old, new))
        case Prefix(operator, operand):
            return Prefix(operator, substituted(operand, old, new))
        case Chain(operators, operands):
            return Chain(operators, tuple(substituted(operand, old, new) for operand in operands))
        case Call(function, arguments) if old in node.walk():
            return Call(
                function, tuple(Argument(a.name, substituted(a.value, old, new)) for a in arguments)
            )
    return node
