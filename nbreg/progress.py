"""A line of progress for long work. It starts no thread, since Pyodide has none.

The clock belongs to a whole job and not to a loop, since many quick loops make one long wait.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")

DELAY = 1.0  # seconds of work before the line appears
_REFRESH = 0.2  # seconds
_COUNTED = "{percentage:3.0f}%|{bar:20}| {n:,}/{total:,}{unit}, {remaining} left"
_SHARE = "{percentage:3.0f}%|{bar:20}| {remaining} left"


@cache
def _line_class() -> Any:
    from tqdm import tqdm

    class Line(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

    Line.set_lock(threading.RLock())  # the usual one comes from multiprocessing
    return Line


@dataclass
class _Loop:
    total: int | None
    unit: str
    layout: str = _COUNTED
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def text(self) -> str:
        if not self.total:
            return f"{self.done:,}{self.unit}"
        elapsed = time.monotonic() - self.started
        options = {"unit": self.unit, "bar_format": self.layout}
        return str(_line_class().format_meter(self.done, self.total, elapsed, **options))


class Job:
    """A stretch of work, as a context. Inside another job, it is just a part of that one."""

    loop: _Loop | None = None  # the outermost that is running
    _line: Any = None
    _token: Any = None

    def __init__(self) -> None:
        self._started = time.monotonic()
        self.due = self._started + DELAY

    def __enter__(self) -> Job:
        running = _RUNNING.get()
        if running is None:
            self._token = _RUNNING.set(self)
        return running or self

    def __exit__(self, *error: object) -> None:
        if self._token is not None:
            _RUNNING.reset(self._token)
        if self._line is not None:
            self._line.close()

    def show(self) -> None:
        now = time.monotonic()
        self.due = now + _REFRESH
        text = f"Working, {now - self._started:.0f} s"
        text += f": {self.loop.text()}" if self.loop else "..."
        if self._line is not None:
            self._line.set_description_str(text)
            return
        # A notebook paints the error stream red, and the red would stay after the line has gone.
        stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
        self._line = _line_class()(desc=text, bar_format="{desc}", leave=False, file=stream)

    def pulse(self) -> None:
        if time.monotonic() >= self.due:
            self.show()


_RUNNING: ContextVar[Job | None] = ContextVar("job", default=None)


@contextmanager
def _following(loop: _Loop) -> Iterator[Job]:
    """The job, which tells of `loop` unless that lies inside another."""
    # A generator's context outlasts its turn, so a job of its own must not become the running one.
    running = _RUNNING.get()
    job = running or Job()
    outer = job.loop
    job.loop = outer or loop
    try:
        yield job
    finally:
        if job.loop is loop:
            job.loop = None
        if running is None:
            job.__exit__()


def tracked(items: Iterable[Item], total: int | None = None, unit: str = "") -> Iterator[Item]:
    """The items, counted on the line of progress once the job has taken a second."""
    loop = _Loop(total, f" {unit}".rstrip())
    with _following(loop) as job:
        for item in items:
            yield item
            loop.done += 1
            job.pulse()


@contextmanager
def reporting() -> Iterator[Callable[[float], None]]:
    """For work that tells what share of it is done."""
    loop = _Loop(1, "", _SHARE)
    with Job(), _following(loop) as job:

        def report(share: float) -> None:
            loop.done = share
            job.pulse()

        yield report


def pulse(seconds_ahead: float = 0) -> None:
    """Comes before a step that can't report as it goes, with about how long that takes."""
    job = _RUNNING.get()
    if job is not None and time.monotonic() + seconds_ahead >= job.due:
        job.show()
