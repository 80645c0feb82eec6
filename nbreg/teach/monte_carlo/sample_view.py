"""One sample of an experiment with each fitted line, on axes that hold still under the sliders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nbreg.design.coding import INTERCEPT
from nbreg.errors import NbregError, count
from nbreg.model.fitting import Model
from nbreg.plots.clouds import Cloud
from nbreg.report.scene import INK, Axis, Mark, Scene
from nbreg.teach.monte_carlo.engine import Engine, Run, coefficient_of, column_of
from nbreg.teach.monte_carlo.pictures import INTERVALS, alike, widened
from nbreg.teach.monte_carlo.results import Progress

_PILOT_REPS = 40
_MOST_GROWTH = 0.75  # of a range on each side, to make room for the sliders' ends
_CURVE_POINTS = 40

Range = tuple[float, float]


def _points(run: Run) -> tuple[Model, np.ndarray]:
    """The first model, and its column of the term. The intercept's is the number of the row."""
    model = next(iter(run.models.values()))
    if run.outcome.term == INTERCEPT:
        return model, np.arange(1.0, len(model.y) + 1)
    column = column_of(run.outcome.term, model)
    assert column is not None
    return model, np.asarray(model.x.column(column), dtype=float)


def _central(values: np.ndarray, tail: float) -> list[float]:
    """The range without a share `tail` at each end; empty if no value is known."""
    known = np.sort(values[np.isfinite(values)])
    cut = int(tail * len(known))
    return [known[cut], known[-1 - cut]] if len(known) else []


def _ranges(run: Run, tail: float) -> dict[str, Range]:
    """What each axis must hold."""
    model, x = _points(run)
    truth = run.outcome.truth
    found = {"x": _central(x, tail / 5), "y": _central(model.y, tail / 5)}
    found["estimates"] = [truth]
    for names in alike(run.outcome).values():
        # Models with the same estimates share an axis, so that their intervals' widths compare.
        ends = [truth]
        for name in names:
            each = run.outcome.estimates[name]
            found["estimates"] += _central(each.values, tail)
            for sign in (-1, 1):
                limits = each.values[:INTERVALS] + sign * each.half_widths[:INTERVALS]
                ends += _central(limits, 2 * tail)
        found |= {f"intervals of {name}": ends for name in names}
    return {name: (min(values), max(values)) for name, values in found.items()}


@dataclass(frozen=True)
class Axes:
    """Ranges that hold the sliders' starting point and, within reason, each slider's two ends.

    They follow from the script alone, so a position looks the same however it was reached.
    """

    ranges: Mapping[str, Range]

    @classmethod
    def of(cls, engine: Engine, term: str, progress: Progress) -> Axes:
        pilots = [_ranges(run, tail=0.03) for run in _pilots(engine, term, progress)]
        ranges = {}
        for name in pilots[0] if pilots else ():
            low, high = pilots[0][name]
            room = _MOST_GROWTH * (high - low)
            others = [pilot[name] for pilot in pilots if name in pilot]
            low = max(low - room, min(start for start, _ in others))
            high = min(high + room, max(end for _, end in others))
            margin = (high - low) * 0.1
            ranges[name] = (low - margin, high + margin)
        return cls(ranges)

    def holding(self, run: Run) -> dict[str, Axis]:
        """An axis doubles only when most of the run would lie off it."""
        term = run.outcome.term
        labels = {
            "x": "Row" if term == INTERCEPT else term,
            "y": _points(run)[0].spec.formula.response.text,
            "estimates": f"Coefficient of {term}",
        }
        return {
            name: widened(
                Axis.around(labels.get(name, "95% interval"), self.ranges.get(name, needed)),
                *needed,
            )
            for name, needed in _ranges(run, tail=0.1).items()
        }


def _pilots(engine: Engine, term: str, progress: Progress) -> Iterator[Run]:
    defaults = engine.script.defaults
    ends = [{s.name: end} for s in engine.script.sliders for end in (s.low, s.high)]
    for done, change in enumerate([{}, *ends]):
        try:
            plan, chosen = engine.plan(defaults | change, 0, term)
            yield engine.run(plan, chosen, _PILOT_REPS, lambda share: None)
        except NbregError:  # the script need not work at every position
            continue
        finally:
            progress(done / (len(ends) + 1))


def _curve(model: Model, x: np.ndarray, slope: float, across: np.ndarray) -> np.ndarray:
    """The fit as the term varies, with the rest of the linear predictor at its mean."""
    return model.result.link.mean(model.linear_predictor.mean() + slope * (across - x.mean()))


def sample_scene(
    run: Run, shown: Mapping[str, str], colours: Mapping[str, str], axes: Mapping[str, Axis]
) -> Scene:
    """The points are those of the first model. `shown` labels the models that get a line."""
    first, x = _points(run)
    term = run.outcome.term
    across = axes["x"]
    up = axes["y"]
    grid = np.linspace(x.min(), x.max(), _CURVE_POINTS)

    def heights(model: Model, coefficient: float) -> np.ndarray:
        if term == INTERCEPT:
            return model.result.link.mean(np.full(len(grid), coefficient))
        has_same_points = np.array_equal(model.y, first.y)
        return _curve(model if has_same_points else first, x, coefficient, grid)

    truth = heights(first, run.outcome.truth)
    lines = [Mark("line", "true", grid, truth, colour=INK, label="true", dashed=True)]
    for name, label in shown.items():
        model = run.models[name]
        coefficient = coefficient_of(term, model)[0]
        if np.isfinite(coefficient):
            curve = heights(model, coefficient)
            lines.append(
                Mark("line", name, grid, curve, colour=colours[name], label=label, width=2.5)
            )
    inside = (x > across.low) & (x < across.high) & (first.y > up.low) & (first.y < up.high)
    cloud = Cloud(x, first.y, np.arange(len(x))).only(inside)
    beyond = len(x) - len(cloud.x)
    caption = f"{count(beyond, 'point')} beyond the axes." if beyond else cloud.caption
    return Scene("One sample", across, up, [*cloud.marks(across, up), *lines], caption)
