"""Arithmetic that a student typed with figures from a table, and the rounding that it carries.

A value can't show whether it is off by rounding or by a wrong formula. The working can: 0.0391
stands for anything from 0.03905 to 0.03915.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from nbreg.language.parser import parse_script
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Number, Prefix
from nbreg.teach.answers import LEAST_DIGITS

_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "exp": math.exp,
    "expm1": math.expm1,
    "log": math.log,
    "sqrt": math.sqrt,
    "abs": abs,
}
_RECENT_CELLS = 10


@dataclass(frozen=True)
class Worked:
    """`shifts` says how far the value moves with half a unit in the last place of each figure."""

    value: float
    shifts: dict[Decimal, float] = field(default_factory=dict)
    is_typed: bool = False  # a figure alone, with no arithmetic

    @property
    def rounding(self) -> float:
        return sum(map(abs, self.shifts.values()))

    @property
    def has_enough_digits(self) -> bool:
        return any(len(figure.as_tuple().digits) >= LEAST_DIGITS for figure in self.shifts)


def _figure(text: str) -> Worked:
    """Whole numbers and those of one digit, such as 100 and 0.5, are the formula's own."""
    figure = Decimal(text)
    _, digits, exponent = figure.as_tuple()
    is_exact = "." not in text or len(digits) == 1 or figure == figure.to_integral_value()
    return Worked(float(figure), {} if is_exact else {figure: 10.0 ** int(exponent) / 2}, True)


def _applied(name: str, *operands: Worked) -> Worked:
    operation = _OPERATIONS[name]
    value = operation(*(each.value for each in operands))
    shifts = {
        figure: operation(*(each.value + each.shifts.get(figure, 0) for each in operands)) - value
        for operand in operands
        for figure in operand.shifts
    }
    return Worked(value, shifts)


def _worked(node: Node, known: dict[str, Worked]) -> Worked:
    """Raises a LookupError for all but arithmetic on figures."""
    match node:
        case Number(place=place) if place:
            return _figure(place.source[place.start : place.end].rstrip("L"))
        case Name(name):
            return known[name]
        case Group(inner) | Prefix("+", inner):
            return _worked(inner, known)
        case Prefix("-", operand):
            size = _worked(operand, known)
            return Worked(-size.value, _applied("-", Worked(0), size).shifts, size.is_typed)
        case Call(function, (argument,)) if function[-1:].isalnum():
            return _applied(function.rpartition(".")[2], _worked(argument.value, known))
        case Chain():
            result = _worked(node.operands[0], known)
            for sign, operand in node.steps():
                result = _applied(sign, result, _worked(operand, known))
            return result
    raise LookupError


def _within(node: Node, known: dict[str, Worked]) -> Iterator[Worked]:
    try:
        yield _worked(node, known)
    except (LookupError, ArithmeticError, ValueError):
        for child in node.children:
            yield from _within(child, known)


def _lines(cell: str) -> Iterator[str]:
    """Lines that R's parser can read, which Python's arithmetic is too."""
    pending = ""
    for line in cell.splitlines():
        pending += re.sub(r"^\s*(assert|%lm)\s|#.*", "", line)
        pending = re.sub(r"(?<![\w)\]])\[([^\[\]]*)\]", r"c(\1)", pending)
        if pending.count("(") + pending.count("[") <= pending.count(")") + pending.count("]"):
            yield pending
            pending = ""


def working_in(cells: Iterable[str]) -> list[Worked]:
    """Each piece of arithmetic, the latest first."""
    known: dict[str, Worked] = {}
    found: list[Worked] = []
    for line in (line for cell in cells for line in _lines(cell)):
        with suppress(ValueError):
            for statement in parse_script(line):
                found += _within(statement.value, known)
                if isinstance(statement.target, Name):
                    try:
                        known[statement.target.name] = _worked(statement.value, known)
                    except (LookupError, ArithmeticError, ValueError):
                        known.pop(statement.target.name, None)
    return [each for each in reversed(found) if each.shifts and not each.is_typed]


def recent_working() -> list[Worked]:
    """That of the cell which is running, and of those that ran before it."""
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    return working_in(shell.history_manager.input_hist_raw[-_RECENT_CELLS:] if shell else [])
