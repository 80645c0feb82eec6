"""fixest's spellings in a formula: `x^2`, `i.g`, and a panel's shifts `l`, `f` and `d`."""

from __future__ import annotations

from dataclasses import replace

from nbreg.design.evaluation import FIXEST_DIFF, FIXEST_LAG, function_name
from nbreg.design.formula import Formula
from nbreg.design.terms import is_operation
from nbreg.errors import NbregError
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Group,
    Name,
    Node,
    Number,
    Prefix,
    call,
    joined,
)
from nbreg.runtime.coercion import numbers
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Environment
from nbreg.runtime.scalars import boxed

_SHIFTS = {"l": FIXEST_LAG, "f": FIXEST_LAG, "d": FIXEST_DIFF}


def _with_powers(node: Node) -> Node:
    """fixest reads `x^2` as the square, where `lm` would cross terms."""
    if not is_operation(node):
        return node
    if isinstance(node, Chain):
        if node.operators[0] == "^":
            return replace(call("I", node), place=node.place)
        return replace(node, operands=tuple(map(_with_powers, node.operands)))
    return replace(node, inner=_with_powers(node.inner)) if isinstance(node, Group) else node


def _number(value: float) -> Node:
    return Prefix("-", Number(-value)) if value < 0 else Number(value)


def _shifted(node: Call, env: Environment) -> Node:
    """`l(x, 1:2)` is two terms. A lead is written so that `coefficient_stem` knows it again."""
    name = function_name(node)
    if len(node.arguments) not in (1, 2) or node.arguments[-1].name == "fill":
        raise NbregError(f"Write `{node.function}(x, 1)`, with no `fill`.", node.place)
    x, *lags = (each.value for each in node.arguments)
    if not lags:
        return call(FIXEST_LAG, x, k=_number(-1)) if name == "f" else call(_SHIFTS[name], x)
    steps = numbers(as_atomic(boxed(env.session.evaluate(lags[0], env)))).tolist()
    terms: list[Node] = [
        call(FIXEST_LAG, x, n=_number(-step))
        if name == "f"
        else call(_SHIFTS[name], x, _number(step))
        for step in steps
    ]
    return Group(joined("+", terms)) if len(terms) > 1 else terms[0]


def _respelt(node: Node, env: Environment, has_panel: bool) -> Node:
    match node:
        case Chain(operands=operands):
            return replace(
                node, operands=tuple(_respelt(each, env, has_panel) for each in operands)
            )
        case Group(inner):
            return replace(node, inner=_respelt(inner, env, has_panel))
        case Prefix(operand=operand):
            return replace(node, operand=_respelt(operand, env, has_panel))
        case Call("i", [first, Argument(name, Name(second)), *rest]) if second.startswith("i."):
            factor = Argument(name, call("as.factor", x=Name(second.removeprefix("i."))))
            return replace(node, arguments=(first, factor, *rest))
        case Call(arguments=arguments):
            inside = (
                replace(each, value=_respelt(each.value, env, has_panel)) for each in arguments
            )
            node = replace(node, arguments=tuple(inside))
            return _shifted(node, env) if has_panel and function_name(node) in _SHIFTS else node
    return node


def in_our_words(formula: Formula, env: Environment, has_panel: bool) -> Formula:
    def side(node: Node) -> Node:
        return _respelt(_with_powers(node), env, has_panel)

    return replace(
        formula,
        response=_respelt(formula.response, env, has_panel),
        regressors=side(formula.regressors),
        endogenous=formula.endogenous and side(formula.endogenous),
        instruments=formula.instruments and side(formula.instruments),
    )
