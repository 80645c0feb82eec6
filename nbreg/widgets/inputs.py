"""The kinds of input that a controller has. A value of the wrong kind is refused at once."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from nbreg.errors import NbregError, a_kind, as_typed
from nbreg.teach.live.controls import Control, plain

if TYPE_CHECKING:
    from nbreg.widgets.controller import Controller

Held = TypeVar("Held")


class Input(ABC, Generic[Held]):
    """In a controller's class body, it makes an attribute that stands for `inputs[name]`."""

    def __init__(self, default: Held) -> None:
        self.default = default

    @abstractmethod
    def checked(self, name: str, value: object) -> Held:
        """The value as it is kept, which must be fit for JSON."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, controller: Controller[Any] | None, owner: type) -> Held:
        return cast(Held, self if controller is None else controller.inputs[self._name])

    def __set__(self, controller: Controller[Any], value: Held) -> None:
        controller.assign({self._name: value})


class Text(Input[str]):
    def checked(self, name: str, value: object) -> str:
        if not isinstance(value, str | None):
            raise NbregError(f"`{name}` must be text in quotes, not {a_kind(value)}.")
        return value or ""


class Quantity(Input[float]):
    def checked(self, name: str, value: object) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise NbregError(f"`{name}` must be a number, not {as_typed(value)}.")
        return plain(float(value))


class Whole(Input[int]):
    def checked(self, name: str, value: object) -> int:
        if not isinstance(value, Real) or not float(value).is_integer():
            raise NbregError(f"`{name}` must be a whole number, not {as_typed(value)}.")
        return int(value if isinstance(value, Integral) else float(value))


class Flag(Input[bool]):
    def checked(self, name: str, value: object) -> bool:
        if not isinstance(value, Real | np.bool_) or value not in (True, False):
            raise NbregError(
                f"`{name}` must be {as_typed(True)} or {as_typed(False)}, not {as_typed(value)}."
            )
        return bool(value)


class Controlled(Input[Any]):
    """One that a script has declared."""

    def __init__(self, control: Control) -> None:
        super().__init__(control.value)
        self._control = control

    def checked(self, name: str, value: object) -> Any:
        return self._control.checked(value)
