"""Running out of memory, told as a mistake that has a remedy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from nbreg.errors import NbregError


@contextmanager
def within_memory() -> Iterator[None]:
    """A decorator for whatever builds arrays as large as the design."""
    try:
        yield
    except MemoryError:
        raise NbregError(
            "This needs more memory than is free. Use fewer rows or terms, or absorb a long"
            " factor, as in `y ~ x | id`."
        ) from None
