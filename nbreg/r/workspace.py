"""The global environment: this cell's variables, the notebook's, attached frames, bundled data."""

from __future__ import annotations

import inspect
import math
import string
from collections import ChainMap
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nbreg.data import catalogue, dataset
from nbreg.errors import NbregError, did_you_mean
from nbreg.language.syntax import Name, String
from nbreg.runtime.convert import from_python, to_python
from nbreg.runtime.environment import MISSING, Environment
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.sources import column_names, named_frames
from nbreg.runtime.values import Factor, Vector, scalar, text
from nbreg.runtime.vectors import FALSE, NA, TRUE

if TYPE_CHECKING:
    from nbreg.r.session import Session

# As in R, a variable of the same name comes first.
_PREDEFINED = {
    **dict.fromkeys(["T", "True"], TRUE),
    **dict.fromkeys(["F", "False"], FALSE),
    **dict.fromkeys(["NA_real_", "NA_integer_"], Vector(NA.values)),
    "NA_character_": text([None]),
    "pi": scalar(math.pi),
    "letters": text(string.ascii_lowercase),
    "LETTERS": text(string.ascii_uppercase),
    ".Machine": RList.of({"double.eps": np.finfo(float).eps, "integer.max": 2**31 - 1}),
}
_READERS = {".csv": "read_csv", ".dta": "read_stata", ".xlsx": "read_excel", ".xls": "read_excel"}


def _same(one: Any, other: Any) -> bool:
    """Whether two of `to_python`'s results hold the same."""
    if type(one) is not type(other):
        return False
    if isinstance(one, pd.DataFrame | pd.Series):
        return bool(one.equals(other)) and one.attrs == other.attrs
    if isinstance(one, np.ndarray | pd.api.extensions.ExtensionArray):
        return one.shape == other.shape and pd.Series(one.ravel()).equals(pd.Series(other.ravel()))
    if isinstance(one, dict):
        return list(one) == list(other) and _same(list(one.values()), list(other.values()))
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one is other or bool(one == other) or bool(pd.isna(one) and pd.isna(other))


def _detached(value: Any) -> Any:
    """With its own copy of the entries, since the notebook may change its array later."""
    if isinstance(value, Vector):
        value.values = value.values.copy()
    elif isinstance(value, Factor):
        value.codes = value.codes.copy()
    elif isinstance(value, RList):
        value.items = [_detached(item) for item in value.items]
    return value


class Workspace(Environment):
    """`variables` are the cell's own. They reach the notebook only when the cell has succeeded."""

    def __init__(self, session: Session, namespaces: list[dict[str, Any]]) -> None:
        self.parent = None
        self.session = session
        self.variables = {}
        self.unshared = {}
        self.notebook = ChainMap(*namespaces)
        self._read: dict[str, Any] = {}
        self._bundled: dict[str, RFrame] = {}
        # pandas has no matrix and no attributes, so the R value behind each binding is remembered.
        self._exported: dict[str, tuple[Any, Any]] = {}

    def assign(self, name: str, value: object) -> None:
        self.variables[name] = value
        self.session.rebound(name)

    def from_notebook(self, name: str) -> Any:
        """Functions and modules are not seen: a script never calls a Python object."""
        if name not in self._read:
            thing = self.notebook.get(name, MISSING)
            if thing is MISSING or inspect.ismodule(thing) or callable(thing):
                return MISSING
            exported, value = self._exported.get(name, (MISSING, None))
            if exported is not thing or not _same(thing, to_python(value)):
                value = _detached(from_python(thing, name))
            self._read[name] = value
        return self._read[name]

    def bundled(self, name: str) -> RFrame | None:
        if name not in self._bundled and name in catalogue():
            self._bundled[name] = RFrame.from_table(dataset(name), bundled=True)
        return self._bundled.get(name)

    def _further(self, name: str, columns: bool) -> Any:
        session = self.session
        shared = session.shared_frame() if columns else None
        if shared is not None and name in shared:
            return shared.column(name)
        found = self.from_notebook(name)
        if found is not MISSING and (name not in _PREDEFINED or to_python(found) is not found):
            return found
        for _, frame in reversed(session.attached if columns else ()):
            if name in frame:
                return frame.column(name)
        if name in _PREDEFINED:
            return _PREDEFINED[name]
        bundled = self.bundled(name.rpartition("::")[2])
        return MISSING if bundled is None else bundled

    def frames(self) -> dict[str, Any]:
        """Each table of the cell and the notebook once, under its first name."""
        own = {name: each for name, each in self.variables.items() if isinstance(each, RFrame)}
        others = {name: each for name, each in self.notebook.items() if name not in self.variables}
        return named_frames(others) | own

    def visible_names(self) -> list[str]:
        frames = [self.session.shared_frame(), *(frame for _, frame in self.session.attached)]
        columns = [name for frame in frames if frame is not None for name in frame.names]
        notebook = [name for name in map(str, self.notebook) if not name.startswith("_")]
        return [*columns, *self.variables, *notebook]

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
            return NbregError(
                "A script reads no files. In a Python cell, write"
                f" `d = pd.{reader}({String(name.name).text})`; then use `d` here."
            )
        owner, _, column = name.name.partition(".")
        if column and (owner in frames or owner in catalogue()):
            return NbregError(
                f"In R's language a column is written `{owner}${column}`, not with a dot."
            )
        if name.name in self.notebook:
            return NbregError(
                f"`{name.name}` is a Python function or module, which a script can't use."
                " Compute its result in a Python cell."
            )
        advice = did_you_mean(name.name, env.visible_names())
        advice = advice or " Run the cell that makes it, or check its spelling."
        return NbregError(f"There is no variable or data set `{name.name}`.{advice}")

    def commit(self, namespace: dict[str, Any]) -> None:
        converted = {name: to_python(value) for name, value in self.variables.items()}
        namespace.update(converted)
        remembered = self._exported | {
            name: (thing, self.variables[name]) for name, thing in converted.items()
        }
        self._exported = {
            name: (thing, value)
            for name, (thing, value) in remembered.items()
            if namespace.get(name) is thing and thing is not value
        }
        self.discard()

    def discard(self) -> None:
        self.variables.clear()
        self.unshared.clear()
        self._read.clear()
