"""The environment of a formula, and what a model takes in from it: just what the formula names.

A formula computes its own terms. The script computes only those parts, such as `d$x`, `fitted(m)`
or `sample(x)`, that are no pure function of the model's rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from nbreg.design.cells import CELL_FUNCTIONS
from nbreg.design.evaluation import LAGS, ROW_LAG, function_name, treatment_of_rows
from nbreg.design.formula import is_formula
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError
from nbreg.language.programs import Apply, operands
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Constant,
    Index,
    Member,
    Name,
    Node,
    Number,
    String,
)
from nbreg.model.fit import Fit
from nbreg.r.stats.models.capture import captured
from nbreg.r.timeseries.timing import is_series
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, PREDEFINED, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Closure, class_of
from nbreg.runtime.rows import by_row, require_one_order
from nbreg.runtime.scalars import has_rows, is_plain
from nbreg.runtime.sources import Source
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import row_index, same_entries

_LEAVES = (Name, Number, String, Constant, Argument)
_OF_FITS = frozenset({"fitted", "fitted.values", "resid", "residuals", "predict"})


class FrameColumns(Environment):
    """A model's columns as variables. `decorate` gives each what its package expects."""

    def __init__(
        self, parent: Environment, frame: Frame, decorate: Callable[[Value], Value] | None = None
    ) -> None:
        super().__init__(parent)
        self.columns = frame
        self.decorate = decorate

    def supplied(self, name: str, columns: bool) -> Any:
        if not (columns and name in self.columns):
            return MISSING
        column = self.columns.column(name).indexed(self.columns.index, self.columns.origin)
        return self.decorate(column) if self.decorate else column

    def visible_names(self) -> list[str]:
        return [*self.columns.keys, *super().visible_names()]


@dataclass
class Taken:
    """What goes into a Frame's `outside` and `captured`."""

    values: dict[str, Value] = field(default_factory=dict)
    captured: dict[str, object] = field(default_factory=dict)

    def into(self, frame: Frame) -> Frame:
        values = {text: _for_rows(value, frame) for text, value in self.values.items()}
        return frame.with_outside(values, self.captured)

    def alone(self) -> Frame:
        """For a model with no data. The first vector that it names sets the rows."""
        values = self.values.values()
        rows = next((len(value) for value in values if len(value) > 1), 1)
        known = (value for value in values if len(value) == rows and value.origin is not None)
        first = next(known, None)
        if first is None or first.origin is None:
            source = _named_rows(next(iter(values), None), rows)
        else:
            index = first.origin.labels if first.index is None else first.index
            source = Source({}, [], index, origin=first.origin)
        frame = Frame(source, name="", captured=self.captured)
        frame.outside = {text: _for_rows(value, frame) for text, value in self.values.items()}
        return frame


@lru_cache(maxsize=8)
def _numbered_rows(rows: int) -> Source:
    return Source({}, [], pd.RangeIndex(rows))


def _named_rows(response: Value | None, rows: int) -> Source:
    """As in R, the response's names are those of the rows."""
    if response is None or response.names is None or len(response) != rows:
        return _numbered_rows(rows)
    if not response.names.is_unique:
        return _numbered_rows(rows)
    return Source({}, [], row_index(response.names))


def _for_rows(value: Value, frame: Frame) -> Value:
    """Only its entries. If they are for other rows than all the frame's, it says for which."""
    result = value.holding(value.data)
    if value.origin is not None and len(value) == len(frame):
        require_one_order(value.origin, frame.origin)
    elif value.origin is not None and len(value) > 1:
        positions = by_row(value.origin, frame.origin)
        if positions is not None:
            result = result.take(positions[positions >= 0])
            result.index = None if len(result) == len(frame) else frame.index[positions >= 0]
    if value.data.ndim == 2:
        result.columns = value.columns or tuple(str(at + 1) for at in range(value.shape[1]))
    return result


class _NotPure(NbregError):
    def __init__(self) -> None:
        super().__init__("The script computes this.")


@dataclass(frozen=True)
class Scope:
    """Where a formula was written. The script computes the functions in `scripted` for it."""

    env: Environment
    scripted: frozenset[str] = frozenset()
    decorate: Callable[[Value], Value] | None = None
    has_series: bool = False  # whether the data are a `ts` or a `zoo`
    sees_columns: bool = False  # of `with` and `attach`, as if they were variables

    def _find(self, name: str) -> Any:
        return self.env.find(name) if self.sees_columns else self.env.find_variable(name)

    def variable(self, name: str) -> Value | None:
        """None unless the name holds a vector, a factor or a matrix."""
        found = self._find(name)
        return found if isinstance(found, Value) else None

    def has(self, name: str) -> bool:
        return name in PREDEFINED or self.variable(name) is not None

    def is_local(self, name: str) -> bool:
        """Whether a variable comes before any column of the cell's data that has this name."""
        return any(env.hides_column(name) for env in self.env.chain())

    def _is_on_spine(self, node: Node) -> bool:
        """Whether a formula is known to compute it, with no need to try."""
        if not isinstance(node, Call):
            return isinstance(node, _LEAVES) or treatment_of_rows(node) is not None
        name = function_name(node)
        function = self.env.find_function(name)
        if name in self.scripted or isinstance(function, Closure):
            return False
        is_literal = name == "c" and not node.names
        return function is None or is_literal or treatment_of_rows(node) is not None

    def free_names(self, nodes: Iterable[Node]) -> Iterator[Name]:
        """Those that may be columns."""
        for node in nodes:
            if isinstance(node, Name):
                if node != DOT:
                    yield node
            elif self._is_on_spine(node) and function_name(node) != "fgls":
                yield from self.free_names(node.children)

    def taken(self, nodes: Iterable[Node], frame: Frame) -> Taken:
        """What these expressions need that the frame can't supply."""
        found = Taken()
        for node in nodes:
            self._take(node, frame, found)
        return found

    def _take(self, node: Node, frame: Frame, found: Taken) -> None:
        if isinstance(node, Name):
            value = None if node.name in frame else self.variable(node.name)
            if value is not None:
                found.values[node.text] = value
        elif function_name(node) in CELL_FUNCTIONS and self._is_on_spine(node):
            for argument in node.children:
                self._take_for_cells(argument, frame, found)
        elif not self._is_on_spine(node) or self._summarises_variables(node, frame):
            needed = self.arguments(node, frame) or Taken({node.text: self._computed(node, frame)})
            found.values |= needed.values
            found.captured |= needed.captured
        elif isinstance(node, Chain) and node.operators == ("%in%",):
            self._take(node.operands[0], frame, found)
            choices = self.taken(node.operands[1:], frame)  # which are not lined up with the rows
            found.values |= {text: value.indexed(None) for text, value in choices.values.items()}
            found.captured |= choices.captured
        elif (shifted := self._shifted_series(node, frame)) is not None:
            found.values[node.text] = shifted
        elif function_name(node) != "fgls":
            for child in node.children:
                self._take(child, frame, found)

    def _take_for_cells(self, argument: Node, frame: Frame, found: Taken) -> None:
        """A setting of `i` or `sunab` may be a list, or name `.F`. The formula computes those."""
        is_list = function_name(argument.children[0]) == "list"
        if is_list or {".F", ".L"} & set(argument.names):
            self._take_operands(argument.children[0], frame, found)
        else:
            self._take(argument, frame, found)

    def _summarises_variables(self, node: Node, frame: Frame) -> bool:
        """`mean(x)` of a vector that is no column may have any number of values."""
        return treatment_of_rows(node) == "summary" and all(
            name.name not in frame and self.variable(name.name) is not None
            for name in self.free_names([node])
        )

    def arguments(self, node: Node, frame: Frame) -> Taken | None:
        """What a call such as `sq(x)` needs, if the formula can compute it from the rows."""
        if not isinstance(node, Call | Apply) or function_name(node) in self.scripted:
            return None
        needed = Taken()
        try:
            self._take_operands(node, frame, needed)
            rows = needed.alone() if frame is NO_COLUMNS else needed.into(frame)
            columns = [frame.column(name) for name in node.names if name in frame]
            given = [*columns, *needed.values.values()]
            if not any(len(value) == len(rows) > 1 for value in given):
                return None
            value = evaluate(node, rows, None)
        except NbregError:
            return None
        # A formula drops classes, such as `ts`, and the function may depend on them.
        has_classes = self.decorate or any(each.attributes for each in given)
        return (
            None if has_classes and not same_entries(value, self._computed(node, frame)) else needed
        )

    def _take_operands(self, node: Node, frame: Frame, found: Taken) -> None:
        if is_formula(node) or function_name(node) in self.scripted:
            raise _NotPure
        if isinstance(node, Member | Index) and not any(name in frame for name in node.names):
            if any(isinstance(part, Call | Apply) for part in node.walk()):
                raise _NotPure  # it may draw random numbers, and so must run just once
            found.values[node.text] = self._computed(node, frame)
            return
        if isinstance(node, Name) and node.name not in frame:
            self._take_variable(node, self._find(node.name), found)
        if isinstance(node, Call):
            self._take_function(node.function, found)
        for operand in operands(node):
            self._take_operands(operand, frame, found)

    def _take_variable(self, name: Name, value: Any, found: Taken) -> None:
        if isinstance(value, RFrame):
            raise _NotPure
        if isinstance(value, Value):
            found.values[name.text] = value
        elif value is not MISSING:
            found.captured[name.name] = captured(value, self.env.session)

    def _take_function(self, name: str, found: Taken) -> None:
        function = self.env.find_function(name)
        if function is not None and function != self.env.session.library.builtin(name):
            found.captured[name] = captured(function, self.env.session)

    def evaluated(self, node: Node, env: Environment) -> Any:
        return env.session.evaluate(node, env)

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

    def _shifted_series(self, node: Node, frame: Frame) -> Value | None:
        """A series' own `lag`, or a panel's `diff`, if it moves the values along the same rows.

        A formula's `lag(x, 1)` is the value before, and that of a `ts` is the value after.
        """
        name = function_name(node)
        if not isinstance(node, Call) or name not in LAGS or node.function == ROW_LAG:
            return None
        held = [self._find(each) for each in node.names if each not in frame]
        is_outside = len(held) == len(node.names)
        if is_outside and any({"pseries", "pdata.frame"} & set(class_of(each)) for each in held):
            return self._computed(node, frame)
        if name != "lag" or not (any(map(is_series, held)) or (self.has_series and node.names)):
            return None
        if is_outside:
            series, shifted = (self._computed(each, frame) for each in (operands(node)[0], node))
            if not is_series(series) or (
                "zoo" in class_of(shifted) and len(shifted) == len(series)
            ):
                return shifted
        raise NbregError(
            "R's `lm` ignores the times of a series, so this would not shift it. Write"
            " `dynlm(y ~ L(x))`.",
            node.place,
        )


NO_COLUMNS = Frame.of_values(pd.RangeIndex(0), {})


def frame_of_bare_terms(env: Environment, terms: Sequence[Node]) -> Frame | None:
    """What `frame_of_variables` gives where each term is a plain vector of one length, or None."""
    outside = {}
    rows = 0
    for term in terms:
        if isinstance(term, Name):
            value = env.find_variable(term.name)
        else:
            value = env.session.evaluate(term, env)
        if not is_plain(value) or value.values.ndim > 1 or has_rows(value):
            return None
        rows = rows or len(value.values)
        if not rows == len(value.values) > 1:
            return None
        outside[term.text] = value
    return Frame(_numbered_rows(rows), outside, "")


def with_outside(scope: Scope, frame: Frame, nodes: Iterable[Node]) -> Frame:
    return scope.taken(nodes, frame).into(frame)


def frame_of_variables(scope: Scope, nodes: list[Node]) -> Frame:
    """For a model with no data."""
    taken = scope.taken(nodes, NO_COLUMNS)
    has_diff = any("diff(" in node.text for node in nodes)
    if has_diff and len({len(value) for value in taken.values.values()} - {1}) > 1:
        # `diff(x)` is shorter than x in R, and that may be what makes the lengths agree.
        taken = replace(scope, scripted=scope.scripted | {"diff"}).taken(nodes, NO_COLUMNS)
    response = nodes[0].children[:1]
    if not taken.values and response and not response[0].names:  # as in `c(1, 2, 4) ~ c(2, 3, 5)`
        taken.values[response[0].text] = as_atomic(scope.evaluated(response[0], scope.env))
    return taken.alone()
