"""The design's average row when one input changes and the rest stay as they are in the sample.

Fitted lines and marginal effects are both such rows times the coefficients. A line has an entry for each
coefficient and then one for each offset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from nbreg.design.coding import Part, Term, build
from nbreg.design.frame import Frame
from nbreg.design.variables import evaluate, inputs
from nbreg.estimate.matrix import Matrix
from nbreg.language.coercion import as_factor, numbers
from nbreg.language.syntax import Node
from nbreg.language.values import Factor, Rows, Value, Vector
from nbreg.model.fitting import Model
from nbreg.model.prediction import constants

_STEP = 1e-5  # balances the rounding of a central difference against its curvature


def repeated(value: Value, at: int, times: int) -> Value:
    return value.take(np.full(times, at))


class Averages:
    """`rows` index the sample, `fixed` sets inputs for everyone, and `whole` parts count as inputs."""

    def __init__(
        self,
        model: Model,
        rows: Rows | None = None,
        fixed: Mapping[Node, Value] | None = None,
        whole: Callable[[Node], bool] = lambda node: False,
    ) -> None:
        self.model, design, sample = model, model.design, model.sample
        self.rows = (
            rows if rows is not None else slice(None) if sample.counted is None else sample.counted
        )
        self.size = len(sample) if isinstance(self.rows, slice) else len(self.rows)
        offsets = (
            Term((Part(node, ("",)),), design.width + at) for at, node in enumerate(design.offsets)
        )
        self.terms = (*design.terms, *offsets)
        self.width = design.width + len(design.offsets)
        variables = [*design.parts, *design.offsets]
        self.uses = {v: tuple(dict.fromkeys(inputs(v, sample.frame, whole))) for v in variables}
        self.fixed = {node: repeated(value, 0, self.size) for node, value in (fixed or {}).items()}
        self._observed: dict[Node, Value] = {}

    @cached_property
    def users(self) -> dict[Node, list[Node]]:
        """Each input, with the variables that are computed from it."""
        found: dict[Node, list[Node]] = {}
        for variable, parts in self.uses.items():
            for part in parts:
                found.setdefault(part, []).append(variable)
        return found

    def observed(self, node: Node) -> Value:
        if node not in self._observed:
            self._observed[node] = self.model.sample.value(node).take(self.rows)
        return self._observed[node]

    def levels(self, node: Node) -> tuple[Factor, Value]:
        """An input as categories, the model's baseline first, and one value of it for each of them."""
        value = self.observed(node)
        coded = as_factor(value).without_unused()
        for variable in self.users.get(node, ()):
            part = self.model.design.parts.get(variable)
            if part and part.levels and set(part.levels) == set(coded.levels):
                coded = coded.with_levels(list(part.levels))
                break
        examples = np.zeros(len(coded.keys) + 1, dtype=np.intp)
        examples[coded.codes] = np.arange(self.size)
        return coded, value.take(examples[:-1])

    def _values(
        self, variables: Iterable[Node], changes: Mapping[Node, Value], size: int
    ) -> dict[Node, Value]:
        changes, values = {**self.fixed, **changes}, {}
        for variable in variables:
            if not any(part in changes for part in self.uses[variable]):
                values[variable] = self.observed(variable)
                continue
            given = {
                p.text: changes[p] if p in changes else self.observed(p)
                for p in self.uses[variable]
            }
            frame = Frame.of_values(pd.RangeIndex(size), constants(self.model) | given)
            value = evaluate(variable, frame, self.model.sample.memory.frozen())
            values[variable] = self.model.design.conformed(variable, value)
        return values

    def _matrix(
        self, terms: Sequence[Term], changes: Mapping[Node, Value], size: int, width: int
    ) -> Matrix:
        variables = {part.variable for term in terms for part in term.parts}
        return build(terms, self._values(variables, changes, size), size, width)

    def _terms_with(self, focus: Node) -> list[Term]:
        return [
            term
            for term in self.terms
            if any(focus in self.uses[part.variable] for part in term.parts)
        ]

    @cached_property
    def mean(self) -> np.ndarray:
        mean = self._matrix(self.terms, {}, self.size, self.width).sums() / self.size
        mean[: int(self.model.design.intercept)] = 1
        return np.asarray(mean)

    def _term_along(self, term: Term, focus: Node, grid: Value) -> np.ndarray:
        moving = [focus in self.uses[part.variable] for part in term.parts]
        own = Term(tuple(part for part, moves in zip(term.parts, moving, strict=True) if moves))
        rest = Term(
            tuple(part for part, moves in zip(term.parts, moving, strict=True) if not moves)
        )
        if any(self.uses[part.variable] != (focus,) for part in own.parts):
            # A variable such as I(x * z) must be recomputed on every row at each point.
            changes = ({focus: repeated(grid, at, self.size)} for at in range(len(grid)))
            sums = [
                self._matrix([Term(term.parts)], change, self.size, term.width).sums()
                for change in changes
            ]
            return np.asarray(np.array(sums) / self.size)
        along = self._matrix([own], {focus: grid}, len(grid), own.width).dense()
        if not rest.parts:
            return along
        means = self._matrix([rest], {}, self.size, rest.width).sums() / self.size
        # An axis for each part, last first, so that the product's columns come out in the term's order.
        sizes = [
            (len(part.suffixes), moves) for part, moves in zip(term.parts, moving, strict=True)
        ][::-1]
        left = along.reshape(len(grid), *(size if moves else 1 for size, moves in sizes))
        return np.asarray(
            left * means.reshape([1 if moves else size for size, moves in sizes])
        ).reshape(len(grid), -1)

    def along(self, focus: Node, grid: Value) -> np.ndarray:
        """A line for each value of `grid`."""
        lines = np.tile(self.mean, (len(grid), 1))
        for term in self._terms_with(focus):
            lines[:, term.span] = self._term_along(term, focus, grid)
        return lines

    def slope(self, focus: Node) -> np.ndarray:
        """The average derivative of the row, by central differences."""
        terms = self._terms_with(focus)
        if [[part.variable for part in term.parts] for term in terms] == [[focus]]:
            return np.asarray(np.eye(1, self.width, terms[0].start)[0])
        value = self.fixed.get(focus) or self.observed(focus)
        x, spread = numbers(value), float(np.nanstd(numbers(self.observed(focus)))) or 1.0
        # Near zero the step shrinks with x, so that it never leaves the domain of a log or a root.
        step = _STEP * (np.minimum(spread, x) if (x > 0).all() else spread)
        ends = x + step, x - step
        above, below = (
            self._matrix(terms, {focus: Vector(end)}, self.size, self.width) for end in ends
        )
        line, scale = np.zeros(self.width + 1), np.nan_to_num(1 / (ends[0] - ends[1])) / self.size
        for at, values in above.columns.items():
            line[at] = np.subtract(values, below.columns[at], dtype=float) @ scale
        for upper, lower in zip(above.dummies, below.dummies, strict=True):
            if upper.values is not None and lower.values is not None:
                line[upper.at] = np.bincount(
                    upper.codes, (upper.values - lower.values) * scale, len(upper.at)
                )
        return line[:-1]  # baselines went to the spare last entry

    def estimates(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value of each line, and its standard error."""
        solution, width = self.model.regression.solution, self.model.design.width
        values = lines[:, :width] @ solution.coef + lines[:, width:].sum(axis=1)
        return values, self.model.covariance.errors(lines[:, :width] @ solution.root)
