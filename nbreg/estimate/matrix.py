"""A design matrix held as its columns and factor codes. It is dense only a few rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nbreg.progress import tracked

_CHUNK_CELLS = 2**17  # stays in the processor's cache
_LEAST_CHUNK_ROWS = 2048
_MOST_CHUNK_ROWS = 8192  # `precise` sums this many products without rounding
_WIDE = 16  # beyond this many dummies, summing by level beats expanding them


def typical(values: np.ndarray) -> float:
    """A value near the middle. Subtracting it nearly centres, and is exact for whole numbers."""
    sample = sorted(values[:: len(values) // 16 + 1].tolist())
    return float(sample[len(sample) // 2])


@dataclass(frozen=True, eq=False)
class Dummies:
    """Row i holds `values[i]` (or 1) in column `at[codes[i]]`. A baseline level is at -1."""

    codes: np.ndarray
    at: np.ndarray
    values: np.ndarray | None = None

    def scaled(self, scale: np.ndarray | None) -> np.ndarray | None:
        """Each row's entry times `scale`, where None stands for ones."""
        if self.values is None:
            return scale
        return self.values if scale is None else self.values * scale

    def take(self, rows: np.ndarray | slice) -> Dummies:
        values = None if self.values is None else self.values[rows]
        return Dummies(self.codes[rows], self.at, values)


@dataclass(frozen=True, eq=False)
class Matrix:
    """An intercept is column 0. Every operation sees each numeric column less its `shift`.

    Arrays indexed by column often have a spare last entry, which a baseline's -1 picks.
    """

    rows: int
    width: int
    columns: dict[int, np.ndarray]
    dummies: tuple[Dummies, ...] = ()
    intercept: bool = False
    shift: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: int, columns: Iterable[np.ndarray], intercept: bool = False) -> Matrix:
        first = int(intercept)
        numbered = dict(enumerate(columns, start=first))
        return cls(rows, first + len(numbered), numbered, intercept=intercept)

    def beside(self, other: Matrix) -> Matrix:
        """Both sets of columns. `other` has no intercept."""
        start = self.width
        columns = self.columns | {start + at: values for at, values in other.columns.items()}
        moved = [
            replace(block, at=np.where(block.at < 0, -1, block.at + start))
            for block in other.dummies
        ]
        dummies = (*self.dummies, *moved)
        return Matrix(self.rows, start + other.width, columns, dummies, self.intercept)

    def with_columns(self, columns: Iterable[np.ndarray]) -> Matrix:
        added = dict(enumerate(columns, start=self.width))
        width = self.width + len(added)
        return Matrix(self.rows, width, self.columns | added, self.dummies, self.intercept)

    def first(self, width: int) -> Matrix:
        """The leading columns, up to the end of a term."""
        columns = {at: values for at, values in self.columns.items() if at < width}
        dummies = tuple(block for block in self.dummies if block.at.max() < width)
        return Matrix(self.rows, width, columns, dummies, self.intercept, self.shift)

    def keeping(self, kept: np.ndarray) -> Matrix:
        """The flagged columns, numbered afresh."""
        place = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        columns = {int(place[at]): values for at, values in self.columns.items() if kept[at]}
        dummies = tuple(replace(block, at=place[block.at]) for block in self.dummies)
        intercept = self.intercept and bool(kept[0])
        return Matrix(self.rows, int(kept.sum()), columns, dummies, intercept)

    def take(self, rows: np.ndarray) -> Matrix:
        columns = {at: values[rows] for at, values in self.columns.items()}
        dummies = tuple(block.take(rows) for block in self.dummies)
        return Matrix(len(rows), self.width, columns, dummies, self.intercept, self.shift)

    def centred(self) -> Matrix:
        """Numeric columns moved near zero, which an intercept makes harmless."""
        movable = self.columns if self.intercept else {}
        shift = {at: typical(values) for at, values in movable.items()}
        return Matrix(self.rows, self.width, self.columns, self.dummies, self.intercept, shift)

    def column(self, at: int) -> np.ndarray:
        """One column, unshifted."""
        if at in self.columns:
            return np.asarray(self.columns[at], dtype=float)
        for block in self.dummies:
            levels = block.at == at
            if levels.any():
                entries = 1.0 if block.values is None else block.values
                return np.where(levels[block.codes], entries, 0.0)
        return np.ones(self.rows)

    @cached_property
    def shifts(self) -> np.ndarray:
        return np.array([self.shift.get(at, 0.0) for at in range(self.width)])

    @property
    def wide(self) -> list[Dummies]:
        """The factors that are too long to expand."""
        return [block for block in self.dummies if len(block.at) > _WIDE]

    @cached_property
    def narrow(self) -> np.ndarray:
        """The positions of the other columns."""
        if not self.wide:
            return np.arange(self.width)
        narrow = np.ones(self.width + 1, dtype=bool)
        for block in self.wide:
            narrow[block.at] = False
        return np.flatnonzero(narrow[:-1])

    def _fill(self, chunk: np.ndarray, rows: slice, narrow: bool) -> None:
        slot = np.arange(self.width + 1)
        blocks = self.dummies
        if narrow and self.wide:
            slot[self.narrow] = np.arange(len(self.narrow))
            blocks = tuple(block for block in blocks if block not in self.wide)
        slot[-1] = -1
        for block in blocks:
            slots = slot[block.at]
            chunk[slots] = 0
            entries = 1 if block.values is None else block.values[rows]
            chunk[slots[block.codes[rows]], np.arange(chunk.shape[1])] = entries
        if self.intercept:
            chunk[0] = 1
        for at, values in self.columns.items():
            shift = self.shift.get(at, 0.0)
            np.subtract(values[rows], shift, out=chunk[slot[at]], dtype=float, casting="unsafe")

    @cached_property
    def _whole(self) -> np.ndarray:
        """The narrow columns of a matrix that is small enough to be one chunk, transposed."""
        chunk = np.zeros((len(self.narrow) + 1, self.rows))
        self._fill(chunk, slice(None), narrow=True)
        return chunk[:-1]

    def chunks(self, narrow: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
        """Transposed runs of rows, in a buffer that the caller may scale and the next reuses."""
        height = len(self.narrow) if narrow else self.width
        step = min(max(_CHUNK_CELLS // (height + 1), _LEAST_CHUNK_ROWS), _MOST_CHUNK_ROWS)
        small = 0 < self.rows <= step and self.rows * height <= _CHUNK_CELLS
        if small and height == len(self.narrow):
            yield slice(0, self.rows), self._whole.copy()
            return
        buffer = np.zeros((height + 1, min(step, self.rows)))
        starts = range(0, self.rows, step)
        for start in tracked(starts, len(starts), unit=" blocks"):
            rows = slice(start, min(start + step, self.rows))
            chunk = buffer[:, : rows.stop - start]
            self._fill(chunk, rows, narrow)
            yield rows, chunk[:-1]

    def dense(self) -> np.ndarray:
        result = np.empty((self.width, self.rows))
        for rows, chunk in self.chunks():
            result[:, rows] = chunk
        return result.T

    def products(self, right: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """`X @ right` in runs of rows."""
        wide = self.wide
        narrow = right[self.narrow] if wide else right
        padded = np.concatenate([right, np.zeros((1, *right.shape[1:]))]) if wide else right
        for rows, chunk in self.chunks(narrow=True):
            product = chunk.T @ narrow
            for block in wide:
                picked = padded[block.at[block.codes[rows]]]
                product += picked if block.values is None else (picked.T * block.values[rows]).T
            yield rows, product

    def times(self, right: np.ndarray) -> np.ndarray:
        result = np.empty((self.rows, *right.shape[1:]))
        for rows, product in self.products(right):
            result[rows] = product
        return result

    def sums(self, scale: np.ndarray | None = None) -> np.ndarray:
        """`X' scale`, or the column totals."""
        totals = np.zeros(self.width + 1)
        for rows, chunk in self.chunks(narrow=True):
            totals[self.narrow] += chunk.sum(axis=1) if scale is None else chunk @ scale[rows]
        for block in self.wide:
            totals[block.at] += np.bincount(block.codes, block.scaled(scale), len(block.at))
        return totals[:-1]

    def group_sums(self, codes: np.ndarray, groups: int, scale: np.ndarray | None) -> np.ndarray:
        """Each column's scaled total in each group, as columns by groups."""
        totals = np.zeros((self.width + 1, groups))
        for rows, chunk in self.chunks(narrow=True):
            if scale is not None:
                chunk *= scale[rows]
            for at, values in zip(self.narrow, chunk, strict=True):
                np.add.at(totals[at], codes[rows], values)
        for block in self.wide:
            entries = block.scaled(scale)
            cells = (block.at * groups)[block.codes] + codes
            np.add.at(totals.reshape(-1), cells, 1.0 if entries is None else entries)
        return totals[:-1]

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """`X'WX`."""
        narrow = np.zeros((len(self.narrow), len(self.narrow)))
        for rows, chunk in self.chunks(narrow=True):
            if weights is not None:
                chunk *= np.sqrt(weights[rows])
            narrow += chunk @ chunk.T
        if not self.wide:
            return narrow
        result = np.zeros((self.width, self.width))
        result[np.ix_(self.narrow, self.narrow)] = narrow
        for block in self.wide:
            # A dummy's products with every column are that column's totals in its level.
            used = block.at >= 0
            cross = self.group_sums(block.codes, len(block.at), block.scaled(weights))[:, used]
            result[:, block.at[used]] = cross
            result[block.at[used]] = cross.T
        return result
