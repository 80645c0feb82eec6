"""Predictions for new rows, with intervals."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nbreg.design.coding import on_levels
from nbreg.design.frame import Frame
from nbreg.design.sample import checked_weights, refuse_infinite
from nbreg.design.variables import evaluate, inputs
from nbreg.errors import NbregError, count, listing, one_of
from nbreg.estimate.distributions import t_critical
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.regression import Regression, regress
from nbreg.language.coercion import categories, crossed
from nbreg.language.syntax import Index, Member, Node, split
from nbreg.language.values import Value
from nbreg.model.fitting import Model
from nbreg.model.spec import per_row


@dataclass(frozen=True, eq=False)
class Aliases:
    """How the aliased columns follow from the others, as one random mixture of them and its regression."""

    mixture: np.ndarray
    regression: Regression

    @classmethod
    def of(cls, model: Model) -> Aliases:
        problem, aliased = model.regression.problem.ordinary(), ~model.regression.kept
        sizes = np.array(
            [np.abs(problem.x.column(at)).max() or 1.0 for at in np.flatnonzero(aliased).tolist()]
        )
        mixture = np.zeros(len(aliased))
        mixture[aliased] = np.random.default_rng(0).uniform(1, 2, len(sizes)) / sizes
        return cls(mixture, regress(replace(problem, y=problem.x.times(mixture))))

    def broken_by(self, x: Matrix, effects: list[np.ndarray]) -> np.ndarray:
        mixed = x.times(self.mixture)
        slack = 1e-6 * (1 + np.abs(mixed)) + 2 * np.abs(self.regression.resid).max()
        return np.asarray(np.abs(mixed - self.regression.predict(x, effects)) > slack)


def constants(model: Model) -> dict[str, Value]:
    """The values from outside the data that are not columns, such as a centre or a list of knots."""
    frame = model.sample.frame
    parts = (part for node in model.spec.expressions() for part in inputs(node, frame))
    columns = {part.text for part in parts} if frame.outside else set()
    return {text: value for text, value in frame.outside.items() if text not in columns}


def _effect_codes(model: Model, effect: Node, values: dict[Node, Value]) -> np.ndarray:
    parts = [categories(values[part]) for part in split(effect, "^")]
    return on_levels(
        effect, crossed(parts) if parts[1:] else parts[0], model.sample.groups[effect].levels
    ).codes


def _refuse_unknowable(model: Model, x: Matrix, effects: list[np.ndarray], index: pd.Index) -> None:
    regression = model.regression
    if not regression.kept.all() and (broken := Aliases.of(model).broken_by(x, effects)).any():
        aliased = listing(f"`{name}`" for name in np.array(model.design.names)[~regression.kept])
        raise NbregError(
            f"The fit can't predict {count(int(broken.sum()), 'row')}, first row {index[int(broken.argmax())]}: the"
            f" result would depend on {aliased}, which the data could not estimate. Drop that term, or those rows."
        )
    if (
        regression.absorber
        and effects[1:]
        and not (known := regression.absorber.identified(effects)).all()
    ):
        raise NbregError(
            f"The fit can't predict row {index[int(known.argmin())]}: no rows of the data connect its fixed effects,"
            " so their sum is unknown. Leave that row out."
        )


def _new_rows(model: Model, frame: Frame) -> tuple[np.ndarray, Matrix, np.ndarray]:
    """The complete rows, their design and their predictions."""
    design, effects, memory = (
        model.design,
        model.spec.formula.effect_list,
        model.sample.memory.frozen(),
    )
    variables = [*design.parts, *design.offsets]
    for part in (part for variable in variables for part in inputs(variable, model.sample.frame)):
        if isinstance(part, Member | Index):
            raise NbregError(
                f"New data can't stand in for `{part.text}`. Fit again with `data =` and plain names."
            )
    grouping = [part for effect in effects for part in split(effect, "^")]
    found = {node: evaluate(node, frame, memory) for node in [*variables, *grouping]}
    rows = np.flatnonzero(
        ~np.any([np.zeros(len(frame), bool), *(v.missing() for v in found.values())], axis=0)
    )
    if len(rows) < len(frame):
        found = {node: value.take(rows) for node, value in found.items()}
    for node, value in found.items():
        refuse_infinite(node, value, frame, rows)
    values = {variable: design.conformed(variable, found[variable]) for variable in variables}
    x, codes = (
        design.matrix(values, len(rows)),
        [_effect_codes(model, effect, found) for effect in effects],
    )
    if not len(rows):
        return rows, x, np.empty(0)
    _refuse_unknowable(model, x, codes, frame.index[rows])
    offset = design.offset(values)
    return rows, x, model.regression.predict(x, codes) + (0 if offset is None else offset)


def _noise(model: Model, frame: Frame | None, weights: object) -> np.ndarray | float:
    """The variance of a new observation about its mean."""
    variance, sample = model.regression.variance, model.sample
    if weights is None and sample.weights is not None and frame is not None:
        raise NbregError(
            "A prediction interval of a weighted fit needs each new row's weight, on the scale of the fit's."
            " Give `weights`, as an expression or an array."
        )
    if isinstance(weights, int | float):
        weights = np.full(len(frame or sample.frame), weights)
    node, known = per_row(weights, "weights", sample.frame if frame is None else frame)
    if node is None:
        return variance if sample.weights is None else variance / sample.weights
    rows = sample.rows if frame is None else slice(None)
    return np.asarray(
        variance
        / checked_weights(
            node, evaluate(node, known, sample.memory.frozen()).take(rows), known.index[rows]
        )
    )


def predict(
    model: Model, newdata: object, interval: str | None, level: float, weights: object
) -> pd.Series[float] | pd.DataFrame:
    frame = None if newdata is None else Frame.of(newdata)
    if frame is None:
        index, fitted = model.sample.index, model.fitted.copy()
        rows, x = np.arange(len(index)), model.design.matrix(model.sample.values, len(index))
    else:
        frame = replace(frame, outside={**constants(model), **frame.outside})
        index, fitted = frame.index, np.full(len(frame), np.nan)
        rows, x, predicted = _new_rows(model, frame)
        fitted[rows] = predicted
    if interval is None or interval == "none":
        return pd.Series(fitted, index, name="fit", copy=False)
    one_of("interval", interval, ["confidence", "prediction"])
    if model.regression.absorber:
        raise NbregError(
            "Absorbed effects have no standard errors, so predictions have no intervals. Enter the effects as"
            " `factor()` instead."
        )
    solution, variances = model.regression.solution, np.full(len(index), np.nan)
    with np.errstate(all="ignore"):
        if len(rows):
            for run, lines in solution.shifted(x).products(solution.factors.root):
                variances[rows[run]] = model.covariance.errors(lines) ** 2
        if interval == "prediction":
            variances += _noise(model, frame, weights)
    reach = t_critical(level, model.covariance.df) * np.sqrt(variances)
    return pd.DataFrame({"fit": fitted, "lower": fitted - reach, "upper": fitted + reach}, index)
