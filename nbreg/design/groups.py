"""Effects, clusters and other groups: one variable, or the combinations of several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NoReturn

import numpy as np

from nbreg.design.coding import on_levels, spelt_like
from nbreg.errors import NbregError
from nbreg.language.syntax import Node, split
from nbreg.runtime.coercion import categories, combination_codes, crossed, grouping, numbers
from nbreg.runtime.values import Factor, Value


def group_parts(group: Node) -> list[Node]:
    """The variables of `a^b` or `a:b`, which both mean their combinations."""
    return [part for factor in split(group, ":") for part in split(factor, "^")]


def along(slope: Node, values: Mapping[Node, Value]) -> np.ndarray:
    """The variable of a trend, such as `year` in `id[year]`."""
    value = values[slope]
    if value.data.ndim > 1 or (isinstance(value, Factor) and not value.numeric):
        raise NbregError(
            f"A trend needs one column of numbers, and `{slope.text}` is not that. For an effect of"
            " each combination, write `a^b`.",
            slope.place,
        )
    return np.asarray(numbers(value), dtype=float)


def coded_group(group: Node, values: Mapping[Node, Value]) -> Factor:
    """Group numbers without gaps, for rows with nothing missing."""
    parts = [grouping(values[part]).without_unused() for part in group_parts(group)]
    coded = parts[0] if len(parts) == 1 else crossed(parts)
    return replace(coded, codes=np.asarray(coded.codes, dtype=np.intp))


def codes_of_new_rows(
    group: Node, coded: Factor, fitted: Mapping[Node, Value], new: Mapping[Node, Value]
) -> np.ndarray:
    """Each new row's fitted group, or -1. Combinations go by their parts, never by their labels."""
    parts = group_parts(group)
    if len(parts) == 1:
        return spelt_like(new[group], coded.levels).with_levels(coded.levels).codes
    pooled = []
    is_known = np.ones(len(new[parts[0]]), dtype=bool)
    for part in parts:
        known = categories(fitted[part]).without_unused()
        asked = spelt_like(new[part], known.levels).with_levels(known.levels).codes
        is_known &= asked >= 0
        pooled.append(replace(known, codes=np.concatenate([known.codes, asked.clip(0)])))
    cells = combination_codes(pooled)
    group_of_cell = np.full(cells.max() + 1, -1)
    group_of_cell[cells[: len(coded)]] = coded.codes
    return np.where(is_known, group_of_cell[cells[len(coded) :]], -1)


def refuse_new_group(
    group: Node, fitted: Mapping[Node, Value], new: Mapping[Node, Value], row: int
) -> NoReturn:
    """Names the level of `row` that the fit lacks, or else its combination."""
    parts = [
        on_levels(part, new[part], categories(fitted[part]).without_unused().levels)
        for part in group_parts(group)
    ]
    levels = " with ".join(f'"{part.levels[part.codes[row]]}"' for part in parts)
    raise NbregError(
        f"`{group.text}` has the combination {levels}, which was not in the rows that were"
        " fitted. Predict for known levels only.",
        group.place,
    )
