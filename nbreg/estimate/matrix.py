"""A design matrix held as its columns and factor codes. It is only ever dense a few rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

_CHUNK_CELLS = 2**17  # stays in the processor's cache
_LEAST_CHUNK_ROWS = 2048
_MOST_CHUNK_ROWS = 8192  # `precise` sums this many products without rounding
_WIDE = 16  # beyond this many dummies, summing by level beats expanding them


def typical(values: np.ndarray) -> float:
    """A value near the middle. Subtracting it is nearly as good as centring, and exact for whole numbers."""
    sample = sorted(values[:: len(values) // 16 + 1].tolist())
    return float(sample[len(sample) // 2])


@dataclass(frozen=True, eq=False)
class Dummies:
    """Row i holds `values[i]` (or 1) in column `at[codes[i]]`. A baseline level is at -1."""

    codes: np.ndarray
    at: np.ndarray
    values: np.ndarray | None = None

    def scaled(self, scale: np.ndarray | None) -> np.ndarray | None:
        return (
            scale if self.values is None else self.values if scale is None else self.values * scale
        )

    def take(self, rows: np.ndarray | slice) -> Dummies:
        return Dummies(
            self.codes[rows], self.at, None if self.values is None else self.values[rows]
        )


@dataclass(frozen=True, eq=False)
class Matrix:
    """An intercept is column 0. Every operation sees each numeric column less its `shift`."""

    rows: int
    width: int
    columns: dict[int, np.ndarray]
    dummies: tuple[Dummies, ...] = ()
    intercept: bool = False
    shift: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: int, columns: Iterable[np.ndarray], intercept: bool = False) -> Matrix:
        numbered = dict(enumerate(columns, start=intercept))
        return cls(rows, len(numbered) + intercept, numbered, intercept=intercept)

    def beside(self, other: Matrix) -> Matrix:
        """Both sets of columns. `other` has no intercept."""
        start = self.width
        columns = self.columns | {start + at: values for at, values in other.columns.items()}
        moved = (
            replace(block, at=np.where(block.at < 0, -1, block.at + start))
            for block in other.dummies
        )
        return Matrix(
            self.rows, start + other.width, columns, (*self.dummies, *moved), self.intercept
        )

    def with_columns(self, columns: Iterable[np.ndarray]) -> Matrix:
        return self.beside(Matrix.of(self.rows, columns))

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
        return Matrix(
            self.rows, int(kept.sum()), columns, dummies, self.intercept and bool(kept[0])
        )

    def take(self, rows: np.ndarray) -> Matrix:
        columns = {at: values[rows] for at, values in self.columns.items()}
        return replace(
            self, rows=len(rows), columns=columns, dummies=tuple(b.take(rows) for b in self.dummies)
        )

    def centred(self) -> Matrix:
        """Numeric columns moved near zero, which an intercept makes harmless."""
        shift = (
            {at: typical(values) for at, values in self.columns.items()} if self.intercept else {}
        )
        return Matrix(self.rows, self.width, self.columns, self.dummies, self.intercept, shift)

    def column(self, at: int) -> np.ndarray:
        """One column, unshifted."""
        if at in self.columns:
            return np.asarray(self.columns[at], dtype=float)
        for block in self.dummies:
            if (hit := block.at == at).any():
                return np.where(
                    hit[block.codes], 1.0 if block.values is None else block.values, 0.0
                )
        return np.ones(self.rows)

    @cached_property
    def shifts(self) -> np.ndarray:
        return np.array([self.shift.get(at, 0.0) for at in range(self.width)])

    @cached_property
    def wide(self) -> list[Dummies]:
        return [block for block in self.dummies if len(block.at) > _WIDE]

    @cached_property
    def _narrow(self) -> np.ndarray:
        """The columns that are cheap to expand."""
        narrow = np.ones(self.width + 1, dtype=bool)
        for block in self.wide:
            narrow[block.at] = False
        return narrow[:-1].nonzero()[0]

    def chunks(self, narrow: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
        """Transposed runs of rows, in a buffer that the caller may overwrite and the next run reuses."""
        held = self._narrow if narrow else np.arange(self.width)
        slot = np.full(self.width + 1, -1)  # the buffer's spare last line takes the baselines
        slot[held] = np.arange(len(held))
        blocks = [
            (block, slot[block.at]) for block in self.dummies if not (narrow and block in self.wide)
        ]
        step = min(max(_CHUNK_CELLS // (len(held) + 1), _LEAST_CHUNK_ROWS), _MOST_CHUNK_ROWS)
        buffer = np.zeros((len(held) + 1, min(step, self.rows)))
        for start in range(0, self.rows, step):
            rows = slice(start, min(start + step, self.rows))
            chunk = buffer[:, : rows.stop - start]
            for block, slots in blocks:
                chunk[slots] = 0
                entries = 1 if block.values is None else block.values[rows]
                chunk[slots[block.codes[rows]], np.arange(chunk.shape[1])] = entries
            if self.intercept:
                chunk[0] = 1
            for at, values in self.columns.items():
                np.subtract(values[rows], self.shift.get(at, 0.0), out=chunk[slot[at]], dtype=float)
            yield rows, chunk[:-1]

    def dense(self) -> np.ndarray:
        result = np.empty((self.width, self.rows))
        for rows, chunk in self.chunks():
            result[:, rows] = chunk
        return result.T

    def products(self, right: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """`X @ right` in runs of rows."""
        narrow = right[self._narrow]
        padded = np.concatenate([right, np.zeros((1, *right.shape[1:]))]) if self.wide else right
        for rows, chunk in self.chunks(narrow=True):
            product = chunk.T @ narrow
            for block in self.wide:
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
            totals[self._narrow] += chunk.sum(axis=1) if scale is None else chunk @ scale[rows]
        for block in self.wide:
            totals[block.at] += np.bincount(block.codes, block.scaled(scale), len(block.at))
        return totals[:-1]

    def group_sums(self, codes: np.ndarray, groups: int, scale: np.ndarray | None) -> np.ndarray:
        """Each column's scaled total in each group, as columns by groups."""
        totals = np.zeros((self.width + 1, groups))
        for rows, chunk in self.chunks(narrow=True):
            if scale is not None:
                chunk *= scale[rows]
            for at, values in zip(self._narrow, chunk, strict=True):
                np.add.at(totals[at], codes[rows], values)
        for block in self.wide:
            entries = block.scaled(scale)
            cells = (block.at * groups)[block.codes] + codes
            np.add.at(totals.reshape(-1), cells, 1.0 if entries is None else entries)
        return totals[:-1]

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """`X'WX`."""
        narrow = np.zeros((len(self._narrow),) * 2)
        for rows, chunk in self.chunks(narrow=True):
            if weights is not None:
                chunk *= np.sqrt(weights[rows])
            narrow += chunk @ chunk.T
        if not self.wide:
            return narrow
        result = np.zeros((self.width, self.width))
        result[np.ix_(self._narrow, self._narrow)] = narrow
        for block in self.wide:
            used = block.at >= 0
            cross = self.group_sums(block.codes, len(block.at), block.scaled(weights))[:, used]
            result[:, block.at[used]], result[block.at[used]] = cross, cross.T
        return result
