"""Plots of a fit's residuals. Rows of weight zero have no place in them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.distributions import NORMAL, normal_quantiles
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.plots import positions
from nbreg.plots.bins import Bins
from nbreg.plots.clouds import Cloud, row_scene
from nbreg.plots.colours import colours_of
from nbreg.plots.look import Look
from nbreg.plots.positions import Positions
from nbreg.present.labels import variable_label
from nbreg.report.scene import BLUE, GREY, INK, Axis, Mark, Scene, horizontal

_QUARTILES = np.array([0.25, 0.75])
_MOST_BINS = 40


def counted_cloud(model: Model, x: np.ndarray, y: np.ndarray, look: Look) -> Cloud:
    """`x` and `y` are for the counted rows."""
    sample = model.sample
    colours = colours_of(model, look.colour)
    if colours is not None and sample.counted is not None:
        colours = colours.take(sample.counted)
    cloud = Cloud(x, y, sample.of_counted(sample.positions), colours)
    cloud = cloud.only(np.isfinite(x) & np.isfinite(y))
    if not len(cloud.x):
        cause = "The model fits every row exactly" if np.isfinite(x).any() else "No row has a value"
        raise NbregError(f"{cause}, so this plot has nothing to show. Choose another plot.")
    return cloud


def guides(
    model: Model, cloud: Cloud, look: Look, extremeness: np.ndarray | None = None
) -> list[Mark]:
    """The smoother and the labels of the extreme rows, as far as `look` asks for them."""
    marks = [cloud.smooth()] if look.loess else []
    if look.labels:
        extremeness = np.abs(cloud.y) if extremeness is None else extremeness
        marks.append(cloud.labels(extremeness, model.sample.frame.index))
    return marks


def standardised(model: Model, kind: str = "pearson") -> np.ndarray:
    """Residuals over their own standard deviations, σ√(1 − h); over σ where there is no h."""
    result = model.result
    remainder = 1 - result.leverage if model.supports("leverage") else np.ones(result.nobs)
    with np.errstate(all="ignore"):
        spread = np.sqrt(result.dispersion * np.where(remainder > 0, remainder, np.nan))
        return np.asarray(result.residuals(kind) / spread)


def _against(model: Model, x: Node | None, on_link_scale: bool = False) -> Positions:
    """The counted rows along `x`, or else along their fitted values."""
    sample = model.sample
    if x is not None:
        value = sample.value(x)
        value = value if sample.counted is None else value.take(sample.counted)
        return positions.of_value(variable_label(x), value, sample.of_counted(sample.positions))
    if on_link_scale and not model.is_linear:
        values = sample.of_counted(model.linear_predictor)
        return Positions(values, Axis.around("Linear predictor", values))
    values = sample.of_counted(model.fitted)
    return Positions(values, Axis.around("Fitted value", values))


def pearson_scene(model: Model, x: Node | None, look: Look) -> Scene:
    """Each row's residual, scaled so that the right model gives an even spread."""
    title, label, caption = "Residuals", "Residual", ""
    resid = model.result.resid
    if not model.is_linear:
        label = "Pearson residual"
        resid = model.result.residuals("pearson")
    elif look.weighted and model.sample.weights is not None:
        title, label = "Weighted residuals", "Weighted residual, √w·e"
        caption = "Under the right weights, √w·e has an even spread."
        resid = model.result.residuals("pearson")
    placed = _against(model, x, on_link_scale=True)
    cloud = counted_cloud(model, placed.values, resid, look)
    if placed.strips is not None:
        look = replace(look, loess=False)
    marks = [horizontal("zero", placed.axis, 0), *guides(model, cloud, look)]
    return row_scene(title, cloud, placed.axis, Axis.around(label, cloud.y, [0]), marks, caption)


def binned_scene(model: Model, x: Node | None, look: Look) -> Scene:
    """Mean residuals in bins, with the range that the model's own variance allows them."""
    result = model.result
    weights = result.problem.weights
    placed = _against(model, x)
    counted_cloud(model, placed.values, result.resid, look)  # refuses an empty plot
    bins = Bins.along(placed, min(_MOST_BINS, int(np.sqrt(result.nobs)) + 1), weights)
    # The working weight is w μ'² / V, so w² Var(y) = φ w V = φ (w μ')² / working weight.
    eta = model.sample.of_counted(model.linear_predictor)
    slope = result.link.slope(eta, model.sample.of_counted(model.fitted))
    scaled = slope if weights is None else slope * weights
    variances = result.dispersion * scaled**2 / result.working_weights
    half_width = (
        NORMAL.critical(look.level) * np.sqrt(bins.totals(variances)) / bins.totals(weights)
    )
    centres = bins.centres(placed)
    means = bins.means(result.resid)
    band = Mark("band", "band", centres, -half_width, y2=half_width, colour=GREY, opacity=0.25)
    if placed.strips is not None:
        band = replace(band, kind="rects", x=centres - 0.3, x2=centres + 0.3, width=0)
    points = Mark("points", "bins", centres, means, colour=BLUE, width=3.5)
    up = Axis.around("Mean residual", means, half_width, -half_width)
    caption = (
        f"Each point is the mean of y minus fitted in one bin. If the model is right, about"
        f" {100 * look.level:g}% lie in the shaded range."
    )
    marks = [band, horizontal("zero", placed.axis, 0), points]
    return Scene("Binned residuals", placed.axis, up, marks, caption)


def residual_scene(model: Model, x: Node | None, look: Look) -> Scene:
    """The residuals of a 0/1 response or a count fall on a few curves, so they are binned."""
    return pearson_scene(model, x, look) if model.is_linear else binned_scene(model, x, look)


def _plotting_positions(n: int) -> np.ndarray:
    """R's `ppoints`."""
    offset = 3 / 8 if n <= 10 else 1 / 2
    return np.asarray((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))


def qq_scene(model: Model, x: Node | None, look: Look) -> Scene:
    """As in R, a generalised linear model gets a half-normal plot of its deviance residuals."""
    values = standardised(model, "deviance")
    title, across_label, up_label = "Normal Q-Q", "Normal quantile", "Standardised residual"
    caption = "Normal errors follow the dashed line."
    lowest_share = 0.0
    if not model.is_linear:
        values = np.abs(values)
        title, across_label = "Half-normal Q-Q", "Half-normal quantile"
        up_label = "|Standardised deviance residual|"
        caption = "Look for rows far from the rest: these residuals need not follow the line."
        lowest_share = 0.5

    def quantiles(shares: np.ndarray) -> np.ndarray:
        return normal_quantiles(lowest_share + (1 - lowest_share) * shares)

    cloud = counted_cloud(model, values, values, look)
    expected = np.empty(len(cloud.y))
    expected[np.argsort(cloud.y)] = quantiles(_plotting_positions(len(cloud.y)))
    cloud = replace(cloud, x=expected)
    across = Axis.around(across_label, expected)
    # The line goes through the quartiles.
    left, right = quantiles(_QUARTILES)
    low, high = np.quantile(cloud.y, _QUARTILES)
    ends = np.array([across.low, across.high])
    heights = low + (ends - left) * (high - low) / (right - left)
    line = Mark("line", "normal", ends, heights, colour=INK, width=1, dashed=True)
    marks = [line, *guides(model, cloud, replace(look, loess=False))]
    return row_scene(title, cloud, across, Axis.around(up_label, cloud.y), marks, caption)


def scale_location_scene(model: Model, x: Node | None, look: Look) -> Scene:
    placed = _against(model, None, on_link_scale=True)
    cloud = counted_cloud(model, placed.values, np.sqrt(np.abs(standardised(model))), look)
    up = Axis.around("√|standardised residual|", cloud.y, [0])
    variance = "A constant variance" if model.is_linear else "The right variance function"
    caption = f"{variance} gives a level cloud."
    return row_scene("Scale-location", cloud, placed.axis, up, guides(model, cloud, look), caption)
