"""The views of one widget for a page, within limits of time and size."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from nbreg.errors import NbregError, listing
from nbreg.progress import Stopwatch
from nbreg.widgets.controller import Json
from nbreg.widgets.paging.offers import Grid, Offer
from nbreg.widgets.paging.packing import Screen, packed
from nbreg.widgets.paging.thinning import Place, nearest, without_failures

MOST_VIEWS = 5000
_TRIALS = 8  # views from which time and size are forecast
_TRIALS_SHARE = 0.1  # of the time
_OVERRUN = 2  # times the limit of time, at which the forecast is given up


@dataclass(frozen=True)
class Rates:
    """Seconds and bytes: the limits of a widget, or what one view takes."""

    seconds: float
    size: float


@dataclass(frozen=True)
class Held:
    """`notes` tell the reader what is left out."""

    packed: str
    grid: Grid
    notes: list[str]


def forecast(offer: Offer, controls: Grid, seconds: float) -> Rates:
    """What a view takes, going by a few from all over the grid."""
    draw = random.Random(0).choice
    screen = Screen()
    views = [screen.view(offer.controller.view)]
    times: list[float] = []
    while len(times) < _TRIALS and sum(times[1:]) <= _TRIALS_SHARE * seconds:
        watch = Stopwatch()
        position = {name: draw(values) for name, values in controls.items()}
        views.append(screen.view(offer.trial(position)))
        times.append(watch.seconds)
    # What the views share is stored once, so go by the growth after the first.
    growth = len(packed({"views": views})) - len(packed({"views": views[:1]}))
    return Rates(fmean(times[1:]), growth / len(times))  # the first trial pays for imports


def _spoken(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return " + ".join(value) or "none" if isinstance(value, list) else str(value)


def _notes(offer: Offer, wanted: Grid, planned: Grid, held: Grid) -> list[str]:
    def named(name: str) -> str:
        return f"“{offer.label(name)}”"

    savings = [
        f"{named(name)} has {len(held[name]):,} of its {len(wanted[name]):,} positions"
        for name in planned
        if len(planned[name]) < len(wanted[name])
    ]
    if absent := [named(name) for name in wanted if name not in planned]:
        savings.append(f"it does without {listing(absent, len(absent))}")
    notes = [f"To keep this page light, {listing(savings, len(savings))}."] if savings else []
    for name, values in planned.items():
        if failing := [_spoken(value) for value in values if value not in held[name]]:
            notes.append(f"{named(name)} leaves out {listing(failing)}, where the code can fail.")
    return notes


class _Overrun(Exception):
    def __init__(self, done: float) -> None:
        self.done = done  # a share of the views


@dataclass(frozen=True)
class Pager:
    """`report` hears what share of the views is done."""

    offer: Offer
    limits: Rates
    shows_script: bool = True
    report: Callable[[float], None] = lambda share: None

    def _fails(self, view: Json) -> bool:
        """The simulator may open on a sample that has no weights, and say so beside its results."""
        return bool(view["stale"] or (view["error"] and not self.offer.controller.error))

    def _views(self, grid: Grid, may_stop: bool) -> dict[Place, Json]:
        """The view at each combination. Those that look the same are one object."""
        places: dict[str, list[Place]] = {}
        inputs: dict[str, Json] = {}
        for place in itertools.product(*(range(len(values)) for values in grid.values())):
            position = {name: grid[name][at] for name, at in zip(grid, place, strict=True)}
            deciding = self.offer.deciding(position)
            key = repr(list(deciding.values()))
            inputs[key] = deciding
            places.setdefault(key, []).append(place)
        screen = Screen()
        fork = self.offer.controller.fork()
        watch = Stopwatch()
        views: dict[Place, Json] = {}
        # Sorting brings together the inputs that begin alike, which share most of their work.
        for done, key in enumerate(sorted(inputs), start=1):
            fork.assign(inputs[key])
            view = fork.view if self.shows_script else self.offer.without_script(fork.view)
            views |= dict.fromkeys(places[key], screen.view(view))
            share = done / len(inputs)
            self.report(share)
            if may_stop and share < 0.5 and watch.seconds > _OVERRUN * self.limits.seconds:
                raise _Overrun(share)
        return dict(sorted(views.items()))

    def _held(self, wanted: Grid, planned: Grid, may_stop: bool) -> Held:
        views = self._views(planned, may_stop)
        failed = {place: self._fails(view) for place, view in views.items()}
        opening = tuple(nearest(values, self.offer.start[name]) for name, values in planned.items())
        if failed[opening]:
            mistake = views[opening]["error"]
            if all(failed.values()):
                raise NbregError(f"Every position of the page fails. {mistake}")
            opening = next(place for place in failed if not failed[place])
        good = without_failures(failed, opening)
        grid = {
            name: [values[at] for at in indices]
            for (name, values), indices in zip(planned.items(), good, strict=True)
        }
        kept = [views[place] for place in itertools.product(*good)]
        distinct = {id(view): view for view in kept}
        numbers = {identity: number for number, identity in enumerate(distinct)}
        controller = self.offer.controller
        fixed = self.offer.narrowed(controller.fixed(), grid)
        contents = {
            "fixed": fixed | {"kind": controller.kind, "grid": grid},
            # JavaScript would put names that look like numbers first.
            "names": list(grid),
            "start": {name: planned[name][at] for name, at in zip(grid, opening, strict=True)},
            "places": [numbers[id(view)] for view in kept],
            "views": [self.offer.narrowed(view, grid) for view in distinct.values()],
        }
        return Held(packed(contents), grid, _notes(self.offer, wanted, planned, grid))

    def _fits(self, grid: Grid, each: Rates) -> bool:
        cost = self.offer.cost(grid)
        is_quick = cost.time * each.seconds <= self.limits.seconds
        return cost.views <= MOST_VIEWS and is_quick and cost.size * each.size <= self.limits.size

    def richest(self, grids: Iterable[Grid], each: Rates) -> Held:
        """The first of `grids` that keeps within the limits, or else the last."""
        grids = [{name: held for name, held in grid.items() if len(held) > 1} for grid in grids]
        for grid in grids[:-1]:
            if not self._fits(grid, each):
                continue
            cost = self.offer.cost(grid)
            try:
                held = self._held(grids[0], grid, may_stop=True)
            except _Overrun as overrun:
                seconds = _OVERRUN * self.limits.seconds / overrun.done
                each = replace(each, seconds=seconds / cost.time)
                continue
            if len(held.packed) <= self.limits.size:
                return held
            each = replace(each, size=len(held.packed) / cost.size)
        return self._held(grids[0], grids[-1], may_stop=False)
