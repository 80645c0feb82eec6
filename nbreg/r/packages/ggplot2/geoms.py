"""Each geom's marks, for rows that share one style."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nbreg.estimate.descriptive import Box
from nbreg.r.graphics.boxes import box_marks
from nbreg.r.graphics.look import FILL, FIRST_FILLED, spanning, stairs, symbol_of
from nbreg.report.scene import BLUE, CLEAR, GREY, INK, Anchor, Axis, Mark

_PIXELS_PER_MILLIMETRE = 3.0
_BAND_OPACITY = 0.3


@dataclass(frozen=True)
class Part:
    rows: pd.DataFrame
    style: Mapping[str, Any]  # by aesthetic, for those that are set or mapped
    axes: tuple[Axis, Axis]

    def __getitem__(self, name: str) -> np.ndarray:
        return np.asarray(self.rows[name].to_numpy())

    def _stroke(self, colour: str, width: float) -> dict[str, Any]:
        millimetres = self.style.get("linewidth", self.style.get("size", width))
        return {
            "colour": self.style.get("colour", colour),
            "width": _PIXELS_PER_MILLIMETRE * millimetres**0.75,
            "dashes": self.style.get("linetype", ()),
            "opacity": self.style.get("alpha", 1.0),
        }

    def line(self, x: np.ndarray, y: np.ndarray, colour: str = INK, width: float = 0.5) -> Mark:
        return Mark("line", "line", x, y, **self._stroke(colour, width))

    def segments(self, *corners: Any) -> Mark:
        return spanning("segments", "segments", corners, **self._stroke(INK, 0.5))

    def endless(self, *corners: Any) -> Mark:
        return replace(self.segments(*corners), endless=True)

    def band(
        self, lower: Any, upper: Any, fill: str = GREY, opacity: float = _BAND_OPACITY
    ) -> Mark:
        x, y, y2 = np.broadcast_arrays(self["x"], lower, upper)
        colour = self.style.get("fill", fill)
        return Mark(
            "band", "band", x, y, y2=y2, colour=colour, opacity=self.style.get("alpha", opacity)
        )

    def in_order(self) -> Part:
        return replace(self, rows=self.rows.sort_values("x", kind="stable"))


def _points(part: Part) -> Iterator[Mark]:
    number = int(part.style.get("shape", 16))
    kind, symbol = symbol_of(number)
    colour = part.style.get("colour", INK)
    filled = number >= FIRST_FILLED
    yield Mark(
        kind,
        "points",
        part["x"],
        part["y"],
        colour=part.style.get("fill", CLEAR) if filled else colour,
        outline=colour if filled else "",
        symbol=symbol,
        width=1.2 + 1.1 * part.style.get("size", 1.5),
        opacity=part.style.get("alpha", 0.8),
    )


def _path(part: Part) -> Iterator[Mark]:
    yield part.line(part["x"], part["y"])


def _line(part: Part) -> Iterator[Mark]:
    return _path(part.in_order())


def _step(part: Part) -> Iterator[Mark]:
    part = part.in_order()
    yield part.line(*stairs(part["x"], part["y"], across_first=True))


def _text(part: Part) -> Iterator[Mark]:
    texts = [word or "" for word in part["label"]]
    colour = part.style.get("colour", INK)
    width = part.style.get("size", 3.9) / 2
    across, up = (part.style.get(name, 0.5) - 0.5 for name in ("hjust", "vjust"))
    sides: tuple[Anchor, Anchor] = (
        ("right", "left") if abs(across) >= abs(up) else ("above", "below")
    )
    away = across if abs(across) >= abs(up) else up
    yield Mark(
        "text",
        "text",
        part["x"],
        part["y"],
        texts=texts,
        colour=colour,
        width=width,
        anchor="centre" if abs(away) < 0.3 else sides[away > 0],
    )


def _smooth(part: Part) -> Iterator[Mark]:
    """Its `alpha` is the band's."""
    if "ymin" in part.rows:
        yield part.band(part["ymin"], part["ymax"])
    yield replace(part.line(part["x"], part["y"], colour=BLUE, width=0.9), opacity=1.0)


def _hline(part: Part) -> Iterator[Mark]:
    across = part.axes[0]
    heights = np.unique(part["yintercept"])
    yield part.endless(across.low, heights, across.high, heights)


def _vline(part: Part) -> Iterator[Mark]:
    up = part.axes[1]
    places = np.unique(part["xintercept"])
    yield part.endless(places, up.low, places, up.high)


def _abline(part: Part) -> Iterator[Mark]:
    left = part.axes[0].low
    right = part.axes[0].high
    intercepts, slopes = part.rows[["intercept", "slope"]].drop_duplicates().to_numpy().T
    yield part.endless(left, intercepts + slopes * left, right, intercepts + slopes * right)


def _segment(part: Part) -> Iterator[Mark]:
    yield part.segments(part["x"], part["y"], part["xend"], part["yend"])


def _ribbon(part: Part) -> Iterator[Mark]:
    part = part.in_order()
    yield part.band(part["ymin"], part["ymax"])


def _function(part: Part) -> Iterator[Mark]:
    return _ribbon(part) if "ymin" in part.rows else _line(part)


def _range(part: Part) -> Iterator[Mark]:
    upright = replace(part, style={key: each for key, each in part.style.items() if key != "size"})
    yield upright.segments(part["x"], part["ymin"], part["x"], part["ymax"])


def _errorbar(part: Part) -> Iterator[Mark]:
    yield from _range(part)
    for end in (part["ymin"], part["ymax"]):
        yield part.segments(part["xmin"], end, part["xmax"], end)


def _pointrange(part: Part) -> Iterator[Mark]:
    yield from _range(part)
    yield from _points(replace(part, style={**part.style, "size": 2.5}))


def _bars(part: Part) -> Iterator[Mark]:
    yield spanning(
        "rects",
        "bars",
        [part[name] for name in ("xmin", "ymin", "xmax", "ymax")],
        colour=part.style.get("fill", FILL),
        outline=part.style.get("colour", CLEAR if "fill" in part.style else INK),
        opacity=part.style.get("alpha", 1.0),
        width=0.8,
    )


def _density(part: Part) -> Iterator[Mark]:
    if "fill" in part.style:
        yield part.band(0.0, part["y"], opacity=0.6)
    yield replace(part.line(part["x"], part["y"]), opacity=1.0)


def _boxplot(part: Part) -> Iterator[Mark]:
    summary = Box(np.resize(part["y"], 5), part["y"][5:], 0)
    half_width = (part["xmax"][0] - part["xmin"][0]) / 2
    colours = (part.style.get("fill", FILL), part.style.get("colour", INK))
    return box_marks(summary, part["x"][0], half_width, *colours)


MARKS: dict[str, Callable[[Part], Iterator[Mark]]] = {
    **dict.fromkeys(["point", "jitter", "qq"], _points),
    **dict.fromkeys(["line", "qq_line"], _line),
    "function": _function,
    **dict.fromkeys(["histogram", "bar", "col"], _bars),
    **dict.fromkeys(["ribbon", "area"], _ribbon),
    "rect": _bars,
    "path": _path,
    "step": _step,
    "text": _text,
    "smooth": _smooth,
    "hline": _hline,
    "vline": _vline,
    "abline": _abline,
    "segment": _segment,
    "linerange": _range,
    "errorbar": _errorbar,
    "pointrange": _pointrange,
    "density": _density,
    "boxplot": _boxplot,
}
