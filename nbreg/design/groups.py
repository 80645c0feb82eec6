"""Effects, clusters and other groups: one variable, or the combinations of several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nbreg.design.coding import on_levels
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
    """The fitted group of each new row. Combinations go by their parts, never by their labels."""
    parts = group_parts(group)
    if len(parts) == 1:
        return on_levels(group, new[group], coded.levels).codes
    pooled = []
    for part in parts:
        known = categories(fitted[part]).without_unused()
        asked = on_levels(part, new[part], known.levels)
        pooled.append(replace(known, codes=np.concatenate([known.codes, asked.codes])))
    cells = combination_codes(pooled)
    group_of_cell = np.full(cells.max() + 1, -1)
    group_of_cell[cells[: len(coded)]] = coded.codes
    codes: np.ndarray = group_of_cell[cells[len(coded) :]]
    if (codes < 0).any():
        row = len(coded) + int(codes.argmin())
        levels = " with ".join(f'"{part.levels[part.codes[row]]}"' for part in pooled)
        raise NbregError(
            f"`{group.text}` has the combination {levels}, which was not in the data that were"
            " fitted. Predict for known levels only.",
            group.place,
        )
    return codes
