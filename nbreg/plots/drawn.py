"""A result that has a plot of its own, which `plot` draws in Python and in a script."""

from __future__ import annotations

from abc import ABC, abstractmethod

from nbreg.report.scene import Scene


class Drawn(ABC):
    @property
    @abstractmethod
    def scene(self) -> Scene: ...
