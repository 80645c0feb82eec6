"""A vector that differs from sample to sample, and R's functions on all its samples at once.

The interpreter runs the script as it stands. Only these rows know `Samples`. Any other function is
stopped by guard.py when it meets one, and the experiment then runs sample by sample.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate import descriptive
from nbreg.language.programs import Assign, Empty
from nbreg.runtime import calls
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, Library
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import boxed
from nbreg.runtime.values import Factor, Value, Vector
from nbreg.runtime.vectors import FALSE
from nbreg.teach.monte_carlo.draws import Pass

SAMPLEWISE = Library()
_MARK = 2.0**-20  # tells a position from a number that a function fills in, as `lag` may


class NotBatched(NbregError):
    def __init__(self) -> None:
        super().__init__("This runs one sample at a time.")


class Batched:
    """A value that stands for one in each sample."""


def holds_samples(value: object) -> bool:
    if isinstance(value, RList):
        return any(map(holds_samples, value.items))
    return isinstance(value, Batched)


@dataclass(frozen=True, eq=False)
class Samples(Batched):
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
        if call.varying or (rule is _with_column and holds_samples(call.values[0])):
            return rule(call)
        if any(map(holds_samples, call.values)):
            raise NotBatched
        return call.on(call.values)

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
    " tanh floor ceiling round pmin pmax is.na as.integer pnorm qnorm dnorm plogis qlogis"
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


def _branch(context: Context, given: Promise, takers: np.ndarray) -> Promise:
    """R runs a branch only in the samples that take it, which shows if it draws or assigns."""
    is_taken = takers.any(axis=-1)
    if not is_taken.any():
        return Promise(None, given.node, given.env, FALSE)
    drawn = context.state(Pass).lengths
    calls_before = len(drawn)
    value = given.value
    assigns = any(isinstance(part, Assign) for part in given.node.walk())
    if not is_taken.all() and (assigns or len(drawn) > calls_before):
        raise NotBatched
    return Promise(None, given.node, given.env, value)


@SAMPLEWISE.function("ifelse")
def _ifelse(context: Context, test: Promise, yes: Promise, no: Promise) -> object:
    """The result is as long as `test`, so one condition takes a branch's first entry only."""
    flags = lines(test.value)
    branches = [_branch(context, yes, np.abs(flags) > 0), _branch(context, no, flags == 0)]
    call = Invocation("ifelse", context, [test.renamed(None), *branches])
    if not call.varying:
        return call.on(call.values)
    result = _elementwise(call)
    return replace(result, values=result.values[:, : flags.shape[-1]])


_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def _holds_integers(value: object) -> bool:
    return isinstance(value, Samples | Vector) and value.values.dtype.kind in "iub"


@_lift("+ - * /")
def _arithmetic(call: Invocation) -> Samples:
    """Broadcasting spares the copies that `_elementwise` would make. Integers may overflow."""
    if len(call.values) != 2 or all(map(_holds_integers, call.values)):
        return _elementwise(call)
    return Samples(_ARITHMETIC[call.name](*map(lines, call.values)))


@_lift("[ rep rev head tail lag")
def _selection(call: Invocation) -> Samples:
    """These only pick entries, so calling them on the positions tells which."""
    if not call.is_on_first_alone or call.arguments[0].name not in (None, "x"):
        raise NotBatched
    if any(isinstance(value, Factor) for value in call.values):  # `Samples` keep no names
        raise NotBatched
    whole = call.varying[0]
    positions = Vector(np.arange(whole.values.shape[1]) + _MARK)
    picked = lines(call.on([positions, *call.values[1:]]))
    is_missing = np.isnan(picked)
    if (picked[~is_missing] % 1 != _MARK).any():
        raise NotBatched
    values = np.take(whole.values, np.where(is_missing, 0, picked).astype(np.intp), axis=1)
    return Samples(np.where(is_missing, np.nan, values) if is_missing.any() else values, whole.kind)


@_lift("[<-")
def _replacement(call: Invocation) -> Samples:
    """`x[i] <- value`, as in a loop over time."""
    if len(call.values) != 3:
        raise NotBatched
    whole, subscript, new = call.values
    n = lines(whole).shape[-1]
    is_logical = all(getattr(each, "kind", None) == "logical" for each in (whole, new))
    kind: Any = "logical" if is_logical else "number"
    if isinstance(subscript, Samples):
        is_mask = subscript.kind == "logical" and subscript.values.shape[1] in (1, n)
        if not is_mask or lines(new).shape[-1] != 1:
            raise NotBatched
        return Samples(np.where(subscript.values == 1, lines(new), lines(whole)), kind)
    picked = lines(call.context.call("[", Vector(np.arange(n, dtype=float)), subscript))
    if np.isnan(picked).any():
        raise NotBatched
    values = np.array(np.broadcast_to(lines(whole), (len(call.varying[0].values), n)))
    values[:, picked.astype(np.intp)] = lines(new)
    return Samples(values, kind)


_ALONG_ROWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as.numeric": lambda values: values,
    "cumsum": lambda values: np.cumsum(values, axis=1),
    "diff": np.diff,
    "mean": lambda values: descriptive.mean(values.T)[:, None],
    "sum": lambda values: values.sum(axis=1, keepdims=True),
}


@_lift(" ".join(_ALONG_ROWS))
def _along_rows(call: Invocation) -> Samples:
    if len(call.values) > 1:
        return _each_sample(call)
    return Samples(_ALONG_ROWS[call.name](call.varying[0].floats))


@_lift("as.vector")
def _itself(call: Invocation) -> Samples:
    return call.varying[0] if len(call.values) == 1 else _each_sample(call)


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


def _as_frame(columns: RList) -> RList:
    """A list of columns serves, for `$` and for a model's `data`. Single values are recycled."""
    sizes = [len(c) if isinstance(c, Value) else lines(c).shape[-1] for c in columns.items]
    n = max(sizes)
    if not set(sizes) <= {1, n}:
        raise NotBatched

    def recycled(column: Value | Samples) -> Value | Samples:
        if isinstance(column, Samples):
            return replace(column, values=np.repeat(column.values, n, axis=1))
        return column.take(np.zeros(n, dtype=np.intp))

    items = [c if size == n else recycled(c) for c, size in zip(columns.items, sizes, strict=True)]
    return RList(items, columns.names, {"is_frame": True})


@_lift("data.frame tibble")
def _frame(call: Invocation) -> RList:
    names = [given.name or given.text for given in call.arguments]
    for at, given in enumerate(call.arguments):
        if call.name == "tibble" and set(given.node.names) & set(names[:at]):
            raise NotBatched  # it means the earlier column
    return _as_frame(RList(list(call.values), names))


@_lift("$<-")
def _with_column(call: Invocation) -> object:
    owner, *rest = call.values
    if isinstance(owner, RFrame):
        owner = _as_frame(as_list(owner))
    changed = call.on([owner, *rest])
    is_frame = isinstance(owner, RList) and "is_frame" in owner.attributes
    return _as_frame(changed) if is_frame else changed
