"""Grids with ever fewer positions, and with none that fails."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from nbreg.widgets.paging.offers import Grid, Offer, is_slider

Place = tuple[int, ...]  # an index into each control's values

# The fewest positions of the first slider, of other sliders and of lists, at each stage.
_WITH_EXTRAS = (17, 6, math.inf)
_WITHOUT_EXTRAS = ((11, 5, 8), (7, 3, 4), (3, 3, 2))
_SHRINKING = 0.9


def _spaced(values: list[Any], start: Any, most: int) -> list[Any]:
    """Every k-th position, counted from the opening one, and both ends."""
    opening = values.index(start)
    last = len(values) - 1
    stride = max(1, last // most)
    while True:
        lattice = range(opening % stride, last, stride)
        inner = (at for at in lattice if stride / 2 <= at <= last - stride / 2)
        kept = sorted({0, opening, last, *inner})
        if len(kept) <= max(most, 3):
            return [values[at] for at in kept]
        stride += 1


def _subsets(values: list[list[str]], start: list[str], most: int) -> list[list[str]]:
    """Those that differ from the opening one in a few columns alone, so each tick still works."""
    columns = list(dict.fromkeys(column for subset in values for column in subset))
    free = set(columns[: int(math.log2(most))])
    return [subset for subset in values if set(subset) ^ set(start) <= free]


def thinned(values: list[Any], start: Any, most: int) -> list[Any]:
    if len(values) <= most:
        return values
    if is_slider(values):
        return _spaced(values, start, most)
    if isinstance(start, list):
        return _subsets(values, start, most)
    others = [value for value in values if value != start][: most - 1]
    return [value for value in values if value == start or value in others]


def ever_fewer(kept: Grid, others: Grid) -> Iterator[Grid]:
    """With all of `others`, then without the last, and so on."""
    for count in range(len(others), -1, -1):
        yield kept | dict(list(others.items())[:count])


def ever_coarser(offer: Offer) -> Iterator[Grid]:
    """From all positions of all controls, down to a few positions of the first."""
    most = {name: len(values) for name, values in offer.controls.items()}
    first = next(iter(most), "")

    def controls() -> Grid:
        thin = {name: thinned(offer.controls[name], offer.start[name], most[name]) for name in most}
        return thin | offer.menus

    def down_to(leading: int, following: int, lists: float) -> Iterator[Grid]:
        sliders = dict.fromkeys(most, following) | {first: leading}
        floors = {
            name: sliders[name] if is_slider(offer.controls[name]) else lists for name in most
        }
        while above := [name for name in most if most[name] > floors[name]]:
            # A lesson is mostly about its first control, which so keeps twice as many.
            name = max(above, key=lambda name: most[name] / (2 if name == first else 1))
            most[name] = max(int(floors[name]), int(most[name] * _SHRINKING))
            yield controls()

    smooth = [controls(), *down_to(*_WITH_EXTRAS)]
    for extras in ever_fewer({}, offer.extras):
        yield from (grid | extras for grid in smooth)
    for floors in _WITHOUT_EXTRAS:
        yield from down_to(*floors)
    while len(most) > 1:
        most.popitem()
        yield controls()


def without_failures(failed: dict[Place, bool], kept: Place) -> list[list[int]]:
    """The indices of each control's values among which no combination fails.

    The value whose combinations fail most often goes first. Those of the place `kept` never go.
    """
    while any(failed.values()):
        totals = Counter(value for place in failed for value in enumerate(place))
        failures = Counter(value for place in failed if failed[place] for value in enumerate(place))
        suspects = [(control, at) for control, at in failures if at != kept[control]]
        control, at = max(suspects, key=lambda each: (failures[each] / totals[each], -totals[each]))
        failed = {place: fails for place, fails in failed.items() if place[control] != at}
    return [sorted(set(indices)) for indices in zip(*failed, strict=True)]


def nearest(values: Sequence[Any], start: Any) -> int:
    if start in values:
        return values.index(start)
    return min(range(len(values)), key=lambda at: abs(values[at] - start))
