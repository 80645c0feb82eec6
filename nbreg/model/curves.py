"""Predictions and slopes averaged over the sample, with the gradients that the delta method needs.

Under a link each row is predicted first and averaged after. Without one, the average row will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbreg.estimate.matrix import Matrix
from nbreg.language.syntax import Node
from nbreg.language.values import Value
from nbreg.model.averages import Averages, repeated
from nbreg.model.fitting import Model

_MOST_ROWS_FOR_A_CURVE = 5_000


@dataclass(frozen=True, eq=False)
class Averaged:
    """Some functions of the coefficients: their values, and a row of derivatives for each."""

    values: np.ndarray
    gradients: np.ndarray

    @classmethod
    def stacked(cls, parts: Sequence[Averaged], model: Model) -> Averaged:
        values = [np.empty(0), *(part.values for part in parts)]
        gradients = [np.empty((0, model.design.width)), *(part.gradients for part in parts)]
        return cls(np.concatenate(values), np.concatenate(gradients))

    def contrast(self, at: int, baseline: int = 0) -> Averaged:
        difference = self.gradients[at] - self.gradients[baseline]
        return Averaged(self.values[[at]] - self.values[baseline], difference[None])


def _coefficients(model: Model) -> np.ndarray:
    """An offset is a column whose coefficient is 1."""
    return np.append(model.result.coef, np.ones(len(model.design.offsets)))


def _linear(model: Model, rows: np.ndarray) -> Averaged:
    return Averaged(rows @ _coefficients(model), rows[:, : model.design.width])


def _mean_prediction(model: Model, x: Matrix) -> Averaged:
    link = model.result.link
    eta = x.times(_coefficients(model))
    mean = link.mean(eta)
    gradient = x.sums(link.slope(eta, mean)) / x.rows
    return Averaged(mean.mean(keepdims=True), gradient[None, : model.design.width])


def _shifted_predictions(averages: Averages, focus: Node, grid: Value) -> Averaged:
    """Where the terms in `focus` have no other input, each point shifts every row's η alike."""
    model, link = averages.model, averages.model.result.link
    moving = np.zeros(averages.width, dtype=bool)
    for term in averages.terms_with(focus):
        moving[term.span] = True
    x = averages.design()
    rest = x.times(np.where(moving, 0, _coefficients(model)))
    points = averages.along(focus, grid)[:, moving]
    values = np.empty(len(grid))
    gradients = np.empty((len(grid), averages.width))
    for at, point in enumerate(points):
        eta = rest + point @ _coefficients(model)[moving]
        mean = link.mean(eta)
        slopes = link.slope(eta, mean) / x.rows
        values[at] = mean.mean()
        gradients[at] = x.sums(slopes)
        gradients[at, moving] = point * slopes.sum()
    return Averaged(values, gradients[:, : model.design.width])


def average_predictions(
    averages: Averages, focus: Node, grid: Value, on_link: bool = False
) -> Averaged:
    """The mean prediction if everyone had each value of `grid`."""
    model = averages.model
    if on_link or model.is_linear:
        return _linear(model, averages.along(focus, grid))
    parts = (part for term in averages.terms_with(focus) for part in term.parts)
    if all(averages.uses[part.variable] == (focus,) for part in parts):
        return _shifted_predictions(averages, focus, grid)
    changes = ({focus: repeated(grid, at, averages.size)} for at in range(len(grid)))
    means = [_mean_prediction(model, averages.design(change)) for change in changes]
    return Averaged.stacked(means, model)


def average_slope(averages: Averages, focus: Node, on_link: bool = False) -> Averaged:
    """The mean of d prediction / d focus: the average partial effect."""
    model, link = averages.model, averages.model.result.link
    derivatives = list(averages.derivatives(focus))
    if on_link or model.is_linear:
        row = sum((part.sums() for part in derivatives), np.zeros(averages.width))
        return _linear(model, row[None] / averages.size)
    coef = _coefficients(model)
    x = averages.design()
    eta = x.times(coef)
    mean = link.mean(eta)
    slope = link.slope(eta, mean)
    eta_slope = sum((part.times(coef) for part in derivatives), np.zeros(x.rows))
    # The effect is μ'(η) dη/dx, and both factors depend on the coefficients.
    gradient = x.sums(link.curvature(eta, mean) * eta_slope)
    gradient += sum(part.sums(slope) for part in derivatives)
    effect = np.mean(slope * eta_slope, keepdims=True)
    return Averaged(effect, gradient[None, : model.design.width] / x.rows)


class Band(NamedTuple):
    fit: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def _thinned(averages: Averages) -> Averages:
    """A curve under a link costs a pass over the rows for each point, so it takes a sample."""
    if averages.size <= _MOST_ROWS_FOR_A_CURVE:
        return averages
    chosen = np.random.default_rng(0).choice(averages.size, _MOST_ROWS_FOR_A_CURVE, replace=False)
    rows = np.arange(len(averages.model.sample))[averages.rows][np.sort(chosen)]
    return Averages(averages.model, rows, averages.fixed)


@np.errstate(all="ignore")
def band(
    averages: Averages, focus: Node, grid: Value, level: float, prediction: bool = False
) -> Band:
    """The average prediction along `grid` on the response's scale, and its interval.

    `prediction` widens it to hold a new observation, for a model that supports that.
    """
    model, link = averages.model, averages.model.result.link
    if model.result.effect_sizes:
        # The effects have no standard errors, so the line turns about the mean.
        line = _linear(model, averages.along(focus, grid) - averages.mean)
        heights = line.values + model.fitted[averages.rows].mean()
    else:
        line = average_predictions(averages if model.is_linear else _thinned(averages), focus, grid)
        heights = line.values
    errors = model.covariance.standard_errors(line.gradients)
    if prediction:
        errors = np.sqrt(errors**2 + model.result.dispersion)
    # The interval is symmetric on the link's scale, so a probability's stays between 0 and 1.
    eta = link.of(heights)
    half_width = model.reference.critical(level) * errors / link.slope(eta, heights)
    return Band(heights, link.mean(eta - half_width), link.mean(eta + half_width))
