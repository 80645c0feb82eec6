"""Rows left out by pointing. They are conditions in `subset`, so the `%lm` line repeats them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nbreg.design.sample import Sample
from nbreg.design.variables import evaluate
from nbreg.errors import count
from nbreg.language.parser import parse
from nbreg.language.syntax import (
    Call,
    Chain,
    Group,
    Node,
    Number,
    Prefix,
    String,
    call,
    joined,
    split,
)
from nbreg.runtime.coercion import SECONDS_PER_DAY, categories, numbers
from nbreg.runtime.values import Factor, Value

ROW_NUMBER = call("row_number")
_RANGE = [(">=",), ("<=",)]
_REGIONS = ([*_RANGE, *_RANGE], [("%in%",), *_RANGE])  # the operators of a brushed region


def _negated(node: Node) -> Node | None:
    match node:
        case Prefix("!", Group(inner)):
            return inner
    return None


def _listed_rows(node: Node) -> list[int] | None:
    match _negated(node):
        case Chain(("%in%",), (left, Call("c", arguments))) if left == ROW_NUMBER:
            values = [argument.value for argument in arguments]
            listed = [value.value for value in values if isinstance(value, Number)]
            if len(listed) == len(values) and not any(number % 1 for number in listed):
                return [int(number) for number in listed]
    return None


def _is_region(node: Node) -> bool:
    inner = _negated(node)
    if inner is None:
        return False
    return [getattr(part, "operators", None) for part in split(inner, "&")] in _REGIONS


def _operand(node: Node) -> str:
    return Group(node).text if isinstance(node, Chain | Prefix) else node.text


def both(first: Node, second: Node) -> Node:
    is_either = isinstance(first, Chain) and first.operators[0] == "|"
    return joined("&", [*split(Group(first) if is_either else first, "&"), second])


def _quoted_date(days: float) -> str:
    moment = np.datetime64(round(days * SECONDS_PER_DAY), "s")
    return String(str(moment).replace("T", " ").removesuffix(" 00:00:00")).text


def between(
    node: Node, low: float, high: float, is_date: bool = False, finest: float = np.inf
) -> str:
    """The condition, rounded to what a pixel tells apart over the span, or `finest` if less."""
    if is_date:
        ends = [_quoted_date(low), _quoted_date(high)]
    else:
        decimals = 4 - int(np.log10(min(high - low, finest))) if high > low else 15
        ends = [f"{round(end, decimals):.15g}" for end in (low, high)]
    return f"{_operand(node)} >= {ends[0]} & {_operand(node)} <= {ends[1]}"


def among(node: Node, values: Value) -> str:
    """The condition that `node` takes one of these values."""
    levels = categories(values).without_unused().levels
    if isinstance(values, Factor) or values.kind == "date":
        levels = [String(level).text for level in levels]
    return f"{_operand(node)} %in% c({', '.join(levels)})"


@dataclass(frozen=True)
class Subset:
    """`rows` count from 1. Each of `regions` is a negated condition on a plot's two axes."""

    typed: Node | None = None
    rows: frozenset[int] = frozenset()
    regions: tuple[Node, ...] = ()

    @classmethod
    def of(cls, text: str) -> Subset:
        return cls.of_node(parse(text) if text.strip() else None)

    @classmethod
    def of_node(cls, node: Node | None) -> Subset:
        typed = []
        rows = set()
        regions = []
        for part in split(node, "&") if node else []:
            listed = _listed_rows(part)
            if listed is not None:
                rows.update(listed)
            elif _is_region(part):
                regions.append(part)
            else:
                typed.append(part)
        own = joined("&", typed) if typed else None
        return cls(own.inner if isinstance(own, Group) else own, frozenset(rows), tuple(regions))

    @property
    def is_pointed(self) -> bool:
        return bool(self.rows or self.regions)

    @property
    def text(self) -> str:
        parts = [] if self.typed is None else [self.typed.text]
        if self.is_pointed and isinstance(self.typed, Chain) and self.typed.operators[0] == "|":
            parts = [Group(self.typed).text]
        if self.rows:
            parts.append(f"!(row_number() %in% c({', '.join(map(str, sorted(self.rows)))}))")
        return " & ".join([*parts, *(region.text for region in self.regions)])

    def lost(self, sample: Sample) -> int:
        """How many complete rows the pointing has cost a model on this subset."""
        frame = sample.frame
        is_lost = np.ones(len(frame), dtype=bool)
        if self.typed is not None:
            is_lost &= numbers(evaluate(self.typed, frame, None)) == 1
        is_lost[sample.rows] = False
        for node in sample.values:
            is_lost &= ~evaluate(node, frame, None).missing()
        return max(0, int(np.count_nonzero(is_lost)) - sample.singletons)

    def toggling(self, row: int) -> Subset:
        return replace(self, rows=self.rows ^ {row})

    def without(self, rows: Iterable[int]) -> Subset:
        return replace(self, rows=self.rows.union(rows))

    def without_region(self, across: str, up: str) -> Subset:
        return replace(self, regions=(*self.regions, parse(f"!({across} & {up})")))


def in_words(sample: Sample) -> tuple[Node | None, str]:
    """The part of a model's subset that a reader can follow, and "3 rows left out" for the rest."""
    subset = Subset.of_node(sample.subset)
    if not subset.is_pointed:
        return sample.subset, ""
    return subset.typed, f"{count(subset.lost(sample), 'row')} left out"
