"""A package's help pages (.Rd files) as plain text, and the labels that they give to columns."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

_TOKEN = re.compile(r"\\[A-Za-z]+(?:\[[^]\n]*\](?=\{))?|\\.|%.*\n?|[{}]|[^\\%{}]+")
_SECTIONS = ("description", "format", "details", "source", "references")
_WORDS = {"R": "R", "dots": "...", "ldots": "...", "cr": "\n\n", "tab": "\t", "item": "\n\n- "}
_HIDDEN = ("Sexpr", "if", "out", "figure")
_BY_LAST = ("eqn", "deqn", "href", "ifelse", "tabular")  # the plain text is the last argument
_DEEPEST = 40
_LONGEST_LABEL = 80

Piece: TypeAlias = "str | _Macro"


@dataclass
class _Macro:
    name: str
    arguments: list[list[Piece]] = field(default_factory=list)


def _parsed(source: str) -> list[Piece]:
    """A brace belongs to the macro just before it. One that stands alone only groups."""
    stack: list[list[Piece]] = [[]]
    for token in _TOKEN.findall(source):
        pieces = stack[-1]
        if token == "{" and len(stack) < _DEEPEST:
            owner = pieces[-1] if pieces else ""
            if isinstance(owner, str):
                pieces.append(owner := _Macro(""))
            owner.arguments.append([])
            stack.append(owner.arguments[-1])
        elif token == "}":
            del stack[max(len(stack) - 1, 1) :]
        elif re.match(r"\\[A-Za-z]", token):
            pieces.append(_Macro(token[1:].partition("[")[0]))
        elif not token.startswith("%"):
            pieces.append(token.removeprefix("\\"))
    return stack[0]


def _line(pieces: list[Piece]) -> str:
    return " ".join(_text(pieces).split())


def _expanded(macro: _Macro) -> str:
    name, arguments = macro.name, macro.arguments
    if name in _HIDDEN:
        return ""
    if not arguments:
        return _WORDS.get(name, name)
    if name == "item" and len(arguments) == 2:
        return f"\n\n- {_line(arguments[0])}: {_line(arguments[1])}\n\n"
    if name in ("dQuote", "sQuote"):
        return f'"{_text(arguments[0])}"'
    shown = arguments[-1:] if name in _BY_LAST else arguments[:1] if name == "enc" else arguments
    return _WORDS.get(name, "") + "".join(map(_text, shown))


def _text(pieces: list[Piece]) -> str:
    return "".join(
        each.replace("\t", " ") if isinstance(each, str) else _expanded(each) for each in pieces
    )


def _descriptions(pieces: list[Piece]) -> Iterator[tuple[str, str]]:
    """Pairs of names and what is said of them, from lists and from the rows of tables."""
    for macro in (each for each in pieces if isinstance(each, _Macro)):
        if macro.name == "item" and len(macro.arguments) == 2:
            yield _line(macro.arguments[0]), _line(macro.arguments[1])
        elif macro.name == "tabular" and macro.arguments:
            for row in _text(macro.arguments[-1]).split("\n\n"):
                cells = [" ".join(cell.split()) for cell in row.split("\t")]
                yield from ((cell, cells[-1]) for cell in cells[:-1][:2])
        else:
            for argument in macro.arguments:
                yield from _descriptions(argument)


def _wrapped(text: str) -> str:
    paragraphs = filter(None, (" ".join(each.split()) for each in re.split(r"\n\s*\n", text)))
    return "\n".join(
        textwrap.fill(each, 96, initial_indent="  ", subsequent_indent="    ")
        for each in paragraphs
    )


class HelpPage:
    def __init__(self, source: str) -> None:
        macros = [each for each in _parsed(source) if isinstance(each, _Macro) and each.arguments]
        self._sections = {each.name: each.arguments[0] for each in macros}
        self.topics = [
            _line(each.arguments[0]) for each in macros if each.name in ("name", "alias")
        ]
        self.title = _line(self._sections.get("title", []))

    def text(self) -> str:
        shown = [name for name in _SECTIONS if name in self._sections]
        return "\n\n".join(
            f"{name.title()}\n{_wrapped(_text(self._sections[name]))}" for name in shown
        )

    def labels(self, columns: list[str]) -> dict[str, str]:
        """One entry may describe several columns, as `x, y, z` does."""
        found: dict[str, str] = {}
        parts = [piece for name in ("format", "details") for piece in self._sections.get(name, [])]
        for names, label in _descriptions(parts):
            for name in (names, *names.split(",")):
                short = textwrap.shorten(label.removesuffix("."), _LONGEST_LABEL, placeholder="...")
                found.setdefault(name.strip(" :`\"'"), short)
        return {column: found[column] for column in columns if found.get(column)}
