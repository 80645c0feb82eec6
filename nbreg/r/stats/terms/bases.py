"""Polynomials and splines. Each remembers what it learnt, for new data."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.polynomials import Orthogonal
from nbreg.language import limits
from nbreg.runtime.coercion import common_length, flat, numbers
from nbreg.runtime.context import Context
from nbreg.runtime.library import function
from nbreg.runtime.values import Value, Vector, one_whole


def _present(values: np.ndarray) -> np.ndarray:
    present: np.ndarray = values[~np.isnan(values)]
    if not len(present) or np.isinf(present).any():
        raise NbregError(
            "This needs finite values, and gets " + ("infinite ones." if len(present) else "none.")
        )
    return present


def _require_room(rows: int, columns: float) -> None:
    limits.require_within(columns, limits.COLUMNS, "columns", "Use a lower degree or fewer knots.")
    limits.require_within(
        rows * columns, limits.DENSE_CELLS, "cells", "Use a lower degree or fewer knots."
    )


def _numbered(matrix: np.ndarray, like: Value) -> Vector:
    return Vector(
        matrix,
        index=like.index,
        origin=like.origin,
        columns=tuple(str(at + 1) for at in range(matrix.shape[1])),
    )


def _exponents(variables: int, most: int) -> Iterator[tuple[int, ...]]:
    """Those that sum to `most` or less, the first varying fastest."""
    if not variables:
        yield ()
        return
    for last in range(most + 1):
        yield from ((*rest, last) for rest in _exponents(variables - 1, most - last))


@function("poly", rows="rowwise")
def poly(
    context: Context,
    *values: Value,
    x: Value | None = None,
    degree: Value | None = None,
    deg: Value | None = None,  # in R it is one of the dots
    raw: bool = False,
) -> Vector:
    given = [each for each in (x, *values, deg) if each is not None]
    # New data may have one row, and then a second variable must not be taken for the degree.
    is_degree = len(given) == 2 and context.remember(lambda: len(given[1]) == 1, given[0], "degree")
    if degree is None and is_degree:
        degree = given.pop()
    if not 0 < len(given) <= limits.NESTING:
        raise NbregError("`poly` takes a column and a degree, as in `poly(x, 2)`.")
    most = 1 if degree is None else one_whole(degree, "degree", 1, limits.DEGREE)
    arrays = [numbers(flat(value)) for value in given]
    rows = common_length(*given)
    _require_room(rows, math.comb(most + len(given), most) - 1)
    if raw:
        bases = [(array ** np.arange(1, most + 1)[:, None]).T for array in arrays]
    else:
        learnt = context.remember(
            lambda: [Orthogonal.over(_present(array), most) for array in arrays], given[0]
        )
        bases = [polynomials.at(array) for polynomials, array in zip(learnt, arrays, strict=True)]
    if len(bases) == 1:
        return _numbered(bases[0], given[0])
    _, *cells = _exponents(len(bases), most)
    result = np.ones((len(cells), rows))
    for column, cell in zip(result, cells, strict=True):
        for basis, power in zip(bases, cell, strict=True):
            column *= basis[:, power - 1] if power else 1
    columns = tuple(".".join(map(str, cell)) for cell in cells)
    return Vector(result.T, columns=columns, index=given[0].index)


def _knots(
    values: np.ndarray, df: Value | None, knots: Value | None, boundary: Value | None, spare: int
) -> np.ndarray:
    """The boundary knots with the inner ones between. `spare` columns need no inner knot."""
    present = _present(values)
    ends = (
        np.array([present.min(), present.max()])
        if boundary is None
        else np.sort(numbers(flat(boundary)))
    )
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] == ends[1]:
        raise NbregError("A spline needs two different boundary knots, so its variable must vary.")
    low, high = ends
    if knots is not None:
        inner = np.sort(numbers(flat(knots)))
        if not ((inner > low) & (inner < high)).all():
            raise NbregError(
                f"`knots` must lie strictly between the boundary knots, {low:g} and {high:g}."
            )
        return np.concatenate([[low], inner, [high]])
    wanted = 0 if df is None else max(0, one_whole(df, "df", 1, limits.COLUMNS) - spare)
    inside = _present(np.where((present >= low) & (present <= high), present, np.nan))
    inner = np.quantile(inside, np.arange(1, wanted + 1) / (wanted + 1))
    # As in R, a quantile that falls on the boundary moves an eighth of the way to the next knot.
    for end in ends:
        if (inner == end).any():
            if (inner == end).all():
                raise NbregError(
                    f"Every knot falls on {end:g}, where most of the values are. Give the `knots`."
                )
            others = inner[inner != end]
            inner[inner == end] += (others[np.abs(others - end).argmin()] - end) / 8
    return np.concatenate([[low], inner, [high]])


def _b_splines(
    values: np.ndarray, knots: np.ndarray, degree: int, derivative: int = 0
) -> np.ndarray:
    from scipy.interpolate import BSpline

    width = len(knots) + degree - 1
    _require_room(len(values), width)
    splines = BSpline(np.pad(knots, degree, mode="edge"), np.eye(width), degree)
    return np.asarray(splines(values, derivative))


def _with_knots(basis: Vector, knots: np.ndarray) -> Vector:
    basis.attributes = {"knots": knots[1:-1], "Boundary.knots": knots[[0, -1]]}
    return basis


def _first_column(intercept: bool) -> int:
    """B-splines sum to one, so the first goes unless the basis is to hold the intercept."""
    return 0 if intercept else 1


@function("bs", rows="rowwise", spelt=["Boundary.knots"])
def bs(
    context: Context,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: bool = False,
    boundary_knots: Value | None = None,
) -> Vector:
    values = numbers(flat(x))
    first = _first_column(intercept)
    power = 3 if degree is None else one_whole(degree, "degree", 1, limits.DEGREE)
    placed = context.remember(
        lambda: _knots(values, df, knots, boundary_knots, power + 1 - first), x
    )
    return _with_knots(_numbered(_b_splines(values, placed, power)[:, first:], x), placed)


@function("ns", rows="rowwise", spelt=["Boundary.knots"])
def ns(
    context: Context,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: bool = False,
    boundary_knots: Value | None = None,
) -> Vector:
    """Cubic B-splines, combined to have no curvature at the boundary and go straight beyond it."""
    values = numbers(flat(x))
    first = _first_column(intercept)
    placed = context.remember(lambda: _knots(values, df, knots, boundary_knots, 2 - first), x)
    ends = placed[[0, -1]]
    basis = _b_splines(np.clip(values, *ends), placed, 3)
    slopes = _b_splines(ends, placed, 3, derivative=1)
    for beyond, end, slope in zip((values < ends[0], values > ends[1]), ends, slopes, strict=True):
        basis[beyond] += np.outer(values[beyond] - end, slope)
    # Adding zero turns -0.0 into 0.0, whose sign would flip a column of the QR below.
    curvature = _b_splines(ends, placed, 3, derivative=2)[:, first:] + 0.0
    straight = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return _with_knots(_numbered(basis[:, first:] @ straight, x), placed)
