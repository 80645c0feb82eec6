"""Comparing values of different kinds: text, factors, dates and long IDs."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from nbreg.errors import NOTE, NbregError, listing, r_gives
from nbreg.runtime import spelling
from nbreg.runtime.coercion import (
    as_text,
    days_since_1970,
    numbers,
    on_the_clock,
)
from nbreg.runtime.formatting import is_nan
from nbreg.runtime.values import (
    EXACT_IN_FLOATS,
    Factor,
    Value,
    Vector,
    positions_among,
)

_SPECIAL = frozenset({"NaN", "Inf", "-Inf"})


def typed_dates(typed: Factor) -> Vector:
    """Text such as "2020-01-31". Only with an offset, as in "+01:00", does it have a zone."""
    zoned = any(re.search(r":\d\d.*[-+Z]", word) for word in typed.levels)
    dates = pd.to_datetime(typed.levels, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        raise NbregError('Write a date year first, as in "2020-01-31".')
    return Vector(typed.spread(days_since_1970(dates)), "date", zone=dates.tz if zoned else None)


def among_dates(dates: Vector, value: Value) -> Vector:
    """What joins dates becomes a date: text as it is spelt, and a number as days since 1970."""
    if isinstance(value, Factor):
        return replace(typed_dates(value.without_unused()), names=value.names)
    return (
        value
        if value.kind == "date"
        else replace(value, values=value.floats, kind="date", zone=dates.zone)
    )


def _typed_numbers(typed: Factor) -> Vector:
    words = [{"TRUE": "1", "FALSE": "0"}.get(word, word) for word in typed.levels]
    for word in words:
        if spelling.plain_number(word) is None:
            raise NbregError(
                f'Numbers are compared with the text "{word}". Compare them with a number.'
            )
    if all(re.fullmatch(r"-?[0-9]{1,40}", word) for word in words):  # perhaps long IDs
        return Vector(typed.spread(np.array([int(word) for word in words], dtype=object)))
    return Vector(typed.spread(map(float, words)))


def _note_compared_as_text(words: Factor, typed: Vector, other: Vector, ordering: bool) -> None:
    """R turns the numbers into text instead, by which "10" < 9 and "01" != 1."""
    if ordering:
        size = max(words.size, other.size)
        ways = (comparable(words, as_text(other), ordering), (typed.floats, other.floats))
        theirs, ours = (np.sign(np.resize(a, size) - np.resize(b, size)) for a, b in ways)
        differs = not np.array_equal(theirs, ours, equal_nan=True)
    else:
        met = np.isin(typed.floats, other.floats)
        spelt = as_text(replace(typed.take(met), kind=other.kind))
        differs = bool((spelt.labels() != words.labels()[met]).any())
    if differs:
        r_gives(
            'another answer: it compares text and numbers as text, so that "10" < 9 and "01" != 1.'
            " Here they are compared as numbers. After `as.numeric` the two agree."
        )


def _in_terms_of(value: Value, other: Value, ordering: bool) -> Value:
    """Categories as the dates or numbers that they are compared with: `day > "2020-01-31"`."""
    if isinstance(value, Vector) or isinstance(other, Factor):
        return value
    if value.numeric:
        return Vector(numbers(value))
    if value.kind != "text" or value.source:
        return value
    if other.kind == "date":
        return typed_dates(value)
    typed = _typed_numbers(value)
    if NOTE.get() and value.size and other.size:
        _note_compared_as_text(value, typed, other, ordering)
    return typed


def _beside_special(value: Value, other: Value) -> Value:
    """Numbers as text, for `x == "NaN"`, which as a comparison of numbers would always be NA."""
    if value.kind != "number" or not isinstance(other, Factor) or other.kind != "text":
        return value
    if other.source or _SPECIAL.isdisjoint(other.levels):
        return value
    words = as_text(Vector(value.data.ravel()))
    codes = np.where(is_nan(value.data), len(words.keys), words.codes.reshape(value.shape))
    return Factor(codes, np.array([*words.levels, "NaN"], dtype=object), "text")


def _is_long(value: Vector) -> bool:
    return bool((np.abs(value.floats) >= EXACT_IN_FLOATS).any())


def _comparable_numbers(
    left: Vector, right: Vector, ordering: bool
) -> tuple[np.ndarray, np.ndarray]:
    if left.kind == right.kind == "date" and (left.zone is None) != (right.zone is None):
        return on_the_clock(left).floats, on_the_clock(right).floats
    whole = [side.values.dtype.kind in "iuO" for side in (left, right)]
    if not any(whole) or not all(map(_is_long, sorted((left, right), key=len))):
        return left.floats, right.floats
    if all(whole):  # ranks compare as the IDs do, and fit in floats
        pooled = np.concatenate([left.values.astype(object), right.values.astype(object)])
        codes = pd.factorize(pooled, sort=True)[0]
        first, second = np.split(np.where(codes < 0, np.nan, codes), [len(left)])
        return first, second
    if not ordering and np.isfinite((right if whole[0] else left).floats).any():
        raise NbregError(
            "A number this long loses its last digits. To match a long ID, put it in quotes."
        )
    return left.floats, right.floats


def _in_order(first: Factor, second: Factor, levels: list[str], both_text: bool) -> list[str]:
    for side in (first, second):
        if side.kind == "ordered" and len(side.keys) == len(levels):
            return side.levels
    if both_text:
        return sorted(levels, key=spelling.sort_key)
    advice = spelling.labelled_data_advice(first) or spelling.labelled_data_advice(second)
    raise NbregError(
        f"These categories have no common order. Use `==`, `%in%` or `ordered()` levels.{advice}"
    )


def comparable(left: Value, right: Value, ordering: bool) -> tuple[np.ndarray, np.ndarray]:
    """Both sides as numbers that compare as the originals do."""
    if not ordering:
        left, right = _beside_special(left, right), _beside_special(right, left)
    left, right = _in_terms_of(left, right, ordering), _in_terms_of(right, left, ordering)
    if isinstance(left, Vector) and isinstance(right, Vector):
        return _comparable_numbers(left, right, ordering)
    for side, other in ((left, right), (right, left)):
        if ordering and spelling.has_iso_dates(side) and spelling.has_iso_dates(other):
            break  # they sort as text just as they do as dates
        if isinstance(side, Factor) and (ordering or isinstance(other, Vector)):
            spelling.refuse_disguised(side)
    first, second = (side if isinstance(side, Factor) else as_text(side) for side in (left, right))
    spelling.refuse_respelled(first, second.levels)
    spelling.refuse_respelled(second, first.levels)
    if first.source or second.source:  # a column's " a" is "a"
        unmatched = positions_among(second.levels, first.levels) < 0
        levels = first.levels + list(compress(second.levels, unmatched))
    else:
        levels = list(dict.fromkeys(first.levels + second.levels))
    if ordering:
        levels = _in_order(first, second, levels, both_text=left.kind == right.kind == "text")

    def ranks(side: Factor) -> np.ndarray:
        return side.spread(positions_among(side.levels, levels))

    return ranks(first), ranks(second)


def require_level(name: str, factor: Factor, wanted: Value) -> None:
    """Refuse a comparison that no row can meet, since `wanted` is none of the factor's levels."""
    words = [word for word in as_text(wanted).without_unused().levels if word.strip()]
    if not words or not len(factor.keys) or (positions_among(words, factor.levels) >= 0).any():
        return
    levels = listing((f'"{level}"' for level in factor.levels), most=12)
    if isinstance(wanted, Vector):
        raise NbregError(
            f"`{name}` has no level {words[0]}. Compare it with one of its levels: {levels}."
            + spelling.labelled_data_advice(factor)
        )
    raise NbregError(
        f'`{name}` has no level "{words[0]}". Compare it with one of its levels: {levels}.'
    )


def member_of(left: Value, right: Value) -> np.ndarray:
    """`%in%`, by the rules of `==`."""
    items, choices = comparable(left, right, ordering=False)
    return np.asarray(np.isin(items, choices) | (np.isnan(items) & np.isnan(choices).any()))
