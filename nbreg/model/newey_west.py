"""Newey and West's covariance, for errors that are correlated over time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.design.sample import Sample
from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, count
from nbreg.estimate.covariance import Covariance, bartlett_meat
from nbreg.estimate.result import Result
from nbreg.language import limits
from nbreg.language.syntax import Argument, Call, Node, Number, call
from nbreg.model.vcov import Choice, Vcov


def _meat(scores: np.ndarray, time: TimeOrder, lag: int) -> np.ndarray:
    """Pairs of rows are as far apart as their periods, and never belong to different units."""
    span = int(np.ptp(time.periods))
    if time.units is None and span == len(scores) - 1:  # one series without gaps
        return bartlett_meat(scores if time.order is None else scores[time.order], lag)
    meat = scores.T @ scores
    for steps in range(1, min(lag, span) + 1):
        earlier = time.earlier(steps)
        paired = earlier >= 0
        products = scores[paired].T @ scores[earlier[paired]]
        meat += (1 - steps / (lag + 1)) * (products + products.T)
    return np.asarray(meat)


@dataclass(frozen=True)
class NeweyWest(Vcov):
    lag: int

    usage = "`NW(lag)` with a whole number"
    menu = (Choice("NW(4)", "Newey-West", "newey_west"),)

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        match node:
            case Call(name, [Argument(None | "lag", Number(lag))]) if name.upper() == "NW":
                return None if lag % 1 else cls(int(lag))
        return None

    @property
    def kind(self) -> str:
        return "NW"

    @property
    def node(self) -> Node:
        return call("NW", Number(self.lag))

    @property
    def label(self) -> str:
        return f"Newey-West, {count(self.lag, 'lag')}"

    def compute(self, result: Result, sample: Sample, as_fixest: bool) -> Covariance:
        if "newey_west" not in result.supports:
            raise NbregError(
                f"Newey-West is not defined for {result.description}."
                " In a panel, cluster by the unit: `vcov = ~id`."
            )
        if self.lag >= result.nobs:
            raise NbregError(
                f"The lag {self.lag:,} is too long for {count(result.nobs, 'row')}."
                " Use a shorter one."
            )
        cells = result.nobs * result.rank
        limits.require_within(cells, limits.DENSE_CELLS, "cells", "Use fewer columns.")
        scores = result.orthonormal_columns() * result.score_factors[:, None]
        time = sample.time_order()
        meat = _meat(scores, time, self.lag) * result.nobs / result.df_resid
        notes = (f"Newey-West takes the rows {time.description}.",) if time.declared else ()
        return Covariance(result, meat, result.reference(result.df_resid), notes=notes)

    def in_r(self, fit: str) -> str:
        return f"sandwich::NeweyWest({fit}, lag = {self.lag}, prewhite = FALSE, adjust = TRUE)"
