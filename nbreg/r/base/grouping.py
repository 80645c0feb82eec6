"""Sorting rows and dividing them into groups, for every function that works group by group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from nbreg.design.timeline import TimeOrder
from nbreg.errors import NbregError, count
from nbreg.estimate.descriptive import group_means
from nbreg.runtime.coercion import categories
from nbreg.runtime.objects import Builtin
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import (
    as_integers,
    concatenated,
    is_whole_type,
    nan_entries,
    pick,
    with_nan_level,
)


def sort_codes(value: Value, descending: bool = False, missing_first: bool = False) -> np.ndarray:
    """Whole numbers that sort as the values do. Text goes by code point, as in dplyr.

    NaN ties with NA, unless they come first: then it follows NA, as in data.table.
    """
    coded = categories(value)
    if coded.kind == "text":
        coded = coded.with_levels(sorted(coded.levels))
    size = len(coded.keys)
    ranks = np.arange(size)[::-1] if descending else np.arange(size)
    if not missing_first:
        return coded.spread(ranks, size)
    undefined = nan_entries(value)
    codes = coded.spread(ranks, -2)
    return codes if undefined is None else np.where(undefined.ravel(), -1, codes)


def sorted_rows(codes: Sequence[np.ndarray]) -> np.ndarray:
    """A stable order, by the first codes and then by the later ones."""
    return np.asarray(np.lexsort(codes[::-1]))


@dataclass(frozen=True)
class Grouping:
    """Each row's group, counted from 0. A missing key makes a group like any other."""

    codes: np.ndarray
    size: int

    @classmethod
    def of(cls, keys: Sequence[Value], rows: int = 0, sort: bool = True) -> Grouping:
        """In the order of the keys, or else of first appearance. With no keys, `rows` are one."""
        if not keys:
            return cls(np.zeros(rows, dtype=np.intp), 1)
        codes = np.zeros(len(keys[0]), dtype=np.int64)
        for key in keys:
            own = sort_codes(with_nan_level(categories(key), key))
            combined = codes * (own.max(initial=0) + 1) + own
            codes = pd.factorize(combined, sort=sort)[0].astype(np.int64)
        return cls(codes.astype(np.intp), int(codes.max(initial=-1)) + 1)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.size)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        order = np.argsort(self.codes, kind="stable")
        ends = np.cumsum(self.counts).tolist()
        return [order[start:end] for start, end in pairwise([0, *ends])]

    @cached_property
    def previous(self) -> np.ndarray:
        """Each row's last row before it in its group, or -1."""
        return TimeOrder.of_rows(len(self.codes), self.codes).earlier(1)

    def reduced(self, function: object, value: Value) -> Vector | None:
        """A common summary of all groups at once. None for what needs a call per group."""
        name = function.name if isinstance(function, Builtin) else None
        if name == "length":
            return Vector(self.counts)
        plain = value.kind in ("number", "logical") and value.data.ndim == 1
        if name not in ("mean", "sum", "var", "sd") or not plain or not len(value):
            return None
        values = np.asarray(value.data, dtype=float)
        if name == "sum":
            totals = np.bincount(self.codes, values, self.size)
            return Vector(as_integers(totals) if is_whole_type(value) else totals)
        means = group_means(values, self.codes, self.size)
        if name == "mean":
            return Vector(means)
        if not np.isfinite(means).all():  # which calls for a note, or for R's NaN
            return None
        squares = np.bincount(self.codes, (values - means[self.codes]) ** 2, self.size)
        variances = np.where(self.counts > 1, squares / np.maximum(self.counts - 1, 1), np.nan)
        return Vector(variances if name == "var" else np.sqrt(variances))

    @property
    def firsts(self) -> np.ndarray:
        """The first row of each group."""
        return np.asarray(np.unique(self.codes, return_index=True)[1])


def scattered(parts: Sequence[Value], groups: Sequence[np.ndarray], name: str) -> Value:
    """Each group's result put back in its rows. A single value fills its whole group."""
    lengths = np.array([part.size for part in parts], dtype=np.intp)
    sizes = np.array([len(rows) for rows in groups], dtype=np.intp)
    misfits = (lengths != 1) & (lengths != sizes)
    if misfits.any():
        at = np.argmax(misfits)
        raise NbregError(
            f"`{name}` gives {count(lengths[at], 'value')} for {count(sizes[at], 'row')}."
            " It must give one value, or one for each row."
        )
    repeats = np.repeat(np.where(lengths == 1, sizes, 1), lengths)
    sources = np.empty(sizes.sum(), dtype=np.intp)
    sources[np.concatenate([sources[:0], *groups])] = np.repeat(np.arange(lengths.sum()), repeats)
    return pick(concatenated(parts), sources)


def stacked(
    columns: Mapping[str, Sequence[Value]], groups: int
) -> tuple[np.ndarray, dict[str, Value]]:
    """Each group's results under one another, and the number of rows that each group takes."""
    lengths = {name: np.array([part.size for part in parts]) for name, parts in columns.items()}
    sizes = np.ones(groups, dtype=np.intp)
    for name, own in lengths.items():
        if ((own != sizes) & (own != 1) & (sizes != 1)).any():
            raise NbregError(f"`{name}` gives another number of values than the results before it.")
        sizes = np.where(own == 1, sizes, own)
    result = {}
    for name, own in lengths.items():  # a single value is repeated beside longer results
        repeats = np.repeat(np.where(own == 1, sizes, 1), own)
        result[name] = pick(concatenated(columns[name]), np.repeat(np.arange(own.sum()), repeats))
    return sizes, result
