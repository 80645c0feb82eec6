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
_WILD = 6  # interquartile ranges from the median, which is 8 SDs of a normal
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


def widened(axis: Axis, low: float, high: float, growth: float = 1) -> Axis:
    """Each end that falls short moves out, by `growth` of the length at a time."""
    while low < axis.low:
        axis = replace(axis, low=axis.at(-growth))
    while high > axis.high:
        axis = replace(axis, high=axis.at(1 + growth))
    return axis


def _with_tails(axis: Axis, estimates: np.ndarray) -> Axis:
    """Only wild values stay off it, since they would squeeze all the others into one bar."""
    lower, median, upper = np.quantile(estimates, [0.25, 0.5, 0.75], method="nearest")
    tame = estimates[np.abs(estimates - median) <= _WILD * (upper - lower)]
    return widened(axis, tame.min(), tame.max(), growth=0.25)


def distribution_scene(
    outcome: Outcome, labels: Mapping[str, str], colour_of: Mapping[str, str], across: Axis
) -> Scene:
    """A histogram for each estimator in `labels`."""
    drawn = {name: known for name in labels if len(known := outcome.estimates[name].known)}
    for known in drawn.values():
        across = _with_tails(across, known)
    edges = np.linspace(across.low, across.high, _BINS + 1)
    steps = np.repeat(edges, 2)[1:-1]
    marks = []
    tallest = 0.0
    beyond = 0
    for name, known in drawn.items():
        counts = np.histogram(known, _BINS, (across.low, across.high))[0]
        shares = 100 * counts / outcome.reps
        tallest = max(tallest, shares.max())
        beyond += len(known) - int(counts.sum())
        bars = Mark(
            "band",
            name,
            steps,
            np.zeros(len(steps)),
            y2=np.repeat(shares, 2),
            colour=colour_of[name],
            label=labels[name],
            opacity=0.55,
        )
        marks.append(bars)
    up = Axis("% of samples", 0, next(top for top in _TOPS if top > tallest))
    caption = "Dashed: the truth."
    if beyond:
        caption += f" {count(beyond, 'wild value')} beyond the axis."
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
