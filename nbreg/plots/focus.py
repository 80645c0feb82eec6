"""The focus: the variable along which a prediction is drawn."""

from __future__ import annotations

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.design.variables import RECODINGS
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.inference.margins import is_discrete
from nbreg.language.syntax import Node
from nbreg.model.averages import Averages
from nbreg.model.fitting import Model
from nbreg.plots.log_axis import LogAxis
from nbreg.runtime.values import Vector

_GRID_POINTS = 60


def focus_choices(model: Model) -> list[Node]:
    """The variables along which a line can be drawn."""

    def is_matrix(node: Node) -> bool:
        value = model.sample.frame.outside.get(node.text)
        return isinstance(value, Vector) and value.values.ndim == 2

    # A cohort and a period can't be set one at a time.
    staggered = {
        name
        for each in model.design.layouts.values()
        if each.source.averages
        for name in each.source.categories
    }
    return [
        node
        for node in Averages(model).users
        if not is_matrix(node) and staggered.isdisjoint(node.names)
    ]


def checked_focus(model: Model, focus: Node | None) -> Node | None:
    """The first predictor stands in for None."""
    choices = focus_choices(model)
    if focus is None or focus in choices:
        return focus or next(iter(choices), None)
    names = [node.text for node in choices]
    offered = listing(f"`{name}`" for name in names) or "none"
    advice = did_you_mean(focus.text, names) or f" Choose from {offered}."
    raise NbregError(f"`{focus.text}` is not a predictor of this model.{advice}")


def unlogged(model: Model, x: Node | None) -> tuple[Node | None, LogAxis | None]:
    """`log(x)` stands for `x` on a log axis."""
    log = None if x in focus_choices(model) else LogAxis.of(x)
    return (log.variable, log) if log else (x, None)


def has_prediction_band(model: Model) -> bool:
    """Under weights the noise differs from row to row."""
    return model.supports("prediction_bands") and model.sample.weights is None


def is_categorical(averages: Averages, focus: Node) -> bool:
    parts = (part for variable in averages.users[focus] for part in variable.walk())
    is_recoded = any(
        function_name(part) in RECODINGS and part.names == focus.names for part in parts
    )
    is_recoded |= averages.model.design.picks_cells(focus)
    return is_recoded or is_discrete(averages.observed(focus))


def grid_along(averages: Averages, focus: Node, log: LogAxis | None = None) -> Vector:
    """Where the focus is cut into levels, only values that occur are sure to have one."""
    value = averages.observed(focus)
    assert isinstance(value, Vector)
    x = value.floats
    parts = averages.model.design.parts
    has_levels = (user in parts and parts[user].levels for user in averages.users.get(focus, ()))
    if any(has_levels) or averages.model.design.picks_cells(focus):
        seen = np.unique(x[~np.isnan(x)])
        spread = np.unique(np.linspace(0, len(seen) - 1, 4 * _GRID_POINTS).astype(int))
        return Vector(seen[spread], value.kind)
    ends = np.array([np.fmin.reduce(x), np.fmax.reduce(x)])
    low, high = log.places(ends) if log else ends
    places = np.linspace(low, high, _GRID_POINTS)
    return Vector(log.values(places).clip(*ends) if log else places, value.kind)
