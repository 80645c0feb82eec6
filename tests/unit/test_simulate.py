"""The heteroskedasticity simulator."""

import itertools
import tracemalloc

import numpy as np
import pytest

import nbreg


def estimates(simulator):
    return simulator.controller.state.outcome.estimates


def cards(simulator):
    return {card["name"]: card for card in simulator.view["cards"]}


@pytest.mark.parametrize(
    "weights",
    ["fgls()", 'fgls("abs")', "1/x", "group_variance(cut(x, 4))", "ifelse(x > 9, 1/x^2, 0)"],
)
def test_a_replication_equals_lm_on_that_sample(weights):
    simulator = nbreg.simulate(power=1, reps=10, weights=weights, errors="skewed")
    data = simulator.data
    options = [{}, {"vcov": "HC3"}, {"weights": weights}, {"weights": "1/x"}]
    expected = np.array(
        [nbreg.lm("y ~ x", data, **each).tidy().loc["x", ["estimate", "se"]] for each in options]
    )
    first = [(each.values[0], each.errors[0]) for each in estimates(simulator).values()]
    np.testing.assert_allclose(first, expected, rtol=1e-9)
    assert simulator.fit.coef["x"] == expected[2, 0]


@pytest.mark.parametrize(
    ("power", "coverage"),
    [(0, [0.95, 0.95, 0.95]), (2, [0.925, 0.948, 0.949]), (4, [0.879, 0.947, 0.95])],
)
def test_coverage_in_bounded_memory(power, coverage):
    tracemalloc.start()
    results = nbreg.simulate(power=power, reps=100_000).results
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6  # all the draws would take 160 MB
    np.testing.assert_allclose(
        results.loc[["ols", "robust", "true_wls"], "coverage"], coverage, atol=0.004
    )
    if power == 2:
        np.testing.assert_allclose(
            results.loc[["ols", "wls", "true_wls"], "sd"], [0.157, 0.097, 0.078], atol=0.0015
        )


def test_the_slider_reshapes_the_same_draws_and_a_seed_reproduces_them():
    simulator = nbreg.simulate(reps=10)
    x = simulator.data.x
    draws = (simulator.data.y - 3 - x) / x
    simulator.power = 0
    np.testing.assert_allclose(simulator.data.y - 3 - x, draws * np.sqrt(np.mean(x**2)))
    assert simulator.results.equals(nbreg.simulate(power=0, reps=10).results)
    simulator.seed = 1
    assert not simulator.results.equals(nbreg.simulate(power=0, reps=10).results)


def test_undefined_weights_leave_the_view_alive():
    simulator = nbreg.simulate(weights='fgls("abs")')
    assert estimates(simulator)["wls"].failures / 2000 == pytest.approx(0.31, abs=0.03)
    simulator.power = 4
    assert "in 100% of samples" in repr(simulator)
    assert 'fgls("log")' in simulator.error
    assert not simulator.view["stale"]
    assert simulator.results["sd"].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize("x", ["even", "poisson", "lognormal"])
@pytest.mark.parametrize("shape", ["rising", "falling", "bowtie", "groups"])
def test_true_weights_cover_in_every_population(x, shape):
    simulator = nbreg.simulate(x=x, shape=shape, errors="heavy")
    assert simulator.results.loc["true_wls", "coverage"] == pytest.approx(0.95, abs=0.02)
    assert ("true variance is zero" in repr(simulator)) == (
        (x, shape) in [("poisson", "rising"), ("poisson", "falling")]
    )


def test_a_seed_gives_the_draws_that_it_always_gave():
    simulator = nbreg.simulate(reps=500, seed=3)
    errors = np.random.default_rng([3, 1, 0]).standard_normal(200)
    x = np.tile(np.arange(1, 101), 2)
    np.testing.assert_allclose(simulator.data.y, 3 + x + x * errors)
    assert list(simulator.results) == ["mean", "sd", "mean_se", "coverage"]


@pytest.mark.parametrize(
    ("shape", "formula", "base"),
    [
        ("rising", "x^power", lambda x: x),
        ("falling", "(max + min − x)^power", lambda x: 101 - x),
        ("bowtie", "(|x − midrange| + range/20)^power", lambda x: abs(x - 50.5) + 99 / 20),
        ("groups", "3^power above the median x, else 1", lambda x: np.where(x > 50.5, 3, 1)),
    ],
)
def test_each_shape_shows_its_true_formula(shape, formula, base):
    simulator = nbreg.simulate(shape=shape, power=3, reps=10)
    world = simulator.controller.state.world
    assert simulator.view["variance"] == f"Var(e | x) ∝ {formula}"
    ratios = world.sd**2 / base(world.xs) ** 3
    np.testing.assert_allclose(ratios, ratios[0])


@pytest.mark.parametrize("kind", ["groups", "inverse", "inverse_square"])
@pytest.mark.parametrize("x", ["even", "poisson"])
def test_the_same_controls_give_the_same_result_in_any_order(kind, x):
    moves = [("weigh", kind, "x"), ("reshape_x", x), ("set", {"n": 200, "seed": 5})]
    results = []
    for order in itertools.permutations(moves):
        simulator = nbreg.simulate(n=6, seed=2, reps=400)
        for move in order:
            simulator.controller.act(*move)
        assert not simulator.view["stale"]
        results.append(simulator.results)
    assert all(each.equals(results[0]) for each in results)
    if (kind, x) == ("groups", "even"):
        assert results[0].loc["wls", "coverage"] > 0.93


def test_weights_whose_intervals_fail_are_not_praised():
    simulator = nbreg.simulate(weights="group_variance(x)")
    assert "WLS's intervals cover only 48.6%, so they mislead" in simulator.view["reading"]
    assert [card["standing"] for card in cards(simulator).values()] == [
        "fails",
        "holds",
        "fails",
        "holds",
    ]


def test_rows_that_the_weights_drop_are_counted():
    simulator = nbreg.simulate(x="poisson", weights="ifelse(x > 0, 1/x, 0)", reps=10)
    zeros = (simulator.data.x == 0).sum()
    assert f"WLS drops the {zeros} rows at x = 0" in " ".join(simulator.view["notes"])


def test_without_weights_nothing_speaks_of_wls():
    simulator = nbreg.simulate(weights=None, reps=50, intervals="wls")
    assert [mark["name"] for mark in simulator.view["plots"][2]["marks"]] == ["ols", "true"]
    assert list(cards(simulator)) == ["ols", "robust", "true_wls"]
    assert "WLS" not in simulator.view["reading"]


def test_coverage_along_the_slider_is_that_of_each_position():
    simulator = nbreg.simulate(reps=200, along="power")
    curve = simulator.controller.scenes()[0].marks[0]
    assert (curve.x[0], curve.x[-1], curve.label) == (0, 4, "OLS, classical SE")
    at_four = nbreg.simulate(reps=200, power=4).results
    assert curve.y[-1] == pytest.approx(100 * at_four.loc["ols", "coverage"])
    assert simulator.sweep("power").loc[4, list(at_four)].to_numpy() == pytest.approx(at_four)
