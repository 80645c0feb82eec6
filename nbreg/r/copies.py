"""The notebook's copies of R's values, and R's copies of the notebook's."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nbreg.runtime.convert import to_python
from nbreg.runtime.objects import RList
from nbreg.runtime.values import Factor, Vector


def is_unchanged(copy: Any, value: Any) -> bool:
    """Whether Python has left its copy of an R value as it was given."""
    return _same(copy, to_python(value))


def _types(table: Any) -> list[Any]:
    """pandas takes two unordered categoricals to be equal whatever the order of their levels."""
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
    return [list(each.categories) if each == "category" else each for each in dtypes]


def _same(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray) and one.dtype.kind in "fiub":
        return one.dtype == other.dtype and np.array_equal(one, other, equal_nan=True)
    if isinstance(one, np.ndarray | pd.api.extensions.ExtensionArray):
        return one.shape == other.shape and _same(pd.Series(one.ravel()), pd.Series(other.ravel()))
    if isinstance(one, pd.DataFrame | pd.Series):
        marks = [(each.attrs, each.index.names, _types(each)) for each in (one, other)]
        return marks[0] == marks[1] and bool(one.equals(other))
    if isinstance(one, dict):
        return list(one) == list(other) and _same(list(one.values()), list(other.values()))
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one is other or bool(one == other) or bool(pd.isna(one) and pd.isna(other))


def detached(value: Any) -> Any:
    """With its own copy of the entries, since the notebook may change its array later."""
    if isinstance(value, Vector):
        value.values = value.values.copy()
    elif isinstance(value, Factor):
        value.codes = value.codes.copy()
    elif isinstance(value, RList):
        value.items = [detached(item) for item in value.items]
    return value
