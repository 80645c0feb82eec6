"""Marginal means and contrasts as a frame, which shows as a table with notes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from nbreg.errors import listing
from nbreg.r.packages.emmeans.estimates import Estimates
from nbreg.r.stats.models import accessors
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.frames import RFrame
from nbreg.runtime.values import Value, Vector, text
from nbreg.runtime.vectors import as_words

_METHODS = {"tukey": "Tukey", "sidak": "Šidák", "scheffe": "Scheffé", "BY": "Benjamini-Yekutieli"}
_METHODS |= dict.fromkeys(["fdr", "BH"], "Benjamini-Hochberg")
_OF_INTERVALS = ("tukey", "sidak", "scheffe")  # for the others, intervals are Bonferroni's


def is_adjusted(found: Estimates) -> bool:
    return found.method != "none" and max(map(len, found.families)) > 1


def _notes(found: Estimates, values: np.ndarray) -> Iterator[str]:
    if found.held:
        yield f"At {listing(found.held)}."
    if found.averaged:
        yield f"Averaged with equal weights over the levels of {listing(found.averaged)}."
    if found.shown_scale:
        yield f"Intervals and tests are from the {found.shown_scale.name} scale."
    elif found.scale:
        yield f"These are on the {found.scale.name} scale, not that of the response."
    if np.isnan(values).any():
        yield "NA marks what the data can't estimate, as where a cell has no rows."
    method = _METHODS.get(found.method, found.method.capitalize())
    within = f", within each {listing(found.by)}" if found.by else ""
    if found.infer[0]:
        own = method if found.method in _OF_INTERVALS else "Bonferroni"
        joint = f", jointly by {own}'s method{within}" if is_adjusted(found) else ""
        yield f"Intervals are at {100 * found.level:g}%{joint}."
    if found.infer[1] and is_adjusted(found):
        yield f"P-values are adjusted by {method}'s method{within}."
    if found.fit.model.spec.vcov.kind != "iid":
        yield accessors.errors_note(found.fit)


def key_texts(key: Value) -> list[str]:
    return format_numbers(key.data, 4) if key.kind == "number" else as_words(key).tolist()


def _cells(heading: str, values: np.ndarray, decimals: list[int]) -> list[Cell]:
    if heading == "p.value":
        return [Cell(numbers.p_value(p), numbers.stars(p)) for p in values.tolist()]
    if heading in ("df", "null"):
        return list(map(Cell, format_numbers(values, 4)))
    places = [3] * len(values) if heading in ("t.ratio", "z.ratio") else decimals
    return [Cell(numbers.fixed(*each)) for each in zip(values.tolist(), places, strict=True)]


def _table(found: Estimates, keys: RFrame, columns: dict[str, np.ndarray]) -> Table:
    values, errors, *_ = columns.values()
    decimals = numbers.row_decimals(values.tolist(), errors.tolist(), digits=4, aligned=True)
    labels, *others = (key_texts(key) for _, key in keys.items())
    cells = [list(map(Cell, words)) for words in others]
    cells += [_cells(heading, column, decimals) for heading, column in columns.items()]
    rows = [Row(label, line) for label, *line in zip(labels, *cells, strict=True)]
    what = "Contrasts of" if found.term else "Marginal"
    title = f"{what} {'slopes' if found.are_slopes else 'means'} of"
    response = found.fit.model.spec.formula.response.text
    notes = list(_notes(found, values))
    return Table([*keys.names, *columns], rows, title=f"{title} {response}", notes=notes)


def _keys(found: Estimates) -> RFrame:
    """Transformed back, a difference is a ratio."""
    if not (found.term and found.shown_scale):
        return found.keys
    ratios = text(name.replace(" - ", " / ") for name in as_words(found.keys.column("contrast")))
    return found.keys.with_column("contrast", as_factor(ratios))


def as_frame_of(found: Estimates, *classes: str) -> RFrame:
    keys, columns = _keys(found), found.columns()
    frame = keys.beside(RFrame.of({name: Vector(each) for name, each in columns.items()}))
    table = _table(found, keys, columns)
    kept = {"class": (*classes, "data.frame"), "display": table, "estimates": found}
    return frame.with_attributes(**kept)
