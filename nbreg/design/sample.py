"""Which rows a model uses, and its variables on those rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.design import misreadings
from nbreg.design.frame import Frame, misaligned
from nbreg.design.variables import evaluate, inputs
from nbreg.errors import NbregError, count, listing
from nbreg.estimate.absorb import without_singletons
from nbreg.language.coercion import categories, crossed, flat, grouping, numbers
from nbreg.language.evaluator import Memory
from nbreg.language.syntax import Name, Node, split
from nbreg.language.values import Factor, Rows, Value, Vector

_SCAN_ROWS = 32_768


@dataclass(frozen=True, eq=False)
class Sample:
    frame: Frame
    rows: Rows  # positions in the frame
    memory: Memory
    values: dict[Node, Value]
    groups: dict[Node, Factor]  # effects, clusters and variance groups
    weights: np.ndarray | None
    gaps: dict[Node, np.ndarray]  # for each variable, the rows that it cost
    singletons: int = 0

    @cached_property
    def index(self) -> pd.Index:
        return self.frame.index if isinstance(self.rows, slice) else self.frame.index[self.rows]

    @cached_property
    def positions(self) -> np.ndarray:
        return np.arange(len(self.frame))[self.rows]

    def __len__(self) -> int:
        return len(self.frame) if isinstance(self.rows, slice) else len(self.rows)

    @cached_property
    def counted(self) -> np.ndarray | None:
        """The rows with positive weight, or None when that is all of them."""
        return None if self.weights is None or self.weights.all() else np.flatnonzero(self.weights)

    def of_counted(self, values: np.ndarray) -> np.ndarray:
        return values if self.counted is None else values[self.counted]

    @property
    def counted_index(self) -> pd.Index:
        return self.index if self.counted is None else self.index[self.counted]

    def codes(self, group: Node) -> np.ndarray:
        """Group numbers without gaps for the counted rows."""
        return self._counted_groups[group].codes

    @cached_property
    def _counted_groups(self) -> dict[Node, Factor]:
        if self.counted is None:
            return self.groups
        return {
            node: group.take(self.counted).without_unused() for node, group in self.groups.items()
        }

    @property
    def missing(self) -> int:
        return len(np.unique(np.concatenate(list(self.gaps.values())))) if self.gaps else 0

    def value(self, node: Node) -> Value:
        """Any expression on the rows used."""
        if node in self.values:
            return self.values[node]
        return evaluate(node, self.frame, Memory(dict(self.memory.learnt))).take(self.rows)


def _not_finite(values: dict[Node, Value]) -> set[Node]:
    """The variables with a gap or an infinity. Columns go side by side, as they may share memory."""
    found = {
        node
        for node, value in values.items()
        if isinstance(value, Factor) and value.codes.min() < 0
    }
    floats = [
        (n, v.values)
        for n, v in values.items()
        if isinstance(v, Vector) and v.values.dtype.kind == "f"
    ]
    for start in range(0, len(floats[0][1]) if floats else 0, _SCAN_ROWS):
        found.update(
            node
            for node, array in floats
            if not np.isfinite(array[start : start + _SCAN_ROWS]).all()
        )
    return found


def _chosen(subset: Node, value: Value, rows: int) -> np.ndarray:
    """The positions that `subset` keeps. Those where it is NA stay, to be counted as missing."""
    chosen = numbers(flat(value))
    if value.kind == "logical":
        return np.flatnonzero(chosen)
    sizes = np.abs(chosen)
    valid = ((sizes >= 1) & (sizes <= rows) & (sizes == np.floor(sizes))).all() and len(
        np.unique(sizes)
    ) == len(sizes)
    if not valid or (chosen.min(initial=1) < 0 < chosen.max(initial=-1)):
        raise NbregError(
            f"`subset` must be a condition, such as `x == 1`, or different row numbers from 1 to {rows:,}.",
            subset.place,
        )
    positions = sizes.astype(np.intp) - 1
    return np.delete(np.arange(rows), positions) if (chosen < 0).any() else positions


def refuse_infinite(node: Node, value: Value, frame: Frame, rows: Rows) -> None:
    if isinstance(value, Factor) or not (infinite := np.isinf(value.values)).any():
        return
    bad = np.arange(len(frame))[rows][infinite.reshape(len(value), -1).any(axis=1)]
    where = f"{count(len(bad), 'row')}, first in row {frame.index[bad[0]]}"
    if isinstance(node, Name):
        raise NbregError(
            f"`{node.name}` is infinite in {where}. Replace inf with NaN, or use `subset`.",
            node.place,
        )
    causes = [
        f"{part.text} is {categories(evaluate(part, frame, None).take(bad[:1])).labels()[0]}"
        for part in dict.fromkeys(inputs(node, frame))
    ]
    raise NbregError(
        f"`{node.text}` is infinite in {where}{', where ' * bool(causes)}{listing(causes)}. A log of zero or a"
        " division by zero does that. Leave those rows out with `subset`, or change the term (`log1p` allows 0).",
        node.place,
    )


def checked_weights(node: Node, value: Value, index: pd.Index) -> np.ndarray:
    weights = numbers(flat(value))
    if not 0 <= weights.min(initial=0) <= weights.max(initial=0) < np.inf:
        for bad, fault, remedy in (
            (weights < 0, "negative", "A weight is 1 over a variance, so use something positive."),
            (np.isinf(weights), "infinite", "Where x is 0, write 1/x as `ifelse(x > 0, 1/x, 0)`."),
        ):
            if bad.any():
                raise NbregError(
                    f"The weight `{node.text}` is {fault} in {count(int(bad.sum()), 'row')}, first in row"
                    f" {index[int(bad.argmax())]} ({weights[int(bad.argmax())]:g}). {remedy}",
                    node.place,
                )
    return weights


def _group(node: Node, values: dict[Node, Value]) -> Factor:
    parts = [grouping(values[part]).without_unused() for part in split(node, "^")]
    group = crossed(parts) if parts[1:] else parts[0]
    return replace(group, codes=np.asarray(group.codes, dtype=np.intp))


def _without_singletons(sample: Sample, effects: Sequence[Node]) -> Sample:
    codes = [sample.groups[effect].codes for effect in effects]
    counted = np.ones(len(sample), dtype=bool) if sample.weights is None else sample.weights > 0
    kept = active = without_singletons(codes, counted)
    if active.all():
        return sample
    if not active.any():
        raise NbregError(
            "Every row is alone in a fixed-effect group, so nothing is left. Drop that effect."
        )
    if not counted.all():  # a row of weight zero stays if its groups have effects
        kept = active | (
            ~counted & np.all([np.bincount(each, active)[each] > 0 for each in codes], axis=0)
        )
    return replace(
        sample,
        rows=sample.positions[kept],
        values={node: value.take(kept) for node, value in sample.values.items()},
        groups={node: group.take(kept).without_unused() for node, group in sample.groups.items()},
        weights=None if sample.weights is None else sample.weights[kept],
        singletons=int(np.count_nonzero(counted & ~active)),
    )


def _no_rows(gaps: dict[Node, np.ndarray], subset: Node | None) -> NbregError:
    if gaps:
        worst = max(gaps, key=lambda node: len(gaps[node]))
        cause = f"`{worst.text}` is missing in {count(len(gaps[worst]), 'row')}"
        return NbregError(
            f"No rows are left: {cause}. Leave it out, or check how it was read.", worst.place
        )
    assert subset is not None
    return NbregError(
        f"No rows are left: `{subset.text}` holds for none. Widen the subset.", subset.place
    )


def _refuse_unlabelled(
    frame: Frame, nodes: Iterable[Node], rows: np.ndarray, gaps: dict[Node, np.ndarray]
) -> None:
    """A Series may lack a row's label only if that row is dropped anyway."""
    lacking = {
        node: [p for p in node.walk() if frame.unlabelled_rows(p) is not None] for node in nodes
    }
    dropped = [positions for node, positions in gaps.items() if not lacking[node]]
    used = np.setdiff1d(rows, np.concatenate([np.empty(0, dtype=int), *dropped]))
    for part in (part for parts in lacking.values() for part in parts):
        if np.any(np.asarray(frame.unlabelled_rows(part))[used]):
            raise misaligned(part)


def select(
    frame: Frame,
    variables: Sequence[Node],
    effects: Sequence[Node] = (),
    groups: Sequence[Node] = (),
    weights: Node | None = None,
    subset: Node | None = None,
) -> Sample:
    """As in R, variables are computed on all rows; then `subset` applies; then incomplete rows go."""
    if not len(frame):
        raise NbregError("The data have no rows. Check the filter or the file that they came from.")
    memory, groups = Memory(), list(dict.fromkeys([*effects, *groups]))
    nodes = [
        *variables,
        *(part for group in groups for part in split(group, "^")),
        *filter(None, [weights]),
    ]
    values = {node: evaluate(node, frame, memory) for node in nodes}
    rows: Rows = slice(None)
    if subset is not None:
        condition = evaluate(subset, frame, memory, positions=True)
        rows = _chosen(subset, condition, len(frame))
        if condition.kind == "logical":
            values[subset] = condition
    suspects, gaps = _not_finite(values), {}
    if suspects or subset is not None:
        chosen = np.arange(len(frame))[rows]
        absent = {
            node: flags
            for node in values
            if node in suspects and (flags := values[node].missing()[rows]).any()
        }
        gaps = {node: chosen[flags] for node, flags in absent.items()}
        if frame.outside:
            _refuse_unlabelled(frame, values, chosen, gaps)
        rows = chosen[~np.any(list(absent.values()), axis=0)] if absent else rows
        if not isinstance(rows, slice) and not len(rows):
            raise _no_rows(gaps, subset)
        values = {node: values[node].take(rows) for node in nodes}
    if isinstance(rows, slice) or rows[-1] == len(frame) - 1:
        columns = (frame.column(name) for node in variables for name in node.names if name in frame)
        misreadings.refuse_totals(
            frame.source,
            [c.values for c in columns if isinstance(c, Vector) and c.values.ndim == 1],
        )
    for node in values:
        if node in suspects and (node != weights or node in variables):
            refuse_infinite(node, values[node], frame, rows)
    weighting = None
    if weights is not None:
        weighting = checked_weights(weights, values[weights], frame.index[rows])
        if not weighting.any():
            raise NbregError(
                "Every weight is zero, so no rows are left. Give positive weights.", weights.place
            )
    coded = {group: _group(group, values) for group in groups}
    sample = Sample(frame, rows, memory, values, coded, weighting, gaps)
    return _without_singletons(sample, effects) if effects else sample
