"""Weights estimated from a first OLS fit. To add a scheme, enter it in `SCHEMES`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from nbreg.design.sample import Sample
from nbreg.errors import NbregError, count, listing, one_of, row_name
from nbreg.estimate import variance_models
from nbreg.estimate.problem import Problem, renumbered
from nbreg.estimate.regression import Regression, regress
from nbreg.estimate.result import Result
from nbreg.estimate.variance_models import Pilot
from nbreg.language.syntax import Call, Name, Node, String
from nbreg.model.options import called, unless_null
from nbreg.runtime.library import Library

SCHEMES = Library()


@dataclass(frozen=True)
class Scheme:
    variances: Callable[[Pilot, np.ndarray], np.ndarray]  # given the codes of `group`
    failure: Callable[[Sample, np.ndarray], str]  # given the rows that have no variance
    assumes: str
    group: Node | None = None


def _not_positive(sample: Sample, rows: np.ndarray) -> str:
    first = row_name(sample.frame.index, sample.positions[rows.argmax()])
    return (
        f'`fgls("abs")` fits a spread that is not positive in {count(int(rows.sum()), "row")},'
        f" first in row {first}, so those rows have no weight."
        ' Use `fgls("log")`, which is always positive.'
    )


_FGLS = {
    "log": Scheme(
        lambda pilot, codes: variance_models.from_log_squares(pilot),
        lambda sample, rows: (
            "OLS fits exactly, so there is no variance to estimate. Leave out the weights."
        ),
        "log variance linear in the regressors",
    ),
    "abs": Scheme(
        lambda pilot, codes: variance_models.from_absolute_values(pilot),
        _not_positive,
        "standard deviation linear in the fitted values",
    ),
}


@SCHEMES.function("fgls")
def fgls(method: Node | None = None) -> Scheme:
    if (method := unless_null(method)) is None:
        return _FGLS["log"]
    word = method.value if isinstance(method, String) else method.text
    return _FGLS[one_of("fgls", word.lower(), _FGLS)]


@SCHEMES.function("group_variance")
def group_variance(g: Node) -> Scheme:
    group = Name(g.value, place=g.place) if isinstance(g, String) else g

    def failure(sample: Sample, rows: np.ndarray) -> str:
        names = listing(
            f'"{level}"' for level in sample.groups[group].take(rows).without_unused().levels
        )
        return (
            f"`{group.text}` has no residual variance in {names}."
            " Merge such groups with others, or leave them out."
        )

    assumes = f"one variance for each {group.text}"
    return Scheme(variance_models.from_groups, failure, assumes, group)


def is_scheme(node: Node | None) -> bool:
    return isinstance(node, Call) and node.function in SCHEMES.functions


def scheme_of(weights: Node | None) -> Scheme | None:
    """None for weights that are known, not estimated."""
    if weights is None:
        return None
    if is_scheme(weights):
        return cast(Scheme, called(weights, SCHEMES))
    if nested := next(filter(is_scheme, weights.walk()), None):
        raise NbregError(
            f"`{nested.text}` must be the whole of `weights`, with nothing around it.", nested.place
        )
    return None


def _variances(
    scheme: Scheme, problem: Problem, codes: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """Each row's error variance, as the scheme finds it in the OLS residuals."""

    def explain(values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        auxiliary = replace(problem.with_constant(), y=values)
        if rows is None:
            return np.asarray(values - regress(auxiliary).resid)
        fitted = values.copy()
        fitted[rows] -= regress(auxiliary.take(np.flatnonzero(rows))).resid
        return fitted

    resid = regress(problem).resid
    return scheme.variances(Pilot(problem.y - resid + offset, resid, explain), codes)


@dataclass(eq=False, kw_only=True)
class Reweighted(Regression):
    """Weighted least squares whose weights were estimated, and are estimated again in a refit."""

    scheme: Node
    codes: np.ndarray  # each row's variance group
    offset: np.ndarray

    def refit(self, rows: np.ndarray) -> Result:
        scheme = cast(Scheme, scheme_of(self.scheme))
        unweighted = replace(self.problem, weights=None).take(rows)
        variances = _variances(scheme, unweighted, renumbered(self.codes[rows]), self.offset[rows])
        if not (variances > 0).all():
            raise NbregError(f"`{self.scheme.text}` finds no variance for some of these rows.")
        return regress(replace(unweighted, weights=1 / variances))


def reweighted(
    weights: Node, problem: Problem, sample: Sample, offset: np.ndarray | None
) -> Reweighted:
    if problem.endogenous:
        raise NbregError(
            'Estimated weights start from OLS, which instruments rule out. Use `vcov = "HC1"`.'
        )
    scheme = cast(Scheme, scheme_of(weights))
    codes = sample.codes(scheme.group) if scheme.group else np.zeros(len(sample), dtype=np.intp)
    offset = np.zeros(len(sample)) if offset is None else offset
    variances = _variances(scheme, problem, codes, offset)
    undefined = ~(variances > 0)
    if undefined.any():
        raise NbregError(scheme.failure(sample, undefined))
    weighted = regress(replace(problem, weights=1 / variances))
    return Reweighted(**weighted.parts(), scheme=weights, codes=codes, offset=offset)
