"""Naming the terms that predict a response perfectly."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.coding import Design, Term
from nbreg.errors import NbregError, count, listing
from nbreg.estimate.families import Family
from nbreg.estimate.irls import fit_glm
from nbreg.estimate.problem import Problem
from nbreg.estimate.separation import Separation
from nbreg.language.syntax import Node
from nbreg.runtime.values import Factor, Value

_MOST_TERMS_TRIED = 12
_MOST_ROWS_TRIED = 20_000


def _columns(design: Design, terms: list[Term]) -> np.ndarray:
    columns = np.zeros(design.width, dtype=bool)
    columns[0] = design.intercept
    for term in terms:
        columns[term.span] = True
    return columns


def _separates(problem: Problem, family: Family, columns: np.ndarray) -> bool:
    try:
        fit_glm(replace(problem, x=problem.x.keeping(columns)), family)
    except NbregError as error:
        return isinstance(error, Separation)
    return False


def _culprits(found: Separation, problem: Problem, family: Family, design: Design) -> list[Term]:
    """Terms that separate the responses, and no longer do if one of them is dropped."""

    def spread(term: Term) -> float:
        own = np.zeros(design.width)
        own[term.span] = found.direction[term.span]
        return float(np.ptp(problem.x.times(own)))

    spreads = {term: spread(term) for term in design.terms}
    largest = max(spreads.values())
    terms = [term for term in design.terms if spreads[term] >= 1e-4 * largest]
    if len(terms) > _MOST_TERMS_TRIED:
        terms = sorted(terms, key=spreads.__getitem__)[-_MOST_TERMS_TRIED:]
    if found.rows.all() and problem.x.rows > _MOST_ROWS_TRIED:
        problem = problem.take(np.arange(0, problem.x.rows, problem.x.rows // _MOST_ROWS_TRIED))
    for term in sorted(terms, key=spreads.__getitem__):
        rest = [other for other in terms if other is not term]
        if rest and _separates(problem, family, _columns(design, rest)):
            terms = rest
    return terms


def _levels(term: Term, values: dict[Node, Value], y: np.ndarray, family: Family) -> str:
    """The levels of a lone factor in which the response never leaves one bound."""
    value = values[term.parts[0].variable]
    if len(term.parts) > 1 or not isinstance(value, Factor):
        return ""
    sizes = np.bincount(value.codes, minlength=len(value.levels))
    clauses = []
    for bound in family.bounds:
        at_bound = np.bincount(value.codes, y == bound, len(sizes))
        pure = np.flatnonzero((at_bound == sizes) & (sizes > 0))
        if len(pure):
            names = listing(f'"{value.levels[at]}"' for at in pure)
            clauses.append(f"always {bound:g} in {names}")
    return f" It is {listing(clauses)}." if clauses else ""


def explained(
    found: Separation,
    problem: Problem,
    family: Family,
    design: Design,
    response: Node,
    values: dict[Node, Value],
) -> NbregError:
    """The error for the user. `values` are the variables on the problem's rows."""
    if np.ptp(problem.y) == 0 or not design.terms:
        return NbregError(
            f"`{response.text}` is {problem.y[0]:g} in every row used, so no estimates exist."
            " Widen the sample, or check how the response is coded.",
            response.place,
        )
    terms = _culprits(found, problem, family, design)
    names = listing(f"`{term.label}`" for term in terms)
    subject = f"{names} predicts" if len(terms) == 1 else f"Together, {names} predict"
    rows = "every row" if found.rows.all() else count(int(found.rows.sum()), "row")
    levels = _levels(terms[0], values, problem.y, family) if len(terms) == 1 else ""
    return NbregError(
        f"{subject} `{response.text}` perfectly in {rows} (separation), so a coefficient would be"
        f" infinite.{levels} Drop the term, merge its rare values with others, or leave those"
        " rows out with `subset`.",
        terms[0].parts[0].variable.place,
    )
