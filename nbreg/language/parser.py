"""Text to syntax tree, with syntax errors that point at the place."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput, UnexpectedToken
from lark.exceptions import VisitError
from lark.lark import PostLex
from lark.visitors import Transformer_NonRecursive

from nbreg.errors import NbregError, Place
from nbreg.language import limits
from nbreg.language.syntax import (
    CONSTANTS,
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
    Statement,
    String,
)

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
_OPERAND_ENDS = {"NAME", "BACKTICKED", "NUMBER", "STRING", "CLOSE", "CLOSE_SQUARE"}
_BRACKETS = {"OPEN": 1, "OPEN_SQUARE": 1, "CLOSE": -1, "CLOSE_SQUARE": -1}
_PROGRAMMING = re.compile(r"\b(function|for|while|if)\s*\(|[{}]|%>%|\|>")
_TOO_DEEP = (
    f"This is nested too deep: the limit is {limits.NESTING}. Compute a part of it as a column."
)
NOT_AN_INTERPRETER = (
    "nbreg runs the model part of an R script, not all of R: do this step in a Python cell."
)


class _ContinuedLines(PostLex):
    """Keeps a line break only where it ends a statement."""

    always_accept = ("_END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth, complete, pending = 0, False, None
        for token in stream:
            if token.type == "_END" and token == "\n":
                pending = pending or (token if complete and not depth else None)
                continue
            if pending and not self._continues(token):
                yield pending
            depth += _BRACKETS.get(token.type, 0)
            if depth > limits.NESTING:
                raise NbregError(_TOO_DEEP)
            complete, pending = token.type in _OPERAND_ENDS, None
            yield token

    @staticmethod
    def _continues(token: Token) -> bool:
        # A minus at the margin opens a statement; an indented one goes on with the last.
        return token in ("+", "*", "|", ",") or (token == "-" and token.column != 1)


@cache
def _lark() -> Lark:
    options = {"parser": "lalr", "lexer": "basic", "postlex": _ContinuedLines()}
    return Lark.open("grammar.lark", rel_to=__file__, start=["script", "arguments"], **options)


def _unescaped(token: Token) -> str:
    return re.sub(
        r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), token[1:-1], flags=re.S
    )


def _as_argument(node: Node) -> Argument:
    return node if isinstance(node, Argument) else Argument(None, node, place=node.place)


class _Builder(Transformer_NonRecursive[Token, Any]):
    def __init__(self, source: str) -> None:
        super().__init__(visit_tokens=False)
        self.source = source

    def _node(self, kind: type[Node], parts: list[Any], *fields: object) -> Node:
        first, last = parts[0], parts[-1]
        start = first.start_pos if isinstance(first, Token) else first.place.start
        end = last.end_pos if isinstance(last, Token) else last.place.end
        node = kind(*fields, place=Place(self.source, cast(int, start), cast(int, end)))
        if node.depth > limits.NESTING:
            raise NbregError(_TOO_DEEP, node.place)
        return node

    def name(self, parts: list[Token]) -> Node:
        (token,) = parts
        if token.type == "BACKTICKED":
            return self._node(Name, parts, _unescaped(token))
        return self._node(Constant if token in CONSTANTS else Name, parts, str(token))

    def number(self, parts: list[Token]) -> Node:
        value = float(parts[0].rstrip("L"))
        return (
            self._node(Number, parts, value)
            if math.isfinite(value)
            else self._node(Constant, parts, "Inf")
        )

    def string(self, parts: list[Token]) -> Node:
        return self._node(String, parts, _unescaped(parts[0]))

    def group(self, parts: list[Any]) -> Node:
        return self._node(Group, parts, parts[1])

    def prefix(self, parts: list[Any]) -> Node:
        return self._node(Prefix, parts, _SPELLINGS.get(parts[0], str(parts[0])), parts[1])

    def chain(self, parts: list[Any]) -> Node:
        if len(parts) == 1:
            return cast(Node, parts[0])
        operators = tuple(_SPELLINGS.get(token, str(token)) for token in parts[1::2])
        return self._node(Chain, parts, operators, tuple(parts[::2]))

    def call(self, parts: list[Any]) -> Node:
        return self._node(Call, parts, self._word(parts[0]), parts[2])

    def member(self, parts: list[Any]) -> Node:
        return self._node(Member, parts, parts[0], self._word(parts[2]))

    def index(self, parts: list[Any]) -> Node:
        double = len(parts) == 6
        return self._node(Index, parts, parts[0], parts[3 if double else 2], double)

    def slots(self, parts: list[Node | None]) -> tuple[Node | None, ...]:
        return tuple(parts)

    def named(self, parts: list[Any]) -> Node:
        return self._node(Argument, parts, self._word(parts[0]), parts[2])

    def arguments(self, parts: list[Node]) -> tuple[Argument, ...]:
        return tuple(map(_as_argument, parts))

    def statement(self, parts: list[Node]) -> Statement:
        return Statement(None, parts[0], self.arguments(parts[1:]))

    def assignment(self, parts: list[Node]) -> Statement:
        return Statement(parts[0], parts[2], self.arguments(parts[3:]))

    def script(self, parts: list[Statement]) -> tuple[Statement, ...]:
        return tuple(parts)

    @staticmethod
    def _word(node: Node) -> str:
        if isinstance(node, Name | String) and (
            word := node.name if isinstance(node, Name) else node.value
        ):
            return word
        raise NbregError("A name is needed here. To compare two values, write `==`.", node.place)


def _syntax_error(source: str, error: UnexpectedInput) -> NbregError:
    token = error.token if isinstance(error, UnexpectedToken) else None
    ended = token is not None and token.type in ("$END", "_END")
    start = len(source.rstrip()) if token and token.type == "$END" else error.pos_in_stream or 0
    start = min(start, len(source.rstrip()))
    found = str(token) if token and not ended else source[start : start + 1]
    line = source[source.rfind("\n", 0, start) + 1 :].partition("\n")[0]
    if _PROGRAMMING.search(line):
        message = NOT_AN_INTERPRETER
    elif ended and source.count("(") > source.count(")"):
        message = "A bracket is never closed. Add `)`."
    elif ended and source[start:].strip() and re.search(r"[\w)`]\s*$", source[:start]):
        message = "Only one expression fits here. Join the parts with an operator, or use `%%lm`."
    elif ended:
        message = "The expression stops short. Finish it, or remove the last operator."
    elif token is None and found in "\"'`“‘":
        message = f"The quote {found} is never closed."
    elif token and token.type == "ASSIGN":
        message = (
            "`<-` assigns, and can't stand here. To compare with a negative number, write `< -`."
        )
    elif token and token.type == "EQUALS":
        message = "Unexpected `=`. To compare two values, write `==`."
    elif token and token.type in _OPERAND_ENDS - _BRACKETS.keys():
        message = f"Unexpected `{found}`. Put an operator or a comma before it, or backticks around a name"
        message += " that has spaces."
    else:
        message = f"Unexpected `{found}`. If it is part of a name, put backticks around the name."
    return NbregError(message, Place(source, start, start + len(found)))


@lru_cache(maxsize=256)
def _parse(source: str, start: str) -> Any:
    limits.require_within(
        len(source), limits.TEXT_LENGTH, "characters", "`y ~ .` stands for all columns."
    )
    try:
        tree = _lark().parse(source + "\n;" if start == "script" else source, start=start)
        return _Builder(source).transform(tree)
    except UnexpectedInput as error:
        raise _syntax_error(source, error) from None
    except VisitError as error:
        raise error.orig_exc from None


def parse_arguments(source: str) -> tuple[Argument, ...]:
    """The inside of a call's brackets."""
    return cast(tuple[Argument, ...], _parse(source, "arguments"))


def parse_script(source: str) -> tuple[Statement, ...]:
    return cast(tuple[Statement, ...], _parse(source, "script"))


def parse(source: str) -> Node:
    """One expression."""
    arguments = parse_arguments(source)
    if not arguments:
        raise NbregError("The expression is empty. A formula looks like `y ~ x`.")
    if arguments[1:]:
        raise NbregError("One expression is expected here, with no comma.", arguments[1].place)
    if arguments[0].name is not None:
        message = "Unexpected `=`. A comparison is written `==`, and a formula `y ~ x`."
        raise NbregError(message, arguments[0].place)
    return arguments[0].value
