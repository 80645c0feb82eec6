"""`summary` of a vector, a matrix or a frame."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.estimate import descriptive
from nbreg.estimate.descriptive import quantiles
from nbreg.r.base.printing import Style, grid
from nbreg.r.stats.moments import present
from nbreg.report.r_style import named_vector
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_frame, matrix, named
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.parameters import Rounded
from nbreg.runtime.values import Factor, Value, Vector, text
from nbreg.runtime.vectors import NAN, as_words, from_words, is_factor, names_of, stripped

_STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
_MISSING = "NA's"
_CLASS = {"class": ("summaryDefault", "table")}


def _level_counts(factor: Factor, most: int) -> Any:
    """Beyond `most` entries, the rarest levels are pooled."""
    missing = int(factor.missing().sum())
    counts = np.bincount(factor.codes[factor.codes >= 0], minlength=len(factor.keys))
    names = list(factor.levels)
    room = most - 1 if missing else most
    if len(counts) > room:
        order = np.argsort(-counts, kind="stable")
        names = [*(names[at] for at in order[: room - 1]), "(Other)"]
        counts = np.append(counts[order[: room - 1]], counts[order[room - 1 :]].sum())
    return (
        named(np.append(counts, missing), [*names, _MISSING]) if missing else named(counts, names)
    )


def _numeric_summary(value: Vector, kind: int) -> Any:
    values = present(value.floats)
    with np.errstate(invalid="ignore"):
        mean = descriptive.mean(values) if len(values) else NAN
    numbers = np.insert(quantiles(values, np.linspace(0, 1, 5), kind), 3, mean)
    missing = value.size - len(values)
    if value.kind == "date":
        days = as_words(Vector(np.floor(numbers), "date")).tolist()
        entries = dict(zip(_STATISTICS, days, strict=True))
        return _words(entries | ({_MISSING: str(missing)} if missing else {}))
    if missing:
        return named(np.append(numbers, missing), [*_STATISTICS, _MISSING])
    return named(numbers, _STATISTICS)


def _words(entries: dict[str, str]) -> Any:
    return named(text(entries.values()), entries)


def _summary(value: Value, most_levels: int, kind: int = 7) -> Any:
    if isinstance(value, Factor) and is_factor(value):
        return _level_counts(value, most_levels)
    if isinstance(value, Factor):
        result = _words({"Length": str(value.size), "Class": "character", "Mode": "character"})
    elif value.kind == "logical":
        flags = value.floats
        counts = {"FALSE": flags == 0, "TRUE": flags == 1, _MISSING: np.isnan(flags)}
        seen = {name: str(rows.sum()) for name, rows in counts.items() if rows.any()}
        result = _words({"Mode": "logical", **seen})
    else:
        result = _numeric_summary(value, kind)
    return replace(result, attributes=_CLASS)


def _spelled(summary: Value, digits: Rounded) -> list[str]:
    """The count of missing values is whole, and what is tiny beside the rest is zero."""
    if isinstance(summary, Factor):
        return ["NA" if word is None else word for word in summary.labels()]
    counted = np.array([name == _MISSING for name in names_of(summary) or []])
    numbers = summary.values[~counted]
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
    if largest and numbers.dtype.kind == "f":
        numbers = np.round(numbers, max(0, round(digits + 4 - math.log10(largest))))
    words = format_numbers(numbers, digits)
    width = max(map(len, words), default=0)
    counts = [f"{number:.0f}" for number in summary.values[counted]]
    if summary.values.dtype.kind == "i":
        width = max([width, *map(len, counts)])
        counts = [word.rjust(width) for word in counts]
    return [word.rjust(width) for word in words] + counts


def _digits(context: Context, digits: Rounded | None) -> int:
    return digits or max(3, context.state(Style).digits - 3)


@method("print", "summaryDefault")
def print_summary(context: Context, x: Value, digits: Rounded | None = None) -> str:
    words = [word.strip() for word in _spelled(x, _digits(context, digits))]
    return "\n".join(named_vector(names_of(x) or [], words))


def _padded(words: list[str]) -> list[str]:
    width = max(map(len, words), default=0)
    return [word.ljust(width) for word in words]


def _frame_summary(frame: RFrame, most_levels: int, digits: Rounded) -> Any:
    columns = []
    headings = []
    for name, value in frame.items():
        summary = _summary(value, most_levels)
        labels = _padded(names_of(summary) or [])
        numbers = _padded(_spelled(summary, digits))
        columns.append([f"{label}:{each}  " for label, each in zip(labels, numbers, strict=True)])
        indent = math.floor(max(map(len, labels), default=0) - len(name) / 2)
        headings.append(" " * max(0, indent) + name)
    cells = np.full((max(map(len, columns), default=0), len(columns)), None, dtype=object)
    for at, column in enumerate(columns):
        cells[: len(column), at] = column
    result = matrix(from_words(cells), [""] * len(cells), headings)
    return replace(result, attributes={"class": ("summary.data.frame", "table")})


@method("print", "summary.data.frame")
def print_frame_summary(context: Context, x: Value) -> str:
    cells = as_words(x).T.tolist()
    columns = [
        [heading, *(cell or "" for cell in column)]
        for heading, column in zip(x.columns or (), cells, strict=True)
    ]
    return "\n".join(grid([""] * (len(x) + 1), columns, context.state(Style).width, left=True))


def _list_summary(context: Context, entries: RList) -> Any:
    rows = [
        [str(context.call("length", item).data.item()), next(iter(class_of(item)), "object")]
        for item in entries.items
    ]
    cells = from_words(np.array(rows, dtype=object).reshape(-1, 2))
    return matrix(cells, entries.names, ["Length", "Class"])


@function("summary")
def summary(
    context: Context,
    object: object,
    *,
    maxsum: int | None = None,
    digits: Rounded | None = None,
    quantile_type: int = 7,
) -> Any:
    thing = context.session.library.as_r(object)
    if thing is None:
        context.note("This is NULL. If a column was meant, check the spelling of its name.")
        return replace(_words({"Length": "0", "Class": "NULL", "Mode": "NULL"}), attributes=_CLASS)
    if isinstance(thing, RList):
        return _list_summary(context, thing)
    if isinstance(thing, RFrame) or as_atomic(thing).data.ndim == 2:
        return _frame_summary(as_frame(thing), maxsum or 7, _digits(context, digits))
    result = _summary(stripped(thing), maxsum or 100, quantile_type)
    if digits and thing.kind == "number":
        rounded = context.call("signif", result, digits)
        rounded.values[6:] = result.values[6:]  # the count of missing values stays whole
        return rounded
    return result
