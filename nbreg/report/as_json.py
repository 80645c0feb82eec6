"""Tables and scenes as the browser receives them."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.report.scene import Axis, Mark, Scene
from nbreg.report.table import Table

_MOST_FOLDED_ROWS = 1000


def table(table: Table) -> dict[str, Any]:
    return {
        "header": list(table.header),
        "groups": [
            {
                "fold": fold,
                "rows": [
                    [row.label, row.kind, row.cells, row.hint] for row in rows[:_MOST_FOLDED_ROWS]
                ],
                "more": len(rows[_MOST_FOLDED_ROWS:]),
            }
            for fold, rows in table.folds()
        ],
        "facts": list(table.facts),
        "notes": list(table.notes),
        "centred": table.centred,
    }


def _axis(axis: Axis) -> dict[str, Any]:
    return {"label": axis.label, "low": axis.low, "high": axis.high, "ticks": list(axis.ticks)}


def _mark(mark: Mark, scene: Scene) -> dict[str, Any]:
    """Positions travel as shares of their axis, which single precision holds well at any scale."""
    placed = {
        "x": (mark.x, scene.x),
        "x2": (mark.x2, scene.x),
        "y": (mark.y, scene.y),
        "y2": (mark.y2, scene.y),
    }
    arrays = {
        name: np.clip(axis.share(values), -1e3, 1e3)
        for name, (values, axis) in placed.items()
        if values is not None
    }
    if mark.sizes is not None:
        arrays["sizes"] = mark.sizes
    plain = ("kind", "name", "colour", "label", "width", "opacity", "dashed")
    fields = {name: getattr(mark, name) for name in plain} | {"texts": list(mark.texts)}
    fields |= {name: values.astype("<f4").tobytes() for name, values in arrays.items()}
    if mark.rows is not None:
        fields["rows"] = mark.rows.astype("<i4").tobytes()
    if mark.shades is not None:
        fields |= {"shades": mark.shades.tobytes(), "across": mark.shades.shape[1]}
    return fields


def scene(scene: Scene | str) -> dict[str, Any] | str:
    """Text in place of a scene says why there is none."""
    if isinstance(scene, str):
        return scene
    marks = [_mark(mark, scene) for mark in scene.marks]
    return {
        "title": scene.title,
        "caption": scene.caption,
        "x": _axis(scene.x),
        "y": _axis(scene.y),
        "marks": marks,
    }
