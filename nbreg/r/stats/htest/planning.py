"""The power of tests of means and shares, and p-values adjusted for many tests."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.estimate.descriptive import group_means
from nbreg.estimate.distributions import Reference
from nbreg.estimate.roots import zero
from nbreg.r.base.printing import Style, grid, spelled
from nbreg.r.stats.probability import Distribution
from nbreg.r.stats.variables import Variables, require_one_length
from nbreg.report.r_style import p_values
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.convert import as_atomic, matrix, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function, method
from nbreg.runtime.matching import r_spelling
from nbreg.runtime.objects import RList
from nbreg.runtime.rows import paired
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import shaped_like

Sides = Literal["two.sided", "one.sided"]
Adjustment = Literal["holm", "hochberg", "bonferroni", "BH", "BY", "fdr", "none"]
_EACH_GROUP = "n is number in *each* group"
_SAMPLES = {
    "two.sample": ("Two-sample", _EACH_GROUP),
    "one.sample": ("One-sample", None),
    "paired": ("Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}


def _solved(
    power_at: Callable[..., Any],
    given: dict[str, Any],
    ranges: dict[str, tuple[float, float]],
    **words: str | None,
) -> RList:
    """The one quantity that is NULL follows from the others."""
    unknown = [name for name, value in given.items() if value is None]
    if len(unknown) != 1:
        names = listing(f"`{r_spelling(name)}`" for name in given)
        raise NbregError(f"Of {names}, exactly one must be left out or NULL.")
    (name,) = unknown
    known = {each: value for each, value in given.items() if each != "power"}
    if name == "power":
        found = power_at(**known)
    elif any(np.size(value) > 1 for value in given.values()):
        raise NbregError(f"To find `{r_spelling(name)}`, give one value of each other quantity.")
    else:
        found = zero(
            lambda at: (power_at(**known | {name: at}) - given["power"]).item(), *ranges[name]
        )
    parts = {r_spelling(each): value for each, value in (given | {name: found} | words).items()}
    return named_list(parts, {"class": ("power.htest",)})


@function("power.t.test")
def power_of_t(
    n: np.ndarray | None = None,
    delta: np.ndarray | None = None,
    sd: float | None = 1.0,
    sig_level: float | None = 0.05,
    power: float | None = None,
    type_: Literal["two.sample", "one.sample", "paired"] = "two.sample",
    alternative: Sides = "two.sided",
    strict: bool = False,
) -> RList:
    """Only `strict` counts a rejection on the wrong side."""
    groups = 2 if type_ == "two.sample" else 1
    sides = 2 if alternative == "two.sided" else 1

    def power_at(n: Any, delta: Any, sd: float, sig_level: float) -> Any:
        df = groups * (n - 1)
        critical = Distribution("t", df).isf(sig_level / sides)
        shift = np.sqrt(n / groups) * delta / sd
        wrong_side = Distribution("nct", df, -shift).sf(critical) if strict and sides == 2 else 0
        return Distribution("nct", df, shift).sf(critical) + wrong_side

    delta = np.abs(delta) if delta is not None and sides == 2 else delta
    given = {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power}
    unit = float(np.max(sd or (1 if delta is None else delta)))
    scales = (1e-7 * unit, 1e7 * unit)
    ranges = {"n": (2, 1e7), "delta": scales, "sd": scales, "sig_level": (1e-10, 1 - 1e-10)}
    title, note = _SAMPLES[type_]
    title += " t test power calculation"
    return _solved(power_at, given, ranges, alternative=alternative, note=note, method=title)


@function("power.prop.test")
def power_of_shares(
    n: np.ndarray | None = None,
    p1: float | None = None,
    p2: float | None = None,
    sig_level: float | None = 0.05,
    power: float | None = None,
    alternative: Sides = "two.sided",
) -> RList:
    normal = Distribution("norm")

    def power_at(n: Any, p1: float, p2: float, sig_level: float) -> Any:
        critical = -normal.ppf(sig_level / (2 if alternative == "two.sided" else 1))
        pooled = np.sqrt((p1 + p2) * (1 - (p1 + p2) / 2))
        spread = np.sqrt(p1 * (1 - p1) + p2 * (1 - p2))
        return normal.cdf((np.sqrt(n) * abs(p1 - p2) - critical * pooled) / spread)

    given = {"n": n, "p1": p1, "p2": p2, "sig_level": sig_level, "power": power}
    ranges = {
        "n": (1, 1e7),
        "p1": (0, p2 or 1),
        "p2": (p1 or 0, 1),
        "sig_level": (1e-10, 1 - 1e-10),
    }
    title = "Two-sample comparison of proportions power calculation"
    return _solved(power_at, given, ranges, alternative=alternative, note=_EACH_GROUP, method=title)


@method("print", "power.htest")
def print_power(x: RList) -> str:
    parts = zip(x.names or (), x.items, strict=True)
    texts = {name: ", ".join(spelled(each, Style())) for name, each in parts if each is not None}
    title, note = texts.pop("method"), texts.pop("note", None)
    lines = [f"     {title}", "", *(f"{name:>15} = {text}" for name, text in texts.items())]
    return "\n".join([*lines, "", f"NOTE: {note}"] if note else lines)


@function("p.adjust")
def adjusted(p: Vector, method: Adjustment = "holm") -> Vector:
    values = p.floats.flatten(order="F")
    order = np.argsort(values)[: (~np.isnan(values)).sum()]
    ranked, tests = values[order], len(order)
    ranks = np.arange(1, tests + 1)
    if method == "holm":
        ranked = np.maximum.accumulate(ranked * ranks[::-1])
    elif method == "bonferroni":
        ranked = ranked * tests
    elif method != "none":
        factors = ranks[::-1] if method == "hochberg" else tests / ranks
        factors = factors * (1 / ranks).sum() if method == "BY" else factors
        ranked = np.minimum.accumulate((ranked * factors)[::-1])[::-1]
    values[order] = np.minimum(ranked, 1)
    return shaped_like(Vector(values), p)


@function("pairwise.t.test")
def pairwise_t_tests(x: Promise, g: Promise, p_adjust_method: Adjustment = "holm") -> RList:
    """With the standard deviation pooled over all groups."""
    both = dict(zip("xg", paired(as_atomic(x.value), as_atomic(g.value)), strict=True))
    require_one_length(both)
    response, grouping = Variables({}, both).complete().right.values()
    groups, values = as_factor(grouping).without_unused(), numbers(response)
    sizes = np.bincount(groups.codes)
    means = group_means(values, groups.codes, len(sizes))
    df = len(values) - len(sizes)
    variance = ((values - means[groups.codes]) ** 2).sum() / df
    t = np.subtract.outer(means, means) / np.sqrt(variance * np.add.outer(1 / sizes, 1 / sizes))
    p = np.where(np.tri(len(sizes), k=-1), Reference(df).two_sided(t), np.nan)[1:, :-1]
    parts = {
        "method": "t tests with pooled SD",
        "data.name": f"{x.text} and {g.text}",
        "p.value": adjusted(matrix(p, groups.levels[1:], groups.levels[:-1]), p_adjust_method),
        "p.adjust.method": p_adjust_method,
    }
    return named_list(parts, {"class": ("pairwise.htest",)})


@method("print", "pairwise.htest")
def print_pairwise(x: RList) -> str:
    title, data, p, adjustment = x.items
    texts = np.where(np.isnan(p.values), "-", np.reshape(p_values(p.values.ravel(), 2), p.shape))
    columns = [[level, *column] for level, column in zip(p.columns, texts.T, strict=True)]
    lines = [f"\tPairwise comparisons using {title.levels[0]}", "", f"data:  {data.levels[0]}", ""]
    lines += grid(["", *p.names], columns, Style.width, left=True)
    return "\n".join([*lines, "", f"P value adjustment method: {adjustment.levels[0]}"])
