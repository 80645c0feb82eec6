"""A syntax tree is analysed once, into nested closures that take an environment.

Nothing reaches `eval`. Each rule gets the function that compiles its children, so a formula can put
its guards around them, and a grouped verb can supply some of them for all groups at once.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from nbreg.errors import NbregError
from nbreg.language.limits import VECTOR_LENGTH
from nbreg.language.programs import Apply, Assign, Block, Empty, For, If, Lambda, While
from nbreg.language.syntax import (
    NULL,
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
from nbreg.runtime.assignment import assignment
from nbreg.runtime.brackets import Compile, arguments_of, as_leaf, index, leaf_of, member
from nbreg.runtime.calls import REJECTIONS, call, raise_at
from nbreg.runtime.convert import as_list, from_python
from nbreg.runtime.environment import MISSING, Code, Columns, Environment, Promise
from nbreg.runtime.matching import EXTRA, Formals
from nbreg.runtime.objects import Builtin, Closure, RFormula, described
from nbreg.runtime.scalars import POSITIONS, SCALARS, boxed, doubles, scalars_of, unboxed
from nbreg.runtime.session import Jump, Session, is_shown
from nbreg.runtime.shortcuts import short_call
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import (
    LARGEST_INTEGER,
    NA,
    NAN,
    as_words,
    counting,
    entries_of,
    from_words,
    note_dates_kept,
)

Step: TypeAlias = Callable[[Any, Any, Environment], Any]  # an operator on its operands' values

_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": NA, "NaN": NAN, "Inf": math.inf, "NULL": None}
_MOST_NESTED = 8  # operators of one chain; a longer one runs as a loop, to spare the stack


def compiled(node: Node) -> Code:
    code: Code | None = node.kept.get("code")
    if code is None:
        code = node.kept["code"] = translated(node, compiled)
    return code


def translated(node: Node, child: Compile) -> Code:
    rule = next(_RULES[kind] for kind in type(node).__mro__ if kind in _RULES)
    done: dict[int, tuple[Node, Code]] = {}  # a rule may ask twice, at every level of nesting

    def once(part: Node) -> Code:
        if id(part) not in done:
            done[id(part)] = (part, child(part))
        return done[id(part)][1]

    return rule(node, once)


class Interpreter(Session):
    def compiled(self, node: Node) -> Code:
        return compiled(node)

    def apply(
        self,
        function: Closure | Builtin,
        arguments: Sequence[Promise],
        env: Environment,
        dispatch: bool = True,
    ) -> Any:
        return boxed(call(function, arguments, env, dispatch=dispatch))


def _constant(value: object) -> Code:
    return lambda env: value


def _last(node: Node, child: Compile) -> Code:
    """An expression whose value is that of its block, branch or function, and is shown or not."""
    code = child(node)
    shown = is_shown(node)
    if shown is None:
        return code

    def run(env: Environment) -> Any:
        value = code(env)
        env.session.visible = shown
        return value

    return run


# Names and literals


def _number(node: Number, child: Compile) -> Code:
    is_integer = node.is_integer and abs(node.value) <= LARGEST_INTEGER
    number = int(node.value) if is_integer else float(node.value)
    return as_leaf(_constant(number), number=number)


def _name(node: Name, child: Compile) -> Code:
    name = node.name

    def run(env: Environment) -> Any:
        found = env.variables.get(name)
        if type(found) in SCALARS:
            return found
        if type(found) is Promise and type(found.known) in SCALARS:
            return found.known
        if type(found) is Vector and name not in env.unshared:
            return found
        try:
            found = env.lookup(name)
        except REJECTIONS as error:
            raise_at(node, error)
        return _unbound(node, env) if found is MISSING else found

    return as_leaf(run, name=name)


def _unbound(node: Name, env: Environment) -> Closure | Builtin:
    if node.name in ("break", "next"):
        raise Jump(node.name, node.place)
    return env.session.function(node.name) or raise_at(node, env.session.not_found(node, env))


def _empty(node: Empty, child: Compile) -> Code:
    def run(env: Environment) -> Any:
        if node.parameter:
            raise NbregError(f"The argument `{node.parameter}` is not given, and has no default.")
        raise NbregError("An argument is left out here. Fill it in, or remove its comma.")

    return run


# Operators


def _prefix(node: Prefix, child: Compile) -> Code:
    if node.operator == "~":
        return lambda env: RFormula(node, env)
    operand = child(node.operand)
    if node.operator == "!" and isinstance(node.operand, Prefix) and node.operand.operator == "!":
        operand = _outside_data(node, operand, "`!!`")
    on_scalar = operators.UNARY_ON_SCALARS[node.operator]
    function = Builtin(node.operator)

    def run(env: Environment) -> Any:
        value = operand(env)
        if type(value) in SCALARS and value == value:
            return on_scalar(value)
        if node.operator == "-" and (entries := doubles(value)) is not None:
            return Vector(-entries, names=value.names, index=value.index, origin=value.origin)
        try:
            return call(function, [Promise(None, node.operand, env, value)], env)
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def _outside_data(node: Node, code: Code, what: str) -> Code:
    """Among a frame's columns, the tidyverse gives `!!x` and `{{ x }}` another meaning."""

    def run(env: Environment) -> Any:
        if any(isinstance(each, Columns) or ".columns" in each.variables for each in env.chain()):
            raise NbregError(
                f"nbreg has no {what} in a verb. For a variable's value write just its name, and"
                " for the column that it names in quotes, `.data[[name]]` or `all_of(name)`.",
                node.place,
            )
        return code(env)

    return run


def _is_classless(thing: object) -> bool:
    return isinstance(thing, Value) and "class" not in thing.attributes


def _step(node: Chain, operator: str, right: Node) -> Step:
    """The operator on any values."""
    left = node.operands[0]
    is_basic = operator in operators.BINARY

    def run(first: Any, second: Any, env: Environment) -> Any:
        try:
            if is_basic and (quick := operators.of_doubles(operator, first, second)) is not None:
                return quick if len(quick.values) > 1 else unboxed(quick)
            if (quick := operators.of_words(operator, first, second)) is not None:
                return unboxed(quick)
            first = boxed(first)
            second = boxed(second)
            if is_basic and _is_classless(first) and _is_classless(second):
                return unboxed(operators.binary(operator, first, second))
            operands = [Promise(None, left, env, first), Promise(None, right, env, second)]
            return call(env.session.function_named(operator, env), operands, env)
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def _operation(operator: str, left: Code, right: Code, step: Step) -> Code:
    """Two scalars need no `step`, unless they give NaN or more than an integer can hold."""
    if operator == ":":
        return _range(left, right, step)
    on_scalars = operators.ON_SCALARS.get(operator)
    if on_scalars is None:
        return lambda env: step(left(env), right(env), env)

    left_name, left_number = leaf_of(left)
    right_name, right_number = leaf_of(right)

    def run(env: Environment) -> Any:
        if not left_name or type(first := env.variables.get(left_name)) not in SCALARS:
            first = left_number or left(env)
        if not right_name or type(second := env.variables.get(right_name)) not in SCALARS:
            second = right_number or right(env)
        if type(first) in SCALARS and type(second) in SCALARS:
            try:
                result = on_scalars(first, second)
            except (ArithmeticError, ValueError):
                return step(first, second, env)
            if type(result) is float:
                if result == result:
                    return result
            elif first == first and second == second and abs(result) <= LARGEST_INTEGER:
                return result
        return step(first, second, env)

    return run


def _range(left: Code, right: Code, step: Step) -> Code:
    def run(env: Environment) -> Any:
        first = left(env)
        last = right(env)
        are_scalars = type(first) in POSITIONS and type(last) in POSITIONS
        if are_scalars and 0 <= first < last <= VECTOR_LENGTH / 2 and first % 1 == last % 1 == 0:
            return counting(int(first), int(last))
        return step(first, last, env)

    return run


def _chain(node: Chain, child: Compile) -> Code:
    if node.operators[0] == "~":
        return lambda env: RFormula(node, env)
    if node.short_circuits:
        return _short_circuit(node, child)
    first = child(node.operands[0])
    steps = [(op, child(right), _step(node, op, right)) for op, right in node.steps()]
    if len(steps) <= _MOST_NESTED:
        for operator, right, step in steps:
            first = _operation(operator, first, right, step)
        return first

    def run(env: Environment) -> Any:
        result = first(env)
        for _, right, step in steps:
            result = step(result, right(env), env)
        return result

    return run


def _truth(node: Node, value: Any, word: str) -> bool | None:
    """Of a single condition. None is NA."""
    if type(value) is bool:
        return value
    try:
        return operators.one_condition(boxed(value), word)
    except NbregError as error:
        raise_at(node, error)


def _short_circuit(node: Chain, child: Compile) -> Code:
    operator = node.operators[0]
    deciding = operator == "|"
    conditions = [(operand, child(operand)) for operand in node.operands]

    def run(env: Environment) -> Any:
        result: Any = not deciding
        for operand, code in conditions:
            flag = _truth(operand, code(env), operator * 2)
            if flag is deciding:
                return deciding
            if flag is None:
                result = NA
        return result

    return run


# Functions


def _call(node: Call, child: Compile) -> Code:
    name = node.function
    if name == "return" and len(node.arguments) <= 1:
        return _return(node, child)
    promises = arguments_of(node.arguments, child)

    def run(env: Environment) -> Any:
        try:
            function = env.find_function(name) or env.session.function_named(name, env)
            return unboxed(call(function, promises(env), env, node))
        except REJECTIONS as error:
            return env.session.in_place_of(node, env, error) or raise_at(node, error)

    return short_call(node, child, run) or run


def _return(node: Call, child: Compile) -> Code:
    value = _last(node.arguments[0].value if node.arguments else NULL, child)

    def run(env: Environment) -> Any:
        raise Jump("return", node.place, value(env))

    return run


def _apply(node: Apply, child: Compile) -> Code:
    callee = child(node.function)
    promises = arguments_of(node.arguments, child)

    def run(env: Environment) -> Any:
        try:
            function = boxed(callee(env))
            if not isinstance(function, Closure | Builtin):
                raise NbregError(
                    f"`{node.function.text}` is {described(function)}, and can't be called."
                    " To multiply, write `*`."
                )
            return call(function, promises(env), env, node)
        except REJECTIONS as error:
            raise_at(node, error)

    return run


def _lambda(node: Lambda, child: Compile) -> Code:
    names = [name for name, _ in node.parameters]
    has_dots = EXTRA in names
    formals = Formals(
        names=tuple(name for name in names if name != EXTRA),
        positional=names.index(EXTRA) if has_dots else len(names),
        unnamed_extras=has_dots,
        named_extras=has_dots,
        literal=True,
    )
    body = _last(node.body, compiled)  # it runs among its own variables, wherever it is written
    return lambda env: Closure(node, env, formals, body)


# Control


def _block(node: Block, child: Compile) -> Code:
    *lines, final = node.lines or [NULL]
    earlier = [child(line) for line in lines]
    last = _last(final, child)
    match node:
        case Block((Block((Name(),)),)):
            return _outside_data(node, last, "`{{ }}`")

    def run(env: Environment) -> Any:
        for line in earlier:
            line(env)
        return last(env)

    return run if earlier else last


def _holds(node: Node, value: Any, word: str) -> bool:
    flag = _truth(node, value, word)
    if flag is None:
        message = f"The condition of `{word}` is NA. Test for that first, with `is.na`."
        raise NbregError(message, node.place)
    return flag


def _nothing(env: Environment) -> None:
    env.session.visible = False


def _if(node: If, child: Compile) -> Code:
    condition = child(node.condition)
    then = _last(node.then, child)
    otherwise = _nothing if node.otherwise is None else _last(node.otherwise, child)

    def run(env: Environment) -> Any:
        flag = condition(env)
        if type(flag) is not bool:
            flag = _holds(node.condition, flag, "if")
        return then(env) if flag else otherwise(env)

    return run


def _body(body: Node, child: Compile) -> Code:
    """A loop has no use for its body's value."""
    lines = [child(line) for line in (body.lines if isinstance(body, Block) else [body])]

    def run(env: Environment) -> None:
        for line in lines:
            line(env)

    return lines[0] if len(lines) == 1 else run


def _items(values: Any) -> tuple[Iterable[Any], int]:
    """What `for` goes through, and how many there are."""
    if isinstance(values, Vector):
        note_dates_kept("for", values)
        return scalars_of(values) or entries_of(values), values.size
    if isinstance(values, Factor):
        return entries_of(from_words(as_words(values))), values.size
    items = as_list(values).items
    return items, len(items)


def _for(node: For, child: Compile) -> Code:
    name = node.variable
    values = child(node.values)
    body = _body(node.body, child)

    def run(env: Environment) -> None:
        session = env.session
        variables = env.variables
        items, count = _items(session.library.as_r(boxed(values(env))))
        variables[name] = None  # which it stays, as in R, if there are no items
        for item in session.progress(items, count):
            variables[name] = item
            try:
                body(env)
            except Jump as jump:
                if _ends_loop(jump):
                    break

    return run


def _while(node: While, child: Compile) -> Code:
    condition = child(node.condition)
    body = _body(node.body, child)

    def run(env: Environment) -> None:
        for _ in env.session.progress(itertools.count()):
            flag = condition(env)
            if flag is not True and not _holds(node.condition, flag, "while"):
                break
            try:
                body(env)
            except Jump as jump:
                if _ends_loop(jump):
                    break

    return run


def _ends_loop(jump: Jump) -> bool:
    if jump.word == "return":
        raise jump
    return jump.word == "break"


_RULES: dict[type, Callable[[Any, Compile], Code]] = {
    Number: _number,
    String: lambda node, child: _constant(from_python(node.value)),
    Constant: lambda node, child: _constant(_CONSTANTS[node.word]),
    Name: _name,
    Empty: _empty,
    Group: lambda node, child: child(node.inner),
    Prefix: _prefix,
    Chain: _chain,
    Call: _call,
    Apply: _apply,
    Lambda: _lambda,
    Member: member,
    Index: index,
    Assign: assignment,
    Block: _block,
    If: _if,
    For: _for,
    While: _while,
}
