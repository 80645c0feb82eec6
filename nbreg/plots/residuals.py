"""Plots of a fit's residuals. Rows of weight zero have no place in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import normal_quantiles
from nbreg.estimate.regression import regress
from nbreg.inference.margins import plain_name
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.model.statistics import influence
from nbreg.plots import positions
from nbreg.plots.clouds import Cloud, colour_groups, extreme_labels
from nbreg.plots.fitted import Look, checked_focus
from nbreg.report.numbers import significant
from nbreg.report.scene import BLUE, INK, VERMILION, Axis, Mark, Scene, horizontal

_STANDARDISED = "Standardised residual"


def _cloud(model: Model, x: np.ndarray, y: np.ndarray, look: Look) -> Cloud:
    sample, groups = model.sample, colour_groups(model, look.colour)
    if groups is not None and sample.counted is not None:
        groups = groups.take(sample.counted)
    cloud = Cloud(x, y, sample.of_counted(sample.positions), groups).only(
        np.isfinite(x) & np.isfinite(y)
    )
    if not len(cloud.x):
        raise NbregError(
            "The model fits every row exactly, so this plot has nothing to show. Use fewer terms."
        )
    return cloud


def _scene(
    title: str, cloud: Cloud, axes: tuple[Axis, Axis], marks: Sequence[Mark], caption: str = ""
) -> Scene:
    return Scene(title, *axes, [*cloud.marks(*axes), *marks], f"{caption} {cloud.caption}".strip())


def _guides(model: Model, cloud: Cloud, extremeness: np.ndarray, look: Look) -> list[Mark]:
    return [cloud.smooth() for _ in range(look.loess)] + [
        extreme_labels(model, cloud, extremeness) for _ in range(look.labels)
    ]


def residual_scene(model: Model, x: Node | None, look: Look) -> Scene:
    sample, regression = model.sample, model.regression
    if x is None:
        fitted = sample.of_counted(model.fitted)
        placed = positions.Positions(fitted, Axis.around("Fitted value", fitted))
    else:
        value = sample.value(x)
        placed = positions.of_value(
            plain_name(x),
            value if sample.counted is None else value.take(sample.counted),
            sample.of_counted(sample.positions),
        )
    weighted = look.weighted and sample.weights is not None
    cloud = _cloud(
        model, placed.values, regression.weighted_resid if weighted else regression.resid, look
    )
    up = Axis.around("Weighted residual, √w·e" if weighted else "Residual", cloud.y, [0])
    marks = [horizontal("zero", placed.axis, 0), *_guides(model, cloud, np.abs(cloud.y), look)]
    caption = "Under the right weights, √w·e has an even spread." if weighted else ""
    return _scene(
        "Weighted residuals" if weighted else "Residuals", cloud, (placed.axis, up), marks, caption
    )


def qq_scene(model: Model, x: Node | None, look: Look) -> Scene:
    values = influence(model)["std_resid"]
    cloud = _cloud(model, values, values, look)
    n, quantiles = len(cloud.y), np.empty(len(cloud.y))
    offset = 3 / 8 if n <= 10 else 1 / 2
    quantiles[np.argsort(cloud.y)] = normal_quantiles(
        (np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset)
    )
    cloud = replace(cloud, x=quantiles)
    across, (low, high) = (
        Axis.around("Normal quantile", quantiles),
        np.quantile(cloud.y, [0.25, 0.75]),
    )
    ends = np.array([across.low, across.high])
    heights = (low + high) / 2 + ends * (high - low) / (2 * normal_quantiles(np.array(0.75)))
    marks = [Mark("line", "normal", ends, heights, colour=INK, width=1, dashed=True)]
    marks += _guides(model, cloud, np.abs(cloud.y), replace(look, loess=False))
    return _scene(
        "Normal Q-Q",
        cloud,
        (across, Axis.around(_STANDARDISED, cloud.y)),
        marks,
        "Normal errors follow the dashed line.",
    )


def scale_location_scene(model: Model, x: Node | None, look: Look) -> Scene:
    cloud = _cloud(
        model,
        model.sample.of_counted(model.fitted),
        np.sqrt(np.abs(influence(model)["std_resid"])),
        look,
    )
    axes = (
        Axis.around("Fitted value", cloud.x),
        Axis.around("√|standardised residual|", cloud.y, [0]),
    )
    return _scene(
        "Scale-location",
        cloud,
        axes,
        _guides(model, cloud, cloud.y, look),
        "A constant variance gives a level cloud.",
    )


def leverage_scene(model: Model, x: Node | None, look: Look) -> Scene:
    found = influence(model)
    cloud = _cloud(model, found["leverage"], found["std_resid"], look)
    across, up = Axis.around("Leverage", cloud.x, [0]), Axis.around(_STANDARDISED, cloud.y)
    marks, grid = (
        [horizontal("zero", across, 0)],
        np.linspace(across.high / 200, min(across.high, 1), 60),
    )
    for distance in (0.5, 1):
        heights = np.sqrt(distance * model.regression.parameters * (1 - grid) / grid)
        for side in (heights, -heights):
            if ((side > up.low) & (side < up.high)).any():
                marks.append(
                    Mark("line", "cook", grid, side, colour=VERMILION, width=1, dashed=True)
                )
    caption = (
        "Dashed curves: Cook's distance 0.5 and 1."
        if marks[1:]
        else "Every Cook's distance is under 0.5."
    )
    if exact := model.regression.nobs - len(cloud.x):
        caption += f" Not shown: {exact:,} with leverage 1."
    marks += _guides(model, cloud, cloud.y**2 * cloud.x / (1 - cloud.x), replace(look, loess=False))
    return _scene("Residuals and leverage", cloud, (across, up), marks, caption)


def _column_of(model: Model, x: Node | None) -> int:
    """A coefficient by its name, or the first that a variable has."""
    names, kept = model.design.names, model.regression.kept
    if x is not None and plain_name(x) in names:
        columns = [names.index(plain_name(x))]
    else:
        focus = checked_focus(model, x)
        terms = [
            term
            for term in model.design.terms
            if any(focus and focus in part.variable.walk() for part in term.parts)
        ]
        columns = [at for term in terms for at in range(term.start, term.span.stop)]
    if not (estimated := [at for at in columns if kept[at]]):
        raise NbregError(
            "An added-variable plot needs a regressor that is not aliased. Add one, or choose another."
        )
    return estimated[0]


def added_variable_scene(model: Model, x: Node | None, look: Look) -> Scene:
    model.require_ordinary("The added-variable plot", effects_too=False)
    at, regression = _column_of(model, x), model.regression
    others = regression.kept & (np.arange(model.design.width) != at)
    own = regress(
        replace(
            regression.problem,
            x=regression.problem.x.keeping(others),
            y=regression.problem.x.column(at),
        )
    ).resid
    slope, name = model.coef[at], model.design.names[at]
    cloud = _cloud(model, own, regression.resid + slope * own, look)
    cloud = replace(cloud, weights=regression.problem.weights if look.sizes else None)
    axes = (
        Axis.around(f"{name}, net of the rest", own),
        Axis.around(f"{model.spec.formula.response.text}, net of the rest", cloud.y),
    )
    ends = np.array([own.min(), own.max()])
    marks = [
        Mark("line", "fit", ends, slope * ends, colour=BLUE, width=2.5),
        *_guides(model, cloud, np.abs(regression.resid), look),
    ]
    return _scene(
        "Added variable",
        cloud,
        axes,
        marks,
        f"The line's slope is the coefficient of {name}, {significant(slope)}.",
    )
