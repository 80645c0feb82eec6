"""The shape of one variable: `hist`, `density` and `ecdf`."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from nbreg.errors import NbregError, one_of, takes_words
from nbreg.estimate import descriptive
from nbreg.language.parser import parse
from nbreg.r.graphics.device import Extent, new_panel, panel_for
from nbreg.r.graphics.look import FILL, Look
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Factor, Value, one_number, one_word

MOST_BINS = 10_000
SORTED_VALUES = ".sorted"  # the variable behind an `ecdf`
_MOST_DENSITY_POINTS = 2**14
_RULES = ("sturges", "scott", "fd", "freedman-diaconis")
_BANDWIDTHS = {"nrd0": 0.9, "nrd": 1.06}


def _bins_by_rule(values: np.ndarray, rule: str) -> int:
    size = len(values)
    rule = one_of("breaks", rule.lower(), _RULES)
    if rule == "sturges":
        return math.ceil(math.log2(size) + 1)
    deviation = float(np.std(values, ddof=1)) if size > 1 else 0.0
    spread = 3.5 * deviation
    if rule != "scott":
        spread = 2 * descriptive.interquartile_range(values) or spread
    return max(1, math.ceil(np.ptp(values) / spread * size ** (1 / 3))) if spread else 1


def breaks_of(values: np.ndarray, given: Value | None) -> np.ndarray:
    """A number of bins is only a suggestion, since the breaks are round numbers."""
    if given is None or isinstance(given, Factor):
        bins = _bins_by_rule(values, "sturges" if given is None else one_word(given, "breaks"))
    elif given.size > 1:
        return np.sort(given.floats.ravel())
    else:
        bins = int(one_number(given, "breaks"))
    if not 1 <= bins <= MOST_BINS:
        raise NbregError(f"A histogram has from 1 to {MOST_BINS:,} bins. Give `breaks` a number.")
    return descriptive.pretty(values.min(), values.max(), bins, fewest=1)


def _finite(context: Context, x: Promise) -> np.ndarray:
    thing = context.session.library.as_r(x.value)
    if thing is None or (isinstance(thing, RFrame) and len(thing.names) > 1):
        raise NbregError(f"`{context.name}` takes one column, and `{x.text}` is not one.", x.place)
    values = numbers(as_atomic(thing)).ravel(order="F")
    if not np.isfinite(values).any():
        raise NbregError(f"`{x.text}` has no finite values.", x.place)
    return values


@function("hist", lacks=["fuzz", "weights"])
@takes_words(breaks=_RULES)
def histogram(
    context: Context,
    x: Promise,
    breaks: Value | None = None,
    freq: bool | None = None,
    *,
    probability: bool | None = None,
    prob: bool | None = None,
    nclass: Value | None = None,
    include_lowest: bool = True,
    right: bool = True,
    plot: bool = True,
    **options: Looks,
) -> RList:
    values = _finite(context, x)
    values = values[np.isfinite(values)]
    edges = breaks_of(values, nclass if breaks is None else breaks)
    widths = np.diff(edges)
    scale = np.median(widths) if len(edges) > 5 else widths[widths > 0].min(initial=np.inf)
    bins = descriptive.bin_numbers(values, edges, right, tolerance=1e-7 * scale)
    if not include_lowest:
        bins[values == edges[0 if right else -1]] = -1
    if (bins < 0).any():
        raise NbregError(
            f"`breaks` must span all the values, which run from {values.min():g} to"
            f" {values.max():g}. To show only a part, use `xlim`."
        )
    counts = np.bincount(bins, minlength=len(widths))
    parts = {
        "breaks": edges,
        "counts": counts,
        "density": counts / (len(values) * widths),
        "mids": edges[:-1] + widths / 2,
        "xname": x.text,
        "equidist": bool(np.ptp(widths) < 1e-7 * np.ptp(edges)),
    }
    result = named_list(parts, {"class": ("histogram",)})
    share = prob if probability is None else probability
    if not plot:
        return result
    context.call("plot", result, freq if share is None else not share, **options)
    return context.invisible(result)


@method("plot", "histogram", invisible=True)
def plot_histogram(
    context: Context,
    x: RList,
    freq: bool | None = None,
    **options: Looks,
) -> None:
    """Bins of unequal widths are drawn as densities, so that areas stay true."""
    counted = x.get("equidist").data.all() if freq is None else freq
    edges = x.get("breaks").floats
    heights = x.get("counts" if counted else "density").floats
    name = one_word(x.get("xname"), "xname")
    look = Look.of(context, options, add=bool, labels=Value)
    up = Extent("Frequency" if counted else "Density", np.append(heights, 0))
    panel = panel_for(context, look, Extent(name, edges), up, f"Histogram of {name}")
    panel.add(look.boxes(edges[:-1], 0.0, edges[1:], heights, fill=FILL))
    labels = look.get("labels", Value)
    if isinstance(labels, Factor) or (labels is not None and labels.floats.any()):
        words = labels if isinstance(labels, Factor) else np.round(heights, 3)
        context.call("text", x.get("mids"), heights, words, pos=3, cex=0.8)


def chosen_bandwidth(values: np.ndarray, bw: Value | None) -> float:
    if bw is not None and not isinstance(bw, Factor):
        width = one_number(bw, "bw")
    elif len(values) < 2:
        raise NbregError("A density needs at least two values.")
    else:
        rule = "nrd0" if bw is None else one_of("bw", one_word(bw, "bw").lower(), _BANDWIDTHS)
        width = descriptive.bandwidth(values, _BANDWIDTHS[rule])
    if not 0 < width < math.inf:
        raise NbregError("The bandwidth must be a positive number.")
    return width


@function("density")
@takes_words(bw=_BANDWIDTHS)
def density(
    context: Context,
    x: Promise,
    bw: Value | None = None,
    adjust: float = 1.0,
    kernel: Literal[
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine"
    ] = "gaussian",
    weights: np.ndarray | None = None,
    *,
    n: float = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3.0,
    na_rm: bool = False,
) -> RList:
    values = _finite(context, x)
    known = ~np.isnan(values)
    if not (na_rm or known.all()):
        raise NbregError(f"`{x.text}` has missing values. Add `na.rm = TRUE` to leave them out.")
    if weights is not None and not (len(weights) == len(values) and known.all()):
        raise NbregError("Give one weight for each value, and leave out missing values first.")
    if not 2 <= n <= _MOST_DENSITY_POINTS or adjust <= 0:
        raise NbregError(f"`n` must be from 2 to {_MOST_DENSITY_POINTS:,}, and `adjust` positive.")
    finite = np.isfinite(values)
    masses = np.full(len(values), 1 / known.sum()) if weights is None else weights
    values = values[finite]
    width = adjust * chosen_bandwidth(values, bw)
    first = values.min() - cut * width if from_ is None else from_
    grid = np.linspace(first, values.max() + cut * width if to is None else to, int(np.ceil(n)))
    heights = descriptive.kernel_density(values, masses[finite], width, grid, kernel)
    parts = {"x": grid, "y": heights, "bw": width, "n": int(known.sum()), "data.name": x.text}
    return named_list(parts, {"class": ("density",)})


def _density_facts(x: RList) -> tuple[str, str]:
    return str(x.get("n").data.item()), f"{x.get('bw').data.item():.4g}"


@method("print", "density", invisible=True)
def print_density(context: Context, x: RList) -> None:
    size, width = _density_facts(x)
    name = one_word(x.get("data.name"), "data.name")
    context.write(f"Data: {name} ({size} obs.);\tBandwidth 'bw' = {width}\n\n")
    context.show(context.call("summary", RFrame.of({"x": x.get("x"), "y": x.get("y")})))


@method("plot", "density", invisible=True)
def plot_density(context: Context, x: RList, **options: Looks) -> None:
    look = Look.of(context, options)
    across = Extent("N = {}   Bandwidth = {}".format(*_density_facts(x)), x.get("x").floats)
    up = Extent("Density", x.get("y").floats)
    title = f"Density of {one_word(x.get('data.name'), 'data.name')}"
    new_panel(context, look, across, up, title).add(look.traced(across.values, up.values, "l"))


@function("ecdf")
def empirical_distribution(context: Context, x: Promise) -> object:
    """A function of the script's own kind, which holds the sorted values."""
    values = _finite(context, x)
    scope = context.within({SORTED_VALUES: np.sort(values[~np.isnan(values)])})
    share = f"findInterval(v, {SORTED_VALUES}) / length({SORTED_VALUES})"
    return context.evaluate(parse(f"function(v) {share}"), scope)


def plot_steps(context: Context, values: np.ndarray, title: str, look: Look) -> None:
    """An empirical distribution function, from its sorted values."""
    margin = 0.08 * np.ptp(values) or 1.0
    x = np.concatenate([[values[0] - margin], values, [values[-1] + margin]])
    y = np.append(np.linspace(0, 1, len(values) + 1), 1)
    panel_for(context, look, Extent("x", x), Extent("Fn(x)", y), title).add(look.traced(x, y, "s"))
