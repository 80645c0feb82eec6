"""R's rules for matching arguments to parameters: exact names, starts of names, then positions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

from nbreg.errors import Lacking, NbregError, Place, did_you_mean, listing

EXTRA = "..."
LEFT_OUT = ""  # the name of an argument that only holds a place
IGNORED = ""


class Given(Protocol):
    @property
    def name(self) -> str | None: ...

    @property
    def place(self) -> Place | None: ...


@cache
def r_spelling(parameter: str) -> str:
    """`na.rm` for Python's `na_rm`, `.by` for `_by`, and `from` for `from_`."""
    return parameter.rstrip("_").replace("_", ".")


def _folded(name: str) -> str:
    return name.replace("_", ".").strip(".").lower()


def keywords_for(shortcut: Callable[..., object], names: list[str | None]) -> list[str] | None:
    """Each argument's parameter. Empty if they stand in order, and None if they don't fit."""
    parameters = list(inspect.signature(shortcut).parameters.values())[1:]
    if parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
        return None if any(names) else []
    known = {r_spelling(each.name): each.name for each in parameters}
    positional = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
    free = iter([name for name in positional if r_spelling(name) not in names])
    chosen = [known.get(name, "") if name else next(free, "") for name in names]
    required = {each.name for each in parameters if each.default is each.empty}
    if "" in chosen or len(set(chosen)) < len(chosen) or not required <= set(chosen):
        return None
    return [] if chosen == positional[: len(chosen)] else chosen


@dataclass(frozen=True)
class Formals:
    """A function's parameters. The first `positional` of them also take unnamed arguments.

    The names of a Python function match R's loosely (`na_rm` is `na.rm`, `fun` is `FUN`); those of
    a function written in R are `literal`. One that `has_dots` takes R's exact spelling alone, since
    any other name belongs to its dots. `ignored` may hold "*", for every unknown name.
    """

    names: tuple[str, ...]
    positional: int
    required: tuple[str, ...] = ()
    nameless: int = 0  # this many come first, and are matched by position only
    unnamed_extras: bool = False
    named_extras: bool = False
    ignored: frozenset[str] = frozenset()
    lacking: frozenset[str] = frozenset()
    spelt: frozenset[str] = frozenset()
    literal: bool = False
    has_dots: bool = False
    takes_looks: bool = False
    _matched: dict[tuple[str | None, ...], list[str]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, parameters: Iterable[inspect.Parameter]) -> Formals:
        everything = list(parameters)
        kinds = [parameter.kind for parameter in everything]
        plain = [p for p in everything if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        nameless = kinds.count(inspect.Parameter.POSITIONAL_ONLY)
        return cls(
            names=tuple(parameter.name for parameter in plain),
            positional=nameless + kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD),
            required=tuple(p.name for p in plain if p.default is p.empty),
            nameless=nameless,
            unnamed_extras=inspect.Parameter.VAR_POSITIONAL in kinds,
            named_extras=inspect.Parameter.VAR_KEYWORD in kinds,
        )

    def spelling(self, parameter: str) -> str:
        """Its name in R."""
        if self.literal:
            return parameter
        own = (name for name in self.spelt if _folded(name) == _folded(parameter))
        return next(own, r_spelling(parameter))

    def match(self, function: str, arguments: Sequence[Given]) -> list[str]:
        """For each argument, its parameter, or EXTRA, or IGNORED."""
        pattern = tuple([argument.name for argument in arguments])
        if pattern not in self._matched:
            self._matched[pattern] = self._match(function, arguments)
        return self._matched[pattern]

    def _match(self, function: str, arguments: Sequence[Given]) -> list[str]:
        by_name: dict[int, str] = {}
        for at, argument in enumerate(arguments):
            if argument.name:
                name = self._parameter_for(function, argument, arguments)
                if name in self.names and name in by_name.values():
                    raise NbregError(f"`{argument.name}` is given twice. Keep one.", argument.place)
                by_name[at] = name
        free = (name for name in self.names[: self.positional] if name not in by_name.values())
        slots = [
            by_name[at] if at in by_name else next(free, EXTRA) for at in range(len(arguments))
        ]
        for argument, slot in zip(arguments, slots, strict=True):
            if argument.name is None and slot == EXTRA and not self.unnamed_extras:
                raise NbregError(
                    f"`{function}` doesn't take this many unnamed arguments."
                    " Name or remove this one.",
                    argument.place,
                )
            if argument.name == LEFT_OUT and slot == EXTRA:
                raise NbregError(f"`{function}` has a comma too many. Remove it, or fill the gap.")
        pairs = zip(arguments, slots, strict=True)
        slots = [IGNORED if argument.name == LEFT_OUT else slot for argument, slot in pairs]
        for name in self.required:
            if name not in slots:
                raise NbregError(f"`{function}` needs its argument `{self.spelling(name)}`.")
        return slots

    def _parameter_for(self, function: str, argument: Given, arguments: Sequence[Given]) -> str:
        spell = str if self.literal or self.has_dots else _folded
        written = self.spelling if self.has_dots else spell
        word = spell(argument.name or "")
        known = {written(name): name for name in self.names[self.nameless :]}
        if word in known:
            return known[word]
        if word in map(spell, self.ignored):
            return IGNORED
        if word in map(spell, self.lacking):
            raise self._unknown(function, argument)
        if self.takes_looks and word == "sub":  # a subtitle, and never short for `subset`
            return EXTRA
        taken = {spell(other.name) for other in arguments if other.name}
        partial = [name for name in map(written, self._abbreviable()) if name not in taken]
        partial = [name for name in partial if word and name.startswith(word)]
        if len(partial) == 1:
            return known[partial[0]]
        if self.takes_looks and any(spell(name).startswith(word) for name in self.lacking):
            raise self._unknown(function, argument)
        if self.named_extras:
            return EXTRA
        if "*" in self.ignored:
            return IGNORED
        raise self._unknown(function, argument)

    def _abbreviable(self) -> Sequence[str]:
        """In R, the parameters before `...`. Beside `**options` there are none, but in a plot."""
        if self.literal:
            return self.names[: self.positional]
        if self.has_dots or (self.unnamed_extras and not self.named_extras):
            return self.names[self.nameless : self.positional]
        return () if self.named_extras and not self.takes_looks else self.names[self.nameless :]

    def _unknown(self, function: str, argument: Given) -> NbregError:
        names = [self.spelling(name) for name in self.names[self.nameless :]]
        takes = listing((f"`{name}`" for name in names), most=14) or "none by name"
        owner = "" if self.literal else "nbreg's "
        return Lacking(
            f"{owner}`{function}` has no argument `{argument.name}`."
            f"{did_you_mean(argument.name or '', names, 0.75)} It takes {takes}.",
            argument.place,
        )
