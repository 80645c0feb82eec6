"""The variables of a plain formula, such as `wage ~ female`, for functions that fit no model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError, count, r_gives
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Prefix
from nbreg.runtime.coercion import flat
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RFormula
from nbreg.runtime.positions import row_positions
from nbreg.runtime.rows import lined_up
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import pick


@dataclass(frozen=True)
class Variables:
    """Each side's values by their text, all of one length."""

    left: dict[str, Value]
    right: dict[str, Value]

    def take(self, rows: np.ndarray) -> Variables:
        return Variables(
            {name: pick(value, rows) for name, value in self.left.items()},
            {name: pick(value, rows) for name, value in self.right.items()},
        )

    def complete(self) -> Variables:
        gaps = [value.missing() for value in (self.left | self.right).values()]
        return self.take(np.flatnonzero(~np.any(gaps, axis=0)))

    def pair(self, example: str) -> tuple[tuple[str, Value], tuple[str, Value]]:
        if len(self.left) != 1 or len(self.right) != 1:
            raise NbregError(f"This needs one variable on each side of `~`, as in `{example}`.")
        return next(iter(self.left.items())), next(iter(self.right.items()))


def _terms(node: Node) -> list[Node]:
    if isinstance(node, Chain) and set(node.operators) <= {"+", "*", ":"}:
        return [term for operand in node.operands for term in _terms(operand)]
    if isinstance(node, Group):
        return _terms(node.inner)
    if isinstance(node, Chain):
        raise NbregError(f"In a formula, arithmetic needs `I()`. Write `I({node.text})`.")
    return [] if node.text == "1" else [node]


def _label(node: Node) -> str:
    return node.name if isinstance(node, Name) else node.text


def _sides(formula: RFormula, data: RFrame | None) -> tuple[dict[str, Node], dict[str, Node]]:
    node = formula.node
    responses = [] if isinstance(node, Prefix) else [node.children[0]]
    left = {_label(each): each for each in responses}
    if responses and isinstance(responses[0], Call) and responses[0].function == "cbind":
        left = {each.name or _label(each.value): each.value for each in responses[0].arguments}
    right = {_label(term): term for term in _terms(node.children[-1])}
    for side in (left, right):
        if "." in side and data is not None:  # every other column
            del side["."]
            side |= {name: Name(name) for name in data.names if name not in left | right}
    return left, right


def chosen_rows(condition: Value, rows: int) -> np.ndarray:
    """The positions that a `subset` keeps. A missing condition counts as FALSE."""
    if not isinstance(condition, Vector):
        raise NbregError("`subset` must be a condition or row numbers.")
    if condition.kind == "logical":
        return np.flatnonzero(np.resize(condition.floats, rows) == 1)
    positions = row_positions(condition, rows)
    return np.asarray(positions[positions >= 0])


def note_recycled_subset(own: int, rows: int) -> None:
    """For a condition that is for some of the rows, such as a fit's, and was lined up with them."""
    if 1 < own < rows:
        r_gives(
            f"a result for other rows: `subset` has values for {own:,} of the {rows:,} rows, and R"
            " takes them by position and repeats them. Here each goes to its own row."
        )


def scope_of(context: Context, formula: RFormula, data: RFrame | None) -> Environment:
    return formula.env if data is None else context.within(data, formula.env)


def variables_of(
    context: Context, formula: RFormula, data: RFrame | None, subset: Promise | None = None
) -> Variables:
    scope = scope_of(context, formula, data)

    def column(thing: object) -> Value:
        value = flat(as_atomic(context.session.library.as_r(thing)))
        return value if data is None else lined_up(value, data.origin)

    sides = _sides(formula, data)
    left, right = (
        {name: column(context.evaluate(node, scope)) for name, node in side.items()}
        for side in sides
    )
    rows = require_one_length(left | right)
    found = Variables(left, right)
    condition = None if subset is None else context.evaluate(subset.node, scope)
    if condition is None:
        return found
    chosen = column(condition)
    note_recycled_subset(as_atomic(condition).size, len(chosen))
    return found.take(chosen_rows(chosen, rows))


def require_one_length(values: dict[str, Value]) -> int:
    """Returns that length."""
    if not values:
        raise NbregError("No variable is given. Name at least one.")
    first, *others = values
    for name in others:
        if len(values[name]) != len(values[first]):
            raise NbregError(
                f"`{first}` has {count(len(values[first]), 'value')} and `{name}` has"
                f" {len(values[name]):,}. Give them one length."
            )
    return len(values[first])
