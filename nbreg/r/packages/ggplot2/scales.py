"""From the values that are mapped to an aesthetic, in all layers, to positions and styles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import pretty
from nbreg.plots.log_axis import log_ticks
from nbreg.r.graphics.colours import blend, colours_of, hues
from nbreg.r.graphics.coordinates import date_ticks, level_ticks
from nbreg.r.graphics.device import Ticks, limited, logarithms, tick_name
from nbreg.r.graphics.look import DASHES, dashes_of
from nbreg.report.scene import GREY, PALETTE, Axis
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic
from nbreg.runtime.parameters import as_looks
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Factor, Value
from nbreg.runtime.vectors import as_words, is_factor, names_of, stripped

_GRADIENT = ("#132b43", "#56b1f7")
_SHADES = 32
_LARGEST = 130  # size, or number of a shape
_SHAPES = (16, 17, 15, 3, 7, 8)
_LEVEL_MARGIN = 0.6


def is_discrete(value: Value) -> bool:
    return isinstance(value, Factor) or value.kind == "logical"


def fixed_styles(aesthetic: str, value: Value) -> list[Any]:
    """Styles as they are written outside `aes`, or in a manual scale."""
    if value.data.ndim != 1 or not value.size:
        raise NbregError("Give one value, or one for each row.")
    if aesthetic in ("colour", "fill"):
        return colours_of(value)
    if aesthetic == "linetype":
        return [dashes_of(word, value.kind == "number") for word in as_words(value).tolist()]
    if aesthetic == "shape" and isinstance(value, Factor):
        return [_SHAPES[0]]
    if aesthetic in ("hjust", "vjust"):
        return list(numbers(value).tolist())
    most = 1 if aesthetic == "alpha" else _LARGEST
    return list(np.nan_to_num(numbers(value), nan=aesthetic == "alpha").clip(0, most).tolist())


@dataclass(frozen=True)
class Scale:
    aesthetic: str
    values: Sequence[Value]
    default_label: str
    settings: Mapping[tuple[str, str], Any]
    context: Context

    def setting(self, name: str, default: Any = None) -> Any:
        return self.settings.get((self.aesthetic, name), default)

    @property
    def label(self) -> str:
        return str(self.setting("label", self.default_label))

    @cached_property
    def levels(self) -> list[str] | None:
        """Those that occur, in the order of the factors or else of the alphabet."""
        discrete = [value for value in self.values if is_discrete(value)]
        if not discrete:
            return None
        if isinstance(self.setting("limits"), Factor):
            return list(as_words(self.setting("limits")).tolist())
        found = (as_factor(value).without_unused().levels for value in discrete)
        levels = list(dict.fromkeys(level for part in found for level in part))
        return levels if any(map(is_factor, discrete)) else sorted(levels, key=sort_key)

    def measured(self, values: np.ndarray) -> np.ndarray:
        return logarithms(values) if self.setting("log") else values

    def unmeasured(self, places: np.ndarray) -> np.ndarray:
        return 10**places if self.setting("log") else places

    @property
    def limits(self) -> np.ndarray:
        """NaN where the data decide."""
        given = self.setting("limits")
        if not isinstance(given, np.ndarray):
            return np.full(2, np.nan)
        if given.size != 2:
            raise NbregError("The limits of an axis must be two numbers, as in `xlim(0, 10)`.")
        return self.measured(given)

    def numbers(self, value: Value) -> np.ndarray:
        """Levels count from 1. As in ggplot, what lies outside the limits is missing."""
        if self.levels is not None and is_discrete(value):
            return (
                as_factor(value)
                .with_levels(self.levels)
                .spread(np.arange(1.0, len(self.levels) + 1))
            )
        values = self.measured(numbers(value).ravel())
        low, high = self.limits[::-1] if self.limits[0] > self.limits[1] else self.limits
        return np.where(((values < low) | (values > high)) & np.isfinite(values), np.nan, values)

    def ends(self, values: np.ndarray) -> np.ndarray:
        finite = values[np.isfinite(values)]
        found = [finite.min(), finite.max()] if len(finite) else [0.0, 1.0]
        return np.where(np.isnan(self.limits), found, self.limits)

    def _named(self, ticks: Ticks) -> Ticks:
        if self.setting("labels") is not None:
            with as_looks(self.context, "labels"):
                return self._relabelled(ticks, self.setting("labels"))
        return ticks

    def _relabelled(self, ticks: Ticks, labels: Any) -> Ticks:
        shown = [word for _, word in ticks]
        if isinstance(labels, Callback):
            places = np.array([place for place, _ in ticks])
            breaks = shown if self.levels else self.unmeasured(places)
            labels = stripped(as_atomic(labels(breaks)))
        elif self.levels is not None and self.setting("breaks") is not None:
            shown = as_words(self.setting("breaks")).tolist()
        named = names_of(labels) if self.levels is not None else None
        if not named and self.levels is None and len(labels) != len(shown):
            raise NbregError(
                f"There are {len(labels)} `labels` for {len(shown)} `breaks`. Give one for each."
            )
        by_tick = dict(zip(named or shown, as_words(labels).tolist(), strict=False))
        return [(place, by_tick.get(word, word) or "") for place, word in ticks]

    def _ticks(self, low: float, high: float) -> Ticks:
        """At the given breaks, or else at round numbers."""
        if self.setting("breaks") is not None:
            with as_looks(self.context, "breaks"):
                breaks = numbers(self.setting("breaks")).ravel()
                return list(zip(self.measured(breaks), map(tick_name, breaks), strict=True))
        return [(each, tick_name(each)) for each in pretty(low, high, 4) if low <= each <= high]

    def axis(self, values: np.ndarray) -> Axis:
        if self.levels is not None:
            ends = np.append(values[np.isfinite(values)], [1, len(self.levels)])
            first = min(1 - _LEVEL_MARGIN, ends.min() - _LEVEL_MARGIN / 6)
            last = max(len(self.levels) + _LEVEL_MARGIN, ends.max() + _LEVEL_MARGIN / 6)
            return Axis(self.label, first, last, self._named(level_ticks(self.levels)))
        zoom = self.setting("zoom")
        axis = limited(self.label, self.ends(values) if zoom is None else self.measured(zoom))
        if self.setting("reversed") and axis.low < axis.high:
            axis = replace(axis, low=axis.high, high=axis.low)
        axis = replace(axis, given=zoom is not None or bool(np.isfinite(self.limits).any()))
        if self.setting("breaks") is not None:
            return replace(axis, ticks=self._named(self._ticks(axis.low, axis.high)))
        if self.values and self.values[0].kind == "date":
            return replace(axis, ticks=date_ticks(self.ends(values)))
        if self.setting("log"):
            return replace(axis, ticks=self._named(log_ticks(axis)))
        if self.setting("labels") is None:
            return axis
        return replace(axis, ticks=self._named(self._ticks(*sorted((axis.low, axis.high)))))

    @cached_property
    def _range(self) -> np.ndarray:
        return self.ends(np.concatenate([self.numbers(value) for value in self.values]))

    def legend_entries(self) -> Ticks:
        """The numbers that the legend explains, with their labels."""
        if self.levels is not None:
            return self._named(level_ticks(self.levels))
        low, high = self._range
        return [entry for entry in self._named(self._ticks(low, high)) if low <= entry[0] <= high]

    @cached_property
    def _palette(self) -> list[Any]:
        size = len(self.levels or ())
        if self.setting("values") is not None:
            with as_looks(self.context, "values"):
                return self._manual(self.setting("values"), size)
        palettes: dict[str, Any] = {
            "shape": _SHAPES,
            "linetype": list(DASHES.values()),
            "size": np.linspace(2, 5, size),
            "linewidth": np.linspace(0.5, 2, size),
            "alpha": np.linspace(0.2, 1, size),
        }
        colours = PALETTE if size <= len(PALETTE) else hues(size, saturation=0.7, value=0.8)
        return list(palettes.get(self.aesthetic, colours))

    def _manual(self, manual: Value, size: int) -> list[Any]:
        styles = fixed_styles(self.aesthetic, manual)
        if manual.names is not None and set(names_of(manual) or ()) & set(self.levels or ()):
            by_level = dict(zip(names_of(manual) or (), styles, strict=True))
            return [by_level.get(level, self.style(np.nan)) for level in self.levels or ()]
        if len(styles) < size:
            raise NbregError(f"The manual scale has {len(styles)} values, and needs {size}.")
        return styles

    def style(self, number: float) -> Any:
        if np.isnan(number):
            return {"colour": GREY, "fill": GREY, "linetype": ()}.get(self.aesthetic, 0)
        if self.levels is not None:
            return self._palette[(int(number) - 1) % len(self._palette)]
        low, high = self._range
        share = round((number - low) / (high - low) * _SHADES) / _SHADES if high > low else 0.5
        if self.aesthetic in ("colour", "fill"):
            return blend(*_GRADIENT, share)
        return 0.1 + 0.9 * share if self.aesthetic == "alpha" else 1 + 5 * share**0.5

    def styles(self, numbers: np.ndarray) -> list[Any]:
        distinct, codes = np.unique(numbers, return_inverse=True)
        known = [self.style(number) for number in distinct]
        return [known[code] for code in codes]
