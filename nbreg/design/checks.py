"""What a model's variables must not be: infinite, or silently other than the user meant."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from nbreg.design.evaluation import operand_value
from nbreg.design.frame import Frame
from nbreg.design.sequence import grouped
from nbreg.design.timeline import Declaration
from nbreg.design.variables import evaluate, inputs, lag_calls
from nbreg.errors import NbregError, count, in_language, listing, row_name
from nbreg.language.syntax import Chain, Name, Node
from nbreg.runtime.coercion import categories, flat, numbers
from nbreg.runtime.comparison import require_level
from nbreg.runtime.values import Factor, Rows, Value

_MATCHES = {("==",), ("!=",), ("%in%",)}


def refuse_infinite(node: Node, value: Value, frame: Frame, rows: Rows) -> None:
    if isinstance(value, Factor):
        return
    infinite = np.isinf(value.floats)
    if not infinite.any():
        return
    bad = np.arange(len(frame))[rows][infinite.reshape(len(value), -1).any(axis=1)]
    where = f"{count(len(bad), 'row')}, first in row {row_name(frame.index, bad[0])}"
    if isinstance(node, Name):
        remedy = in_language("Replace inf with NaN", "Replace Inf with NA")
        raise NbregError(
            f"`{node.name}` is infinite in {where}. {remedy}, or use `subset`.",
            node.place,
        )
    causes = [
        f"{part.text} is {categories(evaluate(part, frame, None).take(bad[:1])).labels()[0]}"
        for part in dict.fromkeys(inputs(node, frame))
    ]
    if causes:
        where += f", where {listing(causes)}"
    raise NbregError(
        f"`{node.text}` is infinite in {where}. A log of zero or a division by zero does that."
        " Leave those rows out with `subset`, or change the term (`log1p` allows 0).",
        node.place,
    )


def checked_weights(node: Node, value: Value, frame: Frame, rows: Rows) -> np.ndarray:
    weights = numbers(flat(value))
    if 0 <= weights.min(initial=0) <= weights.max(initial=0) < np.inf:
        return weights
    for bad, fault, remedy in (
        (weights < 0, "negative", "A weight is 1 over a variance, so use something positive."),
        (np.isinf(weights), "infinite", "Where x is 0, write 1/x as `ifelse(x > 0, 1/x, 0)`."),
    ):
        if bad.any():
            first = int(bad.argmax())
            row = row_name(frame.index, np.arange(len(frame))[rows][first])
            raise NbregError(
                f"The weight `{node.text}` is {fault} in {count(int(bad.sum()), 'row')}, first in"
                f" row {row} ({weights[first]:g}). {remedy}",
                node.place,
            )
    return weights


def refuse_unknown_levels(nodes: Iterable[Node], frame: Frame) -> None:
    """`foreign != 1` would keep every row if the levels are "Domestic" and "Foreign"."""
    comparing = (node for node in nodes if "=" in node.text or "%in%" in node.text)
    for match in (part for node in comparing for part in node.walk()):
        if not isinstance(match, Chain) or match.operators not in _MATCHES:
            continue
        varying = [side for side in match.operands if any(inputs(side, frame))]
        fixed = [side for side in match.operands if side not in varying]
        if len(varying) != 1 or match.text in frame.outside:
            continue
        factor = operand_value(varying[0], frame)
        # Text that a function made, as `ifelse` does, has no list of levels to hold it to.
        if isinstance(factor, Factor) and (factor.source or factor.kind != "text"):
            try:
                require_level(varying[0].text, factor, operand_value(fixed[0], frame))
            except NbregError as error:
                raise NbregError(error.message, match.place) from None


def refuse_lags_across_units(nodes: Iterable[Node], frame: Frame) -> None:
    """Effects or clusters show that the rows are no single series."""
    for call in lag_calls(nodes, frame):
        placed = any(argument.name in ("by", "time") for argument in call.arguments)
        if not placed and Declaration.of(frame) is None:
            error = grouped(frame).refusal(frame, f"`{call.text}`", "Or give `by =` and `time =`.")
            error.place = call.place
            raise error
