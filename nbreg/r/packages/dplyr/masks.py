"""A group's rows as variables, for dplyr's verbs and data.table's `j`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from nbreg.design.evaluation import treatment_of_rows
from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Call, Chain, Group, Name, Node, Number
from nbreg.r.base.grouping import Grouping
from nbreg.runtime.compiler import translated
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_list
from nbreg.runtime.environment import MISSING, Code, Columns, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin
from nbreg.runtime.operators import ARITHMETIC
from nbreg.runtime.scalars import boxed
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import pick, stripped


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

    def supplied(self, name: str, columns: bool) -> Any:
        if columns and name in self.whole:
            column = self.whole.column(name)
            return column if self.rows is None else pick(column, self.rows)
        return self.frame if name == ".data" else MISSING


def _summary(node: Node, env: Environment, frame: RFrame, grouping: Grouping) -> Vector | None:
    match node:
        case Call("n", ()) | Name(".N"):
            return Vector(grouping.counts)
        case Call(name, (Argument(None, Name(column)),)) if column in frame:
            function = env.find_function(name)
            return grouping.reduced(function, frame.column(column))
    return None


def at_once(node: Node, env: Environment, frame: RFrame, grouping: Grouping) -> list[Value] | None:
    """Each group's value of a call such as `mean(x)` or `n()`, if it needs no call per group."""
    result = _summary(node, env, frame, grouping)
    return None if result is None or not len(frame) else as_list(result).items


class _NeedsCalls(Exception):
    pass


def _is_elementwise(node: Node, env: Environment) -> bool:
    """Arithmetic, or a function of one argument such as `log`."""
    if isinstance(node, Chain):
        return ARITHMETIC.keys() >= set(node.operators)
    if isinstance(node, Call) and len(node.arguments) == 1 and node.function != "cbind":
        is_builtin = isinstance(env.find_function(node.function), Builtin)
        return is_builtin and treatment_of_rows(node) == "elementwise"
    return isinstance(node, Group | Number)


def _is_series(node: Node, env: Environment) -> bool:
    """Whether it surely has a value for each row, where `mean(y)` has one for the group."""
    match node:
        case Call(name, (Argument(None, inner),)) if name == "lag" or _is_elementwise(node, env):
            return _is_series(inner, env)
    return isinstance(node, Name)


def for_all_groups(
    node: Node, env: Environment, frame: RFrame, grouping: Grouping, has_dplyr_lag: bool
) -> Value | None:
    """Arithmetic on columns, their lags and their groups' summaries, as in `y - mean(y)`.

    It runs once on whole columns. None for what needs a call per group.
    """

    def whole(part: Node) -> Code:
        if _is_elementwise(part, env):
            return translated(part, whole)
        match part:
            case Name(name) if name in frame:
                column = frame.column(name)
                if column.kind == "number" and column.data.ndim == 1 and not column.attributes:
                    return lambda env: stripped(column)
            case Call("lag", (Argument(None, inner),)) if has_dplyr_lag and _is_series(inner, env):
                series = whole(inner)
                return lambda env: pick(boxed(series(env)), grouping.previous)
            case Call():
                summary = _summary(part, env, frame, grouping)
                if summary is not None and not summary.missing().any():  # a gap calls for a note
                    return lambda env: summary.take(grouping.codes)
        raise _NeedsCalls

    try:
        code = whole(node)
    except _NeedsCalls:
        return None
    result: Value = boxed(code(Environment(env)))
    return result if len(result) == len(frame) else None
