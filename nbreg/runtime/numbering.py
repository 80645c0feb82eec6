"""Which frame's rows a set of row numbers counts.

Every fresh frame numbers its rows from the start, so those of `filter(d, ...)` match the first rows
of `d` by accident. An index of row numbers is therefore tagged with the numbering that it comes
from, and values line up by label only within one numbering. pandas drops the tag from any index
that it derives, and an index with no tag is trusted.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.runtime.vectors import Atomic, pick

_TAG = "_nbreg_numbering"


def _is_fresh(index: pd.Index) -> bool:
    is_range = isinstance(index, pd.RangeIndex) and index.name is None
    return is_range and index.equals(pd.RangeIndex(len(index)))


def start(index: pd.Index, in_notebook: bool = False) -> None:
    """Tag a new frame's index. A notebook's table is read anew in each cell, so it goes by size."""
    if _TAG not in vars(index):
        tag = len(index) if in_notebook else object()
        vars(index)[_TAG] = tag if _is_fresh(index) else None


def selection(part: pd.Index, whole: pd.Index) -> pd.Index:
    """`part`, tagged as some of the rows of `whole`."""
    start(whole, in_notebook=True)
    vars(part)[_TAG] = vars(whole)[_TAG]
    return part


def differ(one: pd.Index, other: pd.Index) -> bool:
    """Whether equal labels in the two are known to be an accident."""
    first = vars(one).get(_TAG)
    second = vars(other).get(_TAG)
    return first is not None and second is not None and first != second


def side_by_side(one: pd.Index, other: pd.Index) -> bool:
    """Whether these are as many rows, but other rows, of frames in a script: two years, say."""
    in_script = _TAG in vars(one) and _TAG in vars(other)
    return in_script and len(one) == len(other) and one is not other and not one.isin(other).all()


def places(labels: pd.Index, rows: pd.Index) -> np.ndarray | slice | None:
    """Where each row's label is among `labels`, or None if they can't be lined up for sure."""
    if labels.equals(rows):
        return slice(None)
    if not (labels.is_unique and rows.is_unique and labels.nlevels == rows.nlevels):
        return None
    # Rows numbered afresh after a filter share labels with the old ones by accident.
    if len(labels) > len(rows) and rows.equals(pd.RangeIndex(len(rows))):
        return None
    positions = labels.get_indexer(rows)
    found = np.count_nonzero(positions >= 0)
    return positions if found and found in (len(labels), len(rows)) else None


def lined_up(value: Atomic, rows: pd.Index) -> Atomic:
    """One entry for each of `rows`, if the value's own labels say for certain where each goes."""
    own = value.index
    if own is None or own is rows or len(value) == 1 or differ(own, rows):
        return value
    found = places(own, rows)
    return pick(value, found) if isinstance(found, np.ndarray) else value
