"""Evaluating a formula's variables on a frame, one value per row."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from nbreg.design.bases import BASES
from nbreg.design.frame import Frame, misaligned
from nbreg.design.lags import LAGS
from nbreg.errors import NbregError, count
from nbreg.language.calls import Functions
from nbreg.language.coercion import flat
from nbreg.language.evaluator import Evaluator, Memory
from nbreg.language.factors import FACTORS
from nbreg.language.functions import NUMERIC
from nbreg.language.syntax import Call, Name, Node
from nbreg.language.values import Value, Vector

FUNCTIONS = Functions(NUMERIC | FACTORS | BASES | LAGS)
_ACROSS_ROWS = {*LAGS, "row_number"}


def evaluate(node: Node, frame: Frame, memory: Memory | None, positions: bool = False) -> Value:
    """With `positions`, numbers are row numbers, so there may be any number of them."""
    value = Evaluator(frame, FUNCTIONS, memory).value(node)
    if value.names is not None:
        raise misaligned(node)
    if len(value) != len(frame) and not (positions and value.kind == "number"):
        raise NbregError(
            f"`{node.text}` has {count(len(value), 'value')}, and the data have {count(len(frame), 'row')}."
            " It needs one value per row.",
            node.place,
        )
    return flat(value) if isinstance(value, Vector) and value.values.shape[1:] == (1,) else value


def function_name(node: Node) -> str:
    return node.function.rpartition("::")[2] if isinstance(node, Call) else ""


def inputs(
    node: Node, frame: Frame, whole: Callable[[Node], bool] = lambda node: False
) -> Iterator[Node]:
    """The parts from which `node` follows row by row: columns, outside vectors, lags, and any `whole` part."""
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
