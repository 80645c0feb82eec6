"""stats: how a formula falls into terms, and a factor into columns."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.design.contrasts import CONTRASTS, POLYNOMIAL, TREATMENT, codings, suffixes
from nbreg.design.frame import Frame
from nbreg.design.terms import DOT, expand
from nbreg.design.updating import updated
from nbreg.errors import NbregError
from nbreg.language import limits
from nbreg.language.syntax import Chain, Prefix
from nbreg.r.base.console import Coding
from nbreg.r.stats.models.designs import one_sided
from nbreg.r.stats.models.formulas import formula_of
from nbreg.runtime.coercion import categories
from nbreg.runtime.context import Context
from nbreg.runtime.convert import matrix
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method, refuse
from nbreg.runtime.objects import RFormula
from nbreg.runtime.values import Value, text
from nbreg.runtime.vectors import as_words, is_factor


def _contrast_matrix(contrast: str, levels: list[str]) -> Any:
    k = len(levels)
    if k < 2:
        raise NbregError("Contrasts need two levels or more.")
    limits.require_within(
        k, 25 if contrast == POLYNOMIAL else limits.COLUMNS, "levels", "Use fewer."
    )
    if contrast == POLYNOMIAL:
        return matrix(codings(contrast, k).T, columns=suffixes(contrast, levels))
    if contrast in (TREATMENT, "contr.SAS"):
        lines = np.eye(k - 1, k, int(contrast == TREATMENT))
        return matrix(lines.T, levels, suffixes(contrast, levels))
    return matrix(codings(contrast, k).T, levels)


@function("contrasts")
def contrasts(context: Context, x: Value) -> Any:
    """Those with which a model would code it now."""
    if not (is_factor(x) or x.kind == "logical"):
        raise NbregError("Only a factor has contrasts. Make one with `factor()`.")
    coded = categories(x)
    return _contrast_matrix(context.state(Coding).contrasts[coded.polynomial], coded.levels)


@function(*CONTRASTS)
def contrasts_of_kind(context: Context, n: Value) -> Any:
    """`n` is the number of levels, or their names."""
    is_count = n.size == 1 and n.kind == "number"
    levels = context.call("seq_len", n) if is_count else n
    return _contrast_matrix(context.name, as_words(levels).tolist())


refuse(
    "contrasts<-",
    advice='Use `relevel`, or `options(contrasts = c("contr.sum", "contr.poly"))`.',
)


@function("terms")
def terms(x: Promise, *, data: RFrame | None = None) -> RFormula:
    """The formula, with its `.` written out. `attr` and `labels` list its terms."""
    found = formula_of(x)
    if DOT.name not in found.node.names:
        return found
    if data is None:
        raise NbregError("`.` stands for the other columns of `data`. Give `data`.")
    whole = updated(one_sided(found.node), Prefix("~", DOT), Frame.of(data))
    return RFormula(
        whole.node if isinstance(found.node, Chain) else Prefix("~", whole.regressors), found.env
    )


@method("attr", "formula")
def attribute(x: RFormula, which: Literal["term.labels", "order", "intercept", "response"]) -> Any:
    formula = one_sided(x.node)
    found = expand(formula.response, formula.regressors, ())
    return {
        "term.labels": text(":".join(variable.text for variable in term) for term in found.terms),
        "order": np.array([len(term) for term in found.terms], dtype=int),
        "intercept": int(found.intercept),
        "response": int(isinstance(x.node, Chain)),
    }[which]


@method("labels", "formula")
def term_labels(object_: RFormula) -> Any:
    return attribute(object_, "term.labels")
