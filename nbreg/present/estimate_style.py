"""How a coefficient is written in a side-by-side table: digits, stars, and what lies beneath."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nbreg.errors import NbregError, as_typed, one_of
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

    @np.errstate(all="ignore")
    def exponentiated(self) -> Estimate:
        """By the delta method, exp(b) has the standard error exp(b) se. The test stays as it is."""
        ratio, lower, upper = np.exp([self.value, self.lower, self.upper]).tolist()
        return self._replace(value=ratio, se=ratio * self.se, lower=lower, upper=upper)


def checked_beneath(given: object) -> list[str]:
    words = given if isinstance(given, list | tuple) else [given or "none"]
    return [kind for word in words if (kind := one_of("beneath", word, BENEATH)) != "none"]


def checked_stars(stars: object) -> Sequence[float]:
    if stars is None or isinstance(stars, bool):
        return numbers.STARS if stars else ()
    thresholds: list[Any] = list(stars) if isinstance(stars, Iterable) else [stars]
    if not all(isinstance(each, float) and 0 < each < 1 for each in thresholds):
        raise NbregError(
            f"`stars` takes {as_typed(False)}, or thresholds such as {as_typed([0.1, 0.05, 0.01])}."
        )
    return thresholds


@dataclass(frozen=True)
class Style:
    beneath: Sequence[str]  # a line for each. Among several, t and p are named in the cell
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

    def _beneath(self, kind: str, estimate: Estimate | None, decimals: int) -> str:
        if estimate is None or math.isnan(estimate.value):
            return ""
        if kind == "interval":
            ends = (numbers.fixed(end, decimals) for end in (estimate.lower, estimate.upper))
            return f"[{', '.join(ends)}]"
        if kind == "se":
            return f"({numbers.fixed(estimate.se, decimals)})"
        if len(self.beneath) > 1:
            places = self.digits or 3
            if kind == "p" and estimate.p < 10**-places:
                return f"p < {10**-places:.{places}f}"
            return f"{kind} = {numbers.fixed(getattr(estimate, kind), places)}"
        return f"({numbers.fixed(estimate.t, 2) if kind == 't' else numbers.p_value(estimate.p)})"

    def rows(self, heading: Row, estimates: list[Estimate | None]) -> Iterator[Row]:
        """One coefficient across the models, under the label of `heading`."""
        decimals = self._decimals([estimate for estimate in estimates if estimate])
        values = [
            Cell(numbers.fixed(e.value, decimals), numbers.stars(e.p, self.stars)) if e else Cell()
            for e in estimates
        ]
        yield heading._replace(cells=values)
        for kind in self.beneath:
            below = [Cell(self._beneath(kind, estimate, decimals)) for estimate in estimates]
            yield Row("", below, "beneath", heading.fold)

    def legend(self, symbols: Iterable[str]) -> str:
        """`symbols` are those of the models' test statistics: t or z."""
        meanings = {
            "se": "Standard errors in parentheses.",
            "interval": f"{100 * self.level:g}% confidence intervals in brackets.",
        }
        if len(self.beneath) == 1:
            meanings["t"] = f"{' or '.join(dict.fromkeys(symbols))} statistics in parentheses."
            meanings["p"] = "p-values in parentheses."
        sentences = [meanings[kind] for kind in self.beneath if kind in meanings]
        if self.stars:
            sentences.append(f"{numbers.star_legend(self.stars)}.")
        return " ".join(sentences)
