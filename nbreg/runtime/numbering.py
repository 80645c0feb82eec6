"""Which frame's rows a set of row numbers counts.

Every fresh frame numbers its rows from the start, so those of `filter(d, ...)` match the first rows
of `d` by accident. An index of row numbers is therefore tagged with the numbering that it comes
from, and values line up by label only within one numbering. pandas drops the tag from any index
that it derives, and an index with no tag is trusted.
"""

from __future__ import annotations

import pandas as pd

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
