"""`str` and `glimpse`: what a thing is made of, in a line for each part."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.language.syntax import String
from nbreg.r.base.printing import Style, spelled
from nbreg.runtime.context import Context
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of, described
from nbreg.runtime.sizes import require_walkable
from nbreg.runtime.values import Factor, Value
from nbreg.runtime.vectors import is_factor, is_integer, level_codes, stripped

_TYPES = {"number": "num", "logical": "logi", "text": "chr", "date": "Date"}
_SHOWN = {"num": 5, "int": 10, "logi": 6, "chr": 4, "Date": 5}
_TIBBLE_TYPES = {"num": "dbl", "logi": "lgl", "Date": "date", "factor": "fct", "ordered": "ord"}
_LEVEL_LETTERS = 13


def _type(value: Value) -> str:
    return "int" if is_integer(value) else _TYPES.get(value.kind, value.kind)


def _trimmed(number: str) -> str:
    if "e" in number or "." not in number:
        return number.removesuffix("e+00")
    return number.rstrip("0").rstrip(".")


def _first_entries(value: Value) -> str:
    entries = stripped(value)
    shown = _SHOWN[_type(value)]
    if _type(value) == "num":
        first = entries.data[:10][np.isfinite(entries.data[:10].astype(float))]
        if all(float(f"{number:.3g}") == number for number in first):
            shown = _SHOWN["int"]  # short numbers leave room for more
    head = entries.take(slice(shown))
    if value.kind == "number":
        numbers = format_numbers(head.data, 3)
        words = [_trimmed(word) for word in numbers]
    else:
        words = spelled(head, Style(), quote=True)
    return " ".join([*words, "..."] if len(entries) > shown else words)


def _factor_line(value: Factor) -> str:
    levels = [String(level).text for level in value.levels[:_LEVEL_LETTERS]]
    ends = np.cumsum([len(level) + 1 for level in levels])
    shown = levels[: np.searchsorted(ends, _LEVEL_LETTERS, side="right") + 1]
    if len(shown) < len(value.keys):
        shown.append("..")
    title, joint = ("Ord.factor", "<") if value.kind == "ordered" else ("Factor", ",")
    noun = "level" if len(value.keys) == 1 else "levels"
    codes = spelled(level_codes(value.take(slice(_SHOWN["int"]))), Style())
    more = " ..." if len(value) > len(codes) else ""
    return f" {title} w/ {len(value.keys)} {noun} {joint.join(shown)}: {' '.join(codes)}{more}"


def _atomic_line(value: Value, in_frame: bool) -> str:
    if isinstance(value, Factor) and is_factor(value):
        return _factor_line(value)
    named = "Named " if value.names is not None and value.data.ndim == 1 else ""
    if not value.size:
        return f" {named}{_type(value)}(0) "
    extent = "[" + ", ".join(f"1:{size}" for size in value.shape) + "] "
    if in_frame or value.shape == (1,):
        extent = " " if in_frame else ""
    return f" {named}{_type(value)} {extent}{_first_entries(value)}"


def _lines(thing: object, indent: str, in_frame: bool = False) -> Iterator[str]:
    if isinstance(thing, RFrame):
        noun = "variable" if len(thing.names) == 1 else "variables"
        yield f"'data.frame':\t{len(thing)} obs. of  {len(thing.names)} {noun}:"
        yield from _parts(thing.names, [value for _, value in thing.items()], indent, in_frame=True)
    elif isinstance(thing, RList):
        yield f"List of {len(thing)}"
        yield from _parts(thing.names or [""] * len(thing), thing.items, indent, in_frame=False)
    elif isinstance(thing, Value):
        yield _atomic_line(thing, in_frame)
    else:
        yield f" {next(iter(class_of(thing)), described(thing))}"


def _parts(names: list[str], items: list[object], indent: str, in_frame: bool) -> Iterator[str]:
    width = max(map(len, names), default=0)
    for name, item in zip(names, items, strict=True):
        first, *others = _lines(item, f"{indent} .." if indent != " " else "  ..", in_frame)
        yield f"{indent}$ {name:{width}}:{first}"
        yield from others


@function("str", ignore=("give.attr", "vec.len", "max.level", "list.len"), invisible=True)
def structure(context: Context, object: object) -> None:
    require_walkable(object)
    context.write("\n".join(_lines(context.session.library.as_r(object), " ")) + "\n")


@function("glimpse", invisible=True)
def glimpse(context: Context, x: RFrame) -> RFrame:
    style = context.state(Style)
    width = max(map(len, x.names), default=0)
    lines = [f"Rows: {len(x):,}", f"Columns: {len(x.names):,}"]
    for name, value in x.items():
        entries = ", ".join(spelled(value.take(slice(style.width // 2)), style, quote=True))
        line = f"$ {name:{width}} <{_TIBBLE_TYPES.get(_type(value), _type(value))}> {entries}"
        lines.append(line if len(line) <= style.width else line[: style.width - 1] + "…")
    context.write("\n".join(lines) + "\n")
    return x
