"""Where the pickers stand for a formula, and where they start for a frame."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from nbreg.design.formula import Formula
from nbreg.design.frame import Frame
from nbreg.errors import NbregError
from nbreg.language.syntax import Name, Number
from nbreg.language.values import Vector
from nbreg.model.fitting import Model
from nbreg.present.reading import logged
from nbreg.widgets.editing import Editor

_COLUMNS_TRIED = 50


def variables(frame: Frame) -> list[list[str]]:
    """Each name that the pickers offer, with its label."""
    indexed = [name for name in frame.index.names if isinstance(name, str)]
    outside = [
        text
        for text, value in frame.outside.items()
        if text.isidentifier() and len(value) == len(frame)
    ]
    return [
        [name, str(frame.source.labels.get(name, ""))]
        for name in dict.fromkeys([*frame.keys, *indexed, *outside])
    ]


def _varying_numbers(frame: Frame) -> Iterator[tuple[str, bool]]:
    for name in islice(frame.keys, _COLUMNS_TRIED):
        try:
            value = frame.column(name)
        except NbregError:
            continue
        usable = (
            isinstance(value, Vector)
            and not name.startswith("Unnamed: ")
            and not np.isinf(value.values).any()
        )
        if (
            usable
            and isinstance(value, Vector)
            and len(value)
            and np.fmin.reduce(value.floats) < np.fmax.reduce(value.floats)
        ):
            yield name, bool((value.floats[:100] % 1 > 0).any())


def first_formula(frame: Frame) -> Formula:
    """`y` or the first measurement, on the first other number."""
    found = dict(_varying_numbers(frame))
    if not found:
        raise NbregError(
            "These data have no numeric column to explain. Check how the file was read (`sep`, `decimal`, `header`)."
        )
    response = max(found, key=lambda name: (name == "y", found[name]))
    return Formula(
        Name(response), next((Name(name) for name in found if name != response), Number(1))
    )


def picks(editor: Editor, model: Model) -> dict[str, Any]:
    """`model` is the last good one, which knows the levels."""
    formula, levels = editor.formula, {}
    for variable, part in model.design.parts.items():
        if part.levels and len(variable.names) == 1:
            levels[variable.names[0]] = list(part.levels)
    included = {}
    for name in editor.own:
        form, value = editor.form(name), editor.frame.find(Name(name))
        included[name] = {
            "form": form,
            "numeric": value is not None and value.kind in ("number", "date"),
            "levels": levels.get(name, []) if form in ("plain", "factor") else [],
            "partners": editor.partners(name) if editor.terms.terms[-1][1:] else [],
        }
    plain = logged(formula.response) or formula.response
    sides = {
        "effects": formula.effects,
        "endogenous": formula.endogenous,
        "instruments": formula.instruments,
    }
    return {
        "response": plain.name if isinstance(plain, Name) else plain.text,
        "logged": plain != formula.response,
        "included": list(included.items()),
        **{role: list(side.names) if side else [] for role, side in sides.items()},
    }
