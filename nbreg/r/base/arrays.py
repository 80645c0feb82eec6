"""Arrays and tables of three dimensions or more.

One is held as its entries in R's order, with its layout among the attributes, so arithmetic and
totals need to know nothing of it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.printing import MOST_ROWS
from nbreg.runtime import replacement, subscripts
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import MULTIWAY, as_atomic, matrix, named
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words, is_factor, names_of, pruned, shaped_like, stripped

Sides: TypeAlias = Sequence[Sequence[str] | None]


def cells_of(x: Value) -> np.ndarray:
    """In the shape of a vector, a matrix or an array."""
    return x.data.reshape(x.attributes.get("dim", x.shape), order="F")


def sides_of(x: Value) -> list[Sequence[str] | None]:
    """The labels along each dimension."""
    return list(x.attributes.get("dimnames") or [names_of(x), x.columns][: x.data.ndim])


def titles_of(x: Value) -> list[str]:
    return list(x.attributes.get("dimension_names") or [""] * cells_of(x).ndim)


def laid_out(cells: Value, sides: Sides, titles: Sequence[str], is_table: bool) -> Any:
    """`cells` have any number of dimensions."""
    attributes: dict[str, Any] = {"class": ("table",)} if is_table else {}
    if is_table or (any(titles) and len(sides) > 1):
        attributes["dimension_names"] = tuple(titles)
    if len(sides) > 2:
        classes = (MULTIWAY, "table" if is_table else "array")
        attributes |= {"class": classes, "dim": cells.shape, "dimnames": tuple(sides)}
        return replace(stripped(cells), attributes=attributes)
    result = matrix(cells, *sides) if len(sides) == 2 else named(cells, sides[0])  # type: ignore[arg-type]
    return replace(result, attributes=attributes)


def _along(x: Value, cells: np.ndarray, axes: Sequence[int], sides: Sides | None = None) -> Any:
    """Other cells, along some of the dimensions of `x`."""
    sides, titles = sides or sides_of(x), titles_of(x)
    is_table = "table" in class_of(x) and len(axes) > 1
    entries = pruned(x.holding(cells))
    return laid_out(entries, [sides[at] for at in axes], [titles[at] for at in axes], is_table)


def with_sides(cells: Value, given: RList | None, is_table: bool = False) -> Any:
    items = [*(given.items if given else ()), *[None] * cells.data.ndim][: cells.data.ndim]
    sides = [each and as_words(as_atomic(each)).tolist() for each in items]
    if any(side and len(side) != size for side, size in zip(sides, cells.shape, strict=True)):
        raise NbregError("`dimnames` needs one name for each place along a dimension, or NULL.")
    titles = [*((given and given.names) or ()), *[""] * len(sides)][: len(sides)]
    return laid_out(cells, [side or None for side in sides], titles, is_table)


@method("dimnames<-", MULTIWAY)
def with_dimnames(x: Value, value: RList | None) -> Any:
    return with_sides(x.holding(cells_of(x)), value, "table" in class_of(x))


@method("dimnames", MULTIWAY)
def dimnames(x: Value) -> RList | None:
    sides = [text(side) if side else None for side in sides_of(x)]
    titles = x.attributes.get("dimension_names")
    return RList(sides, titles and list(titles)) if any(sides_of(x)) else None


@method("rownames", MULTIWAY)
@method("colnames", MULTIWAY)
def side(context: Context, x: Value) -> Any:
    return sides_of(x)[context.name == "colnames"]


def _chosen(x: Value, slots: list[subscripts.Slot]) -> list[np.ndarray]:
    shape = cells_of(x).shape
    if len(slots) != len(shape):
        raise NbregError(f"This has {len(shape)} dimensions. Give a subscript for each, or one.")
    chosen = list(map(subscripts.positions, slots, shape, sides_of(x)))
    if any(each.min(initial=0) < 0 for each in chosen):
        raise NbregError("A subscript of an array is NA. Wrap the condition in `which()`.")
    return chosen


def _slots(dots: Sequence[Promise]) -> list[subscripts.Slot]:
    slots = subscripts.given(dots)
    if len(slots) == 1 and slots[0] and slots[0].kind == "number" and slots[0].data.ndim == 2:
        raise NbregError("An array takes no matrix of positions. Give a subscript for each side.")
    return slots


@method("[", MULTIWAY)
def part(x: Value, /, *dots: Promise, drop: bool = True) -> Any:
    slots = _slots(dots)
    if len(slots) == 1:
        return subscripts.of_value(x, slots)
    chosen = _chosen(x, slots)
    sides = [
        side and [side[at] for at in each] for side, each in zip(sides_of(x), chosen, strict=True)
    ]
    axes = [at for at, each in enumerate(chosen) if len(each) != 1 or not drop]
    cells = cells_of(x)[np.ix_(*chosen)]
    if not axes:
        return pruned(x.holding(cells.ravel()))
    return _along(x, cells.reshape([len(chosen[at]) for at in axes]), axes, sides)


@method("[<-", MULTIWAY)
def with_part(x: Value, /, *dots: Promise, value: Value) -> Value:
    slots = _slots(dots)
    if len(slots) > 1:
        places = np.ravel_multi_index(np.ix_(*_chosen(x, slots)), cells_of(x).shape, order="F")
        slots = [Vector(np.ravel(places, order="F") + 1)]
    return replacement.in_value(x, slots, value)


def axes_of(x: Value, margin: Value) -> list[int]:
    """Dimensions by their numbers or their titles, counted from 0."""
    known = titles_of(x)
    if isinstance(margin, Vector) and not set(margin.floats) <= set(range(1, len(known) + 1)):
        raise NbregError("`margin` is 1 for rows or 2 for columns, and must exist in the table.")
    axes: list[int] = subscripts.positions(margin, len(known), known).tolist()
    if len(set(axes)) < len(axes):
        raise NbregError("A dimension is named twice. Keep one.")
    return axes


@function("aperm")
def permuted(a: Value, perm: Value | None = None) -> Any:
    cells = cells_of(a)
    axes = list(reversed(range(cells.ndim))) if perm is None else axes_of(a, perm)
    return _along(a, cells.transpose(axes), axes)


@method("apply", MULTIWAY, lacks=["simplify"])
def apply(context: Context, X: Value, MARGIN: Value, FUN: Callback, *dots: Promise) -> Any:
    kept = axes_of(X, MARGIN)
    rest = [at for at in range(cells_of(X).ndim) if at not in kept]
    cells = cells_of(X).transpose([*rest, *kept])
    shape = cells.shape[len(rest) :]
    slices = np.moveaxis(cells.reshape((*cells.shape[: len(rest)], -1), order="F"), -1, 0)
    results = [
        as_atomic(FUN(_along(X, each, rest) if rest else X.holding(each.reshape(1)), *dots))
        for each in context.progress(slices, len(slices))
    ]
    if len({each.size for each in results}) != 1 or any(map(is_factor, results)):
        raise NbregError("On an array, `FUN` must give as many numbers or words for each part.")
    entries = context.call("c", *results)
    sides, titles = [sides_of(X)[at] for at in kept], [titles_of(X)[at] for at in kept]
    if (first := results[0]).size != 1:
        inner = names_of(first) if first.data.ndim == 1 else None
        shape, sides, titles = (first.size, *shape), [inner, *sides], ["", *titles]
    return laid_out(entries.holding(entries.data.reshape(shape, order="F")), sides, titles, False)


@method("is.na", MULTIWAY)
def is_na(x: Value) -> Value:
    return shaped_like(Vector(x.missing(), "logical"), x)


@method("unname", MULTIWAY)
def without_names(obj: Value) -> Any:
    return with_dimnames(obj, None)


@method("head", MULTIWAY)
@method("tail", MULTIWAY)
@method("unique", MULTIWAY)
@method("duplicated", MULTIWAY)
def of_rows(context: Context, x: Value, n: Value | None = None) -> None:
    """R's go by whole slices, where the entries one by one would give another answer."""
    raise NbregError(f"nbreg's `{context.name}` takes no array. Pick a matrix, as in `a[, , 1]`.")


@method("print", MULTIWAY)
def print_layers(context: Context, x: Value) -> None:
    """A matrix for each combination of the further dimensions, the third varying fastest."""
    cells, sides, titles = cells_of(x), sides_of(x), titles_of(x)

    def label(axis: int, at: int) -> str:
        side = sides[axis]
        if side and "dimension_names" in x.attributes:
            return f"{titles[axis]} = {side[at]}"
        return side[at] if side else str(at + 1)

    layers = math.prod(cells.shape[2:])
    for backwards in itertools.islice(np.ndindex(cells.shape[:1:-1]), MOST_ROWS):
        place = backwards[::-1]
        context.write(f", , {', '.join(itertools.starmap(label, enumerate(place, 2)))}\n\n")
        context.show(_along(x, cells[(..., *place)], [0, 1]))
        context.write("\n")
    if layers > MOST_ROWS:
        context.write(f" [ {layers - MOST_ROWS:,} more layers ]\n")
