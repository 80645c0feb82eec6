"""Predictions and slopes averaged over the sample, with the gradients that the delta method needs.

Under a link each row is predicted first and averaged after. Without one, the average row will do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.matrix import Matrix
from nbreg.language.syntax import Node
from nbreg.model.averages import Averages, repeated
from nbreg.model.fitting import Model
from nbreg.runtime.values import Value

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
    return np.concatenate([model.result.coef, [1.0] * len(model.design.offsets)])


def _linear(model: Model, rows: np.ndarray) -> Averaged:
    return Averaged(rows @ _coefficients(model), rows[:, : model.design.width])


def _eta(averages: Averages, x: Matrix, coefficients: np.ndarray) -> np.ndarray:
    """Each row keeps its absorbed effects. Gradients leave them out."""
    model = averages.model
    eta = x.times(coefficients)
    return eta + model.absorbed[averages.rows] if model.result.absorber else eta


def _require_estimated_levels(model: Model) -> None:
    if model.result.absorber:
        raise NbregError(
            "On the scale of the response, an effect depends on the absorbed effects, which have no"
            " standard errors. Read the coefficients, or enter the effects as `factor()`."
        )


def _mean_prediction(averages: Averages, x: Matrix) -> Averaged:
    model = averages.model
    link = model.result.link
    eta = _eta(averages, x, _coefficients(model))
    mean = link.mean(eta)
    gradient = x.sums(averages.weighted(link.slope(eta, mean)))
    return Averaged(
        averages.weighted(mean).sum(keepdims=True), gradient[None, : model.design.width]
    )


def _shifted_predictions(averages: Averages, focus: Node, grid: Value) -> Averaged:
    """Where the terms in `focus` have no other input, each point shifts every row's η alike."""
    model, link = averages.model, averages.model.result.link
    moving = np.zeros(averages.width, dtype=bool)
    for term in averages.terms_with(focus):
        moving[term.span] = True
    x = averages.design()
    rest = _eta(averages, x, np.where(moving, 0, _coefficients(model)))
    points = averages.along(focus, grid)[:, moving]
    values = np.empty(len(grid))
    gradients = np.empty((len(grid), averages.width))
    for at, point in enumerate(points):
        eta = rest + point @ _coefficients(model)[moving]
        mean = link.mean(eta)
        slopes = averages.weighted(link.slope(eta, mean))
        values[at] = averages.weighted(mean).sum()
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
    _require_estimated_levels(model)
    return _mean_predictions(averages, focus, grid)


def _mean_predictions(averages: Averages, focus: Node, grid: Value) -> Averaged:
    parts = (part for term in averages.terms_with(focus) for part in term.parts)
    if all(averages.uses[part.variable] == (focus,) for part in parts):
        return _shifted_predictions(averages, focus, grid)
    changes = ({focus: repeated(grid, at, averages.size)} for at in range(len(grid)))
    means = [_mean_prediction(averages, averages.design(change)) for change in changes]
    return Averaged.stacked(means, averages.model)


class _LinkShape(NamedTuple):
    """Each row of the design, with its contributions to the means of μ'(η) and μ''(η)."""

    x: Matrix
    slope: np.ndarray
    curvature: np.ndarray


class Slopes:
    """Means of d prediction / d input: the average partial effects."""

    def __init__(self, averages: Averages, on_link: bool = False) -> None:
        self.averages = averages
        self.model = averages.model
        self.is_linear = on_link or self.model.is_linear
        self.coef = _coefficients(self.model)

    @cached_property
    def _shape(self) -> _LinkShape:
        _require_estimated_levels(self.model)
        link = self.model.result.link
        x = self.averages.design()
        eta = x.times(self.coef)
        mean = link.mean(eta)
        weighted = self.averages.weighted
        return _LinkShape(x, weighted(link.slope(eta, mean)), weighted(link.curvature(eta, mean)))

    @cached_property
    def _scale(self) -> tuple[float, np.ndarray]:
        """The mean of μ'(η), and its gradient."""
        if self.is_linear:
            return 1.0, np.zeros(self.averages.width)
        x, slope, curvature = self._shape
        return float(slope.sum()), x.sums(curvature)

    def _of_column(self, at: int) -> tuple[float, np.ndarray]:
        """Where dη/dx is one coefficient on every row, the effect is that times the scale."""
        scale, scale_gradient = self._scale
        gradient = self.coef[at] * scale_gradient
        gradient[at] += scale
        return self.coef[at] * scale, gradient

    def _of_derivatives(self, derivatives: list[Matrix]) -> tuple[float, np.ndarray]:
        averages = self.averages
        if self.is_linear:
            row = sum(map(averages.mean_row, derivatives), np.zeros(averages.width))
            return row @ self.coef, row
        x, slope, curvature = self._shape
        eta_slope = sum((part.times(self.coef) for part in derivatives), np.zeros(averages.size))
        # The effect is μ'(η) dη/dx, and both factors depend on the coefficients.
        gradient = x.sums(curvature * eta_slope) + sum(part.sums(slope) for part in derivatives)
        return slope @ eta_slope, gradient

    def average(self, focus: Node) -> Averaged:
        at = self.averages.own_column(focus)
        if at is None:
            effect, gradient = self._of_derivatives(list(self.averages.derivatives(focus)))
        else:
            effect, gradient = self._of_column(at)
        return Averaged(np.array([effect]), gradient[None, : self.model.design.width])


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
        if model.is_linear:
            heights = line.values + model.fitted[averages.rows].mean()
        else:
            heights = _mean_predictions(_thinned(averages), focus, grid).values
    else:
        line = average_predictions(averages if model.is_linear else _thinned(averages), focus, grid)
        heights = line.values
    errors = model.covariance.standard_errors(line.gradients)
    if prediction:
        errors = np.sqrt(errors**2 + model.result.dispersion)
    # The interval is symmetric on the link's scale, so a probability's stays between 0 and 1.
    eta = link.of(heights)
    half_width = model.reference.critical(level) * errors
    if not model.result.effect_sizes:  # beside effects, the errors are on that scale already
        half_width = half_width / link.slope(eta, heights)
    return Band(heights, link.mean(eta - half_width), link.mean(eta + half_width))
