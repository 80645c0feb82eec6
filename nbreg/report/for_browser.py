"""A script's plots, made fit for the browser, which lays them out and colours them by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.report import as_json
from nbreg.report.scene import GREY, INK, Mark, Scene

_MOST_DRAWN = 4000  # points of one mark as shapes; more are painted as pixels
_PIXELS = 800  # along an axis, within which points are one
_REACH = 20  # of an endless line, in lengths of the axes
_EDGE = 0.02  # a point beyond the axis by less than this share still shows in part
_ONE_BY_ONE = ("points", "rings", "text", "segments", "arrows", "rects", "band")


def _only(mark: Mark, kept: np.ndarray) -> Mark:
    names = [name for name in ("x", "y", "x2", "y2", "sizes") if getattr(mark, name) is not None]
    arrays = {name: np.broadcast_to(getattr(mark, name), mark.x.shape)[kept] for name in names}
    texts = list(np.array(mark.texts, object)[kept]) if mark.kind == "text" else mark.texts
    return replace(mark, **arrays, texts=texts, rows=None)


def _in_sight(mark: Mark, scene: Scene) -> Mark:
    """A page must hold no point that it doesn't show."""
    if mark.kind not in _ONE_BY_ONE:
        return mark
    ends = [each for each in (mark.x, mark.y, mark.x2, mark.y2) if each is not None]
    kept = np.asarray(np.isfinite(np.broadcast_arrays(*ends)).all(axis=0))
    if mark.kind in ("points", "rings", "text"):
        for shares in (scene.x.share(mark.x), scene.y.share(mark.y)):
            kept &= np.abs(shares - 0.5) <= 0.5 + _EDGE
    return _only(mark, kept)


def _as_pixels(mark: Mark, scene: Scene) -> Mark:
    across, up = (
        np.rint(_PIXELS * each) for each in (scene.x.share(mark.x), scene.y.share(mark.y))
    )
    _, firsts = np.unique(across * 2 * _PIXELS + up, return_index=True)
    opacity = mark.opacity * (0.5 if mark.kind == "rings" else 1)
    colour = GREY if mark.colour == INK else mark.colour
    cloud = replace(_only(mark, firsts), kind="points", colour=colour, opacity=opacity)
    return replace(cloud, width=min(mark.width, 2), rows=np.empty(0, int))


def _extended(mark: Mark, scene: Scene) -> Mark:
    """So that it still crosses axes that are held wider than its own."""
    if mark.kind == "line" and len(mark.x) != 2:
        return mark
    x, x2, y, y2 = (
        (mark.x[:1], mark.x[1:], mark.y[:1], mark.y[1:])
        if mark.kind == "line"
        else (mark.x, np.asarray(mark.x2), mark.y, np.asarray(mark.y2))
    )
    shares = scene.x.share(x2) - scene.x.share(x), scene.y.share(y2) - scene.y.share(y)
    times = _REACH / np.hypot(*shares).clip(1e-3)
    across, up = times * (x2 - x), times * (y2 - y)
    if mark.kind == "line":
        return replace(mark, x=np.r_[x - across, x2 + across], y=np.r_[y - up, y2 + up])
    return replace(mark, x=x - across, y=y - up, x2=x2 + across, y2=y2 + up)


def _prepared(mark: Mark, scene: Scene) -> Mark:
    if len(mark.colour) == len("#RRGGBBAA"):
        opacity = mark.opacity * int(mark.colour[-2:], 16) / 255
        mark = replace(mark, colour=mark.colour[:-2], opacity=opacity)
    mark = _in_sight(mark, scene)
    is_cloud = mark.kind in ("points", "rings") and len(mark.x) > _MOST_DRAWN
    if is_cloud and mark.symbol == "circle" and not mark.texts:
        return _as_pixels(mark, scene)
    return _extended(mark, scene) if mark.endless else mark


def _scene(scene: Scene) -> Any:
    with np.errstate(invalid="ignore"):
        marks = [_prepared(mark, scene) for mark in scene.marks]
    if scene.legend.title:
        first = next((mark.label for mark in marks if mark.label), None)
        titled = f"{scene.legend.title}: {first}"
        marks = [replace(each, label=titled) if each.label == first else each for each in marks]
    title = " · ".join(filter(None, [scene.title, scene.subtitle]))
    return as_json.scene(replace(scene, title=title, marks=marks))


def sheet(cells: Sequence[Scene | None], columns: int, widths: Sequence[float]) -> dict[str, Any]:
    """Each plot with the lines of a CSS grid that bound it. One may stand in several cells."""
    plots = []
    for scene in dict.fromkeys(filter(None, cells)):
        places = [divmod(at, columns) for at, each in enumerate(cells) if each is scene]
        (top, left), (bottom, right) = places[0], places[-1]
        plots.append({"scene": _scene(scene), "area": [top + 1, left + 1, bottom + 2, right + 2]})
    return {"plots": plots, "widths": [float(each) for each in widths] or [1] * columns}
