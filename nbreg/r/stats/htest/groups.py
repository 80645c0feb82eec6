"""Tests that several groups are alike: of their means, their ranks or their variances."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import group_means
from nbreg.estimate.distributions import chi_squared_above, f_above
from nbreg.model.fit import Fit
from nbreg.r.base.grouping import Grouping
from nbreg.r.stats.htest.reports import htest
from nbreg.r.stats.htest.samples import values_of
from nbreg.r.stats.variables import Variables, require_one_length, variables_of
from nbreg.r.tables.results import analysis
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_frame, as_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import Builtin, RFormula, RList
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Factor, Vector
from nbreg.runtime.vectors import level_codes

LEVENE_ROWS = ["group", " "]


def _variables(
    context: Context, x: Promise, g: Promise | None, data: RFrame | None, subset: Promise | None
) -> tuple[Variables, str]:
    """From a formula, a list of samples, or values and their groups. With the name of the data."""
    if isinstance(x.value, RFormula):
        found = variables_of(context, x.value, data if g is None else as_frame(g.table), subset)
        return found, " by ".join([*found.left, *found.right])
    if subset is not None or data is not None:
        raise NbregError("`data` and `subset` go with a formula, as in `wage ~ region`.")
    if isinstance(x.value, RList | RFrame):
        samples = [numbers(as_atomic(each)).ravel() for each in as_list(x.value).items]
        codes = np.repeat(np.arange(len(samples)), list(map(len, samples)))
        values = np.concatenate([np.empty(0), *samples])
        return Variables({"x": Vector(values)}, {"g": Vector(codes)}), x.text
    if g is None:
        raise NbregError("Give the groups too, or a formula such as `wage ~ region`.")
    values_given, groups = paired(values_of(context, x), values_of(context, g))
    require_one_length({x.text: values_given, g.text: groups})
    return Variables({x.text: values_given}, {g.text: groups}), f"{x.text} and {g.text}"


def _grouped(found: Variables, crosses: bool = False) -> tuple[np.ndarray, Grouping]:
    if not crosses:
        found.pair("wage ~ region")
    if len(found.left) != 1 or not found.right:
        raise NbregError("This needs a response and its groups, as in `wage ~ region`.")
    complete = found.complete()
    (response,) = complete.left.values()
    groups = Grouping.of(list(complete.right.values()))
    values = numbers(level_codes(response) if response.kind == "ordered" else response)
    if groups.size < 2 or not np.ptp(values):
        raise NbregError("This test needs two groups or more, and values that vary.")
    return values, groups


def _between_and_within(values: np.ndarray, groups: Grouping) -> tuple[float, float]:
    """The sums of squares."""
    means = group_means(values, groups.codes)[groups.codes]
    return float(((means - values.mean()) ** 2).sum()), float(((values - means) ** 2).sum())


def _chi_squared(symbol: str, statistic: float, df: int) -> dict[str, object]:
    p_value = chi_squared_above(statistic, df)
    return {"statistic": {symbol: statistic}, "parameter": {"df": df}, "p.value": p_value}


@function("kruskal.test", spelt=["formula"])
def kruskal_wallis(
    context: Context,
    x: Promise,
    g: Promise | None = None,
    *,
    data: RFrame | None = None,
    subset: Promise | None = None,
) -> RList:
    """(n − 1) times the R² of the ranks on the groups, which allows for ties."""
    found, name = _variables(context, x, g, data, subset)
    values, groups = _grouped(found)
    between, within = _between_and_within(context.call("rank", values).floats, groups)
    statistic = (len(values) - 1) * between / (between + within)
    parts = _chi_squared("Kruskal-Wallis chi-squared", statistic, groups.size - 1)
    return htest("Kruskal-Wallis rank sum test", name, **parts)


@function("bartlett.test", spelt=["formula"])
def bartlett(
    context: Context,
    x: Promise,
    g: Promise | None = None,
    *,
    data: RFrame | None = None,
    subset: Promise | None = None,
) -> RList:
    found, name = _variables(context, x, g, data, subset)
    values, groups = _grouped(found)
    df = np.bincount(groups.codes) - 1
    if not df.all():
        raise NbregError("Each group needs two values or more, to have a variance.")
    deviations = values - group_means(values, groups.codes)[groups.codes]
    squares = np.bincount(groups.codes, deviations**2)
    log_ratio = df.sum() * np.log(squares.sum() / df.sum()) - df @ np.log(squares / df)
    correction = 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (groups.size - 1))
    parts = _chi_squared("Bartlett's K-squared", log_ratio / correction, groups.size - 1)
    return htest("Bartlett test of homogeneity of variances", name, **parts, **{"data.name": None})


@function("oneway.test", lacks=["na.action"])
def one_way(
    context: Context,
    formula: Promise,
    data: RFrame | None = None,
    subset: Promise | None = None,
    *,
    var_equal: bool = False,
) -> RList:
    """Welch's test weights each group's mean by n / s²."""
    found, _ = _variables(context, formula, None, data, subset)
    values, groups = _grouped(found)
    k, sizes = groups.size, groups.counts
    if sizes.min() < 2:
        raise NbregError("Each group needs two values or more, to have a variance.")
    between, within = _between_and_within(values, groups)
    df = float(len(values) - k)
    statistic = between / (k - 1) / (within / df)
    if not var_equal:
        means = group_means(values, groups.codes)
        variances = np.bincount(groups.codes, (values - means[groups.codes]) ** 2) / (sizes - 1)
        weights = sizes / variances
        unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (k**2 - 1)
        spread = weights @ (means - np.average(means, weights=weights)) ** 2
        statistic = spread / (k - 1) / (1 + 2 * (k - 2) * unevenness)
        df = 1 / (3 * unevenness)
    return htest(
        "One-way analysis of means" + " (not assuming equal variances)" * (not var_equal),
        " and ".join([*found.left, *found.right]),
        statistic={"F": statistic},
        parameter={"num df": k - 1, "denom df": df},
        p_value=f_above(statistic, k - 1, df),
    )


def _variables_of_fit(context: Context, fit: Fit) -> Variables:
    frame = context.call("model.frame", fit)
    response, *others = frame.items()
    return Variables(dict([response]), dict(others))


@function("leveneTest")
def levene(
    context: Context,
    y: Promise,
    group: Promise | None = None,
    center: Promise | None = None,
    *,
    data: RFrame | None = None,
) -> RFrame:
    """The analysis of variance of the distances from each group's centre."""
    if isinstance(y.value, Fit):
        found = _variables_of_fit(context, y.value)
    else:
        found, _ = _variables(context, y, group, data, None)
    for name, value in found.right.items() if isinstance(y.value, Fit | RFormula) else ():
        if not isinstance(value, Factor) and value.kind != "logical":
            raise NbregError(f"`{name}` is numeric. If it marks groups, write `factor({name})`.")
    values, groups = _grouped(found, crosses=True)
    middle = Callback(Builtin("median"), context.env) if center is None else Callback.of(center)
    centres = np.array([as_atomic(middle(values[rows])).data.item() for rows in groups.rows])
    between, within = _between_and_within(np.abs(values - centres[groups.codes]), groups)
    df = [groups.size - 1, len(values) - groups.size]
    statistic = np.divide(between * df[1], within * df[0])
    columns = {
        "Df": df,
        "F value": [statistic, np.nan],
        "Pr(>F)": [f_above(statistic, *df), np.nan],
    }
    kind = "median" if center is None else center.text
    title = f"Levene's Test for Homogeneity of Variance (center = {kind})"
    return analysis(columns, title, LEVENE_ROWS)
