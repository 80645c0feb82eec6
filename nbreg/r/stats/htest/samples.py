"""Tests on one or two samples. Each gives R's `htest` list, which prints as it does in R."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate import descriptive
from nbreg.r.stats.htest.reports import (
    Alternative,
    bounds,
    confidence,
    htest,
    require_level,
    symmetric_quantiles,
    symmetric_tail_area,
    tail_area,
)
from nbreg.r.stats.moments import present
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import require_one_length, variables_of
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.rows import paired as lined_up_pair
from nbreg.runtime.scalars import doubles
from nbreg.runtime.values import Value

_MOST_SHAPIRO_ROWS = 5000


def values_of(context: Context, given: Promise) -> Value:
    return as_atomic(context.session.library.as_r(given.value))


def sample_of(context: Context, given: Promise, fewest: int = 2) -> np.ndarray:
    values = doubles(given.forced())
    values = present(numbers(values_of(context, given)) if values is None else values)
    return enough(values, given.text, fewest)


def enough(values: np.ndarray, name: str, fewest: int) -> np.ndarray:
    if len(values) < fewest:
        raise NbregError(f"This test needs at least {fewest} values of `{name}`.")
    return values


def complete_pairs(x: Value, y: Value) -> np.ndarray:
    """The complete pairs, as two rows."""
    x, y = lined_up_pair(x, y)
    require_one_length({"x": x, "y": y})
    both = np.array([numbers(x).ravel(), numbers(y).ravel()])
    return np.asarray(both[:, ~np.isnan(both).any(axis=0)])


class _Contrast(NamedTuple):
    title: str
    subject: str
    estimates: dict[str, float]
    effect: float
    error: float
    df: float


def _moments(values: np.ndarray) -> tuple[float, float]:
    """The mean, and the sum of squares about it."""
    mean = float(descriptive.mean(values))
    deviations = values - mean
    return mean, float(deviations.dot(deviations))


def _one_mean(values: np.ndarray, title: str, estimate: str, subject: str) -> _Contrast:
    mean, squares = _moments(values)
    df = len(values) - 1
    error = math.sqrt(squares / df / len(values))
    return _Contrast(title, subject, {estimate: mean}, mean, error, df)


def _two_means(x: np.ndarray, y: np.ndarray, pooled: bool) -> _Contrast:
    m, n = len(x), len(y)
    mean_x, squares_x = _moments(x)
    mean_y, squares_y = _moments(y)
    if pooled:
        df: float = m + n - 2
        variance = (squares_x + squares_y) / df * (1 / m + 1 / n)
    else:  # with Satterthwaite's degrees of freedom
        first = squares_x / (m - 1) / m
        variance = first + squares_y / (n - 1) / n
        share = first / variance if variance else math.nan
        df = 1 / (share**2 / (m - 1) + (1 - share) ** 2 / (n - 1))
    return _Contrast(
        title=" Two Sample t-test" if pooled else "Welch Two Sample t-test",
        subject="difference in means",
        estimates={"mean of x": mean_x, "mean of y": mean_y},
        effect=mean_x - mean_y,
        error=math.sqrt(variance),
        df=df,
    )


@function("t.test")
def t_test(
    context: Context,
    x: Promise,
    y: Promise | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0.0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
) -> RList:
    if y is None or y.value is None:
        if paired:
            raise NbregError("A paired test needs `y` too.")
        y = None
        contrast = _one_mean(sample_of(context, x), "One Sample t-test", "mean of x", "mean")
    elif paired:
        first, second = complete_pairs(values_of(context, x), values_of(context, y))
        differences = enough(first - second, x.text, 2)
        contrast = _one_mean(differences, "Paired t-test", "mean difference", "mean difference")
    else:
        fewest = 1 if var_equal else 2
        first, second = sample_of(context, x, fewest), sample_of(context, y, fewest)
        contrast = _two_means(first, second, pooled=var_equal)
    title, subject, estimates, effect, error, df = contrast
    if not error > 1e-14 * max(map(abs, estimates.values())):
        raise NbregError("The values never vary, so there is no standard error to test with.")
    distribution = Distribution("t", df)
    t = (effect - mu) / error
    require_level(conf_level)

    def interval() -> Value:
        steps = symmetric_quantiles(distribution, conf_level, alternative)
        return confidence(np.array([effect + error * step for step in steps]), conf_level)

    return htest(
        title,
        x.text if y is None else f"{x.text} and {y.text}",
        statistic={"t": t},
        parameter={"df": df},
        p_value=symmetric_tail_area(distribution, t, alternative),
        conf_int=interval,
        estimate=estimates,
        null_value={subject: mu},
        stderr=error,
        alternative=alternative,
    )


@function("var.test")
def variance_test(
    context: Context,
    x: Promise,
    y: Promise,
    ratio: float = 1.0,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> RList:
    first, second = (sample_of(context, each) for each in (x, y))
    estimate = first.var(ddof=1) / second.var(ddof=1)
    distribution = Distribution("f", len(first) - 1, len(second) - 1)
    with np.errstate(divide="ignore"):
        interval = estimate / distribution.isf(bounds(conf_level, alternative))
    return htest(
        "F test to compare two variances",
        f"{x.text} and {y.text}",
        statistic={"F": estimate / ratio},
        parameter={"num df": len(first) - 1, "denom df": len(second) - 1},
        p_value=tail_area(distribution, estimate / ratio, alternative),
        conf_int=confidence(interval, conf_level),
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": ratio},
        alternative=alternative,
    )


def amended(test: RList, **entries: object) -> RList:
    given = dict(zip(test.names or [], test.items, strict=True))
    changes = {name.replace("_", "."): entry for name, entry in entries.items()}
    return named_list(given | changes, test.attributes)


@method("t.test", "formula")
@method("var.test", "formula")
@method("wilcox.test", "formula")
@method("ks.test", "formula")
def by_group(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    subset: Promise | None = None,
    **options: Promise,
) -> Any:
    found = variables_of(context, formula, data, subset).complete()
    if not found.right and len(found.left) == 1:
        ((name, response),) = found.left.items()
        return amended(context.default(context.name, response, **options), data_name=name)
    (name, response), (group_name, group) = found.pair("wage ~ female")
    groups = as_factor(group).without_unused()
    if len(groups.keys) != 2:
        raise NbregError(f"`{group_name}` must have two values, and it has {len(groups.keys):,}.")
    if "paired" in options:
        raise NbregError("A formula can't say which rows are pairs. Give the two vectors.")
    samples = [response.take(groups.codes == code) for code in (0, 1)]
    test = context.default(context.name, *samples, **options)
    test = amended(test, data_name=f"{name} by {group_name}")
    if context.name != "t.test":
        return test
    first, second = (f"group {level}" for level in groups.levels)
    between = f"difference in means between {first} and {second}"
    return amended(
        test,
        estimate=context.call(
            "setNames", test.get("estimate"), [f"mean in {first}", f"mean in {second}"]
        ),
        null_value=context.call("setNames", test.get("null.value"), between),
    )


@function("shapiro.test")
def shapiro_test(context: Context, x: Promise) -> RList:
    from scipy.stats import shapiro

    values = sample_of(context, x, 3)
    if len(values) > _MOST_SHAPIRO_ROWS or not np.ptp(values):
        raise NbregError(
            f"`shapiro.test` needs from 3 to {_MOST_SHAPIRO_ROWS:,} values that are not all the"
            " same. For more, use `jarque.bera.test`."
        )
    statistic, p_value = shapiro(values)
    return htest("Shapiro-Wilk normality test", x.text, statistic={"W": statistic}, p_value=p_value)


@function("jarque.bera.test")
def jarque_bera_test(context: Context, x: Promise) -> RList:
    from scipy.stats import jarque_bera

    statistic, p_value = jarque_bera(sample_of(context, x))
    return htest(
        "Jarque Bera Test",
        x.text,
        statistic={"X-squared": statistic},
        parameter={"df": 2},
        p_value=p_value,
    )


@function("jarque.test")
def jarque_test(context: Context, x: Promise) -> RList:
    """The same test, as the package moments reports it."""
    test = jarque_bera_test(context, x)
    statistic = {"JB": test.get("statistic").floats.item()}
    return htest(
        "Jarque-Bera Normality Test",
        x.text,
        statistic=statistic,
        p_value=test.get("p.value"),
        alternative="greater",
    )
