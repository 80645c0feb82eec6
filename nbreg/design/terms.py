"""R's algebra of terms: `+ - * / : ^ %in% .`. A term is a set of variables, held as bits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Call, Chain, Constant, Group, Name, Node, Number, Prefix, String

DOT = Name(".")
OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})
_WORK = 400 * limits.TERMS
_FEWER = "Use lower-order interactions or fewer variables."


@dataclass(frozen=True, eq=False)
class Terms:
    variables: tuple[Node, ...]  # those of the terms and offsets, in order of appearance
    terms: tuple[tuple[Node, ...], ...]
    intercept: bool
    offsets: tuple[Node, ...]
    idle_powers: tuple[Chain, ...]  # `x^2`, which means `x`
    subtracted: tuple[Node, ...] = ()  # variables that are named, but are in no term


def is_operation(node: Node) -> bool:
    """Whether a formula reads this as term algebra rather than as one variable."""
    if isinstance(node, Chain):
        return OPERATORS.issuperset(node.operators)
    return isinstance(node, Group | Number) or (isinstance(node, Prefix) and node.operator in "+-")


def is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _bits(term: int) -> Iterator[int]:
    while term:
        lowest = term & -term
        yield lowest.bit_length() - 1
        term ^= lowest


class _Expansion:
    def __init__(self, response: Node, dot: tuple[str, ...]) -> None:
        self.bits = {response: 1}
        self.dot = dot
        self.intercept = True
        self.idle_powers: list[Chain] = []
        self.work = 0

    def _variable(self, node: Node) -> int:
        if isinstance(node, String):
            raise NbregError(
                f"Write a column's name without quotes: {Name(node.value).text}.", node.place
            )
        if isinstance(node, Constant):
            raise NbregError(f"`{node.text}` can't be a term. Remove it.", node.place)
        return self.bits.setdefault(node, 1 << len(self.bits))

    def _unique(self, terms: Iterable[int], work: int) -> dict[int, None]:
        self.work += work
        if self.work > _WORK:
            raise NbregError(
                f"This expands into too many terms: the limit is {limits.TERMS:,}. {_FEWER}"
            )
        unique = dict.fromkeys(terms)
        limits.require_within(len(unique), limits.TERMS, "terms", _FEWER)
        return unique

    def _crossed(self, left: dict[int, None], right: dict[int, None]) -> dict[int, None]:
        return self._unique((a | b for a in left for b in right), len(left) * len(right))

    def _power(self, node: Chain, adding: bool) -> dict[int, None]:
        base, exponent = self.expand(node.operands[0], adding), node.operands[1]
        if not isinstance(exponent, Number) or exponent.value < 2 or exponent.value % 1:
            message = "In a formula, `^` takes a whole number from 2 and crosses terms."
            raise NbregError(f"{message} Write `I({node.text})`.", node.place)
        if len(base) == 1:
            self.idle_powers.append(node)
        terms = base
        for _ in range(int(min(exponent.value, len(base) + 1)) - 1):
            terms = self._crossed(base, terms)
        return terms

    def _apply(
        self, operator: str, left: dict[int, None], right: dict[int, None]
    ) -> dict[int, None]:
        match operator:
            case "+":
                left.update(right)
                limits.require_within(len(left), limits.TERMS, "terms", _FEWER)
                return left
            case "-":
                for term in right:
                    left.pop(term, None)
                return left
            case ":":
                return self._crossed(left, right)
            case "%in%":
                return self._crossed(left, {reduce(or_, right, 0): None})
            case "*" if left:
                return self._unique([*left, *right, *self._crossed(left, right)], len(left))
            case "/" if left:
                return self._unique(
                    [*left, *self._crossed({reduce(or_, left): None}, right)], len(left)
                )
        return {}

    def expand(self, node: Node, adding: bool = True) -> dict[int, None]:
        """The terms in order. `adding` is false after a minus, where 1 removes the intercept."""
        if node == DOT:
            limits.require_within(
                len(self.dot), limits.TERMS, "columns for `.`", "Name the ones you want."
            )
            return {self._variable(Name(name, place=node.place)): None for name in self.dot}
        if not is_operation(node):
            return {self._variable(node): None}
        match node:
            case Number(value) if value in (0, 1):
                self.intercept = bool(value) == adding
                return {}
            case Group(inner) | Prefix("+", inner):
                return self.expand(inner, adding)
            case Prefix("-", inner):
                self.expand(inner, not adding)
                return {}
            case Chain(("^",)):
                return self._power(node, adding)
            case Chain():
                terms = self.expand(node.operands[0], adding)
                for operator, operand in node.steps():
                    terms = self._apply(
                        operator, terms, self.expand(operand, adding != (operator == "-"))
                    )
                return terms
        raise NbregError(
            "The only numbers that are terms are 0 and 1. Put arithmetic inside `I()`.", node.place
        )


def expand(response: Node, side: Node, dot: tuple[str, ...]) -> Terms:
    """`dot` is what `.` stands for."""
    expansion = _Expansion(response, dot)
    found = expansion.expand(side)
    variables = list(expansion.bits)
    offsets = [variable for variable in variables if is_offset(variable)]
    offset_bits = reduce(or_, (expansion.bits[offset] for offset in offsets), 0)
    # The response, whose bit is 1, is no term by itself.
    kept = [term for term in found if term != 1 and not term & offset_bits]
    kept.sort(key=int.bit_count)
    used = reduce(or_, kept, offset_bits) & ~1
    return Terms(
        variables=tuple(variables[bit] for bit in _bits(used)),
        terms=tuple(tuple(variables[bit] for bit in _bits(term)) for term in kept),
        intercept=expansion.intercept,
        offsets=tuple(offsets),
        idle_powers=tuple(expansion.idle_powers),
        subtracted=tuple(variables[bit] for bit in _bits((1 << len(variables)) - 2 & ~used)),
    )
