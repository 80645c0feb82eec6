"""The design when one input changes and the rest stay as they are in the sample.

Its columns are those of the coefficients, and then one for each offset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nbreg.caching import cached
from nbreg.design.coding import Part, Term, build
from nbreg.design.variables import evaluate, inputs
from nbreg.estimate.matrix import Matrix
from nbreg.language.syntax import Node
from nbreg.model.derivatives import derivative
from nbreg.model.fitting import Model
from nbreg.runtime.coercion import as_factor, numbers
from nbreg.runtime.values import Factor, Rows, Value, Vector


def repeated(value: Value, at: int, times: int) -> Value:
    return value.take(np.full(times, at))


class Population(NamedTuple):
    """Rows to average over in place of the sample: some `places` in each expression's `column`."""

    column: Callable[[Node], Value]
    places: np.ndarray
    weights: np.ndarray | None


class Averages:
    """`rows` index the sample, `fixed` sets inputs for everyone, `whole` parts count as inputs.

    A row counts as often as it has trials, unless a `population` brings its own weights.
    """

    def __init__(
        self,
        model: Model,
        rows: Rows | None = None,
        fixed: Mapping[Node, Value] | None = None,
        whole: Callable[[Node], bool] = lambda node: False,
        population: Population | None = None,
    ) -> None:
        design, sample = model.design, model.sample
        if rows is None:
            rows = slice(None) if sample.counted is None else sample.counted
        self.model = model
        self.rows = rows
        self.population = population
        if population is None:
            self.size = len(sample) if isinstance(rows, slice) else len(rows)
            weights = None if model.trials is None else model.trials[rows]
        else:
            self.size, weights = len(population.places), population.weights
        # Of each row in an average, where they differ.
        self.shares = None if weights is None or not weights.any() else weights / weights.sum()
        offsets = [
            Term((Part(node, ("",)),), design.width + at) for at, node in enumerate(design.offsets)
        ]
        self.terms = (*design.terms, *offsets)
        self.width = design.width + len(offsets)
        # Each variable of the formula, with the inputs that it is computed from.
        self.uses = {
            variable: tuple(dict.fromkeys(inputs(variable, sample.frame, whole)))
            for variable in (*design.parts, *design.offsets)
        }
        self.fixed = {node: repeated(value, 0, self.size) for node, value in (fixed or {}).items()}
        self._observed: dict[Node, Value] = {}

    @cached
    def users(self) -> dict[Node, list[Node]]:
        """Each input, with the variables that are computed from it."""
        found: dict[Node, list[Node]] = {}
        for variable, parts in self.uses.items():
            for part in parts:
                found.setdefault(part, []).append(variable)
        return found

    def as_fitted(self, node: Node) -> Value:
        """In the sample, which settles an input's kind and levels for any population."""
        if node not in self._observed:
            self._observed[node] = self.model.sample.value(node).take(self.rows)
        return self._observed[node]

    def observed(self, node: Node) -> Value:
        if self.population is None:
            return self.as_fitted(node)
        return self.population.column(node).take(self.population.places)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """Each row's contribution to the average of `values`."""
        return np.asarray(values / self.size if self.shares is None else values * self.shares)

    def mean_row(self, x: Matrix) -> np.ndarray:
        return x.sums() / self.size if self.shares is None else x.sums(self.shares)

    def levels(self, node: Node) -> tuple[Factor, Value]:
        """An input as categories, the model's baseline first, and a value of it for each."""
        value = self.as_fitted(node)
        coded = as_factor(value).without_unused()
        for variable in self.users.get(node, ()):
            part = self.model.design.parts.get(variable)
            if part and part.levels and set(part.levels) == set(coded.levels):
                coded = coded.with_levels(list(part.levels))
                break
        examples = np.zeros(len(coded.keys) + 1, dtype=np.intp)
        examples[coded.codes] = np.arange(len(value))
        return coded, value.take(examples[:-1])

    @cached
    def _terms_by_input(self) -> dict[Node, list[Term]]:
        found: dict[Node, list[Term]] = {}
        for term in self.terms:
            for node in {node for part in term.parts for node in self.uses[part.variable]}:
                found.setdefault(node, []).append(term)
        return found

    def terms_with(self, focus: Node) -> list[Term]:
        return self._terms_by_input.get(focus, [])

    def own_column(self, focus: Node) -> int | None:
        """Its place in the design, if a number enters once and as it is."""
        terms = self.terms_with(focus)
        if len(terms) != 1 or terms[0].has_factor or terms[0].width != 1:
            return None
        return terms[0].start if [part.variable for part in terms[0].parts] == [focus] else None

    def _value(self, variable: Node, changes: Mapping[Node, Value], size: int) -> Value:
        changes = {**self.fixed, **changes}
        parts = self.uses[variable]
        if not any(part in changes for part in parts):
            return self.observed(variable)
        given = {
            part.text: changes[part] if part in changes else self.observed(part) for part in parts
        }
        frame = self.model.sample.frame.holding(size, given)
        value = evaluate(variable, frame, self.model.sample.memory.frozen())
        return self.model.design.conformed(variable, value)

    def _values(
        self, terms: Iterable[Term], changes: Mapping[Node, Value], size: int
    ) -> dict[Node, Value]:
        variables = {part.variable for term in terms for part in term.parts}
        return {variable: self._value(variable, changes, size) for variable in variables}

    def _alone(self, parts: Sequence[Part], changes: Mapping[Node, Value], size: int) -> Matrix:
        """The columns of one term, numbered from 0."""
        term = Term(tuple(parts))
        return build([term], self._values([term], changes, size), size, term.width)

    def design(self, changes: Mapping[Node, Value] | None = None) -> Matrix:
        """Every row, with some inputs changed."""
        values = self._values(self.terms, changes or {}, self.size)
        return build(self.terms, values, self.size, self.width, self.model.design.intercept)

    @cached
    def mean(self) -> np.ndarray:
        """The average row."""
        return self.mean_row(self.design())

    def _term_along(self, term: Term, focus: Node, grid: Value) -> np.ndarray:
        moving = [part for part in term.parts if focus in self.uses[part.variable]]
        resting = [part for part in term.parts if part not in moving]
        if any(self.uses[part.variable] != (focus,) for part in moving):
            # A variable such as I(x * z) must be recomputed on every row at each point.
            changes = ({focus: repeated(grid, at, self.size)} for at in range(len(grid)))
            return np.array([self.mean_row(self._alone(term.parts, c, self.size)) for c in changes])
        along = self._alone(moving, {focus: grid}, len(grid)).dense()
        if not resting:
            return along
        means = self.mean_row(self._alone(resting, {}, self.size))
        # An axis for each part, last first, so that the product's columns are in the term's order.
        moving_shape = [len(part.suffixes) if part in moving else 1 for part in term.parts[::-1]]
        resting_shape = [1 if part in moving else len(part.suffixes) for part in term.parts[::-1]]
        product = along.reshape(len(grid), *moving_shape) * means.reshape(resting_shape)
        return np.asarray(product).reshape(len(grid), -1)

    def along(self, focus: Node, grid: Value) -> np.ndarray:
        """The average row for each value of `grid`."""
        rows = np.tile(self.mean, (len(grid), 1))
        for term in self.terms_with(focus):
            rows[:, term.span] = self._term_along(term, focus, grid)
        return rows

    def _derivative(self, variable: Node, focus: Node) -> Vector:
        if variable == focus:
            return Vector(np.ones(self.size))
        x = self.fixed[focus] if focus in self.fixed else self.observed(focus)

        def function(values: np.ndarray) -> np.ndarray:
            moved = Vector(values, "date" if x.kind == "date" else "number")
            return numbers(self._value(variable, {focus: moved}, self.size))

        return Vector(derivative(function, numbers(x)))

    def derivatives(self, focus: Node) -> Iterator[Matrix]:
        """Matrices that add up to the design's derivative, by the product rule."""
        terms = self.terms_with(focus)
        values = self._values(terms, {}, self.size)
        for variable in self.users.get(focus, ()):
            if isinstance(values[variable], Vector):  # a factor is flat between its steps
                own = [term for term in terms if any(p.variable == variable for p in term.parts)]
                changed = values | {variable: self._derivative(variable, focus)}
                yield build(own, changed, self.size, self.width)
