"""The event plot: the estimates of `i()` or `sunab()` in order, with the reference at zero."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbreg.design.cells import ATT, Cell, Layout
from nbreg.design.coding import Part, Term
from nbreg.errors import NbregError, listing
from nbreg.inference.margins import plain_name
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.plots.coefficients import intervals_caption
from nbreg.plots.look import Look
from nbreg.present.labels import variable_label
from nbreg.report.scene import PALETTE, Axis, Mark, Scene, horizontal, vertical
from nbreg.runtime.spelling import looks_like_number

_MOST_TICKS = 15
_DODGE = 0.4  # of the gap between two periods


@dataclass(frozen=True)
class Event:
    """A period's estimate and limits. A reference, and one that is aliased, is held at zero."""

    cell: Cell
    estimate: float = 0.0
    lower: float = 0.0
    upper: float = 0.0
    is_aliased: bool = False

    @property
    def is_held(self) -> bool:
        return self.cell.is_reference or self.is_aliased


@dataclass(frozen=True)
class Path:
    axis: str
    events: list[Event]


def event_terms(model: Model) -> list[Term]:
    """Those of `i` or `sunab`, alone or times single numbers."""
    return [
        term
        for term in model.design.terms
        if any(part.layout and len(part.suffixes) == term.width for part in term.parts)
    ]


def _periods(term: Term) -> Part:
    return next(part for part in term.parts if part.layout)


def _term(model: Model, x: Node | int | None) -> Term:
    """By default the first that names a reference, since a plain `i(year)` may be a control."""
    terms = event_terms(model)
    if not terms:
        raise NbregError(
            "An event plot needs a term such as `i(year, treated, ref = 2000)` or"
            " `sunab(cohort, year)`. Add one, or plot the coefficients."
        )
    if isinstance(x, int):
        if not 1 <= x <= len(terms):
            raise NbregError(f"`i.select` numbers the terms of `i`, from 1 to {len(terms)}.")
        return terms[x - 1]
    if x is None:
        layouts = model.design.layouts
        return min(terms, key=lambda term: layouts[_periods(term).variable].source.needs_baseline)
    for term in terms:
        if x.text == term.label or plain_name(x) in _periods(term).variable.names:
            return term
    labels = listing(f"`{term.label}`" for term in terms)
    raise NbregError(f"`{x.text}` is in no term of `i` or `sunab`. There is {labels}.")


def _references(layout: Layout) -> list[Cell]:
    """Cohorts share theirs, unless they are drawn apart. Averages over time have none."""
    source = layout.source
    average_of = dict(zip(source.cells, source.averages, strict=False))
    cells = (average_of.get(cell) or cell for cell in layout.references)
    series = {cell.series for at, cell in enumerate(layout.columns) if at not in layout.hidden}
    return [
        cell._replace(is_reference=True) for cell in dict.fromkeys(cells) if cell.series in series
    ]


def _near(references: list[Cell], estimated: list[Cell]) -> list[Cell]:
    """Without a code for the never treated, such as the -1000 of `ref = c(-1, -1000)`."""
    try:
        times, held = ([float(cell.level) for cell in each] for each in (estimated, references))
    except ValueError:
        return references
    distances = [min(abs(each - time) for time in times) for each in held]
    reach = max([max(times) - min(times), *sorted(distances)[:1]]) * len(references)
    return [cell for cell, far in zip(references, distances, strict=True) if far <= reach < np.inf]


def path(
    model: Model, x: Node | int | None, level: float, is_wanted: Callable[[str], bool] = bool
) -> Path:
    """`x` is a variable of the term, or its number among those of `i` and `sunab`."""
    term = _term(model, x)
    layout = model.design.layouts[_periods(term).variable]
    source = layout.source
    if any(each and each.level == ATT for each in source.averages):
        raise NbregError("One average has no periods to plot. Leave out `att` or `agg`.")
    estimates, *_, lowers, uppers = model.tidy(level)[:, term.span]
    events = [
        Event(cell, is_aliased=True)
        if np.isnan(estimates[at])
        else Event(cell, estimates[at], lowers[at], uppers[at])
        for at, cell in enumerate(layout.columns)
        if at not in layout.hidden
    ]
    if source.is_by_time:
        order = {cell.level: at for at, cell in enumerate(source.cells)}
        events += map(Event, _near(_references(layout), [each.cell for each in events]))
        events.sort(key=lambda event: order[event.cell.level])
    events = [event for event in events if is_wanted(event.cell.name)]
    if not events:
        raise NbregError("The patterns leave no estimate to plot.")
    return Path(source.axis, events)


def places(paths: Sequence[Path]) -> dict[str, float]:
    """Numbers stand at their values, and other levels one step apart."""
    levels = list(dict.fromkeys(event.cell.level for each in paths for event in each.events))
    if all(looks_like_number(level) and np.isfinite(float(level)) for level in levels):
        return {level: float(level) for level in sorted(levels, key=float)}
    return {level: float(at) for at, level in enumerate(levels, 1)}


def _marks(events: list[Event], x: np.ndarray, colour: str, label: str) -> Iterator[Mark]:
    estimate, lower, upper = np.array([(e.estimate, e.lower, e.upper) for e in events]).T
    held = np.array([event.is_held for event in events])
    free = ~held
    yield Mark("line", "path", x, estimate, colour=colour, width=1.2, opacity=0.45)
    yield Mark("segments", "intervals", x[free], lower[free], x[free], upper[free], colour)
    yield Mark(
        "points", "estimates", x[free], estimate[free], colour=colour, label=label, width=4.5
    )
    yield Mark("rings", "references", x[held], estimate[held], colour=colour, width=4.5)


def _caption(models: list[Model], events: list[Event], level: float) -> Iterator[str]:
    yield intervals_caption(models, level)
    if named := dict.fromkeys(event.cell.level for event in events if event.cell.is_reference):
        yield f"Estimates are relative to {listing(named)}."
    if aliased := dict.fromkeys(event.cell.level for event in events if event.is_aliased):
        yield f"Aliased, so held at zero: {listing(aliased)}."


def event_scene(models: Sequence[tuple[str, Model]], x: Node | None, level: float) -> Scene:
    return scene_of(models, [path(model, x, level) for _, model in models], level)


def scene_of(models: Sequence[tuple[str, Model]], paths: list[Path], level: float) -> Scene:
    at = places(paths)
    lines: dict[tuple[str, str], list[Event]] = {}
    for (title, _), each in zip(models, paths, strict=True):
        for event in each.events:
            lines.setdefault((title if len(models) > 1 else "", event.cell.series), []).append(
                event
            )
    step = np.diff(list(at.values())).min(initial=np.inf) if len(at) > 1 else 1.0
    marks: list[Mark] = []
    for number, (titles, events) in enumerate(lines.items()):
        dodge = (number - (len(lines) - 1) / 2) * _DODGE * step / len(lines)
        spots = np.array([at[event.cell.level] for event in events]) + dodge
        colour = PALETTE[number % len(PALETTE)]
        marks += _marks(events, spots, colour, ", ".join(filter(None, titles)))

    everything = [event for events in lines.values() for event in events]
    ticks = [(place, name.replace("-", "−", name.startswith("-"))) for name, place in at.items()][
        :: 1 + (len(at) - 1) // _MOST_TICKS
    ]
    across = Axis(paths[0].axis, min(at.values()) - step / 2, max(at.values()) + step / 2, ticks)
    responses = dict.fromkeys(variable_label(model.spec.formula.response) for _, model in models)
    ends = [end for event in everything for end in (event.lower, event.estimate, event.upper)]
    up = Axis.around(f"Effect on {listing(responses)}", [0], ends)
    guides = [horizontal("zero", across, 0)]
    references = {event.cell.level for event in everything if event.cell.is_reference}
    if len(references) == 1:
        guides.append(vertical("reference", up, at[references.pop()]))
    caption = " ".join(_caption([model for _, model in models], everything, level))
    return Scene("Event study", across, up, [*guides, *marks], caption)


def event_panel(model: Model, x: Node | None, look: Look) -> Scene:
    """For the explorer, whose choice of a variable across may be left from another plot."""
    return event_scene([("", model)], None, look.level)
