"""A parameter's annotation says how its argument is checked and converted."""

from __future__ import annotations

import functools
import inspect
import math
import operator
import types
import typing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.syntax import Node
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import MULTIWAY, as_atomic, as_frame, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import Function
from nbreg.runtime.matching import EXTRA, IGNORED, Formals
from nbreg.runtime.objects import Builtin, Entries, RList, class_of, described
from nbreg.runtime.scalars import SCALARS
from nbreg.runtime.session import Session
from nbreg.runtime.values import Factor, Value, Vector, one_flag, one_word
from nbreg.runtime.vectors import as_groups, as_words, is_text, stripped, with_nan_level

# Takes the argument and the parameter's name in R.
Converter: TypeAlias = Callable[[Promise, str], Any]

# An `int` drops its fraction, as most of R's counts do. These are for where R does otherwise.
Rounded: TypeAlias = Annotated[int, "to the nearest"]
Whole: TypeAlias = Annotated[int, "a fraction is refused"]
# For the `**options` of a plot, which take only what abbreviates none of its parameters.
Looks: TypeAlias = Annotated[Promise, "looks"]
# For a parameter that is a matter of looks. An odd argument leaves it at its default, with a note.
Item = TypeVar("Item")
Cosmetic: TypeAlias = Annotated[Item, "cosmetic"]
# R reads text as a number or a truth value there, as in `lwd = "2"` and `axes = "F"`.
_FROM_TEXT = {bool: "as.logical", **dict.fromkeys([int, float, np.ndarray], "as.numeric")}


def data_of(given: Promise) -> Any:
    """The value where a frame is meant. A table such as `Titanic` stands for its cells."""
    session = given.env.session
    thing = session.library.as_r(given.table)
    if class_of(thing) != (MULTIWAY, "table"):
        return thing
    return session.apply(Builtin("as.data.frame"), [given.renamed(None)], given.env)


def _as_r(given: Promise) -> Any:
    return given.env.session.library.as_r(given.value)


def _atomic(given: Promise, name: str) -> Value:
    value = given.value
    return value if type(value) is Vector else as_atomic(_as_r(given))


def _entries(given: Promise, name: str) -> Value:
    if isinstance(given.value, RFrame):
        raise NbregError("A vector is needed here, and this is a data frame. Take one with `$`.")
    return _atomic(given, name)


def _factor(given: Promise, name: str) -> Factor:
    value = _atomic(given, name)
    return with_nan_level(as_groups(value), value)


def _vector(given: Promise, name: str) -> Vector:
    value = _atomic(given, name)
    return value if isinstance(value, Vector) else Vector(numbers(value))


def _number(given: Promise, name: str) -> float:
    number = given.forced()
    if type(number) in SCALARS and number == number:
        return float(number)
    value = _as_r(given)
    if not isinstance(value, Vector) or value.size != 1 or math.isnan(value.values.item()):
        raise NbregError(f"`{name}` must be a single number.")
    return float(value.values.item())


def _whole(given: Promise, name: str, rounding: Callable[[float], int] = int) -> int:
    number = _number(given, name)
    if abs(number) >= 2**53:
        raise NbregError(f"`{name}` is too large.")
    return rounding(number)


def _without_fraction(given: Promise, name: str) -> int:
    number = _number(given, name)
    if number % 1:
        raise NbregError(f"`{name}` must be a whole number. Wrap it in `floor()` or `round()`.")
    return _whole(given, name)


def _choice(choices: tuple[Any, ...]) -> Converter:
    def choose(given: Promise, name: str) -> Any:
        word = one_word(given.value, name)
        starting = [choice for choice in choices if word and choice.startswith(word)]
        if word not in choices and len(starting) != 1:
            listed = ", ".join(f'"{choice}"' for choice in choices)
            raise NbregError(f'`{name}` can\'t be "{word}" in nbreg. Choose one of {listed}.')
        return word if word in choices else starting[0]

    return choose


def _instance(classes: tuple[type, ...]) -> Converter:
    def check(given: Promise, name: str) -> Any:
        candidate = given.value if isinstance(given.value, classes) else _as_r(given)
        if isinstance(candidate, classes):
            return candidate
        # A column of the same name doesn't hide the fit in `update(m, ...)`.
        if isinstance(behind := given.behind_column, classes):
            return behind
        wanted = " or ".join(kind.__name__ for kind in classes)
        raise NbregError(f"`{name}` must be a {wanted}, and this is {described(given.value)}.")

    return check


def _optional(convert: Converter) -> Converter:
    return lambda given, name: None if given.forced() is None else convert(given, name)


def _as_is(given: Promise, name: str) -> Any:
    return given.value


_CONVERTERS: dict[Any, Converter] = {
    object: _as_is,
    Any: _as_is,
    inspect.Parameter.empty: _as_is,
    **dict.fromkeys([Promise, Looks], lambda given, name: given),
    Node: lambda given, name: given.node,
    int: _whole,
    Rounded: functools.partial(_whole, rounding=round),
    Whole: _without_fraction,
    float: _number,
    bool: lambda given, name: one_flag(_atomic(given, name), name),
    str: lambda given, name: one_word(given.value, name),
    list[str]: lambda given, name: as_words(stripped(_entries(given, name))).tolist(),
    np.ndarray: lambda given, name: numbers(_atomic(given, name)),
    Value: _atomic,
    Vector: _vector,
    Entries: _entries,
    Factor: _factor,
    RFrame: lambda given, name: as_frame(data_of(given)),
    RList: lambda given, name: as_list(_as_r(given)),
    Callback: lambda given, name: Callback.of(given),
}


def converter(annotation: Any) -> Converter:
    if annotation in _CONVERTERS:
        return _CONVERTERS[annotation]
    origin = typing.get_origin(annotation)
    members = typing.get_args(annotation)
    if origin is Literal:
        return _choice(members)
    if origin not in (typing.Union, types.UnionType):
        return _instance((origin or annotation,))
    others = tuple(member for member in members if member is not type(None))
    if len(others) == len(members):
        return _instance(others)
    required: Any = functools.reduce(operator.or_, others)
    # A quoted argument is passed on unevaluated, even if it says NULL.
    return converter(required) if required in (Node, Promise) else _optional(converter(required))


@contextmanager
def as_looks(script: Context | Session, name: str) -> Iterator[None]:
    """Around the reading of an argument. If that fails, the drawing goes on without it."""
    try:
        yield
    except ValueError as error:
        reason = error.message if isinstance(error, NbregError) else "Check its type and length."
        script.note(f"This is drawn without `{name}`. {reason}")


def from_text(given: Promise, kind: Any) -> Promise:
    reader = next(
        (_FROM_TEXT[each] for each in (kind, *typing.get_args(kind)) if each in _FROM_TEXT), None
    )
    if reader is None or not is_text(given.value):
        return given
    value = given.env.session.apply(Builtin(reader), [given.renamed(None)], given.env)
    return Promise(given.name, given.node, given.env, value)


def _converter_or_default(annotation: Any, default: object) -> Converter:
    if typing.get_args(annotation)[1:] != ("cosmetic",):
        return converter(annotation)
    kind = typing.get_args(annotation)[0]

    def convert(given: Promise, name: str) -> Any:
        with as_looks(given.env.session, name):
            return converter(kind)(from_text(given, kind), name)
        return default

    return convert


def _noting_spelling(convert: Converter) -> Converter:
    """For `conf_level` or `Mu`, which R drops or rejects. A formula from Python may write them."""

    def noted(given: Promise, name: str) -> Any:
        session = given.env.session
        if given.place is not None and not session.is_pure:
            session.note(
                f"R gives no meaning to `{given.name}` here. nbreg reads it as `{name}`, which is"
                " R's spelling."
            )
        return convert(given, name)

    return noted


class Binding(NamedTuple):
    """How one argument of a call reaches the Python function."""

    argument: int
    place: int | str | None  # among the positional ones, a keyword, or None for `*args`
    convert: Converter
    name: str  # for messages


@dataclass(frozen=True)
class Signature:
    formals: Formals
    converters: dict[str, Converter]  # by parameter, with "*" and "**" for the extras
    defaults: list[Any]  # of the positional parameters
    takes_context: bool
    keeps_order: bool  # `*dots: Promise`
    first: str
    _bound: dict[tuple[str | None, ...], list[Binding]] = field(default_factory=dict)

    def bindings(self, function: str, arguments: Sequence[Promise]) -> list[Binding]:
        """They follow from the arguments' names alone, so a loop works them out once."""
        pattern = tuple([argument.name for argument in arguments])
        if pattern not in self._bound:
            self._bound[pattern] = self._bind(function, arguments)
        return self._bound[pattern]

    def _bind(self, function: str, arguments: Sequence[Promise]) -> list[Binding]:
        positional = self.formals.names[: self.formals.positional]
        slots = self.formals.match(function, arguments)
        bindings: list[Binding] = []
        for at, (slot, given) in enumerate(zip(slots, arguments, strict=True)):
            if slot == IGNORED:
                continue
            if slot != EXTRA:
                place = positional.index(slot) if slot in positional else slot
                name = self.formals.spelling(slot)
                convert = self.converters[slot]
                if given.name and not f"{name}.".startswith(given.name):
                    convert = _noting_spelling(convert)
                bindings.append(Binding(at, place, convert, name))
            elif given.name is None or self.keeps_order:
                bindings.append(Binding(at, None, self.converters["*"], "..."))
            elif any(given.name == other.place for other in bindings):
                raise NbregError(f"`{given.name}` is given twice. Keep one.", given.place)
            else:
                bindings.append(Binding(at, given.name, self.converters["**"], given.name))
        if EXTRA not in slots:  # they are evaluated in the function's order, not the call's
            order = [self.first, *self.formals.names]
            bindings.sort(key=lambda binding: order.index(slots[binding.argument]))
        return bindings


@functools.cache
def signature_of(function: Function) -> Signature:
    hints = typing.get_type_hints(function.run, include_extras=True)
    everything = inspect.signature(function.run).parameters
    parameters = [each for each in everything.values() if each.name != "context"]
    stars: dict[object, str] = {
        inspect.Parameter.VAR_POSITIONAL: "*",
        inspect.Parameter.VAR_KEYWORD: "**",
    }
    annotations = {
        stars.get(each.kind, each.name): hints.get(each.name, object) for each in parameters
    }
    formals = replace(
        Formals.of(parameters),
        ignored=function.ignore,
        lacking=function.lacks,
        spelt=function.spelt,
        takes_looks=annotations.get("**") == Looks,
    )
    keeps_order = annotations.get("*") is Promise and "**" not in annotations
    return Signature(
        formals=replace(formals, named_extras=True, has_dots=True) if keeps_order else formals,
        converters={
            name: _converter_or_default(annotation, name in everything and everything[name].default)
            for name, annotation in annotations.items()
        },
        defaults=[everything[name].default for name in formals.names[: formals.positional]],
        takes_context="context" in everything,
        keeps_order=keeps_order,
        first=function.first,
    )
