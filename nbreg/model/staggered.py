"""`sunab` after its first fit: the cells that the data can't identify, and its other averages."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbreg.design.cells import Indicators, without_averages
from nbreg.design.coding import Design, Term, code
from nbreg.design.evaluation import function_name
from nbreg.design.formula import Formula
from nbreg.design.rewriting import rewritten
from nbreg.design.sample import Sample
from nbreg.design.terms import Terms
from nbreg.estimate.regression import regress
from nbreg.estimate.result import Result
from nbreg.language.syntax import Argument, Call, Node, String


def _is_averaged(term: Term) -> bool:
    layout = term.parts[0].layout
    return len(term.parts) == 1 and layout is not None and any(layout.source.averages)


def with_aliased_cells(
    sample: Sample, terms: Terms, design: Design, result: Result
) -> Sample | None:
    """The sample to fit again, if an average takes in a cell that can't be estimated.

    As in fixest, the cells are tried in order, and such a cell is left out of its average.
    """
    averaged = [term for term in design.terms if _is_averaged(term)]
    if all(result.kept[term.span].all() for term in averaged):
        return None
    marked = {}
    for term in averaged:
        value = sample.values[term.parts[0].variable]
        assert isinstance(value, Indicators)
        marked[term.parts[0].variable] = value
    values = sample.values | {node: without_averages(value) for node, value in marked.items()}
    by_cell = code(terms, values, design.intercept, result.has_constant)
    x = by_cell.matrix(values, len(sample))
    x = x if sample.counted is None else x.take(sample.counted)
    kept = regress(replace(result.problem.ordinary(), x=x)).kept
    for term in by_cell.terms:
        part = term.parts[0]
        if part.layout and part.variable in marked and len(term.parts) == 1:
            lost = (part.layout.mixtures[at] for at in np.flatnonzero(~kept[term.span]))
            marked[part.variable] = replace(marked[part.variable], aliased=frozenset().union(*lost))
    return replace(sample, values=sample.values | marked)


def aggregated(formula: Formula, agg: str) -> Formula:
    """With the averages that `sunab`'s `agg` names."""

    def changed(node: Node) -> Node:
        if not isinstance(node, Call) or not function_name(node).startswith("sunab"):
            return node
        kept = (each for each in node.arguments if each.name not in ("agg", "att", "no_agg"))
        return Call("sunab", (*kept, Argument("agg", String(agg))))

    return formula.with_regressors(rewritten(formula.regressors, changed) or formula.regressors)
