"""What the explorer shows of one model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.inference import diagnostics
from nbreg.inference.margins import plain_name
from nbreg.language.coercion import categories
from nbreg.language.syntax import Name, Node
from nbreg.language.values import Vector
from nbreg.model import display, statistics
from nbreg.model.averages import Averages
from nbreg.model.fit import Fit
from nbreg.model.fitting import Model
from nbreg.model.testing import ALPHA, Test
from nbreg.plots.figures import PANELS, variable
from nbreg.plots.fitted import Look, fit_scene
from nbreg.present.reading import reading
from nbreg.report import numbers
from nbreg.report.scene import Scene
from nbreg.report.table import Cell, Table

_QUICK_CELLS = 100_000  # beyond this, the checks wait until the controls have settled
_HIGH_INFLATION = 10
_MOST_DETAILS = 8


def _or_reason(draw: Callable[[], Scene]) -> Scene | str:
    """One plot that can't be drawn leaves the rest of the view alive."""
    try:
        return draw()
    except NbregError as error:
        return error.message


def _verdict(test: Test, found: str, absent: str) -> tuple[str, str, bool]:
    return numbers.p_equals(test.p), found if test.p < ALPHA else absent, test.p < ALPHA


def _inflation(fit: Fit) -> tuple[str, str, bool]:
    """A term of several columns is put on the scale of one."""
    found = diagnostics.vif(fit) ** (1 / np.array([term.width for term in fit.model.design.terms]))
    if found.empty:
        raise NbregError("There is no regressor.")
    if found.max() <= _HIGH_INFLATION:
        return numbers.brief(found.max()), "little overlap", False
    inputs = [
        {name for part in term.parts for name in part.variable.names}
        for term in fit.model.design.terms
    ]
    own = inputs.pop(int(found.argmax()))
    if any(own & other for other in inputs):
        return numbers.brief(found.max()), "usual for powers and products", False
    return numbers.brief(found.max()), f"{found.idxmax()} overlaps with the rest", True


_CHECKS: dict[str, Callable[[Fit], tuple[str, str, bool]]] = {
    "Breusch-Pagan": lambda fit: _verdict(
        diagnostics.breusch_pagan(fit), "uneven variance", "variance looks even"
    ),
    "RESET": lambda fit: _verdict(
        diagnostics.reset(fit), "the form misses a curve", "no missed curve found"
    ),
    "Largest VIF": _inflation,
}


@dataclass(frozen=True, eq=False)
class Fits:
    """A model, the same without its weights, and the same with no rows left out by pointing."""

    fit: Fit
    unweighted: Model | None
    ghost: Model | None

    @property
    def checks_are_quick(self) -> bool:
        model = self.fit.model
        return "checks" in vars(self) or len(model.sample) * model.design.width <= _QUICK_CELLS

    @cached_property
    def checks(self) -> list[dict[str, Any]]:
        found = []
        for name, check in _CHECKS.items():
            try:
                (value, meaning, alarming), reason = check(self.fit), ""
            except NbregError as error:
                value, meaning, alarming, reason = "", "not defined here", False, error.message
            found.append(
                {
                    "name": name,
                    "value": value,
                    "meaning": meaning,
                    "alarming": alarming,
                    "reason": reason,
                }
            )
        return found

    def table(self, level: float) -> Table:
        model = self.fit.model
        table, rows, header = (
            display.fit_table(model, level, brief=True),
            [],
            ["Estimate", "SE", "t"],
        )
        others = {}
        if self.unweighted:
            others = {
                row.label: row.cells[:2]
                for row in display.coefficient_rows(self.unweighted, level, brief=True)
            }
            header = [
                "Unweighted" if model.regression.first_stages else "OLS",
                "SE",
                model.estimator,
                "SE",
            ]
        for row in table.rows:
            estimate, se, t, p, lower, upper = row.cells
            leading = (
                [*others.get(row.label, [Cell(), Cell()]), estimate, se]
                if others
                else [estimate, se, t]
            )
            rows.append(row._replace(cells=[*leading, p, Cell(f"{lower.text} to {upper.text}")]))
        return replace(table, header=["", *header, "p", f"{100 * level:g}% interval"], rows=rows)

    def row_extras(self, level: float) -> dict[str, Any]:
        """For each coefficient, the variable that a click brings into focus, and its interval about zero."""
        model, uses = self.fit.model, Averages(self.fit.model).uses
        targets = [""] * model.design.width
        for term in model.design.terms:
            inputs = [node for part in term.parts for node in uses[part.variable]]
            targets[term.span] = [plain_name(inputs[0]) if inputs else ""] * term.width
        ends = statistics.inference(model.coef, model.se, model.covariance.df, level)[[4, 0, 5]]
        with np.errstate(all="ignore"):
            bars = np.round(ends / np.abs(ends).max(axis=0), 3).T.tolist()
        return {
            name: [target, bar if all(map(math.isfinite, bar)) else None]
            for name, target, bar in zip(model.design.names, targets, bars, strict=True)
        }

    def _details(self, row: int) -> Iterator[tuple[str, str]]:
        model, frame = self.fit.model, self.fit.model.sample.frame
        yield "row_number()", str(row + 1)
        names = (name for name in model.spec.formula.node.names if name in frame)
        for _, name in zip(range(_MOST_DETAILS), names, strict=False):
            value = frame.column(name).take(slice(row, row + 1))
            plain = isinstance(value, Vector) and value.kind == "number"
            yield (
                name,
                numbers.brief(float(np.ravel(value.floats)[0]), 5)
                if isinstance(value, Vector) and plain
                else str(categories(value).labels()[0]),
            )
        for at in np.flatnonzero(model.sample.positions == row):
            yield "fitted", numbers.brief(model.fitted[at], 4)
            yield "residual", numbers.brief(model.resid[at], 4)
            if model.sample.weights is not None:
                yield "weight", numbers.brief(model.sample.weights[at])

    def details(self, row: int) -> dict[str, Any]:
        """What hovering shows. `row` is a position in the data."""
        return {
            "row": row,
            "label": str(self.fit.model.sample.frame.index[row]),
            "values": list(self._details(row)),
        }


@dataclass(frozen=True, eq=False)
class Exploration:
    fits: Fits
    focus: Node | None
    look: Look
    added_variable: bool
    panel: str
    residual_x: str

    @cached_property
    def table(self) -> Table:
        return self.fits.table(self.look.level)

    @cached_property
    def main_scene(self) -> Scene | str:
        model, unweighted = self.fits.fit.model, self.fits.unweighted
        if self.added_variable:
            return _or_reason(lambda: PANELS["added_variable"](model, self.focus, self.look))
        models = [
            *([(self.table.header[1], unweighted)] if unweighted else []),
            (model.estimator, model),
        ]
        return _or_reason(lambda: fit_scene(models, self.focus, self.look, self.fits.ghost))

    @cached_property
    def side_scene(self) -> Scene | str:
        model = self.fits.fit.model
        return _or_reason(
            lambda: PANELS[self.panel](
                model, variable(model, self.residual_x, "residual_x"), self.look
            )
        )

    @cached_property
    def reading(self) -> str:
        try:
            with np.errstate(all="ignore"):
                return "" if self.focus is None else reading(self.fits.fit.model, self.focus)
        except NbregError:  # such as a step that leaves a function's domain
            return ""

    @property
    def box_axes(self) -> tuple[Node, Node] | None:
        """What a brushed region of the main plot bounds, if its axes are plain numbers."""
        scene, model = self.main_scene, self.fits.fit.model
        if (
            isinstance(scene, str)
            or self.added_variable
            or scene.x.ticks
            or not isinstance(self.focus, Name)
        ):
            return None
        return self.focus, model.spec.formula.response
