"""A formula's term is an expression, run by the runtime in the data's environment.

A formula adds two things to R's rules. What a function learns from the fitted data (a mean, knots,
levels) is kept for new data. And its guards refuse what is a mistake in a model, such as recycling.
Both apply to the term's spine: the operators and the functions that declare how they treat rows,
from the top down. The arguments of any other function are computed as a script would.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np

from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.building import ASSIGNS
from nbreg.language.programs import Assign, For, While, operands
from nbreg.language.syntax import Call, Chain, Group, Name, Node, Prefix
from nbreg.runtime.calls import raise_at
from nbreg.runtime.coercion import different_lengths, like_trained
from nbreg.runtime.compiler import Interpreter, translated
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import MISSING, Code, Environment
from nbreg.runtime.library import LIBRARY, Rows
from nbreg.runtime.objects import described
from nbreg.runtime.operators import BINARY
from nbreg.runtime.scalars import boxed
from nbreg.runtime.session import Impure
from nbreg.runtime.values import Factor, Value

Learnt = TypeVar("Learnt")

# In a formula these give one value for each row, from other rows or from its place among them.
LAGS = frozenset({"lag", "diff"})
ROW_LAG = "dplyr::lag"  # which takes the rows as they stand
SERIES_LAG = "stats::lag"  # which moves the times of a series, and no values
FIXEST_LAG, FIXEST_DIFF = "fixest::lag", "fixest::diff"  # what `feols` makes of `l`, `f` and `d`
ACROSS_ROWS = LAGS | {"row_number"}
_VARIES = object()  # in place of what a call learnt, if a loop makes that call again and again


def function_name(node: Node) -> str:
    return node.function.rpartition("::")[2] if isinstance(node, Call) else ""


def treatment_of_rows(node: Node) -> Rows | None:
    """What an operator or a function declares, in the sense of `library.Rows`."""
    if "rows" not in node.kept:
        node.kept["rows"] = _declared(node)
    return cast("Rows | None", node.kept["rows"])


def _declared(node: Node) -> Rows | None:
    if isinstance(node, Group | Prefix):
        return "elementwise"
    if isinstance(node, Chain):
        if BINARY.issuperset(node.operators):
            return "elementwise"
        return "rowwise" if {"%in%", ":", "~"}.issuperset(node.operators) else None
    name = function_name(node)
    if name in LAGS or (name == "row_number" and not node.children):
        return "rowwise"
    function = LIBRARY.default(name) if name else None
    return function.rows if function else None


@dataclass
class Memory:
    """What functions learnt from the training data (means, knots, levels), by the call's text."""

    learnt: dict[object, Any] = field(default_factory=dict)
    levels: dict[str, Factor] = field(default_factory=dict)
    training: bool = True
    # The rows that `subset` keeps, for a function that learns from those alone.
    chosen: np.ndarray | slice = field(default_factory=lambda: slice(None))

    def frozen(self) -> Memory:
        return Memory(self.learnt, self.levels, training=False)

    def without_inside(self, is_forgotten: Callable[[str], bool]) -> Memory:
        """Less what was learnt inside some calls of a script's functions, given by their text."""

        def is_kept(key: object) -> bool:
            match key:
                case (_, _, _, (str(caller), *_)):
                    return not is_forgotten(caller)
            return True

        learnt = {key: value for key, value in self.learnt.items() if is_kept(key)}
        return replace(self, learnt=learnt)


class Captured(Environment):
    """Copies of the variables that a script's function used when a model took it in."""

    def assign(self, name: str, value: object) -> None:
        raise Impure


class TermScope(Captured):
    """The frame's columns, and then what the model took in from outside it."""

    session: TermSession

    def __init__(self, session: TermSession, on_spine: bool) -> None:
        captured = session.frame.captured
        super().__init__(Captured(None, dict(captured), session) if captured else None, {}, session)
        self.on_spine = on_spine

    def supplied(self, name: str, columns: bool) -> Any:
        found = self.session.frame.variable(name) if columns else None
        return MISSING if found is None else found


class TermSession(Interpreter):
    """The evaluation of one term."""

    def __init__(self, frame: Frame, memory: Memory | None) -> None:
        super().__init__(LIBRARY)
        self.frame = frame
        self.memory = memory
        self.lengths: dict[int, int] = {}  # of the spine's values, by the identity of their nodes
        self._asked: set[object] = set()

    @property
    def is_predicting(self) -> bool:
        return self.memory is not None and not self.memory.training

    def not_found(self, name: Name, env: Environment) -> NbregError:
        return self.frame.not_found(name)

    def remembered(
        self, call: Call | None, env: Environment, what: str, rows: int, learn: Callable[[], Learnt]
    ) -> Learnt:
        memory = self.memory
        key = None if call is None else self._key(call, env, what, rows)
        if memory is None or key is None:
            return learn()
        if key not in memory.learnt and memory.training:
            memory.learnt[key] = learn()
        found = memory.learnt.get(key, _VARIES)
        return learn() if found is _VARIES else cast(Learnt, found)

    def _key(self, call: Call, env: Environment, what: str, rows: int) -> object:
        """Inside a function, only what is learnt once, and from a whole column, can be kept."""
        if isinstance(env, TermScope):
            return what + call.text
        callers = tuple(each.text for each in self.calls if each is not None)
        if len(callers) < len(self.calls) or self.memory is None:  # as by `sapply`
            return None
        key = (what, call.text, call.place and call.place.start, callers)
        if self.memory.training:
            if key in self._asked:
                self.memory.learnt[key] = _VARIES
            self._asked.add(key)
            if rows != len(self.frame):
                return None
        return key

    def with_training_levels(self, node: Node, result: Any) -> Any:
        """New data may hold only some levels, or plain text. Codes must mean what they did."""
        memory = self.memory
        if memory is None:
            return result
        if memory.training and isinstance(result, Factor) and result.kind != "text":
            memory.levels[node.text] = result.take(slice(0))
        elif not memory.training and (trained := memory.levels.get(node.text)) is not None:
            return like_trained(as_atomic(boxed(result)), trained)
        return result


def _refusal(node: Node, message: str) -> Code:
    def refuse(env: Environment) -> Any:
        raise NbregError(message, node.place)

    return refuse


def _on_frame(node: Node, code: Code) -> Code:
    """A part that the model took in as a value, such as `d$x`, is not computed again."""
    is_name = isinstance(node, Name)

    def run(env: Environment) -> Any:
        session = cast(TermSession, env.session)
        frame = session.frame
        found = frame.find(node) if frame.outside and not is_name else None
        return session.with_training_levels(node, code(env) if found is None else found)

    return run


def _off_spine(node: Node) -> Code:
    if isinstance(node, Assign):
        return _refusal(node, ASSIGNS)
    if isinstance(node, For | While):
        return _refusal(node, "A loop can't stand in a model. Compute it first, as a column.")
    return _on_frame(node, translated(node, _off_spine))


def _undeclared(node: Node) -> Code:
    """Where the spine ends. What gives no value for each row here, as `x[1]`, is a setting."""
    code = _off_spine(node)

    def run(env: Environment) -> Any:
        session = cast(TermSession, env.session)
        memory = session.memory
        if memory is not None and not memory.training and ("setting", node) in memory.learnt:
            return memory.learnt["setting", node]
        result = boxed(code(TermScope(session, on_spine=False)))
        is_setting = isinstance(result, Value) and len(result) != len(session.frame)
        if is_setting and memory is not None and memory.training:
            memory.learnt["setting", node] = result
        return result

    return run if node.names else code


def _variable(node: Name) -> Code:
    """A column that is missing is not taken for R's function of that name, such as `time`."""

    def run(env: Environment) -> Any:
        session = cast(TermSession, env.session)
        try:
            found = env.lookup(node.name)
            if found is MISSING:
                raise session.frame.not_found(node)
        except NbregError as error:
            raise_at(node, error)
        return session.with_training_levels(node, found)

    return run


def _refusing_recycling(node: Node, code: Code) -> Code:
    """R's recycling of a few values along a column hides mistakes, as in `g == c("a", "b")`."""
    sides = operands(node)

    def run(env: Environment) -> Any:
        result = code(env)
        session = cast(TermSession, env.session)
        lengths = {session.lengths.get(id(side), 1) for side in sides} - {1}
        if len(lengths) > 1 and session.frame.rows in lengths:
            raise_at(node, different_lengths(*lengths))
        return result

    return run if len(sides) > 1 else code


def _declared_code(node: Node, rows: Rows) -> Code:
    if isinstance(node, Chain | Prefix) and "~" in _operators(node):
        return _refusal(node, "A formula (`~`) can't stand here. To negate a condition, write `!`.")
    meant = node
    if isinstance(node, Chain) and node.short_circuits:  # on columns, `&&` can only mean `&`
        meant = replace(node, short_circuits=False)
    code = translated(meant, _on_spine)
    return _on_frame(node, _refusing_recycling(node, code) if rows == "elementwise" else code)


def _operators(node: Chain | Prefix) -> tuple[str, ...]:
    return node.operators if isinstance(node, Chain) else (node.operator,)


def _on_spine(node: Node) -> Code:
    rows = treatment_of_rows(node)
    if isinstance(node, Name):
        code = _variable(node)
    else:
        code = _undeclared(node) if rows is None else _declared_code(node, rows)
    identity = id(node)

    def run(env: Environment) -> Any:
        result = code(env)
        if isinstance(result, Value):
            cast(TermSession, env.session).lengths[identity] = len(result)
        return result

    return run


def operand_value(node: Node, frame: Frame, memory: Memory | None = None) -> Value:
    """The value of a term or of any part of one, of whatever length."""
    if "term" not in node.kept:
        node.kept["term"] = _on_spine(node)
    session = TermSession(frame.matching([node]), memory)
    with session.running():
        result = LIBRARY.as_r(boxed(node.kept["term"](TermScope(session, on_spine=True))))
    if not isinstance(result, Value):
        message = f"A column or a number is needed here, and this is {described(result)}."
        raise NbregError(message, node.place)
    return result
