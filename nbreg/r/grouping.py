"""Sorting rows and dividing them into groups, for every function that works group by group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count
from nbreg.language.coercion import categories
from nbreg.r.values import Value
from nbreg.r.vectors import concatenated


def sort_codes(value: Value, descending: bool = False, missing_first: bool = False) -> np.ndarray:
    """Whole numbers that sort as the values do. Text goes by code point, as in dplyr."""
    coded = categories(value)
    if coded.kind == "text":
        coded = coded.with_levels(sorted(coded.levels))
    size = len(coded.keys)
    ranks = np.arange(size)[::-1] if descending else np.arange(size)
    return coded.spread(ranks, -1 if missing_first else size)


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
            own = sort_codes(key)
            combined = codes * (own.max(initial=0) + 1) + own
            codes = pd.factorize(combined, sort=sort)[0].astype(np.int64)
        return cls(codes.astype(np.intp), int(codes.max(initial=-1)) + 1)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.size)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.cumsum(self.counts)[:-1]) if self.size else []

    @property
    def firsts(self) -> np.ndarray:
        """The first row of each group."""
        return np.asarray(np.unique(self.codes, return_index=True)[1])


def scattered(parts: Sequence[Value], groups: Sequence[np.ndarray], name: str) -> Value:
    """Each group's result put back in its rows. A single value fills its whole group."""
    sources = np.empty(sum(map(len, groups)), dtype=np.intp)
    start = 0
    for part, rows in zip(parts, groups, strict=True):
        if part.size not in (1, len(rows)):
            raise NbregError(
                f"`{name}` gives {count(part.size, 'value')} for {count(len(rows), 'row')}."
                " It must give one value, or one for each row."
            )
        sources[rows] = start + np.arange(part.size)
        start += part.size
    return concatenated(parts).take(sources)
