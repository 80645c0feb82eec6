"""Running a script's statements, and what lasts from one cell to the next."""

from __future__ import annotations

import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from nbreg.design.formula import is_formula
from nbreg.errors import IN_R, NbregError
from nbreg.language import limits
from nbreg.language.parser import parse_script
from nbreg.language.programs import Assign, Statement
from nbreg.language.syntax import Argument, Call, Name, Node, String
from nbreg.r.base.printing import Style, printed
from nbreg.r.transcript import Output, Transcript
from nbreg.r.workspace import Workspace
from nbreg.runtime.calling import Jump
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_frame, from_python, to_python
from nbreg.runtime.environment import MISSING
from nbreg.runtime.frames import RFrame
from nbreg.runtime.interpreter import Interpreter
from nbreg.runtime.library import Library, standard_library
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import Factor, Vector

Item = TypeVar("Item")

_FRAMES_PER_CALL = 30  # of Python's stack, for one call in a script


class Session:
    """Variables are looked up in `namespaces`, in order. `library` adds or replaces functions."""

    def __init__(self, *namespaces: dict[str, Any], library: Library | None = None) -> None:
        standard = standard_library()
        self.library: Library = standard if library is None else standard.extended(library)
        self.workspace = Workspace(self, list(namespaces))
        self.interpreter = Interpreter(self)
        self.transcript = Transcript()
        self.attached: list[tuple[str, RFrame]] = []
        self.packages: list[str] = []
        self.shared: dict[str, Node] = {}
        # Wraps a long loop's items and their number, to show how far it has come.
        self.show_progress: Callable[[Iterable[Any], int | None], Iterable[Any]] | None = None
        self._shared_frame: Any = MISSING
        self._states: dict[type, Any] = {}
        self._cell_states: dict[type, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self.evaluate(Name(name))

    def __setitem__(self, name: str, value: object) -> None:
        self.workspace.assign(name, from_python(value, name))

    @property
    def assigned(self) -> Iterable[str]:
        """The names that this cell has bound."""
        return self.workspace.variables.keys()

    def variable(self, name: str) -> Any:
        """A variable of the cell or the notebook, or MISSING."""
        workspace = self.workspace
        return (
            workspace.find(name) if name in workspace.variables else workspace.from_notebook(name)
        )

    def frames(self) -> dict[str, Any]:
        return self.workspace.frames()

    def bundled(self, name: str) -> RFrame | None:
        return self.workspace.bundled(name)

    def shared_frame(self) -> RFrame | None:
        """The data named on the first line of the cell, as they are now."""
        if self._shared_frame is MISSING:
            self._shared_frame = None  # their own expression doesn't see their columns
            node = self.shared.get("data")
            if isinstance(node, String):
                node = Name(node.value, place=node.place)
            table = None if node is None else self.interpreter.evaluate(node, self.workspace)
            self._shared_frame = None if table is None else as_frame(table)
        frame: RFrame | None = self._shared_frame
        return frame

    def rebound(self, name: str) -> None:
        node = self.shared.get("data")
        if node is not None and (name in node.names or node == String(name)):
            self._shared_frame = MISSING

    def state(self, kind: type[Item]) -> Item:
        return _instance(self._states, kind)

    def cell_state(self, kind: type[Item]) -> Item:
        return _instance(self._cell_states, kind)

    def progress(self, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        return iter(items if self.show_progress is None else self.show_progress(items, total))

    def show(self, thing: object, digits: int | None = None) -> None:
        if isinstance(thing, Vector | Factor | RList | RFrame) and "display" in thing.attributes:
            self.transcript.add(thing.attributes["display"])
        elif row := self.library.method_for("print", thing):
            context = Context("print", Call("print", ()), self.workspace)
            options = (
                {"digits": digits} if digits and "digits" in row.signature.formals.names else {}
            )
            result = row.call(context, promised(self.workspace, [thing], options))
            if isinstance(result, Factor) and result.kind == "text" and len(result) == 1:
                self.transcript.write(str(result.labels()[0]).removesuffix("\n") + "\n")
            elif result is not None:
                self._show_plainly(result)
        else:
            self._show_plainly(thing)

    def _show_plainly(self, thing: object) -> None:
        if not class_of(thing):
            self.transcript.add(thing)
            return
        for piece in printed(thing, self.state(Style)):
            if isinstance(piece, str):
                self.transcript.write(piece + "\n")
            else:
                self.show(piece)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around any use of the interpreter."""
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual, limits.RECURSION * _FRAMES_PER_CALL))
        outside = IN_R.set(True)
        try:
            with np.errstate(all="ignore"):
                yield
        except Jump as jump:
            raise NbregError(jump.misplaced, jump.place) from None
        except RecursionError:
            raise NbregError("This is nested too deep. Compute a part of it first.") from None
        finally:
            IN_R.reset(outside)
            sys.setrecursionlimit(usual)

    def evaluate(self, node: Node) -> Any:
        with self.running():
            return self.interpreter.evaluate(node, self.workspace)

    def start_cell(self, shared: Iterable[Argument] = ()) -> None:
        self.shared = {argument.name or "data": argument.value for argument in shared}
        self._shared_frame = MISSING
        self._cell_states = {}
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
                result = self._execute(statement, statements[at + 1 :])
                if self.interpreter.visible and (show_last or at + 1 < len(statements)):
                    self.interpreter.guarded(statement.value, partial(self.show, result))
        return result

    def _execute(self, statement: Statement, later: Sequence[Statement]) -> Any:
        try:
            return self.interpreter.evaluate(self.meaning(statement, later), self.workspace)
        except NbregError as error:
            # In R, `f <- y ~ x` needs no data. They may come in a later cell.
            target = statement.target
            is_plain = is_formula(statement.value) and not statement.options and not self.shared
            if target is None or not is_plain:
                raise
            self.transcript.note(f"`{target.text}` is a formula, not yet a fit. {error.message}")
            return self.interpreter.evaluate(Assign(target, statement.value), self.workspace)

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
                row = self.library.default(call.function)
                if row and row.signature.formals.names[:1] in (("formula",), ("fml",)):
                    return True
        return False

    @contextmanager
    def transaction(self, notebook: Mapping[str, Any], target: dict[str, Any]) -> Iterator[None]:
        """Scripts run inside see `notebook`. Only if none fails are their variables bound."""
        workspace = self.workspace
        # Each call looks its function up here, and a ChainMap inside another is slow to search.
        maps: list[Any] = notebook.maps if isinstance(notebook, ChainMap) else [notebook]
        workspace.notebook = ChainMap(*maps)
        attached = self.attached
        self.start_cell()
        try:
            yield
            workspace.commit(target)
        except BaseException:
            self.attached = attached
            raise
        finally:
            workspace.discard()
            workspace.notebook = ChainMap(target)
            self.start_cell()

    def commit(self, namespace: dict[str, Any] | None = None) -> None:
        """Bind the cell's variables, as pandas and numpy objects, in the first namespace."""
        first: Any = self.workspace.notebook.maps[0]
        self.workspace.commit(first if namespace is None else namespace)


def _instance(instances: dict[type, Any], kind: type[Item]) -> Item:
    if kind not in instances:
        instances[kind] = kind()
    instance: Item = instances[kind]
    return instance
