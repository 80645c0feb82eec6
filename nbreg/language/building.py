"""From lark's parse tree to syntax nodes. Each method is named after a rule of the grammar."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from lark import Token
from lark.visitors import Transformer_NonRecursive

from nbreg.errors import NbregError, Place
from nbreg.language import limits
from nbreg.language.programs import Apply, Assign, Block, Empty, For, If, Lambda, Statement, While
from nbreg.language.syntax import (
    CONSTANTS,
    LETTER_ESCAPES,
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

Built = TypeVar("Built", bound=Node)

ASSIGNS = "`<-` assigns, and can't stand here. To compare with a negative number, write `< -`."
# Their arguments are lines to run, so `x<-1` is an assignment there.
_TAKE_CODE = {
    *("within", "local", "switch", "try", "tryCatch", "system.time", "invisible"),
    *("suppressWarnings", "suppressMessages"),
}
_SPELLINGS = {
    "**": "^",
    "ˆ": "^",
    "∼": "~",
    "˜": "~",
    "−": "-",
    "–": "-",
    "∗": "*",
    "&&": "&",
    "||": "|",
}
_ESCAPES = {**LETTER_ESCAPES, **{mark: mark for mark in "\\'\"` \n"}}
_ESCAPE = re.compile(
    r"\\([0-7]{1,3}|x H{1,2}|u H{1,4}|U H{1,8}|[uU]\{H{1,8}\}|.)".replace("H", "[0-9a-fA-F]"),
    re.S | re.X,
)
_PLACEHOLDERS = {"|>": "_", "%>%": "."}


def _unescaped(token: Token, place: Place) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code in _ESCAPES:
            return _ESCAPES[code]
        digits = code.lstrip("xuU").strip("{}") if len(code) > 1 or code in "1234567" else "0"
        number = int(digits, 8 if code[0].isdigit() else 16)
        # In R, \x and octal give bytes, which are characters only within ASCII.
        if 0 < number <= (0x10FFFF if code[0] in "uU" else 0x7F) and not 0xD800 <= number < 0xE000:
            return chr(number)
        raise NbregError(
            f"`\\{code}` stands for no character. For a backslash, write `\\\\`. In a file's path,"
            " `/` works too.",
            place,
        )

    return _ESCAPE.sub(character, token[1:-1])


def _word(node: Node) -> str:
    if isinstance(node, Name):
        return node.name
    if isinstance(node, String) and node.value:
        return node.value
    raise NbregError("A name is needed here. To compare two values, write `==`.", node.place)


def _mentions_dot(node: Node) -> bool:
    """Whether magrittr's `.` is used here. In a formula, a dot means something else."""
    is_formula = (isinstance(node, Chain) and node.operators[0] == "~") or (
        isinstance(node, Prefix) and node.operator == "~"
    )
    return node == Name(".") or (not is_formula and any(map(_mentions_dot, node.children)))


class Builder(Transformer_NonRecursive[Token, Any]):
    def __init__(self, source: str) -> None:
        super().__init__(visit_tokens=False)
        self.source = source

    def _place(self, parts: list[Any]) -> Place:
        first, last = parts[0], parts[-1]
        start = first.start_pos if isinstance(first, Token) else first.place.start
        end = last.end_pos if isinstance(last, Token) else last.place.end
        return Place(self.source, cast(int, start), cast(int, end))

    def _node(self, kind: type[Built], parts: list[Any], *fields: object) -> Built:
        node = kind(*fields, place=self._place(parts))
        if node.depth > limits.DEPTH:
            raise NbregError(
                f"Too many operations are inside one another: the limit is {limits.DEPTH}."
                " Compute a part of this first.",
                node.place,
            )
        return node

    def _not_a_comparison(self, node: Node) -> Node:
        """In `d[x<-1, ]` and `if (x<-1)`, R would overwrite `x`, which nobody means."""
        place = node.value.place if isinstance(node, Assign) else None
        if place and re.fullmatch(
            r"<-[\d.]", self.source[max(0, place.start - 2) : place.start + 1]
        ):
            raise NbregError(ASSIGNS, node.place)
        return node

    def _argument(self, node: Node) -> Argument:
        return node if isinstance(node, Argument) else Argument(None, node, place=node.place)

    def require_values(self, arguments: Iterable[Argument | None]) -> None:
        """Checks arguments that are meant for their values."""
        for argument in filter(None, arguments):
            if isinstance(argument.value, Empty) and argument.name is not None:
                raise NbregError(f"Give `{argument.name}` a value after `=`.", argument.place)
            self._not_a_comparison(argument.value)

    def name(self, parts: list[Token]) -> Node:
        (token,) = parts
        if token.type == "BACKTICKED":
            return self._node(Name, parts, _unescaped(token, self._place(parts)))
        if token in CONSTANTS:
            return self._node(Constant, parts, str(token))
        return self._node(Name, parts, token.replace(":::", "::"))

    def number(self, parts: list[Token]) -> Node:
        value = float(parts[0].rstrip("L"))
        if not math.isfinite(value):
            return self._node(Constant, parts, "Inf")
        is_integer = parts[0].endswith("L") and value.is_integer() and value < 2**31
        return self._node(Number, parts, value, is_integer)

    def string(self, parts: list[Token]) -> Node:
        return self._node(String, parts, _unescaped(parts[0], self._place(parts)))

    def group(self, parts: list[Any]) -> Node:
        return self._node(Group, parts, parts[1])

    def prefix(self, parts: list[Any]) -> Node:
        return self._node(Prefix, parts, _SPELLINGS.get(parts[0], str(parts[0])), parts[1])

    def spaced(self, parts: list[Any]) -> Node:
        """In a plot's label, `a ~ - ~ b` has a space on each side of the sign."""
        return self.prefix([parts[0], self.prefix(parts[1:])])

    def chain(self, parts: list[Any]) -> Node:
        if len(parts) == 1:
            return cast(Node, parts[0])
        operators = tuple(_SPELLINGS.get(token, str(token)) for token in parts[1::2])
        short_circuits = all(token in ("&&", "||") for token in parts[1::2])
        return self._node(Chain, parts, operators, tuple(parts[::2]), short_circuits)

    def pipeline(self, parts: list[Any]) -> Node:
        """`%op%` operators, among which a pipe turns into the call that it stands for."""
        if len(parts) > 1 and parts[1] == "%<>%":  # pipes, and assigns the result back
            return self._node(Assign, parts, parts[0], self.pipeline([parts[0], "%>%", *parts[2:]]))
        pending = parts[:1]
        for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
            if operator == "%$%":  # the columns of the left side are variables on the right
                given = self.arguments([self.chain(pending), operand])
                pending = [self._node(Call, [pending[0], operand], "with", given)]
            elif operator in _PLACEHOLDERS:
                pending = [self._piped(self.chain(pending), operator, operand)]
            else:
                pending += [operator, operand]
        return self.chain(pending)

    def _piped(self, value: Node, pipe: str, step: Node) -> Node:
        span = [value, step]
        given = Argument(None, value, place=value.place)
        if isinstance(step, Name):
            return self._node(Call, span, step.name, (given,))
        if isinstance(step, Apply):
            return self._node(Apply, span, step.function, (given, *step.arguments))
        placeholder = Name(_PLACEHOLDERS[pipe])
        if isinstance(step, Call):
            holes = [each for each in step.arguments if each.value == placeholder]
            others = [each for each in step.arguments if each.value != placeholder]
            if len(holes) <= 1 and not any(map(_mentions_dot, others)):
                filled = tuple(
                    replace(each, value=value) if each in holes else each for each in step.arguments
                )
                return self._node(Call, span, step.function, filled if holes else (given, *filled))
            if not holes:
                step = replace(step, arguments=(Argument(None, placeholder), *step.arguments))
        elif not _mentions_dot(step):
            raise NbregError(f"A call such as `head()` must follow `{pipe}`.", step.place)
        # The value is used in several places, and is computed once.
        function = Lambda(((placeholder.name, None),), step, place=step.place)
        return self._node(Apply, span, function, (given,))

    def call(self, parts: list[Any]) -> Node:
        function, _, arguments, _ = parts
        if not (isinstance(function, Name) and function.name.rpartition("::")[2] in _TAKE_CODE):
            self.require_values(arguments)
        if isinstance(function, Name | String):
            return self._node(Call, parts, _word(function), arguments)
        if isinstance(function, Number | Constant):
            raise NbregError("Unexpected `(`. To multiply, write `*`.", self._place(parts[1:2]))
        return self._node(Apply, parts, function, arguments)

    def member(self, parts: list[Any]) -> Node:
        return self._node(Member, parts, parts[0], _word(parts[2]))

    def _index(self, parts: list[Any], given: list[Argument | None], double: bool) -> Node:
        self.require_values(given)
        slots = tuple(each and each.value for each in given if each is None or each.name is None)
        options = tuple(each for each in given if each is not None and each.name is not None)
        return self._node(Index, parts, parts[0], slots, double, options)

    def index(self, parts: list[Any]) -> Node:
        return self._index(parts, parts[2], double=False)

    def double_index(self, parts: list[Any]) -> Node:
        return self._index(parts, parts[3], double=True)

    def slots(self, parts: list[Node | None]) -> list[Argument | None]:
        return [None if part is None else self._argument(part) for part in parts]

    def named(self, parts: list[Any]) -> Node:
        return self._node(Argument, parts, _word(parts[0]), parts[2] if parts[2:] else Empty())

    def arguments(self, parts: Sequence[Node | None]) -> tuple[Argument, ...]:
        """A last comma means nothing, and a gap before one leaves its parameter out."""
        given = parts[:-1] if parts and parts[-1] is None else parts
        return tuple(self._argument(part or Empty()) for part in given)

    def assignment(self, parts: list[Any]) -> Node:
        target, operator, value = parts
        if operator == ":=":
            return self._node(Call, parts, ":=", self.arguments([target, value]))
        return self._node(Assign, parts, target, value, operator.startswith("<<"))

    def right_assignment(self, parts: list[Any]) -> Node:
        value, operator, target = parts
        return self._node(Assign, parts, target, value, operator == "->>")

    def block(self, parts: list[Any]) -> Node:
        return self._node(Block, parts, tuple(parts[1:-1]))

    def conditional(self, parts: list[Any]) -> Node:
        otherwise = parts[6] if len(parts) > 5 else None
        return self._node(If, parts, self._not_a_comparison(parts[2]), parts[4], otherwise)

    def for_loop(self, parts: list[Any]) -> Node:
        return self._node(For, parts, _word(parts[2]), parts[4], parts[6])

    def while_loop(self, parts: list[Any]) -> Node:
        return self._node(While, parts, self._not_a_comparison(parts[2]), parts[4])

    def repeat_loop(self, parts: list[Any]) -> Node:
        return self._node(While, parts, Constant("TRUE"), parts[1])

    def function(self, parts: list[Any]) -> Node:
        parameters = tuple(
            (_word(each.value), None) if each.name is None else (each.name, each.value)
            for each in parts[2]
        )
        if len(dict(parameters)) < len(parameters):
            raise NbregError("Two parameters have one name. Rename one.", self._place(parts[:4]))
        return self._node(Lambda, parts, parameters, parts[4])

    def help(self, parts: list[Any]) -> Statement:
        asked = self._node(Call, parts, "help", self.arguments(parts[1:]))
        return Statement(None, asked, (), asked.place)

    def statement(self, parts: list[Node]) -> Statement:
        node, options = parts[0], self.arguments(parts[1:])
        self.require_values(options)
        if isinstance(node, Assign):
            return Statement(node.target, node.value, options, self._place(parts))
        return Statement(None, node, options, self._place(parts))

    def script(self, parts: list[Statement]) -> tuple[Statement, ...]:
        return tuple(parts)
