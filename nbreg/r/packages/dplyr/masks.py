"""A group's rows as variables, for dplyr's verbs and data.table's `j`."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Argument, Call, Chain, Group, Name, Node, Number
from nbreg.r.base.grouping import Grouping
from nbreg.runtime import arithmetic
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.environment import Columns, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin
from nbreg.runtime.operators import ARITHMETIC
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import pick, stripped

_ELEMENTWISE = ("log", "exp", "sqrt", "abs")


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


def _summary(node: Node, env: Environment, frame: RFrame, grouping: Grouping) -> Vector | None:
    match node:
        case Call("n", ()) | Name(".N"):
            return Vector(grouping.counts)
        case Call(name, (Argument(None, Name(column)),)) if column in frame:
            function = env.session.interpreter.find_function(name, env)
            return grouping.reduced(function, frame.column(column))
    return None


def at_once(node: Node, env: Environment, frame: RFrame, grouping: Grouping) -> list[Value] | None:
    """Each group's value of a call such as `mean(x)` or `n()`, if it needs no call per group."""
    result = _summary(node, env, frame, grouping)
    return None if result is None or not len(frame) else as_list(result).items


def _is_series(node: Node) -> bool:
    """Whether it surely has a value for each row, where `mean(y)` has one for the group."""
    match node:
        case Call(name, (Argument(None, inner),)) if name in ("lag", *_ELEMENTWISE):
            return _is_series(inner)
    return isinstance(node, Name)


class _NeedsCalls(Exception):
    pass


@dataclass
class AllGroups:
    """Arithmetic on columns, their lags and their groups' summaries, as in `y - mean(y)`."""

    env: Environment
    frame: RFrame
    grouping: Grouping
    has_dplyr_lag: bool

    def per_row(self, node: Node) -> Value | None:
        """None for what needs a call per group."""
        with suppress(_NeedsCalls):
            result = self._value(node)
            return result if len(result) == len(self.frame) else None
        return None

    def _value(self, node: Node) -> Value:
        interpreter = self.env.session.interpreter
        match node:
            case Name(name) if name in self.frame:
                column = self.frame.column(name)
                if column.kind == "number" and column.data.ndim == 1 and not column.attributes:
                    return stripped(column)
            case Number():
                return as_atomic(interpreter.evaluate(node, self.env))
            case Group(inner):
                return self._value(inner)
            case Chain(operators, operands) if ARITHMETIC.keys() >= set(operators):
                result = self._value(operands[0])
                for operator, operand in node.steps():
                    result = arithmetic.binary(operator, result, self._value(operand))
                return result
            case Call("lag", (Argument(None, inner),)) if self.has_dplyr_lag and _is_series(inner):
                return pick(self._value(inner), self.grouping.previous)
            case Call(name, (Argument(None, inner),)) if name in _ELEMENTWISE:
                if interpreter.find_function(name, self.env) == Builtin(name):
                    return as_atomic(Callback(Builtin(name), self.env)(self._value(inner)))
            case Call():
                summary = _summary(node, self.env, self.frame, self.grouping)
                if summary is not None and not summary.missing().any():  # a gap calls for a note
                    return summary.take(self.grouping.codes)
        raise _NeedsCalls
