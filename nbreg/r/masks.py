"""A group's rows as variables, for dplyr's verbs and data.table's `j`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Call, Name, Node
from nbreg.r.context import Context
from nbreg.r.convert import as_list
from nbreg.r.environment import Columns, Environment
from nbreg.r.grouping import Grouping
from nbreg.r.values import RFrame, Value, Vector
from nbreg.r.vectors import pick


class Mask(Columns):
    """`rows` is None for the whole frame. `keys` name the columns that define the group."""

    def __init__(
        self,
        parent: Environment,
        frame: RFrame,
        rows: np.ndarray | None = None,
        keys: tuple[str, ...] = (),
        variables: dict[str, Any] | None = None,
    ) -> None:
        Environment.__init__(self, parent, variables)  # `frame` waits until it is asked for
        self.whole = frame
        self.rows = rows
        self.keys = keys

    @classmethod
    def around(cls, context: Context) -> Mask:
        """The innermost one in which a helper such as `n()` was called."""
        for env in context.env.chain():
            if isinstance(env, Mask):
                return env
        raise NbregError(f"`{context.name}()` works only inside a verb such as `summarise`.")

    @cached_property
    def frame(self) -> RFrame:  # type: ignore[override]
        return self.whole if self.rows is None else self.whole.take(self.rows)

    @property
    def size(self) -> int:
        return len(self.whole if self.rows is None else self.rows)

    def part(self, names: list[str]) -> RFrame:
        chosen = self.whole.select(names)
        return chosen if self.rows is None else chosen.take(self.rows)

    @property
    def measured(self) -> list[str]:
        """The columns that are not keys."""
        return [name for name in self.whole.names if name not in self.keys]

    def _further(self, name: str, columns: bool) -> Any:
        if columns and name in self.whole:
            column = self.whole.column(name)
            return column if self.rows is None else pick(column, self.rows)
        if name == ".data":
            return self.frame
        return Environment._further(self, name, columns)


def at_once(node: Node, env: Environment, frame: RFrame, grouping: Grouping) -> list[Value] | None:
    """Each group's value of a call such as `mean(x)` or `n()`, if it needs no call per group."""
    match node:
        case Call("n", ()) | Name(".N"):
            result: Value | None = Vector(grouping.counts)
        case Call(name, (Argument(None, Name(column)),)) if column in frame:
            function = env.session.interpreter.find_function(name, env)
            result = grouping.reduced(function, frame.column(column))
        case _:
            return None
    return None if result is None or not len(frame) else as_list(result).items
