"""The levels of absorbed effects, and the test of random against fixed effects."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nbreg.design.groups import group_parts
from nbreg.errors import NbregError
from nbreg.estimate.groups import is_nested
from nbreg.estimate.matrix import Matrix
from nbreg.estimate.problem import Problem
from nbreg.estimate.random_effects import RandomEffects
from nbreg.estimate.regression import regress
from nbreg.estimate.wide import symmetric_eigen
from nbreg.model.fit import Fit, model_of
from nbreg.model.fitting import Model
from nbreg.model.testing import Claim, Test, trailing_test
from nbreg.runtime.spelling import sort_key
from nbreg.runtime.values import Factor

_HAUSMAN = Claim(
    "Hausman test",
    "the effects are unrelated to the regressors, so both fits are consistent",
    "the effects are related to the regressors",
    if_rejected="That would bias random effects, so prefer fixed effects.",
)


def _normalised(levels: list[np.ndarray], effects: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    """Only sums of effects are estimable. As in fixest, the first effect takes the constant.

    Each later one is zero in the first row of each set of rows that shared levels connect.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    main = levels[0].copy()
    others = []
    for values, codes in zip(levels[1:], effects[1:], strict=True):
        size = len(main) + len(values)
        links = coo_array((np.ones(len(codes)), (effects[0], len(main) + codes)), (size, size))
        component = connected_components(links, directed=False)[1]
        first_rows = np.unique(component[effects[0]], return_index=True)[1]
        shifts = values[codes[first_rows]]
        main += shifts[component[: len(main)]]
        others.append(values - shifts[component[len(main) :]])
    return [main, *others]


def _by_level(values: np.ndarray, group: Factor, name: str, is_sorted: bool) -> pd.Series[float]:
    keys = group.keys
    if keys.dtype.kind == "f" and not (keys % 1).any() and np.abs(keys).max() < 2**63:
        keys = keys.astype(np.int64)  # IDs are floats only because some were missing
    effects = pd.Series(values, pd.Index(keys, name=name), name="effect")
    if is_sorted:
        return effects
    return effects.iloc[sorted(range(len(keys)), key=lambda at: sort_key(keys[at]))]


def fixef(fit: Fit) -> pd.Series[float]:
    """The estimated level of each absorbed effect: the intercept of each group.

    With several effects, the index has the effect and then the level. Only their sums are
    estimated, so each effect after the first is zero at the level of the first row.

    >>> fit = nbreg.lm("lwage ~ union | nr", nbreg.dataset("wagepan"))
    >>> nbreg.fixef(fit).head(2).round(3).to_dict()
    {13: 1.246, 17: 1.638}
    """
    model = model_of(fit)
    effects = model.spec.formula.effect_list
    if not effects:
        raise NbregError("This fit absorbs no effects. Name them after a bar, as in `y ~ x | id`.")
    levels = model.result.effect_levels
    if len(effects) > 1:
        fixed = len(effects)  # the trends' slopes follow
        levels = _normalised(levels[:fixed], model.result.problem.effects) + levels[fixed:]
    found = {}
    groups = [*effects, *(group for group, _ in model.spec.formula.trends)]
    for name, effect, values in zip(model.spec.formula.absorbed_list, groups, levels, strict=True):
        group = model.sample.counted_groups[effect]
        is_sorted = group.kind != "text" and len(group_parts(effect)) == 1
        found[name.text] = _by_level(values, group, effect.text, is_sorted)
    if len(found) == 1:
        return found[effects[0].text]
    return pd.concat(found, names=["effect", "level"])


def _shared_rows(fixed: Model, random: Model) -> np.ndarray:
    """Where the within fit's rows are among the other's: by position, or else by label."""
    # Singletons tell the within estimator nothing, so it may lack them.
    shared = np.ones(random.result.nobs, dtype=bool)
    if fixed.sample.singletons:
        shared = np.isin(random.sample.of_counted(random.sample.positions), fixed.sample.positions)
    same_size = random.result.nobs == fixed.result.nobs + fixed.sample.singletons
    if same_size and np.array_equal(random.result.problem.y[shared], fixed.result.problem.y):
        return shared
    labels = random.sample.counted_index
    if same_size and labels.is_unique:
        rows = labels.get_indexer(fixed.sample.counted_index)
        if np.array_equal(random.result.problem.y[rows], fixed.result.problem.y):
            return np.asarray(rows)
    raise NbregError(
        "The two fits differ in their rows or their response. Fit both to the same data."
    )


def _require_comparable(fixed: Model, random: Model) -> None:
    if not isinstance(random.result, RandomEffects) or not fixed.spec.formula.effect_list:
        raise NbregError(
            "`hausman` compares a fit with absorbed effects, such as `y ~ x | id`, and one with"
            ' `errors="random(id)"`. Give one of each.'
        )
    if fixed.spec.family:
        raise NbregError("The fixed-effects fit has a `family`. Compare two linear fits.")
    if fixed.result.first_stages:
        raise NbregError("The fixed-effects fit has instruments. Compare fits without them.")
    if fixed.spec.formula.trends:
        raise NbregError("The fixed-effects fit absorbs trends. Compare fits without them.")
    if fixed.spec.weights != random.spec.weights:
        raise NbregError("The two fits have different weights. Give both the same.")
    units = random.result.units[_shared_rows(fixed, random)]
    effects = fixed.result.problem.effects
    if not any(is_nested(units, effect) and is_nested(effect, units) for effect in effects):
        raise NbregError(
            "The fixed and the random effects are for different groups. Use one variable for both."
        )


def _shared_slopes(fixed: Model, random: Model) -> tuple[list[int], list[int]]:
    """The positions in each fit of the coefficients that both estimate."""
    places = []
    for model in (fixed, random):
        names = (frozenset(name.split(":")) for name in model.design.names)
        places.append({name: at for at, name in enumerate(names) if model.result.kept[at]})
    in_fixed, in_random = places
    for name, at in in_fixed.items():
        if name not in in_random:
            raise NbregError(
                f"Only the fixed-effects fit estimates `{fixed.design.names[at]}`. Give both fits"
                " the same regressors."
            )
    # A term that other absorbed effects account for, such as the year, may be in one fit alone.
    if len(fixed.result.effect_sizes) == 1 and isinstance(random.result, RandomEffects):
        varying = Matrix.of(random.result.nobs, random.result.within_columns())
        if regress(Problem(varying, random.result.resid)).rank > len(in_fixed):
            raise NbregError(
                "The random-effects fit has more regressors that vary within the groups. Give both"
                " fits the same regressors."
            )
    if not in_fixed:
        raise NbregError("No regressor varies within the groups, so there is nothing to compare.")
    return list(in_fixed.values()), [in_random[name] for name in in_fixed]


def _classical(fixed: Model, random: Model) -> Test:
    """Under the null, random effects are efficient, so Var(b_FE - b_RE) = V_FE - V_RE."""
    in_fixed, in_random = _shared_slopes(fixed, random)
    scale = fixed.se[in_fixed]
    contrast = (fixed.coef[in_fixed] - random.coef[in_random]) / scale
    difference = (
        fixed.covariance.matrix[np.ix_(in_fixed, in_fixed)]
        - random.covariance.matrix[np.ix_(in_random, in_random)]
    ) / np.outer(scale, scale)
    values, vectors = symmetric_eigen(difference)
    with np.errstate(all="ignore"):
        statistic = float(((contrast @ vectors) ** 2 / values).sum())
    note = ""
    if values.min() <= 0:
        note = (
            "Random effects are not the more precise in every direction here, as the test assumes."
            " For a test that doesn't need that, give the fits clustered standard errors."
        )
    if statistic < 0:
        note += " The statistic came out negative, and its absolute value is shown, as in plm."
    return Test.chi_squared(_HAUSMAN, abs(statistic), len(in_fixed), note)


def _robust(random: Model) -> Test:
    """Add the regressors' deviations from their groups' means, and test that they add nothing."""
    result = random.result
    assert isinstance(result, RandomEffects)
    auxiliary = regress(result.transformed.problem.with_columns(result.within_columns()))
    if auxiliary.rank == result.rank:
        raise NbregError("The fits can't differ: the regressors have the same means in all groups.")
    test = trailing_test(_HAUSMAN, random, auxiliary, after=len(result.kept))
    restrictions = auxiliary.rank - result.rank
    note = f"By an auxiliary regression. {test.note}"
    return Test.chi_squared(_HAUSMAN, restrictions * test.statistic, restrictions, note)


def hausman(fixed: Fit, random: Fit) -> Test:
    """Test whether random effects agree with fixed effects, as they should if they are valid.

    With classical standard errors it is Hausman's test, as plm's `phtest`. If either fit has
    others, it is the regression form of the test, with those.

    >>> wagepan = nbreg.dataset("wagepan")
    >>> fixed = nbreg.lm("lwage ~ union + married | nr", wagepan)
    >>> random = nbreg.lm("lwage ~ union + married", wagepan, errors="random(nr)")
    >>> nbreg.hausman(fixed, random).df
    2
    """
    within, gls = model_of(fixed), model_of(random)
    if isinstance(within.result, RandomEffects):
        within, gls = gls, within
    _require_comparable(within, gls)
    if within.spec.vcov.kind == gls.spec.vcov.kind == "iid":
        return _classical(within, gls)
    _shared_slopes(within, gls)
    return _robust(gls.with_vcov(within.spec.vcov) if gls.spec.vcov.kind == "iid" else gls)
