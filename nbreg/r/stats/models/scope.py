"""Bringing a script's values into a model, which keeps just those that it names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from nbreg.design.frame import Frame
from nbreg.design.terms import DOT
from nbreg.design.variables import FUNCTIONS, function_name
from nbreg.errors import NbregError
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Constant,
    Group,
    Name,
    Node,
    Number,
    Prefix,
    String,
)
from nbreg.model.fit import Fit
from nbreg.r.timeseries.timing import is_series
from nbreg.runtime.convert import as_atomic, for_formula
from nbreg.runtime.environment import MISSING, Environment
from nbreg.runtime.evaluator import PREDEFINED
from nbreg.runtime.objects import Closure
from nbreg.runtime.sources import Source
from nbreg.runtime.values import Factor, Value, Vector

_SUMMARIES = frozenset({"mean", "median", "var", "sd", "min", "max", "sum"})
_OWN_SYNTAX = (Name, Number, String, Constant, Group, Prefix, Chain, Argument)
_OF_FITS = frozenset({"fitted", "fitted.values", "resid", "residuals", "predict"})
_CHANGE_LENGTH = frozenset({"diff", "c"})


class FrameColumns(Environment):
    """A model's columns as variables. `decorate` gives each what its package expects."""

    def __init__(
        self, parent: Environment, frame: Frame, decorate: Callable[[Value], Value] | None = None
    ) -> None:
        super().__init__(parent)
        self.columns = frame
        self.decorate = decorate

    def _further(self, name: str, columns: bool) -> Any:
        if not (columns and name in self.columns):
            return super()._further(name, columns)
        column = self.columns.column(name).indexed(self.columns.index)
        return self.decorate(column) if self.decorate else column

    def visible_names(self) -> list[str]:
        return [*self.columns.keys, *super().visible_names()]


@dataclass(frozen=True)
class Scope:
    """Where a formula was written. The script computes the functions in `scripted` for it."""

    env: Environment
    scripted: frozenset[str] = frozenset()
    decorate: Callable[[Value], Value] | None = None
    has_series: bool = False  # whether the data are a `ts` or a `zoo`
    sees_columns: bool = False  # of `with` and `attach`, as if they were variables

    def variable(self, name: str) -> Value | None:
        """None unless the name holds a vector, a factor or a matrix."""
        found = self.env.find(name) if self.sees_columns else self.env.find_variable(name)
        return found if isinstance(found, Vector | Factor) else None

    def needs_script(self, node: Node) -> bool:
        """Whether this is `d$x`, `w[i]` or a call such as `fitted(m)`, which no formula knows."""
        if isinstance(node, _OWN_SYNTAX):
            return isinstance(node, Chain) and node.operators[0] in ("%*%", "%o%")
        if not isinstance(node, Call):
            return True
        name = function_name(node)
        if name in self.scripted:
            return True
        found = self.env.session.interpreter.find_function(name, self.env)
        return isinstance(found, Closure) or (found is not None and name not in FUNCTIONS)

    def free_names(self, nodes: Iterable[Node]) -> Iterator[Name]:
        """Those that may be columns."""
        for node in nodes:
            if isinstance(node, Name):
                if node != DOT:
                    yield node
            elif not self.needs_script(node) and function_name(node) != "fgls":
                yield from self.free_names(node.children)

    def _summarises_variables(self, node: Node, frame: Frame) -> bool:
        """`mean(x)` of a vector that is no column may have any number of values."""
        return function_name(node) in _SUMMARIES and all(
            name.name not in frame and self.variable(name.name) is not None
            for name in self.free_names([node])
        )

    def evaluated(self, node: Node, env: Environment) -> Any:
        return env.session.interpreter.evaluate(node, env)

    def _computed(self, node: Node, frame: Frame) -> Value:
        env: Environment = FrameColumns(self.env, frame, self.decorate)
        if function_name(node) in _OF_FITS:  # a column called like the fit doesn't hide it
            held = {name: self.env.find_variable(name) for name in node.names}
            env = Environment(
                env, {name: fit for name, fit in held.items() if isinstance(fit, Fit)}
            )
        result = self.evaluated(node, env)
        try:
            return as_atomic(self.env.session.library.as_r(result))
        except NbregError as error:
            raise NbregError(error.message, node.place) from None

    def _refuse_lag_of_series(self, node: Node, frame: Frame) -> None:
        """A formula's `lag(x, 1)` is the value before, and that of a `ts` is the value after."""
        if function_name(node) != "lag":
            return
        variables = (self.variable(name) for name in node.names if name not in frame)
        if any(map(is_series, variables)) or (self.has_series and node.names):
            raise NbregError(
                "R's `lm` ignores the times of a series, so this would not shift it. Write"
                " `dynlm(y ~ L(x))`.",
                node.place,
            )

    def _collect(self, node: Node, frame: Frame, found: dict[str, Value]) -> None:
        if isinstance(node, Name):
            value = None if node.name in frame else self.variable(node.name)
            if value is not None:
                found[node.text] = value
        elif self.needs_script(node) or self._summarises_variables(node, frame):
            found[node.text] = self._computed(node, frame)
        elif isinstance(node, Chain) and node.operators == ("%in%",):
            self._collect(node.operands[0], frame, found)
            choices: dict[str, Value] = {}  # which are not lined up with the rows
            self._collect(node.operands[1], frame, choices)
            found.update({text: value.indexed(None) for text, value in choices.items()})
        elif function_name(node) != "fgls":
            self._refuse_lag_of_series(node, frame)
            for child in node.children:
                self._collect(child, frame, found)

    def values(self, nodes: Iterable[Node], frame: Frame) -> dict[str, Value]:
        """The parts of these expressions that the frame can't supply, by their text."""
        found: dict[str, Value] = {}
        for node in nodes:
            self._collect(node, frame, found)
        return found

    def has(self, name: str) -> bool:
        return name in PREDEFINED or self.variable(name) is not None

    def is_local(self, name: str) -> bool:
        """Whether this cell, or a function of it, has bound the name."""
        return any(env.variables.get(name, MISSING) is not MISSING for env in self.env.chain())


NO_COLUMNS = Frame.of_values(pd.RangeIndex(0), {})


def as_outside(values: Mapping[str, Value], rows: pd.Index | None) -> dict[str, Value]:
    """`rows` is the index of the model's data, with which labelled values line up."""
    return {text: for_formula(value, rows) for text, value in values.items()}


def with_outside(scope: Scope, frame: Frame, nodes: Iterable[Node]) -> Frame:
    return frame.with_outside(as_outside(scope.values(nodes, frame), frame.index))


@lru_cache(maxsize=8)
def _numbered_rows(rows: int) -> Source:
    return Source({}, [], pd.RangeIndex(rows))


def frame_of_variables(scope: Scope, nodes: list[Node]) -> Frame:
    """For a model with no data. The first vector that it names sets the rows."""
    values = scope.values(nodes, NO_COLUMNS)
    if len({len(value) for value in values.values()} - {1}) > 1:
        # `diff(x)` is shorter than x in R, and that may be what makes the lengths agree.
        values = replace(scope, scripted=scope.scripted | _CHANGE_LENGTH).values(nodes, NO_COLUMNS)
    rows = next((len(value) for value in values.values() if len(value) > 1), 1)
    labelled = (v.index for v in values.values() if len(v) == rows and v.index is not None)
    index = next(labelled, None)
    source = _numbered_rows(rows) if index is None else Source({}, [], index)
    return Frame(source, as_outside(values, index), name="")
