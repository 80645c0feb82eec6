"""Running a document's code past its errors, to find the lines that need changing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from nbreg.design.formula import is_formula
from nbreg.errors import Lacking, NbregError, Place
from nbreg.language import limits
from nbreg.language.programs import Assign, For, Lambda, Statement
from nbreg.language.syntax import Call, Chain, Group, Index, Member, Name, Node, String
from nbreg.r.base.libraries import word_of
from nbreg.r.session import ScriptSession
from nbreg.runtime.objects import Closure
from nbreg.teach.importing.documents import Stretch, stretches
from nbreg.teach.live.sites import MAKERS, find_sites, settled

FAILED: Any = object()
_NO_REMEDY = "Rewrite the line, or do this step in a Python cell."
_FOLLOWS_A_PLOT = "has no effect, since the last plot"
_NO_PLOT = "adds to a plot, and there is none"
_BRING_NAMES = ("load", "source", "attach")  # what they would have defined is not known
_LOOK_UPS = ("There is no variable", "There is no column", "There is no function")


@dataclass(frozen=True)
class Finding:
    """A line that fails, or that runs with a note."""

    line: int
    code: str
    message: str
    fails: bool = True

    def cause_and_remedy(self) -> tuple[str, str]:
        cause, *rest = re.split(r"(?<=[.?])\s+(?=[A-Z`]|nbreg)", self.message, maxsplit=1)
        return cause, " ".join(rest) or _NO_REMEDY


def _short(call: Call) -> str:
    return call.function.rpartition("::")[2]


def _assigned(node: Node) -> Iterator[tuple[str, str | None]]:
    """Each variable that it sets, with the column if it sets only that."""
    if isinstance(node, Assign):
        target = node.target
        column = target.name if isinstance(target, Member) else None
        while target.children:
            target = target.children[0]
        yield word_of(target), column
    elif isinstance(node, For):
        yield node.variable, None
    elif isinstance(node, Call) and _short(node) == "data":
        yield from ((word_of(each.value), None) for each in node.arguments if not each.name)
    elif isinstance(node, Call) and _short(node).startswith(("write", "save", "download")):
        yield from ((each.value, None) for each in node.walk() if isinstance(each, String))
    if not isinstance(node, Lambda):
        for child in node.children:
            yield from _assigned(child)


def _steps(node: Node) -> Iterator[Call]:
    """The calls of a pipeline or a ggplot. Other arguments may be formulas or labels."""
    if isinstance(node, Call):
        yield node
        if node.arguments and _short(node) not in ("expression", "bquote", "aes"):
            yield from _steps(node.arguments[0].value)
    elif isinstance(node, Assign):
        yield from _steps(node.value)
    elif isinstance(node, Chain | Group | Member | Index) and not is_formula(node):
        for child in node.children[: 1 if isinstance(node, Index) else None]:
            yield from _steps(child)


@dataclass
class _Losses:
    """What failed statements should have made: variables, columns of them, and files."""

    columns: dict[str, set[str | None]] = field(default_factory=dict)  # None is the whole
    are_unknown: bool = False

    def add(self, name: str, column: str | None = None) -> None:
        self.columns.setdefault(name, set()).add(column)

    def reach(self, read: set[str], mentioned: set[str]) -> bool:
        lost = (self.columns.get(name, set()) for name in read)
        return any(each & {None, *mentioned} or (each and "." in mentioned) for each in lost)


class Trial(ScriptSession):
    """A notebook's session that runs one statement at a time, and keeps its findings."""

    reaches_files = True

    def __init__(self) -> None:
        super().__init__()
        self.findings: list[Finding] = []
        self.statements = 0
        self.ran = 0
        self._names: dict[str, Any] = {}
        self._first_lines: dict[str, int] = {}  # of each stretch of code
        self._losses = _Losses()
        self._notes: list[str] = []
        self._outcomes: list[bool] = []

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def try_chunk(self, code: str, line: int, may_fail: bool) -> None:
        before = len(self.findings)
        self._outcomes = []
        if len(code) >= limits.TEXT_LENGTH:
            message = f"A cell takes {limits.TEXT_LENGTH:,} characters at most. Split this code."
            self.findings.append(Finding(line, code.partition("\n")[0], message))
        self.try_code(code, line)
        if may_fail:
            del self.findings[before:]
        else:
            self.statements += len(self._outcomes)
            self.ran += sum(self._outcomes)

    def try_code(self, code: str, line: int) -> Any:
        """The last statement's value, or FAILED if that rests on an error."""
        value = None
        for stretch in stretches(code, line):
            self._first_lines[stretch.code] = stretch.line
            if stretch.error:
                value = self._unparsed(stretch, stretch.error)
            for at, statement in enumerate(stretch.statements):
                value = self._try(statement, stretch.statements[at + 1 :])
        return value

    def _unparsed(self, stretch: Stretch, error: NbregError) -> Any:
        self._outcomes.append(False)
        self._found(error.message, error.place or Place(stretch.code, 0, 0))
        for name in re.findall(r"^\s*([\w.]+)\s*(?:<-|=)", stretch.code):
            self._losses.add(name)
        return FAILED

    def _found(self, message: str, place: Place, fails: bool = True) -> None:
        above = place.source.count("\n", 0, place.start)
        line = self._first_lines[place.source] + above
        finding = Finding(line, place.source.split("\n")[above].strip(), message, fails)
        seen = (
            each.message == message and (each.line == line or not fails) for each in self.findings
        )
        if not any(seen):
            self.findings.append(finding)

    def _uses(self, node: Node) -> tuple[set[str], set[str]]:
        """The variables and files that it reads, through its functions too, and all its words."""
        read: set[str] = set()
        mentioned: set[str] = set()
        pending = [Lambda((), node)]
        for function in pending:
            strings = {each.value for each in function.walk() if isinstance(each, String)}
            named = {each.name for each in function.walk() if isinstance(each, Name | Member)}
            mentioned |= strings | named
            free = {each.name for each in function.free} - read
            read |= free | {each for each in strings if "." in each}
            called = (self._names.get(name) for name in free)
            pending += [each.node for each in called if isinstance(each, Closure)]
        return read, mentioned

    def _try(self, statement: Statement, later: tuple[Statement, ...]) -> Any:
        target = statement.target
        node = statement.value if target is None else Assign(target, statement.value)
        if target and is_formula(statement.value) and self._used_as_formula(statement, later):
            statement = replace(statement, target=None, value=node)  # no fit, as in its cell
        read, mentioned = self._uses(node)
        follows = self._losses.reach(read, mentioned)
        is_doubtful = not read.isdisjoint(self._losses.columns)
        value = self._outcome(statement, follows)
        self._outcomes.append(value is not FAILED)
        for name, column in _assigned(node):
            if follows or value is FAILED:
                self._losses.add(name, column)
            elif name not in read:
                self._losses.columns.pop(name, None)
        if value is FAILED and any(_short(each) in _BRING_NAMES for each in _steps(node)):
            self._losses.are_unknown = True
        return FAILED if is_doubtful else value

    def _outcome(self, statement: Statement, follows: bool) -> Any:
        assert statement.place
        self._notes = []
        try:
            with self.transaction(self._names, self._names):
                value = self._run([self._at_its_start(statement)], (), show_last=True)
        except NbregError as error:
            self._explain(statement, error, follows)
            return FAILED
        except Exception as error:  # a fault of nbreg's must not cost the rest of the course
            self._explain(statement, NbregError(f"nbreg failed here, with {error!r}."), follows)
            return FAILED
        for sentence in () if follows else self._notes:
            if _FOLLOWS_A_PLOT not in sentence:
                self._found(sentence, statement.place, fails=False)
        return value if self.visible else None

    def _at_its_start(self, statement: Statement) -> Statement:
        """A statement with controls runs as a live cell first shows it."""
        own = [name for name, value in self._names.items() if isinstance(value, Closure)]
        starts = {}
        with self.running():
            for site in find_sites([statement], own):
                control = site.declared(self.workspace)
                starts[site] = control.node(control.value, as_term=site.formula is not None)
        return settled(statement, starts) if starts else statement

    def _explain(self, statement: Statement, error: NbregError, follows: bool) -> None:
        """A function or an argument that nbreg lacks needs changing, whatever failed before."""
        lacking = {} if self._losses.are_unknown else dict(self._lacking(statement.value))
        for place, message in lacking.items():
            self._found(message, place)
        if error.message.startswith(tuple(lacking.values())):
            return
        follows |= _NO_PLOT in error.message and any(each.fails for each in self.findings)
        follows |= self._losses.are_unknown and error.message.startswith(_LOOK_UPS)
        unknown = re.match(r"There is no function `(.+?)`", error.message)
        is_lost = unknown and (self._losses.are_unknown or unknown[1] in self._losses.columns)
        if not follows or (isinstance(error, Lacking) and not is_lost):
            known = (each for each in (error.place, statement.place) if each)
            self._found(error.message, next(e for e in known if e.source in self._first_lines))

    def _lacking(self, node: Node) -> Iterator[tuple[Place, str]]:
        with self.reading(self._names):
            for call in _steps(node):
                try:
                    self.function_named(call.function, self.workspace)
                except Lacking as error:
                    if call.place and _short(call) not in (*self._losses.columns, *MAKERS):
                        yield _name_in(call.place, _short(call)), error.message


def _name_in(place: Place, name: str) -> Place:
    """A step of a pipeline spans all the steps before it."""
    calls = re.finditer(rf"(?<![\w.]){re.escape(name)}\s*\(", place.source[: place.end])
    start = max([place.start, *(each.start() for each in calls)])
    return Place(place.source, start, place.end)
