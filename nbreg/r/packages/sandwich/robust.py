"""sandwich: covariances that are robust to heteroskedasticity and to clustering."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from nbreg.design.frame import Frame
from nbreg.design.groups import coded_group, group_parts
from nbreg.design.sample import Sample
from nbreg.design.variables import evaluate
from nbreg.errors import NbregError, count, r_gives
from nbreg.estimate import covariance
from nbreg.estimate.result import Result
from nbreg.language.syntax import Chain, Group, Node
from nbreg.model.fit import Fit
from nbreg.model.vcov import Robust, cluster_terms
from nbreg.r.stats.models import fits
from nbreg.r.stats.models.aov import VarianceFit
from nbreg.r.stats.models.departures import note_zero_weights
from nbreg.r.stats.models.fitting import current_frame
from nbreg.r.stats.models.formulas import right_side
from nbreg.r.stats.models.scope import Scope, with_outside
from nbreg.runtime.coercion import as_factor, grouping
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_atomic, as_list
from nbreg.runtime.environment import Environment, Promise
from nbreg.runtime.frames import RFrame
from nbreg.runtime.library import function
from nbreg.runtime.objects import RFormula, RList
from nbreg.runtime.rows import lined_up
from nbreg.runtime.values import Value, Vector
from nbreg.runtime.vectors import is_factor, pick, same_entries

Correction = Literal["HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"]


def _checked(context: Context, fit: Fit) -> Result:
    if not fits.convention(fit).takes_sandwich:
        raise NbregError(
            f"`{context.name}` is for `lm`, `glm` and `ivreg`. Give this model its `vcov =` when"
            " you fit it."
        )
    if fit.model.spec.errors:
        raise NbregError(
            f"`{context.name}` doesn't take {fit.model.result.description}. Give the model its"
            " `vcov =` when you fit it."
        )
    return fit.model.result


def for_sandwich(context: Context, fit: Fit) -> Result:
    """For a covariance."""
    result = _checked(context, fit)
    note_zero_weights(fit.model, "other robust standard errors")
    return result


def from_meat(fit: Fit, meat: np.ndarray) -> Vector:
    """`meat` is in the coordinates of `orthonormal_columns`."""
    root = fit.model.result.bread_root
    return fits.square(fit, root @ meat @ root.T)


def heteroskedastic(fit: Fit, kind: str) -> Vector:
    result = fit.model.result
    if kind == "const":
        return from_meat(fit, covariance.constant_meat(result))
    if kind in covariance.WITHOUT_LEVERAGE or not result.first_stages:
        return fits.square(fit, Robust(kind).compute(result, fit.model.sample).matrix)
    if result.problem.weights is not None:
        raise NbregError('A weighted `ivreg` has no leverages. Write `type = "HC1"`.')
    return from_meat(fit, covariance.instrumented_meat(result, kind))


@function("vcovHC")
def vcov_hc(context: Context, x: Fit, type_: Correction = "HC3") -> Vector:
    for_sandwich(context, x)
    return heteroskedastic(x, "HC0" if type_ == "HC" else type_)


@function("sandwich")
def sandwich(context: Context, x: Fit, *, adjust: bool = False) -> Vector:
    return vcov_hc(context, x, "HC1" if adjust else "HC0")


@function("hccm")
def hccm(
    context: Context, model: Fit, type_: Literal["hc3", "hc0", "hc1", "hc2", "hc4"] = "hc3"
) -> Vector:
    for_sandwich(context, model)
    model.model.require("least_squares", "`hccm`", "Use `vcovHC`.")
    return heteroskedastic(model, type_.upper())


def _scale_of_scores(fit: Fit) -> float:
    """sandwich divides a glm's scores by this estimate of the dispersion."""
    result = fit.model.result
    family = fit.model.spec.family
    if family is None or not family.estimates_dispersion or result.working_weights is None:
        return 1.0
    return float((result.score_factors**2).sum() / result.working_weights.sum())


@function("estfun")
def estfun(context: Context, x: Fit) -> Vector:
    columns = fits.listed(x, complete=False)
    sample = x.model.sample
    scores = np.zeros((len(sample), len(columns)))
    counted = slice(None) if sample.counted is None else sample.counted
    scores[counted] = _checked(context, x).scores[:, columns] / _scale_of_scores(x)
    table = fits.on_rows(sample, scores)
    table = fits.padded(x, table) if isinstance(x, fits.PaddedFit) else table
    table.columns = tuple(fits.names_at(x, columns))
    return table


@function("bread")
def bread(context: Context, x: Fit) -> Vector:
    return fits.square(x, _checked(context, x).bread * x.nobs * _scale_of_scores(x))


def _ways(side: Node) -> tuple[Node, ...]:
    """sandwich takes each variable for one way of clustering, however the formula joins them."""
    if isinstance(side, Group):
        return _ways(side.inner)
    if isinstance(side, Chain) and {"+", ":", "*"}.issuperset(side.operators):
        return tuple(dict.fromkeys(way for each in side.operands for way in _ways(each)))
    return cluster_terms(side)


def _note_reordered(sample: Sample, frame: Frame, terms: tuple[Node, ...]) -> None:
    """`frame` is the fit's data as they are now, with as many rows under other labels."""
    old = sample.frame
    names = (name for term in terms for name in term.names if name in frame)
    unmoved = (name in old and same_entries(old.column(name), frame.column(name)) for name in names)
    if not all(unmoved):
        r_gives(
            f"other standard errors: the rows of `{old.name}` have moved since the fit, and it"
            " takes the clusters by position. Here each row keeps its own."
        )


def _of_formula(fit: Fit, formula: RFormula, env: Environment) -> list[Value]:
    sample = fit.model.sample
    side = right_side(formula.node)
    terms = _ways(side)
    if len(terms) == 2 and isinstance(side, Chain) and side.operators == (":",):
        env.session.note(
            f"As in R, `~{side.text}` clusters two ways. For the combinations, write"
            f" `~{terms[0].text}^{terms[1].text}`."
        )
    # As in R the data are read again, unless they have changed rows and the old ones will do.
    frame = current_frame(env, sample.frame)
    if len(frame) == len(sample.frame) and not frame.index.equals(sample.frame.index):
        _note_reordered(sample, frame, terms)
    had_all = all(name in sample.frame for term in terms for name in term.names)
    if had_all and not frame.index.equals(sample.frame.index):
        frame = sample.frame
    frame = with_outside(Scope(env), frame, terms)
    parts = {part: evaluate(part, frame, None) for term in terms for part in group_parts(term)}
    if frame.index.equals(sample.frame.index):
        rows = sample.positions
    else:
        rows = frame.index.get_indexer(sample.index)
    values = {part: pick(value, rows) for part, value in parts.items()}
    if any(value.missing().any() for value in values.values()):
        return list(values.values())
    return [values[term] if term in values else coded_group(term, values) for term in terms]


def on_counted_rows(fit: Fit, value: Value, what: str) -> Value:
    """From a value for each row of the data, or for each row that was fitted."""
    sample = fit.model.sample
    value = (
        value if len(value) == len(sample.frame) != len(sample) else lined_up(value, sample.origin)
    )
    if len(value) != len(sample):
        if len(value) != len(sample.frame):
            raise NbregError(
                f"`{what}` has {count(len(value), 'value')}, and the fit has"
                f" {count(len(sample), 'row')}. Give one for each."
            )
        value = value.take(sample.rows)
    if sample.counted is not None:
        value = value.take(sample.counted)
    if value.missing().any():
        raise NbregError(
            f"`{what}` is missing in some rows of the fit. Leave those rows out of it, or give"
            " `vcov =` to `lm`, which drops them."
        )
    return value


def clusterings(fit: Fit, cluster: Promise | None, counts: bool = True) -> list[np.ndarray]:
    """Codes from 0, in the order of the sorted clusters. With none given, each row is its own.

    `counts` says whether the number of clusters matters to the caller.
    """
    given: Any = None if cluster is None else cluster.value
    if cluster is None or given is None:
        return [np.arange(fit.nobs)]
    if isinstance(given, RFormula):
        values = _of_formula(fit, given, cluster.env)
    else:
        items = as_list(given).items if isinstance(given, RFrame | RList) else [given]
        values = [as_atomic(item) for item in items]
    counted = [on_counted_rows(fit, each, "cluster") for each in values]
    groups = [as_factor(grouping(each)).without_unused() for each in counted]
    for each, group in zip(counted, groups, strict=True):
        if counts and is_factor(each) and len(as_factor(each).keys) > len(group.keys):
            r_gives(
                f"other standard errors: it takes all {len(as_factor(each).keys):,} levels for"
                f" clusters, and only {len(group.keys):,} have rows. After `droplevels` the two"
                " agree."
            )
    if len(groups) > 2:
        raise NbregError("Clusters go one or two ways. Name at most two variables.", cluster.place)
    if min(len(group.keys) for group in groups) < 2:
        raise NbregError("There is only one cluster. Cluster by another variable.", cluster.place)
    return [group.codes.astype(np.intp) for group in groups]


@function("vcovCL")
def vcov_cl(
    context: Context,
    x: Fit,
    cluster: Promise | None = None,
    type_: Literal["HC1", "HC0"] | None = None,
    *,
    cadjust: bool = True,
) -> Vector:
    """By default, only least squares gets the factor (n - 1)/(n - k)."""
    result = for_sandwich(context, x)
    codes = clusterings(x, cluster, counts=cadjust)
    matrix = covariance.clustered(result, codes).matrix
    correction = (result.nobs - 1) / result.df_resid
    if not fits.is_glm(x):
        matrix /= correction
    usual = "HC0" if isinstance(x, VarianceFit) else fits.convention(x).cluster_type
    if (type_ or usual) == "HC1":
        matrix *= correction
    if not cadjust:
        if len(codes) > 1:
            raise NbregError("`cadjust = FALSE` is implemented for one way of clustering only.")
        matrix *= codes[0].max() / (codes[0].max() + 1)
    return fits.square(x, matrix)
