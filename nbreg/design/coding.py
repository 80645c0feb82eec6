"""Terms to columns: contrasts, R's names, and the matrix."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import chain, compress, product

import numpy as np

from nbreg.design.cells import Indicators, Layout, layout
from nbreg.design.contrasts import (
    MOST_ORDERED_LEVELS,
    OWN,
    POLYNOMIAL,
    TREATMENT,
    USUAL_CONTRASTS,
    Codings,
    Contrasts,
    baseline_of,
    coded_by,
    codings,
    own_suffixes,
    suffixes,
)
from nbreg.design.evaluation import FIXEST_DIFF, FIXEST_LAG
from nbreg.design.terms import Terms
from nbreg.errors import NbregError, did_you_mean
from nbreg.estimate.matrix import Dummies, Matrix
from nbreg.language import limits
from nbreg.language.syntax import Call, Node
from nbreg.runtime import spelling
from nbreg.runtime.coercion import categories, numbers, plain_categories
from nbreg.runtime.values import Factor, Value, Vector, positions_among

INTERCEPT = "(Intercept)"
_ID_COLUMN = "Is one of its variables an ID? Absorb that instead, as in `y ~ x | id`."


def coefficient_stem(variable: Node) -> str:
    """Its text, but for fixest's shifts, which go by their own names."""
    if isinstance(variable, Call) and variable.function == FIXEST_LAG:
        x, steps = variable.arguments[0], variable.arguments[-1]
        if steps.name:  # a lead
            ahead = f", {steps.value.text.removeprefix('-')}" if steps.name == "n" else ""
            return f"f({coefficient_stem(x.value)}{ahead})"
    return variable.text.replace(f"{FIXEST_LAG}(", "l(").replace(f"{FIXEST_DIFF}(", "d(")


@dataclass(frozen=True, eq=False)
class Part:
    """How a variable enters a term. A factor has `levels`; a `contrast` leaves out one column."""

    variable: Node
    suffixes: Sequence[str]
    levels: Sequence[str] | None = None
    contrast: str | None = None
    layout: Layout | None = None  # of `i` or `sunab`, whose suffixes are whole names
    matrix: np.ndarray | None = None  # of a factor's own contrasts, with a row for each level

    @property
    def names(self) -> list[str]:
        prefix = "" if self.layout else coefficient_stem(self.variable)
        return [prefix + suffix for suffix in self.suffixes]

    @property
    def is_dummies(self) -> bool:
        return self.levels is not None and self.contrast in (None, TREATMENT)

    @property
    def baseline(self) -> str | None:
        """The level with which its columns compare the others."""
        if self.matrix is None:
            return self.levels[0] if self.levels and self.contrast == TREATMENT else None
        at = baseline_of(self.matrix)
        return None if at is None or not self.levels else self.levels[at]

    def columns(self, value: Value) -> list[np.ndarray]:
        if self.layout:
            return self.layout.mixed(value.data)
        if isinstance(value, Vector):
            numeric = value.floats if value.values.dtype == object else value.values
            return list(numeric.T) if numeric.ndim == 2 else [numeric]
        assert self.contrast is not None
        lines = codings(self.contrast, len(value.keys)) if self.matrix is None else self.matrix.T
        return [value.spread(line) for line in lines]


@dataclass(frozen=True, eq=False)
class Term:
    """Its columns are the products of its parts' columns, the first part varying fastest."""

    parts: tuple[Part, ...]
    start: int = 0

    @cached_property
    def width(self) -> int:
        return math.prod([len(part.suffixes) for part in self.parts])

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is one numeric variable, whose columns enter as they are."""
        return len(self.parts) == 1 and self.parts[0].levels is None

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.width)

    @property
    def label(self) -> str:
        return ":".join(part.variable.text for part in self.parts)

    @property
    def inputs(self) -> set[str]:
        """The names that it is made of, such as `x` for `log(x)`."""
        return {name for part in self.parts for name in part.variable.names}

    @property
    def has_factor(self) -> bool:
        return any(part.levels is not None for part in self.parts)

    def names(self) -> list[str]:
        named = [part.names for part in self.parts]
        if len(named) == 1:
            return named[0]
        return [":".join(reversed(cell)) for cell in product(*reversed(named))]

    def blocks(self, values: Mapping[Node, Value]) -> Iterator[tuple[int, np.ndarray] | Dummies]:
        """Its numeric columns with their positions, or else its dummies, times any numbers."""
        numeric: list[list[tuple[int, np.ndarray]]] = []  # for each part, offsets and columns
        cells = None  # each row's combination of the factors' levels
        offsets = np.zeros(1, dtype=np.intp)  # each combination's column, or -1 for a baseline
        stride = 1
        for part in self.parts:
            value = values[part.variable]
            if isinstance(value, Factor) and part.is_dummies:
                codes = value.codes
                cells = codes if cells is None else cells + len(offsets) * codes.astype(np.intp)
                steps = (np.arange(len(value.keys)) - (1 if part.contrast else 0))[:, None]
                offsets = np.where(
                    (steps < 0) | (offsets < 0), -1, offsets + stride * steps
                ).ravel()
            else:
                columns = enumerate(part.columns(value))
                numeric.append([(stride * step, column) for step, column in columns])
            stride *= len(part.suffixes)
        for choice in product(*numeric):
            start = self.start + sum(offset for offset, _ in choice)
            factors = [column for _, column in choice]
            if cells is None:
                yield start, _multiplied(factors)
            else:
                entries = np.asarray(_multiplied(factors), dtype=float) if factors else None
                yield Dummies(cells, np.where(offsets < 0, -1, offsets + start), entries)


def _multiplied(columns: list[np.ndarray]) -> np.ndarray:
    """In floating point, where small integers can't overflow. A single column isn't copied."""
    return reduce(lambda left, right: np.multiply(left, right, dtype=float), columns)


def build(
    terms: Sequence[Term],
    values: Mapping[Node, Value],
    rows: int,
    width: int,
    intercept: bool = False,
) -> Matrix:
    columns: dict[int, np.ndarray] = {}
    dummies = []
    for term in terms:
        if term.is_plain:
            (part,) = term.parts
            columns.update(enumerate(part.columns(values[part.variable]), term.start))
            continue
        for block in term.blocks(values):
            if isinstance(block, Dummies):
                dummies.append(block)
            else:
                columns[block[0]] = block[1]
    return Matrix(rows, width, columns, tuple(dummies), intercept)


@dataclass(frozen=True, eq=False)
class Design:
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]

    @cached_property
    def width(self) -> int:
        return self.terms[-1].span.stop if self.terms else int(self.intercept)

    @cached_property
    def computed_columns(self) -> int:
        """How many columns must be computed and stored. Dummies stay codes."""
        return sum(
            math.prod(len(part.suffixes) for part in term.parts if not part.is_dummies)
            for term in self.terms
            if not term.is_plain
        )

    @cached_property
    def names(self) -> list[str]:
        names = [name for term in self.terms for name in term.names()]
        return [INTERCEPT, *names] if self.intercept else names

    @cached_property
    def shown(self) -> np.ndarray:
        """The columns that a fit reports: all but the departures from `sunab`'s averages."""
        flags = np.ones(self.width, dtype=bool)
        for term in self.terms:
            if layout := term.parts[0].layout:
                flags[term.span][list(layout.hidden)] = False
        return np.flatnonzero(flags)

    @cached_property
    def by_cell(self) -> tuple[list[str], np.ndarray]:
        """The names and weights of the estimates, with `sunab`'s cells in place of its averages."""
        names = list(self.names)
        weights = np.eye(self.width)
        for term in self.terms:
            if (layout := term.parts[0].layout) and any(layout.source.averages):
                names[term.span], weights[term.span, term.span] = layout.by_cell()
        return names, weights

    @cached_property
    def layouts(self) -> dict[Node, Layout]:
        return {node: part.layout for node, part in self.parts.items() if part.layout}

    @cached_property
    def parts(self) -> dict[Node, Part]:
        return {part.variable: part for term in self.terms for part in term.parts}

    @property
    def with_own_contrasts(self) -> list[str]:
        parts = (part for term in self.terms for part in term.parts if part.contrast == OWN)
        return list(dict.fromkeys(part.variable.text for part in parts))

    def picks_cells(self, node: Node) -> bool:
        """Whether `i` or `sunab` takes this input as categories, so that it has no slope."""
        names = set(node.names)
        return any(names.intersection(each.source.categories) for each in self.layouts.values())

    def matrix(self, values: Mapping[Node, Value], rows: int) -> Matrix:
        return build(self.terms, values, rows, self.width, self.intercept)

    def offset(self, values: Mapping[Node, Value]) -> np.ndarray | None:
        if not self.offsets:
            return None
        return reduce(np.add, [numbers(values[node]) for node in self.offsets])

    def conformed(self, variable: Node, value: Value) -> Value:
        """A variable of new data, coded as it was in the fit."""
        part = self.parts.get(variable)
        if part is not None and part.levels is not None:
            return on_levels(variable, value, list(part.levels))
        values = numbers(value)
        if part is not None and part.layout:
            part.layout.require_known(variable, Vector(values))
            return Vector(values)
        if math.prod(values.shape[1:]) != (len(part.suffixes) if part else 1):
            raise NbregError(
                f"`{variable.text}` has another number of columns than in the fit.", variable.place
            )
        return Vector(values)


def spelt_like(value: Value, levels: list[str]) -> Factor:
    """The categories of new data, where 0 and 1 may stand for fitted FALSE and TRUE."""
    found = categories(value).without_unused()
    if value.kind == "number" and levels == ["FALSE", "TRUE"] and set(found.levels) <= {"0", "1"}:
        return categories(Vector(numbers(value), "logical")).without_unused()
    return found


def on_levels(variable: Node, value: Value, levels: list[str]) -> Factor:
    """New data under the fitted levels."""
    found = spelt_like(value, levels)
    unseen = list(compress(found.levels, positions_among(found.levels, levels) < 0))
    if unseen:
        level = min(unseen)
        typo = "" if level.isdigit() else did_you_mean(level, levels)
        advice = typo or " Predict for known levels only."
        raise NbregError(
            f'`{variable.text}` has the level "{level}", which was not in the rows that were'
            f" fitted.{advice}",
            variable.place,
        )
    return found.with_levels(levels)


def as_response(variable: Node, value: Value) -> np.ndarray:
    if isinstance(value, Factor) and not value.numeric:
        spelling.refuse_disguised(value, as_response=True)
        level = value.levels[value.codes[0]]
        raise NbregError(
            f'The response `{variable.text}` holds categories, such as "{level}", and must be'
            f' numeric. To model one category, write `{variable.text} == "{level}"`.'
            + spelling.labelled_data_advice(value),
            variable.place,
        )
    response = numbers(value)
    if response.ndim == 2:
        raise NbregError("The response has several columns. Fit one at a time.", variable.place)
    return response


def as_regressor(variable: Node, value: Value) -> Value:
    """Numbers stay. Logicals, text and factors get their final levels."""
    if isinstance(value, Vector) and value.kind != "logical":
        return value
    try:
        if isinstance(value, Vector):
            return categories(value)
        coded = plain_categories(value.without_unused())
    except NbregError as error:
        raise NbregError(error.message, variable.place) from None
    if len(coded.keys) < 2:
        raise NbregError(
            f'`{variable.text}` has only the level "{coded.levels[0]}" in the rows used.'
            " Leave it out of the model.",
            variable.place,
        )
    return coded


def with_codings(values: Mapping[Node, Value], given: Codings) -> Mapping[Node, Value]:
    """The variables, with the contrasts that a call gives to those still among them."""
    if not given:
        return values
    chosen = dict(given)
    coded = dict(values)
    for variable, value in values.items():
        if (contrast := chosen.get(variable.text)) is None:
            continue
        if not isinstance(value, Factor):
            raise NbregError(f"`{variable.text}` is no factor. Leave it out of `contrasts`.")
        coded[variable] = coded_by(value, contrast, variable.text)
    return coded


def _part(variable: Node, value: Value, contrasts: Contrasts | None) -> Part:
    if isinstance(value, Indicators):
        found = layout(variable, value, drops_first=contrasts is not None)
        return Part(variable, [cell.name for cell in found.columns], layout=found)
    if isinstance(value, Vector):
        if value.values.ndim == 1:
            return Part(variable, ("",))
        numbered = tuple(str(at + 1) for at in range(value.values.shape[1]))
        return Part(variable, value.columns or numbered)
    name = variable.text
    levels = len(value.keys)
    limits.require_within(levels, limits.COLUMNS, f"levels in `{name}`", _ID_COLUMN)
    if contrasts is None:
        return Part(variable, value.levels, value.levels)
    if (own := value.own_contrasts) is not None:
        return Part(variable, own_suffixes(own), value.levels, OWN, matrix=own.floats)
    contrast = contrasts[value.polynomial]
    if contrast == POLYNOMIAL:
        remedy = f"Write `factor({name}, ordered = FALSE)` for dummies."
        limits.require_within(levels, MOST_ORDERED_LEVELS, f"ordered levels in `{name}`", remedy)
    return Part(variable, suffixes(contrast, value.levels), value.levels, contrast)


class _Margins:
    """The terms so far. A factor is contrasted if its term without it is among them."""

    def __init__(self, constant: bool) -> None:
        self.constant = constant
        self._containing: dict[Node, list[frozenset[Node]]] = {}

    def add(self, variables: Sequence[Node]) -> None:
        whole = frozenset(variables)
        for variable in variables:
            self._containing.setdefault(variable, []).append(whole)

    def contrasts(self, factor: Node, variables: Sequence[Node]) -> bool:
        if not self.constant:  # the first factor keeps all its dummies, which sum to a constant
            self.constant = True
            return False
        rest = frozenset(variables) - {factor}
        return not rest or any(rest <= term for term in self._containing.get(next(iter(rest)), ()))


def code(
    terms: Terms,
    values: Mapping[Node, Value],
    intercept: bool,
    constant: bool,
    after: Terms | None = None,
    contrasts: Contrasts = USUAL_CONTRASTS,
) -> Design:
    """`constant` says whether an intercept or effects make one dummy of the first factor redundant.

    `after` are terms that stand before these in the same regression.
    """
    if all(_is_one_column(values[variable]) for variable in terms.variables):
        design = _of_numbers(terms, intercept)
    else:
        design = _coded(terms, values, intercept, constant, after, contrasts)
    if design.computed_columns:
        cells = len(values[terms.variables[0]]) * design.computed_columns
        limits.require_within(
            cells, limits.DENSE_CELLS, "cells in the design", "Use fewer interactions."
        )
    return design


def _is_one_column(value: Value) -> bool:
    return isinstance(value, Vector) and value.values.ndim == 1


@lru_cache(maxsize=64)
def _of_numbers(terms: Terms, intercept: bool) -> Design:
    """Plain numbers are coded alike whatever they are, so a loop's fits share one design."""
    values = dict.fromkeys(chain(*terms.terms), Vector(np.empty(0)))
    return _coded(terms, values, intercept, constant=True, after=None, contrasts=USUAL_CONTRASTS)


def _refuse_crossed_averages(variable: Node, value: Indicators, term: Sequence[Node]) -> None:
    if len(term) > 1 and any(value.cells.averages):
        raise NbregError(
            f"`{variable.text}` averages over cohorts, so it can't be in an interaction. Fit each"
            " group with `subset`, or add `no_agg = TRUE`.",
            variable.place,
        )


def _coded(
    terms: Terms,
    values: Mapping[Node, Value],
    intercept: bool,
    constant: bool,
    after: Terms | None,
    contrasts: Contrasts,
) -> Design:
    margins = _Margins(constant)
    for variables in after.terms if after else ():
        margins.add(variables)
    coded = []
    start = 1 if intercept else 0
    for variables in terms.terms:
        parts = []
        for variable in variables:
            value = values[variable]
            is_factor = isinstance(value, Factor)
            if isinstance(value, Indicators):
                _refuse_crossed_averages(variable, value, variables)
                is_factor = value.cells.needs_baseline and len(variables) == 1
            contrasted = is_factor and margins.contrasts(variable, variables)
            parts.append(_part(variable, value, contrasts if contrasted else None))
        margins.add(variables)
        term = Term(tuple(parts), start)
        coded.append(term)
        start += term.width
        if start > limits.COLUMNS:
            limits.require_within(start, limits.COLUMNS, f"columns with `{term.label}`", _ID_COLUMN)
        cells = math.prod(len(part.levels or ()) for part in parts if part.is_dummies)
        limits.require_within(cells, 20 * limits.COLUMNS, f"cells in `{term.label}`", _ID_COLUMN)
    return Design(intercept, tuple(coded), terms.offsets)


def joined(first: Design, second: Design) -> Design:
    moved = tuple(replace(term, start=term.start + first.width) for term in second.terms)
    return replace(first, terms=first.terms + moved)
