"""What all widgets share: inputs in, one view out, and a static twin in the saved notebook.

The browser sends `{id, actions}` and waits for a view whose `ack` is that id before it sends more.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import anywidget
import traitlets
from IPython.display import display, update_display

from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.report.page import Displayable, Page
from nbreg.report.scene import Scene

_STATIC = Path(__file__).parent / "static"
State = TypeVar("State")


def _is_static() -> bool:
    return os.environ.get("NBREG_STATIC", "").lower() not in ("", "0", "false", "no")


class Live(anywidget.AnyWidget, Generic[State]):
    """`State` is everything computed from the inputs. It stays as it was when they hold a mistake."""

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")

    view = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    _fixed = traitlets.Dict().tag(sync=True)  # what the browser needs only once

    _last: State | None = None

    def __init__(self, inputs: Mapping[str, Any], fixed: Mapping[str, Any]) -> None:
        self._twin_id, self._is_shown = f"nbreg-{uuid.uuid4().hex}", False
        self._revision, self._ack, self._home, self._is_paused = 0, "", "", True
        self._input_names = list(self.traits(input=True))
        # The first state is computed before the browser hears of the widget, so a mistake leaves nothing open.
        self._assign(inputs)
        self._fixed = {**fixed, "twin": self._twin_id}
        self._last = self._compute()
        self._publish(self._render(), stale=False)
        self._is_paused = False
        super().__init__()
        self.observe(self._input_changed, self._input_names)
        self.on_msg(self._received)

    def _compute(self) -> State:
        raise NotImplementedError

    def _render(self) -> dict[str, Any]:
        """The view of the last good state."""
        raise NotImplementedError

    def _tables(self) -> Sequence[Displayable]:
        raise NotImplementedError

    def _scenes(self) -> Sequence[Scene]:
        raise NotImplementedError

    def _actions(self) -> Mapping[str, Callable[..., object]]:
        """What the browser may ask for, besides setting an input."""
        return {}

    @property
    def _state(self) -> State:
        if self._last is None:
            raise NbregError(
                "This widget is closed, and has let go of its data. Run its cell again."
            )
        return self._last

    def _assign(self, inputs: Mapping[str, Any]) -> None:
        for name, value in inputs.items():
            if name not in self._input_names:
                known = listing((f"`{each}`" for each in self._input_names), 20)
                advice = did_you_mean(name, self._input_names) or f" The options are {known}."
                raise NbregError(f"There is no option `{name}`.{advice}")
            setattr(self, name, value)

    def _publish(self, view: dict[str, Any], stale: bool) -> None:
        self._revision += 1
        self.view = {
            **view,
            "stale": stale,
            "inputs": {name: getattr(self, name) for name in self._input_names},
            "error": self.error,
            "ack": self._ack,
            "home": self._home,
            "revision": self._revision,
        }

    @contextmanager
    def _changing(self, from_browser: bool = False) -> Iterator[None]:
        """Changes made inside are computed once, and reach the browser in one message."""
        if self._is_paused:
            yield
            return
        last = self._state
        with self.hold_sync():
            self._is_paused, self.error = True, ""
            try:
                yield
                self._last = self._compute()
                self._publish(self._render(), stale=False)
            except NbregError as error:
                self._last, self.error = last, str(error)
                self._publish(self._render(), stale=True)
            except (
                BaseException
            ) as error:  # an interrupt or a fault: the browser must still get its answer
                self._last, self.error = last, f"The computation stopped: {error!r}"
                self._publish(self.view, stale=True)
                raise
            finally:
                self._is_paused = False
        if not from_browser:  # the browser says when its controls have settled
            self._refresh_twin()

    def _input_changed(self, change: object) -> None:
        with self._changing():
            pass

    def _received(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        if "actions" not in message:
            self._answer(message)
            return
        self._ack, self._home = message["id"], self._home or ""
        with self._changing(from_browser=True):
            for name, arguments in message["actions"]:
                (self._assign if name == "set" else self._actions()[name])(*arguments)

    def _answer(self, message: dict[str, Any]) -> None:
        """Messages that change no input."""
        if "hello" in message:
            self._home = self._home or message["hello"]
        if "settled" in message:
            self._refresh_twin()

    def _twin(self) -> dict[str, str]:
        page = Page.of(self._tables())
        return {
            "text/html": f'<div class="{self._twin_id}">{page.html}</div>',
            "text/plain": page.text,
        }

    def _refresh_twin(self) -> None:
        if self._is_shown:
            update_display(self._twin(), raw=True, display_id=self._twin_id)

    def snapshot(self) -> Page:
        """The present state as a static table and figure, for handing in.

        >>> "%lm wage ~ educ" in str(nbreg.explore(nbreg.dataset("wage1"), "wage ~ educ").snapshot())
        True
        """
        from nbreg.report.as_figure import picture

        scenes = self._scenes()
        return Page.of([*self._tables(), *([picture(scenes)] if scenes else [])])

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if _is_static():
            page = self.snapshot()
            return {"text/html": page.html, "text/plain": page.text}, {}
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, **self._twin()}, metadata

    def _ipython_display_(self) -> None:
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
        return (
            f"<closed {type(self).__name__}>"
            if self._last is None
            else Page.of(self._tables()).text
        )

    def close(self) -> None:
        """Take the widget off the page and free its data. Its static twin stays."""
        was_open = self.comm is not None
        super().close()
        if was_open:
            self._refresh_twin()
            self.layout.close()
        self._last, self.view = None, {}
