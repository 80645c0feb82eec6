"""Terms of several columns, and `scale`. Each remembers what it learnt, for new data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Name, Node
from nbreg.runtime.calls import Functions
from nbreg.runtime.coercion import common_length, common_names, flat, numbers
from nbreg.runtime.evaluator import CallSite
from nbreg.runtime.values import Value, Vector, one_flag, one_number, one_whole

BASES = Functions()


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
        matrix, names=like.names, columns=tuple(str(at + 1) for at in range(matrix.shape[1]))
    )


@BASES.add("cbind", quoted=["**"])
def cbind(site: CallSite, *unnamed: Node, **named: Node) -> Vector:
    """Columns side by side, such as a binomial response's successes and failures."""
    arguments = site.call.arguments
    values = [site.evaluator.value(argument.value) for argument in arguments]
    if not values:
        raise NbregError("`cbind` needs at least one column.")
    rows = common_length(*values)
    blocks = [numbers(value).reshape(len(value), -1) for value in values]
    _require_room(rows, sum(block.shape[1] for block in blocks))
    labels: list[str] = []
    for argument, value, block in zip(arguments, values, blocks, strict=True):
        own = argument.name or (argument.value.name if isinstance(argument.value, Name) else "")
        given = value.columns if isinstance(value, Vector) else None
        labels += given or [own] * block.shape[1]
    matrix = np.hstack([np.broadcast_to(block, (rows, block.shape[1])) for block in blocks])
    return Vector(
        matrix, names=common_names(*values), columns=tuple(labels) if any(labels) else None
    )


@BASES.add("scale")
def scale(
    site: CallSite, x: Value, center: Value | None = None, scale: Value | None = None
) -> Vector:
    values = numbers(flat(x))

    def setting(given: Value | None, name: str, computed: float, neutral: float) -> float:
        """TRUE computes it, FALSE leaves the values alone, and a number stands."""
        if given is not None and given.kind != "logical":
            return one_number(given, name)
        return computed if one_flag(given, name, default=True) else neutral

    def learn() -> tuple[float, float]:
        present = _present(values)
        middle = setting(center, "center", float(present.mean()), neutral=0)
        mean_square = ((present - middle) ** 2).sum() / max(1, len(present) - 1)
        spread = setting(scale, "scale", float(np.sqrt(mean_square)), neutral=1)
        if not spread:
            raise NbregError("A constant can't be scaled. Leave it out of the model.")
        return middle, spread

    middle, spread = site.remember(learn)
    return Vector((values - middle) / spread, names=x.names)


@dataclass(frozen=True, eq=False)
class Orthogonal:
    """Polynomials orthonormal over a sample, held as their three-term recurrence.

    With x centred, norm[j] p[j+1] = (x - shift[j]) p[j] - norm[j-1] p[j-1], from a constant p[0].
    """

    centre: float
    steps: list[tuple[float, float]]  # each degree's shift and norm
    constant: float

    @classmethod
    def over(cls, sample: np.ndarray, degree: int) -> Orthogonal:
        if len(np.unique(sample[:1000])) <= degree and len(np.unique(sample)) <= degree:
            raise NbregError(
                f"A polynomial of degree {degree} needs more than {degree} different values."
            )
        centre = float(sample.mean())
        constant = len(sample) ** -0.5
        x = sample - centre
        previous, current = np.zeros(1), np.full(len(sample), constant)
        norm = 0.0
        steps = []
        for _ in range(degree):
            shift = float((x * current) @ current)
            following = (x - shift) * current - norm * previous
            norm = float(np.linalg.norm(following))
            previous, current = current, following / norm
            steps.append((shift, norm))
        return cls(centre, steps, constant)

    def at(self, values: np.ndarray) -> np.ndarray:
        x = values - self.centre
        result = np.empty((len(self.steps), len(values)))
        previous, current = np.zeros(1), np.full(1, self.constant)
        previous_norm = 0.0
        for degree, (shift, norm) in enumerate(self.steps):
            result[degree] = ((x - shift) * current - previous_norm * previous) / norm
            previous, current = current, result[degree]
            previous_norm = norm
        return result.T


def _exponents(variables: int, most: int) -> Iterator[tuple[int, ...]]:
    """Those that sum to `most` or less, the first varying fastest."""
    if not variables:
        yield ()
        return
    for last in range(most + 1):
        yield from ((*rest, last) for rest in _exponents(variables - 1, most - last))


@BASES.add("poly")
def poly(
    site: CallSite,
    *values: Value,
    x: Value | None = None,
    degree: Value | None = None,
    raw: Value | None = None,
) -> Vector:
    given = [*([] if x is None else [x]), *values]
    if degree is None and len(given) == 2 and site.remember(lambda: len(given[1]) == 1, "degree"):
        degree = given.pop()
    if not 0 < len(given) <= limits.NESTING:
        raise NbregError("`poly` takes a column and a degree, as in `poly(x, 2)`.")
    most = 1 if degree is None else one_whole(degree, "degree", 1, limits.DEGREE)
    arrays = [numbers(flat(value)) for value in given]
    rows = common_length(*given)
    _require_room(rows, math.comb(most + len(given), most) - 1)
    if one_flag(raw, "raw"):
        bases = [(array ** np.arange(1, most + 1)[:, None]).T for array in arrays]
    else:
        learnt = site.remember(lambda: [Orthogonal.over(_present(array), most) for array in arrays])
        bases = [polynomials.at(array) for polynomials, array in zip(learnt, arrays, strict=True)]
    if len(bases) == 1:
        return _numbered(bases[0], given[0])
    _, *cells = _exponents(len(bases), most)
    result = np.ones((len(cells), rows))
    for column, cell in zip(result, cells, strict=True):
        for basis, power in zip(bases, cell, strict=True):
            column *= basis[:, power - 1] if power else 1
    return Vector(result.T, columns=tuple(".".join(map(str, cell)) for cell in cells))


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


def _first_column(intercept: Value | None) -> int:
    """B-splines sum to one, so the first goes unless the basis is to hold the intercept."""
    return 0 if one_flag(intercept, "intercept") else 1


@BASES.add("bs")
def bs(
    site: CallSite,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    boundary_knots: Value | None = None,
) -> Vector:
    values = numbers(flat(x))
    first = _first_column(intercept)
    power = 3 if degree is None else one_whole(degree, "degree", 1, limits.DEGREE)
    placed = site.remember(lambda: _knots(values, df, knots, boundary_knots, power + 1 - first))
    return _numbered(_b_splines(values, placed, power)[:, first:], x)


@BASES.add("ns")
def ns(
    site: CallSite,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    boundary_knots: Value | None = None,
) -> Vector:
    """Cubic B-splines, combined to have no curvature at the boundary and go straight beyond it."""
    values = numbers(flat(x))
    first = _first_column(intercept)
    placed = site.remember(lambda: _knots(values, df, knots, boundary_knots, 2 - first))
    ends = placed[[0, -1]]
    basis = _b_splines(np.clip(values, *ends), placed, 3)
    slopes = _b_splines(ends, placed, 3, derivative=1)
    for beyond, end, slope in zip((values < ends[0], values > ends[1]), ends, slopes, strict=True):
        basis[beyond] += np.outer(values[beyond] - end, slope)
    # Adding zero turns -0.0 into 0.0, whose sign would flip a column of the QR below.
    curvature = _b_splines(ends, placed, 3, derivative=2)[:, first:] + 0.0
    straight = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return _numbered(basis[:, first:] @ straight, x)
