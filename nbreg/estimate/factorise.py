"""The triangular factor of [X y], taken in column order so that aliasing is decided as R decides it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.matrix import Matrix

# The cross-product loses as many digits as the largest variance inflation has.
_INFLATION_LIMIT = 1e5
# Dummies are summed almost without rounding, and one rare baseline level inflates them all.
_WIDE_INFLATION_LIMIT = 1e8
_SUSPECT = 1e-11  # a squared pivot this small may be rounding alone
_PANEL = 64


@dataclass(frozen=True, eq=False)
class Factorisation:
    """`W^½ X root` has orthonormal columns, and `effects` are the response's coordinates in them."""

    kept: np.ndarray
    root: np.ndarray
    effects: np.ndarray
    lengths: np.ndarray  # of the shifted columns, the response last
    by_qr: bool

    @property
    def inflation(self) -> float:
        return float((np.vecdot(self.root, self.root) * self.lengths[:-1] ** 2).max(initial=1))


class _Aliasing:
    """A column is aliased when earlier ones leave less of it than `tol` times its norm."""

    def __init__(
        self, both: Matrix, gram: np.ndarray, tol: float, norms: np.ndarray | None
    ) -> None:
        self.both = both
        shifted = squares = gram.diagonal()
        if both.intercept:
            means = gram[0] / gram[0, 0]
            centred = np.maximum(shifted - means * gram[0], 0)
            squares = centred + gram[0, 0] * (means + both.shifts) ** 2
        # The factorisation rounds in proportion to the shifted column, so less than `tol` of that
        # is nothing, even for whole numbers. A dummy is never shifted.
        self.surely = tol * (np.sqrt(np.minimum(shifted, squares)) if norms is None else norms)
        self.possibly = tol * (np.sqrt(squares) if norms is None else norms)

    def none_of(self, leftovers: np.ndarray) -> bool:
        return bool((leftovers > self.possibly[: len(leftovers)]).all())

    def holds(self, at: int, leftover: float) -> bool:
        if not self.surely[at] < leftover <= self.possibly[at]:
            return bool(leftover <= self.surely[at])
        # Whole numbers are exact, so their distance from zero says nothing about noise.
        values = self.both.column(at)
        return not (np.abs(values).max() < 2**53 and (values == np.round(values)).all())


def _finished(
    kept: np.ndarray, triangle: np.ndarray, lengths: np.ndarray, by_qr: bool
) -> Factorisation:
    """`triangle` has a line for each kept column, and a column for all of [X y]."""
    root = np.zeros((len(kept), len(triangle)))
    root[kept] = np.linalg.inv(triangle[:, :-1][:, kept])
    return Factorisation(kept, root, triangle[:, -1].copy(), lengths, by_qr)


def _cholesky_skipping(gram: np.ndarray, aliasing: _Aliasing) -> tuple[np.ndarray, np.ndarray]:
    width = len(gram) - 1
    triangle, kept = gram[:-1].copy(), np.zeros(width, dtype=bool)
    for start in range(0, width, _PANEL):
        panel = slice(start, min(start + _PANEL, width))
        triangle[panel, start:] -= triangle[:start, panel].T @ triangle[:start, start:]
        for at in range(panel.start, panel.stop):
            line = triangle[at, at:] - triangle[start:at, at] @ triangle[start:at, at:]
            kept[at] = line[0] > _SUSPECT * gram[at, at] and not aliasing.holds(at, line[0] ** 0.5)
            triangle[at] = 0
            if kept[at]:
                triangle[at, at:] = line / line[0] ** 0.5
    return kept, triangle[kept]


def _by_cholesky(
    both: Matrix, weights: np.ndarray | None, gram: np.ndarray, aliasing: _Aliasing
) -> Factorisation | None:
    """The fast way, or None where digits or an aliasing decision are at risk."""
    lengths = np.sqrt(gram.diagonal())
    padded = gram.copy()
    padded[-1, -1] = 2 * gram[-1, -1] + 1  # a perfect fit must not stop the factorisation
    try:
        kept, triangle = (
            np.ones(len(gram) - 1, dtype=bool),
            np.linalg.cholesky(padded, upper=True)[:-1],
        )
        pivots = triangle.diagonal()
        clear = aliasing.none_of(pivots) and (pivots > _SUSPECT**0.5 * lengths[:-1]).all()
    except np.linalg.LinAlgError:
        clear = False
    if not clear:
        kept, triangle = _cholesky_skipping(gram, aliasing)
    result = _finished(kept, triangle, lengths, by_qr=False)
    if result.inflation > (_WIDE_INFLATION_LIMIT if both.wide else _INFLATION_LIMIT):
        return None
    if clear or not len(suspects := np.flatnonzero(~kept & (lengths[:-1] > 0))):
        return result
    # A squared pivot can't resolve `tol`, so what is left of each skipped column is measured in the data.
    relations = np.vstack([-result.root @ triangle[:, suspects], np.zeros(len(suspects))])
    relations[suspects, np.arange(len(suspects))] = 1
    squares = np.zeros(len(suspects))
    for rows, left in both.products(relations):
        squares += (left**2).sum(axis=0) if weights is None else weights[rows] @ left**2
    return result if all(map(aliasing.holds, suspects.tolist(), np.sqrt(squares))) else None


def _by_qr(
    both: Matrix, weights: np.ndarray | None, gram: np.ndarray, aliasing: _Aliasing
) -> Factorisation:
    triangle = np.empty((0, both.width))
    for rows, chunk in both.chunks():
        if weights is not None:
            chunk *= np.sqrt(weights[rows])
        triangle = np.asarray(np.linalg.qr(np.hstack([triangle.T, chunk]).T, mode="r"))
    kept, rank = np.zeros(both.width - 1, dtype=bool), 0
    for at in range(both.width - 1):
        # Each skipped column leaves one more entry below the diagonal, which a reflection folds back.
        rest = triangle[rank : at + 1, at:]
        leftover = float(np.linalg.norm(rest[:, 0]))
        if aliasing.holds(at, leftover):
            continue
        if len(rest) > 1:
            mirror = rest[:, 0].copy()
            mirror[0] += np.copysign(leftover, mirror[0])
            rest -= np.outer(mirror, 2 * (mirror @ rest) / (mirror @ mirror))
            rest[1:, 0] = 0
        kept[at], rank = True, rank + 1
    return _finished(kept, triangle[:rank], np.sqrt(gram.diagonal()), by_qr=True)


def factorise(
    both: Matrix, weights: np.ndarray | None, tol: float, norms: np.ndarray | None, careful: bool
) -> Factorisation:
    """`both` is X with y as its last column. `norms` replace the columns' own in the aliasing test."""
    gram = both.gram(weights)
    squares = gram.diagonal()
    if not 1e-280 < squares.min() <= squares.max() < 1e280:
        tiny = (at for at in both.columns if squares[at] <= 1e-280)
        if not squares.max() < 1e280 or any(
            (both.column(at) != both.shifts[at]).any() for at in tiny
        ):
            raise NbregError(
                "Some values or weights are too large or too small to be squared. Rescale them."
            )
    aliasing = _Aliasing(both, gram, tol, norms)
    fast = None if careful else _by_cholesky(both, weights, gram, aliasing)
    return fast or _by_qr(both, weights, gram, aliasing)
