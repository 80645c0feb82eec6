"""What a layer computes before it is drawn. Each function takes one group's rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, one_of
from nbreg.estimate import descriptive
from nbreg.estimate.distributions import Reference, normal_quantiles
from nbreg.estimate.smoothers import FEWEST_LOESS_POINTS, interpolated_loess
from nbreg.language.parser import parse
from nbreg.language.syntax import Argument, Call, String
from nbreg.model.fit import glm, lm
from nbreg.r.graphics.histograms import MOST_BINS, chosen_bandwidth
from nbreg.r.graphics.look import Look, label_text
from nbreg.r.graphics.smooths import plotting_positions, quartile_line
from nbreg.r.packages.ggplot2.scales import Scale
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.runtime.coercion import numbers
from nbreg.runtime.context import Callback, Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.objects import Builtin, RFormula
from nbreg.runtime.values import Value, Vector

_MOST_POINTS = 10_000
_GAM_ROWS = 1_000  # from which ggplot's default smoother is no longer loess


@dataclass(frozen=True)
class Setting:
    context: Context
    fixed: Look
    x_range: tuple[float, float]  # of all layers
    x: Scale
    y: Scale


def _weights(rows: pd.DataFrame) -> np.ndarray:
    return rows["weight"].to_numpy() if "weight" in rows else np.ones(len(rows))


def _bin_edges(setting: Setting) -> np.ndarray:
    """With a number of bins, the first and last are centred on the extremes."""
    fixed = setting.fixed
    if fixed.has("breaks"):
        return np.sort(fixed.get("breaks", np.ndarray))
    low, high = setting.x_range
    bins = fixed.get("bins", int, 30)
    width = fixed.get("binwidth", float, (high - low) / max(1, bins - 1) or 0.1)
    if width <= 0 or bins < 1 or (high - low) / width > MOST_BINS:
        raise NbregError(f"A histogram has from 1 to {MOST_BINS:,} bins. Change their width.")
    centre = fixed.get("center", float, 0.0 if fixed.has("binwidth") else low)
    boundary = fixed.get("boundary", float, centre - width / 2 if bins > 1 else low)
    if fixed.has("boundary") and not fixed.has("binwidth") and (boundary - low) % width == 0:
        width = (high - low) / bins or width
    origin = boundary + np.floor((low - boundary) / width) * width
    return np.asarray(origin + width * np.arange(max(2, (high - origin) / width + 1 - 1e-8)))


def _histogram(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    edges = _bin_edges(setting)
    widths = np.diff(edges)
    right = setting.fixed.get("closed", str, "right") == "right"
    bins = descriptive.bin_numbers(rows["x"].to_numpy(), edges, right, 1e-8 * np.median(widths))
    counts = np.bincount(bins[bins >= 0], _weights(rows)[bins >= 0], minlength=len(widths))
    columns = {"x": edges[:-1] + widths / 2, "width": widths, "y": counts, "count": counts}
    return pd.DataFrame(columns | {"density": counts / widths / counts.sum()})


def _count(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    places, codes = np.unique(rows["x"], return_inverse=True)
    counts = np.bincount(codes, _weights(rows))
    return pd.DataFrame({"x": places, "y": counts, "count": counts, "prop": counts / counts.sum()})


def _density(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    values = rows["x"].to_numpy()
    width = chosen_bandwidth(values, setting.fixed.get("bw", Value))
    width *= setting.fixed.get("adjust", float, 1.0)
    grid = np.linspace(*setting.x_range, 512)
    heights = descriptive.kernel_density(values, _weights(rows) / _weights(rows).sum(), width, grid)
    return pd.DataFrame({"x": grid, "y": heights, "density": heights, "count": heights * len(rows)})


def _box(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    """The five levels, and then the outliers."""
    summary = descriptive.box(rows["y"].to_numpy(), hinges=False)
    place = (rows["x"].min() + rows["x"].max()) / 2 if "x" in rows else 0.0
    return pd.DataFrame({"x": place, "y": np.append(summary.levels, summary.outliers)})


def _normal_quantiles(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    shares = plotting_positions(Vector(np.array([len(rows)])))
    return pd.DataFrame({"x": normal_quantiles(shares), "y": np.sort(rows["sample"])})


def _normal_line(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    ends = _normal_quantiles(rows, setting)["x"].to_numpy()[[0, -1]]
    intercept, slope = quartile_line(rows["sample"].to_numpy())
    return pd.DataFrame({"x": ends, "y": intercept + slope * ends})


def _function(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    fixed = setting.fixed
    if not fixed.has("fun"):
        raise NbregError("Give the function to draw, as in `fun = dnorm`.")
    low, high = (
        setting.x.measured(fixed.get("xlim", np.ndarray)) if fixed.has("xlim") else setting.x_range
    )
    grid = np.linspace(low, high, min(fixed.get("n", int, 101), _MOST_POINTS))
    extras = as_list(fixed.get("args", object))
    pairs = list(zip(extras.names or [""] * len(extras), extras.items, strict=True))
    unnamed = [item for name, item in pairs if not name]
    heights = fixed.get("fun", Callback)(
        setting.x.unmeasured(grid), *unnamed, **{name: item for name, item in pairs if name}
    )
    curve = pd.DataFrame({"x": grid, "y": numbers(as_atomic(heights))})
    shape = one_of("geom", fixed.get("geom", str, "line"), ["line", "function", "area"])
    return curve.assign(ymin=0.0, ymax=curve["y"]) if shape == "area" else curve


def family_of(fixed: Look) -> str:
    """As it is written in `method.args = list(family = binomial)`."""
    if "method.args" not in fixed.options:
        return "gaussian"
    match fixed.options["method.args"].node:
        case Call("list", (Argument("family", family),)):
            return family.value if isinstance(family, String) else family.text
    raise NbregError("nbreg takes only a family here: `method.args = list(family = binomial)`.")


def _formula(fixed: Look) -> str:
    given = fixed.get("formula", object)
    return (given.node if isinstance(given, RFormula) else parse(label_text(given) or "y ~ x")).text


def _model_band(rows: pd.DataFrame, setting: Setting, grid: np.ndarray) -> np.ndarray:
    """The heights, and the band's two edges."""
    formula = _formula(setting.fixed)
    weights = "weight" if "weight" in rows else None
    family = family_of(setting.fixed)
    given = setting.fixed.get("formula", object)
    scope = Scope(given.env if isinstance(given, RFormula) else setting.context.env)
    data = with_outside(scope, Frame.of(rows), [parse(formula)])
    if family == "gaussian":
        fit = lm(formula, data, weights=weights)
    else:
        fit = glm(formula, data, family, weights=weights)
    level = setting.fixed.get("level", float, 0.95)
    return np.asarray(fit.predict({"x": grid}, interval="confidence", level=level)).T


def _loess_band(rows: pd.DataFrame, setting: Setting, grid: np.ndarray) -> np.ndarray:
    rows = rows[_weights(rows) > 0]
    if rows["x"].nunique() <= FEWEST_LOESS_POINTS + 1:
        return np.full((3, len(grid)), np.nan)
    x, y = rows[["x", "y"]].to_numpy().T
    smooth = interpolated_loess(x, y, _weights(rows), grid, setting.fixed.get("span", float, 0.75))
    level = setting.fixed.get("level", float, 0.95)
    half_width = Reference(smooth.df).critical(level) * smooth.errors
    return np.asarray(smooth.heights + np.outer([0, -1, 1], half_width))


def _smooth(rows: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    fixed = setting.fixed
    given = fixed.get("method", object)
    method = given.name if isinstance(given, Builtin) else label_text(given) or "auto"
    one_of("method", method, ["lm", "glm", "loess", "auto"])
    if method != "glm" and "method.args" in fixed.options:
        raise NbregError('nbreg takes `method.args` only with `method = "glm"`.')
    if method in ("loess", "auto") and _formula(fixed) != "y ~ x":
        raise NbregError(
            'nbreg\'s loess takes no other `formula` than `y ~ x`. Add `method = "lm"`.'
        )
    if rows["x"].nunique() < 2:
        return pd.DataFrame(columns=["x", "y"], dtype=float)
    whole = fixed.get("fullrange", bool) and method in ("lm", "glm")
    low, high = setting.x_range if whole else (rows["x"].min(), rows["x"].max())
    grid = np.linspace(low, high, min(fixed.get("n", int, 80), _MOST_POINTS))
    if method in ("lm", "glm"):
        heights, lower, upper = _model_band(rows, setting, grid)
    else:
        if method == "auto" and len(rows) >= _GAM_ROWS:
            setting.context.note("R gives a spline for this many rows. This curve is loess.")
        heights, lower, upper = _loess_band(rows, setting, grid)
    band = {"ymin": lower, "ymax": upper} if fixed.get("se", bool, True) else {}
    return pd.DataFrame({"x": grid, "y": heights, **band})


STATISTICS: dict[str, Callable[[pd.DataFrame, Setting], pd.DataFrame]] = {
    "histogram": _histogram,
    "bar": _count,
    "density": _density,
    "boxplot": _box,
    "smooth": _smooth,
    "function": _function,
    "qq": _normal_quantiles,
    "qq_line": _normal_line,
}
