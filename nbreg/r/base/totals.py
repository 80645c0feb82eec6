"""Totals, means, extremes and spreads: of a vector, and of rows or columns."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nbreg.errors import NbregError, count, r_gives
from nbreg.estimate import descriptive
from nbreg.r.base.ordering import sort_keys
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, as_matrix, matrix, named
from nbreg.runtime.formatting import is_nan
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, shortcut
from nbreg.runtime.scalars import doubles, is_plain
from nbreg.runtime.session import Session
from nbreg.runtime.values import Factor, Value, Vector, scalar
from nbreg.runtime.vectors import (
    LARGEST_INTEGER,
    NA,
    NAN,
    as_integers,
    concatenated,
    is_whole_type,
    pruned,
    shaped_like,
    stripped,
)


def _pooled(context: Context, things: tuple[object, ...]) -> Value:
    values = [as_atomic(context.session.library.as_r(thing)) for thing in things]
    return stripped(values[0]) if len(values) == 1 else concatenated(values)


def _present(context: Context, values: np.ndarray, na_rm: bool) -> np.ndarray:
    """Without the missing values if so asked. If they stay, a note says why the result is NA."""
    values = values.ravel()
    gaps = np.isnan(values)
    if not np.count_nonzero(gaps):
        return values
    if not na_rm:
        _note_gaps(context, int(gaps.sum()))
    return values[~gaps] if na_rm else values


def _note_gaps(context: Context, gaps: int) -> None:
    if context.node.place is not None:
        context.note(
            f"`{context.node.text}` is NA because of {count(gaps, 'missing value')}."
            " `na.rm = TRUE` leaves them out."
        )


@function("sum", "prod", rows="summary")
def total(context: Context, *values: object, na_rm: bool = False) -> Any:
    pooled = _pooled(context, values)
    present = _present(context, numbers(pooled), na_rm)
    if context.name == "prod":
        return scalar(present.prod())
    result = np.array([present.sum()])
    return as_integers(result) if is_whole_type(pooled) else result


def _extreme(context: Context, pooled: Value, largest: bool, na_rm: bool) -> Value:
    if pooled.kind == "factor":
        numbers(pooled)  # says that a factor has no order
    keys = sort_keys(pooled)
    present = _present(context, keys, na_rm)
    if not len(present):
        end = scalar(-np.inf if largest else np.inf)
        return pooled.holding(end.values) if pooled.kind == "date" else end
    at = present.argmax() if largest else present.argmin()  # or else the first NaN
    if len(present) < len(keys):
        at = np.flatnonzero(~np.isnan(keys))[at]
    result = pruned(pooled.take(np.array([at])))
    if math.isnan(keys[at]):  # NA goes before NaN
        unknown = np.flatnonzero(np.isnan(keys) & ~is_nan(keys))[:1]
        return pruned(pooled.take(unknown)) if len(unknown) else result
    return Vector(result.data.astype(np.int64)) if pooled.kind == "logical" else result


@function("max", "min", rows="summary")
def extreme(context: Context, *values: object, na_rm: bool = False) -> Value:
    return _extreme(context, _pooled(context, values), context.name == "max", na_rm)


@function("range", rows="summary")
def range_(context: Context, *values: object, na_rm: bool = False, finite: bool = False) -> Value:
    pooled = _pooled(context, values)
    if finite and isinstance(pooled, Vector):
        pooled = pooled.take(np.isfinite(pooled.floats))
    return concatenated([_extreme(context, pooled, largest, na_rm) for largest in (False, True)])


@function("any", "all")
def quantifier(context: Context, *values: object, na_rm: bool = False) -> Any:
    flags = numbers(_pooled(context, values))
    is_any = context.name == "any"
    if (np.abs(flags) > 0).any() if is_any else (flags == 0).any():
        return is_any
    return NA if np.isnan(flags).any() and not na_rm else not is_any


def _one_column(context: Context, x: object) -> Value:
    if isinstance(x, RFrame):
        raise NbregError(
            f"`{context.name}` takes one column, as in `{context.name}(d$x)`."
            f" For every column, write `sapply(d, {context.name})`."
        )
    return as_atomic(context.session.library.as_r(x))


def _like(value: Value, number: float) -> Vector | float:
    """The mean of dates is a date."""
    if isinstance(value, Vector) and value.kind == "date":
        if number % 1 > 0 and not (value.floats % 1 > 0).any():
            r_gives("this date a fraction of a day that it doesn't show. Here it is whole.")
            number = math.floor(number)
        return value.holding(np.array([number], dtype=float))
    return number


@function("mean", rows="summary")
def mean(context: Context, x: object, trim: float = 0.0, na_rm: bool = False) -> Vector | float:
    value = _one_column(context, x)
    values = numbers(value).ravel()
    if trim >= 0.5:
        raise NbregError("`trim` is a share under 0.5. For several numbers, write `mean(c(1, 2))`.")
    result = descriptive.mean(values) if len(values) else NAN
    if math.isnan(result):
        values = _present(context, values, na_rm)
        result = descriptive.mean(values) if len(values) else NAN
    if trim > 0 and len(values) and not np.isnan(values).any():
        cut = int(len(values) * trim)
        result = descriptive.mean(np.sort(values)[cut : len(values) - cut])
    return _like(value, float(result))


@shortcut("mean")
def _quick_mean(session: Session, x: object) -> float | None:
    if (values := doubles(x)) is not None:
        return _unless_nan(descriptive.mean(values)) if len(values) else None
    counts = _counts(x)
    return None if counts is None else float(np.add.reduce(counts, dtype=float)) / len(counts)


def _counts(x: object) -> np.ndarray | None:
    """The entries of a plain vector of integers or logicals, if it has some and no NA."""
    if not is_plain(x) or x.kind == "date" or x.values.dtype.kind not in "ib":
        return None
    return x.values if x.values.ndim == 1 and x.size else None


@shortcut("var")
def _quick_variance(session: Session, x: object) -> float | None:
    if (values := doubles(x)) is None and (counts := _counts(x)) is not None:
        values = counts.astype(float)
    return None if values is None or len(values) < 2 else _unless_nan(descriptive.variance(values))


@shortcut("sd")
def _quick_deviation(session: Session, x: object) -> float | None:
    variance = _quick_variance(session, x)
    return variance and math.sqrt(variance)


@shortcut("sum")
def _quick_sum(session: Session, x: object, /) -> float | None:
    if type(x) is float:
        return _unless_nan(x)
    if (counts := _counts(x)) is not None:
        total = np.add.reduce(counts, dtype=float)
        return int(total) if abs(total) <= LARGEST_INTEGER else None
    values = doubles(x)
    return None if values is None else _unless_nan(np.add.reduce(values))


@shortcut("median")
def _quick_median(session: Session, x: object) -> float | None:
    values = doubles(x)
    return None if values is None or not len(values) else _unless_nan(descriptive.median(values))


def _quick_extreme(place_of: Callable[[np.ndarray], Any]) -> Callable[..., float | None]:
    def run(session: Session, x: object, /) -> float | None:
        values = doubles(x)
        if values is None or not len(values):
            return None
        return _unless_nan(values.item(place_of(values)))  # the first NaN, if there is one

    return run


shortcut("max")(_quick_extreme(np.ndarray.argmax))
shortcut("min")(_quick_extreme(np.ndarray.argmin))


def _unless_nan(number: float) -> float | None:
    return float(number) if number == number else None


@function("median", rows="summary")
def median(context: Context, x: object, na_rm: bool = False) -> Vector | float:
    value = _one_column(context, x)
    present = _present(context, numbers(value), na_rm)
    return _like(value, descriptive.median(present) if len(present) else np.nan)


@function("var", rows="summary")
def var(
    context: Context, x: object, y: object = None, na_rm: bool = False, use: str | None = None
) -> Any:
    if x is None:
        raise NbregError("This is NULL. If a column was meant, check the spelling of its name.")
    if y is not None or use is not None or not isinstance(x, Vector) or x.data.ndim == 2:
        return context.call("cov", x, y, use=use or ("na.or.complete" if na_rm else "everything"))
    present = _present(context, x.floats, na_rm)
    return float(descriptive.variance(present)) if len(present) > 1 else np.nan


@function("sd", rows="summary")
def sd(context: Context, x: object, na_rm: bool = False) -> float:
    present = _present(context, numbers(_one_column(context, x)), na_rm)
    return float(np.sqrt(descriptive.variance(present))) if len(present) > 1 else np.nan


@function("mad", rows="summary")
def mad(
    context: Context,
    x: np.ndarray,
    center: float | None = None,
    constant: float = 1.4826,
    na_rm: bool = False,
) -> float:
    present = _present(context, x, na_rm)
    if not len(present):
        return np.nan
    middle = np.median(present) if center is None else center
    return constant * float(np.median(np.abs(present - middle)))


@function("rowSums", "colSums", "rowMeans", "colMeans")
def margin_totals(context: Context, x: Value, na_rm: bool = False) -> Vector:
    if x.data.ndim != 2:
        raise NbregError(f"`{context.name}` needs a matrix or a frame, and this is a vector.")
    if isinstance(x, Factor):
        raise NbregError(f"`{context.name}` needs numbers. Leave out the columns of text first.")
    axis = 1 if context.name.startswith("row") else 0
    values = x.floats
    if context.name.endswith("Sums"):
        result = np.nansum(values, axis) if na_rm else values.sum(axis)
    else:
        counts = (~np.isnan(values)).sum(axis) if na_rm else x.shape[axis]
        result = np.where(counts > 0, descriptive.mean(values.T if axis else values, na_rm), NAN)
    if axis == 1:
        return Vector(result, names=x.names, index=x.index, origin=x.origin)
    return Vector(result) if x.columns is None else named(result, x.columns)


@function("rowsum")
def rowsum(x: object, group: Factor, *, na_rm: bool = False) -> Any:
    """The total of each column in each group."""
    table = as_matrix(x)
    values = numbers(table)
    if len(group) != len(values) or group.missing().any():
        raise NbregError("`group` needs one label for each row, with none missing.")
    used = group.without_unused()
    totals = np.zeros((len(used.keys), values.shape[1]))
    np.add.at(totals, used.codes, np.where(np.isnan(values), 0, values) if na_rm else values)
    result = matrix(totals, used.levels, table.columns)
    return as_frame(result) if isinstance(x, RFrame) else result


def _per_column(given: Vector | None, computed: np.ndarray, name: str) -> np.ndarray | None:
    """TRUE computes it, FALSE leaves the values alone, and numbers stand."""
    if given is None or given.kind == "logical":
        return computed if given is None or given.floats.all() else None
    if given.size != len(computed):
        raise NbregError(f"`{name}` needs one number for each of {count(len(computed), 'column')}.")
    return given.floats.ravel()


@function("scale", rows="rowwise")
def scale(
    context: Context, x: object, center: Vector | None = None, scale: Vector | None = None
) -> Vector:
    table = as_matrix(x)
    values = numbers(table)

    def learn() -> tuple[np.ndarray | None, np.ndarray | None]:
        gaps = np.isnan(values)
        has_gaps = gaps.any()
        centres = _per_column(center, descriptive.mean(values, bool(has_gaps)), "center")
        deviations = values if centres is None else values - centres
        present = len(values)
        if has_gaps:
            deviations = np.where(gaps, 0, deviations)
            present -= gaps.sum(axis=0)
        squares = np.einsum("ij,ij->j", deviations, deviations)
        spreads = _per_column(scale, np.sqrt(squares / np.maximum(present - 1, 1)), "scale")
        if not np.isfinite(squares).all():
            context.note("`scale` gives NaN unless the values are finite. Leave out infinite ones.")
        elif spreads is not None and not spreads.all():
            context.note("A constant can't be scaled, so `scale` gives NaN. Leave it out.")
        return centres, spreads

    centres, spreads = context.remember(learn, table)
    if centres is not None:
        values = values - centres
    if spreads is not None:
        values = values / spreads
    used = {"scaled:center": centres, "scaled:scale": spreads}
    result = shaped_like(Vector(values), table)
    result.attributes = {
        key: Vector(each) if table.columns is None else named(each, table.columns)
        for key, each in used.items()
        if each is not None
    }
    return result
