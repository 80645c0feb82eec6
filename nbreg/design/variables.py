"""A formula's variables on a frame, one value per row, and what each is computed from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nbreg.design.cells import Indicators
from nbreg.design.evaluation import (
    ACROSS_ROWS,
    LAGS,
    ROW_LAG,
    Memory,
    function_name,
    operand_value,
    treatment_of_rows,
)
from nbreg.design.frame import Frame, misaligned, unadorned
from nbreg.errors import NbregError, count
from nbreg.language.programs import Lambda, operands
from nbreg.language.syntax import Call, Name, Node
from nbreg.runtime.coercion import flat
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import same_entries

# Functions that give each value of one variable a level, and all those that make a factor.
RECODINGS = frozenset({"factor", "as.factor", "C", "ordered", "as.ordered", "addNA", "relevel"})
FACTOR_FUNCTIONS = RECODINGS | {"cut", "interaction"}


def evaluate(node: Node, frame: Frame, memory: Memory | None, positions: bool = False) -> Value:
    """With `positions`, numbers are row numbers, so there may be any number of them."""
    if isinstance(node, Name) and (memory is None or node.text not in memory.levels):
        found = frame.column(node.name) if node.name in frame.keys else frame.find(node)
        if (
            isinstance(found, Vector)
            and found.index is None
            and found.values.shape == (frame.rows,)
        ):
            return unadorned(found)  # nothing to compute or learn
    value = operand_value(node, frame, memory)
    if value.index is not None:
        raise misaligned(node)
    if len(value) != len(frame) and not (positions and value.kind == "number"):
        raise NbregError(
            f"`{node.text}` has {count(len(value), 'value')}, and the data have"
            f" {count(len(frame), 'row')}. It needs one value per row.",
            node.place,
        )
    if value.shape[1:] == (1,) and not isinstance(value, Indicators):
        return unadorned(flat(value))
    if isinstance(value, Factor) and value.data.ndim == 2:
        raise NbregError(f"`{node.text}` is a matrix of text. Enter each column.", node.place)
    return unadorned(value)


def _is_opaque(node: Node, frame: Frame) -> bool:
    """Whether it is computed by something that doesn't declare how it treats rows."""
    if isinstance(node, Lambda) or not (node.children or isinstance(node, Call)):
        return False
    return treatment_of_rows(node) is None or function_name(node) in frame.captured


def lag_calls(nodes: Iterable[Node], frame: Frame, on_spine: bool = True) -> Iterator[Call]:
    """The calls of `lag` and `diff` that follow the frame's time. Off the spine, `diff` is R's."""
    for node in nodes:
        if node.text not in frame.outside:
            name = function_name(node)
            is_opaque = _is_opaque(node, frame)
            follows_time = name == "lag" or (name in LAGS and on_spine)
            if (
                isinstance(node, Call)
                and follows_time
                and not is_opaque
                and node.function != ROW_LAG
            ):
                yield node
            yield from lag_calls(operands(node), frame, on_spine and not is_opaque)


def inputs(
    node: Node, frame: Frame, whole: Callable[[Node], bool] = lambda node: False
) -> Iterator[Node]:
    """What `node` follows from row by row.

    Those are columns, vectors from outside, any `whole` part, and parts that depend on other rows,
    as `lag(x)` and `rank(x)` do.
    """
    if isinstance(node, Name) and node.name in frame:
        yield node
    elif node.text in frame.outside:
        value = frame.find(node)
        if value is not None and len(value) == len(frame):
            yield node
    elif whole(node) or mixes_rows(node, frame):
        yield node
    else:
        for operand in operands(node):
            yield from inputs(operand, frame, whole)


def opaque_value(node: Node, frame: Frame) -> Value | None:
    """The value of such a call as `sq(x)`, if it has one for each row."""
    try:
        value = operand_value(node, frame) if _is_opaque(node, frame) else None
    except NbregError:  # it gives a list, say, for the call around it
        return None
    return value if value is not None and len(value) == len(frame) else None


def mixes_rows(node: Node, frame: Frame) -> bool:
    if not _is_opaque(node, frame):
        return function_name(node) in ACROSS_ROWS
    key = ("mixes rows", node)
    if key not in frame.findings:
        frame.findings[key] = opaque_value(node, frame) is not None and not _is_rowwise(node, frame)
    return bool(frame.findings[key])


def _is_rowwise(node: Node, frame: Frame) -> bool:
    """Whether half of the rows, shuffled and by themselves, get the values that they had."""
    memory = Memory()
    rows = np.random.default_rng(0).permutation(len(frame))[: (len(frame) + 1) // 2]
    expected = operand_value(node, frame, memory).take(rows)
    parts = [part for operand in operands(node) for part in inputs(operand, frame)]
    try:
        given = {part.text: evaluate(part, frame, None).take(rows) for part in parts}
        found = evaluate(node, frame.holding(len(rows), given), memory.frozen())
    except NbregError:
        return False
    return same_entries(expected, found)
