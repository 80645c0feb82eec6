"""The wild bootstrap, Anderson-Rubin sets and first stages."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from answers import R, same
from numpy.testing import assert_allclose
from r_values import assert_as_in_r, value_of

import nbreg
from nbreg import NbregError

WAGEPAN = nbreg.dataset("wagepan")
WAGES = "lwage ~ union + married + hisp"


# From wildboottest 0.3.2, with `C(year)` for the effects. It counts a tie as rounding has it, so
# it may leave out the two patterns that give the sample's own statistic.
@pytest.mark.parametrize(
    ("effects", "cluster", "term", "t", "patterns", "beyond"),
    [
        ("", "year", "union", 9.260480120331692, 256, 0),
        ("", "year", "hisp", -3.2624543949352636, 256, 8),
        ("", "educ", "union", 4.30764595409189, 8192, 502),
        ("", "educ", "hisp", -0.9741535834882064, 8192, 2680),
        ("| year", "educ", "hisp", -0.9829350733903947, 8192, 2588),
    ],
)
def test_every_pattern_as_wildboottest(effects, cluster, term, t, patterns, beyond):
    fit = nbreg.lm(WAGES + effects, WAGEPAN, vcov=f"~{cluster}")
    test = nbreg.hypothesis(fit, term, bootstrap="wild(9999, seed = 0)")
    assert test.t == pytest.approx(t)
    assert test.p == (beyond + 2) / patterns
    assert f"all {patterns:,} patterns of Rademacher weights" in test.note


@pytest.mark.parametrize(
    ("option", "p"), [("cluster = ~nr", 0.2971), ("cluster = educ, weights = webb", 0.3301)]
)
def test_random_draws_as_wildboottest(option, p):
    fit = nbreg.lm(WAGES, WAGEPAN)
    found = [
        nbreg.hypothesis(fit, "hisp", bootstrap=f"wild(9999, seed = {seed}, {option})").p
        for seed in (0, 0, 1)
    ]
    assert found[0] == found[1] != found[2]
    assert_allclose(found, p, atol=0.015)


def clustered(seed, clusters=6):
    random = np.random.default_rng(seed)
    g = np.repeat(np.arange(clusters), 3 + 2 * np.arange(clusters))
    x, z, y = random.normal(size=(3, clusters))[:, g] + random.normal(size=(3, len(g)))
    t, w = random.integers(1, 4, size=(2, len(g)))
    return pd.DataFrame({"g": g, "t": t, "w": w, "x": x, "z": z, "y": y})


@pytest.mark.parametrize(
    ("effects", "weights"), [("", None), ("| g", "w"), ("| g + t", "w"), ("| t[w]", None)]
)
@pytest.mark.parametrize(
    ("restriction", "imposed", "side"),
    [
        ("x + z = 0.2", "I(x - z) + offset(0.2 * z)", "two-sided"),
        ("z = 0.1", "x + offset(0.1 * z)", "less"),
        ("0.1 = z", "x + offset(0.1 * z)", "greater"),
        (["x = 0", "z = 0.3"], "offset(0.3 * z)", "two-sided"),
    ],
)
def test_as_fitting_each_draw(effects, weights, restriction, imposed, side):
    k = clustered(0, 5)
    null = nbreg.lm(f"y ~ {imposed} {effects}", k, weights)

    def test(signs, **options):
        drawn = k.assign(y=null.fitted + null.resid * np.array(signs)[k.g])
        fit = nbreg.lm(f"y ~ x + z {effects}", drawn, weights, vcov="~g")
        return nbreg.hypothesis(fit, restriction, side, **options).p

    p = np.array([test(signs) for signs in product([1, -1], repeat=5)])
    assert test([1] * 5, bootstrap="wild") == np.mean(p <= p[0] + 1e-9)


def test_size_with_few_clusters():
    fits = [nbreg.lm("y ~ x", clustered(seed, 8), vcov="~g") for seed in range(1000)]
    usual, wild = (
        np.mean([nbreg.hypothesis(fit, "x", bootstrap=option).p <= 0.05 for fit in fits])
        for option in (None, "wild(399, weights = webb)")
    )
    assert 0.035 < wild < 0.075 < 0.09 < usual


def test_without_clusters_each_row_is_one():
    k = clustered(1).assign(row=lambda k: k.index)
    fit = nbreg.lm("y ~ x + z", k)
    by_row = nbreg.hypothesis(fit, "x", bootstrap="wild(999, cluster = ~row)")
    assert nbreg.hypothesis(fit, "x", bootstrap="wild(999)").p == by_row.p


@pytest.mark.parametrize(
    ("formula", "options", "restriction", "bootstrap", "reason"),
    [
        ("y ~ 1 | x ~ z", {}, "x", "wild", "anderson_rubin"),
        ("w ~ x", {"family": "poisson"}, "x", "wild", "this fit is Poisson"),
        ("y ~ x", {"vcov": "~g + t"}, "x", "wild", "one way"),
        ("y ~ x + z", {}, "x / z = 1", "wild", "linear restrictions"),
        ("y ~ x", {}, "x", "pairs(99)", "wild"),
        ("y ~ x", {}, "x", 999, "text in quotes"),
        ("y ~ x", {}, "x", "wild(0)", "reps"),
        ("y ~ x", {}, "x", "wild(weights = mammen)", "webb"),
        ("y ~ x", {}, "x", "wild(cluster = ~ifelse(g > 0, g, NA))", "missing in some rows"),
    ],
)
def test_wild_refusals(formula, options, restriction, bootstrap, reason):
    fit = nbreg.lm("y ~ 1", clustered(0)).update(formula, **options)
    with pytest.raises(NbregError, match=reason):
        nbreg.hypothesis(fit, restriction, bootstrap=bootstrap)


@pytest.mark.parametrize(
    ("instruments", "vcov", "ends"),
    [
        ("nearc4", "iid", 2),
        ("nearc2", "hetero", 2),
        ("nearc2 + nearc4", "hetero", 2),
        ("nearc2 + nearc4", "~age", 2),
    ],
)
def test_the_ends_of_a_set_are_where_r_starts_to_reject(instruments, vcov, ends):
    controls = "exper + expersq + black + smsa"
    card = nbreg.dataset("card")
    fit = nbreg.lm(f"lwage ~ {controls} | south | educ ~ {instruments}", card, "weight", vcov=vcov)
    found = nbreg.anderson_rubin(fit, 0.1, level=0.9)
    finite = [end for interval in found.intervals for end in interval if np.isfinite(end)]
    assert len(finite) == ends
    r_vcov = vcov if "~" in vcov else repr(vcov)
    for value, p in [(0.1, found.p), *((end, 0.1) for end in finite)]:
        reduced = f"I(lwage - {value:.8g} * educ) ~ {controls} + {instruments} | south"
        model = f"m <- feols({reduced}, card, {r_vcov}, weights = ~weight); "
        tail = "pf(w$stat, w$df1, degrees_freedom(m, 't'), lower.tail = FALSE)"
        same([p], R(f"{model}w <- wald(m, 'nearc', print = FALSE); {tail}"), rtol=1e-5)


def test_sets_hold_just_the_values_that_are_not_rejected():
    shapes = set()
    for seed in range(40):
        random = np.random.default_rng(seed)
        z, v, e, u = random.normal(size=(4, 60))
        x = seed % 4 / 4 * z + e
        k = pd.DataFrame({"z": z, "v": v, "x": x, "y": x + e + u + (seed % 5 == 0) * v})
        vcov = ["iid", "HC1", "NW(2)"][seed % 3]
        found = nbreg.anderson_rubin(nbreg.lm("y ~ 1 | x ~ z + v", k, vcov=vcov))
        shapes.add((len(found.intervals), found.is_bounded))
        for value in [*random.standard_cauchy(8), -1e6, 1e6]:
            reduced = nbreg.lm("y ~ z + v", k.assign(y=k.y - value * x), vcov=vcov)
            is_inside = any(lower <= value <= upper for lower, upper in found.intervals)
            assert is_inside == (reduced.f_test.p >= 0.05)
    assert shapes >= {(0, True), (1, True), (1, False), (2, False)}


def test_an_unbounded_set_is_shown_as_such():
    formula = "lwage ~ exper + expersq + black + smsa + south | educ ~ nearc2"
    found = nbreg.anderson_rubin(nbreg.lm(formula, nbreg.dataset("card"), vcov="HC1"))
    assert "95% confidence set: (−∞, -1.394] and [0.1173, ∞)" in repr(found)
    assert "too weak to bound" in repr(pickle.loads(pickle.dumps(found)))
    checks = nbreg.explore(nbreg.dataset("card"), formula, vcov="HC1").view["checks"]
    shown = next(check for check in checks if check["name"] == "Anderson-Rubin")
    assert (shown["value"], shown["alarming"]) == (found.set_text, True)


def test_a_set_is_for_one_regressor():
    fit = nbreg.lm("y ~ 1 | x + z ~ t + w", clustered(0))
    with pytest.raises(NbregError, match="one endogenous regressor"):
        nbreg.anderson_rubin(fit)


@pytest.mark.parametrize(
    "formula",
    [
        "lwage ~ exper | educ ~ motheduc + fatheduc",
        "lwage ~ exper - 1 | log(educ) ~ motheduc",
        "lwage ~ exper | city | educ + educ:exper ~ motheduc + motheduc:exper",
        "lwage ~ 1 | factor(pmin(kidslt6, 2)) ~ age + I(age^2)",
    ],
)
def test_first_stages_as_fixest(formula):
    fit = nbreg.lm(formula, nbreg.dataset("mroz"), "age", vcov="HC1")
    table = pickle.loads(pickle.dumps(nbreg.first_stage(fit)))
    assert list(table.fits) == list(table.index)
    model = f"m <- feols({formula}, mroz, 'hetero', weights = ~age); "
    for at, stage in enumerate(table.fits.values(), start=1):
        theirs = R(f"{model}sort(coeftable(summary(m$iv_first_stage[[{at}]], 'hetero'))[, 3])")
        same(np.sort(pickle.loads(pickle.dumps(stage)).t), theirs)
        assert stage.nobs == fit.nobs


@pytest.mark.parametrize("rows", ["", ", subset = ~age > 35", ", subset = c(1:753, 1:100)"])
def test_first_stages_keep_the_rows(rows):
    code = f"m <- feols(lwage ~ exper | educ ~ motheduc, mroz{rows}); s <- summary(m, stage = 1:2);"
    assert_as_in_r(code + "list(names(s), se(s[[1]]), se(s[[2]]))")


def test_in_a_script():
    fit = "m <- lm(lwage ~ exper | educ ~ sibs, wage2); "
    python = nbreg.lm("lwage ~ exper | educ ~ sibs", nbreg.dataset("wage2"))
    stages = nbreg.first_stage(python)
    assert_allclose(
        value_of(fit + "coef(first_stage(m)$fits$educ)").values, stages.fits["educ"].coef
    )
    assert_allclose(value_of(fit + "first_stage(m)$statistic").values, stages["statistic"])
    ends = value_of(fit + "anderson_rubin(m)$intervals").values
    assert_allclose(ends, nbreg.anderson_rubin(python).intervals)
    wild = f"hypothesis(lm({WAGES}, wagepan), 'hisp', bootstrap = wild(cluster = ~year))$p.value"
    assert value_of(wild).values == 10 / 256
