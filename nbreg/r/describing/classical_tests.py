"""Tests on one or two samples. Each gives R's `htest` list, which prints as it does in R."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.language.coercion import as_factor, numbers
from nbreg.r.context import Context
from nbreg.r.convert import as_atomic
from nbreg.r.describing.moments import Method, correlation, present
from nbreg.r.describing.reports import Alternative, bounds, confidence, htest, scipy_law, tail_area
from nbreg.r.describing.variables import paired as lined_up_pair
from nbreg.r.describing.variables import require_one_length, variables_of
from nbreg.r.environment import Promise
from nbreg.r.library import function, method
from nbreg.r.values import RFormula, RFrame, RList, Value, Vector

_MOST_SHAPIRO_ROWS = 5000
_MOST_EXACT_KENDALL = 49
_MOST_EXACT_SPEARMAN = 1289


def _values(context: Context, given: Promise) -> Value:
    return as_atomic(context.session.library.plain(given.value))


def _sample(context: Context, given: Promise, fewest: int = 2) -> np.ndarray:
    return _enough(present(numbers(_values(context, given))), given.text, fewest)


def _enough(values: np.ndarray, name: str, fewest: int) -> np.ndarray:
    if len(values) < fewest:
        raise NbregError(f"This test needs at least {fewest} values of `{name}`.")
    return values


def _pairs(x: Value, y: Value) -> np.ndarray:
    """The complete pairs, as two rows."""
    x, y = lined_up_pair(x, y)
    require_one_length({"x": x, "y": y})
    both = np.array([numbers(x).ravel(), numbers(y).ravel()])
    return np.asarray(both[:, ~np.isnan(both).any(axis=0)])


def _difference_error(x: np.ndarray, y: np.ndarray, pooled: bool) -> tuple[float, float]:
    """The standard error of the difference in means, and its degrees of freedom."""
    sizes = np.array([len(x), len(y)])
    squares = np.array([x.var(), y.var()]) * sizes
    if pooled:
        df = sizes.sum() - 2
        return math.sqrt(squares.sum() / df * (1 / sizes).sum()), float(df)
    variances = squares / (sizes - 1) / sizes
    welch_df = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return math.sqrt(variances.sum()), float(welch_df)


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
        first = _sample(context, x)
        title, subject, estimates = "One Sample t-test", "mean", {"mean of x": first.mean()}
        y = None
    elif paired:
        first = _enough(
            -np.diff(_pairs(_values(context, x), _values(context, y)), axis=0)[0], "x", 2
        )
        title, subject = "Paired t-test", "mean difference"
        estimates = {subject: first.mean()}
    else:
        first, second = (_sample(context, each, 1 if var_equal else 2) for each in (x, y))
        title = " Two Sample t-test" if var_equal else "Welch Two Sample t-test"
        subject = "difference in means"
        estimates = {"mean of x": first.mean(), "mean of y": second.mean()}
    if len(estimates) == 1:
        effect = first.mean()
        error, df = first.std(ddof=1) / math.sqrt(len(first)), len(first) - 1.0
    else:
        effect = first.mean() - second.mean()
        with np.errstate(invalid="ignore"):
            error, df = _difference_error(first, second, var_equal)
    if not error > 1e-14 * max(map(abs, estimates.values())):
        raise NbregError("The values never vary, so there is no standard error to test with.")
    law = scipy_law("t", df)
    t = (effect - mu) / error
    return htest(
        title,
        x.text if y is None else f"{x.text} and {y.text}",
        statistic={"t": t},
        parameter={"df": df},
        p_value=tail_area(law, t, alternative),
        conf_int=confidence(effect + error * law.ppf(bounds(conf_level, alternative)), conf_level),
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
    first, second = (_sample(context, each) for each in (x, y))
    estimate = first.var(ddof=1) / second.var(ddof=1)
    law = scipy_law("f", len(first) - 1, len(second) - 1)
    with np.errstate(divide="ignore"):
        interval = estimate / law.isf(bounds(conf_level, alternative))
    return htest(
        "F test to compare two variances",
        f"{x.text} and {y.text}",
        statistic={"F": estimate / ratio},
        parameter={"num df": len(first) - 1, "denom df": len(second) - 1},
        p_value=tail_area(law, estimate / ratio, alternative),
        conf_int=confidence(interval, conf_level),
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": ratio},
        alternative=alternative,
    )


def _amended(test: RList, **entries: object) -> RList:
    given = dict(zip(test.names or [], test.items, strict=True))
    changes = {name.replace("_", "."): entry for name, entry in entries.items()}
    return RList.of(given | changes, test.attributes)


@method("t.test", "formula")
@method("var.test", "formula")
def test_by_group(
    context: Context,
    formula: RFormula,
    data: RFrame | None = None,
    subset: Promise | None = None,
    **options: Promise,
) -> Any:
    found = variables_of(context, formula, data, subset).complete()
    if not found.right and len(found.left) == 1:
        ((name, response),) = found.left.items()
        return _amended(context.default(context.name, response, **options), data_name=name)
    (name, response), (group_name, group) = found.pair("wage ~ female")
    groups = as_factor(group).without_unused()
    if len(groups.keys) != 2:
        raise NbregError(f"`{group_name}` must have two values, and it has {len(groups.keys):,}.")
    if "paired" in options:
        raise NbregError("A formula can't say which rows are pairs. Give the two vectors.")
    samples = [response.take(groups.codes == code) for code in (0, 1)]
    test = context.default(context.name, *samples, **options)
    test = _amended(test, data_name=f"{name} by {group_name}")
    if context.name != "t.test":
        return test
    first, second = (f"group {level}" for level in groups.levels)
    between = f"difference in means between {first} and {second}"
    return _amended(
        test,
        estimate=context.call(
            "setNames", test.get("estimate"), [f"mean in {first}", f"mean in {second}"]
        ),
        null_value=context.call("setNames", test.get("null.value"), between),
    )


def _t_of_correlation(r: float, size: int) -> float:
    return r * math.sqrt((size - 2) / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def _pearson(pairs: np.ndarray, r: float, alternative: Alternative, level: float) -> dict[str, Any]:
    size = pairs.shape[1]
    t = _t_of_correlation(r, size)
    parts: dict[str, Any] = {
        "title": "Pearson's product-moment correlation",
        "statistic": {"t": t},
        "parameter": {"df": size - 2},
        "p_value": tail_area(scipy_law("t", size - 2), t, alternative),
        "estimate": {"cor": r},
        "null_value": {"correlation": 0.0},
    }
    if size > 3:  # Fisher's z = atanh(r) is nearly normal, with variance 1 / (n - 3)
        steps = scipy_law("norm").ppf(bounds(level, alternative)) / math.sqrt(size - 3)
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
        "p_value": tail_area(scipy_law("t", size - 2), _t_of_correlation(r, size), alternative),
        "estimate": {"rho": r},
        "null_value": {"rho": 0.0},
    }


def _kendall(pairs: np.ndarray, r: float, alternative: Alternative, exact: bool) -> dict[str, Any]:
    from scipy.stats import kendalltau

    size = pairs.shape[1]

    def p_value(side: str) -> float:
        how = "exact" if exact else "asymptotic"
        return float(kendalltau(*pairs, method=how, alternative=side).pvalue)

    if exact:
        statistic = {"T": round((r + 1) * size * (size - 1) / 4)}
    else:
        statistic = {"z": math.copysign(scipy_law("norm").isf(p_value("two-sided") / 2), r)}
    return {
        "title": "Kendall's rank correlation tau",
        "statistic": statistic,
        "p_value": p_value(alternative.replace(".", "-")),
        "estimate": {"tau": r},
        "null_value": {"tau": 0.0},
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
    pairs = _pairs(_values(context, x), _values(context, y))
    size = len(_enough(pairs[0], x.text, 3))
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
    return htest(data_name=f"{x.text} and {y.text}", **parts, alternative=alternative)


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
    return _amended(test, data_name=" and ".join(found.right))


@function("shapiro.test")
def shapiro_test(context: Context, x: Promise) -> RList:
    from scipy.stats import shapiro

    values = _sample(context, x, 3)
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

    statistic, p_value = jarque_bera(_sample(context, x))
    return htest(
        "Jarque Bera Test",
        x.text,
        statistic={"X-squared": statistic},
        parameter={"df": 2},
        p_value=p_value,
    )
