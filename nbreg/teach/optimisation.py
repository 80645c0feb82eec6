"""Least squares by numerical search, beside the closed form."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, listing, one_of
from nbreg.language import limits
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.report import numbers
from nbreg.report.page import Page
from nbreg.report.scene import BLUE, Axis, Mark, Scene
from nbreg.report.table import Cell, Row, Table

METHODS = ("Nelder-Mead", "BFGS", "CG")
_MOST_COEFFICIENTS = 200
_MOST_EVALUATIONS = 40_000
_MOST_RESTARTS = 8
_SIMPLEX_STEP = 0.1
_CLOSE_ENOUGH = 1e-4  # in standard errors


@dataclass(frozen=True, eq=False)
class Bowl:
    """The sum of squares as a function of the coefficients: `least + |triangle (b - best)|²`, exactly."""

    best: np.ndarray
    triangle: np.ndarray
    least: float

    @classmethod
    def of(cls, model: Model) -> Bowl:
        regression, kept = model.regression, model.regression.kept
        return cls(
            regression.solution.coef[kept],
            np.linalg.inv(regression.solution.root[kept]),
            regression.rss,
        )

    def excess(self, coef: np.ndarray) -> Any:
        away = (coef - self.best) @ self.triangle.T
        return np.vecdot(away, away)

    def gradient(self, coef: np.ndarray) -> np.ndarray:
        return np.asarray(2 * (self.triangle @ (coef - self.best)) @ self.triangle)


def search(bowl: Bowl, method: str, start: np.ndarray, enough: float) -> tuple[np.ndarray, int]:
    """The points visited, and the number of evaluations. A search that stalls starts again from there."""
    from scipy.optimize import minimize

    path, evaluations = [start], 0
    for _ in range(_MOST_RESTARTS):
        here, left = path[-1], _MOST_EVALUATIONS - evaluations
        settings: dict[str, Any] = {
            "jac": bowl.gradient,
            "options": {"maxiter": left // 10, "gtol": 0},
        }
        if method == "Nelder-Mead":
            # scipy's own simplex around zeros is so small that it collapses far from the minimum.
            simplex = here + _SIMPLEX_STEP * max(1, np.abs(here).max()) * np.eye(
                len(here) + 1, len(here), -1
            )
            options = {
                "initial_simplex": simplex,
                "maxfev": left,
                "xatol": np.inf,
                "fatol": enough / 100,
            }
            settings = {"options": options | {"adaptive": len(here) > 4}}

        def visit(point: np.ndarray) -> None:
            if (point != path[-1]).any():
                path.append(point.copy())
            if bowl.excess(point) < enough / 1e4:
                raise StopIteration

        with np.errstate(all="ignore"):
            evaluations += minimize(
                bowl.excess, here, method=method, callback=visit, **settings
            ).nfev  # type: ignore[call-overload]
        if bowl.excess(path[-1]) <= enough or evaluations >= _MOST_EVALUATIONS:
            break
    return np.array(path), evaluations


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """`path` has the coefficients at each step; `gap` is the largest difference from the closed form."""

    method: str
    coef: pd.Series[float]
    exact: pd.Series[float]
    path: pd.DataFrame
    sums_of_squares: np.ndarray
    excess: np.ndarray
    evaluations: int
    converged: bool

    @property
    def gap(self) -> float:
        return float((self.coef - self.exact).abs().max())

    def _table(self) -> Table:
        rows = [
            Row(
                str(name),
                [
                    Cell(numbers.significant(found, 7)),
                    Cell(numbers.significant(exact, 7)),
                    Cell(f"{found - exact:.1e}"),
                ],
            )
            for name, found, exact in zip(self.coef.index, self.coef, self.exact, strict=True)
            if not np.isnan(exact)
        ]
        facts = [
            ("Evaluations", f"{self.evaluations:,}"),
            ("Sum of squares", numbers.significant(self.sums_of_squares[-1], 8)),
        ]
        facts += [
            ("Least possible", numbers.significant(self.sums_of_squares[-1] - self.excess[-1], 8))
        ]
        verdict = "The search reached the minimum that the closed form gives in one step."
        if not self.converged:
            verdict = "The search stopped short of the minimum. Try another `method`, or scale the regressors alike."
        return Table(
            ["", self.method, "Closed form", "Gap"],
            rows,
            "Least squares by numerical search",
            "",
            facts,
            [verdict],
        )

    def scene(self) -> Scene:
        steps, heights = (
            np.arange(len(self.excess)),
            np.log10(np.maximum(self.excess, self.excess.max() * 1e-20 or 1e-20)),
        )
        up = Axis.around("Sum of squares above the least", heights)
        powers = range(
            int(np.ceil(up.low)), int(np.floor(up.high)) + 1, max(1, int(up.high - up.low) // 5)
        )
        up = Axis(up.label, up.low, up.high, [(power, f"1e{power}") for power in powers])
        return Scene(
            "Convergence",
            Axis.around("Step", steps),
            up,
            [Mark("line", "excess", steps, heights, colour=BLUE)],
        )

    @cached_property
    def _page(self) -> Page:
        from nbreg.report.as_figure import picture

        return Page.of([self._table(), picture([self.scene()])])

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._page.html


def _start(start: Any, names: list[str], kept: np.ndarray) -> np.ndarray:
    if isinstance(start, Mapping | pd.Series):
        start = [start.get(name, np.nan) for name in names]
    values = (
        np.zeros(len(names)) if start is None else pd.to_numeric(np.ravel(start), errors="coerce")
    )
    if len(values) != len(names) or not (np.abs(values[kept]) < 1e100).all():
        raise NbregError(f"`start` needs {count(len(names), 'number')}, for {listing(names)}.")
    return np.asarray(values[kept], dtype=float)


def optim(fit: Fit, method: str = "Nelder-Mead", start: Any = None) -> Optimum:
    """Minimise the (weighted) sum of squares with scipy's "Nelder-Mead", "BFGS" or "CG", from zeros.

    `converged` is true only if the search ended within a ten-thousandth of a standard error of the minimum.

    >>> found = nbreg.optim(nbreg.lm("wage ~ educ + exper + I(exper^2)", nbreg.dataset("wage1")))
    >>> found.converged, found.coef.round(3).tolist()
    (True, [-3.965, 0.595, 0.268, -0.005])
    """
    model = model_of(fit)
    model.require_ordinary("A search over the sum of squares")
    method = one_of(
        "method",
        next((known for known in METHODS if known.lower() == str(method).lower()), method),
        METHODS,
    )
    regression, names = model.regression, model.design.names
    if not regression.rank:
        raise NbregError("The model has no coefficient to search for. Add a term.")
    limits.require_within(
        regression.rank, _MOST_COEFFICIENTS, "coefficients to search for", "Use a smaller model."
    )
    bowl = Bowl.of(model)
    enough = max(
        _CLOSE_ENOUGH**2 * np.nan_to_num(regression.variance),
        1e-18 * bowl.excess(np.zeros(regression.rank)),
    )
    visited, evaluations = search(bowl, method, _start(start, names, regression.kept), enough)
    path, excess = np.full((len(visited), len(names)), np.nan), bowl.excess(visited)
    path[:, regression.kept] = visited
    coef, steps = (
        pd.Series(path[-1], names, name="estimate"),
        pd.DataFrame(path, columns=names).rename_axis("step"),
    )
    return Optimum(
        method,
        coef,
        fit.coef,
        steps,
        bowl.least + excess,
        excess,
        evaluations,
        bool(excess[-1] <= enough),
    )
