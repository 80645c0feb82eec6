"""A table of summary statistics: the first table of any empirical paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nbreg.design.frame import Frame
from nbreg.errors import NbregError, count
from nbreg.estimate.descriptive import quantiles
from nbreg.inference import grouping
from nbreg.language.syntax import Name
from nbreg.present.balance import MOST_LEVELS, balance_table
from nbreg.report.numbers import decimals_for, fixed
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.coercion import as_factor, categories, flat
from nbreg.runtime.spelling import disguised_number
from nbreg.runtime.values import Factor, Value, Vector

_STATISTICS = ("Mean", "SD", "Min", "Median", "Max")
_MOST_GROUPS = 50
_DIGITS = 3

Groups = dict[str, np.ndarray]  # each group's rows, by its label


def _decimals(values: np.ndarray) -> tuple[int, int]:
    """For the mean and the spread, and for values that occur in the data."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0, 0
    decimals = decimals_for(float(np.std(finite)) or float(finite[0]), _DIGITS)
    return decimals, decimals if (finite % 1).any() else 0


def _statistics(value: Vector, decimals: tuple[int, int]) -> list[str]:
    present = value.floats[~value.missing()]
    if not len(present):
        return [""] * len(_STATISTICS)
    order = quantiles(present, [0, 0.5, 1])
    if value.kind == "date":
        days = categories(Vector(np.floor(order), "date")).labels()
        return ["", "", *days]
    with np.errstate(invalid="ignore"):
        moments = [present.mean(), present.std(ddof=1) if len(present) > 1 else np.nan]
    fine, coarse = decimals
    # The median of whole numbers may end in a half.
    places = [coarse or (1 if number % 1 > 0 else 0) for number in np.nan_to_num(order)]
    return [*(fixed(number, fine) for number in moments), *map(fixed, order, places)]


def _counts(value: Value) -> list[str]:
    missing = int(value.missing().sum())
    return [f"{len(value) - missing:,}", f"{missing:,}"]


def _numeric_lines(value: Vector, groups: Groups) -> Iterator[tuple[str, list[str]]]:
    decimals = _decimals(value.floats)
    yield "", [*_counts(value), *_statistics(value, decimals)]
    for label, rows in groups.items():
        part = value.take(rows)
        yield label, [*_counts(part), *_statistics(part, decimals)]


def _categorical_lines(value: Factor, groups: Groups) -> Iterator[tuple[str, list[str]]]:
    """A level's share is the mean of its dummy."""
    yield "", _counts(value)
    if len(value.keys) > MOST_LEVELS:
        yield count(len(value.keys), "distinct value"), []
        return
    factor = as_factor(value)
    for code, level in enumerate(factor.levels):
        for label, rows in {"": np.arange(len(factor)), **groups}.items():
            codes = factor.codes[rows]
            members = np.count_nonzero(codes == code)
            known = np.count_nonzero(codes >= 0)
            share = f"{members / known:.1%}" if known else ""
            yield f"{level}, {label}" if label else level, [f"{members:,}", "", share]


def _variable_rows(name: str, value: Value, groups: Groups, label: str | None) -> Iterator[Row]:
    if isinstance(value, Vector):
        lines = _numeric_lines(value, groups)
    else:
        lines = _categorical_lines(value, groups)
    for part, texts in lines:
        texts += [""] * (2 + len(_STATISTICS) - len(texts))
        if label is not None:
            texts.append("" if part else label)
        yield Row(f"{name}: {part}" if part else name, [Cell(text) for text in texts])


def describe(data: Any, by: str | Sequence[str] | None = None, test: bool = False) -> Table:
    """Each column's count, missing values, mean, spread and range, with its label.

    A categorical column gets the count and share of each level. `by` names columns, or gives an
    expression such as `"educ > 12"`, and adds a row for each group. With `test`, it is a balance
    table: the groups side by side, with a test of each variable's difference.

    >>> table = nbreg.describe(nbreg.dataset("wage1"), by="female").to_frame()
    >>> table.loc[["wage", "wage: female = 1"], ["N", "Mean", "SD"]].to_numpy().tolist()
    [['526', '5.90', '3.69'], ['252', '4.59', '2.53']]
    """
    frame = Frame.of(data)
    nodes = grouping.group_nodes(by, frame)
    found = grouping.groups(frame, nodes, np.arange(len(frame)), _MOST_GROUPS) if nodes else []
    groups = {group.label: group.places for group in found}
    names = [name for name in frame.keys if Name(name) not in nodes]
    if not names:
        raise NbregError("There are no columns to describe.")
    if test:
        return balance_table({name: flat(frame.column(name)) for name in names}, found)
    labels = frame.source.labels
    labelled = any(name in labels for name in names)
    rows: list[Row] = []
    notes = []
    for name in names:
        label = str(labels.get(name, "")) if labelled else None
        column = flat(frame.column(name))
        rows += _variable_rows(name, column, groups, label)
        if remark := disguised_number(column, 40):
            notes.append(f"`{name}` holds {remark}.")
    return Table(
        header=["", "N", "Missing", *_STATISTICS, *(["Label"] if labelled else [])],
        rows=rows,
        notes=notes,
        title="Summary statistics",
        subtitle=f"{count(len(frame), 'row')}, {count(len(names), 'variable')}",
    )
