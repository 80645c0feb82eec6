"""The explorer's table of coefficients. Rows are labelled in words, with R's names as hints."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.inference.margins import plain_name
from nbreg.model.averages import Averages
from nbreg.model.fitting import Model
from nbreg.present import display
from nbreg.present.labels import coefficient_labels
from nbreg.report.table import Cell, Row, Table
from nbreg.widgets.exploring.fits import Fits


def _side_by_side(beside: Model, model: Model, rows: list[Row], level: float) -> list[Row]:
    """The simpler estimator takes the place of t. Weights of zero can make the two Ns differ."""
    others = {
        row.label: row.cells[:2] for row in display.coefficient_rows(beside, level, brief=True)
    }
    joined = []
    for row in rows:
        estimate, se, _, p, interval = row.cells
        left = others.get(row.hint, [Cell(), Cell()])
        joined.append(row._replace(cells=[*left, estimate, se, p, interval]))
    sizes = [f"{beside.result.nobs:,}", "", f"{model.result.nobs:,}", "", "", ""]
    return [*joined, Row("N", [Cell(size) for size in sizes], "statistic")]


def coefficient_table(fits: Fits, level: float) -> Table:
    model = fits.model
    table = display.fit_table(model, level, brief=True)
    rows = []
    labels = coefficient_labels(model.design)
    for row, at in zip(table.rows, model.design.shown, strict=True):
        *leading, lower, upper = row.cells
        cells = [*leading, Cell(f"{lower.text} to {upper.text}")]
        rows.append(row._replace(label=labels[at], hint=row.label, cells=cells))
    interval = f"{100 * level:g}% interval"
    if fits.beside is None or not model.is_linear:  # a logit's are on another scale than OLS's
        header = ["", "Estimate", "SE", model.reference.symbol, "p", interval]
        return replace(table, header=header, rows=rows)
    simpler, name = fits.names
    return replace(
        table,
        header=["", simpler, "SE", name, "SE", "p", interval],
        rows=_side_by_side(fits.beside, model, rows, level),
        facts=[(label, value) for label, value in table.facts if label != "N"],
    )


def focuses(fits: Fits) -> list[str]:
    """For each coefficient, the variable that a click plots."""
    model = fits.model
    uses = Averages(model).uses
    choices = set(fits.focus_choices)
    found = [""] * model.design.width
    for term in model.design.terms:
        inputs = [node for part in term.parts for node in uses[part.variable] if node in choices]
        if inputs:
            found[term.span] = [plain_name(inputs[0])] * term.width
    return found


def terms(fits: Fits, level: float) -> list[Any]:
    """For each coefficient, the variable that a click plots, and its interval scaled to ±1."""
    model = fits.model
    estimate, *_, lower, upper = model.tidy(level)
    ends = np.array([lower, estimate, upper])
    with np.errstate(all="ignore"):
        bars = np.round(ends / np.abs(ends).max(axis=0), 3).T.tolist()
    return [
        [name, [focus, bar if all(map(math.isfinite, bar)) else None]]
        for name, focus, bar in zip(model.design.names, focuses(fits), bars, strict=True)
    ]
