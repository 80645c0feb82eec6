"""The names that a magic can see, and the bindings that wait until its cell has succeeded."""

from __future__ import annotations

from collections import ChainMap
from typing import Any

from nbreg.data import catalogue, dataset
from nbreg.design.sources import named_frames


class Workspace:
    def __init__(self, *namespaces: dict[str, Any]) -> None:
        self.staged: dict[str, Any] = {}
        self.variables = ChainMap(self.staged, *namespaces)
        self._bundled: dict[str, Any] = {}

    def bundled(self, name: str) -> Any | None:
        if name not in self._bundled and name in catalogue():
            self._bundled[name] = dataset(name)
        return self._bundled.get(name)

    def frames(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for namespace in reversed(self.variables.maps):
            merged.update(namespace)
        return named_frames(merged)
