"""The one exception that users can cause, and helpers for wording it."""

from __future__ import annotations

import difflib
import json
import linecache
import textwrap
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeVar

Run = TypeVar("Run", bound=Callable[..., object])

_EXCERPT_MARGIN = 60
# A script's values, by the types in which nbreg's own functions get them.
_KINDS_IN_R = {
    **dict.fromkeys(["int", "float"], "a number"),
    **dict.fromkeys(["list", "Series", "Categorical"], "a vector"),
    "bool": "TRUE or FALSE",
    "str": "text",
    "dict": "a list",
    "ndarray": "a matrix",
    "DataFrame": "a data frame",
    "NoneType": "NULL",
    "Absent": "a part that nbreg doesn't keep",
    "FitsCall": "a call",
}

IN_R = ContextVar("IN_R", default=False)  # true while a magic or a script runs
NOTE: ContextVar[Callable[[str], None] | None] = ContextVar("NOTE", default=None)  # that script's


@dataclass(frozen=True)
class Place:
    """A stretch of the text that the user typed."""

    source: str
    start: int
    end: int

    def excerpt(self) -> str:
        """The line that holds the place, with carets under it."""
        line_start = self.source.rfind("\n", 0, self.start) + 1
        line = self.source[line_start:].partition("\n")[0].replace("\t", " ")
        column = self.start - line_start
        first = max(0, column - _EXCERPT_MARGIN)
        shown = line[first : column + _EXCERPT_MARGIN]
        number = self.source.count("\n", 0, self.start) + 1
        prefix = f"  line {number}: " if "\n" in self.source else "  "
        carets = "^" * max(1, min(self.end - self.start, len(shown) - column + first))
        return f"{prefix}{shown}\n{' ' * (len(prefix) + column - first)}{carets}"


class NbregError(ValueError):
    """A mistake in a formula, an option or the data. The message names the cause and the remedy.

    >>> try:
    ...     nbreg.lm("wage ~ eduk", nbreg.dataset("wage1"))
    ... except nbreg.NbregError as error:
    ...     print(error.message)
    There is no column `eduk`. Did you mean `educ`?
    """

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.message}\n{self.place.excerpt()}" if self.place else self.message

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback: the message, and the Python call."""
        # JupyterLab would break a long line in the middle of a word.
        lines = [
            line
            for paragraph in self.message.splitlines()
            for line in textwrap.wrap(
                paragraph, 100, break_long_words=False, break_on_hyphens=False
            )
        ]
        lines += self.place.excerpt().splitlines() if self.place else []
        calls = [
            (number, linecache.getline(frame.f_code.co_filename, number).strip())
            for frame, number in traceback.walk_tb(self.__traceback__)
            if frame.f_globals.get("__name__") == "__main__"
        ]
        if calls and calls[-1][1] and "get_ipython()" not in calls[-1][1]:
            lines.append("From line {}: {}".format(*calls[-1]))
        return lines


class Lacking(NbregError):
    """A function or an argument that nbreg doesn't have, whatever the data are."""


def did_you_mean(word: str, choices: Iterable[str], closeness: float = 0.65) -> str:
    """A sentence that offers the closest choice, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold()[:100], by_folded, n=1, cutoff=closeness)
    return f" Did you mean `{by_folded[close[0]]}`?" if close else ""


def listing(items: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, cut short when there are many."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def row_name(index: Any, position: int) -> str:
    """What picks this row of the data in the language that the user is typing.

    In Python that is its pandas label. In R's language a number is a position from 1, as in
    `d[783, ]` and `subset = -783`.
    """
    label = index[position]
    return str(position + 1 if IN_R.get() and not isinstance(label, str) else label)


@contextmanager
def speaking_r() -> Iterator[None]:
    """Messages made inside are for someone who types R."""
    outside = IN_R.set(True)
    try:
        yield
    finally:
        IN_R.reset(outside)


def in_language(python: str, r: str) -> str:
    """A remedy, in the language that the user is typing. Python in a message goes through here."""
    return r if IN_R.get() else python


def _in_r(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Real):
        return f"{float(value):.15g}".replace("inf", "Inf").replace("nan", "NA")
    if isinstance(value, Mapping):
        names = (key if str(key).isidentifier() else _in_r(key) for key in value)
        entries = (
            f"{key} = {_in_r(each)}" for key, each in zip(names, value.values(), strict=True)
        )
        return f"list({', '.join(entries)})"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(_in_r, value))})"
    return a_kind(value)


def as_typed(value: object) -> str:
    """A value, in the language that the user is typing: `[1, True]` or `c(1, TRUE)`."""
    return _in_r(value) if IN_R.get() else repr(value)


def own_call(call: str) -> str:
    """One of nbreg's functions, or a call of it, in the language that the user is typing."""
    return f"`{in_language('nbreg.', '')}{call}`"


def a_kind(thing: object) -> str:
    name = type(thing).__name__
    python = f"{'an' if name[0].lower() in 'aeiou' or name == 'ndarray' else 'a'} {name}"
    return in_language(python, _KINDS_IN_R.get(name, python))


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """Check an option that takes one of a few words."""
    allowed = list(choices)
    if not isinstance(value, str) or value not in allowed:
        quoted = ", ".join(f'"{choice}"' for choice in allowed)
        raise NbregError(f"`{name}` can't be {as_typed(value)}. Choose one of {quoted}.")
    return value


def takes_words(**choices: Iterable[str]) -> Callable[[Run], Run]:
    """Declares what `one_of` holds a function's options to, so that completion can offer it."""

    def declare(run: Run) -> Run:
        vars(run)["words"] = choices
        return run

    return declare


def r_gives(rest: str) -> None:
    """Tell a running script that R's answer is another. Python's callers expect nbreg's own."""
    note = NOTE.get()
    if note:
        note(f"R gives {rest}")
