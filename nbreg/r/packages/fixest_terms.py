"""fixest's spellings in a formula: `x^2`, `i.g`, and a panel's shifts `l`, `f` and `d`."""

from __future__ import annotations

from dataclasses import replace

from nbreg.design.evaluation import FIXEST_DIFF, FIXEST_LAG, function_name
from nbreg.design.formula import Formula, is_trend
from nbreg.design.frame import Frame
from nbreg.design.terms import is_operation
from nbreg.errors import NbregError
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Group,
    Index,
    Name,
    Node,
    Number,
    Prefix,
    call,
    joined,
    split,
)
from nbreg.runtime.coercion import numbers
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import boxed
from nbreg.runtime.values import Value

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


def with_subscripts(formula: Formula, env: Environment, frame: Frame | None) -> Formula:
    """Among the effects, a script's `g[rows]`, `region[id]` and `d[[name]]` are no trends."""

    def is_subscript(effect: Index) -> bool:
        if not isinstance(effect.owner, Name) or (frame is not None and effect.owner.name in frame):
            return False
        owner = env.find(effect.owner.name)
        if not isinstance(owner, Value):
            return isinstance(owner, RFrame | RList)
        others = (part for side in (formula.response, formula.regressors) for part in side.walk())
        is_shared = any(isinstance(part, Index) and part.slots == effect.slots for part in others)
        held = (env.find_variable(slot.name) for slot in effect.slots if isinstance(slot, Name))
        lengths = {len(each) for each in held if isinstance(each, Value)}
        return is_shared or bool((lengths | {len(frame or owner)}) - {len(owner)})

    effects = split(formula.effects, "+") if formula.effects else []
    marked = [
        call("I", each) if is_trend(each) and is_subscript(each) else each for each in effects
    ]
    return formula if marked == effects else replace(formula, effects=joined("+", marked))
