"""Analysis of variance: term by term for one fit, model by model for nested ones."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd

from nbreg.errors import NbregError, count, listing
from nbreg.estimate.distributions import f_above
from nbreg.estimate.least_squares import sum_of_squares
from nbreg.inference.hypotheses import defined
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test

_COLUMNS = ["df", "sum_sq", "mean_sq", "statistic", "p"]
_CLAIM = Claim("Analysis of variance", "the added terms are zero", "they matter")


def _checked(statistic: float, df: int, model: Model) -> Test:
    test = Test.f(_CLAIM, statistic, df, model, model.covariance)
    return defined(test) if model.covariance.clusters else test


def _sequential(model: Model) -> pd.DataFrame:
    regression, lines = model.regression, {}
    effects, before = regression.solution.factors.effects, np.append(0, np.cumsum(regression.kept))
    for term in model.design.terms:
        own = slice(int(before[term.start]), int(before[term.span.stop]))
        if df := own.stop - own.start:
            squares = sum_of_squares(effects[own], None)
            test = _checked(model.covariance.f_of_effects(effects, own), df, model)
            lines[term.label] = [df, squares, squares / df, test.statistic, test.p]
    residual = [regression.df_resid, regression.rss, regression.variance, np.nan, np.nan]
    return pd.DataFrame([*lines.values(), residual], [*lines, "Residuals"], _COLUMNS)


def row_difference(first: Model, second: Model) -> str:
    """Which rows only one of two fits uses; empty if they use the same."""
    one, other = first.sample.counted_index, second.sample.counted_index
    if one.equals(other):
        return ""
    odd = one[~one.isin(other)].append(other[~other.isin(one)])
    where = (
        f"only one of them has {'row' if len(odd) == 1 else 'rows'} {listing(odd)}"
        if len(odd)
        else "their order or repeats differ"
    )
    return f"{len(one):,} and {count(len(other), 'row')}; {where}"


def _require_nested(small: Model, big: Model) -> None:
    if difference := row_difference(small, big):
        raise NbregError(
            f"The fits use different rows ({difference}). Fit both on the rows that they share, with `subset`."
        )
    weights = [model.regression.problem.weights for model in (small, big)]
    if not np.array_equal(small.sample.of_counted(small.y), big.sample.of_counted(big.y)):
        raise NbregError(
            "The fits have different responses, so their sums of squares don't compare. Use one."
        )
    one, other = (1 if each is None else each for each in weights)
    if not np.allclose(one, other, rtol=1e-12, atol=0):
        raise NbregError(
            "The fits have different weights. Give both the same, such as `weights=big.weights`."
        )
    if small.spec.vcov != big.spec.vcov:
        raise NbregError("The fits have different `vcov`. Give both the same.")
    # Between nested fits, the two residual vectors and their difference make a right triangle.
    gap = sum_of_squares(small.regression.resid - big.regression.resid, weights[0])
    rounding = 1e-8 * small.regression.rss + 1e-24 * sum_of_squares(
        small.regression.problem.y, weights[0]
    )
    if abs(small.regression.rss - big.regression.rss - gap) > rounding:
        raise NbregError(
            "Neither model is a special case of the other, so no F test compares them. Compare their AIC."
        )


def _robust_step(small: Model, big: Model) -> Test:
    regression = big.regression
    added = regression.kept & ~np.isin(
        big.design.names, np.array(small.design.names)[small.regression.kept]
    )
    if added.sum() != small.regression.df_resid - regression.df_resid:
        raise NbregError(
            "With this `vcov`, the larger model must just add terms. State the test with `hypothesis`."
        )
    statistic = big.covariance.f_of_distance(
        regression.solution.root[added], regression.solution.coef[added]
    )
    return _checked(statistic, int(added.sum()), big)


def _nested(models: list[Model]) -> pd.DataFrame:
    """As in R, every classical test is scaled by the largest model."""
    largest = min(
        (model.regression for model in models), key=lambda regression: regression.df_resid
    )
    lines = [[np.nan] * len(_COLUMNS)]
    for before, after in pairwise(models):
        small, big = sorted((before, after), key=lambda model: -model.regression.df_resid)
        _require_nested(small, big)
        df, squares = (
            before.regression.df_resid - after.regression.df_resid,
            before.regression.rss - after.regression.rss,
        )
        mean = squares / df if df else np.nan
        statistic = mean / largest.variance if largest.variance else np.nan
        p = f_above(statistic, abs(df), largest.df_resid)
        if df and big.spec.vcov.kind != "iid":
            test = _robust_step(small, big)
            statistic, p = test.statistic, test.p
        lines.append([df, squares, mean, statistic, p])
    table = pd.DataFrame(
        lines, pd.Index([m.spec.formula.text for m in models], name="model"), _COLUMNS
    )
    return table.assign(
        df_resid=[m.regression.df_resid for m in models], rss=[m.regression.rss for m in models]
    )


def anova(*fits: Fit) -> pd.DataFrame:
    """Sequential sums of squares for one fit, or F tests between nested fits. Tests use the fits' `vcov`.

    >>> big = nbreg.lm("price ~ lotsize + sqrft + bdrms", nbreg.dataset("hprice1"))
    >>> nbreg.anova(big.update(". ~ . - bdrms"), big)["statistic"].round(2).tolist()
    [nan, 2.36]
    """
    models = [model_of(fit) for fit in fits or [None]]
    for model in models:
        model.require_ordinary(
            "Analysis of variance", effects_too=False, instead="Use `hypothesis`."
        )
    return _nested(models) if models[1:] else _sequential(models[0])
