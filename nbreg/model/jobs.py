"""Work that can be long and large: it shows progress, and a lack of memory comes with a remedy."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from nbreg.errors import NbregError
from nbreg.progress import Job, is_running

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def job(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """A decorator for whatever builds arrays as large as the design."""

    @wraps(function)
    def guarded(*arguments: Parameters.args, **options: Parameters.kwargs) -> Returned:
        try:
            if is_running():
                return function(*arguments, **options)
            with Job():
                return function(*arguments, **options)
        except KeyboardInterrupt as stop:  # where it struck is of no use to anyone
            raise stop.with_traceback(None) from None
        except MemoryError:
            raise NbregError(
                "This needs more memory than is free. Use fewer rows or terms, or absorb a long"
                " factor, as in `y ~ x | id`."
            ) from None

    return guarded
