"""The estimates over repeated samples as scenes: their distribution, and the first intervals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nbreg.errors import count
from nbreg.report.scene import GREY, PALETTE, PINK, Axis, Mark, Scene, horizontal, vertical
from nbreg.teach.monte_carlo.results import Outcome

INTERVALS = 100
_BINS = 48
_TOPS = (16, 24, 36, 50, 75, 104)  # few heights for the axis, so that it seldom moves


def colours(names: Iterable[str]) -> dict[str, str]:
    """Pink is kept for the intervals that miss."""
    choices = [colour for colour in PALETTE if colour != PINK]
    return {name: choices[at % len(choices)] for at, name in enumerate(names)}


def alike(outcome: Outcome) -> dict[str, list[str]]:
    """Each distinct estimator, with all that give its estimates and differ only in their SEs."""
    kinds: dict[str, list[str]] = {}
    for name, estimates in outcome.estimates.items():
        twins = (
            first
            for first in kinds
            if np.allclose(outcome.estimates[first].values, estimates.values, 1e-9, 0, True)
        )
        kinds.setdefault(next(twins, name), []).append(name)
    return kinds


def widened(axis: Axis, low: float, high: float) -> Axis:
    """The axis, doubled toward whichever end falls short until it holds `low` and `high`."""
    while low < axis.low:
        axis = replace(axis, low=2 * axis.low - axis.high)
    while high > axis.high:
        axis = replace(axis, high=2 * axis.high - axis.low)
    return axis


def distribution_scene(
    outcome: Outcome, labels: Mapping[str, str], colour_of: Mapping[str, str], across: Axis
) -> Scene:
    """A histogram for each estimator in `labels`."""
    edges = np.linspace(across.low, across.high, _BINS + 1)
    steps = np.repeat(edges, 2)[1:-1]
    marks = []
    tallest = 0.0
    beyond = 0.0
    for name, label in labels.items():
        known = outcome.estimates[name].known
        if not len(known):
            continue
        shares = 100 * np.histogram(known, _BINS, (across.low, across.high))[0] / outcome.reps
        tallest = max(tallest, shares.max())
        beyond = max(beyond, 100 * len(known) / outcome.reps - shares.sum())
        bars = Mark(
            "band",
            name,
            steps,
            np.zeros(len(steps)),
            y2=np.repeat(shares, 2),
            colour=colour_of[name],
            label=label,
            opacity=0.55,
        )
        marks.append(bars)
    up = Axis("% of samples", 0, next(top for top in _TOPS if top > tallest))
    caption = "Dashed: the truth."
    if beyond >= 0.5:
        caption += f" Up to {beyond:.0f}% lie off the axis."
    title = f"Estimates in {count(outcome.reps, 'sample')}"
    return Scene(title, across, up, [*marks, vertical("true", up, outcome.truth)], caption)


def interval_scene(outcome: Outcome, name: str, label: str, up: Axis) -> Scene:
    estimates = outcome.estimates[name]
    centres = estimates.values[:INTERVALS]
    half_widths = estimates.half_widths[:INTERVALS]
    missed = estimates.excludes(outcome.truth)[:INTERVALS]
    known = ~np.isnan(centres)
    places = np.arange(1.0, len(centres) + 1)

    def segments(kind: str, chosen: np.ndarray, colour: str, width: float) -> Mark:
        return Mark(
            "segments",
            kind,
            places[chosen],
            (centres - half_widths)[chosen],
            x2=places[chosen],
            y2=(centres + half_widths)[chosen],
            colour=colour,
            label=kind,
            width=width,
        )

    across = Axis("Sample", -1, len(centres) + 2)
    marks: Sequence[Mark] = [
        segments("covers", known & ~missed, GREY, 1.3),
        segments("misses", missed, PINK, 2.5),
        horizontal("true", across, outcome.truth),
    ]
    caption = f"{missed.sum()} of the first {known.sum()} miss the truth."
    if not known.any():
        caption = f"The first {count(len(centres), 'sample')} give no interval."
    return Scene(f"Intervals of {label}", across, up, marks, caption)
