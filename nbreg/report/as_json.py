"""Tables and scenes as the browser receives them."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.report.scene import Axis, Mark, Scene
from nbreg.report.table import Row, Table

_MOST_FOLDED_ROWS = 1000
_FARTHEST = 1e3  # in lengths of the axis, so that single precision never overflows
_STYLE = ("kind", "name", "colour", "label", "width", "opacity", "dashed")
_PLUS = "m-1,0h2m-1,-1v2"
# SVG paths of radius 1, from a point's centre. One that doesn't close is only stroked.
_GLYPHS = {
    "square": "m-.9,-.9h1.8v1.8h-1.8z",
    "triangle": "m0,-1.2l1.1,1.9h-2.2z",
    "triangle_down": "m0,1.2l1.1,-1.9h-2.2z",
    "diamond": "m0,-1.2l1.2,1.2l-1.2,1.2l-1.2,-1.2z",
    "plus": _PLUS,
    "cross": "m-.8,-.8l1.6,1.6m-1.6,0l1.6,-1.6",
    "star": f"{_PLUS}m-.7,-1.7l1.4,1.4m-1.4,0l1.4,-1.4",
}
_ANCHORS = {"centre": (0, 0), "left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}


def _group(fold: str, rows: list[Row]) -> dict[str, Any]:
    sent = [[row.label, row.kind, row.cells, row.hint] for row in rows[:_MOST_FOLDED_ROWS]]
    return {"fold": fold, "rows": sent, "more": len(rows) - len(sent)}


def table(table: Table) -> dict[str, Any]:
    return {
        "header": list(table.header),
        "groups": [_group(fold, rows) for fold, rows in table.folds()],
        "facts": list(table.facts),
        "notes": list(table.notes),
        "centred": table.centred,
    }


def _axis(axis: Axis) -> dict[str, Any]:
    flags = {name: True for name in ("bare", "hidden", "given") if getattr(axis, name)}
    ends = {"low": axis.low, "high": axis.high}
    return {"label": axis.label, **ends, "ticks": list(axis.ticks), **flags}


def _floats(values: np.ndarray) -> bytes:
    return values.astype("<f4").tobytes()


def _uncommon_style(mark: Mark) -> dict[str, Any]:
    style = {
        "dashes": [float(length * mark.width) for length in mark.dashes],
        "glyph": _GLYPHS.get(mark.symbol),
        "outline": mark.outline,
        "anchor": _ANCHORS.get(mark.anchor),
    }
    return {name: value for name, value in style.items() if value}


def _mark(mark: Mark, scene: Scene) -> dict[str, Any]:
    """Positions travel as shares of their axis, which single precision holds well at any scale."""
    fields = {name: getattr(mark, name) for name in _STYLE} | {"texts": list(mark.texts)}
    fields |= _uncommon_style(mark)
    for name, axis in {"x": scene.x, "x2": scene.x, "y": scene.y, "y2": scene.y}.items():
        values = getattr(mark, name)
        if values is not None:
            fields[name] = _floats(axis.share(values).clip(-_FARTHEST, _FARTHEST))
    if mark.sizes is not None:
        fields["sizes"] = _floats(mark.sizes)
    if mark.rows is not None:
        fields["rows"] = mark.rows.astype("<i4").tobytes()
    if mark.shades is not None:
        fields |= {"shades": mark.shades.tobytes(), "across": mark.shades.shape[1]}
    return fields


def scene(scene: Scene | str) -> dict[str, Any] | str:
    """Text in place of a scene says why there is none."""
    if isinstance(scene, str):
        return scene
    return {
        "title": scene.title,
        "caption": scene.caption,
        "x": _axis(scene.x),
        "y": _axis(scene.y),
        "marks": [_mark(mark, scene) for mark in scene.marks],
        **{side: _axis(axis) for side in ("top", "right") if (axis := getattr(scene, side))},
        **({"shape": scene.shape} if scene.shape else {}),
    }
