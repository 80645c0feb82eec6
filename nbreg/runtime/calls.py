"""Tables of the functions that a formula may call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from nbreg.language.syntax import Argument, Call
from nbreg.runtime.matching import EXTRA, Formals

Implementation = TypeVar("Implementation", bound=Callable[..., object])


@dataclass(frozen=True)
class Function:
    """A Python function that expressions may call, with `na_rm` standing for R's `na.rm`.

    A first parameter named `site` receives the `CallSite`. Those in `quoted` receive syntax,
    unevaluated; "*" there stands for `*args`, and "**" for every parameter.
    """

    run: Callable[..., object]
    quoted: frozenset[str]
    values_only: bool

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.run).parameters.values())

    @cached_property
    def takes_site(self) -> bool:
        return any(parameter.name == "site" for parameter in self._signature)

    @cached_property
    def formals(self) -> Formals:
        return Formals.of(parameter for parameter in self._signature if parameter.name != "site")

    def match(self, call: Call) -> tuple[list[Argument], dict[str, Argument]]:
        """The arguments for `*args`, and the others by parameter name."""
        rest: list[Argument] = []
        named: dict[str, Argument] = {}
        slots = self.formals.match(call.function, call.arguments)
        for slot, argument in zip(slots, call.arguments, strict=True):
            if slot != EXTRA:
                named[slot] = argument
            elif argument.name is None:
                rest.append(argument)
            else:
                named[argument.name] = argument
        return rest, named


class Functions(dict[str, Function]):
    """Names to functions. Only what is entered here can ever be called from an expression."""

    def add(
        self, *names: str, quoted: Iterable[str] = (), values_only: bool = True
    ) -> Callable[[Implementation], Implementation]:
        def register(run: Implementation) -> Implementation:
            self.update(dict.fromkeys(names, Function(run, frozenset(quoted), values_only)))
            return run

        return register
