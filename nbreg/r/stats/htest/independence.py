"""`summary` of a table: its size, and whether its factors are independent."""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

from nbreg.r.base.arrays import cells_of
from nbreg.r.stats.htest.counts import FEW_EXPECTED
from nbreg.r.stats.probability import Distribution
from nbreg.runtime.coercion import numbers
from nbreg.runtime.convert import named_list
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.library import method
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Value
from nbreg.runtime.vectors import NAN


def _pearson(counts: np.ndarray) -> dict[str, object]:
    """A cell's expected share is the product of its shares in the margins.

    R rounds it otherwise than in `chisq.test`, which shows where the statistic should be 0.
    """
    total = counts.sum()
    axes = set(range(counts.ndim))
    margins = [counts.sum(axis=tuple(axes - {axis})) for axis in range(counts.ndim)]
    with np.errstate(invalid="ignore", divide="ignore"):
        expected = total * reduce(np.multiply.outer, [margin / total for margin in margins])
        statistic = float(((counts - expected) ** 2 / expected).sum())
    df = float(counts.size - 1 - sum(size - 1 for size in counts.shape))
    return {
        "statistic": NAN if math.isnan(statistic) else statistic,
        "parameter": df,
        "approx.ok": bool((expected >= FEW_EXPECTED).all()),
        "p.value": Distribution("chi2", df).sf(statistic),
    }


@method("summary", "table")
def table_summary(object_: Value) -> RList:
    counts = numbers(object_).reshape(cells_of(object_).shape, order="F")
    size = {"n.vars": counts.ndim, "n.cases": counts.sum()}
    test = _pearson(counts) if counts.ndim > 1 else {}
    return named_list(size | test, {"class": ("summary.table",)})


@method("print", "summary.table")
def print_table_summary(x: RList) -> str:
    def spelled(name: str, digits: int = 7) -> str:
        return format_numbers(x.get(name).floats, digits)[0]

    lines = [
        f"Number of cases in table: {spelled('n.cases')}",
        f"Number of factors: {spelled('n.vars')}",
    ]
    if x.get("statistic") is not None:
        statistic = x.get("statistic").floats
        if statistic.item() > 0:  # to about four digits
            statistic = np.round(statistic, max(0, round(4 - math.log10(statistic.item()))))
        facts = f"df = {spelled('parameter')}, p-value = {spelled('p.value', 4)}"
        lines.append("Test for independence of all factors:")
        lines.append(f"\tChisq = {format_numbers(statistic)[0]}, {facts}")
        if not x.get("approx.ok").floats.item():
            lines.append("\tChi-squared approximation may be incorrect")
    return "\n".join(lines)
