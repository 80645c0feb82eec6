"""Plots of how much single rows move a fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.inference.margins import plain_name
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.model.statistics import added_variable, influence
from nbreg.plots.clouds import row_scene
from nbreg.plots.focus import checked_focus
from nbreg.plots.look import Look
from nbreg.plots.residuals import counted_cloud, guides, standardised
from nbreg.present.labels import coefficient_labels, variable_label
from nbreg.report.numbers import significant
from nbreg.report.scene import GREY, VERMILION, Axis, Mark, Scene, horizontal

_COOKS = "Cook's distance"


def _cook_contours(across: Axis, up: Axis, parameters: int) -> list[Mark]:
    """D = r² h / (k (1 − h)), solved for the standardised residual r."""
    leverage = np.linspace(across.high / 200, min(across.high, 1), 60)
    upper = [np.sqrt(distance * parameters * (1 - leverage) / leverage) for distance in (0.5, 1)]
    return [
        Mark("line", "cook", leverage, heights, colour=VERMILION, width=1, dashed=True)
        for heights in [*upper, *np.negative(upper)]
        if ((heights > up.low) & (heights < up.high)).any()
    ]


def leverage_scene(model: Model, x: Node | None, look: Look) -> Scene:
    cloud = counted_cloud(model, influence(model)["leverage"], standardised(model), look)
    across = Axis.around("Leverage", cloud.x, [0])
    up = Axis.around("Standardised residual", cloud.y)
    contours = _cook_contours(across, up, model.result.parameters)
    caption = f"Dashed curves: {_COOKS} 0.5 and 1." if contours else f"Every {_COOKS} is under 0.5."
    if exact := model.result.nobs - len(cloud.x):
        caption += f" Not shown: {exact:,} with leverage 1."
    distances = cloud.y**2 * cloud.x / (1 - cloud.x)
    labels = guides(model, cloud, replace(look, loess=False), distances)
    marks = [horizontal("zero", across, 0), *contours, *labels]
    return row_scene("Residuals and leverage", cloud, across, up, marks, caption)


def cooks_scene(model: Model, x: Node | None, look: Look) -> Scene:
    numbers = model.sample.of_counted(model.sample.positions) + 1.0
    cloud = counted_cloud(model, numbers, influence(model)["cooks_d"], look)
    marks = guides(model, cloud, replace(look, loess=False))
    if not cloud.dense:
        ground = np.zeros(len(cloud.x))
        marks.append(Mark("segments", "stems", cloud.x, ground, cloud.x, cloud.y, GREY, width=1))
    across = Axis.around("Row number", cloud.x)
    caption = "How far all the fitted values move when a row is left out."
    return row_scene(_COOKS, cloud, across, Axis.around(_COOKS, cloud.y, [0]), marks, caption)


def cooks_leverage_scene(model: Model, x: Node | None, look: Look) -> Scene:
    found = influence(model)
    with np.errstate(divide="ignore"):
        odds = found["leverage"] / (1 - found["leverage"])
    cloud = counted_cloud(model, odds, found["cooks_d"], look)
    across = Axis.around("Leverage h, as h / (1 − h)", cloud.x, [0])
    up = Axis.around(_COOKS, cloud.y, [0])
    marks = guides(model, cloud, replace(look, loess=False))
    caption = "Rows on one ray from the origin have equally large standardised residuals."
    return row_scene(f"{_COOKS} and leverage", cloud, across, up, marks, caption)


def _column_of(model: Model, x: Node | None) -> int:
    """A coefficient by its name, or the first that a variable has."""
    names = model.design.names
    if x is not None and plain_name(x) in names:
        columns = [names.index(plain_name(x))]
    else:
        focus = checked_focus(model, x)
        columns = [
            column
            for term in model.design.terms
            if focus and any(focus in part.variable.walk() for part in term.parts)
            for column in range(term.start, term.span.stop)
        ]
    for column in columns:
        if model.result.kept[column]:
            return column
    raise NbregError(
        "An added-variable plot needs a regressor that is not aliased. Add one, or choose another."
    )


def added_variable_scene(model: Model, x: Node | None, look: Look) -> Scene:
    model.require("sums_of_squares", "The added-variable plot", "Choose another plot.")
    column = _column_of(model, x)
    net_x, net_y = added_variable(model, column)
    slope = model.coef[column]
    cloud = counted_cloud(model, net_x, net_y, look)
    cloud = replace(cloud, weights=model.result.problem.weights if look.sizes else None)
    name = coefficient_labels(model.design)[column]
    across = Axis.around(f"{name}, net of the rest", net_x)
    ends = np.array([net_x.min(), net_x.max()])
    response = variable_label(model.spec.formula.response)
    up = Axis.around(f"{response}, net of the rest", cloud.y, slope * ends)
    line = Mark("line", "fit", ends, slope * ends, colour=cloud.line_colour, width=2.5)
    marks = [line, *guides(model, cloud, look, np.abs(model.result.resid))]
    caption = f"The line's slope is the coefficient of {name}, {significant(slope)}."
    return row_scene("Added variable", cloud, across, up, marks, caption)
