"""Searching and editing text, as far as names and labels need."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.language import limits
from nbreg.r.base.text import words_of
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries, RList
from nbreg.runtime.sizes import limited, require_characters
from nbreg.runtime.values import Factor, Value, Vector, logical, text
from nbreg.runtime.vectors import (
    as_words,
    from_words,
    names_of,
    pruned,
    shaped_like,
    stripped,
)

_CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "space": r"\s", "upper": "A-Z", "lower": "a-z"}
_LETTERS = {"alpha": str.isalpha, "upper": str.isupper, "lower": str.islower}
_ESCAPE_IN_BRACKETS = re.compile(r"(?<!\\)\[[^\]]*?(\\[dswDSW])")
_WORD_EDGES = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
_CASES: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "E": str}


def each_word(x: Value, change: Any) -> Factor:
    """Each different word is changed once."""
    words = text(as_words(stripped(x))) if isinstance(x, Vector) else stripped(x)
    changed = text(limited(map(change, words.levels)))
    codes = words.spread(changed.codes, -1)
    return shaped_like(pruned(changed.holding(codes)), x)


@function("toupper", "tolower", "trimws")
def recased(context: Context, x: Entries) -> Factor:
    return each_word(
        x, {"toupper": str.upper, "tolower": str.lower, "trimws": str.strip}[context.name]
    )


@function("nchar")
def nchar(x: Entries) -> Vector:
    words = as_words(stripped(x))
    return shaped_like(Vector(np.array([np.nan if w is None else len(w) for w in words])), x)


@function("substr")
def substr(x: Entries, start: int, stop: int) -> Factor:
    return each_word(x, lambda word: word[max(start, 1) - 1 : max(stop, 0)])


@function("substring")
def substring(text: Entries, first: int, last: int = 1_000_000) -> Factor:
    return substr(text, first, last)


@function("strrep")
def strrep(x: Entries, times: int) -> Factor:
    require_characters(times * float(sum(map(len, words_of(x)))))
    return each_word(x, lambda word: word * times)


@function("startsWith", "endsWith")
def affixed(context: Context, x: list[str], affix: str, /) -> Vector:
    test = str.startswith if context.name == "startsWith" else str.endswith
    found = np.array([word is not None and test(word, affix) for word in x], dtype=bool)
    return logical(found, np.array([word is None for word in x], dtype=bool))


@cache
def _characters(test: Callable[[str], bool]) -> str:
    """Those of any alphabet, for use within square brackets."""
    return "".join(filter(test, map(chr, range(0x2000))))


def _pattern(pattern: str, fixed: bool, ignore_case: bool, perl: bool) -> re.Pattern[str]:
    def spelled_out(name: re.Match[str]) -> str:
        if name[1] in _LETTERS and not perl:
            return _characters(_LETTERS[name[1]])
        if name[1] not in _CLASSES:
            raise NbregError(f"nbreg's patterns have no class `{name[0]}`. List the characters.")
        return _CLASSES[name[1]]

    source = re.escape(pattern) if fixed else re.sub(r"\[:(\w+):\]", spelled_out, pattern)
    if not (fixed or perl):
        if escape := _ESCAPE_IN_BRACKETS.search(pattern):
            r_gives(
                f"no special meaning to `{escape[1]}` within square brackets, unless `perl = TRUE`."
                " Here it has its usual one."
            )
        source = re.sub(r"\\.", lambda escape: _WORD_EDGES.get(escape[0], escape[0]), source)
    flags = re.IGNORECASE if ignore_case else re.ASCII if perl else re.NOFLAG
    flags |= re.NOFLAG if perl else re.DOTALL
    try:
        return re.compile(source, flags)
    except re.error as error:
        raise NbregError(
            f"The pattern is faulty: {error}. For plain text, add `fixed = TRUE`."
        ) from None


@function("grepl")
def grepl(
    pattern: str, x: list[str], ignore_case: bool = False, perl: bool = False, fixed: bool = False
) -> np.ndarray:
    search = _pattern(pattern, fixed, ignore_case, perl).search
    return np.array([word is not None and search(word) is not None for word in x], dtype=bool)


@function("grep")
def grep(
    context: Context,
    pattern: str,
    x: Entries,
    ignore_case: bool = False,
    perl: bool = False,
    value: bool = False,
    fixed: bool = False,
    *,
    invert: bool = False,
) -> Any:
    words = as_words(stripped(x))
    found = grepl(pattern, words.tolist(), ignore_case, perl, fixed)
    at = np.flatnonzero(found != invert).astype(np.int64) + 1
    return context.default("[", shaped_like(from_words(words), x), at) if value else at


def _require_longest(found: re.Match[str]) -> None:
    """Of a pattern's alternatives, Perl and Python take the first, and R otherwise the longest."""
    source = found.re.pattern
    rest = len(found.string) - found.end()
    if not rest or "|" not in source or re.search(r"[*+?}]\?|\(\?i", source):
        return
    if re.compile(f"(?:{source})(?!.{{{rest}}})", found.re.flags).match(
        found.string, found.start()
    ):
        raise NbregError(
            f'The pattern\'s alternatives match both "{found[0]}" and something longer. Put the'
            " longer one first, or add `perl = TRUE` to take the first that matches."
        )


def _filled(replacement: str, found: re.Match[str], perl: bool) -> str:
    """`\\1` is a group. With `perl`, `\\U` and `\\L` recase the groups that follow, up to `\\E`."""
    case = _CASES["E"]

    def piece(escape: re.Match[str]) -> str:
        nonlocal case
        if perl and escape[1] in _CASES:
            case = _CASES[escape[1]]
            return ""
        return case(found[int(escape[1])] or "") if escape[1].isdigit() else escape[1]

    return re.sub(r"\\(.)", piece, replacement)


@function("sub", "gsub")
def substitute(
    context: Context,
    pattern: str,
    replacement: str,
    x: Entries,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Factor:
    compiled = _pattern(pattern, fixed, ignore_case, perl)
    every = context.name == "gsub"
    return substituted(x, compiled, replacement, every, perl, fixed, skips_empty=True)


def substituted(
    x: Value,
    compiled: re.Pattern[str],
    replacement: str,
    every: bool,
    perl: bool,
    fixed: bool,
    skips_empty: bool = False,
) -> Factor:
    """With `skips_empty`, as in base R, an empty match straight after another match is none."""
    last_end = -1

    def new(found: re.Match[str]) -> str:
        nonlocal last_end
        if skips_empty and found.end() == last_end:
            return ""
        last_end = found.end()
        if fixed:
            return replacement
        if not perl:
            _require_longest(found)
        return _filled(replacement, found, perl) if "\\" in replacement else replacement

    def changed(word: str) -> str:
        nonlocal last_end
        last_end = -1
        require_characters(len(word) * replacement.count("\\"))  # a group may be all of the word
        most = len(word) + 1 if every else 1
        if most * len(replacement) > limits.CHARACTERS:
            require_characters(min(most, compiled.subn("", word)[1]) * len(replacement))
        return compiled.sub(new, word, most)

    return each_word(x, changed)


@function("strsplit")
def strsplit(x: Entries, split: str, fixed: bool = False, perl: bool = False) -> RList:
    search = _pattern(split, fixed, False, perl).search

    def pieces(rest: str) -> list[str]:
        """The search starts afresh in what is left. An empty match at its start takes a letter."""
        if not split:
            return list(rest)
        parts = []
        while rest and (found := search(rest)):
            if not (fixed or perl):
                _require_longest(found)
            parts.append(rest[: found.start() if found.end() else 1])
            rest = rest[found.end() or 1 :]
        return [*parts, rest] if rest else parts

    words = as_words(stripped(x)).tolist()
    require_characters(sum(map(len, filter(None, words))))
    parts = [text([None] if word is None else pieces(word)) for word in words]
    return RList(parts, names_of(x) if x.data.ndim == 1 else None)
