"""A generalised linear model's average effects, on the scale of its response."""

from __future__ import annotations

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.families import Binomial
from nbreg.inference.margins import Change, Changes, plain_name, tidy_effects
from nbreg.model.fitting import Model
from nbreg.present.labels import variable_label
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table

_MOST_LEVELS_SHOWN = 9
_MOST_COLUMNS = 200


def _label(change: Change) -> str:
    name = variable_label(change.node)
    return name if change.level is None else f"{name}: {change.level} against {change.baseline}"


def _rows(changes: list[Change], tidy: np.ndarray) -> list[Row]:
    decimals = numbers.row_decimals(tidy[0].tolist(), tidy[1].tolist(), digits=2, aligned=False)
    rows = []
    for change, line, places in zip(changes, tidy.T.tolist(), decimals, strict=True):
        effect, se, _, p, lower, upper = line
        cells = [
            Cell(numbers.fixed(effect, places), numbers.stars(p)),
            Cell(numbers.fixed(se, places)),
            Cell(numbers.p_value(p)),
            Cell(f"{numbers.fixed(lower, places)} to {numbers.fixed(upper, places)}"),
        ]
        levels = sum(each.node == change.node for each in changes)
        fold = f"{plain_name(change.node)}: {levels} levels" if levels > _MOST_LEVELS_SHOWN else ""
        rows.append(Row(_label(change), cells, fold=fold, hint=change.name))
    return rows


@np.errstate(all="ignore")
def effects_table(model: Model, level: float) -> Table | None:
    """None for a linear model, whose coefficients are on that scale already."""
    if model.is_linear or not model.design.terms:
        return None
    if model.design.width > _MOST_COLUMNS:
        return Table(notes=["There are too many average effects to list here. Use `margins`."])
    try:
        changes = Changes(model).of_all()
    except NbregError as error:
        return Table(notes=[f"No average effects. {error.message}"])
    tidy = tidy_effects(model, [change.effect for change in changes], level)
    unit = f"expected {variable_label(model.spec.formula.response)}"
    if isinstance(model.spec.family, Binomial):
        tidy[[0, 1, 4, 5]] *= 100
        unit = "probability, in percentage points,"
    return Table(
        header=["Average effects", "Effect", "SE", "p", f"{100 * level:g}% interval"],
        rows=_rows(changes, tidy),
        notes=[f"The change in the {unit} for one more unit or another level, averaged over rows."],
    )
