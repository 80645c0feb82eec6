"""A live cell's own session, which notes what each statement reads and writes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar, cast

from nbreg.errors import NbregError
from nbreg.language.programs import Statement
from nbreg.language.syntax import Argument, Node
from nbreg.r.base.files import folder_of
from nbreg.r.session import ScriptSession
from nbreg.r.stats.random.stream import Stream
from nbreg.r.workspace import Owned, Workspace
from nbreg.runtime import calls
from nbreg.runtime.context import Context
from nbreg.runtime.convert import from_python, to_python
from nbreg.runtime.environment import MISSING, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Function, Library
from nbreg.runtime.objects import Builtin, Closure, RFormula
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words, is_text
from nbreg.teach.live.script import words_in
from nbreg.teach.live.snapshots import Move, Snapshot

Item = TypeVar("Item")

# What a statement can depend on, beside variables (by name) and states (by class).
NAMES = ("names",)
FRAMES = ("frames",)
_WIDGETS = ("experiment", "simulate", "explore", "by_hand", "live")


@dataclass
class Accesses:
    """Of one statement. What it has written itself, it doesn't depend on."""

    read: set[object] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    states: dict[type, Snapshot] = field(default_factory=dict)  # as it found them


class _Variables(dict[str, Any]):
    def __init__(self) -> None:
        self.accesses = Accesses()

    def _note(self, name: object) -> None:
        if name not in self.accesses.written:
            self.accesses.read.add(name)

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self.accesses.written:  # `_note`, without a call in each turn of a loop
            self.accesses.read.add(name)
        return dict.get(self, name, default)

    def __getitem__(self, name: str) -> Any:
        self._note(name)
        return super().__getitem__(name)

    def __contains__(self, name: object) -> bool:
        self._note(name)
        return super().__contains__(name)

    def __iter__(self) -> Iterator[str]:
        self._note(NAMES)
        return super().__iter__()

    def __setitem__(self, name: str, value: object) -> None:
        self.accesses.written.add(name)
        dict.__setitem__(self, name, value)


class LiveWorkspace(Workspace):
    """It sees the notebook while the cell first runs, and from then on its own copy of a part."""

    variables: _Variables

    def __init__(self, session: LiveSession, origin: Workspace) -> None:
        super().__init__(session, [])
        self.variables = _Variables()
        self.notebook = origin.notebook
        self._owned = dict(origin._owned)
        self._data: Node | None = None
        self.inward: Callable[[Any], Any] = Move(origin, self)

    def _from_earlier(self, name: str) -> Any:
        return self.inward(super()._from_earlier(name))

    def function(self, name: str) -> Closure | Builtin | None:
        return cast(Closure | Builtin | None, self.inward(super().function(name)))

    def shared_frame(self) -> RFrame | None:
        data = self.session.shared.get("data")
        if data is not self._data:  # a control may choose it
            self._data = data
            self.start_cell()
        return super().shared_frame()

    def frames(self) -> dict[str, Any]:
        accesses = self.variables.accesses
        self.variables.accesses = Accesses()  # it looks at every variable, but uses only these
        try:
            frames = super().frames()
        finally:
            self.variables.accesses = accesses
        accesses.read |= {FRAMES, *frames.keys() - accesses.written}
        return frames

    def remove(self, name: str, spares_python: bool) -> None:
        self.variables.accesses.written.add(name)
        super().remove(name, spares_python)

    def held(self, name: str) -> tuple[Any, ...]:
        """The variable's value, and what `rm` has left in its place, if it has removed it."""
        removal = (self._removed[name],) if name in self._removed else ()
        return (dict.get(self.variables, name, MISSING), *removal)

    def put(self, name: str, held: tuple[Any, ...]) -> None:
        value, *removal = held
        if removal:
            self._removed[name] = removal[0]
            self._read.pop(name, None)
        if value is MISSING:
            dict.pop(self.variables, name, None)
        else:
            dict.__setitem__(self.variables, name, value)

    def hand_over(self, origin: Workspace, outward: Move) -> None:
        origin.variables.update(outward(dict(self.variables)))
        origin._removed.update(self._removed)

    def leave_notebook(self, words: set[str]) -> None:
        """Keep what the cell has read, and what it may read at other positions."""
        self._removed.clear()
        dict.clear(self.variables)
        for name, table in self.frames().items():
            if not words.isdisjoint(from_python(table).names):
                self._earlier(name)
        waiting = set(words)
        seen: set[str] = set()
        while waiting:
            seen.add(name := waiting.pop())
            value = self._earlier(name)
            if isinstance(value, Closure | RFormula):
                waiting |= words_in(value.node.walk()) - seen
        kept = {name: value for name, value in self._read.items() if value is not MISSING}
        self._owned = {name: self._as_owned(name, value) for name, value in kept.items()}
        self.notebook = kept
        self.inward = lambda thing: thing

    def _as_owned(self, name: str, value: object) -> Owned:
        before = self._own(name)
        return Owned(
            value, value, False, hides_column_of=before.hides_column_of if before else None
        )


class _Files(dict[tuple[object, ...], Any]):
    """What each reader has given, so that a line which goes on to use a control reads once."""


def _setting(value: object) -> object:
    return repr(to_python(value)) if isinstance(value, Value) else id(value)


def _reading_once(reader: Function) -> Function:
    def run(context: Context, *dots: Promise) -> object:
        if not dots:
            return calls.run(reader, context)
        variables = (context.env.find(name) for each in dots for name in each.node.names)
        evaluated = (each.value for each in dots if each.is_evaluated)
        key = (context.node.text, *map(_setting, [dots[0].value, *variables, *evaluated]))
        files = context.state(_Files)
        session = context.session
        if isinstance(session, LiveSession) and is_text(dots[0].value):
            name = as_words(dots[0].value).flat[0] or ""
            session.opened.add(os.path.normpath(folder_of(session) / os.path.expanduser(name)))
        if key not in files:
            files[key] = calls.run(reader, context)
        return files[key]

    return replace(reader, run=run, ignore=frozenset())


def _widget(context: Context, *dots: Promise) -> None:
    raise NbregError(f"`{context.name}` makes a widget of its own. Give it a cell with no control.")


@cache
def _library() -> Library:
    known = LIBRARY.loaded().functions
    readers = [name for name in known if name.rpartition("::")[2].startswith(("read", "fread"))]
    functions = {name: _reading_once(known[name]) for name in readers}
    return Library(functions | dict.fromkeys(_WIDGETS, Function(_widget)))


@dataclass
class Surroundings:
    """What a session has beside its variables and states."""

    attached: list[tuple[str, RFrame]] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    shared: dict[str, Node] = field(default_factory=dict)


def _tracked(name: str) -> Any:
    def get(session: LiveSession) -> Any:
        return getattr(session.state(Surroundings), name)

    def put(session: LiveSession, value: object) -> None:
        setattr(session.state(Surroundings), name, value)

    return property(get, put)


class LiveSession(ScriptSession):
    """It starts as a copy of `origin`, which nothing here changes until `hand_over`."""

    attached = _tracked("attached")
    packages = _tracked("packages")
    shared = _tracked("shared")
    workspace: LiveWorkspace

    def __init__(self, origin: ScriptSession) -> None:
        self.accesses = Accesses()
        self.opened: set[str] = set()  # the files that readers were given
        self.states: dict[type, Any] = {}
        self.first: dict[type, Snapshot] = {}  # each state before any statement
        self._lasting: set[type] = set()  # those that outlast the cell
        self._origin: ScriptSession | None = origin
        self._later: Sequence[Statement] = ()
        super().__init__(library=_library())
        self._workspace = LiveWorkspace(self, origin.workspace)
        self.reaches_files = origin.reaches_files
        self.attached = list(origin.attached)
        self.packages = list(origin.packages)
        self.first[Surroundings] = Snapshot.of(self.states[Surroundings])
        for kind, state in origin._states.items():
            self.states[kind] = self.workspace.inward(state)
            self._lasting.add(kind)
        self.stream = origin.state(Stream).copy()

    def watch(self) -> Accesses:
        """Begin a statement."""
        self.accesses = self.workspace.variables.accesses = Accesses()
        self.workspace.unshared.clear()  # earlier statements' values are kept, so none may change
        return self.accesses

    def start_cell(self, shared: Iterable[Argument] = ()) -> None:
        """The statements run one by one, as parts of the same cell."""

    def share(self, arguments: Iterable[Argument]) -> None:
        self.shared = {argument.name or "data": argument.value for argument in arguments}

    def execute(self, statement: Statement, later: Sequence[Statement]) -> None:
        self._later = later
        self.run([statement])

    def meaning(self, statement: Statement, later: Sequence[Statement] = ()) -> Node:
        return super().meaning(statement, self._later)

    def cell_state(self, kind: type[Item]) -> Item:
        if kind not in self.states:
            self.states[kind] = kind()
        state = self.states[kind]
        if kind not in self.accesses.states:
            self.accesses.states[kind] = Snapshot.of(state)
            self.first.setdefault(kind, self.accesses.states[kind])
        return cast(Item, state)

    def state(self, kind: type[Item]) -> Item:
        if kind is Stream:
            if Stream not in self.accesses.read:
                self.accesses.read.add(Stream)
                self.stream = self.stream.copy()  # the one that was found is kept for next time
            return cast(Item, self.stream)
        self._lasting.add(kind)
        return self.cell_state(kind)

    def hand_over(self, words: Iterable[str]) -> None:
        """Leave the notebook as if the cell had run there, and let go of it."""
        origin = self._origin
        assert origin is not None
        outward = Move(self.workspace, origin.workspace)
        self.workspace.hand_over(origin.workspace, outward)
        origin.attached = list(self.attached)
        origin.packages = list(self.packages)
        for kind in self._lasting - {Surroundings, _Files, Stream}:
            origin._states[kind] = outward(self.states[kind])
        origin._states[Stream] = self.stream.copy()
        self.workspace.leave_notebook(set(words))
        self._origin = None
