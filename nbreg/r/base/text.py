"""Pasting, formatting and searching text, as far as labels and messages need."""

from __future__ import annotations

import math
import re
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.coercion import instants
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic, as_list
from nbreg.r.formatting import format_numbers, special_text
from nbreg.r.library import function
from nbreg.r.printing import Style
from nbreg.r.values import Factor, RFormula, RFrame, RList, Value, Vector, text
from nbreg.r.vectors import as_words, bare, from_words, require_length, shaped_like

_WIDEST = 10_000
_SPECIFICATION = re.compile(r"%(?:([-+ 0#]*)(\d{0,4})(\.\d{0,3})?([difeEgGs])|(%)|)")
_CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "space": r"\s", "upper": "A-Z", "lower": "a-z"}


def words_of(thing: object) -> list[str]:
    """With "NA" for what is missing."""
    if isinstance(thing, RList | RFrame):
        if any(as_atomic(item).size != 1 for item in as_list(thing).items):
            raise NbregError("Text is made from vectors. Take a column, or use `unlist`.")
        return [words_of(item)[0] for item in as_list(thing).items]
    return ["NA" if word is None else word for word in as_words(bare(as_atomic(thing)))]


def _made(words: list[str]) -> Factor:
    require_length(sum(map(len, words)))
    return text(words)


@function("paste", "paste0")
def paste(
    context: Context, *things: object, sep: str | None = None, collapse: str | None = None
) -> Any:
    parts = [words_of(thing) or [""] for thing in things]
    size = max((len(words_of(thing)) for thing in things), default=0)
    if sep is not None and context.name == "paste0":  # which has no `sep`, and pastes it too
        parts.append([sep])
    joint = "" if context.name == "paste0" else " " if sep is None else sep
    words = [joint.join(part[at % len(part)] for part in parts) for at in range(size)]
    return _made(words if collapse is None else [collapse.join(words)])


@function("toString")
def to_string(x: object) -> str:
    return ", ".join(words_of(x))


def _converted(specification: re.Match[str], entry: Value) -> str:
    flags, width, precision, letter, _ = specification.groups("")
    if letter == "s":
        return f"%{flags}{width}{precision}s" % words_of(entry)[0]
    if isinstance(entry, Factor):
        raise NbregError(f"`{specification[0]}` formats numbers. For text, write `%s`.")
    number = float(entry.floats.item())
    if not math.isfinite(number):
        return f"%{flags.replace('0', '')}{width}s" % special_text(number)
    if letter in "di" and number % 1:
        raise NbregError(f"`{specification[0]}` formats whole numbers. For others, write `%.2f`.")
    return f"%{flags}{width}{precision}{letter}" % number


def _filled_in(template: str, entries: list[Value]) -> str:
    remaining = iter(entries)

    def fill(specification: re.Match[str]) -> str:
        if specification[5]:
            return "%"
        if not specification[4]:
            raise NbregError("nbreg's `sprintf` takes `%d`, `%f`, `%e`, `%g`, `%s` and `%%`.")
        entry = next(remaining, None)
        if entry is None:
            raise NbregError("`sprintf` has more places than values. Give one value for each.")
        return _converted(specification, entry)

    return _SPECIFICATION.sub(fill, template)


@function("sprintf")
def sprintf(fmt: list[str], *values: Value) -> Factor:
    flat = [bare(value) for value in values]
    sizes = [len(fmt), *map(len, flat)]
    return _made(
        [
            _filled_in(fmt[at % len(fmt)], [v.take(np.array([at % len(v)])) for v in flat])
            for at in range(max(sizes) if all(sizes) else 0)
        ]
    )


def _with_marks(word: str, mark: str) -> str:
    if not mark:
        return word
    return (
        re.sub(r"\d{4,}", lambda run: f"{int(run[0]):,}".replace(",", mark), word, count=1)
        if re.match(r"\s*-?\d{4}", word)
        else word
    )


def _penalty(scientific: Vector | None, style: Style) -> float:
    if scientific is None:
        return style.scipen
    choice = float(scientific.floats.item())
    return choice if scientific.kind != "logical" else -math.inf if choice else math.inf


@function("format")
def format_(
    context: Context,
    x: object,
    trim: Value | None = None,
    digits: int | None = None,
    nsmall: int = 0,
    justify: Literal["left", "right", "none"] = "left",
    width: int = 0,
    *,
    scientific: Vector | None = None,
    big_mark: str = "",
    format: str | None = None,
) -> Any:
    if isinstance(x, RFormula):
        return x.node.text
    if isinstance(x, RFrame):
        for name, column in x.items():
            options = {"scientific": scientific, "big_mark": big_mark}
            x = x.with_column(name, format_(context, column, trim, digits, nsmall, **options))  # type: ignore[arg-type]
        return x
    value = as_atomic(x)
    style = context.state(Style)
    digits = style.digits if digits is None else digits
    if not (1 <= digits <= 22 and 0 <= nsmall <= 20 and width <= _WIDEST):
        raise NbregError("`digits` runs from 1 to 22, `nsmall` from 0 to 20, `width` to 10,000.")
    if isinstance(value, Vector) and value.kind == "date":  # whose second argument is the format
        pattern = format or (words_of(trim)[0] if trim is not None else "%Y-%m-%d")
        return shaped_like(text(instants(value.floats).strftime(pattern)), value)
    if isinstance(value, Vector) and value.kind == "number":
        words = format_numbers(value.values, digits, nsmall, _penalty(scientific, style))
        words = [_with_marks(word, big_mark) for word in words]
    else:
        words = words_of(value)
    trimmed = trim is not None and bool(trim.data.all()) and isinstance(value, Vector)
    size = width if trimmed else max([width, *map(len, words)])
    if isinstance(value, Vector) or justify == "right":
        words = [word.rjust(size) for word in words]
    elif justify == "left":
        words = [word.ljust(size) for word in words]
    return shaped_like(text(words), value)


@function("formatC")
def format_c(
    x: Vector,
    width: int = 0,
    digits: int | None = None,
    format: Literal["d", "f", "e", "g"] | None = None,
    flag: str = "",
    *,
    big_mark: str = "",
) -> Factor:
    letter = format or ("d" if x.values.dtype.kind in "iu" else "g")
    precision = "" if digits is None or letter == "d" else f".{digits}"
    flags = f"{flag}-" if width < 0 else flag
    values = Vector(np.round(x.floats)) if letter == "d" else x
    words = sprintf([f"%{flags}{abs(width) or ''}{precision}{letter}"], values).labels()
    return shaped_like(text(_with_marks(word, big_mark) for word in words), x)


def _each_word(x: Value, change: Any) -> Factor:
    words = [None if word is None else change(word) for word in as_words(bare(x))]
    return shaped_like(text(words), x)


@function("toupper", "tolower", "trimws")
def recased(context: Context, x: Value) -> Factor:
    return _each_word(
        x, {"toupper": str.upper, "tolower": str.lower, "trimws": str.strip}[context.name]
    )


@function("nchar")
def nchar(x: Value) -> Vector:
    words = as_words(bare(x))
    gap = np.nan if isinstance(x, Factor) else 2
    return shaped_like(Vector(np.array([gap if w is None else len(w) for w in words])), x)


@function("substr")
def substr(x: Value, start: int, stop: int) -> Factor:
    return _each_word(x, lambda word: word[max(start, 1) - 1 : max(stop, 0)])


@function("substring")
def substring(text: Value, first: int, last: int = 1_000_000) -> Factor:
    return substr(text, first, last)


@function("strrep")
def strrep(x: Value, times: int) -> Factor:
    require_length(times * float(sum(map(len, words_of(x)))))
    return _each_word(x, lambda word: word * times)


@function("startsWith", "endsWith")
def affixed(context: Context, x: list[str], affix: str, /) -> np.ndarray:
    test = str.startswith if context.name == "startsWith" else str.endswith
    return np.array([word is not None and test(word, affix) for word in x], dtype=bool)


def _pattern(pattern: str, fixed: bool, ignore_case: bool) -> re.Pattern[str]:
    def spelled_out(name: re.Match[str]) -> str:
        if name[1] not in _CLASSES:
            raise NbregError(f"nbreg's patterns have no class `{name[0]}`. List the characters.")
        return _CLASSES[name[1]]

    source = re.escape(pattern) if fixed else re.sub(r"\[:(\w+):\]", spelled_out, pattern)
    try:
        return re.compile(source, re.IGNORECASE if ignore_case else 0)
    except re.error as error:
        raise NbregError(
            f"The pattern is faulty: {error}. For plain text, add `fixed = TRUE`."
        ) from None


@function("grepl", ignore=["perl"])
def grepl(
    pattern: str, x: list[str], ignore_case: bool = False, *, fixed: bool = False
) -> np.ndarray:
    search = _pattern(pattern, fixed, ignore_case).search
    return np.array([word is not None and search(word) is not None for word in x], dtype=bool)


@function("grep", ignore=["perl"])
def grep(
    context: Context,
    pattern: str,
    x: Value,
    ignore_case: bool = False,
    *,
    value: bool = False,
    fixed: bool = False,
    invert: bool = False,
) -> Any:
    words = as_words(bare(x))
    found = grepl(pattern, words.tolist(), ignore_case, fixed=fixed)
    at = np.flatnonzero((found != invert) & ~bare(x).missing()).astype(np.int64) + 1
    return context.default("[", shaped_like(from_words(words), x), at) if value else at


@function("sub", "gsub", ignore=["perl"])
def substitute(
    context: Context,
    pattern: str,
    replacement: str,
    x: Value,
    ignore_case: bool = False,
    *,
    fixed: bool = False,
) -> Factor:
    compiled = _pattern(pattern, fixed, ignore_case)

    def new(found: re.Match[str]) -> str:
        if fixed:
            return replacement
        return re.sub(
            r"\\(.)", lambda e: (found[int(e[1])] or "") if e[1].isdigit() else e[1], replacement
        )

    return _each_word(x, lambda word: compiled.sub(new, word, 1 if context.name == "sub" else 0))


@function("strsplit", ignore=["perl"])
def strsplit(x: list[str], split: str, fixed: bool = False) -> RList:
    def pieces(word: str) -> list[str]:
        parts = _pattern(split, fixed, False).split(word) if split else list(word)
        return parts[:-1] if parts[-1:] == [""] else parts

    return RList([text([None] if word is None else pieces(word)) for word in x])
