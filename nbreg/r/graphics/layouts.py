"""`par` and `layout`: where the next plots go."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.r.graphics.device import (
    Extent,
    Scale,
    Sheet,
    blank_scene,
    current_panel,
    lay_next_over,
    layout_of,
    limited,
    limits_of_plot,
    new_panel,
    set_layout,
)
from nbreg.r.graphics.look import Look, pass_over
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks, as_looks
from nbreg.runtime.values import one_word

_MOST_CELLS = 10_000
# R's defaults, for scripts that compute from them. They have no effect here.
_USUAL = {
    "mar": [5.1, 4.1, 4.1, 2.1], "mai": [1.02, 0.82, 0.82, 0.42], "oma": [0.0] * 4,
    "mgp": [3.0, 1.0, 0.0], "cex": 1.0, "lwd": 1.0, "las": 0, "pch": 1, "pty": "m", "xpd": False,
}  # fmt: skip


def _grid(sizes: np.ndarray, by_column: bool) -> Sheet:
    if sizes.shape != (2,) or not (sizes >= 1).all():
        raise NbregError("Give rows and columns, as in `c(2, 2)`.")
    return Sheet(int(sizes[0]), int(sizes[1]), by_column)


@function("par")
def par(context: Context, settings: object = None, /, **options: Promise) -> Any:
    """The layout and `new` are honoured. It returns the settings as they were, to restore later."""
    shape = np.array([layout_of(context).lines, layout_of(context).columns])
    before = named_list({"mfrow": shape, **_USUAL})
    if isinstance(settings, RList):
        named = dict(zip(settings.names or (), settings.items, strict=False))
        options = {str(each.name): each for each in promised(context.env, (), named)}
    elif settings is not None:
        name = one_word(settings, "par")
        if name == "usr":
            return limits_of_plot(context)
        if name not in (before.names or ()):
            context.note(f'nbreg keeps no setting "{name}", so `par` gives NULL.')
        return before.get(name)
    kinds = {"mfrow": np.ndarray, "mfcol": np.ndarray, "new": bool}
    look = Look.of(context, {name: options.get(name) for name in kinds}, **kinds)
    for name in filter(look.has, ("mfrow", "mfcol")):
        with as_looks(context, name):
            set_layout(context, _grid(look.get(name, np.ndarray), by_column=name == "mfcol"))
    if look.has("new"):
        lay_next_over(context, look.get("new", bool))
    for name in options.keys() & {"fig", "mfg", "usr"}:  # which move a plot or its additions
        pass_over(context, name)
    return context.invisible(before)


def _require_numbered(cells: np.ndarray) -> None:
    numbers = np.unique(cells[cells != 0])
    if cells.size > _MOST_CELLS or not np.array_equal(
        numbers, np.arange(1, max(1, len(numbers)) + 1)
    ):
        raise NbregError("Number the plots 1, 2, 3 and so on, with 0 for an empty cell.")


def _relative(sizes: np.ndarray | None, tracks: int) -> list[float]:
    """Those left out are 1."""
    filled = np.append([] if sizes is None else sizes, np.ones(tracks))[:tracks]
    if not (np.isfinite(filled) & (filled > 0)).all():
        raise NbregError("Widths and heights must be positive numbers.")
    return list(filled.tolist())


@function("layout", invisible=True)
def layout(
    context: Context,
    mat: np.ndarray,
    widths: Promise | None = None,
    heights: Promise | None = None,
    respect: Promise | None = None,
    **options: Looks,
) -> int:
    """Each cell of the matrix names the plot that covers it."""
    sizes = {"widths": widths, "heights": heights}
    look = Look.of(
        context, options | sizes | {"respect": respect}, **dict.fromkeys(sizes, np.ndarray)
    )
    cells = mat.reshape(len(mat), -1)
    lines, columns = cells.shape
    with as_looks(context, "layout"):
        _require_numbered(cells)
        wide = _relative(look.get("widths", np.ndarray), columns)
        high = _relative(look.get("heights", np.ndarray), lines)
        numbers = cells.ravel().astype(int).tolist()
        set_layout(context, Sheet(lines, columns, cells=numbers, widths=wide, heights=high))
    return layout_of(context).room


@function("dev.new", "x11", "windows", "quartz", ignore="*", invisible=True)
def new_device(context: Context) -> None:
    set_layout(context, Sheet())


@function("plot.new", "frame", invisible=True)
def empty_plot(context: Context) -> None:
    unit = Extent("", np.array([0.0, 1.0]))
    panel = new_panel(context, Look({}).with_defaults(context, axes=False), unit, unit)
    if not panel.scene.marks:  # or else it lies over another
        panel.scene = blank_scene()


@function("plot.window", invisible=True, lacks=["log"])
def plot_window(context: Context, xlim: np.ndarray, ylim: np.ndarray, **options: Looks) -> None:
    """What is added from now on has these limits."""
    panel = current_panel(context)
    panel.x = Scale(limited("", xlim), beneath=panel.scene.x)
    panel.y = Scale(limited("", ylim), beneath=panel.scene.y)
