"""What the simulator shows: one sample against the truth, and the spread over many."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.errors import count
from nbreg.model.fitting import Model
from nbreg.plots.clouds import Cloud
from nbreg.report import numbers
from nbreg.report.scene import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PINK,
    VERMILION,
    Axis,
    Mark,
    Scene,
    horizontal,
    vertical,
)
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.monte_carlo import ESTIMATORS, Experiment
from nbreg.teach.world import World

LABELS = {
    "ols": "OLS, classical SE",
    "robust": "OLS, robust SE (HC3)",
    "wls": "WLS, chosen weights",
    "true_wls": "WLS, true weights",
}
_COLOURS = {"OLS": BLUE, "WLS": VERMILION}
_INTERVALS = 100
_BINS = 45
_ROOM = 4.6  # in typical standard deviations, enough for the widest fan


def _reach(world: World) -> float:
    """The same at every power, so that the axes hold still under the slider."""
    return max(_ROOM * world.typical_sd, 2.1 * float(world.sd_at(4).max()))


def _within(cloud: Cloud, up: Axis) -> tuple[Cloud, str]:
    inside = cloud.only((cloud.y > up.low) & (cloud.y < up.high))
    beyond = len(cloud.y) - len(inside.y)
    return inside, f"{count(beyond, 'point')} beyond the axis. " * bool(beyond) + inside.caption


def sample_scene(world: World, models: list[Model]) -> Scene:
    ends, reach = np.array([world.xs.min(), world.xs.max()]), _reach(world)
    truth = world.b0 + world.b1 * ends
    across, up = Axis.around("x", ends), Axis("y", truth.min() - reach, truth.max() + reach)
    cloud, caption = _within(Cloud(world.xs, models[0].y, np.arange(world.n)), up)
    lines = [Mark("line", "true", ends, truth, colour=INK, label="true", dashed=True)]
    for model in models:
        name = model.estimator
        lines.append(
            Mark(
                "line",
                name.lower(),
                ends,
                model.coef[0] + model.coef[1] * ends,
                colour=_COLOURS[name],
                label=name,
                width=2.5,
            )
        )
    return Scene("This sample", across, up, [*cloud.marks(across, up), *lines], caption)


def residual_scene(world: World, model: Model, weighted: bool) -> Scene:
    """`weighted` multiplies residuals and envelope by √w, with the weights scaled to leave their size alone."""
    scale = np.ones(world.n)
    if weighted and model.sample.weights is not None:
        scale = np.sqrt(model.sample.weights)
        scale *= world.typical_sd / (np.sqrt(np.mean((scale * world.sd) ** 2)) or 1)
    label = "√w·e, rescaled" if weighted and model.sample.weights is not None else "Residual"
    across, up = Axis.around("x", world.xs), Axis(label, -_reach(world), _reach(world))
    cloud, caption = _within(
        Cloud(world.xs, model.resid * scale, np.arange(world.n)).only(scale > 0), up
    )
    x, first = np.unique(world.xs, return_index=True)
    picked = np.unique(np.linspace(0, len(x) - 1, 200).astype(int))
    spread = (2 * world.sd * scale)[first[picked]]
    envelope = Mark(
        "band",
        "envelope",
        x[picked],
        -spread,
        y2=spread,
        colour=GREEN,
        label="true ±2 sd",
        opacity=0.2,
    )
    return Scene(
        f"{model.estimator} residuals",
        across,
        up,
        [envelope, *cloud.marks(across, up), horizontal("zero", across, 0)],
        caption,
    )


def _slope_axis(world: World, spreads: float) -> Axis:
    centred = world.xs - world.xs.mean()
    sd = max(np.linalg.norm(centred * world.sd_at(power)) for power in (0, 4)) / (centred @ centred)
    return Axis("Estimated slope", world.b1 - spreads * sd, world.b1 + spreads * sd)


def distribution_scene(experiment: Experiment) -> Scene:
    across, marks = _slope_axis(experiment.world, 3.2), []
    edges = np.linspace(across.low, across.high, _BINS + 1)
    for name, slopes in (("OLS", experiment.slopes[0]), ("WLS", experiment.slopes[2])):
        if len(known := slopes[~np.isnan(slopes)]):
            shares = np.histogram(known, _BINS, (across.low, across.high))[0] / len(known)
            marks.append(
                Mark(
                    "rects",
                    name.lower(),
                    edges[:-1],
                    np.zeros(_BINS),
                    edges[1:],
                    100 * shares,
                    _COLOURS[name],
                    name,
                    0,
                    0.5,
                )
            )
    up = Axis("% of samples", 0, max(16, 1.05 * max(np.max(np.asarray(mark.y2)) for mark in marks)))
    title = f"The slope in {len(experiment.slopes[0]):,} samples"
    return Scene(
        title,
        across,
        up,
        [*marks, vertical("true", up, experiment.world.b1)],
        "Dashed: the true slope.",
    )


def interval_scene(experiment: Experiment, estimator: str) -> Scene:
    at = ESTIMATORS.index(estimator)
    slopes, reach, covered = (
        each[at, :_INTERVALS] for each in (experiment.slopes, experiment.reach, experiment.covered)
    )
    number, missed = np.arange(1.0, len(slopes) + 1), ~covered & ~np.isnan(slopes)
    across, marks = Axis("Sample", -1, len(slopes) + 2), []
    for name, own, colour, width in (("covers", covered, GREY, 1.3), ("misses", missed, PINK, 3)):
        marks.append(
            Mark(
                "segments",
                name,
                number[own],
                (slopes - reach)[own],
                number[own],
                (slopes + reach)[own],
                colour,
                name,
                width,
            )
        )
    caption = (
        f"{LABELS[estimator]}: {missed.sum()} of {(covered | missed).sum()} miss the true slope."
    )
    marks.append(horizontal("true", across, experiment.world.b1))
    return Scene(
        f"The first {len(slopes)} intervals, 95%",
        across,
        _slope_axis(experiment.world, 5),
        marks,
        caption,
    )


def coefficient_table(world: World, models: list[Model], trouble: str) -> Table:
    rows = [Row("True", [Cell(f"{world.b0:g}"), Cell(f"{world.b1:g}")])]
    for model in models:
        rows.append(
            Row(
                model.estimator,
                [Cell(numbers.fixed(value, 2 + at)) for at, value in enumerate(model.coef)],
            )
        )
        rows.append(
            Row(
                "",
                [Cell(f"({numbers.fixed(se, 2 + at)})") for at, se in enumerate(model.se)],
                "beneath",
            )
        )
    note = trouble or "In this sample, with classical standard errors in parentheses."
    return Table(["", "Intercept", "Slope"], rows, notes=[note], centred=True)


def _remarks(experiment: Experiment) -> Iterator[str]:
    if experiment.undefined:
        rest = "" if experiment.undefined == 1 else " Its row describes the rest."
        yield f"The chosen scheme gives no weights in {numbers.brief(100 * experiment.undefined)}% of samples.{rest}"
    if exact := int((experiment.world.sd == 0).sum()):
        yield (
            f"The true variance is zero in {count(exact, 'row')}. A true weight would be infinite there, so WLS with"
            " true weights leaves them out; OLS keeps them."
        )


def results_table(experiment: Experiment) -> Table:
    rows = [
        Row(
            LABELS[name],
            [
                *(Cell(numbers.fixed(value, 3)) for value in line[:3]),
                Cell("NA" if np.isnan(line[3]) else f"{line[3]:.1%}"),
            ],
        )
        for name, line in zip(ESTIMATORS, experiment.results.to_numpy(), strict=True)
    ]
    return Table(
        ["Slope, repeated samples", "Mean", "SD", "Mean SE", "Coverage"],
        rows,
        notes=list(_remarks(experiment)),
    )


def sentence(experiment: Experiment) -> str:
    (_, ols_sd, _, classical), (*_, robust), (_, wls_sd, *_), _ = experiment.results.to_numpy()
    chance = 2.6 * (0.95 * 0.05 / len(experiment.slopes[0])) ** 0.5
    verdict = (
        "as they should"
        if abs(classical - 0.95) <= chance
        else "too seldom"
        if classical < 0.95
        else "more often than they claim"
    )
    claim = f"OLS's classical 95% intervals cover the true slope in {classical:.1%} of samples, {verdict}"
    claim += "" if np.isnan(robust) else f", and robust ones in {robust:.1%}"
    if np.isnan(wls_sd):
        return f"{claim}; the chosen weights can't be computed here."
    change = wls_sd / ols_sd - 1
    spread = (
        "about as much as"
        if abs(change) < 0.03
        else f"{abs(change):.0%} {'more' if change > 0 else 'less'} than"
    )
    return f"{claim}; with the chosen weights the slope varies {spread} under OLS."
