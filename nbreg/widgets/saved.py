"""What a saved notebook shows of a widget: plain outputs beneath the live one, which hides them.

A display id dies with the page that ran the cell. So in JupyterLab and Notebook 7 the browser asks
for `outputs` and writes them into the notebook itself. Elsewhere `update` is all there is, and the
saved text says that it may be behind.
"""

from __future__ import annotations

from typing import Any

from IPython.display import display, update_display

from nbreg.report.page import Bundle, Code, Displayable, Page, bundle
from nbreg.report.table import Table
from nbreg.widgets.controller import Controller, Json

_SPARE_SLOTS = 2  # a cell's outputs can be replaced but not inserted, and pins need room
_BLANK = {"text/plain": "", "text/html": "", "text/latex": ""}
_UNDRAWN = "[The figure had not been drawn when the notebook was saved.]"
_MAY_BE_BEHIND = (
    "These results may be behind the widget: this host does not save changes that are made after "
    "the page is reloaded. The call below rebuilds what is shown here."
)
# Without its kernel, JupyterLab shows "Loading widget..." or "model not found" in the output above.
# Exports pass over this type of script, whereas they print a <style> in HTML as text.
_TIDYING_SCRIPT = """element.innerHTML = `<style class="nbreg-tidy">
.jp-OutputArea-child:has(.nbreg-tidy, .nbreg-blank),
.jp-OutputArea-child:has(+ * .nbreg-tidy):not(:has(.jp-OutputArea-output > *)) { display: none }
</style>`"""


def snapshot(controller: Controller[Any]) -> Page:
    return Page.of([*controller.tables(), *filter(None, [controller.picture()])])


class SavedOutputs:
    """A fixed number of slots for the tables, then one for the figure."""

    def __init__(self, controller: Controller[Any], name: str) -> None:
        self._controller = controller
        self._name = name  # a CSS class, and the stem of the display ids
        self._table_slots = 0  # until the widget is shown
        self._figure: tuple[int, Bundle] | None = None  # with the revision that it shows
        self._published = 0  # the revision that was last sent by display id
        self.may_fall_behind = False

    @property
    def is_behind(self) -> bool:
        return self.is_shown and self._published != self._controller.revision

    @property
    def is_shown(self) -> bool:
        return self._table_slots > 0

    def _tables(self) -> Page:
        controller = self._controller
        warning: list[Displayable] = [Table(subtitle=_MAY_BE_BEHIND), Code(controller.call())]
        return Page.of([*controller.tables(), *(warning if self.may_fall_behind else [])])

    def _hidden_while_live(self, data: Json) -> Json:
        classes = self._name if data["text/html"] else f"{self._name} nbreg-blank"
        return data | {"text/html": f'<div class="{classes}">{data["text/html"]}</div>'}

    def in_one_bundle(self) -> Json:
        return self._hidden_while_live(bundle(self._tables())[0])

    def _table_data(self) -> list[Json]:
        parts = list(self._tables().parts)
        last = self._table_slots - 1
        if len(parts) > self._table_slots:
            parts[last:] = [Page(parts[last:])]
        filled = [bundle(part)[0] for part in parts]
        blanks = [_BLANK] * (self._table_slots - len(filled))
        return [self._hidden_while_live(data) for data in [*filled, *blanks]]

    def _figure_bundle(self, draw: bool) -> Bundle | None:
        """The figure of the present state, or None. An old one must not sit under new numbers."""
        revision = self._controller.revision
        if self._figure and self._figure[0] == revision:
            return self._figure[1]
        if not draw:
            return None
        picture = self._controller.picture()
        self._figure = revision, bundle(picture) if picture else (_BLANK, {})
        return self._figure[1]

    def outputs(self, draw: bool) -> list[Json]:
        """Each slot in the notebook's format. Drawing is slow, so the figure can be put off."""
        with self._controller.lock:
            figure = self._figure_bundle(draw)
            bundles: list[Bundle] = [(data, {}) for data in self._table_data()]
            bundles.append(figure or ({"text/plain": _UNDRAWN}, {}))
            stamp = {
                "version": 1,
                "widget": self._name,
                "revision": self._controller.revision,
                "drawn": figure is not None,
            }
        return [
            {"data": data, "metadata": metadata | {"nbreg": stamp | {"slot": slot}}}
            for slot, (data, metadata) in enumerate(bundles)
        ]

    def show(self, live: Bundle) -> None:
        """The live view goes first, so that it need not wait for the figure."""
        data, metadata = live
        display(data | {"text/plain": ""}, metadata=metadata, raw=True)
        if not self.is_shown:
            self._published = self._controller.revision
            self._table_slots = len(self._tables().parts) + _SPARE_SLOTS
        display({"text/javascript": _TIDYING_SCRIPT, "text/plain": ""}, raw=True)
        for slot, output in enumerate(self.outputs(draw=True)):
            display(output["data"], **self._display_options(slot, output))

    def update(self, draw: bool) -> None:
        self._published = self._controller.revision
        for slot, output in enumerate(self.outputs(draw)):
            update_display(output["data"], **self._display_options(slot, output))

    def _display_options(self, slot: int, output: Json) -> Json:
        return {"raw": True, "metadata": output["metadata"], "display_id": f"{self._name}-{slot}"}
