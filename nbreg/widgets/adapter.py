"""The one anywidget: it puts a controller in a notebook, with a trait for each input.

The browser sends `{id, actions}` and waits for a view whose `ack` is that id before it sends more.
"""

from __future__ import annotations

import os
import uuid
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display, update_display

from nbreg.report.page import Page
from nbreg.widgets.controller import Controller, Json

_STATIC = Path(__file__).parent / "static"


def _is_static() -> bool:
    return os.environ.get("NBREG_STATIC", "").lower() not in ("", "0", "false", "no")


class _InputTrait(traitlets.Any):
    """Checks a value as the controller would, so that a wrong kind raises where it is set."""

    def validate(self, widget: Live, value: object) -> object:
        kind = widget.controller.input_kinds.get(str(self.name))
        return kind.checked(str(self.name), value) if kind else value


class Live(anywidget.AnyWidget):
    """A live view. Set a trait and the view follows; a mistake goes to `error`."""

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")

    view = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode()
    _fixed = traitlets.Dict().tag(sync=True)

    def __init__(self, controller: Controller[Any]) -> None:
        self.controller = controller
        self._twin_id = f"nbreg-{uuid.uuid4().hex}"
        self._is_shown = False
        self._is_answering = False
        self._ack = ""
        self._fixed = controller.fixed() | {"kind": controller.kind, "twin": self._twin_id}
        self.view_changed()
        super().__init__()
        controller.listener = self
        self.on_msg(self._received)

    def __getattr__(self, name: str) -> Any:
        controller = vars(self).get("controller")
        if controller is None or name not in controller.exposed:
            raise AttributeError(f"This widget has no attribute {name!r}")
        controller.state  # noqa: B018 (a closed widget refuses here)
        return getattr(controller, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.controller.exposed]

    def view_changed(self) -> None:
        controller = self.controller
        self._add_input_traits()
        with self.hold_sync(), self.hold_trait_notifications():
            self.view = controller.view | {"ack": self._ack, "revision": controller.revision}
            self.error = controller.error
            for name in controller.inputs.keys() & self.trait_names(input=True):
                setattr(self, name, controller.inputs[name])
        if not self._is_answering:  # the browser says when its controls have settled
            self._refresh_twin()

    def told(self, aside: Json) -> None:
        self.send(aside)

    def _add_input_traits(self) -> None:
        """An input that is named like a member of the widget works on screen, but is no trait."""
        taken = {*vars(self), *self.controller.exposed}
        fresh = {
            name: _InputTrait(value).tag(sync=True, input=True)
            for name, value in self.controller.inputs.items()
            if name not in taken and not hasattr(type(self), name)
        }
        if fresh:
            self.add_traits(**fresh)
            self.observe(self._trait_changed, list(fresh))

    def _trait_changed(self, change: dict[str, Any]) -> None:
        name = change["name"]
        value = getattr(self, name)
        if value != self.controller.inputs.get(name):
            self.controller.assign({name: value})

    def _received(self, widget: object, message: Json, buffers: object) -> None:
        if "actions" in message:
            self._ack = message["id"]
            self._is_answering = True
            try:
                with self.controller.changing():
                    for name, arguments in message["actions"]:
                        self.controller.act(name, *arguments)
            finally:
                self._is_answering = False
            return
        if aside := self.controller.answer(message):
            self.send(aside)
        if "settled" in message:
            self._refresh_twin()

    def _twin(self) -> dict[str, str]:
        page = Page.of(self.controller.tables())
        return {
            "text/html": f'<div class="{self._twin_id}">{page.html}</div>',
            "text/plain": page.text,
        }

    def _refresh_twin(self) -> None:
        if self._is_shown:
            update_display(self._twin(), raw=True, display_id=self._twin_id)

    def snapshot(self) -> Page:
        """The present state as a static table and figure, for handing in.

        >>> view = nbreg.explore(nbreg.dataset("wage1"), "wage ~ educ")
        >>> "%lm wage ~ educ" in str(view.snapshot())
        True
        """
        from nbreg.report.as_figure import picture

        scenes = self.controller.scenes()
        return Page.of([*self.controller.tables(), *([picture(scenes)] if scenes else [])])

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if _is_static():
            page = self.snapshot()
            return {"text/html": page.html, "text/plain": page.text}, {}
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, **self._twin()}, metadata

    def _ipython_display_(self, **options: Any) -> None:
        """The twin is an output of its own, so that refreshing it leaves the live view alone."""
        data, metadata = self._repr_mimebundle_()
        if _is_static():
            display(data, raw=True)
            return
        twin = {kind: data.pop(kind) for kind in ("text/html", "text/plain")}
        display({**data, "text/plain": ""}, metadata=metadata, raw=True)
        display(twin, raw=True, display_id=self._twin_id)
        self._is_shown = True

    def __repr__(self) -> str:
        if self.controller.is_closed:
            return f"<closed {type(self.controller).__name__}>"
        return Page.of(self.controller.tables()).text

    def close(self) -> None:
        """Take the widget off the page and free its data. Its static twin stays."""
        if self.comm is None:
            return
        super().close()
        self._refresh_twin()
        self.layout.close()
        self.controller.close()
        self.view = {}
