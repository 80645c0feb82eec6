"""Bringing the notebook's values into a model, which keeps copies of just those that it names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from nbreg.design.formula import DOT
from nbreg.design.frame import Frame
from nbreg.design.variables import FUNCTIONS, function_name
from nbreg.language.syntax import Call, Chain, Index, Member, Name, Node
from nbreg.language.values import Value
from nbreg.magics.objects import is_data
from nbreg.magics.script import Script

_SUMMARIES = {"mean", "median", "var", "sd", "min", "max", "sum"}


def needs_script(node: Node, script: Script) -> bool:
    """Whether this is `d$x`, `w[i]` or a verb such as `fitted(m)`, which a formula can't compute itself."""
    name = function_name(node)
    return isinstance(node, Member | Index) or (name in script.functions and name not in FUNCTIONS)


def free_names(node: Node, script: Script) -> Iterator[Name]:
    """Those that may be columns."""
    if isinstance(node, Name) and node != DOT:
        yield node
    elif not needs_script(node, script) and not (
        isinstance(node, Call) and node.function == "fgls"
    ):
        for child in node.children:
            yield from free_names(child, script)


def _values(node: Node, script: Script, frame: Frame, by_row: bool) -> Iterator[tuple[str, Value]]:
    """Row labels are kept only where they are to be lined up with the frame's."""
    if isinstance(node, Name):
        wanted = node.name not in frame and is_data(script.scope.workspace.variables.get(node.name))
    elif function_name(node) in _SUMMARIES and not any(
        name.name in frame for name in free_names(node, script)
    ):
        wanted = all(is_data(script.scope.find(name)) for name in free_names(node, script))
    else:
        wanted = needs_script(node, script)
    if wanted:
        # A name means the variable here, even if the cell's shared data have such a column.
        value = (script.apart() if isinstance(node, Name) else script.seeing(frame)).value(node)
        yield node.text, value if by_row and len(value) > 1 else replace(value, names=None)
    elif not (isinstance(node, Call) and node.function == "fgls"):
        is_membership = isinstance(node, Chain) and node.operators == ("%in%",)
        for at, child in enumerate(node.children):
            yield from _values(child, script, frame, by_row and not (is_membership and at))


def with_outside_values(script: Script, frame: Frame | None, expressions: Iterable[Node]) -> Frame:
    """With no frame, the first vector that is named sets the rows."""
    known = Frame.of_values(pd.RangeIndex(0), {}) if frame is None else frame
    values = dict(
        pair for node in expressions for pair in _values(node, script, known, by_row=True)
    )
    if frame is not None:
        return frame.knowing(values)
    rows = next((value for value in values.values() if len(value) > 1), None)
    labels = (
        value.names for value in values.values() if rows is not None and len(value) == len(rows)
    )
    index = next(
        (names for names in labels if names is not None),
        pd.RangeIndex(1 if rows is None else len(rows)),
    )
    return replace(Frame.of_values(index, values), name="")
