"""The `apply` family, and other functions that call functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate import descriptive
from nbreg.r.base.arrays import laid_out, sides_of
from nbreg.r.base.combining import length_of, picked, unlisted
from nbreg.r.base.turns import Items, turns
from nbreg.runtime import operators
from nbreg.runtime.context import Callback, Context, promised
from nbreg.runtime.convert import as_atomic, as_list, matrix, named_list
from nbreg.runtime.environment import Code, Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin, Closure, RList
from nbreg.runtime.session import Jump
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import (
    as_integers,
    as_words,
    concatenated,
    is_factor,
    is_integer,
    is_text,
    labels,
    names_of,
    note_dates_kept,
    pruned,
    require_length,
    shaped_like,
    without_levels,
)

# Each goes down the first axis.
_SUMMARIES: dict[str, Callable[[np.ndarray], Any]] = {
    "sum": partial(np.sum, axis=0),
    "mean": descriptive.mean,
    "median": partial(np.median, axis=0),
    "min": partial(np.min, axis=0),
    "max": partial(np.max, axis=0),
    "sd": lambda values: np.sqrt(descriptive.variance(values)),
    "var": descriptive.variance,
}


def simplified(results: RList) -> Any:
    """Single values make a vector, and vectors of one length the columns of a matrix."""
    items = results.items
    if not items or not all(isinstance(item, Vector | Factor | RList | RFrame) for item in items):
        return results
    sizes = {length_of(item) for item in items}
    if len(sizes) > 1 or sizes == {0}:
        return results
    if not all(isinstance(item, Vector | Factor) for item in items):
        raise NbregError(
            "Each call gave a list, and nbreg has no matrix of lists. Return a vector made with"
            " `c()`, or use `lapply` or `simplify = FALSE`."
        )
    if sizes == {1}:
        is_bare = results.names is None and all(item.names is None for item in items)
        return concatenated(items) if is_bare else unlisted(results)
    entries = concatenated(items)
    entries = text(as_words(entries)) if is_factor(entries) else entries  # no matrix has levels
    first = items[0]
    return matrix(
        entries.holding(entries.data.reshape((first.size, len(items)), order="F")),
        rows=first.names if first.data.ndim == 1 else None,
        columns=results.names,
    )


def _names_for(x: object, entries: Items) -> list[str] | None:
    """Text with no names lends its own words."""
    if entries.names is None and is_text(x):
        return ["NA" if w is None else w for w in as_words(as_atomic(x)).ravel(order="F")]
    return entries.names


@function("lapply")
def lapply(context: Context, X: object, FUN: Callback, *dots: Promise) -> RList:
    return _applied(context, X, FUN, dots).as_list()


def _applied(context: Context, x: object, function: Callback, dots: Sequence[Promise]) -> Items:
    entries = Items.of(context.session.library.as_r(x))
    return replace(turns(context, function, [entries], [None], dots), names=entries.names)


def _gathered(results: Items, simplify: bool) -> Any:
    if not simplify:
        return results.as_list()
    vector = results.as_vector()
    return simplified(results.as_list()) if vector is None else vector


@function("sapply")
def sapply(
    context: Context,
    X: object,
    FUN: Callback,
    *dots: Promise,
    simplify: bool = True,
    USE_NAMES: bool = True,
) -> Any:
    results = _applied(context, X, FUN, dots)
    if USE_NAMES:
        results.names = _names_for(X, results)
    result = _gathered(results, simplify)
    note_dates_kept("sapply", result)
    return result


def _typed_like(results: Value, model: Value) -> Value:
    """Truth values, factors and whole numbers rise to the type of a `model` of numbers."""
    if model.kind != "number" or results.kind in ("text", "date"):
        return results
    values = without_levels(results).data.astype(float)
    is_whole = is_integer(model) and not (values % 1).any()
    return shaped_like(Vector(as_integers(values) if is_whole else values), results)


def _stacked(entries: Value, layer: Value, names: list[str] | None) -> Any:
    """Matrices like `layer`, one behind another."""
    cells = entries.holding(entries.data.reshape((*layer.shape, -1), order="F"))
    return laid_out(cells, [*sides_of(layer), names], [""] * 3, is_table=False)


@function("vapply")
def vapply(
    context: Context,
    X: object,
    FUN: Callback,
    FUN_VALUE: Value,
    *dots: Promise,
    USE_NAMES: bool = True,
) -> Any:
    results = sapply(context, X, FUN, *dots, simplify=False)
    if any(length_of(item) != FUN_VALUE.size for item in results.items):
        raise NbregError(f"`FUN.VALUE` has {FUN_VALUE.size} entries, and a result has not.")
    if not results.items:
        return FUN_VALUE.take(slice(0))
    result = _typed_like(simplified(results), FUN_VALUE)
    if FUN_VALUE.data.ndim == 2 and FUN_VALUE.size > 1:
        return _stacked(result, FUN_VALUE, results.names if USE_NAMES else None)
    if result.data.ndim == 2:
        rows = result.names if FUN_VALUE.names is None else FUN_VALUE.names
        return matrix(result, rows, results.names) if USE_NAMES else matrix(result)
    return context.call("names<-", result, results.names if USE_NAMES else None)


@function("mapply")
def mapply(
    context: Context,
    FUN: Callback,
    *dots: Promise,
    MoreArgs: RList | None = None,
    SIMPLIFY: bool = True,
    USE_NAMES: bool = True,
) -> Any:
    lists = [Items.of(each.value) for each in dots]
    size = max(map(len, lists), default=0)
    if any(not len(entries) or size % len(entries) for entries in lists if size):
        raise NbregError(f"The arguments of `{context.name}` need one length.")
    fixed = _arguments(context, MoreArgs or RList([]))
    results = turns(context, FUN, lists, [each.name for each in dots], fixed)
    if USE_NAMES and lists and len(lists[0]) == size:
        results.names = _names_for(dots[0].value, lists[0])
    return _gathered(results, SIMPLIFY)


@function("Map")
def map_(context: Context, f: Callback, *dots: Promise) -> Any:
    return mapply(context, f, *dots, SIMPLIFY=False)


@function("Vectorize")
def vectorise(context: Context, FUN: Callback, vectorize_args: list[str] | None = None) -> Closure:
    """A function of the same parameters, which hands the arguments that it gets to `mapply`."""
    inner = FUN.function
    if not isinstance(inner, Closure) or inner.formals.unnamed_extras:
        raise NbregError("`Vectorize` takes a function of the script's own, with no `...`.")
    varying = inner.formals.names if vectorize_args is None else vectorize_args

    def body(env: Environment) -> Any:
        given = {name: each for name, each in env.variables.items() if each.env is not env}
        dots = [each.renamed(name) for name, each in given.items() if name in varying]
        fixed = named_list({name: given[name].value for name in given if name not in varying})
        caller = Context("mapply", None, env)
        return mapply(caller, Callback(inner, env), *dots, MoreArgs=fixed)

    return replace(inner, body=body)


def _turn(code: Code, env: Environment) -> Any:
    """It has its own variables and may `return`, as the body of a function would."""
    try:
        return code(Environment(env))
    except Jump as jump:
        if jump.word != "return":
            raise
        return jump.value


@function("replicate")
def replicate(context: Context, n: int, expr: Promise, simplify: bool = True) -> Any:
    require_length(n)
    code = context.session.compiled(expr.node)
    found = Items([_turn(code, expr.env) for _ in context.progress(range(n), n)])
    if simplify and (vector := found.as_vector()) is not None:
        return vector
    results = found.as_list()
    first = results.items[0] if results.items else None
    is_matrix = isinstance(first, Value) and first.data.ndim == 2 and first.size > 1
    shapes = {getattr(each, "shape", None) for each in results.items} if is_matrix else set()
    if simplify and isinstance(first, Value) and shapes == {first.shape}:
        return _stacked(concatenated(results.items), first, None)
    return simplified(results) if simplify else results


def _of_each_row(function: object, table: Value) -> Vector | None:
    """A common summary of all rows at once. None for what needs a call per row."""
    summary = _SUMMARIES.get(function.name) if isinstance(function, Builtin) else None
    is_plain = table.kind == "number" and table.data.dtype == float and min(table.shape) > 1
    if summary is None or not is_plain or not np.isfinite(table.data).all():
        return None
    names = names_of(table)
    return Vector(summary(table.data.T), names=None if names is None else labels(names))


@function("apply")
def apply(
    context: Context,
    X: Value,
    MARGIN: np.ndarray,
    FUN: Callback,
    *dots: Promise,
    simplify: bool = True,
) -> Any:
    if X.data.ndim != 2:
        raise NbregError("`apply` needs a matrix or a frame. For a vector, use `sapply`.")
    if MARGIN.tolist() == [1, 2]:
        if not simplify:
            raise NbregError("nbreg has no matrix of lists. Leave out `simplify = FALSE`.")
        cells = sapply(context, X.holding(X.data.ravel(order="F")), FUN, *dots, USE_NAMES=False)
        return matrix(context.call("dim<-", cells, np.array(X.shape)), X.names, X.columns)
    if MARGIN.tolist() not in ([1], [2]):
        raise NbregError("`MARGIN` is 1 for rows, 2 for columns, or `c(1, 2)` for entries.")
    table = X if MARGIN.item() == 1 else context.call("t", X)
    if simplify and not dots and (quick := _of_each_row(FUN.function, table)) is not None:
        return quick
    names = None if table.columns is None else labels(table.columns)
    lines = [replace(pruned(table.holding(line)), names=names) for line in table.data]
    results = RList(
        [FUN(line, *dots) for line in context.progress(lines, len(lines))], names_of(table)
    )
    if not simplify:
        return results
    if all(isinstance(item, Vector | Factor) and item.size == 1 for item in results.items):
        results.items = [item.holding(item.data.ravel()) for item in results.items]
    if any(isinstance(item, RList | RFrame) for item in results.items):
        return results
    return simplified(results)


def _arguments(context: Context, entries: RList) -> list[Promise]:
    names = entries.names or [""] * len(entries)
    given = promised(context.env, entries.items, {})
    return [each.renamed(name or None) for each, name in zip(given, names, strict=True)]


@function("do.call")
def do_call(context: Context, what: Callback, args: RList) -> Any:
    return context.passed_on(what(*_arguments(context, args)))


@function("Reduce")
def reduce(f: Callback, x: RList, init: Promise | None = None, *, accumulate: bool = False) -> Any:
    items = x.items if init is None else [init.value, *x.items]
    totals = items[:1]
    for item in items[1:]:
        totals.append(f(totals[-1], item))
    if not accumulate:
        return totals[-1] if totals else None
    singles = all(isinstance(total, Vector | Factor) and total.size == 1 for total in totals)
    return unlisted(RList(totals)) if singles else RList(totals)


@function("Filter")
def filter_(f: Callback, x: object) -> Any:
    flags = [operators.one_condition(f(item), "Filter") is True for item in as_list(x).items]
    return picked(x, np.flatnonzero(flags))
