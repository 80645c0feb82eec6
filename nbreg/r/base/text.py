"""Pasting and formatting text."""

from __future__ import annotations

import math
import re
from itertools import cycle, islice
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.base.printing import Style
from nbreg.r.timeseries import periods
from nbreg.runtime.coercion import instants
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.formatting import format_numbers, special_text
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Entries, RFormula, RList, class_of
from nbreg.runtime.sizes import joined, limited, require_characters
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import as_words, entries_of, shaped_like, stripped

_WIDEST = 10_000
_SPECIFICATION = re.compile(r"%(?:([-+ 0#]*)(\d{0,4})(\.\d{0,3})?([difeEgGs])|(%)|)")


def words_of(thing: object) -> list[str]:
    """With "NA" for what is missing."""
    if isinstance(thing, RList | RFrame):
        if any(as_atomic(item).size != 1 for item in as_list(thing).items):
            raise NbregError("Text is made from vectors. Take a column, or use `unlist`.")
        return [words_of(item)[0] for item in as_list(thing).items]
    if isinstance(thing, Vector) and class_of(thing)[0] in periods.PERIODS:
        thing = periods.spelled(thing)
    return [
        "NA" if word is None else word for word in as_words(stripped(as_atomic(thing))).tolist()
    ]


@function("paste", "paste0")
def paste(
    context: Context, *things: object, sep: str | None = None, collapse: str | None = None
) -> Any:
    parts = [words_of(thing) for thing in things]
    size = max(map(len, parts), default=0)
    if sep is not None and context.name == "paste0":  # which has no `sep`, and pastes it too
        parts.append([sep])
    joint = "" if context.name == "paste0" else " " if sep is None else sep
    recycled = zip(*(cycle(part or [""]) for part in parts), strict=False)
    characters = sum(sum(map(len, part)) * size / len(part) for part in parts if part)
    require_characters(characters + len(joint) * (len(parts) - 1) * size)
    words = list(map(joint.join, islice(recycled, size)))
    return text(words if collapse is None else [joined(words, collapse)])


@function("toString")
def to_string(x: object) -> str:
    return joined(words_of(x), ", ")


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
    require_characters(sum(len(words_of(each)[0]) for each in entries if isinstance(each, Factor)))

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
def sprintf(fmt: list[str], *values: Entries) -> Factor:
    flat = [stripped(value) for value in values]
    sizes = [len(fmt), *map(len, flat)]
    words = (
        _filled_in(fmt[at % len(fmt)], [v.take(np.array([at % len(v)])) for v in flat])
        for at in range(max(sizes) if all(sizes) else 0)
    )
    return text(limited(words))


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


def _dates_as_text(dates: Vector, pattern: str | None, second_argument: Value | None) -> Factor:
    """For dates, the second argument of `format` is the pattern."""
    pattern = pattern or ("%Y-%m-%d" if second_argument is None else words_of(second_argument)[0])
    return shaped_like(text(instants(dates.floats).strftime(pattern)), dates)


def _to_one_width(words: list[str], width: int, justify: str) -> list[str]:
    if justify == "none":
        return words
    size = max([width, *map(len, words)])
    require_characters(size * len(words))
    return [word.rjust(size) if justify == "right" else word.ljust(size) for word in words]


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
    if not isinstance(value, Vector):
        return shaped_like(text(_to_one_width(words_of(value), width, justify)), value)
    if value.kind == "date":
        return _dates_as_text(value, format, trim)
    if value.kind == "number":
        words = format_numbers(value.values, digits, nsmall, _penalty(scientific, style))
        words = limited(_with_marks(word, big_mark) for word in words)
    else:
        words = words_of(value)
    if trim is not None and trim.data.all():
        return shaped_like(text(limited(word.rjust(width) for word in words)), value)
    return shaped_like(text(_to_one_width(words, width, "right")), value)


@function("prettyNum")
def pretty_number(context: Context, x: Vector, big_mark: str = "") -> Factor:
    words = (format_(context, entry, big_mark=big_mark).labels()[0] for entry in entries_of(x))
    return shaped_like(text(words), x)


@function("formatC")
def format_c(
    x: Vector,
    digits: int | None = None,
    width: int = 0,
    format: Literal["d", "f", "e", "g"] | None = None,
    flag: str = "",
    *,
    big_mark: str = "",
) -> Factor:
    letter = format or ("d" if x.values.dtype.kind in "iu" else "g")
    precision = "" if letter == "d" else f".{4 if digits is None else digits}"
    flags = f"{flag}-" if width < 0 else flag
    values = Vector(np.trunc(x.floats)) if letter == "d" else x
    words = sprintf([f"%{flags}{abs(width) or ''}{precision}{letter}"], values).labels()
    return shaped_like(text(limited(_with_marks(word, big_mark) for word in words)), x)
