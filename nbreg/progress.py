"""A line of progress for long work. It starts no thread, since Pyodide has none.

The clock belongs to a whole job and not to a loop, since many quick loops make one long wait.
"""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

Item = TypeVar("Item")

DELAY = 1.0  # seconds of work before the line appears
_QUICK = 1e-3  # seconds, for a stride of turns
_LONGEST_STRIDE = 16
_REFRESH = 0.2  # seconds
_METER = "{percentage:3.0f}%|{bar:20}|"


class Stopwatch:
    """The time that this program's own work has taken."""

    def __init__(self) -> None:
        self._wall = time.perf_counter()
        self._processor = time.process_time()

    @property
    def seconds(self) -> float:
        # Other programs inflate the first clock, and the threads of BLAS the second.
        return min(time.perf_counter() - self._wall, time.process_time() - self._processor)


@cache
def _tqdm() -> Any:
    from tqdm import tqdm

    class Unthreaded(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

    Unthreaded.set_lock(threading.RLock())  # the usual one comes from multiprocessing
    return Unthreaded


class _TerminalLine:
    def __init__(self, text: str) -> None:
        self._bar = _tqdm()(desc=text, bar_format="{desc}", leave=False)

    def update(self, text: str) -> None:
        self._bar.set_description_str(text)

    def close(self) -> None:
        self._bar.close()


class _NotebookLine:
    """An output of its own, since a carriage return would erase what the user has printed."""

    def __init__(self, text: str) -> None:
        from IPython.display import display

        self._output: Any = display({"text/plain": text}, raw=True, display_id=True)

    def update(self, text: str) -> None:
        self._output.update({"text/plain": text}, raw=True)

    def close(self) -> None:
        self.update("")  # an output can be emptied, but not removed


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@dataclass
class _Loop:
    """With no `unit`, only the share that is done is shown."""

    total: int | None
    unit: str
    done: float = 0

    def __post_init__(self) -> None:
        self.started = self.advanced = time.monotonic()

    def text(self, now: float) -> str:
        if not self.total:
            return f"{self.done:,} {self.unit}"
        text = str(_tqdm().format_meter(self.done, self.total, 0, bar_format=_METER))
        if self.unit:
            text += f" {self.done:,}/{self.total:,} {self.unit}"
        if not self.done:
            return text
        left = self.started + (self.advanced - self.started) * self.total / self.done - now
        return f"{text}, about {left:.0f} s left" if left >= 1 else text


class Job:
    """A stretch of work, as a context. Inside another job, it is just a part of that one."""

    loop: _Loop | None = None  # the outermost that is running
    _line: _TerminalLine | _NotebookLine | None = None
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
        # A quick loop is one step of many, and its bar would keep starting again.
        loop = self.loop if self.loop and now - self.loop.started >= DELAY else None
        text += f": {loop.text(now)}" if loop else "..."
        if self._line is None:
            self._line = _NotebookLine(text) if _in_notebook() else _TerminalLine(text)
        else:
            self._line.update(text)

    def advance(self, loop: _Loop, done: float) -> None:
        loop.done = done
        loop.advanced = time.monotonic()
        if loop.advanced >= self.due:
            self.show()


_RUNNING: ContextVar[Job | None] = ContextVar("job", default=None)


def is_running() -> bool:
    return _RUNNING.get() is not None


@contextmanager
def silence() -> Iterator[None]:
    """For work that shows no line, however long it takes."""
    job = Job()
    job.due = math.inf
    token = _RUNNING.set(job)
    try:
        yield
    finally:
        _RUNNING.reset(token)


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


def tracked(items: Iterable[Item], total: int | None = None, unit: str = "turns") -> Iterator[Item]:
    """The items, counted on the line of progress once the job has taken a second."""
    loop = _Loop(total, unit)
    with _following(loop) as job:
        # Reading the clock would be a third of a scalar loop's time, so quick turns go in strides.
        stride = due = 1
        for done, item in enumerate(items, start=1):
            yield item
            if done == due:
                before = loop.advanced
                job.advance(loop, done)
                stride = min(2 * stride, _LONGEST_STRIDE) if loop.advanced - before < _QUICK else 1
                due += stride


@contextmanager
def reporting() -> Iterator[Callable[[float], None]]:
    """For work that tells what share of it is done."""
    loop = _Loop(1, "")
    with Job(), _following(loop) as job:
        yield partial(job.advance, loop)


def pulse(seconds_ahead: float = 0) -> None:
    """Comes before a step that can't report as it goes, with about how long that takes."""
    job = _RUNNING.get()
    if job is not None and time.monotonic() + seconds_ahead >= job.due:
        job.show()
