"""One sample of an experiment with each fitted line, on axes that hold still under the sliders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbreg.design.coding import INTERCEPT
from nbreg.errors import NbregError, count, listing
from nbreg.model.fitting import Model
from nbreg.plots.clouds import Cloud
from nbreg.report.scene import INK, Axis, Mark, Scene
from nbreg.teach.live.controls import Control, Slider
from nbreg.teach.monte_carlo.engine import Engine, Run, coefficient_of
from nbreg.teach.monte_carlo.estimators import column_of
from nbreg.teach.monte_carlo.pictures import INTERVALS, alike, widened
from nbreg.teach.monte_carlo.results import Progress

_PILOT_REPS = 40
_MOST_OPTIONS = 4  # of a menu, that the axes make room for
_MOST_GROWTH = 0.75  # of a range on each side, to make room for the sliders' ends
_CURVE_POINTS = 40

Range = tuple[float, float]


def _across(model: Model, term: str) -> np.ndarray:
    """A model's column of the term. The intercept's is the number of the row."""
    if term == INTERCEPT:
        return np.arange(1.0, len(model.y) + 1)
    column = column_of(term, model)
    assert column is not None
    return np.asarray(model.x.column(column), dtype=float)


def _share_a_scale(first: Model, other: Model) -> bool:
    """A censored copy shows it by the values that it leaves alone, beyond a dummy's two."""
    if first.spec.formula.response == other.spec.formula.response:
        return True
    return len(np.intersect1d(first.y, other.y)) > 2


def _on_one_scale(run: Run) -> dict[str, Model]:
    """The models in the first one's units. A line for `log(y)` has no place among y's."""
    first = next(iter(run.models.values()))
    return {name: model for name, model in run.models.items() if _share_a_scale(first, model)}


def _points(run: Run) -> tuple[Model, np.ndarray]:
    """The model whose rows are drawn, which is the one with most, and its column of the term."""
    model = max(_on_one_scale(run).values(), key=lambda model: len(model.y))
    return model, _across(model, run.outcome.term)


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


def _ends(control: Control) -> list[Any]:
    if isinstance(control, Slider):
        return [control.low, control.high]
    return [each for each in control.positions() if each != control.value][:_MOST_OPTIONS]


def _pilots(engine: Engine, term: str, progress: Progress) -> Iterator[Run]:
    defaults = engine.script.defaults
    ends = [{name: end} for name, each in engine.script.controls.items() for end in _ends(each)]
    for done, change in enumerate([{}, *ends]):
        try:
            plan, chosen = engine.plan(defaults | change, 0, term)
            yield engine.run(plan, chosen, _PILOT_REPS, lambda share: None)
        except NbregError:  # the script need not work at every position
            continue
        finally:
            progress(done / (len(ends) + 1))


def _span(x: np.ndarray) -> np.ndarray:
    return np.linspace(x.min(), x.max(), _CURVE_POINTS)


def _curve(model: Model, term: str, centre: float, slope: float, grid: np.ndarray) -> np.ndarray:
    """The mean as the term varies. The linear predictor is `centre` at the regressors' means."""
    if term == INTERCEPT:
        return model.result.link.mean(np.full(len(grid), slope))
    return model.result.link.mean(centre + slope * (grid - _across(model, term).mean()))


def _true_coefficients(model: Model, truths: Mapping[str, float]) -> np.ndarray | None:
    """The model's, if `truth` gives the intercept, all of its terms, and no other."""
    by_column = {column_of(term, model): value for term, value in truths.items()}
    columns = range(model.design.width)
    if INTERCEPT not in truths or by_column.keys() != set(columns):
        return None
    return np.array([by_column[column] for column in columns])


def _true_curve(run: Run, grid: np.ndarray) -> np.ndarray | None:
    """A slope alone doesn't say how high the line lies, and no sample can."""
    term = run.outcome.term
    models = list(_on_one_scale(run).values())
    if any(model.result.link != models[0].result.link for model in models):
        return None  # the coefficients could be of either scale
    if term == INTERCEPT:
        return _curve(models[0], term, 0, run.outcome.truth, grid)
    for model in sorted(models, key=lambda model: -len(model.y)):
        coefficients = _true_coefficients(model, run.truths)
        if coefficients is not None:
            offset = model.design.offset(model.sample.values)
            predictor = model.x.dense() @ coefficients + (0 if offset is None else offset)
            return _curve(model, term, predictor.mean(), run.outcome.truth, grid)
    return None


def _fitted_line(model: Model, term: str) -> tuple[np.ndarray, np.ndarray]:
    """Over the model's own rows, with its other regressors at their means."""
    grid = _span(_across(model, term))
    slope = coefficient_of(term, model)[0]
    return grid, _curve(model, term, model.linear_predictor.mean(), slope, grid)


def sample_scene(
    run: Run, shown: Mapping[str, str], colours: Mapping[str, str], axes: Mapping[str, Axis]
) -> Scene:
    """`shown` labels the models that get a line."""
    drawn, x = _points(run)
    across = axes["x"]
    up = axes["y"]
    inside = (x > across.low) & (x < across.high) & (drawn.y > up.low) & (drawn.y < up.high)
    cloud = Cloud(x, drawn.y, np.arange(len(x))).only(inside)
    marks = [*cloud.marks(across, up)]
    beyond = len(x) - len(cloud.x)
    remarks = [f"{count(beyond, 'point')} beyond the axes." if beyond else cloud.caption]
    truth = _true_curve(run, _span(x))
    if truth is not None:
        marks.append(Mark("line", "true", _span(x), truth, colour=INK, label="true", dashed=True))
    elif INTERCEPT not in run.truths:
        remarks.append("The true line needs a true intercept.")
    models = _on_one_scale(run)
    for name in filter(models.__contains__, shown):
        grid, heights = _fitted_line(models[name], run.outcome.term)
        if np.isfinite(heights).all():
            marks.append(
                Mark(
                    "line", name, grid, heights, colour=colours[name], label=shown[name], width=2.5
                )
            )
    if elsewhere := [label for name, label in shown.items() if name not in models]:
        remarks.append(f"Another response: {listing(elsewhere)}.")
    return Scene("One sample", across, up, marks, " ".join(filter(None, remarks)))
