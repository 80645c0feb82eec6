"""A balance table: groups side by side, with a test of each variable's difference."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from nbreg.errors import NbregError, count, listing
from nbreg.inference.balance import Means, pearson
from nbreg.inference.grouping import Group
from nbreg.report import numbers
from nbreg.report.table import Cell, Row, Table
from nbreg.runtime.coercion import as_factor
from nbreg.runtime.values import Factor, Value, Vector

MOST_LEVELS = 12  # of a categorical variable, beyond which they are not listed
_LEAST_EXPECTED = 5


def _number(value: float, decimals: int, shape: str = "{}") -> Cell:
    return Cell(shape.format(numbers.fixed(value, decimals)) if math.isfinite(value) else "")


def _p(p: float) -> Cell:
    return Cell("" if math.isnan(p) else numbers.p_value(p))


def _known(value: Value, groups: Sequence[Group]) -> Cell:
    return Cell(f"{sum(np.count_nonzero(~value.missing()[each.places]) for each in groups):,}")


@np.errstate(all="ignore")
def _numeric_rows(name: str, value: Vector, groups: Sequence[Group]) -> list[Row]:
    parts = (value.floats[group.places] for group in groups)
    found = Means.of([part[~np.isnan(part)] for part in parts])
    spreads, errors = np.sqrt(found.variances), np.sqrt(found.variances / found.sizes)
    decimals = numbers.readable_decimals([float(np.linalg.norm(np.nan_to_num(errors)))])
    above = [_number(mean, decimals) for mean in found.means]
    below = [_number(spread, decimals, "({})") for spread in spreads]
    p = found.welch()
    if len(groups) == 2:
        difference = found.means[1] - found.means[0]
        above.append(_number(difference, decimals)._replace(stars=numbers.stars(p)))
        above.append(_number(difference / np.sqrt(found.variances.mean()), 2))
        below += [_number(math.hypot(*errors), decimals, "({})"), Cell()]
    return [
        Row(name, [*above, _p(p), _known(value, groups)]),
        Row("", [*below, Cell(), Cell()], "beneath"),
    ]


@np.errstate(all="ignore")
def _categorical_rows(name: str, value: Factor, groups: Sequence[Group]) -> tuple[list[Row], bool]:
    """With whether the test's approximation is poor."""
    codes = (value.codes[group.places] for group in groups)
    counts = np.array([np.bincount(each[each >= 0], minlength=len(value.keys)) for each in codes]).T
    p, least = pearson(counts)
    width = len(groups) + 2 * (len(groups) == 2)
    rows = [Row(name, [*[Cell()] * width, _p(p), _known(value, groups)])]
    for level, shares in zip(value.levels, counts / counts.sum(axis=0), strict=True):
        cells = [_number(100 * share, 1, "{}%") for share in shares]
        if len(groups) == 2:
            difference = shares[1] - shares[0]
            spread = np.sqrt(np.mean(shares * (1 - shares)))
            cells += [_number(100 * difference, 1), _number(difference / spread, 2)]
        rows.append(Row(f"{name}: {level}", [*cells, Cell(), Cell()]))
    return rows, least < _LEAST_EXPECTED


def _legend(groups: Sequence[Group], has_categories: bool) -> str:
    sentences = ["Means, with standard deviations in parentheses."]
    if len(groups) == 2:
        sentences += [
            "The difference is the second group less the first, with its standard error.",
            "The standardised one is over the root of the groups' mean variance.",
        ]
    sentences.append(f"p is from Welch's {'t' if len(groups) == 2 else 'F'} test of equal means.")
    if has_categories:
        sentences.append(
            "For categories it is from Pearson's χ² test, with Yates's correction if 2 × 2."
        )
    if len(groups) == 2:
        sentences.append(f"{numbers.star_legend()}.")
    return " ".join(sentences)


def balance_table(columns: Mapping[str, Value], everyone: Sequence[Group]) -> Table:
    groups = [group for group in everyone if not group.is_missing]
    if len(groups) < 2:
        raise NbregError('`test` compares two groups or more. Name them, as in `by="treated"`.')
    rows: list[Row] = []
    rough, skipped = [], []
    for name, value in columns.items():
        if isinstance(value, Vector) and value.kind != "date":
            rows += _numeric_rows(name, value, groups)
        elif isinstance(value, Factor) and len(value.keys) <= MOST_LEVELS:
            own, is_rough = _categorical_rows(name, as_factor(value), groups)
            rows += own
            rough += [name] * is_rough
        else:
            skipped.append(name)
    tests = [*(["Difference", "Standardised"] if len(groups) == 2 else []), "p", "N"]
    sizes = [Cell(f"{len(group.places):,}") for group in groups]
    rows.append(Row("Rows", [*sizes, *[Cell()] * len(tests)], "statistic"))
    notes = [_legend(groups, any(isinstance(value, Factor) for value in columns.values()))]
    if rough:
        notes.append(f"An expected count is below 5, so p is rough for {listing(rough)}.")
    if skipped:
        notes.append(f"Left out, as dates or for their many categories: {listing(skipped, 20)}.")
    if lost := sum(len(group.places) for group in everyone if group.is_missing):
        notes.append(f"Left out, with no group: {count(lost, 'row')}.")
    header = ["", *(group.label for group in groups), *tests]
    return Table(header, rows, title="Balance", notes=notes)
