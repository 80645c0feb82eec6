"""Python's side of the talk with the browser. See js/src/link.ts and keeper.ts for the other.

The browser sends `{id, actions}` and waits for a view whose `ack` is that id before it sends more.
Its other messages change nothing, and are answered by custom messages, which no notebook saves.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from nbreg.errors import NbregError
from nbreg.widgets import keeping, web_page, wire
from nbreg.widgets.ahead import Ahead
from nbreg.widgets.cells import Place
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.naming import notebook_names
from nbreg.widgets.saved import SavedOutputs

WORK_VERSION = 1  # of the choices that notebooks keep
_PROGRESS_SECONDS = 0.2
_TURN_SECONDS = 2.0  # in which one page's writing reaches the others that share its notebook


class Conversation:
    def __init__(
        self,
        controller: Controller[Any],
        send: Callable[..., None],
        saved: SavedOutputs,
        place: Place,
    ) -> None:
        self._controller = controller
        self._send = send
        self._saved = saved
        self._place = place
        self._ack = ""
        self._progress_at = 0.0
        self._host = ""  # "notebook" if the browser writes to the notebook itself, or "other"
        self._writer = ""  # the page whose turn it is to write to a shared notebook
        self._written_at = -math.inf
        self.ahead = Ahead(controller, send)
        self.work: Json | None = None  # the last good choices, once a control has been worked

    def view(self) -> Json:
        """The controller's view, with what the browser needs to track it and to keep it."""
        controller = self._controller
        unfinished = controller.view.get("unfinished")
        if self._ack and (unfinished or not controller.view["stale"]):
            self.work = {
                "version": WORK_VERSION,
                "call": (unfinished or controller.view)["call"],
                "choices": controller.choices(),
            }
            if summary := controller.summary():
                self.work["summary"] = summary
            if unfinished:
                self.work["unfinished"] = unfinished["inputs"]
        return controller.view | {
            "ack": self._ack,
            "revision": controller.revision,
            "work": self.work,
        }

    def tell(self, aside: Json) -> None:
        if "progress" in aside:
            if time.monotonic() - self._progress_at < _PROGRESS_SECONDS:
                return
            self._progress_at = time.monotonic()
        self._send(aside)

    def receive(self, message: Json) -> None:
        with self._controller.lock:
            if "actions" in message:
                self._act(message["id"], message["actions"])
            elif "host" in message:
                self._host = message["host"]
                self._saved.may_fall_behind = self._host == "other"
                self._save_for(message.get("sharer", ""), message["draw"])
            elif "ahead" in message:
                self.ahead.start(message["ahead"], message["ticket"])
            elif "foresee" in message:
                self._foresee(message["foresee"])
            elif "keep" in message:
                kept = self._kept(message["keep"], message["isLocked"])
                self._send({"kept": kept, "page": message["page"]})
            elif "save_page" in message:
                web_page.send(self._controller, message["save_page"], self._send)
            elif aside := self._controller.answer(message):
                self._send(aside)

    def _act(self, request: str, actions: list[tuple[str, list[Any]]]) -> None:
        self._ack = request
        self.ahead.stop_unless_only(actions)
        with self._controller.changing():
            for name, arguments in actions:
                if name == "restore_work":
                    self._restore(*arguments)
                else:
                    self._controller.act(name, *arguments)

    def _foresee(self, action: tuple[str, list[Any]]) -> None:
        name, arguments = action
        controller = self._controller
        if controller.is_quick(name, *arguments):
            buffers: list[bytes] = []
            view = wire.encoded(controller.foreseen(name, *arguments), buffers)
            self._send({"foreseen": view, "action": action, "from": controller.revision}, buffers)

    def _restore(self, work: Json) -> None:
        if work.get("version") != WORK_VERSION:
            raise NbregError("That work was saved by a newer nbreg. Upgrade nbreg to restore it.")
        if not isinstance(work.get("choices"), dict):
            raise NbregError("That work can't be read. Copy its call into a cell instead.")
        self._controller.restore(work["choices"])

    def _kept(self, cell: str, is_locked: bool) -> Json:
        """What to write, whether in a new cell, and what to tell the user."""
        controller = self._controller
        unfinished = controller.view.get("unfinished")
        code = unfinished or {"call": controller.call(), "magic": controller.magic()}
        place = self._place
        rebuild = keeping.Rebuild(code["call"], code["magic"], place.order, place.count)
        source = None
        if is_locked:
            note = keeping.LOCKED
        elif cell.strip() not in place.run.sources:
            note = keeping.EDITED
        else:
            has_import = "nbreg" in notebook_names()
            source = controller.rewritten(cell) or keeping.rewritten(cell, rebuild, has_import)
            note = keeping.REWRITTEN if source else keeping.UNSAFE
        if source:
            place.run.sources.add(source.strip())
        if unfinished:
            note = keeping.UNFINISHED if source else f"{note} {keeping.UNFINISHED_BELOW}"
        elif controller.view["stale"]:
            note = f"{note} {keeping.WITHOUT_MISTAKE}"
        return {"source": source or rebuild.new_cell, "isNew": source is None, "note": note}

    def _save_for(self, sharer: str, draw: bool) -> None:
        """Pages that share one notebook take turns: if two replace an output, both copies stay."""
        if sharer != self._writer and time.monotonic() - self._written_at < _TURN_SECONDS:
            self._send({"outputs": [], "writer": self._writer})
            return
        self._writer = sharer
        self.save(draw)
        self._written_at = time.monotonic()

    def save(self, draw: bool) -> None:
        """Bring the outputs that the notebook saves up to date."""
        if not self._saved.is_shown:
            return
        if self._host == "notebook":
            self._send({"outputs": self._saved.outputs(draw), "writer": self._writer})
        else:
            self._saved.update(draw)

    def save_unless_watched(self) -> None:
        """A browser asks when it needs the outputs. A headless run has none to ask."""
        if self._saved.is_behind and not self._host:
            self.save(draw=True)
