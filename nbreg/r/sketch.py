"""The names inside a value that a cell has yet to compute, for completion.

Only names are wanted, so the cell's calls are made on stand-ins, in a session of their own. A frame
becomes 16 rows under the same names, a new fit is one of a single made-up regressor, and an
expression that names nothing becomes a constant. So no user's function, loop or random draw runs,
and the time doesn't grow with the data.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.parser import Unfinished, parse, parse_script
from nbreg.language.programs import Assign, Block, For, If, Statement
from nbreg.language.syntax import (
    Argument,
    Call,
    Chain,
    Constant,
    Group,
    Index,
    Member,
    Name,
    Node,
    Number,
    Prefix,
    String,
    call,
)
from nbreg.model.fit import Fit
from nbreg.present.summary import Summary
from nbreg.r.base.files import folder_of
from nbreg.r.base.help import argument_names
from nbreg.r.data_sets import search_path
from nbreg.r.session import ScriptSession
from nbreg.r.stats.models.fits import PackageFit, is_glm
from nbreg.r.stats.models.members import listed_names
from nbreg.r.stats.random.stream import Stream
from nbreg.runtime.calls import REJECTIONS
from nbreg.runtime.environment import MISSING
from nbreg.runtime.frames import RFrame
from nbreg.runtime.objects import RList
from nbreg.runtime.session import Impure
from nbreg.runtime.sources import column_names
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import is_text

Item = TypeVar("Item")

_ROWS = 16
_LARGEST_NUMBER = 1_000
_LARGEST_FILE = 200_000  # bytes, to be read whole
_FIRST_LINES = 30  # of a larger text file
_MOST_LINES = 200  # of the cell, above the cursor
_MOST_STEPS = 200  # calls, for one completion
_MOST_COLUMNS = 2_000  # of a frame that goes through a call

_TRUE = Constant("TRUE")
_MADE_UP = ".made.up."  # the start of a stand-in's own names, which are never offered
_PLAIN = f"{_MADE_UP}y ~ {_MADE_UP}x"
# How each function fits the stand-ins.
FITTERS = {
    **{name: f"{name}({_PLAIN})" for name in ("lm", "aov", "lm_robust")},
    **dict.fromkeys(["explore", "plm", "ivreg", "dynlm", "gls"], f"lm({_PLAIN})"),
    **{name: f"{name}({_PLAIN}, {_MADE_UP}data)" for name in ("feols", "fepois", "feglm")},
    "glm": f"glm({_PLAIN}, family = poisson)",
    "iv_robust": f"lm_robust({_PLAIN})",
}
# By name, or by the module that defines them. In the first kind, a named argument is a new column.
_MAKE_COLUMNS = ("base.frames", "cbind", "rbind", "transform", "packages.dplyr.verbs")
_RESHAPE = (
    "aggregate",
    "filter",
    "base.filtering",
    "base.merging",
    "packages.dplyr.rows",
    "packages.janitor",
    "setNames",
)
_READERS = ("readr", "readxl", "haven", "foreign", "fread")
_READ = ("base.read_table", *(f"packages.{name}" for name in _READERS))
_REPORT = (
    "base.summary",
    "packages.broom",
    "packages.car.anova",
    "packages.lmtest",
    "stats.htest",
    "stats.models.accessors",
    "stats.models.anova",
    "stats.models.prediction",
)
_CHOOSE_COLUMNS = ("select", "rename", "relocate")
# These are not called. Their result has the names of their first argument.
_KEEP_NAMES = (
    "head",
    "tail",
    "unique",
    "update",
    "step",
    "stepAIC",
    "panel",
    "pdata.frame",
    "as.data.table",
)
_OPERATORS = frozenset("~+-|:")  # of formulas and of choices of columns


def _column(name: str) -> Vector:
    """Ones and twos, so that it serves as numbers or as two groups."""
    bits = zlib.crc32(name.encode()) & ~0b1111 | 0b0101
    return Vector(1.0 + (bits >> np.arange(_ROWS) & 1))


def _frame(names: Iterable[object]) -> RFrame:
    return RFrame.of(dict.fromkeys(map(str, names), Vector(np.zeros(_ROWS))))


def _filled(frame: RFrame) -> RFrame:
    if len(frame.names) > _MOST_COLUMNS:
        raise NbregError("This frame is too wide to sketch.")
    return RFrame.of({name: _column(name) for name in frame.names}, attributes=frame.attributes)


def _statements(text: str) -> tuple[list[Statement], int]:
    """Those that are finished, and where the next one starts. Faulty lines are passed over."""
    lines = text.splitlines(keepends=True)
    whole = text.count("\n")  # the cursor's line is not
    found: list[Statement] = []
    first = last = max(0, whole - _MOST_LINES)
    while last < whole:
        last += 1
        chunk = "".join(lines[first:last])
        try:
            found += parse_script(chunk)
        except Unfinished:
            # What stands inside a brace that is still open has been done, too.
            if not chunk.partition("#")[0].rstrip().endswith("{"):
                continue
        except NbregError:
            pass
        first = last
    start = sum(map(len, lines[:first]))
    done, semicolon, _ = text[start:].rpartition(";")
    with suppress(NbregError):
        return [*found, *parse_script(done)], start + len(done + semicolon)
    return found, start


def _assignments(node: Node) -> Iterator[Assign]:
    if isinstance(node, Assign):
        yield node
    elif isinstance(node, Block | For | If):
        yield from (each for child in node.children for each in _assignments(child))


def _root(target: Node) -> str:
    """`d` in `d$x` and in `names(d)[1]`."""
    return next(iter(target.names), "")


class _Undrawing(ScriptSession):
    """Without random numbers, `slice_sample` fails and leaves its frame as it is."""

    def state(self, kind: type[Item]) -> Item:
        if kind is Stream:
            raise Impure
        return super().state(kind)


class Sketch:
    """What the variables would hold after the lines above the cursor."""

    def __init__(self, session: ScriptSession, before: str) -> None:
        self._real = session
        self._session = _Undrawing()
        self._steps = 0
        self._known: dict[tuple[str, int], Any] = {}
        statements, self.start = _statements(before)  # where the cursor's statement starts
        meant = (each for each in statements if not each.options or "~" in each.value.text)
        self._done: list[Assign] = []
        for statement in meant:
            with suppress(NbregError):
                self._done += _assignments(session.meaning(statement))

    @property
    def assigned(self) -> list[str]:
        return list(dict.fromkeys(_root(each.target) for each in self._done))

    def columns(self, code: str) -> list[str]:
        """Nothing unless it gives a frame."""
        thing = self._of_code(code)
        return self._names(thing) if isinstance(thing, RFrame) else []

    def parts(self, code: str) -> list[str]:
        """What may follow its `$`."""
        return self._names(self._of_code(code))

    def _names(self, thing: object) -> list[str]:
        if isinstance(thing, Fit | Summary):
            return listed_names(thing)
        with suppress(*REJECTIONS):
            thing = self._session.library.as_r(thing)
        names = thing.names if isinstance(thing, RList | RFrame) else None
        return [name for name in names or () if _MADE_UP not in name]

    def _of_code(self, code: str) -> Any:
        with suppress(*REJECTIONS, RecursionError):
            (statement,) = parse_script(code)
            return self._value(statement.value, len(self._done))
        return None

    def _variable(self, name: str, moment: int) -> Any:
        """After the first `moment` assignments. None if it is unknown."""
        earlier = (at for at in reversed(range(moment)) if _root(self._done[at].target) == name)
        last = next(earlier, -1)
        if (name, last) not in self._known:
            found = self._outside(name) if last < 0 else self._assigned(self._done[last], last)
            self._known[name, last] = found
        return self._known[name, last]

    def _outside(self, name: str) -> Any:
        if columns := column_names(self._real.workspace.notebook.get(name)):
            return _frame(columns)
        held = self._real.variable(name)
        if held is not MISSING:
            return held
        data_set = search_path(self._real).named(name)
        return _frame(data_set.columns()) if data_set else None

    def _assigned(self, assignment: Assign, moment: int) -> Any:
        target, value = assignment.target, assignment.value
        if isinstance(target, Name):
            return self._value(value, moment)
        name = _root(target)
        before = self._variable(name, moment)
        if not isinstance(before, RFrame):
            return before
        with suppress(*REJECTIONS):
            is_renaming = any(isinstance(each, Call) for each in islice(target.walk(), 2))
            stays = value.text == "NULL" or is_renaming
            # A column is added whichever rows get values.
            if isinstance(target, Index) and isinstance(target.owner, Member):
                target = target.owner
            change = Assign(
                self._target(target, moment), self._tamed(value, moment) if stays else _TRUE
            )
            self._session[name] = _filled(before)
            self._run(change)
            return self._session[name]
        return before

    def _target(self, node: Node, moment: int) -> Node:
        match node:
            case Member(owner):
                return replace(node, owner=self._target(owner, moment))
            case Index(owner, slots):
                tamed = tuple(slot and self._tamed(slot, moment) for slot in slots)
                return Index(self._target(owner, moment), tamed, node.double)
            case Name() | Call("names" | "colnames", [Argument(None, Name())]):
                return node
        raise NbregError("This changes no name.")

    def _value(self, node: Node, moment: int) -> Any:
        match node:
            case Name(name):
                return self._variable(name, moment)
            case Group(inner):
                return self._value(inner, moment)
            case Member(owner, name) | Index(owner, [String(name)], True):
                return self._part(self._value(owner, moment), name)
            case Index(owner, slots):
                whole = self._value(owner, moment)
                if not isinstance(whole, RFrame):
                    return None
                columns = slots[-1] and self._tamed(slots[-1], moment)
                with suppress(*REJECTIONS):
                    return self._run(Index(self._bound(whole), (None, columns)))
                return whole
            case Call("with", [_, Argument(None, inner)]):
                return self._value(inner, moment)
            case Call(function, arguments):
                given = [self._argument(each.value, moment) for each in arguments]
                with suppress(*REJECTIONS, OSError):
                    return self._called(node, given, moment)
                # A verb that fails on the stand-ins, as a filter may, has changed few names.
                if self._is_in(function, _KEEP_NAMES + _MAKE_COLUMNS + _RESHAPE):
                    return next(iter(given), None)
        return None

    def _argument(self, node: Node, moment: int) -> Any:
        """Only frames, fits and summaries go into a call as values."""
        thing = self._value(node, moment)
        return thing if isinstance(thing, RFrame | Fit | Summary) else None

    def _part(self, whole: object, name: str) -> Any:
        if isinstance(whole, RList) and name in (whole.names or ()):
            return whole.get(name)
        return None

    def _called(self, node: Call, given: list[Any], moment: int) -> Any:
        name = node.function.rpartition("::")[2]
        first = next(iter(given), None)
        if name in FITTERS:
            return self._fitted(name)
        if name == "summary" and isinstance(first, Fit):  # it computes nothing until it is asked
            return self._run(call(name, self._bound(first, as_it_is=True)))
        if name == "list":
            return RList(given, [each.name or "" for each in node.arguments])
        if name == "c" and all(isinstance(each.value, String) for each in node.arguments):
            return self._run(node)
        if name == "within" and isinstance(first, RFrame):
            made = (each for part in node.arguments[1:] for each in _assignments(part.value))
            return _frame([*first.names, *(_root(each.target) for each in made)])
        if self._is_in(name, _READ):
            return self._read(node)
        if self._is_in(name, _REPORT):
            pairs = zip(node.arguments, given, strict=True)
            arguments = [self._for_report(each, value, moment) for each, value in pairs]
        elif self._is_in(name, _MAKE_COLUMNS + _RESHAPE):
            pairs = zip(node.arguments, given, strict=True)
            arguments = [self._for_verb(name, each, value, moment) for each, value in pairs]
        else:
            raise NbregError("This may be slow, or have an effect.")
        return self._run(Call(node.function, tuple(filter(None, arguments))))

    def _is_in(self, function: str, modules: tuple[str, ...]) -> bool:
        library = self._session.library
        function = function.rpartition("::")[2]
        methods = library.methods.get(function, {}).values()
        row = library.default(function) or next(iter(methods), None)
        home = row.run.__module__.removeprefix("nbreg.r.") if row else ""
        return function in modules or any(f"{home}.".startswith(f"{each}.") for each in modules)

    def _for_verb(self, verb: str, argument: Argument, value: object, moment: int) -> Argument:
        name = argument.name
        if value is not None:
            return Argument(name, self._bound(value))
        if verb == "aggregate" and (name == "FUN" or self._real.function(argument.value.text)):
            return Argument(name, Name("mean"))
        is_new = self._is_in(verb, _MAKE_COLUMNS) and verb not in _CHOOSE_COLUMNS
        is_option = not name or name.startswith(".") or isinstance(argument.value, Constant)
        is_values = not name and isinstance(argument.value, Chain)  # such as 1:1000
        if is_new and (is_values or not is_option):
            return Argument(name, _TRUE)
        return Argument(name, self._tamed(argument.value, moment))

    def _for_report(self, argument: Argument, value: object, moment: int) -> Argument | None:
        """Named options change no name, unless they are words or switches."""
        node = argument.value
        if value is not None:
            return Argument(argument.name, self._bound(value))
        if isinstance(node, String | Constant) and not (argument.name or "").startswith("simul"):
            return argument
        if argument.name not in (None, "x", "y", "formula"):
            return None
        if isinstance(node, Number | Chain) and self._is_tame(node):
            return Argument(argument.name, self._tamed(node, moment))
        return Argument(argument.name, self._bound(_column(node.text)))

    def _is_tame(self, node: Node) -> bool:
        """Whether it is quick and pure on any stand-ins: names, small numbers and formulas."""
        match node:
            case Name() | String() | Constant():
                return True
            case Number(value):
                return abs(value) <= _LARGEST_NUMBER
            case Chain(operators):
                is_known = _OPERATORS.issuperset(operators)
            case Call(function):
                is_known = function in ("c", "cbind", "desc", "names") or self._is_in(
                    function, ("packages.dplyr.selection",)
                )
            case _:
                is_known = isinstance(node, Prefix | Group | Argument)
        return is_known and all(map(self._is_tame, node.children))

    def _tamed(self, node: Node, moment: int) -> Node:
        """It, with a stand-in for each of its variables, or else TRUE."""
        if not self._is_tame(node):
            return _TRUE
        for name in node.names:
            held = self._variable(name, moment)
            if isinstance(held, RFrame):
                self._session[name] = _filled(held)
            elif isinstance(held, Factor) and is_text(held) and len(held) <= _MOST_COLUMNS:
                self._session[name] = held  # it may choose columns
            else:
                self._session[name] = _column(name)
        return node

    def _fitted(self, function: str) -> Any:
        fit = parse(FITTERS[function])
        for name in fit.names:
            if name.startswith(_MADE_UP):
                self._session[name] = _column(name)
        self._session[f"{_MADE_UP}data"] = _filled(_frame([f"{_MADE_UP}y", f"{_MADE_UP}x"]))
        return self._run(fit)

    def _bound(self, thing: object, as_it_is: bool = False) -> Name:
        """A variable that holds its stand-in."""
        if isinstance(thing, RFrame):
            thing = _filled(thing)
        elif isinstance(thing, Fit | Summary) and not as_it_is:
            fit = thing if isinstance(thing, Fit) else Fit(thing.model)
            own = fit.call.function if isinstance(fit, PackageFit) else ""
            thing = self._fitted(own if own in FITTERS else "glm" if is_glm(fit) else "lm")
        name = f"{_MADE_UP}{len(self._session.workspace.variables)}"
        self._session[name] = thing
        return Name(name)

    def _read(self, node: Call) -> Any:
        """A small file on this computer, or the first lines of a text file."""
        source, *options = node.arguments
        is_reader = re.match(r"f?read", node.function.rpartition("::")[2])
        if not (is_reader and isinstance(source.value, String)):
            raise NbregError("This reads no file by its name.")
        path = folder_of(self._real) / Path(source.value.value).expanduser()
        if not path.is_file() or path.suffix.lower() in (".gz", ".bz2", ".xz", ".zip"):
            raise NbregError("This may be slow to read.")
        kept = [each for each in options if self._is_tame(each) and not each.names]
        if path.stat().st_size > _LARGEST_FILE:
            if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
                raise NbregError("This may be slow to read.")
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                lines = file.read(_LARGEST_FILE).splitlines(keepends=True)[:-1][:_FIRST_LINES]
            name = (
                "text" if "text" in argument_names(self._session.library, node.function) else None
            )
            source = Argument(name, String("".join(lines)))
        else:
            source = Argument(source.name, String(str(path)))
        self._session.reaches_files = True
        try:
            return self._run(Call(node.function, (source, *kept)))
        finally:
            self._session.reaches_files = False

    def _run(self, node: Node) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise NbregError("The cell is too long to sketch.")
        return self._session.value_of(node)
