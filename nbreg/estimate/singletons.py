"""Rows that are alone in a group of some effect. Dropping one can leave another alone."""

from __future__ import annotations

import numpy as np

_PASSES = 4  # over all rows. Whatever is left then is a long chain, which goes a row at a time.


def _peeled(effects: list[np.ndarray], active: np.ndarray) -> np.ndarray:
    """Each group keeps its size and the sum of its row numbers, which names a lone member."""
    rows = np.flatnonzero(active)
    sizes = [np.bincount(codes[rows]).tolist() for codes in effects]
    sums = [np.bincount(codes[rows], rows).tolist() for codes in effects]
    lone = [
        int(total)
        for counts, totals in zip(sizes, sums, strict=True)
        for size, total in zip(counts, totals, strict=True)
        if size == 1
    ]
    active = active.copy()
    while lone:
        row = lone.pop()
        if not active[row]:
            continue
        active[row] = False
        for codes, counts, totals in zip(effects, sizes, sums, strict=True):
            group = codes.item(row)
            counts[group] -= 1
            totals[group] -= row
            if counts[group] == 1:
                lone.append(int(totals[group]))
    return active


def without_singletons(effects: list[np.ndarray], active: np.ndarray) -> np.ndarray:
    """The `active` rows that share each of their groups, once other singletons are gone too."""
    for _ in range(_PASSES):
        before = active
        for codes in effects:
            alone = np.bincount(codes, None if active.all() else active) == 1
            if alone.any():
                active = active & ~alone[codes]
        if len(effects) == 1 or active is before:
            return active
    return _peeled(effects, active)
