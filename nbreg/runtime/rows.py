"""How a value meets the rows of a frame, or of another value.

As in R, it goes by position. It lines up by row only where R would stop because the lengths differ,
as for `d$e <- resid(m)` after dropped rows. A fit's values beside the same rows in another order
could mean either, and are refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count
from nbreg.runtime.values import Origin, Value
from nbreg.runtime.vectors import Atomic, pick, same_entries

_MOST_COMPARED = 5  # columns, to tell whether two tables hold the same rows


def _found(labels: pd.Index, rows: pd.Index) -> np.ndarray | None:
    """Where each of `rows` is among `labels`, or -1, if one of the two lies within the other."""
    if not (labels.is_unique and rows.is_unique and labels.nlevels == rows.nlevels):
        return None
    positions = labels.get_indexer(rows)
    found = np.count_nonzero(positions >= 0)
    return positions if found and found in (len(labels), len(rows)) else None


def places(labels: pd.Index, rows: pd.Index) -> np.ndarray | slice | None:
    """As `_found`, for labels of which nothing more is known."""
    if labels.equals(rows):
        return slice(None)
    # Rows numbered afresh after a filter share labels with the old ones by accident.
    if len(labels) > len(rows) and rows.equals(pd.RangeIndex(len(rows))):
        return None
    return _found(labels, rows)


def _share_rows(one: Origin, other: Origin) -> bool:
    """Whether equal labels mean the same rows. Every table numbers its rows from the start.

    Python may have copied or sorted the table, so two count as one if most columns agree.
    """
    first, second = one.table, other.table
    if first is None or second is None or first is second:
        return True
    if not first.keys or not second.keys:  # a model of plain vectors, whose rows are positions
        numbered, frame = (second, one) if first.keys else (first, other)
        return frame.labels.equals(numbered.index)
    shared = [key for key in first.keys if key in set(second.keys)][:_MOST_COMPARED]
    positions = _found(first.index, second.index)
    if positions is None:
        return False
    known = positions >= 0
    agreeing = sum(
        same_entries(first.value(key).take(positions[known]), second.value(key).take(known))
        for key in shared
    )
    return 2 * agreeing > len(shared)


def by_row(own: Origin, rows: Origin) -> np.ndarray | None:
    """For each of `rows`, its place among a value's `own`, or -1. None if that isn't certain."""
    is_known = own.table is not None and rows.table is not None
    positions = (_found if is_known else places)(own.labels, rows.labels)
    return positions if isinstance(positions, np.ndarray) and _share_rows(own, rows) else None


def require_one_order(one: Origin | None, other: Origin | None) -> None:
    """For rows that are about to be paired by position."""
    if one is None or other is None or not (one.is_keyed or other.is_keyed):
        return
    if len(one.labels) != len(other.labels) or one.labels.equals(other.labels):
        return
    if by_row(one, other) is None:
        return
    if one.table is None or other.table is None:
        raise NbregError(
            "A pandas Series meets its own row labels in another order here. To pair them by row,"
            " make it a column in the cell that made it. To go by position, write `unname(s)`."
        )
    raise NbregError(
        "A fit's values meet the same rows in another order here. To pair them by row, make them a"
        " column before sorting, or write `resid(m)[rownames(d)]`. To go by position, as R does,"
        " write `unname(resid(m))`."
    )


def common_origin(origins: Sequence[Origin | None]) -> Origin | None:
    """Of a result computed from these, position by position."""
    known = [origin for origin in origins if origin is not None]
    if len(known) < 2:
        return known[0] if known else None
    first = max(known, key=lambda origin: origin.is_keyed)
    for other in known:
        require_one_order(first, other)
    is_shared = all(other.labels.equals(first.labels) for other in known)
    return first if is_shared else None


def lined_up(value: Atomic, rows: Origin | None, recycles: bool = False) -> Atomic:
    """The value, for these rows. `recycles` says that R would repeat a short one here."""
    own = value.origin
    if own is None or rows is None or len(value) == 1:
        return value
    size = len(rows.labels)
    if len(value) == size:
        require_one_order(own, rows)
        return value
    is_repeated = recycles and len(value) > 0 and size % len(value) == 0
    positions = None if is_repeated and not own.is_keyed else by_row(own, rows)
    if positions is None:
        return value
    if is_repeated:
        raise NbregError(
            f"These {count(len(value), 'value')} belong to some of the {size:,} rows, and R would"
            ' repeat them. To put them in their own rows, write `d[names(resid(m)), "e"] <-'
            " resid(m)`. To repeat them, write `unname(resid(m))`."
        )
    return pick(value, positions)


def paired(x: Value, y: Value) -> tuple[Value, Value]:
    """Two values that a function takes row by row, as `cor` and `plot` do."""
    require_one_order(x.origin, y.origin)
    return x, y


def keyed(origin: Origin, rows: np.ndarray | slice) -> Origin:
    """That of a fit's values for some of a frame's rows."""
    labels = origin.labels if isinstance(rows, slice) else origin.labels.take(rows)
    return replace(origin, labels=labels, is_keyed=True)
