"""R's ways to name a colour, and the functions that make one."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nbreg.errors import NbregError, did_you_mean
from nbreg.report.scene import CLEAR, INK
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, stand_in
from nbreg.runtime.objects import Builtin
from nbreg.runtime.values import Value, text
from nbreg.runtime.vectors import as_words, is_factor, level_codes

_NUMBERED = (INK, "#df536b", "#61d04f", "#2297e6", "#28e2e5", "#cd0bbc", "#f5c710", "#9e9e9e")
# R's names are X11's, which differ from the web's in these.
_X11 = {
    "green": "#00ff00",
    "gray": "#bebebe",
    "maroon": "#b03060",
    "purple": "#a020f0",
    "navyblue": "#000080",
    "violetred": "#d02090",
    "lightgoldenrod": "#eedd82",
    "lightslateblue": "#8470ff",
}
_BRIGHTNESS = {"1": 1.0, "2": 0.932, "3": 0.804, "4": 0.548}  # as in "red3"
_FLAGS = {"TRUE": "1", "FALSE": "0"}
_MOST_HUES = 10_000
_HEX = re.compile("#[0-9a-f]{6}([0-9a-f]{2})?")


def _hex(channels: np.ndarray | tuple[float, ...]) -> str:
    if not all(0 <= channel <= 1 for channel in channels):
        raise NbregError("The parts of a colour must be from 0 to 1.")
    return "#" + "".join(f"{int(channel * 255 + 0.5):02X}" for channel in channels)


def _channels(colour: str) -> np.ndarray:
    """Red, green, blue and opacity."""
    digits = {INK: "#000000", CLEAR: "#00000000"}.get(colour, colour)[1:].ljust(8, "f")
    return np.frombuffer(bytes.fromhex(digits), dtype=np.uint8) / 255


@cache
def _names() -> dict[str, str]:
    from matplotlib.colors import CSS4_COLORS

    greys = {f"gray{level}": _hex((level / 100,) * 3) for level in range(101)}
    return {**CSS4_COLORS, **_X11, **greys, "black": INK, "transparent": CLEAR}


def colour_named(word: str | None, numbered: Sequence[str]) -> str:
    if word is None or word == "0":
        return CLEAR
    name = word.lower().replace(" ", "").replace("grey", "gray")
    if _HEX.fullmatch(name):
        return name
    if name.replace(".", "", 1).isdecimal():
        return numbered[(int(float(name)) - 1) % len(numbered)]
    if name in _names():
        return _names()[name]
    if name[:-1] in _names() and name[-1] in _BRIGHTNESS:
        channels = _channels(_names()[name[:-1]])[:3]
        return _hex(channels / (channels.max() or 1) * _BRIGHTNESS[name[-1]])
    advice = did_you_mean(word, _names()) or ' Give a name such as "red", or a code: "#1f83cc".'
    raise NbregError(f'"{word}" is not a colour.{advice}')


def colours_of(value: Value, numbered: Sequence[str] = _NUMBERED) -> list[str]:
    """A factor and TRUE count as numbers in the palette."""
    if is_factor(value):
        value = level_codes(value)
    words = as_words(value).ravel(order="F").tolist()
    known = {word: colour_named(_FLAGS.get(word, word), numbered) for word in set(words)}
    return [known[word] for word in words]


def blend(first: str, second: str, share: float) -> str:
    return _hex(_channels(first)[:3] * (1 - share) + _channels(second)[:3] * share)


def hues(size: int, saturation: float, value: float) -> list[str]:
    return [_hex(colorsys.hsv_to_rgb(at / size, saturation, value)) for at in range(size)]


@function("rgb")
def rgb(
    red: np.ndarray,
    green: np.ndarray,
    blue: np.ndarray,
    alpha: np.ndarray | None = None,
    *,
    maxColorValue: float = 1.0,
) -> list[str]:
    parts = np.broadcast_arrays(red, green, blue, *([] if alpha is None else [alpha]))
    return [_hex(channels) for channels in np.column_stack(parts) / maxColorValue]


@function("gray", "grey")
def gray(level: np.ndarray, alpha: np.ndarray | None = None) -> list[str]:
    return rgb(level, level, level, alpha)


@function("rainbow")
def rainbow(n: int, s: float = 1.0, v: float = 1.0, *, alpha: float | None = None) -> list[str]:
    colours = hues(min(n, _MOST_HUES), saturation=s, value=v)
    return colours if alpha is None else with_opacity(text(colours), alpha)


@function("gray.colors", "grey.colors")
def greys(
    n: int, start: float = 0.3, end: float = 0.9, gamma: float = 2.2, *, rev: bool = False
) -> list[str]:
    levels = np.linspace(start**gamma, end**gamma, min(n, _MOST_HUES)) ** (1 / gamma)
    return gray(levels[::-1] if rev else levels)


@stand_in(r"(heat|terrain|topo|cm|hcl)\.colors|brewer\.pal|viridis|magma|plasma|.*_hcl")
def other_palette(context: Context, n: int, *dots: Promise) -> list[str]:
    from matplotlib import colormaps

    context.note(f"nbreg has no `{context.name}`, so these are colours of its own.")
    shares = np.linspace(0, 0.95, min(n, _MOST_HUES))
    return [_hex(channels[:3]) for channels in colormaps["viridis"](shares)]


@stand_in("colorRampPalette")
def other_ramp(context: Context, *dots: Promise) -> Builtin:
    context.note("nbreg has no `colorRampPalette`, so `hcl.colors` stands in for its result.")
    return Builtin("hcl.colors")


@function("adjustcolor", "scales::alpha")
def with_opacity(col: Value, alpha_f: float = 1.0) -> list[str]:
    return [_hex(_channels(colour) * [1, 1, 1, min(alpha_f, 1)]) for colour in colours_of(col)]


@dataclass
class Palette:
    """The colours that numbers stand for."""

    colours: Sequence[str] = _NUMBERED


@function("palette")
def palette(context: Context, value: Value | None = None) -> list[str]:
    current = context.state(Palette)
    before = ["black" if colour == INK else colour for colour in current.colours]
    if value is None:
        return before
    current.colours = colours_of(value) if value.size > 1 else _NUMBERED
    return context.invisible(before)
