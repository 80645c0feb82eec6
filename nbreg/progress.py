"""A progress bar for long work. It starts no thread, since Pyodide has none."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")

DELAY = 1.0  # seconds of work before a bar appears


@cache
def _bar_class() -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

    Bar.set_lock(threading.RLock())  # the usual one comes from multiprocessing
    return Bar


def bar(**options: Any) -> Any:
    """A tqdm bar that appears after a second and leaves nothing behind."""
    # A notebook paints the error stream red, and the red would stay after the bar has gone.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    usual = {"delay": DELAY, "leave": False, "miniters": 0, "file": stream}
    return _bar_class()(**(usual | options))


def tracked(items: Iterable[Item], total: int | None = None, unit: str = "it") -> Iterator[Item]:
    """The items, with a bar once they have taken a second. A quick loop pays next to nothing."""
    remaining = iter(items)
    deadline = time.monotonic() + DELAY
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() > deadline:
            with bar(iterable=remaining, total=total, initial=done, unit=unit, delay=0) as shown:
                yield from shown
