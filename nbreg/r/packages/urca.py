"""urca: `ur.df`, the Dickey-Fuller regression with its tabled critical values."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.language.parser import parse
from nbreg.r.base.printing import Style, printed
from nbreg.r.packages.car.hypotheses import wald_statistic
from nbreg.runtime.context import Context
from nbreg.runtime.convert import from_python, matrix, named_list
from nbreg.runtime.environment import Environment
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList

# Fuller (1976), and Dickey and Fuller (1981): at 1%, 5% and 10%, for these lengths and beyond.
_LENGTHS = (25, 50, 100, 250, 500)
_CRITICAL = {
    "tau1": "-2.66 -1.95 -1.60 -2.62 -1.95 -1.61 -2.60 -1.95 -1.61" + " -2.58 -1.95 -1.62" * 3,
    "tau2": "-3.75 -3.00 -2.63 -3.58 -2.93 -2.60 -3.51 -2.89 -2.58"
    " -3.46 -2.88 -2.57 -3.44 -2.87 -2.57 -3.43 -2.86 -2.57",
    "tau3": "-4.38 -3.60 -3.24 -4.15 -3.50 -3.18 -4.04 -3.45 -3.15"
    " -3.99 -3.43 -3.13 -3.98 -3.42 -3.13 -3.96 -3.41 -3.12",
    "phi1": "7.88 5.18 4.12 7.06 4.86 3.94 6.70 4.71 3.86"
    " 6.52 4.63 3.81 6.47 4.61 3.79 6.43 4.59 3.78",
    "phi2": "8.21 5.68 4.67 7.02 5.13 4.31 6.50 4.88 4.16"
    " 6.22 4.75 4.07 6.15 4.71 4.05 6.09 4.68 4.03",
    "phi3": "10.61 7.24 5.91 9.31 6.73 5.61 8.73 6.49 5.47"
    " 8.43 6.34 5.39 8.34 6.30 5.36 8.27 6.25 5.34",
}
# For each type: its deterministic terms, its t test, and the coefficients of each F test.
_TYPES = {
    "none": ("- 1", "tau1", {}),
    "drift": ("+ 1", "tau2", {"phi1": ["(Intercept)", "z.lag.1"]}),
    "trend": (
        "+ 1 + tt",
        "tau3",
        {"phi2": ["(Intercept)", "z.lag.1", "tt"], "phi3": ["z.lag.1", "tt"]},
    ),
}


def _regression(context: Context, series: np.ndarray, terms: str, lags: int, skipped: int) -> Any:
    changes = np.diff(series)
    times = np.arange(skipped, len(changes))
    variables = {"z.diff": changes[times], "z.lag.1": series[times], "tt": times + 1}
    if lags:
        earlier = changes[times[:, None] - np.arange(1, lags + 1)]
        variables["z.diff.lag"] = earlier if lags > 1 else earlier[:, 0]
    node = parse(f"z.diff ~ z.lag.1 {terms}{' + z.diff.lag' if lags else ''}")
    env = Environment(context.env, {name: from_python(each) for name, each in variables.items()})
    return context.call("lm", RFormula(node, env), data=None)


@function("ur.df")
def dickey_fuller(
    context: Context,
    y: np.ndarray,
    type_: Literal["none", "drift", "trend"] = "none",
    lags: int = 1,
    selectlags: Literal["Fixed", "AIC", "BIC"] = "Fixed",
) -> RList:
    """`selectlags` chooses from 1 to `lags`, all on the same rows."""
    if y.size != len(y) or not np.isfinite(y).all() or not 0 <= 2 * lags < len(y) - 4:
        raise NbregError("`ur.df` takes one series with no missing value, over twice `lags` long.")
    terms, tau, joint = _TYPES[type_]
    orders = range(1, lags + 1) if selectlags != "Fixed" and lags else [lags]
    rivals = [_regression(context, y.ravel(), terms, order, lags) for order in orders]
    fit = min(rivals, key=lambda each: each.aic if selectlags == "AIC" else each.bic)
    statistics = {tau: fit.t["z.lag.1"]} | {
        name: wald_statistic(fit, np.isin(fit.model.design.names, tested)) / len(tested)
        for name, tested in joint.items()
    }
    row = int(np.searchsorted(_LENGTHS, len(y)))
    if type_ == "trend" and row == _LENGTHS.index(250):
        r_gives("6.49 and 5.47 for phi3, which Dickey and Fuller's table has for shorter series.")
    critical = np.array([_CRITICAL[name].split()[3 * row :][:3] for name in statistics], float)
    parts = {
        "model": type_,
        "lags": lags,
        "cval": matrix(critical, statistics, ["1pct", "5pct", "10pct"]),
        "res": context.call("resid", fit),
        "teststat": matrix(np.array([[*statistics.values()]]), ["statistic"], statistics),
        "testreg": context.call("summary", fit),
    }
    return named_list(parts, {"class": ("ur.df",)})


def _banner(title: str) -> str:
    line = f"# Augmented Dickey-Fuller Test Unit Root {title} #"
    return f"\n{'#' * len(line)}\n{line}\n{'#' * len(line)}\n\n"


def _statistics(x: RList) -> str:
    return " ".join(format_numbers(each)[0] for each in x.get("teststat").values.T.round(4))


@method("print", "ur.df")
def print_test(x: RList) -> str:
    return f"{_banner('/ Cointegration Test')}The value of the test statistic is: {_statistics(x)}"


@method("summary", "ur.df")
def summary(object_: RList) -> RList:
    return RList(object_.items, object_.names, {"class": ("sumurca",)})


@method("print", "sumurca")
def print_summary(x: RList) -> str:
    lines = [
        f"{_banner('Test')}Test regression {x.get('model').levels[0]}\n\n",
        f"{x.get('testreg')!r}\n\n",
        f"Value of test-statistic is: {_statistics(x)}\n",
        "Critical values for test statistics:",
    ]
    return "\n".join([*lines, *map(str, printed(x.get("cval"), Style()))])
