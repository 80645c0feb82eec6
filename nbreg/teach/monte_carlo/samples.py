"""A vector that differs from sample to sample, and R's functions on all its samples at once.

The interpreter runs the script as it stands. Only these rows know `Samples`, so any other function
refuses one, and the experiment then runs sample by sample.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.programs import Empty
from nbreg.runtime import calls
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Library
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import boxed
from nbreg.runtime.values import Factor, Vector

SAMPLEWISE = Library()


class NotBatched(NbregError):
    def __init__(self) -> None:
        super().__init__("This runs one sample at a time.")


@dataclass(frozen=True, eq=False)
class Samples:
    """`values` has a line for each sample."""

    values: np.ndarray
    kind: Literal["number", "logical", "date"] = "number"

    @property
    def floats(self) -> np.ndarray:
        return np.asarray(self.values, dtype=float)


def lines(value: object) -> np.ndarray:
    """The numbers of `Samples`, or those of a plain vector, which broadcast against them."""
    if isinstance(value, Samples):
        return value.floats
    if isinstance(value, Vector) and value.values.shape[1:] in ((), (1,)):
        return value.floats.ravel()
    raise NotBatched


class Invocation:
    """A call of a library function, some of whose arguments are `Samples`."""

    def __init__(self, name: str, context: Context, arguments: Sequence[Promise]) -> None:
        self.name = name
        self.context = context
        self.arguments = arguments
        self.values = [None if isinstance(a.node, Empty) else a.value for a in arguments]
        self.varying = [value for value in self.values if isinstance(value, Samples)]

    @property
    def is_on_first_alone(self) -> bool:
        return len(self.varying) == 1 and self.varying[0] is self.values[0]

    def on(self, values: Sequence[object]) -> Any:
        """What R's own function gives with other values in the arguments' places."""
        arguments = [
            given if value is old else Promise(given.name, given.node, given.env, value)
            for given, old, value in zip(self.arguments, self.values, values, strict=True)
        ]
        function = LIBRARY.loaded().default(self.name)
        if function is None:
            raise NotBatched
        return boxed(calls.run(function, replace(self.context, arguments=arguments)))


Rule = TypeVar("Rule", bound=Callable[[Invocation], object])


def _row(name: str, rule: Callable[[Invocation], object]) -> Callable[..., object]:
    def run(context: Context, *dots: Promise) -> object:
        call = Invocation(name, context, dots)
        return rule(call) if call.varying else call.on(call.values)

    return run


def _lift(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        for name in names.split():
            SAMPLEWISE.function(name)(_row(name, rule))
        return rule

    return register


def _plain(result: object) -> Vector:
    if not isinstance(result, Vector) or result.values.shape[1:] not in ((), (1,)):
        raise NotBatched
    return result


@_lift("c sort rank order scale ave median quantile var sd cor cov min max cumprod %*%")
def _each_sample(call: Invocation) -> Samples:
    """One call for each sample, which still saves fitting the models one by one."""
    results = []
    for at in range(len(call.varying[0].values)):
        values = [
            Vector(v.values[at], v.kind) if isinstance(v, Samples) else v for v in call.values
        ]
        results.append(_plain(call.on(values)))
    if len({len(result) for result in results}) > 1:
        raise NotBatched
    return Samples(np.array([result.values.ravel() for result in results]), results[0].kind)


@_lift(
    "^ %% %/% < <= > >= == != & | ! I offset exp log log10 log2 log1p expm1 sqrt abs sign sin cos"
    " tanh floor ceiling round ifelse pmin pmax is.na as.integer pnorm qnorm dnorm plogis qlogis"
)
def _elementwise(call: Invocation) -> Samples:
    """One call on all the samples laid end to end."""

    def is_per_row(value: object) -> bool:
        return isinstance(value, Samples) or (isinstance(value, Vector) and value.size > 1)

    shape = np.broadcast_shapes(*(lines(v).shape for v in call.values if is_per_row(v)))

    def laid_out(value: Any) -> Vector:
        entries = value.values if isinstance(value, Samples) else value.values.ravel()
        return Vector(np.broadcast_to(entries, shape).ravel(), value.kind)

    result = _plain(call.on([laid_out(v) if is_per_row(v) else v for v in call.values]))
    return Samples(result.values.reshape(shape), result.kind)


_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@_lift("+ - * /")
def _arithmetic(call: Invocation) -> Samples:
    """Broadcasting spares the copies that `_elementwise` would make."""
    if len(call.values) != 2:
        return _elementwise(call)
    return Samples(_ARITHMETIC[call.name](*map(lines, call.values)))


@_lift("[ rep rev head tail lag")
def _selection(call: Invocation) -> Samples:
    """These only pick entries, so calling them on the positions tells which."""
    if not call.is_on_first_alone or any(each.name == "default" for each in call.arguments):
        raise NotBatched
    whole = call.varying[0]
    positions = Vector(np.arange(whole.values.shape[1], dtype=float))
    picked = lines(call.on([positions, *call.values[1:]]))
    is_missing = np.isnan(picked)
    values = np.take(whole.values, np.where(is_missing, 0, picked).astype(np.intp), axis=1)
    return Samples(np.where(is_missing, np.nan, values) if is_missing.any() else values, whole.kind)


@_lift("[<-")
def _replacement(call: Invocation) -> Samples:
    """`x[i] <- value`, as in a loop over time."""
    if len(call.values) != 3:
        raise NotBatched
    whole, subscript, new = call.values
    if isinstance(subscript, Samples):
        if subscript.kind != "logical" or lines(new).shape[-1] != 1:
            raise NotBatched
        return Samples(np.where(subscript.values == 1, lines(new), lines(whole)))
    n = lines(whole).shape[-1]
    picked = lines(call.context.call("[", Vector(np.arange(n, dtype=float)), subscript))
    if np.isnan(picked).any():
        raise NotBatched
    values = np.array(np.broadcast_to(lines(whole), (len(call.varying[0].values), n)))
    values[:, picked.astype(np.intp)] = lines(new)
    return Samples(values)


_ALONG_ROWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as.numeric": lambda values: values,
    "as.vector": lambda values: values,
    "cumsum": lambda values: np.cumsum(values, axis=1),
    "diff": np.diff,
    "mean": lambda values: values.mean(axis=1, keepdims=True),
    "sum": lambda values: values.sum(axis=1, keepdims=True),
}


@_lift(" ".join(_ALONG_ROWS))
def _along_rows(call: Invocation) -> Samples:
    if len(call.values) > 1:
        return _each_sample(call)
    return Samples(_ALONG_ROWS[call.name](call.varying[0].floats))


@_lift("length NROW")
def _length(call: Invocation) -> int:
    return int(call.varying[0].values.shape[1])


@_lift("stats::filter")
def _filter(call: Invocation) -> Samples:
    """A recursive filter is y[t] = x[t] + Σ f[k] y[t − k], from zeros."""
    from scipy.signal import lfilter

    method = call.values[-1]
    is_recursive = isinstance(method, Factor) and method.levels == ["recursive"]
    if not (call.is_on_first_alone and len(call.values) == 3 and is_recursive):
        return _each_sample(call)
    return Samples(lfilter([1], [1, *-lines(call.values[1])], call.varying[0].floats))


@_lift("data.frame tibble")
def _frame(call: Invocation) -> RList:
    """A list of columns serves, for `$` and for a model's `data`."""
    return RList(list(call.values), [given.name or given.text for given in call.arguments])


@_lift("$<-")
def _with_column(call: Invocation) -> object:
    frame, *rest = call.values
    if isinstance(frame, RFrame):
        frame = RList([frame.column(name) for name in frame.names], frame.names)
    return call.on([frame, *rest])
