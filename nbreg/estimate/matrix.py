"""A design matrix held as its columns and factor codes. It is dense only a few rows at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from nbreg.caching import cached
from nbreg.progress import tracked

_CHUNK_CELLS = 2**17  # stays in the processor's cache
_LEAST_CHUNK_ROWS = 2048
_MOST_CHUNK_ROWS = 8192  # `precise` sums this many products without rounding
_FEW_LINES = 11
_DOUBLE = np.dtype(float)
_ALL = slice(None)
_WIDE = 16  # beyond this many dummies, summing by level beats expanding them


def typical(values: np.ndarray) -> float:
    """A value near the middle. Subtracting it nearly centres, and is exact for whole numbers."""
    sample = values[:: len(values) // 16 + 1].tolist()
    sample.sort()
    return float(sample[len(sample) // 2])


def _squared(chunk: np.ndarray) -> np.ndarray:
    """`chunk @ chunk.T`. For a few long lines, BLAS is twice as quick taking one at a time."""
    if chunk.shape[1] < _LEAST_CHUNK_ROWS or len(chunk) > _FEW_LINES:
        return np.asarray(chunk.dot(chunk.T))
    square = np.empty((len(chunk), len(chunk)))
    for at, line in enumerate(chunk):
        square[at, : at + 1] = square[: at + 1, at] = chunk[: at + 1].dot(line)
    return square


def roots_of(weights: np.ndarray | None) -> Callable[[slice], np.ndarray] | None:
    """The `scale` that makes weighted least squares plain."""
    return None if weights is None else lambda rows: np.sqrt(weights[rows])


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


def _too_long(dummies: tuple[Dummies, ...]) -> tuple[Dummies, ...]:
    return tuple(block for block in dummies if len(block.at) > _WIDE)


@dataclass(eq=False)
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

    def __post_init__(self) -> None:
        # The factors that are too long to expand.
        self.wide = _too_long(self.dummies) if self.dummies else ()
        self._whole: np.ndarray | None = None  # the one chunk of a small matrix, once it is filled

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

    def shifted(self, shift: dict[int, float]) -> Matrix:
        return Matrix(self.rows, self.width, self.columns, self.dummies, self.intercept, shift)

    def centred(self, response: np.ndarray | None = None) -> Matrix:
        """With any `response` as a last column. Beside an intercept, numbers move near zero."""
        columns = self.columns if response is None else {**self.columns, self.width: response}
        width = self.width + (response is not None)
        shift = {at: typical(values) for at, values in columns.items()} if self.intercept else {}
        return Matrix(self.rows, width, columns, self.dummies, self.intercept, shift)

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

    @cached
    def shifts(self) -> np.ndarray:
        return np.array([self.shift.get(at, 0.0) for at in range(self.width)])

    @cached
    def narrow(self) -> np.ndarray:
        """The positions of the columns that belong to no wide factor."""
        narrow = np.ones(self.width + 1, dtype=bool)
        for block in self.wide:
            narrow[block.at] = False
        return np.flatnonzero(narrow[:-1])

    def _fill(self, chunk: np.ndarray, rows: slice, narrow: bool) -> None:
        """`chunk` has a spare last line, which takes the baselines' entries."""
        slot = self._fill_dummies(chunk, rows, narrow) if self.dummies else None
        if self.intercept:
            chunk[0].fill(1.0)
        for at, values in self.columns.items():
            line = chunk[at if slot is None else slot[at]]
            if values.dtype is _DOUBLE:
                np.subtract(values if rows is _ALL else values[rows], self.shift.get(at, 0.0), line)
            else:  # casting first is quicker than within the subtraction
                line[:] = values[rows]
                line -= self.shift.get(at, 0.0)

    def _fill_dummies(self, chunk: np.ndarray, rows: slice, narrow: bool) -> np.ndarray:
        """Returns each column's line in the chunk."""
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
        return slot

    def chunks(
        self, narrow: bool = False, scale: Callable[[slice], np.ndarray] | None = None
    ) -> Iterable[tuple[slice, np.ndarray]]:
        """Transposed runs of rows, each times its `scale`. They are lent: read, but don't keep."""
        height = len(self.narrow) if narrow and self.wide else self.width
        if narrow or not self.wide:
            whole = self._one_chunk(height)
            if whole is not None:
                rows = slice(0, self.rows)
                return [(rows, whole if scale is None else whole * scale(rows))]
        step = min(max(_CHUNK_CELLS // (height + 1), _LEAST_CHUNK_ROWS), _MOST_CHUNK_ROWS)
        return self._runs(height, step, narrow, scale)

    def _one_chunk(self, height: int) -> np.ndarray | None:
        """All the narrow columns, if they are small enough to keep."""
        is_small = self.rows <= _MOST_CHUNK_ROWS and self.rows * height <= _CHUNK_CELLS
        if self._whole is None and is_small:
            buffer = np.zeros((height + 1, self.rows))
            self._fill(buffer, _ALL, narrow=True)
            self._whole = buffer[:-1]
        return self._whole

    def _runs(
        self, height: int, step: int, narrow: bool, scale: Callable[[slice], np.ndarray] | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        buffer = np.zeros((height + 1, min(step, self.rows)))
        starts = range(0, self.rows, step)
        for start in tracked(starts, len(starts), unit="blocks"):
            rows = slice(start, min(start + step, self.rows))
            chunk = buffer[:, : rows.stop - start]
            self._fill(chunk, rows, narrow)
            if scale is not None:
                chunk[:-1] *= scale(rows)
            yield rows, chunk[:-1]

    def dense(self) -> np.ndarray:
        lines = np.zeros((self.width + 1, self.rows))
        starts = range(0, self.rows, _MOST_CHUNK_ROWS)
        for start in tracked(starts, len(starts), unit="blocks"):
            rows = slice(start, start + _MOST_CHUNK_ROWS)
            self._fill(lines[:, rows], rows, narrow=False)
        return lines[:-1].T

    def products(self, right: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """`X @ right` in runs of rows."""
        wide = self.wide
        narrow = right[self.narrow] if wide else right
        padded = np.concatenate([right, np.zeros((1, *right.shape[1:]))]) if wide else right
        for rows, chunk in self.chunks(narrow=True):
            product = chunk.T.dot(narrow)
            for block in wide:
                picked = padded[block.at[block.codes[rows]]]
                product += picked if block.values is None else (picked.T * block.values[rows]).T
            yield rows, product

    def times(self, right: np.ndarray) -> np.ndarray:
        if self._whole is not None and not self.wide:
            return np.asarray(self._whole.T.dot(right))
        result = np.empty((self.rows, *right.shape[1:]))
        for rows, product in self.products(right):
            result[rows] = product
        return result

    def sums(self, scale: np.ndarray | None = None) -> np.ndarray:
        """`X' scale`, or the column totals."""
        totals = np.zeros(self.width + 1)
        if scale is None and not self.dummies and not self.shift:  # nothing needs filling in
            totals[0] = self.rows if self.intercept else 0
            totals[list(self.columns)] = [each.sum(dtype=float) for each in self.columns.values()]
            return totals[:-1]
        for rows, chunk in self.chunks(narrow=True):
            totals[self.narrow] += chunk.sum(axis=1) if scale is None else chunk @ scale[rows]
        for block in self.wide:
            totals[block.at] += np.bincount(block.codes, block.scaled(scale), len(block.at))
        return totals[:-1]

    def group_sums(self, codes: np.ndarray, groups: int, scale: np.ndarray | None) -> np.ndarray:
        """Each column's scaled total in each group, as columns by groups."""
        totals = np.zeros((self.width + 1, groups))
        for rows, chunk in self.chunks(True, None if scale is None else scale.__getitem__):
            for at, values in zip(self.narrow, chunk, strict=True):
                np.add.at(totals[at], codes[rows], values)
        for block in self.wide:
            entries = block.scaled(scale)
            cells = (block.at * groups)[block.codes] + codes
            np.add.at(totals.reshape(-1), cells, 1.0 if entries is None else entries)
        return totals[:-1]

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """`X'WX`."""
        if weights is None and not self.wide and (whole := self._one_chunk(self.width)) is not None:
            return _squared(whole)
        return self._gram_in_runs(weights)

    def _gram_in_runs(self, weights: np.ndarray | None) -> np.ndarray:
        squares = (_squared(chunk) for _, chunk in self.chunks(True, roots_of(weights)))
        narrow: np.ndarray = reduce(operator.iadd, squares)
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
