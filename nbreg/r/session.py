"""Running a script's statements, and what lasts from one cell to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from nbreg.design.formula import is_formula
from nbreg.errors import IN_R, NOTE, Lacking, NbregError
from nbreg.language.parser import parse_script
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Argument, Call, Name, Node
from nbreg.r import data_sets
from nbreg.r.base.printing import Style, printed
from nbreg.r.graphics.lacking import undrawable
from nbreg.r.packages.knitr import Hidden, is_figure
from nbreg.r.transcript import Captured, Output, Transcript
from nbreg.r.workspace import Workspace
from nbreg.runtime import calls
from nbreg.runtime.compiler import Interpreter
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import from_python, to_python
from nbreg.runtime.environment import Environment
from nbreg.runtime.formatting import SCIPEN
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Library
from nbreg.runtime.objects import Builtin, Closure, RList, class_of, display_of
from nbreg.runtime.parameters import signature_of
from nbreg.runtime.scalars import boxed
from nbreg.runtime.values import Factor, Vector

Item = TypeVar("Item")


class _Instances(dict[type, Any]):
    """One of each class, made at first use."""

    def __missing__(self, kind: type) -> Any:
        return self.setdefault(kind, kind())


class ScriptSession(Interpreter):
    """Python's variables are looked up in `namespaces`. `library` adds or replaces functions."""

    is_pure = False

    def __init__(self, *namespaces: dict[str, Any], library: Library | None = None) -> None:
        super().__init__(LIBRARY.loaded() if library is None else LIBRARY.extended(library))
        self._workspace = Workspace(self, list(namespaces))
        self.transcript = Transcript()
        # Wraps a long loop's items and their number, to show how far it has come.
        self.show_progress: Callable[[Iterable[Any], int | None], Iterable[Any]] | None = None
        self._states = _Instances()
        self._cell_states = _Instances()
        self._checks: dict[Node, Callable[[], None]] = {}

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    @property
    def statement(self) -> Statement | None:
        return self.transcript.statement

    def __getitem__(self, name: str) -> Any:
        return self.value_of(Name(name))

    def __setitem__(self, name: str, value: object) -> None:
        self._workspace.assign(name, from_python(value, name))

    def function(self, name: str) -> Closure | Builtin | None:
        return self._workspace.function(name)

    def not_found(self, name: Name, env: Environment) -> NbregError:
        return self._workspace.not_found(name, env)

    def in_place_of(self, failed: Call, env: Environment, error: Exception) -> object:
        return undrawable(failed, env) if isinstance(error, Lacking) else None

    def enclosure(self, function: Closure) -> Environment:
        """A function from an earlier session sees this one's variables."""
        return self._workspace if type(function.env) is Workspace else function.env

    def variable(self, name: str) -> Any:
        return self._workspace.variable(name)

    def frames(self) -> dict[str, Any]:
        return self._workspace.frames()

    def bundled(self, name: str) -> Any:
        return self._workspace.bundled(name)

    def shared_frame(self) -> RFrame | None:
        return self._workspace.shared_frame()

    def state(self, kind: type[Item]) -> Item:
        found: Item = self._states[kind]
        return found

    def cell_state(self, kind: type[Item]) -> Item:
        return cast(Item, self._cell_states[kind])

    def progress(self, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        return items if self.show_progress is None else self.show_progress(items, total)

    def write(self, words: str) -> None:
        if (captured := self.cell_state(Captured).pieces) is not None:
            captured.append(words)
        elif not self.cell_state(Hidden).results:
            self.transcript.write(words)

    def _add(self, thing: object) -> None:
        captured = self.cell_state(Captured).pieces
        if captured is not None and not is_figure(thing):
            captured.append(thing)
        elif not self.cell_state(Hidden).covers(thing):
            self.transcript.add(thing)

    def note(self, sentence: str) -> None:
        self.transcript.note(sentence)

    def after_statement(self, node: Node, check: Callable[[], None]) -> None:
        self._checks[node] = check

    def show(self, thing: object, digits: int | None = None) -> None:
        if isinstance(thing, Vector | Factor | RList | RFrame) and "display" in thing.attributes:
            self._add(display_of(thing))
        elif method := self.library.method_for("print", thing):
            takes_digits = digits and "digits" in signature_of(method).formals.names
            arguments = promised(
                self.workspace, [thing], {"digits": digits} if takes_digits else {}
            )
            context = Context("print", Call("print", ()), self.workspace, arguments)
            result = boxed(calls.run(method, context))
            if isinstance(result, Factor) and result.kind == "text" and len(result) == 1:
                self.write(str(result.labels()[0]).removesuffix("\n") + "\n")
            elif result is not None:
                self._show_plainly(result)
        else:
            self._show_plainly(thing)

    def _show_plainly(self, thing: object) -> None:
        if not class_of(thing):
            self._add(thing)
            return
        for piece in printed(thing, self.state(Style)):
            if isinstance(piece, str):
                self.write(piece + "\n")
            else:
                self.show(piece)

    @contextmanager
    def running(self) -> Iterator[None]:
        outside = IN_R.set(True)
        unnoted = NOTE.set(self.note)
        usual = SCIPEN.set(lambda: self.state(Style).scipen)
        try:
            with super().running():
                yield
        finally:
            IN_R.reset(outside)
            NOTE.reset(unnoted)
            SCIPEN.reset(usual)

    def value_of(self, node: Node) -> Any:
        with self.running():
            return self.evaluate(node, self.workspace)

    def start_cell(self, shared: Iterable[Argument] = ()) -> None:
        self.shared = {argument.name or "data": argument.value for argument in shared}
        self._workspace.start_cell()
        self._cell_states = _Instances()
        self.transcript = Transcript()

    def run(
        self, script: str | Sequence[Statement], shared: Iterable[Argument] = ()
    ) -> list[Output]:
        """What the script shows. `shared` are arguments for each of its models."""
        self._run(script, shared, show_last=True)
        return self.transcript.outputs

    def value(self, script: str | Sequence[Statement], shared: Iterable[Argument] = ()) -> Any:
        """The value of the last statement, as Python has it."""
        return to_python(self._run(script, shared, show_last=False))

    def _run(
        self, script: str | Sequence[Statement], shared: Iterable[Argument], show_last: bool
    ) -> Any:
        self.start_cell(shared)
        statements = parse_script(script) if isinstance(script, str) else script
        result = None
        with self.running():
            self.shared_frame()
            for at, statement in enumerate(statements):
                self.transcript.statement = statement
                self._checks.clear()
                result = self._execute(statement, statements[at + 1 :])
                is_visible = self.visible
                for check in self._checks.values():
                    check()
                if is_visible and (show_last or at + 1 < len(statements)):
                    try:
                        self.show(result)
                    except calls.REJECTIONS as error:
                        calls.raise_at(statement.value, error)
        return result

    def _execute(self, statement: Statement, later: Sequence[Statement]) -> Any:
        try:
            return self.evaluate(self.meaning(statement, later), self.workspace)
        except NbregError as error:
            # In R, `f <- y ~ x` needs no data. They may come in a later cell.
            target = statement.target
            is_plain = is_formula(statement.value) and not statement.options and not self.shared
            if target is None or not is_plain:
                if not isinstance(error, Lacking):
                    error.message += data_sets.hints(self, statement.value.names)
                raise
            self.transcript.note(f"`{target.text}` is a formula, not yet a fit. {error.message}")
            return self.evaluate(Assign(target, statement.value), self.workspace)

    def meaning(self, statement: Statement, later: Sequence[Statement] = ()) -> Node:
        """A bare formula stands for its `lm`, unless a later line takes it as a formula."""
        node = statement.value
        if statement.options and not is_formula(node):
            raise NbregError(
                "Options can follow a bare formula only. Put this one inside the call's brackets.",
                statement.options[0].place,
            )
        if is_formula(node) and (statement.options or not self._used_as_formula(statement, later)):
            node = Call("lm", (Argument(None, node), *statement.options), place=node.place)
        if statement.target is None:
            return node
        return Assign(statement.target, node, place=statement.place)

    def _used_as_formula(self, statement: Statement, later: Sequence[Statement]) -> bool:
        calls = (node for each in later for node in each.value.walk() if isinstance(node, Call))
        for call in calls:
            if call.arguments and any(
                argument.value == statement.target
                and (argument.name in ("formula", "fml") or argument is call.arguments[0])
                for argument in call.arguments
            ):
                function = self.library.default(call.function)
                if function and signature_of(function).formals.names[:1] in (
                    ("formula",),
                    ("fml",),
                ):
                    return True
        return False

    @contextmanager
    def reading(self, notebook: Mapping[str, Any]) -> Iterator[None]:
        """Scripts run inside see `notebook`, and leave no variable behind."""
        usual = self._workspace.notebook
        self._workspace.notebook = notebook
        try:
            yield
        finally:
            self._workspace.discard()
            self._workspace.notebook = usual
            self.start_cell()

    @contextmanager
    def transaction(self, notebook: Mapping[str, Any], target: dict[str, Any]) -> Iterator[None]:
        """As `reading`, but if no script fails, their variables last and `target` gets copies."""
        attached = self.attached
        with self.reading(notebook):
            try:
                yield
                self._workspace.commit(target)
            except BaseException:
                self.attached = attached
                raise
