"""R, as it stands in `%%lm` and after `%lm`, read into parts."""

from __future__ import annotations

import re

from nbreg.errors import NbregError
from nbreg.language.parser import parse_arguments, parse_script
from nbreg.language.programs import Assign, Block, For, Lambda
from nbreg.language.syntax import Argument, Call, Name, Node, Number, Prefix, String
from nbreg.teach.handout.tree import HOLE, UNKNOWN, Kind, Part

# With nothing after the arrow, R would take the next statement for the value.
_LEFT_OPEN = re.compile(
    r"^[ \t]*[\w.]+[ \t]*(<-|=)"
    r"(?=[ \t]*(#.*)?(\n[ \t]*(#.*)?)*(\Z|\n(\S|[ \t]*(nbreg::)?check\()))",
    re.M,
)


def _target(node: Node, offset: int) -> Part:
    whole = _part(node, offset)
    variable = next((each for each in whole.walk() if each.kind == "name" and each.end), whole)
    if isinstance(node, String):
        variable.name = node.value
    variable.kind = "target" if variable is whole else "change"
    return whole


def _function(function: Part, parameters: list[str]) -> Part:
    for each in function.walk():
        if each.kind == "hole" and each.name in parameters:  # R's own dots
            each.kind = "name"
    function.parts[:0] = [Part("local", 0, 0, name=name) for name in parameters]
    return function


def _part(node: Node, offset: int) -> Part:
    span = (node.place.start + offset, node.place.end + offset) if node.place else (0, 0)

    def made(kind: Kind, parts: list[Part], name: str = "", value: object = UNKNOWN) -> Part:
        return Part(kind, *span, parts, name, value, is_r=True)

    if isinstance(node, Assign):
        return made("assign", [_target(node.target, offset), _part(node.value, offset)])
    inner = [_part(child, offset) for child in node.children]
    match node:
        case Argument(name):
            inner[0].keyword = name
            return inner[0]
        case Name(name):
            return made("hole" if HOLE.fullmatch(name) else "name", [], name)
        case Number(value) | String(value):
            return made("literal", [], value=value)
        case Prefix("-", Number(number)):
            return made("literal", [], value=-number)
        case Call("c" | "list"):
            return made("list", inner)
        case Call(function):
            return made("call", [Part("name", 0, 0, name=function), *inner], function)
        case For(variable):
            return made("loop", [made("local", [], variable), *inner])
        case Lambda(parameters):
            return _function(made("function", inner), [name for name, _ in parameters])
        case Block():
            return made("block", inner or [made("hole", [])])
    return made("other", inner)


def line_parts(text: str, offset: int) -> list[Part]:
    """The arguments of a magic's line, or none if they can't be read."""
    try:
        return [_part(each, offset) for each in parse_arguments(re.sub(r";\s*$", "", text))]
    except NbregError:
        return []


def _statements(text: str) -> list[Part]:
    found = []
    for each in parse_script(text):
        assert each.place
        parts = [_part(node, 0) for node in (each.value, *each.options)]
        span = each.place.start, each.place.end
        whole = Part("other", *span, parts, is_r=True) if parts[1:] else parts[0]
        if each.target:
            whole = Part("assign", *span, [_target(each.target, 0), whole], is_r=True)
        found.append(whole)
    return found


def script_parts(source: str, start: int) -> list[Part]:
    """The statements from `start` on. A line that is no R, such as a starter's, is set aside."""
    text = " " * start + source[start:]
    aside = []
    for gap in _LEFT_OPEN.finditer(source, start):
        following = text[gap.end() :].lstrip()
        if re.match(r"#|$|(nbreg::)?check\(|[\w.]+\s*<-", following):
            name = re.search(r"[\w.]+", gap[0])
            assert name
            parts = [Part("target", 0, 0, name=name[0]), Part("hole", gap.end(), gap.end())]
            aside.append(Part("assign", gap.start() + name.start(), gap.end(), parts, is_r=True))
            text = text[: gap.start()] + " " * len(gap[0]) + text[gap.end() :]
    while True:
        try:
            return sorted([*_statements(text), *aside], key=lambda part: part.start)
        except NbregError as error:
            at = min(error.place.start if error.place else 0, len(text.rstrip()) - 1)
            first = max(start, text.rfind("\n", 0, at) + 1)
            line = text[first:].partition("\n")[0]
            if not line.strip():
                return [Part("broken", start, len(source), is_r=True)]
            last = first + len(line)
            whole = Part("hole" if "??" in line else "broken", first, last, is_r=True)
            if name := re.match(r"\s*([\w.]+)\s*(<-|=)", line):
                parts = [Part("target", 0, 0, name=name[1]), whole]
                whole = Part("assign", first, last, parts, is_r=True)
            aside.append(whole)
            text = text[:first] + " " * len(line) + text[last:]
