"""What only `simulate` shows: one sample against the true line, and the results in a sentence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from nbreg.errors import count
from nbreg.model.fitting import Model
from nbreg.plots.clouds import Cloud
from nbreg.report import numbers
from nbreg.report.scene import BLUE, GREEN, INK, VERMILION, Axis, Mark, Scene, horizontal
from nbreg.report.table import Cell, Row, Table
from nbreg.teach.monte_carlo.results import Outcome
from nbreg.teach.monte_carlo.verdicts import standing_of
from nbreg.teach.monte_carlo.world import World

_LINE_COLOURS = {"OLS": BLUE, "WLS": VERMILION}
_ROOM = 4.6  # in typical standard deviations, enough for the widest fan
_ENVELOPE_POINTS = 200
_COVERING = {
    "holds": "as they should",
    "fails": "too seldom",
    "conservative": "more often than they claim",
    "unknown": "too few to judge by",
}


def _half_height(world: World) -> float:
    """The same at every power, so that the axes hold still under the slider."""
    return max(_ROOM * world.typical_sd, 2.1 * float(world.sd_at(4).max()))


def _within(cloud: Cloud, up: Axis) -> tuple[Cloud, str]:
    inside = cloud.only((cloud.y > up.low) & (cloud.y < up.high))
    beyond = len(cloud.y) - len(inside.y)
    remark = f"{count(beyond, 'point')} beyond the axis. " if beyond else ""
    return inside, remark + inside.caption


def sample_scene(world: World, models: Sequence[Model]) -> Scene:
    ends = np.array([world.xs.min(), world.xs.max()])
    truth = world.b0 + world.b1 * ends
    across = Axis.around("x", ends)
    up = Axis("y", truth.min() - _half_height(world), truth.max() + _half_height(world))
    cloud, caption = _within(Cloud(world.xs, models[0].y, np.arange(world.n)), up)
    lines = [Mark("line", "true", ends, truth, colour=INK, label="true", dashed=True)]
    for model in models:
        name = model.result.name
        heights = model.coef[0] + model.coef[1] * ends
        colour = _LINE_COLOURS[name]
        lines.append(
            Mark("line", name.lower(), ends, heights, colour=colour, label=name, width=2.5)
        )
    return Scene("This sample", across, up, [*cloud.marks(across, up), *lines], caption)


def residual_scene(world: World, model: Model) -> Scene:
    """With weights, the residuals and the envelope are times √w, rescaled to keep their size."""
    scale = np.ones(world.n)
    label = "Residual"
    if model.sample.weights is not None:
        scale = np.sqrt(model.sample.weights)
        scale *= world.typical_sd / (np.sqrt(np.mean((scale * world.sd) ** 2)) or 1)
        label = "√w·e, rescaled"
    across = Axis.around("x", world.xs)
    up = Axis(label, -_half_height(world), _half_height(world))
    residuals = Cloud(world.xs, model.resid * scale, np.arange(world.n))
    cloud, caption = _within(residuals.only(scale > 0), up)
    x, first_rows = np.unique(world.xs, return_index=True)
    picked = np.unique(np.linspace(0, len(x) - 1, _ENVELOPE_POINTS).astype(int))
    spread = (2 * world.sd * scale)[first_rows[picked]]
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
    marks = [envelope, *cloud.marks(across, up), horizontal("zero", across, 0)]
    return Scene(f"{model.result.name} residuals", across, up, marks, caption)


def slope_axis(world: World, spreads: float) -> Axis:
    """So many of OLS's standard deviations each way, at the power that makes them largest."""
    centred = world.xs - world.xs.mean()
    widest = max(float(np.linalg.norm(centred * world.sd_at(power))) for power in (0, 4))
    half_width = spreads * widest / (centred @ centred)
    return Axis("Estimated slope", world.b1 - half_width, world.b1 + half_width)


def coefficient_table(world: World, models: Sequence[Model], trouble: str) -> Table:
    def written(pair: np.ndarray) -> list[str]:
        intercept, slope = pair
        return [numbers.fixed(intercept, 2), numbers.fixed(slope, 3)]

    rows = [Row("True", [Cell(f"{world.b0:g}"), Cell(f"{world.b1:g}")])]
    for model in models:
        rows.append(Row(model.result.name, [Cell(text) for text in written(model.coef)]))
        rows.append(Row("", [Cell(f"({text})") for text in written(model.se)], "beneath"))
    note = trouble or "In this sample, with classical standard errors in parentheses."
    return Table(["", "Intercept", "Slope"], rows, notes=[note], centred=True)


def remarks(world: World, outcome: Outcome, weighted_rows: int) -> Iterator[str]:
    """Which samples and rows the two weighted estimators leave out."""
    if undefined := outcome.estimates["wls"].failures / outcome.reps:
        rest = "" if undefined == 1 else " Its results describe the rest."
        share = numbers.brief(100 * undefined)
        yield f"The chosen scheme gives no weights in {share}% of samples.{rest}"
    if dropped := world.n - weighted_rows:
        at_zero = " at x = 0" if dropped == np.count_nonzero(world.xs == 0) else ""
        yield f"WLS drops the {count(dropped, 'row')}{at_zero} whose chosen weight is zero."
    if exact := int(np.count_nonzero(world.sd == 0)):
        yield (
            f"The true variance is zero in {count(exact, 'row')}, which WLS with true weights"
            " leaves out, as their weight would be infinite."
        )


def _about_wls(outcome: Outcome) -> str:
    wls = outcome.summaries["wls"]
    standing = standing_of(outcome, "wls")
    if not len(outcome.estimates["wls"].known):
        return "The chosen weights can't be computed here."
    if not outcome.estimates["wls"].can_be_judged:
        return "WLS has too few estimates to judge."
    change = wls.sd / outcome.summaries["ols"].sd - 1
    spread = "about as much as"
    if abs(change) >= 0.03:
        spread = f"{abs(change):.0%} {'more' if change > 0 else 'less'} than"
    varies = f"slope varies {spread} OLS's"
    if standing == "fails":
        return f"WLS's intervals cover only {wls.coverage:.1%}, so they mislead; its {varies}."
    return f"WLS's {varies}, and its intervals cover {wls.coverage:.1%}."


def sentence(outcome: Outcome, is_weighted: bool) -> str:
    classical = outcome.summaries["ols"].coverage
    robust = outcome.summaries["robust"].coverage
    standing = standing_of(outcome, "ols")
    samples = count(outcome.reps, "sample") if standing == "unknown" else "samples"
    claim = (
        f"OLS's classical 95% intervals cover the true slope in {classical:.1%} of {samples},"
        f" {_COVERING[standing]}"
    )
    if not np.isnan(robust):
        claim += f", and robust ones in {robust:.1%}"
    return f"{claim}. {_about_wls(outcome)}" if is_weighted else f"{claim}."
