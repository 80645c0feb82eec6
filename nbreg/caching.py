"""A property that is computed once, for the records that a loop makes at every turn."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self, TypeVar, overload

Item = TypeVar("Item")


class cached(cached_property[Item]):
    """Without the lock that Python 3.11 takes, which costs more than most of these compute."""

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Item: ...
    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = self.func(instance)
        object.__setattr__(instance, self.attrname or "", value)
        return value
