"""stringr: pasting, searching and editing text, with the text first."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.patterns import each_word, substituted
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries, RList
from nbreg.runtime.values import Factor, logical, text
from nbreg.runtime.vectors import (
    as_integers,
    as_words,
    from_words,
    names_of,
    pick,
    require_length,
    stripped,
)

_IN_BASE = {"str_to_lower": "tolower", "str_to_upper": "toupper", "str_trim": "trimws"}
_IN_BASE["str_length"] = "nchar"


def _plain(string: Entries) -> Factor:
    return text(as_words(stripped(string)))


def pattern_of(pattern: Entries) -> re.Pattern[str]:
    """One that Python reads as stringr does, where classes such as \\w hold all of Unicode."""
    if pattern.size != 1 or names_of(pattern) or pattern.missing().any():
        raise NbregError("Give one pattern, with no name. For several, make a call for each.")
    word: str = as_words(pattern).item()
    if not word or re.search(r"\[:|&&|--", word):
        raise NbregError("nbreg takes no empty pattern, and no class such as `[:alpha:]` here.")
    try:
        return re.compile(word)
    except re.error as error:
        raise NbregError(f"The pattern is faulty: {error}.") from None


@function("str_c")
def joined(context: Context, *things: object, sep: str = "", collapse: str | None = None) -> Any:
    """Unlike `paste`, it keeps a gap a gap, and recycles only single values."""
    parts = [as_atomic(each) for each in things if each is not None]
    sizes = {part.size for part in parts}
    if len(sizes - {1}) > 1:
        raise NbregError("The parts of `str_c` have different lengths. Give them one, or 1.")
    words = np.empty(0, dtype=object)
    if sizes and 0 not in sizes:
        words = as_words(context.call("paste", *parts, sep=sep)).copy()
        for part in parts:
            words[np.broadcast_to(stripped(part).missing(), len(words))] = None
    if collapse is None:
        return text(words)
    return text([None]) if None in words else context.call("paste", text(words), collapse=collapse)


@function(*_IN_BASE)
def as_in_base(context: Context, string: Entries) -> Any:
    return context.call(_IN_BASE[context.name], _plain(string))


@function("str_sub")
def part_of(string: Entries, start: int = 1, end: int = -1) -> Factor:
    """A negative position counts from the end."""
    first = start - 1 if start > 0 else start
    return each_word(
        _plain(string), lambda word: word[first : (end + 1 or None) if end < 0 else end]
    )


@function("str_detect")
def detect(string: Entries, pattern: Entries, negate: bool = False) -> Any:
    search, words = pattern_of(pattern).search, _plain(string)
    return logical(words.spread(bool(search(word)) != negate for word in words.levels))


@function("str_extract", lacks=["group"])
def extracted(string: Entries, pattern: Entries) -> Factor:
    search, words = pattern_of(pattern).search, _plain(string)
    return pick(text((found := search(word)) and found[0] for word in words.levels), words.codes)


@function("str_replace", "str_replace_all")
def replaced(context: Context, string: Entries, pattern: Entries, replacement: str) -> Any:
    every = context.name.endswith("_all")
    return substituted(
        _plain(string), pattern_of(pattern), replacement, every, perl=True, fixed=False
    )


@function("str_remove", "str_remove_all")
def removed(context: Context, string: Entries, pattern: Entries) -> Any:
    return replaced(context, string, pattern, "")


@function("str_count")
def counted(string: Entries, pattern: Entries) -> np.ndarray:
    find, words = pattern_of(pattern).findall, _plain(string)
    return as_integers(words.spread(len(find(word)) for word in words.levels))


@function("str_subset")
def matching(context: Context, string: Entries, pattern: Entries, negate: bool = False) -> Any:
    return context.call("[", string, context.call("which", detect(string, pattern, negate)))


@function("str_split")
def pieces(string: Entries, pattern: Entries, n: float = np.inf, simplify: bool = False) -> Any:
    """Unlike `strsplit`, it keeps an empty piece at the end."""
    find = pattern_of(pattern).finditer

    def split(word: str) -> list[str | None]:
        used = islice(find(word), None if n == np.inf else max(int(n) - 1, 0))
        cuts = [0, *(end for found in used for end in found.span()), len(word)]
        return [word[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]

    rows = [[None] if word is None else split(word) for word in _plain(string).labels()]
    if not simplify:
        return RList(list(map(text, rows)))
    width = max(map(len, rows), default=0) if n == np.inf else int(n)
    require_length(width * len(rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    return from_words(np.array(padded, dtype=object).reshape(len(rows), width))
