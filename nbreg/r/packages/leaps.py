"""leaps: `regsubsets` and `leaps`, the best regressions of each size."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nbreg.errors import NbregError
from nbreg.estimate import best_subsets
from nbreg.estimate.factorise import whole_triangle
from nbreg.estimate.regression import regress
from nbreg.language import limits
from nbreg.language.parser import parse
from nbreg.model.fit import Fit
from nbreg.r.base.printing import Style, printed
from nbreg.r.stats.models.fitting import given
from nbreg.runtime.context import Context, promised
from nbreg.runtime.convert import as_atomic, as_frame, matrix, named, named_list
from nbreg.runtime.environment import Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function, method
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import from_words

_MOST_SEARCHED = 40
_NUMBERED = "123456789ABCDEFGHIJKLMNOPQRSTUV"


@dataclass(frozen=True)
class _Search:
    """`which` has a row of flags for each subset, and a column for each of the fit's."""

    fit: Fit
    which: np.ndarray
    rss: np.ndarray
    null_rss: float
    heading: list[str]


@function("regsubsets", ignore=["really.big"])
def regsubsets(
    context: Context,
    x: Promise,
    data: Promise | None = None,
    weights: Promise | None = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    *,
    method: Literal["exhaustive", "backward", "forward"] = "exhaustive",
    subset: Promise | None = None,
    y: Promise | None = None,
) -> RList:
    """It takes a formula and its data, or a matrix and a response."""
    formula = x.renamed("formula")
    if isinstance(x.value, RFrame | Vector) and (response := y or data):
        columns = as_frame(x.value).with_column(".y", as_atomic(response.value))
        formula, data = promised(context.env, [RFormula(parse(".y ~ ."), context.env), columns], {})
    fit = context.call("lm", formula, **given(data=data, weights=weights, subset=subset))
    model, problem = fit.model, fit.model.result.problem
    model.require("least_squares", "`regsubsets`")
    model.require_full_rank()
    names, width = model.design.names, model.design.width - 1
    most = width if nvmax is None else min(nvmax, width)
    if not model.design.intercept or model.design.offsets or min(most, nbest, fit.df_resid) < 1:
        raise NbregError(
            "`regsubsets` needs an intercept, no offset, more rows than regressors, and `nvmax` and"
            " `nbest` of 1 or more."
        )
    # Without its first row and column, the triangle is that of the centred variables.
    triangle = whole_triangle(problem.x.with_columns([problem.y]).centred(), problem.weights)[
        1:, 1:
    ]
    if method == "exhaustive":
        limits.require_within(width, _MOST_SEARCHED, "regressors", 'Use `method = "forward"`.')
        ranked = best_subsets.exhaustive(triangle, most, nbest)
    elif nbest > 1:
        raise NbregError(f"A {method} search finds one subset of each size. Leave out `nbest`.")
    else:
        ranked = getattr(best_subsets, method)(triangle, most)
    rss, subsets = zip(*(each for size in ranked for each in size), strict=True)
    which = np.array([np.isin(range(-1, width), [-1, *each]) for each in subsets])
    forced = matrix(np.zeros((width, 2), bool), names[1:], ["Forced in", "Forced out"])
    heading = [
        "Subset selection object",
        f"Call: {context.node.text.replace('regsubsets', 'regsubsets.formula', 1)}",
        f"{width} Variables  (and intercept)",
        *map(str, printed(forced, Style())),
        f"{nbest} subsets of each size up to {most}",
        f"Selection Algorithm: {method}",
    ]
    search = _Search(fit, which, np.array(rss), float((triangle[:, -1] ** 2).sum()), heading)
    parts = {"np": width + 1, "nbest": nbest, "xnames": names, "method": method, "nn": fit.nobs}
    return named_list(parts, {"class": ("regsubsets",), "search": search})


@method("print", "regsubsets", "summary.regsubsets")
def print_subsets(x: RList) -> str:
    marks = [] if x.get("outmat") is None else printed(x.get("outmat"), Style())
    return "\n".join([*x.attributes["search"].heading, *map(str, marks)])


@method("summary", "regsubsets")
def summary(object_: RList) -> RList:
    search: _Search = object_.attributes["search"]
    n, names = search.fit.nobs, search.fit.model.design.names
    k = search.which.sum(axis=1)
    unexplained = search.rss / search.null_rss
    ranks = np.arange(len(k)) - np.searchsorted(k, k) + 1
    stubs = [f"{size}  ( {rank} )" for size, rank in zip(k - 1, ranks, strict=True)]
    stars = from_words(np.where(search.which[:, 1:], "*", " ").astype(object))
    parts = {
        "which": matrix(search.which, map(str, k - 1), names),
        "rsq": 1 - unexplained,
        "rss": search.rss,
        "adjr2": 1 - unexplained * (n - 1) / (n - k),
        "cp": search.rss / search.fit.dispersion + 2 * k - n,
        "bic": n * np.log(unexplained) + k * np.log(n),
        "outmat": matrix(stars, stubs, names[1:]),
        "obj": object_,
    }
    return named_list(parts, {"class": ("summary.regsubsets",), "search": search})


@method("coef", "regsubsets")
@method("coefficients", "regsubsets")
def coefficients(object_: RList, id_: np.ndarray) -> Any:
    search: _Search = object_.attributes["search"]
    if not np.isin(id_, np.arange(len(search.which)) + 1).all():
        raise NbregError(f"`id` numbers the subsets, from 1 to {len(search.which)}.")
    problem, names = search.fit.model.result.problem, np.array(search.fit.model.design.names)
    found = [
        named(regress(replace(problem, x=problem.x.keeping(flags))).coef, names[flags].tolist())
        for flags in search.which[id_.astype(int) - 1]
    ]
    return found[0] if len(found) == 1 else RList(found)


@function("leaps", ignore=["strictly.compatible"], lacks=["wt", "df"], spelt=["int"])
def best_by_criterion(
    context: Context,
    x: Vector,
    y: Vector,
    *,
    int_: bool = True,
    method: Literal["Cp", "adjr2", "r2"] = "Cp",
    nbest: int = 10,
    names: list[str] | None = None,
) -> RList:
    width = x.shape[1] if x.data.ndim == 2 else 0
    titles = names or list(_NUMBERED[:width])
    if not int_ or len(titles) != width or not width:
        raise NbregError("`leaps` takes a matrix of up to 31 columns, and fits an intercept.")
    plain = matrix(x.floats, None, [f"x{at}" for at in range(width)])
    found = summary(context.call("regsubsets", plain, y=y, nbest=nbest, nvmax=width))
    which = found.get("which")
    parts = {
        "which": matrix(which.values[:, 1:], which.names, titles),
        "label": ["(Intercept)", *titles],
        "size": which.floats.sum(axis=1),
        method: found.get({"Cp": "cp", "r2": "rsq"}.get(method, method)),
    }
    return named_list(parts)
