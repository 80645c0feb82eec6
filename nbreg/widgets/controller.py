"""A widget's logic, with no notebook in it: inputs go in, and one view comes out."""

from __future__ import annotations

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.report.page import Displayable, Picture
from nbreg.report.scene import Scene
from nbreg.widgets.inputs import Input

State = TypeVar("State")
Json = dict[str, Any]


class Listener(Protocol):
    def view_changed(self) -> None: ...

    def told(self, aside: Json) -> None: ...


class Controller(ABC, Generic[State]):
    """`State` is everything computed from the inputs. It stays as it was when they hold a mistake.

    A subclass lists its inputs in the class body, or `declare`s them, and writes the abstract
    methods. `view` is what the browser draws: `render()`, with the inputs and the error.
    """

    kind: ClassVar[str]  # names the component that draws the view
    exposed: ClassVar[Sequence[str]] = ()  # what the widget offers besides the inputs
    # ipykernel 7 answers the browser in a thread of its own, while a cell runs in the main one.
    lock: ClassVar = threading.RLock()

    inputs: Json
    last: State | None = None  # the last good state; None before the first and after `close`
    view: Json
    error = ""
    revision = 0
    listener: Listener | None = None
    is_preview = False
    is_closed = False
    _is_changing = True  # until the first state has been computed
    _in_class_body: ClassVar[Mapping[str, Input[Any]]] = {}
    _declared: Mapping[str, Input[Any]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: member for name, member in vars(cls).items() if isinstance(member, Input)}
        cls._in_class_body = {**cls._in_class_body, **own}

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        controller = super().__new__(cls)
        controller.inputs = {name: kind.default for name, kind in controller.input_kinds.items()}
        return controller

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        """A mistake in the first inputs raises, since there is no earlier state to show."""
        self.assign(inputs)
        self.last = self.compute()
        self._publish(self.render(), stale=False)
        self._is_changing = False

    # What each widget writes.

    @abstractmethod
    def compute(self) -> State:
        """The state for the present inputs. It must not alter what a `fork` shares."""

    @abstractmethod
    def render(self) -> Json:
        """The last good state for the browser. Only the keys whose values change are sent again."""

    @abstractmethod
    def tables(self) -> Sequence[Displayable]:
        """The numbers that a saved notebook shows."""

    @abstractmethod
    def scenes(self) -> Sequence[Scene]:
        """The figures that a saved notebook shows."""

    @abstractmethod
    def call(self) -> str:
        """One Python expression, or a magic, that rebuilds the whole of the last good state."""

    def picture(self) -> Picture | None:
        """The scenes as one image."""
        from nbreg.report.as_figure import picture

        scenes = self.scenes()
        return picture(scenes) if scenes else None

    def magic(self) -> str | None:
        """`call` as a line magic or a cell magic, if there is one."""
        return None

    def rewritten(self, cell: str) -> str | None:
        """The source of its cell, changed to open in this state, if the widget can write that."""
        return None

    def summary(self) -> str:
        """The choices in a few words, where `call` would be too long to show them."""
        return ""

    def read(self, name: str) -> Any:
        """What `widget[name]` gives."""
        self.require_open()
        self._require_input(name)
        return self.inputs[name]

    def move(self, name: str, value: object) -> None:
        """What `widget[name] = value` does."""
        self.assign({name: value})

    def fixed(self) -> Json:
        """What the browser needs only once, such as its menus."""
        return {}

    def actions(self) -> Mapping[str, Callable[..., object]]:
        """What the browser may ask for, besides setting an input."""
        return {}

    def answer(self, message: Json) -> Json | None:
        """The reply to a question that changes nothing, such as a hover."""
        return None

    def choices(self) -> Json:
        """All that the user has chosen, as JSON. It is saved in the notebook, so it has no data."""
        return dict(self.inputs)

    def restore(self, choices: Json) -> None:
        """Take up `choices` that another run of the same cell gave. It runs inside `changing`."""
        self.assign({name: choices[name] for name in self.inputs if name in choices})

    def sliders(self) -> Mapping[str, Sequence[Any]]:
        """The positions of each control whose views may be computed beforehand."""
        return {}

    def is_quick(self, name: str, *arguments: Any) -> bool:
        """Whether an action is so cheap that its view may be computed on the chance of a click."""
        return False

    # What each widget is given.

    def require_open(self) -> None:
        if self.is_closed:
            raise NbregError(
                "This widget is closed, and has let go of its data. Run its cell again."
            )

    @property
    def state(self) -> State:
        self.require_open()
        assert self.last is not None, "There is no state until the first has been computed."
        return self.last

    @property
    def input_kinds(self) -> dict[str, Input[Any]]:
        return {**self._in_class_body, **self._declared}

    def declare(self, kinds: Mapping[str, Input[Any]]) -> None:
        """Replace the inputs of this instance alone. One that stays keeps its value."""
        self._declared = dict(kinds)
        self.inputs = {
            name: self.inputs.get(name, kind.default) for name, kind in self.input_kinds.items()
        }

    def changed_inputs(self) -> Json:
        kinds = self.input_kinds
        return {name: value for name, value in self.inputs.items() if value != kinds[name].default}

    def _require_input(self, name: str) -> None:
        if name not in self.inputs:
            known = listing((f"`{each}`" for each in self.inputs), 20)
            advice = did_you_mean(str(name), self.inputs) or f" The options are {known}."
            raise NbregError(f"There is no option `{name}`.{advice}")

    def checked(self, inputs: Mapping[str, Any]) -> Json:
        """The values as they are kept. An unknown name or a value of the wrong kind raises."""
        for name in inputs:
            self._require_input(name)
        kinds = self.input_kinds
        return {name: kinds[name].checked(name, value) for name, value in inputs.items()}

    def assign(self, inputs: Mapping[str, Any]) -> None:
        checked = self.checked(inputs)
        with self.changing():
            self.inputs.update(checked)

    def act(self, name: str, *arguments: Any) -> None:
        """Do what a control does: one of `actions`, or "set" with a dictionary of inputs."""
        action = self.assign if name == "set" else self.actions()[name]
        with self.changing():
            action(*arguments)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Changes made inside are computed once. A mistake goes to `error` and does not raise."""
        with self.lock, nullcontext() if self._is_changing else self._recomputing():
            yield

    @contextmanager
    def _recomputing(self) -> Iterator[None]:
        last = self.state
        self._is_changing = True
        self.error = ""
        try:
            yield
            self.last = self.compute()
            self._publish(self.render(), stale=False)
        except NbregError as error:
            self.last = last
            self.error = str(error)
            self._publish(self.render(), stale=True)
        except BaseException as error:  # an interrupt or a fault: the browser still needs an answer
            self.last = last
            is_interrupt = isinstance(error, KeyboardInterrupt)
            self.error = (
                "You stopped this." if is_interrupt else f"The computation stopped: {error!r}"
            )
            self._publish(self.view, stale=True)
            raise
        finally:
            self._is_changing = False
            if self.listener:
                self.listener.view_changed()

    def _publish(self, rendered: Json, stale: bool) -> None:
        self.revision += 1
        self.view = rendered | {
            "call": self.call(),
            "inputs": dict(self.inputs),
            "error": self.error,
            "stale": stale,
        }

    def tell(self, aside: Json) -> None:
        """Send the browser something that is no part of a view, such as progress."""
        if self.listener:
            self.listener.told(aside)

    def fork(self) -> Self:
        """A copy that nobody listens to. A subclass extends it to copy what its changes alter."""
        fork = copy.copy(self)
        fork.inputs = dict(self.inputs)
        fork.listener = None
        fork.is_preview = True
        return fork

    def preview(self, inputs: Mapping[str, Any], listener: Listener | None = None) -> Json:
        """The view that setting `inputs` would give. Nothing changes."""
        return self.foreseen("set", self.checked(inputs), listener=listener)

    def foreseen(self, name: str, *arguments: Any, listener: Listener | None = None) -> Json:
        """The view that an action would give. Nothing changes."""
        with self.lock:
            fork = self.fork()
            fork.listener = listener
            fork.act(name, *arguments)
        return fork.view

    def close(self) -> None:
        """Let go of the data, by dropping every member but the inputs."""
        inputs = self.inputs
        declared = self._declared
        vars(self).clear()
        self.inputs = inputs
        self._declared = declared
        self.view = {}
        self.is_closed = True
        self._is_changing = False
