"""boot: the bootstrap of a script's own statistic, and cross-validation."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np

from nbreg.design.evaluation import treatment_of_rows
from nbreg.errors import NbregError, one_of, r_gives, takes_words
from nbreg.estimate.distributions import normal_quantiles
from nbreg.estimate.resampling import adjusted_shares, order_statistics
from nbreg.estimate.separation import Separation
from nbreg.language.syntax import Call
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.r.base.printing import Style, printed
from nbreg.r.stats.models.reports import matched_call
from nbreg.r.stats.random.functions import draw_positions
from nbreg.r.stats.random.stream import Stream
from nbreg.report.r_style import aligned
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, matrix, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import Value

# By R's word for each kind of interval: its part, its heading, and its name in a warning.
_INTERVALS = {
    "norm": ("normal", "     Normal        ", ""),
    "basic": ("basic", "     Basic         ", "basic"),
    "stud": ("student", "   Studentized     ", "studentized"),
    "perc": ("percent", "    Percentile     ", "percentile"),
    "bca": ("bca", "      BCa          ", "BCa"),
}
_FEW_BEYOND = 10  # draws beyond a limit
_LACKING = ("sim", "stype", "strata", "L", "m", "weights", "ran.gen", "mle", "simple", "cl")


@function("boot", ignore=["parallel", "ncpus"], lacks=_LACKING, spelt=["R"])
def boot(context: Context, data: object, statistic: Callback, R: int, *dots: Promise) -> RList:
    if not isinstance(data, RFrame | Value) or not len(data) or R < 1:
        raise NbregError("`boot` needs a frame, a matrix or a vector, and `R` of 1 or more.")
    if not all(each.name for each in dots):
        raise NbregError("Name each further argument of the statistic.")
    size = len(data)
    # R fills a matrix with a row for each draw, column by column.
    rows = draw_positions(context, size, size * R, replace=True).reshape(size, R).T

    def value(taken: np.ndarray) -> Any:
        return as_atomic(statistic(data, taken + 1, *dots))

    original = value(np.arange(size))
    draws = [value(taken).floats.ravel(order="F") for taken in context.progress(rows, R)]
    if {len(draw) for draw in draws} != {original.size}:
        raise NbregError("The statistic must give as many values for each sample as for the data.")
    parts = {"t0": original, "t": np.array(draws), "R": float(R), "data": data}
    return named_list(parts, {"class": ("boot",), "call": matched_call(context), "rows": rows})


@method("print", "boot")
def print_bootstrap(x: RList) -> str:
    original = x.get("t0").floats.ravel(order="F")
    draws = np.ma.masked_invalid(x.get("t").floats)
    lines = [original, draws.mean(axis=0) - original, draws.std(axis=0, ddof=1)]
    stubs = [f"t{at + 1}*" for at in range(len(original))]
    table = matrix(
        np.ma.column_stack(lines).filled(np.nan), stubs, ["original", " bias  ", " std. error"]
    )
    opening = f"\nORDINARY NONPARAMETRIC BOOTSTRAP\n\n\nCall:\n{x.attributes['call']}\n\n"
    return "\n".join([opening, "Bootstrap Statistics :", *map(str, printed(table, Style()))])


def statistic_at(result: RList, index: float) -> tuple[float, np.ndarray]:
    """Its value for the data, and its draws."""
    if "boot" not in class_of(result) or index not in range(1, result.get("t0").size + 1):
        raise NbregError("Give a result of `boot`, and as `index` the number of one statistic.")
    at = int(index) - 1
    return result.get("t0").floats.ravel(order="F")[at], result.get("t").floats[:, at]


def _limits(result: RList, index: list[float], kind: str, level: float) -> np.ndarray:
    """The ranks of the two limits, if they are order statistics, and then the limits."""
    estimate, draws = statistic_at(result, index[0])
    variance, variances = statistic_at(result, index[-1])
    known = np.isfinite(draws) & np.isfinite(variances)
    draws = draws[known]
    if len(draws) < 2 or not np.ptp(draws):
        raise NbregError("The statistic never varies, so it has no interval.")
    shares = np.array([1 - level, 1 + level]) / 2
    if kind == "norm":
        spread = draws.std(ddof=1)
        return np.asarray(2 * estimate - draws.mean() + spread * normal_quantiles(shares))
    if kind == "basic":
        ranks, ends = order_statistics(draws, shares[::-1])
        return np.append(ranks, 2 * estimate - ends)
    if kind == "stud":
        ranks, ends = order_statistics((draws - estimate) / np.sqrt(variances[known]), shares[::-1])
        return np.append(ranks, estimate - np.sqrt(variance) * ends)
    if kind == "bca":
        rows = result.attributes["rows"][known]
        if len(rows) < rows.shape[1] or not draws.min() < estimate <= draws.max():
            raise NbregError(
                "The BCa interval needs more draws than rows, on both sides of the estimate. Raise"
                ' `R`, or ask for `type = "perc"`.'
            )
        shares = adjusted_shares(draws, estimate, rows, shares)
    ranks, ends = order_statistics(draws, shares)
    return np.append(ranks, ends)


_TYPES = ("all", *_INTERVALS)


@function("boot.ci")
@takes_words(type=_TYPES)
def bootstrap_intervals(
    context: Context,
    boot_out: RList,
    conf: np.ndarray | None = None,
    type_: list[str] | None = None,
    index: np.ndarray | None = None,
) -> RList:
    """A second `index` is that of the statistic's variance, as by default in R."""
    statistic_at(boot_out, 1)
    levels = [0.95] if conf is None else conf.tolist()
    if not all(0 < level < 1 for level in levels):
        raise NbregError("`conf` must be between 0 and 1, such as 0.95.")
    chosen: list[float] = (
        [1.0, 2.0][: boot_out.get("t0").size] if index is None else index.tolist()[:2]
    )
    wanted = [one_of("type", each, _TYPES) for each in type_ or ["all"]]
    kinds = [kind for kind in _INTERVALS if kind in wanted or "all" in wanted]
    if len(chosen) < 2 and "stud" in kinds:
        context.note("A studentised interval needs the statistic's variance as a second `index`.")
        kinds.remove("stud")
    elif index is None and len(chosen) > 1 and "stud" in kinds:
        context.note(
            "As in R, the second statistic is taken for the variance of the first. If it is"
            " something else, add `index = 1`."
        )
    estimate, draws = statistic_at(boot_out, chosen[0])
    parts: dict[str, Any] = {"R": int(np.isfinite(draws).sum()), "t0": estimate}
    for kind in kinds:
        lines = np.array([[level, *_limits(boot_out, chosen, kind, level)] for level in levels])
        parts[_INTERVALS[kind][0]] = matrix(lines, columns=["conf", *[""] * (len(lines.T) - 1)])
    return named_list(parts, {"class": ("bootci",), "call": matched_call(context)})


@method("print", "bootci")
def print_intervals(x: RList) -> str:
    draws = x.get("R").values.item()
    found = {words: x.get(words[0]).values for words in _INTERVALS.values() if x.get(words[0])}
    lines = ["BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS", f"Based on {draws} bootstrap replicates"]
    lines += ["", "CALL : ", x.attributes["call"], "", "Intervals : "]
    ends = np.array([table[:, -2:] for table in found.values()])
    decimals = 4 - min(4, max(0, math.ceil(math.log10(np.nanmax(np.abs(ends), initial=1e-9)))))
    texts = np.reshape(
        aligned([f"{end:{decimals + 3}.{decimals}f}" for end in ends.flat]), ends.shape
    )
    first = len(found) - 2 if len(found) > 3 else len(found)
    for block in filter(None, (range(first), range(first, len(found)))):
        lines.append(" ".join(["Level", *(list(found)[at][1] for at in block)]))
        for row, level in enumerate(next(iter(found.values()))[:, 0]):
            pairs = (f" ({texts[at, row, 0]}, {texts[at, row, 1]} )  " for at in block)
            lines.append(f"{100 * level:g}%  {''.join(pairs)}")
        lines.append("")
    lines[-1] = "Calculations and Intervals on Original Scale"
    for (_, _, name), table in found.items():
        beyond = min(table[:, 1:3].min(), draws + 1 - table[:, 1:3].max()) if name else math.inf
        if beyond <= 1:
            lines.append(f"Warning : {name[0].upper()}{name[1:]} Intervals used Extreme Quantiles")
        if beyond <= _FEW_BEYOND:
            lines.append(f"Some {name} intervals may be unstable")
    return "\n".join(lines)


def _folds(context: Context, rows: int, folds: int) -> np.ndarray:
    """Each row's fold. R takes the nearest number of folds that are all of about one size."""
    if not 1 < folds <= rows:
        raise NbregError(f"`K` must be from 2 to the number of rows, {rows:,}.")
    even = np.unique(np.round(rows / np.arange(1, rows // 2 + 1)))[::-1].astype(int)
    nearest = int(even[np.abs(even - folds).argmin()])
    if nearest != folds:
        context.note(f"As in R, `K` has been set to {nearest}.")
    places = draw_positions(context, nearest * math.ceil(rows / nearest), rows, replace=False)
    return np.asarray(places % nearest)


def _keeps_columns(model: Model) -> bool:
    """Whether a fit to some rows spans the same columns, as `poly` does and a spline doesn't."""
    design = model.design
    alone = [term.parts[0].variable for term in design.terms if len(term.parts) == 1]
    crossed = {part.variable for term in design.terms if len(term.parts) > 1 for part in term.parts}
    free = [node for node in alone if design.intercept and node not in crossed]
    calls = (n for each in model.spec.expressions() for n in each.walk() if isinstance(n, Call))
    is_whole = len(model.y) == model.result.nobs and not design.offsets and not model.spec.subset
    return (
        is_whole
        and not model.result.absorber
        and all(
            treatment_of_rows(node) == "elementwise" or (node.function == "poly" and node in free)
            for node in calls
        )
    )


@function("cv.glm", spelt=["K"])
def cross_validate(
    context: Context, data: RFrame, glmfit: Fit, cost: Callback | None = None, K: int | None = None
) -> RList:
    """`delta` is the mean cost, and that less the bias from fitting fewer rows."""
    model = glmfit.model
    if model.spec.family is None or len(model.y) != len(data):
        raise NbregError("`cv.glm` takes a `glm` that was fitted to all the rows of `data`.")

    def loss(predicted: np.ndarray, rows: np.ndarray | slice) -> float:
        y, predicted = model.y[rows], predicted[rows]
        return float(cost(y, predicted).floats.item() if cost else ((y - predicted) ** 2).mean())

    seed = context.state(Stream).as_in_r()
    folds = _folds(context, len(data), len(data) if K is None else K)
    error, adjustment = 0.0, loss(model.fitted, slice(None))
    used = np.unique(folds)
    whole = context.call("update", glmfit, data=data).model
    keeps_columns = _keeps_columns(whole)
    if any(len(value) > 1 for value in whole.sample.frame.outside.values()):
        r_gives("a meaningless error, since it can't leave out rows of a variable outside `data`.")

    def predictions(kept: np.ndarray) -> np.ndarray:
        if keeps_columns:
            with suppress(Separation):  # which `update` explains
                part = whole.result.refit(np.flatnonzero(kept))
                if part.rank == whole.result.rank:
                    return np.asarray(part.link.mean(part.predict(whole.result.problem.x, [])))
        fit = context.call("update", glmfit, data=data.take(kept))
        return np.asarray(context.call("predict", fit, data, type="response").floats)

    for fold in context.progress(used, len(used)):
        held = folds == fold
        predicted = predictions(~held)
        error += held.mean() * loss(predicted, held)
        adjustment -= held.mean() * loss(predicted, slice(None))
    delta = np.array([error, error + adjustment])
    size = float(folds.max() + 1)
    return named_list({"call": context.node.text, "K": size, "delta": delta, "seed": seed})
