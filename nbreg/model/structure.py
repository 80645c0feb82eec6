"""The `errors` option: a structure of the errors, which GLS estimates and removes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from nbreg.design.sample import Sample
from nbreg.estimate.problem import Problem
from nbreg.estimate.result import Result
from nbreg.language.syntax import Node


class Structure(ABC):
    """Each is one frozen dataclass, entered in `registry.STRUCTURES`."""

    usage: ClassVar[str]  # for the message that lists the choices

    @classmethod
    @abstractmethod
    def parse(cls, node: Node) -> Structure | None:
        """The structure that `node` spells, or None if it belongs to another class."""

    @property
    @abstractmethod
    def node(self) -> Node:
        """What `parse` reads back."""

    @abstractmethod
    def estimate(self, problem: Problem, sample: Sample) -> Result:
        """`problem` has the sample's counted rows, and so must the result, in the same order."""

    @property
    def groups(self) -> tuple[Node, ...]:
        """The groupings that `estimate` needs from the sample."""
        return ()

    def notes(self, result: Result, sample: Sample) -> list[str]:
        """What the user should know about the fit."""
        return []
