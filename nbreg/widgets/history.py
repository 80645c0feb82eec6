"""Undo and redo."""

from __future__ import annotations

from typing import Any

_MOST_STEPS = 200


class History:
    def __init__(self) -> None:
        self._states: list[dict[str, Any]] = []
        self._at = -1

    def record(self, state: dict[str, Any]) -> None:
        if not self._states or state != self._states[self._at]:
            self._states = [*self._states[: self._at + 1], state][-_MOST_STEPS:]
            self._at = len(self._states) - 1

    def can_move(self, step: int) -> bool:
        return 0 <= self._at + step < len(self._states)

    def move(self, step: int) -> dict[str, Any]:
        self._at += step * self.can_move(step)
        return self._states[self._at]
