"""What expressions share while they run, and what they may ask for beyond computing."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np

from nbreg.errors import Lacking, NbregError, Place, did_you_mean
from nbreg.language import limits
from nbreg.language.programs import Apply, Assign, Block, For, If, Statement, While
from nbreg.language.syntax import Call, Index, Name, Node
from nbreg.runtime.environment import MISSING, Code, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import Library
from nbreg.runtime.objects import Builtin, Closure
from nbreg.runtime.scalars import boxed

Item = TypeVar("Item")

_FRAMES_PER_CALL = 30  # of Python's stack, for one call in a script
_NOT_ALL_OF_R = (
    " nbreg runs the statistics of an R script, not all of R: do this step in a Python cell."
)


class Jump(BaseException):
    """`return`, `break` or `next`, on its way to the function or loop that it leaves."""

    def __init__(self, word: str, place: Place | None, value: object = None) -> None:
        self.word = word
        self.place = place
        self.value = value

    def misplaced(self) -> NbregError:
        home = "function" if self.word == "return" else "loop"
        return NbregError(f"`{self.word}` works inside a {home} only.", self.place)


class Impure(NbregError):
    def __init__(self) -> None:
        super().__init__(
            "A formula only computes: it can't fit a model, draw random numbers, print, plot or"
            " assign. Do this first, and make the result a column."
        )


class Setting:
    """State whose default serves where there is no script."""


def is_in_place(slot: Node | None) -> bool:
    """As in data.table's `d[, x := 1]`."""
    return isinstance(slot, Call) and slot.function == ":="


def is_shown(node: Node) -> bool | None:
    """Whether its value is printed at the top level. None where only running it can tell."""
    if isinstance(node, Call | Apply | Block | If):
        return None
    if isinstance(node, Index) and any(map(is_in_place, node.slots[1:])):
        return None
    return not isinstance(node, Assign | For | While)


class _Running:
    """Room for R's recursion, and silence from numpy. A class, since every term of a fit enters."""

    def __enter__(self) -> None:
        self._usual = sys.getrecursionlimit()
        sys.setrecursionlimit(max(self._usual, limits.RECURSION * _FRAMES_PER_CALL))
        self._quiet = np.errstate(all="ignore")
        self._quiet.__enter__()

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self._quiet.__exit__(None, None, None)
        sys.setrecursionlimit(self._usual)
        if isinstance(error, Jump):
            raise error.misplaced() from None
        if isinstance(error, RecursionError):
            raise NbregError("This is nested too deep. Compute a part of it first.") from None


class Session(ABC):
    """By itself it has no variables, output or random numbers, so what runs in it is pure.

    A formula's terms run like that. A script's session adds all three.
    """

    is_pure = True  # as for a formula, whose functions may keep training values

    # Only a notebook's own cells may. A visitor to a Voilà page can type into a widget.
    reaches_files = False

    def __init__(self, library: Library) -> None:
        self.library = library
        # A term's functions must see their calls, to remember what they learn.
        self.shortcuts = {} if self.is_pure else library.shortcuts
        self.functions: dict[str, Closure | Builtin | None] = {}  # builtins that nothing hides
        self.visible = True  # whether the last result is to be shown
        self.hides_result = False  # set by a library function, for its own result
        # The calls of closures that are under way. One that a library function made is None.
        self.calls: list[Node | None] = []
        self.attached: list[tuple[str, RFrame]] = []
        self.packages: list[str] = []  # those that `library` has loaded, in order
        self.shared: dict[str, Node] = {}  # the cell's first line, which every model gets

    @abstractmethod
    def compiled(self, node: Node) -> Code: ...

    @abstractmethod
    def apply(
        self,
        function: Closure | Builtin,
        arguments: Sequence[Promise],
        env: Environment,
        dispatch: bool = True,
    ) -> Any: ...

    def evaluate(self, node: Node, env: Environment) -> Any:
        value = boxed(self.compiled(node)(env))
        self.evaluated(node)
        return value

    def evaluated(self, node: Node) -> None:
        """Compiled code leaves `visible` alone where the syntax settles it."""
        shown = is_shown(node)
        if shown is not None:
            self.visible = shown

    def running(self) -> AbstractContextManager[None]:
        """Around any evaluation."""
        return _Running()

    # Names

    def function(self, name: str) -> Closure | Builtin | None:
        """One that no environment has."""
        return self.library.builtin(name)

    def function_named(self, name: str, env: Environment) -> Closure | Builtin:
        found = env.find_function(name)
        if found is not None:
            return found
        name = name.rpartition("::")[2]
        if name in self.library.refusals:
            raise Lacking(f"nbreg has no `{name}`. {self.library.refusals[name]}")
        if not self.is_pure and self.library.stand_in_for(name):
            return Builtin(name)
        owner, _, method = name.rpartition(".")
        is_method = owner and (
            self.variable(owner) is not MISSING or self.bundled(owner) is not None
        )
        if is_method and self.library.builtin(method):
            raise NbregError(f"There is no function `{name}`. In R, write `{method}({owner})`.")
        advice = did_you_mean(name, self.library.names(), closeness=0.8)
        raise Lacking(f"There is no function `{name}`.{advice or _NOT_ALL_OF_R}")

    def in_place_of(self, failed: Call, env: Environment, error: Exception) -> object:
        """What a call gives whose error is not to stop the script. None for all others."""
        return None

    def not_found(self, name: Name, env: Environment) -> NbregError:
        return NbregError(f"There is no variable `{name.name}`.")

    def enclosure(self, function: Closure) -> Environment:
        return function.env

    def variable(self, name: str) -> Any:
        """A global variable, or MISSING."""
        return MISSING

    def frames(self) -> Mapping[str, Any]:
        """The global variables that are tables."""
        return {}

    def bundled(self, name: str) -> Any:
        """The data set of this name, or None."""
        return None

    def shared_frame(self) -> RFrame | None:
        """The data named on the first line of the cell, as they are now."""
        return None

    # Training values

    def remembered(
        self, call: Call | None, env: Environment, what: str, rows: int, learn: Callable[[], Item]
    ) -> Item:
        """See `Context.remember`."""
        return learn()

    # Effects

    @property
    def workspace(self) -> Environment:
        """The global environment."""
        raise Impure

    @property
    def statement(self) -> Statement | None:
        """The one that is running."""
        return None

    def state(self, kind: type[Item]) -> Item:
        """The session's one instance of `kind`, made at first use."""
        if not issubclass(kind, Setting):
            raise Impure
        return kind()

    def cell_state(self, kind: type[Item]) -> Item:
        """As `state`, but made afresh in each cell."""
        return self.state(kind)

    def show(self, thing: object, digits: int | None = None) -> None:
        raise Impure

    def write(self, words: str) -> None:
        raise Impure

    def note(self, sentence: str) -> None:
        """With nowhere to show it, what a script would be told is an error."""
        raise NbregError(sentence)

    def after_statement(self, node: Node, check: Callable[[], None]) -> None:
        """Runs the last check that a node has asked for, once the script's statement is done."""
        return  # with no script, there is nobody to tell

    def progress(self, items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
        return items
