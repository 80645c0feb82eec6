"""An axis on which equal steps are equal ratios. Positions along it are powers of ten."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.evaluation import function_name
from nbreg.errors import NbregError
from nbreg.estimate.descriptive import pretty
from nbreg.language.syntax import Call, Chain, Node, Number, joined
from nbreg.model.fitting import Model
from nbreg.plots.positions import Positions
from nbreg.present.labels import variable_label
from nbreg.report.numbers import brief
from nbreg.report.scene import Axis

_SHIFTS = {"log": 0, "log2": 0, "log10": 0, "log1p": 1}


def log_ticks(axis: Axis) -> list[tuple[float, str]]:
    """Round numbers along an axis that is measured in powers of ten."""
    low, high = sorted([axis.low, axis.high])
    if high - low < 1:
        values = pretty(10**low, 10**high)
    else:
        powers = np.arange(math.floor(low), high + 1, math.ceil((high - low) / 8))
        steps = [1, 2, 5] if high - low < 2 else [1, 3] if high - low < 3.5 else [1]
        values = np.outer(10.0**powers, steps).ravel()
    return [(math.log10(each), brief(each)) for each in values if 10**low <= each <= 10**high]


@dataclass(frozen=True)
class LogAxis:
    """For `variable + shift`."""

    variable: Node
    shift: float = 0

    @classmethod
    def of(cls, node: Node | None) -> LogAxis | None:
        """The axis for `log(x)`, `log(x + 1)` and the like, in any base."""
        if not isinstance(node, Call) or not node.arguments:
            return None
        shift = _SHIFTS.get(str(function_name(node)).removeprefix("np."))
        match node.arguments[0].value:
            case _ if shift is None:
                return None
            case Chain(("+",), (inner, Number(added)) | (Number(added), inner)):
                return cls(inner, shift + added)
            case inner:
                return cls(inner, shift)

    @classmethod
    def in_model(cls, model: Model, focus: Node | None) -> LogAxis | None:
        """The one that the model itself puts this variable on."""
        parts = (part for variable in model.design.parts for part in variable.walk())
        found = filter(None, map(cls.of, parts))
        return next((axis for axis in found if axis.variable == focus), None)

    def places(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.log10(values + self.shift))

    def values(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(10**places - self.shift)

    def positions(self, plain: np.ndarray) -> Positions:
        shifted = joined("+", [self.variable, Number(self.shift)]) if self.shift else self.variable
        label = variable_label(shifted)
        if (plain + self.shift <= 0).any():
            raise NbregError(f"`{label}` is not always positive, so it can't have a log axis.")
        places = self.places(plain)
        axis = Axis.around(f"{label} (log scale)", places)
        inner = replace(axis, high=axis.at(0.95))  # a long number at the very end would be cut off
        return Positions(places, replace(axis, ticks=log_ticks(inner)))
