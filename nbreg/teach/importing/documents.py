"""An .Rmd, .qmd or .R file as its text and its chunks, each with the line where it starts."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from nbreg.data import delimited, files
from nbreg.errors import NbregError
from nbreg.language.parser import Unfinished, parse_script
from nbreg.language.programs import Statement

SUFFIXES = (".rmd", ".qmd", ".r")
_CHUNK = re.compile(
    r"^(?P<margin>[ \t>]*)(?P<fence>```+)[ \t]*\{(?P<engine>=?\w+)(?P<options>.*)\}[ \t]*\n"
    r"(?P<code>(?:.*\n)*?)(?:[ \t>]*(?P=fence)`*[ \t]*$|\Z)",
    re.M,
)
_FRONT_MATTER = re.compile(r"\s*^---[ \t]*\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.M | re.S)
_OPTION_LINES = re.compile(r"(?:[ \t]*#\|.*\n?)*")
_LABEL = re.compile(r"^[\s,]*(?:[^=,]*(?:,|$))?")


@dataclass(frozen=True)
class Text:
    markdown: str
    line: int


@dataclass(frozen=True)
class Chunk:
    code: str
    line: int
    engine: str = "r"
    arguments: str = ""  # options as R writes them: `echo = FALSE, fig.width = 4`
    settings: dict[str, Any] = field(default_factory=dict)  # options in YAML


@dataclass(frozen=True)
class Document:
    front_matter: dict[str, Any]
    parts: list[Text | Chunk]


@dataclass(frozen=True)
class Stretch:
    """Lines of code that are whole statements, or else have a syntax error."""

    code: str
    line: int
    statements: tuple[Statement, ...] = ()
    error: NbregError | None = None


def lines_of(text: str) -> list[str]:
    """With their endings. `splitlines` would break at a form feed too, where R doesn't."""
    return re.findall(r".*\n|.+", text)


def _parsed(code: str, line: int) -> Stretch:
    try:
        return Stretch(code, line, parse_script(code))
    except NbregError as error:
        return Stretch(code, line, error=error)


def _joined(pieces: list[str], line: int) -> Iterator[Stretch]:
    """Each piece, with as many of the next as it takes to finish its last statement."""
    start = 0
    while start < len(pieces):
        first = stretch = _parsed(pieces[start], line)
        stop = start + 1
        while isinstance(stretch.error, Unfinished) and stop < len(pieces):
            stop += 1
            stretch = _parsed("".join(pieces[start:stop]), line)
        if isinstance(stretch.error, Unfinished):
            stretch, stop = first, start + 1
        yield stretch
        line += stretch.code.count("\n")
        start = stop


def stretches(code: str, line: int) -> list[Stretch]:
    """All the code as one, unless it has syntax errors, which then cost only their own lines."""
    whole = _parsed(code, line)
    return list(_joined(lines_of(code), line)) if whole.error else [whole]


class _Loader(yaml.SafeLoader):
    """`!r` and `!expr` mark R code, which is kept as a chunk."""


for _tag in ("!r", "!expr"):
    _Loader.add_constructor(_tag, lambda loader, node: Chunk(str(node.value), 0))


def _mapping(text: str, line: int) -> dict[str, Any]:
    try:
        found = yaml.load(text.expandtabs(2), _Loader)
    except (yaml.YAMLError, ValueError) as error:
        reason = getattr(error, "problem", None) or error
        raise NbregError(
            f"The settings from line {line} on are not YAML: {reason}. Put quotes around text that"
            " has a colon."
        ) from None
    return found if isinstance(found, dict) else {}


def _chunk(found: re.Match[str], line: int) -> Chunk:
    margin = re.escape(found["margin"])
    code = re.sub(f"(?m)^{margin}|^>$", "", found["code"]) if margin else found["code"]
    head = "".join(_OPTION_LINES.findall(code)[:1])
    options = textwrap.dedent(re.sub(r"(?m)^[ \t]*#\|", "", head))
    is_yaml = bool(re.match(r"\s*[\w.-]+:", options))
    written = [_LABEL.sub("", found["options"]), "" if is_yaml else options]
    return Chunk(
        code[len(head) :].rstrip(),
        line + 1 + head.count("\n"),
        found["engine"].lower(),
        ",".join(filter(None, (each.strip(", \n") for each in written))),
        _mapping(options, line + 1) if is_yaml else {},
    )


def _markdown(text: str) -> Document:
    front = _FRONT_MATTER.match(text)
    at = front.end() if front else 0
    line = text.count("\n", 0, at) + 1
    parts: list[Text | Chunk] = []
    for found in _CHUNK.finditer(text, at):
        parts.append(Text(text[at : found.start()], line))
        line += text.count("\n", at, found.start())
        parts.append(_chunk(found, line))
        line += found[0].count("\n")
        at = found.end()
    return Document(_mapping(front[1], 1) if front else {}, [*parts, Text(text[at:], line)])


def _chunks(pieces: list[str], line: int, arguments: str = "") -> Iterator[Chunk]:
    """Each ends where a piece and a statement do. Comments stay with the code below them."""
    above = ""
    for stretch in _joined(pieces, line):
        if stretch.statements or stretch.error:
            yield Chunk((above + stretch.code).rstrip(), line, arguments=arguments)
            line, above = stretch.line + stretch.code.count("\n"), ""
        else:
            above += stretch.code
    if above.strip():
        yield Chunk(above.rstrip(), line, arguments=arguments)


def line_by_line(chunk: Chunk) -> Iterator[Chunk]:
    return _chunks(lines_of(chunk.code), chunk.line)


def _script(text: str) -> Document:
    """As in knitr's `spin`, `#'` starts a line of text, and `#+` gives the code below options."""
    parts: list[Text | Chunk] = []
    line = 1
    arguments = ""
    text = re.sub(r"(?m)^[ \t]+$", "", text)
    for piece in re.split(r"(?m)(^(?:#'.*\n?)+|^#\+.*\n?)", text):
        if piece.startswith("#'"):
            parts.append(Text(re.sub(r"(?m)^#' ?", "", piece), line))
            arguments = ""
        elif piece.startswith("#+"):
            arguments = _LABEL.sub("", piece[2:].strip("+ \n"))
        else:
            code = piece.lstrip("\n")
            paragraphs = re.split(r"(?<=\n\n)(?=.*\S)", code)
            parts += _chunks(paragraphs, line + len(piece) - len(code), arguments)
        line += piece.count("\n")
    if parts and isinstance(parts[0], Text) and (front := _FRONT_MATTER.match(parts[0].markdown)):
        rest = Text(parts[0].markdown[front.end() :], parts[0].line + front[0].count("\n"))
        return Document(_mapping(front[1], 1), [rest, *parts[1:]])
    return Document({}, parts)


def read(path: Path, encoding: str | None = None) -> Document:
    spelling = delimited.Arguments(encoding="--encoding {}")
    text = delimited.as_utf8(files.as_stored(str(path)), encoding, spelling).decode()
    return _script(text) if path.suffix.lower() == ".r" else _markdown(text + "\n")
