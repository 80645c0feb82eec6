"""Estimates with their confidence intervals."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbreg.design.coding import INTERCEPT, Term
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.inference.margins import plain_name
from nbreg.language import limits
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.present.display import folds
from nbreg.present.labels import coefficient_labels
from nbreg.report.scene import PALETTE, Axis, Mark, Scene, vertical

_MOST_COEFFICIENTS = 200
_PERIOD = re.compile(r"[-+(\[]*\d[-\d.,:/ QMWe+\])]*")


@dataclass(frozen=True)
class _Coefficient:
    name: str
    label: str
    estimate: float
    term: Term | None  # None for the intercept
    is_folded: bool  # one of a long factor's

    @property
    def variables(self) -> list[str]:
        parts = self.term.parts if self.term else ()
        return [name for part in parts for name in part.variable.names]

    @property
    def has_order(self) -> bool:
        """Whether its term's levels are numbers or dates, as periods are."""
        parts = self.term.parts if self.term else ()
        return any(all(map(_PERIOD.fullmatch, part.levels)) for part in parts if part.levels)

    def belongs_to(self, x: Node) -> bool:
        label = self.term.label if self.term else ""
        return x.text == label or plain_name(x) in (self.name, *self.variables)


def _estimated(model: Model) -> Iterator[_Coefficient]:
    design = model.design
    terms: list[Term | None] = [None] if design.intercept else []
    terms += [term for term in design.terms for _ in range(term.width)]
    columns = zip(
        design.names, coefficient_labels(design), model.coef, terms, folds(model), strict=True
    )
    for at, (name, label, estimate, term, fold) in enumerate(columns):
        if not np.isnan(estimate) and at in design.shown:
            yield _Coefficient(name, label, estimate, term, bool(fold))


def _chosen(everything: list[_Coefficient], x: Node | None) -> list[_Coefficient]:
    """Those of `x`; or else all but the intercept and long factors, if that leaves any."""
    if x is None:
        slopes = [each for each in everything if each.name != INTERCEPT]
        chosen = [each for each in slopes if not each.is_folded] or slopes or everything
    else:
        chosen = [each for each in everything if each.belongs_to(x)]
    if x is not None and not chosen:
        names = [name for each in everything for name in each.variables]
        advice = did_you_mean(plain_name(x), names)
        raise NbregError(f"No estimated coefficient belongs to `{x.text}`.{advice}")
    remedy = "Plot a part of `tidy()`."
    limits.require_within(len(chosen), _MOST_COEFFICIENTS, "coefficients to plot", remedy)
    # A ranking reads better than the alphabet.
    if all(each.is_folded and not each.has_order for each in chosen):
        chosen.sort(key=lambda each: -each.estimate)
    return chosen


def intervals_caption(models: Sequence[Model], level: float) -> str:
    errors = listing(dict.fromkeys(model.spec.vcov.label for model in models))
    return f"{100 * level:g}% intervals. Standard errors: {errors}."


def _caption(
    models: Sequence[Model], level: float, chosen: list[_Coefficient], hidden: list[_Coefficient]
) -> Iterator[str]:
    yield intervals_caption(models, level)
    parts = [part for each in chosen if each.term for part in each.term.parts]
    baselines = {part.baseline: None for part in parts if part.baseline is not None}
    if baselines:
        yield f"Levels are compared with {listing(baselines)}."
    if names := list(dict.fromkeys(name for each in hidden for name in each.variables)):
        yield f'Not shown: the levels of {listing(names)}. To see them, add x="{names[0]}".'


def coefficient_scene(
    models: Sequence[tuple[str, Model]],
    x: Node | None,
    level: float,
    is_wanted: Callable[[str], bool] = bool,
) -> Scene:
    everything = list({each.name: each for _, m in models for each in _estimated(m)}.values())
    everything = [each for each in everything if is_wanted(each.name)]
    if not everything and is_wanted is not bool:
        raise NbregError("The patterns leave no estimate to plot.")
    chosen = _chosen(everything, x)
    height = {each.name: -float(at) for at, each in enumerate(chosen)}
    marks = []
    limits_shown = []
    for at, (label, model) in enumerate(models):
        names = model.design.names
        columns = [column for column, name in enumerate(names) if name in height]
        estimate, *_, lower, upper = model.tidy(level)[:, columns]
        dodge = (at - (len(models) - 1) / 2) * 0.5 / len(models)
        y = np.array([height[names[column]] for column in columns]) - dodge
        colour = PALETTE[at % len(PALETTE)]
        label = label if len(models) > 1 else ""
        marks.append(Mark("segments", "intervals", lower, y, x2=upper, y2=y, colour=colour))
        marks.append(
            Mark("points", "estimates", estimate, y, colour=colour, label=label, width=4.5)
        )
        limits_shown += [estimate, lower, upper]
    across = Axis.around("Estimate", [0], *limits_shown)
    ticks = [(height[each.name], each.label) for each in chosen]
    up = Axis("", 0.4 - max(1, len(chosen)), 0.6, ticks)
    hidden = [each for each in everything if each.is_folded and each.name not in height]
    caption = _caption([model for _, model in models], level, chosen, [] if x else hidden)
    return Scene("Coefficients", across, up, [vertical("zero", up, 0), *marks], " ".join(caption))
