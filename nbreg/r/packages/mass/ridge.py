"""MASS: `lm.ridge`."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate.ridge import ridge
from nbreg.r.base.printing import Style
from nbreg.r.stats.models.fitting import STORAGE, given
from nbreg.report.r_style import aligned
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_matrix, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.formatting import format_numbers
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RList
from nbreg.runtime.parameters import Looks
from nbreg.runtime.values import Vector, scalar
from nbreg.runtime.vectors import NA, names_of, require_length

_NO_PENALTY = scalar(0)


@function("lm.ridge", ignore=STORAGE, spelt=["lambda"])
def ridge_regression(
    context: Context,
    formula: Promise,
    data: Promise | None = None,
    subset: Promise | None = None,
    *,
    lambda_: Vector = _NO_PENALTY,
) -> RList:
    """The regressors are centred if there is an intercept, then scaled to a mean square of 1."""
    model = context.call("lm", formula.renamed("formula"), **given(data=data, subset=subset)).model
    model.require("least_squares", "`lm.ridge`")
    problem, first = model.result.problem, int(model.design.intercept)
    names, penalties = model.design.names[first:], lambda_.floats.ravel()
    if not names or problem.weights is not None or problem.effects:
        raise NbregError("`lm.ridge` needs regressors, and takes no weights or absorbed effects.")
    if not len(penalties) or not (penalties >= 0).all():
        raise NbregError("`lambda` must be one or more numbers, none of them negative.")
    require_length(len(penalties) * len(names))
    x, y = problem.x.dense()[:, first:], problem.y
    centres, middle = first * x.mean(axis=0), first * y.mean()
    scales = np.sqrt(((x - centres) ** 2).mean(axis=0))
    if not scales.all():
        raise NbregError(f"`{names[scales.argmin()]}` never varies. Leave it out.")
    found = ridge((x - centres) / scales, y - middle, penalties, bool(first))
    if not model.result.kept.all() and not penalties.all():
        context.note("Some regressors are collinear, so the estimates at `lambda` 0 mean nothing.")
    titles = aligned(format_numbers(lambda_.values.ravel(), context.state(Style).digits))
    parts = {
        "coef": context.call("drop", matrix(found.coef, names, titles)),
        "scales": named(scales, names),
        "Inter": first,
        "lambda": lambda_,
        "ym": middle if first else NA,
        "xm": named(centres, names) if first else NA,
        "GCV": named(found.gcv, titles),
        "kHKB": found.hoerl_kennard_baldwin,
        "kLW": found.lawless_wang,
    }
    return named_list(parts, {"class": ("ridgelm",)})


def _paths(fit: RList) -> np.ndarray:
    """The scaled coefficients, with a row for each penalty."""
    return np.asarray(as_matrix(fit.get("coef")).floats.reshape(len(fit.get("scales")), -1).T)


@method("coef", "ridgelm")
@method("coefficients", "ridgelm")
def coefficients(context: Context, object_: RList) -> Any:
    """In the variables' own units. As in R, the intercept has no name."""
    slopes = _paths(object_) / object_.get("scales").floats
    names = names_of(object_.get("scales")) or []
    if object_.get("Inter").floats.item():
        intercepts = object_.get("ym").floats - slopes @ object_.get("xm").floats
        slopes, names = np.column_stack([intercepts, slopes]), ["", *names]
    return context.call("drop", matrix(slopes, object_.get("GCV").names, names))


@method("print", "ridgelm", invisible=True)
def print_ridge(context: Context, x: RList) -> None:
    context.show(coefficients(context, x))


@method("select", "ridgelm", invisible=True)
def choose_penalty(context: Context, obj: RList) -> None:
    best = obj.get("lambda").floats[np.nanargmin(obj.get("GCV").floats)]
    context.call("cat", "modified HKB estimator is", obj.get("kHKB"), "\n")
    context.call("cat", "modified L-W estimator is", obj.get("kLW"), "\n")
    context.call("cat", "smallest value of GCV  at", best, "\n")


@method("plot", "ridgelm", invisible=True)
def plot_trace(context: Context, x: RList, **options: Looks) -> None:
    usual = {"type": "l", "xlab": "λ", "ylab": "Coefficient of the scaled regressor"}
    context.call("matplot", x.get("lambda"), _paths(x), **(usual | options))
    if not options.keys() & {"col", "lty", "type"}:
        styles = np.arange(len(x.get("scales")))
        names = names_of(x.get("scales"))
        context.call("legend", "topright", legend=names, col=styles % 6 + 1, lty=styles % 5 + 1)
