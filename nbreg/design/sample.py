"""Which rows a model uses, and its variables on those rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.design import checks, misreadings
from nbreg.design.cells import Indicators, has_cells
from nbreg.design.evaluation import Memory
from nbreg.design.formula import Formula
from nbreg.design.frame import Frame, misaligned, unadorned
from nbreg.design.groups import along, coded_group, codes_of_new_rows, group_parts, refuse_new_group
from nbreg.design.sequence import checked_order, refuse_stale_period
from nbreg.design.timeline import TimeOrder
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count, row_name
from nbreg.estimate.absorb import Absorbed, Trend
from nbreg.estimate.singletons import without_singletons
from nbreg.language.syntax import Name, Node
from nbreg.runtime.coercion import flat, numbers
from nbreg.runtime.positions import row_positions
from nbreg.runtime.values import Factor, Origin, Rows, Value, Vector

_SCAN_ROWS = 32_768
_FEW_CODES = 10
_FEW_ROWS = 5000  # on many more, a dot product wakes the threads of BLAS


@dataclass(eq=False)
class Sample:
    frame: Frame
    rows: Rows  # positions in the frame
    memory: Memory
    values: dict[Node, Value]
    groups: dict[Node, Factor]  # effects, clusters and variance groups
    weights: np.ndarray | None
    gaps: dict[Node, np.ndarray]  # for each variable, the rows that it cost
    singletons: int = 0
    unvarying: int = 0  # of those, the rows of groups whose response stays on one bound
    subset: Node | None = None
    # The rows with positive weight, or None when that is all of them.
    counted: np.ndarray | None = field(init=False)

    def __post_init__(self) -> None:
        weights = self.weights
        self.counted = None if weights is None or weights.all() else np.flatnonzero(weights)
        if weights is not None:  # by which cells are averaged
            self.values = {
                node: replace(value, weights=weights) if isinstance(value, Indicators) else value
                for node, value in self.values.items()
            }

    def __len__(self) -> int:
        return self.frame.rows if isinstance(self.rows, slice) else len(self.rows)

    @property
    def expressions(self) -> list[Node]:
        return [*self.values] if self.subset is None else [*self.values, self.subset]

    @cached_property
    def index(self) -> pd.Index:
        return self.frame.index if isinstance(self.rows, slice) else self.frame.index[self.rows]

    @property
    def origin(self) -> Origin:
        whole = self.frame.origin
        return replace(whole, labels=whole.labels[self.rows])

    @cached_property
    def positions(self) -> np.ndarray:
        return np.arange(len(self.frame))[self.rows]

    def of_counted(self, values: np.ndarray) -> np.ndarray:
        return values if self.counted is None else values[self.counted]

    @property
    def counted_index(self) -> pd.Index:
        return self.index if self.counted is None else self.index[self.counted]

    def codes(self, group: Node) -> np.ndarray:
        """Group numbers without gaps for the counted rows."""
        return self.counted_groups[group].codes

    @cached_property
    def counted_groups(self) -> dict[Node, Factor]:
        if self.counted is None:
            return self.groups
        return {
            node: group.take(self.counted).without_unused() for node, group in self.groups.items()
        }

    def trends(self, formula: Formula) -> tuple[Trend, ...]:
        """For the counted rows."""
        return tuple(
            Trend(self.codes(group), self.of_counted(along(slope, self.values)))
            for group, slope in formula.trends
        )

    def absorbed(self, formula: Formula, new: Mapping[Node, Value] | None = None) -> list[Absorbed]:
        """The effects and trends of every row, or of `new` rows given their variables."""

        def codes(group: Node) -> np.ndarray:
            coded = self.groups[group]
            if new is None:
                return coded.codes
            found = codes_of_new_rows(group, coded, self.values, new)
            if (found < 0).any():
                refuse_new_group(group, self.values, new, int(found.argmin()))
            return found

        values = self.values if new is None else new
        trends = [Trend(codes(group), along(slope, values)) for group, slope in formula.trends]
        return [*map(codes, formula.effect_list), *trends]

    @property
    def missing(self) -> int:
        return len(np.unique(np.concatenate(list(self.gaps.values())))) if self.gaps else 0

    def value(self, node: Node) -> Value:
        """Any expression on the rows used."""
        if node in self.values:
            return self.values[node]
        return evaluate(node, self.frame, Memory(dict(self.memory.learnt))).take(self.rows)

    def time_order(self, what: str = "This", otherwise: str = "", gaps: bool = True) -> TimeOrder:
        """Which counted row comes before which: as the frame declares, or else as they stand.

        A refusal names `what` needs the order, and ends with `otherwise`.
        """
        rows = self.rows if self.counted is None else self.positions[self.counted]
        order = checked_order(self.frame, what, rows, otherwise).take(rows)
        if not order.declared:
            return TimeOrder.of_rows(len(self if self.counted is None else self.counted))
        if not order.known.all():
            first = np.arange(len(self.frame))[rows][order.known.argmin()]
            raise NbregError(
                f"Row {row_name(self.frame.index, first)} has no unit or no time, so"
                " its place in the series is unknown. Fill it in, or leave the row out."
            )
        if not gaps:
            return order.without_gaps()
        refuse_stale_period(order, self.frame, what, otherwise)
        return order


def _not_finite(values: dict[Node, Value], rows: int) -> set[Node]:
    """The variables with a gap or an infinity."""
    found = set()
    floats = []
    for node, value in values.items():
        if isinstance(value, Vector) and value.values.dtype.kind == "f":
            floats.append((node, value.values))
        elif (isinstance(value, Factor) or value.values.dtype == object) and value.missing().any():
            found.add(node)
    # Columns go side by side, a run of rows at a time, since they may lie interleaved in memory.
    for start in range(0, rows, _SCAN_ROWS):
        for node, array in floats:
            finite = np.isfinite(array[start : start + _SCAN_ROWS])
            if np.count_nonzero(finite) < finite.size:
                found.add(node)
    return found


def _chosen(subset: Node, value: Value, frame: Frame) -> np.ndarray:
    """The positions that `subset` keeps. Those where it is NA stay, to be counted as missing."""
    chosen = numbers(flat(value))
    if value.kind == "logical":
        return np.flatnonzero(chosen)
    # A column of codes is a condition that lacks its `== 1`, so its zeros and repeats are refused.
    # Row numbers from outside may repeat, as those of a bootstrap do.
    rows = len(frame)
    sizes = np.abs(chosen)
    is_column = any(name in frame for name in subset.names)
    repeats = len(np.unique(sizes)) < len(sizes)
    are_codes = repeats and (is_column or sizes.max() <= min(_FEW_CODES, rows / 4))
    are_rows = ((sizes >= 1) & (sizes <= rows) & (sizes == np.floor(sizes))).all()
    if not are_rows or are_codes:
        raise NbregError(
            "`subset` must be a condition, such as `x == 1`, or different row numbers from 1 to"
            f" {rows:,}.",
            subset.place,
        )
    return row_positions(Vector(chosen), rows)


def without_idle_groups(
    sample: Sample,
    effects: Sequence[Node],
    informative: Callable[[list[np.ndarray], np.ndarray], np.ndarray] = without_singletons,
) -> Sample:
    """`informative` picks, given the effects' codes, which of the counted rows stay."""
    codes = [sample.groups[effect].codes for effect in effects]
    counted = np.ones(len(sample), dtype=bool) if sample.weights is None else sample.weights > 0
    kept = active = informative(codes, counted)
    if active.all():
        return sample
    if not active.any():
        raise NbregError(
            "Every row is alone in a fixed-effect group, so nothing is left. Drop that effect."
        )
    if not counted.all():  # a row of weight zero stays if its groups have effects
        has_effects = np.all([np.bincount(each, active)[each] > 0 for each in codes], axis=0)
        kept = active | (~counted & has_effects)
    return replace(
        sample,
        rows=sample.positions[kept],
        values={node: value.take(kept) for node, value in sample.values.items()},
        groups={node: group.take(kept).without_unused() for node, group in sample.groups.items()},
        weights=None if sample.weights is None else sample.weights[kept],
        singletons=int(np.count_nonzero(counted & ~active)),
    )


def _no_rows(frame: Frame, gaps: dict[Node, np.ndarray], subset: Node | None) -> NbregError:
    if not gaps:
        assert subset is not None
        return NbregError(
            f"No rows are left: `{subset.text}` holds for none. Widen the subset.", subset.place
        )
    worst = max(gaps, key=lambda node: len(gaps[node]))
    lost = count(len(gaps[worst]), "row")
    remedy = misreadings.possible_shift(frame.source) or "Leave it out, or check how it was read."
    return NbregError(
        f"No rows are left: `{worst.text}` is missing in {lost}. {remedy}", worst.place
    )


def _refuse_unlabelled(
    frame: Frame, nodes: Iterable[Node], rows: np.ndarray, gaps: dict[Node, np.ndarray]
) -> None:
    """A Series may lack a row's label only if that row is dropped anyway."""
    lacking = {
        node: [part for part in node.walk() if frame.unlabelled_rows(part) is not None]
        for node in nodes
    }
    if not any(lacking.values()):
        return
    dropped = [positions for node, positions in gaps.items() if not lacking[node]]
    used = np.setdiff1d(rows, np.concatenate([np.empty(0, dtype=int), *dropped]))
    for part in (part for parts in lacking.values() for part in parts):
        if np.any(np.asarray(frame.unlabelled_rows(part))[used]):
            raise misaligned(part)


def _complete_rows(
    frame: Frame,
    values: dict[Node, Value],
    suspects: set[Node],
    subset: Node | None,
    memory: Memory,
) -> tuple[Rows, dict[Node, np.ndarray]]:
    """The rows that `subset` keeps and that lack nothing, and the rows that each variable cost."""
    if not suspects and subset is None:
        return slice(None), {}
    values = {node: value for node, value in values.items() if node in suspects}
    rows: Rows = slice(None)
    if subset is not None:
        condition = evaluate(subset, frame, memory, positions=True)
        rows = _chosen(subset, condition, frame)
        if condition.kind == "logical":
            values[subset] = condition
    absent = {node: value.missing()[rows] for node, value in values.items()}
    absent = {node: flags for node, flags in absent.items() if flags.any()}
    gaps = {}
    if absent:
        chosen = np.arange(len(frame))[rows]
        gaps = {node: chosen[flags] for node, flags in absent.items()}
        if frame.outside:
            _refuse_unlabelled(frame, values, chosen, gaps)
        rows = chosen[~np.any(list(absent.values()), axis=0)]
    if not isinstance(rows, slice) and not len(rows):
        raise _no_rows(frame, gaps, subset)
    return rows, gaps


def _refuse_misread(frame: Frame, variables: Sequence[Node], rows: Rows) -> None:
    names = [name for node in variables for name in node.names if name in frame]
    if not names:
        return
    misreadings.refuse_shifted(frame.source)
    if isinstance(rows, slice) or rows[-1] == frame.rows - 1:
        columns = map(frame.column, dict.fromkeys(names))
        misreadings.refuse_totals(frame.source, (c for c in columns if isinstance(c, Vector)))


def _weights(node: Node, value: Value, frame: Frame, rows: Rows) -> np.ndarray:
    weights = checks.checked_weights(node, value, frame, rows)
    if not weights.any():
        raise NbregError(
            "Every weight is zero, so no rows are left. Give positive weights.", node.place
        )
    return weights


def _computed_on_every_row(
    variables: Sequence[Node], groups: Sequence[Node], weights: Node | None
) -> list[Node]:
    parts = [part for group in groups for part in group_parts(group)]
    return [*variables, *parts] if weights is None else [*variables, *parts, weights]


def whole_sample(frame: Frame, variables: Sequence[Node]) -> Sample | None:
    """What `select` gives where each variable is a short column of finite numbers. Else None."""
    if not 1 < frame.rows <= _FEW_ROWS:
        return None
    values: dict[Node, Value] = {}
    shape = (frame.rows,)
    for node in variables:
        value = frame.find(node)
        if type(value) is not Vector or value.kind != "number" or value.index is not None:
            return None
        array = value.values
        kind = array.dtype.kind
        if array.shape != shape or kind == "O":
            return None
        if kind == "f" and not math.isfinite(np.vdot(array, array)):
            return None
        values[node] = unadorned(value)
    if frame.keys:
        _refuse_misread(frame, variables, slice(None))
    return Sample(frame, slice(None), Memory(), values, {}, None, {})


def select(
    frame: Frame,
    variables: Sequence[Node],
    effects: Sequence[Node] = (),
    groups: Sequence[Node] = (),
    weights: Node | None = None,
    subset: Node | None = None,
    keep_singletons: bool = False,
    trends: Sequence[tuple[Node, Node]] = (),
) -> Sample:
    """As in R, variables are computed on all rows. Then `subset` applies, and gaps cost rows."""
    if not frame.rows:
        raise NbregError("The data have no rows. Check the filter or the file that they came from.")
    groups = list(dict.fromkeys([*effects, *(group for group, _ in trends), *groups]))
    nodes = _computed_on_every_row([*variables, *(slope for _, slope in trends)], groups, weights)
    expressions = nodes if subset is None else [*nodes, subset]
    compound = [node for node in expressions if not isinstance(node, Name)]
    frame = frame.matching(expressions)
    if groups:
        checks.refuse_lags_across_units(compound, frame)

    memory = Memory()
    if subset is not None and any(map(has_cells, compound)):
        memory.chosen = _chosen(subset, evaluate(subset, frame, None, positions=True), frame)
    values = {node: evaluate(node, frame, memory) for node in nodes}
    suspects = _not_finite(values, frame.rows)
    try:
        rows, gaps = _complete_rows(frame, values, suspects, subset, memory)
    finally:  # a mistyped level is also the better explanation when no rows are left
        if compound:
            checks.refuse_unknown_levels(compound, frame)
    if not isinstance(rows, slice):
        values = {node: value.take(rows) for node, value in values.items()}

    _refuse_misread(frame, variables, rows)
    if weights is not None and weights not in variables:  # weights have their own message
        suspects.discard(weights)
    for node in filter(suspects.__contains__, values) if suspects else ():
        checks.refuse_infinite(node, values[node], frame, rows)
    sample = Sample(
        frame=frame,
        rows=rows,
        memory=memory,
        values=values,
        groups={group: coded_group(group, values) for group in groups},
        weights=None if weights is None else _weights(weights, values[weights], frame, rows),
        gaps=gaps,
        subset=subset,
    )
    return without_idle_groups(sample, effects) if effects and not keep_singletons else sample
