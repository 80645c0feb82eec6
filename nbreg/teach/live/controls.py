"""The kinds of control: which values each can take, and the syntax that each value stands for."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from nbreg.errors import NbregError, as_typed, did_you_mean, listing
from nbreg.language.syntax import (
    Call,
    Constant,
    Index,
    Member,
    Name,
    Node,
    Number,
    Prefix,
    String,
    call,
    number_text,
)

_MOST_SUBSETS = 256  # of the columns of `variables`, that are computed beforehand
_LARGEST_PLAIN = 1e9  # beyond it, 1e+20 reads better than its digits


def plain(number: float) -> float:
    """A browser sends 3.0 back as 3, and a restored state must print as the one that was kept."""
    number = float(number)
    return int(number) if number.is_integer() and abs(number) < _LARGEST_PLAIN else number


def positions(low: float, high: float, step: float) -> list[float]:
    """The values that a browser's slider can take.

    It counts in decimal, so its fourth step of 0.1 is 0.3 and not 0.30000000000000004.
    """
    first, last, stride = (Decimal(str(number)) for number in (low, high, step))
    values = (first + at * stride for at in range(int((last - first) / stride) + 1))
    return [int(value) if value == int(value) else float(value) for value in values]


def literal(value: object) -> Node:
    """As the parser would read it."""
    if isinstance(value, bool):
        return Constant("TRUE" if value else "FALSE")
    if isinstance(value, int | float):
        return Prefix("-", Number(-float(value))) if value < 0 else Number(float(value))
    return String(str(value))


@dataclass(frozen=True)
class Terms(Node):
    """Columns on their way into a formula, where they join the terms around them."""

    columns: tuple[Name, ...]

    def _print(self) -> str:
        return " + ".join(column.text for column in self.columns) or "1"


@dataclass(frozen=True, kw_only=True)
class Control(ABC):
    name: str = ""
    label: str = ""
    value: Any  # where it starts

    @abstractmethod
    def checked(self, value: object) -> Any:
        """The value as it is kept, which is fit for JSON."""

    @abstractmethod
    def positions(self) -> list[Any]:
        """The values whose views may be computed beforehand."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What the browser needs to draw it, beside its name and label."""

    def described(self) -> dict[str, Any]:
        return {"name": self.name, "label": self.label, **self.settings()}

    def node(self, value: Any, as_term: bool) -> Node:
        """What stands in the script in place of the control."""
        return literal(value)

    def written(self, value: Any) -> Node:
        """How the control's own call names this value as its start."""
        return literal(value)

    def derived(self) -> Mapping[str, float]:
        """The settings that were left out, and that follow from where it starts."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Slider(Control):
    low: float
    high: float
    step: float
    left_out: Mapping[str, float] = field(default_factory=dict, compare=False)

    def checked(self, value: object) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise NbregError(f"`{self.name}` must be a number, not {as_typed(value)}.")
        if not self.low <= float(value) <= self.high:
            raise NbregError(
                f"`{self.name}` goes from {self.low} to {self.high}, and can't be {value}."
                " Widen its slider in the script."
            )
        return plain(float(value))

    def positions(self) -> list[float]:
        return positions(self.low, self.high, self.step)

    def settings(self) -> dict[str, Any]:
        return {"kind": "slider", "min": self.low, "max": self.high, "step": self.step}

    def derived(self) -> Mapping[str, float]:
        return self.left_out


@dataclass(frozen=True, kw_only=True)
class Checkbox(Control):
    def checked(self, value: object) -> bool:
        if not isinstance(value, Real | np.bool_) or value not in (True, False):
            raise NbregError(
                f"`{self.name}` must be {as_typed(True)} or {as_typed(False)},"
                f" not {as_typed(value)}."
            )
        return bool(value)

    def positions(self) -> list[bool]:
        return [False, True]

    def settings(self) -> dict[str, Any]:
        return {"kind": "checkbox"}


def key_of(option: Node) -> str:
    """What a menu shows for an option that has no name."""
    return option.value if isinstance(option, String) else option.text


def _not_offered(owner: str, word: object, offered: Sequence[str]) -> NbregError:
    advice = did_you_mean(str(word), offered)
    advice = advice or f" It offers {listing((f'`{each}`' for each in offered), 12)}."
    return NbregError(f"`{owner}` has no option `{word}`.{advice}")


@dataclass(frozen=True, kw_only=True)
class Choice(Control):
    """Its value is the key of one of `options`."""

    options: Mapping[str, Node]

    def checked(self, value: object) -> str:
        """An option goes by its key, or by what it stands for."""
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        word = number_text(float(value)) if is_number else key_of(literal(value))  # type: ignore[arg-type]
        if word in self.options:
            return word
        for key, option in self.options.items():
            if key_of(option) == word:
                return key
        raise _not_offered(self.name or "choice", word, list(self.options))

    def positions(self) -> list[str]:
        return list(self.options)

    def settings(self) -> dict[str, Any]:
        return {"kind": "choice", "options": list(self.options)}

    def node(self, value: str, as_term: bool) -> Node:
        return self.options[value]


@dataclass(frozen=True, kw_only=True)
class Variable(Choice):
    frame: Node

    def node(self, value: str, as_term: bool) -> Node:
        return Name(value) if as_term else Member(self.frame, value)


@dataclass(frozen=True, kw_only=True)
class Variables(Control):
    frame: Node
    columns: Sequence[str]

    def checked(self, value: object) -> list[str]:
        """In the frame's order, so that one set of columns is one value."""
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple):
            raise NbregError(f"`{self.name}` must be a list of columns, not {as_typed(value)}.")
        for name in names:
            if name not in self.columns:
                raise _not_offered(self.name or "variables", name, self.columns)
        return [name for name in self.columns if name in names]

    def positions(self) -> list[list[str]]:
        """Every subset of as many columns as can be afforded, the chosen ones first."""
        ranked = sorted(self.columns, key=lambda name: name not in self.value)
        free = ranked[: _MOST_SUBSETS.bit_length() - 1]
        flips = (
            each for size in range(len(free) + 1) for each in itertools.combinations(free, size)
        )
        return [self.checked(list({*self.value} ^ {*flipped})) for flipped in flips]

    def settings(self) -> dict[str, Any]:
        return {"kind": "variables", "options": list(self.columns)}

    def node(self, value: list[str], as_term: bool) -> Node:
        if as_term:
            return Terms(tuple(map(Name, value)))
        return Index(self.frame, (self.written(value),))

    def written(self, value: list[str]) -> Call:
        return call("c", *map(String, value)) if value else call("character", Number(0.0))
