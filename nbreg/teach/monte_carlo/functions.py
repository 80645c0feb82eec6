"""The functions that an experiment adds to R's, or replaces: `truth`, and the random ones."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Name, String
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import Library
from nbreg.runtime.matching import Formals
from nbreg.runtime.values import Vector, one_number
from nbreg.teach.monte_carlo.draws import DISTRIBUTIONS, Distribution, Pass
from nbreg.teach.monte_carlo.samples import NotBatched, Samples, lines
from nbreg.teach.monte_carlo.world import MOST_ROWS

FUNCTIONS = Library()


@FUNCTIONS.function("truth", invisible=True)
def _truth(context: Context, *dots: Promise) -> None:
    truths = context.state(Pass).truths
    for given in dots:
        value = given.value
        if given.name is not None:
            truths[given.name] = one_number(value, given.name)
        elif isinstance(value, Vector) and value.names is not None:
            named = zip(map(str, value.names), value.floats.tolist(), strict=True)
            truths.update((term, number) for term, number in named if not math.isnan(number))
        else:
            raise NbregError("Name the term, as in `truth(x = 2)`.", given.place)
    if not all(map(math.isfinite, truths.values())):
        raise NbregError("A true value must be finite. Check how it is computed.")


@FUNCTIONS.function("estimators", invisible=True)
def _estimators(context: Context, *dots: Promise) -> None:
    """The names are not evaluated, so the line may stand above the models."""
    for given in dots:
        match given.name, given.node:
            case None, Name(name) | String(name):
                context.state(Pass).estimators.append(name)
            case _:
                raise NbregError(
                    "Give the models' names, as in `estimators(ols, iv)`.", given.place
                )


@FUNCTIONS.function("result", invisible=True)
def _result(name: str) -> None:
    """The widget reads this line before the script runs."""


@FUNCTIONS.function("set.seed", ignore="*", invisible=True)
def _set_seed(*dots: Promise) -> None:
    """Obeying it would make every sample the same. The widget's `seed` does its job."""


@FUNCTIONS.function("experiment", "simulate", "explore", "by_hand", "live")
def _widget(context: Context, *dots: Promise) -> None:
    raise NbregError(f"`{context.name}` can't run once for every sample. Give it its own cell.")


def _how_many(value: object) -> int:
    """As in R, a vector stands for its length."""
    numbers = lines(value)
    if numbers.shape[-1] > 1:
        return int(numbers.shape[-1])
    number = one_number(value, "n")
    if number < 0:
        raise NbregError("`n` is the number of draws, which can't be negative.")
    limits.require_within(number, MOST_ROWS, "draws in one call", "Use smaller samples.")
    return int(number)


def _parameter(value: object, name: str, n: int) -> np.ndarray:
    if isinstance(value, Samples):
        if value.values.shape[1] not in (1, n):
            raise NotBatched
        return value.floats
    if not isinstance(value, Vector) or not value.size:
        raise NbregError(f"`{name}` must be one or more numbers.")
    numbers = value.floats.ravel(order="F")
    return numbers if len(numbers) in (1, n) else np.resize(numbers, n)


def _random_function(distribution: Distribution) -> Callable[..., object]:
    names = ("n", *distribution.parameters)
    formals = Formals(names=names, positional=len(names), literal=True)

    def draw(context: Context, *dots: Promise) -> object:
        slots = formals.match(context.name, dots)
        given = {
            name: Vector(np.array([default], dtype=float))
            for name, default in distribution.parameters.items()
            if default is not None
        }
        given |= {slot: argument.value for slot, argument in zip(slots, dots, strict=True)}
        if missing := [name for name in names if name not in given]:
            raise NbregError(f"`{context.name}` needs its argument `{missing[0]}`.")
        n = _how_many(given["n"])
        current = context.state(Pass)
        stream = len(current.lengths)
        current.lengths.append(n)
        standard = current.draws.read(stream, distribution.standard, current.samples, n)
        values = distribution.shape(standard, *(_parameter(given[p], p, n) for p in names[1:]))
        return Samples(values) if current.is_batch else Vector(values[0])

    return draw


for _name, _distribution in DISTRIBUTIONS.items():
    FUNCTIONS.function(_name)(_random_function(_distribution))
