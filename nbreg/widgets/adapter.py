"""The one anywidget: it puts a controller in a notebook, with a trait for each input.

Each key of the view is a trait too, so only those that change are sent.
"""

from __future__ import annotations

import os
import uuid
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from nbreg.report.page import Page, bundle
from nbreg.widgets import web_page
from nbreg.widgets.bundle import SCRIPT, STYLES
from nbreg.widgets.cells import place_of_new
from nbreg.widgets.controller import Controller, Json
from nbreg.widgets.conversation import Conversation
from nbreg.widgets.saved import SavedOutputs, snapshot


def _is_static() -> bool:
    return os.environ.get("NBREG_STATIC", "").lower() not in ("", "0", "false", "no")


class _InputTrait(traitlets.Any):
    """Checks a value as the controller would, so that a wrong kind raises where it is set."""

    def validate(self, widget: Any, value: object) -> object:
        name = str(self.name)
        return widget.controller.checked({name: value})[name]


def _forwarding(name: str) -> property:
    def get(widget: Live) -> object:
        widget.controller.require_open()
        return getattr(widget.controller, name)

    return property(get)


class Live(anywidget.AnyWidget):
    """A live view. Set a trait and the view follows; a mistake goes to `error`."""

    _esm = SCRIPT
    _css = STYLES

    error = traitlets.Unicode()
    _fixed = traitlets.Dict().tag(sync=True)  # what the browser needs only once
    _view_keys = traitlets.Any(()).tag(sync=True)

    def __init__(self, controller: Controller[Any]) -> None:
        model_id = uuid.uuid4().hex
        self.controller = controller
        self._saved = SavedOutputs(controller, f"nbreg-{model_id}")
        place = place_of_new(self)
        self.conversation = Conversation(controller, self.send, self._saved, place)
        self._fixed = controller.fixed() | {
            "kind": controller.kind,
            "model": model_id,
            "cell": place.run.cell,
            "order": place.order,
            "earlier": place.earlier,
            "opening": controller.view["call"],
        }
        self.view_changed()
        super().__init__(model_id=model_id)
        # Adding traits has given this widget a class of its own.
        type(self).__doc__ = controller.__doc__
        for name in controller.exposed:
            setattr(type(self), name, _forwarding(name))
        controller.listener = self
        self.on_msg(lambda widget, message, buffers: self.conversation.receive(message))

    @property
    def view(self) -> Json:
        """What the browser draws."""
        return self.controller.view

    def __getitem__(self, name: str) -> Any:
        with self.controller.lock:
            return self.controller.read(name)

    def __setitem__(self, name: str, value: object) -> None:
        self.controller.move(name, value)

    __iter__ = None  # or Python would try view[0], view[1] and so on

    # From the controller to the traits, and back.

    def view_changed(self) -> None:
        controller = self.controller
        view = self.conversation.view()
        parts = {f"_view.{key}": value for key, value in view.items()}
        self._add_traits_for(parts)
        with self.hold_sync():
            self._view_keys = list(view)
            for name, value in parts.items():
                setattr(self, name, value)
            # Observers wait until every input is set.
            with self.hold_trait_notifications():
                self.error = controller.error
                for name in self._unequal_inputs():
                    setattr(self, name, controller.inputs[name])

    def told(self, aside: Json) -> None:
        self.conversation.tell(aside)

    def _add_traits_for(self, parts: Json) -> None:
        """An input that is named like a member of the widget works on screen, but is no trait."""
        taken = {"self", *vars(self), *self.controller.exposed}
        inputs = {
            name: _InputTrait(value).tag(sync=True, input=True)
            for name, value in self.controller.inputs.items()
            if name not in taken and self._is_free(name)
        }
        keys = {name: traitlets.Any().tag(sync=True) for name in parts if not self.has_trait(name)}
        if inputs or keys:
            self.add_traits(**inputs, **keys)
            self.keys = self.trait_names(sync=True)
        for name in inputs:
            setattr(self, name, self.controller.inputs[name])
            self.observe(self._trait_changed, name)

    def _is_free(self, name: str) -> bool:
        """ipywidgets' `focus` and `blur` only send the browser a message, and so give way."""
        return not (
            self.has_trait(name) if name in ("focus", "blur") else hasattr(type(self), name)
        )

    def _unequal_inputs(self) -> Json:
        """The traits that differ from the controller's inputs."""
        inputs = self.controller.inputs
        traits = {name: getattr(self, name) for name in inputs if self._is_input(name)}
        return {name: value for name, value in traits.items() if value != inputs[name]}

    def _is_input(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), _InputTrait)

    def _trait_changed(self, change: object) -> None:
        if changed := self._unequal_inputs():
            self.controller.assign(changed)

    # What users and notebooks see.

    def snapshot(self) -> Page:
        """The present state as static tables and a figure.

        >>> view = nbreg.explore(nbreg.dataset("wage1"), "wage ~ educ")
        >>> "%lm wage ~ educ" in str(view.snapshot())
        True
        """
        self.controller.require_open()
        return snapshot(self.controller)

    def save_html(self, path: str | os.PathLike[str], sliders: web_page.Sliders = None) -> Path:
        """Write one page, of at most 20 MB, whose sliders work with no kernel and no network.

        `sliders` are names, or a dictionary of names and `(low, high, step)`. The default is the
        first slider. The page holds a view for every combination of their positions.

        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     nbreg.simulate(reps=200).save_html(f"{folder}/fan.html", {"power": (0, 4, 1)}).name
        'fan.html'
        """
        return web_page.save(self.controller, path, sliders)

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if _is_static():
            return bundle(self.snapshot())
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return {**data, **self._saved.in_one_bundle()}, metadata

    def _ipython_display_(self, **options: Any) -> None:
        if _is_static():
            display(self.snapshot())
            return
        if self.controller.is_closed:
            display({"text/plain": repr(self)}, raw=True)
            return
        if self.comm is None:  # its cell has been run again, but the user still had it
            self.layout.open()
            self.open()
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        self._saved.show(live=(dict(data), metadata))

    def __repr__(self) -> str:
        if self.controller.is_closed:
            return f"<closed {type(self.controller).__name__}>"
        return Page.of(self.controller.tables()).text

    def disconnect(self) -> None:
        """Leave the page and ipywidgets' registry. The data goes when the last reference does."""
        self.conversation.ahead.stop()
        if self.comm is not None:
            super().close()
            self.layout.close()
            # ipywidgets has set one of these to None, depending on its version.
            for method in ("_repr_mimebundle_", "_ipython_display_"):
                self.__dict__.pop(method, None)

    def close(self) -> None:
        """Take the widget off the page and free its data. Its saved tables and figure stay."""
        with self.controller.lock:
            if self.comm is not None:
                self.conversation.save(draw=True)
            self.disconnect()
            self.controller.close()
            for key in self._view_keys:
                setattr(self, f"_view.{key}", None)

    def __del__(self) -> None:
        """ipywidgets would call `close`, and the controller may still be in use."""
