"""A live script at any position of its controls. Only what depends on a change runs again."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbreg import writing
from nbreg.errors import NbregError
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Call
from nbreg.r.session import ScriptSession
from nbreg.r.stats.random.stream import Stream
from nbreg.r.transcript import Output, Transcript
from nbreg.runtime.frames import RFrame
from nbreg.teach.live.controls import Control
from nbreg.teach.live.script import LiveScript
from nbreg.teach.live.session import FRAMES, NAMES, Accesses, LiveSession
from nbreg.teach.live.sites import Site, settled
from nbreg.teach.live.snapshots import Snapshot

Tracker = Callable[[Iterable[Any], int | None], Iterable[Any]]

_SERIALS = itertools.count(1)
_TELLING_DRAWS = 4  # two streams whose next uniforms agree are the same


@dataclass(frozen=True, eq=False)
class Step:
    """One run of one statement. `found` has the version of each thing that it read."""

    settings: tuple[Any, ...]  # the values of its own controls
    found: Mapping[object, object]
    variables: Mapping[str, tuple[Any, ...]]
    states: Mapping[type, Snapshot]
    stream: Stream | None
    outputs: Sequence[Output]
    only_writes: bool  # a file
    serial: int = field(default_factory=lambda: next(_SERIALS))


@dataclass(frozen=True, eq=False)
class Run:
    steps: Sequence[Step]
    variables: Mapping[str, Any]

    @property
    def outputs(self) -> list[Output]:
        return [output for step in self.steps for output in step.outputs]


class Replay:
    """The first run declares the controls. It is the only one that writes files."""

    def __init__(
        self, script: LiveScript, origin: ScriptSession, values: Mapping[str, Any] | None = None
    ) -> None:
        self.script = script
        self.controls: dict[str, Control] = {}
        self._session = LiveSession(origin)
        self._session.show_progress = origin.show_progress
        self._first_stream = self._session.stream
        # With no seed there is no answer of R's to match. So each line has its own draws, and
        # they stay as they are when an earlier line comes to draw more.
        self._unseeded: dict[tuple[int, bool], Stream] = {}
        self._writers: dict[object, int] = {}  # the serial of the step that last wrote each thing
        self._controlled: set[object] = set()  # variables and files that a control bears on
        # `<<-` can change a function's own variables, which no step keeps.
        self._can_reuse = not any(isinstance(n, Assign) and n.outer for n in script.nodes())
        self.opening = self._open(origin, values or {})

    def _open(self, origin: ScriptSession, values: Mapping[str, Any]) -> Run:
        steps: list[Step] = []
        try:
            run = self._run(values, None, steps)
        except BaseException:
            shown = [output for step in steps for output in step.outputs]
            origin.transcript.outputs += [*shown, *self._session.transcript.outputs]
            raise
        self._session.hand_over(self.script.words)
        return run

    def run(self, values: Mapping[str, Any], last: Run, tracker: Tracker | None = None) -> Run:
        """Its plots hold until the next run, which may add other things to them."""
        self._session.show_progress = tracker
        return self._run(values, last, [])

    def _run(self, values: Mapping[str, Any], last: Run | None, steps: list[Step]) -> Run:
        session = self._session
        self._rewind()
        with session.running():
            for at in range(len(self.script.statements)):
                session.transcript = Transcript()
                sites = [site for site in self.script.sites if site.at == at]
                if last is None:
                    self.controls |= {each.name: each.declared(session.workspace) for each in sites}
                chosen = {site: self._value(site.name, values) for site in sites}
                if not session.stream.seeded:
                    session.stream = self._own_stream(at)
                before = last.steps[at] if last else None
                if before and self._holds(before, chosen):
                    step = before
                else:
                    step = self._step(at, chosen, is_first=last is None)
                self._apply(step)
                steps.append(step)
        return Run(steps, dict(session.workspace.variables))

    def _value(self, name: str, values: Mapping[str, Any]) -> Any:
        control = self.controls[name]
        return control.checked(values[name]) if name in values else control.value

    def _own_stream(self, at: int) -> Stream:
        key = at, self._session.stream.rounds
        if key not in self._unseeded:
            self._unseeded[key] = self._session.stream.copy()
            self._unseeded[key].seed(None)
        return self._unseeded[key]

    def _rewind(self) -> None:
        session = self._session
        session.workspace.discard()
        session.stream = self._first_stream
        for snapshot in session.first.values():
            snapshot.restore()
        self._writers = {}

    def _version(self, key: object, stream: Stream) -> object:
        variables = dict.items(self._session.workspace.variables)
        if key is Stream:
            return stream.rounds, stream.peek(_TELLING_DRAWS).tobytes()
        if key is NAMES:
            return [name for name, _ in variables]
        if key is FRAMES:
            return [name for name, value in variables if isinstance(value, RFrame)]
        return self._writers.get(key)

    def _holds(self, step: Step, chosen: Mapping[Site, Any]) -> bool:
        if step.only_writes:
            return True
        if not self._can_reuse or step.settings != tuple(chosen.values()):
            return False
        stream = self._session.stream
        return all(self._version(key, stream) == found for key, found in step.found.items())

    def _statement(self, at: int, chosen: Mapping[Site, Any]) -> Statement:
        statement = self.script.statements[at]
        nodes = {
            site: self.controls[site.name].node(value, as_term=site.formula is not None)
            for site, value in chosen.items()
        }
        return settled(statement, nodes) if nodes else statement

    def _step(self, at: int, chosen: Mapping[Site, Any], is_first: bool) -> Step:
        session = self._session
        statement = self._statement(at, chosen)
        stream = session.stream
        lists = {key: self._version(key, stream) for key in (NAMES, FRAMES)}
        accesses = session.watch()
        session.opened.clear()
        with writing.watched(withhold=not is_first) as written:
            if at == 0:
                session.share(statement.options)
            else:
                session.execute(statement, self.script.statements[at + 1 :])
        session.watch()
        outputs = session.transcript.outputs
        keys = (*accesses.read, *accesses.states)
        changed = [kind for kind, before in accesses.states.items() if not before.is_current]
        states = {kind: Snapshot.of(session.states[kind]) for kind in changed}
        if is_first:
            self._follow_files(statement, bool(chosen), accesses, written)
        is_call = isinstance(statement.value, Call)
        only_writes = is_first and is_call and bool(written) and not (outputs or accesses.written)
        return Step(
            settings=tuple(chosen.values()),
            found={key: lists[key] if key in lists else self._version(key, stream) for key in keys},
            variables={name: session.workspace.held(name) for name in accesses.written},
            # It never runs again, so it must not bring back the plots as they then were.
            states={k: each.outermost() for k, each in states.items()} if only_writes else states,
            stream=session.stream if Stream in accesses.read else None,
            outputs=outputs,
            only_writes=only_writes,
        )

    def _follow_files(
        self, statement: Statement, has_control: bool, accesses: Accesses, written: list[Path]
    ) -> None:
        """A file keeps what the cell first wrote, so no control's effect may pass through one."""
        if has_control or not self._controlled.isdisjoint(accesses.read):
            self._controlled |= {*accesses.written, *map(os.path.normpath, written)}
        for path in self._controlled.intersection(self._session.opened):
            raise NbregError(
                f"This reads {os.path.basename(str(path))}, which the cell writes from a control's"
                " value. A file is written only once, so use the variable that was written.",
                statement.value.place,
            )

    def _apply(self, step: Step) -> None:
        session = self._session
        for name, held in step.variables.items():
            session.workspace.put(name, held)
        for snapshot in step.states.values():
            snapshot.restore()
        session.stream = step.stream or session.stream
        self._writers.update(dict.fromkeys([*step.variables, *step.states], step.serial))
