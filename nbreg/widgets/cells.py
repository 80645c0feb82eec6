"""Which cell made each widget, so that running a cell again lets go of its old widgets."""

from __future__ import annotations

import gc
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from IPython.core.getipython import get_ipython

if TYPE_CHECKING:
    from nbreg.widgets.adapter import Live
    from nbreg.widgets.controller import Json


class Cells:
    """The widgets of one IPython shell."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._widgets: WeakSet[Live] = WeakSet()
        self._made_in: dict[str, list[Live]] = defaultdict(list)
        # For hosts where the browser can't keep it in the notebook: by cell, kind and order.
        self._work: dict[tuple[str, str, int], Json] = {}
        self._has_garbage = False
        shell.events.register("pre_run_cell", self._before_run)
        shell.events.register("post_run_cell", self._after_run)

    def _running(self) -> str:
        """The id of the running cell. A headless run gives none."""
        metadata = getattr(self._shell, "parent_header", {}).get("metadata", {})
        return str(metadata.get("cellId") or metadata.get("colab", {}).get("cell_id", ""))

    def adopt(self, widget: Live) -> Json:
        """Where a new widget stands: its cell, and its order among those of its kind there."""
        self._widgets.add(widget)
        cell = self._running()
        order = len(self.siblings(cell, widget))
        if cell:
            self._made_in[cell].append(widget)
        earlier = self._work.get((cell, widget.controller.kind, order))
        return {"cell": cell, "order": order, "earlier": earlier}

    def siblings(self, cell: str, widget: Live) -> list[Live]:
        """The widgets of the same kind that the cell's last run made."""
        kind = widget.controller.kind
        return [other for other in self._made_in.get(cell, []) if other.controller.kind == kind]

    def _before_run(self, info: object) -> None:
        for widget in list(self._widgets):
            widget._ahead.stop()
        cell = self._running()
        for widget in self._made_in.pop(cell, []):
            if work := widget._work():
                self._work[cell, widget.controller.kind, widget._fixed["order"]] = work
            widget._disconnect()
            self._forget_output(widget)
            self._has_garbage = True

    def _forget_output(self, widget: Live) -> None:
        """IPython keeps every cell's value as `Out[n]` and `_n`."""
        names = self._shell.user_ns
        history = names.get("_oh", {})
        for number in [number for number, value in history.items() if value is widget]:
            del history[number]
            names.pop(f"_{number}", None)
            self._shell.user_ns_hidden.pop(f"_{number}", None)

    def _after_run(self, result: object) -> None:
        for widget in list(self._widgets):
            widget._save_unless_watched()
        if self._has_garbage:
            # A widget is in reference cycles, and the collector doesn't know how large arrays are.
            self._has_garbage = False
            gc.collect()


@cache
def _cells_of(shell: Any) -> Cells:
    return Cells(shell)


def notebook_cells() -> Cells | None:
    shell = get_ipython()
    return None if shell is None else _cells_of(shell)
