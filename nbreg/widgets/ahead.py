"""A slider's views, computed before it moves, so that a drag does not wait for the network."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nbreg.progress import Stopwatch
from nbreg.widgets import wire
from nbreg.widgets.controller import Controller, Json

MOST_BYTES = 16_000_000
_MOST_POSITIONS = 400
_MOST_SECONDS = 0.15  # of one position: a real request may have to wait for it
_PAUSE_SECONDS = 0.002  # between positions, in which the kernel takes up whatever has arrived


class _TooSlow(Exception):
    pass


class _Deadline:
    """Listens to a preview, and breaks it off when it reports progress too late."""

    def __init__(self) -> None:
        self._watch = Stopwatch()

    @property
    def has_passed(self) -> bool:
        return self._watch.seconds > _MOST_SECONDS

    def view_changed(self) -> None:
        pass

    def told(self, aside: Json) -> None:
        if self.has_passed:
            raise _TooSlow


@dataclass
class _Job:
    """The browser changes `ticket` whenever anything but this slider has changed."""

    slider: str
    ticket: str
    positions: list[float]  # still to do
    sent_bytes: int = 0


class Ahead:
    """Sends one position at a time from the kernel's event loop, nearest first. It keeps none."""

    def __init__(self, controller: Controller[Any], send: Callable[[Json, list[Any]], None]):
        self._controller = controller
        self._send = send
        self._job: _Job | None = None
        self._is_running = False
        self._is_scheduled = False

    def start(self, slider: str, ticket: str) -> None:
        """Begin, or go on with what `stop` interrupted."""
        if self._job is None or self._job.ticket != ticket:
            positions = self._controller.sliders().get(slider, ())
            here = self._controller.inputs.get(slider, 0)
            nearest = sorted(positions, key=lambda position: abs(position - here))
            self._job = _Job(slider, ticket, nearest[:_MOST_POSITIONS])
        self._is_running = True
        self._schedule()

    def stop(self) -> None:
        self._is_running = False

    def stop_unless_only(self, actions: list[tuple[str, list[Any]]]) -> None:
        """Anything but a move of the slider itself outdates its views."""
        own = {self._job.slider} if self._job else None
        if any(name != "set" or arguments[0].keys() != own for name, arguments in actions):
            self.stop()

    def _schedule(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # a host with no event loop: each move waits for its answer
            return
        if not self._is_scheduled:
            self._is_scheduled = True
            loop.call_later(_PAUSE_SECONDS, self._step)

    def _step(self) -> None:
        self._is_scheduled = False
        job = self._job
        # The lock keeps a cell's change from coming between a view and its sending.
        with self._controller.lock:
            if not (self._is_running and job and job.positions and job.sent_bytes < MOST_BYTES):
                return
            if job.slider in self._controller.inputs:
                self._send_nearest(job)
                self._schedule()

    def _send_nearest(self, job: _Job) -> None:
        here = self._controller.inputs[job.slider]
        position = min(job.positions, key=lambda each: abs(each - here))
        job.positions.remove(position)
        deadline = _Deadline()
        try:
            view = self._controller.preview({job.slider: position}, deadline)
        except _TooSlow:
            pass
        else:
            buffers: list[bytes] = []
            text = wire.encoded(view, buffers)
            job.sent_bytes += len(text) + sum(map(len, buffers))
            self._send({"ahead": text, "ticket": job.ticket, "position": position}, buffers)
        if deadline.has_passed:
            # Those beyond are likely to be slow too, as with a larger sample.
            side = position - here
            job.positions = [each for each in job.positions if (each - position) * side < 0]
