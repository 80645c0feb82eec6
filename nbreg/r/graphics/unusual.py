"""car's plots that point at unusual rows: `qqPlot` and `influencePlot`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.estimate.distributions import NORMAL
from nbreg.model.fit import Fit
from nbreg.r.graphics.device import Extent, Panel, new_panel
from nbreg.r.graphics.look import Look
from nbreg.r.graphics.smooths import plotting_positions, quartile_line
from nbreg.r.stats.models import fits
from nbreg.r.stats.random.stream import Stream
from nbreg.report.scene import BLUE, Mark, horizontal
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, named
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Vector, one_flag
from nbreg.runtime.vectors import labels, names_of, require_length

_COSMETIC = ("col.lines", "grid", "line", "scale", "fill", "fill.col", "fill.alpha")


def _how_many(id: object) -> int:
    """The rows to name: two, none for FALSE, or as in `list(n = 3)`."""
    if not isinstance(id, RList):
        return 2 * one_flag(id, "id", default=True)
    if {*(id.names or ())} - {"n", "cex", "col", "location"}:
        raise NbregError("Of `id`, nbreg takes the number of rows, as in `id = list(n = 3)`.")
    return 2 if id.get("n") is None else max(0, int(id.get("n").floats.item()))


def _largest(sizes: np.ndarray, most: int) -> np.ndarray:
    return np.argsort(-sizes, kind="stable")[: min(most, np.isfinite(sizes).sum())]


def _name_rows(panel: Panel, x: np.ndarray, y: np.ndarray, names: Sequence[str]) -> None:
    if len(names):
        panel.add([Mark("text", "rows", x, y, texts=list(names), anchor="clear")])


@function("qqPlot", ignore=_COSMETIC, lacks=["groups", "data", "subset", "df"])
def quantile_plot(
    context: Context,
    x: Promise,
    distribution: str | None = None,
    *,
    envelope: object = True,
    id: object = None,
    simulate: bool = True,
    reps: int = 100,
    **options: Looks,
) -> Any:
    """Gives the positions of the rows furthest from the mean. The band is pointwise, at 95%."""
    fit = x.value if isinstance(x.value, Fit) else None
    if (fit and not fits.is_lm(fit)) or distribution not in (None, "t" if fit else "norm"):
        raise NbregError("nbreg's `qqPlot` takes numbers against the normal, or a fit of `lm`.")
    value = context.call("rstudent", fit) if fit else as_atomic(x.value)
    if not isinstance(value, Vector) or np.isfinite(value.floats).sum() < 2:
        raise NbregError(f"`{x.text}` must hold two numbers or more.", x.place)
    y = value.floats.ravel()
    order = np.argsort(y, kind="stable")[: np.count_nonzero(~np.isnan(y))]
    shares = plotting_positions(Vector(np.array([len(order)])))
    df = fit.df_resid - 1 if fit else np.inf
    expected = np.full(len(y), np.nan)
    expected[order] = at = context.call("qt", shares, df).floats
    look = Look.of(context, options)
    across = Extent("t Quantiles" if fit else "norm quantiles", at)
    panel = new_panel(context, look, across, Extent(f"rstudent({x.text})" if fit else x.text, y))
    intercept, slope = quartile_line(y)
    line = intercept + slope * at
    if not isinstance(envelope, Vector) or envelope.floats.any():
        # An order statistic's standard error is √(p(1 − p)/n) over the density.
        errors = np.sqrt(shares * (1 - shares) / len(at)) / context.call("dt", at, df).floats
        if fit and simulate:
            r_gives("a simulated band. This one is from the t distribution.")
        half = NORMAL.critical(0.95) * slope * errors
        panel.add(
            [Mark("band", "band", at, line - half, y2=line + half, colour=BLUE, opacity=0.15)]
        )
    panel.add([Mark("line", "line", at, line, colour=BLUE), *look.points(expected, y)])
    if fit and simulate:  # R simulates its band, and later draws must still be R's
        require_length(reps * len(at))
        context.state(Stream).normals(reps * len(at))
    rows = order[_largest(np.abs(y[order] - y[order].mean()), _how_many(id))]
    rows = np.sort(rows) if fit else rows
    numbers = [str(row + 1) for row in range(len(y))]
    names = names_of(value) or numbers
    _name_rows(panel, expected[rows], y[rows], [names[row] for row in rows])
    if not len(rows):
        return context.invisible(None)
    chosen = [names[row] for row in rows]
    if fit and not simulate and all(map(str.isdigit, chosen)):
        return np.array(chosen).astype(np.int64)
    return rows + 1 if chosen == [numbers[row] for row in rows] else named(rows + 1, chosen)


@function("influencePlot", ignore=_COSMETIC)
def influence_plot(context: Context, model: Fit, *, id: object = None, **options: Looks) -> Any:
    """A circle's area is Cook's distance. Gives the rows that are extreme in any of the three."""
    measures = {"StudRes": "rstudent", "Hat": "hatvalues", "CookD": "cooks.distance"}
    found = {heading: context.call(name, model) for heading, name in measures.items()}
    t, leverage, cook = (each.floats for each in found.values())
    if len(t) > model.nobs:
        r_gives("other rows' names under `na.exclude`. These are the rows' own.")
    look = Look.of(context, options)
    axes = Extent("Hat-Values", leverage), Extent("Studentized Residuals", t)
    panel = new_panel(context, look, *axes)
    panel.add(horizontal("guide", panel.scene.x, height) for height in (-2, 0, 2))
    sizes = 0.3 + 5 * np.sqrt(np.nan_to_num(cook / np.nanmax(cook)))
    panel.add([replace(Mark("rings", "rows", leverage, t), sizes=sizes)])
    rows = np.unique(
        [row for each in (abs(t), leverage, cook) for row in _largest(each, _how_many(id))]
    )
    if not len(rows):
        return context.invisible(None)
    names = np.array(names_of(found["Hat"]), dtype=object)[rows].tolist()
    _name_rows(panel, leverage[rows], t[rows], names)
    return RFrame.of({name: each.take(rows) for name, each in found.items()}, labels(names))
