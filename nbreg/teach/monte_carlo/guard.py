"""Keeps a batch from the functions that know no `Samples`.

Some would answer all the same, as `isTRUE` does with FALSE, and be wrong in a few samples only.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from nbreg.runtime import calls
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import Function, Library
from nbreg.teach.monte_carlo.functions import FUNCTIONS
from nbreg.teach.monte_carlo.samples import SAMPLEWISE, NotBatched, Samples, holds_samples

# These hand a value on without looking into it.
_CARRIERS = {
    *("list", "$", "[[", "with", "local", "switch", "assign", "get", "identity", "invisible"),
    *("suppressWarnings", "suppressMessages"),
}


@SAMPLEWISE.function("try", "tryCatch")
def _catching(*dots: Promise) -> None:
    """An error in one sample would pass for an error in all."""
    raise NotBatched


@SAMPLEWISE.underlying(Samples)
def _as_one_value(samples: Samples) -> None:
    """As `for` needs."""
    raise NotBatched


@cache
def _guarded(function: Function) -> Function:
    def run(context: Context, *dots: Promise) -> object:
        result = calls.run(function, context)
        if any(map(holds_samples, [result, *(each.value for each in dots if each.is_evaluated)])):
            raise NotBatched
        return result

    return replace(function, run=run, ignore=frozenset())


class Guarded(Library):
    def default(self, name: str) -> Function | None:
        found = super().default(name)
        is_safe = name in SAMPLEWISE.functions or name in FUNCTIONS.functions or name in _CARRIERS
        return found if found is None or is_safe else _guarded(found)
