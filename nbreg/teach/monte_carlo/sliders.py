"""An experiment's results along the whole of a slider."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.errors import NbregError
from nbreg.report.scene import Axis, Mark, Scene, horizontal, vertical
from nbreg.teach.live.controls import Slider
from nbreg.teach.monte_carlo.results import LEVEL, Outcome, Progress, Summary
from nbreg.teach.monte_carlo.verdicts import RESULT_LABELS, SHARES

_STOPS = 21
_LABELS = RESULT_LABELS | {"rejects": "Rejection rate"}
_REFERENCES = {"coverage": 100 * LEVEL, "rejects": 100 * (1 - LEVEL), "bias": 0}


def _stops(slider: Slider) -> list[float]:
    """Some of its positions, evenly spread, with both ends."""
    positions = slider.positions()
    picked = np.unique(np.linspace(0, len(positions) - 1, _STOPS).round().astype(int))
    return [positions[at] for at in picked]


def sweep(
    slider: Slider, run_at: Callable[[float, Progress], Outcome], progress: Progress
) -> pd.DataFrame:
    """The results by position and estimator, and whether it `mostly_fails` there.

    A position at which nothing runs is left out.
    """
    stops = _stops(slider)
    summaries: dict[tuple[float, str], Summary] = {}
    mostly_fails = []
    mistake = None
    for done, stop in enumerate(stops):

        def within(share: float, done: int = done) -> None:
            progress((done + share) / len(stops))

        try:
            outcome = run_at(stop, within)
        except NbregError as error:
            mistake = error
            continue
        summaries |= {(stop, name): each for name, each in outcome.summaries.items()}
        mostly_fails += [each.mostly_fails for each in outcome.estimates.values()]
    if mistake and not summaries:
        raise mistake
    index = pd.MultiIndex.from_tuples(list(summaries), names=[slider.name, "estimator"])
    return pd.DataFrame(list(summaries.values()), index=index).assign(mostly_fails=mostly_fails)


def _result_axis(result: str, heights: Sequence[np.ndarray]) -> Axis:
    label = _LABELS[result]
    if result == "rejects":
        return Axis(f"{label}, % of samples", -2, 102)
    if result == "coverage":
        around = Axis.around(f"{label}, % of samples", *heights, [85, 100])
        return replace(around, high=min(around.high, 101))
    return Axis.around(label, *heights, [] if result == "mean" else [0])


def sweep_scene(
    results: pd.DataFrame,
    slider: Slider,
    *,
    position: float,
    result: str,
    labels: Mapping[str, str],
    colours: Mapping[str, str],
) -> Scene:
    curves = results[result].mask(results["mostly_fails"]).unstack() * (
        100 if result in SHARES else 1
    )
    marks = []
    for at, (name, label) in enumerate(labels.items()):
        if name not in curves:
            continue
        curve = curves[name].dropna()
        # Dashes keep a curve in sight where it lies on an earlier one.
        is_covering = any(np.allclose(curves[name], curves.get(n, 0)) for n in list(labels)[:at])
        line = Mark(
            "line",
            name,
            curve.index.to_numpy(float),
            curve.to_numpy(),
            colour=colours[name],
            label=label,
            width=3,
            dashed=is_covering,
        )
        marks.append(line)
    across = Axis.around(slider.label, [slider.low, slider.high, position])
    up = _result_axis(result, [mark.y for mark in marks])
    marks.append(vertical("position", up, position))
    caption = "The upright line is where the slider stands."
    if results["mostly_fails"].any():
        caption += " A curve stops where most samples give no estimate."
    if result in _REFERENCES:
        marks.append(horizontal("reference", across, _REFERENCES[result]))
    return Scene(f"{_LABELS[result]} along the slider", across, up, marks, caption)
