"""The kinds of input that a widget has. A value of the wrong kind is refused at once."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any, TypeVar

from traitlets import TraitType

from nbreg.errors import NbregError, a_kind

Held = TypeVar("Held")


class Input(TraitType[Held, Held]):
    def __init__(self, default: Held) -> None:
        super().__init__(default)
        self.tag(sync=True, input=True)


class Text(Input[str]):
    def validate(self, owner: Any, value: object) -> str:
        if not isinstance(value, str | None):
            raise NbregError(f"`{self.name}` must be text in quotes, not {a_kind(value)}.")
        return value or ""


class Quantity(Input[float]):
    def validate(self, owner: Any, value: object) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise NbregError(f"`{self.name}` must be a number, not {value!r}.")
        return int(value) if isinstance(value, Integral) else float(value)


class Whole(Input[int]):
    def validate(self, owner: Any, value: object) -> int:
        if not isinstance(value, Real) or not float(value).is_integer():
            raise NbregError(f"`{self.name}` must be a whole number, not {value!r}.")
        return int(value if isinstance(value, Integral) else float(value))


class Flag(Input[bool]):
    def validate(self, owner: Any, value: object) -> bool:
        if value not in (True, False):
            raise NbregError(f"`{self.name}` must be True or False, not {value!r}.")
        return bool(value)
