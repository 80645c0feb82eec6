"""One coefficient's estimate in each of the models, all on the same rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from nbreg.design.coding import Term
from nbreg.errors import NbregError, did_you_mean, listing
from nbreg.estimate.regression import Regression
from nbreg.estimate.subsets import Block, Subsets
from nbreg.language import limits
from nbreg.language.syntax import Name, Node
from nbreg.model.bootstrap import Bootstrap
from nbreg.model.fitting import Model, estimate
from nbreg.model.vcov import Classical, Clustered, Robust
from nbreg.runtime.values import Vector
from nbreg.teach.specifications.options import FEWER, Choices, Product

Report: TypeAlias = Callable[[float], None]
_MOST_COLUMNS = 1000
_ROWS = Name(".rows")


class Limits(NamedTuple):
    models: int
    refits: int  # models, where each is fitted by itself
    rows: int  # over all the models, where each needs a pass over them


@dataclass(frozen=True)
class Coefficient:
    """`cell` tells it in any model, though `a:b` may be called `b:a` there."""

    variables: Product
    cell: frozenset[tuple[Node, str]]

    @classmethod
    def named(cls, name: object, model: Model) -> Coefficient:
        """By its own name, or by that of a term of one column."""
        design = model.design
        every = dict(zip(design.names[design.intercept :], _slopes(model), strict=True))
        found = {each: every[each] for each in slope_names(model)}
        for term in model.design.terms:
            names = term.names()
            if isinstance(name, str) and name not in found and _is_called(term, name):
                if names[1:]:
                    raise NbregError(
                        f"`{name}` has several coefficients. Choose one of"
                        f" {listing(f'`{each}`' for each in names)}."
                    )
                name = names[0]
        if isinstance(name, str) and name in found:
            return found[name]
        offered = listing(f"`{each}`" for each in found) or "none"
        advice = did_you_mean(str(name), found) or f" It has {offered}."
        raise NbregError(f"`term` must name a slope of the fit, and `{name}` is none.{advice}")

    def column_in(self, model: Model) -> int:
        for at, slope in enumerate(_slopes(model), start=model.design.intercept):
            if slope.cell == self.cell:
                return at
        raise NbregError(
            "With the optional terms, `term` is coded in another way, or its level has no"
            " complete rows. Put those terms in the fit, and choose one of its coefficients."
        )


def _is_called(term: Term, name: str) -> bool:
    return term.label in (name, Name(name).text)


def _variables(term: Term) -> Product:
    return tuple(part.variable for part in term.parts)


def slope_names(model: Model) -> list[str]:
    design = model.design
    return [design.names[at] for at in design.shown if at >= design.intercept]


def _slopes(model: Model) -> Iterator[Coefficient]:
    for term in model.design.terms:
        cells = [[(part.variable, suffix) for suffix in part.suffixes] for part in term.parts]
        variables = _variables(term)
        yield from (Coefficient(variables, frozenset(cell)) for cell in product(*reversed(cells)))


def full_model(model: Model, choices: Choices) -> Model:
    if choices.terms.terms == model.terms.terms:
        return model
    return estimate(replace(model.spec, formula=choices.formula), model.sample.frame)


def _is_coded_alike(full: Model, choices: Choices) -> bool:
    """Whether each factor has the same columns in every model.

    One is contrasted if the rest of its term is within another term, or a constant stands in.
    """
    terms = [set(term) for term in choices.terms.terms]
    for term in full.design.terms:
        variables = set(_variables(term))
        for part in filter(lambda part: part.levels, term.parts):
            if not full.result.has_constant:
                return False
            if part.contrast and variables - {part.variable} not in [set(), *terms]:
                return False
    return True


def _all_at_once(full: Model, choices: Choices, column: int) -> Subsets | None:
    """None for the estimators and errors that need a fit of each model."""
    result = full.result
    vcov = full.spec.vcov
    if type(result) is not Regression or result.first_stages or not result.df_resid:
        return None
    if full.design.width > _MOST_COLUMNS or not _is_coded_alike(full, choices):
        return None
    if type(vcov) in (Classical, Robust):
        return Subsets(result, column, vcov.kind)
    if type(vcov) is Clustered and len(vcov.ways) == 1:
        return Subsets(result, column, vcov.kind, full.sample.codes(vcov.ways[0]))
    return None


def _blocks(full: Model, choices: Choices, subsets: np.ndarray) -> Iterator[Block]:
    if full.design.intercept:
        yield Block(range(1), np.ones(len(subsets), dtype=bool))
    for term in full.design.terms:
        bit = choices.bit_of(_variables(term))
        yield Block(range(term.span.start, term.span.stop), subsets & bit == bit)


def _one_by_one(
    full: Model, choices: Choices, subsets: np.ndarray, studied: Coefficient, report: Report
) -> np.ndarray:
    spec = full.spec
    frame = full.sample.frame
    if full.sample.gaps:
        spec = replace(spec, subset=_ROWS)
        frame = frame.with_outside({_ROWS.text: Vector(full.sample.positions + 1.0)})
    found = np.full((3, len(subsets)), np.nan)
    for at, subset in enumerate(subsets.tolist()):
        with suppress(NbregError):  # counted among the models that have no estimate
            model = estimate(replace(spec, formula=choices.formula_of(subset)), frame)
            column = studied.column_in(model)
            found[:, at] = model.coef[column], model.se[column], model.reference.df
        report((at + 1) / len(subsets))
    return found


def estimates(
    full: Model,
    choices: Choices,
    subsets: np.ndarray,
    studied: Coefficient,
    most: Limits,
    report: Report,
) -> np.ndarray:
    """Three rows: each model's estimate, its standard error and its degrees of freedom."""
    vcov = full.spec.vcov
    together = _all_at_once(full, choices, studied.column_in(full))
    if together is None:
        limits.require_within(len(subsets), most.refits, "models to fit one by one", FEWER)
    if together is None or together.kind != "iid":
        draws = vcov.reps if isinstance(vcov, Bootstrap) else 1
        rows = len(subsets) * draws * full.result.nobs
        limits.require_within(rows, most.rows, "rows to go through, over all the models", FEWER)
    if together is None:
        return _one_by_one(full, choices, subsets, studied, report)
    return together.fit(list(_blocks(full, choices, subsets)), report)
