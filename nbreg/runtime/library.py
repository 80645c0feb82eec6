"""The one table of functions, for formulas and scripts. The modules of `nbreg.r` fill it.

A function is a Python function whose signature is R's, with `na_rm` for `na.rm`. Its annotations
say how arguments are converted (see `parameters`), and what it returns is converted back.
`*dots: Promise` takes all further arguments, named or not, and a first parameter `context` takes
the `Context`. Beside such dots, names are matched by their exact spelling, as in `FUN` and `_by`.

Positional parameters stand in R's order, so those after one that nbreg lacks are keyword-only.
"""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeAlias, TypeVar

from nbreg.runtime.convert import from_python
from nbreg.runtime.objects import Builtin, class_of
from nbreg.runtime.values import Vector

Run = TypeVar("Run", bound=Callable[..., object])

# How a function treats the rows of a formula's data. One that doesn't say is tried out on them.
#   elementwise: all its arguments are recycled, and it works entry by entry
#   rowwise:     a row's result follows from that row, its settings and what it remembers
#   summary:     it reduces a column to a few numbers, which keep their training values
Rows: TypeAlias = Literal["elementwise", "rowwise", "summary"]

builtin_named = cache(Builtin)  # one object for each name


@dataclass(frozen=True, eq=False)
class Function:
    run: Callable[..., object]
    ignore: frozenset[str] = frozenset()
    invisible: bool = False
    rows: Rows | None = None
    lacks: frozenset[str] = frozenset()
    spelt: frozenset[str] = frozenset()
    first: str = ""


@dataclass
class Library:
    functions: dict[str, Function] = field(default_factory=dict)
    # Used where `functions` has none: nbreg's own functions, and those registered as `pkg::name`.
    fallbacks: dict[str, Function] = field(default_factory=dict)
    methods: dict[str, dict[type | str, Function]] = field(default_factory=dict)
    shortcuts: dict[str, Callable[..., Any]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    coercions: dict[type | str, Callable[[Any], object]] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    # For calls of functions that nbreg lacks, by a pattern of their names.
    stand_ins: dict[str, Function] = field(default_factory=dict)
    defined_twice: list[str] = field(default_factory=list)
    # Modules and packages that have yet to add their functions. A missed name loads the next.
    unloaded: list[str] = field(default_factory=list)

    def function(
        self,
        *names: str,
        ignore: Iterable[str] = (),
        invisible: bool = False,
        rows: Rows | None = None,
        lacks: Iterable[str] = (),
        spelt: Iterable[str] = (),
        first: str = "",
    ) -> Callable[[Run], Run]:
        """`ignore` lists cosmetic arguments, which are passed over; "*" is every unknown one.

        `lacks` lists R's arguments that are refused, where dots or a longer name would take them.
        `spelt` lists R's names that the signature doesn't show, such as `se_type` or `FUN`.
        `first` is a parameter that R evaluates before the others, which shows in random draws.
        """

        def register(run: Run) -> Run:
            entry = Function(
                run, frozenset(ignore), invisible, rows, frozenset(lacks), frozenset(spelt), first
            )
            for name in names:
                if name in self.functions:
                    self.defined_twice.append(name)
                self.functions[name] = entry
                if "::" in name:
                    self.fallbacks[name.rpartition("::")[2]] = entry
            return run

        return register

    def method(
        self,
        name: str,
        *classes: type | str,
        ignore: Iterable[str] = (),
        invisible: bool = False,
        lacks: Iterable[str] = (),
    ) -> Callable[[Run], Run]:
        """What `name` does when its first argument has one of these Python or R classes."""

        def register(run: Run) -> Run:
            known = self.methods.setdefault(name, {})
            self.defined_twice += [f"{name} for {kind}" for kind in classes if kind in known]
            entry = Function(run, frozenset(ignore), invisible, lacks=frozenset(lacks))
            known.update(dict.fromkeys(classes, entry))
            return run

        return register

    def shortcut(self, *names: str) -> Callable[[Run], Run]:
        """A quick way for the plain values that a loop passes, which may be scalars.

        It takes the session and the arguments, evaluated. It gives None to leave the call to the
        function itself, and it must agree with that function.
        """

        def register(run: Run) -> Run:
            self.shortcuts.update(dict.fromkeys(names, run))
            return run

        return register

    def underlying(self, *classes: type | str) -> Callable[[Run], Run]:
        """The R value for a foreign one, on which `$`, `[` and arithmetic fall back.

        A class of a higher layer, which this one can't import, goes by its name.
        """

        def register(run: Run) -> Run:
            self.coercions.update(dict.fromkeys(classes, run))
            return run

        return register

    def refuse(self, *names: str, advice: str) -> None:
        """Functions that nbreg lacks on purpose, with what to do in their place."""
        self.refusals.update(dict.fromkeys(names, advice))

    def stand_in(self, pattern: str) -> Callable[[Run], Run]:
        """What a script's call does where there is no function of its name. It shows no result."""

        def register(run: Run) -> Run:
            self.stand_ins[pattern] = Function(run, invisible=True)
            return run

        return register

    def stand_in_for(self, name: str) -> Function | None:
        return next((row for key, row in self.stand_ins.items() if re.fullmatch(key, name)), None)

    def _load_next(self) -> None:
        package = importlib.import_module(self.unloaded[0])
        for module in pkgutil.walk_packages(
            getattr(package, "__path__", []), f"{self.unloaded[0]}."
        ):
            importlib.import_module(module.name)
        del self.unloaded[0]  # only now, so that an interrupt leaves nothing out

    def loaded(self) -> Library:
        while self.unloaded:
            self._load_next()
        return self

    def builtin(self, name: str) -> Builtin | None:
        """The function of this name as a value, if there is one."""
        while self.unloaded and name not in self.functions and name not in self.aliases:
            self._load_next()
        short = name.rpartition("::")[2]
        if short in self.functions or short in self.methods or short in self.fallbacks:
            return builtin_named(name)
        return builtin_named(self.aliases[short]) if short in self.aliases else None

    def names(self) -> list[str]:
        everything = {*self.loaded().functions, *self.methods, *self.fallbacks, *self.aliases}
        return sorted({name.rpartition("::")[2] for name in everything})

    def default(self, name: str) -> Function | None:
        if name in self.functions:
            return self.functions[name]
        short = (self.builtin(name) or Builtin(name)).short
        found = self.functions.get(name) or self.functions.get(short) or self.fallbacks.get(short)
        return found or (None if short in self.methods else self.stand_in_for(short))

    def method_for(self, name: str, thing: object) -> Function | None:
        known = self.methods.get(name)
        if not known:
            return None
        for kind in class_of(thing) + type(thing).__mro__:
            if kind in known:
                return known[kind]
        return None

    def as_r(self, thing: object) -> Any:
        """A foreign value, such as a test or a table, as the R value that it stands for."""
        if type(thing) is Vector:
            return thing
        for kind in type(thing).__mro__:
            if coerce := self.coercions.get(kind) or self.coercions.get(kind.__name__):
                return from_python(coerce(thing))
        return thing

    def extended(self, other: Library) -> Library:
        """With the other's functions in place of these."""
        generics = self.loaded().methods | other.methods
        return Library(
            functions=self.functions | other.functions,
            fallbacks=self.fallbacks | other.fallbacks,
            methods={name: self.methods.get(name, {}) | generics[name] for name in generics},
            shortcuts={
                name: run for name, run in self.shortcuts.items() if name not in other.functions
            },
            aliases=self.aliases | other.aliases,
            coercions=self.coercions | other.coercions,
            refusals=self.refusals | other.refusals,
            stand_ins=self.stand_ins | other.stand_ins,
        )


# The functions of everyday formulas come first, so that a fit from Python loads no more.
LIBRARY = Library(
    unloaded=[
        "nbreg.r.base.maths",
        "nbreg.r.base.operators",
        "nbreg.r.base.factors",
        "nbreg.r.stats.terms",
        "nbreg.r.base",
        "nbreg.r",
    ]
)
function = LIBRARY.function
method = LIBRARY.method
shortcut = LIBRARY.shortcut
underlying = LIBRARY.underlying
refuse = LIBRARY.refuse
stand_in = LIBRARY.stand_in
