"""The plot that later calls add to, and the sheet on which `par(mfrow)` lays plots out."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.descriptive import pretty
from nbreg.plots.log_axis import log_ticks
from nbreg.r.graphics.look import PANEL_HOOKS, Look, turned
from nbreg.report.page import Bundle, Picture
from nbreg.report.scene import Axis, Mark, Scene, described
from nbreg.runtime.context import Context
from nbreg.runtime.formatting import number_as_text
from nbreg.runtime.parameters import as_looks

MOST_PANELS = 64
_USUAL_SHAPE = 5.16 / 5.76  # of a plot on R's default device
Ticks = Sequence[tuple[float, str]]


def tick_name(value: float) -> str:
    """With no separator of thousands, which a year must not have."""
    return number_as_text(float(f"{value:.12g}"), 7) or ""


def logarithms(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.log10(np.where(values > 0, values, np.nan)))


def limited(label: str, limits: np.ndarray) -> Axis:
    """Limits given from high to low reverse the axis."""
    if limits.size != 2 or not np.isfinite(limits).all():
        raise NbregError("The limits of an axis must be two finite numbers, as in `c(0, 10)`.")
    axis = Axis.around(label, limits)
    return axis if limits[0] <= limits[1] else Axis(label, axis.high, axis.low)


def without_margins(axis: Axis) -> tuple[float, float]:
    """The limits as they were before `Axis.around` widened them by 4% on each side."""
    return axis.at(0.04 / 1.08), axis.at(1.04 / 1.08)


@dataclass(frozen=True)
class Scale:
    """From the data's units to a Scene's. `axis` is in powers of ten if `log`."""

    axis: Axis
    log: bool = False
    beneath: Axis | None = None  # of the plot that this one is laid over

    def measured(self, values: np.ndarray) -> np.ndarray:
        return logarithms(values) if self.log else values

    def placed(self, values: np.ndarray) -> np.ndarray:
        measured = self.measured(values)
        if self.beneath is None:
            return measured
        width = self.beneath.high - self.beneath.low
        return np.asarray(self.beneath.low + self.axis.share(measured) * width)

    def unmeasured(self, places: np.ndarray) -> np.ndarray:
        return 10**places if self.log else places

    @property
    def ends(self) -> np.ndarray:
        """In the data's units."""
        return self.unmeasured(np.array([self.axis.low, self.axis.high]))

    def ticks(self) -> Ticks:
        if self.log:
            return log_ticks(self.axis)
        low, high = sorted([self.axis.low, self.axis.high])
        return [(each, tick_name(each)) for each in pretty(low, high) if low <= each <= high]


@dataclass
class Panel:
    scene: Scene
    x: Scale
    y: Scale

    @classmethod
    def of(cls, scene: Scene) -> Panel:
        return cls(scene, Scale(scene.x), Scale(scene.y))

    def add(self, marks: Iterable[Mark]) -> None:
        """The marks are in the data's units."""
        placed = [
            replace(
                mark,
                x=self.x.placed(mark.x),
                y=self.y.placed(mark.y),
                x2=None if mark.x2 is None else self.x.placed(mark.x2),
                y2=None if mark.y2 is None else self.y.placed(mark.y2),
            )
            for mark in marks
        ]
        self.change(marks=[*self.scene.marks, *placed])

    def change(self, **fields: Any) -> None:
        self.scene = replace(self.scene, **fields)


@dataclass(repr=False)
class Sheet:
    """One picture. It is drawn when it is displayed, by which time all additions are in."""

    lines: int = 1
    columns: int = 1
    by_column: bool = False
    panels: list[Panel] = field(default_factory=list)
    cells: Sequence[int] = ()  # from `layout`: line by line, each cell's plot from 1, or 0 for none
    widths: Sequence[float] = ()  # relative, and equal if there are none
    heights: Sequence[float] = ()

    @classmethod
    def of(cls, scenes: Sequence[Scene], columns: int) -> Sheet:
        panels = list(map(Panel.of, scenes))
        return cls(math.ceil(len(panels) / columns), columns, panels=panels)

    @property
    def scenes(self) -> list[Scene]:
        return [panel.scene for panel in self.panels]

    @property
    def room(self) -> int:
        """For how many plots."""
        return max(self.cells, default=self.lines * self.columns)

    def arranged(self) -> tuple[list[Scene | None], int]:
        """The scenes line by line, and how many make a line. One may stand in several cells."""
        cells: list[Scene | None] = list(self.scenes)
        if self.cells:
            return list(map(dict(enumerate(cells, start=1)).get, self.cells)), self.columns
        if not self.by_column:
            return cells, min(self.columns, len(cells))
        columns = math.ceil(len(cells) / self.lines)
        cells += [None] * (self.lines * columns - len(cells))
        return [each for at in range(self.lines) for each in cells[at :: self.lines]], columns

    def picture(self) -> Picture:
        from nbreg.report.as_figure import picture

        return picture(*self.arranged(), self.widths, self.heights)

    def __repr__(self) -> str:
        return f"[Figure: {described(self.scenes)}]"

    def _repr_mimebundle_(self, **options: object) -> Bundle:
        return self.picture()._repr_mimebundle_()


@dataclass
class _LastPlot:
    """It outlasts its cell, so that the next cell can add to it."""

    sheet: Sheet | None = None
    is_lost: bool = False  # the last plot takes no additions, and nor must an earlier one


@dataclass
class Pages:
    """What has been drawn since `png` or `pdf` opened a file, and the latest picture."""

    sheets: list[Sheet] | None = None
    latest: Sheet | None = None


def show_sheet(context: Context, sheet: Sheet) -> None:
    """It takes no additions."""
    context.state(_LastPlot).is_lost = True
    pages = context.state(Pages)
    pages.latest = sheet
    if pages.sheets is not None:
        pages.sheets.append(sheet)
    context.show(sheet)


@dataclass
class _Device:
    """Each cell starts with a fresh one."""

    layout: Sheet = field(default_factory=Sheet)
    sheet: Sheet | None = None  # the one that still takes plots
    shown: Sheet | None = None
    overlay: bool = False


def _aim(context: Context, sheet: Sheet) -> None:
    last = context.state(_LastPlot)
    last.sheet = sheet
    last.is_lost = False


def _show(context: Context, sheet: Sheet) -> None:
    show_sheet(context, sheet)
    context.cell_state(_Device).shown = sheet
    _aim(context, sheet)


def _place(context: Context, panel: Panel) -> None:
    device = context.cell_state(_Device)
    sheet = device.sheet
    if sheet is None or len(sheet.panels) == sheet.room:
        sheet = device.sheet = replace(device.layout, panels=[])
        _show(context, sheet)
    sheet.panels.append(panel)
    context.cell_state(_Device).shown = sheet
    _aim(context, sheet)


def blank_scene(words: str = "") -> Scene:
    axis = replace(Axis.around("", [0, 1]), bare=True, hidden=True, given=True)
    middle = np.array([0.5])
    marks = [Mark("text", "note", middle, middle, texts=[words], anchor="centre")]
    return Scene("", axis, axis, marks if words else [])


def in_place_of(context: Context, what: str, advice: str) -> Scene:
    """A panel that says which plot is lacking. A note says so too."""
    context.note(f"nbreg has no {what}, so this plot is left out.{advice}")
    return blank_scene(textwrap.fill(f"nbreg has no {what}".replace("`", ""), 30))


def leave_out(context: Context, what: str, advice: str = "") -> None:
    """A note in place of a plot. It keeps its cell in a layout, and its additions go nowhere."""
    scene = in_place_of(context, what, advice)
    device = context.cell_state(_Device)
    if device.layout.room > 1 and not device.overlay:
        _place(context, Panel.of(scene))
    device.overlay = False
    context.state(_LastPlot).is_lost = True


def show_scenes(context: Context, scenes: Sequence[Scene], columns: int = 2) -> None:
    """In the layout that `par` has set, or else together in one picture."""
    device = context.cell_state(_Device)
    sheet = Sheet.of(scenes, columns)
    if device.layout.room == 1:
        _show(context, sheet)
        return
    for panel in sheet.panels:
        _place(context, panel)


def current_panel(context: Context) -> Panel:
    """A plot from an earlier cell is shown again, to take the addition."""
    last = context.state(_LastPlot)
    if last.is_lost:
        context.note(f"`{context.name}` has no effect, since the last plot takes no additions.")
        return Panel.of(blank_scene())
    sheet = last.sheet
    if sheet is None:
        raise NbregError(f"`{context.name}` adds to a plot, and there is none. Call `plot` first.")
    if sheet is not context.cell_state(_Device).shown:
        sheet = replace(sheet, panels=[replace(panel) for panel in sheet.panels])
        _show(context, sheet)
    return sheet.panels[-1]


@dataclass(frozen=True)
class Extent:
    """What one axis of a new plot must hold."""

    label: str
    values: np.ndarray
    ticks: Ticks = ()
    is_exact: bool = False  # with no margin around the values


def _scale(context: Context, look: Look, side: str, extent: Extent) -> Scale:
    log = side in look.get("log", str, "")
    label = look.label(f"{side}lab", extent.label)
    if log and (extent.values <= 0).any():
        context.note("Values of 0 or less are left out of a logarithmic axis.")
    measure = logarithms if log else np.asarray
    axis = None
    if look.has(f"{side}lim"):
        with as_looks(context, f"{side}lim"):
            limits = measure(look.get(f"{side}lim", np.ndarray).ravel())
            axis = replace(limited(label, limits), given=True)
    if axis is None:
        if not np.isfinite(measure(extent.values)).any():
            raise NbregError(f"There are no finite values of `{extent.label or side}` to plot.")
        axis = Axis.around(label, measure(extent.values))
    if extent.is_exact:
        axis = Axis(label, *without_margins(axis), given=True)
    if not look.get("axes", bool, True) or look.get(f"{side}axt", str) == "n":
        return Scale(replace(axis, bare=True), log)
    return Scale(replace(axis, ticks=log_ticks(axis) if log else extent.ticks), log)


def _stretched(scale: Scale, factor: float) -> Scale:
    low, high = (scale.axis.at(0.5 + side * max(1, factor) / 2) for side in (-1, 1))
    return replace(scale, axis=replace(scale.axis, low=low, high=high, given=True))


def _to_scale(look: Look, x: Scale, y: Scale) -> tuple[Scale, Scale, float | None]:
    """A unit of y is `asp` times as long as one of x. As in R, an axis widens to fill the plot."""
    asp = next(iter(look.get("asp", np.ndarray, np.empty(0)).flat), np.nan)
    if x.log or y.log or not 0 < asp < np.inf:
        return x, y, None
    excess = asp * shape_of(x.axis, y.axis) / _USUAL_SHAPE
    return _stretched(x, excess), _stretched(y, 1 / excess), _USUAL_SHAPE


def shape_of(x: Axis, y: Axis) -> float:
    """A plot's height over its width, if a unit is as long on both axes."""
    return abs((y.high - y.low) / (x.high - x.low))


def _laid_over(panel: Panel, x: Scale, y: Scale) -> Panel:
    """Where the second plot's limits differ, its axes go on the free sides."""
    scene = panel.scene
    panel.x = replace(x, beneath=scene.x)
    panel.y = replace(y, beneath=scene.y)
    panel.change(x=replace(scene.x, given=True), y=replace(scene.y, given=True))
    for side, own, first in (("top", x.axis, scene.x), ("right", y.axis, scene.y)):
        if (own.low, own.high) != (first.low, first.high) and not own.bare:
            panel.change(**{side: own})
    return panel


def new_panel(context: Context, look: Look, x: Extent, y: Extent, title: str = "") -> Panel:
    last = context.state(_LastPlot)
    overlay = context.cell_state(_Device).overlay and not last.is_lost
    last.is_lost = not overlay  # in case this one fails
    across, up, shape = _to_scale(
        look, _scale(context, look, "x", x), _scale(context, look, "y", y)
    )
    device = context.cell_state(_Device)
    device.overlay = False
    if overlay and device.shown is not None:
        return _laid_over(current_panel(context), across, up)
    scene = Scene(
        look.label("main", title), across.axis, up.axis, [], look.label("sub"), shape=shape
    )
    panel = Panel(scene, across, up)
    _place(context, panel)
    for name in PANEL_HOOKS:  # calls such as `grid()`, which wait for the plot
        with as_looks(context, name):
            look.has(name)
    return panel


def panel_for(context: Context, look: Look, x: Extent, y: Extent, title: str = "") -> Panel:
    """The last plot if `add` says so, or else a new one."""
    if look.get("add", bool):
        return current_panel(context)
    return new_panel(context, look, x, y, title)


def draw_upright_or_turned(
    context: Context, look: Look, axes: tuple[Extent, Extent], marks: list[Mark], horizontal: bool
) -> None:
    """`axes` and `marks` are those of the upright plot."""
    panel = panel_for(context, look, *(axes[::-1] if horizontal else axes))
    panel.add(map(turned, marks) if horizontal else marks)


def set_layout(context: Context, layout: Sheet) -> None:
    if layout.room > MOST_PANELS:
        raise NbregError(f"A picture holds up to {MOST_PANELS} plots.")
    device = context.cell_state(_Device)
    device.layout = layout
    device.sheet = None


def layout_of(context: Context) -> Sheet:
    return context.cell_state(_Device).layout


def lay_next_over(context: Context, overlay: bool) -> None:
    context.cell_state(_Device).overlay = overlay


def limits_of_plot(context: Context) -> np.ndarray:
    """Left, right, bottom and top. They are missing where the plot was left out."""
    panel = current_panel(context)
    limits = np.array([[each.axis.low, each.axis.high] for each in (panel.x, panel.y)]).ravel()
    return limits * np.nan if context.state(_LastPlot).is_lost else limits
