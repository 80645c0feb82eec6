"""purrr: `map` and its kin."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nbreg.errors import NbregError
from nbreg.r.base.turns import Items, rows_of, turns
from nbreg.r.packages.dplyr.helpers import as_function
from nbreg.r.packages.dplyr.rows import bound_rows
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import named
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, described
from nbreg.runtime.scalars import unboxed
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import as_integers, concatenated

# The kinds of value that each ending takes.
_KINDS = {
    "dbl": ("number", "logical"),
    "int": ("number", "logical"),
    "lgl": ("logical",),
    "chr": ("text",),
}
_ENDINGS = ("", *(f"_{ending}" for ending in (*_KINDS, "df", "dfr")))


def _mapper(context: Context, f: object) -> Callable[..., Any]:
    """A name or a position takes that part of each entry."""
    if isinstance(f, Value):
        return lambda entry: context.call("[[", entry, f)
    return as_function(context, f)


def _as_vector(context: Context, results: RList, ending: str) -> Value:
    for at, item in enumerate(results.items, start=1):
        is_single = isinstance(item, Value) and item.size == 1
        fits = is_single and (item.kind in _KINDS[ending] or item.missing().all())
        if not fits or (ending == "int" and item.floats.item() % 1 > 0):
            found = f"{described(item)} of length {context.call('length', item).data.item()}"
            raise NbregError(
                f"`{context.name}` needs one value of its type from each call, and call {at} gave"
                f" {found}. For a list of anything, use `map`."
            )
    joined = concatenated(results.items)
    if isinstance(joined, Vector) and ending in ("dbl", "int"):
        joined = Vector(as_integers(joined.floats) if ending == "int" else joined.floats)
    return named(joined, results.names) if results.names else joined


def _mapped(
    context: Context, lists: RList, f: object, dots: tuple[Promise, ...], label: str | None
) -> Any:
    """Calls `f` on the lists' first entries, then on their second ones, and so on."""
    inputs = [Items.of(context.session.library.as_r(each)) for each in lists.items]
    sizes = {len(each) for each in inputs} - {1} or {1}
    if len(sizes) > 1:
        raise NbregError(f"The inputs of `{context.name}` need one length.")
    (size,) = sizes
    run = _mapper(context, f)
    if isinstance(run, Callback):
        names = [name or None for name in lists.names or [""] * len(inputs)]
        found = turns(context, run, inputs, names, dots)
    else:
        found = Items([unboxed(run(*row, *dots)) for row in rows_of(context, inputs)])
    found.names = inputs[0].names if len(inputs[0]) == size else None
    ending = context.name.partition("_")[2]
    if context.name.startswith("walk"):
        return context.invisible(lists.items[0])
    if ending == "dbl" and (vector := found.as_vector()) is not None:
        return Vector(vector.floats, names=vector.names)
    results = found.as_list()
    if ending in _KINDS:
        return _as_vector(context, results, ending)
    if ending and label is None:
        return context.call("bind_rows", results)
    return bound_rows(results, label) if ending else results


@function("walk", *(f"map{ending}" for ending in _ENDINGS), ignore=[".progress"])
def map_(context: Context, _x: object, _f: object, *dots: Promise, _id: str | None = None) -> Any:
    return _mapped(context, RList([_x]), _f, dots, _id)


@function("walk2", *(f"map2{ending}" for ending in _ENDINGS), ignore=[".progress"])
def map2(
    context: Context, _x: object, _y: object, _f: object, *dots: Promise, _id: str | None = None
) -> Any:
    return _mapped(context, RList([_x, _y]), _f, dots, _id)


@function(*(f"pmap{ending}" for ending in _ENDINGS), ignore=[".progress"])
def pmap(context: Context, _l: RList, _f: object, *dots: Promise, _id: str | None = None) -> Any:
    return _mapped(context, _l, _f, dots, _id)


@function("list_rbind")
def list_rbind(x: RList) -> Any:
    return bound_rows(x)


@function("reduce", lacks=[".dir"])
def reduce(context: Context, _x: RList, _f: object, *dots: Promise, _init: object = None) -> Any:
    if not _x.items and _init is None:
        raise NbregError("There is nothing to reduce. Give `.init` for that case.")
    total, *rest = _x.items if _init is None else [_init, *_x.items]
    combine = as_function(context, _f)
    for item in rest:
        total = combine(total, item, *dots)
    return total
