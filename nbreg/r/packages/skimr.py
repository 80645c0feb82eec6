"""skimr: a line on each column of a frame, in a table for each type of column."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from nbreg.errors import count
from nbreg.r.packages.dplyr.grouped import Grouped, as_tibble
from nbreg.r.packages.dplyr.rows import bound_rows
from nbreg.r.packages.dplyr.selection import selected
from nbreg.r.tables.kable import entries_table
from nbreg.report.page import Page
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_frame, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RList, class_of
from nbreg.runtime.values import Factor, Value

_BARS = "▁▂▃▅▆▇"
_BAR_STEPS = np.linspace(0, 1, 7)[1:-1]


def _histogram(values: np.ndarray) -> str:
    """Five bins of one width, each closed on the right."""
    values = values[np.isfinite(values)]
    if not len(values):
        return " "
    if not np.ptp(values):
        return "▁▁▇▁▁"
    edges = np.linspace(values.min(), values.max(), 6)[1:-1]
    counts = np.bincount(np.searchsorted(edges, values), minlength=5)
    return "".join(_BARS[at] for at in np.searchsorted(_BAR_STEPS, counts / counts.max()))


def _commonest(column: Value) -> str:
    coded = as_factor(column)
    counts = Counter(
        dict(zip(coded.levels, np.bincount(coded.codes, minlength=len(coded.keys)), strict=True))
    )
    return ", ".join(f"{level[:3]}: {number}" for level, number in counts.most_common(4))


def _statistics(known: Value) -> dict[str, Any]:
    """Of a column's values that are not missing."""
    distinct = len(np.unique(known.data))
    if isinstance(known, Factor) and known.kind != "text":
        ordered = known.kind == "ordered"
        return {"ordered": ordered, "n_unique": distinct, "top_counts": _commonest(known)}
    if isinstance(known, Factor):
        words = known.labels().tolist()
        lengths: list[float] = [len(word) for word in words] or [np.nan]
        ends = {"min": min(lengths), "max": max(lengths), "empty": lengths.count(0)}
        return ends | {"n_unique": distinct, "whitespace": sum(map(str.isspace, words))}
    values = known.floats if len(known) else np.array([np.nan])
    if known.kind == "logical":
        return {"mean": values.mean(), "count": _commonest(known)}
    if known.kind == "date":
        days = {"min": values.min(), "max": values.max(), "median": np.median(values)}
        dates = {name: known.holding(np.array([day])) for name, day in days.items()}
        return dates | {"n_unique": distinct}
    quantiles = {f"p{p}": np.percentile(values, p) for p in range(0, 101, 25)}
    spread = values.std(ddof=1) if len(values) > 1 else np.nan
    return {"mean": values.mean(), "sd": spread, **quantiles, "hist": _histogram(values)}


def _line(name: str, key: RFrame, column: Value) -> RFrame:
    gaps = column.missing()
    facts: dict[str, Any] = {
        "skim_variable": name,
        **dict(key.items()),
        "n_missing": int(gaps.sum()),
    }
    facts["complete_rate"] = 1 - gaps.mean() if len(gaps) else np.nan
    return as_frame(named_list(facts | _statistics(column.take(~gaps))))


@function("skim")
def skim(context: Context, data: RFrame, *dots: Promise) -> RFrame:
    """As a frame, it has a column such as `numeric.mean` for each statistic of each type."""
    groups = Grouped.of(context, data)
    keys = groups.key_columns() if groups.keys else RFrame.of({})
    lines: dict[str, list[RFrame]] = {}
    for name in selected(context, data, dots) or data.names:
        column = data.column(name)
        kind = {"number": "numeric", "ordered": "factor"}.get(column.kind) or class_of(column)[0]
        for at, rows in enumerate(() if name in groups.keys else groups.members):
            key = keys.take(np.array([at])) if groups.keys else keys
            lines.setdefault(kind, []).append(_line(name, key, column.take(rows)))
    frames = {kind: bound_rows(RList(lines[kind])) for kind in sorted(lines)}
    size = f"{count(len(data), 'row')} and {count(len(data.names), 'column')}."
    tables = [
        replace(entries_table(frame, 2, False), title=f"Variable type: {kind}")
        for kind, frame in frames.items()
    ]
    tables[-1:] = [replace(table, notes=[size]) for table in tables[-1:]]
    shared = len(groups.keys) + 3
    prefixed = [
        frame.renamed([*frame.names[:shared], *(f"{kind}.{name}" for name in frame.names[shared:])])
        for kind, frame in frames.items()
    ]
    whole = as_tibble(bound_rows(RList(prefixed, list(frames)), "skim_type"))
    return whole.with_attributes(display=Page(tables))
