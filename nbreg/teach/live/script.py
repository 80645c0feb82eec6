"""The text of a live cell, read once: its statements and the sites of its controls."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from nbreg.errors import Place
from nbreg.language.parser import parse_script
from nbreg.language.programs import Statement
from nbreg.language.syntax import NULL, Argument, Call, Name, Node, String
from nbreg.r import lines
from nbreg.teach.live.controls import Control
from nbreg.teach.live.sites import Site, find_sites, own_functions, spliced

_MAGIC = re.compile(r"(?P<magic>%%?lm)\b[ \t]*(?P<line>.*)", re.DOTALL)


class Heading(NamedTuple):
    title: str
    advice: str


def heading(source: str) -> Heading:
    """The opening comment. A first line that an empty `#` sets apart is the title."""
    comments = takewhile(lambda line: line.startswith("#"), source.strip().splitlines())
    lines = [line.lstrip("#").strip() for line in comments]
    if len(lines) > 1 and not lines[1]:
        return Heading(lines[0], " ".join(lines[2:]))
    return Heading("", " ".join(lines))


@dataclass(frozen=True, eq=False)
class LiveScript:
    """The first of `statements` stands for the line of `%%lm`, with its arguments as `options`."""

    source: str
    statements: tuple[Statement, ...]
    sites: tuple[Site, ...]
    hidden: Collection[str]  # the functions that the user has defined

    @classmethod
    def read(cls, source: str, hidden: Collection[str] = ()) -> LiveScript:
        """`source` is a script, a whole `%%lm` cell or a `%lm` line."""
        magic = _MAGIC.match(source)
        shared: tuple[Argument, ...] = ()
        if magic is None:
            body = parse_script(source)
        elif magic["magic"] == "%lm":
            body = (lines.statement(magic["line"]),)
        else:
            first, _, rest = magic["line"].partition("\n")
            shared = lines.shared_arguments(first)
            # The blank line stands for `%%lm`, so that line numbers are the editor's.
            body = parse_script("\n" + rest)
        hidden = {*hidden, *own_functions(body)}
        statements = (Statement(None, NULL, shared), *body)
        data = next((each.value for each in shared if each.name in (None, "data")), None)
        return cls(source, statements, tuple(find_sites(statements, hidden, data)), hidden)

    def nodes(self) -> Iterator[Node]:
        for statement in self.statements:
            for part in filter(None, (statement.target, statement.value, *statement.options)):
                yield from part.walk()

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.nodes())

    @property
    def inputs(self) -> set[str]:
        """The words that it may take from outside: it does not begin by assigning them."""
        assigned: set[str] = set()
        found: set[str] = set()
        for statement in self.statements:
            for part in (statement.value, *statement.options):
                found |= words_in(part.walk()) - assigned
            if isinstance(statement.target, Name):
                assigned.add(statement.target.name)
            elif statement.target:
                found |= words_in(statement.target.walk()) - assigned
        return found

    @property
    def is_experiment(self) -> bool:
        calls = (node.function for node in self.nodes() if isinstance(node, Call))
        return "truth" in calls and "truth" not in self.hidden

    def starting_at(self, controls: Mapping[str, Control], values: Mapping[str, object]) -> str:
        """The text, with its controls starting at these values."""
        edits = [
            (self._in_source(site), site.starting_at(controls[site.name], values[site.name]))
            for site in self.sites
            if values[site.name] != controls[site.name].value
        ]
        return spliced(Place(self.source, 0, len(self.source)), edits)

    def _in_source(self, site: Site) -> Place:
        """The first line and the script were parsed apart."""
        place = site.call.place
        assert place is not None
        is_on_first_line = site.at == 0 or self.source.startswith("%lm")
        if is_on_first_line:
            shift = self.source.index(place.source)
        else:
            shift = len(self.source) - len(place.source)
        return Place(self.source, place.start + shift, place.end + shift)


def words_in(nodes: Iterator[Node]) -> set[str]:
    """All that could name a variable or a function, as a text does for `get`."""
    found = set()
    for node in nodes:
        match node:
            case Name(word) | Call(word) | String(word):
                found.add(word)
    return found
