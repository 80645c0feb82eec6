"""Estimates with their confidence intervals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nbreg.design.coding import INTERCEPT
from nbreg.errors import listing
from nbreg.language import limits
from nbreg.model import statistics
from nbreg.model.display import folds
from nbreg.model.fitting import Model
from nbreg.report.scene import PALETTE, Axis, Mark, Scene, vertical

_MOST_COEFFICIENTS = 200


def coefficient_scene(models: Sequence[tuple[str, Model]], level: float) -> Scene:
    """The intercept and long factors are left out, unless there is nothing else."""
    folded = {
        name: fold
        for _, m in models
        for name, fold, kept in zip(m.design.names, folds(m), m.regression.kept, strict=True)
        if kept
    }
    slopes = [name for name in folded if name != INTERCEPT]
    names = [name for name in slopes if not folded[name]] or slopes or list(folded)
    limits.require_within(
        len(names), _MOST_COEFFICIENTS, "coefficients to plot", "Plot a part of `tidy()`."
    )
    height, marks = {name: -float(at) for at, name in enumerate(names)}, []
    for at, (label, model) in enumerate(models):
        own = [column for column, name in enumerate(model.design.names) if name in height]
        estimate, *_, lower, upper = statistics.inference(
            model.coef[own], model.se[own], model.covariance.df, level
        )
        y = np.array([height[model.design.names[column]] for column in own]) - (
            at - (len(models) - 1) / 2
        ) * 0.5 / len(models)
        colour = PALETTE[at % len(PALETTE)]
        marks.append(Mark("segments", "intervals", lower, y, upper, y, colour))
        marks.append(
            Mark(
                "points",
                "estimates",
                estimate,
                y,
                colour=colour,
                label=label if models[1:] else "",
                width=4.5,
            )
        )
    across = Axis.around(
        "Estimate",
        [0],
        *(mark.x for mark in marks),
        *(mark.x2 for mark in marks if mark.x2 is not None),
    )
    up = Axis("", 0.4 - max(1, len(names)), 0.6, [(place, name) for name, place in height.items()])
    errors = listing(dict.fromkeys(model.spec.vcov.label for _, model in models))
    hidden = listing(
        dict.fromkeys(fold for name, fold in folded.items() if fold and name not in height)
    )
    caption = f"{100 * level:g}% intervals, with {errors} standard errors." + (
        f" Not shown: {hidden}." if hidden else ""
    )
    return Scene("Coefficients", across, up, [vertical("zero", up, 0), *marks], caption)
