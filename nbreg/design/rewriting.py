"""Replacing and removing variables in the right-hand side of a formula, as a syntax tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from nbreg.design.terms import is_operation
from nbreg.language.syntax import Chain, Group, Node, Number, Prefix

ONE = Number(1)
Summand: TypeAlias = tuple[str, Node]  # a sign, and what is added or subtracted
Change: TypeAlias = Callable[[Node], Node | None]


def summands(node: Node) -> list[Summand]:
    """A lone 1 is the empty sum."""
    if isinstance(node, Chain) and node.operators[0] in "+-":
        return [("+", node.operands[0]), *node.steps()]
    return [] if node == ONE else [("+", node)]


def summed(parts: Iterable[Summand]) -> Node:
    parts = list(parts)
    if not parts or parts[0][0] == "-":
        parts.insert(0, ("+", ONE))
    signs, operands = zip(*parts, strict=True)
    return Chain(signs[1:], operands) if len(operands) > 1 else operands[0]


def rewritten(node: Node, change: Change) -> Node | None:
    """Each variable is replaced by `change` of it, or removed where that is None."""
    if not is_operation(node):
        return change(node)
    match node:
        case Group(inner):
            new = rewritten(inner, change)
            return Group(new) if isinstance(new, Chain | Prefix) else new
        case Prefix(operator, operand):
            new = rewritten(operand, change)
            return new and Prefix(operator, new)
        case Chain(operators) if operators[0] in "+-":
            return _rewritten_sum(node, change)
        case Chain():
            return _rewritten_product(node, change)
    return node


def _rewritten_sum(node: Chain, change: Change) -> Node | None:
    parts: list[Summand] = []
    for sign, old in summands(node):
        new = rewritten(old, change)
        if new is None:
            continue
        if sign == "-" or new == ONE:
            parts.append((sign, new))
        elif isinstance(new, Group) and not is_operation(old):
            parts += summands(new.inner)  # a variable that became a sum needs no brackets here
        else:
            parts += summands(new)
    return summed(parts) if parts else None


def _rewritten_product(node: Chain, change: Change) -> Node | None:
    """Without `b`, `a * b` is `a`; but `a:b` and `a/b` go whole."""
    operands = [rewritten(operand, change) for operand in node.operands]
    kept = tuple(operand for operand in operands if operand is not None)
    if not kept or (len(kept) < len(operands) and set(node.operators) != {"*"}):
        return None
    # `(a + b)^2` without `b` is `a`, not `a^2`.
    is_idle_power = (
        node.operators == ("^",) and is_operation(node.operands[0]) and not is_operation(kept[0])
    )
    if len(kept) == 1 or is_idle_power:
        return kept[0]
    return Chain(node.operators[: len(kept) - 1], kept)
