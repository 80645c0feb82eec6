"""stats: how a formula falls into terms."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.design.frame import Frame
from nbreg.design.terms import DOT, expand
from nbreg.design.updating import updated
from nbreg.errors import NbregError
from nbreg.language.syntax import Chain, Prefix
from nbreg.r.stats.models.designs import one_sided
from nbreg.r.stats.models.formulas import formula_of
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula
from nbreg.runtime.values import text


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
