"""The graphical arguments that all plots share: titles, limits, colours, symbols, line types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, did_you_mean
from nbreg.r.graphics.colours import Palette, colours_of
from nbreg.report.scene import CLEAR, INK, Kind, Mark, Symbol
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.environment import Promise
from nbreg.runtime.parameters import as_looks, converter, from_text
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import as_words, is_factor, is_text, level_codes

TYPES = tuple("plbochsSn")
LINE_PIXELS = 1.4  # of lwd = 1
POINT_PIXELS = 3.4
FILL = "#bcd9f0"
DASHES: dict[str, tuple[float, ...]] = {
    "solid": (),
    "dashed": (4, 3),
    "dotted": (1, 2),
    "dotdash": (1, 2, 4, 2),
    "longdash": (7, 3),
    "twodash": (2, 2, 6, 2),
}
_BLANK = (0.0, 1.0)
_OPEN_SYMBOLS: tuple[Symbol, ...] = (
    "square", "circle", "triangle", "plus", "cross", "diamond", "triangle_down", "square", "star",
)  # fmt: skip
_SOLID_SYMBOLS: tuple[Symbol, ...] = (
    "square", "circle", "triangle", "diamond", "circle", "circle",  # 15 to 20
    "circle", "square", "diamond", "triangle", "triangle_down",  # 21 to 25 take a fill
)  # fmt: skip
_FIRST_SOLID = 15
FIRST_FILLED = 21
_LETTER_SYMBOLS = {"o": 1, "+": 3, "x": 4, "*": 8}
_FIRST_LETTER = 33  # from here on, a symbol is the character with that code
_DOT = ord(".")
_LETTER_SCALE = 1.4
_SCALES = {18: 0.75, 20: 2 / 3, _DOT: 0.2}

_COSMETIC = (
    "las", "bty", "frame", "font", "family", "mgp", "tck", "tcl", "xaxs", "yaxs", "xpd", "adj",
    "lend", "ljoin", "srt", "fg", "xaxp", "yaxp", "lab", "density", "angle", "inset", "box",
    "pt", "seg", "text", "x", "y", "xjust", "yjust", "merge", "line", "outer", "padj", "hadj",
    "tick", "staplewex", "outpch", "outcol", "medcol", "whisklty", "length", "offset", "legend",
    "plot", "screens", "major", "minor", "grid", "yax", "nc", "title", "leg", "gap",
)  # fmt: skip


def pass_over(context: Context, name: str, known: Iterable[str] = ()) -> None:
    """For an argument that nbreg doesn't know. A matter of looks never stops a cell."""
    context.note(f"nbreg's `{context.name}` passes over `{name}`.{did_you_mean(name, known, 0.7)}")


def dashes_of(word: str | None, is_number: bool = True) -> tuple[float, ...]:
    if word in (None, "0", "blank"):
        return _BLANK
    if word in DASHES:
        return DASHES[word]
    if word is not None and re.fullmatch("([1-9A-Fa-f]{2}){1,4}", word) and not is_number:
        return tuple(int(digit, 16) for digit in word)
    if word is not None and word.isdecimal():
        return list(DASHES.values())[(int(word) - 1) % len(DASHES)]
    raise NbregError(f'"{word}" is not a line type. Give 1 to 6, or a name such as "dashed".')


def _symbol_number(word: str | None, is_number: bool) -> int:
    if not word or word[0].isspace():
        return -1
    if word.isdecimal() and (is_number or len(word) > 1):
        return int(word)
    return _LETTER_SYMBOLS.get(word[0], ord(word[0]))


def symbol_of(number: int) -> tuple[Kind, Symbol]:
    """For R's `pch`."""
    if number >= _FIRST_LETTER:
        return "points", "square"
    if 0 <= number - _FIRST_SOLID < len(_SOLID_SYMBOLS):
        return "points", _SOLID_SYMBOLS[number - _FIRST_SOLID]
    return "rings", _OPEN_SYMBOLS[number % len(_OPEN_SYMBOLS)]


def label_text(thing: object) -> str:
    """Several pieces of text go on lines of their own."""
    return "\n".join(word for word in as_words(as_atomic(thing)).ravel().tolist() if word)


def alike(size: int, *styles: Sequence[Any]) -> Iterator[tuple[np.ndarray, tuple[Any, ...]]]:
    """The rows that share each combination of styles. Every list of styles is recycled."""
    if all(len(style) == 1 for style in styles):
        yield np.arange(size), tuple(style[0] for style in styles)
        return
    combinations = np.empty(size, dtype=object)
    combinations[:] = [tuple(style[row % len(style)] for style in styles) for row in range(size)]
    codes, distinct = pd.factorize(combinations)
    for code, combination in enumerate(distinct):
        yield np.flatnonzero(codes == code), combination


def spanning(kind: Kind, name: str, corners: Sequence[Any], **style: Any) -> Mark:
    """A mark from (x, y) to (x2, y2), where a single number serves for all rows."""
    x, y, x2, y2 = np.broadcast_arrays(*map(np.atleast_1d, corners))
    return Mark(kind, name, x, y, x2, y2, **style)


def turned(mark: Mark) -> Mark:
    """With x and y exchanged."""
    if mark.kind != "band":
        return replace(mark, x=mark.y, y=mark.x, x2=mark.y2, y2=mark.x2)
    across = np.append(mark.y, np.asarray(mark.y2)[::-1])
    up = np.append(mark.x, mark.x[::-1])
    return replace(mark, kind="polygon", x=across, y=up, y2=None, width=0)


def stairs(x: np.ndarray, y: np.ndarray, across_first: bool) -> tuple[np.ndarray, np.ndarray]:
    doubled_x = np.repeat(x, 2)
    doubled_y = np.repeat(y, 2)
    if across_first:
        return doubled_x[1:], doubled_y[:-1]
    return doubled_x[:-1], doubled_y[1:]


@dataclass(frozen=True)
class Look:
    """`series` picks one entry of each style, where several lines share the arguments."""

    options: Mapping[str, Promise]
    series: int | None = None

    @classmethod
    def of(cls, context: Context, options: Mapping[str, Promise | None], **own: Any) -> Look:
        """Those that can be honoured. `own` gives the kinds of this function's further looks."""
        kinds = _KINDS | own
        kept = {}
        for written, given in options.items():
            stem = written.partition(".")[0]  # `cex.lab` and `col.main` only decorate
            longer = [each for each in kinds if each.startswith(written)]  # as for `lw = 2`
            is_short = len(longer) == 1 and stem not in _COSMETIC and longer[0] not in options
            name = longer[0] if is_short else written
            if given is None:
                continue
            if name in kinds:
                with as_looks(context, name):
                    kept[name] = _checked(name, given, kinds[name])
            elif stem in kinds or stem in _COSMETIC or name in PANEL_HOOKS:
                kept[name] = given
            else:
                pass_over(context, name, kinds)
        return cls(kept)

    def with_defaults(self, context: Context, **defaults: object) -> Look:
        given = {str(each.name): each for each in promised(context.env, (), defaults)}
        return replace(self, options=given | dict(self.options))

    def has(self, name: str) -> bool:
        return name in self.options and self.options[name].value is not None

    def get(self, name: str, kind: Any, default: Any = None) -> Any:
        return converter(kind)(self.options[name], name) if self.has(name) else default

    def label(self, name: str, default: str = "") -> str:
        if not self.get("ann", bool, True):
            return ""
        if name == "main" and name in self.options:  # NULL asks for no title
            return label_text(self.options[name].value)
        return label_text(self.options[name].value) if self.has(name) else default

    def _chosen(self, styles: list[Any], default: Any) -> list[Any]:
        styles = styles or [default]
        return styles if self.series is None else [styles[self.series % len(styles)]]

    def _words(self, name: str) -> list[Any]:
        if not self.has(name):
            return []
        value = self.get(name, Value)
        words: list[Any] = (
            as_words(level_codes(value) if is_factor(value) else value).ravel().tolist()
        )
        return words

    def colours(self, name: str = "col", default: str = INK) -> list[str]:
        if not self.has(name):
            return [default]
        palette = self.options[name].env.session.state(Palette)
        return self._chosen(colours_of(self.get(name, Value), palette.colours), default)

    def numbers(self, name: str) -> list[float]:
        given = self.get(name, np.ndarray, np.empty(0))
        return self._chosen(np.nan_to_num(given.ravel()).clip(0, 50).tolist(), 1.0)

    def dashes(self) -> list[tuple[float, ...]]:
        is_number = not is_text(self.get("lty", object))
        styles = [dashes_of(word, is_number) for word in self._words("lty")]
        return self._chosen(styles, ())

    def symbols(self) -> list[int]:
        """-1 is no symbol."""
        is_number = not is_text(self.get("pch", object))
        return self._chosen([_symbol_number(word, is_number) for word in self._words("pch")], 1)

    def points(self, x: np.ndarray, y: np.ndarray) -> Iterator[Mark]:
        sizes = np.resize(self.numbers("cex"), len(x))
        styles = (self.colours(), self.symbols(), self.colours("bg", CLEAR))
        for rows, (colour, number, fill) in alike(len(x), *styles):
            if number < 0:
                continue
            kind, symbol = symbol_of(number)
            is_letter = number >= _FIRST_LETTER and number != _DOT
            is_filled = FIRST_FILLED <= number < _FIRST_LETTER
            yield Mark(
                kind,
                "points",
                x[rows],
                y[rows],
                colour=fill if is_filled else colour,
                outline=colour if is_filled else "",
                symbol=symbol,
                texts=[chr(number)] if is_letter else [],
                width=POINT_PIXELS * (_LETTER_SCALE if is_letter else _SCALES.get(number, 1)),
                sizes=sizes[rows],
                opacity=0.7 if kind == "rings" and len(x) > 200 else 1.0,
            )

    def line(self, x: np.ndarray, y: np.ndarray) -> Mark:
        width = LINE_PIXELS * self.numbers("lwd")[0] ** 0.75
        return Mark(
            "line", "line", x, y, colour=self.colours()[0], width=width, dashes=self.dashes()[0]
        )

    def strokes(self, *ends: np.ndarray | float, kind: Kind = "segments") -> Iterator[Mark]:
        """From (x, y) to (x2, y2), each in its own style."""
        size = max(map(np.size, ends)) if all(map(np.size, ends)) else 0
        x, y, x2, y2 = (np.resize(end, size) for end in ends)
        styles = (self.colours(), self.numbers("lwd"), self.dashes())
        for rows, (colour, width, dashes) in alike(size, *styles):
            yield Mark(
                kind,
                kind,
                x[rows],
                y[rows],
                x2[rows],
                y2[rows],
                colour=colour,
                width=LINE_PIXELS * width**0.75,
                dashes=dashes,
            )

    def boxes(self, *corners: np.ndarray | float, fill: str, border: str = INK) -> Iterator[Mark]:
        """From (x, y) to (x2, y2)."""
        x, y, x2, y2 = np.broadcast_arrays(*(np.ravel(corner, order="F") for corner in corners))
        styles = (self.colours(default=fill), self.colours("border", border))
        for rows, (colour, outline) in alike(len(x), *styles):
            ends = (x[rows], y[rows], x2[rows], y2[rows])
            yield Mark("rects", "bars", *ends, colour=colour, outline=outline, width=0.8)

    def types(self) -> list[str]:
        """Only its first letter counts, unless each letter is a type."""
        words = [word or "" for word in self._words("type")]
        known = set(TYPES)
        letters = [each for word in words for each in (word if set(word) <= known else word[:1])]
        if not set(letters) <= known:
            raise NbregError('Give "p" for points, "l" for lines, or "b", "o", "h", "s" or "n".')
        return self._chosen(letters, "")

    def traced(self, x: np.ndarray, y: np.ndarray, usual: str = "p") -> Iterator[Mark]:
        """As R's `type` says."""
        how = self.types()[0] or usual
        if how in "lboc":
            yield self.line(x, y)
        if how in "sS":
            yield self.line(*stairs(x, y, across_first=how == "s"))
        if how == "h":
            yield from self.strokes(x, 0.0, x, y)
        if how in "pbo":
            yield from self.points(x, y)


PANEL_HOOKS = ("panel.first", "panel.last")
_KINDS: dict[str, Any] = {
    **dict.fromkeys(["main", "sub", "xlab", "ylab", "col", "bg", "border"], Value),
    **dict.fromkeys(["lty", "pch", "type"], Value),
    **dict.fromkeys(["xlim", "ylim", "lwd", "cex", "adj", "angle"], np.ndarray),
    **dict.fromkeys(["log", "xaxt", "yaxt", "plot.type"], str),
    **dict.fromkeys(["axes", "ann"], bool),
    "asp": np.ndarray,
}
_STYLES: dict[str, Callable[[Look], object]] = {
    **{name: partial(Look.colours, name=name) for name in ("col", "bg", "border")},
    "lty": Look.dashes,
    "type": Look.types,
}


def _checked(name: str, given: Promise, kind: Any) -> Promise:
    """The argument, once it has been read without an error."""
    given = from_text(given, kind)
    alone = Look({name: given})
    alone.get(name, kind)
    if name in _STYLES:
        _STYLES[name](alone)
    return given
