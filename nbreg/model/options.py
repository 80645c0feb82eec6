"""Reading an option that is written as a call, such as `NW(4)` or `random(g)`."""

from __future__ import annotations

from typing import Any

import pandas as pd

from nbreg.errors import NbregError
from nbreg.language.syntax import Call, Constant, Name, Node
from nbreg.runtime.calls import Functions
from nbreg.runtime.evaluator import Evaluator


class _NoData:
    """The scope of an option's settings, which are constants."""

    index = pd.RangeIndex(0)

    def find(self, node: Node) -> None:
        return None

    def not_found(self, name: Name) -> NbregError:
        return NbregError(f"This setting can't name a variable. Write the value of `{name.name}`.")


def called(node: Node, functions: Functions) -> Any:
    """What one of `functions` returns for this call or bare name, in any case; else None."""
    if isinstance(node, Name):
        node = Call(node.name, (), place=node.place)
    if not isinstance(node, Call) or node.function.lower() not in functions:
        return None
    spelled = Functions({node.function: functions[node.function.lower()]})
    return Evaluator(_NoData(), spelled).evaluate(node)


def flag(value: bool) -> Node:
    return Constant("TRUE" if value else "FALSE")
