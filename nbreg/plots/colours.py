"""A variable as colours: one for each of a few values, or a scale in steps for a number."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.sample import Sample
from nbreg.design.variables import evaluate
from nbreg.language.syntax import Node
from nbreg.model.fitting import Model
from nbreg.present.labels import value_label
from nbreg.present.left_out import Subset
from nbreg.report.scene import PALETTE
from nbreg.runtime.coercion import as_factor, categories, flat, numbers
from nbreg.runtime.values import Factor, Rows, Value, Vector

# From violet to gold, ever lighter, and visible on both white and black.
_SCALE = ("#5b54d6", "#a348b8", "#d9517c", "#f07d3c", "#e3b505")


@dataclass(frozen=True, eq=False)
class Colours:
    """`codes` index `labels` and `palette`, with -1 for a missing value."""

    codes: np.ndarray
    labels: list[str]
    palette: tuple[str, ...] = PALETTE
    is_exact: bool = False  # whether each value has a colour of its own

    def take(self, rows: Rows) -> Colours:
        return replace(self, codes=self.codes[rows])


def _scale(value: Vector) -> Colours:
    """Steps of about equally many rows. Each is labelled with its lowest and highest value."""
    floats = value.floats
    is_known = ~np.isnan(floats)
    shares = np.arange(1, len(_SCALE)) / len(_SCALE)
    edges = np.quantile(floats[is_known], shares, method="lower")
    steps = np.where(is_known, np.searchsorted(edges, floats), -1)
    coded = Factor(steps, np.arange(len(_SCALE))).without_unused()
    labels = []
    for code in range(len(coded.keys)):
        inside = floats[coded.codes == code]
        ends = np.unique([inside.min(), inside.max()])
        if value.kind == "date":
            labels.append(" to ".join(categories(Vector(ends, "date")).labels()))
        else:
            labels.append(" to ".join(map(value_label, ends)))
    return Colours(coded.codes, labels, tuple(_SCALE[step] for step in coded.keys))


def _commonest(coded: Factor) -> Colours:
    """The levels beyond the palette share its last colour."""
    counts = np.bincount(coded.codes[coded.codes >= 0])
    named = np.sort(np.argsort(-counts, kind="stable")[: len(PALETTE) - 1])
    colour_of_level = np.full(len(counts), len(named))
    colour_of_level[named] = np.arange(len(named))
    labels = [*(coded.levels[code] for code in named), f"{len(counts) - len(named):,} others"]
    return Colours(coded.spread(colour_of_level, -1), labels)


def _colours(value: Value) -> Colours:
    if isinstance(value, Vector) and len(np.unique(value.values)) > len(PALETTE):
        return _scale(value)
    coded = as_factor(value).without_unused()
    if len(coded.keys) > len(PALETTE):
        return _commonest(coded)
    return Colours(coded.codes, coded.levels, is_exact=True)


def _before_pointing(sample: Sample, everyone: Sample) -> np.ndarray:
    """The rows that the sample could have had, with none left out by pointing."""
    subset = Subset.of_node(sample.subset)
    if subset.typed is None:
        return everyone.positions
    chosen = evaluate(subset.typed, sample.frame, None, positions=True)
    if chosen.kind != "logical":
        return np.unique(sample.positions)
    return np.flatnonzero(numbers(chosen) == 1)


def colours_of(model: Model, colour: Node | None) -> Colours | None:
    """For each row of the sample. A group keeps its colour whichever rows are left out.

    Only where there are more values than colours are they shared out among the rows of a subset.
    """
    if colour is None:
        return None
    sample = model.sample
    everyone = replace(sample, rows=slice(None), values={}, weights=None)
    value = flat(everyone.value(colour))
    whole = _colours(value)
    if whole.is_exact or sample.subset is None:
        return whole.take(sample.rows)
    rows = _before_pointing(sample, everyone)
    return _colours(value.take(rows)).take(np.searchsorted(rows, sample.positions))
