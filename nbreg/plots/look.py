"""The options that all plots of a fit share."""

from __future__ import annotations

from dataclasses import dataclass

from nbreg.language.syntax import Node
from nbreg.plots.log_axis import LogAxis

BANDS = ("confidence", "prediction", "none")


@dataclass(frozen=True)
class Look:
    level: float = 0.95
    band: str = "confidence"
    loess: bool = False
    colour: Node | None = None
    sizes: bool = False  # a point's area shows its weight
    weighted: bool = True  # residuals times √w
    labels: bool = False  # on the most extreme rows
    log: LogAxis | None = None  # across the plot of the data
