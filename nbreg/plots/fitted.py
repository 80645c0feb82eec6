"""The data with the fitted line: the prediction along one variable, averaged over the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.variables import function_name
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.estimate.distributions import t_critical
from nbreg.inference.margins import is_discrete, plain_name
from nbreg.language.coercion import as_text
from nbreg.language.syntax import Node
from nbreg.language.values import Factor, Value, Vector
from nbreg.model.averages import Averages
from nbreg.model.fitting import Model
from nbreg.plots import positions
from nbreg.plots.clouds import MOST_POINTS, Cloud, colour_groups
from nbreg.report.scene import BLUE, INK, PALETTE, Axis, Mark, Scene

_GRID_POINTS = 60
_MOST_BOXES = 40
_HALF_STRIP = 0.36
_FACTORS = {"factor", "as.factor", "C", "ordered", "as.ordered"}


@dataclass(frozen=True)
class Look:
    """How a fit is drawn."""

    level: float = 0.95
    band: str = "confidence"
    loess: bool = False
    colour: Node | None = None
    sizes: bool = False
    weighted: bool = True  # residuals times √w
    labels: bool = False  # on the most extreme rows


def focus_choices(model: Model) -> list[Node]:
    """The variables along which a line can be drawn."""
    frame = model.sample.frame
    return [
        n
        for n in Averages(model).users
        if not (isinstance(v := frame.outside.get(n.text), Vector) and v.values.ndim == 2)
    ]


def checked_focus(model: Model, focus: Node | None) -> Node | None:
    choices = focus_choices(model)
    if focus is None or focus in choices:
        return focus or next(iter(choices), None)
    names = [node.text for node in choices]
    advice = (
        did_you_mean(focus.text, names)
        or f" Choose from {listing(f'`{name}`' for name in names) or 'none'}."
    )
    raise NbregError(f"`{focus.text}` is not a predictor of this model.{advice}")


def has_prediction_band(model: Model) -> bool:
    """Under weights the noise differs from row to row, and absorbed effects have no standard errors."""
    return model.sample.weights is None and not model.regression.absorber


def _is_categorical(averages: Averages, focus: Node) -> bool:
    wrapped = (
        any(function_name(part) in _FACTORS and part.names == focus.names for part in v.walk())
        for v in averages.users[focus]
    )
    return is_discrete(averages.observed(focus)) or any(wrapped)


def _grid(averages: Averages, focus: Node) -> Vector:
    """Where the focus is cut into levels, only values that occur are sure to have one."""
    value, parts = averages.observed(focus), averages.model.design.parts
    assert isinstance(value, Vector)
    x, kind = value.floats, value.kind
    if any(
        variable in parts and parts[variable].levels for variable in averages.users.get(focus, ())
    ):
        seen = np.unique(x[~np.isnan(x)])
        return Vector(
            seen[np.unique(np.linspace(0, len(seen) - 1, 4 * _GRID_POINTS).astype(int))], kind
        )
    return Vector(np.linspace(np.fmin.reduce(x), np.fmax.reduce(x), _GRID_POINTS), kind)


def curve(
    averages: Averages, focus: Node, grid: Value, look: Look
) -> tuple[np.ndarray, np.ndarray]:
    """The line's heights, and the half-width of its band."""
    model = averages.model
    with np.errstate(all="ignore"):
        lines = averages.along(focus, grid)
        if (
            model.regression.absorber
        ):  # the effects have no standard errors, so the line turns about the mean
            heights, errors = averages.estimates(lines - averages.mean)
            heights += model.fitted[averages.rows].mean()
        else:
            heights, errors = averages.estimates(lines)
        if look.band == "prediction":
            errors = np.sqrt(errors**2 + model.regression.variance)
    return heights, t_critical(look.level, model.covariance.df) * errors


@dataclass(frozen=True)
class _Pen:
    """Draws models along one focus. `levels` are its categories in their order on the axis, if it has any."""

    focus: Node
    levels: list[str] | None
    look: Look

    def _places(self, averages: Averages) -> tuple[Value, np.ndarray]:
        if self.levels is None:
            grid = _grid(averages, self.focus)
            return grid, grid.floats
        coded, examples = averages.levels(self.focus)
        place = {level: float(at) for at, level in enumerate(self.levels)}
        return examples, np.array([place.get(level, np.nan) for level in coded.levels])

    def marks(self, averages: Averages, style: Mark, banded: bool) -> Iterator[Mark]:
        """`style` lends its name, colour, label and dashes."""
        grid, x = self._places(averages)
        y, reach = curve(averages, self.focus, grid, self.look)
        known = np.isfinite(x + y)
        x, y, reach = x[known], y[known], reach[known]
        left, right = x - _HALF_STRIP, x + _HALF_STRIP
        if banded and self.look.band != "none" and np.isfinite(reach).all():
            band = Mark(
                "band", "band", x, y - reach, y2=y + reach, colour=style.colour, opacity=0.18
            )
            yield (
                band
                if self.levels is None
                else replace(band, kind="rects", x=left, x2=right, width=0)
            )
        yield (
            replace(style, x=x, y=y)
            if self.levels is None
            else replace(style, kind="segments", x=left, y=y, x2=right, y2=y)
        )

    def lines(self, model: Model, style: Mark, main: bool, groups: Factor | None) -> Iterator[Mark]:
        """With colours, a line through each group that the model tells apart."""
        averages = Averages(model)
        if groups is None:
            yield from self.marks(averages, style, main)
        elif self.look.colour not in averages.users or self.look.colour == self.focus:
            yield from self.marks(averages, replace(style, colour=INK, dashed=not main), main)
        else:
            own = as_text(model.sample.value(self.look.colour)).with_levels(groups.levels).codes
            for code in np.unique(own[own >= 0]):
                grouped = replace(style, colour=PALETTE[code], dashed=not main, label="")
                yield from self.marks(Averages(model, np.flatnonzero(own == code)), grouped, main)


def _boxes(coded: Factor, y: np.ndarray) -> Iterator[Mark]:
    """Quartiles and medians."""
    if len(coded.keys) <= _MOST_BOXES:
        low, median, high = np.array(
            [np.quantile(y[coded.codes == at], [0.25, 0.5, 0.75]) for at in range(len(coded.keys))]
        ).T
        left, right = np.arange(len(median)) - 0.28, np.arange(len(median)) + 0.28
        yield Mark("rects", "boxes", left, low, right, high, INK, width=1, opacity=0)
        yield Mark("segments", "medians", left, median, right, median, INK, width=1)


def _caption(averages: Averages, focus: Node, look: Look, categorical: bool) -> Iterator[str]:
    model = averages.model
    others = [plain_name(node) for node in averages.users if node not in (focus, look.colour)]
    others += [effect.text for effect in model.spec.formula.effect_list]
    if categorical:
        yield "Bars are predictions; boxes are the data's quartiles."
    if others:
        yield f"The prediction is averaged over {listing(others, most=4)}."
    if look.band != "none" and model.regression.df_resid:
        kind = "band for the slopes alone" if model.regression.absorber else f"{look.band} band"
        yield f"Shaded: {100 * look.level:g}% {kind}, with {model.spec.vcov.label} standard errors."


def _without_focus(model: Model) -> Scene:
    rows = model.sample.positions
    cloud = Cloud(rows + 1.0, model.y, rows)
    across, up = Axis.around("Row", cloud.x), Axis.around(model.spec.formula.response.text, cloud.y)
    mean = Mark(
        "line",
        "fit",
        np.array([across.low, across.high]),
        np.full(2, model.fitted.mean()),
        colour=BLUE,
    )
    caption = "With no predictor to draw against, the line is the mean fitted value."
    return Scene(
        "Data and fit",
        across,
        up,
        [*cloud.marks(across, up), mean],
        f"{caption} {cloud.caption}".strip(),
    )


def fit_scene(
    models: Sequence[tuple[str, Model]], focus: Node | None, look: Look, ghost: Model | None = None
) -> Scene:
    """The last model's rows and band, and every model's line. `ghost` is that model with no rows left out."""
    main = models[-1][1]
    if (focus := checked_focus(main, focus)) is None:
        return _without_focus(main)
    if look.band == "prediction" and not has_prediction_band(main):
        raise NbregError(
            "A prediction band needs an unweighted fit without absorbed effects. Choose another band."
        )
    whole, name = ghost or main, plain_name(focus)
    everyone, rows = Averages(whole, slice(None)), whole.sample.positions
    coded = everyone.levels(focus)[0] if _is_categorical(everyone, focus) else None
    placed = (
        positions.of_categories(name, coded, rows)
        if coded
        else positions.of_value(name, everyone.observed(focus), rows)
    )
    groups = colour_groups(whole, look.colour)
    cloud = Cloud(
        placed.values, whole.y, rows, groups, whole.sample.weights if look.sizes else None
    )
    pen, style = (
        _Pen(focus, coded.levels if coded else None, look),
        Mark("line", "fit", np.empty(0), np.empty(0), width=2.5),
    )
    marks = list(_boxes(coded, whole.y)) if coded else []
    if ghost:
        used = np.isin(rows, main.sample.positions)
        out, cloud = np.flatnonzero(~used)[:MOST_POINTS], cloud.only(used)
        marks += pen.marks(
            Averages(ghost),
            replace(style, name="ghost", dashed=True, label="all rows"),
            banded=False,
        )
        marks.append(
            Mark(
                "rings",
                "left-out",
                placed.values[out],
                whole.y[out],
                colour=INK,
                width=3.5,
                rows=rows[out],
            )
        )
    for at, (label, model) in enumerate(models):
        own = replace(
            style, colour=PALETTE[at % len(PALETTE)], label=label if models[1:] or ghost else ""
        )
        marks += pen.lines(model, own, model is main, groups)
    cloud = cloud.only(~np.isnan(cloud.x))
    if look.loess and not coded:
        marks.append(cloud.smooth("loess"))
    heights = [mark.y for mark in marks if mark.name == "fit"]
    if look.band == "prediction":
        heights += [
            edge
            for mark in marks
            if mark.name == "band" and mark.y2 is not None
            for edge in (mark.y, mark.y2)
        ]
    up = Axis.around(main.spec.formula.response.text, whole.y, *heights)
    colours = [f"Colour: {plain_name(look.colour)}."] if look.colour else []
    colours += [f"Dashed: {models[0][0]}."] * bool(look.colour and models[1:])
    caption = " ".join(
        [*_caption(everyone, focus, look, coded is not None), *colours, cloud.caption]
    ).strip()
    return Scene("Data and fit", placed.axis, up, [*cloud.marks(placed.axis, up), *marks], caption)
