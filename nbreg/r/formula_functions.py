"""The functions of formulas. They serve scripts too."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nbreg.design.frame import Frame
from nbreg.design.variables import FUNCTIONS
from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Call, Member, Name, Node
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Columns, Promise
from nbreg.runtime.evaluator import NULL, Evaluator
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Function
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import stripped

__all__ = ["FUNCTIONS", "call_formula_function", "formula_function"]


@dataclass(eq=False)
class _Arguments(Frame):
    """The rows in play, and the values of one call's arguments by the identity of their nodes."""

    given: Mapping[int, Value] = field(default_factory=dict)

    def find(self, node: Node) -> Value | None:
        return self.given[id(node)] if id(node) in self.given else super().find(node)


def _frame_in_play(context: Context, given: list[Promise]) -> RFrame | None:
    """The frame that the first argument is a column of, whose time structure `lag` follows."""
    owners = [
        node.owner for each in given[:1] for node in each.node.walk() if isinstance(node, Member)
    ]
    candidates = [
        *(
            given[0].env.find(owner.name, columns=False)
            for owner in owners
            if isinstance(owner, Name)
        ),
        *(env.frame for env in context.env.chain() if isinstance(env, Columns)),
        context.session.shared_frame(),
    ]
    index = getattr(given[0].value, "index", None) if given else None
    for frame in candidates:
        if isinstance(frame, RFrame) and (not given or frame.index is index):
            return frame
    return None


def _stand_in(given: Promise) -> Argument:
    """NULL keeps its place, so that the arguments after it keep theirs."""
    node = NULL if given.value is None else Name(given.text, place=given.place)
    return Argument(given.name, node, place=given.place)


def _called(context: Context, name: str, dots: list[Promise]) -> Any:
    given = [each for each in dots if each.value is not None]
    frame = _frame_in_play(context, given)
    if frame is None and not given:
        raise NbregError(f"`{name}` has no rows to work on here. Give it a column.")
    values = [as_atomic(context.session.library.as_r(each.value)) for each in given]
    arguments = [_stand_in(each) for each in dots]
    nodes = [argument.value for argument in arguments if argument.value is not NULL]
    unlabelled = {
        id(node): value.holding(value.data) if name == "poly" else stripped(value)
        for node, value in zip(nodes, values, strict=True)
    }
    rows = RFrame.of({}) if frame is None else frame
    scope = _Arguments(rows.model_frame().source, given=unlabelled)
    result = Evaluator(scope, FUNCTIONS).value(Call(name, tuple(arguments)))
    if values and len(result) == len(values[0]):
        result = result.indexed(values[0].index)
        if name not in ("cut", "interaction", "poly") and values[0].data.ndim == 1:
            result.names = values[0].names
    return result


def formula_function(context: Context, name: str, /, *values: object, **named: object) -> Any:
    return _called(context, name, promised(context.env, values, named))


def call_formula_function(context: Context, *dots: Promise) -> Any:
    return _called(context, context.name, list(dots))


for _name in FUNCTIONS:
    LIBRARY.fallbacks.setdefault(_name, Function(call_formula_function))
