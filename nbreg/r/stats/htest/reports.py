"""R's `htest`: the list that a classical test returns, and the report that it prints."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.stats.probability import Distribution
from nbreg.report.r_style import named_vector, p_values
from nbreg.runtime.convert import LazyList
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import method
from nbreg.runtime.matching import r_spelling
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Value, Vector, one_word, scalar
from nbreg.runtime.vectors import labels, names_of, stripped

Alternative: TypeAlias = Literal["two.sided", "less", "greater"]
_labels = lru_cache(maxsize=64)(labels)  # making them would be half the cost of a test in a loop
TITLES = {"method": None, "data.name": None}  # among the parts, it holds the place of these two
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


def tail_area(distribution: Distribution, statistic: float, alternative: Alternative) -> float:
    if alternative == "two.sided":
        below = float(distribution.cdf(statistic))
        return 2 * (below if below < 0.5 else float(distribution.sf(statistic)))
    return float(
        distribution.cdf(statistic) if alternative == "less" else distribution.sf(statistic)
    )


def symmetric_tail_area(
    distribution: Distribution, statistic: float, alternative: Alternative
) -> float:
    """Where the distribution is symmetric about 0, one tail settles both."""
    is_two_sided = alternative == "two.sided"
    return tail_area(distribution, -abs(statistic) if is_two_sided else statistic, alternative)


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise NbregError("`conf.level` must be between 0 and 1, such as 0.95.")


def bounds(level: float, alternative: Alternative) -> np.ndarray:
    """The cumulative probabilities at the two ends of a confidence interval."""
    require_level(level)
    ends = {
        "two.sided": [(1 - level) / 2, (1 + level) / 2],
        "less": [0, level],
        "greater": [1 - level, 1],
    }
    return np.array(ends[alternative], dtype=float)


def symmetric_quantiles(
    distribution: Distribution, level: float, alternative: Alternative
) -> tuple[float, float]:
    """At the `bounds`, of a distribution that is symmetric about 0."""
    low, high = bounds(level, alternative).tolist()
    step = float(distribution.ppf(1 - low if alternative == "greater" else high))
    return -step if low else -math.inf, step if high < 1 else math.inf


def _named(entries: Mapping[str, float]) -> Vector:
    return Vector(np.array(list(entries.values()), dtype=float), names=_labels(tuple(entries)))


def confidence(ends: np.ndarray, level: float) -> Vector:
    return Vector(ends, attributes={"conf.level": level})


class _Report(LazyList):
    def _made(self, entry: Any) -> Any:
        return _named(entry) if type(entry) is dict else super()._made(entry)


@lru_cache(maxsize=64)
def _in_r(*names: str) -> tuple[str, ...]:
    return tuple(map(r_spelling, names))


def null_part() -> None:
    """For a part that R lists, but leaves NULL."""


def htest(title: str, data_name: str, **parts: object) -> RList:
    """The parts come in R's order, as `LazyList` takes them. A dict is a named vector, and None is
    left out. The method and the data's name come last, unless `TITLES` places them.
    """
    parts |= {"method": title, "data.name": data_name}
    given = {name: part for name, part in parts.items() if part is not None}
    return _Report([*given.values()], [*_in_r(*given)], {"class": ("htest",)})


def _equations(value: Vector | None) -> list[str]:
    if value is None:
        return []
    pairs = zip(names_of(value) or [], format_numbers(value.floats, 5), strict=True)
    return [f"{name} = {number.strip()}" for name, number in pairs]


def _hypothesis(test: RList) -> list[str]:
    if test.get("alternative") is None:
        return []
    side = one_word(test.get("alternative"), "alternative")
    null = test.get("null.value")
    if null is None:
        return [f"alternative hypothesis: {side}"]
    if null.size > 1:
        values = named_vector(names_of(null) or [], format_numbers(null.floats))
        return [f"alternative hypothesis: {side}", "null values:", *values]
    claim = f"true {null.names[0]} is {_RELATIONS[side]} {format_numbers(null.floats)[0]}"
    return [f"alternative hypothesis: {claim}"]


@method("print", "htest")
def print_test(x: RList) -> str:
    (p_value,) = p_values(x.get("p.value").floats, 4)
    facts = [*_equations(x.get("statistic")), *_equations(x.get("parameter"))]
    facts.append(f"p-value {p_value}" if p_value.startswith("<") else f"p-value = {p_value}")
    lines = [
        f"\t{one_word(x.get('method'), 'method').strip()}",
        "",
        f"data:  {one_word(x.get('data.name'), 'data.name')}",
        ", ".join(facts),
        *_hypothesis(x),
    ]
    interval = x.get("conf.int")
    if interval is not None:
        ends = format_numbers(interval.floats)
        lines.append(f"{100 * interval.attributes['conf.level']:g} percent confidence interval:")
        lines.append("".join(f" {end:>{max(map(len, ends))}}" for end in ends))
    estimate = x.get("estimate")
    if estimate is not None:
        lines.append("sample estimates:")
        lines += named_vector(names_of(estimate) or [], format_numbers(estimate.floats))
    return "\n".join(lines)


@method("tidy", "htest")
def tidy_test(x: RList) -> RFrame:
    """One row, with broom's column names."""
    columns: dict[str, Value] = {}
    estimate = x.get("estimate")
    if estimate is not None and estimate.size > 1:
        if "t-test" in one_word(x.get("method"), "method"):
            columns["estimate"] = Vector(-np.diff(estimate.floats))
        for at, each in enumerate(estimate.floats, start=1):
            columns[f"estimate{at}"] = scalar(each)
    elif estimate is not None:
        columns["estimate"] = stripped(estimate)
    df = x.get("parameter")
    if df is not None and df.size > 1:
        for name, each in zip(names_of(df) or [], df.floats, strict=False):
            columns[name.replace("denom", "den").replace(" ", ".")] = scalar(each)
    for name in ("statistic", "p.value", "parameter"):
        if x.get(name) is not None and x.get(name).size == 1:
            columns[name] = stripped(x.get(name))
    if x.get("conf.int") is not None:
        columns["conf.low"] = Vector(x.get("conf.int").floats[:1])
        columns["conf.high"] = Vector(x.get("conf.int").floats[1:])
    words = {name: x.get(name) for name in ("method", "alternative") if x.get(name) is not None}
    return RFrame.of(columns | words)
