"""The triangular factor of [X y], taken in column order so that aliasing is decided as in R.

`augmented` is X with y as its last column. Cholesky's factor of the cross-product is the fast
way, but loses twice as many digits to collinearity as QR does.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import starmap

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.matrix import Matrix, roots_of
from nbreg.estimate.wide import announce, upper_cholesky, upper_inverse
from nbreg.progress import tracked

# The cross-product loses as many digits as the largest variance inflation has.
_INFLATION_LIMIT = 1e5
# Dummies are summed almost without rounding, and one rare baseline level inflates them all.
_WIDE_INFLATION_LIMIT = 1e8
_SUSPECT = 1e-11  # a squared pivot this small may be rounding alone
_PANEL = 64
FEW_COLUMNS = 6  # on so few, Python's own floats are quicker than numpy's calls
_SQUARE_LIMIT = 1e280


def _row_lengths(matrix: np.ndarray) -> list[float]:
    if len(matrix) <= FEW_COLUMNS:
        return list(starmap(math.hypot, matrix.tolist()))
    return list(np.sqrt(np.vecdot(matrix, matrix)).tolist())


@dataclass(eq=False)
class Factorisation:
    """`W^½ X root` has orthonormal columns. `effects` are the response's coordinates in them."""

    kept: np.ndarray
    root: np.ndarray
    effects: np.ndarray
    lengths: list[float]  # of the shifted columns, the response last
    by_qr: bool  # whether the collinear columns were spared the cross-product

    def __post_init__(self) -> None:
        # The standard errors for the shifted columns, if the errors' variance were 1.
        self.unit_errors = _row_lengths(self.root)
        # The largest uncentred variance inflation: about the squared condition number.
        worst = max([1.0, *map(operator.mul, self.unit_errors, self.lengths)])
        self.inflation = worst * worst


class _Gram:
    """The cross-product of [X y], with its diagonal as floats, which are quicker when few."""

    def __init__(self, augmented: Matrix, weights: np.ndarray | None) -> None:
        self.matrix = augmented.gram(weights)
        self.squares: list[float] = self.matrix.diagonal().tolist()
        self.lengths = list(map(math.sqrt, self.squares))


@dataclass(eq=False)
class _Aliasing:
    """A column is aliased when earlier ones leave less of it than `tol` times its norm.

    A leftover under `surely` is nothing. Up to `possibly` it is nothing too, but for whole numbers:
    they are exact, so their distance from zero (a year, a time stamp) says nothing about noise.
    """

    augmented: Matrix
    surely: list[float]
    possibly: list[float]

    @classmethod
    def of(cls, augmented: Matrix, gram: _Gram, tol: float, norms: np.ndarray | None) -> _Aliasing:
        if norms is not None:
            least = (tol * norms).tolist()
            return cls(augmented, least, least)
        squares = gram.squares
        sums = gram.matrix[0].tolist()  # only columns beside an intercept are shifted
        # The factorisation rounds in proportion to the shifted column. A dummy is never shifted.
        surely = [tol * length for length in gram.lengths]
        possibly = surely.copy()
        for at, shift in augmented.shift.items():
            # Σw(x + s)² = Σwx² + s(2Σwx + sΣw)
            unshifted = squares[at] + shift * (2 * sums[at] + shift * sums[0])
            possibly[at] = tol * math.sqrt(abs(unshifted))
            surely[at] = min(surely[at], possibly[at])
        return cls(augmented, surely, possibly)

    def holds(self, at: int, leftover: float) -> bool:
        if not self.surely[at] < leftover <= self.possibly[at]:
            return bool(leftover <= self.surely[at])
        values = self.augmented.column(at)
        return not (np.abs(values).max() < 2**53 and (values == np.round(values)).all())


def _finished(
    kept: np.ndarray, triangle: np.ndarray, lengths: list[float], by_qr: bool
) -> Factorisation:
    """`triangle` has a row for each kept column, and a column for each of [X y]."""
    if len(triangle) == len(kept):
        root = upper_inverse(triangle[:, :-1])
    else:
        root = np.zeros((len(kept), len(triangle)))
        root[kept] = upper_inverse(triangle[:, :-1][:, kept])
    return Factorisation(kept, root, triangle[:, -1].copy(), lengths, by_qr)


def _cholesky_of_all(gram: _Gram, aliasing: _Aliasing) -> np.ndarray | None:
    """The triangle, if no column comes near being aliased."""
    squares = gram.squares
    padded = gram.matrix.copy()
    padded[-1, -1] = 2 * squares[-1] + 1  # a perfect fit must not stop the factorisation
    whole = upper_cholesky(padded)
    if whole is None:
        return None
    triangle = whole[:-1]
    for at, pivot in enumerate(triangle.diagonal().tolist()):
        if not (pivot > aliasing.possibly[at] and pivot * pivot > _SUSPECT * squares[at]):
            return None
    return triangle


def _cholesky_skipping(gram: np.ndarray, aliasing: _Aliasing) -> tuple[np.ndarray, np.ndarray]:
    """Which columns are kept, and their rows of the triangle. It goes by panels, for speed."""
    width = len(gram) - 1
    triangle = gram[:-1].copy()
    kept = np.zeros(width, dtype=bool)
    starts = range(0, width, _PANEL)
    for start in tracked(starts, len(starts), unit="blocks"):
        panel = slice(start, min(start + _PANEL, width))
        triangle[panel, start:] -= triangle[:start, panel].T @ triangle[:start, start:]
        for at in range(panel.start, panel.stop):
            row = triangle[at, at:] - triangle[start:at, at] @ triangle[start:at, at:]
            kept[at] = row[0] > _SUSPECT * gram[at, at] and not aliasing.holds(at, row[0] ** 0.5)
            triangle[at] = 0
            if kept[at]:
                triangle[at, at:] = row / row[0] ** 0.5
    return kept, triangle[kept]


def _leftovers(augmented: Matrix, weights: np.ndarray | None, relations: np.ndarray) -> np.ndarray:
    """The length of each column of `augmented @ relations`."""
    squares = np.zeros(relations.shape[1])
    for rows, left in augmented.products(relations):
        squares += (left**2).sum(axis=0) if weights is None else weights[rows] @ left**2
    return np.sqrt(squares)


@lru_cache(maxsize=16)
def _all_kept(width: int) -> np.ndarray:
    kept = np.ones(width, dtype=bool)
    kept.setflags(write=False)  # since fits share it
    return kept


def _by_cholesky(
    augmented: Matrix, weights: np.ndarray | None, gram: _Gram, aliasing: _Aliasing
) -> Factorisation | None:
    """None where digits or an aliasing decision are at risk."""
    triangle = _cholesky_of_all(gram, aliasing)
    if triangle is None:
        kept, triangle = _cholesky_skipping(gram.matrix, aliasing)
    else:
        kept = _all_kept(len(triangle))
    result = _finished(kept, triangle, gram.lengths, by_qr=False)
    if result.inflation > (_WIDE_INFLATION_LIMIT if augmented.wide else _INFLATION_LIMIT):
        return None
    if len(triangle) == len(kept):
        return result
    # A squared pivot can't resolve `tol`, so each skipped column is measured in the data.
    suspects = np.flatnonzero(~kept & (gram.matrix.diagonal()[:-1] > 0))
    relations = np.vstack([-result.root @ triangle[:, suspects], np.zeros(len(suspects))])
    relations[suspects, np.arange(len(suspects))] = 1
    leftovers = _leftovers(augmented, weights, relations)
    return result if all(map(aliasing.holds, suspects.tolist(), leftovers)) else None


def whole_triangle(
    augmented: Matrix, weights: np.ndarray | None, narrow: bool = False
) -> np.ndarray:
    """Householder's R, with no column skipped."""
    width = len(augmented.narrow) if narrow else augmented.width
    triangle = np.empty((0, width))
    for _, chunk in augmented.chunks(narrow, roots_of(weights)):
        announce(width, passes=10)
        triangle = np.asarray(np.linalg.qr(np.hstack([triangle.T, chunk]).T, mode="r"))
    return triangle


def least_leftovers(
    augmented: Matrix, weights: np.ndarray | None, tol: float, norms: np.ndarray | None
) -> np.ndarray:
    """A column is aliased when earlier ones leave no more of it than this."""
    aliasing = _Aliasing.of(augmented, _Gram(augmented, weights), tol, norms)
    bounds = enumerate(zip(aliasing.surely, aliasing.possibly, strict=True))
    return np.array([most if aliasing.holds(at, most) else least for at, (least, most) in bounds])


def _qr_skipping(
    augmented: Matrix, weights: np.ndarray | None, aliasing: _Aliasing, narrow: bool
) -> tuple[np.ndarray, np.ndarray]:
    """As `_cholesky_skipping`, by Householder's QR; with `narrow`, of those columns alone."""
    columns = augmented.narrow if narrow else np.arange(augmented.width)
    triangle = whole_triangle(augmented, weights, narrow)
    kept = np.zeros(len(columns) - 1, dtype=bool)
    rank = 0
    for at, column in enumerate(columns[:-1].tolist()):
        rest = triangle[rank : at + 1, at:]
        leftover = float(np.linalg.norm(rest[:, 0]))
        if aliasing.holds(column, leftover):
            continue
        # Each skipped column leaves one more entry below the diagonal, which a reflection clears.
        if len(rest) > 1:
            mirror = rest[:, 0].copy()
            mirror[0] += np.copysign(leftover, mirror[0])
            rest -= np.outer(mirror, 2 * (mirror @ rest) / (mirror @ mirror))
            rest[1:, 0] = 0
        kept[at] = True
        rank += 1
    return kept, triangle[:rank]


def _by_both(
    augmented: Matrix, weights: np.ndarray | None, gram: _Gram, aliasing: _Aliasing
) -> Factorisation | None:
    """QR for collinear numeric columns, then Cholesky for those and the long factors beside them.

    Each numeric column is replaced by what the earlier narrow ones leave of it: X becomes XT, with
    T upper triangular, which changes no span of leading columns and so no aliasing decision.
    """
    narrow = augmented.narrow[:-1]
    kept, triangle = _qr_skipping(augmented, weights, aliasing, narrow=True)
    change = np.zeros((len(narrow), len(narrow)))
    square = triangle[:, :-1][:, kept]
    change[np.ix_(kept, kept)] = upper_inverse(square) * square.diagonal()  # so T's diagonal is 1
    numeric = np.isin(narrow, list(augmented.columns))
    change[:, ~numeric] = np.eye(len(narrow))[:, ~numeric]

    mixtures = np.zeros((augmented.width, np.count_nonzero(numeric)))
    mixtures[narrow] = change[:, numeric]
    changed = dict(zip(narrow[numeric].tolist(), augmented.times(mixtures).T, strict=True))
    response = augmented.width - 1
    shift = {response: augmented.shift.get(response, 0.0)}
    better = replace(augmented, columns=augmented.columns | changed, shift=shift)
    inner = _by_cholesky(better, weights, _Gram(better, weights), aliasing)
    if inner is None:
        return None
    root = inner.root
    root[narrow] = change @ root[narrow]
    return Factorisation(inner.kept, root, inner.effects, gram.lengths, by_qr=True)


def _narrow_block_is_collinear(augmented: Matrix, gram: np.ndarray) -> bool:
    narrow = augmented.narrow[:-1]
    lengths = np.sqrt(gram.diagonal()[narrow])
    if not len(narrow) or not lengths.all():
        return False
    cosines = gram[np.ix_(narrow, narrow)] / np.outer(lengths, lengths)
    announce(len(narrow), passes=10)
    return bool(np.linalg.eigvalsh(cosines)[0] < 1 / _INFLATION_LIMIT)


def _underflows(augmented: Matrix, squares: list[float]) -> bool:
    """A square of zero is in order for a column that is constant, and an underflow otherwise."""
    tiny = (at for at in augmented.columns if squares[at] <= 1 / _SQUARE_LIMIT)
    return any((augmented.column(at) != augmented.shifts[at]).any() for at in tiny)


def _require_squarable(augmented: Matrix, squares: list[float]) -> None:
    overflow = not sum(squares) < _SQUARE_LIMIT
    if not overflow and min(squares) > 1 / _SQUARE_LIMIT:
        return
    if overflow or _underflows(augmented, squares):
        raise NbregError(
            "Some values or weights are too large or too small to be squared. Rescale them."
        )


def factorise(
    augmented: Matrix,
    weights: np.ndarray | None,
    tol: float,
    norms: np.ndarray | None,
    careful: bool,
) -> Factorisation:
    """`norms` replace the columns' own in the aliasing test. `careful` goes straight to QR."""
    gram = _Gram(augmented, weights)
    _require_squarable(augmented, gram.squares)
    aliasing = _Aliasing.of(augmented, gram, tol, norms)
    if not careful:
        mixed = augmented.wide and _narrow_block_is_collinear(augmented, gram.matrix)
        fast = (_by_both if mixed else _by_cholesky)(augmented, weights, gram, aliasing)
        if fast:
            return fast
    kept, triangle = _qr_skipping(augmented, weights, aliasing, narrow=False)
    return _finished(kept, triangle, gram.lengths, by_qr=True)
