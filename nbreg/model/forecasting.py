"""Saying which earlier periods a prediction from lags lacks."""

from __future__ import annotations

import warnings
from collections.abc import Mapping

import numpy as np

from nbreg.design.evaluation import LAGS, function_name
from nbreg.design.frame import Frame
from nbreg.errors import NbregError, count, listing, row_name
from nbreg.language.syntax import Call, Node, Number
from nbreg.model.fitting import Model
from nbreg.runtime.values import Value

_STEPS = (None, "k", "n", "lag")  # how the number of periods may be named


def _periods_back(node: Node) -> int:
    """How far back `node` looks. Lags of lags add up."""
    if not isinstance(node, Call) or function_name(node) not in LAGS:
        return max(map(_periods_back, node.children), default=0)
    series, *options = node.arguments
    numbers = [
        part.value
        for option in options
        if option.name in _STEPS
        for part in option.value.walk()
        if isinstance(part, Number)
    ]
    return int(max(numbers, default=1)) + _periods_back(series.value)


def _response_is_known(model: Model, frame: Frame) -> np.ndarray:
    names = model.spec.formula.response.names
    if not names or not all(name in frame for name in names):
        return np.zeros(len(frame), dtype=bool)
    return np.asarray(~np.any([frame.column(name).missing() for name in names], axis=0))


def _lagged_columns(variable: Node, frame: Frame) -> list[str]:
    calls = (part for part in variable.walk() if function_name(part) in LAGS)
    series = (call.children[0] for call in calls)
    return [name for node in series for name in node.names if name in frame]


def check_history(model: Model, frame: Frame, values: Mapping[Node, Value]) -> None:
    """An error if lags leave nothing to predict, and a warning if they cost a forecast.

    A row whose response is known is itself history, and may go without a prediction.
    """
    lagged = [
        node for node, value in values.items() if _periods_back(node) and value.missing().any()
    ]
    if not lagged:
        return
    lacking = np.any([values[node].missing() for node in lagged], axis=0)
    forecasts = lacking if lacking.all() else lacking & ~_response_is_known(model, frame)
    if not forecasts.any():
        return
    columns = dict.fromkeys(name for node in lagged for name in _lagged_columns(node, frame))
    periods = count(max(map(_periods_back, lagged)), "period")
    message = (
        f"There is no prediction for {count(int(forecasts.sum()), 'row')}, first row"
        f" {row_name(frame.index, int(forecasts.argmax()))}: to compute"
        f" {listing(f'`{node.text}`' for node in lagged)}, the new data must hold"
        f" {listing(f'`{name}`' for name in columns)} for the {periods} before each row."
        " Put those rows of history first. To forecast further, fill in each forecast in turn."
    )
    if lacking.all():
        raise NbregError(message)
    warnings.warn(message, stacklevel=6)
