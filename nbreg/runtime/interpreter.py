"""Evaluates a script's syntax tree in an environment."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Apply, Assign, Block, Empty, For, If, Lambda, While
from nbreg.language.syntax import (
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
from nbreg.runtime import arithmetic, assignment, subscripts
from nbreg.runtime.calling import Caller, Jump
from nbreg.runtime.convert import as_list, from_python
from nbreg.runtime.environment import MISSING, Environment, Promise
from nbreg.runtime.matching import EXTRA, Formals
from nbreg.runtime.objects import Builtin, Closure, RFormula, described
from nbreg.runtime.values import Factor, Value, Vector, scalar
from nbreg.runtime.vectors import FALSE, NA, NAN, TRUE, as_words, entries_of, from_words, is_factor

if TYPE_CHECKING:
    from nbreg.r.session import Session

_CONSTANTS = {
    "TRUE": TRUE,
    "FALSE": FALSE,
    "NA": NA,
    "NaN": scalar(NAN),
    "Inf": scalar(math.inf),
    "NULL": None,
}
# What numpy, scipy and pandas raise at arguments that make no sense.
_REJECTIONS = (ArithmeticError, LookupError, MemoryError, TypeError, ValueError)


class Interpreter(Caller):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rules: dict[type, Callable[[Any, Environment], Any]] = {
            Number: lambda node, env: _literal(node.value, node.is_integer),
            String: lambda node, env: _word(node.value),
            Constant: lambda node, env: _CONSTANTS[node.word],
            Name: self._name,
            Group: self._group,
            Prefix: self._prefix,
            Chain: self._chain,
            Call: self._call,
            Apply: self._apply,
            Member: self._member,
            Index: self._index,
            Assign: self._assign,
            Block: self._block,
            If: self._if,
            For: self._for,
            While: self._while,
            Lambda: self._lambda,
            Empty: self._empty,
        }

    def evaluate(self, node: Node, env: Environment) -> Any:
        self.visible = True
        try:
            return self._rules[type(node)](node, env)
        except _REJECTIONS as error:
            _raise_at(node, error)

    def guarded(self, node: Node, action: Callable[[], None]) -> None:
        """Do something on a node's behalf, such as drawing its result."""
        try:
            action()
        except _REJECTIONS as error:
            _raise_at(node, error)

    def _empty(self, node: Empty, env: Environment) -> Any:
        if node.parameter:
            raise NbregError(f"The argument `{node.parameter}` is not given, and has no default.")
        raise NbregError("An argument is left out here. Fill it in, or remove its comma.")

    def _name(self, node: Name, env: Environment) -> Any:
        if node.name in ("break", "next") and env.find(node.name) is MISSING:
            raise Jump(node.name, node.place)
        found = env.find(node.name)
        self.visible = True
        if found is not MISSING:
            return found
        if node.name in self.library:
            return Builtin(node.name)
        raise self.session.workspace.not_found(node, env)

    def _group(self, node: Group, env: Environment) -> Any:
        value = self.evaluate(node.inner, env)
        self.visible = True
        return value

    def _prefix(self, node: Prefix, env: Environment) -> Any:
        if node.operator == "~":
            return RFormula(node, env)
        operand = Promise(None, node.operand, env)
        return self.call_builtin(node.operator, [operand], env)

    def _chain(self, node: Chain, env: Environment) -> Any:
        if node.operators[0] == "~":
            return RFormula(node, env)
        if node.short_circuits:
            return self._short_circuit(node, env)
        left = node.operands[0]
        result = self.evaluate(left, env)
        for operator, right in node.steps():
            value = self.evaluate(right, env)
            if _is_plain(result) and _is_plain(value) and operator in arithmetic.BINARY:
                result = arithmetic.binary(operator, result, value)
            else:
                operands = [Promise(None, left, env, result), Promise(None, right, env, value)]
                result = self.apply(self.function_named(operator, env), operands, env)
        self.visible = True
        return result

    def _short_circuit(self, node: Chain, env: Environment) -> Vector:
        operator = node.operators[0]
        deciding = 1 if operator == "|" else 0
        result = FALSE if deciding else TRUE
        for operand in node.operands:
            flag = arithmetic.one_condition(self.evaluate(operand, env), operator * 2)
            if flag == deciding:
                return TRUE if deciding else FALSE
            if math.isnan(flag):
                result = NA
        return result

    # Calls

    def _call(self, node: Call, env: Environment) -> Any:
        arguments = self.promises(node.arguments, env)
        if node.function == "return" and len(arguments) <= 1:
            raise Jump("return", node.place, arguments[0].value if arguments else None)
        function = self.function_named(node.function, env)
        if isinstance(function, Closure):
            return self._call_closure(function, node.function, arguments)
        return self.call_builtin(function.name, arguments, env, node)

    def _apply(self, node: Apply, env: Environment) -> Any:
        function = self.evaluate(node.function, env)
        if not isinstance(function, Closure | Builtin):
            raise NbregError(
                f"`{node.function.text}` is {described(function)}, and can't be called."
                " To multiply, write `*`."
            )
        return self.apply(function, self.promises(node.arguments, env), env)

    def _lambda(self, node: Lambda, env: Environment) -> Closure:
        names = [name for name, _ in node.parameters]
        has_dots = EXTRA in names
        formals = Formals(
            names=tuple(name for name in names if name != EXTRA),
            positional=names.index(EXTRA) if has_dots else len(names),
            unnamed_extras=has_dots,
            named_extras=has_dots,
            literal=True,
        )
        return Closure(node, env, formals)

    # Parts of things

    def slots(self, node: Index, env: Environment) -> list[Promise]:
        slots = [Promise(None, slot or Empty(), env) for slot in node.slots]
        return slots + self.promises(node.options, env) if node.options else slots

    def owner(self, node: Member | Index, env: Environment) -> Promise:
        """In `wage$educ`, the frame `wage` is meant, even where a column has that name too."""
        given = Promise(None, node.owner, env)
        if isinstance(node, Index) and len(node.slots) == 1:
            return given
        return Promise(None, node.owner, env, given.table)

    def _member(self, node: Member, env: Environment) -> Any:
        name = Promise(None, String(node.name), env, _word(node.name))
        return self.call_builtin("$", [self.owner(node, env), name], env)

    def _index(self, node: Index, env: Environment) -> Any:
        slots = self.slots(node, env)
        if isinstance(node.owner, Name) and not node.options and any(node.slots):
            held = env.variables.get(node.owner.name)
            # Reading entries makes no second reference to the vector, so it stays unshared.
            if type(held) is Vector and not held.attributes and not node.double:
                result = subscripts.of_value(held, subscripts.given(slots))
                self.visible = True
                return result
        return self.call_builtin("[[" if node.double else "[", [self.owner(node, env), *slots], env)

    def _assign(self, node: Assign, env: Environment) -> Any:
        value = self.evaluate(node.value, env)
        assignment.assign(self, node, value, env)
        self.visible = False
        return value

    # Control

    def _block(self, node: Block, env: Environment) -> Any:
        result = None
        for line in node.lines:
            result = self.evaluate(line, env)
        return result

    def _holds(self, condition: Node, word: str, env: Environment) -> bool:
        try:
            flag = arithmetic.one_condition(self.evaluate(condition, env), word)
        except NbregError as error:
            error.place = error.place or condition.place
            raise
        if math.isnan(flag):
            message = f"The condition of `{word}` is NA. Test for that first, with `is.na`."
            raise NbregError(message, condition.place)
        return bool(flag)

    def _if(self, node: If, env: Environment) -> Any:
        branch = node.then if self._holds(node.condition, "if", env) else node.otherwise
        if branch is None:
            self.visible = False
            return None
        return self.evaluate(branch, env)

    def _goes_on(self, body: Node, env: Environment) -> bool:
        """Run a loop's body once."""
        try:
            self.evaluate(body, env)
        except Jump as jump:
            if jump.word == "return":
                raise
            return jump.word == "next"
        return True

    def _for(self, node: For, env: Environment) -> None:
        values = self.library.as_r(self.evaluate(node.values, env))
        items: Iterable[Any]
        if isinstance(values, Vector | Factor):
            vector = from_words(as_words(values)) if is_factor(values) else values
            total = vector.size
            items = entries_of(vector)
        else:
            items = as_list(values).items
            total = len(items)
        for item in self.session.progress(items, total):
            env.assign(node.variable, item)
            if not self._goes_on(node.body, env):
                break
        self.visible = False

    def _while(self, node: While, env: Environment) -> None:
        for _ in self.session.progress(itertools.count()):
            if not (self._holds(node.condition, "while", env) and self._goes_on(node.body, env)):
                break
        self.visible = False


def _raise_at(node: Node, error: Exception) -> NoReturn:
    if isinstance(error, NbregError):
        error.place = error.place or node.place
        raise error
    what = f"`{node.function}`" if isinstance(node, Call) else "This"
    reason = "there is not enough memory" if isinstance(error, MemoryError) else error
    message = f"{what} can't work with these values: {reason}. Check their types and sizes."
    raise NbregError(message, node.place) from error


@lru_cache(maxsize=1024)
def _literal(number: float, is_integer: bool) -> Vector:
    return Vector(np.array([number], dtype=np.int64 if is_integer else float))


@lru_cache(maxsize=1024)
def _word(word: str) -> Factor:
    result: Factor = from_python(word)
    return result


def _is_plain(thing: object) -> bool:
    """A vector or factor with no class of its own, on which no method can be called."""
    return isinstance(thing, Value) and "class" not in thing.attributes
