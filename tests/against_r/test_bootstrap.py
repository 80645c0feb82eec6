"""The bootstrap, against fitting each resampled frame afresh, and against sandwich's."""

import numpy as np
import pandas as pd
import pytest
from answers import R, d, numbers

import nbreg
from nbreg.estimate import batched_draws, bootstrap

REPS = 15
SEED = 3
TABLE = d.assign(t=d.groupby("firm").cumcount())[d.firm.map(d.firm.value_counts()) > 1]
PANEL = nbreg.panel(TABLE, "firm", "t")

MODELS = {
    "ols": {"formula": "y ~ x + g + xm + I(2 * x)"},
    "weights": {"formula": "y ~ x + g", "weights": "w0"},
    "offset": {"formula": "y ~ 0 + x + offset(z)"},
    "instruments": {"formula": "y ~ x + h | p + q ~ z1 + z2 + z3", "weights": "w"},
    "effects": {"formula": "y ~ x + z | firm", "weights": "w"},
    "two effects": {"formula": "y ~ x | firm + year"},
    "effects and instruments": {"formula": "y ~ x | g | p ~ z1"},
    "fgls": {"formula": "y ~ x + h", "weights": 'fgls("log")'},
    "fgls of the spread": {"formula": "y ~ u + I(2 * u) + offset(z)", "weights": 'fgls("abs")'},
    "small effects": {"formula": "y ~ x + I(2 * x) | g + year", "weights": "w"},
    "group variances": {"formula": "y ~ x", "weights": "group_variance(g)"},
    "logit": {"formula": "flag ~ x + h + xm", "family": "logit"},
    "probit": {"formula": "flag ~ x + I(2 * x)", "family": "probit", "weights": "count"},
    "poisson": {"formula": "count ~ x + g + offset(log(z))", "family": "poisson"},
    "random effects": {"formula": "y ~ x + h", "errors": "random(firm)"},
    "ar1": {"formula": "y ~ x + h", "errors": "ar1()"},
}


def fitted(options, data, **more):
    return (nbreg.glm if "family" in options else nbreg.lm)(data=data, **options, **more)


def by_refitting(options, rows, clustered):
    """The same draws: units numbered in order, and picked by numpy's generator."""
    units = [part for _, part in rows.groupby("firm" if clustered else rows.index)]
    picks = np.random.default_rng(SEED).integers(
        len(units), size=(REPS, len(units)), dtype=np.int32
    )
    estimates = []
    for draw in picks:
        if clustered:
            table = pd.concat([units[pick].assign(firm=new) for new, pick in enumerate(draw)])
        else:
            table = rows.iloc[draw]
        estimates.append(fitted(options, table).coef)
    return pd.DataFrame(estimates).std()


@pytest.mark.parametrize(
    ("model", "clustered"),
    [(model, True) for model in MODELS] + [(m, False) for m in MODELS if "errors" not in MODELS[m]],
)
def test_each_draw_is_a_refit(model, clustered):
    options = MODELS[model]
    cluster = ", cluster = ~firm" if clustered else ""
    fit = fitted(options, PANEL, vcov=f"bootstrap({REPS}{cluster}, seed = {SEED})")
    rows = PANEL.loc[fit.model.sample.counted_index]
    tolerance = 1e-4 if "family" in options else 1e-7
    np.testing.assert_allclose(fit.se, by_refitting(options, rows, clustered), rtol=tolerance)


@pytest.mark.parametrize("limit", ["_BLOCK_CELLS", "_TABLE_CELLS", "_BATCH_CELLS"])
@pytest.mark.parametrize("model", ["ols", "instruments", "logit"])
def test_large_problems_take_other_paths_to_the_same_numbers(model, limit, monkeypatch):
    expected = fitted(MODELS[model], d, vcov="bootstrap(20, ~firm)").se
    monkeypatch.setattr(bootstrap if hasattr(bootstrap, limit) else batched_draws, limit, 1)
    np.testing.assert_allclose(
        fitted(MODELS[model], d, vcov="bootstrap(20, ~firm)").se, expected, 1e-4
    )


@pytest.mark.parametrize("cluster", ["", ", cluster = ~firm"])
def test_many_draws_agree_with_sandwich(cluster):
    fit = nbreg.lm("y ~ x + g", d, vcov=f"bootstrap(20000{cluster})")
    answer = R(f"set.seed(1); sqrt(diag(vcovBS(lm(y ~ x + g, d), R = 20000{cluster})))")
    np.testing.assert_allclose(fit.se, numbers(answer), rtol=0.03)


def test_the_seed_fixes_the_draws():
    first, again, other = (
        nbreg.lm("y ~ x", d, vcov=f"bootstrap(50, seed = {s})") for s in (0, 0, 1)
    )
    assert first.se.equals(again.se)
    assert (first.se != other.se).all()


def test_draws_that_lose_a_coefficient_are_counted():
    fit = nbreg.lm("y ~ x + rare", d.assign(rare=d.index < 2), vcov="bootstrap(200)")
    picks = np.random.default_rng(0).integers(len(d), size=(200, len(d)), dtype=np.int32)
    assert f"{(picks >= 2).all(axis=1).sum()} of 200 bootstrap draws" in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vcov": "bootstrap(1)"}, "from 2 to 100,000"),
        ({"vcov": "bootstrap(9, seed = -1)"}, "`seed`"),
        ({"vcov": "bootstrap(9, ~firm + year)"}, "one way"),
        ({"vcov": "bootstrap(9, ~firm * year)"}, "~a + b"),
        ({"vcov": "bootstrap(99, ~firm)", "formula": "y ~ factor(firm)"}, "y ~ x | g"),
        ({"vcov": "bootstrap(9)", "errors": "random(firm)"}, "whole units"),
        ({"vcov": "bootstrap(9, ~year)", "errors": "random(firm)"}, "whole units"),
        ({"vcov": "bootstrap(9)", "errors": "ar1()"}, "NW()"),
    ],
)
def test_refusal_names_the_cause(options, cause):
    with pytest.raises(nbreg.NbregError) as caught:
        nbreg.lm(**{"formula": "y ~ x", "data": d} | options)
    assert cause in str(caught.value)


def test_on_many_rows_each_draw_has_as_many_and_favours_none():
    units = 150_000
    counts = bootstrap.seeded(SEED)(units, 6)
    assert (counts.sum(axis=1) == units).all()
    pick = bootstrap.seeded(SEED)
    assert (counts == np.concatenate([pick(units, size) for size in (1, 4, 1)])).all()
    for part in np.array_split(counts, 10, axis=1):  # nearly Poisson, with mean 1
        assert [part.mean(), part.var()] == pytest.approx([1, 1], abs=0.03)


@pytest.mark.parametrize("draws", [1, 8])
def test_cross_products_with_no_room_for_a_table(monkeypatch, draws):
    monkeypatch.setattr(batched_draws, "_TABLE_CELLS", 0)
    random = np.random.default_rng(0)
    lines = random.normal(size=(5, 2500))
    counts = random.poisson(1, (draws, 2500)).astype(float)
    found = batched_draws._CrossProducts(lines, None)(counts)
    np.testing.assert_allclose(found, np.einsum("in,jn,dn->dij", lines, lines, counts), atol=1e-9)
