"""Text to syntax tree, with syntax errors that point at the place."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput, UnexpectedToken
from lark.exceptions import VisitError

from nbreg.errors import NbregError, Place
from nbreg.language import limits
from nbreg.language.building import ASSIGNS, Builder
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Argument, Node
from nbreg.language.tokens import OPERANDS, Statements, TokenError

_STOPS_SHORT = "The expression stops short. Finish it, or remove the last operator."


class Unfinished(NbregError):
    """A syntax error that further lines could mend."""


@cache
def _lark() -> Lark:
    options = {"parser": "lalr", "lexer": "basic", "postlex": Statements()}
    return Lark.open("grammar.lark", rel_to=__file__, start=["script", "arguments"], **options)


def _unexpected_character(character: str) -> str:
    if character in "\"'`“‘":
        return f"The quote {character} is never closed."
    return f"Unexpected `{character}`. If it is part of a name, put backticks around the name."


def _unexpected_token(token: Token, before: str, after: str) -> str:
    if token.type in ("$END", "_END"):
        if after.strip() and re.search(r"[\w)`]\s*$", before):
            return "Only one expression fits here. Join the parts with an operator, or use `%%lm`."
        return _STOPS_SHORT
    if token.type == "EQUALS":
        return "Unexpected `=`. To compare two values, write `==`."
    if token.type in OPERANDS:
        return (
            f"Unexpected `{token}`. Put an operator or a comma before it, or backticks around a"
            " name that has spaces."
        )
    if token == ">" and not before.rpartition("\n")[2].strip():
        return "This `>` is the prompt of R's console. Remove it."
    if token == "[":
        return "Unexpected `[`. A vector is written `c(1, 2)`, and a subscript follows a name."
    return _unexpected_character(token)


def _syntax_error(source: str, error: UnexpectedInput) -> NbregError:
    end = len(source.rstrip())
    start = min(error.pos_in_stream or 0, end)
    if not isinstance(error, UnexpectedToken):
        message = _unexpected_character(source[start : start + 1])
        kind = Unfinished if source[start : start + 1] in "\"'" else NbregError
        return kind(message, Place(source, start, start + 1))
    if error.token.type == "$END":
        start = end
    message = _unexpected_token(error.token, source[:start], source[start:])
    kind = Unfinished if start == end else NbregError
    return kind(message, Place(source, start, start + len(error.token)))


@lru_cache(maxsize=256)
def _parse(source: str, start: str) -> Any:
    remedy = "Split the cell." if start == "script" else "`y ~ .` stands for all columns."
    limits.require_within(len(source), limits.TEXT_LENGTH, "characters", remedy)
    try:
        tree = _lark().parse(source + "\n;" if start == "script" else source, start=start)
        builder = Builder(source)
        built = builder.transform(tree)
        if start == "arguments":
            builder.require_values(built)
        return built
    except TokenError as error:
        at = error.token.start_pos or 0
        kind = Unfinished if error.is_unfinished else NbregError
        raise kind(error.message, Place(source, at, at + 1)) from None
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
    (only,) = arguments
    if only.name is not None:
        message = "Unexpected `=`. A comparison is written `==`, and a formula `y ~ x`."
        raise NbregError(message, only.place)
    if isinstance(only.value, Assign):
        raise NbregError(ASSIGNS, only.place)
    return only.value
