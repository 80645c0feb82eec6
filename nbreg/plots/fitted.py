"""The data with the fitted line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbreg.errors import NbregError, listing
from nbreg.language.syntax import Node
from nbreg.model.averages import Averages
from nbreg.model.curves import band
from nbreg.model.fitting import Model
from nbreg.plots import positions
from nbreg.plots.bins import Bins
from nbreg.plots.clouds import Cloud, RowScene, row_scene
from nbreg.plots.colours import Colours, colours_of
from nbreg.plots.focus import checked_focus, grid_along, has_prediction_band, is_categorical
from nbreg.plots.log_axis import LogAxis
from nbreg.plots.look import Look
from nbreg.plots.positions import MOST_NAMES, Positions
from nbreg.present.labels import variable_label
from nbreg.report.scene import BLUE, GREEN, INK, PALETTE, PINK, Axis, Mark
from nbreg.runtime.coercion import numbers
from nbreg.runtime.values import Factor, Value

_TITLE = "Data and fit"
_HALF_STRIP = 0.36
_HALF_BOX = 0.28
_LINE = Mark("line", "fit", np.empty(0), np.empty(0), width=2.5)


def is_binary(y: np.ndarray) -> bool:
    """The first rows nearly always settle it."""
    return all(((part == 0) | (part == 1)).all() for part in (y[:50], y))


def placed_along(model: Model, focus: Node, log: LogAxis | None = None) -> Positions:
    """Each row of the sample on the axis of `focus`."""
    everyone = Averages(model, slice(None))
    label = variable_label(focus)
    value = everyone.observed(focus)
    if log is not None:
        if value.kind != "number" or is_categorical(everyone, focus):
            raise NbregError(f"`{label}` is no measurement here, so it can't have a log axis.")
        return log.positions(numbers(value))
    if not is_categorical(everyone, focus):
        return positions.of_value(label, value, model.sample.positions)
    strips = everyone.levels(focus)[0]
    if len(strips.keys) > MOST_NAMES and value.kind in ("text", "factor"):
        label += ", from the lowest mean to the highest"
        ranking = np.argsort(Bins(strips.codes).means(model.y), kind="stable")
        strips = strips.with_levels([strips.levels[code] for code in ranking])
    return positions.of_categories(label, strips, model.sample.positions)


@dataclass(frozen=True)
class _Pen:
    """Draws predictions along one focus: as lines, or as bars across its `strips`."""

    focus: Node
    strips: Factor | None
    look: Look

    def _grid(self, averages: Averages) -> tuple[Value, np.ndarray]:
        """Values of the focus, and their places on the axis."""
        if self.strips is None:
            log = self.look.log
            grid = grid_along(averages, self.focus, log)
            return grid, log.places(grid.floats) if log else grid.floats
        coded, examples = averages.levels(self.focus)
        place = {level: float(at) for at, level in enumerate(self.strips.levels)}
        return examples, np.array([place.get(level, np.nan) for level in coded.levels])

    def marks(self, averages: Averages, style: Mark, banded: bool) -> Iterator[Mark]:
        """`style` lends its name, colour, label and dashes."""
        grid, x = self._grid(averages)
        found = band(averages, self.focus, grid, self.look.level, self.look.band == "prediction")
        known = np.isfinite(x + found.fit)
        x = x[known]
        y, lower, upper = (heights[known] for heights in found)
        line = replace(style, x=x, y=y)
        shade = Mark("band", "band", x, lower, y2=upper, colour=style.colour, opacity=0.18)
        if self.strips is not None:
            left, right = x - _HALF_STRIP, x + _HALF_STRIP
            line = replace(line, kind="segments", x=left, x2=right, y2=y)
            shade = replace(shade, kind="rects", x=left, x2=right, width=0)
        if banded and self.look.band != "none" and np.isfinite(lower + upper).all():
            yield shade
        yield line

    def lines(
        self, model: Model, style: Mark, is_main: bool, colours: Colours | None
    ) -> Iterator[Mark]:
        """With colours, a line through each group that the model tells apart."""
        averages = Averages(model)
        if colours is None:
            yield from self.marks(averages, style, banded=is_main)
            return
        style = replace(style, dashed=not is_main)
        if self.look.colour not in averages.users or self.look.colour == self.focus:
            yield from self.marks(averages, replace(style, colour=INK), banded=is_main)
            return
        for code in np.unique(colours.codes[colours.codes >= 0]):
            group = Averages(model, np.flatnonzero(colours.codes == code))
            own = replace(style, colour=colours.palette[code], label="")
            yield from self.marks(group, own, banded=is_main)


def _boxes(strips: Factor, y: np.ndarray) -> list[Mark]:
    """Quartiles and medians."""
    codes = np.arange(len(strips.keys))
    quartiles = [np.quantile(y[strips.codes == code], [0.25, 0.5, 0.75]) for code in codes]
    low, median, high = np.transpose(quartiles)
    left, right = codes - _HALF_BOX, codes + _HALF_BOX
    return [
        Mark("rects", "boxes", left, low, x2=right, y2=high, colour=INK, width=1, opacity=0),
        Mark("segments", "medians", left, median, x2=right, y2=median, colour=INK, width=1),
    ]


def _binned_means(model: Model, placed: Positions) -> Mark:
    size = int(np.clip(np.sqrt(len(model.y)) / 2, 4, 20))
    bins = Bins.along(placed, size, model.sample.weights)
    label = "share in a bin" if is_binary(model.y) else "mean in a bin"
    centres = bins.centres(placed)
    return Mark("points", "bins", centres, bins.means(model.y), colour=INK, label=label, width=4)


def _summaries(model: Model, placed: Positions) -> list[Mark]:
    """What the eye can compare with the line, where the rows themselves are hard to."""
    if placed.strips is not None and len(placed.strips.keys) > MOST_NAMES:
        return []
    if not model.is_linear or is_binary(model.y):
        return [_binned_means(model, placed)]
    return [] if placed.strips is None else _boxes(placed.strips, model.y)


def _caption(
    models: Sequence[tuple[str, Model]], pen: _Pen, marks: Sequence[Mark]
) -> Iterator[str]:
    model = models[-1][1]
    look = pen.look
    drawn = {mark.name for mark in marks}
    if pen.strips is not None:
        yield "Bars are predictions."
        if len(pen.strips.keys) > MOST_NAMES:
            yield f"Only some of the {len(pen.strips.keys):,} levels are named."
    if "boxes" in drawn:
        yield "Boxes are the data's quartiles."
    others = [node for node in Averages(model).users if node not in (pen.focus, look.colour)]
    others += model.spec.formula.effect_list
    if others:
        yield f"The prediction is averaged over {listing(map(variable_label, others), most=4)}."
    if "band" in drawn:
        kind = "band for the slopes alone" if model.result.effect_sizes else f"{look.band} band"
        yield f"Shaded: {100 * look.level:g}% {kind}, with {model.spec.vcov.label} standard errors."
    if look.colour is not None:
        yield f"Colour: {variable_label(look.colour)}."
        if len(models) > 1:
            yield f"Dashed: {listing(label for label, _ in models[:-1])}."


def _without_focus(model: Model) -> RowScene:
    rows = model.sample.positions
    cloud = Cloud(rows + 1.0, model.y, rows)
    across = Axis.around("Row", cloud.x)
    up = Axis.around(variable_label(model.spec.formula.response), cloud.y)
    ends = np.array([across.low, across.high])
    mean = Mark("line", "fit", ends, np.full(2, model.fitted.mean()), colour=BLUE)
    caption = "With no predictor to draw against, the line is the mean fitted value."
    return row_scene(_TITLE, cloud, across, up, [mean], caption)


def _counted_rows(cloud: Cloud, model: Model) -> tuple[Cloud, list[Mark]]:
    """The part of the cloud that the estimates rest on, and rings for the rest."""
    sample = model.sample
    rings = []
    if len(cloud.rows) != len(sample):
        is_used = np.isin(cloud.rows, sample.positions)
        rings.append(cloud.only(~is_used).rings("left-out", "left out", INK))
        cloud = cloud.only(is_used)
    if sample.counted is not None:
        is_counted = np.isin(cloud.rows, sample.of_counted(sample.positions))
        rings.append(cloud.only(~is_counted).rings("weightless", "weight zero", PINK))
        cloud = cloud.only(is_counted)
    return cloud, rings


def _colours_for(model: Model, cloud: Cloud) -> Colours | None:
    """The cloud's colours on the rows of another model, with none for rows that it lacks."""
    if cloud.colours is None:
        return None
    codes = np.full(max(int(cloud.rows.max()) + 1, len(model.sample.frame)), -1)
    codes[cloud.rows] = cloud.colours.codes
    return replace(cloud.colours, codes=codes[model.sample.positions])


def fit_scene(
    models: Sequence[tuple[str, Model]], focus: Node | None, look: Look, ghost: Model | None = None
) -> RowScene:
    """The last model's rows and band, and every model's line.

    `ghost` is that model with no rows left out by pointing.
    """
    main = models[-1][1]
    focus = checked_focus(main, focus)
    if focus is None:
        return _without_focus(main)
    if look.band == "prediction" and not has_prediction_band(main):
        raise NbregError(
            "A prediction band needs an unweighted linear fit without fixed or random effects."
            " Choose another band."
        )
    whole = ghost or main
    placed = placed_along(whole, focus, look.log)
    colours = colours_of(whole, look.colour)
    weights = whole.sample.weights if look.sizes else None
    everyone = Cloud(placed.values, whole.y, whole.sample.positions, colours, weights)
    cloud, rings = _counted_rows(everyone, main)
    cloud = cloud.only(~np.isnan(cloud.x))
    pen = _Pen(focus, placed.strips, look)
    marks = list(rings)
    if ghost:
        style = replace(_LINE, name="ghost", dashed=True, label="all rows")
        marks += pen.marks(Averages(ghost), style, banded=False)
    palette = [each for each in PALETTE if each != GREEN or not look.loess]
    for at, (label, model) in enumerate(models):
        label = label if len(models) > 1 or ghost else ""
        style = replace(_LINE, colour=palette[at % len(palette)], label=label)
        if colours is not None and at < len(models) - 2:  # with no colour of its own
            style = replace(style, dashes=(1 + 6 * at, 1.5))
        own = _colours_for(model, everyone)
        marks += pen.lines(model, style, model is main, own)
    if look.loess and placed.strips is None:
        marks.append(cloud.smooth())
    marks += _summaries(whole, placed)
    heights = [edge for mark in marks for edge in (mark.y, mark.y2) if edge is not None]
    up = Axis.around(variable_label(main.spec.formula.response), whole.y, *heights)
    return row_scene(_TITLE, cloud, placed.axis, up, marks, " ".join(_caption(models, pen, marks)))
