"""Predictions for new rows, with intervals."""

from __future__ import annotations

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from nbreg.design.checks import checked_weights, refuse_infinite
from nbreg.design.evaluation import Memory
from nbreg.design.frame import Frame
from nbreg.design.groups import codes_of_new_rows, group_parts
from nbreg.design.variables import evaluate, inputs, mixes_rows
from nbreg.errors import NbregError, count, listing, one_of, row_name
from nbreg.estimate.absorb import Absorbed
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Result
from nbreg.language.syntax import Index, Member, Name, Node
from nbreg.model.fitting import Model
from nbreg.model.forecasting import check_history
from nbreg.model.spec import per_row
from nbreg.runtime.values import Value


@dataclass(frozen=True, eq=False)
class Aliases:
    """How the aliased columns follow from the others: a random mixture's regression."""

    mixture: np.ndarray
    regression: Result

    @classmethod
    def of(cls, model: Model) -> Aliases:
        problem = model.result.problem.ordinary()
        aliased = np.flatnonzero(~model.result.kept)
        sizes = [np.abs(problem.x.column(at)).max() or 1.0 for at in aliased.tolist()]
        mixture = np.zeros(model.design.width)
        mixture[aliased] = np.random.default_rng(0).uniform(1, 2, len(sizes)) / sizes
        return cls(mixture, regress(replace(problem, y=problem.x.times(mixture))))

    def broken_by(self, x: Matrix, effects: list[Absorbed]) -> np.ndarray:
        """The rows in which the aliased columns no longer follow from the others."""
        mixed = x.times(self.mixture)
        slack = 1e-6 * (1 + np.abs(mixed)) + 2 * np.abs(self.regression.resid).max()
        return np.asarray(np.abs(mixed - self.regression.predict(x, effects)) > slack)


def constants(model: Model) -> dict[str, Value]:
    """The values from outside the data that are not columns, such as a centre or some knots."""
    frame = model.sample.frame
    if not frame.outside:
        return {}
    columns = {part.text for node in model.spec.expressions() for part in inputs(node, frame)}
    return {text: value for text, value in frame.outside.items() if text not in columns}


def other_frame(model: Model, data: object) -> Frame:
    """Other data, seen with the constants that the model was fitted with."""
    frame = Frame.of(data)
    frame = replace(
        frame,
        outside={**constants(model), **frame.outside},
        captured={**model.sample.frame.captured, **frame.captured},
    )
    return frame.matching(model.spec.expressions())


def memory_for_new_rows(model: Model) -> Memory:
    """A function keeps all that it learnt or nothing: the old `sum(x)` over the new `length(x)`
    would be no mean. One that can't keep all is worked out afresh, as in R."""
    sample = model.sample
    if not sample.frame.captured:
        return sample.memory.frozen()
    parts = {part.text: part for node in model.spec.expressions() for part in node.walk()}
    return sample.memory.frozen().without_inside(
        lambda text: text in parts and mixes_rows(parts[text], sample.frame)
    )


def _refuse_unknowable(
    model: Model, x: Matrix, effects: list[Absorbed], index: pd.Index, rows: np.ndarray
) -> None:
    """`x` and `effects` hold the `rows` of new data that have this `index`."""
    result = model.result
    if not result.kept.all():
        broken = Aliases.of(model).broken_by(x, effects)
        if broken.any():
            aliased = listing(f"`{name}`" for name in np.array(model.design.names)[~result.kept])
            raise NbregError(
                f"The fit can't predict {count(int(broken.sum()), 'row')}, first row"
                f" {row_name(index, rows[broken.argmax()])}: the result would depend on {aliased},"
                " which the data could not estimate. Drop that term, or those rows."
            )
    if result.absorber and len(effects) > 1:
        known = result.absorber.identified(effects)
        if not known.all():
            cause = "no rows of the data connect its fixed effects, so their sum is unknown"
            if result.absorber.trends:
                cause = "the data don't settle the sum of its effects and trends"
            raise NbregError(
                f"The fit can't predict row {row_name(index, rows[known.argmin()])}: {cause}."
                " Leave that row out."
            )


@dataclass(frozen=True, eq=False)
class Predicted:
    """The linear predictor of the complete `rows` among `index`, and their design."""

    index: pd.Index
    rows: np.ndarray
    x: Matrix
    eta: np.ndarray

    def spread(self, values: np.ndarray) -> np.ndarray:
        """With NaN for the incomplete rows."""
        everywhere = np.full(len(self.index), np.nan)
        everywhere[self.rows] = values
        return everywhere


def _require_columns(model: Model, frame: Frame, variables: list[Node]) -> None:
    fitted = model.sample.frame
    for variable in variables:
        for part in variable.walk():
            if isinstance(part, Name) and part.name in fitted and frame.find(part) is None:
                unused = [name for name in frame.keys if name not in fitted]
                close = get_close_matches(part.name, unused, n=1)
                advice = f"Is their `{close[0]}` meant to be that?" if close else "Add that column."
                raise NbregError(
                    f"The new data have no `{part.name}`, which the model needs. {advice}"
                )


def _absorbed_groups(model: Model) -> list[Node]:
    formula = model.spec.formula
    return [*formula.effect_list, *(group for group, _ in formula.trends)]


def _new_values(model: Model, frame: Frame) -> dict[Node, Value]:
    """The regressors, offsets and effects on every row of the new data."""
    variables = [*model.design.parts, *model.design.offsets]
    for variable in variables:
        for part in inputs(variable, model.sample.frame):
            if isinstance(part, Member | Index):
                raise NbregError(
                    f"New data can't stand in for `{part.text}`."
                    " Fit again with `data =` and plain names."
                )
    formula = model.spec.formula
    groups = [part for group in _absorbed_groups(model) for part in group_parts(group)]
    groups += [slope for _, slope in formula.trends]
    _require_columns(model, frame, [*variables, *groups])
    memory = memory_for_new_rows(model)
    return {node: evaluate(node, frame, memory) for node in [*variables, *groups]}


def linear_predictions(model: Model, frame: Frame | None, checked: bool = True) -> Predicted:
    """For the rows of `frame`, or of the fit. Unless `checked`, an aliased term counts as 0."""
    design = model.design
    if frame is None:
        eta = model.fitted if model.is_linear else model.linear_predictor
        return Predicted(model.sample.index, np.arange(len(eta)), model.x, eta)
    found = _new_values(model, frame)
    check_history(model, frame, found)
    complete = np.ones(len(frame), dtype=bool)
    for value in found.values():
        complete &= ~value.missing()
    if model.spec.convention.passes_new_groups:
        sample = model.sample
        for group in _absorbed_groups(model):
            complete &= codes_of_new_rows(group, sample.groups[group], sample.values, found) >= 0
    rows = np.flatnonzero(complete)
    if len(rows) < len(frame):
        found = {node: value.take(rows) for node, value in found.items()}
    for node, value in found.items():
        refuse_infinite(node, value, frame, rows)
    values = {
        node: design.conformed(node, found[node]) for node in [*design.parts, *design.offsets]
    }
    x = design.matrix(values, len(rows))
    if not len(rows):
        return Predicted(frame.index, rows, x, np.empty(0))
    effects = model.sample.absorbed(model.spec.formula, found)
    if checked:
        _refuse_unknowable(model, x, effects, frame.index, rows)
    eta = model.result.predict(x, effects)
    offset = design.offset(values)
    return Predicted(frame.index, rows, x, eta if offset is None else eta + offset)


def standard_errors(model: Model, predicted: Predicted) -> np.ndarray:
    """Of the linear predictor of the complete rows."""
    if model.result.effect_sizes:
        raise NbregError(
            "Absorbed effects have no standard errors, so predictions have no intervals."
            " Enter the effects as `factor()` instead."
        )
    model.require("confidence_bands", "The standard error of a prediction")
    if not len(predicted.rows):
        return np.empty(0)
    with np.errstate(all="ignore"):
        return model.covariance.prediction_errors(predicted.x)


def _noise(model: Model, frame: Frame | None, weights: object) -> np.ndarray | float:
    """The variance of a new observation about its mean."""
    model.require("prediction_bands", "A prediction interval", 'Use `interval="confidence"`.')
    variance, sample = model.result.dispersion, model.sample
    if weights is None and sample.weights is not None and frame is not None:
        raise NbregError(
            "A prediction interval of a weighted fit needs each new row's weight, on the scale of"
            " the fit's. Give `weights`, as an expression or an array."
        )
    source = sample.frame if frame is None else frame
    if isinstance(weights, int | float):
        weights = np.full(len(source), weights)
    node, source = per_row(weights, "weights", source)
    if node is None:
        return variance if sample.weights is None else variance / sample.weights
    rows = sample.rows if frame is None else slice(None)
    given = evaluate(node, source, sample.memory.frozen()).take(rows)
    return np.asarray(variance / checked_weights(node, given, source, rows))


def predict(
    model: Model,
    newdata: object,
    interval: str | None,
    level: float,
    weights: object,
    scale: str = "response",
) -> pd.Series[float] | pd.DataFrame:
    on_link = one_of("scale", scale, ["response", "link"]) == "link"
    if interval is None or (isinstance(interval, str) and interval == "none"):
        kind = None
    else:
        kind = one_of("interval", interval, ["confidence", "prediction"])

    def rescaled(eta: np.ndarray) -> np.ndarray:
        return eta if on_link else model.result.link.mean(eta)

    frame = None if newdata is None else other_frame(model, newdata)
    predicted = linear_predictions(model, frame)
    eta = predicted.spread(predicted.eta)
    if kind is None:
        return pd.Series(rescaled(eta), predicted.index, name="fit", copy=False)
    variances = predicted.spread(standard_errors(model, predicted) ** 2)
    if kind == "prediction":
        with np.errstate(all="ignore"):
            variances += _noise(model, frame, weights)
    # The limits are found on the link's scale, so that a probability's stay between 0 and 1.
    half_width = model.reference.critical(level) * np.sqrt(variances)
    columns = {"fit": eta, "lower": eta - half_width, "upper": eta + half_width}
    return pd.DataFrame({name: rescaled(each) for name, each in columns.items()}, predicted.index)
