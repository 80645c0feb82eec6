"""Walks a syntax tree against a scope and a table of functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, did_you_mean
from nbreg.language.building import ASSIGNS
from nbreg.language.programs import Assign
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Constant,
    Group,
    Index,
    Member,
    Name,
    Node,
    Number,
    Prefix,
    String,
)
from nbreg.runtime import operators
from nbreg.runtime.calls import Function
from nbreg.runtime.coercion import like_trained
from nbreg.runtime.values import Factor, Value, as_value, logical, scalar, text

Remembered = TypeVar("Remembered")

NULL = Constant("NULL")
_CONSTANTS: dict[str, Value | None] = {
    "TRUE": logical([1.0]),
    "FALSE": logical([0.0]),
    "NA": logical([np.nan]),
    "NaN": scalar(np.nan),
    "Inf": scalar(np.inf),
    "NULL": None,
}
# As in R, a variable of the same name comes first.
PREDEFINED: dict[str, Value | None] = {
    **dict.fromkeys(["T", "True"], _CONSTANTS["TRUE"]),
    **dict.fromkeys(["F", "False"], _CONSTANTS["FALSE"]),
    "pi": scalar(math.pi),
}


class Scope(Protocol):
    @property
    def index(self) -> pd.Index:
        """The labels of the rows."""

    def find(self, node: Node) -> object | None:
        """The value of a name, or of any expression that the scope already knows."""

    def not_found(self, name: Name) -> NbregError: ...


@dataclass
class Memory:
    """What functions learnt from the training data (means, knots, levels), by the call's text."""

    learnt: dict[str, Any] = field(default_factory=dict)
    levels: dict[str, Factor] = field(default_factory=dict)
    training: bool = True

    def frozen(self) -> Memory:
        return Memory(self.learnt, self.levels, training=False)


@dataclass(frozen=True)
class CallSite:
    call: Call
    evaluator: Evaluator

    def remember(self, learn: Callable[[], Remembered], what: str = "") -> Remembered:
        """`learn()` when fitting; its answer from then when predicting."""
        memory = self.evaluator.memory
        if memory is None:
            return learn()
        key = what + self.call.text
        if key not in memory.learnt:
            memory.learnt[key] = learn()
        return cast(Remembered, memory.learnt[key])


class Evaluator:
    def __init__(
        self, scope: Scope, functions: Mapping[str, Function], memory: Memory | None = None
    ) -> None:
        self.scope = scope
        self.functions = functions
        self.memory = memory

    def value(self, node: Node) -> Value:
        result = self.evaluate(node)
        try:
            return as_value(result)
        except NbregError as error:
            raise NbregError(error.message, node.place) from None

    def evaluate(self, node: Node) -> object:
        try:
            result = self.scope.find(node)
            if result is None:
                with np.errstate(all="ignore"):
                    result = self._compute(node)
        except NbregError as error:
            error.place = error.place or node.place
            raise
        return self._with_training_levels(node, result)

    def _with_training_levels(self, node: Node, result: object) -> object:
        """New data may hold only some levels, or plain text. Codes must mean what they did."""
        memory = self.memory
        if memory is None:
            return result
        if memory.training and isinstance(result, Factor) and result.kind != "text":
            memory.levels[node.text] = result.take(slice(0))
        elif not memory.training and (trained := memory.levels.get(node.text)) is not None:
            return like_trained(as_value(result), trained)
        return result

    def _compute(self, node: Node) -> object:
        match node:
            case Number(number):
                return scalar(number)
            case String(word):
                return text([word])
            case Constant(word):
                return _CONSTANTS[word]
            case Name(name) if name in PREDEFINED:
                return PREDEFINED[name]
            case Name():
                raise self.scope.not_found(node)
            case Group(inner):
                return self.evaluate(inner)
            case Prefix(operator, operand) if operator != "~":
                return operators.prefix(operator, self.value(operand))
            case Chain() if node.operators[0] != "~":
                result = self.value(node.operands[0])
                for operator, operand in node.steps():
                    result = operators.binary(operator, result, self.value(operand))
                return result
            case Call():
                return self._call(node)
        return self._other(node)

    def _other(self, node: Node) -> object:
        """Formulas, `$` and `[`, which only scripts evaluate."""
        if isinstance(node, Chain | Prefix):
            raise NbregError("A formula (`~`) can't stand here. To negate a condition, write `!`.")
        if isinstance(node, Assign):
            raise NbregError(ASSIGNS)
        if not isinstance(node, Member | Index):
            raise NbregError(
                f"`{node.text}` can't stand in a model. Compute it first, as a column."
            )
        raise NbregError(
            "`$` and `[` work in `%lm` and `%%lm` only. Here, name a column of the data."
        )

    def _unknown_function(self, call: Call) -> NbregError:
        advice = (
            did_you_mean(call.function, self.functions, 0.75)
            or " Compute it in Python, as a new column."
        )
        if call.function == "ln":
            advice = " The natural logarithm is `log`."
        return NbregError(f"There is no function `{call.function}`.{advice}")

    def _call(self, call: Call) -> object:
        function = self.functions.get(call.function.rpartition("::")[2])
        if function is None:
            raise self._unknown_function(call)

        def passed(name: str, argument: Argument) -> object:
            if argument.value == NULL and name not in function.formals.required:
                return None
            if name in function.quoted or "**" in function.quoted:
                return argument.value
            return (self.value if function.values_only else self.evaluate)(argument.value)

        rest, named = function.match(call)
        rest = [argument for argument in rest if argument.value != NULL]
        options = {name: passed(name, argument) for name, argument in named.items()}
        leading = [CallSite(call, self)] if function.takes_site else []
        return function.run(*leading, *(passed("*", argument) for argument in rest), **options)
