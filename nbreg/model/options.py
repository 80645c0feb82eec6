"""Reading an option that is written as a call, such as `NW(4)` or `random(g)`."""

from __future__ import annotations

from typing import Any

import pandas as pd

from nbreg.design.frame import Frame
from nbreg.language.calls import Functions
from nbreg.language.evaluator import Evaluator
from nbreg.language.syntax import Call, Constant, Name, Node


def called(node: Node, functions: Functions) -> Any:
    """What one of `functions` returns for this call or bare name, in any case; else None."""
    if isinstance(node, Name):
        node = Call(node.name, (), place=node.place)
    if not isinstance(node, Call) or node.function.lower() not in functions:
        return None
    no_data = Frame.of_values(pd.RangeIndex(0), {})
    spelled = Functions({node.function: functions[node.function.lower()]})
    return Evaluator(no_data, spelled).evaluate(node)


def flag(value: bool) -> Node:
    return Constant("TRUE" if value else "FALSE")
