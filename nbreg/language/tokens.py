"""Between the lexer and the parser: keywords, bracket pairs, and the line breaks that count."""

from __future__ import annotations

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

from nbreg.language import limits

OPERANDS = frozenset({"NAME", "BACKTICKED", "NUMBER", "STRING"})
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_ENDS = OPERANDS | {"CLOSE", "CLOSE_SQUARE", "CLOSE_CURLY"}
_HEADS = frozenset({"IF", "FOR", "WHILE", "FUNCTION"})


class TokenError(Exception):
    def __init__(self, message: str, token: Token, is_unfinished: bool = False) -> None:
        self.message = message
        self.is_unfinished = is_unfinished
        self.token = token


def _with_keywords(tokens: list[Token]) -> list[Token]:
    """A word is a keyword only where R's grammar has one, so a column may be called `in`."""
    solid = [token for token in tokens if token != "\n"]
    for at, token in enumerate(solid):
        if token.type != "NAME":
            continue
        after_operand = at > 0 and solid[at - 1].type in _OPERAND_ENDS
        following = str(solid[at + 1]) if at + 1 < len(solid) else ""
        if (
            (token in ("if", "for", "while", "function") and following == "(")
            or (token in ("in", "else") and after_operand)
            or (token == "repeat" and following == "{")
        ):
            token.type = token.upper()
    return tokens


def _never_closed(opener: Token, at_the_end: bool = False) -> TokenError:
    return TokenError(f"This bracket is never closed. Add `{_PAIRS[opener]}`.", opener, at_the_end)


class _Brackets:
    """The brackets that are open, each with whether it holds the head of `if`, `for` or so."""

    def __init__(self) -> None:
        self.open: list[tuple[Token, bool]] = []

    @property
    def innermost(self) -> str:
        return str(self.open[-1][0]) if self.open else ""

    def enter(self, token: Token, is_head: bool) -> None:
        self.open.append((token, is_head))
        if len(self.open) > limits.NESTING:
            raise TokenError(
                f"Brackets are nested too deep: the limit is {limits.NESTING}."
                " Compute a part of this first.",
                token,
            )

    def leave(self, token: Token) -> bool:
        if not self.open:
            raise TokenError(f"This `{token}` closes no bracket. Remove it.", token)
        opener, is_head = self.open.pop()
        if _PAIRS[opener] != token:
            raise _never_closed(opener)
        return is_head


def _continues(token: Token, in_block: bool) -> bool:
    """Whether a line that starts with this token goes on with the line before."""
    if token.type in ("ELSE", "SPECIAL"):
        return True
    # A minus at the margin opens a statement; an indented one goes on with the last.
    indented_minus = token == "-" and token.column != 1
    return not in_block and (token in ("+", "*", "|", ",") or indented_minus)


class Statements(PostLex):
    """Keeps a line break only where it ends a statement."""

    always_accept = ("_END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        brackets = _Brackets()
        kept: list[Token] = []
        complete = False  # whether the statement could end here
        line_break: Token | None = None
        for token in _with_keywords(list(stream)):
            if token == "\n":
                if complete and line_break is None and brackets.innermost in ("", "{"):
                    line_break = token
                continue
            if line_break is not None and not _continues(token, brackets.innermost == "{"):
                kept.append(line_break)
            line_break = None
            complete = token.type in _OPERAND_ENDS
            if token in _PAIRS:
                brackets.enter(token, is_head=bool(kept) and kept[-1].type in _HEADS)
            elif token in _PAIRS.values() and brackets.leave(token):
                complete = False
            kept.append(token)
        if brackets.open:
            raise _never_closed(brackets.open[-1][0], at_the_end=True)
        return iter(kept)
