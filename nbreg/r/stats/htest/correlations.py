"""`cor.test`: whether two variables are correlated."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.stats.htest.reports import (
    TITLES,
    Alternative,
    bounds,
    confidence,
    htest,
    null_part,
    tail_area,
)
from nbreg.r.stats.htest.samples import amended, complete_pairs, enough, values_of
from nbreg.r.stats.moments import Method, correlation
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import variables_of
from nbreg.runtime.context import Context
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.values import Vector

_MOST_EXACT_KENDALL = 49
_MOST_EXACT_SPEARMAN = 1289


def _t_of_correlation(r: float, size: int) -> float:
    return r * math.sqrt((size - 2) / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def _pearson(pairs: np.ndarray, r: float, alternative: Alternative, level: float) -> dict[str, Any]:
    size = pairs.shape[1]
    t = _t_of_correlation(r, size)
    parts: dict[str, Any] = {
        "title": "Pearson's product-moment correlation",
        "statistic": {"t": t},
        "parameter": {"df": size - 2},
        "p_value": tail_area(Distribution("t", size - 2), t, alternative),
        "estimate": {"cor": r},
        "null_value": {"correlation": 0.0},
        "alternative": alternative,
        **TITLES,
    }
    if size > 3:  # Fisher's z = atanh(r) is nearly normal, with variance 1 / (n - 3)
        steps = Distribution("norm").ppf(bounds(level, alternative)) / math.sqrt(size - 3)
        z = math.atanh(r) if abs(r) < 1 else math.copysign(1e9, r)
        parts["conf_int"] = confidence(np.tanh(z + steps), level)
    return parts


def _spearman(pairs: np.ndarray, r: float, alternative: Alternative, exact: bool) -> dict[str, Any]:
    size = pairs.shape[1]
    if exact and size <= _MOST_EXACT_SPEARMAN:
        raise NbregError("nbreg has no exact p-value for Spearman's rho. Add `exact = FALSE`.")
    return {
        "title": "Spearman's rank correlation rho",
        "statistic": {"S": (size**3 - size) * (1 - r) / 6},
        "parameter": null_part,
        "p_value": tail_area(Distribution("t", size - 2), _t_of_correlation(r, size), alternative),
        "estimate": {"rho": r},
        "null_value": {"rho": 0.0},
        "alternative": alternative,
    }


def _kendall(pairs: np.ndarray, r: float, alternative: Alternative, exact: bool) -> dict[str, Any]:
    from scipy.stats import kendalltau

    size = pairs.shape[1]

    def p_value(side: str) -> float:
        options: dict[str, Any] = {
            "method": "exact" if exact else "asymptotic",
            "alternative": side,
        }
        return float(kendalltau(pairs[0], pairs[1], **options).pvalue)

    if exact:
        statistic = {"T": round((r + 1) * size * (size - 1) / 4)}
    else:
        statistic = {"z": math.copysign(Distribution("norm").isf(p_value("two-sided") / 2), r)}
    return {
        "title": "Kendall's rank correlation tau",
        "statistic": statistic,
        "parameter": null_part,
        "p_value": p_value(alternative.replace(".", "-")),
        "estimate": {"tau": r},
        "null_value": {"tau": 0.0},
        "alternative": alternative,
    }


@function("cor.test")
def correlation_test(
    context: Context,
    x: Promise,
    y: Promise,
    alternative: Alternative = "two.sided",
    method: Method = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
) -> RList:
    pairs = complete_pairs(values_of(context, x), values_of(context, y))
    size = len(enough(pairs[0], x.text, 3))
    r = correlation(context, Vector(pairs[0]), Vector(pairs[1]), method=method).item()
    if math.isnan(r):
        raise NbregError("A variable never varies, so there is no correlation to test.")
    untied = all(len(np.unique(values)) == size for values in pairs)
    if method == "pearson":
        parts = _pearson(pairs, r, alternative, conf_level)
    elif method == "spearman":
        parts = _spearman(pairs, r, alternative, untied and exact is not False)
    else:
        wanted = size <= _MOST_EXACT_KENDALL if exact is None else exact
        parts = _kendall(pairs, r, alternative, untied and wanted)
    return htest(data_name=f"{x.text} and {y.text}", **parts)


@method("cor.test", "formula")
def correlation_test_formula(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    subset: Promise | None = None,
    **options: Promise,
) -> RList:
    found = variables_of(context, formula, data, subset)
    if found.left or len(found.right) != 2:
        raise NbregError("Write the formula with no left side, as in `~ wage + educ`.")
    test = context.default("cor.test", *found.right.values(), **options)
    return amended(test, data_name=" and ".join(found.right))
