"""Undo and redo."""

from __future__ import annotations

from typing import Generic, TypeVar

_MOST_STEPS = 200
Step = TypeVar("Step")


class History(Generic[Step]):
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._at = -1

    def record(self, step: Step) -> None:
        """A step that differs from the present one follows it, and ends what could be redone."""
        if not self._steps or step != self._steps[self._at]:
            self._steps = [*self._steps[: self._at + 1], step][-_MOST_STEPS:]
            self._at = len(self._steps) - 1

    def can_move(self, by: int) -> bool:
        return 0 <= self._at + by < len(self._steps)

    def move(self, by: int) -> Step:
        if self.can_move(by):
            self._at += by
        return self._steps[self._at]
