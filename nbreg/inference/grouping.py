"""Rows split into groups by some variables, and the rows that an effect is averaged over."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nbreg.design.checks import checked_weights
from nbreg.design.evaluation import operand_value
from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, a_kind, count
from nbreg.language import limits
from nbreg.language.parser import parse
from nbreg.language.syntax import Call, Name, Node, Prefix, String, split
from nbreg.model.averages import Population
from nbreg.model.fitting import Model
from nbreg.model.prediction import linear_predictions, memory_for_new_rows, other_frame
from nbreg.model.spec import per_row
from nbreg.runtime.coercion import as_factor, flat
from nbreg.runtime.values import Value

_MOST_AVERAGES = 1000


@dataclass(frozen=True, eq=False)
class Group:
    """`places` are among the rows that were split. `key` has its value of each variable."""

    places: np.ndarray
    key: dict[Node, Value]

    @property
    def label(self) -> str:
        levels = ((node, as_factor(value).labels()[0]) for node, value in self.key.items())
        return ", ".join(
            f"{node.text} = {'missing' if self.key[node].missing()[0] else level}"
            for node, level in levels
        )

    @property
    def is_missing(self) -> bool:
        return any(value.missing()[0] for value in self.key.values())


def group_nodes(by: object, frame: Frame) -> list[Node]:
    """From a column's name, an expression, a sum of those, or a list."""
    if by is None:
        return []
    if isinstance(by, list | tuple):
        return list(dict.fromkeys(node for each in by for node in group_nodes(each, frame)))
    if not isinstance(by, str):
        raise NbregError(f'`by` must name a column, as in `by="female"`. This is {a_kind(by)}.')
    if by in frame:
        return [Name(by)]
    node = parse(by)
    if isinstance(node, Call) and node.function == "c":
        parts = (argument.value for argument in node.arguments)
        return group_nodes([p.value if isinstance(p, String) else p.text for p in parts], frame)
    return split(node.operand if isinstance(node, Prefix) and node.operator == "~" else node, "+")


def groups(frame: Frame, nodes: Sequence[Node], rows: np.ndarray, most: int) -> list[Group]:
    """In the order of the levels. Rows whose value is missing form a last group of their own."""
    codes = np.zeros(len(rows), dtype=np.intp)
    values = {}
    for node in nodes:
        value = operand_value(node, frame)
        if len(value) != len(frame):
            raise NbregError(f"`by` must have a value for each row, and `{node.text}` doesn't.")
        values[node] = flat(value).take(rows)
        factor = as_factor(values[node])
        own = np.where(factor.codes < 0, len(factor.keys), factor.codes)
        found, codes = np.unique(codes * (len(factor.keys) + 1) + own, return_inverse=True)
        advice = f"Choose another variable, or bin it: `cut({node.text}, 3)`."
        limits.require_within(len(found), most, "groups", advice)
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))[:-1]
    return [Group(at, {node: each.take(at[:1]) for node, each in values.items()}) for at in parts]


def _weights(model: Model, frame: Frame, rows: np.ndarray, given: object) -> np.ndarray | None:
    """True stands for the fit's own."""
    if given is True:
        if model.sample.weights is None or frame is not model.sample.frame:
            raise NbregError("Only a weighted fit's own rows have its weights. Name the weights.")
        return model.sample.of_counted(model.sample.weights)
    node, frame = per_row(None if given is False else given, "weights", frame)
    if node is None:
        return None
    value = evaluate(node, frame, model.sample.memory.frozen()).take(rows)
    if missing := int(value.missing().sum()):
        raise NbregError(f"The weights are missing in {count(missing, 'row')}. Give those 0.")
    return checked_weights(node, value, frame, rows)


def populations(
    model: Model, data: object, by: object, weights: object, trials: bool = True
) -> Iterator[tuple[Group, Population]]:
    """Each group's complete rows, in `data` or in the fit. With `trials`, those are the default
    weights of a binomial fit's own rows."""
    sample = model.sample
    if data is None:
        frame, memory = sample.frame, sample.memory.frozen()
        rows = sample.of_counted(sample.positions)
    else:
        frame, memory = other_frame(model, data), memory_for_new_rows(model)
        rows = linear_predictions(model, frame).rows
    shares = _weights(model, frame, rows, weights)
    if shares is None and trials and data is None and model.trials is not None:
        shares = sample.of_counted(model.trials)
    kept = np.arange(len(rows)) if shares is None else np.flatnonzero(shares)
    if not len(kept):
        raise NbregError("No row is complete and has a positive weight, so there is no average.")

    @cache
    def column(node: Node) -> Value:
        if data is None:
            return sample.value(node).take(sample.of_counted(np.arange(len(sample))))
        value = evaluate(node, frame, memory).take(rows)
        return model.design.conformed(node, value) if node in model.design.parts else value

    for group in groups(frame, group_nodes(by, frame), rows[kept], _MOST_AVERAGES):
        places = kept[group.places]
        yield group, Population(column, places, None if shares is None else shares[places])
