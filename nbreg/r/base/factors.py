"""Making factors, and their levels."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from nbreg.errors import NbregError, count, did_you_mean, r_gives
from nbreg.language import limits
from nbreg.runtime.coercion import (
    as_factor,
    as_text,
    categories,
    common_length,
    flat,
    numbers,
    plain_categories,
    relabelled,
)
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import LIBRARY, function
from nbreg.runtime.objects import Entries, RList
from nbreg.runtime.parameters import Whole
from nbreg.runtime.sizes import limited
from nbreg.runtime.values import Factor, Value, Vector, logical, one_flag, one_whole, one_word, text
from nbreg.runtime.vectors import (
    Atomic,
    as_words,
    is_factor,
    is_text,
    require_length,
    stripped,
    with_nan_level,
)

LIBRARY.aliases["C"] = "factor"  # as in statsmodels

# Defaults for arguments to which NULL, passed as None, means something else.
_LEVELS_FOUND = text([])
_MISSING = logical([np.nan])
# The level that `addNA` makes. It is told from a word "NA" by being this very object.
_NA_LEVEL = "na".upper()


def _words(value: Value, name: str) -> list[str]:
    if value.missing().any():
        raise NbregError(f"`{name}` can't hold a missing value.")
    return list(as_text(value).labels())


def _labelled(value: Factor, labels: Value | None) -> Factor:
    if labels is None:
        return value
    words = _words(labels, "labels")
    needed = len(value.keys)
    if len(words) == 1 < needed:
        words = limited(f"{words[0]}{number + 1}" for number in range(needed))
    if len(words) != needed:
        raise NbregError(
            f"There are {len(words)} labels for {needed} levels. Give one label per level."
        )
    return relabelled(value, words)


def _in_rows_of(result: Atomic, x: Value) -> Atomic:
    has_rows = x.origin is not None or x.index is not None
    return result.indexed(x.index, x.origin) if has_rows and x.size == len(x) else result


def _like(result: Factor, x: Value) -> Factor:
    """With the names and the rows of the vector that it was made from."""
    is_named = x.names is not None and x.data.ndim == 1
    return _in_rows_of(replace(result, names=x.names) if is_named else result, x)


@function("addNA", rows="rowwise")
def with_missing_level(x: Entries, ifany: bool = False) -> Factor:
    """Missing values become a last level, called NA."""
    coded = _like(as_factor(stripped(x)), x)
    gaps = coded.missing()
    if "NA" in coded.levels and gaps.any():
        raise NbregError('There is a level "NA" beside the missing values. Rename it first.')
    if "NA" in coded.levels or (ifany and not gaps.any()):
        return coded
    keys = np.array([*coded.levels, _NA_LEVEL], dtype=object)
    return replace(coded, codes=np.where(gaps, len(coded.keys), coded.codes), keys=keys)


def without_missing_level(coded: Factor) -> Factor:
    """The reverse of `addNA`."""
    if coded.keys.dtype != object or "NA" not in coded.levels:
        return coded
    return coded.with_levels([level for level in coded.levels if level is not _NA_LEVEL])


def _excluding(x: Value, exclude: Value | None) -> Factor:
    """As in R, missing values are a level unless `exclude` lists NA."""
    coded = with_nan_level(as_factor(x), x)
    if exclude is _MISSING:
        return without_missing_level(coded)
    if exclude is None or not exclude.missing().any():
        coded = with_missing_level(coded, ifany=True)
    excluded = set() if exclude is None else set(as_text(exclude).labels())
    return coded.with_levels([level for level in coded.levels if level not in excluded])


def _wanted_levels(levels: Value | None, exclude: Value | None) -> list[str]:
    if levels is None:
        raise NbregError("With `levels = NULL` every value would be missing. Leave `levels` out.")
    if exclude is not _MISSING:
        raise NbregError("nbreg's `factor` takes `levels` or `exclude`. Keep one.")
    wanted = _words(levels, "levels")
    if len(set(wanted)) < len(wanted):
        raise NbregError("`levels` names a level twice. Give each once.")
    return wanted


def _spelt_as(x: Value, levels: Value | None) -> Factor:
    """TRUE and FALSE are the levels 1 and 0, and the other way round."""
    kinds = x.kind, None if levels is None else levels.kind
    if kinds == ("logical", "number"):
        return categories(Vector(numbers(x)))
    coded = categories(x)
    if kinds != ("number", "logical"):
        return coded
    if x.data.dtype == float and not x.missing().any():
        r_gives("NA for 0 and 1 as the levels FALSE and TRUE, unless they are integers.")
    return relabelled(coded, [{"0": "FALSE", "1": "TRUE"}.get(word, word) for word in coded.levels])


@function("factor", rows="rowwise")
def factor(
    context: Context,
    x: Entries,
    levels: Value | None = _LEVELS_FOUND,
    labels: Value | None = None,
    exclude: Value | None = _MISSING,
    ordered: bool | None = None,
) -> Factor:
    entries = stripped(x)
    if levels is not _LEVELS_FOUND:
        wanted = _wanted_levels(levels, exclude)
        coded = _spelt_as(entries, levels).with_levels(wanted)
    else:
        coded = found = _excluding(entries, exclude).without_unused()
        if labels is not None:  # labels go by position, so new data must take the fitted levels
            coded = found.with_levels(context.remember(lambda: found.levels, x))
            unseen = found.codes[coded.missing() & ~found.missing()]
            if len(unseen):
                level = found.levels[unseen[0]]
                raise NbregError(f'The level "{level}" was not in the data that were fitted.')
    if ordered is None:
        ordered = isinstance(x, Factor) and x.polynomial
    made = _like(_labelled(coded.uncontrasted(), labels), x)
    return replace(made, kind="ordered" if ordered else "factor", source="", numeric=False)


@function("as.factor", rows="rowwise")
def as_factor_(context: Context, x: Entries) -> Factor:
    """Unlike `factor`, it keeps the levels that no entry has."""
    if isinstance(x, Factor) and is_factor(x):
        return replace(x, numeric=False)
    return factor(context, x)


@function("ordered", "as.ordered", rows="rowwise")
def ordered(
    context: Context,
    x: Entries,
    levels: Value | None = _LEVELS_FOUND,
    labels: Value | None = None,
    exclude: Value | None = _MISSING,
) -> Factor:
    return factor(context, x, levels, labels, exclude, ordered=True)


@function("relevel", rows="rowwise")
def relevel(context: Context, x: Entries, ref: Value) -> Factor:
    if isinstance(x, Vector) or x.polynomial:
        raise NbregError(
            "`relevel` needs an unordered factor. Write `relevel(factor(x, ordered = FALSE), ...)`."
        )
    coded = replace(plain_categories(x), kind="factor", contrasts=None)

    def baseline() -> str:
        if isinstance(ref, Vector):
            return coded.levels[one_whole(ref, "ref", 1, len(coded.keys)) - 1]
        if (word := one_word(ref, "ref")) not in coded.levels:
            raise NbregError(
                f'"{word}" is not a level of this factor.{did_you_mean(word, coded.levels)}'
            )
        return word

    return coded.with_levels(list(dict.fromkeys([context.remember(baseline, x), *coded.levels])))


@function("interaction", rows="elementwise")
def interaction(*given: object, sep: str = ".", drop: bool = False) -> Factor:
    is_list = len(given) == 1 and isinstance(given[0], RFrame | RList)
    values = [as_atomic(each) for each in (as_list(given[0]).items if is_list else given)]
    if not values:
        raise NbregError("`interaction` needs at least one factor.")
    common_length(*values)
    cells = math.prod(max(1, len(categories(value).keys)) for value in values)
    limits.require_within(
        cells, 20 * limits.COLUMNS, "combinations", "Is one of these an ID column?"
    )
    factors = [with_nan_level(plain_categories(value), value) for value in values]
    codes = np.zeros(1, dtype=np.intp)
    stride = 1  # the first factor varies fastest
    for part in factors:
        codes = np.where(
            (codes < 0) | (part.codes < 0), -1, codes + stride * part.codes.astype(np.intp)
        )
        stride *= len(part.keys)
    combinations = product(*(part.levels for part in reversed(factors)))
    labels = limited(sep.join(reversed(cell)) for cell in combinations)
    crossed = relabelled(Factor(codes, np.arange(len(labels))), labels)
    crossed = _in_rows_of(crossed, max(values, key=len))
    return crossed.without_unused() if drop else crossed


def _breaks(values: np.ndarray, breaks: Value) -> np.ndarray:
    if len(breaks) != 1:
        limits.require_within(len(breaks), limits.COLUMNS, "breaks", "Use fewer.")
        edges = np.sort(numbers(flat(breaks)))
        if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
            raise NbregError(
                "`breaks` must be two or more different numbers, or a number of intervals."
            )
        return edges
    intervals = one_whole(breaks, "breaks", 2, limits.COLUMNS)
    present = values[~np.isnan(values)]
    if not len(present) or np.isinf(present).any():
        raise NbregError(
            "`cut` needs finite values to divide their range. Give the `breaks` yourself."
        )
    low, high = present.min(), present.max()
    # The range is widened by a thousandth, so that both extremes fall inside.
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, intervals + 1)
    return np.concatenate(
        [[low - margin], np.linspace(low, high, intervals + 1)[1:-1], [high + margin]]
    )


def _interval_labels(edges: np.ndarray, right: bool, closed: bool, least_digits: int) -> list[str]:
    for digits in range(least_digits, max(least_digits, 17) + 1):
        ends = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    if ends[0] == "-Inf" and ends[-1] == "Inf":  # R pads the two to one width
        ends[-1] = " Inf"
    labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed:
        end = 0 if right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return labels


def _first_days(edges: np.ndarray, breaks: Value) -> list[str]:
    """An interval of dates is called after its start."""
    if breaks.kind != "date":
        raise NbregError("Give `labels`, or give `breaks` as dates.")
    return list(as_words(breaks.holding(edges[:-1])))


@function("cut", rows="rowwise", spelt=["ordered_result"])
def cut(
    context: Context,
    x: Entries,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: bool = False,
    right: bool | None = None,
    dig_lab: Value | None = None,
    ordered_result: bool = False,
) -> Value:
    """Intervals of numbers are closed on the right, and those of dates on the left."""
    if x.kind == "date" and is_text(breaks):
        raise NbregError('Give `breaks` as dates, such as `seq(first, last, by = "month")`.')
    right = x.kind != "date" if right is None else right
    values = numbers(stripped(x))
    edges = context.remember(lambda: _breaks(values, breaks), x)
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if include_lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if labels is not None and labels.kind == "logical" and not one_flag(labels, "labels"):
        return _in_rows_of(Vector(np.where(codes < 0, np.nan, codes + 1)), x)
    digits = 3 if dig_lab is None else one_whole(dig_lab, "dig.lab", 1, 17)
    if x.kind == "date" and labels is None:
        levels = _first_days(edges, breaks)
    else:
        levels = _interval_labels(edges, right, include_lowest, digits)
    keys = np.array(levels, dtype=object)
    binned = Factor(codes, keys, "ordered" if ordered_result else "factor")
    return _in_rows_of(_labelled(binned, labels), x)


@function("levels")
def levels(x: object) -> Factor | None:
    if not isinstance(x, Factor) or x.kind == "text":
        return None
    return text(None if level is _NA_LEVEL else level for level in x.levels)


@function("nlevels")
def nlevels(x: object) -> int:
    return len(x.keys) if isinstance(x, Factor) and x.kind != "text" else 0


@function("levels<-")
def with_levels(x: Value, value: object) -> Factor:
    """A list gives each new level the old ones that it takes in."""
    if not isinstance(x, Factor) or x.kind == "text":
        raise NbregError("Only a factor has levels. Write `factor(x, labels = ...)`.")
    x = replace(x, source="", numeric=False)
    if isinstance(value, RList) and value.names:
        groups = zip(value.names, value.items, strict=True)
        new = {old: name for name, olds in groups for old in as_words(as_atomic(olds))}
        merged = relabelled(x, [new.get(level, "\0") for level in x.levels])
        return merged.with_levels(list(dict.fromkeys(value.names)))
    words = as_words(as_atomic(value)).ravel(order="F").tolist()
    if len(words) < len(x.keys):
        raise NbregError(f"There are {count(len(words), 'name')} for {len(x.keys)} levels.")
    return relabelled(x, words)


@function("droplevels")
def droplevels(x: object) -> Any:
    if not isinstance(x, RFrame):
        value = as_atomic(x)
        if not isinstance(value, Factor):
            raise NbregError("`droplevels` takes a factor or a data frame.")
        return value.without_unused().uncontrasted()
    for name, column in x.items():
        if isinstance(column, Factor) and column.kind != "text":
            x = x.with_column(name, droplevels(column))
    return x


@function("gl")
def gl(
    n: Whole,
    k: Whole,
    length: int | None = None,
    labels: list[str] | None = None,
    ordered: bool = False,
) -> Factor:
    length = n * k if length is None else length
    require_length(max(length, n))
    if min(n, k) < 1 or (labels is not None and len(labels) != n):
        raise NbregError("`n` and `k` must be 1 or more, and `labels` has one for each level.")
    keys = np.array(labels or [str(level + 1) for level in range(n)], dtype=object)
    return Factor(np.arange(length) // k % n, keys, "ordered" if ordered else "factor")


@function("reorder", spelt=["FUN"])
def reorder(
    context: Context,
    x: Factor,
    by: Vector,
    /,
    fun: Callback | None = None,
    *,
    decreasing: bool = False,
) -> Factor:
    parts = [by.take(x.codes == code) for code in range(len(x.keys))]
    scores = np.array(
        [(fun(part) if fun else context.call("mean", part)).floats.item() for part in parts]
    )
    order = np.argsort(-scores if decreasing else scores, kind="stable")
    return x.with_levels([x.levels[code] for code in order]).uncontrasted()
