"""The table of everything that a script can call. Every module of this package adds its rows.

A row is a Python function whose signature is R's, with `na_rm` for `na.rm`. Its annotations say how
arguments are converted (see `parameters`), and what it returns is converted back. `*dots: Promise`
takes all further arguments, named or not, and a first parameter `context` takes the `Context`.
"""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, TypeVar

from nbreg.errors import NbregError
from nbreg.runtime.context import Context
from nbreg.runtime.convert import from_python
from nbreg.runtime.environment import Promise
from nbreg.runtime.matching import EXTRA, IGNORED, Formals, r_spelling
from nbreg.runtime.objects import class_of
from nbreg.runtime.parameters import Converter, converter
from nbreg.runtime.values import Vector

Run = TypeVar("Run", bound=Callable[..., object])


@dataclass(frozen=True)
class _Signature:
    formals: Formals
    converters: dict[str, Converter]  # by parameter, with "*" and "**" for the extras
    defaults: dict[str, Any]  # of the positional parameters, in order
    takes_context: bool
    keeps_order: bool  # `*dots: Promise`


@dataclass(eq=False)
class Function:
    run: Callable[..., object]
    ignore: frozenset[str] = frozenset()
    invisible: bool = False

    @cached_property
    def signature(self) -> _Signature:
        hints = typing.get_type_hints(self.run, include_extras=True)
        everything = inspect.signature(self.run).parameters
        parameters = [each for each in everything.values() if each.name != "context"]
        stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
        annotations = {
            stars.get(each.kind, each.name): hints.get(each.name, object)  # type: ignore[call-overload]
            for each in parameters
        }
        formals = Formals.of(parameters, self.ignore)
        keeps_order = annotations.get("*") is Promise and "**" not in annotations
        return _Signature(
            formals=replace(formals, named_extras=True) if keeps_order else formals,
            converters={name: converter(annotation) for name, annotation in annotations.items()},
            defaults={
                name: everything[name].default for name in formals.names[: formals.positional]
            },
            takes_context="context" in everything,
            keeps_order=keeps_order,
        )

    def call(self, context: Context, arguments: Sequence[Promise]) -> Any:
        signature = self.signature
        positional = signature.defaults.copy()
        keywords: dict[str, Any] = {}
        extras = []
        slots = signature.formals.match(context.name, arguments)
        for slot, given in zip(slots, arguments, strict=True):
            if slot == IGNORED:
                continue
            if slot != EXTRA:
                target = positional if slot in positional else keywords
                target[slot] = _converted(signature.converters[slot], given, r_spelling(slot))
            elif given.name is None or signature.keeps_order:
                extras.append(_converted(signature.converters["*"], given, "..."))
            elif given.name in keywords:
                raise NbregError(f"`{given.name}` is given twice. Keep one.", given.place)
            else:
                keywords[given.name] = _converted(signature.converters["**"], given, given.name)
        leading = (context,) if signature.takes_context else ()
        return from_python(self.run(*leading, *positional.values(), *extras, **keywords))


def _converted(convert: Converter, given: Promise, name: str) -> Any:
    try:
        return convert(given, name)
    except NbregError as error:
        error.place = error.place or given.place
        raise


@dataclass
class Library:
    functions: dict[str, Function] = field(default_factory=dict)
    # Used where `functions` has no row: nbreg's own functions, and those of formulas.
    fallbacks: dict[str, Function] = field(default_factory=dict)
    methods: dict[str, dict[type | str, Function]] = field(default_factory=dict)
    coercions: dict[type | str, Callable[[Any], object]] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    defined_twice: list[str] = field(default_factory=list)

    def function(
        self, *names: str, ignore: Iterable[str] = (), invisible: bool = False
    ) -> Callable[[Run], Run]:
        """`ignore` lists cosmetic arguments, which are passed over; "*" is every unknown one."""

        def register(run: Run) -> Run:
            row = Function(run, frozenset(ignore), invisible)
            for name in names:
                if name in self.functions:
                    self.defined_twice.append(name)
                self.functions[name] = row
                if "::" in name:
                    self.fallbacks[name.rpartition("::")[2]] = row
            return run

        return register

    def method(
        self, name: str, *classes: type | str, ignore: Iterable[str] = (), invisible: bool = False
    ) -> Callable[[Run], Run]:
        """What `name` does when its first argument has one of these Python or R classes."""

        def register(run: Run) -> Run:
            known = self.methods.setdefault(name, {})
            self.defined_twice += [f"{name} for {kind}" for kind in classes if kind in known]
            known.update(dict.fromkeys(classes, Function(run, frozenset(ignore), invisible)))
            return run

        return register

    def underlying(self, *classes: type | str) -> Callable[[Run], Run]:
        """The R value beneath a foreign one, on which `$`, `[` and arithmetic fall back.

        A class of a higher layer, which this one can't import, goes by its name.
        """

        def register(run: Run) -> Run:
            self.coercions.update(dict.fromkeys(classes, run))
            return run

        return register

    def refuse(self, *names: str, advice: str) -> None:
        """Functions that nbreg lacks on purpose, with what to do in their place."""
        self.refusals.update(dict.fromkeys(names, advice))

    def __contains__(self, name: str) -> bool:
        name = name.rpartition("::")[2]
        return name in self.functions or name in self.methods or name in self.fallbacks

    def names(self) -> list[str]:
        everything = {*self.functions, *self.methods, *self.fallbacks}
        return sorted({name.rpartition("::")[2] for name in everything})

    def default(self, name: str) -> Function | None:
        short = name.rpartition("::")[2]
        return self.functions.get(name) or self.functions.get(short) or self.fallbacks.get(short)

    def method_for(self, name: str, thing: object) -> Function | None:
        known = self.methods.get(name)
        if not known:
            return None
        for kind in (*class_of(thing), *type(thing).__mro__):
            if kind in known:
                return known[kind]
        return None

    def as_r(self, thing: object) -> Any:
        if type(thing) is Vector:
            return thing
        for kind in type(thing).__mro__:
            if reveal := self.coercions.get(kind) or self.coercions.get(kind.__name__):
                return from_python(reveal(thing))
        return thing

    def extended(self, other: Library) -> Library:
        """With the other's rows in place of these."""
        generics = self.methods | other.methods
        return Library(
            functions=self.functions | other.functions,
            fallbacks=self.fallbacks | other.fallbacks,
            methods={name: self.methods.get(name, {}) | generics[name] for name in generics},
            coercions=self.coercions | other.coercions,
            refusals=self.refusals | other.refusals,
        )


LIBRARY = Library()
function = LIBRARY.function
method = LIBRARY.method
underlying = LIBRARY.underlying
refuse = LIBRARY.refuse


@cache
def standard_library() -> Library:
    package = importlib.import_module("nbreg.r")
    for module in pkgutil.walk_packages(package.__path__, "nbreg.r."):
        importlib.import_module(module.name)
    return LIBRARY
