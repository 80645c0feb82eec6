"""Tables of callable functions, and R's rules for matching arguments to parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from nbreg.errors import NbregError, listing
from nbreg.language.syntax import Argument, Call

Implementation = TypeVar("Implementation", bound=Callable[..., object])


def _python_spelling(name: str) -> str:
    return name.replace(".", "_").rstrip("_").lower()


@dataclass(frozen=True)
class Function:
    """A Python function that expressions may call, with `na_rm` standing for R's `na.rm`.

    A first parameter named `site` receives the `CallSite`. Those in `quoted` receive syntax, unevaluated;
    "*" there stands for `*args`, and "**" for every parameter.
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
    def parameters(self) -> list[inspect.Parameter]:
        variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        return [p for p in self._signature if p.name != "site" and p.kind not in variadic]

    def _has(self, kind: Any) -> bool:
        return any(parameter.kind == kind for parameter in self._signature)

    def _parameter_for(self, call: Call, argument: Argument) -> str:
        """An exact name, else the start of exactly one."""
        given = _python_spelling(argument.name or "")
        known = {_python_spelling(parameter.name): parameter.name for parameter in self.parameters}
        if given in known:
            return known[given]
        if self._has(inspect.Parameter.VAR_KEYWORD) and argument.name != "site":
            return argument.name or ""
        partial = [name for name in known if given and name.startswith(given)]
        if len(partial) == 1:
            return known[partial[0]]
        takes = (
            listing((f"`{name.replace('_', '.')}`" for name in known), most=12) or "none by name"
        )
        message = f"nbreg's `{call.function}` has no argument `{argument.name}`. It takes {takes}."
        raise NbregError(message, argument.place)

    def match(self, call: Call) -> tuple[list[Argument], dict[str, Argument]]:
        """The arguments for `*args`, and the others by parameter name."""
        named: dict[str, Argument] = {}
        for argument in call.arguments:
            if argument.name is not None:
                name = self._parameter_for(call, argument)
                if name in named:
                    raise NbregError(f"`{argument.name}` is given twice. Keep one.", argument.place)
                named[name] = argument
        unnamed = [argument for argument in call.arguments if argument.name is None]
        free = [
            p.name
            for p in self.parameters
            if p.kind == p.POSITIONAL_OR_KEYWORD and p.name not in named
        ]
        named.update(zip(free, unnamed, strict=False))
        rest = unnamed[len(free) :]
        if rest and not self._has(inspect.Parameter.VAR_POSITIONAL):
            message = f"`{call.function}` doesn't take this many unnamed arguments. Name or remove this one."
            raise NbregError(message, rest[0].place)
        for parameter in self.parameters:
            if parameter.default is parameter.empty and parameter.name not in named:
                raise NbregError(
                    f"`{call.function}` needs its argument `{_python_spelling(parameter.name).replace('_', '.')}`."
                )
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
