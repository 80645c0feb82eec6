"""Errors that follow u[t] = ρ u[t-1] + e[t], by iterated Prais-Winsten or Cochrane-Orcutt.

A row g periods after the one before it becomes (z[t] - ρ^g z[t-g]) √((1 - ρ²)/(1 - ρ^2g)). That
covers the usual row (g = 1), one after a gap, and a unit's first (g = ∞). With weights, it is the
errors times √w that follow the process.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.gls import Whitened, regress_lines, stacked, whitened_parts
from nbreg.estimate.problem import Problem
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Feature, Result
from nbreg.estimate.wide import announce, cross, solved

MOST_ITERATIONS = 10_000


@dataclass(frozen=True)
class Method:
    name: str
    keeps_first: bool  # whether a row with no row just before it has an equation
    tolerance: float  # for the change in ρ, as in R's prais and orcutt


PRAIS_WINSTEN = Method("Prais-Winsten", keeps_first=True, tolerance=1e-6)
COCHRANE_ORCUTT = Method("Cochrane-Orcutt", keeps_first=False, tolerance=1e-8)


@dataclass(eq=False, kw_only=True)
class Autoregressive(Whitened):
    method: Method
    periods: np.ndarray
    rhos: tuple[float, ...]  # from each iteration
    most_iterations: int | None
    unused: int  # rows that serve only as another's history, and are zero once transformed

    @property
    def rho(self) -> float:
        return self.rhos[-1]

    @property
    def name(self) -> str:
        return self.method.name

    @property
    def description(self) -> str:
        return f"a {self.name} fit, whose errors are correlated over time"

    @property
    def supports(self) -> frozenset[Feature]:
        return frozenset({"confidence_bands", "newey_west"})

    @property
    def extras(self) -> dict[str, float]:
        return {"ρ": self.rho}

    @cached_property
    def df_resid(self) -> int:
        return max(0, self.nobs - self.unused - self.parameters)

    @property
    def adj_r2(self) -> float:
        df_total = self.nobs - self.unused - (1 if self.has_constant else 0)
        return 1 - (1 - self.r2) * df_total / self.df_resid if self.df_resid else np.nan

    def refit(self, rows: np.ndarray) -> Result:
        return autoregressive(
            self.problem.take(rows),
            self.resampled_units(rows),
            self.periods[rows],
            self.method,
            self.most_iterations,
        )


def predecessors(units: np.ndarray, periods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the last one before it in its unit, and how many periods back; 0 if none."""
    cells = units.astype(np.int64) * (int(periods.max()) + 1) + periods
    order = np.argsort(cells, kind="stable")
    previous = np.empty_like(order)
    previous[order] = np.concatenate([order[-1:], order[:-1]])
    gaps = np.where(units[previous] == units, periods - periods[previous], 0)
    return previous, np.maximum(gaps, 0)


def _filter(rho: float, gap: int, method: Method) -> tuple[float, float]:
    """The multiples of a row and of the one `gap` periods before it that make the new row."""
    if gap != 1 and not method.keeps_first:
        return 0.0, 0.0
    carried = rho**gap if gap else 0.0
    own = ((1 - rho**2) / (1 - carried**2)) ** 0.5
    return own, -carried * own


def whiten(
    lines: np.ndarray, rho: float, previous: np.ndarray, gaps: np.ndarray, method: Method
) -> None:
    """Transform each line in place."""
    irregular = np.flatnonzero(gaps != 1)
    lengths = gaps[irregular].tolist()
    filters = {gap: _filter(rho, gap, method) for gap in set(lengths)}
    own, earlier = np.array([filters[gap] for gap in lengths]).T
    exceptions = own * lines[:, irregular] + earlier * lines[:, previous[irregular]]
    for line in lines:
        line -= rho * line[previous]
    lines[:, irregular] = exceptions


class _Moments:
    """Cross-products of the rows and their predecessors, so that an iteration needs no pass.

    The columns are the orthonormalised regressors and the OLS residuals, which keeps these small
    normal equations well conditioned.
    """

    def __init__(self, lines: np.ndarray, previous: np.ndarray, gaps: np.ndarray) -> None:
        self.gaps = [1, *sorted(set(gaps[gaps != 1].tolist()))]
        earlier = lines.take(previous, axis=1)
        # For each gap: the rows with themselves, with their predecessors, and those with theirs.
        self._products = np.empty((len(self.gaps), 3, len(lines), len(lines)))
        for at, gap in enumerate(self.gaps):
            # Nearly all rows have a gap of 1, so theirs are the totals less the other gaps'.
            rows = slice(None) if gap == 1 else np.flatnonzero(gaps == gap)
            now, before = lines[:, rows].T, earlier[:, rows].T
            mixed = cross(now, before)
            self._products[at] = [cross(now, now), mixed + mixed.T, cross(before, before)]
        self._products[0] -= self._products[1:].sum(axis=0)

    def autocorrelation(self, combination: np.ndarray) -> float:
        """The slope of the residuals, given as a combination of the columns, on their lag."""
        _, twice_cross, lagged_squares = self._products[0] @ combination @ combination
        return float(twice_cross / 2 / lagged_squares)

    def residuals(self, rho: float, method: Method) -> np.ndarray:
        """The combination of the columns that is y - Xb, for the GLS estimate b at this ρ."""
        multiples = (_filter(rho, gap, method) for gap in self.gaps)
        weights = [(own * own, own * earlier, earlier * earlier) for own, earlier in multiples]
        size = self._products.shape[-1]
        gram = (np.ravel(weights) @ self._products.reshape(-1, size * size)).reshape(size, size)
        combination = np.ones(size)
        if method.keeps_first:
            combination[:-1] = -solved(gram[:-1, :-1], gram[:-1, -1])
        else:  # dropping the first rows can alias a column
            announce(size, passes=40)
            combination[:-1] = -np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-13)[0]
        return combination


def _iterated(moments: _Moments, width: int, method: Method, most: int | None) -> list[float]:
    """Alternate between ρ given the residuals and the residuals given ρ, starting from OLS."""
    rhos = [0.0]
    combination = np.append(np.zeros(width), 1)
    for _ in range(most or MOST_ITERATIONS):
        rho = moments.autocorrelation(combination)
        if not abs(rho) < 1:
            raise NbregError(
                f"The errors' autocorrelation comes out as {rho:.3f}, so they are not stationary."
                " Fit the model in differences, as in `diff(y) ~ diff(x)`."
            )
        rhos.append(rho)
        if abs(rho - rhos[-2]) <= method.tolerance or len(rhos) - 1 == most:
            return rhos[1:]
        combination = moments.residuals(rho, method)
    raise NbregError(
        f"The errors' autocorrelation did not settle in {MOST_ITERATIONS:,} iterations. Fit the"
        " model in differences, or stop early with `ar1(iterations = 1)`."
    )


def autoregressive(
    problem: Problem,
    units: np.ndarray,
    periods: np.ndarray,
    method: Method = PRAIS_WINSTEN,
    most_iterations: int | None = None,
) -> Autoregressive:
    """With `most_iterations` it stops there, settled or not: 1 is the two-step estimator."""
    previous, gaps = predecessors(units, periods)
    pairs = int(np.count_nonzero(gaps == 1))
    ols = regress(problem)
    if pairs < 2 or (pairs <= ols.rank and not method.keeps_first):
        raise NbregError(
            "Too few rows lie one period after another to estimate the errors' autocorrelation."
            " Check the unit and the time that the data declare."
        )
    if ols.perfect:
        raise NbregError("OLS fits exactly, so there are no errors to model. Leave out `errors`.")
    scale = None if problem.weights is None else np.sqrt(problem.weights)
    basis = np.empty((ols.rank + 1, ols.nobs))
    basis[:-1] = ols.orthonormal_columns().T
    basis[-1] = ols.resid
    moments = _Moments(basis if scale is None else basis * scale, previous, gaps)
    rhos = _iterated(moments, ols.rank, method, most_iterations)

    lines = stacked(problem)
    if scale is not None:
        lines *= scale
    whiten(lines, rhos[-1], previous, gaps, method)
    return Autoregressive(
        **whitened_parts(problem, regress_lines(lines, None, problem.tol)),
        units=units,
        method=method,
        periods=periods,
        rhos=tuple(rhos),
        most_iterations=most_iterations,
        unused=0 if method.keeps_first else len(gaps) - pairs,
    )
