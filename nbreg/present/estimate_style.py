"""How a coefficient is written in a side-by-side table: digits, stars, and what lies beneath."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nbreg.errors import NbregError
from nbreg.report import numbers
from nbreg.report.table import Cell, Row

BENEATH = ("se", "t", "p", "interval", "none")


class Estimate(NamedTuple):
    value: float
    se: float
    t: float
    p: float
    lower: float
    upper: float


def checked_stars(stars: object) -> Sequence[float]:
    if stars is None or isinstance(stars, bool):
        return numbers.STARS if stars else ()
    thresholds: list[Any] = list(stars) if isinstance(stars, Iterable) else [stars]
    if not all(isinstance(each, float) and 0 < each < 1 for each in thresholds):
        raise NbregError("`stars` takes False, or thresholds such as [0.1, 0.05, 0.01].")
    return thresholds


@dataclass(frozen=True)
class Style:
    beneath: str
    digits: int | None
    stars: Sequence[float]
    level: float

    def _decimals(self, estimates: list[Estimate]) -> int:
        # The standard error of a perfect fit is only rounding.
        scales = [e.se if e.se > 1e-9 * abs(e.value) else abs(e.value) for e in estimates]
        if self.digits is None:
            return numbers.readable_decimals(scales)
        # "0.00***" or "(0.00)" would hide a number that is known to be something.
        starred = [abs(e.value) for e in estimates if numbers.stars(e.p)]
        hidden = [size for size in [*starred, *scales] if 0 < size < 0.5 * 10**-self.digits]
        return numbers.readable_decimals(hidden) if hidden and self.digits else self.digits

    def _beneath(self, estimate: Estimate | None, decimals: int) -> str:
        if estimate is None or math.isnan(estimate.value):
            return ""
        if self.beneath == "interval":
            ends = (numbers.fixed(end, decimals) for end in (estimate.lower, estimate.upper))
            return f"[{', '.join(ends)}]"
        if self.beneath == "se":
            return f"({numbers.fixed(estimate.se, decimals)})"
        if self.beneath == "t":
            return f"({numbers.fixed(estimate.t, 2)})"
        return f"({numbers.p_value(estimate.p)})"

    def rows(self, heading: Row, estimates: list[Estimate | None]) -> Iterator[Row]:
        """One coefficient across the models, under the label of `heading`."""
        decimals = self._decimals([estimate for estimate in estimates if estimate])
        values = [
            Cell(numbers.fixed(e.value, decimals), numbers.stars(e.p, self.stars)) if e else Cell()
            for e in estimates
        ]
        yield heading._replace(cells=values)
        if self.beneath != "none":
            below = [Cell(self._beneath(estimate, decimals)) for estimate in estimates]
            yield Row("", below, "beneath", heading.fold)

    def legend(self, symbols: Iterable[str]) -> str:
        """`symbols` are those of the models' test statistics: t or z."""
        sentences = {
            "se": ["Standard errors in parentheses."],
            "t": [f"{' or '.join(dict.fromkeys(symbols))} statistics in parentheses."],
            "p": ["p-values in parentheses."],
            "interval": [f"{100 * self.level:g}% confidence intervals in brackets."],
            "none": [],
        }[self.beneath]
        if self.stars:
            sentences.append(f"{numbers.star_legend(self.stars)}.")
        return " ".join(sentences)
