"""Which cell made each widget, so that running a cell again lets go of its old widgets."""

from __future__ import annotations

import gc
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from IPython.core.getipython import get_ipython

if TYPE_CHECKING:
    from nbreg.widgets.adapter import Live
    from nbreg.widgets.controller import Json


@dataclass(frozen=True)
class Run:
    """One run of one cell. A headless run does not say which cell it is."""

    cell: str = ""
    request: str = ""
    made: Counter[str] = field(default_factory=Counter, compare=False)  # widgets of each kind
    # The code that ran, and each version of it that Keep in cell has written.
    sources: set[str] = field(default_factory=set, compare=False)


@dataclass(frozen=True)
class Place:
    """A widget's `order` among those of its kind that its run made."""

    run: Run
    kind: str
    order: int = 0
    earlier: Json | None = None  # the work done in its place in an earlier run

    @property
    def count(self) -> int:
        return max(self.run.made[self.kind], 1)


class Cells:
    """The widgets of one IPython shell."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._run = Run()
        self._places: WeakKeyDictionary[Live, Place] = WeakKeyDictionary()
        # For hosts where the browser can't keep it in the notebook: by cell, kind and order.
        self._work: dict[tuple[str, str, int], Json] = {}
        self._has_garbage = False
        shell.events.register("pre_run_cell", self._before_run)
        shell.events.register("post_run_cell", self._after_run)

    def _running(self) -> Run:
        message = getattr(self._shell, "parent_header", {})
        metadata = message.get("metadata", {})
        cell = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id", "")
        run = Run(cell, request=message.get("header", {}).get("msg_id", ""))
        if run != self._run:
            run.sources.add(message.get("content", {}).get("code", "").strip())
            self._run = run
        return self._run

    def adopt(self, widget: Live) -> Place:
        run = self._running()
        kind = widget.controller.kind
        order = run.made[kind]
        run.made[kind] += 1
        place = Place(run, kind, order, earlier=self._work.get((run.cell, kind, order)))
        self._places[widget] = place
        return place

    def _before_run(self, info: object) -> None:
        run = self._running()
        for widget, place in list(self._places.items()):
            widget.conversation.ahead.stop()
            # Some magics run a cell within a cell, which is no new run.
            if run.cell and place.run.cell == run.cell and place.run != run:
                self._release(widget, place)

    def _release(self, widget: Live, place: Place) -> None:
        if work := widget.conversation.work:
            self._work[place.run.cell, place.kind, place.order] = work
        del self._places[widget]
        widget.disconnect()
        self._has_garbage = True
        # IPython keeps every cell's value as `Out[n]` and `_n`.
        names = self._shell.user_ns
        history = names.get("_oh", {})
        for number in [number for number, value in history.items() if value is widget]:
            del history[number]
            names.pop(f"_{number}", None)
            self._shell.user_ns_hidden.pop(f"_{number}", None)

    def _after_run(self, result: object) -> None:
        for widget in list(self._places):
            if widget.comm is not None:
                widget.conversation.save_unless_watched()
        if self._has_garbage:
            # A widget is in reference cycles, and the collector doesn't know how large arrays are.
            self._has_garbage = False
            gc.collect()


@cache
def _cells_of(shell: Any) -> Cells:
    return Cells(shell)


def place_of_new(widget: Live) -> Place:
    shell = get_ipython()
    if shell is None:
        return Place(Run(), widget.controller.kind)
    return _cells_of(shell).adopt(widget)
