"""Terms to columns: contrasts, R's names, and the matrix."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from nbreg.design.bases import Orthogonal
from nbreg.design.terms import Terms
from nbreg.errors import NbregError, did_you_mean
from nbreg.estimate.matrix import Dummies, Matrix
from nbreg.language import limits
from nbreg.language.coercion import categories, numbers
from nbreg.language.factors import plain_categories
from nbreg.language.syntax import Node
from nbreg.language.values import Factor, Value, Vector

INTERCEPT = "(Intercept)"
_MOST_ORDERED_LEVELS = 25  # beyond this, the recurrence for the polynomials loses digits
_ID_COLUMN = "Is one of its variables an ID? Absorb that instead, as in `y ~ x | id`."


@dataclass(frozen=True, eq=False)
class Part:
    """How one variable enters one term. A factor has `levels`; `contrasted` leaves out one column."""

    variable: Node
    suffixes: Sequence[str]
    levels: Sequence[str] | None = None
    contrasted: bool = False
    polynomial: bool = False

    @property
    def is_dummies(self) -> bool:
        return self.levels is not None and not self.polynomial

    def columns(self, value: Value) -> list[np.ndarray]:
        if isinstance(value, Vector):
            return list(value.values.T) if value.values.ndim == 2 else [value.values]
        scores = np.arange(len(value.keys), dtype=float)
        contrasts = Orthogonal.over(scores, len(self.suffixes)).at(scores).T
        # A zero that rounding has left at 1e-17 would pass for a column of its own in an interaction.
        return [
            value.spread(contrast) for contrast in np.where(np.abs(contrasts) < 1e-12, 0, contrasts)
        ]


@dataclass(frozen=True, eq=False)
class Term:
    """Its columns are the products of its parts' columns, the first part varying fastest."""

    parts: tuple[Part, ...]
    start: int = 0

    @cached_property
    def width(self) -> int:
        return math.prod(len(part.suffixes) for part in self.parts)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.width)

    @property
    def label(self) -> str:
        return ":".join(part.variable.text for part in self.parts)

    @property
    def has_factor(self) -> bool:
        return any(part.levels is not None for part in self.parts)

    def names(self) -> list[str]:
        named = [[part.variable.text + suffix for suffix in part.suffixes] for part in self.parts]
        return (
            [":".join(reversed(cell)) for cell in product(*reversed(named))]
            if named[1:]
            else named[0]
        )

    def blocks(self, values: Mapping[Node, Value]) -> Iterator[tuple[int, np.ndarray] | Dummies]:
        numeric: list[list[tuple[int, np.ndarray]]] = []
        codes, at, stride = None, np.zeros(1, dtype=np.intp), 1
        for part in self.parts:
            value = values[part.variable]
            if isinstance(value, Factor) and part.is_dummies:
                steps = (np.arange(len(value.keys)) - part.contrasted)[:, None]
                codes = (
                    value.codes if codes is None else codes + len(at) * value.codes.astype(np.intp)
                )
                at = np.where((steps < 0) | (at < 0), -1, at + stride * steps).ravel()
            else:
                numeric.append(
                    [(stride * step, column) for step, column in enumerate(part.columns(value))]
                )
            stride *= len(part.suffixes)
        for choice in product(*numeric):
            start = self.start + sum(step for step, _ in choice)
            entries = (
                reduce(lambda a, b: np.multiply(a, b, dtype=float), (c for _, c in choice))
                if choice
                else None
            )
            if codes is not None:
                entries = None if entries is None else np.asarray(entries, dtype=float)
                yield Dummies(codes, np.where(at < 0, -1, at + start), entries)
            elif entries is not None:
                yield start, entries


def build(
    terms: Sequence[Term],
    values: Mapping[Node, Value],
    rows: int,
    width: int,
    intercept: bool = False,
) -> Matrix:
    blocks = [block for term in terms for block in term.blocks(values)]
    columns = dict(block for block in blocks if isinstance(block, tuple))
    return Matrix(
        rows, width, columns, tuple(b for b in blocks if isinstance(b, Dummies)), intercept
    )


@dataclass(frozen=True, eq=False)
class Design:
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]

    @property
    def width(self) -> int:
        return self.terms[-1].span.stop if self.terms else int(self.intercept)

    @cached_property
    def names(self) -> list[str]:
        return [INTERCEPT] * self.intercept + [name for term in self.terms for name in term.names()]

    @cached_property
    def parts(self) -> dict[Node, Part]:
        return {part.variable: part for term in self.terms for part in term.parts}

    def matrix(self, values: Mapping[Node, Value], rows: int) -> Matrix:
        return build(self.terms, values, rows, self.width, self.intercept)

    def offset(self, values: Mapping[Node, Value]) -> np.ndarray | None:
        return (
            reduce(np.add, (numbers(values[node]) for node in self.offsets))
            if self.offsets
            else None
        )

    def conformed(self, variable: Node, value: Value) -> Value:
        """A variable of new data, coded as it was in the fit."""
        part = self.parts.get(variable)
        if part is not None and part.levels is not None:
            return on_levels(variable, value, list(part.levels))
        values = numbers(value)
        if math.prod(values.shape[1:]) != (len(part.suffixes) if part else 1):
            raise NbregError(
                f"`{variable.text}` has another number of columns than in the fit.", variable.place
            )
        return Vector(values)


def on_levels(variable: Node, value: Value, levels: list[str]) -> Factor:
    found = categories(value).without_unused()
    if value.kind == "number" and levels == ["FALSE", "TRUE"] and set(found.levels) <= {"0", "1"}:
        found = categories(Vector(numbers(value), "logical"))
    if unseen := set(found.levels).difference(levels):
        level = min(unseen)
        raise NbregError(
            f'`{variable.text}` has the level "{level}", which was not in the data that were fitted.'
            + (did_you_mean(level, levels) or " Predict for known levels only."),
            variable.place,
        )
    return found.with_levels(levels)


def as_regressor(variable: Node, value: Value) -> Value:
    """Numbers stay. Logicals, text and factors get their final levels."""
    try:
        if value.kind == "logical":
            return categories(value)
        coded = value if isinstance(value, Vector) else plain_categories(value.without_unused())
    except NbregError as error:
        raise NbregError(error.message, variable.place) from None
    if isinstance(coded, Factor) and len(coded.keys) < 2:
        message = f'`{variable.text}` has only the level "{coded.levels[0]}" in the rows used. Leave it out of the model.'
        raise NbregError(message, variable.place)
    return coded


def _part(variable: Node, value: Value, contrasted: bool) -> Part:
    if isinstance(value, Vector):
        return Part(variable, value.columns or ("",) if value.values.ndim == 2 else ("",))
    limits.require_within(
        len(value.keys), limits.COLUMNS, f"levels in `{variable.text}`", _ID_COLUMN
    )
    if not (contrasted and value.polynomial):
        return Part(variable, value.levels[contrasted:], value.levels, contrasted)
    remedy = f"Write `factor({variable.text}, ordered = FALSE)` for dummies."
    limits.require_within(
        len(value.keys), _MOST_ORDERED_LEVELS, f"ordered levels in `{variable.text}`", remedy
    )
    degrees = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, len(value.keys)))]
    return Part(variable, degrees[: len(value.keys) - 1], value.levels, contrasted, polynomial=True)


def code(
    terms: Terms,
    values: Mapping[Node, Value],
    intercept: bool,
    constant: bool,
    after: Terms | None = None,
) -> Design:
    """`constant` says whether an intercept or fixed effects make one dummy of the first factor redundant.

    `after` are terms that stand before these in the same regression.
    """
    coded: list[Term] = []
    earlier: dict[Node, list[frozenset[Node]]] = {}
    for variables in after.terms if after else ():
        for variable in variables:
            earlier.setdefault(variable, []).append(frozenset(variables))
    start, cells = int(intercept), 0
    for variables in terms.terms:
        parts, whole = [], frozenset(variables)
        for variable in variables:
            value, contrasted = values[variable], False
            if isinstance(value, Factor):
                rest = whole - {variable}
                contrasted = constant and (
                    not rest or any(rest <= t for t in earlier.get(next(iter(rest)), ()))
                )
                constant = True
            parts.append(_part(variable, value, contrasted))
        for variable in variables:
            earlier.setdefault(variable, []).append(whole)
        coded.append(term := Term(tuple(parts), start))
        start += term.width
        limits.require_within(start, limits.COLUMNS, f"columns with `{term.label}`", _ID_COLUMN)
        if parts[1:] or term.has_factor:
            levels = math.prod(len(part.levels or ()) for part in parts if part.is_dummies)
            limits.require_within(
                levels, 20 * limits.COLUMNS, f"cells in `{term.label}`", _ID_COLUMN
            )
            cells += len(value) * math.prod(
                len(part.suffixes) for part in parts if not part.is_dummies
            )
            limits.require_within(
                cells, limits.DENSE_CELLS, "cells in the design", "Use fewer interactions."
            )
    return Design(intercept, tuple(coded), terms.offsets)


def joined(first: Design, second: Design) -> Design:
    moved = tuple(replace(term, start=term.start + first.width) for term in second.terms)
    return replace(first, terms=first.terms + moved)
