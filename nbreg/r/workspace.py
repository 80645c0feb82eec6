"""The global environment. It owns what scripts assign, and the notebook gets copies.

A name is looked up in this cell's variables, the columns of the cell's data, earlier cells' and
Python's variables, attached frames, and the bundled data sets.
"""

from __future__ import annotations

import builtins
import inspect
import operator
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from nbreg.data import catalogue
from nbreg.data.files import BINARY_READERS
from nbreg.errors import NbregError, did_you_mean
from nbreg.language.syntax import Name, Node, String
from nbreg.r import data_sets
from nbreg.r.copies import detached, is_unchanged
from nbreg.runtime.convert import as_frame, from_python, to_python
from nbreg.runtime.environment import MISSING, PREDEFINED, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import Builtin, Closure
from nbreg.runtime.scalars import boxed, unboxed
from nbreg.runtime.session import Session
from nbreg.runtime.sources import column_names, named_frames
from nbreg.runtime.values import Vector

_HISTORY = ("In", "Out")  # of IPython
_READERS = {".csv": "read.csv", **BINARY_READERS}


@dataclass(frozen=True)
class Owned:
    """A variable from an earlier cell. It lasts while the notebook has `in_python` by its name."""

    value: Any
    in_python: Any
    is_copied: bool  # otherwise Python has kept a module or a builtin of that name
    replaced: Any = MISSING  # what Python had made under this name
    hides_column_of: Node | None = None  # the data of the cell that assigned it


def stays_in_python(name: str, notebook: Mapping[str, Any]) -> bool:
    """After `np <- n * p` or `range <- 4`, Python still has numpy and its `range`."""
    return inspect.ismodule(notebook[name]) if name in notebook else hasattr(builtins, name)


class Workspace(Environment):
    """`variables` are the running cell's. They join the others only when it has succeeded."""

    def __init__(self, session: Session, namespaces: list[dict[str, Any]]) -> None:
        super().__init__(None, session=session)
        self.notebook: Mapping[str, Any] = ChainMap(*namespaces)
        self._owned: dict[str, Owned] = {}
        # What this cell has looked up outside its own variables.
        self._read: dict[str, Any] = {}
        self._unboxed: dict[str, tuple[Vector, Any]] = {}  # those, as a loop wants them
        self._removed: dict[str, Any] = {}  # by `rm`, with what Python is to have instead
        self._shared: tuple[list[Any], RFrame | None] | None = None

    def start_cell(self) -> None:
        self._shared = None

    def _own(self, name: str) -> Owned | None:
        """None once Python has bound the name to something else, or deleted it."""
        owned = self._owned.get(name)
        is_current = owned and self.notebook.get(name, MISSING) is owned.in_python
        return owned if is_current and name not in self._removed else None

    def names(self) -> Iterable[str]:
        """Of the variables that scripts have made."""
        return {*filter(self._own, self._owned), *self.variables}

    def hides_column(self, name: str) -> bool:
        """What a cell assigned over a column of its data stands in later cells on those data."""
        owned = self._own(name)
        data = None if owned is None else owned.hides_column_of
        return name in self.variables or (
            data is not None and data == self.session.shared.get("data")
        )

    def remove(self, name: str, spares_python: bool) -> None:
        """With `spares_python`, what a script has replaced or changed goes back to Python's own."""
        is_own = name in self.names()
        instead = self._made_by_python(name)
        if not stays_in_python(name, self.notebook) and not (spares_python and is_own):
            instead = MISSING
        self._removed[name] = instead
        self.variables.pop(name, None)
        self._read.pop(name, None)

    def _made_by_python(self, name: str) -> Any:
        owned = self._own(name)
        return self._in_python(name) if owned is None else owned.replaced

    def _in_python(self, name: str) -> Any:
        return self._removed[name] if name in self._removed else self.notebook.get(name, MISSING)

    def variable(self, name: str) -> Any:
        return self.find(name) if name in self.variables else self._earlier(name)

    def _earlier(self, name: str) -> Any:
        if name not in self._read:
            self._read[name] = self._from_earlier(name)
        return self._read[name]

    def _from_earlier(self, name: str) -> Any:
        """A variable is read from the notebook only if Python has made or changed it."""
        thing = self._in_python(name)
        owned = self._own(name)
        if owned and (not owned.is_copied or is_unchanged(thing, owned.value)):
            return owned.value
        return detached(from_python(thing, name)) if self._is_usable(name) else MISSING

    def function(self, name: str) -> Closure | Builtin | None:
        """One of an earlier cell, unless this cell has replaced it, or else the library's."""
        owned = self._own(name)
        found = owned.value if owned else self._in_python(name)
        if isinstance(found, Closure | Builtin):
            return self.session.library.builtin(name) if name in self.variables else found
        return self.session.functions.setdefault(name, self.session.library.builtin(name))

    def shared_frame(self) -> RFrame | None:
        """The data of the cell's first line, again whenever the cell has changed what it names."""
        node = self.session.shared.get("data")
        if node is None:
            return None
        if isinstance(node, String):
            node = Name(node.value, place=node.place)
        bound = [self.variables.get(name) for name in node.names]
        if self._shared is None or any(map(operator.is_not, bound, self._shared[0])):
            self._shared = (bound, None)  # their own expression doesn't see their columns
            table = self.session.evaluate(node, self)
            self._shared = (bound, None if table is None else as_frame(table))
        return self._shared[1]

    def bundled(self, name: str) -> Any:
        return data_sets.visible(self.session, name)

    def supplied(self, name: str, columns: bool) -> Any:
        shared = self.shared_frame() if columns and self.session.shared else None
        if shared is not None and name in shared and not self.hides_column(name):
            return shared.column(name)
        found = self._earlier(name)
        if type(found) is Vector:
            known = self._unboxed.get(name)
            if known is None or known[0] is not found:
                known = self._unboxed[name] = (found, unboxed(found))
            return known[1]
        if found is not MISSING and (name not in PREDEFINED or to_python(found) is not found):
            return found
        for _, frame in reversed(self.session.attached if columns else ()):
            if name in frame:
                return frame.column(name)
        bundled = self.bundled(name)
        return MISSING if bundled is None else bundled

    def frames(self) -> dict[str, Any]:
        """Each table of the scripts and the notebook once, under its first name."""
        hidden = {name: each.value for name, each in self._owned.items() if not each.is_copied}
        own = {name: hidden[name] for name in filter(self._own, hidden)} | self.variables
        notebook = {**self.notebook, **self._removed}
        others = {name: each for name, each in notebook.items() if name not in own}
        tables = {name: each for name, each in own.items() if isinstance(each, RFrame)}
        return named_frames(others) | tables

    def visible_names(self) -> list[str]:
        frames = [self.shared_frame(), *(frame for _, frame in self.session.attached)]
        columns = [name for frame in frames if frame is not None for name in frame.names]
        notebook = [name for name in map(str, self.notebook) if not name.startswith("_")]
        kept = [name for name in notebook if name not in _HISTORY and self._is_usable(name)]
        return [*columns, *self.names(), *kept]

    def _is_usable(self, name: str) -> bool:
        """A script never calls a Python object."""
        thing = self._in_python(name)
        return not (thing is MISSING or inspect.ismodule(thing) or callable(thing))

    def not_found(self, name: Name, env: Environment) -> NbregError:
        frames = self.frames()
        for key, table in frames.items():
            if name.name in (
                table.names if isinstance(table, RFrame) else column_names(table) or ()
            ):
                return NbregError(
                    f"There is no variable `{name.name}`."
                    f" For the column, write `{key}${name.text}`."
                )
        if reader := _READERS.get(PurePosixPath(name.name).suffix.lower()):
            return NbregError(f"To read that file, write `{reader}({String(name.name).text})`.")
        owner, _, column = name.name.partition(".")
        if column and (owner in frames or owner in catalogue()):
            return NbregError(
                f"In R's language a column is written `{owner}${column}`, not with a dot."
            )
        if self._in_python(name.name) is not MISSING:
            return NbregError(
                f"`{name.name}` is a Python function or module, which a script can't use."
                " Compute its result in a Python cell."
            )
        if name.name == "...":
            return NbregError("`...` is no value in R. Put a value in its place, or `NA` for none.")
        advice = did_you_mean(name.name, env.visible_names())
        packages = data_sets.search_path(self.session)
        if missing_set := packages.remedy(name.name, advice):
            return missing_set
        advice = advice or f" Run the cell that makes it, or check its spelling.{packages.guess()}"
        return NbregError(f"There is no variable or data set `{name.name}`.{advice}")

    def _kept(self, name: str, namespace: dict[str, Any]) -> Owned:
        value = boxed(self.variables[name])
        is_copied = not stays_in_python(name, namespace)
        thing = to_python(value) if is_copied else namespace.get(name, MISSING)
        shared = self._shared[1] if self._shared else None
        data = self.session.shared["data"] if shared is not None and name in shared else None
        return Owned(value, thing, is_copied, self._made_by_python(name), data)

    def commit(self, namespace: dict[str, Any]) -> None:
        """Keep the cell's variables, and give the notebook its copies."""
        fresh = {name: self._kept(name, namespace) for name in self.variables}
        for name, instead in self._removed.items():
            self._owned.pop(name, None)
            namespace.pop(name, None)
            if instead is not MISSING:
                namespace[name] = instead
        namespace.update({name: each.in_python for name, each in fresh.items() if each.is_copied})
        self._owned = {
            name: each
            for name, each in (self._owned | fresh).items()
            if namespace.get(name, MISSING) is each.in_python
        }
        self.discard()

    def discard(self) -> None:
        self.variables.clear()
        self.unshared.clear()
        self._read.clear()
        self._unboxed.clear()
        self._removed.clear()
        self.session.functions.clear()
