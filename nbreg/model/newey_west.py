"""Newey and West's covariance, for errors that are correlated over time."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.sample import Sample
from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, count
from nbreg.estimate import serial
from nbreg.estimate.covariance import Covariance
from nbreg.estimate.result import Result
from nbreg.estimate.wide import sandwich, solved
from nbreg.language import limits
from nbreg.language.syntax import Node, Number, call
from nbreg.model.options import called, flag
from nbreg.model.vcov import Choice, Vcov
from nbreg.runtime.library import Library
from nbreg.runtime.values import Value, one_flag, one_whole

_PARSER = Library()


@dataclass(frozen=True)
class NeweyWest(Vcov):
    lag: int | None = None  # None chooses it from the data
    prewhite: bool = False
    adjust: bool = True  # scale by n/(n - k)
    rows: bool = False  # take the rows as they stand, as R does, whatever the frame declares

    usage = "`NW()` or `NW(lag)`"
    menu = (Choice("NW(4)", "Newey-West", "newey_west"),)

    @classmethod
    def parse(cls, node: Node) -> Vcov | None:
        parsed: Vcov | None = called(node, _PARSER)
        return parsed

    @property
    def kind(self) -> str:
        return "NW"

    @property
    def node(self) -> Node:
        options = {
            name: flag(getattr(self, name))
            for name in ("prewhite", "adjust", "rows")
            if getattr(self, name) != getattr(NeweyWest, name)
        }
        return call("NW", *([] if self.lag is None else [Number(self.lag)]), **options)

    @property
    def label(self) -> str:
        lags = "automatic lag" if self.lag is None else count(self.lag, "lag")
        return f"Newey-West, {lags}, prewhitened" if self.prewhite else f"Newey-West, {lags}"

    def order(self, sample: Sample) -> TimeOrder:
        if self.rows:
            return TimeOrder.of_rows(len(sample.counted_index))
        standing = replace(self, rows=True).node.text
        return sample.time_order("Newey-West", f"`{standing}` takes the rows as they stand.")

    def compute(self, result: Result, sample: Sample) -> Covariance:
        self._check(result)
        order = self.order(sample)
        earlier = None if order.is_plain else order.earlier
        if self.lag != 0 and order.units is not None and np.bincount(order.units).max() == 1:
            raise NbregError(
                f"Taken {order.description}, each unit has one row, so there is no serial"
                ' correlation to allow for. Use `vcov = "HC1"`.'
            )
        scores = result.orthonormal_columns()
        scores *= result.score_factors[:, None]
        recolour = None
        if self.prewhite:
            scores, recolour = serial.prewhitened(scores, earlier)
        notes = [f"Newey-West takes the rows {order.description}."] if order.declared else []
        lag = self.lag
        if lag is None:
            series = scores @ _slope_weights(result)
            lag = math.floor(serial.bandwidth(series, earlier, self.prewhite))
            notes.append(f"Newey and West's rule chose {count(lag, 'lag')}.")
        meat = serial.long_run_meat(scores, lag, earlier)
        if recolour is not None:
            meat = sandwich(recolour, meat)
        if self.adjust:
            meat *= result.nobs / result.df_resid
        return Covariance(result, meat, result.reference(result.df_resid), notes=tuple(notes))

    def _check(self, result: Result) -> None:
        if "newey_west" not in result.supports:
            raise NbregError(
                f"Newey-West is not defined for {result.description}."
                " In a panel, cluster by the unit: `vcov = ~id`."
            )
        if self.lag is not None and self.lag >= result.nobs:
            raise NbregError(
                f"The lag {self.lag:,} is too long for {count(result.nobs, 'row')}."
                " Use a shorter one."
            )
        cells = result.nobs * result.rank
        limits.require_within(cells, limits.DENSE_CELLS, "cells", "Use fewer columns.")

    def in_r(self, fit: str) -> str:
        lag = "" if self.lag is None else f"lag = {self.lag}, "
        options = f"prewhite = {flag(self.prewhite).text}, adjust = {flag(self.adjust).text}"
        return f"sandwich::NeweyWest({fit}, {lag}{options})"


def _slope_weights(result: Result) -> np.ndarray:
    """Turns rotated scores into the sum of the slopes' scores, from which the lag is chosen."""
    weights = np.ones(result.rank)
    if result.has_constant and result.rank > 1:
        weights[0] = 0
    return solved(result.bread_root[result.kept], weights)


@_PARSER.function("nw")
def _newey_west(
    lag: Value | None = None,
    *,
    prewhite: Value | None = None,
    adjust: Value | None = None,
    rows: Value | None = None,
) -> NeweyWest:
    return NeweyWest(
        lag=None if lag is None else one_whole(lag, "lag", 0, limits.VECTOR_LENGTH),
        prewhite=one_flag(prewhite, "prewhite"),
        adjust=one_flag(adjust, "adjust", default=True),
        rows=one_flag(rows, "rows"),
    )
