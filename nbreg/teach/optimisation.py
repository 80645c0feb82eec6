"""Least squares by numerical search, beside the closed form."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, listing, one_of, takes_words
from nbreg.language import limits
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.report import numbers
from nbreg.report.page import Page
from nbreg.report.scene import BLUE, VERMILION, Axis, Mark, Scene, horizontal
from nbreg.report.table import Cell, Row, Table

METHODS = ("Nelder-Mead", "BFGS", "CG")
_MOST_COEFFICIENTS = 200
_MOST_EVALUATIONS = 40_000
_MOST_RESTARTS = 8
_SIMPLEX_STEP = 0.1
_ROWS_IN_VIEW = 10
_CLOSE_ENOUGH = 1e-4  # in standard errors


@dataclass(frozen=True, eq=False)
class Bowl:
    """The sum of squares at coefficients b, which is exactly `least + |triangle (b - best)|²`."""

    best: np.ndarray
    triangle: np.ndarray
    least: float

    @classmethod
    def of(cls, model: Model) -> Bowl:
        result = model.result
        triangle = np.linalg.inv(result.bread_root[result.kept])
        return cls(result.coef[result.kept], triangle, result.deviance)

    def excess(self, coef: np.ndarray) -> Any:
        away = (coef - self.best) @ self.triangle.T
        return np.vecdot(away, away)

    def gradient(self, coef: np.ndarray) -> np.ndarray:
        return np.asarray(2 * (self.triangle @ (coef - self.best)) @ self.triangle)


def _settings(bowl: Bowl, method: str, start: np.ndarray, budget: int, goal: float) -> Any:
    if method != "Nelder-Mead":
        return {"jac": bowl.gradient, "options": {"maxiter": budget // 10, "gtol": 0}}
    # scipy's own simplex around zeros is so small that it collapses far from the minimum.
    step = _SIMPLEX_STEP * max(1, np.abs(start).max())
    options = {
        "initial_simplex": start + step * np.eye(len(start) + 1, len(start), -1),
        "maxfev": budget,
        "xatol": np.inf,
        "fatol": goal / 100,
        "adaptive": len(start) > 4,
    }
    return {"options": options}


def search(bowl: Bowl, method: str, start: np.ndarray, goal: float) -> tuple[np.ndarray, int]:
    """The points visited, and the number of evaluations. A search that stalls starts again."""
    from scipy.optimize import minimize

    path = [start]
    evaluations = 0

    def visit(point: np.ndarray) -> None:
        if (point != path[-1]).any():
            path.append(point.copy())
        if bowl.excess(point) < goal / 1e4:
            raise StopIteration

    for _ in range(_MOST_RESTARTS):
        settings = _settings(bowl, method, path[-1], _MOST_EVALUATIONS - evaluations, goal)
        settings |= {"method": method, "callback": visit}
        with np.errstate(all="ignore"):
            evaluations += minimize(bowl.excess, path[-1], **settings).nfev
        if bowl.excess(path[-1]) <= goal or evaluations >= _MOST_EVALUATIONS:
            break
    return np.array(path), evaluations


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """`path` has the coefficients at each step, and `excess` their sum of squares above `least`."""

    method: str
    coef: pd.Series[float]
    exact: pd.Series[float]
    path: pd.DataFrame
    least: float
    excess: np.ndarray
    goal: float  # the excess that counts as none
    evaluations: int

    @property
    def converged(self) -> bool:
        return bool(self.excess[-1] <= self.goal)

    @property
    def sums_of_squares(self) -> np.ndarray:
        return np.asarray(self.least + self.excess)

    @property
    def gap(self) -> float:
        """The largest difference from the closed form."""
        return float((self.coef - self.exact).abs().max())

    @property
    def _shortfall(self) -> str:
        if self.excess[-1] > self.least > 0:
            return f"at {numbers.brief(self.sums_of_squares[-1] / self.least, 2)} times the minimum"
        return f"{numbers.brief(self.excess[-1], 2)} above the minimum"

    def _table(self) -> Table:
        rows: list[Row] = []
        for name, found, exact in zip(self.coef.index, self.coef, self.exact, strict=True):
            if not np.isnan(exact):
                texts = [numbers.significant(value, 7) for value in (found, exact)]
                cells = [*map(Cell, texts), Cell(f"{found - exact:.1e}")]
                fold = "The other coefficients" if len(rows) >= _ROWS_IN_VIEW else ""
                rows.append(Row(str(name), cells, fold=fold))
        verdict = "The search reached the minimum that the closed form gives in one step."
        if not self.converged:
            verdict = (
                f"The search stopped short, {self._shortfall}. Try another `method`, or scale the"
                " regressors alike."
            )
        return Table(
            header=["", self.method, "Closed form", "Gap"],
            rows=rows,
            title="Least squares by numerical search",
            subtitle=verdict,
            facts=[
                ("Evaluations", f"{self.evaluations:,}"),
                ("Sum of squares", numbers.significant(self.sums_of_squares[-1], 8)),
                ("Least possible", numbers.significant(self.least, 8)),
            ],
        )

    def scene(self) -> Scene:
        """The axis reaches down to the goal, so a search that levels off above it looks stalled."""
        steps = np.arange(len(self.excess))
        goal = np.log10(self.goal or 1e-20)
        heights = np.log10(np.maximum(self.excess, 10 ** (goal - 6)))
        across = Axis.around("Step", steps)
        up = Axis.around("Sum of squares above the minimum", heights, [goal])
        powers = range(math.ceil(up.low), math.floor(up.high) + 1, 1 + int(up.high - up.low) // 6)
        colour = BLUE if self.converged else VERMILION
        return Scene(
            title="Converged" if self.converged else f"Stalled {self._shortfall}",
            x=across,
            y=replace(up, ticks=[(power, f"1e{power}") for power in powers]),
            marks=[
                Mark("line", "excess", steps, heights, colour=colour, label=self.method),
                replace(horizontal("goal", across, goal), label="close enough"),
            ],
        )

    @cached_property
    def _page(self) -> Page:
        from nbreg.report.as_figure import picture

        return Page.of([self._table(), picture([self.scene()])])

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._page.html

    def _ipython_display_(self) -> None:
        self._page._ipython_display_()


def _start(start: Any, names: list[str], kept: np.ndarray) -> np.ndarray:
    if start is None:
        start = np.zeros(len(names))
    elif isinstance(start, Mapping | pd.Series):
        start = [start.get(name, np.nan) for name in names]
    values = pd.to_numeric(np.ravel(start), errors="coerce")
    if len(values) != len(names) or not (np.abs(values[kept]) < 1e100).all():
        raise NbregError(f"`start` needs {count(len(names), 'number')}, for {listing(names)}.")
    return np.asarray(values[kept], dtype=float)


@takes_words(method=METHODS)
def optim(fit: Fit, method: str = "Nelder-Mead", start: Any = None) -> Optimum:
    """Minimise the (weighted) sum of squares with "Nelder-Mead", "BFGS" or "CG", from zeros.

    `converged` is true only within a ten-thousandth of a standard error of the minimum.

    >>> found = nbreg.optim(nbreg.lm("wage ~ educ + exper + I(exper^2)", nbreg.dataset("wage1")))
    >>> found.converged, found.coef.round(3).tolist()
    (True, [-3.965, 0.595, 0.268, -0.005])
    """
    model = model_of(fit)
    model.require("least_squares", "A search over the sum of squares")
    spellings = {known.lower(): known for known in METHODS}
    method = one_of("method", spellings.get(str(method).lower(), method), METHODS)
    result, names = model.result, model.design.names
    if not result.rank:
        raise NbregError("The model has no coefficient to search for. Add a term.")
    limits.require_within(
        result.rank, _MOST_COEFFICIENTS, "coefficients to search for", "Use a smaller model."
    )
    bowl = Bowl.of(model)
    # Moving a coefficient by d standard errors raises the sum of squares by at least d² σ².
    rounding = 1e-18 * bowl.excess(np.zeros(result.rank))
    goal = float(max(_CLOSE_ENOUGH**2 * np.nan_to_num(result.dispersion), rounding))
    visited, evaluations = search(bowl, method, _start(start, names, result.kept), goal)
    path = np.full((len(visited), len(names)), np.nan)
    path[:, result.kept] = visited
    return Optimum(
        method=method,
        coef=pd.Series(path[-1], names, name="estimate"),
        exact=fit.coef,
        path=pd.DataFrame(path, columns=names).rename_axis("step"),
        least=bowl.least,
        excess=bowl.excess(visited),
        goal=goal,
        evaluations=evaluations,
    )
