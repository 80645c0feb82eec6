"""From a brushed region of a plot to the rows that it leaves out, drawn as points or not."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nbreg.errors import NbregError
from nbreg.plots.clouds import RowScene
from nbreg.plots.fitted import placed_along
from nbreg.present.left_out import Subset, among, between
from nbreg.runtime.values import Vector
from nbreg.widgets.exploring.exploration import MainPlot, SidePlot

_FEW_ROWS = 50
_MOST_LISTED = 4000  # the list must stay within the longest text that can be parsed


def _conditions(
    plot: MainPlot | SidePlot, region: Sequence[float], rows: np.ndarray
) -> tuple[str, str] | None:
    """The region in terms of the data, if both axes show variables."""
    if not isinstance(plot, MainPlot) or plot.added_variable or plot.focus is None:
        return None
    model = plot.fits.model
    response = model.spec.formula.response
    y = model.sample.values[response]
    if not isinstance(y, Vector) or y.values.ndim > 1:
        return None
    left, right, bottom, top = region
    x = model.sample.value(plot.focus)
    if plot.look.log:
        left, right = plot.look.log.values(np.array([left, right]))
        across = between(plot.focus, left, right, finest=left + plot.look.log.shift)
    elif placed_along(model, plot.focus).strips is None:
        across = between(plot.focus, left, right, is_date=x.kind == "date")
    else:  # a row's place across its strip means nothing, so the strip's whole width goes
        across = among(plot.focus, x.take(np.isin(model.sample.positions, rows)))
    return across, between(response, bottom, top, is_date=y.kind == "date")


def brushed(subset: Subset, plot: MainPlot | SidePlot, shares: Sequence[float]) -> Subset:
    """`shares` are the left, right, bottom and top, along the axes."""
    scene = plot.scene
    if not isinstance(scene, RowScene):
        raise NbregError("This plot shows no single rows. Brush the other one.")
    region = [*map(scene.x.at, shares[:2]), *map(scene.y.at, shares[2:])]
    rows = scene.cloud.within(*region).rows
    if len(rows) == len(scene.cloud.rows):
        raise NbregError("That would leave out every row. Brush a smaller region.")
    is_too_long = len(rows) + len(subset.rows) > _MOST_LISTED
    is_many = len(rows) > _FEW_ROWS and (scene.cloud.dense or is_too_long)
    conditions = _conditions(plot, region, rows) if is_many else None
    if conditions:
        return subset.without_region(*conditions)
    if is_too_long:
        raise NbregError(
            f"That region holds {len(rows):,} rows, and at most {_MOST_LISTED:,} can be left out"
            " one by one. Brush the plot of the data, or type a condition under Subset."
        )
    return subset.without((rows + 1).tolist())
