"""Evaluating a formula's variables on a frame, one value per row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from nbreg.design.bases import BASES
from nbreg.design.frame import Frame, misaligned
from nbreg.design.lags import LAGS
from nbreg.errors import NbregError, count
from nbreg.language.syntax import Call, Name, Node
from nbreg.runtime.calls import Functions
from nbreg.runtime.coercion import flat
from nbreg.runtime.evaluator import Evaluator, Memory
from nbreg.runtime.factors import FACTORS
from nbreg.runtime.functions import NUMERIC
from nbreg.runtime.values import Value, Vector

FUNCTIONS = Functions(NUMERIC | FACTORS | BASES | LAGS)

# Functions that make a factor, and those of them that give each value of one variable a level.
FACTOR_FUNCTIONS = frozenset(FACTORS)
RECODINGS = FACTOR_FUNCTIONS - {"cut", "interaction"}

_ACROSS_ROWS = {*LAGS, "row_number"}


def operand_value(node: Node, frame: Frame, memory: Memory | None = None) -> Value:
    """The value of any part of a variable, of whatever length."""
    return Evaluator(frame.matching([node]), FUNCTIONS, memory).value(node)


def evaluate(node: Node, frame: Frame, memory: Memory | None, positions: bool = False) -> Value:
    """With `positions`, numbers are row numbers, so there may be any number of them."""
    if isinstance(node, Name) and (memory is None or memory.training):
        found = frame.column(node.name) if node.name in frame.keys else frame.find(node)
        if (
            isinstance(found, Vector)
            and found.names is None
            and found.values.shape == (frame.rows,)
        ):
            return found  # nothing to compute or learn
    value = operand_value(node, frame, memory)
    if value.names is not None:
        raise misaligned(node)
    if len(value) != len(frame) and not (positions and value.kind == "number"):
        raise NbregError(
            f"`{node.text}` has {count(len(value), 'value')}, and the data have"
            f" {count(len(frame), 'row')}. It needs one value per row.",
            node.place,
        )
    return flat(value) if isinstance(value, Vector) and value.values.shape[1:] == (1,) else value


def function_name(node: Node) -> str:
    return node.function.rpartition("::")[2] if isinstance(node, Call) else ""


def lag_calls(nodes: Iterable[Node], frame: Frame) -> Iterator[Call]:
    """The calls of `lag` and `diff` that the frame itself has to compute."""
    for node in nodes:
        if node.text not in frame.outside:
            if isinstance(node, Call) and function_name(node) in LAGS:
                yield node
            yield from lag_calls(node.children, frame)


def inputs(
    node: Node, frame: Frame, whole: Callable[[Node], bool] = lambda node: False
) -> Iterator[Node]:
    """What `node` follows from row by row: columns, outside vectors, lags, any `whole` part."""
    if isinstance(node, Name) and node.name in frame:
        yield node
    elif node.text in frame.outside:
        value = frame.find(node)
        if value is not None and len(value) == len(frame):
            yield node
    elif function_name(node) in _ACROSS_ROWS or whole(node):
        yield node
    else:
        for child in node.children:
            yield from inputs(child, frame, whole)
