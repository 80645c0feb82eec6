"""R's functions that make factors."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from nbreg.errors import NbregError, did_you_mean
from nbreg.language import limits
from nbreg.runtime import spelling
from nbreg.runtime.calls import Functions
from nbreg.runtime.coercion import (
    as_factor,
    as_text,
    categories,
    common_length,
    flat,
    numbers,
    relabelled,
)
from nbreg.runtime.evaluator import CallSite
from nbreg.runtime.values import Factor, Value, Vector, logical, one_flag, one_whole, one_word, text

FACTORS = Functions()
# Defaults for arguments to which NULL, passed as None, means something else.
_LEVELS_FOUND = text([])
_MISSING = logical([np.nan])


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
        words = [f"{words[0]}{number + 1}" for number in range(needed)]
    if len(words) != needed:
        raise NbregError(
            f"There are {len(words)} labels for {needed} levels. Give one label per level."
        )
    return relabelled(value, words)


@FACTORS.add("addNA")
def with_missing_level(x: Value, ifany: Value | None = None) -> Factor:
    """Missing values become a last level, called NA."""
    coded = as_factor(x)
    gaps = coded.missing()
    if "NA" in coded.levels and gaps.any():
        raise NbregError('There is a level "NA" beside the missing values. Rename it first.')
    if "NA" in coded.levels or (one_flag(ifany, "ifany") and not gaps.any()):
        return coded
    keys = np.array([*coded.levels, "NA"], dtype=object)
    return replace(coded, codes=np.where(gaps, len(coded.keys), coded.codes), keys=keys)


def _excluding(x: Value, exclude: Value | None) -> Value:
    """As in R, missing values are a level unless `exclude` lists NA."""
    if exclude is _MISSING:
        return x
    coded = as_factor(x)
    if exclude is None or not exclude.missing().any():
        coded = with_missing_level(coded, ifany=logical([1.0]))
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


@FACTORS.add("factor", "as.factor", "C")
def factor(
    site: CallSite,
    x: Value,
    levels: Value | None = _LEVELS_FOUND,
    labels: Value | None = None,
    exclude: Value | None = _MISSING,
    ordered: Value | None = None,
) -> Factor:
    if levels is not _LEVELS_FOUND:
        coded = categories(x).with_levels(_wanted_levels(levels, exclude))
    else:
        coded = found = as_factor(_excluding(x, exclude)).without_unused()
        if labels is not None:  # labels go by position, so new data must take the fitted levels
            coded = found.with_levels(site.remember(lambda: found.levels))
            unseen = found.codes[coded.missing() & ~found.missing()]
            if len(unseen):
                level = found.levels[unseen[0]]
                raise NbregError(f'The level "{level}" was not in the data that were fitted.')
    is_ordered = one_flag(ordered, "ordered", default=isinstance(x, Factor) and x.polynomial)
    made = _labelled(coded, labels)
    return replace(made, kind="ordered" if is_ordered else "factor", source="", numeric=False)


@FACTORS.add("ordered", "as.ordered")
def ordered(
    site: CallSite,
    x: Value,
    levels: Value | None = _LEVELS_FOUND,
    labels: Value | None = None,
    exclude: Value | None = _MISSING,
) -> Factor:
    return replace(factor(site, x, levels, labels, exclude), kind="ordered")


@FACTORS.add("relevel")
def relevel(site: CallSite, x: Value, ref: Value) -> Factor:
    if isinstance(x, Vector) or x.polynomial:
        raise NbregError(
            "`relevel` needs an unordered factor. Write `relevel(factor(x, ordered = FALSE), ...)`."
        )
    coded = replace(plain_categories(x), kind="factor")

    def baseline() -> str:
        if isinstance(ref, Vector):
            return coded.levels[one_whole(ref, "ref", 1, len(coded.keys)) - 1]
        if (word := one_word(ref, "ref")) not in coded.levels:
            raise NbregError(
                f'"{word}" is not a level of this factor.{did_you_mean(word, coded.levels)}'
            )
        return word

    return coded.with_levels(list(dict.fromkeys([site.remember(baseline), *coded.levels])))


def plain_categories(value: Value) -> Factor:
    """A value used as a factor without `factor()`, so its text must really be categories."""
    if isinstance(value, Factor) and value.kind == "text":
        spelling.refuse_disguised(value)
        spelling.refuse_respelled(value)
    return as_factor(value)


@FACTORS.add("interaction")
def interaction(*values: Value, sep: Value | None = None, drop: Value | None = None) -> Factor:
    if not values:
        raise NbregError("`interaction` needs at least one factor.")
    common_length(*values)
    cells = math.prod(max(1, len(categories(value).keys)) for value in values)
    limits.require_within(
        cells, 20 * limits.COLUMNS, "combinations", "Is one of these an ID column?"
    )
    factors = [plain_categories(value) for value in values]
    codes = np.zeros(1, dtype=np.intp)
    stride = 1  # the first factor varies fastest
    for part in factors:
        codes = np.where(
            (codes < 0) | (part.codes < 0), -1, codes + stride * part.codes.astype(np.intp)
        )
        stride *= len(part.keys)
    joint = "." if sep is None else one_word(sep, "sep")
    labels = [
        joint.join(reversed(cell)) for cell in product(*(part.levels for part in reversed(factors)))
    ]
    crossed = relabelled(Factor(codes, np.arange(len(labels))), labels)
    return crossed.without_unused() if one_flag(drop, "drop") else crossed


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


@FACTORS.add("cut")
def cut(
    site: CallSite,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Value:
    values = numbers(flat(x))
    edges = site.remember(lambda: _breaks(values, breaks))
    to_right = one_flag(right, "right", default=True)
    closed = one_flag(include_lowest, "include.lowest")
    codes = np.searchsorted(edges, values, side="left" if to_right else "right") - 1
    if closed:
        codes[values == edges[0 if to_right else -1]] = 0 if to_right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if labels is not None and labels.kind == "logical" and not one_flag(labels, "labels"):
        return Vector(np.where(codes < 0, np.nan, codes + 1), names=x.names)
    digits = 3 if dig_lab is None else one_whole(dig_lab, "dig.lab", 1, 17)
    keys = np.array(_interval_labels(edges, to_right, closed, digits), dtype=object)
    is_ordered = one_flag(ordered_result, "ordered_result")
    binned = Factor(codes, keys, "ordered" if is_ordered else "factor", x.names)
    return _labelled(binned, labels)
